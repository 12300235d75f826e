// Finds the first front of a few hundred rows by comparing all pairs on 16-bit keys with SIMD.
// Without it, NSGA-II on a ρmnk-landscape with n = 32 and m = 3 takes 1.1 to 1.3 times as long.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/min_max.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

class FirstFrontFinder {
public:
    static constexpr std::size_t max_rows = 512;
    static constexpr std::size_t max_columns = 5;  // with more objectives, BitsetRanker is faster

    // The first `parent_count` points are parents and the rest are offspring. Sets `rows` to all
    // indices, except offspring that some parent exceeds in every objective after quantisation to
    // 16 bits. That removes most dominated offspring, and no other.
    void filter_offspring(Points points, std::size_t parent_count,
                          std::vector<std::uint32_t>& rows) {
        const std::size_t count = points.count;
        reserve_columns(points.m);
        dispatch([&](auto /*isa*/) {
            alignas(64) std::array<double, max_rows> halves;  // so that the range cannot overflow
            for (std::size_t j = 0; j < points.m; ++j) {
                for (std::size_t i = 0; i < count; ++i) halves[i] = points[i][j] / 2;
                const ValueRange range = find_min_max(halves.data(), count);
                const double scale = 32000 / std::max(range.high - range.low, 1e-290);
                std::int16_t* keys = get_column(j);
                for (std::size_t i = 0; i < count; ++i)
                    keys[i] = static_cast<std::int16_t>((halves[i] - range.low) * scale);
            }
        });
        const std::int16_t* margins =
            compute_margins(points.m - 1, parent_count, parent_count, count, 0);
        rows.resize(count);
        std::iota(rows.data(), rows.data() + parent_count, 0U);
        std::size_t size = parent_count;
        for (std::size_t row = parent_count; row < count; ++row) {
            rows[size] = static_cast<std::uint32_t>(row);
            size += margins[row] <= 0;
        }
        rows.resize(size);
    }

    // Gives the first front rank 0 and all other rows rank 1, and returns the size of that front.
    // Objective j of a row is columns[j * row_count + row]. `orders` has the same layout and lists
    // the rows of each column by descending value.
    std::uint32_t rank_rows(const double* columns, const std::uint32_t* orders,
                            std::size_t row_count, std::size_t m,
                            std::vector<std::uint32_t>& row_ranks) {
        // A key is the number of distinct lower values in the objective, so comparisons are exact.
        reserve_columns(m);
        std::int16_t* key_sums = get_column(0);
        std::fill_n(key_sums, row_count, 0);
        for (std::size_t j = 0; j < m; ++j) {
            const double* column = columns + j * row_count;
            const std::uint32_t* order = orders + j * row_count;
            std::int16_t* keys = get_column(j + 1);
            double previous = column[order[row_count - 1]];
            int key = 0;
            for (std::size_t k = row_count; k-- > 0;) {
                const double value = column[order[k]];
                key += value > previous;
                previous = value;
                keys[order[k]] = static_cast<std::int16_t>(key);
            }
            for (std::size_t i = 0; i < row_count; ++i)
                key_sums[i] = static_cast<std::int16_t>(key_sums[i] + keys[i]);
        }
        // Row a dominates row b if none of its keys is lower and their sum is at least 1 greater.
        const std::int16_t* margins = compute_margins(m, row_count, 0, row_count, 1);
        row_ranks.resize(row_count);
        auto front_size = static_cast<std::uint32_t>(row_count);
        for (std::size_t row = 0; row < row_count; ++row)
            front_size -= row_ranks[row] = margins[row] >= 0;
        return front_size;
    }

private:
    static constexpr std::size_t unroll = 2;                       // SIMD vectors per iteration
    static constexpr std::size_t stride = max_rows + unroll * 32;  // padded for the last iteration

    // Allocates a column for each objective, one for the key sums and one for the margins.
    void reserve_columns(std::size_t m) { keys_.resize((m + 2) * stride, 0); }

    std::int16_t* get_column(std::size_t j) { return &keys_[j * stride]; }

    // Returns a column that holds, for each row b in [first, end), the maximum over the rows
    // a < dominator_count of the minimum over the columns j ≤ last_column of key(j, a) − key(j, b).
    // The difference in column 0 is reduced by `first_column_offset`.
    const std::int16_t* compute_margins(std::size_t last_column, std::size_t dominator_count,
                                        std::size_t first, std::size_t end,
                                        std::int16_t first_column_offset) {
        std::int16_t* margins = get_column(last_column + 1);
        const std::int16_t* keys = get_column(0);
        dispatch_width(last_column, [=](auto isa, auto last_j) ELA_INLINE {
            using Vector = SimdVector<std::int16_t, decltype(isa)>;
            for (std::size_t b = first; b < end; b += unroll * Vector::width) {
                std::array<Vector, unroll> maxima;
                std::array<Vector, unroll> offset_keys;
                for (std::size_t k = 0; k < unroll; ++k) {
                    maxima[k] = Vector::broadcast(INT16_MIN);
                    offset_keys[k] = Vector::load(keys + b + k * Vector::width) -
                                     Vector::broadcast(-first_column_offset);
                }
                for (std::size_t a = 0; a < dominator_count; ++a) {
                    for (std::size_t k = 0; k < unroll; ++k) {
                        Vector margin = Vector::broadcast(keys[a]) - offset_keys[k];
                        for (std::size_t j = 1; j <= last_j; ++j) {
                            const std::int16_t* column = keys + j * stride;
                            margin = elementwise_min(
                                margin, Vector::broadcast(column[a]) -
                                            Vector::load(column + b + k * Vector::width));
                        }
                        maxima[k] = elementwise_max(maxima[k], margin);
                    }
                }
                for (std::size_t k = 0; k < unroll; ++k)
                    maxima[k].store(margins + b + k * Vector::width);
            }
        });
        return margins;
    }

    Buffer<std::int16_t> keys_;
};

}  // namespace ela::detail
