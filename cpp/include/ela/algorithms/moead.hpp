// MOEA/D (Zhang and Li 2007), and its generational variants. Each generation visits the subproblems
// in random order and generates one offspring for each. The parents and the replaced solutions come
// from a pool: the subproblem's neighbourhood with probability `delta`, otherwise all subproblems.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/algorithms/moead/population.hpp"
#include "ela/algorithms/population.hpp"
#include "ela/spaces/variation/bit_string_batch.hpp"
#include "ela/spaces/variation/factory.hpp"

namespace ela::detail {

enum class Selection : std::uint8_t {
    selfish,     // the first parent is the subproblem's current solution
    collective,  // both parents are random members of the pool
};

enum class Replacement : std::uint8_t {
    immediate,   // standard MOEA/D: each offspring replaces before the next one is generated
    selfish,     // after a generation, each subproblem considers only the offspring made for it
    collective,  // after a generation, each subproblem considers the offspring of its pool
};

class Moead {
public:
    struct Config {
        Selection selection;
        Replacement replacement;
        PopulationConfig population;
        double delta;
        std::size_t max_replacements;  // per offspring
        bool scales_objectives;
        std::shared_ptr<const MoeadWeights> weights;
    };

    Moead(RunContext& run, const Config& config)
        : run_(run),
          config_(config),
          size_(config.population.size),
          population_(*config.weights, config.max_replacements),
          records_(run.problem, 2 * size_),
          has_outcomes_(run.problem.has_outcomes()),
          evaluated_objectives_(has_outcomes_ ? 2 * size_ * run.problem.m() : 0),
          subproblem_order_(size_),
          matings_(size_),
          candidates_(size_),
          offspring_(size_),
          outcomes_(size_) {
        std::iota(subproblem_order_.begin(), subproblem_order_.end(), 0U);
        for (std::uint32_t slot = 0; slot < 2 * size_; ++slot) {
            slot_pointers_.push_back(
                {records_[slot], has_outcomes_ ? &evaluated_objectives_[slot * run.problem.m()]
                                               : population_.get_objectives(slot)});
        }
        const Space& space = run.problem.space();
        if (dynamic_cast<const BitStrings*>(&space) != nullptr) {
            bit_string_variation_.emplace(space.n(), config.population.rates, size_);
            if (run.problem.is_incremental() && run.problem.is_thread_safe())
                max_lookahead_ = max_batch_size;
        } else {
            variation_ = make_variation(space, config.population.rates);
        }
    }

    void run() {
        std::vector<double> violations(size_);
        if (!initialise_population(run_, size_, records_, slot_pointers_[0].objectives,
                                   violations.data()))
            return;
        for (std::uint32_t slot = 0; slot < size_; ++slot) {
            population_.store_solution(slot, slot_pointers_[slot].objectives, violations[slot]);
            population_.update_ideal(slot);
        }
        has_infeasible_member_ = population_.has_infeasible_member();
        if (config_.scales_objectives) scale_objectives();
        // A population that starts with infeasible members is measured again at each generation,
        // until it is feasible and varies in every objective.
        bool has_provisional_scale = config_.scales_objectives && has_infeasible_member_;
        while (const std::size_t count = run_.clamp_to_budget(size_)) {
            draw_matings();
            if (config_.replacement != Replacement::immediate) {
                run_generational(count);
            } else if (!run_.problem.is_incremental() || has_infeasible_member_) {
                run_steady_state(count);
            } else if (has_outcomes_) {
                run_speculative_steady_state</*HasOutcomes=*/true>(count);
            } else {
                run_speculative_steady_state</*HasOutcomes=*/false>(count);
            }
            has_infeasible_member_ = has_infeasible_member_ && population_.has_infeasible_member();
            if (has_provisional_scale)
                has_provisional_scale = !scale_objectives() || has_infeasible_member_;
        }
    }

private:
    struct SlotPointers {
        std::byte* record;
        double* objectives;
    };

    struct Mating {
        std::array<std::uint32_t, 2> subproblems;   // whose solutions are the parents
        std::array<std::uint32_t, 2> parent_slots;  // those solutions, at the time of the crossover
    };

