// A view of a point set together with its bounding box. The single pass that computes the box also
// determines whether all values are finite, and their signs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/objective_pairs.hpp"

namespace ela::detail {

// Bit j of `minimise_mask` marks objective j as minimised. The member functions return such
// objectives negated, so that all are maximised.
class BoundedPoints {
public:
    Points original;  // the caller's values, not negated and not copied

    explicit BoundedPoints(Points points, std::uint64_t minimise_mask = 0)
        : original(points), minimise_mask_(minimise_mask) {
        validate_shape(points);
        std::fill_n(min_.begin(), points.m, infinity);
        std::fill_n(max_.begin(), points.m, -infinity);
        if (points.count < min_simd_count || !expand_bounds_simd()) {
            for (std::size_t row = 0; row < points.count; ++row) {
                for (std::size_t j = 0; j < points.m; ++j) {
                    finite_ &= std::abs(points[row][j]) < infinity;
                    expand_bounds(j, points[row][j], points[row][j]);
                }
            }
        }
        for (std::size_t j = 0; j < points.m; ++j) {
            signs_[j] = (minimise_mask >> j & 1) != 0 ? -1 : 1;
            if (signs_[j] < 0) min_[j] = -std::exchange(max_[j], -min_[j]);
        }
    }

    [[nodiscard]] std::size_t size() const { return original.count; }
    [[nodiscard]] double get_value(std::size_t row, std::size_t j) const {
        return original[row][j] * signs_[j];
    }
    // Objectives j and j + 1.
    [[nodiscard]] ObjectivePair get_pair(std::size_t row, std::size_t j) const {
        return ObjectivePair::load(original[row] + j) * ObjectivePair::load(&signs_[j]);
    }
    [[nodiscard]] double get_min(std::size_t j) const { return min_[j]; }
    [[nodiscard]] double get_max(std::size_t j) const { return max_[j]; }
    [[nodiscard]] std::uint64_t get_minimise_mask() const { return minimise_mask_; }
    // -1 for each minimised objective, and 1 for the others.
    [[nodiscard]] const double* get_signs() const { return signs_.data(); }
    [[nodiscard]] bool is_finite() const { return finite_; }

    // A mask with bit j set if all values of objective j are negative.
    [[nodiscard]] std::uint64_t find_negative_columns() const {
        std::uint64_t negative = 0;
        for (std::size_t j = 0; j < original.m; ++j) negative |= std::uint64_t{max_[j] < 0} << j;
        return negative;
    }

    // Whether all values are negative in the columns of `negative_mask`, and positive in the
    // others.
    [[nodiscard]] bool has_signs(std::uint64_t negative_mask) const {
        bool matches = true;
        for (std::size_t j = 0; j < original.m; ++j)
            matches &= (negative_mask >> j & 1) != 0 ? max_[j] < 0 : min_[j] > 0;
        return matches;
    }

    // The points in row-major order. They are written to `scratch` if any objective is negated.
    Points get_rows(Buffer<double>& scratch) const {
        if (minimise_mask_ == 0) return original;
        negate_columns(original, minimise_mask_,
                       ensure_capacity(scratch, original.count * original.m));
        return {scratch.data(), original.count, original.m};
    }

