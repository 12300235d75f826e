// Maps each bit of a ρmnk-landscape to the tables that read it, so that a flip updates only their
// current row indices. A block is the n tables of the objectives that share their links.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/problems/rmnk/index_extraction.hpp"
#include "ela/problems/rmnk/tables.hpp"

namespace ela::detail {

// A table that reads a given bit. Flipping the bit changes the table's index to `index ^ mask`.
struct TableReader {
    std::uint32_t table;
    TableIndex mask;
};

class RmnkInvertedIndex {
public:
    struct ReaderRange {
        const TableReader* first;
        const TableReader* last;
        [[nodiscard]] const TableReader* begin() const { return first; }
        [[nodiscard]] const TableReader* end() const { return last; }
    };

    explicit RmnkInvertedIndex(const RmnkTables& tables)
        : n_(tables.n()), block_count_(tables.get_block_count()) {
        std::vector<std::vector<TableReader>> lists(n_ * block_count_);
        for (std::uint32_t table = 0; table < tables.get_links().size(); ++table) {
            TableIndex mask = TableIndex{1} << get_row_shift(tables.get_row_width());
            for (const std::uint32_t bit : tables.get_links()[table]) {
                std::vector<TableReader>& list = lists[bit * block_count_ + table / n_];
                // A table may link to the same bit more than once.
                if (list.empty() || list.back().table != table) list.push_back({table, 0});
                list.back().mask |= mask;
                mask <<= 1;
            }
        }
        offsets_.push_back(0);
        for (const std::vector<TableReader>& list : lists) {
            readers_.insert(readers_.end(), list.begin(), list.end());
            offsets_.push_back(static_cast<std::uint32_t>(readers_.size()));
        }
    }

    // Returns the readers of `bit` in the blocks [first_block, last_block).
    [[nodiscard]] ReaderRange get_readers(std::size_t bit, std::size_t first_block,
                                          std::size_t last_block) const {
        return {readers_.data() + offsets_[bit * block_count_ + first_block],
                readers_.data() + offsets_[bit * block_count_ + last_block]};
    }

    // Updates the tables' `indices` for a flip of `bit`.
    void flip_bit(std::size_t bit, TableIndex* indices) const {
        for (const TableReader& reader : get_readers(bit, 0, block_count_))
            indices[reader.table] ^= reader.mask;
    }

    // The same for every bit that is set in get_flip_mask(word).
    template <class GetFlipMask>
    void flip_bits(GetFlipMask get_flip_mask, TableIndex* indices) const {
        for_each_reader(get_flip_mask, 0, block_count_,
                        [&](const TableReader& reader) { indices[reader.table] ^= reader.mask; });
    }

    // Calls visit(reader) for the readers, in the blocks [first_block, last_block), of every bit
    // that is set in get_flip_mask(word). They are first queued in chunks of a constant size,
    // because a loop per bit would end with a mispredicted branch.
    template <class GetFlipMask, class Visit>
    void for_each_reader(GetFlipMask get_flip_mask, std::size_t first_block, std::size_t last_block,
                         Visit visit) const {
        constexpr std::uint32_t chunk_size = 16;
        std::array<std::uint32_t, 1024> queue;  // indices into `readers_`
        std::size_t count = 0;
        const auto flush_queue = [&] {
            const TableReader* readers = readers_.data();
            for (std::size_t i = 0; i < count; ++i) visit(readers[queue[i]]);
            count = 0;
        };
        for (std::size_t word = 0; word * 64 < n_; ++word) {
            for (std::uint64_t bits = get_flip_mask(word); bits != 0; bits &= bits - 1) {
                const std::size_t bit = word * 64 + find_lowest_bit(bits);
                const std::uint32_t end = offsets_[bit * block_count_ + last_block];
                for (std::uint32_t next = offsets_[bit * block_count_ + first_block]; next < end;
                     next += chunk_size) {
                    if (count + chunk_size > queue.size()) flush_queue();
#pragma omp simd
                    for (std::uint32_t i = 0; i < chunk_size; ++i) queue[count + i] = next + i;
                    count += std::min(chunk_size, end - next);
                }
            }
        }
        flush_queue();
    }

private:
    std::size_t n_;
    std::size_t block_count_;
    std::vector<TableReader> readers_;    // sorted by bit, then block
    std::vector<std::uint32_t> offsets_;  // [bit][block]: the index of its first reader
};

}  // namespace ela::detail
