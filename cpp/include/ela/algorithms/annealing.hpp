// Scalarised simulated annealing, followed by random Pareto local search.
//
// Several chains advance in lockstep, so each step is a batch with one solution per chain. A round
// gives each chain a new scalarising function, and starts it from the best archive member for that.
// Short greedy rounds come first, then annealing rounds, and then Pareto local search, in which
// each step starts from random archive members. The schedule depends on the remaining budget.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/annealing/proposer.hpp"
#include "ela/algorithms/feasibility_search.hpp"
#include "ela/algorithms/genes.hpp"
#include "ela/algorithms/run/algorithm_descriptor.hpp"

namespace ela::detail {
namespace annealing {

class Search {
public:
    Search(RunContext& run, std::size_t chain_count)
        : run_(run),
          problem_(run.problem),
          rng_(run.rng),
          m_(problem_.m()),
          archive_(m_, problem_.record_bytes()),
          members_(archive_.get_points()),
          proposer_(run),
          move_count_(static_cast<double>(proposer_.get_generator().get_move_count())) {
        require_memory("a population", 2 * chain_count, problem_.record_bytes());
        chains_.assign(chain_count, Chain(problem_));
        for (Chain& chain : chains_) {
            children_.push_back({chain.child_record.data(), chain.child_objectives.data(),
                                 chain.record.data(), chain.objectives.data()});
        }
    }

    void run() {
        initialise_archive();
        if (!run_.has_budget()) return;
        proposer_.set_units(members_);
        const double budget = get_remaining_budget();
        const auto chain_count = static_cast<double>(chains_.size());
        const double greedy_end = budget - std::min(0.15 * budget, 20 * move_count_);
        while (get_remaining_budget() > greedy_end)
            run_round(std::max(8 * chain_count, (budget - get_remaining_budget()) / 8), false);
        const double local_search_budget = (m_ > 1 ? 0.35 : 0.02) * budget;
        const double annealing_budget = std::max(1.0, get_remaining_budget() - local_search_budget);
        const auto round_count = static_cast<std::size_t>(
            std::clamp(annealing_budget / (10 * chain_count * move_count_), 8.0, 12.0));
        const double round_budget = annealing_budget / static_cast<double>(round_count);
        for (std::size_t i = 0; i < round_count; ++i) run_round(round_budget, true);
        while (run_.has_budget()) {
            run_pareto_local_search();
            run_round(std::min(round_budget, get_remaining_budget() / 2), true);
        }
    }

private:
    static constexpr double chebyshev_probability = 0.25;  // per chain and round
    static constexpr std::size_t max_donor_sample_size = 8;

    struct MemberState {
        SolutionState state;
        std::uint64_t trial_count = 0;  // of Pareto local search
    };

    [[nodiscard]] double get_remaining_budget() const {
        return static_cast<double>(run_.get_remaining_budget());
    }
    std::uint32_t draw_member() { return members_.get_slot(rng_.draw_below(members_.size())); }
    // The member's normalised objectives.
    [[nodiscard]] const double* get_point(std::uint32_t slot) const { return &points_[slot * m_]; }

    // Returns the new member's slot, whose record the caller must write, or Archive::rejected.
    std::uint32_t try_insert(const double* objectives, Archive::TiePolicy tie_policy) {
        const std::uint32_t slot = archive_.try_insert(objectives, tie_policy);
        if (slot != Archive::rejected && slot >= states_.size()) {
            states_.resize(std::size_t{slot} + 16);
            points_.resize(states_.size() * m_);
        }
        return slot;
    }

