// Translates points so that the reference point is the origin. Each row then holds the side
// lengths of the box that its point dominates.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "ela/core/buffer.hpp"
#include "ela/core/error.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

inline double compute_box_volume(const double* sides, std::size_t m) {
    double volume = 1;
    for (std::size_t j = 0; j < m; ++j) volume *= sides[j];
    return volume;
}

// A reusable workspace.
class BoxTranslator {
public:
    // Returns `row - reference` for the rows that exceed `reference` in every objective, with
    // columns rescaled if products could overflow or underflow. Valid until the next call.
    Points operator()(Points points, const double* reference) {
        validate_shape(points);
        double* const sides = ensure_capacity(sides_, points.count * points.m);
        std::size_t count = 0;
        double longest = 1;
        double shortest = 1;
        with_fixed_width(points.m, [&](auto fixed) {
            const std::size_t m = fixed == 0 ? points.m : fixed;
            for (std::size_t row = 0; row < points.count; ++row) {
                double row_min = 1;
                double row_max = 1;
                for (std::size_t j = 0; j < m; ++j) {
                    const double side = points.data[row * m + j] - reference[j];
                    sides[count * m + j] = side;
                    row_min = std::min(row_min, side);
                    row_max = std::max(row_max, side);
                }
                count += static_cast<std::size_t>(row_min > 0);
                longest = std::max(longest, row_max);
                shortest = std::min(shortest, row_min > 0 ? row_min : 1);
            }
        });
        exponent_ = 0;
        const double max_safe_side = points.m <= 8 ? 0x1p100 : 0x1p12;
        if (longest > max_safe_side || shortest * max_safe_side < 1) rescale_sides(count, points.m);
        return {sides, count, points.m};
    }

    // Converts a volume of the returned rows to the units of the original points.
    [[nodiscard]] double restore_scale(double volume) const {
        return exponent_ == 0 ? volume : std::ldexp(volume, exponent_);
    }

private:
    // Scaling by powers of two is exact, and keeps partial products within the range of a double.
    [[gnu::noinline]] void rescale_sides(std::size_t count, std::size_t m) {
        for (std::size_t j = 0; j < m; ++j) {
            double longest = 0;
            for (std::size_t row = 0; row < count; ++row)
                longest = std::max(longest, sides_[row * m + j]);
            if (longest == infinity)
                throw_input_error("objective ", j,
                                  " is too far from the reference point for a double to hold");
            int exponent = 0;
            std::frexp(longest, &exponent);
            exponent = std::max(exponent, -1000);
            exponent_ += exponent;
            const double factor = std::ldexp(1.0, -exponent);
            for (std::size_t row = 0; row < count; ++row) sides_[row * m + j] *= factor;
        }
        // Volumes can still underflow, if each box is long in different objectives. That matters
        // only if `restore_scale` would magnify the error.
        if (exponent_ <= static_cast<int>(max_objective_count)) return;
        for (std::size_t row = 0; row < count; ++row) {
            if (compute_box_volume(&sides_[row * m], m) > 0x1p-900) return;
        }
        throw_input_error("the objectives span too many orders of magnitude for a hypervolume: ",
                          "every point's box is below 2^-900 of the box that bounds them all");
    }

    Buffer<double> sides_;
    int exponent_ = 0;  // original volume = scaled volume * 2^exponent_
};

}  // namespace ela::detail
