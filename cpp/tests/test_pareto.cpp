// Tests of sorting, ranks, non-dominated filtering, the archive and epsilon, against brute force.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "ela/core/radix_sort.hpp"
#include "ela/pareto/archive.hpp"
#include "ela/pareto/epsilon.hpp"
#include "ela/pareto/nondominated.hpp"
#include "ela/pareto/ranks.hpp"
#include "objective_rows.hpp"
#include "point_generators.hpp"

namespace {

using ela::Points;
using ela::detail::Archive;
using ela::detail::BoundedPoints;
using ela::detail::dominates;
using ela::detail::EpsilonReference;
using ela::detail::weakly_dominates;
using objective_rows::Indices;
using objective_rows::list_indices;
using Values = std::vector<double>;

Indices compute_brute_force_ranks(Points points) {
    const std::size_t m = points.m;
    Indices order = list_indices(points.count);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) {
        return std::lexicographical_compare(points[b], points[b] + m, points[a], points[a] + m);
    });
    Indices ranks(points.count);
    for (std::size_t i = 0; i < points.count; ++i) {
        std::uint32_t& rank = ranks[order[i]];
        for (std::size_t k = i; k-- > 0;) {
            if (ranks[order[k]] >= rank && dominates(points[order[k]], points[order[i]], m))
                rank = ranks[order[k]] + 1;
        }
    }
    return ranks;
}

Indices select_first_front(const Indices& ranks) {
    Indices rows = list_indices(ranks.size());
    rows.erase(std::remove_if(rows.begin(), rows.end(), [&](auto row) { return ranks[row] != 0; }),
               rows.end());
    return rows;
}

double compute_brute_force_epsilon(Points points, Points reference, bool multiplicative) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    double epsilon = -infinity;
    for (std::size_t row = 0; row < reference.count; ++row) {
        double min_epsilon = infinity;
        for (std::size_t other = 0; other < points.count && min_epsilon > epsilon; ++other) {
            double pairwise_epsilon = -infinity;
            for (std::size_t j = 0; j < points.m; ++j) {
                const double r = reference[row][j];
                const double a = points[other][j];
                pairwise_epsilon = std::max(pairwise_epsilon, !multiplicative ? r - a
                                                              : r > 0         ? r / a
                                                                              : a / r);
            }
            min_epsilon = std::min(min_epsilon, pairwise_epsilon);
        }
        epsilon = std::max(epsilon, min_epsilon);
    }
    return epsilon;
}

// Makes all values positive, then negates every second objective, as if it were minimised.
Values make_multiplicative_input(Values values, std::size_t m) {
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = std::max(std::abs(values[i]), 5e-324) * (i % m % 2 == 0 ? 1 : -1);
    return values;
}

// Returns `count` mutually non-dominated rows on a hyperplane, with values from 1 to m + 1.
Values generate_positive_front(std::size_t count, std::size_t m, ela::Rng& rng) {
    Values values = point_generators::generate_points(2, count, m, rng);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] += i % m + 1 == m ? static_cast<double>(m) : 1;
    return values;
}

// Compares both indicators with brute force, with and without a prepared reference.
void check_epsilon(Points points, Points reference) {
    INFO("m = ", points.m, ", ", points.count, " against ", reference.count);
    const EpsilonReference prepared(reference);
    double expected = compute_brute_force_epsilon(points, reference, false);
    CHECK(ela::additive_epsilon(points, reference) == expected);
    CHECK(prepared.compute_epsilon(BoundedPoints(points), false, {}) == expected);
    expected = compute_brute_force_epsilon(points, reference, true);
    CHECK(ela::multiplicative_epsilon(points, reference) == expected);
    CHECK(prepared.compute_epsilon(BoundedPoints(points), true, {}) == expected);
}

