// Estimates the ratio of a front's hypervolume to a reference front's. All fronts are measured
// along the same rays, so most of the sampling error cancels and a better front never scores worse.
//
// A front's volume in a thin cone around a ray is proportional to length^m, where the length is how
// far along the ray the front dominates. The rays pass through uniform points of the reference
// front's boxes, so each is weighted by the reciprocal of the sum of length^m over those boxes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/random.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/hypervolume/rays.hpp"

namespace ela::detail {

class HypervolumeRatioEstimator {
public:
    static constexpr std::size_t ray_count = 2048;
    // For one front, the length of each ray that it dominates.
    using RayLengths = std::array<double, ray_count>;

    // `origin` is the hypervolume's reference point.
    HypervolumeRatioEstimator(Points reference_front, const std::vector<double>& origin,
                              const Context& context)
        : m_(reference_front.m), origin_(origin), extents_(m_), inverse_directions_(m_ * stride) {
        for (std::size_t i = 0; i < reference_front.count * m_; ++i)
            extents_[i % m_] =
                std::max(extents_[i % m_], reference_front.data[i] - origin_[i % m_]);
        if (*std::min_element(extents_.begin(), extents_.end()) <= 0) return;
        const std::vector<double> sides = compute_sides(reference_front);
        const Points boxes(sides, m_);
        const BoxDistribution distribution(boxes);
        if (!(distribution.get_total_volume() > 0)) return;
        draw_rays(boxes, distribution);
        RayLengths lengths{};
        cast_rays<true>(reference_front, lengths, weights_.data(), context);
        for (double& weight : weights_) weight = 1 / weight;
        reference_sum_ = sum_weighted_powers(lengths);
        reference_volume_ = distribution.get_total_volume() * reference_sum_ / ray_count;
        for (const double extent : extents_) reference_volume_ *= extent;
    }

    // The reference front's estimated hypervolume. If it is 0 there are no rays, and no other
    // member function may be called.
    [[nodiscard]] double get_reference_volume() const { return reference_volume_; }

    // Adds `points` to the front that `lengths` describes. An empty front has all lengths 0.
    void extend_rays(RayLengths& lengths, Points points, const Context& context) const {
        cast_rays<false>(points, lengths, nullptr, context);
    }

    // The hypervolume of the front that `lengths` describes, divided by the reference front's.
    [[nodiscard]] double compute_ratio(const RayLengths& lengths) const {
        return sum_weighted_powers(lengths) / reference_sum_;
    }

private:
    // With a power of two as the stride, the columns would map to the same cache sets.
    static constexpr std::size_t stride = ray_count + 40;

    template <class Number>
    [[nodiscard]] Number raise_to_m(const Number& base) const {
        Number power = base;
        for (std::size_t j = 1; j < m_; ++j) power = power * base;
        return power;
    }

    [[nodiscard]] double sum_weighted_powers(const RayLengths& lengths) const {
        double sum = 0;
        for (std::size_t k = 0; k < ray_count; ++k) sum += weights_[k] * raise_to_m(lengths[k]);
        return sum;
    }

    // The sides of the points' boxes, in units of `extents_` so that products stay in range.
    [[nodiscard]] std::vector<double> compute_sides(Points points) const {
        std::vector<double> sides(points.count * m_);
        for (std::size_t i = 0; i < points.count; ++i) {
            for (std::size_t j = 0; j < m_; ++j)
                sides[i * m_ + j] = std::max(0.0, (points[i][j] - origin_[j]) / extents_[j]);
        }
        return sides;
    }

    // Assigns the rays to boxes by systematic sampling, and draws a uniform point in each.
    void draw_rays(Points boxes, const BoxDistribution& distribution) {
        Rng rng(0);
        for (std::size_t k = 0; k < ray_count; ++k) {
            const double position =
                distribution.get_total_volume() * (static_cast<double>(k) + 0.5) / ray_count;
            const double* sides = boxes[distribution.find_box(position)];
            for (std::size_t j = 0; j < m_; ++j)
                inverse_directions_[j * stride + k] = 1 / (sides[j] * (1 - rng.draw_uniform()));
        }
    }

    // Raises `max_lengths` to each ray's length in the box of each point. If `SumPowers`, also adds
    // each length^m to `power_sums`.
    template <bool SumPowers>
    void cast_rays(Points points, RayLengths& max_lengths, double* power_sums,
                   const Context& context) const {
        constexpr std::size_t block_size = 512;
        for (std::size_t first = 0; first < points.count; first += block_size) {
            context.check_interrupt();
            const std::vector<double> sides =
                compute_sides({points[first], std::min(block_size, points.count - first), m_});
            dispatch([&](auto isa) {
                cast_rays_on_block<SumPowers, SimdVector<double, decltype(isa)>>(
                    {sides, m_}, max_lengths.data(), power_sums);
            });
        }
    }

    template <bool SumPowers, class Vector>
    void cast_rays_on_block(Points boxes, double* max_lengths, double* power_sums) const {
        for (std::size_t first = 0; first < ray_count;
             first += vectors_per_ray_group * Vector::width) {
            RayGroup<Vector> maxima, lengths;
            for_each_in_group(
                [&](auto g) { maxima[g] = Vector::load(max_lengths + first + g * Vector::width); });
            for (std::size_t box = 0; box < boxes.count; ++box) {
                compute_ray_lengths(&inverse_directions_[first], stride, boxes[box], boxes.m,
                                    lengths);
                for_each_in_group([&](auto g) {
                    maxima[g] = elementwise_max(maxima[g], lengths[g]);
                    if constexpr (SumPowers) {
                        double* sums = power_sums + first + g * Vector::width;
                        (Vector::load(sums) + raise_to_m(lengths[g])).store(sums);
                    }
                });
            }
            for_each_in_group(
                [&](auto g) { maxima[g].store(max_lengths + first + g * Vector::width); });
        }
    }

    std::size_t m_;
    std::vector<double> origin_;
    std::vector<double> extents_;  // the reference front's maximum minus the origin, per objective
    std::vector<double> inverse_directions_;  // objective j of ray k is at `j * stride + k`
    std::vector<double> weights_ = std::vector<double>(ray_count);
    double reference_sum_ = 0;
    double reference_volume_ = 0;
};

}  // namespace ela::detail
