// Variation of bit strings and integer vectors: one-point crossover, and then each variable takes
// another value, independently with the mutation rate. That value is uniform, except that a
// variable with steps is more likely to take a close one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/integers.hpp"
#include "ela/spaces/variation.hpp"
#include "ela/spaces/variation/bit_string_batch.hpp"
#include "ela/spaces/variation/distributions.hpp"

namespace ela::detail {

// VectorSpace is BitStrings or Integers.
template <class VectorSpace>
class VectorVariation final : public Variation {
public:
    VectorVariation(const VectorSpace& space, const VariationRates& rates)
        : space_(space),
          rates_(rates),
          n_(space.n()),
          word_count_(space.solution_bytes() / 8),
          crossover_rate_(get_vector_crossover_rate(rates)),
          variable_sampler_(n_, get_vector_mutation_rate(rates, n_)) {}

    bool recombine_and_mutate(const std::byte* first_parent, const std::byte* second_parent,
                              std::byte* first_child, std::byte* second_child, Rng& rng) override {
        if constexpr (is_binary) {
            if (next_child_index_ + 2 > batch_size) {
                if (!batch_) batch_.emplace(n_, rates_, batch_size);
                batch_->draw_batch(rng);
                next_child_index_ = 0;
            }
            const std::size_t child_index = next_child_index_;
            next_child_index_ += second_child != nullptr ? 2 : 1;
            return dispatch_width(word_count_, [=](auto /*isa*/, auto word_count) {
                if (second_child != nullptr) {
                    batch_->copy_crossover_point(child_index + 1, child_index);
                    batch_->write_offspring(word_count, child_index + 1, second_parent,
                                            first_parent, second_child);
                }
                return batch_->write_offspring(word_count, child_index, first_parent, second_parent,
                                               first_child);
            });
        } else {
            const std::size_t random_point = 1 + rng.draw_below(n_ - 1);
            const std::size_t crossover_point =
                rng.draw_bernoulli(crossover_rate_) ? random_point : n_;
            recombine_at_point(first_parent, second_parent, crossover_point, first_child);
            draw_mutation(rng, [&](Move move) { space_.apply_move(first_child, move); });
            if (second_child != nullptr) {
                recombine_at_point(second_parent, first_parent, crossover_point, second_child);
                draw_mutation(rng, [&](Move move) { space_.apply_move(second_child, move); });
            }
            return 2 * crossover_point >= n_;
        }
    }

    void draw_moves(std::vector<Move>& moves, Rng& rng) override {
        moves.clear();
        draw_mutation(rng, [&](Move move) { moves.push_back(move); });
    }

private:
    static constexpr bool is_binary = std::is_same_v<VectorSpace, BitStrings>;
    // For bit strings, the random choices of this many children are drawn at once.
    static constexpr std::size_t batch_size = 128;

    // The variables before `crossover_point` come from `prefix_parent`, the others from
    // `suffix_parent`.
    void recombine_at_point(const std::byte* prefix_parent, const std::byte* suffix_parent,
                            std::size_t crossover_point, std::byte* child) const {
        std::copy_n(suffix_parent, word_count_ * 8, child);
        std::copy_n(prefix_parent, crossover_point * sizeof(Value), child);
    }

    // Calls visit(move) for each mutated variable.
    template <class Visit>
    void draw_mutation(Rng& rng, Visit visit) {
        variable_sampler_.sample_variables(rng, [&](std::uint32_t variable) {
            if constexpr (is_binary) {
                visit(Move{variable, 0});
            } else if (const std::size_t size = space_.sizes()[variable]; size > 1) {
                visit(
                    space_.has_steps(variable)
                        ? Integers::make_step(variable, draw_step_offset(size, rng))
                        : Move{variable, static_cast<std::uint32_t>(1 + rng.draw_below(size - 1))});
            }
        });
    }

    const VectorSpace& space_;
    VariationRates rates_;
    std::size_t n_;
    std::size_t word_count_;
    double crossover_rate_;
    VariableSampler variable_sampler_;
    std::optional<BitStringBatchVariation> batch_;
    std::size_t next_child_index_ = batch_size;
};

}  // namespace ela::detail
