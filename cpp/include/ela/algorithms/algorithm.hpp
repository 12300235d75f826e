// The registry of built-in algorithms, and `run`, which executes one of them on a problem.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ela/algorithms/annealing.hpp"
#include "ela/algorithms/gsemo.hpp"
#include "ela/algorithms/ibea.hpp"
#include "ela/algorithms/ipls.hpp"
#include "ela/algorithms/linkage.hpp"
#include "ela/algorithms/moead.hpp"
#include "ela/algorithms/nsga2.hpp"
#include "ela/algorithms/random_search.hpp"
#include "ela/algorithms/run/space_completion.hpp"
#include "ela/algorithms/surrogate/descriptor.hpp"

namespace ela {

namespace detail {

// An algorithm that is listed here is available in C++, in Python and in both commands.
inline const std::vector<AlgorithmDescriptor>& get_algorithm_registry() {
    static const std::vector<AlgorithmDescriptor> registry{
        make_gsemo_descriptor(),
        make_ipls_descriptor(),
        make_nsga2_descriptor(),
        make_ibea_descriptor(),
        make_moead_descriptor<Selection::collective, Replacement::immediate>("moead"),
        make_moead_descriptor<Selection::selfish, Replacement::selfish>("moead_ss"),
        make_moead_descriptor<Selection::selfish, Replacement::collective>("moead_sc"),
        make_moead_descriptor<Selection::collective, Replacement::selfish>("moead_cs"),
        make_moead_descriptor<Selection::collective, Replacement::collective>("moead_cc"),
        make_linkage_descriptor(),
        make_annealing_descriptor(),
        make_random_search_descriptor(),
    };
    return registry;
}

// The seed of a run's random stream. It depends on nothing else, such as the other runs of a call.
inline std::uint64_t derive_run_seed(std::uint64_t seed, std::string_view label,
                                     std::uint64_t run_number) {
    for (const char character : label)
        seed = derive_seed(seed, {static_cast<unsigned char>(character)});
    // 'r' is an arbitrary tag of the random stream.
    return derive_seed(seed, {'r', run_number});
}

inline History execute_run(const Problem& problem, const Solver& solver, const Plan& plan,
                           std::uint64_t run_seed, const Context& context) {
    RunContext run(problem, plan, run_seed, context.to_serial());
    solver(run);
    evaluate_remaining_solutions(run);
    return run.finish_run();
}

}  // namespace detail

// Returns the names of the algorithms that the engine runs.
inline std::vector<std::string> list_algorithm_names() {
    std::vector<std::string> names;
    for (const auto& descriptor : detail::get_algorithm_registry())
        names.push_back(descriptor.name);
    return names;
}

// A built-in algorithm with a value for each of its parameters.
class Algorithm {
public:
    // `text` is a name with optional arguments: "nsga2" or "nsga2(population=50, crossover=0.8)".
    // Throws InputError for an unknown name or an invalid argument.
    explicit Algorithm(std::string_view text)
        : descriptor_(&find_descriptor(detail::trim_whitespace(text.substr(0, text.find('('))))),
          settings_(descriptor_->name, descriptor_->parameters,
                    extract_arguments(detail::trim_whitespace(text))),
          label_(descriptor_->name + settings_.format_arguments()) {}

    // The canonical text: the name, and the arguments that differ from their defaults.
    [[nodiscard]] const std::string& label() const { return label_; }

    [[nodiscard]] const detail::AlgorithmDescriptor& get_descriptor() const { return *descriptor_; }

    [[nodiscard]] detail::Solver make_solver(const Problem& problem, const Context& context) const {
        return descriptor_->make_solver(settings_, problem, context);
    }

private:
    static const detail::AlgorithmDescriptor& find_descriptor(std::string_view name) {
        if (detail::equals_ignore_case(name, "NSGA-II")) name = "nsga2";
        std::vector<std::string> names = list_algorithm_names();
        names.push_back(detail::get_surrogate_descriptor().name);
        const std::size_t index = detail::find_choice_index("algorithm", name, names);
        const auto& registry = detail::get_algorithm_registry();
        return index < registry.size() ? registry[index] : detail::get_surrogate_descriptor();
    }

    // Returns the text between the parentheses, if there are any.
    static std::string_view extract_arguments(std::string_view text) {
        const std::size_t open = text.find('(');
        if (open == std::string_view::npos) return {};
        if (text.back() != ')')
            detail::throw_input_error("algorithm '", text, "': expected ')' at the end");
        return text.substr(open + 1, text.size() - open - 2);
    }

    const detail::AlgorithmDescriptor* descriptor_;
    detail::AlgorithmSettings settings_;
    std::string label_;
};

// Runs `algorithm` on `problem` for plan.budget() evaluations and returns its fronts at
// plan.checkpoints. Each `run_number` gives an independent run for the same plan.seed. A run uses
// one thread; `context` can interrupt it.
inline History run(const Problem& problem, const Algorithm& algorithm, const Plan& plan,
                   std::uint64_t run_number = 0, const Context& context = {}) {
    return detail::execute_run(problem, algorithm.make_solver(problem, context), plan,
                               detail::derive_run_seed(plan.seed, algorithm.label(), run_number),
                               context);
}

}  // namespace ela
