// Binds the samplings, the landscape features and the logic of the `features` command.
#include <algorithm>
#include <optional>
#include <variant>

#include "binding_utils.hpp"
#include "commands/features_command.hpp"
#include "custom_measure.hpp"
#include "ela/features/walks/walk_trace.hpp"

namespace ela::bindings {
namespace {

using commands::FeaturesCommand;
using Strings = std::vector<std::string>;
using OptionalCount = std::optional<std::size_t>;

Sampling make_sampling(const std::string& kind_name, std::size_t walks, OptionalCount length,
                       std::optional<double> share, OptionalCount neighbours,
                       OptionalCount evaluations, const Strings& measures,
                       const std::vector<std::pair<std::string, MeasureFunction>>& custom_measures,
                       bool standard_errors) {
    const Sampling::Kind kind = kind_name == "enumeration"   ? Sampling::Kind::enumeration
                                : kind_name == "random_walk" ? Sampling::Kind::random_walk
                                                             : Sampling::Kind::adaptive_walk;
    Sampling sampling{kind,        walks,    length,          share, neighbours,
                      evaluations, measures, standard_errors, {}};
    sampling.validate();
    // Rejects unknown measures before a problem is known; m = 2 has every column.
    if (!sampling.measures.empty())
        detail::select_columns(sampling, detail::list_columns(kind, 2), /*has_outcomes=*/true);
    for (const auto& [name, function] : custom_measures) {
        detail::validate_custom_name(kind, name);
        sampling.custom_measures.push_back(make_custom_measure(name, function));
        sampling.measures.push_back(name);
    }
    return sampling;
}

void register_sampling(py::module_& module) {
    py::class_<Sampling>(module, "Sampling", "An enumeration, random walks or adaptive walks.")
        .def(py::init(&make_sampling), py::arg("kind"), py::arg("walks"), py::arg("length"),
             py::arg("share"), py::arg("neighbours"), py::arg("evaluations"), py::arg("measures"),
             py::arg("custom_measures"), py::arg("standard_errors"),
             "Validate the fields; ``measures`` names built-in features.")
        .def(
            "estimate_evaluations",
            [](const Sampling& self, const Problem& problem) {
                return detail::estimate_sampling_cost(problem, self);
            },
            py::arg("problem"), "Return the expected number of evaluations on ``problem``.");
}

// A callable must release the GIL while it loads, for instances to load in parallel.
using ProblemOrLoader =
    std::variant<std::shared_ptr<Problem>, py::typing::Callable<std::shared_ptr<Problem>()>>;

std::pair<py::bytes, std::vector<py::bytes>> run_features_command(
    const FeaturesCommand& command, const std::vector<ByteStrings>& path_groups,
    const std::vector<ProblemOrLoader>& problems, std::size_t thread_count) {
    std::vector<commands::InstanceSource> sources;
    for (std::size_t i = 0; i < path_groups.size(); ++i) {
        commands::InstanceSource& source = sources.emplace_back();
        source.paths = to_strings(path_groups[i]);
        if (const auto* problem = std::get_if<0>(&problems.at(i))) {
            source.load_problem = [problem] { return *problem; };
            source.is_thread_safe = (*problem)->is_thread_safe();
        } else {
            source.load_problem = [loader = std::get_if<1>(&problems[i])] {
                const py::gil_scoped_acquire gil;
                return (*loader)().cast<std::shared_ptr<Problem>>();
            };
        }
    }
    const auto output = run_interruptible(
        thread_count, [&](const Context& context) { return command.run(sources, context); });
    return {py::bytes(output.text),
            std::vector<py::bytes>(output.notes.begin(), output.notes.end())};
}

void register_features_command(py::module_& module) {
    using Command = FeaturesCommand;
    py::class_<Command>(module, "FeaturesCommand", "The options and the logic of ``features``.")
        .def(py::init(), "Create the command with default options.")
        .def_readwrite("enumerate", &Command::enumerate, "The flag ``--enumerate``.")
        .def_readwrite("random_walk", &Command::random_walk, "The flag ``--random-walk``.")
        .def_readwrite("length", &Command::length, "The option ``--length``.")
        .def_readwrite("walks", &Command::walks, "The option ``--walks``.")
        .def_readwrite("evaluations", &Command::evaluations, "The option ``--evaluations``.")
        .def_readwrite("adaptive_walks", &Command::adaptive_walks,
                       "The option ``--adaptive-walks``.")
        .def_readwrite("share", &Command::share, "The option ``--share``.")
        .def_readwrite("neighbours", &Command::neighbours, "The option ``--neighbours``.")
        .def_readwrite("measures", &Command::measures, "The option ``--measures``.")
        .def_readwrite("standard_errors", &Command::standard_errors,
                       "The flag ``--standard-errors``.")
        .def_readwrite("seed", &Command::seed, "The option ``--seed``.")
        .def_readwrite("lists_points", &Command::lists_points, "The flag ``--points``.")
        .def_readwrite("lists_catalogue", &Command::lists_catalogue, "The flag ``--list``.")
        .def_property(
            "output_path", [](const Command& self) { return py::bytes(self.output_path); },
            [](Command& self, const py::bytes& path) { self.output_path = std::string(path); },
            "The option ``--out``; empty for standard output.")
        .def_readwrite("objective_names", &Command::objective_names,
                       "The objectives' columns for ``--points``; empty for f1, f2, ...")
        .def_readwrite("is_terminal", &Command::is_terminal,
                       "Whether to format aligned columns instead of CSV.")
        .def("run_command", &run_features_command, py::arg("path_groups"), py::arg("problems"),
             py::arg("thread_count"),
             "Measure each problem, or a loader's result, and return the output and the notes.");
}

auto compute_features(const std::vector<const Problem*>& problems,
                      const std::vector<Sampling>& samplings, std::uint64_t seed, bool keep_fronts,
                      std::size_t thread_count) {
    std::vector<FeatureSet> results(problems.size());
    run_interruptible(thread_count, [&](const Context& context) {
        const bool is_thread_safe =
            std::all_of(problems.begin(), problems.end(),
                        [](const Problem* problem) { return problem->is_thread_safe(); }) &&
            std::all_of(samplings.begin(), samplings.end(),
                        [](const Sampling& sampling) { return sampling.custom_measures.empty(); });
        detail::parallel_for_outer_or_inner(
            context, problems.size(), is_thread_safe,
            [&](std::size_t i, std::size_t /*thread*/, const Context& inner_context) {
                results[i] = features(*problems[i], samplings, seed, inner_context);
                if (!keep_fronts) results[i].front = {};
            });
    });
    // The front of an enumeration without feasible solutions has no rows.
    const bool has_fronts =
        keep_fronts &&
        std::any_of(samplings.begin(), samplings.end(), [](const Sampling& sampling) {
            return sampling.kind == Sampling::Kind::enumeration;
        });
    using OptionalFront = std::optional<py::array_t<double>>;
    std::vector<std::tuple<Strings, py::array_t<double>, std::uint64_t, Strings, OptionalFront>>
        tuples;
    for (std::size_t i = 0; i < results.size(); ++i) {
        FeatureSet& result = results[i];
        const std::size_t m = problems[i]->m();
        const std::size_t front_size = result.front.size() / m;
        OptionalFront front;
        if (has_fronts) front = to_array(std::move(result.front), {front_size, m});
        tuples.emplace_back(std::move(result.names), to_array(std::move(result.values)),
                            result.evaluations, std::move(result.notes), std::move(front));
    }
    return tuples;
}

auto compute_walk_table(const Problem& problem, const Sampling& sampling, std::uint64_t seed,
                        const Strings& objective_names, std::size_t thread_count) {
    detail::WalkTable table = run_interruptible(thread_count, [&](const Context& context) {
        return detail::compute_walk_table(problem, sampling, seed, objective_names, context);
    });
    const std::size_t column_count = table.names.size();
    const std::size_t row_count = table.values.size() / column_count;
    return std::tuple(table.names, to_array(std::move(table.values), {row_count, column_count}),
                      table.evaluations, table.notes);
}

// Returns the codes, the objectives and the violations.
auto to_arrays(const Problem& problem, detail::TracedSolutions solutions) {
    const std::size_t code_row_count = solutions.codes.size() / problem.n();
    const std::size_t row_count = solutions.violations.size();
    return std::tuple(to_array(std::move(solutions.codes), {code_row_count, problem.n()}),
                      to_array(std::move(solutions.objectives), {row_count, problem.m()}),
                      to_array(std::move(solutions.violations)));
}

auto trace_walks(const Problem& problem, const Sampling& sampling, std::uint64_t seed,
                 bool keeps_neighbour_codes, std::size_t thread_count) {
    detail::WalkTrace trace = run_interruptible(thread_count, [&](const Context& context) {
        return detail::trace_walks(problem, sampling, seed, keeps_neighbour_codes, context);
    });
    return std::tuple(to_arrays(problem, std::move(trace.points)),
                      to_arrays(problem, std::move(trace.neighbours)),
                      to_array(std::move(trace.walk_indices)),
                      to_array(std::move(trace.neighbour_counts)), trace.evaluations);
}

auto enumerate_pareto_set(const Problem& problem, std::size_t thread_count) {
    SolutionSet set = run_interruptible(
        thread_count, [&](const Context& context) { return pareto_set(problem, context); });
    const std::size_t count = set.size();
    return std::tuple(to_array(std::move(set.solutions), {count, set.n}),
                      to_array(std::move(set.objectives), {count, set.m}), set.least_violation);
}

auto build_catalogue() {
    auto [header, rows] = detail::build_catalogue();
    return std::pair(std::move(header), std::move(rows));
}

}  // namespace

void register_features(py::module_& module) {
    register_sampling(module);
    register_features_command(module);
    module.def("compute_features", &compute_features, py::arg("problems"), py::arg("samplings"),
               py::arg("seed"), py::arg("keep_fronts"), py::arg("thread_count"),
               "Return (names, values, evaluations, notes, enumerated front) for each problem.");
    module.def("compute_walk_table", &compute_walk_table, py::arg("problem"), py::arg("sampling"),
               py::arg("seed"), py::arg("objective_names"), py::arg("thread_count"),
               "Return (column names, a row of values per step, evaluations, notes) of a walk.");
    module.def(
        "trace_walks", &trace_walks, py::arg("problem"), py::arg("sampling"), py::arg("seed"),
        py::arg("keeps_neighbour_codes"), py::arg("thread_count"),
        "Return (points, neighbours, walk indices, neighbour counts, evaluations) of walks.");
    module.def("enumerate_pareto_set", &enumerate_pareto_set, py::arg("problem"),
               py::arg("thread_count"),
               "Return the Pareto set's codes and objectives, and the least violation.");
    module.def("build_catalogue", &build_catalogue,
               "Return the header and the rows of the table that describes every feature.");
}

}  // namespace ela::bindings
