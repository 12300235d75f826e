// A model that hides the incremental evaluation of a problem on bit strings.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "ela/problems/adapter.hpp"

// Evaluates `inner` in full for every solution, and counts the calls.
struct NonIncrementalModel {
    const ela::Problem* inner;
    std::size_t* call_count;

    [[nodiscard]] ela::BitStrings space() const { return ela::BitStrings(inner->n()); }
    [[nodiscard]] std::vector<bool> maximise() const { return inner->maximise(); }
    [[nodiscard]] auto bounds() const { return inner->bounds(); }
    void evaluate(ela::Bits x, double* objectives) const {
        ela::detail::Records record(*inner, 1);
        std::memcpy(record[0], x.words(), inner->space().solution_bytes());
        inner->evaluate(record[0], 1, objectives);
        ++*call_count;
    }
};
