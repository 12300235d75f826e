// Tests of walk sampling and enumeration: threads, bounds, constraints, move sampling, the spill
// buffer and the ranking by strips.
#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "constrained_knapsack.hpp"

// Include every header, so that a name defined in two of them is a compile error.
#include "ela/ela.hpp"

namespace {

// Maximises the sum of the set bits' positions, and minimises their number.
struct BlackBoxModel {
    [[nodiscard]] ela::BitStrings space() const { return ela::BitStrings(64); }
    [[nodiscard]] std::vector<bool> maximise() const { return {true, false}; }
    void evaluate(ela::Bits x, double* f) const {
        f[0] = f[1] = 0;
        for (std::uint64_t bits = *x.words(); bits != 0; bits &= bits - 1) {
            f[0] += __builtin_ctzll(bits);
            f[1] += 1;
        }
    }
};

struct IncrementalModel : BlackBoxModel {
    void move_changes(ela::Bits x, const std::byte* /*cache*/, const ela::Move* moves,
                      std::size_t count, double* changes) const {
        for (std::size_t i = 0; i < count; ++i) {
            changes[2 * i + 1] = x[moves[i].first] ? -1 : 1;
            changes[2 * i] = changes[2 * i + 1] * moves[i].first;
        }
    }
};

struct WrongBoundsModel : BlackBoxModel {
    [[nodiscard]] ela::Bounds bounds() const { return {{0, 0}, {2016, 10}}; }
};

}  // namespace

TEST_CASE("features are equal for a replayed and a stored sample") {
    ela::Sampling sampling = ela::Sampling::random_walk(50000);
    sampling.measures = {"hvd", "step"};
    const auto stored = ela::features(*ela::make_problem(BlackBoxModel()), {sampling}, 1);
    const auto replayed =
        ela::features(*ela::make_problem(IncrementalModel()), {sampling}, 1, ela::Context(2));
    CHECK(stored.values == replayed.values);
    CHECK(replayed.evaluations == 1 + 50001 * 64);
}

TEST_CASE("features throws for a value outside the declared bounds") {
    CHECK_THROWS_WITH_AS(ela::features(*ela::make_problem(WrongBoundsModel()), {}, 1),
                         doctest::Contains("outside its bounds 0 to 10"), ela::InputError);
}

TEST_CASE("features of a constrained problem do not depend on incremental evaluation or threads") {
    using namespace knapsack_models;
    ela::Sampling walks = ela::Sampling::random_walk(60);
    walks.walks = 5;
    const auto compute_features = [&](const auto& model, std::size_t thread_count) {
        ela::FeatureSet result =
            ela::features(*ela::make_problem(model),
                          {ela::Sampling::enumeration(), walks, ela::Sampling::adaptive_walk(8)}, 1,
                          ela::Context(thread_count));
        for (double& value : result.values) value = std::isnan(value) ? -99 : value;
        return result;
    };
    const auto checked = compute_features(CheckedBeforehand<Unconstrained>(12, 0.45, true), 1);
    const auto incremental = compute_features(IncrementalCheckedBeforehand(12, 0.45, true), 2);
    const auto charged = compute_features(IncrementalOutputConstrained(12, 0.45), 2);
    CHECK(incremental.values == checked.values);
    CHECK(charged.values == checked.values);
    CHECK(incremental.evaluations == checked.evaluations);
    CHECK(charged.evaluations > checked.evaluations);

    const ela::SolutionSet optima =
        ela::pareto_set(*ela::make_problem(OutputConstrained(8, -0.01)));
    CHECK(optima.size() == 0);
    CHECK(optima.least_violation > 0);
}

