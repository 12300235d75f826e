// The pairwise epsilon of a point and a reference point: the smallest summand (additive) or factor
// (multiplicative) with which the point weakly dominates the reference point.
//
// Even after rounding, it is non-decreasing in the reference point and non-increasing in the point.
// So its value for the corners of two boxes is an exact bound for all points inside them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "ela/core/portable_math.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/objective_pairs.hpp"

namespace ela::detail {

struct PairwiseEpsilon {
    std::size_t m;
    bool multiplicative = false;
    std::uint64_t minimise_mask = 0;  // bit j: objective j is negated, so its ratio is inverted

    [[nodiscard]] double compute_for_objective(std::size_t j, double reference,
                                               double point) const {
        if (!multiplicative) return reference - point;
        return (minimise_mask >> j & 1) != 0 ? point / reference : reference / point;
    }

    // The same for two objectives.
    [[nodiscard]] ObjectivePair compute_for_pair(const ObjectivePair& reference,
                                                 const ObjectivePair& point) const {
        if (!multiplicative) return reference - point;
        return select_by_sign(reference, point, reference) /
               select_by_sign(reference, reference, point);
    }

    // From `row`, whose objective j is multiplied by `signs[j]`, to `target`. `width` is m.
    template <std::size_t PairCount>
    [[nodiscard]] double compute_for_row(const std::array<ObjectivePair, PairCount>& target,
                                         const double* row, const double* signs,
                                         std::size_t width) const {
        ObjectivePair epsilons = ObjectivePair::broadcast(-infinity);
        for_each_pair(width, [&](auto k, auto j) {
            const ObjectivePair point =
                ObjectivePair::load(row + j) * ObjectivePair::load(signs + j);
            epsilons = elementwise_max(epsilons, compute_for_pair(target[k], point));
        });
        return reduce_max(epsilons);
    }

    // In two objectives, a lower bound on the point values whose pairwise epsilon to `reference` is
    // below `epsilon`.
    [[nodiscard]] ObjectivePair compute_min_point_values(const ObjectivePair& reference,
                                                         double epsilon) const {
        const ObjectivePair bound = ObjectivePair::broadcast(epsilon);
        if (!multiplicative) return reference - bound;
        return select_by_sign(reference, reference * bound, reference / bound);
    }

    // The same bound, raised to the next double where it does not itself give less than `epsilon`.
    // It excludes ties.
    [[nodiscard]] ObjectivePair compute_strict_min_point_values(const ObjectivePair& reference,
                                                                double epsilon) const {
        using Bits = SimdVector<std::int64_t, Baseline>::Raw;
        // Adding zero converts -0 to 0. A step in the bits is -1 for a negative value, and else 1.
        const ObjectivePair values = compute_min_point_values(reference, epsilon) + ObjectivePair{};
        const Bits steps = ((Bits)(values.raw < 0) | 1) &
                           (Bits)(compute_for_pair(reference, values).raw >= epsilon);
        return (ObjectivePair::Raw)((Bits)values.raw + steps);
    }

    // Every reference value up to the result has a pairwise epsilon of at most `epsilon` to
    // `point`.
    [[nodiscard]] double compute_max_reference_value(std::size_t j, double point,
                                                     double epsilon) const {
        double max_value = !multiplicative                 ? point + epsilon
                           : (minimise_mask >> j & 1) != 0 ? point / epsilon
                                                           : point * epsilon;
        if (compute_for_objective(j, max_value, point) > epsilon)
            max_value = std::nextafter(max_value, -infinity);
        return compute_for_objective(j, max_value, point) <= epsilon ? max_value : -infinity;
    }

    // `reference(j)` and `point(j)` return the SIMD vectors of objective j.
    template <class Vector, class Reference, class Point>
    ELA_INLINE Vector compute_lanes(const Reference& reference, const Point& point) const {
        Vector epsilon = Vector::broadcast(-infinity);
        if (!multiplicative) {
            for (std::size_t j = 0; j < m; ++j)
                epsilon = elementwise_max(epsilon, reference(j) - point(j));
            return epsilon;
        }
        for (std::size_t j = 0; j < m; ++j) {
            epsilon =
                elementwise_max(epsilon, (minimise_mask >> j & 1) != 0 ? point(j) / reference(j)
                                                                       : reference(j) / point(j));
        }
        return epsilon;
    }

    // From one point to a SIMD vector of reference points, with objective j at `columns + j *
    // stride`.
    template <class Vector>
    ELA_INLINE Vector compute_to_references(const double* point, const double* columns,
                                            std::size_t stride) const {
        return compute_lanes<Vector>(
            [=](std::size_t j) { return Vector::load(columns + j * stride); },
            [=](std::size_t j) { return Vector::broadcast(point[j]); });
    }

    // From a SIMD vector of points, with objective j at `columns + j * stride`, to one reference
    // point.
    template <class Vector>
    ELA_INLINE Vector compute_from_points(const double* columns, std::size_t stride,
                                          const double* reference) const {
        return compute_lanes<Vector>(
            [=](std::size_t j) { return Vector::broadcast(reference[j]); },
            [=](std::size_t j) { return Vector::load(columns + j * stride); });
    }

private:
    // In a ratio, the negative lanes are the minimised objectives.
    static ObjectivePair select_by_sign(const ObjectivePair& signs,
                                        const ObjectivePair& if_negative,
                                        const ObjectivePair& otherwise) {
        return signs.raw < 0 ? if_negative.raw : otherwise.raw;
    }
};

}  // namespace ela::detail
