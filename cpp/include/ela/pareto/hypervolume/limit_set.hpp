// The limit set of the WFG hypervolume algorithm: the rows before a given row, without their last
// objective and clipped to that row's box.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"

namespace ela::detail {

// A reusable workspace.
class LimitSetBuilder {
public:
    // Returns the limit set of `row`, valid until the next call. Each filter round outputs one row
    // and removes those that it weakly dominates; after `max_filter_rounds`, the rest are output
    // unfiltered.
    Points operator()(Points sorted, std::size_t row, std::size_t max_filter_rounds) {
        const std::size_t m = sorted.m - 1;
        clipped_.reshape(row, m + 1);
        double* const result = ensure_capacity(result_, row * m);
        double* const columns = clipped_[0];
        const std::size_t stride = clipped_.stride();
        const std::size_t count = dispatch([=](auto isa) {
            using Vector = SimdVector<double, decltype(isa)>;
            double* const volumes = columns + m * stride;
            for (std::size_t other = 0; other < row; ++other) {
                double volume = 1;
                for (std::size_t j = 0; j < m; ++j)
                    volume *= columns[j * stride + other] =
                        std::min(sorted[row][j], sorted[other][j]);
                volumes[other] = volume;
            }
            // The row of maximum volume is non-dominated, and usually dominates many others.
            std::size_t result_count = 0;
            std::size_t remaining_count = row;
            for (; remaining_count > 0 && result_count < max_filter_rounds; ++result_count) {
                const std::size_t largest = find_max_index<Vector>(volumes, remaining_count);
                double* const best = result + result_count * m;
                for (std::size_t j = 0; j < m; ++j) best[j] = columns[j * stride + largest];
                std::size_t retained_count = 0;
                for (std::size_t i = 0; i < remaining_count; i += Vector::width) {
                    const auto valid_mask = Vector::make_prefix_mask(remaining_count - i);
                    const std::uint32_t retained_mask =
                        valid_mask &
                        ~compare_with_point<Vector, false>(columns + i, stride, best, m);
                    for (std::size_t j = 0; j <= m; ++j)
                        compress_store(columns + j * stride + retained_count,
                                       Vector::load(columns + j * stride + i), retained_mask);
                    retained_count += count_bits(retained_mask);
                }
                remaining_count = retained_count;
            }
            for (std::size_t other = 0; other < remaining_count; ++other, ++result_count) {
                for (std::size_t j = 0; j < m; ++j)
                    result[result_count * m + j] = columns[j * stride + other];
            }
            return result_count;
        });
        return {result, count, m};
    }

private:
    // The index of the first maximum. `values` are non-negative, and padded by one SIMD vector.
    template <class Vector>
    static std::size_t find_max_index(const double* values, std::size_t count) {
        Vector maximum{};
        for_each_vector<Vector::width>({0, count}, [&](std::size_t i, auto lane_count) {
            maximum = elementwise_max(maximum, load_rows(values + i, lane_count, Vector{}));
        });
        maximum = Vector::broadcast(reduce_max(maximum));
        for (std::size_t i = 0; i < count; i += Vector::width) {
            const auto max_mask = compare_greater_equal(Vector::load(values + i), maximum,
                                                        Vector::make_prefix_mask(count - i));
            if (max_mask != 0) return i + find_lowest_bit(max_mask);
        }
        return 0;
    }

    ColumnMatrix<double> clipped_;  // the last column holds the rows' volumes
    Buffer<double> result_;
};

}  // namespace ela::detail