    // Archives the initial solutions or, without any, random ones, until one is feasible.
    void initialise_archive() {
        Records records(problem_, chains_.size());
        std::vector<double> objectives(chains_.size() * m_);
        const auto insert_record = [&](std::size_t i) {
            const std::uint64_t hash = hash_genes(records[i], problem_.space().solution_bytes());
            proposer_.cache_solution(hash, &objectives[i * m_]);
            const std::uint32_t slot = try_insert(&objectives[i * m_], Archive::TiePolicy::keep);
            if (slot == Archive::rejected) return;
            std::copy_n(records[i], problem_.record_bytes(), archive_[slot]);
            states_[slot] = {{hash, 0}, 0};
        };
        for (std::size_t i = 0; i < run_.count_initial_solutions(); ++i) {
            run_.copy_initial_solution(i, records[0], objectives.data());
            insert_record(0);
        }
        const ResultInArchive policy{archive_, insert_record};
        if (members_.size() == 0 && run_.get_infeasible_pool().size() == 0) {
            const std::size_t count = run_.clamp_to_budget(chains_.size());
            run_.sample_solutions(records, count);
            run_.evaluate_batch(RecordBatch{records[0], objectives.data()}, count, policy);
        }
        if (members_.size() == 0) {
            find_feasible_solution(run_, *make_variation(problem_.space()), records[0],
                                   objectives.data(), policy);
        }
    }

    // Sets points_, and the lower bound and the extent of the front in each objective.
    void update_ranges() {
        ObjectiveVector upper;
        upper.fill(-infinity);
        lower_.fill(infinity);
        for (std::size_t i = 0; i < members_.size(); ++i) {
            const std::uint32_t slot = members_.get_slot(i);
            proposer_.normalise_objectives(members_.get_objectives(slot), &points_[slot * m_]);
            for (std::size_t j = 0; j < m_; ++j) {
                lower_[j] = std::min(lower_[j], get_point(slot)[j]);
                upper[j] = std::max(upper[j], get_point(slot)[j]);
            }
        }
        for (std::size_t j = 0; j < m_; ++j) {
            const double range = upper[j] - lower_[j] + proposer_.get_step_size(j);
            inverse_ranges_[j] = range > 1e-50 ? 1 / range : 1;
        }
    }

    [[nodiscard]] double compute_squared_distance(const double* a, const double* b) const {
        double sum = 0;
        for (std::size_t j = 0; j < m_; ++j) {
            const double difference = (a[j] - b[j]) * inverse_ranges_[j];
            sum += difference * difference;
        }
        return sum;
    }

    // The slot of the member with the largest get_score(point).
    template <class GetScore>
    [[nodiscard]] std::uint32_t find_best_member(GetScore get_score) const {
        std::uint32_t best_slot = members_.get_slot(0);
        double best_score = -infinity;
        for (std::size_t i = 0; i < members_.size(); ++i) {
            const double score = get_score(get_point(members_.get_slot(i)));
            if (score <= best_score) continue;
            best_score = score;
            best_slot = members_.get_slot(i);
        }
        return best_slot;
    }

    // Sets a weighted sum. The weights are stratified over the chains for two objectives, and
    // random for more. Both have a bias towards the boundary of the simplex.
    void draw_weights(std::size_t chain_index, Scalarisation& scalarisation) {
        double* weights = scalarisation.weights.data();
        if (m_ == 2) {
            const double share = (static_cast<double>(chain_index) + rng_.draw_uniform()) /
                                 static_cast<double>(chains_.size());
            weights[0] = std::clamp(1.2 * share - 0.1, 0.01, 0.99);
            weights[1] = 1 - weights[0];
        } else {
            for (std::size_t j = 0; j < m_; ++j)
                weights[j] = std::max(0.01, -portable_log(1 - rng_.draw_uniform()) - 0.3);
        }
        for (std::size_t j = 0; j < m_; ++j) weights[j] *= inverse_ranges_[j];
        scalarisation.is_chebyshev = false;
    }

