// The moves of permutations: swaps, insertions and 2-opt, whatever the space's neighbourhood.
//
// The attributes are each item at each position, then each undirected edge of the closed tour, and
// then each item in each of position_range_count ranges of positions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "ela/algorithms/annealing/move_generator/operators.hpp"
#include "ela/spaces/permutations.hpp"

namespace ela::detail::annealing {

class PermutationSampler {
public:
    using Kind = Operator::Kind;

    explicit PermutationSampler(const Permutations& space)
        : n_(space.n()), move_count_(space.neighbourhood_size()), positions_(n_) {
        for (std::size_t i = 0; i < n_; ++i)
            position_ranges_.push_back(static_cast<Value>(i * position_range_count / n_));
    }

    // The neighbourhood that the moves of a modelled operator belong to.
    static Permutations::Neighbourhood get_neighbourhood(Kind kind) {
        if (kind == Kind::two_opt) return Permutations::Neighbourhood::two_opt;
        return kind <= Kind::coarse_swap ? Permutations::Neighbourhood::swap
                                         : Permutations::Neighbourhood::insertion;
    }

    [[nodiscard]] OperatorSet list_operators() const {
        return {{{Kind::swap},
                 {Kind::swap, true},
                 {Kind::coarse_swap},
                 {Kind::insertion},
                 {Kind::edge_insertion},
                 {Kind::edge_insertion, true},
                 {Kind::two_opt},
                 {Kind::two_opt, true}},
                2 * n_ * n_ + n_ * position_range_count,
                move_count_};
    }

    std::size_t find_differences(MoveInput& input) {
        const std::size_t n = n_;
        const Values items(input.genes, n);
        const Values donor(input.donor, n);
        for (std::size_t i = 0; i < n; ++i) positions_[items[i]] = static_cast<Value>(i);
        if (input.op.kind == Kind::swap) {
            input.set_differences(n, [&](std::size_t i) { return items[i] != donor[i]; });
        } else {
            int position = positions_[donor[0]];
            input.set_differences(n, [&](std::size_t i) {
                const int next_position = positions_[donor[get_next(i)]];
                const int distance = std::abs(next_position - position);
                position = next_position;
                return std::min(distance, static_cast<int>(n) - distance) > 1;
            });
        }
        return input.difference_count;
    }

    void draw_moves(const MoveInput& input, Candidate& candidate, Rng& rng) const {
        const Kind kind = input.op.kind;
        Move move;
        if (input.op.is_guided) {
            move = draw_guided_positions(input, rng);
        } else {
            const std::size_t first = rng.draw_below(n_);
            const bool is_near = kind == Kind::coarse_swap || kind == Kind::insertion;
            move = make_move(first, is_near ? draw_near_index(first, n_, rng)
                                            : draw_other_index(first, n_, rng));
        }
        if (kind != Kind::insertion && kind != Kind::edge_insertion)
            swap_if(move.first > move.second, move.first, move.second);
        candidate.moves[candidate.move_count++] = move;
        list_attributes({input.genes, n_}, kind, move.first, move.second, candidate.change);
    }

private:
    static constexpr std::size_t position_range_count = 12;

    // Has no branch, unlike what compilers make of std::min and std::max, for a random `condition`.
    template <class Index>
    static void swap_if(bool condition, Index& a, Index& b) {
        const Index difference = (a ^ b) & (0 - Index{condition});
        a ^= difference;
        b ^= difference;
    }

    [[nodiscard]] std::size_t get_next(std::size_t i) const { return i + 1 < n_ ? i + 1 : 0; }
    [[nodiscard]] std::size_t get_previous(std::size_t i) const { return (i > 0 ? i : n_) - 1; }

    // Two distinct positions, whose move gives the solution one more attribute of the donor.
    Move draw_guided_positions(const MoveInput& input, Rng& rng) const {
        const Values donor(input.donor, n_);
        const std::size_t index = input.draw_difference(rng);
        std::size_t a = positions_[donor[index]];
        if (input.op.kind == Kind::swap) return make_move(a, index);
        std::size_t b = positions_[donor[get_next(index)]];
        const std::uint64_t bits = rng.draw_bits();
        const std::size_t side = bits & 1;
        if (input.op.kind == Kind::two_opt) {
            swap_if(a > b, a, b);
            return make_move(a + side, b + side - 1);
        }
        swap_if((bits & 2) != 0, a, b);
        return make_move(a, b + side - 2 * (side & std::size_t{a < b}));
    }

    // Adds the attributes that the move of `kind` between the positions a and b changes.
    void list_attributes(Values items, Kind kind, std::size_t a, std::size_t b,
                         AttributeChange& change) const {
        const auto get_edge = [&](std::size_t i, std::size_t j) {
            std::size_t low = items[i];
            std::size_t high = items[j];
            swap_if(low > high, low, high);
            return (n_ + low) * n_ + high;
        };
        const auto get_range = [&](std::size_t i, std::size_t position) {
            return 2 * n_ * n_ + items[i] * position_range_count + position_ranges_[position];
        };
        if (kind == Kind::swap) {
            change.add_pair(items[a] * n_ + a, items[a] * n_ + b);
            change.add_pair(items[b] * n_ + b, items[b] * n_ + a);
        } else if (kind <= Kind::insertion) {
            change.add_pair(get_range(a, a), get_range(a, b));
            if (kind == Kind::coarse_swap) change.add_pair(get_range(b, b), get_range(b, a));
        } else if (a + n_ - 1 == b || b + n_ - 1 == a) {
            return;  // a rotation or a reflection of the tour
        } else if (kind == Kind::two_opt) {
            change.add_pair(get_edge(get_previous(a), a), get_edge(get_previous(a), b));
            change.add_pair(get_edge(b, get_next(b)), get_edge(a, get_next(b)));
        } else {
            // The item is inserted after b if a < b, and otherwise after b's cyclic predecessor.
            const std::size_t left = b - std::size_t{a > b} + n_ * std::size_t{b == 0};
            const std::size_t right = get_next(left);
            change.add_pair(get_edge(get_previous(a), a), get_edge(left, a));
            change.add_pair(get_edge(a, get_next(a)), get_edge(a, right));
            change.add_pair(get_edge(left, right), get_edge(get_previous(a), get_next(a)));
        }
    }

    std::size_t n_;
    std::size_t move_count_;
    std::vector<Value> position_ranges_;  // the range of each position
    std::vector<Value> positions_;        // of each item, as of find_differences
};

}  // namespace ela::detail::annealing