// Inserts each row of `stream`, and compares every result with that of a linear search.
void check_archive(Archive& archive, Points stream, Archive::TiePolicy tie_policy) {
    const std::size_t m = stream.m;
    std::map<std::uint32_t, const double*> members;
    for (std::size_t row = 0; row < stream.count; ++row) {
        const double* candidate = stream[row];
        bool is_rejected = false;
        Indices evicted;
        for (const auto& [slot, member] : members) {
            is_rejected |= tie_policy == Archive::TiePolicy::keep
                               ? weakly_dominates(member, candidate, m)
                               : dominates(member, candidate, m);
            if (weakly_dominates(candidate, member, m)) evicted.push_back(slot);
        }
        const std::uint32_t slot = archive.insert(candidate, tie_policy);
        REQUIRE((slot == Archive::rejected) == is_rejected);
        if (is_rejected) continue;
        REQUIRE(archive.get_evicted_slots() == evicted);
        for (const std::uint32_t evicted_slot : evicted) members.erase(evicted_slot);
        REQUIRE(members.emplace(slot, candidate).second);
    }
    REQUIRE(archive.size() == members.size());
    for (std::size_t i = 0; i < archive.size(); ++i) {
        const double* member = members.at(archive.get_slot(i));
        REQUIRE(std::equal(member, member + m, archive.get_objectives(archive.get_slot(i))));
        members.erase(archive.get_slot(i));
    }
}

}  // namespace

