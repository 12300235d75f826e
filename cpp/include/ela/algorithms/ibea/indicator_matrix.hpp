// The terms exp(−I(a, b) / (cκ)) of IBEA's fitness for all pairs of distinct points, and their sum
// for each b. I is the indicator, and c is its largest magnitude over all pairs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "ela/algorithms/ibea/simd_helpers.hpp"
#include "ela/algorithms/ibea/unique_rows.hpp"
#include "ela/core/bits.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/min_max.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

// The indices a and b are groups of UniqueRows. A sum includes the diagonal term, 1, and counts the
// term of a once per row of group a. SIMD lanes run over b, so each sum adds its terms in the order
// of a on every instruction set.
class IndicatorMatrix {
public:
    void compute_with_hypervolume(Points points, const UniqueRows& unique_rows, double kappa) {
        normalise_points(points, unique_rows);
        dispatch_width(m_,
                       [&](auto isa, auto m) ELA_INLINE { fill_hypervolume_terms(isa, m, kappa); });
    }

    void compute_with_epsilon(Points points, const UniqueRows& unique_rows, double kappa) {
        normalise_points(points, unique_rows);
        dispatch([&](auto isa) ELA_INLINE { fill_epsilon_terms(isa, kappa); });
    }

    // The length of a row: the number of groups, padded to a multiple of the widest SIMD vector.
    [[nodiscard]] std::size_t get_stride() const { return stride_; }
    // The terms that one point of group a adds to the sums.
    double* get_row(std::size_t a) { return get_values(terms_) + a * stride_; }
    double* get_sums() { return get_array(0); }

private:
    static constexpr std::size_t block_size = 8;
    struct alignas(64) Block {
        std::array<double, block_size> values;
    };

    static double* get_values(std::vector<Block>& blocks) {
        return static_cast<double*>(__builtin_assume_aligned(blocks.data(), 64));
    }

    // arrays_ holds 2m + 4 arrays of stride_ values, each indexed by group.
    double* get_array(std::size_t i) { return get_values(arrays_) + i * stride_; }
    double* get_group_sizes() { return get_array(1); }
    double* get_volumes() { return get_array(2); }
    double* get_columns() { return get_array(3); }       // m arrays: the normalised objectives
    double* get_scratch() { return get_array(3 + m_); }  // m + 1 arrays

    // Writes 2^(value · factor − shift) and its reciprocal for each value.
    template <class Vector>
    ELA_INLINE static void compute_powers(const double* values, std::size_t count, double factor,
                                          double shift, double* powers, double* reciprocals) {
        for (std::size_t i = 0; i < count; i += Vector::width) {
            std::array<Vector, 1> power{Vector::load(values + i) * Vector::broadcast(factor)};
            apply_exp2(power, shift);
            power[0].store(powers + i);
            (Vector::broadcast(1) / power[0]).store(reciprocals + i);
        }
    }

    // Maps each objective to [1/2, 1], with the best value at 1, and computes each point's volume,
    // the product of its coordinates. The padding repeats group 0 with a group size of 0.
    void normalise_points(Points points, const UniqueRows& unique_rows) {
        const std::size_t count = unique_rows.first_rows.size();
        const std::size_t stride = stride_ = round_up(count, block_size);
        m_ = points.m;
        if (terms_.size() < stride * stride / block_size) {
            const std::size_t max_stride = round_up(points.count, block_size);
            terms_ = {};
            terms_.resize(max_stride * max_stride / block_size);
        }
        arrays_.resize(std::max(arrays_.size(), (2 * m_ + 4) * stride / block_size));
        dispatch([&](auto /*isa*/) {
            double* volumes = get_volumes();
            std::fill_n(get_sums(), stride, 0);
            std::fill(std::copy_n(unique_rows.group_sizes.data(), count, get_group_sizes()),
                      volumes, 0);
            std::fill_n(volumes, stride, 1);
            for (std::size_t j = 0; j < m_; ++j) {
                double* column = get_columns() + j * stride;
                // Halved, so that the range cannot overflow.
                for (std::size_t i = 0; i < count; ++i)
                    column[i] = points[unique_rows.first_rows[i]][j] / 2;
                std::fill(column + count, column + stride, column[0]);
                const ValueRange extremes = find_min_max(column, stride);
                const double high = extremes.high;
                const double range = high > extremes.low ? high - extremes.low : 1;
                for (std::size_t i = 0; i < stride; ++i) {
                    column[i] = 1 - (high - column[i]) / range / 2;
                    volumes[i] *= column[i];
                }
            }
        });
    }

