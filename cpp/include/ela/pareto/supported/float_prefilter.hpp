// A first pass that classifies most rows of a small front as supported or unsupported. Each SIMD
// lane runs the revised simplex method in single precision for one target row t:
//
//     minimise sum(amount[i]), subject to sum(amount[i] * (row[i] - t + offset)) >= 1, amount >= 0.
//
// The dual variables are the objectives' weights. A row is classified only by a certificate that
// holds with a wide margin, so neither rounding nor the number of lanes can change a result.
// Without it, a small front takes 2 to 7 times as long, and a walk with `lsupp` up to 2.2 times.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ela/core/bits.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

enum SupportStatus : std::uint8_t { unsupported = 0, supported = 1, undecided = 3 };

inline constexpr std::size_t max_prefilter_rows = 512;

template <std::size_t M, class Isa>
class FloatSupportPrefilter {
public:
    // Every column of `normalised` is scaled to [0, 1], and `tolerance` is the maximum width of a
    // tie. `statuses` has one element per row; those of rows without a certificate are left
    // unchanged.
    FloatSupportPrefilter(Points normalised, double tolerance, std::uint8_t* statuses)
        : count_(normalised.count), candidate_count_(normalised.count), statuses_(statuses) {
        while (static_cast<std::size_t>(row_mask_) + 1 < count_) row_mask_ = 2 * row_mask_ + 1;
        margin_ = static_cast<float>(tolerance) + static_cast<float>(row_mask_ + 32) * 0x1p-23F;
        for (std::size_t row = 0; row < count_; ++row) {
            for (std::size_t j = 0; j < M; ++j)
                rows_[row][j] = static_cast<float>(normalised[row][j]);
            candidates_[row] = candidate_indices_[row] = static_cast<std::int32_t>(row);
            is_supported_[row] = 0;
        }
    }

    void classify_rows() {
        for (std::size_t lane = 0; lane < lane_count; ++lane) assign_target(lane);
        while (active_lane_count_ > 0) {
            reset_new_lanes();
            price_rows();
            apply_pivot();
            finish_lanes();
        }
        for (std::size_t row = 0; row < count_; ++row)
            statuses_[row] = is_supported_[row] != 0 ? std::uint8_t{supported} : statuses_[row];
    }

private:
    static constexpr std::size_t lane_count = Isa::bytes / sizeof(float);
    static constexpr std::int32_t max_pivots = 8 * M;
    static constexpr std::int32_t idle = -1;
    static constexpr std::int32_t dummy_row = max_prefilter_rows;
    static constexpr float offset = 2;
    static constexpr float absolute_margin = 1e-20F;  // relative margins may underflow below this
    using Floats = typename SimdVector<float, Isa>::Raw;
    using Integers32 = typename SimdVector<std::int32_t, Isa>::Raw;

    // Objective j's bit, counted from the sign bit, so that `mask << j` is negative if it is set.
    static constexpr std::int32_t get_objective_bit(std::size_t j) {
        return static_cast<std::int32_t>(0x80000000U >> j);
    }

    // Gives `lane` the next row that is not known to be supported, or makes it idle.
    void assign_target(std::size_t lane) {
        while (next_row_ < count_ && is_supported_[next_row_] != 0) ++next_row_;
        if (next_row_ == count_) {
            target_[lane] = idle;
            return;
        }
        for (std::size_t j = 0; j < M; ++j) point_[j][lane] = rows_[next_row_][j];
        target_[lane] = static_cast<std::int32_t>(next_row_++);
        pivot_counts_[lane] = 0;
        ++active_lane_count_;
    }

    // Assigns the lanes in which `signs` is negative. Sign bits replace comparison masks, because
    // GCC scalarises a comparison whose result is used twice.
    template <class Raw>
    static void assign_if_negative(const Integers32& signs, Raw& destination, const Raw& source) {
        destination = (Raw)((Integers32)destination ^
                            (((Integers32)destination ^ (Integers32)source) & (signs >> 31)));
    }

