// Counting and locating the set bits of a 64-bit word.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ela::detail {

inline std::size_t count_bits(std::uint64_t bits) {
    return static_cast<std::size_t>(__builtin_popcountll(bits));
}

// The index of the least significant set bit. `bits` must not be zero.
inline std::size_t find_lowest_bit(std::uint64_t bits) {
    return static_cast<std::size_t>(__builtin_ctzll(bits));
}

// The index of the most significant set bit. `bits` must not be zero.
inline std::size_t find_highest_bit(std::uint64_t bits) {
    return static_cast<std::size_t>(63 - __builtin_clzll(bits));
}

}  // namespace ela::detail
