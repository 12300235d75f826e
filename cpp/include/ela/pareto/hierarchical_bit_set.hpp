// An ordered set of indices, for sweeps that search for predecessors.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"

namespace ela::detail {

// Level 0 has a bit per index, and each higher level has a bit per non-zero word of the level
// below. A reusable workspace.
class HierarchicalBitSet {
public:
    // Empties the set, and allows indices below `size`.
    void reset(std::size_t size) {
        for (level_count_ = 0; level_count_ == 0 || size > 1; ++level_count_) {
            size = (size + 63) / 64;
            std::fill_n(ensure_capacity(levels_[level_count_], size), size, 0);
        }
    }

    void insert(std::size_t index) {
        for (std::size_t level = 0; level < level_count_; ++level, index /= 64)
            levels_[level][index / 64] |= std::uint64_t{1} << index % 64;
    }

    void erase(std::size_t index) {
        std::uint64_t is_word_empty = 1;
        for (std::size_t level = 0; level < level_count_; ++level, index /= 64)
            is_word_empty = (levels_[level][index / 64] &= ~(is_word_empty << index % 64)) == 0;
    }

    // The largest member below `index`, which must exist.
    [[nodiscard]] std::size_t find_predecessor(std::size_t index) const {
        for (std::size_t level = 0;; ++level, index /= 64) {
            const std::uint64_t lower_bits =
                levels_[level][index / 64] & ((std::uint64_t{1} << index % 64) - 1);
            if (lower_bits == 0) continue;
            index = index / 64 * 64 + find_highest_bit(lower_bits);
            while (level-- > 0) index = index * 64 + find_highest_bit(levels_[level][index]);
            return index;
        }
    }

private:
    std::array<Buffer<std::uint64_t>, 6> levels_;
    std::size_t level_count_ = 0;
};

}  // namespace ela::detail
