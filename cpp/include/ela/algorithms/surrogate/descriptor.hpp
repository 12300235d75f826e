// The name of the surrogate-assisted search. The engine parses it, but only Python can run it.
#pragma once

#include "ela/algorithms/run/algorithm_descriptor.hpp"

namespace ela::detail {

inline const AlgorithmDescriptor& get_surrogate_descriptor() {
    static const AlgorithmDescriptor descriptor{
        "surrogate", {}, [](const AlgorithmSettings&, const Problem&, const Context&) -> Solver {
            throw_input_error(
                "the algorithm surrogate needs the Python package; use `pyela run` or pyela.run");
        }};
    return descriptor;
}

}  // namespace ela::detail
