// AVX-512 operations on permutations. For n <= 256 a value fits in a byte, and a permutation is
// processed in blocks of 64 bytes, one register each: block b holds positions 64 b … 64 b + 63.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "ela/core/bits.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/spaces/space.hpp"

#ifdef ELA_X86
#include <immintrin.h>

#define ELA_TARGET_AVX512_VBMI                                                         \
    __attribute__((                                                                    \
        target("avx512f,avx512dq,avx512bw,avx512vl,avx512vbmi,avx512vbmi2,avx512vnni," \
               "avx2,bmi,bmi2,popcnt,lzcnt")))
#endif

namespace ela::detail {

#ifdef ELA_X86
// Whether the functions marked ELA_TARGET_AVX512_VBMI may be called.
inline bool has_avx512_vbmi() {
    return get_instruction_set() == InstructionSet::avx512 &&
           __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("avx512vnni");
}

// Bit i is set if the position 64 * block + i is below `end`.
ELA_TARGET_AVX2 inline std::uint64_t mask_positions_below(std::size_t end, std::size_t block) {
    const std::size_t count = std::min<std::size_t>(end - std::min(end, 64 * block), 64);
    return _bzhi_u64(~std::uint64_t{0}, static_cast<unsigned>(count));
}

// The bytes 0, 1, … 63.
ELA_TARGET_AVX512_VBMI inline __m512i make_byte_indices() {
    constexpr long long first = 0x0706050403020100;
    constexpr long long step = 0x0808080808080808;
    return _mm512_set_epi64(first + 7 * step, first + 6 * step, first + 5 * step, first + 4 * step,
                            first + 3 * step, first + 2 * step, first + step, first);
}

ELA_TARGET_AVX512_VBMI inline __m512i broadcast_byte(std::size_t byte) {
    return _mm512_set1_epi8(static_cast<char>(byte));
}

// Loads one block of the n `values`, each below 256, as bytes. Positions from n upward are zero.
ELA_TARGET_AVX512_VBMI inline __m512i load_byte_block(const Value* values, std::size_t n,
                                                      std::size_t block) {
    const std::uint64_t mask = mask_positions_below(n, block);
    const Value* first = values + 64 * block;
    return _mm512_permutex2var_epi8(
        _mm512_maskz_loadu_epi16(static_cast<__mmask32>(mask), first),
        _mm512_add_epi8(make_byte_indices(), make_byte_indices()),
        _mm512_maskz_loadu_epi16(static_cast<__mmask32>(mask >> 32), first + 32));
}

ELA_TARGET_AVX512 inline std::size_t count_differences_avx512(const Value* left, const Value* right,
                                                              std::size_t n) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < n; i += 32) {
        const auto mask = static_cast<__mmask32>(mask_positions_below(n - i, 0));
        count += count_bits(_mm512_cmpneq_epi16_mask(_mm512_maskz_loadu_epi16(mask, left + i),
                                                     _mm512_maskz_loadu_epi16(mask, right + i)));
    }
    return count;
}
#endif

// The Hamming distance between two arrays of n values.
inline std::size_t count_differences(const Value* left, const Value* right, std::size_t n) {
#ifdef ELA_X86
    if (get_instruction_set() == InstructionSet::avx512)
        return count_differences_avx512(left, right, n);
#endif
    Value count = 0;
    for (std::size_t i = 0; i < n; ++i) count += left[i] != right[i] ? 1 : 0;
    return count;
}

}  // namespace ela::detail
