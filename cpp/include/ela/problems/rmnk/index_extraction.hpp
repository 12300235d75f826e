// Computes the current row of every table of a ρmnk-landscape directly from a bit string that fits
// in one SIMD register. Each lane handles one table, and gathers the bits that the table reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "ela/core/simd/vector.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

// The number of a table's current row among the rows of all tables, shifted left by the row shift
// (non-zero where rows are padded to a power of two). Each table starts at a multiple of its
// length, so flipping a bit that it reads is an XOR of the index.
using TableIndex = std::uint32_t;

// The bits that one table reads; the first is the least significant in its row number.
using TableLinks = std::vector<std::uint32_t>;

class IndexExtractor {
public:
    // Indices are stored in groups of this many, so an array of them must be padded to a multiple.
    static constexpr std::size_t group_size = 16;

    // The extractor is disabled unless n ≤ 512 and all tables have the same number of links, at
    // most 16.
    IndexExtractor(const std::vector<TableLinks>& links, std::size_t n, std::size_t row_shift)
        : n_(n), link_count_(links[0].size()), row_shift_(row_shift) {
        const auto has_link_count = [&](const auto& table) { return table.size() == link_count_; };
        if (n > 8 * Avx512::bytes || link_count_ > 16 ||
            !std::all_of(links.begin(), links.end(), has_link_count))
            return;
        padded_table_count_ = round_up(links.size(), group_size);
        bit_positions_.resize(padded_table_count_ * link_count_);
        selectors_.resize(round_up(padded_table_count_, 32) / 32 * link_count_);
        for (std::size_t table = 0; table < padded_table_count_; ++table) {
            table_numbers_.push_back(static_cast<std::int32_t>(table));
            for (std::size_t j = 0; j < link_count_ && table < links.size(); ++j) {
                const std::uint32_t bit = links[table][link_count_ - 1 - j];
                bit_positions_[table / 8 * 8 * link_count_ + j * 8 + table % 8] =
                    static_cast<std::int32_t>(bit);
                BitSelector& selector = selectors_[table / 32 * link_count_ + j];
                selector.word_indices[table % 32] = static_cast<std::uint16_t>(bit / 16);
                selector.masks[table % 32] = static_cast<std::uint16_t>(1U << bit % 16);
            }
        }
    }

    // Whether `extract_indices` may be called with this instruction set.
    template <class Isa>
    [[nodiscard]] bool is_supported(Isa /*isa*/) const {
        return !std::is_same_v<Isa, Baseline> && padded_table_count_ > 0 && n_ <= 8 * Isa::bytes;
    }

    // Never called; it lets a kernel compile for every instruction set.
    void extract_indices(Baseline /*isa*/, Bits /*x*/, TableIndex* /*indices*/) const {}

#ifdef ELA_X86
    // Each index starts as its table's number, and shifts in one bit per link.
    ELA_TARGET_AVX2 void extract_indices(Avx2 /*isa*/, Bits x, TableIndex* indices) const {
        using Vector = SimdVector<std::int32_t, Avx2>;
        const Vector words = load_prefix(reinterpret_cast<const std::int32_t*>(x.words()),
                                         2 * x.word_count(), Vector::broadcast(0));
        const std::int32_t* positions = bit_positions_.data();
        const auto row_shift = static_cast<int>(row_shift_);
        for (std::size_t first = 0, table_count = padded_table_count_, link_count = link_count_;
             first < table_count; first += 8) {
            Vector index = Vector::load(&table_numbers_[first]);
            for (std::size_t j = 0; j < link_count; ++j, positions += 8)
                index = index + index + gather_bits(words, Vector::load(positions));
            Vector(index.raw << row_shift).store(reinterpret_cast<std::int32_t*>(indices + first));
        }
    }

    // Computes 32 row numbers at a time in 16-bit lanes, then widens them and adds the tables'
    // bases.
    ELA_TARGET_AVX512 void extract_indices(Avx512 /*isa*/, Bits x, TableIndex* indices) const {
        using Vector = SimdVector<std::int32_t, Avx512>;
        const __m512i words = _mm512_maskz_loadu_epi64((1U << x.word_count()) - 1, x.words());
        const BitSelector* selector = selectors_.data();
        const std::int32_t* table_numbers = table_numbers_.data();
        const std::size_t table_count = padded_table_count_;
        const auto link_count = static_cast<int>(link_count_);
        const Vector row_shift = Vector::broadcast(static_cast<std::int32_t>(row_shift_));
        const Vector table_shift = Vector::broadcast(link_count);
        for (std::size_t first = 0; first < table_count; first += 32) {
            __m512i rows = _mm512_setzero_si512();
            for (int j = 0; j < link_count; ++j, ++selector) {
                const __m512i selected_words =
                    _mm512_permutexvar_epi16(_mm512_load_si512(selector->word_indices), words);
                const __m512i bits =
                    _mm512_and_si512(selected_words, _mm512_load_si512(selector->masks));
                rows = _mm512_add_epi16(_mm512_add_epi16(rows, rows),
                                        _mm512_min_epu16(bits, _mm512_set1_epi16(1)));
            }
            for (std::size_t half = 0; half < 2 && first + 16 * half < table_count; ++half) {
                const __m256i half_rows = half == 0 ? _mm512_maskz_extracti64x4_epi64(0xf, rows, 0)
                                                    : _mm512_maskz_extracti64x4_epi64(0xf, rows, 1);
                const auto widened = (Vector::Raw)_mm512_maskz_cvtepu16_epi32(0xffff, half_rows);
                const std::size_t table = first + 16 * half;
                Vector((Vector::load(table_numbers + table).raw << table_shift.raw | widened)
                       << row_shift.raw)
                    .store(reinterpret_cast<std::int32_t*>(indices + table));
            }
        }
    }
#endif

private:
    // One link of each of 32 tables: a 16-bit word of the bit string, and the bit within it.
    struct alignas(64) BitSelector {
        std::uint16_t word_indices[32];
        std::uint16_t masks[32];
    };

    std::size_t n_;
    std::size_t link_count_;  // per table
    std::size_t row_shift_;
    std::size_t padded_table_count_ = 0;       // 0 if the extractor is disabled
    std::vector<std::int32_t> table_numbers_;  // 0, 1, 2, ...
    // In both, the links of a table are in reverse order: the most significant comes first.
    std::vector<std::int32_t> bit_positions_;  // for AVX2: [table / 8][link][table % 8]
    std::vector<BitSelector> selectors_;       // for AVX-512: [table / 32][link]
};

}  // namespace ela::detail