    // Without scaling, the objective with the largest range would decide nearly every subproblem.
    // Returns whether all objectives could be scaled.
    bool scale_objectives() {
        const auto& bounds = run_.problem.bounds();
        bool is_complete = true;
        for (std::size_t j = 0; j < run_.problem.m(); ++j) {
            is_complete &= population_.scale_objective(
                j, bounds ? bounds->upper[j] - bounds->lower[j] : population_.compute_deviation(j));
        }
        return is_complete;
    }

    // Makes the random draws of one generation that do not depend on the population.
    void draw_matings() {
        Rng rng = run_.rng;  // a local copy can stay in registers
        const bool is_selfish = config_.selection == Selection::selfish;
        const double delta = config_.delta;
        for (std::size_t k = 0, size = size_; k < size; ++k) {
            BatchedRandomDraws draws(rng);
            std::swap(
                subproblem_order_[k],
                subproblem_order_[k + draws.draw_below(static_cast<std::uint32_t>(size - k))]);
            const std::uint32_t subproblem = subproblem_order_[k];
            const MoeadWeights::Pool& pool =
                config_.weights->get_pool(subproblem, draws.draw_bernoulli(delta));
            const auto [i, j] = draw_distinct_pair(pool.size, rng);
            const std::uint32_t first = pool.members[i];
            const std::uint32_t second = pool.members[j];
            const std::uint32_t other = second == subproblem ? first : second;
            matings_[k].subproblems = {is_selfish ? subproblem : first,
                                       is_selfish ? other : second};
            candidates_[k] = {0, subproblem, &pool};
        }
        run_.rng = rng;
        if (bit_string_variation_) bit_string_variation_->draw_batch(run_.rng);
    }

    // vary(k, first_parent, second_parent, output) writes the genes of offspring k and returns
    // whether it is closer to the first parent.
    template <class Vary>
    ELA_INLINE void generate_offspring_with(std::size_t first, std::size_t end, Vary vary) {
        const SlotPointers* slots = slot_pointers_.data();
        for (std::size_t k = first; k < end; ++k) {
            Mating& mating = matings_[k];
            const std::uint32_t first_parent = mating.parent_slots[0] =
                population_.get_slot(mating.subproblems[0]);
            const std::uint32_t second_parent = mating.parent_slots[1] =
                population_.get_slot(mating.subproblems[1]);
            const SlotPointers& output = slots[candidates_[k].slot];
            const bool is_closer_to_first =
                vary(k, slots[first_parent].record, slots[second_parent].record, output.record);
            const SlotPointers& parent = slots[mating.parent_slots[is_closer_to_first ? 0 : 1]];
            offspring_[k] = {output.record, output.objectives, parent.record, parent.objectives};
        }
    }

    // Generates the offspring [first, end) of this generation, whose slots must be allocated.
    void generate_offspring(std::size_t first, std::size_t end) {
        if (bit_string_variation_) {
            return dispatch_width(bit_string_variation_->get_word_count(), [=](auto /*isa*/,
                                                                               auto word_count) {
                generate_offspring_with(first, end, [&](std::size_t k, auto... genes) ELA_INLINE {
                    return bit_string_variation_->write_offspring(word_count, k, genes...);
                });
            });
        }
        generate_offspring_with(first, end, [&](std::size_t /*k*/, auto... genes) {
            return variation_->recombine_and_mutate(genes..., nullptr, run_.rng);
        });
    }

    // Evaluates and counts the offspring [first, first + count), and stores them in their slots.
    // Returns whether any budget remains.
    bool evaluate_offspring(std::size_t first, std::size_t count) {
        const auto store_offspring = [&](std::size_t evaluated_count) {
            for (std::size_t i = 0; has_outcomes_ && i < evaluated_count; ++i)
                store_evaluated_offspring(first + i, run_.get_outcome(i));
        };
        const auto report_population = [&](std::size_t evaluated_count, SolutionArchive& archive) {
            store_offspring(evaluated_count);
            report_after_replacement(first, evaluated_count, archive);
        };
        store_offspring(run_.evaluate_batch(OffspringBatch{&offspring_[first]}, count,
                                            ResultInPopulation{report_population}));
        return run_.has_budget();
    }

    void store_evaluated_offspring(std::size_t k, const Outcome& outcome) {
        population_.store_solution(candidates_[k].slot, offspring_[k].objectives,
                                   outcome.violation);
    }

