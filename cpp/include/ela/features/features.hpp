// The entry point of landscape analysis: computes the features of a problem.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ela/features/catalogue.hpp"
#include "ela/features/walks/walk_features.hpp"

namespace ela {
namespace detail {

// The expected number of evaluations, if all are charged. It evaluates nothing, and throws
// InputError if `sampling` is invalid for `problem`.
inline double estimate_sampling_cost(const Problem& problem, const Sampling& sampling) {
    if (sampling.kind == Sampling::Kind::enumeration) {
        select_columns(sampling, problem);
        require_enumerable(problem);
        return problem.space().size();
    }
    const bool needs_neighbours = WalkSelection(sampling, problem).needs_neighbours;
    return WalkPlan(problem, sampling, needs_neighbours, /*needs_move_keys=*/false, 0)
        .expected_evaluation_count;
}

// The global features that `sampling`, an enumeration, selects.
inline FeatureSet compute_global_features(const Problem& problem, const Sampling& sampling,
                                          const Context& context) {
    const std::vector<GlobalFeature>& registry = get_global_features();
    const std::vector<bool> selected = select_columns(sampling, problem);
    bool needs_fronts = false;
    for (std::size_t i = 0; i < registry.size(); ++i)
        needs_fronts = needs_fronts || (selected[i] && registry[i].needs_fronts);

    EnumeratedLandscape landscape(problem, needs_fronts, context);
    FeatureSet result = evaluate_global_features(landscape, selected);
    result.front = select_rows(landscape.get_points(), landscape.get_pareto_set());
    problem.flip_signs(result.front.data(), landscape.get_pareto_set().size());
    return result;
}

}  // namespace detail

// Computes the landscape features of `problem`. Throws InputError for an invalid sampling.
//
// samplings: at most one of each kind; their features are concatenated, and do not depend on the
//     other samplings. An empty list means one random walk with the default budget.
// seed: determines the walks. The result is the same for any thread count.
// context: the thread count and the interruption callback.
inline FeatureSet features(const Problem& problem, std::vector<Sampling> samplings,
                           std::uint64_t seed, const Context& context = {}) {
    if (samplings.empty()) samplings.emplace_back();
    for (auto sampling = samplings.begin(); sampling != samplings.end(); ++sampling) {
        if (std::any_of(samplings.begin(), sampling,
                        [&](const Sampling& other) { return other.kind == sampling->kind; })) {
            detail::throw_input_error("give at most one ", detail::to_string(sampling->kind),
                                      ": two would have the same columns");
        }
        // Validate now: a later sampling must not fail after an earlier one has spent evaluations.
        if (sampling != samplings.begin()) detail::estimate_sampling_cost(problem, *sampling);
    }
    FeatureSet result;
    for (const Sampling& sampling : samplings) {
        FeatureSet part = sampling.kind == Sampling::Kind::enumeration
                              ? detail::compute_global_features(problem, sampling, context)
                              : detail::compute_walk_features(problem, sampling, seed, context);
        for (std::size_t i = 0; i < part.names.size(); ++i) {
            // Use one canonical NaN, because the sign of a computed NaN depends on the processor.
            result.add_feature(std::move(part.names[i]),
                               std::isnan(part.values[i]) ? detail::not_a_number : part.values[i]);
        }
        for (std::string& note : part.notes) {
            if (std::find(result.notes.begin(), result.notes.end(), note) == result.notes.end())
                result.notes.push_back(std::move(note));
        }
        result.evaluations += part.evaluations;
        if (!part.front.empty()) result.front = std::move(part.front);
    }
    return result;
}

}  // namespace ela