    // Sets a Chebyshev function whose reference is the middle of the widest of several gaps. A gap
    // lies between a random member and the nearest one that is better in a random objective.
    void set_gap_scalarisation(Scalarisation& scalarisation) {
        double max_distance = -1;
        for (std::size_t attempt = 0; attempt < 8; ++attempt) {
            const double* point = get_point(draw_member());
            const std::size_t objective = rng_.draw_below(m_);
            const double* neighbour = get_point(find_best_member([&](const double* other) {
                // Indexing avoids an unpredictable branch.
                const std::array scores{-infinity, -compute_squared_distance(point, other)};
                return scores[other[objective] > point[objective] ? 1 : 0];
            }));
            const double distance = neighbour[objective] > point[objective]
                                        ? compute_squared_distance(point, neighbour)
                                        : 0;
            if (distance <= max_distance) continue;
            max_distance = distance;
            for (std::size_t j = 0; j < m_; ++j)
                scalarisation.reference[j] = (point[j] + neighbour[j]) / 2;
        }
        scalarisation.weights = inverse_ranges_;
        scalarisation.is_chebyshev = true;
    }

    void start_chain(Chain& chain, std::uint32_t slot) {
        std::copy_n(archive_[slot], problem_.record_bytes(), chain.record.data());
        std::copy_n(members_.get_objectives(slot), m_, chain.objectives.begin());
        std::copy_n(get_point(slot), m_, chain.point.begin());
        chain.state = states_[slot].state;
        chain.slot = slot;
        chain.value = chain.scalarisation.compute_value(chain.point.data(), m_);
        chain.temperature = 0;
        double sum = 0;
        for (std::size_t j = 0; j < m_; ++j) {
            const double term = chain.scalarisation.weights[j] * proposer_.get_step_size(j);
            sum += term * term;
        }
        chain.step_size = sum > 0 ? std::sqrt(sum) : 1;
    }

    // Spends about `evaluation_count` evaluations, at temperature 0 unless `is_heated`.
    void run_round(double evaluation_count, bool is_heated) {
        if (!run_.has_budget()) return;
        update_ranges();
        for (std::size_t i = 0; i < chains_.size(); ++i) {
            Scalarisation& scalarisation = chains_[i].scalarisation;
            draw_weights(i, scalarisation);
            if (members_.size() > 1 && rng_.draw_bernoulli(chebyshev_probability))
                set_gap_scalarisation(scalarisation);
            start_chain(chains_[i], find_best_member([&](const double* point) {
                            return scalarisation.compute_value(point, m_);
                        }));
        }
        // A chain that can try each move only a few times would not recover from a hot start.
        const double sweep_count = evaluation_count * proposer_.get_moves_per_proposal() /
                                   (static_cast<double>(chains_.size()) * move_count_);
        const double initial_temperature =
            (proposer_.get_generator().has_permutations() ? 0.2 : 0.3) *
            std::min(1.0, sweep_count / 25);
        const double start = get_remaining_budget();
        double progress = 0;
        while (progress < 1 && run_.has_budget()) {
            const double temperature =
                is_heated ? initial_temperature * portable_exp(-2 * progress) : 0;
            for (Chain& chain : chains_) chain.temperature = temperature * chain.step_size;
            advance_chains(true);
            progress = (start - get_remaining_budget()) / evaluation_count;
        }
    }

