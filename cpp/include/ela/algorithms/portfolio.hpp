// Executes many runs on one problem in parallel, and computes their combined front and scores.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/algorithms/algorithm.hpp"
#include "ela/algorithms/scoring.hpp"
#include "ela/pareto/nondominated.hpp"

namespace ela {

// The text of an Algorithm, such as "nsga2(population=50)", and a run number.
using RunRequest = std::pair<std::string, std::uint64_t>;

struct Scores {
    std::vector<double> values;      // row-major, of shape (runs, checkpoints, indicators)
    std::vector<std::string> notes;  // why values are estimated or NaN
};

namespace detail {

struct PreparedRun {
    const Solver* solver = nullptr;
    std::uint64_t seed = 0;
};

// Makes one Solver per algorithm text. All calls must pass the same problem.
class SolverCache {
public:
    // The result is valid for the lifetime of the cache.
    PreparedRun prepare_run(const RunRequest& request, const Problem& problem, const Plan& plan,
                            const Context& context) {
        const auto& [text, run_number] = request;
        auto entry = entries_.find(text);
        if (entry == entries_.end()) {
            const Algorithm algorithm(text);
            entry = entries_
                        .emplace(text,
                                 Entry{algorithm.label(), algorithm.make_solver(problem, context)})
                        .first;
        }
        return {&entry->second.solver, derive_run_seed(plan.seed, entry->second.label, run_number)};
    }

private:
    struct Entry {
        std::string label;
        Solver solver;
    };

    std::map<std::string, Entry> entries_;
};

}  // namespace detail

// A set of runs with the same problem and plan. It stores objectives only, and all its points are
// row-major with minimised objectives negated; Problem::flip_signs converts them.
class Portfolio {
public:
    static constexpr std::size_t default_max_bytes = std::size_t{1} << 30;

    // Once the stored histories reach `max_bytes`, further runs on an incremental problem are not
    // stored but repeated for scoring, so memory does not grow with the number of runs.
    Portfolio(std::shared_ptr<const Problem> problem, Plan plan,
              std::size_t max_bytes = default_max_bytes)
        : problem_(std::move(problem)),
          plan_(std::move(plan)),
          max_bytes_(max_bytes),
          worst_(problem_->m(), detail::infinity) {
        plan_.solutions = false;
    }

    [[nodiscard]] const Problem& problem() const { return *problem_; }
    [[nodiscard]] const Plan& plan() const { return plan_; }
    // The number of runs.
    [[nodiscard]] std::size_t size() const { return runs_.size(); }
    [[nodiscard]] std::uint64_t evaluations(std::size_t run_index) const {
        return runs_[run_index].evaluation_count;
    }

    // See History::least_violation.
    [[nodiscard]] double least_violation(std::size_t run_index) const {
        return runs_[run_index].least_violation;
    }

    // Returns a copy of a run's history. A run that was dropped to save memory is repeated.
    [[nodiscard]] History get_history(std::size_t run_index, const Context& context = {}) const {
        const RunEntry& entry = runs_.at(run_index);
        return entry.history ? *entry.history : execute_run(entry, context);
    }

    // Executes the requests in parallel and appends their runs in order.
    void run(const std::vector<RunRequest>& requests, const Context& context = {}) {
        const std::size_t first = runs_.size();
        detail::validate_run_count(first + requests.size(), plan_);
        for (const RunRequest& request : requests)
            runs_.push_back({solvers_.prepare_run(request, *problem_, plan_, context), 0, 0, {}});
        std::mutex mutex;
        detail::parallel_for(detail::get_evaluation_context(*problem_, context), requests.size(),
                             [&](std::size_t i, std::size_t /*thread*/) {
                                 RunEntry& entry = runs_[first + i];
                                 History history = execute_run(entry, context);
                                 const std::lock_guard<std::mutex> lock(mutex);
                                 store_history(entry, std::move(history), context.to_serial());
                             });
    }

    // Appends a run that was executed elsewhere with the same plan.
    void add(History history, const Context& context = {}) {
        store_history(runs_.emplace_back(), std::move(history), context);
    }

    // The non-dominated union of the final fronts, best first by the first objective. It is empty
    // if no run found a feasible solution.
    const std::vector<double>& front(const Context& context = {}) {
        for (; merged_run_count_ < runs_.size(); ++merged_run_count_) {
            if (const auto& history = runs_[merged_run_count_].history)
                append_to_union(extract_final_front(*history));
        }
        filter_union(context);
        return union_;
    }

