// Binds the validation, formatting and writing of the commands' output files.
//
// A code is the zero-based index of a variable's value among that variable's values.
#include <string_view>

#include "binding_utils.hpp"
#include "commands/front_csv.hpp"
#include "commands/output_paths.hpp"

namespace ela::bindings {
namespace {

void validate_output_paths(const ByteStrings& input_paths, const ByteStrings& output_paths,
                           const py::typing::Callable<bool(py::bytes)>& is_earlier_output) {
    commands::validate_output_paths(
        to_strings(input_paths), to_strings(output_paths),
        [&](const std::string& path) { return is_earlier_output(py::bytes(path)).cast<bool>(); });
}

void write_file(const ByteString& path, const py::bytes& content) {
    detail::AtomicFileWriter writer;
    writer.write(path, std::string_view(content));
    writer.commit();
}

py::bytes format_front_csv(const std::vector<std::string>& columns, const Array<double>& objectives,
                           const Array<Value>& codes, const commands::ValueLabels& value_labels) {
    if (objectives.ndim() != 2 || codes.ndim() != 2 || objectives.shape(0) != codes.shape(0))
        detail::throw_input_error("objectives and codes must be matrices with equally many rows");
    const auto row_count = static_cast<std::size_t>(codes.shape(0));
    const auto m = static_cast<std::size_t>(objectives.shape(1));
    const auto n = static_cast<std::size_t>(codes.shape(1));
    if (columns.size() != m + n)
        detail::throw_input_error("expected ", m + n, " columns, got ", columns.size());
    std::string text;
    commands::append_csv_row(text, columns);
    run_interruptible(1, [&](const Context& context) {
        for (std::size_t row = 0; row < row_count; ++row) {
            if (row % 1024 == 0) context.check_interrupt();
            commands::append_front_row(text, objectives.data() + row * m, m, codes.data() + row * n,
                                       n, value_labels);
        }
    });
    return text;
}

}  // namespace

void register_output_files(py::module_& module) {
    module.def(
        "is_result_file", [](const ByteString& path) { return commands::is_result_file(path); },
        py::arg("path"), "Return whether the file is an output of ``features`` or ``run``.");
    module.def(
        "is_result_or_front_file",
        [](const ByteString& path) { return commands::is_result_or_front_file(path); },
        py::arg("path"),
        "Return whether the file is an output of ``features``, ``run`` or ``solve``.");
    module.def("validate_output_paths", &validate_output_paths, py::arg("input_paths"),
               py::arg("output_paths"), py::arg("is_earlier_output"),
               "Raise InputError if an output is not writable or would overwrite other data.");
    module.def("write_file", &write_file, py::arg("path"), py::arg("content"),
               "Replace the file at ``path`` atomically.");
    module.def("list_front_columns", &commands::list_front_columns, py::arg("m"), py::arg("n"),
               "Return the default column names of a front: f1 to fm, then x1 to xn.");
    module.def(
        "format_front_csv", &format_front_csv, py::arg("columns"), py::arg("objectives"),
        py::arg("codes"), py::arg("value_labels"),
        "Return a front as CSV, with ``value_labels[i][code]`` for variable i if not empty.");
}

}  // namespace ela::bindings
