// AVX2 and AVX-512 overloads of the SimdVector operations, which vector_portable.hpp documents.
// A "word" is 32 bits here. Include vector.hpp instead of this header.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector_portable.hpp"

#ifdef ELA_X86
#include <immintrin.h>

namespace ela::detail {

// The permutations for compress_store on 32-bit lanes: for each 8-bit mask, the indices of its set
// bits in ascending order, one per byte.
inline constexpr std::array<std::uint64_t, 256> compress_indices_32 = [] {
    std::array<std::uint64_t, 256> table{};
    for (std::size_t mask = 0; mask < table.size(); ++mask) {
        for (std::uint64_t bit = 8; bit-- > 0;) {
            if ((mask >> bit & 1) != 0) table[mask] = table[mask] << 8 | bit;
        }
    }
    return table;
}();

// The same for 64-bit lanes: each bit of the 4-bit mask selects two consecutive words.
inline constexpr std::array<std::uint64_t, 16> compress_indices_64 = [] {
    std::array<std::uint64_t, 16> table{};
    for (std::size_t mask = 0; mask < table.size(); ++mask)
        table[mask] = compress_indices_32[3 * ((mask & 1) + 2 * (mask & 2) + 4 * (mask & 4) +
                                               8 * (mask & 8))];
    return table;
}();

// All bits set in the words of the first `count` items, and zero in the others.
template <class Item>
ELA_TARGET_AVX2 __m256i make_prefix_word_mask(std::size_t count) {
    const auto words = static_cast<int>(std::min<std::size_t>(count * sizeof(Item) / 4, 8));
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

template <class Item>
ELA_TARGET_AVX2 SimdVector<Item, Avx2> broadcast_value(Avx2 /*isa*/, Item value) {
    return value - typename SimdVector<Item, Avx2>::Raw{};
}

template <class Item>
ELA_TARGET_AVX2 SimdVector<Item, Avx2> elementwise_max(const SimdVector<Item, Avx2>& a,
                                                       const SimdVector<Item, Avx2>& b) {
    return a.raw > b.raw ? a.raw : b.raw;
}

template <class Item>
ELA_TARGET_AVX2 SimdVector<Item, Avx2> elementwise_min(const SimdVector<Item, Avx2>& a,
                                                       const SimdVector<Item, Avx2>& b) {
    return a.raw < b.raw ? a.raw : b.raw;
}

template <class Item>
ELA_TARGET_AVX2 typename SimdVector<Item, Avx2>::Mask compare_greater_equal(
    const SimdVector<Item, Avx2>& a, const SimdVector<Item, Avx2>& b,
    typename SimdVector<Item, Avx2>::Mask active = SimdVector<Item, Avx2>::full_mask) {
    const auto comparison = a.raw >= b.raw;
    return active & (sizeof(Item) == 8 ? _mm256_movemask_pd((__m256d)comparison)
                                       : _mm256_movemask_ps((__m256)comparison));
}

template <class Item>
ELA_TARGET_AVX2 SimdVector<Item, Avx2> select_lanes(std::uint32_t mask,
                                                    const SimdVector<Item, Avx2>& a,
                                                    const SimdVector<Item, Avx2>& b) {
    const __m256i shifts_to_sign_bit = sizeof(Item) == 8
                                           ? _mm256_setr_epi32(31, 31, 30, 30, 29, 29, 28, 28)
                                           : _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    const __m256i signs =
        _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(mask)), shifts_to_sign_bit);
    return (typename SimdVector<Item, Avx2>::Raw)_mm256_blendv_ps((__m256)b.raw, (__m256)a.raw,
                                                                  (__m256)signs);
}

template <class Item>
ELA_TARGET_AVX2 std::size_t compress_store(Item* destination, const SimdVector<Item, Avx2>& vector,
                                           std::uint32_t mask) {
    const std::uint64_t* order =
        sizeof(Item) == 8 ? &compress_indices_64[mask] : &compress_indices_32[mask];
    const __m256i words = _mm256_cvtepu8_epi32(_mm_loadu_si64(order));
    SimdVector<Item, Avx2>((typename SimdVector<Item, Avx2>::Raw)_mm256_permutevar8x32_epi32(
                               (__m256i)vector.raw, words))
        .store(destination);
    return count_bits(mask);
}

template <class Item>
ELA_TARGET_AVX2 SimdVector<Item, Avx2> load_prefix(const Item* source, std::size_t count,
                                                   const SimdVector<Item, Avx2>& fallback) {
    const __m256i words = make_prefix_word_mask<Item>(count);
    const __m256i loaded = _mm256_maskload_epi32(reinterpret_cast<const int*>(source), words);
    return (typename SimdVector<Item, Avx2>::Raw)_mm256_blendv_epi8((__m256i)fallback.raw, loaded,
                                                                    words);
}

