// The state of one run that does not depend on the algorithm: the problem, the random stream, the
// evaluation count, the result archive and the fronts recorded at checkpoints.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "ela/algorithms/run/batches.hpp"
#include "ela/algorithms/run/front_history.hpp"
#include "ela/algorithms/run/infeasible_pool.hpp"
#include "ela/algorithms/run/run_config.hpp"
#include "ela/algorithms/run/solution_archive.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/random.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/recorded_problem.hpp"
#include "ela/spaces/variation/row_projector.hpp"

namespace ela::detail {

// A result policy tells RunContext::evaluate_batch which solutions are the run's result.

// The non-dominated set of all feasible evaluated solutions, which the RunContext archives.
struct ResultOfAllEvaluations {};

// An archive that the algorithm maintains, each of whose members starts with its genes. The
// algorithm inserts all initial solutions into it before its first evaluation.
// update_archive(i) processes solution i of the batch, and is called only if that is feasible.
template <class UpdateArchive>
struct ResultInArchive {
    SolutionArchive& archive;
    UpdateArchive update_archive;
};
template <class UpdateArchive>
ResultInArchive(SolutionArchive&, UpdateArchive) -> ResultInArchive<UpdateArchive>;

// If Plan::archive is set, the same as ResultOfAllEvaluations. Otherwise the algorithm's
// population: at a checkpoint, report_population(count, archive) inserts into `archive` the
// feasible members of the population that the run would end with after the first `count` solutions
// of the batch. It must not affect the rest of the run.
template <class ReportPopulation>
struct ResultInPopulation {
    ReportPopulation report_population;
};
template <class ReportPopulation>
ResultInPopulation(ReportPopulation) -> ResultInPopulation<ReportPopulation>;

// An algorithm calls evaluate_batch while has_budget(). A short run must be a prefix of a longer
// one with the same seed, so an algorithm may use the remaining budget only to truncate a batch and
// to decide whether to use the initial solutions. Annealing, which needs a schedule, is exempt.
//
// Only charged solutions count (see Outcome). The budget also ends after max_uncharged_streak
// consecutive uncharged solutions and, if covers_space(), once all are evaluated or most are
// repeats.
//
// In a ListedSpace, evaluate_batch replaces each unlisted solution of an OffspringBatch by a listed
// one, so an algorithm must read the genes from the batch afterwards.
class RunContext {
    // With Plan::deduplicate, the solutions evaluated so far and the wrapper that looks them up.
    std::shared_ptr<EvaluationStore> store_;
    std::unique_ptr<RecordedProblem> recorded_problem_;

public:
    const Problem& problem;
    Rng rng;

    // `run_problem` and `plan` must outlive this object.
    RunContext(const Problem& run_problem, const Plan& plan, std::uint64_t seed, Context context)
        : store_(plan.deduplicate ? std::make_shared<EvaluationStore>(
                                        run_problem.space().solution_bytes(), run_problem.m())
                                  : nullptr),
          recorded_problem_(store_ ? std::make_unique<RecordedProblem>(run_problem, store_)
                                   : nullptr),
          problem(store_ ? *recorded_problem_ : run_problem),
          rng(seed),
          plan_(plan),
          context_(std::move(context)),
          budget_(compute_budget()),
          archive_(problem.m(), plan.solutions ? problem.space().solution_bytes() : 0),
          projector_(RowProjector::make_projector(problem.space())) {
        history_.m = problem.m();
        history_.is_cumulative = true;
        history_.gene_bytes = archive_.get_stride();
    }

    [[nodiscard]] const Context& get_context() const { return context_; }
    [[nodiscard]] std::uint64_t get_evaluation_count() const { return evaluation_count_; }
    [[nodiscard]] std::uint64_t get_remaining_budget() const { return budget_ - evaluation_count_; }
    [[nodiscard]] bool has_budget() const { return get_remaining_budget() > 0; }
    [[nodiscard]] bool is_stalled() const { return uncharged_streak_ >= max_uncharged_streak; }