    // Generates and evaluates `count` offspring, and only then replaces.
    void run_generational(std::size_t count) {
        population_.allocate_slots(candidates_.data(), count);
        generate_offspring(0, count);
        if (evaluate_offspring(0, count)) apply_replacement(population_, 0, count, run_.rng);
    }

    // Generates, evaluates and replaces for one offspring at a time.
    void run_steady_state(std::size_t count) {
        for (std::size_t k = 0; k < count; ++k) {
            population_.allocate_slots(&candidates_[k], 1);
            generate_offspring(k, k + 1);
            if (!evaluate_offspring(k, 1)) return;
            if (has_infeasible_member_ || discard_rejected(k, k + 1) == k)
                apply_replacement(population_, k, 1, run_.rng);
        }
    }

    // Gives the same run as run_steady_state, for a problem whose evaluations may be repeated. It
    // generates and evaluates lookahead_ offspring at once. If a parent of one is replaced before
    // its turn, that offspring is generated again from the same random draws. The population
    // must be feasible.
    template <bool HasOutcomes>
    void run_speculative_steady_state(std::size_t count) {
        std::size_t regenerated_count = 0;
        for (std::size_t first = 0; first < count; first += lookahead_) {
            const std::size_t end = std::min(count, first + lookahead_);
            population_.allocate_slots(&candidates_[first], end - first);
            generate_and_evaluate<HasOutcomes>(first, end);
            for (std::size_t k = first; (k = skip_rejected<HasOutcomes>(k, end)) < end;) {
                if (!has_current_parents(k)) {
                    generate_and_evaluate<HasOutcomes>(k, k + 1);
                    ++regenerated_count;
                    continue;
                }
                apply_replacement(population_, k, 1, run_.rng);
                count_offspring<HasOutcomes>(k++, 1);
            }
        }
        const std::size_t adapted = 8 * regenerated_count > count ? lookahead_ / 2 : 2 * lookahead_;
        lookahead_ = std::clamp<std::size_t>(adapted, 1, max_lookahead_);
    }

    template <bool HasOutcomes>
    void generate_and_evaluate(std::size_t first, std::size_t end) {
        generate_offspring(first, end);
        run_.problem.evaluate_offspring(&offspring_[first], end - first,
                                        HasOutcomes ? &outcomes_[first] : nullptr);
        if constexpr (HasOutcomes) {
            for (std::size_t k = first; k < end; ++k) store_evaluated_offspring(k, outcomes_[k]);
        }
    }

    [[nodiscard]] bool has_current_parents(std::size_t k) const {
        const Mating& mating = matings_[k];
        return population_.get_slot(mating.subproblems[0]) == mating.parent_slots[0] &&
               population_.get_slot(mating.subproblems[1]) == mating.parent_slots[1];
    }

    // Frees the leading offspring of [first, end) that have current parents and change nothing.
    // Returns the index of the first other offspring, or `end`.
    std::size_t discard_rejected(std::size_t first, std::size_t end) {
        const auto is_valid = [this, first](std::size_t i) {
            return has_current_parents(first + i);
        };
        return first + population_.discard_rejected(&candidates_[first], end - first, is_valid);
    }

    // The same, and counts the evaluations of the freed offspring.
    template <bool HasOutcomes>
    std::size_t skip_rejected(std::size_t first, std::size_t end) {
        if (first == end) return end;
        const std::size_t next = discard_rejected(first, end);
        count_offspring<HasOutcomes>(first, next - first);
        return next;
    }

    // Counts offspring whose effect on the population is already applied.
    template <bool HasOutcomes>
    void count_offspring(std::size_t first, std::size_t count) {
        const auto report_population = [&](std::size_t /*count*/, SolutionArchive& archive) {
            insert_population(population_, archive);
        };
        const ResultInPopulation policy{report_population};
        if constexpr (HasOutcomes) {
            run_.count_batch(OffspringBatch{offspring_.data()}, first, first + count,
                             outcomes_.data(), policy);
        } else {
            run_.count_batch(OffspringBatch{&offspring_[first]}, count, policy);
        }
    }

