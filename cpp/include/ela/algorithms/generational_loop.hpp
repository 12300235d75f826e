// The (μ + μ) loop of NSGA-II and IBEA. Each generation picks parents by binary tournaments,
// generates μ offspring, and selects μ survivors among the parents and the offspring.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "ela/algorithms/constrained_survival.hpp"
#include "ela/algorithms/population.hpp"
#include "ela/spaces/variation/factory.hpp"

namespace ela::detail {

// `Survival` is the algorithm's selection rule. It sees feasible solutions only, and has these
// members:
//
//     static constexpr size_t offspring_per_mating;  // 1 or 2
//     // If true, every member enters a tournament before any enters a second one.
//     static constexpr bool samples_without_replacement;
//     // Returns the surviving rows, ascending. The result depends only on the arguments.
//     const std::vector<uint32_t>& select_survivors(Points, size_t survivor_count, const Context&);
//     // Whether survivor a wins a tournament against b; both are indices into the last result.
//     bool is_better(size_t a, size_t b) const;
template <class Survival>
class GenerationalLoop {
public:
    GenerationalLoop(RunContext& run, const PopulationConfig& config, Survival survival)
        : run_(run),
          m_(run.problem.m()),
          size_(config.size),
          survival_(std::move(survival)),
          variation_(make_variation(run.problem.space(), config.rates)),
          storage_(run.problem, 2 * size_ + 1),
          objectives_((2 * size_ + 1) * m_),
          violations_(2 * size_),
          offspring_(size_ + 1),
          tournament_pool_(size_) {
        std::iota(tournament_pool_.begin(), tournament_pool_.end(), 0U);
        for (std::size_t i = 0; i < storage_.size(); ++i) records_.push_back(storage_[i]);
    }

    void run() {
        if (!initialise_population(run_, size_, storage_, objectives_.data(), violations_.data()))
            return;
        select_survivors(0);  // prepares the first tournaments
        const auto report_population = [&](std::size_t offspring_count, SolutionArchive& archive) {
            for (const std::uint32_t row : select_survivors(offspring_count)) {
                if (violations_[row] == 0)
                    archive.insert_solution(records_[row], get_objectives(row));
            }
        };
        for (;;) {
            const std::size_t count = run_.clamp_to_budget(size_);
            if (survival_.has_infeasible_survivor()) {
                generate_offspring(count, survival_);
            } else {
                generate_offspring(count, survival_.get_inner());
            }
            run_.evaluate_batch(OffspringBatch{offspring_.data()}, count,
                                ResultInPopulation{report_population});
            if (!run_.has_budget()) return;
            move_to_parent_rows(select_survivors(count));
        }
    }

private:
    double* get_objectives(std::size_t row) { return &objectives_[row * m_]; }

    // Selects among the parents and the first `offspring_count` offspring.
    const std::vector<std::uint32_t>& select_survivors(std::size_t offspring_count) {
        const bool has_outcomes = run_.problem.has_outcomes();
        for (std::size_t i = 0; has_outcomes && i < offspring_count; ++i)
            violations_[size_ + i] = run_.get_outcome(i).violation;
        return survival_.select_survivors(Points(objectives_.data(), size_ + offspring_count, m_),
                                          has_outcomes ? violations_.data() : nullptr, size_,
                                          run_.get_context());
    }

    std::pair<std::uint32_t, std::uint32_t> draw_tournament_pair() {
        if (!Survival::samples_without_replacement) return draw_distinct_pair(size_, run_.rng);
        if (undrawn_count_ < 2) undrawn_count_ = size_;
        const auto [i, j] = draw_distinct_pair(undrawn_count_, run_.rng);
        const std::pair pair(tournament_pool_[i], tournament_pool_[j]);
        std::swap(tournament_pool_[i], tournament_pool_[--undrawn_count_]);
        const std::size_t j_after_swap = j == undrawn_count_ ? i : j;
        std::swap(tournament_pool_[j_after_swap], tournament_pool_[--undrawn_count_]);
        return pair;
    }

    // Returns the winner's row, without a branch. The pair's order is random, and so breaks a tie.
    template <class Comparator>
    std::size_t run_tournament(const Comparator& comparator) {
        const auto [a, b] = draw_tournament_pair();
        return a ^ ((a ^ b) & -static_cast<std::uint32_t>(comparator.is_better(b, a)));
    }

    template <class Comparator>
    void generate_offspring(std::size_t count, const Comparator& comparator) {
        for (std::size_t i = 0; i < count; i += Survival::offspring_per_mating) {
            const std::size_t parents[2] = {run_tournament(comparator), run_tournament(comparator)};
            const std::size_t row = size_ + i;
            const bool is_closer_to_first = variation_->recombine_and_mutate(
                records_[parents[0]], records_[parents[1]], records_[row],
                Survival::offspring_per_mating > 1 ? records_[row + 1] : nullptr, run_.rng);
            // Delta evaluation starts from the closer parent, which differs for the two offspring.
            for (std::size_t k = 0; k < Survival::offspring_per_mating; ++k) {
                const std::size_t parent =
                    parents[k ^ static_cast<std::size_t>(!is_closer_to_first)];
                offspring_[i + k] = {records_[row + k], get_objectives(row + k), records_[parent],
                                     get_objectives(parent)};
            }
        }
    }

    // Swaps record pointers, so the next offspring reuse the records of the discarded solutions.
    void move_to_parent_rows(const std::vector<std::uint32_t>& survivors) {
        with_fixed_width(m_, [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            for (std::size_t i = 0; i < size_; ++i) {
                std::swap(records_[i], records_[survivors[i]]);
                for (std::size_t j = 0; j < m; ++j)
                    objectives_[i * m + j] = objectives_[survivors[i] * m + j];
            }
        });
        if (!run_.problem.has_outcomes()) return;
        for (std::size_t i = 0; i < size_; ++i) violations_[i] = violations_[survivors[i]];
    }

    RunContext& run_;
    std::size_t m_;
    std::size_t size_;  // μ
    ConstrainedSurvival<Survival> survival_;
    std::unique_ptr<Variation> variation_;
    Records storage_;
    // By row: μ parents, μ offspring, and a row for the unused second offspring if μ is odd.
    std::vector<std::byte*> records_;
    std::vector<double> objectives_;
    std::vector<double> violations_;
    std::vector<Child> offspring_;
    std::vector<std::uint32_t> tournament_pool_;  // parent rows; the undrawn ones come first
    std::size_t undrawn_count_ = 0;
};

}  // namespace ela::detail
