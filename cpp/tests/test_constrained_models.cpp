// Tests of make_problem for models with constraints: every evaluation path against a full one.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "constrained_knapsack.hpp"

namespace {

using namespace knapsack_models;
using ela::Outcome;
using ela::detail::Records;

// Adds evaluate_distant, and an evaluate_brood that accepts batches of an even size.
template <class Base, class... Violations>
struct WithAlternatives : Base {
    using Base::Base;
    bool evaluate_distant(ela::Bits parent, ela::Bits child, std::byte* cache, double* objectives,
                          Violations... violation) const {
        if (parent[0] == child[0]) return false;
        this->evaluate(child, cache, objectives, violation...);
        return true;
    }
    bool evaluate_brood(const ela::Child* offspring, std::size_t count,
                        Violations... violations) const {
        if (count % 2 != 0) return false;
        const ela::BitStrings space = this->space();
        for (std::size_t i = 0; i < count; ++i) {
            std::byte* record = offspring[i].record;
            this->evaluate({record, space.n()}, record + space.solution_bytes(),
                           offspring[i].objectives, (violations + i)...);
            offspring[i].objectives[1] *= -1;
        }
        return true;
    }
};

// Adds a known-beforehand constraint to a model with output constraints: bits 0 and 1 exclude each
// other.
template <class Base>
struct WithExclusion : Base {
    using Base::Base;
    [[nodiscard]] double compute_violation(ela::Bits x) const { return x[0] && x[1] ? 0.5 : -1; }
};

// Evaluates random offspring, neighbours and moves of feasible and infeasible records, and compares
// each with the evaluation of its genes by `reference`.
void check_evaluation_paths(const ela::Problem& problem, const ela::Problem& reference) {
    const ela::Space& space = problem.space();
    constexpr std::size_t size = 150;  // above max_batch_size
    ela::Rng rng(1);
    std::size_t feasible_count = 0;
    std::size_t infeasible_count = 0;
    const auto check_result = [&](const std::byte* genes, const double* objectives,
                                  const Outcome& outcome) {
        Records record(reference, 1);
        std::copy_n(genes, space.solution_bytes(), record[0]);
        double expected[2];
        Outcome expected_outcome;
        reference.evaluate(record[0], 1, expected, &expected_outcome);
        REQUIRE(outcome.violation == expected_outcome.violation);
        REQUIRE(outcome.is_charged == expected_outcome.is_charged);
        for (std::size_t j = 0; j < 2; ++j)
            REQUIRE(
                (outcome.is_charged ? objectives[j] == expected[j] : std::isnan(objectives[j])));
        ++(outcome.is_feasible() ? feasible_count : infeasible_count);
    };

    Records records(problem, 2 * size);
    std::vector<double> objectives(4 * size);
    std::vector<Outcome> outcomes(size);
    for (std::size_t i = 0; i < size; ++i) space.sample_solution(records[i], rng);
    problem.evaluate(records[0], size, objectives.data(), outcomes.data());
    for (std::size_t i = 0; i < size; ++i)
        check_result(records[i], &objectives[2 * i], outcomes[i]);

    for (const bool is_chained : {false, true}) {
        std::vector<ela::Child> offspring;
        for (std::size_t row = size; row < 2 * size; ++row) {
            const std::size_t parent = is_chained ? row - 1 : rng.draw_below(size);
            std::copy_n(records[parent], space.solution_bytes(), records[row]);
            for (int k = 0; k < 3; ++k)
                space.apply_move(records[row], space.get_move(rng.draw_below(space.n())));
            offspring.push_back(
                {records[row], &objectives[2 * row], records[parent], &objectives[2 * parent]});
        }
        for (const std::size_t count : {std::size_t{7}, std::size_t{20}, std::size_t{21}, size}) {
            problem.evaluate_offspring(offspring.data(), count);  // the outcomes are optional
            problem.evaluate_offspring(offspring.data(), count, outcomes.data());
            for (std::size_t i = 0; i < count; ++i)
                check_result(offspring[i].record, offspring[i].objectives, outcomes[i]);
        }
    }

    // Short walks from the offspring, which cross the boundary of the feasible region.
    std::vector<ela::Move> moves(size);
    std::vector<double> neighbours(2 * size);
    Records neighbour(problem, 1);
    for (std::size_t row = size; row < 2 * size; row += 5) {
        for (const std::size_t count : {size, std::size_t{1}, std::size_t{2}, size, size}) {
            for (ela::Move& move : moves) move = space.get_move(rng.draw_below(space.n()));
            problem.evaluate_moves(records[row], &objectives[2 * row], moves.data(), count,
                                   neighbours.data(), outcomes.data());
            for (std::size_t i = 0; i < count; ++i) {
                std::copy_n(records[row], space.solution_bytes(), neighbour[0]);
                space.apply_move(neighbour[0], moves[i]);
                check_result(neighbour[0], &neighbours[2 * i], outcomes[i]);
            }
            problem.apply_move(records[row], moves[0]);
            std::copy_n(neighbours.begin(), 2, &objectives[2 * row]);
        }
    }
    CHECK(feasible_count > 1000);
    CHECK(infeasible_count > 1000);
}

// The objective and the violation are NaN if bit 0 is set, and negative otherwise.
struct FailingModel {
    [[nodiscard]] ela::BitStrings space() const { return ela::BitStrings(2); }
    [[nodiscard]] std::vector<bool> maximise() const { return {true}; }
    void evaluate(ela::Bits x, double* objectives, double* violation) const {
        *objectives = *violation = x[0] ? std::nan("") : -3;
    }
};

}  // namespace

