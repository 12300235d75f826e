// Converts objective vectors between Python, which uses a problem's original signs, and the engine,
// which negates minimised objectives.
#pragma once

#include "binding_utils.hpp"
#include "ela/problems/problem.hpp"

namespace ela::bindings {

// Returns a flat, row-major copy of `rows` (m objectives each) with minimised objectives negated.
inline std::vector<double> to_maximised_values(const Problem& problem, const Array<double>& rows) {
    std::vector<double> values(rows.data(), rows.data() + rows.size());
    problem.flip_signs(values.data(), values.size() / problem.m());
    return values;
}

// The inverse of to_maximised_values. Returns an array of shape (rows, m).
inline py::array_t<double> to_original_signs(const Problem& problem, std::vector<double> values) {
    const std::size_t row_count = values.size() / problem.m();
    problem.flip_signs(values.data(), row_count);
    return to_array(std::move(values), {row_count, problem.m()});
}

}  // namespace ela::bindings
