// Ranks a few values by comparing all pairs, which needs no branch and is faster than a sort.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"

namespace ela::detail {

inline constexpr std::size_t counting_rank_capacity = 192;  // the limit with the widest vectors
using CountingRanks = std::array<std::int64_t, counting_rank_capacity>;

inline bool should_rank_by_counting(std::size_t count) {
    return count <= scale_by_vector_width(counting_rank_capacity / 4);
}

// For each of the `count` keys `sign * values[i * stride]`, writes the number of smaller keys to
// `ranks[i]`. Requires `should_rank_by_counting(count)`.
inline void count_smaller_keys(const double* values, std::size_t count, std::size_t stride,
                               double sign, CountingRanks& ranks) {
    std::array<double, counting_rank_capacity + 16> keys;
    for (std::size_t i = 0; i < count; ++i) keys[i] = sign * values[i * stride];
    std::fill_n(&keys[count], 16, 0);
    dispatch([&keys, count, &ranks](auto isa) {
        using Counts = SimdVector<std::int64_t, decltype(isa)>;
        using Vector = SimdVector<double, decltype(isa)>;
        for (std::size_t i = 0; i < count; i += 2 * Vector::width) {
            const Vector first = Vector::load(&keys[i]);
            const Vector second = Vector::load(&keys[i + Vector::width]);
            Counts first_counts{}, second_counts{};
            for (std::size_t other = 0; other < count; ++other) {
                first_counts.raw -= (typename Counts::Raw)(first.raw > keys[other]);
                second_counts.raw -= (typename Counts::Raw)(second.raw > keys[other]);
            }
            first_counts.store(&ranks[i]);
            second_counts.store(&ranks[i + Vector::width]);
        }
    });
}

}  // namespace ela::detail
