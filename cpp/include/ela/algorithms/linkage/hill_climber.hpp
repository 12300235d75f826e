// First-improvement hill climbing of a ScalarSearch's current solution.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ela/algorithms/linkage/scalar_search.hpp"

namespace ela::detail::linkage {

class HillClimber {
public:
    enum class Termination : std::uint8_t { single_pass, local_optimum };

    HillClimber(RunContext& run, const Encoding& encoding, ScalarSearch& search)
        : run_(run), encoding_(encoding), search_(search) {}

    void improve_solution(Termination termination) {
        encoding_.draw_moves(moves_, run_.rng);
        std::size_t index = 0;
        for (std::size_t failure_count = 0; failure_count < moves_.size() && run_.has_budget();) {
            const std::uint64_t improvement_count = search_.get_improvement_count();
            search_.propose_move(moves_[index]);
            if (++failure_count == moves_.size()) search_.flush_candidates();
            if (search_.get_improvement_count() > improvement_count) failure_count = 0;
            if (++index < moves_.size()) continue;
            if (termination == Termination::single_pass) break;
            index = 0;
        }
        search_.flush_candidates();
        if (search_.has_seen_violation() && search_.get_fitness().violation == 0) try_move_pairs();
    }

private:
    static constexpr int tournament_size = 4;

    // At a constraint's boundary, an improvement often takes two moves: one that is infeasible by
    // itself, and a feasible one that loses little. The last pass has evaluated both kinds.
    void try_move_pairs() {
        classify_moves();
        std::size_t failure_count = 0;
        while (failure_count++ < infeasible_moves_.size() && !feasible_moves_.empty() &&
               run_.has_budget()) {
            const std::size_t first = run_.rng.draw_below(infeasible_moves_.size());
            const std::size_t second = select_by_tournament(
                feasible_moves_.size(), tournament_size, run_.rng,
                [&](std::size_t i) { return Fitness{0, feasible_moves_[i].first}; });
            const std::uint64_t improvement_count = search_.get_improvement_count();
            search_.propose_move_pair(infeasible_moves_[first], feasible_moves_[second].second);
            if (search_.get_improvement_count() == improvement_count) continue;
            failure_count = 0;
            infeasible_moves_[first] = infeasible_moves_.back();
            infeasible_moves_.pop_back();
            feasible_moves_[second] = feasible_moves_.back();
            feasible_moves_.pop_back();
        }
        search_.flush_candidates();
    }

    // Leaves out the moves whose result is unknown, or a failed evaluation.
    void classify_moves() {
        infeasible_moves_.clear();
        feasible_moves_.clear();
        for (std::size_t i = 0; i < moves_.size() && run_.has_budget(); ++i) {
            if (i % 1024 == 1023) run_.get_context().check_interrupt();
            const std::optional<Fitness> fitness = search_.find_neighbour_fitness(moves_[i]);
            if (!fitness || fitness->violation == infinity) continue;
            if (fitness->violation > 0) {
                infeasible_moves_.push_back(moves_[i]);
            } else {
                feasible_moves_.emplace_back(fitness->score, moves_[i]);
            }
        }
    }

    RunContext& run_;
    const Encoding& encoding_;
    ScalarSearch& search_;
    std::vector<Move> moves_;
    std::vector<Move> infeasible_moves_;
    std::vector<std::pair<double, Move>> feasible_moves_;  // with the neighbours' scores
};

}  // namespace ela::detail::linkage
