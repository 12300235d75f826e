// Prints a line per search space: its name, and the CPU seconds to build and evaluate a neighbour
// and an offspring. Solutions have 50 variables, and the problem is a cheap one, which sums two
// table entries per variable.
#include <cstdio>
#include <vector>

#include "ela/problems/adapter.hpp"
#include "ela/spaces/variation/factory.hpp"
#include "timing.hpp"

namespace {

constexpr std::size_t n = 50;
constexpr std::size_t value_count = 500;

template <class SpaceType>
struct TableSums {
    SpaceType search_space;
    std::vector<double> table = std::vector<double>(2 * (n + value_count), 1);

    [[nodiscard]] SpaceType space() const { return search_space; }
    [[nodiscard]] std::vector<bool> maximise() const { return {true, true}; }
    void evaluate(ela::Values x, double* f) const {
        double sums[2] = {};
        for (std::size_t i = 0; i < x.size(); ++i) {
            for (std::size_t j = 0; j < 2; ++j) sums[j] += table[2 * (i + x[i]) + j];
        }
        std::copy_n(sums, 2, f);
    }
};

// Lists the moves of a solution, and evaluates each.
double time_neighbour(const ela::Problem& problem, const std::byte* record) {
    std::vector<ela::Move> moves;
    problem.space().list_moves(record, moves);
    std::vector<double> objectives(2 * moves.size());
    const double own_objectives[2] = {};
    return measure_best_time(20 * moves.size(), [&] {
        for (int repeat = 0; repeat < 20; ++repeat) {
            problem.space().list_moves(record, moves);
            problem.evaluate_moves(record, own_objectives, moves.data(), moves.size(),
                                   objectives.data());
        }
    });
}

template <class SpaceType>
void print_times(const char* name, const SpaceType& space) {
    constexpr std::size_t parent_count = 1000;
    const auto problem = ela::make_problem(TableSums<SpaceType>{space});
    ela::detail::Records parents(*problem, parent_count);
    ela::detail::Records children(*problem, 2);
    ela::Rng rng(1);
    for (std::size_t i = 0; i < parent_count; ++i) space.sample_solution(parents[i], rng);
    const auto variation = ela::detail::make_variation(space);
    double objectives[4];
    const double offspring_seconds = measure_best_time(parent_count, [&] {
        for (std::size_t i = 0; i < parent_count; i += 2) {
            variation->recombine_and_mutate(parents[i], parents[i + 1], children[0], children[1],
                                            rng);
            problem->evaluate(children[0], 2, objectives);
        }
    });
    std::printf("%s %g %g\n", name, time_neighbour(*problem, parents[0]), offspring_seconds);
}

}  // namespace

int main() {
    const std::vector<std::size_t> sizes(n, value_count);
    print_times("swap", ela::Permutations(n));
    print_times("insertion", ela::Permutations(n, ela::Permutations::Neighbourhood::insertion));
    print_times("step", ela::Integers(sizes, ela::Integers::Neighbourhood::step));
    print_times("exchange", ela::Subsets(value_count, n));
}
