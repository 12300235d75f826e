// A current solution that moves to any proposed solution that is no worse: first by violation, and
// then by a weighted sum of the objectives. It skips known solutions, evaluates the others in
// batches, and keeps the run's archive.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ela/algorithms/genes.hpp"
#include "ela/algorithms/linkage/encoding.hpp"
#include "ela/algorithms/linkage/evaluation_cache.hpp"
#include "ela/algorithms/linkage/fitness.hpp"
#include "ela/algorithms/run/run_context.hpp"

namespace ela::detail::linkage {

class ScalarSearch {
public:
    // Archives the run's initial solutions. After a change of `weighted_sum`, the caller must call
    // start_at or start_at_random.
    ScalarSearch(RunContext& run, Encoding& encoding, const WeightedSum& weighted_sum,
                 std::size_t batch_size)
        : weighted_sum_(weighted_sum),
          run_(run),
          problem_(run.problem),
          encoding_(encoding),
          m_(problem_.m()),
          gene_bytes_(problem_.space().solution_bytes()),
          archive_(m_, gene_bytes_),
          cache_(m_),
          current_(problem_, 1),
          records_(problem_, 0),
          objectives_(batch_size * m_),
          hashes_(batch_size) {
        require_memory("a batch", batch_size, problem_.record_bytes());
        records_.resize(batch_size);
        for (std::size_t i = 0; i < batch_size; ++i) {
            offspring_.push_back(
                {records_[i], &objectives_[i * m_], current_[0], current_objectives_.data()});
        }
        for (std::size_t i = 0; i < run_.count_initial_solutions(); ++i) {
            run_.copy_initial_solution(i, records_[0], objectives_.data());
            archive_.insert_solution(records_[0], objectives_.data());
            cache_.insert_result(compute_hash(records_[0]), 0, objectives_.data());
        }
    }

    [[nodiscard]] SolutionArchive& get_archive() { return archive_; }
    [[nodiscard]] const std::byte* get_genes() const { return current_[0]; }
    [[nodiscard]] const double* get_objectives() const { return current_objectives_.data(); }
    [[nodiscard]] const Fitness& get_fitness() const { return fitness_; }
    // The numbers of strict improvements of the current solution, and of archive insertions.
    [[nodiscard]] std::uint64_t get_improvement_count() const { return improvement_count_; }
    [[nodiscard]] std::uint64_t get_insertion_count() const { return insertion_count_; }
    [[nodiscard]] bool has_seen_violation() const { return has_seen_violation_; }

    // Starts from the best of `count` random solutions, at most a batch. It evaluates them even if
    // they are known, so that a run on an exhausted space ends. Returns whether any was new.
    bool start_at_random(std::size_t count) {
        constexpr int max_attempt_count = 8;
        bool has_new_solution = false;
        for (std::size_t i = 0; i < count; ++i) {
            bool is_new = false;
            for (int attempt = 0; attempt < max_attempt_count && !is_new; ++attempt) {
                problem_.space().sample_solution(records_[i], run_.rng);
                hashes_[i] = compute_hash(records_[i]);
                is_new = cache_.find_result(hashes_[i]) == nullptr;
            }
            has_new_solution = has_new_solution || is_new;
        }
        count = evaluate_candidates(RecordBatch{records_[0], objectives_.data()}, count);
        if (count == 0) return false;
        const std::size_t best = find_best_candidate(count);
        std::copy_n(records_[best], problem_.record_bytes(), current_[0]);
        set_result(run_.get_outcome(best).violation, &objectives_[best * m_]);
        return has_new_solution;
    }

    // Starts from a solution that was evaluated before, at no cost to the budget.
    void start_at(const std::byte* genes, double violation, const double* objectives) {
        std::copy_n(genes, gene_bytes_, current_[0]);
        if (problem_.record_bytes() > gene_bytes_)
            problem_.evaluate(current_[0], 1, current_objectives_.data());  // rebuilds the cache
        set_result(violation, objectives);
    }

