// Tests that the outcome frequencies of crossover and mutation are within five standard errors of
// their defined probabilities.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "ela/spaces/variation/factory.hpp"
#include "reference_crossover.hpp"

namespace {

using Variables = std::vector<std::int64_t>;
using Distribution = std::map<Variables, double>;

constexpr int draw_count = 40000;

void check_frequencies(const Distribution& counts, const Distribution& expected) {
    for (const auto& [outcome, count] : counts) REQUIRE(expected.count(outcome) == 1);
    for (const auto& [outcome, probability] : expected) {
        const double count = counts.count(outcome) > 0 ? counts.at(outcome) : 0;
        CHECK(std::abs(count - probability * draw_count) <=
              5 * std::sqrt(probability * draw_count) + 2);
    }
}

// Counts the outcomes of draw_count matings. An outcome is the concatenated variables of the first
// `child_count` children.
Distribution sample_offspring(const ela::Space& space, const ela::detail::VariationRates& rates,
                              const Variables& first_parent, const Variables& second_parent,
                              std::size_t child_count) {
    const auto variation = ela::detail::make_variation(space, rates);
    std::vector<std::vector<std::byte>> genes(4, std::vector<std::byte>(space.solution_bytes()));
    space.pack(first_parent.data(), genes[0].data());
    space.pack(second_parent.data(), genes[1].data());
    std::vector<ela::Value> values(2 * space.n());
    ela::Rng rng(1);
    Distribution counts;
    for (int draw = 0; draw < draw_count; ++draw) {
        variation->recombine_and_mutate(genes[0].data(), genes[1].data(), genes[2].data(),
                                        genes[3].data(), rng);
        space.unpack(genes[2].data(), values.data());
        space.unpack(genes[3].data(), &values[space.n()]);
        ++counts[Variables(values.data(), values.data() + child_count * space.n())];
    }
    return counts;
}

Variables concat_variables(Variables first, const Variables& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}  // namespace

TEST_CASE("one-point crossover draws a uniform interior point with probability 0.9") {
    const auto check_crossover = [](const ela::Space& space) {
        const std::size_t n = space.n();
        Distribution expected;
        for (std::size_t crossover_point = 1; crossover_point <= n; ++crossover_point) {
            Variables children(2 * n, 1);
            std::fill_n(children.begin(), crossover_point, 0);
            std::fill_n(children.rbegin(), n - crossover_point, 0);
            expected[children] = n == 1                 ? 1
                                 : crossover_point == n ? 0.1
                                                        : 0.9 / static_cast<double>(n - 1);
        }
        check_frequencies(sample_offspring(space, {{}, 0.0}, Variables(n, 0), Variables(n, 1), 2),
                          expected);
    };
    for (const std::size_t n : {1, 2, 64, 130}) check_crossover(ela::BitStrings(n));
    check_crossover(ela::Integers({2, 5, 3, 4, 9}));
}

TEST_CASE("mutation gives each variable another value independently") {
    const std::vector<std::size_t> sizes{2, 4, 1, 3};
    const ela::BitStrings bits(4);
    const ela::Integers integers(sizes);
    for (const ela::Space* space : std::vector<const ela::Space*>{&bits, &integers}) {
        for (const std::optional<double> rate : {std::optional<double>(), {0.7}, {1.0}}) {
            Distribution expected{{{}, 1}};
            for (std::size_t i = 0; i < 4; ++i) {
                const auto size = static_cast<int>(space == &bits ? 2 : sizes[i]);
                const double change_probability = size > 1 ? rate.value_or(0.25) : 0;
                Distribution extended;
                for (const auto& [prefix, probability] : expected) {
                    if (change_probability < 1)
                        extended[concat_variables(prefix, {0})] =
                            probability * (1 - change_probability);
                    for (int value = 1; value < size; ++value)
                        extended[concat_variables(prefix, {value})] =
                            probability * change_probability / (size - 1);
                }
                expected = extended;
            }
            check_frequencies(sample_offspring(*space, {0.0, rate}, Variables(4), Variables(4), 1),
                              expected);
        }
    }
}

TEST_CASE("the number of flips is binomial when the tail probabilities underflow") {
    const ela::BitStrings space(5000);
    const auto variation = ela::detail::make_variation(space, {{}, 0.4});
    ela::Rng rng(2);
    std::vector<ela::Move> moves;
    double sum = 0;
    double square_sum = 0;
    for (int draw = 0; draw < 1000; ++draw) {
        variation->draw_moves(moves, rng);
        const double deviation = (static_cast<double>(moves.size()) - 2000) / std::sqrt(1200);
        sum += deviation;
        square_sum += deviation * deviation;
    }
    CHECK(std::abs(sum) < 5 * std::sqrt(1000));
    CHECK(std::abs(square_sum - 1000) < 5 * std::sqrt(2000));
}

TEST_CASE("permutation crossover and swap mutation draw uniform pairs of positions") {
    const Variables first_parent{3, 0, 5, 1, 4, 2};
    const Variables second_parent{4, 5, 2, 0, 3, 1};
    Distribution crossed{{concat_variables(first_parent, second_parent), 0.05}};
    Distribution swapped{{first_parent, 0.8}};
    for (int first = 0; first < 6; ++first) {
        for (int last = first + 1; last < 6; ++last) {
            crossed[concat_variables(apply_crossover(first_parent, second_parent, first, last),
                                     apply_crossover(second_parent, first_parent, first, last))] +=
                0.95 / 15;
            Variables child = first_parent;
            std::swap(child[first], child[last]);
            swapped[child] = 0.2 / 15;
        }
    }
    const ela::Permutations space(6);
    check_frequencies(sample_offspring(space, {{}, 0.0}, first_parent, second_parent, 2), crossed);
    check_frequencies(sample_offspring(space, {0.0, {}}, first_parent, second_parent, 1), swapped);
}

TEST_CASE("draw_moves draws a Poisson number of uniform moves on permutations") {
    const ela::Permutations space(3);
    const auto variation = ela::detail::make_variation(space);
    ela::Rng rng(3);
    std::vector<ela::Move> moves;
    Distribution counts;  // of the number of moves, and the sum of the last one's positions
    for (int draw = 0; draw < draw_count; ++draw) {
        variation->draw_moves(moves, rng);
        const ela::Move last = moves.empty() ? ela::Move() : moves.back();
        ++counts[{static_cast<std::int64_t>(moves.size()), last.first + last.second}];
    }
    Distribution expected{{{0, 0}, std::exp(-1)}};
    for (int count = 1; count < 15; ++count) {
        for (const int sum : {1, 2, 3})
            expected[{count, sum}] = std::exp(-1) / std::tgamma(count + 1) / 3;
    }
    check_frequencies(counts, expected);
}

TEST_CASE("subset crossover keeps the common items and splits the others uniformly") {
    const Variables first{0, 2, 5};
    const Variables second{1, 2, 6};
    Distribution expected{{concat_variables(first, second), 0.1}};
    for (const auto& [a, b] : {std::pair<Variables, Variables>{first, second},
                               {{0, 1, 2}, {2, 5, 6}},
                               {{0, 2, 6}, {1, 2, 5}}}) {
        expected[concat_variables(a, b)] += 0.9 / 6;
        expected[concat_variables(b, a)] += 0.9 / 6;
    }
    check_frequencies(sample_offspring(ela::Subsets(7, 3), {{}, 0.0}, first, second, 2), expected);
}

TEST_CASE("subset mutation makes a binomial number of uniform exchanges") {
    // With probabilities 1/4, 1/2 and 1/4 there are 0, 1 and 2 exchanges. Two lead back to the
    // start with probability 1/4, to its complement with 1/4, and to each neighbour with 1/8.
    Distribution expected{{{0, 1}, 0.25 + 0.25 / 4}, {{2, 3}, 0.25 / 4}};
    for (const std::int64_t kept : {0, 1}) {
        for (const std::int64_t added : {2, 3}) expected[{kept, added}] = 0.5 / 4 + 0.25 / 8;
    }
    check_frequencies(sample_offspring(ela::Subsets(4, 2), {}, {0, 1}, {0, 1}, 1), expected);
}

TEST_CASE("insertion mutation draws each neighbour with the same probability") {
    const ela::Permutations space(4, ela::Permutations::Neighbourhood::insertion);
    const Variables parent{2, 0, 3, 1};
    Distribution expected;
    for (std::ptrdiff_t source = 0; source < 4; ++source) {
        for (std::ptrdiff_t target = 0; target < 4; ++target) {
            Variables child = parent;
            child.erase(child.begin() + source);
            child.insert(child.begin() + target, *(parent.begin() + source));
            expected[child] = source == target ? 0.8 : 0.2 / 9;
        }
    }
    check_frequencies(sample_offspring(space, {}, parent, parent, 1), expected);
}

TEST_CASE("step mutation prefers close values of an ordered variable, and reaches all") {
    constexpr auto step = ela::Integers::Neighbourhood::step;
    const ela::Integers space({6}, step);
    // The distances 1 to 5 have the weights 4, 2, 2, 1 and 1, and stop at the first or last value.
    check_frequencies(sample_offspring(space, {}, {0}, {0}, 1),
                      {{{1}, 0.4}, {{2}, 0.2}, {{3}, 0.2}, {{4}, 0.1}, {{5}, 0.1}});
    check_frequencies(sample_offspring(space, {}, {2}, {2}, 1),
                      {{{0}, 0.3}, {{1}, 0.2}, {{3}, 0.2}, {{4}, 0.1}, {{5}, 0.2}});
    check_frequencies(sample_offspring(ela::Integers({5}, step, {false}), {}, {0}, {0}, 1),
                      {{{1}, 0.25}, {{2}, 0.25}, {{3}, 0.25}, {{4}, 0.25}});
}
