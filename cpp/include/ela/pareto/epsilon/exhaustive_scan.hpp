// The additive epsilon indicator by comparing all pairs, with a reference point per SIMD lane. It
// has no setup and no unpredictable branch, so it is the fastest method for few points. Divisions
// are too slow for a multiplicative version.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/pareto/column_major_points.hpp"

namespace ela::detail {

// Whether the scan is faster than the prefilter's rounds, in total or per reference point.
inline bool should_scan_exhaustively(Points points, Points reference) {
    const std::size_t reference_count = std::min<std::size_t>(round_up(reference.count, 16), 1024);
    return points.count * points.m * reference_count <= scale_by_vector_width(16 * 1024);
}

// Neither set may be empty.
inline double compute_exhaustive_epsilon(const BoundedPoints& scored_points,
                                         const BoundedPoints& reference) {
    Buffer<double> scratch;
    return dispatch([points = scored_points.get_rows(scratch), rows = reference.original,
                     signs = reference.get_signs()](auto isa) {
        using Vector = SimdVector<double, decltype(isa)>;
        constexpr std::size_t group_size = 4;  // in vectors; it hides the instructions' latency
        using Group = std::array<Vector, group_size>;
        const std::size_t m = points.m;
        Vector maxima = Vector::broadcast(-infinity);
        std::array<Group, max_objective_count> targets;
        for (std::size_t row = 0; row < rows.count;) {
            for (std::size_t g = 0; g < group_size; ++g) {
                std::array<const double*, Vector::width> lane_rows;
                for (const double*& values : lane_rows)
                    values = rows[std::min(row++, rows.count - 1)];
                for (std::size_t j = 0; j < m; ++j) {
                    Vector values{};
                    for (std::size_t i = 0; i < Vector::width; ++i) values.raw[i] = lane_rows[i][j];
                    targets[j][g] = values * Vector::broadcast(signs[j]);
                }
            }
            Group minima;
            minima.fill(Vector::broadcast(infinity));
            for (const double* point = points.data; point != points[points.count]; point += m) {
                Group gaps;
                for (std::size_t g = 0; g < group_size; ++g)
                    gaps[g] = targets[0][g] - Vector::broadcast(point[0]);
                for (std::size_t j = 1; j < m; ++j) {
                    for (std::size_t g = 0; g < group_size; ++g)
                        gaps[g] =
                            elementwise_max(gaps[g], targets[j][g] - Vector::broadcast(point[j]));
                }
                for (std::size_t g = 0; g < group_size; ++g)
                    minima[g] = elementwise_min(minima[g], gaps[g]);
            }
            for (const Vector& minimum : minima) maxima = elementwise_max(maxima, minimum);
        }
        return reduce_max(maxima);
    });
}

}  // namespace ela::detail
