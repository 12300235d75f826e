// SIMD over two consecutive objectives of one row. Kernels that pass over a row-major matrix only a
// few times use it, because a column-major copy would take longer than those passes.
#pragma once

#include <array>
#include <cstddef>

#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// Every instruction set has vectors of two doubles, so they need no `dispatch`.
using ObjectivePair = SimdVector<double, Baseline>;

// One element per pair. `FixedWidth` is m, or 0 for any m, as `with_fixed_width` passes it.
template <std::size_t FixedWidth = 0>
using ObjectivePairs =
    std::array<ObjectivePair, (FixedWidth > 0 ? FixedWidth + 1 : max_objective_count) / 2>;

// Calls body(k, j) for each pair k of m >= 2 objectives, where j is its first objective. For an odd
// m, the last two pairs overlap.
template <class Body>
void for_each_pair(std::size_t m, const Body& body) {
    for (std::size_t k = 0; k < (m - 1) / 2; ++k) body(k, 2 * k);
    body((m - 1) / 2, m - 2);
}

inline bool is_non_negative(const ObjectivePair& values) {
    return compare_greater_equal(values, ObjectivePair{}) == ObjectivePair::full_mask;
}

}  // namespace ela::detail
