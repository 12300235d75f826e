// The SimdVector type, and the portable definition of each operation on it. vector_x86.hpp
// overloads the operations for AVX2 and AVX-512. Include vector.hpp instead of this header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ela/core/bits.hpp"
#include "ela/core/simd/dispatch.hpp"

#ifdef ELA_X86
#include <emmintrin.h>
#endif

namespace ela::detail {

// Raw is the compiler's built-in vector of Width items.
template <class Item, std::size_t Width>
struct RawVector {
    typedef Item Raw __attribute__((vector_size(Width * sizeof(Item))));
};

// `width` lanes of Item in one register. IsaTag is Baseline, Avx2 or Avx512.
template <class Item, class IsaTag>
struct alignas(IsaTag::bytes) SimdVector {
    using Isa = IsaTag;
    static constexpr std::size_t width = Isa::bytes / sizeof(Item);
    // Bit i of a mask selects lane i.
    using Mask = std::conditional_t<(width > 8), std::uint16_t, std::uint8_t>;
    static constexpr Mask full_mask = static_cast<Mask>((1ULL << width) - 1);
    using Raw = typename RawVector<Item, width>::Raw;
    typedef Item Unaligned __attribute__((vector_size(Isa::bytes), aligned(sizeof(Item))));

    Raw raw;

    SimdVector() = default;
    SimdVector(const Raw& values) : raw(values) {}
    // A non-trivial copy constructor forces the vector to be passed in memory, so that functions
    // compiled for different instruction sets use the same calling convention.
    SimdVector(const SimdVector& other) : raw(other.raw) {}
    SimdVector& operator=(const SimdVector& other) = default;

    // The mask of the first `count` lanes, or of all if there are fewer.
    static Mask make_prefix_mask(std::size_t count) {
        return count >= width ? full_mask : static_cast<Mask>((1U << count) - 1);
    }

    static SimdVector broadcast(Item value) { return broadcast_value(Isa{}, value); }

    static SimdVector load(const Item* source) {
        SimdVector vector;
        vector.raw = *reinterpret_cast<const Unaligned*>(source);
        return vector;
    }

    void store(Item* destination) const { *reinterpret_cast<Unaligned*>(destination) = raw; }

    // Stores the lanes truncated toward zero. They must be in the range of std::int16_t.
    void store_truncated(std::int16_t* destination) const {
        const auto integers =
            __builtin_convertvector(this->raw, typename RawVector<std::int32_t, width>::Raw);
        const auto shorts =
            __builtin_convertvector(integers, typename RawVector<std::int16_t, width>::Raw);
        std::memcpy(destination, &shorts, sizeof shorts);
    }

    SimdVector operator^(const SimdVector& other) const { return raw ^ other.raw; }
    SimdVector operator+(const SimdVector& other) const { return raw + other.raw; }
    // Integer subtraction wraps around, because padding lanes may hold arbitrary values.
    SimdVector operator-(const SimdVector& other) const {
        if constexpr (std::is_integral_v<Item>) {
            using Unsigned = typename RawVector<std::make_unsigned_t<Item>, width>::Raw;
            return (Raw)((Unsigned)raw - (Unsigned)other.raw);
        } else {
            return raw - other.raw;
        }
    }
    SimdVector operator*(const SimdVector& other) const { return raw * other.raw; }
    SimdVector operator/(const SimdVector& other) const { return raw / other.raw; }
    SimdVector operator|(const SimdVector& other) const { return raw | other.raw; }
    SimdVector operator&(const SimdVector& other) const { return raw & other.raw; }
};

template <class Item, class Isa>
SimdVector<Item, Isa> broadcast_value(Isa /*isa*/, Item value) {
    return value - typename SimdVector<Item, Isa>::Raw{};
}

template <class Item, class Isa>
SimdVector<Item, Isa> elementwise_max(const SimdVector<Item, Isa>& a,
                                      const SimdVector<Item, Isa>& b) {
    return a.raw > b.raw ? a.raw : b.raw;
}

template <class Item, class Isa>
SimdVector<Item, Isa> elementwise_min(const SimdVector<Item, Isa>& a,
                                      const SimdVector<Item, Isa>& b) {
    return a.raw < b.raw ? a.raw : b.raw;
}

// The mask of the lanes that are set in `active` and have a >= b.
template <class Item, class Isa>
auto compare_greater_equal(
    const SimdVector<Item, Isa>& a, const SimdVector<Item, Isa>& b,
    typename SimdVector<Item, Isa>::Mask active = SimdVector<Item, Isa>::full_mask) {
    const auto comparison = a.raw >= b.raw;
#ifdef ELA_X86
    const int bits =
        a.width == 2 ? _mm_movemask_pd((__m128d)comparison) : _mm_movemask_ps((__m128)comparison);
#else
    int bits = 0;
    for (std::size_t i = 0; i < a.width; ++i) bits |= static_cast<int>(comparison[i]) & (1 << i);
#endif
    return static_cast<decltype(active)>(active & bits);
}

// Lane i is taken from `a` if bit i of `mask` is set, and otherwise from `b`.
template <class Item, class Isa>
SimdVector<Item, Isa> select_lanes(std::uint32_t mask, const SimdVector<Item, Isa>& a,
                                   const SimdVector<Item, Isa>& b) {
    decltype(a.raw >= b.raw) bits{};
    for (std::size_t i = 0; i < a.width; ++i) bits[i] = 1 << i;
    return (bits & static_cast<int>(mask)) != 0 ? a.raw : b.raw;
}

// Stores the lanes that `mask` selects contiguously, and returns their count. It may overwrite up
// to `width` items at `destination`.
template <class Item, class Isa>
std::size_t compress_store(Item* destination, const SimdVector<Item, Isa>& vector,
                           std::uint32_t mask) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < vector.width; ++i) {
        destination[count] = vector.raw[i];
        count += mask >> i & 1;
    }
    return count;
}

// Loads the first `count` lanes from `source` without reading beyond them. The other lanes are
// taken from `fallback`.
template <class Item, class Isa>
SimdVector<Item, Isa> load_prefix(const Item* source, std::size_t count,
                                  const SimdVector<Item, Isa>& fallback) {
    SimdVector<Item, Isa> vector = fallback;
    for (std::size_t i = 0; i < vector.width; ++i) {
        if (i < count) vector.raw[i] = source[i];
    }
    return vector;
}

// Stores the first `count` lanes without writing beyond them.
template <class Item, class Isa>
void store_prefix(Item* destination, const SimdVector<Item, Isa>& vector, std::size_t count) {
    for (std::size_t i = 0; i < vector.width; ++i) {
        if (i < count) destination[i] = vector.raw[i];
    }
}

}  // namespace ela::detail