    // Sets lane l of intersections[k] to the volume that both a + k and b + l dominate.
    template <class Vector, class Width, std::size_t size>
    ELA_INLINE static void compute_intersections(const double* columns, std::size_t stride, Width m,
                                                 std::size_t a, std::size_t b,
                                                 std::array<Vector, size>& intersections) {
        for (std::size_t k = 0; k < size; ++k) {
            intersections[k] =
                elementwise_min(Vector::broadcast(columns[a + k]), Vector::load(columns + b));
        }
        for (std::size_t j = 1; j < m; ++j) {
            const double* column = columns + j * stride;
            for (std::size_t k = 0; k < size; ++k) {
                intersections[k] =
                    intersections[k] *
                    elementwise_min(Vector::broadcast(column[a + k]), Vector::load(column + b));
            }
        }
    }

    // Returns c, which is the largest volume that a point b dominates and a point a does not. Point
    // a dominates at least the fraction volumes[a] of the volume of any b, so only points a with a
    // small volume need to be scanned.
    template <class Vector, class Width>
    ELA_INLINE double compute_max_indicator(Width m, ValueRange volume_range) {
        const std::size_t stride = stride_;
        const double* volumes = get_volumes();
        double c = 0;
        const auto scan_point = [&](std::size_t a) ELA_INLINE {
            Vector maxima = Vector::broadcast(c);
            for (std::size_t b = 0; b < stride; b += Vector::width) {
                // With many objectives most points a are scanned, but few volumes reach c.
                if (m > 5 &&
                    compare_greater_equal(Vector::load(volumes + b), Vector::broadcast(c)) == 0)
                    continue;
                std::array<Vector, 1> intersection;
                compute_intersections(get_columns(), stride, m, a, b, intersection);
                maxima = elementwise_max(maxima, Vector::load(volumes + b) - intersection[0]);
            }
            c = reduce_max(maxima);
        };
        scan_point(static_cast<std::size_t>(std::find(volumes, volumes + stride, volume_range.low) -
                                            volumes));
        const Vector max_volume = Vector::broadcast(1 + 1e-12 - c / volume_range.high);
        for (std::size_t a = 0; a < stride; a += Vector::width) {
            for (unsigned mask = compare_greater_equal(max_volume, Vector::load(volumes + a));
                 mask != 0; mask &= mask - 1)
                scan_point(a + find_lowest_bit(mask));
        }
        return c;
    }

