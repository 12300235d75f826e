// SimdVector: one vector register of doubles, floats or 32-bit integers. It is for kernels that run
// under `dispatch` and need what the compiler does not auto-vectorise: comparisons that yield bit
// masks, and compressing the selected lanes. Vectors of 16-bit integers support only the operators,
// elementwise_max and elementwise_min.
//
//     using Vector = SimdVector<double, decltype(isa)>;
//     const auto mask = compare_greater_equal(Vector::load(input), Vector::broadcast(threshold));
//     output += compress_store(output, Vector::load(input), mask);
#pragma once

#include <cstddef>
#include <utility>

#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector_portable.hpp"
#include "ela/core/simd/vector_x86.hpp"

// Marks the functions and lambdas that a kernel calls, so that they are compiled for its
// instruction set. Clang's `flatten` inlines only one level of calls, so it needs always_inline.
// GCC's inlines every level, except the calls inside an always_inline function.
#ifdef __clang__
#define ELA_INLINE __attribute__((always_inline))
#else
#define ELA_INLINE
#endif

namespace ela::detail {

// Returns kernel(isa, m) under `dispatch`. The kernel receives m as a std::integral_constant if
// MinFixedWidth <= m <= 5, and otherwise as a std::size_t.
template <std::size_t MinFixedWidth = 2, class Kernel>
decltype(auto) dispatch_width(std::size_t m, const Kernel& kernel) {
    return with_fixed_width(m, [&](auto fixed) {
        if constexpr (decltype(fixed)::value >= MinFixedWidth) {
            return dispatch([&kernel](auto isa) { return kernel(isa, decltype(fixed){}); });
        } else {
            return dispatch([&kernel, m](auto isa) { return kernel(isa, m); });
        }
    });
}

// Exchanges each lane i with lane i ^ Step.
template <std::size_t Step, class Vector, std::size_t... Lane>
Vector exchange_lanes(const Vector& vector, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(vector.raw, vector.raw, (Lane ^ Step)...);
}

// Butterfly reduction to the maximum or minimum lane. Step starts at half the width.
template <bool IsMax, std::size_t Step, class Vector>
auto reduce_extremum(const Vector& vector) {
    if constexpr (Step == 0) {
        return vector.raw[0];
    } else {
        const Vector other =
            exchange_lanes<Step>(vector, std::make_index_sequence<Vector::width>{});
        return reduce_extremum<IsMax, Step / 2>(IsMax ? elementwise_max(vector, other)
                                                      : elementwise_min(vector, other));
    }
}

template <class Item, class Isa>
Item reduce_max(const SimdVector<Item, Isa>& vector) {
    return reduce_extremum<true, SimdVector<Item, Isa>::width / 2>(vector);
}

template <class Item, class Isa>
Item reduce_min(const SimdVector<Item, Isa>& vector) {
    return reduce_extremum<false, SimdVector<Item, Isa>::width / 2>(vector);
}

}  // namespace ela::detail