    // Whether the run deduplicates, and its budget and memory suffice for the whole space.
    [[nodiscard]] bool covers_space() const {
        return store_ && problem.space().size() <= static_cast<double>(std::min<std::uint64_t>(
                                                       plan_.budget(), store_->max_row_count));
    }

    // How many of `count` solutions the budget may cover. With outcomes, any may be uncharged.
    [[nodiscard]] std::size_t clamp_to_budget(std::size_t count) const {
        if (problem.has_outcomes() && has_budget()) return count;
        return static_cast<std::size_t>(std::min<std::uint64_t>(count, get_remaining_budget()));
    }

    // Evaluates the first `count` solutions of `batch` (see batches.hpp), counts them and archives
    // them as `policy` says. `count` must not exceed clamp_to_budget(count). Returns the number of
    // solutions that were evaluated, which is `count` unless the budget has ended.
    //
    // Every counted evaluation of a problem that is not incremental goes through this function. An
    // algorithm may instead evaluate an incremental problem inline, skipping or repeating
    // evaluations, and then call count_evaluation or count_batch itself.
    template <class Batch, class ResultPolicy = ResultOfAllEvaluations>
    std::size_t evaluate_batch(const Batch& batch, std::size_t count,
                               const ResultPolicy& policy = {}) {
        try {
            if (problem.has_outcomes()) return evaluate_with_outcomes(batch, count, policy);
            evaluate_range(batch, 0, count, nullptr);
        } catch (...) {
            // The caller may still finish or resume the run, after the algorithm is destroyed.
            copy_result(policy);
            throw;
        }
        count_batch(batch, count, policy);
        return count;
    }

    // The outcome of solution i in the last call of evaluate_batch.
    [[nodiscard]] Outcome get_outcome(std::size_t i) const {
        return problem.has_outcomes() ? outcomes_[i] : Outcome{};
    }

    // Counts one charged evaluation of a problem without outcomes, after which `result` is the
    // run's result.
    void count_evaluation(SolutionArchive& result) {
        if (increment_count()) history_.record_front(result);
    }

    // The same for a problem with outcomes, in a run that already has a feasible solution.
    void count_evaluation(SolutionArchive& result, const Outcome& outcome) {
        count_outcome(outcome, 0, ResultInArchive{result, nullptr});
    }

    // Counts and archives the first `count` solutions of an evaluated batch, in order, for a
    // problem without outcomes.
    template <class Batch, class ResultPolicy>
    void count_batch(const Batch& batch, std::size_t count, const ResultPolicy& policy) {
        for (std::size_t i = 0; i < count; ++i) {
            archive_solution(batch, i, policy);
            if (increment_count()) history_.record_front(update_result(i, policy));
        }
    }

    template <class Batch, class ReportPopulation>
    void count_batch(const Batch& batch, std::size_t count,
                     const ResultInPopulation<ReportPopulation>& policy) {
        if (plan_.archive) return count_batch(batch, count, ResultOfAllEvaluations{});
        if (count == 0 || try_count_without_checkpoint(count)) return;
        for (std::size_t i = 0; i < count; ++i) {
            if (increment_count()) history_.record_front(update_result(i, policy));
        }
    }

    // The same for the solutions [first, end) of a problem with outcomes; solution i has
    // outcomes[i]. Solutions after the end of the budget are ignored.
    template <class Batch, class ResultPolicy>
    void count_batch(const Batch& batch, std::size_t first, std::size_t end,
                     const Outcome* outcomes, const ResultPolicy& policy) {
        for (std::size_t i = first; i < end && has_budget(); ++i) {
            if (outcomes[i].is_feasible()) {
                history_.least_violation = 0;
                archive_solution(batch, i, policy);
            } else if (history_.least_violation > 0) {
                store_infeasible_solution(batch, i, outcomes[i].violation);
            }
            count_outcome(outcomes[i], i, policy);
        }
    }

