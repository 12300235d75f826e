// Binds the problem whose objectives are looked up in a table.
//
// A code is the zero-based index of a variable's value among that variable's values.
#include "binding_utils.hpp"
#include "ela/problems/table_problem.hpp"

namespace ela::bindings {
namespace {

std::shared_ptr<Problem> make_table_problem(const std::shared_ptr<const Space>& space,
                                            std::vector<bool> maximise,
                                            const Array<std::int64_t>& codes,
                                            const Array<double>& objectives,
                                            detail::VariableGroups groups) {
    const std::size_t row_count = static_cast<std::size_t>(codes.size()) / space->n();
    const py::gil_scoped_release release;
    return std::make_shared<detail::TableProblem>(
        std::make_shared<detail::ListedSpace>(space, codes.data(), row_count, std::move(groups)),
        std::move(maximise),
        std::vector<double>(objectives.data(), objectives.data() + objectives.size()));
}

}  // namespace

void register_table(py::module_& module) {
    module.def(
        "make_table_problem", &make_table_problem, py::arg("space"), py::arg("maximise"),
        py::arg("codes"), py::arg("objectives"), py::arg("groups"),
        "Return the problem of the distinct rows ``codes``; a move may change a whole group.");
}

}  // namespace ela::bindings
