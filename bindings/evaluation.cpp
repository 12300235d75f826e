// Binds the store of evaluations, the wrapper that looks solutions up in it, and its front.
//
// A code is the zero-based index of a variable's value among that variable's values. A solution's
// genes are its packed form.
#include <pybind11/functional.h>

#include "binding_utils.hpp"
#include "ela/algorithms/stored_front.hpp"
#include "ela/problems/recorded_problem.hpp"
#include "solution_arrays.hpp"

namespace ela::bindings {
namespace {

using detail::EvaluationStore;
using detail::MutationProposer;
using detail::RecordedProblem;
using detail::SolutionTable;

// Calls visit(row, genes) for each row of `codes`, after validating it.
template <class Visit>
void for_each_solution(const Space& space, const Array<std::int64_t>& codes, Visit visit) {
    std::vector<std::byte> genes(space.solution_bytes());
    for (std::size_t row = 0; row < static_cast<std::size_t>(codes.size()) / space.n(); ++row) {
        space.pack(codes.data() + row * space.n(), genes.data());
        visit(row, genes.data());
    }
}

// A store that knows its space, to convert between genes and codes.
struct CodeStore : EvaluationStore {
    std::shared_ptr<const Space> space;

    CodeStore(std::shared_ptr<const Space> solution_space, std::size_t output_count)
        : EvaluationStore(solution_space->solution_bytes(), output_count),
          space(std::move(solution_space)) {}

    void append_rows(const Array<std::int64_t>& codes, const Array<double>& outputs,
                     const Array<double>& violations, const Array<double>& seconds) {
        const auto count = static_cast<std::size_t>(violations.size());
        if (static_cast<std::size_t>(codes.size()) != count * space->n() ||
            static_cast<std::size_t>(outputs.size()) != count * get_output_count() ||
            seconds.size() != violations.size())
            detail::throw_input_error("codes, outputs, violations and seconds differ in length");
        for_each_solution(*space, codes, [&](std::size_t row, const std::byte* genes) {
            append_row(genes, outputs.data() + row * get_output_count(), violations.data()[row],
                       seconds.data()[row]);
        });
    }

    [[nodiscard]] auto export_rows(const Array<std::int64_t>& rows) const {
        const auto count = static_cast<std::size_t>(rows.size());
        const std::size_t width = get_output_count();
        std::vector<double> outputs(count * width);
        std::vector<double> violations(count);
        std::vector<double> seconds(count);
        const auto get_row = [&](std::size_t i) {
            return static_cast<std::size_t>(rows.data()[i]);
        };
        for (std::size_t i = 0; i < count; ++i) {
            if (get_row(i) >= size()) throw py::index_error("the store has no such row");
            std::copy_n(get_outputs(get_row(i)), width, &outputs[i * width]);
            violations[i] = get_violation(get_row(i));
            seconds[i] = get_seconds(get_row(i));
        }
        return std::tuple(
            unpack_solutions(*space, count,
                             [&](std::size_t i, std::byte* genes) {
                                 std::copy_n(get_genes(get_row(i)), space->solution_bytes(), genes);
                             }),
            to_array(std::move(outputs), {count, width}), to_array(std::move(violations)),
            to_array(std::move(seconds)));
    }

    [[nodiscard]] py::array_t<double> export_violations(std::size_t first_row) const {
        std::vector<double> violations;
        for (std::size_t row = first_row; row < size(); ++row)
            violations.push_back(get_violation(row));
        return to_array(std::move(violations));
    }

    [[nodiscard]] py::array_t<std::int64_t> find_rows(const Array<std::int64_t>& codes) const {
        std::vector<std::int64_t> rows;
        for_each_solution(*space, codes, [&](std::size_t /*row*/, const std::byte* genes) {
            const std::uint32_t row = find_row(genes);
            rows.push_back(row == SolutionTable::absent ? -1 : std::int64_t{row});
        });
        return to_array(std::move(rows));
    }
};

py::array_t<Value> list_solutions(const Space& space, std::uint32_t first, std::uint32_t count) {
    return unpack_solutions(space, count, [&](std::size_t i, std::byte* genes) {
        space.unrank_solution(first + static_cast<std::uint32_t>(i), genes);
    });
}

struct CodeProposer : MutationProposer {
    const Space& space;

    CodeProposer(const Problem& problem, const EvaluationStore& store, std::uint64_t seed)
        : MutationProposer(problem, store, seed), space(problem.space()) {}

