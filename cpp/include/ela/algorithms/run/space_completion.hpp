// Completes a deduplicating run whose budget covers the space. An algorithm that has converged
// would need thousands of repeats for each solution that is left.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/cyclic_order.hpp"
#include "ela/algorithms/run/run_context.hpp"

namespace ela::detail {

// If run.covers_space(), evaluates the solutions that the algorithm has left, in a random cyclic
// order. To be called after the algorithm has returned.
inline void evaluate_remaining_solutions(RunContext& run) {
    if (!run.covers_space()) return;
    constexpr std::size_t batch_size = 1024;
    const Space& space = run.problem.space();
    const auto size = static_cast<std::size_t>(space.size());
    Records records(run.problem, std::min(size, batch_size));
    std::vector<double> objectives(records.size() * run.problem.m());
    CyclicOrder order(size, run.rng);
    for (std::size_t first = 0; first < size; first += batch_size) {
        run.restore_budget();
        if (!run.has_budget()) return;
        const std::size_t count = std::min(batch_size, size - first);
        for (std::size_t i = 0; i < count; ++i)
            space.unrank_solution(static_cast<std::uint32_t>(order.advance_index()), records[i]);
        run.evaluate_batch(RecordBatch{records[0], objectives.data()}, count);
    }
}

}  // namespace ela::detail
