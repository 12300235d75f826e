// The exact hypervolume: the volume that a set of points dominates above a reference point.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/pareto/distinct.hpp"
#include "ela/pareto/hypervolume/cost_model.hpp"
#include "ela/pareto/hypervolume/dimension_sweep.hpp"
#include "ela/pareto/hypervolume/estimate.hpp"
#include "ela/pareto/hypervolume/translation.hpp"
#include "ela/pareto/hypervolume/wfg.hpp"
#include "ela/pareto/nondominated.hpp"

namespace ela {
namespace detail {

// A reusable workspace. Rows may be repeated or dominated, and need not exceed the reference point.
class HypervolumeCalculator {
public:
    [[gnu::noinline]] double operator()(Points points, const double* reference,
                                        const Context& context = {}) {
        return translator_.restore_scale(compute_volume(translator_(points, reference), context));
    }

    // Approximate seconds on one core for these points. It filters and samples them, so it is
    // slower but more accurate than `estimate_hypervolume_seconds`.
    double estimate_seconds(Points points, const double* reference, const Context& context = {}) {
        return sample_wfg_seconds(extract_front(translator_(points, reference), context), 3, wfg_,
                                  context);
    }

private:
    // Up to this size, neither filtering nor threads save time.
    static constexpr std::size_t max_unfiltered_rows = 16;

    // `rows` are positive, and the reference point is the origin.
    double compute_volume(Points rows, const Context& context) {
        if (rows.count > 128 && rows.m > 3) rows = filter_by_largest_box(rows);
        if (rows.count <= max_unfiltered_rows) return wfg_.compute_volume(rows, context);
        if (const auto result = wfg_.try_sweep(rows, context)) return *result;
        const Points sorted = wfg_.sort_rows(extract_front(rows, context), context);
        slice_volumes_.resize(sorted.count);
        thread_workspaces_.resize(std::max(thread_workspaces_.size(), context.get_thread_count()));
        const Context serial = context.to_serial();
        const bool use_threads = estimate_hypervolume_seconds(sorted.count, sorted.m) > 1e-3;
        // The last slices take longest, so they are scheduled first.
        parallel_for(use_threads ? context : serial, sorted.count,
                     [&](std::size_t task, std::size_t thread) {
                         slice_volumes_[task] = thread_workspaces_[thread].compute_slice_volume(
                             sorted, sorted.count - 1 - task, serial);
                     });
        return std::accumulate(slice_volumes_.begin(), slice_volumes_.end(), 0.0);
    }

    // Removes the rows that the row of maximum volume weakly dominates. This is cheap, and removes
    // most rows of a random sample or a plateau.
    Points filter_by_largest_box(Points rows) {
        return with_fixed_width(rows.m, [&](auto fixed) -> Points {
            const std::size_t m = fixed > 0 ? fixed : rows.m;
            const double* largest = rows.data;
            double max_volume = 0;
            for (const double* row = rows.data; row != rows[rows.count]; row += m) {
                const double volume = compute_box_volume(row, m);
                if (volume > max_volume) max_volume = volume, largest = row;
            }
            double* out = ensure_capacity(filtered_, rows.count * m);
            for (const double* row = rows.data; row != rows[rows.count]; row += m) {
                for (std::size_t j = 0; j < m; ++j) out[j] = row[j];
                out += row == largest || !weakly_dominates(largest, row, m) ? m : 0;
            }
            return {filtered_.data(), static_cast<std::size_t>(out - filtered_.data()) / m, m};
        });
    }

    // The distinct non-dominated rows, in their original order. WFG takes quadratic time on
    // duplicates.
    Points extract_front(Points rows, const Context& context) {
        std::vector<std::uint32_t>& front_rows = front_rows_ = filter_(rows, context);
        remove_duplicates(rows, front_rows);
        double* values = ensure_capacity(front_, front_rows.size() * rows.m);
        for (const std::uint32_t row : front_rows) values = std::copy_n(rows[row], rows.m, values);
        return {front_.data(), front_rows.size(), rows.m};
    }

    BoxTranslator translator_;
    NonDominated filter_;
    std::vector<std::uint32_t> front_rows_;
    Buffer<double> filtered_;
    Buffer<double> front_;
    std::vector<double> slice_volumes_;
    WfgHypervolume wfg_;
    std::vector<WfgHypervolume> thread_workspaces_;
};

}  // namespace detail

// Returns the volume that `points` dominate above `reference`, an array of `points.m` values. Every
// objective is maximised and values must be finite. Rows that do not exceed `reference` in every
// objective add nothing. `context` gives the thread count and the interrupt callback.
inline double hypervolume(Points points, const double* reference, const Context& context = {}) {
    return detail::HypervolumeCalculator()(points, reference, context);
}

}  // namespace ela
