// Predicts the running time of the exact hypervolume, so that callers can reject the computation or
// use an estimate instead.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/pareto/hypervolume/wfg.hpp"

namespace ela::detail {

// An upper bound for the WFG recursion, which visits each subset of the rows at most once.
inline double estimate_subset_seconds(std::size_t count, std::size_t m) {
    const auto exponent = static_cast<int>(std::min<std::size_t>(count, 500));
    return std::ldexp(1.2e-10 * static_cast<double>(m), exponent);
}

// Approximate seconds on one core for `count` non-dominated points. The constants are fitted to
// random points on a sphere; other shapes can take ten times as long, and degenerate ones far less.
inline double estimate_hypervolume_seconds(std::size_t count, std::size_t m) {
    const auto n = static_cast<double>(count);
    if (m <= 3 || count <= 2) return 2.6e-8 * n;
    const auto power = [](double x, double y) { return portable_exp(y * portable_log(x)); };
    const auto extra_objectives = static_cast<double>(m - 3);
    const double log_n = portable_log(n);
    // Each further objective multiplies the work, up to a limit that depends on the point count.
    const double by_objectives = 0.475 * power(extra_objectives, 1.24) * (1 + 0.22 * log_n);
    const double by_points = 0.197 * power(log_n, 3.64);
    const double growth = portable_exp(by_objectives * by_points / (by_objectives + by_points));
    const double model_seconds = 2.6e-8 * n * growth + 1e-11 * extra_objectives * n * n;
    if (m <= DimensionSweep::max_objectives) return model_seconds;
    return std::min(model_seconds, estimate_subset_seconds(count, m));
}

// Applies the model above to a stratified sample of the actual WFG subproblems, `depth` levels
// down. This detects sets that are easy despite a large m, such as points on a curve.
inline double sample_wfg_seconds(Points rows, int depth, WfgHypervolume& wfg,
                                 const Context& context) {
    const double model_seconds = estimate_hypervolume_seconds(rows.count, rows.m);
    if (depth == 0 || model_seconds < 1e-3 || rows.m <= DimensionSweep::max_objectives)
        return model_seconds;
    const Points sorted = wfg.sort_rows(rows, context);
    const std::size_t stratum_count = std::min<std::size_t>(sorted.count, 8);
    double seconds = 0;
    for (std::size_t stratum = 0; stratum < stratum_count; ++stratum) {
        context.check_interrupt();
        // A stratum is represented by its last row, since the work can double from row to row.
        const std::size_t first = stratum * sorted.count / stratum_count;
        const std::size_t last = (stratum + 1) * sorted.count / stratum_count;
        const double limit_set_seconds = 2e-9 * static_cast<double>(last * rows.m);
        const double recursion_seconds =
            sample_wfg_seconds(wfg.compute_limit_set(sorted, last - 1), depth - 1, wfg, context);
        seconds += static_cast<double>(last - first) * (limit_set_seconds + recursion_seconds);
    }
    return std::min(seconds, estimate_subset_seconds(rows.count, rows.m));
}

}  // namespace ela::detail
