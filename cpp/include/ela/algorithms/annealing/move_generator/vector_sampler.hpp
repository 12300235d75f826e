// The moves of bit strings and integer vectors. An attribute is a variable's value or, for an
// ordered variable with many values, a range of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ela/algorithms/annealing/move_generator/operators.hpp"
#include "ela/algorithms/genes.hpp"
#include "ela/spaces/integers.hpp"

namespace ela::detail::annealing {

template <bool IsBinary>
class VectorSampler {
public:
    // `integers` is null if IsBinary.
    VectorSampler(std::size_t n, const Integers* integers) : n_(n), variables_(n) {
        for (std::size_t i = 0; i < n_; ++i) {
            Variable& variable = variables_[i];
            if constexpr (!IsBinary) {
                variable.size = integers->sizes()[i];
                variable.is_ordered = variable.size > 2 && integers->is_ordered(i);
            }
            variable.first_attribute = attribute_count_;
            const std::size_t last = variable.size - 1;
            while (variable.is_ordered && last >> variable.level_shift >= max_level_count)
                ++variable.level_shift;
            attribute_count_ += (last >> variable.level_shift) + 1;
            move_count_ += variable.is_ordered ? std::min<std::size_t>(last, 8) : last;
            if (last > 0) free_variables_.push_back(static_cast<Value>(i));
        }
    }

    [[nodiscard]] OperatorSet list_operators() const {
        return {{{Kind::change},
                 {Kind::change, false, 2},
                 {Kind::change, true},
                 {Kind::change, true, 2},
                 {Kind::change, true, 3},
                 {Kind::exchange}},
                attribute_count_,
                move_count_};
    }

    std::size_t find_differences(MoveInput& input) const {
        if constexpr (IsBinary) {
            input.difference_count =
                list_different_bits({input.genes, n_}, {input.donor, n_}, input.differences.data());
        } else {
            const Values values(input.genes, n_);
            const Values donor(input.donor, n_);
            input.set_differences(n_, [&](std::size_t i) { return values[i] != donor[i]; });
        }
        const std::size_t count = input.difference_count;
        if (count < input.op.size) return 0;
        return input.op.size > 1 ? count * count : count;
    }

    void draw_moves(const MoveInput& input, Candidate& candidate, Rng& rng) const {
        const std::byte* genes = input.genes;
        const Operator op = input.op;
        for (std::size_t k = 0; k < op.size; ++k) {
            const std::size_t i = op.is_guided ? input.draw_difference(rng) : draw_variable(rng);
            const std::size_t value =
                op.is_guided ? get_value(input.donor, i) : draw_value(genes, i, rng);
            add_change(genes, i, value, candidate);
            if (op.kind == Kind::exchange)
                draw_opposite_change(genes, get_value(genes, i), value, candidate, rng);
        }
    }

private:
    using Kind = Operator::Kind;
    static constexpr std::size_t max_level_count = 32;  // attributes of an ordered variable

    struct Variable {
        std::size_t size = 2;
        std::size_t first_attribute = 0;
        std::size_t level_shift = 0;  // values that are equal after this shift share an attribute
        bool is_ordered = false;
    };

    [[nodiscard]] std::size_t get_value(const std::byte* genes, std::size_t i) const {
        return IsBinary ? std::size_t{Bits(genes, n_)[i]} : Values(genes, n_)[i];
    }

    std::size_t draw_variable(Rng& rng) const {
        const std::size_t index = rng.draw_below(IsBinary ? n_ : free_variables_.size());
        return IsBinary ? index : free_variables_[index];
    }

    std::size_t draw_value(const std::byte* genes, std::size_t i, Rng& rng) const {
        const Variable& variable = variables_[i];
        const std::size_t value = get_value(genes, i);
        if (IsBinary || variable.size == 2) return 1 - value;
        return variable.is_ordered ? draw_near_index(value, variable.size, rng)
                                   : draw_other_index(value, variable.size, rng);
    }

    // Sets variable i to `value`, unless it has that value or `candidate` already changes it. A
    // bit's `value` must differ from its current one.
    void add_change(const std::byte* genes, std::size_t i, std::size_t value,
                    Candidate& candidate) const {
        for (std::size_t k = 0; k < candidate.move_count; ++k) {
            if (candidate.moves[k].first == i) return;
        }
        if constexpr (IsBinary) {
            candidate.moves[candidate.move_count++] = make_move(i, 0);
            candidate.change.add_pair((2 * i + value) ^ 1, 2 * i + value);
        } else {
            const Variable& variable = variables_[i];
            const std::size_t old_value = get_value(genes, i);
            if (value == old_value) return;
            const std::size_t shift = value - old_value + (value < old_value ? variable.size : 0);
            candidate.moves[candidate.move_count++] = make_move(i, shift);
            candidate.change.add_pair(
                variable.first_attribute + (old_value >> variable.level_shift),
                variable.first_attribute + (value >> variable.level_shift));
        }
    }

    // Adds the reverse of a change from `old_value` to `value` to a second variable, if it finds
    // one that permits it.
    void draw_opposite_change(const std::byte* genes, std::size_t old_value, std::size_t value,
                              Candidate& candidate, Rng& rng) const {
        for (std::size_t attempt = 0; attempt < 16 && candidate.move_count < 2; ++attempt) {
            const std::size_t i = draw_variable(rng);
            // It wraps around to a large value if it would be negative.
            const std::size_t new_value = get_value(genes, i) + old_value - value;
            const bool is_permitted =
                IsBinary ? new_value == old_value
                         : new_value < variables_[i].size &&
                               (variables_[i].is_ordered || new_value == old_value);
            if (is_permitted) add_change(genes, i, new_value, candidate);
        }
    }

    std::size_t n_;
    std::vector<Variable> variables_;
    std::vector<Value> free_variables_;  // those with more than one value
    std::size_t attribute_count_ = 0;
    std::size_t move_count_ = 0;
};

}  // namespace ela::detail::annealing
