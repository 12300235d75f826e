// MOEA/D's subproblems: a weight vector and a neighbourhood for each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/pareto/weight_vectors.hpp"

namespace ela::detail {

class MoeadWeights {
public:
    static constexpr double min_weight = 1e-4;    // replaces a zero weight
    static constexpr std::size_t block_size = 8;  // doubles in the widest SIMD vector

    // A set of subproblems. For SIMD scans, [range_begin, range_end) contains all members, and its
    // length is a multiple of block_size.
    struct Pool {
        const std::uint32_t* members;
        std::uint32_t size;
        std::uint32_t range_begin;
        std::uint32_t range_end;
    };

    // `size` is the number of subproblems, below 2^16.
    MoeadWeights(std::size_t size, std::size_t m, std::size_t neighbour_count,
                 const Context& context = {})
        : size_(size), m_(m), neighbour_count_(std::min(neighbour_count, size)) {
        const WeightLattice lattice(size, m, context);
        columns_.assign(m_ * get_stride(), 1);
        for (std::size_t i = 0; i < size_; ++i) {
            for (std::size_t j = 0; j < m_; ++j) {
                const double weight = lattice.get_weight(i, j);
                columns_[j * get_stride() + i] = weight > 0 ? weight : min_weight;
            }
        }
        build_pools(lattice, context);
    }

    // The pools point into members_.
    MoeadWeights(const MoeadWeights&) = delete;
    MoeadWeights& operator=(const MoeadWeights&) = delete;

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t m() const { return m_; }
    [[nodiscard]] std::size_t get_stride() const { return round_up(size_, block_size); }
    // The weight of objective j in subproblem i is at j * get_stride() + i.
    [[nodiscard]] const std::vector<double>& get_columns() const { return columns_; }

    // Returns the neighbourhood of subproblem i, nearest first and starting with i, or else all
    // subproblems. The choice is random, so it is made without a branch.
    [[nodiscard]] const Pool& get_pool(std::size_t i, bool is_neighbourhood) const {
        return pools_[size_ - ((size_ - i) & -static_cast<std::size_t>(is_neighbourhood))];
    }

private:
    // Neighbours are ordered by the distance between weight vectors, then by that between indices.
    void build_pools(const WeightLattice& lattice, const Context& context) {
        members_.reserve(size_ * (neighbour_count_ + 1));
        std::vector<std::uint64_t> keys(size_);
        for (std::size_t i = 0; i < size_; ++i) {
            context.check_interrupt();
            for (std::size_t k = 0; k < size_; ++k) {
                const std::uint64_t index_distance = std::max(i, k) - std::min(i, k);
                keys[k] = static_cast<std::uint64_t>(lattice.compute_squared_distance(i, k)) << 32 |
                          index_distance << 16 | k;
            }
            const auto end = keys.begin() + static_cast<std::ptrdiff_t>(neighbour_count_);
            std::nth_element(keys.begin(), end - 1, keys.end());
            std::sort(keys.begin(), end);
            for (auto key = keys.begin(); key != end; ++key) members_.push_back(*key & 0xffff);
            add_pool(neighbour_count_);
        }
        for (std::uint32_t i = 0; i < size_; ++i) members_.push_back(i);
        add_pool(size_);
    }

    // Makes a pool of the last `member_count` elements of members_.
    void add_pool(std::size_t member_count) {
        const std::uint32_t* members = &members_[members_.size() - member_count];
        const auto [low, high] = std::minmax_element(members, members + member_count);
        const std::size_t length = round_up(*high + 1 - *low, block_size);
        const std::size_t begin = std::min<std::size_t>(*low, get_stride() - length);
        pools_.push_back({members, static_cast<std::uint32_t>(member_count),
                          static_cast<std::uint32_t>(begin),
                          static_cast<std::uint32_t>(begin + length)});
    }

    std::size_t size_;
    std::size_t m_;
    std::size_t neighbour_count_;
    std::vector<double> columns_;
    std::vector<std::uint32_t> members_;  // of all pools, concatenated
    std::vector<Pool> pools_;             // each subproblem's neighbourhood, then all subproblems
};

}  // namespace ela::detail
