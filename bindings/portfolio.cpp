// Binds the parallel execution and the scoring of many runs. Points have their original signs.
#include "ela/algorithms/portfolio.hpp"

#include "binding_utils.hpp"
#include "objective_signs.hpp"
#include "search_context.hpp"

namespace ela::bindings {
namespace {

std::vector<History> run_algorithms(const Problem& problem, const std::vector<RunRequest>& requests,
                                    const Plan& plan, std::size_t thread_count) {
    std::vector<History> histories(requests.size());
    run_search(problem, thread_count, [&](const Context& context) {
        detail::SolverCache solvers;
        std::vector<detail::PreparedRun> runs;
        runs.reserve(requests.size());
        for (const RunRequest& request : requests)
            runs.push_back(solvers.prepare_run(request, problem, plan, context));
        detail::parallel_for(detail::get_evaluation_context(problem, context), runs.size(),
                             [&](std::size_t i, std::size_t /*thread*/) {
                                 histories[i] = detail::execute_run(problem, *runs[i].solver, plan,
                                                                    runs[i].seed, context);
                             });
    });
    return histories;
}

void add_runs(Portfolio& portfolio, const std::vector<RunRequest>& requests,
              std::size_t thread_count) {
    run_search(portfolio.problem(), thread_count,
               [&](const Context& context) { portfolio.run(requests, context); });
}

py::array_t<std::int64_t> get_evaluation_counts(const Portfolio& portfolio) {
    std::vector<std::int64_t> counts(portfolio.size());
    for (std::size_t i = 0; i < counts.size(); ++i)
        counts[i] = static_cast<std::int64_t>(portfolio.evaluations(i));
    return to_array(std::move(counts));
}

py::array_t<double> get_least_violations(const Portfolio& portfolio) {
    std::vector<double> violations(portfolio.size());
    for (std::size_t i = 0; i < violations.size(); ++i)
        violations[i] = portfolio.least_violation(i);
    return to_array(std::move(violations));
}

History get_history(const Portfolio& portfolio, std::size_t run_index) {
    return run_interruptible(
        1, [&](const Context& context) { return portfolio.get_history(run_index, context); });
}

py::array_t<double> compute_front(Portfolio& portfolio, std::size_t thread_count) {
    std::vector<double> front = run_interruptible(
        thread_count, [&](const Context& context) { return portfolio.front(context); });
    return to_original_signs(portfolio.problem(), std::move(front));
}

py::array_t<double> get_worst_point(const Portfolio& portfolio) {
    return to_original_signs(portfolio.problem(), portfolio.worst());
}

auto score_runs(const Portfolio& portfolio, const std::vector<std::string>& indicator_names,
                const Array<double>& reference_front, const Array<double>& reference_point,
                std::size_t thread_count) {
    std::vector<Indicator> indicators;
    indicators.reserve(indicator_names.size());
    for (const std::string& name : indicator_names) {
        indicators.push_back(static_cast<Indicator>(
            detail::find_choice_index("indicator", name, detail::list_indicator_names())));
    }
    const Problem& problem = portfolio.problem();
    const std::vector<double> front = to_maximised_values(problem, reference_front);
    const std::vector<double> point = to_maximised_values(problem, reference_point);
    Scores scores = run_interruptible(thread_count, [&](const Context& context) {
        return portfolio.score(indicators, {front, problem.m()}, point, context);
    });
    return std::pair(
        to_array(std::move(scores.values),
                 {portfolio.size(), portfolio.plan().checkpoints.size(), indicators.size()}),
        std::move(scores.notes));
}

py::array_t<double> compute_reference_row(const Problem& problem, const Array<double>& front,
                                          const Array<double>& worst_point) {
    const std::vector<double> values = to_maximised_values(problem, front);
    return to_original_signs(problem,
                             compute_reference_point(problem, {values, problem.m()},
                                                     to_maximised_values(problem, worst_point)));
}

}  // namespace

void register_portfolio(py::module_& module) {
    py::classh<Portfolio>(module, "Portfolio", "Runs on one problem that are scored together.")
        .def(py::init<std::shared_ptr<const Problem>, Plan>(), py::arg("problem"),
             py::arg("config"), "Create a portfolio without runs.")
        .def("add_runs", &add_runs, py::arg("requests"), py::arg("thread_count"),
             "Execute and append a run for each (algorithm, run number) pair.")
        .def(
            "add_history", [](Portfolio& self, const History& history) { self.add(history); },
            py::arg("history"), "Append a run that was executed elsewhere with the same config.")
        .def("get_evaluation_counts", &get_evaluation_counts,
             "Return the number of evaluations of each run.")
        .def("get_least_violations", &get_least_violations,
             "Return the least violation of each run; 0 if it found a feasible solution.")
        .def("get_history", &get_history, py::arg("run_index"),
             "Return a run's history, which repeats the run if it was dropped to save memory.")
        .def("compute_front", &compute_front, py::arg("thread_count"),
             "Return the non-dominated union of the final fronts.")
        .def("get_worst_point", &get_worst_point,
             "Return each objective's worst value in any final front, with shape (1, m).")
        .def("score_runs", &score_runs, py::arg("indicator_names"), py::arg("reference_front"),
             py::arg("reference_point"), py::arg("thread_count"),
             "Return scores of shape (runs, checkpoints, indicators), and notes on them.");
    module.def("list_indicator_names", &detail::list_indicator_names,
               "Return the names that ``Portfolio.score_runs`` accepts.");
    module.def("compute_reference_point", &compute_reference_row, py::arg("problem"),
               py::arg("front"), py::arg("worst_point"),
               "Return the default reference point of the hypervolume, with shape (1, m).");
    module.def("run_algorithms", &run_algorithms, py::arg("problem"), py::arg("requests"),
               py::arg("config"), py::arg("thread_count"),
               "Return the history of a run for each (algorithm, run number) pair.");
}

}  // namespace ela::bindings
