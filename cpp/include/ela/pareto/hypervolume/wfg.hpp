// The hypervolume in any number of objectives, by the WFG recursion (While, Bradstreet and Barone,
// 2012). Rows are sorted by descending last objective. Each contributes a slice: its last objective
// times the part of its base (its box in the other objectives) that earlier rows do not dominate.
// The dominated part is a hypervolume in m - 1 objectives, that of the row's limit set.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/pareto/hypervolume/dimension_sweep.hpp"
#include "ela/pareto/hypervolume/inclusion_exclusion.hpp"
#include "ela/pareto/hypervolume/limit_set.hpp"
#include "ela/pareto/hypervolume/translation.hpp"

namespace ela::detail {

// One thread's workspace. Rows are positive, and the reference point is the origin.
class alignas(cache_line_bytes) WfgHypervolume {
public:
    static bool should_use_inclusion_exclusion(std::size_t count, std::size_t m) {
        if (m > DimensionSweep::max_objectives)
            return count <= std::min(m + 4, max_inclusion_exclusion_rows);
        return count <= (m < 4 ? 2 : m);
    }

    double compute_volume(Points rows, const Context& context) {
        if (should_use_inclusion_exclusion(rows.count, rows.m))
            return compute_inclusion_exclusion(rows);
        if (const auto result = try_sweep(rows, context)) return *result;
        const Points sorted = sort_rows(rows, context);
        double total = 0;
        for (std::size_t row = 0; row < sorted.count; ++row)
            total += compute_slice_volume(sorted, row, context);
        return total;
    }

    // The volume by a dimension sweep, or nothing if that would need too many objectives or too
    // much memory.
    std::optional<double> try_sweep(Points rows, const Context& context) {
        if (rows.m > DimensionSweep::max_objectives) return std::nullopt;
        return sweep_(rows, context);
    }

    // Sorts by descending last objective. The result is valid until the next call with the same m.
    Points sort_rows(Points rows, const Context& context) {
        if (sorted_.size() <= rows.m) sorted_.resize(rows.m + 1);
        double* sorted = ensure_capacity(sorted_[rows.m], rows.count * rows.m);
        sorter_(rows, rows.m, sorted, context);
        return {sorted, rows.count, rows.m};
    }

    // The volume that `row` adds to the rows before it.
    double compute_slice_volume(Points sorted, std::size_t row, const Context& context) {
        work_since_check_ += row + 16;
        if (work_since_check_ > 1 << 14) {
            work_since_check_ = 0;
            context.check_interrupt();
        }
        const Points limit_set = compute_limit_set(sorted, row);
        const double* point = sorted[row];
        if (limit_set.count == 1 && std::equal(point, point + limit_set.m, limit_set.data))
            return 0;
        return point[limit_set.m] *
               (compute_box_volume(point, limit_set.m) - compute_volume(limit_set, context));
    }

    // The result is valid until the next call.
    Points compute_limit_set(Points sorted, std::size_t row) {
        // Filtering takes quadratic time, whereas dominated rows cost a sweep little.
        const bool sweep_next = sorted.m - 1 <= DimensionSweep::max_objectives;
        return limit_set_builder_(sorted, row, sweep_next ? 64 : row);
    }

private:
    DimensionSweep sweep_;
    SweepSorter sorter_;
    std::vector<Buffer<double>> sorted_;  // indexed by m, so one per recursion level
    LimitSetBuilder limit_set_builder_;
    std::size_t work_since_check_ = 0;
};

}  // namespace ela::detail
