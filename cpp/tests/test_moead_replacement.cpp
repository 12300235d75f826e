// Compares MOEA/D's replacement rules and weights with naive reference implementations.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "ela/algorithms/moead/population.hpp"
#include "objective_rows.hpp"

namespace {

using namespace objective_rows;
using ela::detail::MoeadPopulation;
using ela::detail::MoeadWeights;

// A MoeadPopulation and a naive copy of its state: each subproblem's objectives and the ideal
// point.
struct MoeadFixture {
    MoeadWeights subproblems;
    MoeadPopulation population;
    Rows expected_rows;
    Row ideal;

    MoeadFixture(const Rows& initial, std::size_t neighbour_count, std::size_t max_replacements)
        : subproblems(initial.size(), initial[0].size(), neighbour_count),
          population(subproblems, max_replacements),
          expected_rows(initial),
          ideal(initial[0]) {
        for (std::uint32_t i = 0; i < initial.size(); ++i) store_row(i, initial[i]);
    }

    std::uint32_t store_row(std::uint32_t slot, const Row& row) {
        std::copy(row.begin(), row.end(), population.get_objectives(slot));
        population.update_ideal(slot);
        raise_ideal(row);
        return slot;
    }

    void raise_ideal(const Row& row) {
        for (std::size_t j = 0; j < row.size(); ++j) ideal[j] = std::max(ideal[j], row[j]);
    }

    [[nodiscard]] double compute_cost(std::size_t i, const Row& row) const {
        double cost = 0;
        for (std::size_t j = 0; j < row.size(); ++j) {
            const double weight = subproblems.get_columns()[j * subproblems.get_stride() + i];
            cost = std::max(cost, weight * (ideal[j] - row[j]));
        }
        return cost;
    }

    [[nodiscard]] bool improves_subproblem(std::size_t i, const Row& row) const {
        return compute_cost(i, row) < compute_cost(i, expected_rows[i]);
    }

    void require_expected_rows() {
        for (std::size_t i = 0; i < expected_rows.size(); ++i) {
            const double* values = population.get_objectives(population.get_slot(i));
            REQUIRE(Row(values, values + ideal.size()) == expected_rows[i]);
        }
    }
};

// The random sizes of one trial, and a population of those sizes.
struct RandomTrial {
    std::size_t m;
    std::size_t count;
    std::size_t max_replacements;
    std::size_t level_count;
    MoeadFixture fixture;

    // A small `max_level_count` gives ties, and `has_repeats` a converged population.
    RandomTrial(std::size_t max_level_count, bool has_repeats, ela::Rng& rng)
        : m(1 + rng.draw_below(7)),
          count(2 + rng.draw_below(120)),
          max_replacements(1 + rng.draw_below(3)),
          level_count(2 + rng.draw_below(max_level_count - 1)),
          fixture(make_fixture(has_repeats, rng)) {}

    // They have one more level than the population, and so can raise the ideal point.
    Rows generate_offspring(std::size_t offspring_count, ela::Rng& rng) const {
        return generate_rows(offspring_count, m, level_count + 1, rng);
    }

private:
    MoeadFixture make_fixture(bool has_repeats, ela::Rng& rng) const {
        Rows initial = generate_rows(count, m, level_count, rng);
        if (has_repeats) initial = repeat_rows(initial, rng);
        return {initial, 2 + rng.draw_below(25), max_replacements};
    }
};

}  // namespace