TEST_CASE("a known-beforehand constraint gives the same results on every evaluation path") {
    // With `true`, the models throw if they evaluate a violator.
    const auto reference = ela::make_problem(CheckedBeforehand<Unconstrained>(70, 0.5, true));
    CHECK(reference->has_outcomes());
    CHECK(reference->record_bytes() == reference->space().solution_bytes());
    check_evaluation_paths(*reference, *reference);
    check_evaluation_paths(
        *ela::make_problem(CheckedBeforehand<IncrementalUnconstrained>(70, 0.5, true)), *reference);
    check_evaluation_paths(*ela::make_problem(IncrementalCheckedBeforehand(70, 0.5, true)),
                           *reference);
    check_evaluation_paths(
        *ela::make_problem(WithAlternatives<IncrementalCheckedBeforehand>(70, 0.5, true)),
        *reference);
}

TEST_CASE("an output constraint gives the same results on every evaluation path") {
    using BatchModel = WithAlternatives<IncrementalOutputConstrained, double*>;
    const auto reference = ela::make_problem(OutputConstrained(70, 0.5));
    CHECK(reference->has_outcomes());
    check_evaluation_paths(*reference, *reference);
    check_evaluation_paths(*ela::make_problem(IncrementalOutputConstrained(70, 0.5)), *reference);
    check_evaluation_paths(*ela::make_problem(BatchModel(70, 0.5)), *reference);
    check_evaluation_paths(*ela::make_problem(WithExclusion<BatchModel>(70, 0.5)),
                           *ela::make_problem(WithExclusion<OutputConstrained>(70, 0.5)));
}

TEST_CASE("a negative violation is feasible, and NaN is a failed evaluation") {
    const auto problem = ela::make_problem(FailingModel{});
    Records records(*problem, 2);
    problem->space().apply_move(records[1], {0, 0});
    double objectives[2];
    Outcome outcomes[2];
    problem->evaluate(records[0], 2, objectives, outcomes);
    CHECK(outcomes[0].violation == 0);
    CHECK(outcomes[1].violation == ela::detail::infinity);
    CHECK(outcomes[1].is_charged);
    CHECK_FALSE(ela::make_problem(IncrementalUnconstrained(5, 0.5))->has_outcomes());
}
