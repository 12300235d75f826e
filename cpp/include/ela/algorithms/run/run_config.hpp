// The configuration of a run (budget, checkpoints, seed), and the limits on its size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/error.hpp"

namespace ela {

// The settings that all runs of one call share.
struct Plan {
    // The evaluation counts at which the front is recorded, strictly ascending. The last is the
    // budget.
    std::vector<std::uint64_t> checkpoints;
    // If true, the front is the non-dominated set of all evaluated solutions; if false, that of
    // the current population.
    bool archive = true;
    // Whether the history stores the solutions as well as their objectives.
    bool solutions = true;
    std::uint64_t seed = 0;
    // Whether a run counts distinct solutions: a repeat is looked up, and costs no budget.
    bool deduplicate = false;

    [[nodiscard]] std::uint64_t budget() const { return checkpoints.back(); }
};

namespace detail {

inline constexpr std::uint64_t max_budget = 1'000'000'000'000;
inline constexpr std::uint64_t max_checkpoints = 100'000;
inline constexpr std::uint64_t max_runs = 1'000'000;
inline constexpr std::uint64_t max_scores = 100'000'000;  // runs times checkpoints
// A run ends early after this many consecutive solutions that cost no budget.
inline constexpr std::uint64_t max_uncharged_streak = 100'000;
// Applies separately to a run's population, its archive and its history.
inline constexpr std::size_t max_run_bytes = std::size_t{4} << 30;

// Throws if the solutions exceed max_run_bytes. `container` is the subject of the message.
inline void require_memory(const char* container, std::size_t solution_count,
                           std::size_t solution_bytes) {
    if (solution_count * solution_bytes > max_run_bytes) {
        throw_input_error(container, " of ", solution_count, " solutions, at ", solution_bytes,
                          " bytes each, exceeds the limit of 4 GiB");
    }
}

inline void validate_run_count(std::uint64_t run_count, const Plan& plan) {
    if (run_count > max_runs)
        throw_input_error("there can be at most ", max_runs, " runs, got ", run_count);
    if (run_count * plan.checkpoints.size() > max_scores) {
        throw_input_error(run_count, " runs with ", plan.checkpoints.size(),
                          " checkpoints each exceed the limit of ", max_scores, " scores");
    }
}

// Returns ⌈i · budget / checkpoint_count⌉ for i = 1, …, checkpoint_count. Values repeat if
// checkpoint_count exceeds the budget.
inline std::vector<std::uint64_t> split_budget(std::uint64_t budget,
                                               std::uint64_t checkpoint_count) {
    require_range("checkpoints", checkpoint_count, std::uint64_t{1}, max_checkpoints);
    require_range("budget", budget, std::uint64_t{1}, max_budget);
    std::vector<std::uint64_t> counts;
    for (std::uint64_t i = 1; i <= checkpoint_count; ++i)
        counts.push_back((i * budget + checkpoint_count - 1) / checkpoint_count);
    return counts;
}

}  // namespace detail

// Returns a valid Plan::checkpoints: `evaluation_counts` (each from 1 to `budget`) and `budget`,
// sorted and without duplicates.
inline std::vector<std::uint64_t> make_checkpoints(
    std::uint64_t budget, std::vector<std::uint64_t> evaluation_counts = {}) {
    detail::require_range("budget", budget, std::uint64_t{1}, detail::max_budget);
    if (evaluation_counts.size() > detail::max_checkpoints) {
        detail::throw_input_error("a run can have at most ", detail::max_checkpoints,
                                  " checkpoints");
    }
    for (const std::uint64_t count : evaluation_counts)
        detail::require_range("a checkpoint", count, std::uint64_t{1}, budget);
    evaluation_counts.push_back(budget);
    std::sort(evaluation_counts.begin(), evaluation_counts.end());
    evaluation_counts.erase(std::unique(evaluation_counts.begin(), evaluation_counts.end()),
                            evaluation_counts.end());
    return evaluation_counts;
}

// Returns min(checkpoint_count, budget) evenly spaced checkpoints that end at `budget`.
inline std::vector<std::uint64_t> make_even_checkpoints(std::uint64_t budget,
                                                        std::uint64_t checkpoint_count) {
    return make_checkpoints(budget, detail::split_budget(budget, checkpoint_count));
}

}  // namespace ela
