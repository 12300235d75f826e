// Non-dominated filtering: finds the rows that no other row dominates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/nondominated/small_set_filter.hpp"
#include "ela/pareto/ranks.hpp"

namespace ela {

// A function object that reuses its buffers between calls, so use one per thread. Once they have
// grown, a call allocates only if over a hundred rows are non-dominated.
class NonDominated {
public:
    // Returns the indices of the non-dominated rows of `points` in ascending order, including all
    // copies of equal rows. The result is valid until the next call. Every objective is maximised
    // and values must be finite. `context` gives the thread count and the interrupt callback.
    [[gnu::noinline]] const std::vector<std::uint32_t>& operator()(Points points,
                                                                   const Context& context = {}) {
        detail::validate_shape(points);
        if (points.count > detail::SmallSetFilter::max_count) {
            filter_large(points, context);
        } else {
            filter_small(points, context);
        }
        return rows_;
    }

private:
    // Prefilters the rows, then compares the remaining ones in pairs or, if there are many, by
    // ranks.
    void filter_small(Points points, const Context& context) {
        filter_.filter_rows(points);
        rows_.resize(filter_.size());
        const bool all_equal = filter_.size() > 32 && filter_.has_only_equal_rows();
        if (all_equal ||
            filter_.size() > detail::scale_by_vector_width(points.m <= 2 ? 100 : 350)) {
            for (std::size_t i = 0; i < filter_.size(); ++i) rows_[i] = filter_.get_row(i);
            if (all_equal) return;
            return filter_by_ranks(Points(detail::select_rows(points, rows_), points.m), context);
        }
        const std::uint8_t* is_dominated = filter_.flag_dominated();
        std::size_t retained_count = 0;
        for (std::size_t i = 0; i < filter_.size(); ++i) {
            rows_[retained_count] = filter_.get_row(i);
            retained_count += is_dominated[i] == 0;
        }
        rows_.resize(retained_count);
    }

    // Prefilters blocks of rows in parallel, then filters the union of the remaining rows.
    [[gnu::noinline]] void filter_large(Points points, const Context& context) {
        constexpr std::size_t block_size = detail::SmallSetFilter::max_count / 4;
        std::vector<detail::SmallSetFilter> filters(context.get_thread_count());
        std::vector<std::vector<std::uint32_t>> block_candidates((points.count + block_size - 1) /
                                                                 block_size);
        detail::parallel_for_blocks(
            context, points.count, block_size, [&](auto first, auto last, auto thread) {
                detail::SmallSetFilter& filter = filters[thread];
                filter.filter_rows({points[first], last - first, points.m});
                std::vector<std::uint32_t>& rows = block_candidates[first / block_size];
                rows.resize(filter.size());
                for (std::size_t i = 0; i < rows.size(); ++i)
                    rows[i] = static_cast<std::uint32_t>(first + filter.get_row(i));
            });
        std::vector<std::uint32_t> rows;
        for (const auto& candidates : block_candidates)
            rows.insert(rows.end(), candidates.begin(), candidates.end());
        if (rows.size() > points.count / 2) {
            rows_.resize(points.count);
            std::iota(rows_.begin(), rows_.end(), 0);
            return filter_by_ranks(points, context);
        }
        (*this)(Points(detail::select_rows(points, rows), points.m), context);
        for (std::uint32_t& row : rows_) row = rows[row];
    }

    // Removes the dominated rows from `rows_`. Row i of `points` corresponds to `rows_[i]`.
    [[gnu::noinline]] void filter_by_ranks(Points points, const Context& context) {
        const std::vector<std::uint32_t> capped_ranks =
            detail::compute_capped_ranks(points, 1, context);
        std::size_t retained_count = 0;
        for (std::size_t i = 0; i < points.count; ++i) {
            rows_[retained_count] = rows_[i];
            retained_count += capped_ranks[i] == 0;
        }
        rows_.resize(retained_count);
    }

    detail::SmallSetFilter filter_;
    std::vector<std::uint32_t> rows_;
};

}  // namespace ela
