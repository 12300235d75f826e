// Batched variation and evaluation of bit strings, compared with one offspring at a time.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstring>
#include <vector>

#include "delta_evaluation_checks.hpp"
#include "ela/algorithms/moead.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/rmnk/compact_model.hpp"
#include "ela/problems/rmnk/generator.hpp"
#include "non_incremental_model.hpp"

namespace {

namespace detail = ela::detail;

// A ρmnk-landscape whose tables have 1 to 5 links. Many read bit 0, some of them twice. Entries are
// multiples of n, so that their mean is exact.
detail::RmnkDescription generate_irregular_rmnk(std::size_t m, std::size_t n, ela::Rng& rng) {
    detail::RmnkDescription description{m, n, {}, {}};
    for (std::size_t table = 0; table < n; ++table) {
        detail::TableLinks& links = description.links.emplace_back(1 + rng.draw_below(5));
        for (auto& link : links)
            link = static_cast<std::uint32_t>(rng.draw_bernoulli(0.2) ? 0 : rng.draw_below(n));
        for (std::size_t i = 0; i < m << links.size(); ++i)
            description.tables.push_back(static_cast<double>(n * rng.draw_below(1000)));
    }
    return description;
}

// A ρmnk-landscape whose tables have k + 1 links, many of them to bit 0. Entries are multiples of n
// of either sign, up to the largest that can be summed exactly. Half of the tables have only the
// extremes, which fill the fields of a packed sum.
detail::RmnkDescription generate_extreme_rmnk(std::size_t m, std::size_t n, std::size_t k,
                                              ela::Rng& rng) {
    const std::size_t max_term = ((std::size_t{1} << 50) - 1) / n;
    detail::RmnkDescription description{m, n, {}, {}};
    for (std::size_t table = 0; table < n; ++table) {
        for (auto& link : description.links.emplace_back(k + 1))
            link = static_cast<std::uint32_t>(rng.draw_bernoulli(0.1) ? 0 : rng.draw_below(n));
        if (2 * table < n) description.links.back()[0] = 0;
        for (std::size_t i = 0; i < m << (k + 1); ++i) {
            const std::size_t shifted_term =
                2 * table < n ? i / m % 2 * 2 * max_term : rng.draw_below(2 * max_term + 1);
            description.tables.push_back(
                (static_cast<double>(shifted_term) - static_cast<double>(max_term)) *
                static_cast<double>(n));
        }
    }
    return description;
}

// The reference implementation: each objective is the mean of the tables' selected entries.
std::vector<double> evaluate_reference(const detail::RmnkDescription& description, ela::Bits x) {
    std::vector<double> objectives(description.m);
    const double* table = description.tables.data();
    for (const detail::TableLinks& links : description.links) {
        std::size_t row = 0;
        for (std::size_t i = 0; i < links.size(); ++i) row |= std::size_t{x[links[i]]} << i;
        for (std::size_t j = 0; j < description.m; ++j)
            objectives[j] += table[row * description.m + j] / static_cast<double>(x.size());
        table += description.m << links.size();
    }
    return objectives;
}

// Evaluates three generations of offspring, at small and large distances from their parents, and
// calls check(record, objectives) on each offspring.
// The default `size` of a generation exceeds max_batch_size.
template <class Check>
void check_offspring_generations(const ela::Problem& problem, ela::Rng& rng, Check check,
                                 std::size_t size = 140) {
    const ela::Space& space = problem.space();
    const std::size_t m = problem.m();
    detail::Records records(problem, 4 * size);
    std::vector<double> objectives(4 * size * m);
    for (std::size_t i = 0; i < size; ++i) space.sample_solution(records[i], rng);
    problem.evaluate(records[0], size, objectives.data());
    for (std::size_t first = size; first < 4 * size; first += size) {
        std::vector<ela::Child> offspring;
        for (std::size_t i = first; i < first + size; ++i) {
            // In the last generation, a parent may be an earlier offspring of the same batch.
            const std::size_t parent =
                i - 1 - (first == 3 * size ? 0 : i - first) - rng.draw_below(size);
            std::memcpy(records[i], records[parent], space.solution_bytes());
            const std::size_t flip_count = rng.draw_below(i % 2 ? 4 : problem.n() / 4 + 2);
            for (std::size_t flip = 0; flip < flip_count; ++flip)
                space.apply_move(records[i], space.get_move(rng.draw_below(problem.n())));
            offspring.push_back(
                {records[i], &objectives[i * m], records[parent], &objectives[parent * m]});
        }
        problem.evaluate_offspring(offspring.data(), size);
        for (const ela::Child& child : offspring)
            check(child.record, std::vector<double>(child.objectives, child.objectives + m));
    }
}

// Runs a variant of MOEA/D, and returns its population's front at checkpoints[checkpoint_index].
ela::SolutionSet run_moead(const detail::AlgorithmDescriptor& descriptor,
                           const ela::Problem& problem,
                           const std::vector<std::uint64_t>& checkpoints,
                           std::uint32_t checkpoint_index) {
    ela::Plan plan;
    plan.checkpoints = checkpoints;
    plan.archive = false;
    detail::RunContext run(problem, plan, 1, {});
    const detail::AlgorithmSettings settings("moead", descriptor.parameters, "");
    descriptor.make_solver(settings, problem, {})(run);
    const ela::History history = run.finish_run();
    std::vector<std::uint32_t> front_rows;
    history.for_each_front([&](std::uint32_t index, const auto& rows, bool /*has_changed*/) {
        if (index == checkpoint_index) front_rows = rows;
    });
    return history.solutions(problem, front_rows);
}

}  // namespace

