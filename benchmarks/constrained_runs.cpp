// Times runs on a knapsack of 200 items, with and without its capacity as a constraint. Each output
// line has an algorithm, a case, and the seconds per charged evaluation with the constraint and
// without it, separated by tabs. bench_constraints.py runs it.
#include <cstdint>
#include <iostream>
#include <string>

#include "../cpp/tests/constrained_knapsack.hpp"
#include "ela/algorithms/algorithm.hpp"
#include "timing.hpp"

namespace {

constexpr std::size_t item_count = 200;
constexpr std::uint64_t budget = 50'000;

template <class Model>
double time_evaluation(const std::string& algorithm, double capacity_fraction) {
    const auto problem = ela::make_problem(Model(item_count, capacity_fraction));
    double seconds = HUGE_VAL;
    for (int repeat = 0; repeat < 3; ++repeat) {
        seconds = std::min(seconds, measure_best_time(budget, [&] {
                               ela::run(*problem, ela::Algorithm(algorithm), {{budget}});
                           }));
    }
    return seconds;
}

template <class Unconstrained, class CheckedBeforehand, class OutputConstrained>
void print_cases(const std::string& algorithm, const std::string& evaluation) {
    const double baseline = time_evaluation<Unconstrained>(algorithm, 1);
    const auto print_case = [&](const std::string& name, double seconds) {
        std::cout << algorithm << '\t' << evaluation << ", " << name << '\t' << seconds << '\t'
                  << baseline << '\n';
    };
    // A loose capacity never binds, so the run equals the baseline's. A tight one excludes nearly
    // all random solutions, and most of the unconstrained front.
    print_case("known beforehand, loose", time_evaluation<CheckedBeforehand>(algorithm, 1));
    print_case("known beforehand, tight", time_evaluation<CheckedBeforehand>(algorithm, 0.35));
    print_case("output, loose", time_evaluation<OutputConstrained>(algorithm, 1));
    print_case("output, tight", time_evaluation<OutputConstrained>(algorithm, 0.35));
}

}  // namespace

int main() {
    using namespace knapsack_models;
    for (const char* algorithm : {"gsemo", "ipls", "nsga2", "ibea", "moead", "moead_sc"}) {
        print_cases<IncrementalUnconstrained, IncrementalCheckedBeforehand,
                    IncrementalOutputConstrained>(algorithm, "incremental");
        print_cases<Unconstrained, CheckedBeforehand<Unconstrained>, OutputConstrained>(algorithm,
                                                                                        "in full");
    }
}
