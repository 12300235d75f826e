// Ray casting, shared by the Monte Carlo hypervolume estimators.
//
// The reference point is the origin, and each point is a box given by its side lengths. A ray
// through a point p leaves a box at length min over j of side[j] / p[j], and leaves a union of
// boxes at the maximum of those lengths. The volume in a thin cone around the ray is proportional
// to length^m. If p is uniform in a box that is itself drawn in proportion to its volume, the
// density of rays is proportional to the sum of length^m over all boxes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "ela/core/points.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/hypervolume/translation.hpp"

namespace ela::detail {

// Draws boxes in proportion to their volumes: each box has an interval of [0, total volume).
class BoxDistribution {
public:
    explicit BoxDistribution(Points boxes) : cumulative_volumes_(boxes.count) {
        for (std::size_t box = 0; box < boxes.count; ++box)
            cumulative_volumes_[box] = total_volume_ += compute_box_volume(boxes[box], boxes.m);
    }

    [[nodiscard]] double get_total_volume() const { return total_volume_; }

    // The box whose interval contains `position`. There must be at least one box.
    [[nodiscard]] std::size_t find_box(double position) const {
        const auto begin = cumulative_volumes_.begin();
        return static_cast<std::size_t>(
            std::upper_bound(begin, cumulative_volumes_.end() - 1, position) - begin);
    }

    // As `find_box`, by a linear search from `box`, for ascending positions.
    [[nodiscard]] std::size_t find_box_from(std::size_t box, double position) const {
        while (box + 1 != cumulative_volumes_.size() && cumulative_volumes_[box] <= position) ++box;
        return box;
    }

private:
    std::vector<double> cumulative_volumes_;
    double total_volume_ = 0;
};

// Rays are processed in groups of several SIMD vectors, which hides the instructions' latency.
inline constexpr std::size_t vectors_per_ray_group = 4;

template <class Vector>
using RayGroup = std::array<Vector, vectors_per_ray_group>;

// Calls body(g) for each vector index g of a `RayGroup`.
template <class Body>
ELA_INLINE inline void for_each_in_group(const Body& body) {
#pragma GCC unroll 4
    for (std::size_t g = 0; g < vectors_per_ray_group; ++g) body(g);
}

// Writes the lengths at which a group of rays leaves the box with the m given `sides`.
// `inverse_directions[j * stride + k]` is 1 / p[j] for ray k of the group.
template <class Vector>
ELA_INLINE inline void compute_ray_lengths(const double* inverse_directions, std::size_t stride,
                                           const double* sides, std::size_t m,
                                           RayGroup<Vector>& lengths) {
    const auto compute_length = [&](std::size_t j, std::size_t g) ELA_INLINE {
        return Vector::load(inverse_directions + j * stride + g * Vector::width) *
               Vector::broadcast(sides[j]);
    };
    for_each_in_group([&](auto g) { lengths[g] = compute_length(0, g); });
    for (std::size_t j = 1; j < m; ++j) {
        for_each_in_group(
            [&](auto g) { lengths[g] = elementwise_min(lengths[g], compute_length(j, g)); });
    }
}

}  // namespace ela::detail
