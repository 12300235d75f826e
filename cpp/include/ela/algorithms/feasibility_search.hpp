// Searches that minimise the violation, for algorithms that otherwise see feasible solutions only.
//
// Such an algorithm starts with one of these functions, passes a ResultInArchive policy to
// RunContext::evaluate_batch, and so follows constrained domination without reading a violation.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/cyclic_order.hpp"
#include "ela/algorithms/move_list.hpp"
#include "ela/algorithms/run/run_context.hpp"
#include "ela/spaces/variation.hpp"

namespace ela::detail {

// A (1 + 1) evolutionary algorithm: mutates the run's least-violating solution, or samples a random
// one if there is none, until `record` is feasible, and then returns true. Without constraints,
// that is one random solution. `policy` receives the feasible solution, as a batch of one. The
// search also ends with the budget, or after `max_stagnation` solutions that do not lower the
// violation.
template <class ResultPolicy>
bool find_feasible_solution(RunContext& run, Variation& variation, std::byte* record,
                            double* objectives, const ResultPolicy& policy,
                            std::uint64_t max_stagnation = UINT64_MAX) {
    const Space& space = run.problem.space();
    const InfeasiblePool& pool = run.get_infeasible_pool();
    std::vector<Move> moves;
    for (std::uint64_t stagnation = 0; stagnation < max_stagnation && run.has_budget();) {
        const double least_violation = pool.size() > 0 ? pool[0].violation : infinity;
        if (pool.size() > 0) {
            std::copy(pool[0].genes.begin(), pool[0].genes.end(), record);
            variation.draw_moves(moves, run.rng);
            for (const Move move : moves) space.apply_move(record, move);
        } else {
            space.sample_solution(record, run.rng);
        }
        run.evaluate_batch(RecordBatch{record, objectives}, 1, policy);
        if (run.get_outcome(0).is_feasible()) return true;
        stagnation = run.get_outcome(0).violation < least_violation ? 0 : stagnation + 1;
    }
    return false;
}

// First-improvement descent from an evaluated `record` with these `objectives` and `violation`. It
// ends at a local minimum of the violation, with the budget, or at a feasible neighbour, for which
// it calls insert_neighbour(neighbour_objectives, move) to update the run's result, `archive`.
template <class InsertNeighbour>
void descend_to_feasibility(RunContext& run, std::byte* record, double* objectives,
                            double violation, SolutionArchive& archive,
                            InsertNeighbour insert_neighbour) {
    MoveList moves(run.problem.space());
    Move move;
    std::array<double, max_objectives> neighbour_objectives;
    const NeighbourBatch batch{record, objectives, &move, neighbour_objectives.data()};
    const ResultInArchive policy{
        archive, [&](std::size_t /*i*/) { insert_neighbour(neighbour_objectives.data(), move); }};
    // Tries the moves in a random cyclic order, and returns whether one lowers the violation.
    const auto find_improving_move = [&] {
        moves.load_moves(record);
        CyclicOrder order(moves.size(), run.rng);
        for (std::size_t k = 0; k < moves.size() && run.has_budget(); ++k) {
            move = moves[order.advance_index()];
            run.evaluate_batch(batch, 1, policy);
            if (run.get_outcome(0).violation < violation) return true;
        }
        return false;
    };
    while (violation > 0 && find_improving_move()) {
        violation = run.get_outcome(0).violation;
        run.problem.apply_move(record, move);
        std::copy_n(neighbour_objectives.begin(), run.problem.m(), objectives);
    }
}

}  // namespace ela::detail
