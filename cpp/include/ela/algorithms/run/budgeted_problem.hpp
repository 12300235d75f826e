// A wrapper that turns all evaluations of a problem into one run: it enforces the budget and
// records the fronts. Custom algorithms and the landscape sample of `solve` evaluate through it.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ela/algorithms/algorithm.hpp"

namespace ela::detail {

struct BudgetExhausted : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The wrapper is declared neither incremental nor thread-safe, so that callers request each
// evaluation exactly once and in a deterministic order. `Mutex` serialises the calls of threads
// that share it nevertheless.
template <class Mutex = std::mutex>
class BudgetedProblem final : public Problem {
public:
    // With `hides_bounds`, bounds() is empty even if `inner` has bounds.
    BudgetedProblem(const std::shared_ptr<const Problem>& inner, Plan plan,
                    bool hides_bounds = false)
        : Problem(make_traits(inner, plan, hides_bounds)),
          inner_(inner),
          plan_(std::move(plan)),
          run_(*inner_, plan_, 0, {}) {}

    // Evaluates as many records as the budget allows, then throws BudgetExhausted if any are left.
    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  Outcome* outcomes) const override {
        const std::lock_guard lock(mutex_);
        const std::size_t evaluated_count =
            run_.evaluate_batch(RecordBatch{records, objectives}, run_.clamp_to_budget(count));
        for (std::size_t i = 0; has_outcomes() && i < evaluated_count; ++i) {
            const Outcome outcome = run_.get_outcome(i);
            if (outcomes != nullptr) outcomes[i] = outcome;
            // With `deduplicate`, a repeat keeps the objectives of its first evaluation.
            if (!outcome.is_feasible() && !outcome.is_charged && !plan_.deduplicate)
                std::fill_n(objectives + i * m(), m(), not_a_number);
        }
        if (evaluated_count < count) throw BudgetExhausted(describe_end_of_run());
    }

    void evaluate_offspring(const Child* offspring, std::size_t count,
                            Outcome* outcomes) const override {
        Records records(*this, count);
        std::vector<double> objectives(count * m());
        for (std::size_t i = 0; i < count; ++i)
            std::copy_n(offspring[i].record, space().solution_bytes(), records[i]);
        evaluate(records[0], count, objectives.data(), outcomes);
        for (std::size_t i = 0; i < count; ++i)
            std::copy_n(&objectives[i * m()], m(), offspring[i].objectives);
    }

    void evaluate_moves(const std::byte* record, const double* /*objectives*/, const Move* moves,
                        std::size_t count, double* neighbour_objectives,
                        Outcome* outcomes) const override {
        Records neighbours(*this, count);
        for (std::size_t i = 0; i < count; ++i) {
            std::copy_n(record, space().solution_bytes(), neighbours[i]);
            space().apply_move(neighbours[i], moves[i]);
        }
        evaluate(neighbours[0], count, neighbour_objectives, outcomes);
    }

    void repair(std::byte* genes) const override { inner_->repair(genes); }

    [[nodiscard]] const Problem& get_inner() const { return *inner_; }

    [[nodiscard]] std::uint64_t get_evaluation_count() const {
        const std::lock_guard lock(mutex_);
        return run_.get_evaluation_count();
    }

    // Adds `row_count` solutions that were evaluated elsewhere, at no cost: rows of n `values`,
    // rows of m `objectives` in the user's signs, and a violation each. The feasible ones join the
    // result. An algorithm starts from those or, if there are none, from the least-violating ones.
    void add_initial_solutions(const std::int64_t* values, const double* objectives,
                               const double* violations, std::size_t row_count) {
        require_resumable_plan();
        Records records(*this, row_count);
        std::vector<double> maximised(objectives, objectives + row_count * m());
        flip_signs(maximised.data(), row_count);
        for (std::size_t row = 0; row < row_count; ++row) {
            try {
                space().pack(values + row * n(), records[row]);
                validate_evaluation(objectives + row * m(), violations[row]);
            } catch (const InputError& error) {
                throw_input_error("initial solution ", row, ": ", error.what());
            }
        }
        const std::lock_guard lock(mutex_);
        for (std::size_t row = 0; row < row_count; ++row) {
            // Without outcomes, an algorithm would treat a start as feasible.
            if (violations[row] == 0 || has_outcomes())
                run_.add_initial_solution(records[row], &maximised[row * m()], violations[row]);
        }
    }

    // Runs `algorithm` until the budget is exhausted or the run stalls. It may start from the
    // non-dominated solutions so far. After a stall, or an exception of the inner problem, the run
    // keeps its result, and can be resumed again.
    void run_with_remaining_budget(const Algorithm& algorithm, const Context& context) {
        require_resumable_plan();
        const Solver solver = algorithm.make_solver(*inner_, context);
        const std::lock_guard lock(mutex_);
        run_.resume_run(derive_run_seed(plan_.seed, algorithm.label(), 0), context.to_serial());
        if (run_.has_budget()) solver(run_);
        evaluate_remaining_solutions(run_);
    }

    // Ends the run. Any later evaluation throws BudgetExhausted.
    History finish_run() {
        const std::lock_guard lock(mutex_);
        return run_.finish_run();
    }

private:
    void require_resumable_plan() const {
        if (!plan_.archive || !plan_.solutions)
            throw_input_error("a run can be resumed only if `archive` and `solutions` are true");
    }

    void validate_evaluation(const double* objectives, double violation) const {
        if (!(violation >= 0))
            throw_input_error("expected a violation of 0 or more, got ", violation);
        for (std::size_t j = 0; violation == 0 && j < m(); ++j) {
            if (!std::isfinite(objectives[j]))
                throw_input_error("objective ", j, " of a feasible solution is ", objectives[j]);
        }
    }

    [[nodiscard]] std::string describe_end_of_run() const {
        if (run_.is_stalled()) {
            return concat_to_string("the run has ended after ", max_uncharged_streak,
                                    " consecutive solutions that were repeats or violated a "
                                    "constraint");
        }
        if (run_.get_evaluation_count() < plan_.budget()) {
            return concat_to_string("the run has ended after ", run_.get_evaluation_count(),
                                    " evaluations");
        }
        return concat_to_string("the budget of ", plan_.budget(), " evaluations is exhausted");
    }

    static Traits make_traits(const std::shared_ptr<const Problem>& inner, const Plan& plan,
                              bool hides_bounds) {
        Traits traits;
        traits.space = {inner, &inner->space()};
        traits.maximise = inner->maximise();
        if (!hides_bounds) traits.bounds = inner->bounds();
        traits.cache_bytes = inner->record_bytes() - inner->space().solution_bytes();
        traits.is_thread_safe = false;
        traits.has_outcomes = inner->has_outcomes() || plan.deduplicate;
        return traits;
    }

    std::shared_ptr<const Problem> inner_;
    Plan plan_;
    mutable RunContext run_;
    mutable Mutex mutex_;
};

}  // namespace ela::detail