    // Fills the first `count` records with uniformly random genes.
    void sample_solutions(Records& records, std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) problem.space().sample_solution(records[i], rng);
    }

    // In a ListedSpace, replaces unlisted `genes` by the nearest row that the run has not
    // evaluated.
    void project_solution(std::byte* genes) {
        if (projector_) projector_->project_solution(genes, rng);
    }

    // Prepares for an algorithm to use the budget that is left. The plan must have `archive` and
    // `solutions` set.
    void resume_run(std::uint64_t seed, Context context) {
        rng = Rng(seed);
        context_ = std::move(context);
        restore_budget();
    }

    // Gives back the budget that uncharged solutions have ended, unless the run is finished.
    void restore_budget() {
        if (is_finished_) return;
        uncharged_streak_ = uncharged_count_ = 0;
        budget_ = compute_budget();
    }

    // Adds a solution that was evaluated elsewhere, without counting it.
    void add_initial_solution(std::byte* genes, double* objectives, double violation) {
        if (projector_) projector_->mark_visited(genes);
        if (violation == 0) {
            history_.least_violation = 0;
            archive_.insert_solution(genes, objectives);
        } else {
            store_infeasible_solution(RecordBatch{genes, objectives}, 0, violation);
        }
        if (!store_) return;
        std::vector<double> outputs(objectives, objectives + problem.m());
        problem.flip_signs(outputs.data(), 1);
        store_->append_row(genes, outputs.data(), violation, 0);
    }

    // Number of feasible, non-dominated solutions from before resume_run, or 0 for a new run. Their
    // evaluations are already counted. Valid until the algorithm's first evaluation.
    [[nodiscard]] std::size_t count_initial_solutions() const {
        return archive_.get_points().size();
    }

    // Writes initial solution i to `record` and `objectives`, and rebuilds the record's cache.
    void copy_initial_solution(std::size_t i, std::byte* record, double* objectives) {
        const std::uint32_t slot = archive_.get_points().get_slot(i);
        restore_record(archive_[slot], archive_.get_points().get_objectives(slot), record,
                       objectives);
    }

    // The least-violating solutions so far. It is not updated once a solution has been feasible.
    [[nodiscard]] const InfeasiblePool& get_infeasible_pool() const { return infeasible_pool_; }

    // As copy_initial_solution, for member i of the infeasible pool.
    void copy_infeasible_solution(std::size_t i, std::byte* record, double* objectives) {
        restore_record(infeasible_pool_[i].genes.data(), infeasible_pool_[i].objectives.data(),
                       record, objectives);
    }

    // Ends the run and sets the remaining budget to 0. If the run stopped early, the checkpoints
    // that it did not reach have its final front.
    History finish_run() {
        while (history_.checkpoint_count < plan_.checkpoints.size())
            history_.record_front(archive_);
        history_.evaluations = budget_ = evaluation_count_;
        if (!problem.has_outcomes() && evaluation_count_ > 0) history_.least_violation = 0;
        is_finished_ = true;
        return std::move(history_);
    }

private:
    static constexpr std::size_t poll_interval = 128;  // evaluations between interrupt checks
    // If covers_space(), the uncharged solutions that are allowed per evaluation, in addition to
    // max_uncharged_streak.
    static constexpr std::uint64_t uncharged_per_evaluation = 10;

    [[nodiscard]] std::uint64_t compute_budget() const {
        return covers_space() ? static_cast<std::uint64_t>(problem.space().size()) : plan_.budget();
    }