    void propose_move(Move move) {
        problem_.space().apply_move(copy_current_genes(), move);
        submit_candidate(move);
    }

    void propose_move_pair(Move first, Move second) {
        std::byte* genes = copy_current_genes();
        problem_.space().apply_move(genes, first);
        problem_.space().apply_move(genes, second);
        submit_candidate(std::nullopt);
    }

    // The fitness of the neighbour that `move` leads to, if it is known.
    [[nodiscard]] std::optional<Fitness> find_neighbour_fitness(Move move) {
        std::byte* genes = copy_current_genes();
        problem_.space().apply_move(genes, move);
        const double* result = cache_.find_result(compute_hash(genes));
        if (result == nullptr) return std::nullopt;
        return weighted_sum_.compute_fitness(*result, result + 1);
    }

    // Proposes the current solution with the variables `set` from `donor`.
    void propose_copy(const std::byte* donor, const VariableSet& set) {
        encoding_.copy_variables(donor, set, copy_current_genes());
        submit_candidate(std::nullopt);
    }

    // Evaluates the proposals that are waiting for a full batch.
    void flush_candidates() {
        while (pending_count_ > 0) evaluate_pending_candidates();
    }

    [[nodiscard]] std::uint64_t compute_hash(const std::byte* genes) const {
        return hash_genes(genes, gene_bytes_);
    }

private:
    std::byte* copy_current_genes() {
        std::copy_n(current_[0], gene_bytes_, records_[pending_count_]);
        return records_[pending_count_];
    }

    void set_result(double violation, const double* objectives) {
        std::copy_n(objectives, m_, current_objectives_.begin());
        fitness_ = weighted_sum_.compute_fitness(violation, objectives);
    }

    // Processes the genes in records_[pending_count_], which `move`, if any, leads to.
    void submit_candidate(std::optional<Move> move) {
        const std::uint64_t hash = compute_hash(records_[pending_count_]);
        if (const double* result = cache_.find_result(hash)) {
            // Pending candidates must remain offspring of the current solution.
            if (pending_count_ > 0 ||
                !weighted_sum_.compute_fitness(*result, result + 1).is_better_than(fitness_))
                return;
            if (problem_.record_bytes() > gene_bytes_ && !move)
                problem_.evaluate_offspring(offspring_.data(), 1);  // rebuilds the cache
            accept_candidate(0, move, *result, result + 1);
            return;
        }
        if (is_pending(hash)) return;
        hashes_[pending_count_++] = hash;
        if (offspring_.size() == 1 && move && problem_.is_incremental()) {
            pending_count_ = 0;
            const NeighbourBatch batch{current_[0], get_objectives(), &*move, objectives_.data()};
            if (evaluate_candidates(batch, 1) > 0 && !fitness_.is_better_than(compute_fitness(0)))
                accept_candidate(0, move, run_.get_outcome(0).violation, objectives_.data());
        } else if (pending_count_ == offspring_.size()) {
            evaluate_pending_candidates();
        }
    }

    // Accepts the best candidate. If others were improvements too, the next batch starts with
    // solutions that add their changes, one after another.
    void evaluate_pending_candidates() {
        const std::size_t count = evaluate_candidates(OffspringBatch{offspring_.data()},
                                                      std::exchange(pending_count_, 0));
        const std::size_t first_proposal = std::exchange(merged_count_, 0);
        if (count == 0) return;
        const std::size_t best = find_best_candidate(count);
        if (fitness_.is_better_than(compute_fitness(best))) return;
        merged_.clear();
        for (std::size_t i = first_proposal; i < count; ++i) {
            if (i == best || !compute_fitness(i).is_better_than(fitness_)) continue;
            const std::size_t offset = merged_.size();
            merged_.resize(offset + gene_bytes_);
            std::copy_n(offset > 0 ? &merged_[offset - gene_bytes_] : records_[best], gene_bytes_,
                        &merged_[offset]);
            encoding_.list_differences(records_[i], current_[0], differences_);
            encoding_.select_variables(differences_.data(), differences_.size(), variable_set_);
            encoding_.copy_variables(records_[i], variable_set_, &merged_[offset]);
        }
        accept_candidate(best, std::nullopt, run_.get_outcome(best).violation,
                         &objectives_[best * m_]);
        for (std::size_t offset = 0; offset < merged_.size(); offset += gene_bytes_) {
            const std::uint64_t hash = compute_hash(&merged_[offset]);
            if (cache_.find_result(hash) != nullptr || is_pending(hash)) continue;
            std::copy_n(&merged_[offset], gene_bytes_, records_[pending_count_]);
            hashes_[pending_count_++] = hash;
        }
        merged_count_ = pending_count_;
    }

