// A Monte Carlo estimate of the hypervolume, for sets whose exact hypervolume takes too long.
//
// Each point is a box with one corner at the reference point. A ray from there passes through a
// uniform point of a box, which is drawn in proportion to its volume. If r[i] is the length at
// which the ray leaves box i, the expected value of max(r^m) / sum(r^m) is the volume of the union
// divided by the sum of the boxes' volumes. That ratio is between 1 / count and 1, however small a
// fraction of its bounding box the union fills.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/distinct.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/hypervolume/rays.hpp"
#include "ela/pareto/hypervolume/translation.hpp"

namespace ela::detail {

// Boxes are drawn by systematic sampling, and points in them from a randomly shifted Kronecker
// sequence. Each ray has the required distribution, with less variance than independent rays.
class RaySampler {
public:
    static constexpr std::size_t batch_size = 32;

    RaySampler(Points boxes, std::size_t ray_count, Rng& rng)
        : boxes_(boxes),
          distribution_(boxes),
          spacing_(get_total_volume() / static_cast<double>(ray_count)),
          phase_(rng.draw_uniform()) {
        std::size_t prime = 1;
        for (std::size_t j = 0; j < boxes.m; ++j) {
            prime = find_next_prime(prime);
            const double root = std::sqrt(static_cast<double>(prime));
            steps_[j] = static_cast<std::uint64_t>((root - std::floor(root)) * 0x1p64);
            shifts_[j] = rng.draw_bits();
        }
    }

    // The sum of the boxes' volumes.
    [[nodiscard]] double get_total_volume() const { return distribution_.get_total_volume(); }

    // The sum of max(r^m) / sum(r^m) over the rays [first, last).
    [[nodiscard]] double sum_ratios(std::size_t first, std::size_t last) const {
        std::size_t box = distribution_.find_box(get_position(first));
        Batch batch;
        std::array<double, batch_size> ratios;
        double total = 0;
        for (; first < last; first += batch_size) {
            for (std::size_t k = 0; k < batch_size; ++k) {
                box = distribution_.find_box_from(box, get_position(std::min(first + k, last - 1)));
                for (std::size_t j = 0; j < boxes_.m; ++j)
                    batch[j * batch_size + k] = boxes_[box][j];
            }
            dispatch([&](auto isa) {
                convert_to_inverse_directions(first, batch);
                using Vector = SimdVector<double, decltype(isa)>;
                for (std::size_t k = 0; k < batch_size; k += vectors_per_ray_group * Vector::width)
                    compute_ratios<Vector>(&batch[k], &ratios[k]);
            });
            total = std::accumulate(ratios.data(),
                                    ratios.data() + std::min(batch_size, last - first), total);
        }
        return total;
    }

private:
    // Objective j of ray k is at `j * batch_size + k`.
    using Batch = std::array<double, max_objective_count * batch_size>;

    static std::size_t find_next_prime(std::size_t number) {
        for (++number;; ++number) {
            std::size_t divisor = 2;
            while (number % divisor != 0) ++divisor;
            if (divisor == number) return number;
        }
    }

    // The ray's position in `distribution_`.
    [[nodiscard]] double get_position(std::size_t ray) const {
        return (static_cast<double>(ray) + phase_) * spacing_;
    }

    // Replaces the sides of each ray's box by the reciprocals of a point in that box.
    void convert_to_inverse_directions(std::size_t first_ray, Batch& batch) const {
        for (std::size_t j = 0; j < boxes_.m; ++j) {
            double* values = &batch[j * batch_size];
#pragma omp simd
            for (std::size_t k = 0; k < batch_size; ++k) {
                const std::uint64_t bits = shifts_[j] + (first_ray + k) * steps_[j];
                // In [-1, 1). Its absolute value (the tent transform) is continuous where the
                // sequence wraps around.
                const double centred = bit_cast<double>(bits >> 12 | std::uint64_t{1} << 62) - 3;
                values[k] = 1 / (values[k] * (std::abs(centred) + 0x1p-52));
            }
        }
    }

    // Writes max(r^m) / sum(r^m) for one group of rays.
    template <class Vector>
    void compute_ratios(const double* inverse_directions, double* ratios) const {
        const std::size_t m = boxes_.m;
        const std::size_t top_bit = std::size_t{1} << find_highest_bit(m);
        RayGroup<Vector> sums{}, maxima{}, lengths, powers;
        for (std::size_t box = 0; box < boxes_.count; ++box) {
            compute_ray_lengths(inverse_directions, batch_size, boxes_[box], m, lengths);
            // Exponentiation by squaring.
            for_each_in_group([&](auto g) { powers[g] = lengths[g]; });
            for (std::size_t bit = top_bit / 2; bit != 0; bit /= 2) {
                for_each_in_group([&](auto g) { powers[g] = powers[g] * powers[g]; });
                if ((m & bit) != 0)
                    for_each_in_group([&](auto g) { powers[g] = powers[g] * lengths[g]; });
            }
            for_each_in_group([&](auto g) {
                sums[g] = sums[g] + powers[g];
                maxima[g] = elementwise_max(maxima[g], powers[g]);
            });
        }
        for_each_in_group([&](auto g) { (maxima[g] / sums[g]).store(ratios + g * Vector::width); });
    }

    Points boxes_;
    BoxDistribution distribution_;
    double spacing_;
    double phase_;
    // The Kronecker sequence, per objective, as 64-bit fixed-point fractions.
    std::array<std::uint64_t, max_objective_count> steps_{}, shifts_{};
};

// An unbiased estimate from `sample_count` rays, in time proportional to `sample_count` × distinct
// rows × m. Dominated rows only increase the variance.
inline double estimate_hypervolume(Points points, const double* reference, std::size_t sample_count,
                                   Rng& rng, const Context& context = {}) {
    require_range("samples", sample_count, std::size_t{1}, SIZE_MAX);
    BoxTranslator translator;
    const Points all_boxes = translator(points, reference);
    // Boxes are drawn by volume, so many copies of one box would receive nearly all the samples.
    std::vector<std::uint32_t> indices(all_boxes.count);
    std::iota(indices.begin(), indices.end(), 0U);
    remove_duplicates(all_boxes, indices);
    const std::vector<double> distinct = select_rows(all_boxes, indices);
    const Points boxes(distinct, points.m);
    const RaySampler sampler(boxes, sample_count, rng);
    if (sampler.get_total_volume() == 0) return 0;
    const std::size_t task_size =
        round_up((1 << 22) / (boxes.count * boxes.m + 64) + 1, RaySampler::batch_size);
    // Tasks run in rounds of 256, which bounds the memory for any `sample_count`.
    std::array<double, 256> sums;
    double total = 0;
    for (std::size_t start = 0; start < sample_count; start += task_size * sums.size()) {
        const std::size_t count = std::min(sample_count - start, task_size * sums.size());
        parallel_for_blocks(
            context, count, task_size, [&](std::size_t first, std::size_t last, std::size_t) {
                sums[first / task_size] = sampler.sum_ratios(start + first, start + last);
            });
        total =
            std::accumulate(sums.data(), sums.data() + (count + task_size - 1) / task_size, total);
    }
    return translator.restore_scale(sampler.get_total_volume() *
                                    (total / static_cast<double>(sample_count)));
}

}  // namespace ela::detail
