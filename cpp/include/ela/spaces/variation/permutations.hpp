// Variation of permutations: two-point crossover (default rate 0.95), and then one random swap per
// child (default rate 0.2). With the insertion neighbourhood, an insertion replaces the swap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/spaces/permutations.hpp"
#include "ela/spaces/permutations_avx512.hpp"
#include "ela/spaces/variation.hpp"
#include "ela/spaces/variation/distributions.hpp"
#include "ela/spaces/variation/order_crossover.hpp"

namespace ela::detail {

class PermutationVariation final : public Variation {
public:
    PermutationVariation(const Permutations& space, const VariationRates& rates)
        : n_(space.n()),
          solution_bytes_(space.solution_bytes()),
          has_insertions_(space.neighbourhood() == Permutations::Neighbourhood::insertion),
          crossover_rate_(rates.crossover.value_or(0.95)),
          mutation_rate_(rates.mutation.value_or(0.2)),
          crossover_(n_) {}

    bool recombine_and_mutate(const std::byte* first_parent, const std::byte* second_parent,
                              std::byte* first_child, std::byte* second_child, Rng& rng) override {
        Move segment = draw_positions(rng);
        // Without crossover, a child inherits the entire permutation.
        if (!rng.draw_bernoulli(crossover_rate_)) segment = {0, static_cast<std::uint32_t>(n_ - 1)};
        write_child(first_parent, second_parent, segment, first_child, rng);
        if (second_child != nullptr)
            write_child(second_parent, first_parent, segment, second_child, rng);
        const Value* child = get_values(first_child);
        return count_differences(child, Values(first_parent, n_).data(), n_) <=
               count_differences(child, Values(second_parent, n_).data(), n_);
    }

    // The number of moves is Poisson-distributed with mean 1.
    void draw_moves(std::vector<Move>& moves, Rng& rng) override {
        moves.clear();
        move_count_distribution_.repeat_randomly(
            rng, [&](std::size_t /*i*/) { moves.push_back(draw_move(rng)); });
    }

private:
    // Two distinct positions, in ascending order.
    Move draw_positions(Rng& rng) const {
        const auto [i, j] = draw_distinct_pair(n_, rng);
        return {std::min(i, j), std::max(i, j)};
    }

    Move draw_move(Rng& rng) const {
        if (!has_insertions_) return draw_positions(rng);
        BatchedRandomDraws draws(rng);
        const std::uint32_t row = draws.draw_below(n_ - 1);
        return Permutations::make_insertion(row, draws.draw_below(n_ - 1));
    }

    void write_child(const std::byte* segment_parent, const std::byte* order_parent, Move segment,
                     std::byte* genes, Rng& rng) {
        const Move move = rng.draw_bernoulli(mutation_rate_) ? draw_move(rng) : Move{0, 0};
        // The last word includes the padding.
        const std::size_t last_word = solution_bytes_ - 8;
        std::copy_n(segment_parent + last_word, 8, genes + last_word);
        Value* child = get_values(genes);
        crossover_.write_child(Values(segment_parent, n_).data(), Values(order_parent, n_).data(),
                               segment, child);
        if (has_insertions_) {
            replace_and_shift(child, move.first, move.second, child[move.first]);
        } else {
            std::swap(child[move.first], child[move.second]);
        }
    }

    std::size_t n_;
    std::size_t solution_bytes_;
    bool has_insertions_;
    double crossover_rate_;
    double mutation_rate_;
    DiscreteDistribution move_count_distribution_ = DiscreteDistribution::make_unit_poisson();
    OrderCrossover crossover_;
};

}  // namespace ela::detail
