// Classifies points as supported: maximising a weighted sum of the objectives, possibly in a tie,
// for some non-negative weights.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/supported/convex_hull.hpp"
#include "ela/pareto/supported/float_prefilter.hpp"
#include "ela/pareto/supported/lp_test.hpp"
#include "ela/pareto/supported/weighted_sum_search.hpp"

namespace ela::detail {

// A reusable workspace. The input rows must be mutually non-dominated.
//
// A row counts as tied if it becomes the maximum when each of its values is increased by a few ulps
// of that column's largest magnitude. So points on a facet are supported in any units.
class SupportedClassifier {
public:
    // Returns a flag per row, 1 if it is supported and else 0. Valid until the next call.
    [[gnu::noinline]] const std::vector<std::uint8_t>& operator()(Points points,
                                                                  const Context& context = {}) {
        validate_shape(points);
        flags_.assign(points.count, SupportStatus::supported);
        if (points.count <= 2 || !normalise_points(points)) return flags_;
        const Points normalised(normalised_.data(), points.count, points.m);
        if (normalised.m == 2) {
            hull_.clear_unsupported(normalised, tolerances_.data(), flags_.data(), context);
            return flags_;
        }
        std::fill(flags_.begin(), flags_.end(), SupportStatus::undecided);
        if (normalised.count <= max_prefilter_rows) prefilter_rows(normalised);
        if (std::find(flags_.begin(), flags_.end(), SupportStatus::undecided) != flags_.end())
            classify_undecided(normalised, context);
        return flags_;
    }

private:
    static constexpr double ulp = std::numeric_limits<double>::epsilon();
    static constexpr std::uint32_t rows_per_task = 2048;

    // Scales each column to [0, 1] and sets `tolerances_`. Returns false if a column is constant:
    // then all rows tie for the weight vector that selects it.
    bool normalise_points(Points points) {
        const std::size_t m = points.m;
        ensure_capacity(normalised_, points.count * m);
        tolerances_.resize(m);
        for (std::size_t j = 0; j < m; ++j) {
            double low = points[0][j];
            double high = low;
            for (std::size_t row = 1; row < points.count; ++row) {
                low = std::min(low, points[row][j]);
                high = std::max(high, points[row][j]);
            }
            const double magnitude = std::max(-low, high);
            // A power of two that keeps the range and its reciprocal finite.
            const double prescale = magnitude > 0x1p500    ? 0x1p-500
                                    : magnitude < 0x1p-500 ? 0x1p500
                                                           : 1;
            const double range = high * prescale - low * prescale;
            const double tie_tolerance =
                4 * ulp * prescale * std::max(magnitude, std::numeric_limits<double>::min());
            if (range <= tie_tolerance) return false;
            const double scale = 1 / range;
            // The second term covers the rounding errors of the weighted sums.
            tolerances_[j] = tie_tolerance * scale + static_cast<double>(m + 4) * ulp;
            for (std::size_t row = 0; row < points.count; ++row)
                normalised_[row * m + j] = (points[row][j] * prescale - low * prescale) * scale;
        }
        return true;
    }

    // Classifies most rows in single precision, for m from 3 to 5.
    void prefilter_rows(Points normalised) {
        const double max_tolerance = *std::max_element(tolerances_.begin(), tolerances_.end());
        with_fixed_width(normalised.m, [&](auto width) {
            if constexpr (width() > 2) {
                dispatch([&](auto isa) {
                    using Prefilter = FloatSupportPrefilter<decltype(width)::value, decltype(isa)>;
                    Prefilter(normalised, max_tolerance, flags_.data()).classify_rows();
                });
            }
        });
    }

    // Solves a linear programme per undecided row. A task is a range of spatially close rows, and
    // writes only their flags.
    void classify_undecided(Points normalised, const Context& context) {
        tree_.build_tree(normalised, context);
        std::uint32_t* row_tasks = ensure_capacity(row_tasks_, normalised.count);
        for (std::uint32_t position = 0; position < normalised.count; ++position)
            row_tasks[tree_.get_row(position)] = position / rows_per_task;
        lp_tests_.resize(std::max(lp_tests_.size(), context.get_thread_count()));
        const auto run_task = [&](std::size_t first, std::size_t last, std::size_t thread) {
            const auto mark_supported = [&](std::uint32_t row) {
                if (row_tasks[row] == first / rows_per_task) flags_[row] = SupportStatus::supported;
            };
            lp_tests_[thread].reset_state(tree_);
            for (std::size_t position = first; position < last; ++position) {
                const std::uint32_t row = tree_.get_row(position);
                if (flags_[row] != SupportStatus::undecided) continue;
                if (normalised.count * normalised.m > 2048) context.check_interrupt();
                flags_[row] =
                    lp_tests_[thread].is_supported(row, tolerances_.data(), mark_supported);
            }
        };
        parallel_for_blocks(context, normalised.count, rows_per_task, run_task);
    }

    Buffer<double> normalised_;
    std::vector<double> tolerances_;  // per objective, in normalised units
    std::vector<std::uint8_t> flags_;
    Buffer<std::uint32_t> row_tasks_;
    UpperHull hull_;
    PointTree tree_;
    std::vector<SupportLpTest> lp_tests_;
};

// Approximate seconds on one core for `count` non-dominated points.
inline double estimate_supported_seconds(std::size_t count, std::size_t m) {
    const auto n = static_cast<double>(count);
    const auto width = static_cast<double>(m);
    if (m <= 2) return 3e-8 * n;
    // The bounding box tree prunes less as m increases.
    const double unpruned = std::min(1.0, width * width / 100);
    return 1e-7 * n * width * width + 1e-11 * n * n * width * unpruned;
}

}  // namespace ela::detail
