// Solutions in the user's representation: unpacked values, and objectives in the user's signs.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/problems/problem.hpp"

namespace ela {

// Repaired solutions of n variables with their m objectives, such as a Pareto set.
struct SolutionSet {
    std::size_t n = 0;
    std::size_t m = 0;
    std::vector<Value> solutions;    // row-major, size() by n
    std::vector<double> objectives;  // row-major, size() by m
    double least_violation = 0;  // positive if the set is empty because no solution was feasible

    explicit SolutionSet(const Problem& problem) : n(problem.n()), m(problem.m()) {}

    [[nodiscard]] std::size_t size() const { return objectives.size() / m; }

    // Repairs and unpacks `genes`, and restores the user's signs in `maximised_objectives`.
    void append_solution(const Problem& problem, const std::byte* genes,
                         const double* maximised_objectives) {
        repaired_genes_.assign(genes, genes + problem.space().solution_bytes());
        problem.repair(repaired_genes_.data());
        solutions.resize(solutions.size() + n);
        problem.space().unpack(repaired_genes_.data(), &solutions[solutions.size() - n]);
        objectives.insert(objectives.end(), maximised_objectives, maximised_objectives + m);
        problem.flip_signs(&objectives[objectives.size() - m], 1);
    }

private:
    std::vector<std::byte> repaired_genes_;  // scratch buffer
};

namespace detail {

// Returns a text such as "[0, 1, 1]", for error messages.
[[gnu::noinline]] inline std::string format_solution(const Space& space, const std::byte* genes) {
    std::vector<Value> values(space.n());
    space.unpack(genes, values.data());
    std::string text = "[";
    for (const Value value : values) text += (text.size() > 1 ? ", " : "") + std::to_string(value);
    return text + "]";
}

// Returns `context`, limited to one thread unless `problem` is thread-safe.
inline Context get_evaluation_context(const Problem& problem, const Context& context) {
    return problem.is_thread_safe() ? context : context.to_serial();
}

// Packs one `row` of the row-major `values` into `genes`. An InputError names the row.
inline void pack_row(const Space& space, const std::int64_t* values, std::size_t row,
                     std::byte* genes) {
    try {
        space.pack(values + row * space.n(), genes);
    } catch (const InputError& error) {
        throw_input_error("solution ", row, ": ", error.what());
    }
}

// Validates and evaluates `row_count` rows of n `values`. Writes as many rows of m `objectives`, in
// the user's signs.
inline void evaluate_rows(const Problem& problem, const std::int64_t* values, std::size_t row_count,
                          double* objectives, const Context& context = {}) {
    // A black box may be vectorised, so it gets all rows in one call.
    const std::size_t block_size =
        problem.is_thread_safe() ? 64 : std::max<std::size_t>(row_count, 1);
    parallel_for_blocks(get_evaluation_context(problem, context), row_count, block_size,
                        [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
                            Records records(problem, last - first);
                            for (std::size_t row = first; row < last; ++row)
                                pack_row(problem.space(), values, row, records[row - first]);
                            problem.evaluate(records[0], last - first,
                                             objectives + first * problem.m());
                            problem.flip_signs(objectives + first * problem.m(), last - first);
                        });
}

}  // namespace detail
}  // namespace ela