template <class Item>
ELA_TARGET_AVX2 void store_prefix(Item* destination, const SimdVector<Item, Avx2>& vector,
                                  std::size_t count) {
    _mm256_maskstore_epi32(reinterpret_cast<int*>(destination), make_prefix_word_mask<Item>(count),
                           (__m256i)vector.raw);
}

template <class Item>
ELA_TARGET_AVX512 SimdVector<Item, Avx512> broadcast_value(Avx512 /*isa*/, Item value) {
    return value - typename SimdVector<Item, Avx512>::Raw{};
}

template <class Item>
ELA_TARGET_AVX512 SimdVector<Item, Avx512> elementwise_max(const SimdVector<Item, Avx512>& a,
                                                           const SimdVector<Item, Avx512>& b) {
    return a.raw > b.raw ? a.raw : b.raw;
}

template <class Item>
ELA_TARGET_AVX512 SimdVector<Item, Avx512> elementwise_min(const SimdVector<Item, Avx512>& a,
                                                           const SimdVector<Item, Avx512>& b) {
    return a.raw < b.raw ? a.raw : b.raw;
}

template <class Item>
ELA_TARGET_AVX512 typename SimdVector<Item, Avx512>::Mask compare_greater_equal(
    const SimdVector<Item, Avx512>& a, const SimdVector<Item, Avx512>& b,
    typename SimdVector<Item, Avx512>::Mask active = SimdVector<Item, Avx512>::full_mask) {
    if constexpr (std::is_same_v<Item, double>) {
        return _mm512_mask_cmp_pd_mask(active, a.raw, b.raw, _CMP_GE_OQ);
    } else if constexpr (std::is_same_v<Item, float>) {
        return _mm512_mask_cmp_ps_mask(active, a.raw, b.raw, _CMP_GE_OQ);
    } else {
        return _mm512_mask_cmpge_epi32_mask(active, (__m512i)a.raw, (__m512i)b.raw);
    }
}

template <class Item>
ELA_TARGET_AVX512 SimdVector<Item, Avx512> select_lanes(std::uint32_t mask,
                                                        const SimdVector<Item, Avx512>& a,
                                                        const SimdVector<Item, Avx512>& b) {
    return (typename SimdVector<Item, Avx512>::Raw)(
        sizeof(Item) == 8 ? _mm512_mask_blend_epi64(mask, (__m512i)b.raw, (__m512i)a.raw)
                          : _mm512_mask_blend_epi32(mask, (__m512i)b.raw, (__m512i)a.raw));
}

// Compresses in a register, because compressing directly to memory is very slow on some processors.
template <class Item>
ELA_TARGET_AVX512 std::size_t compress_store(Item* destination,
                                             const SimdVector<Item, Avx512>& vector,
                                             std::uint32_t mask) {
    const auto words = (__m512i)vector.raw;
    const __m512i packed = sizeof(Item) == 8 ? _mm512_mask_compress_epi64(words, mask, words)
                                             : _mm512_mask_compress_epi32(words, mask, words);
    SimdVector<Item, Avx512>((typename SimdVector<Item, Avx512>::Raw)packed).store(destination);
    return count_bits(mask);
}

template <class Item>
ELA_TARGET_AVX512 SimdVector<Item, Avx512> load_prefix(const Item* source, std::size_t count,
                                                       const SimdVector<Item, Avx512>& fallback) {
    const auto mask = fallback.make_prefix_mask(count);
    return (typename SimdVector<Item, Avx512>::Raw)(
        sizeof(Item) == 8 ? _mm512_mask_loadu_epi64((__m512i)fallback.raw, mask, source)
                          : _mm512_mask_loadu_epi32((__m512i)fallback.raw, mask, source));
}

template <class Item>
ELA_TARGET_AVX512 void store_prefix(Item* destination, const SimdVector<Item, Avx512>& vector,
                                    std::size_t count) {
    if constexpr (sizeof(Item) == 8) {
        _mm512_mask_storeu_epi64(destination, vector.make_prefix_mask(count), (__m512i)vector.raw);
    } else {
        _mm512_mask_storeu_epi32(destination, vector.make_prefix_mask(count), (__m512i)vector.raw);
    }
}

// Treats `words` as one string of 256 bits; lane i of the result is its bit positions[i], 0 or 1.
// There is no portable version, because it is only fast with a cross-lane permutation instruction.
ELA_TARGET_AVX2 inline SimdVector<std::int32_t, Avx2> gather_bits(
    const SimdVector<std::int32_t, Avx2>& words, const SimdVector<std::int32_t, Avx2>& positions) {
    const auto word = (SimdVector<std::int32_t, Avx2>::Raw)_mm256_permutevar8x32_epi32(
        (__m256i)words.raw, (__m256i)(positions.raw >> 5));
    return word >> (positions.raw & 31) & 1;
}

}  // namespace ela::detail

#endif
