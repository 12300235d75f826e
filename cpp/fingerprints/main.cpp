// Prints one hash per line for many seeded results, so that builds can be compared. The sizes are
// large enough to reach the multi-threaded loops. The output must not depend on the environment
// variables OMP_NUM_THREADS and ELA_ISA.
#include <cstdint>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "../tests/point_generators.hpp"
#include "commands/run_command.hpp"
#include "ela/ela.hpp"
#include "ela/pareto/supported.hpp"

namespace {

using ela::detail::concat_to_string;
using point_generators::generate_points;
using Doubles = std::vector<double>;

template <class Numbers>
void print_hash(const std::string& name, const Numbers& numbers) {
    std::uint64_t hash = 0;
    for (const auto number : numbers) {
        const auto bits = ela::detail::bit_cast<std::uint64_t>(static_cast<double>(number));
        hash = ela::detail::mix_bits(hash ^ bits);
    }
    std::cout << name << ": " << numbers.size() << " values, " << hash << '\n';
}

void print_pareto_hashes(const ela::Context& context) {
    ela::Rng rng(1);
    for (const std::size_t m : {2, 3, 5, 9}) {
        for (std::size_t distribution = 0; distribution < point_generators::distribution_count;
             ++distribution) {
            const std::size_t count = distribution == 0 && m <= 3 ? 300'000 : m <= 5 ? 9000 : 1000;
            const Doubles values = generate_points(distribution, count, m, rng);
            const ela::Points points(values, m);
            const std::string name = concat_to_string("m=", m, " cloud ", distribution);
            print_hash(name + " ranks", ela::ranks(points, context));
            print_hash(name + " front", ela::NonDominated()(points, context));
            const double epsilon =
                ela::additive_epsilon({points[0], 500, m}, {points[500], 500, m}, context);
            print_hash(name + " epsilon", Doubles{epsilon});
        }
    }
    const std::vector<std::pair<std::size_t, std::size_t>> shapes{
        {2, 3000}, {3, 3000}, {4, 3000}, {5, 3000}, {6, 1500}, {8, 150}, {12, 30}};
    for (const auto& [m, count] : shapes) {
        const Doubles values = generate_points(2, count, m, rng);
        const ela::Points front(values, m);
        const Doubles reference_point(m, -static_cast<double>(m));
        const double exact = ela::hypervolume(front, reference_point.data(), context);
        const double estimate =
            ela::detail::estimate_hypervolume(front, reference_point.data(), 2000, rng, context);
        print_hash(concat_to_string("m=", m, " volumes"), Doubles{exact, estimate});
        print_hash(concat_to_string("m=", m, " supported"),
                   ela::detail::SupportedClassifier()(front, context));
    }
}

void print_feature_hashes(const std::string& name, const ela::Problem& problem,
                          const ela::Context& context) {
    ela::Sampling short_walks = ela::Sampling::random_walk(10);
    short_walks.walks = 8;
    short_walks.neighbours = 6;
    ela::Sampling adaptive_walks = ela::Sampling::adaptive_walk(8);
    adaptive_walks.neighbours = 20;
    std::vector<ela::Sampling> samplings{ela::Sampling::random_walk(20), adaptive_walks};
    if (problem.space().size() < 10'000) samplings.push_back(ela::Sampling::enumeration());
    print_hash(name + " features", ela::features(problem, samplings, 1, context).values);
    print_hash(name + " walks", ela::features(problem, {short_walks}, 1, context).values);
}

void print_run_hashes(const std::string& name, const std::shared_ptr<ela::Problem>& problem,
                      const ela::Context& context) {
    using ela::commands::RunCommand;
    std::vector<std::string> algorithms = ela::list_algorithm_names();
    algorithms.emplace_back("ibea(indicator=epsilon, population=30)");
    std::vector<ela::RunRequest> requests;
    for (const std::string& algorithm : algorithms) {
        ela::commands::RunOptions options;
        options.algorithm = algorithm;
        options.budget = "1200";
        options.repeats = "2";
        print_hash(concat_to_string(name, ' ', algorithm),
                   RunCommand(options).run(*problem, context));
        options.archive = false;
        print_hash(concat_to_string(name, ' ', algorithm, " population"),
                   RunCommand(options).run(*problem, context));
        requests.emplace_back(algorithm, 0);
    }
    ela::Portfolio portfolio(problem, {ela::make_even_checkpoints(400, 2)});
    portfolio.run(requests, context);
    const ela::Points front(portfolio.front(context), problem->m());
    const Doubles reference_point =
        ela::compute_reference_point(*problem, front, portfolio.worst());
    const std::vector indicators{ela::Indicator::epsilon_additive, ela::Indicator::hypervolume};
    print_hash(name + " scores",
               portfolio.score(indicators, front, reference_point, context).values);
}

// Generates an instance, formats and parses its files, and uses the parsed instance.
void print_instance_hashes(const std::string& family, std::int64_t n, std::int64_t m,
                           ela::Parameters parameters, const ela::Context& context) {
    const std::string name = concat_to_string(family, " n=", n, " m=", m);
    parameters.add("n", n);
    parameters.add("m", m);
    parameters.add("rho", family == "tsp" ? 0.3 : -0.1);
    const ela::Instance generated =
        ela::generate(ela::family_named(family), parameters, 1, context);
    std::vector<std::string> texts(generated.get_file_count());
    std::vector<ela::detail::TextReader> readers;
    for (std::size_t file = 0; file < texts.size(); ++file) {
        texts[file] = generated.format_file(file);
        print_hash(concat_to_string(name, " file ", file), texts[file]);
        readers.emplace_back(texts[file], name);
    }
    const ela::Instance parsed = ela::detail::read_instance(readers);
    print_feature_hashes(name, *parsed.problem, context);
    print_run_hashes(name, parsed.problem, context);
}

// Only at these sizes do threads share the ranks of an enumeration, and the points of one walk.
void print_large_landscape_hashes(const ela::Context& context) {
    for (const auto& [n, m] : {std::pair<std::int64_t, std::int64_t>{20, 2}, {17, 3}}) {
        const ela::Parameters parameters{
            {{"n", n}, {"m", m}, {"k", std::int64_t{4}}, {"rho", 0.0}}};
        const auto problem = ela::generate(ela::family_named("rmnk"), parameters, 1).problem;
        const std::vector samplings{ela::Sampling::enumeration(), ela::Sampling::random_walk(5000)};
        print_hash(concat_to_string("rmnk n=", n, " m=", m, " features"),
                   ela::features(*problem, samplings, 1, context).values);
    }
}

}  // namespace

int main() {
    const ela::Context context(0);
    print_pareto_hashes(context);
    print_large_landscape_hashes(context);
    const ela::Parameters rmnk_parameters{{{"k", std::int64_t{4}}}};
    print_instance_hashes("rmnk", 13, 4, rmnk_parameters, context);
    print_instance_hashes("rmnk", 64, 2, rmnk_parameters, context);
    print_instance_hashes("rmnk", 600, 3, rmnk_parameters, context);
    print_instance_hashes("mubqp", 12, 2, {}, context);
    print_instance_hashes("mubqp", 100, 5, {}, context);
    print_instance_hashes("knapsack", 50, 3, {}, context);
    print_instance_hashes("tsp", 40, 2, {}, context);
    print_instance_hashes("mqap", 7, 3, {}, context);
    print_instance_hashes("mqap", 40, 2, {}, context);
    print_instance_hashes("mqap", 25, 3, {{{"kind", std::string("real-like")}}}, context);
}
