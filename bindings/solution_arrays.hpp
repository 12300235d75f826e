// Converts packed solutions (genes) to an array of codes: the zero-based indices of their values.
#pragma once

#include "binding_utils.hpp"
#include "ela/spaces/space.hpp"

namespace ela::bindings {

// Returns the codes of `count` solutions, each of which write_genes(i, genes) writes.
template <class WriteGenes>
py::array_t<Value> unpack_solutions(const Space& space, std::size_t count, WriteGenes write_genes) {
    // NumPy leaves the memory uninitialised, and requests huge pages for a large array.
    py::array_t<Value> array({count, space.n()});
    Value* codes = array.mutable_data();
    std::vector<std::byte> genes(space.solution_bytes());
    const std::size_t poll_interval = max_variables / space.n();
    run_interruptible(1, [&](const Context& context) {
        for (std::size_t i = 0; i < count; ++i) {
            if (i % poll_interval == 0) context.check_interrupt();
            write_genes(i, genes.data());
            space.unpack(genes.data(), codes + i * space.n());
        }
    });
    return array;
}

}  // namespace ela::bindings