    template <class Batch>
    void evaluate_range(const Batch& batch, std::size_t first, std::size_t end, Outcome* outcomes) {
        // A problem that is not thread-safe is a black box, which gets the range in one call.
        const std::size_t chunk_size = problem.is_thread_safe() ? poll_interval : end - first;
        for (std::size_t i = first; i < end; i += chunk_size) {
            if (i > first) context_.check_interrupt();
            batch.evaluate_range(problem, i, std::min(chunk_size, end - i),
                                 outcomes != nullptr ? outcomes + i : nullptr);
        }
    }

    // Projects offspring. Other solutions are samples, neighbours or a caller's explicit requests.
    template <class Batch>
    [[gnu::noinline]] void project_range(const Batch& batch, std::size_t first, std::size_t end) {
        genes_.resize(problem.space().solution_bytes());
        for (std::size_t i = first; i < end; ++i) {
            if constexpr (std::is_base_of_v<OffspringBatch, Batch>) {
                if (i % poll_interval == poll_interval - 1) context_.check_interrupt();
                project_solution(batch.get_genes(problem, i));
            } else {
                copy_genes(problem, batch, i, genes_.data());
                projector_->mark_visited(genes_.data());
            }
        }
    }

    // Splits the batch so that the run can end only at the last solution of a part. No solution is
    // then evaluated without being counted.
    template <class Batch, class ResultPolicy>
    [[gnu::noinline]] std::size_t evaluate_with_outcomes(const Batch& batch, std::size_t count,
                                                         const ResultPolicy& policy) {
        if (outcomes_.size() < count) outcomes_.resize(count);
        std::size_t end = 0;
        while (end < count && has_budget()) {
            const std::size_t first = end;
            end += static_cast<std::size_t>(std::min<std::uint64_t>(
                {count - first, get_remaining_budget(), max_uncharged_streak - uncharged_streak_}));
            if (projector_) project_range(batch, first, end);
            evaluate_range(batch, first, end, outcomes_.data());
            count_batch(batch, first, end, outcomes_.data(), policy);
        }
        if (uncharged_count_ >
                max_uncharged_streak + uncharged_per_evaluation * evaluation_count_ &&
            end > 0 && has_budget() && covers_space()) {
            budget_ = evaluation_count_;
            end_run_early(end - 1, policy);
        }
        return end;
    }

    // Counts solution i of the batch, which is already archived.
    template <class ResultPolicy>
    void count_outcome(const Outcome& outcome, std::size_t i, const ResultPolicy& policy) {
        if (outcome.is_charged) {
            uncharged_streak_ = 0;
            if (increment_count()) history_.record_front(update_result(i, policy));
        } else {
            ++uncharged_streak_;
            if (++uncharged_count_ % poll_interval == 0) context_.check_interrupt();
            if (is_stalled()) budget_ = evaluation_count_;
        }
        if (!has_budget() && budget_ < plan_.budget()) end_run_early(i, policy);
    }

    // Leaves the result in archive_, for finish_run.
    template <class ResultPolicy>
    [[gnu::noinline]] void end_run_early(std::size_t i, const ResultPolicy& policy) {
        update_result(i, policy);
        copy_result(policy);
    }

    // Offers the feasible solution i of the batch to the result.
    template <class Batch>
    void archive_solution(const Batch& batch, std::size_t i, ResultOfAllEvaluations /*policy*/) {
        archive_.insert_solution(batch.get_genes(problem, i), batch.get_objectives(problem, i));
    }
    template <class Batch, class UpdateArchive>
    void archive_solution(const Batch& /*batch*/, std::size_t i,
                          const ResultInArchive<UpdateArchive>& policy) {
        policy.update_archive(i);
    }
    template <class Batch, class ReportPopulation>
    void archive_solution(const Batch& batch, std::size_t i,
                          const ResultInPopulation<ReportPopulation>& /*policy*/) {
        if (plan_.archive) archive_solution(batch, i, ResultOfAllEvaluations{});
    }