TEST_CASE("replace_in_pool replaces up to max_replacements random members that it improves") {
    ela::Rng rng(3);
    double position_sum = 0;  // of the replaced among the improved members, each from 0 to 1
    double replacement_count = 0;
    for (int trial_index = 0; trial_index < 150; ++trial_index) {
        RandomTrial trial(trial_index % 2 ? 6 : 1001, trial_index % 5 == 0, rng);
        MoeadFixture& fixture = trial.fixture;
        for (const Row& row : trial.generate_offspring(300, rng)) {
            const auto& pool =
                fixture.subproblems.get_pool(rng.draw_below(trial.count), rng.draw_bernoulli(0.8));
            const std::uint32_t slot = fixture.store_row(fixture.population.allocate_slot(), row);
            Indices improved;
            std::copy_if(pool.members, pool.members + pool.size, std::back_inserter(improved),
                         [&](auto i) { return fixture.improves_subproblem(i, row); });
            fixture.population.replace_in_pool(slot, pool, rng);
            std::size_t replaced_count = 0;
            for (std::size_t k = 0; k < improved.size(); ++k) {
                if (fixture.population.get_slot(improved[k]) != slot) continue;
                fixture.expected_rows[improved[k]] = row;
                ++replaced_count;
                position_sum +=
                    (static_cast<double>(k) + 0.5) / static_cast<double>(improved.size());
                ++replacement_count;
            }
            REQUIRE(replaced_count == std::min(trial.max_replacements, improved.size()));
        }
        fixture.require_expected_rows();
    }
    CHECK(std::abs(position_sum / replacement_count - 0.5) < 0.01);
}

TEST_CASE("replace_selfishly and replace_collectively match the reference") {
    ela::Rng rng(4);
    for (int trial_index = 0; trial_index < 200; ++trial_index) {
        const bool is_selfish = trial_index % 4 == 0;
        RandomTrial trial(trial_index % 3 ? 6 : 1001, trial_index % 5 == 0, rng);
        MoeadFixture& fixture = trial.fixture;
        const std::size_t count = trial.count;
        for (int generation = 0; generation < 6; ++generation) {
            Rows offspring_rows = trial.generate_offspring(count, rng);
            if (generation % 3 == 2) offspring_rows = repeat_rows(offspring_rows, rng);
            Indices order = list_indices(count);
            rng.shuffle(order.data(), count);
            if (generation == 3) order.resize(1 + rng.draw_below(count));
            std::vector<MoeadPopulation::Candidate> candidates;
            std::vector<std::size_t> remaining_uses(count);
            for (const auto i : order) {
                candidates.push_back(
                    {fixture.store_row(fixture.population.allocate_slot(), offspring_rows[i]), i,
                     &fixture.subproblems.get_pool(i, rng.draw_bernoulli(0.8))});
                remaining_uses[i] = trial.max_replacements;
            }
            for (const auto& [slot, i, pool] : candidates) {
                std::size_t best = count;
                for (std::size_t k = 0; k < pool->size; ++k) {
                    const std::size_t source = pool->members[k];
                    if (remaining_uses[source] == 0 || (is_selfish && source != i)) continue;
                    if (!fixture.improves_subproblem(i, offspring_rows[source])) continue;
                    fixture.expected_rows[i] = offspring_rows[best = source];
                }
                if (best < count) --remaining_uses[best];
            }
            is_selfish
                ? fixture.population.replace_selfishly(candidates.data(), candidates.size())
                : fixture.population.replace_collectively(candidates.data(), candidates.size());
            fixture.require_expected_rows();
        }
    }
}