    // Updates `population` with the evaluated offspring [first, first + count). For immediate
    // replacement, `count` is 1.
    void apply_replacement(MoeadPopulation& population, std::size_t first, std::size_t count,
                           Rng& rng) const {
        const MoeadPopulation::Candidate* candidates = &candidates_[first];
        if (has_infeasible_member_) replace_by_violation(population, candidates, count, rng);
        if (config_.replacement == Replacement::immediate) {
            population.update_ideal(candidates->slot);
            return population.replace_in_pool(candidates->slot, *candidates->pool, rng);
        }
        population.update_ideal(candidates, count);
        if (config_.replacement == Replacement::selfish) {
            population.replace_selfishly(candidates, count);
        } else {
            population.replace_collectively(candidates, count);
        }
    }

    // Offers each infeasible candidate to its pool or, with selfish replacement, to its subproblem.
    [[gnu::noinline]] void replace_by_violation(MoeadPopulation& population,
                                                const MoeadPopulation::Candidate* candidates,
                                                std::size_t count, Rng& rng) const {
        for (const auto* candidate = candidates; candidate != candidates + count; ++candidate) {
            if (population.is_feasible(candidate->slot)) continue;
            if (config_.replacement == Replacement::selfish) {
                population.replace_by_violation(candidate->slot, &candidate->subproblem, 1, rng);
            } else {
                population.replace_by_violation(candidate->slot, candidate->pool->members,
                                                candidate->pool->size, rng);
            }
        }
    }

    // Inserts the population that apply_replacement would give, without changing the run.
    [[gnu::noinline]] void report_after_replacement(std::size_t first, std::size_t count,
                                                    SolutionArchive& archive) {
        MoeadPopulation population = population_;
        Rng rng = run_.rng;
        apply_replacement(population, first, count, rng);
        insert_population(population, archive);
    }

    [[gnu::noinline]] void insert_population(MoeadPopulation& population,
                                             SolutionArchive& archive) {
        for (std::size_t i = 0; i < size_; ++i) {
            const std::uint32_t slot = population.get_slot(i);
            if (population.is_feasible(slot))
                archive.insert_solution(records_[slot], population.get_objectives(slot));
        }
    }

    RunContext& run_;
    const Config& config_;
    std::size_t size_;
    std::optional<BitStringBatchVariation> bit_string_variation_;
    std::unique_ptr<Variation> variation_;  // for all other spaces
    std::size_t lookahead_ = 1;
    std::size_t max_lookahead_ = 1;
    MoeadPopulation population_;
    Records records_;  // by slot
    bool has_outcomes_;
    // With outcomes, the objectives as the problem wrote them, m per slot. Delta evaluation needs
    // those of an infeasible parent, which the population does not keep.
    std::vector<double> evaluated_objectives_;
    bool has_infeasible_member_ = false;  // at the start of the generation
    std::vector<std::uint32_t> subproblem_order_;
    std::vector<SlotPointers> slot_pointers_;
    // These four are indexed by k, the offspring's index in its generation.
    std::vector<Mating> matings_;
    std::vector<MoeadPopulation::Candidate> candidates_;
    std::vector<Child> offspring_;
    std::vector<Outcome> outcomes_;  // of speculative evaluations
};

template <Selection selection, Replacement replacement>
AlgorithmDescriptor make_moead_descriptor(const std::string& name) {
    return {name,
            list_population_parameters(
                {AlgorithmParameter::make_integer("neighbours", 20, 2, max_population_size),
                 AlgorithmParameter::make_real("delta", 0.9, 0, 1),
                 AlgorithmParameter::make_integer("replacements", 2, 1, max_population_size),
                 AlgorithmParameter::make_choice("scale", {"own", "none"})}),
            [](const AlgorithmSettings& settings, const Problem& problem,
               const Context& context) -> Solver {
                const PopulationConfig population(settings, problem);
                const Moead::Config config{
                    selection,
                    replacement,
                    population,
                    settings.get_real("delta"),
                    settings.get_integer("replacements"),
                    settings.get_integer("scale") == 0,
                    std::make_shared<MoeadWeights>(population.size, problem.m(),
                                                   settings.get_integer("neighbours"), context)};
                return [config](RunContext& run) { Moead(run, config).run(); };
            }};
}

}  // namespace ela::detail