    // Returns the run's result after solution i of the batch.
    SolutionArchive& update_result(std::size_t /*i*/, ResultOfAllEvaluations /*policy*/) {
        return archive_;
    }
    template <class UpdateArchive>
    SolutionArchive& update_result(std::size_t /*i*/,
                                   const ResultInArchive<UpdateArchive>& policy) {
        return policy.archive;
    }
    template <class ReportPopulation>
    SolutionArchive& update_result(std::size_t i,
                                   const ResultInPopulation<ReportPopulation>& policy) {
        if (plan_.archive) return archive_;
        history_.is_cumulative = false;
        archive_.clear();
        policy.report_population(i + 1, archive_);
        return archive_;
    }

    // Copies the algorithm's archive, if it has one, into archive_.
    template <class ResultPolicy>
    void copy_result(const ResultPolicy& /*policy*/) {}
    template <class UpdateArchive>
    void copy_result(const ResultInArchive<UpdateArchive>& policy) {
        archive_.copy_members(policy.archive);
    }

    template <class Batch>
    [[gnu::noinline]] void store_infeasible_solution(const Batch& batch, std::size_t i,
                                                     double violation) {
        history_.least_violation = std::min(history_.least_violation, violation);
        if (!infeasible_pool_.accepts_violation(violation)) return;
        genes_.resize(problem.space().solution_bytes());
        copy_genes(problem, batch, i, genes_.data());
        infeasible_pool_.insert_solution(problem, genes_.data(), batch.get_objectives(problem, i),
                                         violation);
    }

    void restore_record(const std::byte* genes, const double* stored_objectives, std::byte* record,
                        double* objectives) {
        const std::size_t gene_bytes = problem.space().solution_bytes();
        std::copy_n(genes, gene_bytes, record);
        std::copy_n(stored_objectives, problem.m(), objectives);
        const bool has_cache = problem.record_bytes() > gene_bytes;
        if (has_cache) problem.evaluate(record, 1, objectives);
    }

    // Counts one evaluation and returns whether it is a checkpoint.
    bool increment_count() { return ++evaluation_count_ >= next_poll_ && poll_checkpoint(); }

    // Counts `count` evaluations at once, unless one of them is a checkpoint.
    bool try_count_without_checkpoint(std::size_t count) {
        if (evaluation_count_ + count >= plan_.checkpoints[history_.checkpoint_count]) return false;
        evaluation_count_ += count;
        if (evaluation_count_ >= next_poll_) {
            context_.check_interrupt();
            poll_checkpoint();
        }
        return true;
    }

    // Checks for an interrupt, advances next_poll_, and returns whether the current evaluation
    // count is a checkpoint.
    [[gnu::noinline]] bool poll_checkpoint() {
        if (evaluation_count_ % poll_interval == 0) context_.check_interrupt();
        const std::size_t index = history_.checkpoint_count;
        const bool is_checkpoint = evaluation_count_ == plan_.checkpoints[index];
        const std::size_t next_index =
            std::min(index + (is_checkpoint ? 1 : 0), plan_.checkpoints.size() - 1);
        next_poll_ = std::min<std::uint64_t>(
            plan_.checkpoints[next_index], (evaluation_count_ / poll_interval + 1) * poll_interval);
        return is_checkpoint;
    }

    const Plan& plan_;
    Context context_;
    std::uint64_t budget_;  // lowered to evaluation_count_ when the run ends early
    std::uint64_t evaluation_count_ = 0;
    std::uint64_t next_poll_ = 1;  // the next checkpoint or multiple of poll_interval
    std::uint64_t uncharged_count_ = 0;
    std::uint64_t uncharged_streak_ = 0;
    bool is_finished_ = false;
    SolutionArchive archive_;
    std::unique_ptr<RowProjector> projector_;  // null unless the space is a ListedSpace
    History history_;
    InfeasiblePool infeasible_pool_;
    std::vector<Outcome> outcomes_;  // of the last batch
    std::vector<std::byte> genes_;   // scratch memory
};

}  // namespace ela::detail
