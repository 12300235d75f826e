// Calls a user's function on one solution, and reads the common kinds of result, without running
// any Python code of this package. Every other result goes to a Python converter.
//
// A code is the zero-based index of a variable's value among that variable's values. All members
// need the GIL.
#pragma once

#include <algorithm>
#include <optional>

#include "binding_utils.hpp"
#include "ela/spaces/space.hpp"

namespace ela::bindings {

using CodeArray = py::array_t<std::int64_t>;
using AnyFunction = py::typing::Callable<py::object(py::ellipsis)>;
// A sequence that is not copied, since it may be a large range.
using AnySequence = py::object;
// A (lower, upper) pair per value.
using Intervals = std::vector<std::pair<double, double>>;

inline void convert_to_int64(const Value* values, std::size_t count, std::int64_t* output) {
    detail::dispatch([=](auto /*isa*/) { std::copy_n(values, count, output); });
}

// Takes ownership of the result of a C API call, and raises its error if it is null.
inline py::object take_result(PyObject* result) {
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
}

// Reads a float or an integer other than a bool. Returns false for any other object, and for a
// number that is not finite or that may have been rounded.
inline bool read_number(PyObject* object, double& value) {
    if (PyFloat_Check(object)) {
        value = PyFloat_AS_DOUBLE(object);
    } else if (PyIndex_Check(object) != 0 && !PyBool_Check(object) &&
               PySequence_Check(object) == 0) {
        value = PyFloat_AsDouble(object);
        if (value == -1 && PyErr_Occurred() != nullptr) {
            PyErr_Clear();
            return false;
        }
    } else {
        return false;
    }
    return std::abs(value) < 0x1p53;
}

// Reads a number, or a plain tuple, list or one-dimensional array of them, into `values`.
inline bool read_numbers(const py::handle& object, std::vector<double>& values) {
    PyObject* pointer = object.ptr();
    if (PyTuple_CheckExact(pointer) || PyList_CheckExact(pointer)) {
        values.resize(static_cast<std::size_t>(PySequence_Fast_GET_SIZE(pointer)));
        for (std::size_t j = 0; j < values.size(); ++j) {
            if (!read_number(PySequence_Fast_ITEMS(pointer)[j], values[j])) return false;
        }
        return true;
    }
    if (Py_TYPE(pointer) == py::detail::npy_api::get().PyArray_Type_) {
        const auto read_array = [&](auto item) {
            using Item = decltype(item);
            if (!Array<Item>::check_(object)) return false;
            const auto array = py::reinterpret_borrow<py::array>(object);
            if (array.ndim() != 1) return false;
            const auto* items = static_cast<const Item*>(array.data());
            values.assign(items, items + array.size());
            return std::all_of(values.begin(), values.end(),
                               [](double value) { return std::abs(value) < 0x1p53; });
        };
        return read_array(double{}) || read_array(std::int64_t{});
    }
    values.resize(1);
    return read_number(pointer, values[0]);
}

// Builds the argument of a user's function from the codes of a solution.
struct [[gnu::visibility("hidden")]] ArgumentBuilder {
    std::size_t n;
    // Maps an array of codes to the argument. Without it and `variables`, the codes are passed.
    std::optional<AnyFunction> decode;
    // The name and the values of each variable, if the argument is a dict.
    std::vector<std::pair<py::str, AnySequence>> variables;

    [[nodiscard]] CodeArray build_codes(const Value* codes) const {
        CodeArray array(static_cast<py::ssize_t>(n));
        convert_to_int64(codes, n, array.mutable_data());
        return array;
    }

    [[nodiscard]] py::object build_argument(const Value* codes) const {
        if (decode)
            return take_result(PyObject_CallOneArg(decode->ptr(), build_codes(codes).ptr()));
        if (variables.empty()) return build_codes(codes);
        py::object mapping = py::dict();
        for (std::size_t i = 0; i < n; ++i)
            mapping[variables[i].first] =
                take_result(PySequence_GetItem(variables[i].second.ptr(), codes[i]));
        return mapping;
    }
};

// A black box's function.
struct [[gnu::visibility("hidden")]] ScalarFunction {
    AnyFunction function;
    ArgumentBuilder arguments;
    // The keys of a result that is a dict; empty if none is accepted.
    std::vector<py::str> output_names;
    bool accepts_sequence;
    Intervals output_bounds;
    // (result, codes) -> outputs. It raises for an invalid result.
    AnyFunction convert_output;
    // Gets an Exception of `function`, after which the outputs are NaN. Without it, that is raised.
    std::optional<AnyFunction> handle_exception;

    void compute_outputs(const Value* codes, std::vector<double>& outputs) const {
        const py::object argument = arguments.build_argument(codes);
        py::object result;
        try {
            result = take_result(PyObject_CallOneArg(function.ptr(), argument.ptr()));
        } catch (const py::error_already_set& error) {
            if (!handle_exception || !error.matches(PyExc_Exception)) throw;
            (*handle_exception)(error.value());
            outputs.assign(output_bounds.size(), std::nan(""));
            return;
        }
        if (!read_outputs(result, outputs))
            outputs =
                convert_output(result, arguments.build_codes(codes)).cast<std::vector<double>>();
    }

private:
    bool read_outputs(const py::object& result, std::vector<double>& outputs) const {
        if (PyDict_CheckExact(result.ptr())) {
            outputs.resize(output_names.size());
            for (std::size_t j = 0; j < outputs.size(); ++j) {
                PyObject* item = PyDict_GetItem(result.ptr(), output_names[j].ptr());
                if (item == nullptr || !read_number(item, outputs[j])) return false;
            }
        } else if (!accepts_sequence || !read_numbers(result, outputs)) {
            return false;
        }
        return std::equal(outputs.begin(), outputs.end(), output_bounds.begin(),
                          output_bounds.end(), [](double value, const auto& bounds) {
                              return bounds.first <= value && value <= bounds.second;
                          });
    }
};

// A black box's `constraints`.
struct [[gnu::visibility("hidden")]] ScalarConstraints {
    AnyFunction function;
    ArgumentBuilder arguments;
    // (result, codes) -> violation. It raises for an invalid result.
    AnyFunction convert_output;

    // `values` is scratch memory.
    double compute_violation(const Value* codes, std::vector<double>& values) const {
        const py::object result =
            take_result(PyObject_CallOneArg(function.ptr(), arguments.build_argument(codes).ptr()));
        if (!read_numbers(result, values))
            return convert_output(result, arguments.build_codes(codes)).cast<double>();
        double violation = 0;
        for (const double value : values) violation += std::max(value, 0.0);
        return violation;
    }
};

}  // namespace ela::bindings
