// Times the mQAP kernels against a naive double loop.
//
//     mqap_kernels uniform|real-like N M
//
// Prints the seconds per solution of: the naive loop; a full evaluation; a swap; and offspring that
// differ from their parents in about 2, n/10 and n/4 positions. Exits with 1 if the costs disagree.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "ela/problems/mqap/family.hpp"
#include "timing.hpp"

namespace {

constexpr std::size_t batch_size = 256;

[[gnu::noinline]] void compute_naive_costs(const std::vector<int>& distances,
                                           const std::vector<int>& flows, const ela::Value* p,
                                           std::size_t n, double* costs) {
    for (std::size_t k = 0; k < flows.size() / (n * n); ++k) {
        long cost = 0;
        for (std::size_t i = 0; i < n; ++i) {
            for (std::size_t j = 0; j < n; ++j)
                cost += long{flows[(k * n + i) * n + j]} * distances[p[i] * n + p[j]];
        }
        costs[k] = static_cast<double>(cost);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 4) return 2;
    const ela::ProblemFamily family = ela::detail::make_mqap_family();
    ela::Parameters parameters{{{"kind", argv[1]},
                                {"n", std::int64_t{std::atoi(argv[2])}},
                                {"m", std::int64_t{std::atoi(argv[3])}}}};
    // The first value of a name takes precedence, so these do not override the arguments.
    for (const ela::GeneratorOption& option : family.options)
        parameters.add(option.name, option.default_value);
    const ela::InstanceData data = family.generate(parameters, 1, {});
    const auto problem = family.build(data);
    const ela::Space& space = problem->space();
    const std::size_t n = problem->n();
    const std::size_t m = problem->m();

    ela::Rng rng(1);
    ela::detail::Records parents(*problem, batch_size);
    for (std::size_t i = 0; i < batch_size; ++i) space.sample_solution(parents[i], rng);
    std::vector<double> naive_objectives(batch_size * m);
    std::vector<double> parent_objectives(batch_size * m);
    const std::vector<int> distances(data["distances"].values.begin(),
                                     data["distances"].values.end());
    const std::vector<int> flows(data["flows"].values.begin(), data["flows"].values.end());
    const double naive_seconds = measure_best_time(batch_size, [&] {
        for (std::size_t i = 0; i < batch_size; ++i) {
            compute_naive_costs(distances, flows, ela::get_values(parents[i]), n,
                                &naive_objectives[i * m]);
        }
    });
    const double full_seconds = measure_best_time(
        batch_size, [&] { problem->evaluate(parents[0], batch_size, parent_objectives.data()); });
    std::printf("%g %g", naive_seconds, full_seconds);
    problem->flip_signs(naive_objectives.data(), batch_size);
    if (naive_objectives != parent_objectives) return 1;

    std::vector<ela::Move> moves(space.neighbourhood_size());
    for (std::size_t i = 0; i < moves.size(); ++i) moves[i] = space.get_move(i);
    std::vector<double> objectives(std::max(batch_size, moves.size()) * m);
    const double swap_seconds = measure_best_time(moves.size(), [&] {
        problem->evaluate_moves(parents[0], parent_objectives.data(), moves.data(), moves.size(),
                                objectives.data());
    });
    std::printf(" %g", swap_seconds);

    for (const std::size_t distance : {std::size_t{2}, n / 10, n / 4}) {
        ela::detail::Records records = parents;
        std::vector<ela::Child> offspring;
        for (std::size_t i = 0; i < batch_size; ++i) {
            for (std::size_t swap = 0; swap < distance / 2; ++swap)
                space.apply_move(records[i], moves[rng.draw_below(moves.size())]);
            offspring.push_back(
                {records[i], &objectives[i * m], parents[i], &parent_objectives[i * m]});
        }
        const double offspring_seconds = measure_best_time(
            batch_size, [&] { problem->evaluate_offspring(offspring.data(), batch_size); });
        std::printf(" %g", offspring_seconds);
    }
    std::puts("");
}
