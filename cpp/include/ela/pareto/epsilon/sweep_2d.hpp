// The epsilon indicator in two objectives, by one merge-like sweep along both sorted fronts.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/pareto/epsilon/pairwise_epsilon.hpp"

namespace ela::detail {

// Points by descending first objective and ascending second objective.
using Front2d = std::vector<std::array<double, 2>>;

// Only weakly dominated rows are omitted.
inline Front2d extract_front(const BoundedPoints& points, RadixSorter& sorter,
                             const Context& context) {
    const std::size_t count = points.size();
    const RadixSorter::Item* items = sorter(points.original.data, count, 2, context);
    const bool is_minimised = points.get_signs()[0] < 0;
    Front2d front;
    front.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t row = items[is_minimised ? i : count - 1 - i].index;
        const double y = points.get_value(row, 1);
        if (front.empty() || y > front.back()[1]) front.push_back({points.get_value(row, 0), y});
    }
    return front;
}

// The maximum of `epsilon` and the indicator. Along `points`, the first objective's term increases
// and the second's decreases, so their maximum is smallest where they cross. That crossing only
// advances from one reference point to the next.
inline double compute_epsilon_by_sweep(const Front2d& reference, const Front2d& points,
                                       PairwiseEpsilon metric, double epsilon) {
    std::size_t crossing = 0;
    for (const auto& target : reference) {
        const auto compute_term = [&](std::size_t j, std::size_t i) {
            return metric.compute_for_objective(j, target[j], points[i][j]);
        };
        while (crossing < points.size() && compute_term(0, crossing) < compute_term(1, crossing))
            ++crossing;
        const double before = crossing > 0 ? compute_term(1, crossing - 1) : infinity;
        const double after = crossing < points.size() ? compute_term(0, crossing) : infinity;
        epsilon = std::max(epsilon, std::min(before, after));
    }
    return epsilon;
}

}  // namespace ela::detail
