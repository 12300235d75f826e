// Sampling, which specifies the solutions to evaluate for features, and the rules that turn it
// into a walk length and a number of neighbours.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/points.hpp"
#include "ela/problems/problem.hpp"

namespace ela {

namespace detail {

// A measure that is supplied at run time. It gets the five statistics of a built-in measure.
struct CustomMeasure {
    // A feasible point of a walk with at least one feasible neighbour. Objectives are maximised.
    struct Input {
        std::size_t walk;
        std::size_t step;
        const double* objectives;
        Points neighbours;  // the feasible ones
        double* value;      // output; NaN if the measure is undefined
    };

    std::string name;
    // Called with batches of points, in the order of the walks, on the thread that began the call.
    std::function<void(const Problem&, const std::vector<Input>&)> measure_points;
};

}  // namespace detail

// An enumeration of the search space, random walks or adaptive walks. An adaptive walk moves to a
// random dominating neighbour until there is none. Fields that are not set are derived from the
// others and from the problem, as docs/features.md describes.
struct Sampling {
    enum class Kind : std::uint8_t { enumeration, random_walk, adaptive_walk };

    static constexpr std::size_t default_evaluations = 5000;  // per random walk
    static constexpr std::size_t default_length = 100;
    static constexpr std::size_t default_adaptive_walks = 100;
    static constexpr std::size_t max_length = 10'000'000;
    // A walk with a budget is at most this many times as long as if every solution were charged.
    static constexpr std::size_t max_extension_factor = 100;
    static constexpr std::size_t max_walks = 10'000'000;

    Kind kind = Kind::random_walk;
    std::size_t walks = 1;                   // the number of walks
    std::optional<std::size_t> length;       // the number of steps of a random walk
    std::optional<double> share;             // the fraction of each neighbourhood to evaluate
    std::optional<std::size_t> neighbours;   // the same as a number; excludes `share`
    std::optional<std::size_t> evaluations;  // the budget of all random walks together
    // The features to compute: names of measures, families, columns or papers. "all" is the
    // default features, and so is an empty list.
    std::vector<std::string> measures;
    // Whether each feature of a walk is followed by its standard error, `{feature}_se`.
    bool standard_errors = false;
    // Further measures for a walk, which `measures` selects by name like the built-in ones.
    std::vector<detail::CustomMeasure> custom_measures;

    // Evaluates every solution, for the global features.
    static Sampling enumeration() {
        Sampling sampling;
        sampling.kind = Kind::enumeration;
        return sampling;
    }

    // One random walk that visits step_count + 1 solutions.
    static Sampling random_walk(std::size_t step_count) {
        Sampling sampling;
        sampling.length = step_count;
        return sampling;
    }

    // `walk_count` adaptive walks, each from a random solution.
    static Sampling adaptive_walk(std::size_t walk_count = default_adaptive_walks) {
        Sampling sampling;
        sampling.kind = Kind::adaptive_walk;
        sampling.walks = walk_count;
        return sampling;
    }

    // Throws InputError if a field is out of range, or if two fields conflict.
    void validate() const {
        detail::require_range("walks", walks, std::size_t{1}, max_walks);
        if (length) detail::require_range("length", *length, std::size_t{1}, max_length);
        if (share && !(*share > 0 && *share <= 1))
            detail::throw_input_error("share must be above 0 and at most 1, got ", *share);
        if (neighbours && *neighbours == 0)
            detail::throw_input_error("neighbours must be at least 1, got 0");
        if (share && neighbours) detail::throw_input_error("give share or neighbours, not both");
        if (standard_errors && kind == Kind::adaptive_walk && walks == 1)
            detail::throw_input_error("standard errors need at least 2 adaptive walks, got 1");
    }
};

namespace detail {

inline void require_walk(const Sampling& sampling) {
    if (sampling.kind == Sampling::Kind::enumeration)
        throw_input_error("expected a random or an adaptive walk, got an enumeration");
}

// The sizes of a walk on one search space.
struct WalkShape {
    std::size_t length = 0;           // steps of a random walk; 0 for an adaptive walk
    std::size_t neighbour_count = 0;  // evaluated at each point; 0 if no measure needs them
    // In a space that is not regular, neighbour_count is an estimate, and this is the bound.
    std::size_t max_neighbour_count = 0;
    // Whether the budget determined `length`. The walk then continues until it has spent the
    // evaluations of that length, which takes longer if some are not charged or do not exist.
    bool is_budgeted = false;

