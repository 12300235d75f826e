// Variation of subsets. Crossover (default rate 0.9) gives both children the parents' common items,
// and splits the others between them at random. Mutation then makes k trials, each of which is a
// random exchange with the mutation rate (default 1 / k).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/spaces/subsets.hpp"
#include "ela/spaces/variation.hpp"
#include "ela/spaces/variation/bit_string_batch.hpp"
#include "ela/spaces/variation/distributions.hpp"

namespace ela::detail {

class SubsetVariation final : public Variation {
public:
    SubsetVariation(const Subsets& space, const VariationRates& rates)
        : space_(space),
          k_(space.n()),
          crossover_rate_(get_vector_crossover_rate(rates)),
          move_count_distribution_(
              DiscreteDistribution::make_binomial(k_, get_vector_mutation_rate(rates, k_))),
          union_(2 * k_),
          first_members_(k_ + 1),
          second_members_(k_ + 1) {}

    bool recombine_and_mutate(const std::byte* first_parent, const std::byte* second_parent,
                              std::byte* first_child, std::byte* second_child, Rng& rng) override {
        const bool has_crossover = rng.draw_bernoulli(crossover_rate_);
        const bool is_closer_to_first =
            !has_crossover || split_union(merge_parents(first_parent, second_parent), rng);
        const auto write_child = [&](const std::byte* parent, const std::vector<Value>& members,
                                     std::byte* child) {
            std::copy_n(parent, space_.solution_bytes(), child);
            if (has_crossover) std::copy_n(members.data(), k_, get_values(child));
            draw_mutation(rng, [&](Move move) { space_.apply_move(child, move); });
        };
        write_child(first_parent, first_members_, first_child);
        if (second_child != nullptr) write_child(second_parent, second_members_, second_child);
        return is_closer_to_first;
    }

    void draw_moves(std::vector<Move>& moves, Rng& rng) override {
        moves.clear();
        draw_mutation(rng, [&](Move move) { moves.push_back(move); });
    }

private:
    // An item of either parent. The flags are 0 or 1.
    struct UnionItem {
        Value item;
        std::uint8_t is_in_first;
        std::uint8_t is_in_second;
    };

    // Writes the union of the parents to union_, in ascending order, and returns its size.
    std::size_t merge_parents(const std::byte* first_parent, const std::byte* second_parent) {
        const Values first(first_parent, k_);
        const Values second(second_parent, k_);
        UnionItem* end = union_.data();
        std::size_t i = 0;
        std::size_t j = 0;
        while (i < k_ && j < k_) {
            const auto is_in_first = static_cast<std::uint8_t>(first[i] <= second[j]);
            const auto is_in_second = static_cast<std::uint8_t>(second[j] <= first[i]);
            *end++ = {static_cast<Value>(std::min(first[i], second[j])), is_in_first, is_in_second};
            i += is_in_first;
            j += is_in_second;
        }
        for (; i < k_; ++i) *end++ = {static_cast<Value>(first[i]), 1, 0};
        for (; j < k_; ++j) *end++ = {static_cast<Value>(second[j]), 0, 1};
        return static_cast<std::size_t>(end - union_.data());
    }

    // Fills first_members_ and second_members_. A uniformly random half of the items of only one
    // parent goes to the former, by selection sampling. Returns whether at least half of those are
    // the first parent's.
    bool split_union(std::size_t union_size, Rng& caller_rng) {
        Rng rng = caller_rng;  // a local copy can stay in registers
        const std::size_t parent_distance = union_size - k_;
        std::size_t remaining_count = 2 * parent_distance;
        std::size_t needed_count = parent_distance;
        std::size_t inherited_count = 0;
        Value* first_end = first_members_.data();
        Value* second_end = second_members_.data();
        for (std::size_t i = 0; i < union_size; ++i) {
            const auto [item, is_in_first, is_in_second] = union_[i];
            const std::size_t is_exclusive = is_in_first ^ is_in_second;
            const std::size_t is_selected =
                is_exclusive &
                static_cast<std::size_t>(rng.draw_below(remaining_count) < needed_count);
            *first_end = *second_end = item;
            first_end += 1 - is_exclusive + is_selected;
            second_end += 1 - is_selected;
            remaining_count -= is_exclusive;
            needed_count -= is_selected;
            inherited_count += is_selected & is_in_first;
        }
        caller_rng = rng;
        return 2 * inherited_count >= parent_distance;
    }

    // Calls visit(move) for each exchange.
    template <class Visit>
    void draw_mutation(Rng& rng, Visit visit) const {
        move_count_distribution_.repeat_randomly(rng, [&](std::size_t /*i*/) {
            BatchedRandomDraws draws(rng);
            const std::uint32_t position = draws.draw_below(k_);
            visit(Move{position, draws.draw_below(space_.item_count() - k_)});
        });
    }

    const Subsets& space_;
    std::size_t k_;
    double crossover_rate_;
    DiscreteDistribution move_count_distribution_;
    std::vector<UnionItem> union_;
    // The children before mutation. Each has one extra item, for the branch-free filter.
    std::vector<Value> first_members_;
    std::vector<Value> second_members_;
};

}  // namespace ela::detail
