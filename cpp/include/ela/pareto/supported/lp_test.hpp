// Tests one row at a time for being supported, by a linear programme in double precision.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/pareto/supported/simplex.hpp"
#include "ela/pareto/supported/weighted_sum_search.hpp"

namespace ela::detail {

// One thread's workspace. As in Clarkson's method, pricing searches all rows only if none of the
// cached extreme rows can enter the basis, and each such search finds another supported row.
class alignas(cache_line_bytes) SupportLpTest {
public:
    // Clears the cached rows, so that results do not depend on which thread computes them.
    void reset_state(const PointTree& tree) {
        rows_ = tree.get_points();
        search_.reset_state(tree);
        target_.resize(rows_.m);
        weights_.resize(rows_.m);
        face_weights_.assign(rows_.m, 0);
        face_score_ = 1;
    }

    // Whether `row` plus `tolerances` maximises some weighted sum. Calls
    // `mark_supported(other_row)` for other rows that are found to be supported.
    template <class Callback>
    bool is_supported(std::size_t row, const double* tolerances, const Callback& mark_supported) {
        const std::size_t m = rows_.m;
        for (std::size_t j = 0; j < m; ++j) target_[j] = rows_[row][j] + tolerances[j];
        // Rows on one face share its weights; this avoids quadratic time on a planar front.
        if (is_on_face()) return true;
        for (std::size_t j = 0; j < m; ++j) weights_[j] = target_[j] * target_[j] + 0.01;
        std::uint32_t entering = find_entering_row(row, 0, mark_supported);
        if (entering == BestRow::none) return true;
        simplex_.initialise_basis(target_.data(), rows_[entering], m);
        // Far more than a programme needs; it only guarantees termination despite rounding. A row
        // is reported as unsupported only with a verified convex combination.
        const std::size_t max_pivots = 1000 + 20 * m * m;
        for (std::size_t pivot_count = 0; pivot_count < max_pivots; ++pivot_count) {
            if (simplex_.is_target_exceeded()) return false;
            // A weight closer to zero may be rounding error, so rows are priced before its slack.
            if (simplex_.try_enter_slack(-1e-9)) continue;
            entering = find_entering_row(row, simplex_.compute_pricing_weights(weights_.data()),
                                         mark_supported);
            const bool has_pivoted = entering != BestRow::none
                                         ? simplex_.try_enter_row(rows_[entering])
                                         : !is_on_face() && simplex_.try_enter_slack();
            if (!has_pivoted) return true;
        }
        return true;
    }

private:
    // Whether the target is a maximum for the weights of the last search that found no entering
    // row.
    [[nodiscard]] bool is_on_face() const {
        return compute_weighted_sum(face_weights_.data(), target_.data(), rows_.m) >= face_score_;
    }

    // A row whose weighted sum exceeds both the target's and `threshold`, or `BestRow::none`.
    template <class Callback>
    std::uint32_t find_entering_row(std::size_t row, double threshold,
                                    const Callback& mark_supported) {
        const double* weights = weights_.data();
        threshold = std::max(threshold, compute_weighted_sum(weights, target_.data(), rows_.m));
        BestRow best = search_.search_cached(weights, threshold);
        if (best.row != BestRow::none) return best.row;
        best = search_.search_all(weights, compute_weighted_sum(weights, rows_[row], rows_.m));
        if (best.row != BestRow::none) mark_supported(best.row);
        if (best.score > threshold) {
            search_.cache_row(best.row);
            return best.row;
        }
        face_weights_ = weights_;
        face_score_ = best.score;
        return BestRow::none;
    }

    Points rows_;
    WeightedSumSearch search_;
    MixtureSimplex simplex_;
    std::vector<double> target_, weights_, face_weights_;
    double face_score_ = 0;
};

}  // namespace ela::detail
