// Removal of duplicate rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"

namespace ela::detail {

// Removes from `indices` each row that equals an earlier one.
inline void remove_duplicates(Points rows, std::vector<std::uint32_t>& indices) {
    // A hash table of row indices, with linear probing.
    constexpr std::uint32_t empty = UINT32_MAX;
    std::vector<std::uint32_t> table(std::size_t{4} << find_highest_bit(indices.size() | 1), empty);
    const std::size_t slot_mask = table.size() - 1;
    std::size_t retained_count = 0;
    for (const std::uint32_t index : indices) {
        const double* const row = rows[index];
        std::uint64_t hash = 0;
        // Adding zero converts -0 to 0.
        for (std::size_t j = 0; j < rows.m; ++j)
            hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15 + bit_cast<std::uint64_t>(row[j] + 0.0);
        std::size_t slot = mix_bits(hash) & slot_mask;
        while (table[slot] != empty && !std::equal(row, row + rows.m, rows[table[slot]]))
            slot = (slot + 1) & slot_mask;
        if (table[slot] == empty) table[slot] = indices[retained_count++] = index;
    }
    indices.resize(retained_count);
}

}  // namespace ela::detail
