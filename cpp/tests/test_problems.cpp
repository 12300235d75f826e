// The built-in problem families: exact incremental evaluation, parameter ranges and file errors.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "delta_evaluation_checks.hpp"
#include "ela/problems/load.hpp"

namespace {

namespace detail = ela::detail;
using ela::Instance;
using ela::Tensor;

// Multiples of `step` from `low` to `high`, or reals if `step` is 0.
struct Domain {
    double low;
    double high;
    double step;
};

constexpr Domain small_integers{1, 100, 1};
constexpr Domain signed_bytes{-128, 127, 1};
constexpr Domain large_integers{-3000, 90000, 3};
constexpr Domain signed_15_bit{-16383, 16383, 1};
constexpr Domain reals{-1, 7, 0};

// If `is_symmetric`, the last two axes form symmetric matrices.
Tensor generate_array(ela::Rng& rng, std::vector<std::size_t> shape, Domain domain,
                      bool is_symmetric = false) {
    Tensor array = Tensor::make_zeros(std::move(shape));
    for (double& value : array.values) {
        // Half the values are at the ends of the domain, where 8-bit and 16-bit kernels could
        // overflow.
        const double fraction =
            rng.draw_bernoulli(0.5) ? rng.draw_uniform() : static_cast<double>(rng.draw_below(2));
        value = domain.low + fraction * (domain.high - domain.low);
        if (domain.step > 0) value = domain.step * std::floor(value / domain.step);
    }
    const std::size_t n = array.shape.back();
    for (std::size_t i = 0; is_symmetric && i < array.values.size(); ++i)
        array.values[i] = array.values[i / (n * n) * n * n + i % n * n + i / n % n];
    return array;
}

Instance make_instance(const std::string& family, std::map<std::string, Tensor> arrays) {
    return {ela::family_named(family), {{}, std::move(arrays)}};
}

// Compares the costs of a random mQAP solution with a double loop over the matrices.
void check_mqap_costs(const Instance& instance, double tolerance) {
    const ela::Problem& problem = *instance.problem;
    const std::size_t n = problem.n();
    ela::Rng rng(1);
    detail::Records record(problem, 1);
    problem.space().sample_solution(record[0], rng);
    const ela::Values p(record[0], n);
    std::vector<double> negated_costs(problem.m());
    problem.evaluate(record[0], 1, negated_costs.data());
    const double* flow = instance.data["flows"].values.data();
    const double* distances = instance.data["distances"].values.data();
    for (const double negated_cost : negated_costs) {
        double expected = 0;
        for (std::size_t i = 0; i < n * n; ++i)
            expected += *flow++ * distances[p[i / n] * n + p[i % n]];
        CHECK(std::abs(expected + negated_cost) <= tolerance);
    }
}

}  // namespace

TEST_CASE("delta evaluation is exact on generated instances of every family") {
    for (const ela::ProblemFamily& family : detail::get_problem_families()) {
        for (const std::int64_t n : {2, 3, 9, 64, 130}) {
            for (const std::int64_t m : {1, 2, 5, 7}) {
                ela::Parameters parameters{{{"n", n}, {"m", m}, {"rho", 0.3}}};
                if (family.name == "rmnk") parameters.add("k", std::min<std::int64_t>(n - 1, 3));
                if (family.name == "mqap" && m % 2 == 1) parameters.add("kind", "real-like");
                INFO(family.name, " n = ", n, " m = ", m);
                CHECK(is_delta_evaluation_exact(*ela::generate(family, parameters, 1).problem, 30));
            }
        }
    }
}

TEST_CASE("rmnk index extraction matches bit flips for n around the SIMD register widths") {
    for (const std::size_t n : {31, 256, 257, 512, 513}) {
        INFO("n = ", n);
        const auto problem = ela::make_problem(detail::generate_rmnk(0, 3, n, 5, 1));
        CHECK(is_delta_evaluation_exact(*problem, 30));
    }
}

