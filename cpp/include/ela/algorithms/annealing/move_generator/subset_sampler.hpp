// The moves of subsets, which replace one member. An attribute is an item.
#pragma once

#include <algorithm>
#include <cstddef>

#include "ela/algorithms/annealing/move_generator/operators.hpp"
#include "ela/spaces/subsets.hpp"

namespace ela::detail::annealing {

class SubsetSampler {
public:
    explicit SubsetSampler(const Subsets& space) : k_(space.n()), item_count_(space.item_count()) {}

    [[nodiscard]] OperatorSet list_operators() const {
        return {{{Operator::Kind::change}, {Operator::Kind::change, true}},
                item_count_,
                k_ * (item_count_ - k_)};
    }

    std::size_t find_differences(MoveInput& input) const {
        const Value* members = Values(input.genes, k_).data();
        const Values donor(input.donor, k_);
        input.set_differences(k_, [&](std::size_t i) {
            return !std::binary_search(members, members + k_, donor[i]);
        });
        return input.difference_count * input.difference_count;
    }

    void draw_moves(const MoveInput& input, Candidate& candidate, Rng& rng) const {
        const Values members(input.genes, k_);
        const std::size_t index = rng.draw_below(k_);
        std::size_t rank = 0;  // of the added item among the non-members
        if (input.op.is_guided) {
            const std::size_t item = Values(input.donor, k_)[input.draw_difference(rng)];
            const Value* position = std::lower_bound(members.data(), members.data() + k_, item);
            rank = item - static_cast<std::size_t>(position - members.data());
        } else {
            rank = rng.draw_below(item_count_ - k_);
        }
        const Move move = candidate.moves[candidate.move_count++] = make_move(index, rank);
        candidate.change.add_pair(members[index], Subsets::get_added_item(members, move));
    }

private:
    std::size_t k_;
    std::size_t item_count_;
};

}  // namespace ela::detail::annealing
