// The hypervolume in up to six objectives, by a sweep along the descending last objective. The
// template parameter D is m - 1.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/counting_ranks.hpp"
#include "ela/pareto/hypervolume/decomposition_bitmap.hpp"
#include "ela/pareto/hypervolume/decomposition_pairwise.hpp"
#include "ela/pareto/hypervolume/sweep_3d.hpp"

namespace ela::detail {

// A stable sort of rows by descending last objective, into `out`. A reusable workspace.
class SweepSorter {
public:
    template <class Width>
    void operator()(Points rows, Width m, double* out, const Context& context) {
        const std::size_t count = rows.count;
        const auto copy_row = [&](std::size_t row, std::size_t position) {
            std::memcpy(out + position * m, rows.data + row * m, m * sizeof(double));
        };
        if (!should_rank_by_counting(count)) {
            double* keys = ensure_capacity(keys_, count);
            for (std::size_t row = 0; row < count; ++row) keys[row] = -rows.data[row * m + m - 1];
            const RadixSorter::Item* sorted = sorter_(keys, count, 1, context);
            for (std::size_t position = 0; position < count; ++position)
                copy_row(sorted[position].index, position);
            return;
        }
        CountingRanks smaller_counts;
        count_smaller_keys(rows.data + m - 1, count, m, -1, smaller_counts);
        std::array<std::uint8_t, counting_rank_capacity> equal_counts{};
        for (std::size_t row = 0; row < count; ++row)
            copy_row(row, static_cast<std::size_t>(smaller_counts[row] +
                                                   equal_counts[smaller_counts[row]]++));
    }

private:
    RadixSorter sorter_;
    Buffer<double> keys_;
};

// A reusable workspace.
class DimensionSweep {
public:
    static constexpr std::size_t max_objectives = 6;

    // The volume that the positive `rows` dominate above the origin, or nothing if the box
    // decomposition would need too much memory.
    std::optional<double> operator()(Points rows, const Context& context) {
        switch (rows.m) {
            case 1: return *std::max_element(rows.data, rows.data + rows.count);
            case 2: return compute_area(sort_rows<1>(rows, context));
            case 3:
                if (rows.count > max_pairwise_rows_3d)
                    return sweep_3d_.compute_volume(sort_rows<2>(rows, context), context);
                return pairwise_.compute_volume<2>(sort_rows<2>(rows, context));
            case 4: return compute_by_decomposition<3>(rows, context);
            case 5: return compute_by_decomposition<4>(rows, context);
            default: return compute_by_decomposition<5>(rows, context);
        }
    }

private:
    // Up to these sizes, comparing all pairs is faster than sorting each objective.
    static constexpr std::size_t max_pairwise_rows_3d = 128;
    static constexpr std::size_t max_pairwise_rows_per_objective = 256;  // multiplied by m - 2

    // Sorts the rows, and stores D sentinel rows after them. Sentinel k is 0 in objective k and
    // infinite in the others; together they define the first local lower bound, the origin.
    template <std::size_t D>
    Points sort_rows(Points rows, const Context& context) {
        double* sorted = ensure_capacity(sorted_, (rows.count + D) * (D + 1));
        sorter_(rows, std::integral_constant<std::size_t, D + 1>{}, sorted, context);
        double* sentinels = sorted + rows.count * (D + 1);
        for (std::size_t k = 0; k < D; ++k) {
            for (std::size_t j = 0; j <= D; ++j) *sentinels++ = j == k ? 0 : infinity;
        }
        return {sorted, rows.count, D + 1};
    }

    static double compute_area(Points sorted) {
        double total = 0;
        double width = 0;
        for (std::size_t row = 0; row < sorted.count; ++row) {
            const double new_width = std::max(width, sorted[row][0]);
            total += (new_width - width) * sorted[row][1];
            width = new_width;
        }
        return total;
    }

    template <std::size_t D>
    std::optional<double> compute_by_decomposition(Points rows, const Context& context) {
        const Points sorted = sort_rows<D>(rows, context);
        if (rows.count > max_pairwise_rows_per_objective * (D - 1))
            return bitmap_.compute_volume<D>(sorted, context);
        return pairwise_.compute_volume<D>(sorted);
    }

    SweepSorter sorter_;
    Buffer<double> sorted_;
    PairwiseDecomposition pairwise_;
    BitmapDecomposition bitmap_;
    Sweep3d sweep_3d_;
};

}  // namespace ela::detail