TEST_CASE("argsort equals a stable sort") {
    ela::Rng rng(1);
    for (std::size_t distribution = 0; distribution < point_generators::distribution_count;
         ++distribution) {
        for (const std::size_t count : {0, 1, 24, 25, 700, 140'000}) {
            const Values values = point_generators::generate_points(distribution, count, 2, rng);
            Indices expected = list_indices(count);
            std::sort(expected.begin(), expected.end(), [&](auto a, auto b) {
                return std::pair(values[2 * a], a) < std::pair(values[2 * b], b);
            });
            CHECK(ela::detail::argsort(values.data(), count, 2, ela::Context(2)) == expected);
        }
    }
}

TEST_CASE("ranks and NonDominated equal brute force") {
    ela::NonDominated filter;
    point_generators::for_each_point_set(
        {0, 1, 2, 9, 16, 17, 33, 160, 1900}, [&](const Values& values, auto m, auto distribution) {
            INFO("m = ", m, ", distribution ", distribution, ", ", values.size() / m, " points");
            const Indices expected = compute_brute_force_ranks({values, m});
            CHECK(ela::ranks({values, m}) == expected);
            CHECK(filter({values, m}) == select_first_front(expected));
        });
}

TEST_CASE("ranks and NonDominated equal brute force for several cells and thread counts") {
    ela::Rng rng(2);
    for (std::size_t distribution = 0; distribution < point_generators::distribution_count;
         ++distribution) {
        const std::size_t m = 3 + distribution % 4;
        const Values values = point_generators::generate_points(distribution, 9000, m, rng);
        const Indices expected = compute_brute_force_ranks({values, m});
        for (const std::size_t threads : {1, 3}) {
            CHECK(ela::ranks({values, m}, ela::Context(threads)) == expected);
            CHECK(ela::NonDominated()({values, m}, ela::Context(threads)) ==
                  select_first_front(expected));
        }
    }
}

TEST_CASE("ranks gives repeated rows the rank of their source row across several cells") {
    ela::Rng rng(6);
    for (std::size_t distribution = 0; distribution < point_generators::distribution_count;
         ++distribution) {
        const std::size_t m = 3 + distribution % 4;
        const Values distinct = point_generators::generate_points(distribution, 60, m, rng);
        const Indices distinct_ranks = compute_brute_force_ranks({distinct, m});
        // Equal rows cannot be split, so the copies of row 0 exceed both the maximum cell size and
        // `SmallSetFilter::max_count`.
        Indices sources(20'000, 0);
        for (std::uint32_t row = 1; row < 60; ++row)
            sources.insert(sources.end(), 1 + rng.draw_below(1000), row);
        rng.shuffle(sources.data(), sources.size());
        const Values values = ela::detail::select_rows({distinct, m}, sources);
        Indices expected;
        for (const std::uint32_t source : sources) expected.push_back(distinct_ranks[source]);
        for (const std::size_t threads : {1, 3}) {
            CHECK(ela::ranks({values, m}, ela::Context(threads)) == expected);
            CHECK(ela::NonDominated()({values, m}, ela::Context(threads)) ==
                  select_first_front(expected));
        }
    }
}

TEST_CASE("ranks equals brute force above 2^22 rows, where the cell size grows") {
    // Repeating 2,000 distinct rows keeps both brute force and `ranks` fast.
    constexpr std::size_t distinct_count = 2000;
    ela::Rng rng(7);
    const Values distinct = point_generators::generate_points(0, distinct_count, 3, rng);
    const Indices distinct_ranks = compute_brute_force_ranks({distinct, 3});
    Indices sources(4'400'000);
    Indices expected(sources.size());
    for (std::size_t row = 0; row < sources.size(); ++row) {
        sources[row] = static_cast<std::uint32_t>(row * distinct_count / sources.size());
        expected[row] = distinct_ranks[sources[row]];
    }
    const Values values = ela::detail::select_rows({distinct, 3}, sources);
    CHECK(ela::ranks({values, 3}, ela::Context(2)) == expected);
}

TEST_CASE("Archive inserts and evicts like a brute-force archive, also after clear") {
    point_generators::for_each_point_set({1300}, [&](Values values, auto m, auto distribution) {
        INFO("m = ", m, ", distribution ", distribution);
        Archive archive(m);
        check_archive(archive, {values, m}, Archive::TiePolicy::keep);
        // A front that advances in large steps evicts entire subtrees.
        for (std::size_t i = 0; distribution < 5 && i < values.size(); ++i)
            values[i] += 0.25 * std::floor(static_cast<double>(i) / static_cast<double>(400 * m));
        archive.clear();
        check_archive(archive, {values, m}, Archive::TiePolicy::replace);
    });
}

TEST_CASE("Archive with two objectives evicts across the blocks of its sorted index") {
    ela::Rng rng(4);
    Values values = point_generators::generate_points(2, 4000, 2, rng);
    for (std::size_t i = 4000; i < values.size(); ++i)
        values[i] += (rng.draw_bernoulli(0.01) ? 0.05 : 0.001) * rng.draw_uniform();
    Archive archive(2);
    check_archive(archive, {values, 2}, Archive::TiePolicy::replace);
}

TEST_CASE("Archive with two objectives equals NonDominated above SortedIndex::capacity") {
    constexpr std::size_t count = ela::detail::SortedIndex::capacity + 1000;
    ela::Rng rng(5);
    Values values = point_generators::generate_points(2, count + 2000, 2, rng);
    for (std::size_t i = 2 * count; i < values.size(); ++i)
        values[i] += 1e-4 * (rng.draw_uniform() - 0.5);
    const Points points(values, 2);
    Archive archive(2);
    for (std::size_t row = 0; row < points.count; ++row)
        archive.insert(points[row], Archive::TiePolicy::keep);
    Values members;
    for (std::size_t i = 0; i < archive.size(); ++i)
        members.push_back(archive.get_objectives(archive.get_slot(i))[0]);
    Values expected;
    ela::NonDominated filter;
    for (const std::uint32_t row : filter(points)) expected.push_back(points[row][0]);
    std::sort(members.begin(), members.end());
    std::sort(expected.begin(), expected.end());
    CHECK(members == expected);
}

TEST_CASE("epsilon equals brute force bit for bit") {
    ela::Rng rng(3);
    point_generators::for_each_point_set(
        {1, 17, 1500}, [&](const Values& reference, auto m, auto distribution) {
            const Values signed_reference = make_multiplicative_input(reference, m);
            const EpsilonReference additive_reference({reference, m});
            const EpsilonReference multiplicative_reference({signed_reference, m});
            for (const std::size_t count : {0, 1, 30, 700}) {
                INFO("m = ", m, ", distribution ", distribution, ", ", count, " against ",
                     reference.size() / m);
                Values values = point_generators::generate_points(distribution, count, m, rng);
                double expected = compute_brute_force_epsilon({values, m}, {reference, m}, false);
                CHECK(additive_reference.compute_epsilon(BoundedPoints({values, m}), false, {}) ==
                      expected);
                CHECK(ela::additive_epsilon({values, m}, {reference, m}) == expected);
                values = make_multiplicative_input(values, m);
                expected = compute_brute_force_epsilon({values, m}, {signed_reference, m}, true);
                CHECK(multiplicative_reference.compute_epsilon(BoundedPoints({values, m}), true,
                                                               {}) == expected);
                CHECK(ela::multiplicative_epsilon({values, m}, {signed_reference, m}) == expected);
            }
            CHECK(ela::additive_epsilon({reference, m}, {reference, m}) == 0);
            CHECK(multiplicative_reference.compute_epsilon(BoundedPoints({signed_reference, m}),
                                                           true, {}) == 1);
        });
}

TEST_CASE("epsilon equals brute force on both sides of each size threshold") {
    // Each line has a {point count, reference count} on either side of one threshold.
    const std::pair<std::size_t, std::size_t> sizes[] = {
        {31, 31},      {32, 32},     // SIMD bounding boxes
        {8, 1030},     {9, 1030},    // the exhaustive scan for m = 2: baseline,
        {16, 1030},    {17, 1030},   // AVX2,
        {32, 1030},    {33, 1030},   // and AVX-512
        {127, 300},    {128, 300},   // one pass with a stride,
        {2047, 40},    {2048, 40},   // and two
        {16, 20},      {17, 20},     // a prepared tree for few points
        {200, 400},    {200, 401},   // a prepared tree for a much larger reference: m = 2,
        {200, 800},    {200, 801},   // m = 3,
        {30, 540},     {30, 541},    // and m = 6
        {1024, 300},   {1025, 300},  // the number of bitmap levels
        {1025, 200},   {1025, 400},  // the same, by the reference points that the prefilter leaves
        {16'084, 300}, {16'085, 300},  // interrupt checks in the prefilter
        {30, 16'384},  {30, 16'385},   // interrupt checks while building a tree
    };
    ela::Rng rng(8);
    for (const std::size_t m : {2, 3, 6}) {
        for (const auto& [point_count, reference_count] : sizes) {
            const Values points = generate_positive_front(point_count, m, rng);
            const Values reference = generate_positive_front(reference_count, m, rng);
            check_epsilon({points, m}, {reference, m});
        }
    }
}

TEST_CASE("epsilon equals brute force when the bitmap scan exceeds its budget") {
    ela::Rng rng(9);
    Values points = generate_positive_front(2000, 3, rng);
    const Values reference = generate_positive_front(2000, 3, rng);
    // One outlier per objective puts all other points in one level, so the bitmaps exclude none.
    points.insert(points.end(), {1e6, 0.5, 0.5, 0.5, 1e6, 0.5, 0.5, 0.5, 1e6});
    check_epsilon({points, 3}, {reference, 3});
}

// The public functions reach these sizes only with whatever rows the earlier stages leave.
TEST_CASE("search_reference_tree equals brute force on both sides of each size threshold") {
    using namespace ela::detail;
    ela::Rng rng(10);
    const Values all_points = generate_positive_front(4097, 3, rng);
    const Values all_references = generate_positive_front(1000, 3, rng);
    const auto build_tree = [&](std::size_t count) {
        return build_epsilon_tree(BoundedPoints({all_references.data(), count, 3}), {});
    };
    std::size_t large_count = 2;
    while (build_tree(large_count).get_block_count() <= max_scan_block_count) ++large_count;
    for (const std::size_t reference_count : {large_count - 1, large_count}) {
        const Points reference(all_references.data(), reference_count, 3);
        const EpsilonTree tree = build_tree(reference_count);
        // Above 4,096 points, the scan checks for interrupts at every node.
        for (const std::size_t count : {max_scan_point_count, max_scan_point_count + 1,
                                        std::size_t{4096}, std::size_t{4097}}) {
            const Points points(all_points.data(), count, 3);
            for (const bool multiplicative : {false, true}) {
                INFO(count, " against ", reference_count, ", multiplicative = ", multiplicative);
                CHECK(search_reference_tree(tree, BoundedPoints(points), {3, multiplicative},
                                            -infinity, {}) ==
                      compute_brute_force_epsilon(points, reference, multiplicative));
            }
        }
    }
}

TEST_CASE("multiplicative_epsilon rejects zeros and mixed signs") {
    const Values valid{1, -2, 3, -1};
    for (const Values& invalid : {Values{1, -2, 0, -1}, Values{1, -2, 3, 1}, Values{1, 2, 3, 1}}) {
        for (const auto& [a, r] : {std::pair(valid, invalid), std::pair(invalid, valid)}) {
            const Points points(a, 2);
            const Points reference(r, 2);
            CHECK_THROWS_AS(ela::multiplicative_epsilon(points, reference), ela::InputError);
            CHECK_THROWS_AS(
                (void)EpsilonReference(reference).compute_epsilon(BoundedPoints(points), true, {}),
                ela::InputError);
        }
    }
}
