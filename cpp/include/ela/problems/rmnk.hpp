// The model of a ρmnk-landscape. Each of the m objectives is the mean of n table entries. A table
// reads k + 1 bits of the solution, its links, which select its current row.
//
// Objectives with the same links form a block, and share tables whose rows have a column for each.
// There is either one block of m objectives, or m blocks of one. Entries are stored divided by n
// and rounded to fixed point, so their sums are exact in any order.
//
// rmnk/compact_model.hpp is faster for the large landscapes that it supports.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/rmnk/batch_evaluator.hpp"
#include "ela/problems/rmnk/index_extraction.hpp"
#include "ela/problems/rmnk/inverted_index.hpp"
#include "ela/problems/rmnk/row_sums.hpp"
#include "ela/problems/rmnk/tables.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

// The cache holds the index of each table's current row. A bit flip changes only the indices of the
// tables that read that bit.
class Rmnk {
public:
    explicit Rmnk(RmnkTables tables)
        : tables_(std::move(tables)),
          inverted_index_(tables_),
          extractor_(tables_.get_links(), n(), get_row_shift(tables_.get_row_width())) {
        if (has_padded_rows(tables_.get_row_width()) && n() <= RmnkBatchEvaluator::max_n)
            batch_evaluator_ = RmnkBatchEvaluator(inverted_index_, n(), m());
    }

    [[nodiscard]] std::size_t m() const { return tables_.m(); }
    [[nodiscard]] std::size_t n() const { return tables_.n(); }
    [[nodiscard]] std::size_t k() const { return tables_.k(); }

    [[nodiscard]] BitStrings space() const { return BitStrings(n()); }
    [[nodiscard]] std::vector<bool> maximise() const { return std::vector<bool>(m(), true); }
    [[nodiscard]] std::optional<Bounds> bounds() const { return tables_.get_bounds(); }

    [[nodiscard]] std::size_t cache_bytes() const {
        return round_up(tables_.get_links().size(), IndexExtractor::group_size) *
               sizeof(TableIndex);
    }

    void evaluate(Bits x, std::byte* cache, double* objectives) const {
        evaluate_in_full(nullptr, x, cache, objectives);
    }

    void update_cache(Bits /*x*/, Move move, std::byte* cache) const {
        inverted_index_.flip_bit(move.first, get_indices(cache));
    }

    [[gnu::flatten]] void move_changes(Bits /*x*/, const std::byte* cache, const Move* moves,
                                       std::size_t count, double* changes) const {
        const auto* indices = reinterpret_cast<const TableIndex*>(cache);
        with_fixed_width(tables_.get_row_width(), [&](auto fixed_width) {
            for (std::size_t i = 0; i < count; ++i) {
                sum_blocks(fixed_width, changes + i * m(),
                           [&](std::size_t block, auto width, double* sum) {
                               for (const TableReader& reader :
                                    inverted_index_.get_readers(moves[i].first, block, block + 1))
                                   add_row_change(reader, indices[reader.table], width, sum);
                           });
            }
        });
    }

    // `child_change` reads two rows for each of about k + 1 tables per flipped bit. A full
    // evaluation reads n rows, which is cheaper at a large Hamming distance.
    bool evaluate_distant(Bits parent, Bits child, std::byte* cache, double* objectives) const {
        const bool is_distant = dispatch([=](auto isa) {
            std::size_t distance = 0;
            for (std::size_t word = 0; word < child.word_count(); ++word) {
                distance += count_bits(parent.words()[word] ^ child.words()[word]);
            }
            return (extractor_.is_supported(isa) ? 4 : 2) * distance * (k() + 1) > n();
        });
        if (is_distant) evaluate_in_full(parent.words(), child, cache, objectives);
        return is_distant;
    }

    void child_change(Bits parent, Bits child, std::byte* cache, double* change) const {
        dispatch([=](auto /*isa*/) {
            TableIndex* indices = get_indices(cache);
            const auto get_flip_mask = [&](std::size_t word) {
                return parent.words()[word] ^ child.words()[word];
            };
            sum_blocks(change, [&](std::size_t block, auto width, double* sum) {
                inverted_index_.for_each_reader(
                    get_flip_mask, block, block + 1, [&](const TableReader& reader) {
                        add_row_change(reader, indices[reader.table], width, sum);
                        indices[reader.table] ^= reader.mask;
                    });
            });
        });
    }

