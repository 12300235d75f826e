// A custom measure that calls a Python function at each point of a walk.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binding_utils.hpp"
#include "ela/features/sampling.hpp"

namespace ela::bindings {

// Maps the objectives of a point, of shape (m,), and of its neighbours, (rows, m), to a number.
using MeasureFunction = py::typing::Callable<py::object(py::array_t<double>, py::array_t<double>)>;

// Excludes arrays, and NumPy's complex numbers and strings, although these have a `__float__`.
inline bool is_real_scalar(const py::handle& result) {
    if (PyFloat_Check(result.ptr()) || PyLong_Check(result.ptr())) return true;
    const py::array array = py::array::ensure(result);
    return array && array.ndim() == 0 &&
           std::string_view("biufO").find(array.dtype().kind()) != std::string_view::npos;
}

// Returns the result of the measure `name` as a number, which may be NaN. It needs the GIL.
inline double read_measure_value(const std::string& name, const py::handle& result) {
    if (is_real_scalar(result)) {
        const double value = PyFloat_AsDouble(result.ptr());
        if (!std::isinf(value) && PyErr_Occurred() == nullptr) return value;
    }
    PyErr_Clear();
    const py::object text = py::module_::import("reprlib").attr("repr")(result);
    detail::throw_input_error("the measure '", name,
                              "' must return a finite number, or NaN where it is undefined; got ",
                              text.cast<std::string>());
}

// Calls `function` with new arrays in the user's signs, which it may keep or change.
inline py::object call_measure(const MeasureFunction& function, const Problem& problem,
                               const detail::CustomMeasure::Input& input) {
    const auto copy_rows = [&](const double* rows, std::size_t count, py::array_t<double> array) {
        std::copy_n(rows, count * problem.m(), array.mutable_data());
        problem.flip_signs(array.mutable_data(), count);
        return array;
    };
    const auto m = static_cast<py::ssize_t>(problem.m());
    const Points neighbours = input.neighbours;
    return function(
        copy_rows(input.objectives, 1, py::array_t<double>(m)),
        copy_rows(neighbours.data, neighbours.count,
                  py::array_t<double>({static_cast<py::ssize_t>(neighbours.count), m})));
}

// The result may be copied without the GIL, but its last copy must be destroyed with it.
inline detail::CustomMeasure make_custom_measure(const std::string& name,
                                                 const MeasureFunction& function) {
    const auto measure_points = [name, shared = std::make_shared<MeasureFunction>(function)](
                                    const Problem& problem,
                                    const std::vector<detail::CustomMeasure::Input>& inputs) {
        const py::gil_scoped_acquire gil;
        for (const detail::CustomMeasure::Input& input : inputs) {
            try {
                *input.value = read_measure_value(name, call_measure(*shared, problem, input));
            } catch (const py::error_already_set& error) {
                error.value().attr("add_note")(
                    detail::concat_to_string("Raised by the measure '", name, "' at step ",
                                             input.step, " of walk ", input.walk, "."));
                throw;
            }
        }
    };
    return {name, measure_points};
}

}  // namespace ela::bindings
