// The dominance index of an archive with two objectives, x and y. Members are sorted by ascending
// x, and therefore by descending y, so a binary search finds the only possible dominator.
//
// A slot is the index that identifies a member of the archive until it is evicted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/archive/list_index.hpp"

namespace ela::detail {

// The sorted entries are stored in blocks of up to 32, so that an insertion moves few of them.
class SortedIndex {
public:
    // Above this size, inserting into the list of blocks is slower than a tree.
    static constexpr std::size_t capacity = 1 << 17;

    void clear() {
        blocks_.assign(1, {0, 0, 0});
        free_blocks_.clear();
    }

    // Returns the slot of a member equal to `candidate`, `dominated` or `no_dominator`.
    std::uint32_t find_dominator(const double* candidate) {
        const std::uint64_t x = to_ordered_bits(candidate[0]);
        const std::uint64_t y = to_ordered_bits(candidate[1]);
        block_index_ =
            find_partition_point(blocks_.size() - 1, [&](auto i) { return blocks_[i].last_x < x; });
        const Block& block = blocks_[block_index_];
        const Entry* entries = entries_.data() + block.first;
        offset_ = find_partition_point(block.size, [&](auto i) { return entries[i].x < x; });
        if (offset_ == block.size || entries[offset_].y < y) return no_dominator;
        return entries[offset_].x == x && entries[offset_].y == y ? entries[offset_].slot
                                                                  : dominated;
    }

    // Requires that the last `find_dominator` call returned `no_dominator` for `candidate`. Moves
    // the slots of the members that it dominates to `evicted`, then stores it under
    // `assign_slot()`.
    template <class SlotAssigner>
    void insert_nondominated(const double* candidate, std::vector<std::uint32_t>& evicted,
                             const SlotAssigner& assign_slot) {
        const std::uint64_t x = to_ordered_bits(candidate[0]);
        const std::uint64_t y = to_ordered_bits(candidate[1]);
        if (entries_.empty()) entries_.resize(block_size);
        Entry* const entries = entries_.data() + blocks_[block_index_].first;
        Entry* const end = entries + blocks_[block_index_].size;
        Entry* const last =
            entries + offset_ + (entries + offset_ != end && entries[offset_].x == x);
        Entry* const first = evict_entries(entries, last, y, evicted);
        if (first == entries) evict_from_earlier_blocks(y, evicted);
        if (first + 1 != last)
            std::memmove(first + 1, last, static_cast<std::size_t>(end - last) * sizeof(Entry));
        *first = {x, y, assign_slot()};
        set_block_end(blocks_[block_index_], first + 1 + (end - last));
        if (blocks_[block_index_].size == block_size) split_block();
    }

private:
    static constexpr std::uint32_t block_size = 32;

    // x and y are integers with the same order as the objective values.
    struct Entry {
        std::uint64_t x;
        std::uint64_t y;
        std::uint32_t slot;
    };

    // No block is empty, except the single block of an empty index.
    struct Block {
        std::uint64_t last_x;
        std::uint32_t first;  // index in `entries_`
        std::uint32_t size;
    };

    // Appends to `evicted` the slots of the trailing entries of [begin, end) whose y is at most
    // `y`, and returns the first of those entries.
    static Entry* evict_entries(const Entry* begin, Entry* end, std::uint64_t y,
                                std::vector<std::uint32_t>& evicted) {
        while (end != begin && end[-1].y <= y) evicted.push_back((--end)->slot);
        return end;
    }

    void evict_from_earlier_blocks(std::uint64_t y, std::vector<std::uint32_t>& evicted) {
        const auto current_block = blocks_.begin() + static_cast<std::ptrdiff_t>(block_index_);
        for (; block_index_ > 0; --block_index_) {
            Block& block = blocks_[block_index_ - 1];
            Entry* const entries = entries_.data() + block.first;
            const Entry* end = evict_entries(entries, entries + block.size, y, evicted);
            if (end != entries) {
                set_block_end(block, end);
                break;
            }
            free_blocks_.push_back(block.first);
        }
        blocks_.erase(blocks_.begin() + static_cast<std::ptrdiff_t>(block_index_), current_block);
    }

    void set_block_end(Block& block, const Entry* end) const {
        block.size = static_cast<std::uint32_t>(end - entries_.data()) - block.first;
        block.last_x = end[-1].x;
    }

    [[gnu::noinline]] void split_block() {
        constexpr std::uint32_t half = block_size / 2;
        if (free_blocks_.empty()) {
            free_blocks_.push_back(static_cast<std::uint32_t>(blocks_.size()) * block_size);
            if (entries_.size() <= free_blocks_.back())
                entries_.resize(std::size_t{2} * free_blocks_.back());
        }
        Block& lower = blocks_[block_index_];
        const Block upper{lower.last_x, free_blocks_.back(), half};
        free_blocks_.pop_back();
        std::copy_n(&entries_[lower.first + half], half, &entries_[upper.first]);
        set_block_end(lower, &entries_[lower.first + half]);
        blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(block_index_) + 1, upper);
    }

    std::vector<Block> blocks_;
    Buffer<Entry> entries_;
    std::vector<std::uint32_t> free_blocks_;  // the `first` of each unused block
    // The insertion position that the last `find_dominator` call computed.
    std::size_t block_index_ = 0;
    std::size_t offset_ = 0;
};

}  // namespace ela::detail
