// Tests of runs through the public interface: Portfolio, and the evaluation paths of RunContext.
#include <doctest/doctest.h>

#include <vector>

#include "ela/algorithms/portfolio.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/rmnk/generator.hpp"
#include "non_incremental_model.hpp"

TEST_CASE("Portfolio gives the same front and scores when histories exceed max_bytes") {
    const auto problem = ela::make_problem(ela::detail::generate_rmnk(-0.2, 3, 30, 2, 1));
    std::vector<ela::RunRequest> requests;
    for (const std::string& name : ela::list_algorithm_names()) requests.emplace_back(name, 4);
    const auto compute_results = [&](std::size_t max_bytes, std::size_t thread_count) {
        const ela::Context context(thread_count);
        ela::Portfolio portfolio(problem, {ela::make_even_checkpoints(1500, 7)}, max_bytes);
        portfolio.run(requests, context);
        const std::vector<double> front = portfolio.front(context);
        const auto scores = portfolio.score({ela::Indicator::epsilon, ela::Indicator::hv_deviation},
                                            {front, 3}, {0, 0, 0}, context);
        return std::vector{front, portfolio.worst(), scores.values};
    };
    const auto expected = compute_results(ela::Portfolio::default_max_bytes, 1);
    CHECK(compute_results(0, 2) == expected);
    CHECK(compute_results(20000, 2) == expected);
}

TEST_CASE("run records the same fronts through evaluate_batch as on the incremental path") {
    const auto incremental = ela::make_problem(ela::detail::generate_rmnk(-0.2, 3, 30, 2, 1));
    for (const std::string& name : ela::list_algorithm_names()) {
        for (const bool archive : {true, false}) {
            INFO(name, ", archive = ", archive);
            std::size_t call_count = 0;
            const auto non_incremental =
                ela::make_problem(NonIncrementalModel{incremental.get(), &call_count});
            const ela::Algorithm algorithm(name);
            const ela::Plan plan{ela::make_even_checkpoints(1500, 41), archive};
            const ela::History expected = ela::run(*incremental, algorithm, plan);
            const ela::History actual = ela::run(*non_incremental, algorithm, plan);
            CHECK(actual.objectives == expected.objectives);
            CHECK(actual.first_checkpoints == expected.first_checkpoints);
            CHECK(actual.last_checkpoints == expected.last_checkpoints);
            CHECK(call_count == 1500);
        }
    }
}

TEST_CASE("split_budget repeats the counts that make_even_checkpoints merges") {
    using Counts = std::vector<std::uint64_t>;
    CHECK(ela::detail::split_budget(3, 5) == Counts{1, 2, 2, 3, 3});
    CHECK(ela::make_even_checkpoints(3, 5) == Counts{1, 2, 3});
}
