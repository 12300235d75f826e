// Types and helpers for all binding files: arrays, byte strings, and calls that release the GIL.
//
// `pyela/_core.pyi` is generated from the signatures, so parameters and results need precise types.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/typing.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"

namespace py = pybind11;

namespace ela::bindings {

// Each is defined in the file of its topic.
void register_spaces(py::module_& module);
void register_problems(py::module_& module);
void register_evaluation_store(py::module_& module);
void register_evaluation(py::module_& module);
void register_black_box(py::module_& module);
void register_table(py::module_& module);
void register_pareto(py::module_& module);
void register_hypervolume(py::module_& module);
void register_features(py::module_& module);
void register_network(py::module_& module);
void register_algorithms(py::module_& module);
void register_portfolio(py::module_& module);
void register_surrogate(py::module_& module);
void register_output_files(py::module_& module);

// A parameter that converts any array-like to a C-contiguous array of `Item`.
template <class Item>
using Array = py::array_t<Item, py::array::c_style | py::array::forcecast>;

// A parameter for a C-contiguous float64 array that Python has already validated. It skips the
// conversion of Array<double>, which costs more than a small call's computation. Its visibility
// must match that of its base class.
class [[gnu::visibility("hidden")]] FloatArray : public py::array {
public:
    using py::array::array;
};

// A parameter for a path or a command-line argument, which need not be valid UTF-8. It accepts str
// and bytes, as std::string does, but also says so in the signature.
struct ByteString : std::string {};
using ByteStrings = std::vector<ByteString>;

inline std::vector<std::string> to_strings(const ByteStrings& texts) {
    return {texts.begin(), texts.end()};
}

inline Points to_points(const FloatArray& array) {
    if (!Array<double>::check_(array) || array.ndim() != 2)
        detail::throw_input_error("expected a C-contiguous float64 matrix");
    return {static_cast<const double*>(array.data()), static_cast<std::size_t>(array.shape(0)),
            static_cast<std::size_t>(array.shape(1))};
}

// Moves the vector's memory into a NumPy array, without a copy. The default shape has one axis.
template <class Item>
py::array_t<Item> to_array(std::vector<Item> items, std::vector<std::size_t> shape = {}) {
    if (shape.empty()) shape = {items.size()};
    auto storage = std::make_unique<std::vector<Item>>(std::move(items));
    const py::capsule owner(storage.get(),
                            [](void* pointer) { delete static_cast<std::vector<Item>*>(pointer); });
    return py::array_t<Item>(std::move(shape), storage.release()->data(), owner);
}

// Set in a forked child process whose OpenMP runtime cannot start threads.
inline bool is_threading_disabled = false;

// Returns work(context), computed without the GIL. The context has `thread_count` threads (0 for
// the default) and raises a pending Python signal, such as KeyboardInterrupt, when it is polled.
template <class Work>
auto run_interruptible(std::size_t thread_count, const Work& work) {
    const Context context(is_threading_disabled ? 1 : thread_count, [] {
        const py::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    });
    const py::gil_scoped_release release;
    return work(context);
}

}  // namespace ela::bindings

namespace pybind11::detail {

template <>
struct handle_type_name<ela::bindings::FloatArray> {
    static constexpr auto name = const_name("numpy.typing.NDArray[numpy.float64]");
};

template <>
struct type_caster<ela::bindings::ByteString> {
    PYBIND11_TYPE_CASTER(ela::bindings::ByteString, const_name("str | bytes"));

    bool load(handle source, bool convert) {
        make_caster<std::string> caster;
        if (!caster.load(source, convert)) return false;
        value = {cast_op<std::string&&>(std::move(caster))};
        return true;
    }
};

}  // namespace pybind11::detail
