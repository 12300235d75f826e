// Selects the crossover and mutation operators of a search space.
#pragma once

#include <memory>

#include "ela/core/error.hpp"
#include "ela/spaces/variation/permutations.hpp"
#include "ela/spaces/variation/subsets.hpp"
#include "ela/spaces/variation/vectors.hpp"

namespace ela::detail {

// `space` must outlive the result.
inline std::unique_ptr<Variation> make_variation(const Space& space,
                                                 const VariationRates& rates = {}) {
    const Space* base = &space.get_base_space();
    if (const auto* bits = dynamic_cast<const BitStrings*>(base))
        return std::make_unique<VectorVariation<BitStrings>>(*bits, rates);
    if (const auto* integers = dynamic_cast<const Integers*>(base))
        return std::make_unique<VectorVariation<Integers>>(*integers, rates);
    if (const auto* permutations = dynamic_cast<const Permutations*>(base))
        return std::make_unique<PermutationVariation>(*permutations, rates);
    if (const auto* subsets = dynamic_cast<const Subsets*>(base))
        return std::make_unique<SubsetVariation>(*subsets, rates);
    throw_input_error("there is no crossover or mutation for ", space.describe());
}

}  // namespace ela::detail
