// A hash table of packed solutions.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/error.hpp"
#include "ela/core/random.hpp"

namespace ela::detail {

// Rows that start with a solution's genes. They are allocated in blocks, so a row never moves and
// growth copies nothing.
class SolutionTable {
public:
    static constexpr std::uint32_t row_bits = 27;
    // Also the limit on the number of rows.
    static constexpr std::uint32_t absent = (1U << row_bits) - 1;

    // Both sizes are multiples of 8, and `row_bytes` includes `gene_bytes`.
    SolutionTable(std::size_t gene_bytes, std::size_t row_bytes)
        : gene_bytes_(gene_bytes), row_bytes_(row_bytes), buckets_(min_bucket_count, absent) {
        while ((row_bytes_ << (block_shift_ + 1)) <= block_bytes) ++block_shift_;
    }

    [[nodiscard]] std::size_t size() const { return row_count_; }
    [[nodiscard]] std::size_t get_gene_bytes() const { return gene_bytes_; }
    const std::byte* operator[](std::size_t row) const {
        const std::size_t block = row >> block_shift_;
        return blocks_[block].data() + (row - (block << block_shift_)) * row_bytes_;
    }

    // Returns the last indexed row that holds `genes`, or `absent`.
    [[nodiscard]] std::uint32_t find_row(const std::byte* genes) const {
        return find_row(genes, hash_genes(genes));
    }
    // The same, given the result of hash_genes, which is equal in tables of one space.
    [[nodiscard]] std::uint32_t find_row(const std::byte* genes, std::uint64_t hash) const {
        return buckets_[find_bucket(genes, hash)] & absent;
    }

    [[nodiscard]] std::uint64_t hash_genes(const std::byte* genes) const {
        // Odd and even words form two chains, whose multiplications overlap.
        std::uint64_t hash = 0;
        std::uint64_t previous_hash = 1;
        for (std::size_t offset = 0; offset < gene_bytes_; offset += 8) {
            std::uint64_t word = 0;
            std::memcpy(&word, genes + offset, 8);
            const std::uint64_t product = (previous_hash ^ word) * 0x9e3779b97f4a7c15;
            previous_hash = std::exchange(hash, product ^ (product >> 29));
        }
        return mix_bits(hash + 3 * previous_hash);
    }

    // Sizes the index of an empty table for `row_count` rows.
    void reserve_rows(std::size_t row_count) { buckets_.assign(count_buckets(row_count), absent); }

    // Appends a row and returns its bytes. Only if `is_indexed` can find_row return it.
    std::byte* append_row(const std::byte* genes, bool is_indexed) {
        return append_row(genes, is_indexed, is_indexed ? hash_genes(genes) : 0);
    }
    std::byte* append_row(const std::byte* genes, bool is_indexed, std::uint64_t hash) {
        if (row_count_ == absent) throw_input_error("a table holds at most ", absent, " solutions");
        if (row_count_ >> block_shift_ == blocks_.size())
            blocks_.emplace_back(row_bytes_ << block_shift_);
        auto* bytes = const_cast<std::byte*>((*this)[row_count_]);
        std::memcpy(bytes, genes, gene_bytes_);
        if (is_indexed) {
            if (2 * ++indexed_count_ > buckets_.size()) grow_index();
            buckets_[find_bucket(genes, hash)] =
                make_tag(hash) | static_cast<std::uint32_t>(row_count_);
        }
        ++row_count_;
        return bytes;
    }

    // Removes all rows, in time proportional to their number.
    void clear() {
        buckets_.resize(std::min(buckets_.size(), count_buckets(indexed_count_)));
        std::fill(buckets_.begin(), buckets_.end(), absent);
        row_count_ = indexed_count_ = 0;
    }

private:
    static constexpr std::size_t block_bytes = std::size_t{1} << 16;
    static constexpr std::size_t min_bucket_count = 4;

    static std::size_t count_buckets(std::size_t row_count) {
        std::size_t count = min_bucket_count;
        while (count < 2 * row_count) count *= 2;
        return count;
    }

    // The hash's top bits, which spare most comparisons with other rows.
    static std::uint32_t make_tag(std::uint64_t hash) {
        return static_cast<std::uint32_t>(hash >> 32) & ~absent;
    }

    // Linear probing. Returns the bucket of `genes`, or the empty one where it belongs.
    [[nodiscard]] std::size_t find_bucket(const std::byte* genes, std::uint64_t hash) const {
        const std::size_t mask = buckets_.size() - 1;
        for (std::size_t bucket = hash & mask;; bucket = (bucket + 1) & mask) {
            const std::uint32_t row = buckets_[bucket] ^ make_tag(hash);
            if (buckets_[bucket] == absent ||
                (row < absent && std::memcmp((*this)[row], genes, gene_bytes_) == 0))
                return bucket;
        }
    }

    [[gnu::noinline]] void grow_index() {
        std::vector<bool> is_indexed(row_count_);
        for (const std::uint32_t entry : buckets_) {
            if (entry != absent) is_indexed[entry & absent] = true;
        }
        buckets_.assign(2 * buckets_.size(), absent);
        // The rows are distinct, so they need no comparison, and are read in the order of memory.
        const std::size_t mask = buckets_.size() - 1;
        for (std::uint32_t row = 0; row < row_count_; ++row) {
            if (!is_indexed[row]) continue;
            const std::uint64_t hash = hash_genes((*this)[row]);
            std::size_t bucket = hash & mask;
            while (buckets_[bucket] != absent) bucket = (bucket + 1) & mask;
            buckets_[bucket] = make_tag(hash) | row;
        }
    }

    std::size_t gene_bytes_;
    std::size_t row_bytes_;
    std::size_t block_shift_ = 0;  // log2 of the rows per block
    std::size_t row_count_ = 0;
    std::size_t indexed_count_ = 0;
    std::vector<Buffer<std::byte>> blocks_;
    std::vector<std::uint32_t> buckets_;  // `absent`, or tag | row; at most half are in use
};

}  // namespace ela::detail
