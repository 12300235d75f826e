// A problem with a constraint that is known beforehand, for ela::make_problem.
#pragma once

#include <cstddef>
#include <ela/problems/adapter.hpp>
#include <ela/spaces/bit_strings.hpp>
#include <vector>

// Maximise the profit and minimise the risk of items that fit into a capacity.
struct Knapsack {
    std::vector<double> profits, risks, weights;
    double capacity;

    ela::BitStrings space() const { return ela::BitStrings(weights.size()); }
    std::vector<bool> maximise() const { return {true, false}; }

    // Positive if x is infeasible.
    double compute_violation(ela::Bits x) const { return sum_selected(x, weights) - capacity; }

    // Never called for an infeasible x.
    void evaluate(ela::Bits x, double* f) const {
        f[0] = sum_selected(x, profits);
        f[1] = sum_selected(x, risks);
    }

    static double sum_selected(ela::Bits x, const std::vector<double>& values) {
        double sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i) sum += x[i] ? values[i] : 0;
        return sum;
    }
};