    py::array_t<Value> draw_codes(std::size_t count, std::size_t mutation_count, bool uses_any_row,
                                  std::uint64_t attempt_count) {
        const SolutionTable solutions = run_interruptible(1, [&](const Context& context) {
            return draw_solutions(count, mutation_count, uses_any_row, attempt_count, context);
        });
        return unpack_solutions(space, solutions.size(), [&](std::size_t i, std::byte* genes) {
            std::copy_n(solutions[i], space.solution_bytes(), genes);
        });
    }
};

}  // namespace

void register_evaluation_store(py::module_& module) {
    py::classh<EvaluationStore>(module, "EvaluationStore", "A row per call of a function.")
        .def_readwrite("indexes_new_rows", &EvaluationStore::indexes_new_rows,
                       "Whether lookups find the rows that are appended from now on.")
        .def_readwrite("max_row_count", &EvaluationStore::max_row_count,
                       "The number of rows past which new ones are counted, and not stored.")
        .def_readwrite("listener_interval", &EvaluationStore::listener_interval,
                       "The least number of seconds between two calls of the listener.")
        .def(
            "set_listener",
            [](EvaluationStore& self, const std::optional<std::function<void()>>& listener) {
                self.listener = listener.value_or(nullptr);
            },
            py::arg("listener"), "Set the function that a problem calls after it appends rows.")
        .def("clear_rows", &EvaluationStore::clear, "Remove all rows.")
        .def_property_readonly("row_count", &EvaluationStore::size, "The number of stored rows.")
        .def_property_readonly("appended_count", &EvaluationStore::get_appended_count,
                               "The number of appended rows, stored or not.");
    py::classh<CodeStore, EvaluationStore>(module, "CodeStore", "A store that converts codes.")
        .def(py::init<std::shared_ptr<const Space>, std::size_t>(), py::arg("space"),
             py::arg("output_count"), "Create an empty store.")
        .def("append_rows", &CodeStore::append_rows, py::arg("codes"), py::arg("outputs"),
             py::arg("violations"), py::arg("seconds"), "Append rows, without notification.")
        .def("export_rows", &CodeStore::export_rows, py::arg("rows"),
             "Return the codes, outputs, violations and seconds of ``rows``.")
        .def("export_violations", &CodeStore::export_violations, py::arg("first_row"),
             "Return the violations of the rows from ``first_row`` on.")
        .def("find_rows", &CodeStore::find_rows, py::arg("codes"),
             "Return each solution's last indexed row, or -1.");
}

void register_evaluation(py::module_& module) {
    py::register_exception<detail::SearchStopped>(module, "SearchStopped").doc() =
        "A limit ends a search; every finished evaluation has been stored.";
    py::classh<RecordedProblem, Problem>(module, "RecordedProblem",
                                         "A problem that looks solutions up in a store first.")
        .def(py::init([](const Problem& problem, std::shared_ptr<EvaluationStore> store,
                         bool is_recorded_by_inner, bool charges_repeats,
                         std::optional<std::uint64_t> max_appended_count,
                         bool stops_on_convergence) {
                 return std::make_unique<RecordedProblem>(
                     problem, std::move(store),
                     detail::RecordingOptions{is_recorded_by_inner, charges_repeats,
                                              max_appended_count.value_or(UINT64_MAX),
                                              stops_on_convergence});
             }),
             py::keep_alive<1, 2>(), py::arg("problem"), py::arg("store"),
             py::arg("is_recorded_by_inner"), py::arg("charges_repeats"),
             py::arg("max_appended_count") = py::none(), py::arg("stops_on_convergence") = false,
             "Wrap ``problem``, which then evaluates only what ``store`` lacks.");
    py::classh<CodeProposer>(module, "MutationProposer", "Draws solutions that a store lacks.")
        .def(py::init<const Problem&, const EvaluationStore&, std::uint64_t>(),
             py::keep_alive<1, 2>(), py::keep_alive<1, 3>(), py::arg("problem"), py::arg("store"),
             py::arg("seed"), "Create a proposer that follows the front of ``store``.")
        .def("list_parent_rows", &CodeProposer::list_parent_rows,
             "Return the store's rows of the front, or else its least-violating row.")
        .def("draw_codes", &CodeProposer::draw_codes, py::arg("count"), py::arg("mutation_count"),
             py::arg("uses_any_row"), py::arg("attempt_count"),
             "Return up to ``count`` unseen mutants of the front; 0 mutations give random ones.");
    module.def("list_solutions", &list_solutions, py::arg("space"), py::arg("first"),
               py::arg("count"), "Return the codes of ``count`` solutions from index ``first``.");
    module.def(
        "build_history",
        [](const Problem& problem, const EvaluationStore& store,
           const std::vector<std::uint64_t>& row_counts) {
            return detail::build_history(problem, store, row_counts);
        },
        py::call_guard<py::gil_scoped_release>(), py::arg("problem"), py::arg("store"),
        py::arg("row_counts"),
        "Return the fronts after each of ``row_counts``, and the last one's rows in ``store``.");
}

}  // namespace ela::bindings
