// Binds Problem, and the instances of the built-in families with their generators and loaders.
//
// A code is the zero-based index of a variable's value among that variable's values.
#include <map>
#include <optional>

#include "binding_utils.hpp"
#include "commands/generate_command.hpp"
#include "ela/problems/load.hpp"
#include "ela/problems/solution_set.hpp"

namespace ela::bindings {
namespace {

using ParameterItems = decltype(Parameters::items);
using PathList = py::typing::List<py::str>;
using ContentFunction = py::typing::Callable<std::optional<py::bytes>(py::bytes)>;

std::optional<std::pair<std::vector<double>, std::vector<double>>> get_bounds(
    const Problem& problem) {
    const auto& bounds = problem.bounds();
    if (!bounds) return std::nullopt;
    return std::pair(bounds->lower, bounds->upper);
}

py::array_t<double> evaluate_codes(const Problem& problem, const Array<std::int64_t>& codes,
                                   std::size_t thread_count) {
    const std::size_t row_count = static_cast<std::size_t>(codes.size()) / problem.n();
    std::vector<double> objectives(row_count * problem.m());
    run_interruptible(thread_count, [&](const Context& context) {
        detail::evaluate_rows(problem, codes.data(), row_count, objectives.data(), context);
    });
    return to_array(std::move(objectives), {row_count, problem.m()});
}

void register_problem(py::module_& module) {
    py::classh<Problem>(module, "Problem", "A search space with m objective functions.")
        .def_property_readonly("n", &Problem::n, "The number of variables.")
        .def_property_readonly("m", &Problem::m, "The number of objectives.")
        .def_property_readonly("maximise", &Problem::maximise,
                               "Whether each objective is maximised.")
        .def_property_readonly("bounds", &get_bounds,
                               "The lower and the upper bounds of the objectives, if known.")
        .def("evaluate", &evaluate_codes, py::arg("codes"), py::arg("thread_count"),
             "Return the objectives, of shape (rows, m), of encoded solutions of shape (rows, n).");
}

Instance make_instance(const std::string& family, ParameterItems parameters,
                       const std::map<std::string, Array<double>>& arrays) {
    InstanceData data{{std::move(parameters)}, {}};
    for (const auto& [name, array] : arrays) {
        data.add_array(name, {{array.shape(), array.shape() + array.ndim()},
                              {array.data(), array.data() + array.size()}});
    }
    const py::gil_scoped_release release;
    return Instance(family_named(family), std::move(data));
}

// Each view keeps the Python object of the instance alive.
py::typing::Dict<py::str, py::array_t<double>> make_array_views(const Instance& instance) {
    const py::object owner = py::cast(instance, py::return_value_policy::reference);
    py::typing::Dict<py::str, py::array_t<double>> views;
    for (const auto& [name, array] : instance.data.arrays) {
        const py::array_t<double> view(array.shape, array.values.data(), owner);
        view.attr("flags").attr("writeable") = false;
        views[name.c_str()] = view;
    }
    return views;
}

void save_instance(const Instance& instance, const ByteStrings& paths) {
    run_interruptible(1,
                      [&](const Context& context) { instance.save(to_strings(paths), context); });
}

std::string save_or_format(const Instance& instance, const ByteString& out_option) {
    return run_interruptible(
        1, [&](const Context& context) { return instance.save_or_format(out_option, context); });
}

void register_instance(py::module_& module) {
    py::classh<Instance>(module, "Instance", "A problem of a built-in family, with its data.")
        .def(py::init(&make_instance), py::arg("family"), py::arg("parameters"), py::arg("arrays"),
             "Validate the data and build the problem.")
        .def_readonly("problem", &Instance::problem, "The problem that evaluates this data.")
        .def_property_readonly(
            "family", [](const Instance& self) { return self.family->name; },
            "The name of the family.")
        .def_property_readonly(
            "parameters", [](const Instance& self) { return self.data.parameters.items; },
            "The (name, value) pairs of the scalar data.")
        .def_property_readonly("arrays", &make_array_views, "Read-only views of the data arrays.")
        .def("save_files", &save_instance, py::arg("paths"), "Write the instance's files.")
        .def("save_or_format", &save_or_format, py::arg("out_option"),
             "Write the files that ``--out`` names, or return the file's text if it is empty.");
}

auto describe_families() {
    using OptionTuple = std::tuple<std::string, std::string, ParameterValue, bool>;
    std::vector<std::tuple<std::string, std::string, std::vector<OptionTuple>>> descriptions;
    for (const ProblemFamily& family : detail::get_problem_families()) {
        std::vector<OptionTuple> options;
        options.reserve(family.options.size());
        for (const GeneratorOption& option : family.options)
            options.emplace_back(option.name, option.help, option.default_value, option.required);
        descriptions.emplace_back(family.name, family.summary, std::move(options));
    }
    return descriptions;
}

std::optional<std::pair<double, double>> compute_parameter_interval(const std::string& family,
                                                                    const std::string& name,
                                                                    double n, double m) {
    const auto interval = detail::compute_parameter_interval(family_named(family), name, n, m);
    if (!interval) return std::nullopt;
    return std::pair(interval->lower, interval->upper);
}

Instance generate_instance(const std::string& family, const ParameterItems& parameters,
                           std::uint64_t seed, std::size_t thread_count) {
    return run_interruptible(thread_count, [&](const Context& context) {
        return generate(family_named(family), {parameters}, seed, context);
    });
}

// The result refers to `function`, and may be called without the GIL.
detail::ContentReader to_content_reader(const ContentFunction& function) {
    return [&function](const std::string& path) -> std::optional<std::string> {
        const py::gil_scoped_acquire gil;
        const py::object content = function(py::bytes(path));
        if (content.is_none()) return std::nullopt;
        return content.cast<std::string>();
    };
}

Instance load_instance(const ByteStrings& paths, const ContentFunction& read_content) {
    return run_interruptible(1, [&](const Context& context) {
        return detail::load_instance(to_strings(paths), context, to_content_reader(read_content));
    });
}

// A path need not be valid UTF-8, so it is decoded with os.fsdecode.
PathList decode_paths(const std::vector<std::string>& paths) {
    PathList decoded;
    for (const std::string& path : paths)
        decoded.append(py::module_::import("os").attr("fsdecode")(py::bytes(path)));
    return decoded;
}

std::vector<PathList> group_instance_paths(const ByteStrings& arguments,
                                           const ContentFunction& read_content) {
    std::vector<PathList> groups;
    for (const auto& paths :
         detail::group_instance_paths(to_strings(arguments), to_content_reader(read_content)))
        groups.push_back(decode_paths(paths));
    return groups;
}

}  // namespace

void register_problems(py::module_& module) {
    module.attr("MAX_ARRAY_VALUE_COUNT") = detail::max_array_values;
    module.attr("MAX_INSTANCE_FILE_BYTES") = detail::max_file_bytes;
    register_problem(module);
    register_instance(module);
    module.def("describe_families", &describe_families,
               "Return (name, summary, options) tuples; an option is (name, help, default, "
               "required).");
    module.def("compute_parameter_interval", &compute_parameter_interval, py::arg("family"),
               py::arg("name"), py::arg("n"), py::arg("m"),
               "Return the open interval to which n and m restrict a generator parameter, if any.");
    module.def("generate_instance", &generate_instance, py::arg("family"), py::arg("parameters"),
               py::arg("seed"), py::arg("thread_count"), "Generate a random instance of a family.");
    module.def(
        "load_instance", &load_instance, py::arg("paths"), py::arg("read_content"),
        "Read one instance; ``read_content`` returns the bytes of a path, or None to open it.");
    module.def(
        "flatten_instance_paths",
        [](const ByteStrings& arguments) {
            return decode_paths(detail::flatten_instance_paths(to_strings(arguments)));
        },
        py::arg("arguments"), "Return the paths of the one instance that the arguments name.");
    module.def("group_instance_paths", &group_instance_paths, py::arg("arguments"),
               py::arg("read_content"),
               "Return the paths of each instance that the command-line arguments name.");
    module.def(
        "validate_instance_output_paths",
        [](const std::string& family, const ByteString& out_option) {
            commands::validate_instance_output_paths(family_named(family), out_option);
        },
        py::arg("family"), py::arg("out_option"),
        "Raise InputError unless each file in ``--out`` is new or an instance of ``family``.");
}

}  // namespace ela::bindings
