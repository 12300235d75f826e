// Non-dominated filtering of up to 8,192 points, in cache and without sorting. It has two stages:
// `filter_rows` removes the rows that a few pivot points dominate, and `flag_dominated` compares
// all pairs of the remaining rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// Holds the rows that may be non-dominated, in ascending order. A reusable workspace.
class alignas(cache_line_bytes) SmallSetFilter {
public:
    static constexpr std::size_t max_count = 1 << 13;

    // Loads `points`. Then takes pivots by descending sum of scaled objectives and removes the rows
    // that they dominate, until one pivot (three, in a large set) has removed too few.
    void filter_rows(Points points) {
        count_ = points.count;
        transpose_points(points, columns_, points.m + 1);
        has_scores_ = count_ > small_count;
        if (!has_scores_) return;
        compute_bounds(columns_, {0, count_}, points.m, low_.data(), scale_.data());
        for (std::size_t j = 0; j < points.m; ++j)
            scale_[j] = max_key / 2 / std::max(scale_[j] / 2 - low_[j] / 2, 1e-290);
        dispatch_width(points.m, [&, points](auto isa, auto m) {
            using Vector = SimdVector<double, decltype(isa)>;
            double best_score = compute_scores<Vector>(m);
            for (int remaining_misses = count_ > 256 ? 3 : 1;
                 remaining_misses > 0 && best_score >= 0 && count_ > small_count;) {
                const std::size_t previous_count = count_;
                best_score = remove_dominated<Vector>(points, best_score, m);
                remaining_misses -= previous_count - count_ < 5 + previous_count / 64;
            }
        });
    }

    // Whether the remaining rows are all equal, as on a plateau. If so, none is dominated.
    [[nodiscard]] bool has_only_equal_rows() const {
        for (std::size_t j = 0; j + 1 < columns_.width(); ++j) {
            const double* column = columns_[j];
            if (!std::all_of(column, column + count_, [=](double x) { return x == *column; }))
                return false;
        }
        return true;
    }

    // Returns a flag per remaining row: whether another row dominates it.
    const std::uint8_t* flag_dominated() {
        std::uint8_t* flags = ensure_capacity(dominated_flags_, count_);
        dispatch_width(columns_.width() - 1, [this, flags](auto isa, auto m) {
            using Vector = SimdVector<double, decltype(isa)>;
            const std::size_t count = count_;
            if (count <= small_count) {
                for (std::size_t i = 0; i < count; ++i) flags[i] = is_dominated<Vector>(i, m);
                return;
            }
            const CoarseKey* dominators =
                find_candidate_dominators<SimdVector<CoarseKey, decltype(isa)>>(m);
            CoarseKey* rows_to_check = coarse_keys_[0];
            std::size_t check_count = 0;
            for (std::size_t i = 0; i < count; ++i) {
                rows_to_check[check_count] = static_cast<CoarseKey>(i);
                check_count += dominators[i] >= 0;
            }
            std::fill_n(flags, count, 0);
            // Verifies each candidate on the exact values. The order is descending, so that a row
            // can reuse the flag of an equal row with a higher index.
            for (std::size_t k = check_count; k-- > 0;) {
                const CoarseKey i = rows_to_check[k];
                const CoarseKey dominator = dominators[i];
                bool weakly_dominated = true;
                bool equal = true;
                for (std::size_t j = 0; j < m; ++j) {
                    weakly_dominated &= columns_[j][dominator] >= columns_[j][i];
                    equal &= columns_[j][dominator] <= columns_[j][i];
                }
                const bool is_decided = weakly_dominated && (!equal || dominator > i);
                flags[i] =
                    is_decided ? !equal || flags[dominator] != 0 : is_dominated<Vector>(i, m);
            }
        });
        return flags;
    }

    [[nodiscard]] std::size_t size() const { return count_; }
    // The index in the original points of remaining row i.
    [[nodiscard]] std::uint32_t get_row(std::size_t i) const {
        return static_cast<std::uint32_t>(
            has_scores_ ? decode_row(columns_[columns_.width() - 1][i]) : i);
    }

private:
    // An objective scaled to [0, `max_key`] and truncated to an integer.
    using CoarseKey = std::int16_t;
    static constexpr double max_key = INT16_MAX;
    static constexpr std::size_t small_count = 16;
    static constexpr std::array<double, 8> lane_indices{0, 1, 2, 3, 4, 5, 6, 7};

    static std::size_t decode_row(double score) {
        return static_cast<std::size_t>(static_cast<std::int64_t>(score)) % max_count;
    }

    // Objective j of the rows from i, mapped monotonically to [0, `max_key`]; 0 after the last row.
    template <class Vector>
    ELA_INLINE Vector load_scaled(std::size_t j, std::size_t i) const {
        const Vector low = Vector::broadcast(low_[j]);
        return elementwise_min(
            (load_prefix(columns_[j] + i, count_ - i, low) - low) * Vector::broadcast(scale_[j]),
            Vector::broadcast(max_key));
    }

    // Stores each row's score in column m, and returns the maximum. Packed:
    // `score = round(sum of scaled objectives) * max_count + row`.
    template <class Vector, class Width>
    ELA_INLINE double compute_scores(Width m) {
        const Vector rounding_constant = Vector::broadcast(0x1p52 * max_count);
        Vector rows = Vector::load(lane_indices.data());
        Vector best_score{};
        for (std::size_t i = 0; i < count_; i += Vector::width) {
            Vector sum{};
            for (std::size_t j = 0; j < m; ++j) sum = sum + load_scaled<Vector>(j, i);
            const Vector scores =
                (sum * Vector::broadcast(max_count) + rounding_constant) - rounding_constant + rows;
            scores.store(columns_[m] + i);
            best_score = select_lanes(Vector::make_prefix_mask(count_ - i),
                                      elementwise_max(best_score, scores), best_score);
            rows = rows + Vector::broadcast(Vector::width);
        }
        return reduce_max(best_score);
    }