    [[nodiscard]] std::size_t get_max_length() const {
        if (!is_budgeted) return length;
        return std::min((length + 1) * Sampling::max_extension_factor - 1, Sampling::max_length);
    }
};

// The number of neighbours that a `share` of a neighbourhood has: at least 1.
inline std::size_t apply_share(double share, std::size_t neighbourhood_size) {
    const double rounded_count = std::nearbyint(share * static_cast<double>(neighbourhood_size));
    return std::max<std::size_t>(1, static_cast<std::size_t>(rounded_count));
}

// The evaluations of one walk of `length` steps: its start, and then the neighbours of each point,
// which include the next point. Without neighbours, each step takes one evaluation.
inline double count_walk_evaluations(double length, std::size_t neighbour_count) {
    return 1 +
           (neighbour_count == 0 ? length : (length + 1) * static_cast<double>(neighbour_count));
}

// The number of points for a random walk with this budget: max(2, √evaluations / 4). Few points
// with many neighbours give the most predictive features, because successive points then have
// sampled moves in common. docs/features.md has the measurements.
inline std::size_t choose_point_count(std::size_t evaluations) {
    return std::max<std::size_t>(
        2,
        static_cast<std::size_t>(std::nearbyint(std::sqrt(static_cast<double>(evaluations)) / 4)));
}

// Resolves the fields of `sampling` that are not set. Throws InputError if it is invalid or its
// budget is too small. `needs_neighbours` is whether any selected measure reads the neighbours.
inline WalkShape compute_walk_shape(const Sampling& sampling, const Space& space,
                                    bool needs_neighbours) {
    sampling.validate();
    const std::size_t neighbourhood_size = space.neighbourhood_size();
    const bool is_adaptive = sampling.kind == Sampling::Kind::adaptive_walk;
    const bool has_truncation = sampling.share || sampling.neighbours;
    const std::size_t max_neighbour_count =
        is_adaptive || needs_neighbours ? sampling.neighbours.value_or(SIZE_MAX) : 0;
    std::size_t neighbour_count =
        std::min(max_neighbour_count, apply_share(sampling.share.value_or(1), neighbourhood_size));
    if (is_adaptive) return {0, neighbour_count, max_neighbour_count};
    if (!sampling.evaluations && (sampling.length || has_truncation)) {
        return {sampling.length.value_or(Sampling::default_length), neighbour_count,
                max_neighbour_count};
    }

    // The default budget of a walk is capped at the size of the space, but is at least 100.
    const auto default_budget = static_cast<std::size_t>(
        std::clamp<double>(space.size(), 100, Sampling::default_evaluations));
    const std::size_t budget = sampling.evaluations.value_or(default_budget * sampling.walks);
    // The budget of one walk, after the evaluation of its start.
    const std::size_t step_budget = std::max<std::size_t>(budget / sampling.walks, 1) - 1;
    const std::size_t min_length = sampling.length.value_or(1);
    const std::size_t point_count =
        sampling.length || has_truncation ? min_length + 1 : choose_point_count(step_budget);
    if (needs_neighbours && !has_truncation)
        neighbour_count = std::clamp<std::size_t>(step_budget / point_count, 1, neighbourhood_size);
    const double min_evaluations =
        static_cast<double>(sampling.walks) *
        count_walk_evaluations(static_cast<double>(min_length), neighbour_count);
    if (min_evaluations > static_cast<double>(budget)) {
        throw_input_error("evaluations must be at least ", min_evaluations,
                          " for this sampling, got ", budget);
    }
    const std::size_t max_affordable_length =
        neighbour_count == 0 ? step_budget : step_budget / neighbour_count - 1;
    const std::size_t length =
        sampling.length.value_or(std::min(max_affordable_length, Sampling::max_length));
    const std::size_t usable_budget =
        sampling.length ? step_budget : (length + 1) * neighbour_count;
    const std::size_t max_per_point = std::max(neighbour_count, usable_budget / point_count);
    return {length, neighbour_count, std::min(max_neighbour_count, max_per_point),
            /*is_budgeted=*/!sampling.length};
}

// The evaluations of all walks, on a space of n variables, if all are charged. It is exact for
// random walks on a regular space, and a heuristic for adaptive walks, whose length is not known.
inline double estimate_evaluations(const Sampling& sampling, WalkShape shape, std::size_t n) {
    const bool is_adaptive = sampling.kind == Sampling::Kind::adaptive_walk;
    const double length = is_adaptive
                              ? static_cast<double>(std::min(n, 4 * shape.neighbour_count)) / 4
                              : static_cast<double>(shape.length);
    return static_cast<double>(sampling.walks) *
           count_walk_evaluations(length, shape.neighbour_count);
}

}  // namespace detail
}  // namespace ela
