// Chooses each chain's next solution to evaluate, and learns from the result.
//
// It draws an operator, and screens that operator's moves with the effect model until one may pass
// the Metropolis test. Objective vectors are normalised, so that no difference overflows.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/algorithms/annealing/chain.hpp"
#include "ela/algorithms/annealing/operator_selector.hpp"
#include "ela/algorithms/annealing/solution_cache.hpp"
#include "ela/algorithms/genes.hpp"
#include "ela/algorithms/run/run_context.hpp"

namespace ela::detail::annealing {

class ScreeningProposer {
public:
    // Longer runs screen less, since their function is probably cheap.
    explicit ScreeningProposer(RunContext& run)
        : problem_(run.problem),
          rng_(run.rng),
          m_(problem_.m()),
          gene_bytes_(problem_.space().solution_bytes()),
          candidate_count_(
              std::clamp<std::uint64_t>(4'000'000 / run.get_remaining_budget(), 8, 32)),
          unchecked_probability_(
              std::clamp(5e4 / static_cast<double>(run.get_remaining_budget()), 0.1, 0.8)),
          generator_(problem_.space()),
          model_(generator_.get_attribute_count(), m_),
          selector_(generator_.get_operators().size()),
          solutions_(run.get_remaining_budget(), m_),
          tried_moves_(std::min<std::uint64_t>(run.get_remaining_budget(), 1 << 15), 0),
          error_variances_(generator_.get_operators().size() * m_),
          error_counts_(generator_.get_operators().size()) {
        for (std::size_t i = 0; i < log_quantiles_.size(); ++i)
            log_quantiles_[i] = portable_log((static_cast<double>(i) + 0.5) / 256);
    }

    MoveGenerator& get_generator() { return generator_; }
    // The mean absolute change of normalised objective j by a random move.
    [[nodiscard]] double get_step_size(std::size_t j) const { return step_sizes_[j]; }
    // The mean number of moves that were screened or looked up for a recent proposal.
    [[nodiscard]] double get_moves_per_proposal() const { return moves_per_proposal_; }

    // Sets the divisors of normalise_objectives from the first solutions.
    void set_units(const Archive& members) {
        for (std::size_t j = 0; j < m_; ++j) {
            for (std::size_t i = 0; i < members.size(); ++i)
                units_[j] =
                    std::max(units_[j], std::abs(members.get_objectives(members.get_slot(i))[j]));
            if (units_[j] == 0) units_[j] = 1;
        }
    }

    void normalise_objectives(const double* objectives, double* point) const {
        for (std::size_t j = 0; j < m_; ++j)
            point[j] = std::clamp(objectives[j] / units_[j], -max_magnitude, max_magnitude);
    }

    // Caches a solution's `objectives`, which are null if it is infeasible.
    void cache_solution(std::uint64_t hash, const double* objectives) {
        solutions_.insert_key(hash);
        double* values = solutions_.get_values(hash);
        for (std::size_t j = 0; j < m_; ++j)
            values[j] = objectives != nullptr ? objectives[j] : not_a_number;
    }

    // Fills in the proposal of `chain`, which may first move to cached solutions if its temperature
    // is positive. draw_donor() returns the genes of a solution to recombine with.
    template <class DrawDonor>
    void propose_child(Chain& chain, DrawDonor draw_donor) {
        chain.is_archived = false;
        chain.is_probe = rng_.draw_below(probe_count_ < 16 ? 2 : 48) == 0;
        screened_count_ = 0;
        bool is_new = false;
        for (std::size_t attempt = 0; attempt < max_attempt_count && !is_new; ++attempt) {
            chain.operator_index = selector_.draw_operator(rng_);
            const Operator& op = generator_.get_operators()[chain.operator_index];
            const std::size_t size = generator_.load_solution(
                op, chain.record.data(), op.is_guided ? draw_donor() : nullptr);
            is_new = size > 0 && try_operator(chain, op.is_modelled() ? size : 1);
            if (!is_new) selector_.record_result(chain.operator_index, 0, uncharged_cost);
        }
        if (!is_new) perturb_solution(chain);
        moves_per_proposal_ += (static_cast<double>(screened_count_) - moves_per_proposal_) / 256;
    }

