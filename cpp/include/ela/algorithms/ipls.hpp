// Iterated Pareto local search. It evaluates the neighbourhood of each member of a working archive
// until all members are visited. It then restarts with an empty working archive, from a perturbed
// member of the global archive, which holds the non-dominated solutions of the entire run.
// Both archives hold feasible solutions; an infeasible start first descends on its violation.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ela/algorithms/feasibility_search.hpp"
#include "ela/algorithms/move_list.hpp"
#include "ela/algorithms/run/algorithm_descriptor.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

class Ipls {
public:
    // `perturbation_size` is the number of distinct random moves applied at a restart.
    Ipls(RunContext& run, std::size_t perturbation_size)
        : run_(run),
          problem_(run.problem),
          space_(problem_.space()),
          m_(problem_.m()),
          perturbation_size_(perturbation_size),
          // For an incremental problem only the genes are stored, and a visit rebuilds the cache.
          working_archive_(
              m_, problem_.is_incremental() ? space_.solution_bytes() : problem_.record_bytes()),
          current_(problem_, 1),
          move_list_(space_),
          // A table's own moves would never leave a connected component of its rows.
          perturbation_moves_(find_listed_space(space_) != nullptr ? space_.get_base_space()
                                                                   : space_) {}

    void run() {
        for (std::size_t i = 0; i < run_.count_initial_solutions(); ++i) {
            run_.copy_initial_solution(i, current_[0], objectives_.data());
            insert_solution(objectives_.data(), nullptr);
        }
        if (run_.count_initial_solutions() == 0) {
            if (run_.get_infeasible_pool().size() > 0) {
                run_.copy_infeasible_solution(0, current_[0], objectives_.data());
                repair_start_solution(run_.get_infeasible_pool()[0].violation);
            } else {
                run_.sample_solutions(current_, 1);
                evaluate_start_solution();
            }
        }
        for (;;) {
            while (!unvisited_slots_.empty() && run_.has_budget())
                visit_neighbourhood(pop_random_unvisited());
            if (!run_.has_budget()) return;
            prepare_restart();
            evaluate_start_solution();
        }
    }

private:
    static constexpr std::size_t max_move_count = 65536;  // per batch
    static constexpr std::uint32_t visited = UINT32_MAX;

    SolutionArchive& get_result() { return global_archive_ ? *global_archive_ : working_archive_; }

    void evaluate_start_solution() {
        const auto update_archive = [&](std::size_t /*i*/) {
            insert_solution(objectives_.data(), nullptr);
        };
        run_.evaluate_batch(RecordBatch{current_[0], objectives_.data()}, 1,
                            ResultInArchive{get_result(), update_archive});
        if (const Outcome outcome = run_.get_outcome(0); !outcome.is_feasible())
            repair_start_solution(outcome.violation);
    }

    [[gnu::noinline]] void repair_start_solution(double violation) {
        descend_to_feasibility(
            run_, current_[0], objectives_.data(), violation, get_result(),
            [this](const double* objectives, Move move) { insert_solution(objectives, &move); });
    }

    void visit_neighbourhood(std::uint32_t slot) {
        std::copy_n(working_archive_[slot], working_archive_.get_stride(), current_[0]);
        if (working_archive_.get_stride() < problem_.record_bytes()) {
            problem_.evaluate(current_[0], 1, objectives_.data());  // rebuilds the cache
        } else {
            std::copy_n(working_archive_.get_points().get_objectives(slot), m_,
                        objectives_.begin());
        }
        const auto update_archive = [this](std::size_t i) {
            const double* neighbour = &neighbour_objectives_[i * m_];
            if (!weakly_dominates(objectives_.data(), neighbour, m_))
                insert_solution(neighbour, &moves_[i]);
        };
        move_list_.load_moves(current_[0]);
        const std::size_t size = move_list_.size();
        for (std::size_t first = 0; first < size && run_.has_budget(); first += max_move_count) {
            const std::size_t count = run_.clamp_to_budget(std::min(size - first, max_move_count));
            load_batch(first, count);
            run_.evaluate_batch(NeighbourBatch{current_[0], objectives_.data(), moves_.data(),
                                               neighbour_objectives_.data()},
                                count, ResultInArchive{get_result(), update_archive});
        }
    }

    // Fills moves_ with `count` moves from index `first` on, unless it already holds them.
    void load_batch(std::size_t first, std::size_t count) {
        if (move_list_.is_regular() && first_move_index_ == first && count <= moves_.size()) return;
        first_move_index_ = first;
        moves_.resize(count);
        neighbour_objectives_.resize(count * m_);
        for (std::size_t i = 0; i < count; ++i) moves_[i] = move_list_[first + i];
    }