    // Evaluates a batch of offspring from their parents. Returns false if unsupported.
    bool evaluate_brood(const Child* offspring, std::size_t count) const {
        if (!batch_evaluator_.is_enabled()) return false;
        const bool can_extract =
            dispatch([this](auto isa) { return extractor_.is_supported(isa); });
        const std::size_t max_distance = (can_extract ? 2 : 5) * n() / (5 * (k() + 3));
        batch_evaluator_.evaluate(tables_.get_values(), offspring, count, max_distance, can_extract,
                                  [&](const Child& child, std::byte* cache) {
                                      evaluate_in_full(Bits(child.parent, n()).words(),
                                                       {child.record, n()}, cache,
                                                       child.objectives);
                                  });
        return true;
    }

private:
    // Fills `cache` for `x`, and sums all tables. Unless the extractor is supported or `parent` is
    // null, `cache` must be a copy of the parent's on entry.
    [[gnu::noinline]] void evaluate_in_full(const std::uint64_t* parent, Bits x, std::byte* cache,
                                            double* objectives) const {
        TableIndex* indices = get_indices(cache);
        dispatch([=](auto isa) {
            if (extractor_.is_supported(isa)) {
                extractor_.extract_indices(isa, x, indices);
            } else {
                if (parent == nullptr) {
                    std::copy(tables_.get_base_indices().begin(), tables_.get_base_indices().end(),
                              indices);
                }
                const auto get_flip_mask = [&](std::size_t word) {
                    return x.words()[word] ^ (parent != nullptr ? parent[word] : 0);
                };
                inverted_index_.flip_bits(get_flip_mask, indices);
            }
            sum_tables(isa, indices, objectives);
        });
    }

    static TableIndex* get_indices(std::byte* cache) {
        return reinterpret_cast<TableIndex*>(cache);
    }

    // Writes the m sums of the rows at `indices`.
    template <class Isa>
    void sum_tables(Isa /*isa*/, const TableIndex* indices, double* objectives) const {
        with_fixed_width(tables_.get_row_width(), [&](auto fixed_width) {
            if constexpr (fixed_width > 0) {
                sum_rows<decltype(fixed_width)::value, Isa>(tables_.get_values(), indices, n(),
                                                            objectives);
            } else {
                sum_unpadded_tables(indices, objectives);
            }
        });
    }

    // The same for a row width outside 2 to 5.
    void sum_unpadded_tables(const TableIndex* indices, double* objectives) const {
        const std::integral_constant<std::size_t, 0> dynamic_width;
        sum_blocks(dynamic_width, objectives, [&](std::size_t block, auto width, double* sum) {
            const auto get_row = [&](std::size_t table) {
                return &tables_.get_values()[std::size_t{indices[table]} * width];
            };
            std::size_t table = block * n();
            const std::size_t end = table + n();
            // Four rows at a time shorten the dependency chain of additions.
            for (; table + 4 <= end; table += 4) {
                const std::array rows{get_row(table), get_row(table + 1), get_row(table + 2),
                                      get_row(table + 3)};
                for (std::size_t j = 0; j < width; ++j)
                    sum[j] += (rows[0][j] + rows[1][j]) + (rows[2][j] + rows[3][j]);
            }
            for (; table < end; ++table) {
                for (std::size_t j = 0; j < width; ++j) sum[j] += get_row(table)[j];
            }
        });
    }

    // Adds to `sum` the change of a table's row, now at `index`, when the reader's bit flips.
    template <class Width>
    void add_row_change(const TableReader& reader, TableIndex index, Width width,
                        double* sum) const {
        // An index counts values if the width is a compile-time constant, and rows otherwise.
        const std::size_t scale = std::is_integral_v<Width> ? std::size_t{width} : 1;
        const double* before = &tables_.get_values()[std::size_t{index} * scale];
        const double* after = &tables_.get_values()[std::size_t{index ^ reader.mask} * scale];
        for (std::size_t j = 0; j < width; ++j) sum[j] += after[j] - before[j];
    }

    // Calls add_block(block, width, sum) for each block, where `sum` has `width` zeros, and writes
    // the m sums to `output`. `FixedWidth::value` is the row width if that is 2 to 5, in which case
    // the sums stay in registers, and 0 otherwise.
    template <class FixedWidth, class AddBlock>
    void sum_blocks(FixedWidth fixed_width, double* output, AddBlock add_block) const {
        if constexpr (FixedWidth::value > 0) {
            std::array<double, FixedWidth::value> sum{};
            add_block(0, fixed_width, sum.data());
            for (std::size_t j = 0; j < fixed_width; ++j) output[j] = sum[j];
        } else {
            std::fill_n(output, m(), 0);
            for (std::size_t block = 0; block < tables_.get_block_count(); ++block)
                add_block(block, tables_.get_row_width(), output + block);
        }
    }

    template <class AddBlock>
    void sum_blocks(double* output, AddBlock add_block) const {
        with_fixed_width(tables_.get_row_width(),
                         [&](auto fixed_width) { sum_blocks(fixed_width, output, add_block); });
    }

    RmnkTables tables_;
    RmnkInvertedIndex inverted_index_;  // from each bit to the tables that read it
    IndexExtractor extractor_;          // computes all indices from the bits, with SIMD
    RmnkBatchEvaluator batch_evaluator_;
};

}  // namespace ela::detail
