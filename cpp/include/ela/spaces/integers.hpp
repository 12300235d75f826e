// The search space of vectors of integer or categorical variables.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/spaces/space.hpp"

namespace ela {

// Vectors whose variable i takes the values 0 … sizes[i] − 1. A neighbour differs in one variable:
// a Move changes the variable `first` to the value that get_moved_value returns.
class Integers final : public Space {
public:
    using View = Values;

    static constexpr std::size_t max_values = 65536;  // of one variable

    // With `any`, a variable changes to any other of its values. With `step`, an ordered variable
    // changes only to the next value up or down, so the space is not regular.
    enum class Neighbourhood : std::uint8_t { any, step };

    // sizes: the number of values of each variable, from 1 to max_values. Throws InputError unless
    // there are 1 to max_variables variables, of which at least one has two or more values.
    // is_ordered: whether each variable's values have a meaningful order; by default, all do.
    explicit Integers(std::vector<std::size_t> sizes,
                      Neighbourhood neighbourhood = Neighbourhood::any,
                      std::vector<bool> is_ordered = {})
        : sizes_(std::move(sizes)),
          neighbourhood_(neighbourhood),
          is_ordered_(std::move(is_ordered)),
          move_offsets_{0} {
        detail::require_range("n", sizes_.size(), std::size_t{1}, max_variables);
        if (is_ordered_.empty()) is_ordered_.assign(sizes_.size(), true);
        if (is_ordered_.size() != sizes_.size()) {
            detail::throw_input_error("is_ordered must have ", sizes_.size(), " entries, got ",
                                      is_ordered_.size());
        }
        for (std::size_t i = 0; i < sizes_.size(); ++i) {
            detail::require_range("the number of values of a variable", sizes_[i], std::size_t{1},
                                  max_values);
            is_regular_ = is_regular_ && !has_steps(i);
            move_offsets_.push_back(move_offsets_.back() + (has_steps(i) ? 2 : sizes_[i] - 1));
        }
        if (move_offsets_.back() == 0)
            detail::throw_input_error("at least one variable must have two values or more");
    }

    [[nodiscard]] const std::vector<std::size_t>& sizes() const { return sizes_; }
    [[nodiscard]] Neighbourhood neighbourhood() const { return neighbourhood_; }
    // Whether close values of `variable` are similar. It does not depend on the neighbourhood.
    [[nodiscard]] bool is_ordered(std::size_t variable) const { return is_ordered_[variable]; }
    // Whether the neighbourhood confines `variable` to adjacent values, which not all of them are.
    [[nodiscard]] bool has_steps(std::size_t variable) const {
        return neighbourhood_ == Neighbourhood::step && is_ordered_[variable] &&
               sizes_[variable] > 2;
    }
    [[nodiscard]] std::string describe() const override {
        return detail::concat_to_string("vectors of ", n(), " variables");
    }
    [[nodiscard]] std::size_t n() const override { return sizes_.size(); }
    [[nodiscard]] std::size_t solution_bytes() const override {
        return detail::round_up(n() * sizeof(Value), 8);
    }

    void sample_solution(std::byte* genes, Rng& rng) const override {
        fill_genes(genes, [&](std::size_t i) { return rng.draw_below(sizes_[i]); });
    }

    void unpack(const std::byte* genes, Value* values) const override {
        std::copy_n(Values(genes, n()).data(), n(), values);
    }

    void pack(const std::int64_t* values, std::byte* genes) const override {
        fill_genes(genes, [&](std::size_t i) {
            if (static_cast<std::uint64_t>(values[i]) >= sizes_[i]) {
                detail::throw_input_error("variable ", i, " must be between 0 and ", sizes_[i] - 1,
                                          ", got ", values[i]);
            }
            return values[i];
        });
    }

    [[nodiscard]] bool is_regular() const override { return is_regular_; }

    void list_moves(const std::byte* genes, std::vector<Move>& moves) const override {
        const Values values(genes, n());
        moves.clear();
        for (std::uint32_t i = 0; i < n(); ++i) {
            if (has_steps(i)) {
                if (values[i] > 0) moves.push_back(make_step(i, -1));
                if (values[i] + 1 < sizes_[i]) moves.push_back(make_step(i, 1));
            } else {
                for (std::uint32_t shift = 1; shift < sizes_[i]; ++shift)
                    moves.push_back({i, shift});
            }
        }
    }

