// The search space of the subsets of a fixed size.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/spaces/space.hpp"

namespace ela {

// Subsets of k of the items 0 … item_count − 1. A solution's variables are its members, in
// ascending order, so n() is k. A Move removes the member at the position `first`, and adds the
// item that get_added_item returns.
class Subsets final : public Space {
public:
    using View = Values;

    // Throws InputError unless 1 <= k < item_count <= max_variables.
    Subsets(std::size_t item_count, std::size_t k) : item_count_(item_count), k_(k) {
        detail::require_range("n", item_count, std::size_t{2}, max_variables);
        detail::require_range("k", k, std::size_t{1}, item_count - 1);
        for (std::size_t i = 0; i < std::min(k, item_count - k); ++i)
            size_ = size_ * static_cast<double>(item_count - i) / static_cast<double>(i + 1);
        if (size_ < 0x1p32) fill_rank_terms();
    }

    [[nodiscard]] std::size_t item_count() const { return item_count_; }
    [[nodiscard]] std::string describe() const override {
        return detail::concat_to_string("subsets of ", k_, " of ", item_count_, " items");
    }
    [[nodiscard]] std::size_t n() const override { return k_; }
    [[nodiscard]] std::size_t solution_bytes() const override {
        return detail::round_up(k_ * sizeof(Value), 8);
    }

    // Floyd's algorithm, on a sorted array.
    void sample_solution(std::byte* genes, Rng& rng) const override {
        Value* members = clear_genes(genes);
        for (std::size_t count = 0; count < k_; ++count) {
            const std::size_t last = item_count_ - k_ + count;
            const auto item = static_cast<Value>(rng.draw_below(last + 1));
            const auto position = static_cast<std::size_t>(
                std::lower_bound(members, members + count, item) - members);
            if (position < count && members[position] == item) {
                members[count] = static_cast<Value>(last);
            } else {
                detail::replace_and_shift(members, count, position, item);
            }
        }
    }

    void unpack(const std::byte* genes, Value* values) const override {
        std::copy_n(Values(genes, k_).data(), k_, values);
    }

    // The `values` may be in any order.
    void pack(const std::int64_t* values, std::byte* genes) const override {
        Value* members = clear_genes(genes);
        for (std::size_t i = 0; i < k_; ++i) {
            if (static_cast<std::uint64_t>(values[i]) >= item_count_) reject_item(values[i], "");
            members[i] = static_cast<Value>(values[i]);
        }
        if (!std::is_sorted(members, members + k_)) std::sort(members, members + k_);
        if (const Value* repeat = std::adjacent_find(members, members + k_); repeat != members + k_)
            reject_item(*repeat, " twice");
    }

    [[nodiscard]] std::size_t neighbourhood_size() const override {
        return k_ * (item_count_ - k_);
    }

    [[nodiscard]] Move get_move(std::size_t index) const override {
        const auto k = static_cast<std::uint32_t>(k_);
        return {static_cast<std::uint32_t>(index) % k, static_cast<std::uint32_t>(index) / k};
    }

    void apply_move(std::byte* genes, Move move) const override {
        const std::size_t item = get_added_item(Values(genes, k_), move);
        const std::size_t smaller_count = item - move.second;
        detail::replace_and_shift(get_values(genes), move.first,
                                  smaller_count - (move.first < smaller_count ? 1 : 0),
                                  static_cast<Value>(item));
    }

    // The item that `move` adds: the non-member with the zero-based rank move.second.
    [[nodiscard]] static std::size_t get_added_item(Values members, Move move) {
        // members[i] − i non-members precede member i. A branch-free binary search counts the
        // members that precede the item.
        const auto precedes_item = [&](std::size_t i) { return members[i] - i <= move.second; };
        std::size_t first = 0;
        for (std::size_t count = members.size(); count > 1; count -= count / 2)
            first = precedes_item(first + count / 2) ? first + count / 2 : first;
        return move.second + first + (precedes_item(first) ? 1 : 0);
    }

    [[nodiscard]] double size() const override { return std::round(size_); }

    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        Value* members = clear_genes(genes);
        for (std::size_t i = k_; i-- > 0;) {
            const std::uint32_t* terms = &rank_terms_[i * get_row_size()];
            const std::uint32_t* term = std::upper_bound(terms, terms + get_row_size(), index) - 1;
            members[i] = static_cast<Value>(i + static_cast<std::size_t>(term - terms));
            index -= *term;
        }
    }

    // The combinatorial number system: the sum of the binomial coefficients C(members[i], i + 1).
    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        const Values members(genes, k_);
        std::uint32_t index = 0;
        for (std::size_t i = 0; i < k_; ++i)
            index += rank_terms_[i * get_row_size() + members[i] - i];
        return index;
    }

    void compute_neighbour_indices(const std::uint32_t* indices, std::size_t count, Move move,
                                   std::uint32_t* neighbours) const override {
        std::vector<std::byte> genes(solution_bytes());
        for (std::size_t i = 0; i < count; ++i) {
            unrank_solution(indices[i], genes.data());
            apply_move(genes.data(), move);
            neighbours[i] = rank_solution(genes.data());
        }
    }

private:
    Value* clear_genes(std::byte* genes) const {
        std::fill_n(genes, solution_bytes(), std::byte{0});
        return get_values(genes);
    }

    [[noreturn]] void reject_item(std::int64_t item, const char* suffix) const {
        detail::throw_input_error("expected ", k_, " distinct indices from 0 to ", item_count_ - 1,
                                  ", got ", item, suffix);
    }

    // The number of values that the member at one position can have.
    [[nodiscard]] std::size_t get_row_size() const { return item_count_ - k_ + 1; }

    // Pascal's rule. Every entry is less than size().
    void fill_rank_terms() {
        const std::size_t row_size = get_row_size();
        rank_terms_.resize(k_ * row_size);
        for (std::size_t i = 0; i < rank_terms_.size(); ++i) {
            if (i % row_size == 0) continue;
            rank_terms_[i] = rank_terms_[i - 1] + (i < row_size ? 1 : rank_terms_[i - row_size]);
        }
    }

    std::size_t item_count_;
    std::size_t k_;
    double size_ = 1;
    // C(i + j, i + 1) at row i and column j. Empty unless size() < 2^32.
    std::vector<std::uint32_t> rank_terms_;
};

}  // namespace ela
