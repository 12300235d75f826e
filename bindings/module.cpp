// Defines the extension module `pyela._core`.
#include <pthread.h>

#include <exception>
#include <utility>

#include "binding_utils.hpp"

namespace ela::bindings {
namespace {

// A message can quote a path that is not valid UTF-8, which pybind11's own translator would turn
// into a UnicodeDecodeError. Such bytes are escaped, as in "\xff".
void register_input_error(py::module_& module) {
    static const py::handle type =
        py::exception<InputError>(module, "InputError", PyExc_ValueError).release();
    type.attr("__module__") = "pyela";
    type.doc() = "An argument or an input file is invalid.";
    py::register_exception_translator([](std::exception_ptr exception) {
        try {
            if (exception) std::rethrow_exception(std::move(exception));
        } catch (const InputError& error) {
            py::set_error(type,
                          py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
        }
    });
}

}  // namespace
}  // namespace ela::bindings

PYBIND11_MODULE(_core, module) {
    using namespace ela::bindings;

    module.doc() = "Private bindings of the C++ engine. A ``thread_count`` of 0 means the default.";
    module.attr("__version__") = ELA_VERSION;
    register_input_error(module);
    module.def(
        "instruction_set",
        [] { return ela::detail::to_string(ela::detail::get_instruction_set()); },
        "Return the SIMD instruction set in use: ``avx512``, ``avx2`` or ``baseline``.");
    module.def("get_default_thread_count", &ela::detail::get_default_thread_count,
               "Return the number of threads that a ``thread_count`` of 0 selects.");

    // OpenMP's threads do not survive a fork, and the child would wait for them forever.
#if defined(_OPENMP) && defined(__clang__)
    // libomp would start new ones, but importing scikit-learn disables that.
    pthread_atfork(nullptr, nullptr, [] { is_threading_disabled = true; });
#elif defined(_OPENMP)
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

    // A class must be registered before any signature that mentions it.
    register_spaces(module);
    register_problems(module);
    register_evaluation_store(module);
    register_black_box(module);
    register_table(module);
    register_pareto(module);
    register_hypervolume(module);
    register_features(module);
    register_network(module);
    register_algorithms(module);
    register_evaluation(module);
    register_portfolio(module);
    register_output_files(module);
    register_surrogate(module);
}