TEST_CASE("evaluate_offspring on rmnk matches the reference and a full evaluation") {
    ela::Rng rng(1);
    for (const std::size_t n : {5, 64, 65, 200, 330, 1024, 1025}) {
        for (std::size_t m = 1; m <= 6; ++m) {
            INFO("n = ", n, ", m = ", m);
            const detail::RmnkDescription description = generate_irregular_rmnk(m, n, rng);
            check_offspring_generations(
                *ela::make_problem(detail::Rmnk(detail::RmnkTables(description))), rng,
                [&](const std::byte* genes, const std::vector<double>& actual) {
                    REQUIRE(actual == evaluate_reference(description, {genes, n}));
                });
            const auto problem = ela::make_problem(detail::generate_rmnk(0, m, n, 4, 1));
            std::size_t evaluation_count = 0;
            const NonIncrementalModel model{problem.get(), &evaluation_count};
            check_offspring_generations(*problem, rng,
                                        [&](const std::byte* genes, const auto& actual) {
                                            std::vector<double> expected(m);
                                            model.evaluate({genes, n}, expected.data());
                                            REQUIRE(actual == expected);
                                        });
        }
    }
}

TEST_CASE("CompactRmnk matches the reference for any number of distant offspring") {
    ela::Rng rng(3);
    // m, n, k and the size of a generation. Row offsets fit in a byte up to k = 5, or 6 if m = 2.
    const std::vector<std::array<std::size_t, 4>> cases{
        {2, 257, 0, 128}, {2, 320, 6, 70},  {2, 300, 7, 140}, {3, 1025, 5, 6},
        {4, 513, 6, 250}, {5, 257, 4, 128}, {5, 258, 7, 40},  {5, 700, 5, 100}};
    for (const auto& sizes : cases) {
        const std::size_t n = sizes[1];
        INFO("m = ", sizes[0], ", n = ", n, ", k = ", sizes[2]);
        const auto description = generate_extreme_rmnk(sizes[0], n, sizes[2], rng);
        const detail::RmnkTables tables(description);
        REQUIRE(detail::CompactRmnk::is_supported(tables));
        const auto problem = ela::make_problem(detail::CompactRmnk(tables));
        const auto check = [&](const std::byte* genes, const std::vector<double>& actual) {
            REQUIRE(actual == evaluate_reference(description, {genes, n}));
        };
        check_offspring_generations(*problem, rng, check, sizes[3]);
        CHECK(is_delta_evaluation_exact(*problem, 30));

        // With 128 random offspring of one parent, every vector lane is in use.
        detail::Records records(*problem, ela::max_batch_size + 1);
        std::vector<std::vector<double>> objectives(records.size(), std::vector<double>(sizes[0]));
        std::vector<ela::Child> offspring;
        for (std::size_t i = 0; i < records.size(); ++i) {
            problem->space().sample_solution(records[i], rng);
            offspring.push_back(
                {records[i], objectives[i].data(), records[0], objectives[0].data()});
        }
        problem->evaluate(records[0], 1, objectives[0].data());
        problem->evaluate_offspring(&offspring[1], ela::max_batch_size);
        for (std::size_t i = 0; i < records.size(); ++i) check(records[i], objectives[i]);
    }
}

