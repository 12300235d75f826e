// The hypervolume of up to 12 rows, by the inclusion-exclusion principle. A subset of the rows is a
// bit mask s, and `volumes[s]` is the volume of the intersection of their boxes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

inline constexpr std::size_t max_inclusion_exclusion_rows = 12;
// The side lengths are tabulated for all subsets of the first six rows, the low bits of a mask.
inline constexpr std::size_t low_row_count = 6;
inline constexpr std::size_t low_subset_count = 1 << low_row_count;

inline double compute_pair_volume(const double* a, const double* b, std::size_t m) {
    double first = 1;
    double second = 1;
    double intersection = 1;
    for (std::size_t j = 0; j < m; ++j) {
        first *= a[j];
        second *= b[j];
        intersection *= std::min(a[j], b[j]);
    }
    return first + (second - intersection);
}

// `rows` are positive, and the reference point is the origin.
inline double compute_inclusion_exclusion(Points rows) {
    if (rows.count == 0) return 0;
    if (rows.count <= 2) return compute_pair_volume(rows[0], rows[rows.count - 1], rows.m);
    return dispatch([rows](auto isa) {
        using Vector = SimdVector<double, decltype(isa)>;
        // `absent_offsets[row][s]` is infinite if subset s < 8 lacks the row, so that adding it
        // excludes the row from a minimum.
        constexpr double inf = infinity;
        alignas(cache_line_bytes) static constexpr double absent_offsets[3][8] = {
            {inf, 0, inf, 0, inf, 0, inf, 0},
            {inf, inf, 0, 0, inf, inf, 0, 0},
            {inf, inf, inf, inf, 0, 0, 0, 0}};
        const std::size_t subset_count = std::size_t{1} << rows.count;
        const std::size_t used_low_rows = std::min(rows.count, low_row_count);
        alignas(cache_line_bytes) double sides[max_objective_count][low_subset_count];
        alignas(cache_line_bytes) double volumes[1 << max_inclusion_exclusion_rows];
        for (std::size_t j = 0; j < rows.m; ++j) {
            const auto store_side = [&](std::size_t s, const Vector& side) {
                side.store(sides[j] + s);
                (j == 0 ? side : side * Vector::load(volumes + s)).store(volumes + s);
            };
            for (std::size_t s = 0; s < 8; s += Vector::width) {
                const auto side = [&](std::size_t row) {
                    return Vector::broadcast(rows[row][j]) + Vector::load(absent_offsets[row] + s);
                };
                store_side(s, elementwise_min(elementwise_min(side(0), side(1)), side(2)));
            }
            for (std::size_t row = 3, size = 8; row < used_low_rows; ++row, size *= 2) {
                const Vector value = Vector::broadcast(rows[row][j]);
                for (std::size_t s = 0; s < size; s += Vector::width)
                    store_side(size + s, elementwise_min(Vector::load(sides[j] + s), value));
            }
        }
        // Each subset of the high rows clips the sides of all low subsets, whose products stay in
        // registers. `high_sides[row]` belongs to the latest high subset whose lowest row is `row`.
        double high_sides[max_inclusion_exclusion_rows - low_row_count][max_objective_count];
        for (std::size_t high_subset = 1; high_subset < subset_count / low_subset_count;
             ++high_subset) {
            const std::size_t other_rows = high_subset & (high_subset - 1);
            const double* row = rows[low_row_count + find_lowest_bit(high_subset)];
            const double* other_sides =
                other_rows == 0 ? row : high_sides[find_lowest_bit(other_rows)];
            double* current_sides = high_sides[find_lowest_bit(high_subset)];
            for (std::size_t j = 0; j < rows.m; ++j)
                current_sides[j] = std::min(row[j], other_sides[j]);
            for (std::size_t first = 0; first < low_subset_count; first += 8 * Vector::width) {
                const auto for_each_product = [first](const auto& body) ELA_INLINE {
#pragma GCC unroll 8
                    for (std::size_t r = 0; r < 8; ++r) body(r, first + r * Vector::width);
                };
                std::array<Vector, 8> products;
                for_each_product([&](auto r, auto /*s*/)
                                     ELA_INLINE { products[r] = Vector::broadcast(1); });
                for (std::size_t j = 0; j < rows.m; ++j) {
                    for_each_product([&](auto r, auto s) ELA_INLINE {
                        products[r] =
                            products[r] * elementwise_min(Vector::load(sides[j] + s),
                                                          Vector::broadcast(current_sides[j]));
                    });
                }
                for_each_product([&](auto r, auto s) ELA_INLINE {
                    products[r].store(volumes + high_subset * low_subset_count + s);
                });
            }
        }
        // The alternating sum, by eliminating one row at a time.
        volumes[0] = 0;
        for (std::size_t size = subset_count / 2; size >= 8; size /= 2) {
            for (std::size_t s = 0; s < size; s += Vector::width)
                (Vector::load(volumes + s) - Vector::load(volumes + size + s)).store(volumes + s);
        }
        const auto compute_difference = [&](std::size_t s) { return volumes[s + 4] - volumes[s]; };
        return (compute_difference(0) - compute_difference(2)) -
               (compute_difference(1) - compute_difference(3));
    });
}

}  // namespace ela::detail
