// Prints pagmo's CPU seconds per evaluation, with a population of 100.
//
//     pagmo_baseline nsga2|moead|mqap M N K GENERATIONS
//
// `nsga2` and `moead` run on a ρmnk-landscape, and `mqap` runs NSGA-II on an mQAP. The instances
// are random, and every solution is evaluated in full.
#include <cstdio>
#include <ctime>
#include <pagmo/algorithms/moead.hpp>
#include <pagmo/algorithms/nsga2.hpp>
#include <pagmo/population.hpp>
#include <pagmo/problem.hpp>
#include <random>
#include <string>
#include <vector>

namespace {

using pagmo::vector_double;

// A pagmo user-defined problem; pagmo fixes the names `fitness` and `get_*`.
struct Instance {
    bool is_mqap = false;
    bool is_integer = true;
    std::size_t m = 1, n = 1, k = 0;
    std::vector<std::size_t> links;  // ρmnk: the k + 1 bits that each table reads
    vector_double tables;  // ρmnk: [table][row][objective]. mQAP: the distances, then the flows

    vector_double fitness(const vector_double& x) const {
        return is_mqap ? evaluate_mqap(x) : evaluate_rmnk(x);
    }

    vector_double evaluate_rmnk(const vector_double& x) const {
        std::vector<unsigned> bits(n);
        for (std::size_t i = 0; i < n; ++i) bits[i] = x[i] > 0.5;
        vector_double f(m);
        for (std::size_t i = 0; i < n; ++i) {
            std::size_t row = i;
            for (std::size_t l = 0; l <= k; ++l) row = 2 * row + bits[links[i * (k + 1) + l]];
            for (std::size_t j = 0; j < m; ++j) f[j] -= tables[row * m + j];
        }
        return f;
    }

    // pagmo has no permutations, so locations may repeat; the arithmetic is the same.
    vector_double evaluate_mqap(const vector_double& x) const {
        const std::vector<std::size_t> locations(x.begin(), x.end());
        vector_double f(m);
        for (std::size_t j = 0; j < m; ++j) {
            double sum = 0;
            for (std::size_t a = 0; a < n; ++a) {
                for (std::size_t b = 0; b < n; ++b)
                    sum +=
                        tables[((j + 1) * n + a) * n + b] * tables[locations[a] * n + locations[b]];
            }
            f[j] = sum;
        }
        return f;
    }

    std::pair<vector_double, vector_double> get_bounds() const {
        return {vector_double(n, 0), vector_double(n, is_mqap ? static_cast<double>(n - 1) : 1)};
    }
    std::size_t get_nobj() const { return m; }
    std::size_t get_nix() const { return is_integer ? n : 0; }
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 6) return 2;
    const std::string mode = argv[1];
    const std::size_t m = std::stoul(argv[2]), n = std::stoul(argv[3]), k = std::stoul(argv[4]);
    const auto generations = static_cast<unsigned>(std::stoul(argv[5]));
    Instance instance{mode == "mqap", mode != "moead", m, n, k, {}, {}};
    std::mt19937_64 rng(1);
    for (std::size_t i = 0; i < n * (k + 1); ++i)
        instance.links.push_back(i % (k + 1) == 0 ? i / (k + 1) : rng() % n);
    instance.tables.resize(instance.is_mqap ? (m + 1) * n * n : m * n << (k + 1));
    for (double& value : instance.tables) value = std::uniform_real_distribution()(rng);

    pagmo::population population(pagmo::problem(instance), 100, 1);
    const std::clock_t start = std::clock();
    if (mode == "moead") {
        population = pagmo::moead(generations, "low discrepancy", "tchebycheff", 20, 1, 0.5, 20,
                                  0.9, 2, true, 1)
                         .evolve(population);
    } else {
        population = pagmo::nsga2(generations, 0.9, 10, 1 / static_cast<double>(n), 50, 1)
                         .evolve(population);
    }
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::printf("%.6e\n",
                seconds / static_cast<double>(population.get_problem().get_fevals() - 100));
}
