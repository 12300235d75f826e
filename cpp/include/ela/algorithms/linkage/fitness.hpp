// The order of solutions within one iteration: by violation, and then by a weighted sum.
#pragma once

#include <cstddef>
#include <vector>

#include "ela/core/random.hpp"

namespace ela::detail::linkage {

struct Fitness {
    double violation = 0;
    double score = 0;  // 0 if infeasible

    [[nodiscard]] bool is_better_than(const Fitness& other) const {
        // Bitwise operators avoid unpredictable branches.
        return (int{violation < other.violation} |
                (int{violation == other.violation} & int{score > other.score})) != 0;
    }
};

struct WeightedSum {
    std::vector<double> weights;
    std::vector<double> origin;  // subtracted first, so that a large offset costs no precision

    [[nodiscard]] Fitness compute_fitness(double violation, const double* objectives) const {
        double score = 0;
        // The difference of two halves cannot overflow.
        for (std::size_t j = 0; violation == 0 && j < weights.size(); ++j)
            score += weights[j] * (objectives[j] / 2 - origin[j] / 2);
        return {violation, score};
    }
};

// Returns the best of `tournament_size` random indices below `count`, by get_fitness(index).
template <class GetFitness>
std::size_t select_by_tournament(std::size_t count, int tournament_size, Rng& rng,
                                 GetFitness get_fitness) {
    std::size_t best = rng.draw_below(count);
    for (int k = 1; k < tournament_size; ++k) {
        const std::size_t other = rng.draw_below(count);
        best += (other - best) * std::size_t{get_fitness(other).is_better_than(get_fitness(best))};
    }
    return best;
}

}  // namespace ela::detail::linkage