    // Among the rows with a smaller sum than the pivot, removes those that it dominates. Returns
    // the highest score of the others, or -1 if there are none.
    template <class Vector, class Width>
    ELA_INLINE double remove_dominated(Points points, double pivot_score, Width m) {
        const std::size_t row = decode_row(pivot_score);
        // A row with a smaller sum cannot equal the pivot, so weak dominance implies dominance.
        const Vector max_lower_score =
            Vector::broadcast(pivot_score - static_cast<double>(row + 1));
        std::array<Vector, objective_capacity<Width>> pivot;
        for (std::size_t j = 0; j < m; ++j) pivot[j] = Vector::broadcast(points[row][j]);
        double* const input = columns_[0];
        const std::size_t stride = columns_.stride();
        double* output = input;
        Vector best_score = Vector::broadcast(-1);
        for_each_vector<Vector::width>({0, count_}, [&](std::size_t i, auto count) ELA_INLINE {
            std::array<Vector, objective_capacity<Width> + 1> values;
            for (std::size_t j = 0; j <= m; ++j) values[j] = Vector::load(input + j * stride + i);
            const auto lower_scoring =
                compare_greater_equal(max_lower_score, values[m], Vector::make_prefix_mask(count));
            auto removed = lower_scoring;
            for (std::size_t j = 0; j < m; ++j)
                removed = compare_greater_equal(pivot[j], values[j], removed);
            best_score = select_lanes(lower_scoring ^ removed,
                                      elementwise_max(best_score, values[m]), best_score);
            const std::uint32_t retained = Vector::make_prefix_mask(count) ^ removed;
            for (std::size_t j = 0; j <= m; ++j)
                compress_store(output + j * stride, values[j], retained);
            output += count_bits(retained);
        });
        count_ = static_cast<std::size_t>(output - input);
        return reduce_max(best_score);
    }

    template <class Vector, class Width>
    ELA_INLINE bool is_dominated(std::size_t row, Width m) const {
        unsigned dominator_mask = 0;
        for (std::size_t i = 0; i < count_ && (i < small_count || dominator_mask == 0);
             i += Vector::width) {
            auto none_worse = Vector::make_prefix_mask(count_ - i);
            auto equal = none_worse;
            for (std::size_t j = 0; j < m; ++j) {
                none_worse = compare_greater_equal(Vector::load(columns_[j] + i),
                                                   Vector::broadcast(columns_[j][row]), none_worse);
                equal = compare_greater_equal(Vector::broadcast(columns_[j][row]),
                                              Vector::load(columns_[j] + i), equal);
            }
            dominator_mask |= none_worse & ~equal;
        }
        return dominator_mask != 0;
    }

    // For each row, the index of another row whose 16-bit keys are nowhere smaller, or a negative
    // value if there is none, in which case the row is non-dominated.
    // Without these keys, filtering a front of 100 to 500 points takes 4 to 12 times as long.
    template <class KeyVector, class Width>
    ELA_INLINE const CoarseKey* find_candidate_dominators(Width m) {
        using Vector = SimdVector<double, typename KeyVector::Isa>;
        const std::size_t count = count_;
        coarse_keys_.reshape(count, m + 1);
        CoarseKey* const keys = coarse_keys_[0];
        const std::size_t stride = coarse_keys_.stride();
        for (std::size_t j = 0; j < m; ++j) {
            for (std::size_t i = 0; i < count; i += Vector::width)
                load_scaled<Vector>(j, i).store_truncated(keys + j * stride + i);
        }
        CoarseKey* const dominators = keys + m * stride;
        std::iota(dominators, dominators + round_up(count, KeyVector::width), 0);
        for (std::size_t first = 0; first < count; first += KeyVector::width) {
            std::array<KeyVector, objective_capacity<Width>> block;
            for (std::size_t j = 0; j < m; ++j)
                block[j] = KeyVector::load(keys + j * stride + first);
            const KeyVector block_indices = KeyVector::load(dominators + first);
            KeyVector max_index = KeyVector::broadcast(-1);
            KeyVector other{};
            for (std::size_t i = 0; i < count; ++i, other = other + KeyVector::broadcast(1)) {
                // The bitwise OR of the differences is negative if any one is. The first term is
                // negative where a row is compared with itself.
                KeyVector differences = (block_indices ^ other) - KeyVector::broadcast(1);
                for (std::size_t j = 0; j < m; ++j)
                    differences =
                        differences | (KeyVector::broadcast(keys[j * stride + i]) - block[j]);
                max_index = elementwise_max(
                    max_index, (differences & KeyVector::broadcast(INT16_MIN)) | other);
            }
            max_index.store(dominators + first);
        }
        return dominators;
    }

    ColumnMatrix<double> columns_;  // the m objectives, then the scores
    std::size_t count_ = 0;
    bool has_scores_ = false;
    std::array<double, max_objective_count> low_{};
    std::array<double, max_objective_count> scale_{};
    ColumnMatrix<CoarseKey> coarse_keys_;
    Buffer<std::uint8_t> dominated_flags_;
};

}  // namespace ela::detail