TEST_CASE("discard_rejected frees only valid candidates that change no subproblem and not z") {
    ela::Rng rng(8);
    std::size_t total_discarded = 0;
    for (int trial = 0; trial < 42; ++trial) {
        const std::size_t m = 1 + trial % 7;
        // With 4 neighbours among 2,000, the indices of a pool can be too sparse to scan.
        const std::size_t count = trial < 7 ? 2000 : 4 + rng.draw_below(100);
        const Rows initial = repeat_rows(generate_rows(count, m, 20, rng), rng);
        MoeadFixture fixture(initial, trial < 7 ? 4 : 2 + rng.draw_below(25), count);
        for (int batch = 0; batch < 100; ++batch) {
            const Rows rows = generate_rows(4, m, 1 + rng.draw_below(22), rng);
            std::vector<MoeadPopulation::Candidate> candidates(rows.size());
            fixture.population.allocate_slots(candidates.data(), candidates.size());
            for (std::size_t k = 0; k < rows.size(); ++k) {
                candidates[k].pool =
                    &fixture.subproblems.get_pool(rng.draw_below(count), rng.draw_bernoulli(0.9));
                std::copy_n(rows[k].data(), m,
                            fixture.population.get_objectives(candidates[k].slot));
            }
            const std::size_t valid_count = rng.draw_below(rows.size() + 2);
            const std::size_t discarded_count = fixture.population.discard_rejected(
                candidates.data(), candidates.size(), [&](auto k) { return k < valid_count; });
            REQUIRE(discarded_count <= valid_count);
            total_discarded += discarded_count;
            fixture.population.update_ideal(candidates.data() + discarded_count,
                                            candidates.size() - discarded_count);
            for (std::size_t k = 0; k < rows.size(); ++k) {
                if (k == discarded_count) {
                    for (std::size_t i = k; i < rows.size(); ++i) fixture.raise_ideal(rows[i]);
                }
                REQUIRE((rows[k] == fixture.ideal || dominates(fixture.ideal, rows[k])));
                const auto& pool = *candidates[k].pool;
                for (std::size_t index = 0; index < pool.size; ++index) {
                    const std::uint32_t i = pool.members[index];
                    if (!fixture.improves_subproblem(i, rows[k])) continue;
                    REQUIRE(k >= discarded_count);
                    fixture.expected_rows[i] = rows[k];
                }
                if (k >= discarded_count)
                    fixture.population.replace_in_pool(candidates[k].slot, pool, rng);
            }
        }
        fixture.require_expected_rows();
    }
    CHECK(total_discarded > 1000);
}

TEST_CASE("scale_objective divides by the unit unless it is zero or infinite") {
    const Rows initial{{0, 4}, {2, 2}, {4, 0}};
    for (const double unit : {0.0, 1.0, 10.0, ela::detail::infinity}) {
        MoeadFixture fixture(initial, 3, 3);
        CHECK(fixture.population.compute_deviation(0) == doctest::Approx(4.0 / 3));
        fixture.population.scale_objective(0, unit);
        // For equal weights, its gaps (3, 1) beat the gaps (2, 2) only if the first is scaled down.
        const std::uint32_t slot = fixture.store_row(fixture.population.allocate_slot(), {1, 3});
        ela::Rng rng(1);
        fixture.population.replace_in_pool(slot, fixture.subproblems.get_pool(1, true), rng);
        CHECK((fixture.population.get_slot(1) == slot) == (unit == 10));
    }
}

TEST_CASE("MoeadWeights has distinct weights, the unit vectors, and nearest neighbours") {
    for (const std::size_t m : {2, 3, 4, 5, 10, 20}) {
        for (const std::size_t count : {2, 7, 91, 100}) {
            const MoeadWeights subproblems(count, m, 20);
            Rows weights(count, Row(m));
            std::size_t unit_vector_count = 0;
            for (std::size_t i = 0; i < count * m; ++i) {
                const double weight =
                    subproblems.get_columns()[i % m * subproblems.get_stride() + i / m];
                REQUIRE(weight >= 1e-4);
                weights[i / m][i % m] = weight == 1e-4 ? 0 : weight;
                unit_vector_count += weight == 1;
            }
            CHECK(unit_vector_count == std::min(count, m));
            CHECK(std::set(weights.begin(), weights.end()).size() == count);
            for (std::size_t i = 0; i < count; ++i) {
                CHECK(std::accumulate(weights[i].begin(), weights[i].end(), 0.0) ==
                      doctest::Approx(1));
                Row distances(count);
                for (std::size_t k = 0; k < count * m; ++k)
                    distances[k / m] += std::pow(weights[i][k % m] - weights[k / m][k % m], 2);
                Row sorted = distances;
                std::sort(sorted.begin(), sorted.end());
                const auto& pool = subproblems.get_pool(i, true);
                REQUIRE(pool.size == std::min<std::size_t>(count, 20));
                for (std::size_t k = 0; k < pool.size; ++k)
                    REQUIRE(distances[pool.members[k]] == doctest::Approx(sorted[k]));
            }
        }
    }
}
