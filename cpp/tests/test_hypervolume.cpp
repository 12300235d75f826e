// Tests of the hypervolume and of supported points.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ela/pareto/hypervolume.hpp"
#include "ela/pareto/nondominated.hpp"
#include "ela/pareto/supported.hpp"
#include "point_generators.hpp"

namespace {

using ela::Points;
using Values = std::vector<double>;

// Integers from 0 to `side`. Row sums are at most about half their maximum, so that no row
// dominates most others.
Values generate_integer_points(std::size_t count, std::size_t m, std::size_t side, ela::Rng& rng) {
    Values values;
    while (values.size() < count * m) {
        std::size_t sum = 0;
        for (std::size_t j = 0; j < m; ++j)
            sum += static_cast<std::size_t>(values.emplace_back(rng.draw_below(side + 1)));
        if (sum > m * side / 2 + 1) values.resize(values.size() - m);
    }
    return values;
}

// The hypervolume by brute force: the number of dominated unit cells in [0, side]^m.
double count_dominated_cells(Points points, std::size_t side) {
    Values cell(points.m, 1);
    double dominated_count = 0;
    for (;;) {
        std::size_t row = 0;
        while (row < points.count &&
               !ela::detail::weakly_dominates(points[row], cell.data(), points.m))
            ++row;
        dominated_count += row < points.count ? 1 : 0;
        std::size_t j = 0;
        while (j < points.m && ++cell[j] > static_cast<double>(side)) cell[j++] = 1;
        if (j == points.m) return dominated_count;
    }
}

Values extract_front(const Values& values, std::size_t m) {
    return ela::detail::select_rows({values, m}, ela::NonDominated()({values, m}));
}

Values generate_sphere_points(std::size_t count, std::size_t m, ela::Rng& rng) {
    Values values(count * m);
    for (std::size_t row = 0; row < count; ++row) {
        double* x = &values[row * m];
        double squared_norm = 0;
        for (std::size_t j = 0; j < m; ++j) {
            x[j] = rng.draw_uniform();
            squared_norm += x[j] * x[j];
        }
        const double factor = (1 + 0.01 * rng.draw_uniform()) / std::sqrt(squared_norm);
        for (std::size_t j = 0; j < m; ++j) x[j] *= factor;
    }
    return values;
}

}  // namespace

TEST_CASE("a reused HypervolumeCalculator returns the dominated cell count of integer points") {
    ela::Rng rng(1);
    ela::detail::HypervolumeCalculator calculator;
    const Values origin(9);
    const std::size_t sides[] = {0, 50, 90, 20, 9, 6, 5, 4, 3, 3};
    for (const std::size_t count : {0, 1, 3, 3000, 7, 10, 12, 20, 70, 200, 700}) {
        for (std::size_t m = 1; m <= 9; ++m) {
            const Values values = generate_integer_points(count, m, sides[m], rng);
            CHECK(calculator({values, m}, origin.data()) ==
                  count_dominated_cells({values, m}, sides[m]));
        }
    }
}

TEST_CASE("SupportedClassifier returns the same flags when objectives are duplicated") {
    ela::Rng rng(2);
    ela::detail::SupportedClassifier classifier;
    for (std::size_t trial = 0; trial < 600; ++trial) {
        const std::size_t m = 2 + trial % 4;
        const std::size_t count = 3 + rng.draw_below(150);
        const Values front = extract_front(
            trial % 3 == 0 ? generate_sphere_points(count, m, rng)
                           : generate_integer_points(count, m, 3 + rng.draw_below(9), rng),
            m);
        const Points points(front, m);
        // Six objectives take a different code path from two to five.
        Values duplicated;
        for (std::size_t row = 0; row < points.count; ++row) {
            for (std::size_t j = 0; j < 6; ++j) duplicated.push_back(points[row][j % m] * 0.1 + 7);
        }
        const std::vector<std::uint8_t> flags = classifier(points);
        CHECK(flags == classifier({duplicated, 6}));
    }
}

TEST_CASE("SupportedClassifier flags the maximum of each objective at any magnitude") {
    ela::detail::SupportedClassifier classifier;
    point_generators::for_each_point_set(
        {1, 3, 60}, [&](const Values& values, std::size_t m, std::size_t) {
            const Values front = extract_front(values, m);
            const Points points(front, m);
            const std::vector<std::uint8_t>& flags = classifier(points);
            for (std::size_t j = 0; j < m; ++j) {
                std::size_t best = 0;
                for (std::size_t row = 0; row < points.count; ++row)
                    best = points[row][j] > points[best][j] ? row : best;
                CHECK(flags[best] == 1);
            }
        });
}

// The suite runs once per instruction set. Reordering a sum may change the digest, but it must
// change identically for all of them.
TEST_CASE("hypervolumes and supported flags are bit-identical on every instruction set") {
    ela::Rng rng(3);
    const Values origin(12);
    std::uint64_t digest = 0;
    const auto update_digest = [&](double value) {
        digest = ela::detail::mix_bits(digest ^ ela::detail::bit_cast<std::uint64_t>(value));
    };
    for (const std::size_t m : {2, 3, 4, 5, 6, 8, 12}) {
        for (const std::size_t count : {5, 30, m > 6 ? 40 : 2500}) {
            const Values front = extract_front(generate_sphere_points(count, m, rng), m);
            update_digest(ela::hypervolume({front, m}, origin.data(), ela::Context(2)));
            update_digest(ela::detail::estimate_hypervolume({front, m}, origin.data(), 100, rng));
            ela::detail::SupportedClassifier classifier;
            for (const std::uint8_t flag : classifier({front, m}, ela::Context(2)))
                update_digest(flag);
        }
    }
    CHECK(digest == 11805332588062761577U);
}
