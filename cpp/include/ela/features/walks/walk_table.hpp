// Lists the objectives and the measures at every point of the walks of a sampling.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ela/features/walks/walk_measurer.hpp"

namespace ela::detail {

// One row per point: the walk, the step, the objectives in the user's signs, the violation if the
// problem has outcomes, and then the measures. The objectives of an infeasible point are NaN.
struct WalkTable {
    std::vector<std::string> names;  // of the columns
    std::vector<double> values;      // row-major
    std::uint64_t evaluations = 0;
    std::vector<std::string> notes;
};

inline std::vector<std::string> list_table_columns(
    const WalkMeasurer& measurer, const std::vector<std::string>& objective_names) {
    const WalkPlan& plan = measurer.get_plan();
    std::vector<std::string> names{"walk", "step"};
    const auto is_taken = [&](const std::string& name) {
        return std::find(names.begin(), names.end(), name) != names.end();
    };
    if (plan.problem.has_outcomes()) names.emplace_back("violation");
    for (const std::string& name : measurer.get_series_names()) {
        if (is_taken(name))
            throw_input_error("the name of the custom measure '", name,
                              "' is taken by another column of the walk's table; rename it");
        if (!name.empty()) names.push_back(name);
    }
    for (std::size_t j = 0; j < plan.m; ++j) {
        std::string name =
            objective_names.empty() ? "f" + std::to_string(j + 1) : objective_names.at(j);
        while (is_taken(name)) name += "_objective";
        names.insert(names.begin() + static_cast<std::ptrdiff_t>(2 + j), std::move(name));
    }
    return names;
}

inline void append_table_row(const WalkMeasurer& measurer, std::size_t walk, std::size_t step,
                             WalkPoint point, const double* values, std::vector<double>& cells) {
    const Problem& problem = measurer.get_plan().problem;
    cells.insert(cells.end(), {static_cast<double>(walk), static_cast<double>(step)});
    append_user_objectives(problem, point.get_objectives(), point.is_feasible(), cells);
    if (problem.has_outcomes()) cells.push_back(point.get_violation());
    for (const std::string& name : measurer.get_series_names()) {
        if (!name.empty()) cells.push_back(*values);
        ++values;
    }
}

// `objective_names` has the names of the objectives' columns, or is empty for f1, f2, …
inline WalkTable compute_walk_table(const Problem& problem, const Sampling& sampling,
                                    std::uint64_t seed,
                                    const std::vector<std::string>& objective_names,
                                    const Context& context = {}) {
    require_walk(sampling);
    WalkMeasurer measurer(problem, sampling, seed, context);
    const WalkPlan& plan = measurer.get_plan();
    WalkTable table;
    table.names = list_table_columns(measurer, objective_names);
    const auto check_table_size = [&](std::size_t row_count) {
        if (static_cast<double>(row_count) * static_cast<double>(table.names.size()) <=
            WalkPlan::max_output_values)
            return;
        throw_input_error(
            "a table of ", row_count, " points and ", table.names.size(),
            " columns exceeds the limit of 2^28 values; take fewer points or measures");
    };
    check_table_size(plan.walk_count * (plan.shape.length + 1));
    measurer.get_sample().prepare_scale(measurer.get_selection().needs_ideal,
                                        measurer.get_context());
    const std::size_t series_count = measurer.get_series_names().size();
    for (std::size_t walk = 0; walk < plan.walk_count; ++walk) {
        const auto append_rows = [&](const WalkBlock& block, const double* values) {
            check_table_size(table.values.size() / table.names.size() + block.count);
            for (std::size_t i = 0; i < block.count; ++i) {
                append_table_row(measurer, walk, block.first_step + i, block[i],
                                 values + i * series_count, table.values);
            }
        };
        measurer.measure_walk(walk, 0, measurer.get_context(), append_rows);
    }
    measurer.collect_evaluations_and_notes(table);
    return table;
}

}  // namespace ela::detail
