// What features need to know about the type of a search space.
#pragma once

#include <cstddef>

#include "ela/spaces/integers.hpp"
#include "ela/spaces/permutations.hpp"
#include "ela/spaces/subsets.hpp"

namespace ela::detail {

// The number of elements from which the solutions choose if they are subsets; otherwise 0.
inline std::size_t count_set_elements(const Space& space) {
    const auto* subsets = dynamic_cast<const Subsets*>(&space.get_base_space());
    return subsets == nullptr ? 0 : subsets->item_count();
}

// Whether a move's index identifies it across solutions. An exchange or an insertion does not
// qualify, because it shifts the positions to which the other moves refer.
inline bool has_stable_move_indices(const Space& space) {
    if (const auto* permutations = dynamic_cast<const Permutations*>(&space))
        return permutations->neighbourhood() != Permutations::Neighbourhood::insertion;
    return space.is_regular() && count_set_elements(space) == 0;
}

// The factor c of the feature c · mean(d²) / 4V, for the changes d in one step and the variance V.
// It is the number of variables, which gives 1 for a linear function of bits. For exchanges and
// steps, it is the value that gives 1 for a linear function with equal weights on average.
inline double compute_order_factor(const Space& space) {
    const auto n = static_cast<double>(space.n());
    if (const auto* subsets = dynamic_cast<const Subsets*>(&space))
        return 2 * n * (1 - n / static_cast<double>(subsets->item_count()));
    const auto* integers = dynamic_cast<const Integers*>(&space);
    if (integers == nullptr || integers->is_regular()) return n;
    double variance = 0;
    double move_count = 0;     // of a random solution, on average
    double squared_moves = 0;  // the sum of their squared lengths
    for (std::size_t i = 0; i < space.n(); ++i) {
        const auto size = static_cast<double>(integers->sizes()[i]);
        const double count = integers->has_steps(i) ? 2 - 2 / size : size - 1;
        variance += (size * size - 1) / 12;
        move_count += count;
        squared_moves += integers->has_steps(i) ? count : count * size * (size + 1) / 6;
    }
    return 4 * variance * move_count / squared_moves;
}

}  // namespace ela::detail
