// A naive implementation of the crossover of permutations.
#pragma once

#include <algorithm>
#include <cstddef>

// Positions `first` to `last`, inclusive, come from `segment_parent`, and the other values follow
// their order in `order_parent`.
template <class Permutation>
Permutation apply_crossover(const Permutation& segment_parent, const Permutation& order_parent,
                            std::ptrdiff_t first, std::ptrdiff_t last) {
    Permutation offspring = order_parent;
    for (std::ptrdiff_t i = first; i <= last; ++i)
        offspring.erase(std::find(offspring.begin(), offspring.end(), segment_parent.begin()[i]));
    offspring.insert(offspring.begin() + first, segment_parent.begin() + first,
                     segment_parent.begin() + last + 1);
    return offspring;
}
