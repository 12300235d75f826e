// Samples move indices without replacement, in time and memory proportional to the sample size.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/random.hpp"

namespace ela::detail {

class MoveSampler {
public:
    MoveSampler(std::size_t neighbourhood_size, std::size_t sample_size) {
        set_sizes(neighbourhood_size, sample_size);
    }

    void set_sizes(std::size_t neighbourhood_size, std::size_t sample_size) {
        neighbourhood_size_ = neighbourhood_size;
        sample_size_ = sample_size;
        // A bitmap yields sorted indices; use one if scanning it costs no more than the draws.
        const bool is_dense = neighbourhood_size / 64 <= 8 * sample_size;
        bitmap_.resize(is_dense ? (neighbourhood_size + 63) / 64 : 0);
    }

    // The result of the latest draw_indices.
    [[nodiscard]] const std::vector<std::uint32_t>& get_indices() const { return indices_; }

    // `sample_size` distinct indices in ascending order: `included`, and a uniform sample of the
    // others. The result is valid until the next call.
    const std::vector<std::uint32_t>& draw_indices(std::size_t included, Rng& rng) {
        if (bitmap_.empty()) {
            draw_sparse(included, rng);
            std::sort(indices_.begin(), indices_.end());
        } else {
            draw_dense(included, rng);
        }
        return indices_;
    }

    // Advances `rng` as draw_indices does, and invalidates the latest result.
    void skip_indices(std::size_t included, Rng& rng) {
        if (bitmap_.empty()) {
            draw_sparse(included, rng);
        } else {
            for (std::size_t i = 1; i < sample_size_; ++i) rng.draw_bits();
        }
    }

private:
    // Floyd's sampling algorithm, over the indices other than `included`.
    void draw_dense(std::size_t included, Rng& rng) {
        const auto skip_included = [&](std::size_t other) {
            return other + (other >= included ? 1 : 0);
        };
        const auto set_bit = [&](std::size_t index) {
            bitmap_[index / 64] |= std::uint64_t{1} << (index % 64);
        };
        set_bit(included);
        for (std::size_t last = neighbourhood_size_ - sample_size_; last + 1 < neighbourhood_size_;
             ++last) {
            const std::size_t drawn = skip_included(rng.draw_below(last + 1));
            set_bit(((bitmap_[drawn / 64] >> (drawn % 64)) & 1) != 0 ? skip_included(last) : drawn);
        }
        indices_.clear();
        for (std::size_t word = 0; word < bitmap_.size(); ++word) {
            for (std::uint64_t& bits = bitmap_[word]; bits != 0; bits &= bits - 1) {
                indices_.push_back(static_cast<std::uint32_t>(word * 64 + find_lowest_bit(bits)));
            }
        }
    }

    // Rejection sampling, in the order of the draws: duplicates are rare in a sparse sample.
    void draw_sparse(std::size_t included, Rng& rng) {
        constexpr std::uint32_t no_index = UINT32_MAX;
        const std::size_t mask = (std::size_t{8} << find_highest_bit(sample_size_)) - 1;
        hash_table_.assign(mask + 1, no_index);
        indices_.clear();
        const auto insert_index = [&](std::size_t index) {
            std::size_t slot = index & mask;
            while (hash_table_[slot] != no_index && hash_table_[slot] != index)
                slot = (slot + 1) & mask;
            if (hash_table_[slot] == index) return;
            hash_table_[slot] = static_cast<std::uint32_t>(index);
            indices_.push_back(hash_table_[slot]);
        };
        insert_index(included);
        while (indices_.size() < sample_size_) insert_index(rng.draw_below(neighbourhood_size_));
    }

    std::size_t neighbourhood_size_ = 0;
    std::size_t sample_size_ = 0;
    std::vector<std::uint64_t> bitmap_;
    std::vector<std::uint32_t> hash_table_;  // of indices_, with linear probing
    std::vector<std::uint32_t> indices_;
};

}  // namespace ela::detail