TEST_CASE("mQAP costs and deltas are correct for any symmetry, size and value domain") {
    ela::Rng rng(2);
    const std::vector<std::pair<Domain, Domain>> domains{{small_integers, small_integers},
                                                         {signed_bytes, signed_bytes},
                                                         {small_integers, large_integers},
                                                         {large_integers, small_integers},
                                                         {reals, large_integers}};
    for (const std::size_t n : {2, 5, 16, 33, 64, 65, 100, 129, 193, 256, 257}) {
        for (std::size_t variant = 0; variant < (n < 100 ? 20 : 5); ++variant) {
            const auto [distance_domain, flow_domain] = domains[variant % 5];
            const std::size_t m = 1 + rng.draw_below(n < 100 ? 8 : 3);
            const std::size_t symmetry_bits = variant + n;
            const Instance instance = make_instance(
                "mqap",
                {{"distances",
                  generate_array(rng, {n, n}, distance_domain, (symmetry_bits & 1) != 0)},
                 {"flows", generate_array(rng, {m, n, n}, flow_domain, (symmetry_bits & 2) != 0)}});
            INFO("n = ", n, " variant ", variant);
            check_mqap_costs(instance,
                             distance_domain.step > 0 ? 0 : 1e-6 * static_cast<double>(n * n));
            CHECK(is_delta_evaluation_exact(*instance.problem, 12));
        }
    }
}

TEST_CASE("mQAP costs are correct for each number of 16-byte chunks in a row") {
    ela::Rng rng(6);
    for (std::size_t chunk_count = 1; chunk_count <= 16; ++chunk_count) {
        for (const std::size_t n : {16 * chunk_count, 16 * chunk_count + 1}) {
            const Instance instance = make_instance(
                "mqap", {{"distances", generate_array(rng, {n, n}, signed_bytes, true)},
                         {"flows", generate_array(rng, {2, n, n}, small_integers)}});
            INFO("n = ", n);
            check_mqap_costs(instance, 0);
        }
    }
}

TEST_CASE("mQAP costs are correct at the limits of the 16-bit kernel") {
    ela::Rng rng(4);
    for (const std::size_t n : {56, 263}) {
        for (const Domain flows : {signed_15_bit, Domain{32767, 32767, 1}, Domain{-1e5, -1e5, 1}}) {
            const Domain distances =
                flows.low == flows.high ? Domain{32767, 32767, 1} : signed_15_bit;
            const Instance instance =
                make_instance("mqap", {{"distances", generate_array(rng, {n, n}, distances)},
                                       {"flows", generate_array(rng, {2, n, n}, flows)}});
            INFO("n = ", n, ", flows from ", flows.low);
            check_mqap_costs(instance, 0);
            CHECK(is_delta_evaluation_exact(*instance.problem, 6));
        }
    }
}

TEST_CASE("knapsack deltas are exact for extreme capacities and items of weight zero") {
    ela::Rng rng(5);
    for (const std::size_t n : {1, 64, 65, 200}) {
        for (const double capacity_per_item : {0.0, 0.02, 0.25, 0.5, 2.0}) {
            const double capacity = std::floor(capacity_per_item * static_cast<double>(n));
            const Instance instance = make_instance(
                "knapsack", {{"profits", generate_array(rng, {2, n}, {0, 3, 1})},
                             {"weights", generate_array(rng, {2, n}, {0, 2, 1})},
                             {"capacities", generate_array(rng, {2}, {capacity, capacity, 1})}});
            INFO("n = ", n, ", capacity ", capacity);
            CHECK(is_delta_evaluation_exact(*instance.problem, 100));
        }
    }
}

TEST_CASE("delta evaluation is exact on user-defined arrays of integers and reals") {
    ela::Rng rng(3);
    for (const std::size_t n : {2, 3, 4, 20, 70}) {
        for (const Domain domain : {small_integers, signed_15_bit, large_integers, reals}) {
            for (const std::size_t m : {1, 3, 6}) {
                INFO("n = ", n, " m = ", m, " up to ", domain.high);
                const Domain weights{0, domain.high, domain.step};
                const Domain capacities{0, domain.high * static_cast<double>(n) / 2, 0};
                for (const Instance& instance :
                     {make_instance("mubqp",
                                    {{"matrices", generate_array(rng, {m, n, n}, domain)}}),
                      make_instance("tsp", {{"distances", generate_array(rng, {m, n, n}, domain)}}),
                      make_instance("tsp",
                                    {{"distances", generate_array(rng, {m, n, n}, domain, true)}}),
                      make_instance("knapsack",
                                    {{"profits", generate_array(rng, {m, n}, domain)},
                                     {"weights", generate_array(rng, {m, n}, weights)},
                                     {"capacities", generate_array(rng, {m}, capacities)}})}) {
                    INFO(instance.family->name);
                    CHECK(is_delta_evaluation_exact(*instance.problem, 30));
                }
            }
        }
    }
    for (const std::size_t m : {1, 2, 7}) {
        const Instance instance = make_instance(
            "tsp", {{"coordinates", generate_array(rng, {m, 600, 2}, large_integers)}});
        CHECK(is_delta_evaluation_exact(*instance.problem, 30));
    }
}