    // The worst value of each objective in any final front; infinity if all are empty.
    [[nodiscard]] const std::vector<double>& worst() const { return worst_; }

    // Computes `indicators` for every run and checkpoint against `reference_front`.
    // `reference_point` is the lower corner of the hypervolume; see compute_reference_point.
    [[nodiscard]] Scores score(const std::vector<Indicator>& indicators, Points reference_front,
                               std::vector<double> reference_point,
                               const Context& context = {}) const {
        const detail::HistoryScorer scorer(*problem_, indicators, reference_front,
                                           std::move(reference_point), plan_.budget(), context);
        const std::size_t values_per_run = plan_.checkpoints.size() * indicators.size();
        std::vector<double> values(runs_.size() * values_per_run);
        std::vector<detail::ScoreWarnings> warnings(context.get_thread_count());
        detail::parallel_for(context, runs_.size(), [&](std::size_t i, std::size_t thread) {
            const auto score_history = [&](const History& history) {
                warnings[thread].merge_flags(scorer.score_history(
                    history, &values[i * values_per_run], context.to_serial()));
            };
            const std::optional<History>& stored = runs_[i].history;
            stored ? score_history(*stored) : score_history(execute_run(runs_[i], context));
        });
        for (const auto& thread_warnings : warnings) warnings[0].merge_flags(thread_warnings);
        return {std::move(values), warnings[0].format_notes()};
    }

private:
    struct RunEntry {
        detail::PreparedRun prepared;  // without a solver if the run came from add()
        std::uint64_t evaluation_count = 0;
        double least_violation = 0;
        std::optional<History> history;  // empty if it was dropped to save memory
    };

    static std::vector<double> extract_final_front(const History& history) {
        return detail::select_rows(history.get_points(), history.final_rows());
    }

    [[nodiscard]] History execute_run(const RunEntry& entry, const Context& context) const {
        return detail::execute_run(*problem_, *entry.prepared.solver, plan_, entry.prepared.seed,
                                   context);
    }

    // Stores the history, or drops it and adds only its final front to the union.
    void store_history(RunEntry& entry, History history, const Context& context) {
        entry.evaluation_count = history.evaluations;
        entry.least_violation = history.least_violation;
        const std::vector<double> final_front = extract_final_front(history);
        detail::update_minima(Points(final_front, history.m), worst_);
        const std::size_t bytes = history.count_rows() * history.get_row_bytes();
        const bool is_repeatable = entry.prepared.solver != nullptr && problem_->is_incremental() &&
                                   problem_->is_thread_safe();
        if (!is_repeatable || stored_bytes_ + bytes <= max_bytes_) {
            stored_bytes_ += bytes;
            history.objectives.shrink_to_fit();
            entry.history = std::move(history);
            return;
        }
        append_to_union(final_front);
        const std::size_t unfiltered_bytes = (union_.size() - filtered_size_) * sizeof(double);
        if (unfiltered_bytes > max_bytes_ / 4 + filtered_size_ * sizeof(double))
            filter_union(context);
    }

    void append_to_union(const std::vector<double>& values) {
        union_.insert(union_.end(), values.begin(), values.end());
    }

    // Removes dominated and duplicate points from union_, and sorts the rest.
    void filter_union(const Context& context) {
        if (filtered_size_ == union_.size()) return;
        const Points points(union_, problem_->m());
        std::vector<std::uint32_t> rows = NonDominated()(points, context);
        detail::sort_best_first(points, rows);
        const auto is_equal = [&](std::uint32_t a, std::uint32_t b) {
            return std::equal(points[a], points[a + 1], points[b]);
        };
        rows.erase(std::unique(rows.begin(), rows.end(), is_equal), rows.end());
        union_ = detail::select_rows(points, rows);
        filtered_size_ = union_.size();
    }

    std::shared_ptr<const Problem> problem_;
    Plan plan_;
    std::size_t max_bytes_;
    detail::SolverCache solvers_;
    std::vector<RunEntry> runs_;
    std::size_t stored_bytes_ = 0;
    std::vector<double> worst_;
    // Concatenated final fronts. The first filtered_size_ values are a result of filter_union.
    std::vector<double> union_;
    std::size_t filtered_size_ = 0;
    std::size_t merged_run_count_ = 0;  // the leading runs that front() has added to union_
};

}  // namespace ela
