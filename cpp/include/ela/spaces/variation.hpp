// The interface of crossover and mutation. variation/ has the implementation for each space, and
// make_variation in variation/factory.hpp selects it.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ela/core/random.hpp"
#include "ela/spaces/space.hpp"

namespace ela::detail {

// Probabilities. One that is not set takes the default of the space.
struct VariationRates {
    std::optional<double> crossover;
    std::optional<double> mutation;
};

// A Variation holds scratch memory, so each run needs a separate object.
class Variation {
public:
    virtual ~Variation() = default;

    // Writes the genes of two children, or of one if `second_child` is null. Returns true if
    // `first_child` is at least as similar to `first_parent` as to `second_parent`; `second_child`
    // is similar to the other parent. The similar parent is the base for incremental evaluation.
    virtual bool recombine_and_mutate(const std::byte* first_parent, const std::byte* second_parent,
                                      std::byte* first_child, std::byte* second_child,
                                      Rng& rng) = 0;

    // Replaces `moves` by a random mutation, to be applied in order. It can reach any solution,
    // and is often empty.
    virtual void draw_moves(std::vector<Move>& moves, Rng& rng) = 0;
};

}  // namespace ela::detail
