// Binds the algorithm registry, single runs with their histories, and the logic of `run`.
#include <mutex>
#include <optional>
#include <variant>

#include "binding_utils.hpp"
#include "commands/run_command.hpp"
#include "ela/algorithms/run/budgeted_problem.hpp"
#include "objective_signs.hpp"
#include "search_context.hpp"
#include "solution_arrays.hpp"

namespace ela::bindings {
namespace {

// A mutex whose holder may need the GIL, so a thread releases the GIL while it waits.
class GilReleasingMutex {
public:
    void lock() {
        if (mutex_.try_lock()) return;
        std::optional<py::gil_scoped_release> release;
        if (PyThreadState_GetUnchecked() != nullptr) release.emplace();
        mutex_.lock();
    }
    void unlock() { mutex_.unlock(); }

private:
    std::mutex mutex_;
};

using commands::RunCommand;
using BudgetedProblem = detail::BudgetedProblem<GilReleasingMutex>;
using DefaultValue = std::optional<std::variant<std::int64_t, double, std::string>>;

py::typing::Dict<py::str, DefaultValue> get_algorithm_defaults(const std::string& name) {
    using Kind = detail::AlgorithmParameter::Kind;
    py::typing::Dict<py::str, DefaultValue> defaults;
    for (const auto& parameter : Algorithm(name).get_descriptor().parameters) {
        py::object value = py::cast(parameter.default_value);
        if (parameter.kind == Kind::integer) value = py::int_(value);
        if (parameter.kind == Kind::choice) value = py::str(parameter.choices[0]);
        defaults[parameter.name.c_str()] = value;
    }
    return defaults;
}

void register_registry(py::module_& module) {
    module.def("list_algorithm_names", &list_algorithm_names,
               "Return the names of the built-in algorithms.");
    module.def("get_algorithm_defaults", &get_algorithm_defaults, py::arg("name"),
               "Return each parameter's default; None if it depends on the search space.");
    module.def(
        "normalise_algorithm_label",
        [](const std::string& text) { return Algorithm(text).label(); }, py::arg("text"),
        "Return the canonical form of a text such as ``NSGA-II(population=50)``.");
}

void register_run_config(py::module_& module) {
    module.attr("MAX_BUDGET") = detail::max_budget;
    module.attr("MAX_CHECKPOINTS") = detail::max_checkpoints;
    module.attr("MAX_UNCHARGED_STREAK") = detail::max_uncharged_streak;
    module.def("split_budget", &detail::split_budget, py::arg("budget"),
               py::arg("checkpoint_count"),
               "Return exactly ``checkpoint_count`` evenly spaced counts, which may repeat.");
    module.def("make_even_checkpoints", &make_even_checkpoints, py::arg("budget"),
               py::arg("checkpoint_count"), "Return the distinct values of ``split_budget``.");
    module.def("make_checkpoints", &make_checkpoints, py::arg("budget"),
               py::arg("evaluation_counts"),
               "Return ``evaluation_counts`` and ``budget``, sorted and without duplicates.");
    module.def("derive_run_seed", &detail::derive_run_seed, py::arg("seed"), py::arg("label"),
               py::arg("run_number"), "Return the seed of one run's random stream.");
    py::classh<Plan>(module, "RunConfig", "The settings that all runs of one call share.")
        .def(py::init([](std::vector<std::uint64_t> checkpoints, bool archive, bool solutions,
                         std::uint64_t seed, bool deduplicate) {
                 return Plan{std::move(checkpoints), archive, solutions, seed, deduplicate};
             }),
             py::arg("checkpoints"), py::arg("archive"), py::arg("solutions"), py::arg("seed"),
             py::arg("deduplicate") = false,
             "Store the settings; ``solutions`` is whether histories keep the solutions.")
        .def_readonly("checkpoints", &Plan::checkpoints,
                      "Strictly ascending evaluation counts; the last is the budget.")
        .def_readonly("archive", &Plan::archive,
                      "Whether a front comes from all evaluated solutions, or from the population.")
        .def_readonly("solutions", &Plan::solutions, "Whether histories keep the solutions.")
        .def_readonly("deduplicate", &Plan::deduplicate,
                      "Whether a run counts only distinct solutions.")
        .def_readonly("seed", &Plan::seed, "The seed from which the runs' seeds are derived.")
        .def(
            "validate_run_count",
            [](const Plan& self, std::uint64_t run_count) {
                detail::validate_run_count(run_count, self);
            },
            py::arg("run_count"), "Raise InputError if that many runs exceed a size limit.");
}

auto export_history(const History& history, const Problem& problem) {
    std::vector<std::uint32_t> rows = history.final_rows();
    detail::sort_best_first(history.get_points(), rows);
    const auto write_genes = [&](std::size_t i, std::byte* genes) {
        std::copy_n(history.genes.data() + rows[i] * history.gene_bytes, history.gene_bytes, genes);
        problem.repair(genes);
    };
    return std::tuple(unpack_solutions(problem.space(), rows.size(), write_genes),
                      to_original_signs(problem, detail::select_rows(history.get_points(), rows)),
                      to_original_signs(problem, history.objectives),
                      to_array(history.first_checkpoints), to_array(history.last_checkpoints));
}

auto serialise_history(const Problem& problem, const History& history) {
    std::vector<double> objectives = history.objectives;
    problem.flip_signs(objectives.data(), history.count_rows());
    return std::tuple(to_array(std::move(objectives)), to_array(history.first_checkpoints),
                      to_array(history.last_checkpoints));
}

History deserialise_history(const Problem& problem, const Plan& plan,
                            const Array<double>& objectives, const Array<std::uint32_t>& first,
                            const Array<std::uint32_t>& last,
                            std::optional<std::uint64_t> evaluations,
                            std::optional<double> least_violation) {
    History history;
    history.m = problem.m();
    history.evaluations = evaluations.value_or(plan.budget());
    history.checkpoint_count = static_cast<std::uint32_t>(plan.checkpoints.size());
    history.objectives = to_maximised_values(problem, objectives);
    history.first_checkpoints.assign(first.data(), first.data() + first.size());
    history.last_checkpoints.assign(last.data(), last.data() + last.size());
    const std::size_t row_count = history.count_rows();
    history.least_violation = row_count > 0 ? 0 : least_violation.value_or(detail::infinity);
    // A run without a feasible solution has no rows; any other has a final front.
    const bool is_infeasible_run = row_count == 0 && problem.has_outcomes();
    if (history.objectives.size() != row_count * history.m ||
        history.last_checkpoints.size() != row_count ||
        (history.final_rows().empty() && !is_infeasible_run))
        detail::throw_input_error("its stored fronts do not fit the problem");
    return history;
}

void register_history(py::module_& module) {
    py::classh<History>(module, "History",
                        "A run's fronts: a row per point, with its first and last checkpoint.")
        .def_readonly("evaluations", &History::evaluations, "The run's number of evaluations.")
        .def_readonly("least_violation", &History::least_violation,
                      "0 if a solution was feasible; infinity if all evaluations failed.")
        .def("to_arrays", &export_history, py::arg("problem"),
             "Return the final codes and objectives, then all rows' objectives, first and last.");
    module.def("serialise_history", &serialise_history, py::arg("problem"), py::arg("history"),
               "Return the rows' flat objectives, first checkpoints and last checkpoints.");
    module.def("deserialise_history", &deserialise_history, py::arg("problem"), py::arg("config"),
               py::arg("objectives"), py::arg("first_checkpoints"), py::arg("last_checkpoints"),
               py::arg("evaluations") = py::none(), py::arg("least_violation") = py::none(),
               "Rebuild a history, without solutions, from a result of ``serialise_history``.");
}

History run_algorithm(const Problem& problem, const std::string& algorithm, const Plan& plan,
                      std::uint64_t run_number) {
    return run_search(problem, 1, [&](const Context& context) {
        return run(problem, Algorithm(algorithm), plan, run_number, context);
    });
}

void run_with_remaining_budget(BudgetedProblem& problem, const std::string& algorithm) {
    run_search(problem.get_inner(), 1, [&](const Context& context) {
        problem.run_with_remaining_budget(Algorithm(algorithm), context);
    });
}

void add_initial_solutions(BudgetedProblem& problem, const Array<std::int64_t>& codes,
                           const Array<double>& objectives, const Array<double>& violations) {
    const auto row_count = static_cast<std::size_t>(violations.size());
    if (static_cast<std::size_t>(codes.size()) != row_count * problem.n() ||
        static_cast<std::size_t>(objectives.size()) != row_count * problem.m()) {
        detail::throw_input_error("expected codes of shape (", row_count, ", ", problem.n(),
                                  ") and objectives of shape (", row_count, ", ", problem.m(), ")");
    }
    const py::gil_scoped_release release;
    problem.add_initial_solutions(codes.data(), objectives.data(), violations.data(), row_count);
}

void register_budgeted_problem(py::module_& module) {
    auto& error = py::register_exception<detail::BudgetExhausted>(module, "BudgetExhausted");
    error.attr("__module__") = "pyela";
    error.doc() = "A custom algorithm requested more evaluations than its budget allows.";
    py::classh<BudgetedProblem, Problem>(
        module, "BudgetedProblem", "A problem that enforces a budget and records a run's fronts.")
        .def(py::init<const std::shared_ptr<const Problem>&, Plan, bool>(), py::arg("problem"),
             py::arg("config"), py::arg("hides_bounds"),
             "Wrap ``problem``; with ``hides_bounds`` the wrapper has no bounds.")
        .def("get_evaluation_count", &BudgetedProblem::get_evaluation_count,
             "Return the number of evaluations so far.")
        .def("add_initial_solutions", &add_initial_solutions, py::arg("codes"),
             py::arg("objectives"), py::arg("violations"),
             "Add evaluated solutions at no cost; built-in algorithms then start from them.")
        .def("run_with_remaining_budget", &run_with_remaining_budget, py::arg("algorithm"),
             "Run a built-in algorithm, from the best solutions so far, to the end of the budget.")
        .def("finish_run", &BudgetedProblem::finish_run, py::call_guard<py::gil_scoped_release>(),
             "End the run and return its history.");
}

RunCommand make_run_command(const ByteString& algorithm, const ByteString& budget,
                            const ByteString& repeats, const ByteString& checkpoints,
                            const ByteString& format, const ByteString& output_path,
                            const ByteString& solutions_path, const ByteStrings& instance_paths,
                            bool archive, std::uint64_t seed, bool deduplicate,
                            const std::vector<std::string>& columns,
                            const commands::ValueLabels& labels) {
    return RunCommand({algorithm, budget, repeats, checkpoints, format, archive,
                       to_strings(instance_paths), output_path, solutions_path, seed, deduplicate,
                       columns, labels});
}

py::bytes execute_run_command(const RunCommand& command, const Problem& problem,
                              std::size_t thread_count) {
    return run_interruptible(thread_count,
                             [&](const Context& context) { return command.run(problem, context); });
}

py::bytes write_histories(const RunCommand& command, const Problem& problem,
                          const std::vector<History>& histories) {
    return run_interruptible(1, [&](const Context& context) {
        return command.write_runs(problem, context, [&](std::size_t i) { return histories.at(i); });
    });
}

void register_run_command(py::module_& module) {
    py::classh<RunCommand>(module, "RunCommand", "The options and the logic of ``run``.")
        .def(py::init(&make_run_command), py::arg("algorithm"), py::arg("budget"),
             py::arg("repeats"), py::arg("checkpoints"), py::arg("format"), py::arg("output_path"),
             py::arg("solutions_path"), py::arg("instance_paths"), py::arg("archive"),
             py::arg("seed"), py::arg("deduplicate"),
             py::arg("columns") = std::vector<std::string>(),
             py::arg("labels") = commands::ValueLabels(),
             "Parse and validate the options, which are given as typed.")
        .def_property_readonly("label", &RunCommand::get_label, "The algorithm's label.")
        .def_property_readonly("config", &RunCommand::get_plan, "What the runs share.")
        .def_property_readonly("run_count", &RunCommand::get_run_count, "The number of runs.")
        .def("write_histories", &write_histories, py::arg("problem"), py::arg("histories"),
             "As ``run_command``, for the finished runs ``histories``.")
        .def("run_command", &execute_run_command, py::arg("problem"), py::arg("thread_count"),
             "Execute the runs, write the output files, and return the standard output.");
}

}  // namespace

void register_algorithms(py::module_& module) {
    register_registry(module);
    register_run_config(module);
    register_history(module);
    register_budgeted_problem(module);
    register_run_command(module);
    module.def("run_algorithm", &run_algorithm, py::arg("problem"), py::arg("algorithm"),
               py::arg("config"), py::arg("run_number"),
               "Execute one run of a built-in algorithm and return its history.");
}

}  // namespace ela::bindings
