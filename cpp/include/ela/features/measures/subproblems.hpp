// The μ = 20 scalar sub-problems of the decomposition features: their weight vectors, the distances
// between those, and the aggregation of one value per sub-problem into features.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/pareto/weight_vectors.hpp"

namespace ela::detail {

class ChebyshevSubproblems {
public:
    static constexpr std::size_t count = 20;  // μ
    static constexpr std::array<const char*, 4> aggregate_names{"avg", "sd", "p1", "p2"};
    using Row = std::array<double, count>;

    explicit ChebyshevSubproblems(std::size_t m) : m_(m), weights_(count * m) {
        // For m > μ there are fewer weight vectors than corners of the simplex, so objectives whose
        // indices are equal modulo μ form a group and share its weight equally.
        const std::size_t group_count = std::min(m, count);
        const WeightLattice lattice(count, group_count);
        for (std::size_t j = 0; j < m; ++j) {
            const std::size_t group_size = (m - 1 - j % group_count) / group_count + 1;
            for (std::size_t i = 0; i < count; ++i)
                weights_[i * m + j] =
                    lattice.get_weight(i, j % group_count) / static_cast<double>(group_size);
        }
        // The distance is half the Manhattan distance between the weights, times (μ − 1)/μ. For
        // m = 2 that is |a − b|/μ, so the pairs with a = 0 cover every distance.
        for (std::size_t a = 0; a < count; ++a) {
            for (std::size_t b = a + 1; b < count && (m != 2 || a == 0); ++b) {
                double distance = 0;
                for (std::size_t j = 0; j < m; ++j)
                    distance += std::abs(get_weights(a)[j] - get_weights(b)[j]);
                pairs_.emplace_back(distance / 2 * (count - 1) / count, (1 << a) | (1 << b));
            }
        }
        std::sort(pairs_.begin(), pairs_.end());
    }

    [[nodiscard]] std::size_t m() const { return m_; }
    [[nodiscard]] const double* get_weights(std::size_t i) const { return &weights_[i * m_]; }

    // Each of `sets` is a bit mask of sub-problems, and its span is the distance between its
    // farthest two. Writes the rank of each span, which get_span converts; 0 for fewer than two
    // members.
    void compute_span_ranks(const std::int32_t* sets, std::size_t set_count,
                            std::int32_t* ranks) const {
        if (m_ == 2) {
            // A float's exponent is the position of the highest bit, and that vectorises.
            const auto get_float_exponent = [](std::int32_t bits) {
                return bit_cast<std::int32_t>(static_cast<float>(bits)) >> 23;
            };
            for (std::size_t i = 0; i < set_count; ++i)
                ranks[i] = get_float_exponent(sets[i]) - get_float_exponent(sets[i] & -sets[i]);
            return;
        }
        std::fill_n(ranks, set_count, 0);
        std::int32_t rank = 0;
        for (const auto& pair : pairs_) {
            const std::int32_t pair_mask = pair.second;
            ++rank;
#pragma omp simd
            for (std::size_t i = 0; i < set_count; ++i)
                ranks[i] = (sets[i] & pair_mask) == pair_mask ? rank : ranks[i];
        }
    }

    [[nodiscard]] double get_span(std::int32_t rank) const {
        return rank == 0 ? 0 : pairs_[static_cast<std::size_t>(rank) - 1].first;
    }

    // p1 and p2 need the sub-problems in a linear order, which exists only for two objectives.
    static std::size_t get_aggregate_count(std::size_t m) { return m == 2 ? 4 : 2; }

    // Over the values that are not NaN: the mean, the standard deviation, and the linear and
    // quadratic coefficients of the least-squares parabola in t = i / (μ − 1). Below, u is t².
    static std::array<double, 4> aggregate_values(const Row& values) {
        double n = 0, mean = 0, mean_t = 0, mean_u = 0;
        for_each_defined(values, [&](double value, double t) {
            n += 1, mean += value, mean_t += t, mean_u += t * t;
        });
        if (n == 0) return {not_a_number, not_a_number, not_a_number, not_a_number};
        mean /= n, mean_t /= n, mean_u /= n;
        double vv = 0, tt = 0, tu = 0, uu = 0, tv = 0, uv = 0;
        for_each_defined(values, [&](double value, double position) {
            const double v = value - mean, t = position - mean_t, u = position * position - mean_u;
            vv += v * v, tt += t * t, tu += t * u, uu += u * u, tv += t * v, uv += u * v;
        });
        const double determinant = n >= 3 ? tt * uu - tu * tu : not_a_number;
        return {mean, n >= 2 ? std::sqrt(vv / (n - 1)) : not_a_number,
                (uu * tv - tu * uv) / determinant, (tt * uv - tu * tv) / determinant};
    }

private:
    template <class Visit>
    static void for_each_defined(const Row& values, Visit visit) {
        for (std::size_t i = 0; i < count; ++i) {
            if (!std::isnan(values[i]))
                visit(values[i], static_cast<double>(i) * (1.0 / (count - 1)));
        }
    }

    std::size_t m_;
    std::vector<double> weights_;
    std::vector<std::pair<double, std::int32_t>> pairs_;  // (distance, bit mask), ascending
};

}  // namespace ela::detail