    // The estimated state of the evaluated child of `chain`, if that is feasible.
    [[nodiscard]] SolutionState get_child_state(const Chain& chain) const {
        return {chain.child_hash, std::min(0.0, predict_constraint(chain, chain.candidate))};
    }

    // Learns from the evaluated child of `chain`, and moves the chain there if it is accepted.
    // An operator's reward is an improvement of the archive or, if `is_annealing`, the size of an
    // accepted change.
    void process_result(Chain& chain, const Outcome& outcome, bool is_annealing) {
        cache_solution(chain.child_hash,
                       outcome.is_feasible() ? chain.child_objectives.data() : nullptr);
        if (!outcome.is_feasible()) is_violator_charged_ = outcome.is_charged;
        if (outcome.violation < infinity) learn_violation(chain, outcome.violation);
        double reward = !is_annealing && chain.is_archived ? 1 : 0;
        if (outcome.is_feasible()) {
            const double value = learn_objectives(chain, chain.child_objectives.data());
            const double gain = value - chain.value;
            if (is_annealing && gain >= chain.threshold) {
                reward = std::min(std::abs(gain) / chain.step_size, 4.0);
                chain.copy_child(problem_, chain.record.data());
                accept_child(chain, chain.child_objectives.data(), value);
            }
        }
        selector_.record_result(chain.operator_index, reward,
                                outcome.is_charged ? 1 : uncharged_cost);
    }

private:
    static constexpr double max_magnitude = 1e50;
    static constexpr double uncharged_cost = 0.1;  // relative to a charged evaluation
    static constexpr std::size_t max_attempt_count = 6;

    [[nodiscard]] double predict_constraint(const Chain& chain, const Candidate& candidate) const {
        return chain.state.constraint_value + model_.predict_violation(candidate.change);
    }

    // Identifies a move from the chain's solution, whatever the order of its parts.
    [[nodiscard]] std::uint64_t compute_move_key(const Chain& chain,
                                                 const Candidate& candidate) const {
        std::uint64_t key = chain.state.hash;
        if (generator_.has_permutations())
            key +=
                static_cast<std::uint64_t>(generator_.get_operators()[chain.operator_index].kind);
        for (std::size_t k = 0; k < candidate.move_count; ++k)
            key +=
                mix_bits(std::uint64_t{candidate.moves[k].first} << 32 | candidate.moves[k].second);
        return key;
    }

    // The largest predicted increase of the constraint value that passes the screening. A violator
    // that costs no budget corrects the model for free, so the limit then often does not apply.
    double draw_max_constraint_increase(const Chain& chain) {
        if (violation_error_ == 0 ||
            rng_.draw_bernoulli(is_violator_charged_ ? 0.1 : unchecked_probability_))
            return infinity;
        return violation_error_ / 2 - chain.state.constraint_value;
    }