    // Evaluates neighbours of random members, with a bias towards those with few trials. It ends
    // with the budget, or after move_count_ evaluations per member without an improvement.
    void run_pareto_local_search() {
        double last_improvement = get_remaining_budget();
        std::size_t steps_until_update = 0;
        while (run_.has_budget() && last_improvement - get_remaining_budget() <
                                        move_count_ * static_cast<double>(members_.size())) {
            if (steps_until_update-- == 0) {
                update_ranges();
                steps_until_update = members_.size();
            }
            for (Chain& chain : chains_) {
                std::uint32_t slot = draw_member();
                for (int k = 0; k < 2; ++k) {
                    const std::uint32_t other = draw_member();
                    slot = states_[other].trial_count < states_[slot].trial_count ? other : slot;
                }
                ++states_[slot].trial_count;
                // The weights approximate the normal of a convex front at the member.
                for (std::size_t j = 0; j < m_; ++j) {
                    const double share = (get_point(slot)[j] - lower_[j]) * inverse_ranges_[j];
                    chain.scalarisation.weights[j] =
                        (std::clamp(share, 0.0, 1.0) + 0.3 * rng_.draw_uniform()) *
                        inverse_ranges_[j];
                }
                chain.scalarisation.is_chebyshev = false;
                start_chain(chain, slot);
            }
            advance_chains(false);
            for (const Chain& chain : chains_) {
                if (chain.is_archived) last_improvement = get_remaining_budget();
                SolutionState& state = states_[chain.slot].state;
                if (state.hash == chain.state.hash) state = chain.state;
            }
        }
    }

    // The genes of the member nearest to the chain's solution, of a few random ones.
    const std::byte* draw_donor(const Chain& chain) {
        std::uint32_t best_slot = draw_member();
        double min_distance = infinity;
        for (std::size_t k = 1 + rng_.draw_below(max_donor_sample_size); k > 0; --k) {
            const std::uint32_t slot = draw_member();
            const double distance = compute_squared_distance(chain.point.data(), get_point(slot));
            // No branch, since the comparison is unpredictable.
            const double key = distance > 0 ? distance : infinity;
            best_slot += (slot - best_slot) * std::uint32_t{key < min_distance};
            min_distance = std::min(min_distance, key);
        }
        return archive_[best_slot];
    }

    // A child with its parent's objectives replaces an equal member, which crosses plateaus.
    void archive_child(Chain& chain) {
        const double* objectives = chain.child_objectives.data();
        const bool is_tie = std::equal(objectives, objectives + m_, chain.objectives.begin());
        const std::uint32_t slot =
            try_insert(objectives, is_tie ? Archive::TiePolicy::replace : Archive::TiePolicy::keep);
        if (slot == Archive::rejected) return;
        chain.copy_child(problem_, archive_[slot]);
        proposer_.normalise_objectives(objectives, &points_[slot * m_]);
        states_[slot] = {proposer_.get_child_state(chain), is_tie ? states_[slot].trial_count : 0};
        chain.is_archived = !is_tie;
    }

    // Evaluates one proposal of each chain.
    void advance_chains(bool is_annealing) {
        for (Chain& chain : chains_)
            proposer_.propose_child(chain, [&] { return draw_donor(chain); });
        const std::size_t count = run_.evaluate_batch(
            ProposalBatch{{children_.data()}, chains_.data()}, run_.clamp_to_budget(chains_.size()),
            ResultInArchive{archive_, [this](std::size_t i) { archive_child(chains_[i]); }});
        for (std::size_t i = 0; i < count; ++i)
            proposer_.process_result(chains_[i], run_.get_outcome(i), is_annealing);
    }

    RunContext& run_;
    const Problem& problem_;
    Rng& rng_;
    std::size_t m_;
    SolutionArchive archive_;  // of records
    const Archive& members_;
    std::vector<MemberState> states_;  // by slot
    std::vector<double> points_;       // m normalised objectives per slot
    ScreeningProposer proposer_;
    double move_count_;
    std::vector<Chain> chains_;
    std::vector<Child> children_;  // views of the chains' proposals
    ObjectiveVector lower_{};
    ObjectiveVector inverse_ranges_{};
};

}  // namespace annealing

inline AlgorithmDescriptor make_annealing_descriptor() {
    return {"annealing",
            {AlgorithmParameter::make_integer("chains", 8, 1, 1000)},
            [](const AlgorithmSettings& settings, const Problem&, const Context&) -> Solver {
                return [chain_count = settings.get_integer("chains")](RunContext& run) {
                    if (run.has_budget()) annealing::Search(run, chain_count).run();
                };
            }};
}

}  // namespace ela::detail
