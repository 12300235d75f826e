// Tests of BudgetedProblem: outcomes, initial solutions and resumed runs.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "ela/algorithms/run/budgeted_problem.hpp"
#include "run_checks.hpp"

namespace {

using namespace run_checks;
using ela::detail::BudgetedProblem;
using ela::detail::max_uncharged_streak;

}  // namespace

TEST_CASE("BudgetedProblem passes outcomes on, and ends a loop over uncharged solutions") {
    const auto inner = std::make_shared<LoggedProblem>(make_bits(3), 2, [](const Solution& x) {
        return Outcome{count_ones(x), count_ones(x) == 0};
    });
    const BudgetedProblem problem(inner, {{5}});
    REQUIRE(problem.has_outcomes());
    ela::detail::Records records(problem, 8);
    for (std::uint32_t i = 0; i < 8; ++i) problem.space().unrank_solution(i, records[i]);
    double objectives[16];
    Outcome outcomes[8];
    problem.evaluate(records[0], 8, objectives, outcomes);
    CHECK(problem.get_evaluation_count() == 1);
    for (std::size_t i = 0; i < 8; ++i) {
        CHECK(outcomes[i].violation == inner->log[i].outcome.violation);
        CHECK(std::isnan(objectives[2 * i]) == (i > 0));
    }
    const auto evaluate_repeatedly = [&] {
        for (;;) problem.evaluate(records[1], 7, objectives, nullptr);
    };
    CHECK_THROWS_AS(evaluate_repeatedly(), ela::detail::BudgetExhausted);
    CHECK(inner->log.size() == 1 + max_uncharged_streak);
}

TEST_CASE("algorithms start from added solutions, feasible or not, whatever the budget") {
    // Only solutions with at most 2 of 200 bits set are feasible, and the violation is no guide.
    constexpr std::size_t n = 200;
    for (const ela::Algorithm& algorithm : list_algorithms()) {
        if (algorithm.label() == "random") continue;
        for (const bool is_feasible : {true, false}) {
            INFO(algorithm.label(), ", is_feasible = ", is_feasible);
            std::size_t feasible_count = 0;
            const auto inner = std::make_shared<LoggedProblem>(make_bits(n), 2, [&](auto& x) {
                if (count_ones(x) <= 2 && ++feasible_count == 3)
                    throw ela::detail::BudgetExhausted("the inner budget");
                return Outcome{count_ones(x) <= 2 ? 0 : count_ones(x) == 3 ? 1 : 2.0};
            });
            BudgetedProblem problem(inner, {{20'000}});
            std::vector<std::int64_t> values(n);
            values[0] = values[100] = values[199] = is_feasible ? 0 : 1;
            const std::vector<double> objectives = inner->compute_objectives(Solution(n));
            const double violation = is_feasible ? 0 : 1;
            problem.add_initial_solutions(values.data(), objectives.data(), &violation, 1);
            CHECK(problem.get_evaluation_count() == 0);
            CHECK_THROWS_WITH(problem.run_with_remaining_budget(algorithm, {}), "the inner budget");
            CHECK(problem.finish_run().least_violation == 0);
        }
    }
}

TEST_CASE("a random population without a feasible member gets the sample's feasible solution") {
    for (const std::string name : {"nsga2(population=10)", "moead(population=10)"}) {
        INFO(name);
        const auto inner = std::make_shared<LoggedProblem>(
            make_bits(40), 2, [](auto& x) { return Outcome{count_ones(x) <= 2 ? 0 : 1.0}; });
        BudgetedProblem problem(inner, {{2100}});
        ela::detail::Records zeros(problem, 1);
        double objectives[2];
        problem.evaluate(zeros[0], 1, objectives, nullptr);
        problem.run_with_remaining_budget(ela::Algorithm(name), {});
        CHECK(count_ones(inner->log[10].solution) > 2);
        CHECK(std::count_if(inner->log.begin(), inner->log.end(), [](const Evaluation& evaluation) {
                  return evaluation.outcome.is_feasible();
              }) > 100);
    }
}

TEST_CASE("add_initial_solutions rejects an invalid row, and then adds none") {
    BudgetedProblem problem(std::make_shared<LoggedProblem>(make_bits(1), 1), {{5}});
    const auto add_rows = [&](std::int64_t value, double objective, double violation) {
        const std::int64_t values[] = {0, value};
        const double objectives[] = {1, objective};
        const double violations[] = {0, violation};
        problem.add_initial_solutions(values, objectives, violations, 2);
    };
    CHECK_THROWS_AS(add_rows(2, 1, 0), ela::InputError);
    CHECK_THROWS_AS(add_rows(1, infinity, 0), ela::InputError);
    CHECK_THROWS_AS(add_rows(1, 1, -1), ela::InputError);
    CHECK_THROWS_AS(add_rows(1, 1, std::nan("")), ela::InputError);
    CHECK(problem.finish_run().count_rows() == 0);
}

TEST_CASE("a resumed run keeps its result when the inner problem throws") {
    for (const std::string name : {"gsemo", "ipls", "moead(population=5)"}) {
        INFO(name);
        std::size_t call_count = 0;
        const OutcomeFunction compute_outcome = make_random_outcomes(40, 1);
        const auto inner = std::make_shared<LoggedProblem>(make_bits(8), 3, [&](const Solution& x) {
            if (++call_count == 120) throw std::runtime_error("stopped");
            return Outcome{compute_outcome(x).violation};
        });
        const ela::Plan plan{{10, 60, 200}};
        BudgetedProblem problem(inner, plan);
        ela::detail::Records records(problem, 20);
        for (std::uint32_t i = 0; i < 20; ++i) problem.space().unrank_solution(13 * i, records[i]);
        double objectives[60];
        problem.evaluate(records[0], 20, objectives, nullptr);
        CHECK_THROWS_WITH(problem.run_with_remaining_budget(ela::Algorithm(name), {}), "stopped");
        inner->log.resize(problem.get_evaluation_count());  // drops the unfinished batch
        problem.run_with_remaining_budget(ela::Algorithm("nsga2(population=6)"), {});
        const ela::History history = problem.finish_run();
        CHECK(history.evaluations == 200);
        check_run(history, *inner, plan);
    }
}
