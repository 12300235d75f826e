// Random search, the baseline: the result is the non-dominated set of uniformly random solutions.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <cstddef>
#include <vector>

#include "ela/algorithms/run/algorithm_descriptor.hpp"

namespace ela::detail {

inline void run_random_search(RunContext& run) {
    constexpr std::size_t batch_size = 100;
    Records records(run.problem, run.clamp_to_budget(batch_size));
    std::vector<double> objectives(records.size() * run.problem.m());
    while (const std::size_t count = run.clamp_to_budget(records.size())) {
        run.sample_solutions(records, count);
        run.evaluate_batch(RecordBatch{records[0], objectives.data()}, count);
    }
}

inline AlgorithmDescriptor make_random_search_descriptor() {
    return {"random", {}, [](const AlgorithmSettings&, const Problem&, const Context&) -> Solver {
                return run_random_search;
            }};
}

}  // namespace ela::detail