    [[nodiscard]] bool is_pending(std::uint64_t hash) const {
        const std::uint64_t* end = hashes_.data() + pending_count_;
        return std::find(hashes_.data(), end, hash) != end;
    }

    // Returns how many of the first `count` candidates the budget covered.
    template <class Batch>
    std::size_t evaluate_candidates(const Batch& batch, std::size_t count) {
        const auto update_archive = [this](std::size_t i) {
            const std::uint32_t slot =
                archive_.try_insert(&objectives_[i * m_], Archive::TiePolicy::keep);
            if (slot == Archive::rejected) return;
            std::copy_n(records_[i], gene_bytes_, archive_[slot]);
            ++insertion_count_;
        };
        count = run_.evaluate_batch(batch, run_.clamp_to_budget(count),
                                    ResultInArchive{archive_, update_archive});
        for (std::size_t i = 0; i < count; ++i) {
            const double violation = run_.get_outcome(i).violation;
            has_seen_violation_ = has_seen_violation_ || (violation > 0 && violation < infinity);
            cache_.insert_result(hashes_[i], violation, &objectives_[i * m_]);
        }
        return count;
    }

    [[nodiscard]] Fitness compute_fitness(std::size_t i) const {
        return weighted_sum_.compute_fitness(run_.get_outcome(i).violation, &objectives_[i * m_]);
    }

    [[nodiscard]] std::size_t find_best_candidate(std::size_t count) const {
        std::size_t best = 0;
        for (std::size_t i = 1; i < count; ++i) {
            if (compute_fitness(i).is_better_than(compute_fitness(best))) best = i;
        }
        return best;
    }

    // Without a `move`, the record of candidate i must have a valid cache.
    void accept_candidate(std::size_t i, std::optional<Move> move, double violation,
                          const double* objectives) {
        if (move) {
            problem_.apply_move(current_[0], *move);
        } else {
            std::copy_n(records_[i], problem_.record_bytes(), current_[0]);
        }
        const Fitness previous = fitness_;
        set_result(violation, objectives);
        if (fitness_.is_better_than(previous)) ++improvement_count_;
    }

    const WeightedSum& weighted_sum_;
    RunContext& run_;
    const Problem& problem_;
    Encoding& encoding_;
    std::size_t m_;
    std::size_t gene_bytes_;
    SolutionArchive archive_;  // stores genes
    EvaluationCache cache_;
    Records current_;  // one record
    std::array<double, max_objectives> current_objectives_{};
    Fitness fitness_;
    std::vector<std::byte> merged_;   // scratch memory
    std::vector<Value> differences_;  // scratch memory
    VariableSet variable_set_;        // scratch memory
    // The candidates of one batch, of which the first pending_count_ await evaluation.
    Records records_;
    std::vector<double> objectives_;
    std::vector<std::uint64_t> hashes_;
    std::vector<Child> offspring_;
    std::size_t pending_count_ = 0;
    std::size_t merged_count_ = 0;  // the leading candidates that combine earlier improvements
    std::uint64_t improvement_count_ = 0;
    std::uint64_t insertion_count_ = 0;
    bool has_seen_violation_ = false;
};

}  // namespace ela::detail::linkage
