// Hashing and comparing packed solutions (genes), for annealing and linkage learning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ela/core/bits.hpp"
#include "ela/core/random.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

// `byte_count` must be a multiple of 8. Annealing's seeded results depend on the hash values.
inline std::uint64_t hash_genes(const std::byte* genes, std::size_t byte_count) {
    // A sum of independent terms, which the processor overlaps.
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < byte_count; i += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, genes + i, 8);
        hash += mix_bits(word + i * 0xd1342543de82ef95);
    }
    return hash;
}

// Writes the indices at which the strings differ to `indices`, ascending. Returns their number.
inline std::size_t list_different_bits(Bits first, Bits second, Value* indices) {
    std::size_t count = 0;
    for (std::size_t word = 0; word < first.word_count(); ++word) {
        for (auto bits = first.words()[word] ^ second.words()[word]; bits != 0; bits &= bits - 1)
            indices[count++] = static_cast<Value>(64 * word + find_lowest_bit(bits));
    }
    return count;
}

}  // namespace ela::detail
