// Linkage learning, after Przewozniczek et al.'s multi-objective parameter-less population pyramid
// (MO-P3). To mix a solution with a population is to copy, for each cluster of the population's
// linkage tree, the cluster's variables from a member, and to keep each change that is no worse.
//
// Each iteration optimises a random weighted sum, and is one of two kinds:
//
// - A restart hill-climbs a random solution and mixes it with each level of the pyramid. A solution
//   that a level improves joins the next level.
// - A refinement starts from the archive's best member. It also mixes with the results of earlier
//   refinements, and with the archive.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/linkage/hill_climber.hpp"
#include "ela/algorithms/linkage/population.hpp"
#include "ela/algorithms/linkage/scalar_search.hpp"
#include "ela/algorithms/run/algorithm_descriptor.hpp"

namespace ela::detail {
namespace linkage {

// Divides the evaluations between restarts and refinements. The share of refinements grows with
// their recent rate of archive insertions per evaluation.
class IterationSchedule {
public:
    explicit IterationSchedule(std::size_t n) : n_(static_cast<double>(n)) {}

    [[nodiscard]] bool is_refinement_due() const { return refinement_credit_ >= 0; }

    void record_restart(std::uint64_t evaluation_count) {
        refinement_credit_ += std::max(static_cast<double>(evaluation_count), 1.0) * get_share();
    }

    void record_refinement(std::uint64_t evaluation_count, std::uint64_t insertion_count) {
        // A refinement that proposes only known solutions still takes time.
        const double cost = std::max(static_cast<double>(evaluation_count), n_ / 4 + 8);
        // A moving average over about 3 n evaluations.
        insertion_rate_ =
            (3 * n_ * insertion_rate_ + static_cast<double>(insertion_count)) / (3 * n_ + cost);
        refinement_credit_ -= cost * (1 - get_share());
    }

private:
    static constexpr double min_share = 0.1;
    static constexpr double max_share = 0.85;
    static constexpr double midpoint_rate = 0.02;  // gives the mean of the two shares

    [[nodiscard]] double get_share() const {
        return min_share +
               (max_share - min_share) * insertion_rate_ / (insertion_rate_ + midpoint_rate);
    }

    double n_;
    double insertion_rate_ = 0.05;
    double refinement_credit_ = 0;
};

class PyramidSearch {
public:
    PyramidSearch(RunContext& run, std::size_t batch_size)
        : run_(run),
          m_(run.problem.m()),
          batch_size_(batch_size),
          encoding_(run.problem.space()),
          weighted_sum_{std::vector<double>(m_), std::vector<double>(m_)},
          builder_(encoding_, run.rng, run.get_context()),
          search_(run, encoding_, weighted_sum_, batch_size),
          climber_(run, encoding_, search_),
          archive_(search_.get_archive()),
          members_(archive_.get_points()),
          half_ranges_(m_, 1) {}

    void run() {
        if (members_.size() == 0) initialise_archive();
        IterationSchedule schedule(encoding_.n());
        while (run_.has_budget()) {
            const std::uint64_t evaluation_count = run_.get_evaluation_count();
            const std::uint64_t insertion_count = search_.get_insertion_count();
            const bool has_members = members_.size() > 0;
            draw_weights();
            if (has_members && schedule.is_refinement_due()) {
                refine_best_member();
                schedule.record_refinement(run_.get_evaluation_count() - evaluation_count,
                                           search_.get_insertion_count() - insertion_count);
                continue;
            }
            if (search_.start_at_random(1) && search_.get_fitness().violation < infinity)
                ascend_pyramid();
            if (has_members)
                schedule.record_restart(run_.get_evaluation_count() - evaluation_count);
        }
    }

private:
    static constexpr std::size_t initial_sample_size = 6;
    static constexpr std::size_t max_level_count = 16;
    static constexpr std::size_t max_donor_count = 8;  // per cluster, or per mix_with_archive
    static constexpr std::size_t max_archive_sample_size = 256;
    static constexpr int population_tournament_size = 2;
    static constexpr int archive_tournament_size = 6;

    void initialise_archive() {
        if (const InfeasiblePool& pool = run_.get_infeasible_pool(); pool.size() > 0) {
            draw_weights();
            search_.start_at(pool[0].genes.data(), pool[0].violation, pool[0].objectives.data());
            return ascend_pyramid();
        }
        // A few random solutions give the objectives' scales.
        for (std::size_t count = 0; count < initial_sample_size; count += batch_size_)
            search_.start_at_random(batch_size_);
    }

    // Draws the weights, and divides them by the objectives' ranges in a sample of the archive.
    void draw_weights() {
        const bool is_complete = members_.size() <= max_archive_sample_size;
        sample_slots_.resize(std::min(members_.size(), max_archive_sample_size));
        for (std::size_t i = 0; i < sample_slots_.size(); ++i) {
            sample_slots_[i] =
                members_.get_slot(is_complete ? i : run_.rng.draw_below(members_.size()));
        }
        for (std::size_t j = 0; j < m_; ++j) {
            double lower = infinity;
            double upper = -infinity;
            for (const std::uint32_t slot : sample_slots_) {
                lower = std::min(lower, members_.get_objectives(slot)[j]);
                upper = std::max(upper, members_.get_objectives(slot)[j]);
            }
            if (lower <= upper) weighted_sum_.origin[j] = lower;
            if (lower < upper) half_ranges_[j] = std::max(upper / 2 - lower / 2, 1e-300);
            // Exponential weights are uniform on the simplex. The shift favours its boundary.
            const double weight = -portable_log(1 - run_.rng.draw_uniform()) - 0.1;
            weighted_sum_.weights[j] = std::max(weight, 0.01) / half_ranges_[j];
        }
    }

