// Decides whether a search runs with or without the GIL.
#pragma once

#include "binding_utils.hpp"
#include "ela/problems/problem.hpp"

namespace ela::bindings {

// As run_interruptible, for work that runs algorithms on `problem`.
//
// A search on a black box keeps the GIL, as a loop in Python would. Taking it for each evaluation
// would add up to a tenth to the call of a simple function. Other threads run during the function's
// calls, and whenever the context is polled.
template <class Work>
auto run_search(const Problem& problem, std::size_t thread_count, const Work& work) {
    const bool is_black_box = !problem.is_thread_safe() && problem.space().is_thread_safe();
    if (!is_black_box) return run_interruptible(thread_count, work);
    return work(Context(1, [] {
        PyEval_RestoreThread(PyEval_SaveThread());
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    }));
}

}  // namespace ela::bindings