    // With steps, the number of neighbours of a solution that has no first or last value.
    [[nodiscard]] std::size_t neighbourhood_size() const override { return move_offsets_.back(); }

    [[nodiscard]] Move get_move(std::size_t index) const override {
        const auto offset = std::upper_bound(move_offsets_.begin(), move_offsets_.end(), index) - 1;
        return {static_cast<std::uint32_t>(offset - move_offsets_.begin()),
                static_cast<std::uint32_t>(index - *offset + 1)};
    }

    void apply_move(std::byte* genes, Move move) const override {
        Value& value = get_values(genes)[move.first];
        value = static_cast<Value>(get_moved_value(value, move));
    }

    [[nodiscard]] std::optional<std::size_t> find_inverse_move(std::size_t index) const override {
        if (!is_regular_) return std::nullopt;
        const Move move = get_move(index);
        return index + sizes_[move.first] - 2 * std::size_t{move.second};
    }

    // The move that adds `offset` to `variable`, up to its first or last value. From that value, it
    // goes the other way. Requires 0 < |offset| < max_values.
    [[nodiscard]] static Move make_step(std::uint32_t variable, std::int32_t offset) {
        return {variable, static_cast<std::uint32_t>(step_origin + offset)};
    }

    // The value of the variable move.first after `move`, given its `value` before. Unless the move
    // is a step, move.second is added modulo the variable's size.
    [[nodiscard]] std::size_t get_moved_value(std::size_t value, Move move) const {
        const std::size_t size = sizes_[move.first];
        if (move.second >= max_values) return add_step(value, move.second - step_origin, size);
        const std::size_t sum = value + move.second;
        return sum < size ? sum : sum - size;
    }

    [[nodiscard]] double size() const override { return compute_stride(n()); }

    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        std::size_t quotient = index;
        fill_genes(genes, [&](std::size_t i) {
            return std::exchange(quotient, quotient / sizes_[i]) % sizes_[i];
        });
    }

    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        const Values values(genes, n());
        std::size_t index = 0;
        for (std::size_t i = n(); i-- > 0;) index = index * sizes_[i] + values[i];
        return static_cast<std::uint32_t>(index);
    }

    void compute_neighbour_indices(const std::uint32_t* indices, std::size_t count, Move move,
                                   std::uint32_t* neighbours) const override {
        const auto stride = static_cast<std::uint32_t>(compute_stride(move.first));
        const auto size = static_cast<std::uint32_t>(sizes_[move.first]);
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint32_t value = indices[i] / stride % size;
            neighbours[i] =
                indices[i] +
                (static_cast<std::uint32_t>(get_moved_value(value, move)) - value) * stride;
        }
    }

private:
    // A step's `second` is this plus its offset, and so exceeds that of any other move.
    static constexpr std::int64_t step_origin = 2 * max_values;

    static std::size_t add_step(std::size_t value, std::int64_t offset, std::size_t size) {
        const auto start = static_cast<std::int64_t>(value);
        const auto last = static_cast<std::int64_t>(size - 1);
        const std::int64_t end = std::clamp<std::int64_t>(start + offset, 0, last);
        return static_cast<std::size_t>(
            end != start ? end : std::clamp<std::int64_t>(start - offset, 0, last));
    }

    template <class GetValue>
    void fill_genes(std::byte* genes, GetValue get_value) const {
        std::fill_n(genes, solution_bytes(), std::byte{0});
        for (std::size_t i = 0; i < n(); ++i)
            get_values(genes)[i] = static_cast<Value>(get_value(i));
    }

    // A solution's index is a mixed-radix number; this is the weight of the digit `variable`.
    [[nodiscard]] double compute_stride(std::size_t variable) const {
        double product = 1;
        for (std::size_t i = 0; i < variable; ++i) product *= static_cast<double>(sizes_[i]);
        return product;
    }

    std::vector<std::size_t> sizes_;
    Neighbourhood neighbourhood_;
    bool is_regular_ = true;
    std::vector<bool> is_ordered_;
    // The index of each variable's first move, followed by the total number of moves.
    std::vector<std::size_t> move_offsets_;
};

}  // namespace ela
