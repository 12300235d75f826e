// Sums of products of the objectives' changes d, and the correlations computed from them.
#pragma once

#include <cmath>
#include <cstddef>

#include "ela/features/measure.hpp"

namespace ela::detail {

// The sums form a packed lower triangle. This is the index of Σ d_a d_b, for objectives b ≤ a.
constexpr std::size_t get_product_index(std::size_t a, std::size_t b) {
    return a * (a + 1) / 2 + b;
}
constexpr std::size_t count_products(std::size_t m) { return get_product_index(m, 0); }

// Writes the count_products(m) `sums`. get_change(j, i) is the i-th change of objective j, for i
// in [0, count); `count` must be a multiple of accumulator_count.
template <class Isa, class GetChange>
void sum_products(Isa isa, std::size_t m, std::size_t count, GetChange get_change, double* sums) {
    for (std::size_t a = 0; a < m; ++a) {
        for (std::size_t b = 0; b <= a; ++b) {
            sums[get_product_index(a, b)] = sum_deterministically(
                isa, count, [&](auto i) { return get_change(a, i) * get_change(b, i); });
        }
    }
}

// The uncentred correlation, averaged over the pairs of objectives that both vary.
// get_product(a, b) is Σ d_a d_b, for b ≤ a.
template <class GetProduct>
double compute_mean_correlation(const GetProduct& get_product, std::size_t m) {
    NanMean correlation;
    for (std::size_t a = 0; a < m; ++a) {
        for (std::size_t b = 0; b < a; ++b)
            correlation.add_value(get_product(a, b) /
                                  std::sqrt(get_product(a, a) * get_product(b, b)));
    }
    return correlation.get_mean();
}

// The same for an observer whose first series are the sums of products.
inline double compute_mean_correlation(const WalkRecord& walk, std::size_t m) {
    return compute_mean_correlation(
        [&](std::size_t a, std::size_t b) { return walk.get_mean(get_product_index(a, b)); }, m);
}

}  // namespace ela::detail
