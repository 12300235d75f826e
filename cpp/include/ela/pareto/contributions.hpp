// Hypervolume contributions: for each point, the volume that no other point dominates.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/contributions/limit_set_search.hpp"
#include "ela/pareto/contributions/sweeps.hpp"
#include "ela/pareto/distinct.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/nondominated.hpp"

namespace ela {
namespace detail {

// Every row of `points` exceeds `reference` in every objective.
inline std::vector<double> search_contributions(Points points, const double* reference,
                                                bool ignore_dominated, double max_seconds,
                                                const Context& context) {
    NonDominated filter;
    std::vector<std::uint32_t> front_rows = filter(points, context);
    const LimitSetSearch::Tree tree = build_point_tree(
        ignore_dominated ? Points(select_rows(points, front_rows), points.m) : points, 0, context);
    // A repeated row contributes 0, which the search finds for its first copy.
    remove_duplicates(points, front_rows);
    const std::size_t count = front_rows.size();

    // A bound that assumes that every limit set has all the points.
    const double worst_seconds =
        static_cast<double>(count) * estimate_hypervolume_seconds(points.count, points.m);
    const Context workers = worst_seconds > 1e-3 ? context : context.to_serial();
    std::vector<LimitSetSearch> searches(workers.get_thread_count());
    if (worst_seconds > max_seconds / 30) {
        const std::size_t sample_count = std::min<std::size_t>(count, 16);
        double seconds = 0;
        for (std::size_t sample = 0; sample < sample_count; ++sample) {
            context.check_interrupt();
            const double* point = points[front_rows[(2 * sample + 1) * count / (2 * sample_count)]];
            seconds += searches[0].estimate_seconds(tree, point, reference, context) *
                       static_cast<double>(count) / static_cast<double>(sample_count);
            if (seconds > max_seconds)
                throw_input_error("the hypervolume contributions of these ", points.count,
                                  " points in ", points.m,
                                  " objectives are expected to take more than ", max_seconds,
                                  " seconds; use fewer points, or raise max_seconds");
        }
    }
    std::vector<double> contributions(points.count);
    const Context serial = context.to_serial();
    parallel_for(workers, count, [&](std::size_t task, std::size_t thread) {
        contributions[front_rows[task]] = searches[thread].compute_contribution(
            tree, points[front_rows[task]], reference, serial);
    });
    return contributions;
}

// The rows that exceed `reference` in every objective. With `ignore_dominated`, it omits those that
// the row with the largest box dominates, which are most of a random sample or a plateau.
inline std::vector<std::uint32_t> select_candidate_rows(Points points, const double* reference,
                                                        bool ignore_dominated) {
    std::vector<std::uint32_t> rows(points.count);
    with_fixed_width(points.m, [&](auto fixed) {
        const std::size_t m = fixed > 0 ? fixed : points.m;
        const double* pivot = reference;
        double max_volume = 0;
        std::size_t count = 0;
        for (std::uint32_t row = 0; row < points.count; ++row) {
            const double* point = points.data + row * m;
            bool is_candidate = true;
            double volume = 1;
            for (std::size_t j = 0; j < m; ++j) {
                is_candidate &= point[j] > reference[j];
                volume *= point[j] - reference[j];
            }
            is_candidate &= !dominates(pivot, point, m);
            if (ignore_dominated && volume > max_volume && is_candidate)
                max_volume = volume, pivot = point;
            rows[count] = row;
            count += is_candidate;
        }
        rows.resize(count);
    });
    return rows;
}

// As `ela::compute_hypervolume_contributions`. Throws InputError if the predicted time on one core
// exceeds `max_seconds`.
inline std::vector<double> compute_hypervolume_contributions(Points points, const double* reference,
                                                             bool ignore_dominated,
                                                             double max_seconds,
                                                             const Context& context) {
    validate_shape(points);
    const std::vector<std::uint32_t> rows =
        select_candidate_rows(points, reference, ignore_dominated);
    if (rows.empty()) return std::vector<double>(points.count);
    const bool is_filtered = rows.size() < points.count;
    const std::vector<double> copy =
        is_filtered ? select_rows(points, rows) : std::vector<double>();
    const Points candidates = is_filtered ? Points(copy, points.m) : points;
    std::vector<double> volumes;
    if (points.m == 2) {
        volumes = sweep_contributions_2d(candidates, reference, ignore_dominated, context);
    } else if (points.m == 3 && ignore_dominated) {
        volumes = ContributionSweep3d().compute_contributions(candidates, reference, context);
    } else {
        volumes =
            search_contributions(candidates, reference, ignore_dominated, max_seconds, context);
    }
    if (!std::all_of(volumes.begin(), volumes.end(), [](double x) { return std::isfinite(x); }))
        throw_input_error(
            "a hypervolume contribution is too large for a float; scale the objectives down");
    if (!is_filtered) return volumes;
    std::vector<double> contributions(points.count);
    for (std::size_t i = 0; i < rows.size(); ++i) contributions[rows[i]] = volumes[i];
    return contributions;
}

}  // namespace detail

// Returns, for each row of `points`, the hypervolume above `reference` that is lost if only that
// row is removed. It is zero for a dominated row and for each copy of a repeated row. With
// `ignore_dominated`, dominated rows are removed first, so they do not reduce the contributions of
// the others. Every objective is maximised and values must be finite. `context` gives the thread
// count and the interrupt callback. Throws InputError if a contribution overflows.
inline std::vector<double> compute_hypervolume_contributions(Points points, const double* reference,
                                                             bool ignore_dominated = true,
                                                             const Context& context = {}) {
    return detail::compute_hypervolume_contributions(points, reference, ignore_dominated,
                                                     detail::infinity, context);
}

}  // namespace ela
