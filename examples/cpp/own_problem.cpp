// Defines a problem as a C++ struct, computes its features and its Pareto set, and runs NSGA-II.
#include <ela/algorithms/algorithm.hpp>
#include <ela/features/features.hpp>
#include <ela/problems/adapter.hpp>
#include <ela/spaces/bit_strings.hpp>
#include <iostream>

// LOTZ: maximise the number of leading ones and the number of trailing zeros of n bits.
struct Lotz {
    std::size_t n;
    ela::BitStrings space() const { return ela::BitStrings(n); }
    std::vector<bool> maximise() const { return {true, true}; }
    void evaluate(ela::Bits x, double* f) const {
        f[0] = f[1] = 0;
        for (std::size_t i = 0; i < n && x[i]; ++i) ++f[0];
        for (std::size_t i = n; i > 0 && !x[i - 1]; --i) ++f[1];
    }
};

int main() {
    const auto problem = ela::make_problem(Lotz{12});

    // Two features from a random walk of 200 steps.
    ela::Sampling walk = ela::Sampling::random_walk(200);
    walk.measures = {"inf_avg_rws", "inc_avg_rws"};
    const ela::FeatureSet features = ela::features(*problem, {walk}, /*seed=*/1);
    for (std::size_t i = 0; i < features.names.size(); ++i)
        std::cout << features.names[i] << ' ' << features.values[i] << '\n';
    std::cout << "pareto_optima " << ela::pareto_set(*problem).size() << '\n';

    ela::Plan plan;
    plan.checkpoints = {500};  // evaluation counts; the last is the budget
    plan.seed = 1;
    const ela::History history = ela::run(*problem, ela::Algorithm("nsga2(population=20)"), plan);
    const ela::SolutionSet front = history.solutions(*problem, history.final_rows());
    // The front is sorted best first, so its first value is the maximum of objective 0.
    std::cout << "most_leading_ones " << front.objectives[0] << '\n';
}
