// Draws m uniform values with the same Pearson correlation ρ between every pair, and defines the
// valid range of ρ.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "ela/core/error.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail {

// The open interval to which m confines ρ: no m variables have a common correlation below
// −1/(m − 1). The parameter n is there for `GeneratorOption::compute_interval`.
inline OpenInterval compute_correlation_interval(double /*n*/, double m) {
    return {m > 1 ? -1 / (m - 1) : -infinity, infinity};
}

inline void validate_correlation(double rho, std::size_t m) {
    // Two objectives can be exact opposites. For more, the literature excludes the lower end.
    if (m <= 2) return require_range("rho", rho, -1, 1);
    const double lower = compute_correlation_interval(0, static_cast<double>(m)).lower;
    if (!(rho > lower && rho <= 1)) {
        throw_input_error("rho must be above -1/(m-1) = ", lower, " and at most 1 for m = ", m,
                          ", got ", rho);
    }
}

// A Gaussian copula, as in the literature. Its lowest correlation is slightly above −1/(m − 1). The
// rest of the range is reached by mixing in draws with a constant sum, whose correlation is exactly
// −1/(m − 1).
class CorrelatedUniforms {
public:
    CorrelatedUniforms(double rho, std::size_t m) : m_(m) {
        validate_correlation(rho, m);
        const auto other_count = static_cast<double>(m - 1);
        // The correlation of normal variables whose CDF values have the correlation `rho`.
        double normal_rho = rho == 1 ? 1 : 2 * portable_sin(pi * rho / 6);
        if (m > 1 && normal_rho * other_count <= -1) {
            normal_rho = -1 / other_count;
            const double min_copula_rho = compute_uniform_correlation(normal_rho);
            constant_sum_probability_ =
                m == 2 ? 1 : (min_copula_rho - rho) / (min_copula_rho + 1 / other_count);
        }
        deviation_weight_ = std::sqrt(1 - normal_rho);
        mean_weight_ = std::sqrt(std::max(0.0, 1 + other_count * normal_rho));
    }

    // Writes m values in [0, 1].
    void draw_reals(Rng& rng, double* values) const {
        if (constant_sum_probability_ > 0 && rng.draw_bernoulli(constant_sum_probability_))
            return draw_constant_sum(rng, values);
        for (std::size_t j = 0; j < m_; j += 2) {
            const auto [first, second] = rng.draw_normal_pair();
            values[j] = first;
            if (j + 1 < m_) values[j + 1] = second;
        }
        double mean = 0;
        for (std::size_t j = 0; j < m_; ++j) mean += values[j];
        mean /= static_cast<double>(m_);
        for (std::size_t j = 0; j < m_; ++j) {
            values[j] =
                compute_normal_cdf(deviation_weight_ * (values[j] - mean) + mean_weight_ * mean);
        }
    }

    // Writes m integers in [low, high] to output[0], output[stride], and so on.
    void draw_integers(Rng& rng, double low, double high, double* output,
                       std::size_t stride) const {
        std::array<double, max_objectives> values;
        draw_reals(rng, values.data());
        for (std::size_t j = 0; j < m_; ++j)
            output[j * stride] = std::min(high, low + std::floor(values[j] * (high - low + 1)));
    }

private:
    // Solves 2 sin(πρ/6) = normal_rho for ρ ≤ 0 by bisection, as `asin` differs between platforms.
    static double compute_uniform_correlation(double normal_rho) {
        double low = -1;
        double high = 0;
        for (int step = 0; step < 50; ++step) {
            const double middle = (low + high) / 2;
            (2 * portable_sin(pi * middle / 6) < normal_rho ? low : high) = middle;
        }
        return high;
    }

    // Abramowitz and Stegun 26.2.17; the error is below 1e-7.
    static double compute_normal_cdf(double z) {
        const double t = 1 / (1 + 0.2316419 * std::abs(z));
        const double series =
            t * (0.319381530 +
                 t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))));
        const double tail = series * portable_exp(-z * z / 2) * 0.3989422804014327;
        return z < 0 ? tail : 1 - tail;
    }

    // Writes antithetic pairs (u, 1 − u) and, if m is odd, one triple with the sum 3/2, shuffled.
    void draw_constant_sum(Rng& rng, double* values) const {
        std::size_t j = 0;
        if (m_ % 2 == 1) {
            values[0] = rng.draw_uniform();
            values[1] = values[0] < 0.5 ? values[0] + 0.5 : values[0] - 0.5;
            values[2] = std::clamp(1.5 - values[0] - values[1], 0.0, 1.0);
            j = 3;
        }
        for (; j < m_; j += 2) {
            values[j] = rng.draw_uniform();
            values[j + 1] = 1 - values[j];
        }
        rng.shuffle(values, m_);
    }

    std::size_t m_;
    // A correlated normal is a weighted sum of the mean of m independent normals and of one's
    // deviation from that mean.
    double deviation_weight_ = 1;
    double mean_weight_ = 1;
    double constant_sum_probability_ = 0;
};

}  // namespace ela::detail