TEST_CASE("features of one constrained walk do not depend on threads") {
    using namespace knapsack_models;
    const auto check_walk = [](const auto& model, const char* measure) {
        ela::Sampling walk = ela::Sampling::random_walk(30000);
        walk.measures = {measure};
        walk.neighbours = 4;
        const auto problem = ela::make_problem(model);
        const auto expected = ela::features(*problem, {walk}, 1);
        const auto actual = ela::features(*problem, {walk}, 1, ela::Context(3));
        CHECK(actual.values == expected.values);
        CHECK(actual.evaluations == expected.evaluations);
    };
    for (const char* measure : {"sup", "hv"}) {
        check_walk(IncrementalCheckedBeforehand(12, 0.45, true), measure);
        check_walk(IncrementalOutputConstrained(12, 0.45), measure);
    }
}

TEST_CASE("MoveSampler draws distinct, sorted and uniform indices") {
    ela::Rng rng(1);
    // The last size is sampled without a bitmap.
    for (const std::size_t size : {4, 70, 2600}) {
        constexpr std::size_t count = 4;
        const std::size_t draw_count = 100 * size;
        ela::detail::MoveSampler sampler(size, count);
        std::vector<double> frequencies(size);
        bool is_valid_sample = true;
        for (std::size_t i = 0; i < draw_count; ++i) {
            const auto& indices = sampler.draw_indices(2, rng);
            is_valid_sample = is_valid_sample && indices.size() == count &&
                              std::adjacent_find(indices.begin(), indices.end(),
                                                 std::greater_equal<>()) == indices.end();
            for (const std::uint32_t index : indices) ++frequencies.at(index);
        }
        CHECK(is_valid_sample);
        CHECK(frequencies[2] == draw_count);
        const double expected =
            static_cast<double>(draw_count * (count - 1)) / static_cast<double>(size - 1);
        frequencies[2] = expected;
        for (const double frequency : frequencies)
            CHECK(std::abs(frequency - expected) < 5 * std::sqrt(expected));
    }
}

TEST_CASE("SpillBuffer reads chunks back from memory and from its file") {
    ela::detail::SpillBuffer buffer(200);
    std::vector<std::vector<double>> expected_values;
    std::vector<ela::detail::SpillBuffer::Chunk> chunks;
    for (const std::size_t count : {20, 30, 4, 50}) {
        std::vector<double>& values = expected_values.emplace_back(count);
        std::iota(values.begin(), values.end(), 100.0 * static_cast<double>(count));
        chunks.push_back(buffer.append_chunk(values.data(), count));
    }
    CHECK(!chunks[0].in_memory_values.empty());
    CHECK(chunks[1].in_memory_values.empty());
    for (const std::size_t i : {3, 0, 2, 1}) {
        std::vector<double> file_values(chunks[i].count);
        const double* actual = buffer.read_chunk(chunks[i], file_values.data());
        CHECK(std::vector<double>(actual, actual + chunks[i].count) == expected_values[i]);
    }
}

TEST_CASE("rank_by_strips agrees with ranks, and declines degenerate points") {
    ela::Rng rng(1);
    for (const std::size_t m : {2, 3}) {
        // The smaller numbers of distinct values give ties and repeated points.
        for (const std::size_t value_count : {1 << 30, 300, 12}) {
            std::vector<double> values(20000 * m);
            for (double& value : values) value = static_cast<double>(rng.draw_below(value_count));
            const std::vector<std::uint32_t> expected = ela::ranks({values, m});
            for (const std::size_t thread_count : {1, 3}) {
                const auto actual =
                    ela::detail::rank_by_strips({values, m}, ela::Context(thread_count));
                CHECK(actual == ela::detail::Ranks(expected.begin(), expected.end()));
            }
        }
        // All points are in one strip.
        const std::vector<double> constant(100000 * m);
        CHECK(!ela::detail::rank_by_strips({constant, m}, ela::Context(3)));
    }
    // Each point is a front.
    std::vector<double> chain(60000);
    std::iota(chain.begin(), chain.end(), 0);
    CHECK(!ela::detail::rank_by_strips({chain, 3}, ela::Context(3)));
}