    void ascend_pyramid() {
        climber_.improve_solution(HillClimber::Termination::local_optimum);
        insert_into_level(0);
        for (std::size_t level = 0; level < levels_.size(); ++level) {
            const std::uint64_t improvement_count = search_.get_improvement_count();
            mix_with_population(levels_[level]);
            if (search_.get_improvement_count() > improvement_count)
                insert_into_level(std::min(level + 1, max_level_count - 1));
        }
    }

    void refine_best_member() {
        std::uint32_t best = sample_slots_[0];
        for (const std::uint32_t slot : sample_slots_) {
            if (compute_fitness(slot).is_better_than(compute_fitness(best))) best = slot;
        }
        search_.start_at(archive_[best], 0, members_.get_objectives(best));
        climber_.improve_solution(HillClimber::Termination::single_pass);
        for (Population& level : levels_) mix_with_population(level);
        elites_.insert_member(copy_current_solution());
        mix_with_population(elites_);
        elites_.insert_member(copy_current_solution());
        mix_with_archive();
    }

    void mix_with_population(Population& population) {
        if (population.size() < 2 || !run_.has_budget()) return;
        const LinkageTree& tree = population.update_tree(builder_);
        fitnesses_.resize(population.size());
        for (std::size_t i = 0; i < population.size(); ++i) {
            fitnesses_[i] = weighted_sum_.compute_fitness(population[i].violation,
                                                          population[i].objectives.data());
        }
        for (std::size_t k = 0; k < tree.clusters.size() && run_.has_budget(); ++k) {
            if (k % 1024 == 1023) run_.get_context().check_interrupt();
            encoding_.select_variables(&tree.variables[tree.clusters[k].first],
                                       tree.clusters[k].size, variable_set_);
            for (std::size_t attempt = 0; attempt < max_donor_count; ++attempt) {
                const std::size_t index =
                    select_by_tournament(population.size(), population_tournament_size, run_.rng,
                                         [&](std::size_t i) { return fitnesses_[i]; });
                const std::byte* donor = population[index].genes.data();
                if (encoding_.has_difference(search_.get_genes(), donor, variable_set_)) {
                    search_.propose_copy(donor, variable_set_);
                    break;
                }
            }
        }
        search_.flush_candidates();
    }

    // Copies random groups of 2 to 4 of the variables in which a good archive member differs, for
    // about n / 3 proposals. This fills the front between the optima of weighted sums.
    void mix_with_archive() {
        std::size_t proposal_count = 0;
        for (std::size_t k = 0; k < max_donor_count && 3 * proposal_count < encoding_.n(); ++k) {
            const std::uint32_t slot = members_.get_slot(select_by_tournament(
                members_.size(), archive_tournament_size, run_.rng,
                [&](std::size_t i) { return compute_fitness(members_.get_slot(i)); }));
            // A copy, since an evaluation may evict the member.
            donor_.assign(archive_[slot], archive_[slot] + archive_.get_stride());
            encoding_.list_differences(search_.get_genes(), donor_.data(), differences_);
            run_.rng.shuffle(differences_.data(), differences_.size());
            for (std::size_t first = 0; first < differences_.size() && run_.has_budget();) {
                const std::size_t size =
                    std::min(2 + run_.rng.draw_below(3), differences_.size() - first);
                encoding_.select_variables(&differences_[first], size, variable_set_);
                search_.propose_copy(donor_.data(), variable_set_);
                first += size;
                ++proposal_count;
            }
        }
        search_.flush_candidates();
    }

    [[nodiscard]] Fitness compute_fitness(std::uint32_t slot) const {
        return weighted_sum_.compute_fitness(0, members_.get_objectives(slot));
    }

    [[nodiscard]] Population::Member copy_current_solution() const {
        const std::byte* genes = search_.get_genes();
        const double* objectives = search_.get_objectives();
        return {search_.compute_hash(genes),
                search_.get_fitness().violation,
                {genes, genes + archive_.get_stride()},
                {objectives, objectives + m_}};
    }

    void insert_into_level(std::size_t level) {
        if (level == levels_.size()) levels_.emplace_back();
        levels_[level].insert_member(copy_current_solution());
    }

    RunContext& run_;
    std::size_t m_;
    std::size_t batch_size_;
    Encoding encoding_;
    WeightedSum weighted_sum_;
    TreeBuilder builder_;
    ScalarSearch search_;
    HillClimber climber_;
    SolutionArchive& archive_;
    const Archive& members_;  // of archive_
    std::vector<Population> levels_;
    Population elites_;                        // the solutions of recent refinements
    std::vector<double> half_ranges_;          // the last positive value of each objective
    std::vector<std::uint32_t> sample_slots_;  // of archive_, drawn with the weights
    // Scratch memory.
    std::vector<Fitness> fitnesses_;
    std::vector<std::byte> donor_;
    std::vector<Value> differences_;
    VariableSet variable_set_;
};

}  // namespace linkage

inline AlgorithmDescriptor make_linkage_descriptor() {
    return {"linkage",
            {AlgorithmParameter::make_integer("batch", 1, 1, 1000)},
            [](const AlgorithmSettings& settings, const Problem&, const Context&) -> Solver {
                return [batch_size = settings.get_integer("batch")](RunContext& run) {
                    linkage::PyramidSearch(run, batch_size).run();
                };
            }};
}

}  // namespace ela::detail
