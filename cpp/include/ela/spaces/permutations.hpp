// The search space of permutations.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/spaces/space.hpp"

namespace ela {

// Permutations of 0 … n − 1. A Move is a pair of distinct positions.
class Permutations final : public Space {
public:
    using View = Values;

    // A swap exchanges the two positions; 2-opt reverses the segment between them, both included.
    // Both have `first` < `second`. An insertion moves the item at `first` to the position
    // `second`, and shifts the items between them.
    enum class Neighbourhood : std::uint8_t { swap, two_opt, insertion };

    // Throws InputError unless 2 <= n <= max_variables.
    explicit Permutations(std::size_t n, Neighbourhood neighbourhood = Neighbourhood::swap)
        : n_(n), neighbourhood_(neighbourhood) {
        detail::require_range("n", n, std::size_t{2}, max_variables);
    }

    [[nodiscard]] Neighbourhood neighbourhood() const { return neighbourhood_; }
    [[nodiscard]] std::string describe() const override {
        return detail::concat_to_string("permutations of ", n_);
    }
    [[nodiscard]] std::size_t n() const override { return n_; }
    [[nodiscard]] std::size_t solution_bytes() const override {
        return detail::round_up(n_ * sizeof(Value), 8);
    }

    void sample_solution(std::byte* genes, Rng& rng) const override {
        set_identity(genes);
        rng.shuffle(get_values(genes), n_);
    }

    void unpack(const std::byte* genes, Value* values) const override {
        std::copy_n(Values(genes, n_).data(), n_, values);
    }

    void pack(const std::int64_t* values, std::byte* genes) const override {
        // The genes serve as the table of values seen, which saves an allocation per solution.
        Value* seen = get_values(genes);
        std::fill_n(genes, solution_bytes(), std::byte{0});
        for (std::size_t i = 0; i < n_; ++i) {
            if (static_cast<std::uint64_t>(values[i]) >= n_) {
                detail::throw_input_error("expected a permutation of 0 to ", n_ - 1, ", got ",
                                          values[i], " at position ", i,
                                          static_cast<std::uint64_t>(values[i]) == n_
                                              ? " (permutations are zero-based)"
                                              : "");
            }
            if (seen[values[i]]++ != 0)
                detail::throw_input_error("expected a permutation of 0 to ", n_ - 1, ", got ",
                                          values[i], " twice");
        }
        for (std::size_t i = 0; i < n_; ++i) get_values(genes)[i] = static_cast<Value>(values[i]);
    }

    [[nodiscard]] std::size_t neighbourhood_size() const override {
        return neighbourhood_ == Neighbourhood::insertion ? (n_ - 1) * (n_ - 1) : n_ * (n_ - 1) / 2;
    }

    // Pairs are ordered by cyclic distance, then by start position, so decoding an index needs no
    // square root.
    [[nodiscard]] Move get_move(std::size_t index) const override {
        const auto n = static_cast<std::uint32_t>(n_);
        if (neighbourhood_ == Neighbourhood::insertion) {
            return make_insertion(static_cast<std::uint32_t>(index) / (n - 1),
                                  static_cast<std::uint32_t>(index) % (n - 1));
        }
        const std::uint32_t start = static_cast<std::uint32_t>(index) % n;
        const std::uint32_t end = start + static_cast<std::uint32_t>(index) / n + 1;
        return end < n ? Move{start, end} : Move{end - n, start};
    }

    void apply_move(std::byte* genes, Move move) const override {
        apply_to_values(get_values(genes), move);
    }

    [[nodiscard]] std::optional<std::size_t> find_inverse_move(std::size_t index) const override {
        if (neighbourhood_ != Neighbourhood::insertion) return index;
        return index % (n_ - 1) * (n_ - 1) + index / (n_ - 1);
    }

    // The insertions form a square matrix of side n − 1, whose transpose holds their inverses. The
    // diagonal exchanges adjacent items, so moving an item back by one position is left out.
    [[nodiscard]] static Move make_insertion(std::uint32_t row, std::uint32_t column) {
        const auto is_backward = static_cast<std::uint32_t>(column < row);
        return {row + is_backward, column + 1 - is_backward};
    }

    [[nodiscard]] double size() const override {
        double factorial = 1;
        // 171! overflows to infinity.
        for (std::size_t i = 2; i <= std::min<std::size_t>(n_, 171); ++i)
            factorial *= static_cast<double>(i);
        return factorial;
    }

    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        set_identity(genes);
        unrank_permutation(index, get_values(genes));
    }

    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        SmallPermutation values{};
        std::copy_n(Values(genes, n_).data(), std::min(n_, values.size()), values.begin());
        return rank_permutation(values);
    }

    void compute_neighbour_indices(const std::uint32_t* indices, std::size_t count, Move move,
                                   std::uint32_t* neighbours) const override {
        SmallPermutation values{};
        for (std::size_t i = 0; i < count; ++i) {
            std::iota(values.begin(), values.end(), Value{0});
            unrank_permutation(indices[i], values.data());
            apply_to_values(values.data(), move);
            neighbours[i] = rank_permutation(values);
        }
    }

private:
    using SmallPermutation = std::array<Value, 12>;  // enumerable: 12! < 2^32 < 13!

    void set_identity(std::byte* genes) const {
        std::fill_n(genes, solution_bytes(), std::byte{0});
        std::iota(get_values(genes), get_values(genes) + n_, Value{0});
    }

    void apply_to_values(Value* values, Move move) const {
        if (neighbourhood_ == Neighbourhood::swap) {
            std::swap(values[move.first], values[move.second]);
        } else if (neighbourhood_ == Neighbourhood::two_opt) {
            std::reverse(values + move.first, values + move.second + 1);
        } else {
            detail::replace_and_shift(values, move.first, move.second, values[move.first]);
        }
    }

    // Myrvold and Ruskey's linear-time unranking. `values` must hold the identity permutation.
    void unrank_permutation(std::uint32_t index, Value* values) const {
        for (auto remaining = static_cast<std::uint32_t>(n_); remaining > 1; --remaining) {
            std::swap(values[remaining - 1], values[index % remaining]);
            index /= remaining;
        }
    }

    // The inverse of unrank_permutation.
    [[nodiscard]] std::uint32_t rank_permutation(SmallPermutation values) const {
        SmallPermutation position{};
        for (std::size_t i = 0; i < n_; ++i) position[values[i]] = static_cast<Value>(i);
        std::uint32_t index = 0;
        std::uint32_t weight = 1;
        for (auto remaining = static_cast<std::uint32_t>(n_); remaining > 1; --remaining) {
            const Value last = values[remaining - 1];
            values[position[remaining - 1]] = last;
            position[last] = position[remaining - 1];
            index += last * weight;
            weight *= remaining;
        }
        return index;
    }

    std::size_t n_;
    Neighbourhood neighbourhood_;
};

}  // namespace ela
