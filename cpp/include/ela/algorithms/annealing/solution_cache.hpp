// A direct-mapped cache of recently evaluated solutions, so that the search does not repeat them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ela/core/buffer.hpp"

namespace ela::detail::annealing {

// Maps a 64-bit key to `width` values. An insertion overwrites the entry with the same index.
class SolutionCache {
public:
    // Has room for about `entry_count` entries, within 4 MiB.
    SolutionCache(std::uint64_t entry_count, std::size_t width) : width_(width) {
        std::size_t capacity = 256;
        while (capacity < 2 * entry_count && 2 * capacity * (width + 1) <= max_word_count)
            capacity *= 2;
        tags_.resize(capacity);
        entries_.resize(capacity * (width + 1));
    }

    [[nodiscard]] bool contains_key(std::uint64_t key) const {
        if (tags_[get_index(key)] != get_tag(key)) return false;
        std::uint64_t stored_key = 0;
        std::memcpy(&stored_key, &entries_[get_offset(key)], sizeof stored_key);
        return stored_key == key;
    }
    // Requires contains_key(key). The caller must write the values after insert_key.
    double* get_values(std::uint64_t key) { return entries_.data() + get_offset(key) + 1; }
    void insert_key(std::uint64_t key) {
        tags_[get_index(key)] = get_tag(key);
        std::memcpy(&entries_[get_offset(key)], &key, sizeof key);
    }
    void prefetch_entry(std::uint64_t key) const { __builtin_prefetch(&entries_[get_offset(key)]); }

private:
    static constexpr std::size_t max_word_count = std::size_t{1} << 19;

    static std::uint8_t get_tag(std::uint64_t key) {
        return static_cast<std::uint8_t>(key >> 56 | 1);
    }
    [[nodiscard]] std::size_t get_index(std::uint64_t key) const {
        return static_cast<std::size_t>(key) & (tags_.size() - 1);
    }
    [[nodiscard]] std::size_t get_offset(std::uint64_t key) const {
        return get_index(key) * (width_ + 1);
    }

    std::size_t width_;
    // Seven bits of each entry's key, or 0 if it is unused. Unlike entries_, they fit into the
    // processor's cache, and they decide nearly every lookup of an absent key.
    std::vector<std::uint8_t> tags_;
    Buffer<double> entries_;  // the bits of a key, followed by its values
};

}  // namespace ela::detail::annealing
