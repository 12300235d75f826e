// Seeded point sets for tests, from distributions that exercise different edge cases.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "ela/core/points.hpp"
#include "ela/core/random.hpp"

namespace point_generators {

inline constexpr std::size_t distribution_count = 9;

// Returns `count` rows of m values, for `distribution` < `distribution_count`.
inline std::vector<double> generate_points(std::size_t distribution, std::size_t count,
                                           std::size_t m, ela::Rng& rng) {
    std::vector<double> values(count * m);
    const auto draw_level = [&](std::size_t level_count) {
        return static_cast<double>(rng.draw_below(level_count));
    };
    const auto draw_sign = [&] { return rng.draw_bernoulli(0.5) ? 1.0 : -1.0; };
    for (std::size_t row = 0; row < count; ++row) {
        double sum = 0;
        const double common_term = rng.draw_uniform();
        for (std::size_t j = 0; j < m; ++j) {
            const bool is_last = j + 1 == m;
            double& x = values[row * m + j];
            // Each draw is its own expression, because the order of evaluation within one is
            // unspecified.
            switch (distribution) {
                case 0: x = rng.draw_uniform(); break;
                case 1: x = draw_sign(), x *= draw_level(3); break;      // ties and signed zeros
                case 2: x = is_last ? -sum : rng.draw_uniform(); break;  // one front
                case 3:
                    x = is_last ? draw_level(2) - sum : draw_level(40);
                    break;                                                   // two fronts with ties
                case 4: x = common_term + 0.01 * rng.draw_uniform(); break;  // many fronts
                case 5:
                    x = draw_sign(), x *= 1.7e308 * rng.draw_uniform();
                    break;                                     // differences overflow
                case 6: x = 5e-324 * draw_level(1000); break;  // subnormal
                case 7:
                    x = j == 0 ? 7 : 1e15 + draw_level(500);
                    break;  // equal when rounded to float
                default:    // all magnitudes
                    x = draw_sign();
                    x *= std::ldexp(1.0, static_cast<int>(draw_level(2000)) - 1000);
                    x *= 1 + rng.draw_uniform();
            }
            sum += x;
        }
    }
    return values;
}

// Returns `count` rows, shuffled: the leading rows of `values`, each repeated 1 to 1,000 times.
inline std::vector<double> repeat_rows(const std::vector<double>& values, std::size_t count,
                                       std::size_t m, ela::Rng& rng) {
    const std::size_t max_repeat_count = std::clamp<std::size_t>(count / 2, 1, 1000);
    std::vector<std::uint32_t> sources;
    for (std::uint32_t row = 0; sources.size() < count; ++row) {
        // Approximately log-uniform.
        const std::size_t limit = std::min(max_repeat_count, std::size_t{1} << rng.draw_below(11));
        sources.insert(sources.end(), 1 + rng.draw_below(limit), row);
    }
    sources.resize(count);
    rng.shuffle(sources.data(), count);
    return ela::detail::select_rows({values, m}, sources);
}

// Calls check(values, m, distribution) for several m, every distribution and each of `row_counts`
// (modulo 1,000 for m > 6), without and with repeated rows.
template <class Check>
void for_each_point_set(std::initializer_list<std::size_t> row_counts, const Check& check) {
    ela::Rng rng(1);
    for (const std::size_t m : {1, 2, 3, 4, 5, 6, 12, 64}) {
        for (std::size_t distribution = 0; distribution < distribution_count; ++distribution) {
            for (const std::size_t count : row_counts) {
                const std::size_t row_count = m > 6 ? count % 1000 : count;
                const std::vector<double> values = generate_points(distribution, row_count, m, rng);
                check(values, m, distribution);
                if (row_count > 2) check(repeat_rows(values, row_count, m, rng), m, distribution);
            }
        }
    }
}

}  // namespace point_generators
