// Operations on arrays of SimdVector<double> that IBEA's indicator matrix needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "ela/core/portable_math.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

// Replaces each x by 2^(x − shift), for an integer `shift` and |x − shift| < 1000. It evaluates the
// Padé approximant of degree 4 on the fractional part and adds the integer part to the exponent
// bits. The relative error is 3e-12, at a fraction of the cost of portable_exp.
template <class Vector, std::size_t size>
ELA_INLINE inline void apply_exp2(std::array<Vector, size>& x, double shift) {
    using RawBits = typename RawVector<std::uint64_t, Vector::width>::Raw;
    constexpr double r = 1 / ln2;
    // Adding this leaves round(x) − shift in the low bits of the mantissa.
    const Vector rounding_offset = Vector::broadcast(0x1.8p52 - shift);
#pragma GCC unroll 8
    for (std::size_t k = 0; k < size; ++k) {
        const Vector rounded = x[k] + rounding_offset;
        const Vector fraction = x[k] - (rounded - rounding_offset);
        const Vector square = fraction * fraction;
        const Vector even = (square + Vector::broadcast(180 * r * r)) * square +
                            Vector::broadcast(1680 * r * r * r * r);
        const Vector odd =
            (square * Vector::broadcast(20 * r) + Vector::broadcast(840 * r * r * r)) * fraction;
        const Vector power = (even + odd) / (even - odd);
        x[k].raw = (typename Vector::Raw)((RawBits)power.raw + ((RawBits)rounded.raw << 52));
    }
}

// Transposes a square matrix with one vector per row. It swaps the off-diagonal blocks of side
// `Step`, which starts at half the width, and recurses on smaller blocks.
template <std::size_t Step, class Vector, std::size_t... Lane>
ELA_INLINE inline void transpose_tile(std::array<Vector, Vector::width>& rows,
                                      std::index_sequence<Lane...> lanes) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < Vector::width; ++k) {
        if ((k & Step) != 0) continue;
        const Vector upper = rows[k];
        const Vector lower = rows[k + Step];
        rows[k].raw = __builtin_shufflevector(
            upper.raw, lower.raw, ((Lane & Step) != 0 ? Vector::width + Lane - Step : Lane)...);
        rows[k + Step].raw = __builtin_shufflevector(
            upper.raw, lower.raw, ((Lane & Step) != 0 ? Vector::width + Lane : Lane + Step)...);
    }
    if constexpr (Step > 1) transpose_tile<Step / 2>(rows, lanes);
}

}  // namespace ela::detail
