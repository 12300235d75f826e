// Checks that incremental evaluation equals full evaluation. Used by the tests and the fuzz target.
#pragma once

#include <cstddef>
#include <cstring>
#include <utility>
#include <vector>

#include "ela/core/random.hpp"
#include "ela/problems/problem.hpp"

// Takes a random walk of `step_count` steps. Each step evaluates three neighbours, moves to the
// first, and then moves to an offspring whose distance grows with the step. Returns whether all
// these objectives equal those of a full evaluation, bit for bit.
inline bool is_delta_evaluation_exact(const ela::Problem& problem, std::size_t step_count) {
    const ela::Space& space = problem.space();
    const std::size_t m = problem.m();
    ela::Rng rng(step_count);
    ela::detail::Records records(problem, 3);
    std::byte* current = records[0];
    std::byte* next = records[1];
    std::vector<double> objectives(m);
    const auto draw_move = [&] {
        return space.get_move(rng.draw_below(space.neighbourhood_size()));
    };
    const auto matches_full_evaluation = [&](const std::byte* genes, const double* actual) {
        std::vector<double> expected(m);
        std::memcpy(records[2], genes, space.solution_bytes());
        problem.evaluate(records[2], 1, expected.data());
        return std::memcmp(expected.data(), actual, m * sizeof(double)) == 0;
    };
    space.sample_solution(current, rng);
    problem.evaluate(current, 1, objectives.data());
    for (std::size_t step = 0; step < step_count; ++step) {
        const std::vector<ela::Move> moves{draw_move(), draw_move(), draw_move()};
        std::vector<double> neighbour_objectives(moves.size() * m);
        problem.evaluate_moves(current, objectives.data(), moves.data(), moves.size(),
                               neighbour_objectives.data());
        for (std::size_t i = 0; i < moves.size(); ++i) {
            std::memcpy(next, current, space.solution_bytes());
            space.apply_move(next, moves[i]);
            if (!matches_full_evaluation(next, &neighbour_objectives[i * m])) return false;
        }
        problem.apply_move(current, moves[0]);

        std::memcpy(next, current, space.solution_bytes());
        const std::size_t move_count =
            step * step * space.n() / (step_count * step_count) + step % 3;
        for (std::size_t i = 0; i < move_count; ++i) space.apply_move(next, draw_move());
        const ela::Child offspring{next, objectives.data(), current, neighbour_objectives.data()};
        problem.evaluate_offspring(&offspring, 1);
        if (!matches_full_evaluation(next, objectives.data())) return false;
        std::swap(current, next);
    }
    return true;
}
