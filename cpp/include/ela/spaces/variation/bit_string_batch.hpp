// One-point crossover and bit-flip mutation of bit strings. The random choices for a batch of
// children are drawn at once, before their parents are known, which avoids mispredicted branches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/random.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/variation.hpp"
#include "ela/spaces/variation/distributions.hpp"

namespace ela::detail {

// The rates for bit strings and integer vectors, with their defaults: 0.9 for crossover, and 1 / n
// per variable for mutation.
inline double get_vector_crossover_rate(const VariationRates& rates) {
    return rates.crossover.value_or(0.9);
}
inline double get_vector_mutation_rate(const VariationRates& rates, std::size_t n) {
    return rates.mutation.value_or(1 / static_cast<double>(n));
}

class BitStringBatchVariation {
public:
    // For batches of `child_count` strings of n bits.
    BitStringBatchVariation(std::size_t n, const VariationRates& rates, std::size_t child_count)
        : n_(n),
          crossover_rate_(get_vector_crossover_rate(rates)),
          word_count_((n + 63) / 64),
          group_count_((child_count - 1) / std::max<std::size_t>(max_group_bits / n, 1) + 1),
          group_size_((child_count - 1) / group_count_ + 1),
          flip_count_distribution_(DiscreteDistribution::make_binomial(
              group_size_ * n, get_vector_mutation_rate(rates, n))),
          prefix_masks_(64 * 2 * word_count_),
          mask_offsets_(child_count),
          flip_masks_(group_count_ * group_size_ * word_count_) {
        for (std::size_t bit = 0; bit < 64; ++bit) {
            std::uint64_t* row = &prefix_masks_[bit * 2 * word_count_];
            *std::fill_n(row, word_count_, ~std::uint64_t{0}) = (std::uint64_t{1} << bit) - 1;
        }
    }

    [[nodiscard]] std::size_t get_word_count() const { return word_count_; }

    // Draws a new crossover point and flip mask for every child.
    void draw_batch(Rng& caller_rng) {
        Rng rng = caller_rng;  // a local copy can stay in registers
        const auto n = static_cast<std::uint32_t>(n_);
        const auto word_count = static_cast<std::uint32_t>(word_count_);
        for (std::uint32_t& mask_offset : mask_offsets_) {
            BatchedRandomDraws draws(rng);
            const std::uint32_t suffix_length_minus_one = draws.draw_below(n - 1);
            // Branch-free: in [1, n − 1] with probability crossover_rate_, otherwise n.
            const std::uint32_t crossover_point =
                n - ((suffix_length_minus_one + 1) &
                     -static_cast<std::uint32_t>(draws.draw_bernoulli(crossover_rate_) && n > 1));
            mask_offset = (crossover_point % 64 * 2 + 1) * word_count - crossover_point / 64;
        }
        std::fill(flip_masks_.begin(), flip_masks_.end(), 0);
        const auto group_bits = static_cast<std::uint32_t>(group_size_ * n);
        const std::uint32_t padding = 64 * word_count - n;
        for (std::size_t group = 0; group < group_count_; ++group) {
            std::uint64_t* flip_mask = &flip_masks_[group * group_size_ * word_count];
            const auto try_set_bit = [&](std::uint32_t position) {
                const std::uint32_t bit = position + position / n * padding;
                const std::uint64_t old_word = flip_mask[bit / 64];
                flip_mask[bit / 64] = old_word | std::uint64_t{1} << (bit % 64);
                return (old_word >> (bit % 64) & 1) == 0;
            };
            // Floyd's algorithm samples `count` distinct bit positions.
            const auto count = static_cast<std::uint32_t>(flip_count_distribution_.draw_value(rng));
            for (std::uint32_t last = group_bits - count; last < group_bits; ++last) {
                if (__builtin_expect(!try_set_bit(BatchedRandomDraws(rng).draw_below(last + 1)), 0))
                    try_set_bit(last);
            }
        }
        caller_rng = rng;
    }

    // Gives a child the crossover point of the child `source_index`, which has the same parents.
    void copy_crossover_point(std::size_t child_index, std::size_t source_index) {
        mask_offsets_[child_index] = mask_offsets_[source_index];
    }

    // Writes `child`: the bits of `first_parent` before the crossover point and those of
    // `second_parent` from it on, with the flips applied. Returns whether, before the flips, it is
    // at least as close to `first_parent` as to `second_parent`. `word_count` is get_word_count(),
    // as a std::size_t or a compile-time constant.
    template <class WordCount>
    ELA_INLINE bool write_offspring(WordCount word_count, std::size_t child_index,
                                    const std::byte* first_parent, const std::byte* second_parent,
                                    std::byte* child) const {
        const std::uint64_t* first_words = Bits(first_parent, n_).words();
        const std::uint64_t* second_words = Bits(second_parent, n_).words();
        const std::uint64_t* prefix_mask = &prefix_masks_[mask_offsets_[child_index]];
        const std::uint64_t* flip_mask = &flip_masks_[child_index * word_count];
        int parent_distance = 0;
        int distance_to_second = 0;
        for (std::size_t word = 0; word < word_count; ++word) {
            const std::uint64_t differing_bits = first_words[word] ^ second_words[word];
            const std::uint64_t bits_from_first = differing_bits & prefix_mask[word];
            parent_distance += __builtin_popcountll(differing_bits);
            distance_to_second += __builtin_popcountll(bits_from_first);
            get_words(child)[word] = second_words[word] ^ bits_from_first ^ flip_mask[word];
        }
        return 2 * distance_to_second >= parent_distance;
    }

private:
    // The flips are drawn for a group of children at a time. This limit on the bits of a group
    // bounds the size of the table of the binomial distribution.
    static constexpr std::size_t max_group_bits = 1 << 14;

    std::size_t n_;
    double crossover_rate_;
    std::size_t word_count_;
    std::size_t group_count_;
    std::size_t group_size_;                        // children per group
    DiscreteDistribution flip_count_distribution_;  // of one group
    // 64 rows of 2 * word_count_ words; row b has its first 64 * word_count_ + b bits set. The mask
    // of the bits before any crossover point is a window of word_count_ words in one of the rows.
    std::vector<std::uint64_t> prefix_masks_;
    std::vector<std::uint32_t> mask_offsets_;  // of each child's window in prefix_masks_
    std::vector<std::uint64_t> flip_masks_;    // word_count_ words per child
};

}  // namespace ela::detail