TEST_CASE("compute_parameter_interval returns the limit that the generator enforces") {
    // A missing interval becomes an empty one, which fails the checks.
    const auto get_interval = [](const auto& family, const char* name, double n, double m) {
        return detail::compute_parameter_interval(family, name, n, m)
            .value_or(detail::OpenInterval{0, 0});
    };
    for (const char* name : {"rmnk", "mubqp", "knapsack"}) {
        INFO(std::string(name));
        const ela::ProblemFamily& family = ela::family_named(name);
        const auto generate_with_rho = [&](double rho) {
            ela::Parameters parameters{
                {{"n", std::int64_t{5}}, {"m", std::int64_t{4}}, {"rho", rho}}};
            if (family.name == "rmnk") parameters.add("k", std::int64_t{1});
            return ela::generate(family, parameters, 1);
        };
        const auto interval = get_interval(family, "rho", 5, 4);
        CHECK(interval.lower == -1.0 / 3);
        CHECK(interval.upper == detail::infinity);
        CHECK_THROWS_AS(generate_with_rho(interval.lower), ela::InputError);
        CHECK_NOTHROW(generate_with_rho(std::nextafter(interval.lower, 0.0)));
        CHECK(get_interval(family, "rho", 5, 1).lower == -detail::infinity);
    }
    CHECK(get_interval(ela::family_named("rmnk"), "k", 5, 4).upper == 5);
    CHECK_NOTHROW(detail::generate_rmnk(0, 4, 5, 4, 1));
    CHECK_THROWS_AS(detail::generate_rmnk(0, 4, 5, 5, 1), ela::InputError);
    for (const char* name : {"mqap", "tsp"})
        CHECK_FALSE(
            detail::compute_parameter_interval(ela::family_named(name), "rho", 5, 4).has_value());
}

TEST_CASE("read_instance names the file if it is truncated anywhere before its last number") {
    for (const ela::ProblemFamily& family : detail::get_problem_families()) {
        ela::Parameters parameters{{{"n", std::int64_t{3}}, {"m", std::int64_t{2}}}};
        if (family.name == "rmnk")
            parameters.items.insert(parameters.items.end(), {{"rho", 0.0}, {"k", std::int64_t{1}}});
        const std::string text = ela::generate(family, parameters, 1).format_file();
        const std::size_t last_number_offset = text.find_last_of(' ') + 1;
        for (std::size_t size = 0; size <= last_number_offset; ++size) {
            const std::string prefix = text.substr(0, size);
            INFO(prefix);
            CHECK_THROWS_WITH_AS(
                detail::read_instance({detail::TextReader(prefix, "truncated.dat")}),
                doctest::Contains("truncated.dat"), ela::InputError);
        }
    }
}

TEST_CASE("load and save reject a path with a null byte") {
    const std::string path = std::string("missing/instance.dat") + '\0' + ".bak";
    const Instance instance = make_instance("mubqp", {{"matrices", Tensor::make_zeros({1, 1, 1})}});
    CHECK_THROWS_WITH_AS(ela::load({path}), doctest::Contains("null byte"), ela::InputError);
    CHECK_THROWS_WITH_AS(instance.save({path}), doctest::Contains("null byte"), ela::InputError);
}

TEST_CASE("TsplibFile::compute_distances checks for an interrupt") {
    for (const std::string metric : {"GEO", "CEIL_2D"}) {
        const std::string text =
            "DIMENSION: 2\nEDGE_WEIGHT_TYPE: " + metric + "\nNODE_COORD_SECTION\n1 0 0\n2 3 4\n";
        const ela::Context context(1);
        const detail::TsplibFile file(detail::TextReader(text, "a.tsp", context));
        context.cancel();
        double distances[4];
        CHECK_THROWS_AS(file.compute_distances(distances), detail::Cancelled);
    }
}
