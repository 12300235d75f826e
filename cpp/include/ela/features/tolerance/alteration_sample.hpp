// The data from which link tolerances are estimated, collected from the walks.
//
// The effect of a move at a solution x is d = f(neighbour) - f(x). If d and d' are the effects of
// one move before and after a step of a walk, e = d' - d is its alteration. This class keeps a
// bounded subsample of the alterations, and the differences between two evaluations of one
// solution.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "ela/features/walks/move_keys.hpp"

namespace ela::detail {

class AlterationSample {
public:
    static constexpr std::size_t no_index = std::numeric_limits<std::size_t>::max();

    // One move, by its key, at one step. `previous` is the index of its entry at the step before.
    struct Entry {
        std::size_t step;
        std::size_t move;
        std::size_t previous;
    };

    // The values of one objective, unscaled.
    struct Objective {
        std::vector<double> alterations;  // by entry
        std::vector<double> effects;      // d, by entry
        // By entry: whether both the step and the move changed the value. Otherwise rounding
        // errors cancel.
        std::vector<char> is_informative;
        double effect_sum = 0;  // of |d| and |d'|
        std::size_t nonzero_effect_count = 0;
        double min_value = infinity;
        double max_value = -infinity;
        double min_abs_value = infinity;
        bool has_integer_effects = true;
        std::vector<double> repeat_differences;  // between two evaluations of one solution

        // Every double from 2^52 on is an integer, so only smaller values are evidence.
        [[nodiscard]] bool is_integer_valued() const {
            return has_integer_effects && min_abs_value < 0x1p52;
        }
    };

    // `step_count` is the number of steps in all walks.
    AlterationSample(const WalkPlan& plan, double step_count) : objectives(plan.m), plan_(plan) {
        const auto neighbour_count = static_cast<double>(plan.shape.neighbour_count);
        const double shared_move_count =
            neighbour_count * neighbour_count / static_cast<double>(plan.neighbourhood_size);
        const double move_stride = std::ceil(shared_move_count / entries_per_step);
        move_stride_ = static_cast<std::size_t>(move_stride);
        window_stride_ = static_cast<std::size_t>(std::max(
            1.0, std::ceil(step_count * shared_move_count / move_stride / target_entry_count)));
    }

    // Call it for every step between feasible points, in order. `earlier` and `later` are those
    // points. `is_consecutive` is whether `earlier` was the `later` of the previous call.
    void add_step(WalkPoint earlier, WalkPoint later, bool is_consecutive) {
        const std::size_t step = step_count_++;
        if (objectives[0].repeat_differences.size() < max_repeat_count) add_repeat(earlier, later);
        // A move that is taken twice in succession, or undone, may reverse true interactions too.
        const double step_key = earlier.get_step_key();
        const std::optional<double> reversing_key =
            plan_.key_format == KeyFormat::hashes ? find_inverse_key(plan_, step_key) : step_key;
        const bool is_reversal = std::exchange(last_step_key_, step_key) == reversing_key;
        std::size_t candidate = is_consecutive && !is_reversal ? step_begin_ : entries.size();
        step_begin_ = entries.size();
        if (step / window_length % window_stride_ != 0) return;
        const double* before = earlier.get_objectives();
        const double* after = later.get_objectives();
        for_each_shared_move(
            plan_, earlier, later,
            [&](std::size_t move, const double* earlier_neighbour, const double* later_neighbour) {
                if (move_stride_ > 1 && move % move_stride_ != 0) return;
                while (candidate < step_begin_ && entries[candidate].move < move) ++candidate;
                const bool has_previous =
                    candidate < step_begin_ && entries[candidate].move == move;
                entries.push_back({step, move, has_previous ? candidate : no_index});
                for (std::size_t j = 0; j < plan_.m; ++j) {
                    add_effects(objectives[j], before[j], after[j],
                                earlier_neighbour[j] - before[j], later_neighbour[j] - after[j]);
                }
            });
    }

    std::vector<Entry> entries;
    std::vector<Objective> objectives;

private:
    // The subsample is every move_stride_-th move, in every window_stride_-th window of
    // window_length consecutive steps.
    static constexpr std::size_t window_length = 8;
    static constexpr double entries_per_step = 96;
    static constexpr double target_entry_count = 1536;
    static constexpr std::size_t max_repeat_count = 256;

    static void add_effects(Objective& objective, double earlier, double later,
                            double effect_before, double effect_after) {
        objective.alterations.push_back(effect_after - effect_before);
        objective.effects.push_back(effect_before);
        objective.is_informative.push_back(
            static_cast<char>(earlier != later && (effect_before != 0 || effect_after != 0)));
        objective.effect_sum += std::abs(effect_before) + std::abs(effect_after);
        objective.nonzero_effect_count +=
            (effect_before != 0 ? 1U : 0U) + (effect_after != 0 ? 1U : 0U);
        objective.min_value = std::min({objective.min_value, earlier, later});
        objective.max_value = std::max({objective.max_value, earlier, later});
        objective.min_abs_value =
            std::min({objective.min_abs_value, std::abs(earlier), std::abs(later)});
        objective.has_integer_effects = objective.has_integer_effects &&
                                        effect_before == std::rint(effect_before) &&
                                        effect_after == std::rint(effect_after);
    }

    // `earlier` was evaluated twice if the move from `later` back to it was sampled.
    void add_repeat(WalkPoint earlier, WalkPoint later) {
        const std::optional<double> key = find_inverse_key(plan_, earlier.get_step_key());
        const double* repeat = key ? KeyedNeighbours(plan_, later).find_objectives(*key) : nullptr;
        for (std::size_t j = 0; repeat != nullptr && j < plan_.m; ++j)
            objectives[j].repeat_differences.push_back(repeat[j] - earlier.get_objectives()[j]);
    }

    const WalkPlan& plan_;
    std::size_t move_stride_;
    std::size_t window_stride_;
    double last_step_key_ = -1;
    std::size_t step_count_ = 0;
    std::size_t step_begin_ = 0;  // index of the first entry of the latest step
};

}  // namespace ela::detail