    // Resets the lanes that have a new target to the basis of slack variables.
    void reset_new_lanes() {
        const Integers32 is_new = pivot_counts_ - 1;
        for (std::size_t i = 0; i < M; ++i) {
            for (std::size_t j = 0; j < M; ++j)
                assign_if_negative(is_new, inverse_[i][j], Floats{} - (i == j ? 1.0F : 0.0F));
            assign_if_negative(is_new, amounts_[i], Floats{} - 1);
            assign_if_negative(is_new, weights_[i], Floats{});
            assign_if_negative(is_new, is_point_[i], Floats{});
        }
    }

    // Finds each lane's row of maximum weighted sum; a score holds its row in the low mantissa
    // bits. A row that exceeds all others by the margin is supported.
    void price_rows() {
        Floats trial_weights[M];
        Floats sum{};
        for (std::size_t j = 0; j < M; ++j) {
            trial_weights[j] = weights_[j] > 0 ? weights_[j] : Floats{};
            assign_if_negative(pivot_counts_ - 1, trial_weights[j], point_[j] * point_[j] + 0.01F);
            sum += trial_weights[j];
        }
        Floats best{};
        Floats second{};
        for (std::size_t k = 0; k < candidate_count_; ++k) {
            const std::int32_t row = candidates_[k];
            Floats score = trial_weights[0] * rows_[row][0];
            for (std::size_t j = 1; j < M; ++j) score += trial_weights[j] * rows_[row][j];
            score = (Floats)(((Integers32)score & ~row_mask_) | row);
            const Floats lower = score < best ? score : best;
            second = lower > second ? lower : second;
            best = score > best ? score : best;
        }
        best_row_ = (Integers32)best & row_mask_;
        const Floats surplus = best - second - (margin_ * sum + absolute_margin);
        // Lanes without such a row write to `dummy_row`.
        const Integers32 certified_row = surplus > 0 ? best_row_ : Integers32{} + dummy_row;
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
            is_supported_[certified_row[lane]] = 1;
            for (std::size_t j = 0; j < M; ++j) entering_[j][lane] = rows_[best_row_[lane]][j];
        }
    }

    // Enters the slack variable of the most negative weight if there is one, and else the best row.
    void apply_pivot() {
        Floats min_weight = Floats{} - 1e-6F;
        Integers32 slack{};  // the bit of the entering slack's objective, or 0
        Floats cost = Floats{} + 1;
        for (std::size_t j = 0; j < M; ++j) {
            const auto lower = (Integers32)(weights_[j] - min_weight);
            assign_if_negative(lower, slack, Integers32{} + get_objective_bit(j));
            assign_if_negative(lower, min_weight, weights_[j]);
            assign_if_negative(lower, cost, Floats{});
        }
        Floats reduced_cost = cost;
        Floats step[M] = {};
        for (std::size_t j = 0; j < M; ++j) {
            Floats column = (entering_[j] - point_[j] + offset) * cost;
            assign_if_negative(slack << j, column, Floats{} - 1);
            reduced_cost -= weights_[j] * column;
            for (std::size_t i = 0; i < M; ++i) step[i] += inverse_[i][j] * column;
        }
        // The ratio test. In a new lane every amount and step is negative, and it selects the
        // entering row's worst objective.
        Floats steepest = Floats{} - 1e30F;
        Integers32 leaving{};
        for (std::size_t i = 0; i < M; ++i) {
            Floats slope = step[i] / (amounts_[i] > 1e-9F ? amounts_[i] : Floats{} + 1e-9F);
            const auto steeper = (Integers32)(steepest - slope);
            assign_if_negative(steeper, leaving, Integers32{} + get_objective_bit(i));
            assign_if_negative(steeper, steepest, slope);
        }
        Floats row[M] = {};
        Floats amount{};
        Floats divisor = Floats{} + 1;
        for (std::size_t i = 0; i < M; ++i) {
            const Integers32 is_leaving = leaving << i;
            for (std::size_t j = 0; j < M; ++j) {
                assign_if_negative(is_leaving, row[j], inverse_[i][j]);
                assign_if_negative(is_leaving, basis_[i][j], entering_[j]);
            }
            assign_if_negative(is_leaving, amount, amounts_[i]);
            assign_if_negative(is_leaving, divisor, step[i]);
            assign_if_negative(is_leaving, is_point_[i], cost);
            assign_if_negative(is_leaving, step[i], step[i] - 1);
        }
        const Floats scale = 1 / divisor;
        for (std::size_t j = 0; j < M; ++j) {
            row[j] *= scale;
            weights_[j] += reduced_cost * row[j];
            amounts_[j] -= step[j] * (amount * scale);
            for (std::size_t i = 0; i < M; ++i) inverse_[i][j] -= step[i] * row[j];
        }
        pivot_counts_ += 1 + (target_ >> 31);  // an idle lane stays at 0, so its values stay finite
    }

    // Reassigns the lanes that are decided or have reached `max_pivots`. A target is unsupported if
    // a convex combination of the basis rows exceeds it in every objective. It can then never be
    // the best row, so it is removed from `candidates_`.
    void finish_lanes() {
        Floats mixture[M] = {};
        Floats total{};
        for (std::size_t i = 0; i < M; ++i) {
            const Floats amount = (amounts_[i] > 0 ? amounts_[i] : Floats{}) * is_point_[i];
            total += amount;
            for (std::size_t j = 0; j < M; ++j) mixture[j] += amount * basis_[i][j];
        }
        Floats excess = mixture[0] - point_[0] * total;
        for (std::size_t j = 1; j < M; ++j) {
            const Floats difference = mixture[j] - point_[j] * total;
            excess = difference < excess ? difference : excess;
        }
        const Integers32 is_exceeded =
            excess > margin_ * total + absolute_margin ? Integers32{} - 1 : Integers32{};
        const Integers32 is_finished =
            is_exceeded | (max_pivots - pivot_counts_) | ((best_row_ ^ target_) - 1);
        const SimdVector<std::int32_t, Isa> finished_signs(is_finished & ~target_);
        std::uint32_t finished_mask =
            finished_signs.full_mask ^
            compare_greater_equal(finished_signs, decltype(finished_signs){});
        for (; finished_mask != 0; finished_mask &= finished_mask - 1) {
            const auto lane = find_lowest_bit(finished_mask);
            const std::int32_t row = target_[lane];
            if (is_exceeded[lane] < 0) {
                statuses_[row] = unsupported;
                const std::int32_t moved = candidates_[--candidate_count_];
                candidates_[candidate_indices_[moved] = candidate_indices_[row]] = moved;
            }
            --active_lane_count_;
            assign_target(lane);
        }
    }

    // The simplex state, with one programme per lane. `point_` is the target's objective vector,
    // and `is_point_[i]` is 1 if basic variable i is a row, or 0 if it is a slack.
    Floats point_[M] = {}, entering_[M] = {}, weights_[M] = {}, amounts_[M] = {}, is_point_[M] = {};
    Floats inverse_[M][M] = {}, basis_[M][M] = {};
    Integers32 target_{}, best_row_{}, pivot_counts_{};
    float rows_[max_prefilter_rows][M];
    std::uint8_t is_supported_[max_prefilter_rows + 1];
    // The rows that are still priced, and each row's index in that list.
    std::int32_t candidates_[max_prefilter_rows], candidate_indices_[max_prefilter_rows];
    std::size_t count_, candidate_count_, next_row_ = 0, active_lane_count_ = 0;
    std::uint8_t* statuses_;
    std::int32_t row_mask_ = 1;
    float margin_;
};

}  // namespace ela::detail