TEST_CASE("CompactRmnk declines landscapes that do not fit its packed form") {
    ela::Rng rng(4);
    const auto is_supported = [](const detail::RmnkDescription& description) {
        return detail::CompactRmnk::is_supported(detail::RmnkTables(description));
    };
    CHECK_FALSE(is_supported(generate_extreme_rmnk(2, 256, 1, rng)));
    CHECK_FALSE(is_supported(generate_extreme_rmnk(2, 257, 8, rng)));
    CHECK_FALSE(is_supported(generate_extreme_rmnk(1, 257, 1, rng)));
    CHECK_FALSE(is_supported(generate_extreme_rmnk(6, 257, 1, rng)));
    CHECK_FALSE(is_supported(generate_irregular_rmnk(2, 257, rng)));
}

TEST_CASE("BitStringBatchVariation flips every bit of every offspring with equal probability") {
    for (const std::size_t n : {70, 9000}) {
        constexpr std::size_t offspring_count = 5;
        constexpr int round_count = 400;
        const ela::BitStrings space(n);
        detail::BitStringBatchVariation variation(n, {{}, 0.25}, offspring_count);
        const std::vector<std::byte> zeros(space.solution_bytes());
        std::vector<std::byte> offspring(space.solution_bytes());
        // [bit][offspring], including the padding bits of the last word.
        std::vector<double> flip_counts(offspring_count * 8 * space.solution_bytes());
        ela::Rng rng(2);
        for (int round = 0; round < round_count; ++round) {
            variation.draw_batch(rng);
            for (std::size_t k = 0; k < offspring_count; ++k) {
                variation.write_offspring(variation.get_word_count(), k, zeros.data(), zeros.data(),
                                          offspring.data());
                const ela::Bits bits(offspring.data(), n);
                for (std::size_t bit = 0; bit < 64 * bits.word_count(); ++bit)
                    flip_counts[bit * offspring_count + k] +=
                        static_cast<double>(bits.words()[bit / 64] >> bit % 64 & 1);
            }
        }
        double chi_squared = 0;
        const auto degrees_of_freedom = static_cast<double>(offspring_count * n);
        for (std::size_t i = 0; i < offspring_count * n; ++i) {
            chi_squared +=
                std::pow(flip_counts[i] - 0.25 * round_count, 2) / (0.25 * 0.75 * round_count);
        }
        CHECK(std::abs(chi_squared - degrees_of_freedom) < 5 * std::sqrt(2 * degrees_of_freedom));
        for (std::size_t i = offspring_count * n; i < flip_counts.size(); ++i)
            REQUIRE(flip_counts[i] == 0);
    }
}

TEST_CASE("MOEA/D's front depends neither on speculative evaluation nor on other checkpoints") {
    using detail::make_moead_descriptor;
    using detail::Replacement;
    using detail::Selection;
    for (const detail::AlgorithmDescriptor& descriptor :
         {make_moead_descriptor<Selection::collective, Replacement::immediate>("moead"),
          make_moead_descriptor<Selection::selfish, Replacement::selfish>("moead_ss"),
          make_moead_descriptor<Selection::selfish, Replacement::collective>("moead_sc")}) {
        for (const std::size_t m : {2, 3, 7}) {
            const auto problem = ela::make_problem(detail::generate_rmnk(-0.1, m, 90, 2, 1));
            std::size_t evaluation_count = 0;
            const auto non_incremental =
                ela::make_problem(NonIncrementalModel{problem.get(), &evaluation_count});
            const ela::SolutionSet speculative =
                run_moead(descriptor, *problem, {777, 12345, 13000}, 1);
            CHECK(speculative.objectives ==
                  run_moead(descriptor, *non_incremental, {12345}, 0).objectives);
            CHECK(evaluation_count == 12345);
        }
    }
}
