// G-SEMO (Laumanns et al. 2004): each step mutates a random member of an unbounded archive and
// inserts the offspring unless a member dominates it. An offspring replaces an equal member.
// Under constraints, it first minimises the violation, and then rejects infeasible offspring.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ela/algorithms/feasibility_search.hpp"
#include "ela/algorithms/run/algorithm_descriptor.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/spaces/variation/factory.hpp"

namespace ela::detail {

class Gsemo {
public:
    explicit Gsemo(RunContext& run)
        : run_(run),
          problem_(run.problem),
          m_(problem_.m()),
          variation_(make_variation(problem_.space())),
          archive_(m_, problem_.record_bytes()),
          offspring_(problem_, 1) {}

    void run() {
        initialise_archive();
        if (!problem_.is_incremental()) {
            while (run_.has_budget()) run_batch_step(draw_mutation());
        } else if (problem_.has_outcomes()) {
            while (run_.has_budget()) run_incremental_step</*HasOutcomes=*/true>(draw_mutation());
        } else {
            while (run_.has_budget()) run_incremental_step</*HasOutcomes=*/false>(draw_mutation());
        }
    }

private:
    void initialise_archive() {
        const auto insert_offspring = [&](std::size_t /*i*/) {
            archive_.insert_solution(offspring_[0], objectives_.data());
        };
        for (std::size_t i = 0; i < run_.count_initial_solutions(); ++i) {
            run_.copy_initial_solution(i, offspring_[0], objectives_.data());
            insert_offspring(i);
        }
        if (run_.count_initial_solutions() > 0) return;
        find_feasible_solution(run_, *variation_, offspring_[0], objectives_.data(),
                               ResultInArchive{archive_, insert_offspring});
    }

    // Draws moves_, and returns the slot of the parent to apply them to.
    [[gnu::always_inline]] std::uint32_t draw_mutation() {
        variation_->draw_moves(moves_, run_.rng);
        const Archive& members = archive_.get_points();
        return members.get_slot(run_.rng.draw_below(members.size()));
    }

    // Builds the offspring's genes, and evaluates and counts it through the RunContext.
    void run_batch_step(std::uint32_t parent_slot) {
        const double* parent_objectives = archive_.get_points().get_objectives(parent_slot);
        std::copy_n(archive_[parent_slot], problem_.space().solution_bytes(), offspring_[0]);
        for (const Move move : moves_) problem_.space().apply_move(offspring_[0], move);
        const Child offspring{offspring_[0], objectives_.data(), archive_[parent_slot],
                              parent_objectives};
        const auto update_archive = [&](std::size_t /*i*/) {
            const std::uint32_t slot = try_insert_offspring(parent_objectives);
            if (slot != Archive::rejected)
                std::copy_n(offspring_[0], archive_.get_stride(), archive_[slot]);
        };
        run_.evaluate_batch(OffspringBatch{&offspring}, 1,
                            ResultInArchive{archive_, update_archive});
    }

    // An offspring without moves equals its parent: it is counted but not evaluated.
    template <bool HasOutcomes>
    [[gnu::always_inline]] void run_incremental_step(std::uint32_t parent_slot) {
        Outcome outcome;
        if (!moves_.empty()) {
            if (!evaluate_moves<HasOutcomes>(parent_slot, outcome))
                return run_batch_step(parent_slot);
            if (!HasOutcomes || outcome.is_feasible()) insert_mutated_parent(parent_slot);
        }
        if constexpr (HasOutcomes) {
            run_.count_evaluation(archive_, outcome);
        } else {
            run_.count_evaluation(archive_);
        }
    }

    // Evaluates the moves one after another, and leaves the result of all but the last in
    // offspring_. Returns false at an intermediate solution without objectives to continue from.
    template <bool HasOutcomes>
    [[gnu::always_inline]] bool evaluate_moves(std::uint32_t parent_slot, Outcome& outcome) {
        Outcome* output = HasOutcomes ? &outcome : nullptr;
        problem_.evaluate_moves(archive_[parent_slot],
                                archive_.get_points().get_objectives(parent_slot), moves_.data(), 1,
                                objectives_.data(), output);
        if (moves_.size() > 1)
            std::copy_n(archive_[parent_slot], archive_.get_stride(), offspring_[0]);
        for (std::size_t i = 1; i < moves_.size(); ++i) {
            if (HasOutcomes && !outcome.is_charged) return false;
            problem_.apply_move(offspring_[0], moves_[i - 1]);
            std::copy_n(objectives_.begin(), m_, intermediate_objectives_.begin());
            problem_.evaluate_moves(offspring_[0], intermediate_objectives_.data(), &moves_[i], 1,
                                    objectives_.data(), output);
        }
        return true;
    }

    // The last move is applied to a record only if the archive accepts the offspring, so a rejected
    // single move copies nothing.
    [[gnu::always_inline]] void insert_mutated_parent(std::uint32_t parent_slot) {
        const std::uint32_t slot =
            try_insert_offspring(archive_.get_points().get_objectives(parent_slot));
        if (slot == Archive::rejected) return;
        const bool is_single_move = moves_.size() == 1;
        // The parent's bytes stay valid even if the insertion evicted it.
        if (!is_single_move || slot != parent_slot) {
            std::copy_n(is_single_move ? archive_[parent_slot] : offspring_[0],
                        archive_.get_stride(), archive_[slot]);
        }
        problem_.apply_move(archive_[slot], moves_.back());
    }

    // Inserts objectives_ and returns its slot, or Archive::rejected. Comparing with the parent
    // first rejects many offspring without searching the archive.
    std::uint32_t try_insert_offspring(const double* parent_objectives) {
        const double* objectives = objectives_.data();
        if (weakly_dominates(parent_objectives, objectives, m_) &&
            (moves_.empty() || !weakly_dominates(objectives, parent_objectives, m_)))
            return Archive::rejected;
        return archive_.try_insert(objectives, Archive::TiePolicy::replace);
    }

    RunContext& run_;
    const Problem& problem_;
    std::size_t m_;
    std::unique_ptr<Variation> variation_;
    SolutionArchive archive_;  // stores entire records
    Records offspring_;        // one record
    std::vector<Move> moves_;  // the current mutation
    std::array<double, max_objectives> objectives_{};
    std::array<double, max_objectives> intermediate_objectives_{};
};

inline AlgorithmDescriptor make_gsemo_descriptor() {
    return {"gsemo", {}, [](const AlgorithmSettings&, const Problem&, const Context&) -> Solver {
                return [](RunContext& run) { Gsemo(run).run(); };
            }};
}

}  // namespace ela::detail
