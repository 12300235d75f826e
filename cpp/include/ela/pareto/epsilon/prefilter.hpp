// The first stage of the epsilon indicator, which reads both sets in place. For a few reference
// points, it scans for a point that covers each, that is, whose pairwise epsilon to it is at most
// the lower bound `epsilon`. If there is none, the nearest point (that of minimum pairwise epsilon)
// raises the bound. The last point found is the pivot: every reference point that it covers is
// removed. A few such rounds often remove all.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/random.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/epsilon/pairwise_epsilon.hpp"
#include "ela/pareto/objective_pairs.hpp"

namespace ela::detail {

class EpsilonPrefilter {
public:
    const BoundedPoints& points;
    const BoundedPoints& reference;
    PairwiseEpsilon metric;
    double epsilon;
    Buffer<std::uint32_t> uncovered_rows;  // of `reference`; only they can raise `epsilon`

    // Neither set may be empty, and m must be at least 2.
    EpsilonPrefilter(const BoundedPoints& scored_points, const BoundedPoints& reference_points,
                     PairwiseEpsilon pairwise_epsilon, double lower_bound)
        : points(scored_points),
          reference(reference_points),
          metric(pairwise_epsilon),
          epsilon(lower_bound) {}

    // Selects the first pivot, near the upper corner of the reference's bounding box. Returns
    // whether it covers that corner, in which case `epsilon` is the indicator.
    bool try_cover_corner() {
        Corner corner;
        for (std::size_t j = 0; j < metric.m; ++j)
            corner[j] = reference.get_max(j) * reference.get_signs()[j];
        return scan_points(corner.data(), std::min(points.size(), reference.size())) <= epsilon;
    }

    // Fills `uncovered_rows`, and runs rounds until they are clearly slower than the next stage.
    void filter_rows(const Context& context) {
        const std::size_t first_pivot = nearest_row_;
        uncovered_rows.resize(reference.size());
        std::iota(uncovered_rows.begin(), uncovered_rows.end(), 0U);
        for (std::size_t round = 0, index = 0, wasted_work = 0; !uncovered_rows.empty(); ++round) {
            const std::size_t count = uncovered_rows.size();
            if (points.size() + count > 1 << 14) context.check_interrupt();
            // Scans raise the bound, so that the pass over all uncovered rows removes more. They
            // start with the row farthest from the last pivot, and continue with random rows.
            work_ = 0;
            do {
                std::uint32_t& row = uncovered_rows[index % uncovered_rows.size()];
                index = mix_bits(uncovered_rows.size());
                raise_bound(row);
                row = uncovered_rows.back();
                uncovered_rows.pop_back();
            } while (work_ < count / 4);
            index = remove_covered_rows(round == 0 ? first_pivot : nearest_row_);
            work_ += count;
            const std::size_t next_stage_work = (4 * metric.m + 8) * points.size() + 20 * count;
            const std::size_t saved_work =
                next_stage_work / count * (count - uncovered_rows.size());
            wasted_work += work_ - std::min(work_, saved_work);
            if (wasted_work > next_stage_work / 16) return;
        }
    }

    // Raises `epsilon` until a point covers `row` of the reference.
    void raise_bound(std::size_t row) {
        epsilon = std::max(epsilon, scan_points(reference.original[row], points.size()));
    }

private:
    using Corner = std::array<double, max_objective_count>;

    // Among the first `count` points, sets `nearest_row_` to one that covers `reference_point`, or
    // else to the nearest, and returns its pairwise epsilon. `reference_point` has the reference's
    // original signs. Each pass is cyclic, and starts at the previous result. Passes with a large
    // stride come first, because in a sorted set each row could be nearer than its predecessor.
    [[gnu::noinline]] double scan_points(const double* reference_point, std::size_t count) {
        return with_fixed_width(metric.m, [&, metric = metric](auto fixed) {
            const std::size_t m = fixed > 0 ? fixed : metric.m;
            const std::size_t last_pair = (m - 1) / 2;
            const double* const data = points.original.data;
            const double* const signs = points.get_signs();
            // A nearer point is at least `limits` in every objective.
            ObjectivePairs<decltype(fixed)::value> target, limits;
            for_each_pair(m, [&](auto k, auto j) {
                target[k] = ObjectivePair::load(reference_point + j) *
                            ObjectivePair::load(reference.get_signs() + j);
                limits[k] = ObjectivePair::broadcast(-infinity);
            });
            double min_epsilon = infinity;
            std::size_t work = 0;
            const std::size_t max_stride = count < 128 ? 1 : count < 2048 ? 16 : 256;
#pragma GCC unroll 1
            for (std::size_t stride = max_stride; stride > 0; stride /= 16) {
                for (const RowRange rows :
                     {RowRange{nearest_row_, count}, RowRange{0, nearest_row_}}) {
                    for (std::size_t i = rows.first * m; i < rows.last * m; i += stride * m) {
                        const double* const row = data + i;
                        const auto compute_margins = [&](std::size_t k, std::size_t j) {
                            return ObjectivePair::load(row + j) * ObjectivePair::load(signs + j) -
                                   limits[k];
                        };
                        // The first and the last pair exclude most rows.
                        ObjectivePair margins = elementwise_min(compute_margins(0, 0),
                                                                compute_margins(last_pair, m - 2));
                        if (__builtin_expect(!is_non_negative(margins), 1)) continue;
                        for (std::size_t k = 1; k < last_pair; ++k)
                            margins = elementwise_min(margins, compute_margins(k, 2 * k));
                        work += 2;
                        if (!is_non_negative(margins)) continue;
                        work += 2 * m;
                        const double row_epsilon = metric.compute_for_row(target, row, signs, m);
                        if (row_epsilon >= min_epsilon) continue;
                        min_epsilon = row_epsilon;
                        nearest_row_ = i / m;
                        if (min_epsilon <= epsilon) {
                            work_ += work + (nearest_row_ - rows.first) / stride;
                            return min_epsilon;
                        }
                        for (std::size_t k = 0; k <= last_pair; ++k)
                            limits[k] =
                                metric.compute_strict_min_point_values(target[k], min_epsilon);
                    }
                    work += rows.size() / stride;
                }
            }
            work_ += work;
            return min_epsilon;
        });
    }

    // Returns the index in `uncovered_rows` of the row that is farthest from being covered.
    std::size_t remove_covered_rows(std::size_t point_row) {
        Corner max_covered;
        for (std::size_t j = 0; j < metric.m; ++j)
            max_covered[j] =
                metric.compute_max_reference_value(j, points.get_value(point_row, j), epsilon);
        return reference.remove_dominated_rows(max_covered.data(), uncovered_rows);
    }

    std::size_t nearest_row_ = 0;
    std::size_t work_ = 0;  // of the current round, in units of one scanned row
};

}  // namespace ela::detail
