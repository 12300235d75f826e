// Records the solutions and the objectives of the walks of a sampling, without measuring them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ela/features/walks/walk_selection.hpp"
#include "ela/features/walks/walker.hpp"
#include "ela/problems/solution_set.hpp"

namespace ela::detail {

// A row per solution. Objectives have the user's signs, and are NaN if it is infeasible.
struct TracedSolutions {
    std::vector<Value> codes;  // n per row; empty if they are not kept
    std::vector<double> objectives;
    std::vector<double> violations;

    // `genes` is null if the codes are not kept.
    void append_row(const Problem& problem, const std::byte* genes, const double* maximised,
                    double violation) {
        if (genes != nullptr) {
            codes.resize(codes.size() + problem.n());
            problem.space().unpack(genes, &codes[codes.size() - problem.n()]);
        }
        append_user_objectives(problem, maximised, violation == 0, objectives);
        violations.push_back(violation);
    }
};

struct WalkTrace {
    TracedSolutions points;
    TracedSolutions neighbours;                  // of each point in turn
    std::vector<std::int64_t> walk_indices;      // by point
    std::vector<std::int64_t> neighbour_counts;  // by point
    std::uint64_t evaluations = 0;
};

// Performs the walks that `features` performs with the same arguments. Throws InputError if the
// result, with every neighbourhood padded to the largest, exceeds WalkPlan::max_output_values.
inline WalkTrace trace_walks(const Problem& problem, const Sampling& sampling, std::uint64_t seed,
                             bool keeps_neighbour_codes, const Context& context) {
    require_walk(sampling);
    const WalkPlan plan(problem, sampling, WalkSelection(sampling, problem).needs_neighbours,
                        /*needs_move_keys=*/false, seed);
    const auto check_size = [&](std::size_t point_count, std::size_t neighbour_count) {
        // A point also has its violation, its walk, its step and its number of neighbours.
        const std::size_t point_width =
            problem.n() + plan.m + 4 +
            neighbour_count * (plan.m + 1 + (keeps_neighbour_codes ? problem.n() : 0));
        if (static_cast<double>(point_count) * static_cast<double>(point_width) <=
            WalkPlan::max_output_values)
            return;
        throw_input_error("a sample of ", point_count, " points with ", point_width,
                          " values each exceeds the limit of 2^28 values; take fewer points or "
                          "neighbours");
    };
    check_size(plan.walk_count * (plan.shape.length + 1), plan.shape.neighbour_count);

    WalkTrace trace;
    std::size_t max_neighbour_count = 0;
    std::vector<std::byte> genes(problem.space().solution_bytes());
    const std::function<void(const EvaluatedPoint&)> append_point = [&](const auto& point) {
        max_neighbour_count = std::max(max_neighbour_count, point.neighbours.count);
        check_size(trace.neighbour_counts.size() + 1, max_neighbour_count);
        trace.neighbour_counts.push_back(static_cast<std::int64_t>(point.neighbours.count));
        trace.points.append_row(problem, point.genes, point.objectives, point.violation);
        for (std::size_t i = 0; i < point.neighbours.count; ++i) {
            if (keeps_neighbour_codes) {
                std::copy_n(point.genes, genes.size(), genes.data());
                problem.space().apply_move(genes.data(), point.moves[i]);
            }
            trace.neighbours.append_row(
                problem, keeps_neighbour_codes ? genes.data() : nullptr, point.neighbours[i],
                point.outcomes == nullptr ? 0 : point.outcomes[i].violation);
        }
    };
    const Context evaluation_context = get_evaluation_context(problem, context);
    Walker walker(plan);
    std::vector<double> buffer;
    for (std::size_t walk = 0; walk < plan.walk_count; ++walk) {
        walker.start_walk(walk);
        for (std::size_t step = 0; !walker.has_ended(); ++step) {
            context.check_interrupt();
            walker.write_next_point(buffer, 0, evaluation_context, append_point);
            trace.walk_indices.push_back(static_cast<std::int64_t>(walk));
            trace.evaluations += WalkPoint(plan, buffer.data()).count_charged_evaluations(step);
        }
    }
    return trace;
}

}  // namespace ela::detail