    // Tries to archive the current solution with `move` applied, or unchanged if `move` is null.
    // The global archive would reject whatever the working archive rejects.
    [[gnu::always_inline]] void insert_solution(const double* objectives, const Move* move) {
        const std::uint32_t slot =
            working_archive_.try_insert(objectives, Archive::TiePolicy::keep);
        if (slot != Archive::rejected) store_member(slot, objectives, move);
    }

    [[gnu::noinline]] void store_member(std::uint32_t slot, const double* objectives,
                                        const Move* move) {
        std::byte* member = working_archive_[slot];
        std::copy_n(current_[0], working_archive_.get_stride(), member);
        if (move != nullptr && problem_.is_incremental()) space_.apply_move(member, *move);
        if (move != nullptr && !problem_.is_incremental()) problem_.apply_move(member, *move);
        for (const std::uint32_t evicted : working_archive_.get_points().get_evicted_slots())
            mark_visited(evicted);
        if (slot >= unvisited_indices_.size())
            unvisited_indices_.resize(std::size_t{slot} + 16, visited);
        unvisited_indices_[slot] = static_cast<std::uint32_t>(unvisited_slots_.size());
        unvisited_slots_.push_back(slot);
        if (global_archive_) global_archive_->insert_solution(member, objectives);
    }

    std::uint32_t pop_random_unvisited() {
        const std::uint32_t slot = unvisited_slots_[run_.rng.draw_below(unvisited_slots_.size())];
        mark_visited(slot);
        return slot;
    }

    // Removes `slot` from unvisited_slots_ by overwriting it with the last element.
    void mark_visited(std::uint32_t slot) {
        const std::uint32_t index = unvisited_indices_[slot];
        if (index == visited) return;
        const std::uint32_t last_slot = unvisited_slots_.back();
        unvisited_slots_[index] = last_slot;
        unvisited_indices_[last_slot] = index;
        unvisited_slots_.pop_back();
        unvisited_indices_[slot] = visited;
    }

    // Clears the working archive and sets current_ to a perturbed member of the global archive or,
    // if that is empty, to the perturbed least-violating solution. If there is neither, or if it
    // has no neighbour, current_ is random.
    void prepare_restart() {
        SolutionArchive& archive =
            global_archive_ ? *global_archive_ : global_archive_.emplace(working_archive_);
        working_archive_.clear();
        const Archive& members = archive.get_points();
        const InfeasiblePool& pool = run_.get_infeasible_pool();
        if (members.size() > 0 || pool.size() > 0) {
            std::copy_n(members.size() > 0
                            ? archive[members.get_slot(run_.rng.draw_below(members.size()))]
                            : pool[0].genes.data(),
                        space_.solution_bytes(), current_[0]);
            if (try_perturb_solution()) return run_.project_solution(current_[0]);
        }
        run_.sample_solutions(current_, 1);
    }

    // Applies random moves to current_, and returns false if it has none. In a space that is not
    // regular, each is a move of the previous one's result, and they need not be distinct.
    bool try_perturb_solution() {
        MoveList& moves = perturbation_moves_;
        const bool is_regular = moves.is_regular();
        const std::size_t count =
            is_regular ? std::min(perturbation_size_, moves.size()) : perturbation_size_;
        applied_moves_.clear();
        while (applied_moves_.size() < count) {
            moves.load_moves(current_[0]);
            if (moves.size() == 0) break;
            const std::size_t index = run_.rng.draw_below(moves.size());
            if (is_regular && std::find(applied_moves_.begin(), applied_moves_.end(), index) !=
                                  applied_moves_.end())
                continue;
            applied_moves_.push_back(index);
            space_.apply_move(current_[0], moves[index]);
        }
        return !applied_moves_.empty();
    }

    RunContext& run_;
    const Problem& problem_;
    const Space& space_;
    std::size_t m_;
    std::size_t perturbation_size_;
    SolutionArchive working_archive_;
    // Created at the first restart; until then it would equal the working archive.
    std::optional<SolutionArchive> global_archive_;
    std::vector<std::uint32_t> unvisited_slots_;    // of the working archive
    std::vector<std::uint32_t> unvisited_indices_;  // by slot: index in the above, or `visited`
    Records current_;                               // one record
    std::array<double, max_objectives> objectives_{};
    MoveList move_list_;  // of current_
    MoveList perturbation_moves_;
    std::vector<Move> moves_;                  // one batch of move_list_
    std::size_t first_move_index_ = SIZE_MAX;  // of moves_[0] in the neighbourhood
    std::vector<double> neighbour_objectives_;
    std::vector<std::size_t> applied_moves_;  // move indices of the current perturbation
};

inline AlgorithmDescriptor make_ipls_descriptor() {
    return {"ipls",
            {AlgorithmParameter::make_integer("perturbation", 3, 1, 1000)},
            [](const AlgorithmSettings& settings, const Problem&, const Context&) -> Solver {
                return [perturbation_size = settings.get_integer("perturbation")](RunContext& run) {
                    Ipls(run, perturbation_size).run();
                };
            }};
}

}  // namespace ela::detail
