// The interface through which an algorithm's header registers it; see algorithm.hpp for the list.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ela/algorithms/run/parameters.hpp"
#include "ela/algorithms/run/run_context.hpp"

namespace ela::detail {

// An algorithm with its settings, bound to one problem. Each call executes one run, and several
// threads may call it at the same time.
using Solver = std::function<void(RunContext&)>;

struct AlgorithmDescriptor {
    std::string name;
    std::vector<AlgorithmParameter> parameters;
    // Precomputes what all runs on the problem share, such as MOEA/D's weight vectors.
    Solver (*make_solver)(const AlgorithmSettings&, const Problem&, const Context&);
};

}  // namespace ela::detail