    // Removes from `rows` the indices of the points that the maximised `corner` weakly dominates,
    // and preserves the order of the others. Returns the new index in `rows` of the point that
    // exceeds the corner most, or 0 if none is left. Requires m >= 2.
    [[gnu::noinline]] std::size_t remove_dominated_rows(const double* corner,
                                                        Buffer<std::uint32_t>& rows) const {
        // Only the objectives in which some point exceeds the corner are compared.
        ObjectivePairs<> limits, signs;
        std::array<std::size_t, max_objective_count / 2> offsets;
        std::size_t pair_count = 0;
        for (std::size_t j = 0; j < original.m; ++j) {
            if (corner[j] >= max_[j]) continue;
            const std::size_t offset = offsets[pair_count] = std::min(j++, original.m - 2);
            limits[pair_count] = ObjectivePair::load(corner + offset);
            signs[pair_count++] = ObjectivePair::load(&signs_[offset]);
        }
        if (pair_count == 0) rows.clear();
        std::size_t farthest_index = 0;
        // The fixed widths start at 2, so one is added.
        rows.resize(with_fixed_width(pair_count + 1, [&, points = original](auto fixed) {
            std::size_t retained_count = 0;
            ObjectivePair min_margin{};
            for (const std::uint32_t row : rows) {
                const auto compute_margins = [&](std::size_t k) {
                    return limits[k] - ObjectivePair::load(points[row] + offsets[k]) * signs[k];
                };
                ObjectivePair margins = compute_margins(0);
                for (std::size_t k = 1; k < (fixed > 0 ? fixed - 1 : pair_count); ++k)
                    margins = elementwise_min(margins, compute_margins(k));
                if (__builtin_expect(
                        compare_greater_equal(margins, min_margin) != ObjectivePair::full_mask,
                        0)) {
                    min_margin = ObjectivePair::broadcast(reduce_min(margins));
                    farthest_index = retained_count;
                }
                rows[retained_count] = row;
                retained_count += !is_non_negative(margins);
            }
            return retained_count;
        }));
        return farthest_index;
    }

private:
    static constexpr std::size_t min_simd_count = 32;  // one step with the widest vectors

    void expand_bounds(std::size_t j, double low, double high) {
        min_[j] = std::min(min_[j], low);
        max_[j] = std::max(max_[j], high);
    }

    // Returns false if a sum of the values is not finite, as it is if one of them is not.
    // `Vector::width` rows fill m vectors, so every m-th vector has the same objective in each
    // lane.
    bool expand_bounds_simd() {
        return dispatch([this, data = original.data, count = original.count,
                         m = original.m](auto isa) {
            using Vector = SimdVector<double, decltype(isa)>;
            const std::size_t period = Vector::width * m;
            // A step reads four periods. The last one may overlap its predecessor.
            const std::size_t last_step = count * m - 4 * period;
            std::array<double, Vector::width * max_objective_count> lows, highs;
            std::copy_n(data, period, lows.begin());
            std::copy_n(data, period, highs.begin());
            Vector sum{};
            // Each block of 32 periods stays in the cache for its m passes.
            for (std::size_t first = 0; first < count * m; first += 32 * period) {
                const std::size_t last = std::min(count * m, first + 32 * period);
                for (std::size_t k = 0; k < period; k += Vector::width) {
                    Vector low = Vector::load(&lows[k]);
                    Vector high = Vector::load(&highs[k]);
                    for (std::size_t i = first; i < last; i += 4 * period) {
                        const double* values = data + std::min(i, last_step) + k;
                        const Vector a = Vector::load(values);
                        const Vector b = Vector::load(values + period);
                        const Vector c = Vector::load(values + 2 * period);
                        const Vector d = Vector::load(values + 3 * period);
                        low = elementwise_min(
                            low, elementwise_min(elementwise_min(a, b), elementwise_min(c, d)));
                        high = elementwise_max(
                            high, elementwise_max(elementwise_max(a, b), elementwise_max(c, d)));
                        sum = sum + ((a + b) + (c + d));
                    }
                    low.store(&lows[k]);
                    high.store(&highs[k]);
                }
            }
            bool is_sum_finite = true;
            for (std::size_t lane = 0; lane < Vector::width; ++lane) {
                is_sum_finite &= std::abs(sum.raw[lane]) < infinity;
                for (std::size_t j = 0; j < m; ++j)
                    expand_bounds(j, lows[lane * m + j], highs[lane * m + j]);
            }
            return is_sum_finite;
        });
    }

    std::uint64_t minimise_mask_;
    bool finite_ = true;
    std::array<double, max_objective_count> signs_;
    std::array<double, max_objective_count> min_;
    std::array<double, max_objective_count> max_;
};

}  // namespace ela::detail