    // With E(v) = exp(v / (cκ)), the term is E(volume of a) / E(volume of b) if a dominates b, and
    // otherwise E(intersection) / E(volume of b). One exponential therefore serves both (a, b) and
    // (b, a). All these volumes are within c of (largest volume − c), so with that as the shift no
    // power overflows.
    template <class Isa, class Width>
    ELA_INLINE void fill_hypervolume_terms(Isa /*isa*/, Width m, double kappa) {
        using Vector = SimdVector<double, Isa>;
        using Tile = std::array<Vector, Vector::width>;  // a square submatrix
        const std::size_t stride = stride_;
        const double* columns = get_columns();
        const double* volumes = get_volumes();
        const double* group_sizes = get_group_sizes();
        double* sums = get_sums();
        double* terms = get_row(0);
        double* powers = get_scratch();
        double* reciprocals = powers + stride;
        const ValueRange volume_range = find_min_max(volumes, stride);
        const double c = compute_max_indicator<Vector>(m, volume_range);
        const double factor = c > 1e-200 ? 1 / (c * kappa * ln2) : 0;
        const double shift = std::floor((volume_range.high - c) * factor);
        compute_powers<Vector>(volumes, stride, factor, shift, powers, reciprocals);
        // Turns a tile of numerators into terms, stores them, and adds them to the sums.
        const auto store_tile = [&](const Tile& numerators, std::size_t row,
                                    std::size_t column) ELA_INLINE {
            Vector sum = Vector::load(sums + column);
            const Vector reciprocal = Vector::load(reciprocals + column);
#pragma GCC unroll 8
            for (std::size_t k = 0; k < Vector::width; ++k) {
                const Vector term = numerators[k] * reciprocal;
                sum = sum + term * Vector::broadcast(group_sizes[row + k]);
                term.store(terms + (row + k) * stride + column);
            }
            sum.store(sums + column);
        };
        for (std::size_t a = 0; a < stride; a += Vector::width) {
            for (std::size_t b = 0; b <= a; b += Vector::width) {
                Tile intersections;
                Tile reverse;  // E(intersection), and then the numerators of (b, a), transposed
                Tile forward;  // the numerators of (a, b)
                compute_intersections(columns, stride, m, a, b, intersections);
                for (std::size_t k = 0; k < Vector::width; ++k)
                    reverse[k] = intersections[k] * Vector::broadcast(factor);
                apply_exp2(reverse, shift);
                // A point is weakly dominated if the intersection is its entire volume.
#pragma GCC unroll 8
                for (std::size_t k = 0; k < Vector::width; ++k) {
                    forward[k] = select_lanes(
                        compare_greater_equal(intersections[k], Vector::load(volumes + b)),
                        Vector::broadcast(powers[a + k]), reverse[k]);
                    reverse[k] = select_lanes(
                        compare_greater_equal(intersections[k], Vector::broadcast(volumes[a + k])),
                        Vector::load(powers + b), reverse[k]);
                }
                store_tile(forward, a, b);
                if (a == b) break;
                transpose_tile<Vector::width / 2>(reverse,
                                                  std::make_index_sequence<Vector::width>{});
                store_tile(reverse, b, a);
            }
        }
    }

    // For the additive epsilon, c is 1/2 and the term is min_j E(a_j) / E(b_j).
    template <class Isa>
    ELA_INLINE void fill_epsilon_terms(Isa /*isa*/, double kappa) {
        using Vector = SimdVector<double, Isa>;
        const std::size_t stride = stride_;
        const std::size_t m = m_;
        double* powers = get_columns();  // computed in place
        double* reciprocals = get_scratch();
        double* sums = get_sums();
        const double factor = 2 / (kappa * ln2);
        compute_powers<Vector>(powers, m * stride, factor, std::floor(factor), powers, reciprocals);
        for (std::size_t a = 0; a < stride; ++a) {
            const Vector group_size = Vector::broadcast(get_group_sizes()[a]);
            double* terms = get_row(a);
            for (std::size_t b = 0; b < stride; b += Vector::width) {
                Vector term = Vector::broadcast(powers[a]) * Vector::load(reciprocals + b);
                for (std::size_t offset = stride; offset < m * stride; offset += stride) {
                    term = elementwise_min(term, Vector::broadcast(powers[offset + a]) *
                                                     Vector::load(reciprocals + offset + b));
                }
                term.store(terms + b);
                (Vector::load(sums + b) + term * group_size).store(sums + b);
            }
        }
    }

    std::size_t m_ = 0;
    std::size_t stride_ = 0;
    std::vector<Block> arrays_;
    std::vector<Block> terms_;  // the term of (a, b) is at a * stride_ + b
};

}  // namespace ela::detail
