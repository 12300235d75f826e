// The parameters and the initial population of the population-based algorithms.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ela/algorithms/feasibility_search.hpp"
#include "ela/algorithms/run/algorithm_descriptor.hpp"
#include "ela/spaces/variation/factory.hpp"

namespace ela::detail {

inline constexpr std::size_t max_population_size = 10'000;

struct PopulationConfig {
    std::size_t size;
    VariationRates rates;

    PopulationConfig(const AlgorithmSettings& settings, const Problem& problem)
        : size(settings.get_integer("population")),
          rates{settings.find_value("crossover"), settings.find_value("mutation")} {
        require_memory("a population", size, 2 * problem.record_bytes());
    }
};

// Returns the parameters that PopulationConfig reads, followed by `extra_parameters`.
inline std::vector<AlgorithmParameter> list_population_parameters(
    std::vector<AlgorithmParameter> extra_parameters = {},
    std::size_t max_size = max_population_size) {
    extra_parameters.insert(
        extra_parameters.begin(),
        {AlgorithmParameter::make_integer("population", 100, 2, static_cast<double>(max_size)),
         AlgorithmParameter::make_real("crossover", std::nullopt, 0, 1),
         AlgorithmParameter::make_real("mutation", std::nullopt, 0, 1)});
    return extra_parameters;
}

// The number of earlier solutions that a resumed run puts into a population of `size`: its feasible
// initial solutions or, if it has none, its least-violating ones.
inline std::size_t count_reused_solutions(const RunContext& run, std::size_t size) {
    const std::size_t feasible_count = run.count_initial_solutions();
    return std::min(size, feasible_count > 0 ? feasible_count : run.get_infeasible_pool().size());
}

// For a population without a feasible member. Takes an initial solution of the run or searches for
// a feasible one, and copies the result, feasible or not, to every second row. Generations need
// several times as many evaluations to reach a distant feasible region; the other rows keep the
// diversity with which they can leave a local minimum.
inline void seed_infeasible_population(RunContext& run, std::size_t size, Records& records,
                                       double* objectives, double* violations) {
    const Problem& problem = run.problem;
    const auto report_population = [&](std::size_t /*count*/, SolutionArchive& archive) {
        if (run.get_outcome(0).is_feasible()) archive.insert_solution(records[0], objectives);
    };
    const std::uint64_t max_stagnation = std::min<std::uint64_t>(
        10 * problem.space().neighbourhood_size(), max_uncharged_streak / 10);
    bool is_feasible = run.count_initial_solutions() > 0;
    if (is_feasible) {
        run.copy_initial_solution(0, records[0], objectives);
    } else if (run.get_infeasible_pool().size() == 0) {
        return;  // all evaluations have failed
    } else {
        is_feasible =
            find_feasible_solution(run, *make_variation(problem.space()), records[0], objectives,
                                   ResultInPopulation{report_population}, max_stagnation);
    }
    if (!run.has_budget()) return;
    if (!is_feasible) run.copy_infeasible_solution(0, records[0], objectives);
    violations[0] = is_feasible ? 0 : run.get_infeasible_pool()[0].violation;
    for (std::size_t i = 2; i < size; i += 2) {
        std::copy_n(records[0], problem.record_bytes(), records[i]);
        std::copy_n(objectives, problem.m(), objectives + i * problem.m());
        violations[i] = violations[0];
    }
}

// Writes `size` evaluated solutions to `records`, `objectives` and `violations`, and returns
// whether any budget remains. The solutions are random, except for the reused ones at the end.
inline bool initialise_population(RunContext& run, std::size_t size, Records& records,
                                  double* objectives, double* violations) {
    const std::size_t random_count = size - count_reused_solutions(run, size);
    const std::size_t m = run.problem.m();
    for (std::size_t i = random_count; i < size; ++i) {
        if (run.count_initial_solutions() > 0) {
            run.copy_initial_solution(i - random_count, records[i], objectives + i * m);
            violations[i] = 0;
        } else {
            run.copy_infeasible_solution(i - random_count, records[i], objectives + i * m);
            violations[i] = run.get_infeasible_pool()[i - random_count].violation;
        }
    }

    const auto report_population = [&](std::size_t evaluated_count, SolutionArchive& archive) {
        for (std::size_t i = 0; i < evaluated_count; ++i) {
            if (run.get_outcome(i).is_feasible())
                archive.insert_solution(records[i], objectives + i * m);
        }
    };
    const std::size_t count = run.clamp_to_budget(random_count);
    run.sample_solutions(records, count);
    run.evaluate_batch(RecordBatch{records[0], objectives}, count,
                       ResultInPopulation{report_population});
    for (std::size_t i = 0; i < count; ++i) violations[i] = run.get_outcome(i).violation;
    if (run.has_budget() && *std::min_element(violations, violations + size) > 0)
        seed_infeasible_population(run, size, records, objectives, violations);
    return run.has_budget();
}

}  // namespace ela::detail