    // Sets the chain's candidate to the first of `count` moves whose predicted gain, plus a
    // standard deviation, clearly exceeds its Metropolis threshold, or else to the one with the
    // largest margin. Flattened, so that the loop has no calls.
    template <class DrawCandidate>
    [[gnu::flatten, gnu::noinline]] void screen_moves(Chain& chain, std::size_t count,
                                                      DrawCandidate draw_candidate) {
        const Scalarisation& scalarisation = chain.scalarisation;
        double error_variance = 0;
        for (std::size_t j = 0; j < m_; ++j) {
            const double weight = scalarisation.weights[j];
            error_variance += weight * weight * error_variances_[chain.operator_index * m_ + j];
        }
        const double error_scale = std::sqrt(error_variance);
        const double max_increase = draw_max_constraint_increase(chain);
        const double sufficient_margin = 0.3 * chain.step_size;
        double best_margin = -infinity;
        double best_threshold = 0;
        Candidate* best = candidates_.data();
        Candidate* next = best + 1;
        Rng rng = rng_;  // a local copy stays in registers
        std::size_t k = 0;
        for (; k < count && best_margin < sufficient_margin; ++k) {
            Candidate& candidate = *next;
            candidate.move_count = candidate.change.count = 0;
            draw_candidate(candidate, rng);
            const double threshold = chain.temperature * log_quantiles_[rng.draw_bits() >> 56];
            const auto select_candidate = [&] {
                if (best != &candidate) std::swap(best, next);
                best_threshold = threshold;
            };
            if (k == 0) select_candidate();
            if (max_increase < infinity &&
                model_.predict_violation(candidate.change) > max_increase)
                continue;
            Scalarisation::Terms terms;
            const double variance = model_.predict_objectives(
                candidate.change, [&](std::size_t j, const ObjectivePair& changes) {
                    const ObjectivePair pair = ObjectivePair::load(&scalarisation.weights[j]) *
                                               (changes + ObjectivePair::load(&chain.point[j]) -
                                                ObjectivePair::load(&scalarisation.reference[j]));
                    terms.add_term(pair.raw[0]);
                    if (j + 1 < m_) terms.add_term(pair.raw[1]);
                });
            const double gain = scalarisation.combine_terms(terms) - chain.value;
            const double margin = gain - threshold + error_scale * std::sqrt(variance);
            if (margin <= best_margin) continue;
            // A move that was tried is repeated only if it is expected to be accepted.
            if ((chain.temperature == 0 || gain <= threshold) &&
                tried_moves_.contains_key(compute_move_key(chain, candidate)))
                continue;
            best_margin = margin;
            select_candidate();
        }
        rng_ = rng;
        screened_count_ += k;
        chain.candidate = *best;
        chain.threshold = best_threshold;
    }

    // Returns whether the loaded operator, which has `size` moves, gave a child to evaluate.
    bool try_operator(Chain& chain, std::size_t size) {
        // Further attempts screen fewer moves, which bounds the time per proposal.
        const std::size_t limit = candidate_count_ / (screened_count_ < candidate_count_ ? 1 : 4);
        const std::size_t count = chain.is_probe ? 1 : std::min(size, limit);
        generator_.visit_sampler([&](auto draw) { screen_moves(chain, count, draw); });
        tried_moves_.insert_key(compute_move_key(chain, chain.candidate));
        generator_.write_genes(chain.candidate, chain.child_record.data(), rng_);
        chain.has_space_moves = generator_.has_space_moves();
        chain.child_hash = hash_genes(chain.child_record.data(), gene_bytes_);
        solutions_.prefetch_entry(chain.child_hash);
        if (!solutions_.contains_key(chain.child_hash)) return true;
        const double* objectives = solutions_.get_values(chain.child_hash);
        if (chain.temperature == 0 || !chain.has_space_moves || std::isnan(objectives[0]))
            return false;
        const double value = learn_objectives(chain, objectives);
        if (value - chain.value >= chain.threshold) {
            for (std::size_t k = 0; k < chain.candidate.move_count; ++k)
                problem_.apply_move(chain.record.data(), chain.candidate.moves[k]);
            accept_child(chain, objectives, value);
        }
        return false;
    }

    // Proposes the first uncached solution of a short random walk, or else a random solution.
    void perturb_solution(Chain& chain) {
        chain.candidate.move_count = chain.candidate.change.count = 0;
        chain.has_space_moves = chain.is_probe = false;
        chain.threshold = 0;
        std::byte* child = chain.child_record.data();
        std::copy_n(chain.record.data(), gene_bytes_, child);
        for (std::size_t step = 0; step < 16; ++step) {
            generator_.perturb_genes(child, rng_);
            chain.child_hash = hash_genes(child, gene_bytes_);
            if (!solutions_.contains_key(chain.child_hash)) return;
        }
        problem_.space().sample_solution(child, rng_);
        chain.child_hash = hash_genes(child, gene_bytes_);
    }

