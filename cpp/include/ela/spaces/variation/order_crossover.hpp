// Two-point order crossover of permutations.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/spaces/space.hpp"

namespace ela::detail {

class OrderCrossover {
public:
    explicit OrderCrossover(std::size_t n) : n_(n), is_outside_segment_(n), remaining_(n + 1) {}

    // Copies `segment`, both ends included, from `segment_parent`. Fills the other positions, from
    // position 0, with the remaining values in their order in `order_parent`.
    void write_child(const Value* segment_parent, const Value* order_parent, Move segment,
                     Value* child) {
#ifdef ELA_X86
        if (n_ >= vector_width && n_ <= max_vector_n &&
            get_instruction_set() != InstructionSet::baseline)
            return write_child_avx2(segment_parent, order_parent, segment, child);
#endif
        std::fill(is_outside_segment_.begin(), is_outside_segment_.end(), 1);
        for (std::size_t i = segment.first; i <= segment.second; ++i) {
            child[i] = segment_parent[i];
            is_outside_segment_[segment_parent[i]] = 0;
        }
        Value* end = remaining_.data();
        for (std::size_t i = 0; i < n_; ++i) {
            *end = order_parent[i];
            end += is_outside_segment_[order_parent[i]];
        }
        std::copy_n(remaining_.data(), segment.first, child);
        std::copy(remaining_.data() + segment.first, end, child + segment.second + 1);
    }

private:
#ifdef ELA_X86
    // A register holds 16 values, or a set of values below 256.
    static constexpr std::size_t vector_width = 16;
    static constexpr std::size_t max_vector_n = 256;

    ELA_TARGET_AVX2 static __m256i load_values(const Value* values) {
        return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values));
    }

    ELA_TARGET_AVX2 static __m256i broadcast_value(std::size_t value) {
        return _mm256_set1_epi16(static_cast<short>(value));
    }

    // The last vector of each loop overlaps its predecessor, so that no access exceeds n values.
    ELA_TARGET_AVX2 void write_child_avx2(const Value* segment_parent, const Value* order_parent,
                                          Move segment, Value* child) const {
        const std::size_t n = n_;
        // Value v is bit 31 − v % 32 of word v / 32, so a left shift by v % 32 makes it the sign.
        __m256i segment_set = _mm256_setzero_si256();
        const __m256i word_starts = _mm256_setr_epi32(0, 32, 64, 96, 128, 160, 192, 224);
        for (std::size_t i = segment.first; i <= segment.second; ++i) {
            segment_set |= _mm256_srlv_epi32(
                _mm256_set1_epi32(INT32_MIN),
                _mm256_sub_epi32(_mm256_set1_epi32(segment_parent[i]), word_starts));
        }

        // The values after the segment are read at an offset of minus its length.
        std::array<Value, 2 * max_vector_n + vector_width> buffer;
        Value* const remaining = buffer.data() + max_vector_n;
        Value* end = remaining;
        for (std::size_t next = 0; next < n; next += 8) {
            const std::size_t i = std::min(next, n - 8);
            const __m128i values =
                _mm_loadu_si128(reinterpret_cast<const __m128i*>(order_parent + i));
            const __m256i wide = _mm256_cvtepu16_epi32(values);
            const __m256i is_in_segment = _mm256_sllv_epi32(
                _mm256_permutevar8x32_epi32(segment_set, _mm256_srli_epi32(wide, 5)),
                wide & _mm256_set1_epi32(31));
            const unsigned mask =
                ~_mm256_movemask_ps(_mm256_castsi256_ps(is_in_segment)) & 255U << (next - i) & 255U;
            const __m128i low_bytes = _mm_slli_epi64(_mm_loadu_si64(&compress_indices_32[mask]), 1);
            const __m128i bytes = _mm_unpacklo_epi8(low_bytes, low_bytes | _mm_set1_epi8(1));
            _mm_storeu_si128(reinterpret_cast<__m128i*>(end), _mm_shuffle_epi8(values, bytes));
            end += count_bits(mask);
        }

        const Value* const shifted = remaining - (segment.second + 1 - segment.first);
        const __m256i lanes =
            _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        for (std::size_t next = 0; next < n; next += vector_width) {
            const std::size_t i = std::min(next, n - vector_width);
            const __m256i positions = _mm256_add_epi16(lanes, broadcast_value(i));
            const __m256i is_before = _mm256_cmpgt_epi16(broadcast_value(segment.first), positions);
            const __m256i is_after = _mm256_cmpgt_epi16(positions, broadcast_value(segment.second));
            const __m256i values = _mm256_blendv_epi8(load_values(segment_parent + i),
                                                      load_values(remaining + i), is_before);
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(child + i),
                                _mm256_blendv_epi8(values, load_values(shifted + i), is_after));
        }
    }
#endif

    std::size_t n_;
    std::vector<Value> is_outside_segment_;  // 0 or 1, indexed by value
    std::vector<Value> remaining_;           // one extra item, for the branch-free filter
};

}  // namespace ela::detail