    // Updates all of the chain's solution but its record, after learn_objectives returned `value`.
    void accept_child(Chain& chain, const double* objectives, double value) const {
        chain.state = get_child_state(chain);
        chain.value = value;
        std::copy_n(objectives, m_, chain.objectives.begin());
        std::copy_n(child_point_.begin(), m_, chain.point.begin());
    }

    // Learns from the child's `objectives`. Sets child_point_, and returns its scalarised value.
    double learn_objectives(const Chain& chain, const double* objectives) {
        normalise_objectives(objectives, child_point_.data());
        if (chain.candidate.move_count > 0) update_model(chain);
        return chain.scalarisation.compute_value(child_point_.data(), m_);
    }

    void update_model(const Chain& chain) {
        if (chain.is_probe) {
            probe_count_ = std::min(probe_count_ + 1, 64.0);
            for (std::size_t j = 0; j < m_; ++j) {
                step_sizes_[j] +=
                    (std::abs(child_point_[j] - chain.point[j]) - step_sizes_[j]) / probe_count_;
            }
        }
        double& count = error_counts_[chain.operator_index];
        count = std::min(count + 1, 64.0);
        const double rate = 1 / count;
        const auto set_errors = [&](std::size_t j, const ObjectivePair& changes) {
            (ObjectivePair::load(&child_point_[j]) - ObjectivePair::load(&chain.point[j]) - changes)
                .store(&errors_[j]);
        };
        const double precision = 1 / model_.predict_objectives(chain.candidate.change, set_errors);
        for (std::size_t j = 0; j < m_; ++j) {
            double& variance = error_variances_[chain.operator_index * m_ + j];
            variance += rate * (errors_[j] * errors_[j] * precision - variance);
        }
        model_.update_objectives(chain.candidate.change, errors_.data());
    }

    // A violation is a censored observation: 0 says only that the constraint value is not positive.
    void learn_violation(Chain& chain, double violation) {
        if (chain.candidate.change.count == 0) return;
        const double prediction = predict_constraint(chain, chain.candidate);
        if (violation == 0 && prediction <= 0) return;
        const double error = std::min(violation, max_magnitude) - prediction;
        violation_error_ += (std::abs(error) - violation_error_) / 32;
        chain.state.constraint_value = std::min(0.0, chain.state.constraint_value + error / 2);
        model_.update_violation(chain.candidate.change, error / 2);
    }

    const Problem& problem_;
    Rng& rng_;
    std::size_t m_;
    std::size_t gene_bytes_;
    std::size_t candidate_count_;   // the moves that one operator screens for a proposal
    double unchecked_probability_;  // see draw_max_constraint_increase
    MoveGenerator generator_;
    EffectModel model_;
    OperatorSelector selector_;
    SolutionCache solutions_;    // objectives by hash_genes; NaN if infeasible
    SolutionCache tried_moves_;  // keys of compute_move_key
    // Per operator and objective: the mean squared prediction error, over the model's variance.
    std::vector<double> error_variances_;
    std::vector<double> error_counts_;       // per operator
    double violation_error_ = 0;             // the mean absolute error of predict_constraint
    bool is_violator_charged_ = false;       // of the last infeasible solution
    std::array<Candidate, 2> candidates_{};  // scratch memory
    ObjectiveVector errors_{};               // scratch memory
    ObjectiveVector child_point_{};          // scratch memory
    ObjectiveVector units_{};
    ObjectiveVector step_sizes_{};
    double probe_count_ = 0;
    std::size_t screened_count_ = 0;  // for the current proposal
    double moves_per_proposal_ = 1;
    std::array<double, 256> log_quantiles_{};  // of a uniform variable in (0, 1)
};

}  // namespace ela::detail::annealing
