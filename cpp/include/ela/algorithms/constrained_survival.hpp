// Constrained domination (Deb et al. 2002) for any `Survival` of GenerationalLoop: a feasible
// solution is better than an infeasible one, and of two infeasible ones the smaller violation is.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"

namespace ela::detail {

// The inner `Survival` sees the feasible rows only, so the others' objectives are never read.
template <class Survival>
class ConstrainedSurvival {
public:
    explicit ConstrainedSurvival(Survival survival) : survival_(std::move(survival)) {}

    // Returns the surviving rows, ascending. `violations` has one value per row, or is null if all
    // rows are feasible. Of equal violations the later row survives, so that the population can
    // cross a plateau.
    const std::vector<std::uint32_t>& select_survivors(Points points, const double* violations,
                                                       std::size_t survivor_count,
                                                       const Context& context) {
        has_infeasible_survivor_ = false;
        if (violations == nullptr || partition_rows(points, violations) == points.count)
            return survival_.select_survivors(points, survivor_count, context);
        const std::size_t feasible_count = std::min(feasible_rows_.size(), survivor_count);
        survivors_.clear();
        if (feasible_count > 0) {
            const Points feasible(feasible_points_.data(), feasible_rows_.size(), points.m);
            for (const std::uint32_t i :
                 survival_.select_survivors(feasible, feasible_count, context))
                survivors_.push_back(feasible_rows_[i]);
        }
        if (feasible_count < survivor_count)
            add_infeasible_survivors(points.count, violations, survivor_count);
        return survivors_;
    }

    // If false, get_inner().is_better gives the same answers as is_better, and is faster.
    [[nodiscard]] bool has_infeasible_survivor() const { return has_infeasible_survivor_; }
    [[nodiscard]] const Survival& get_inner() const { return survival_; }

    // Whether survivor a wins a tournament against b. Requires has_infeasible_survivor().
    [[nodiscard]] bool is_better(std::size_t a, std::size_t b) const {
        if (violations_[a] > 0 || violations_[b] > 0) return violations_[a] < violations_[b];
        return survival_.is_better(inner_indices_[a], inner_indices_[b]);
    }

private:
    // Copies the feasible rows and returns their number. The loop is branch-free.
    std::size_t partition_rows(Points points, const double* violations) {
        feasible_rows_.resize(points.count);
        feasible_points_.resize(points.count * points.m);
        std::size_t size = 0;
        for (std::uint32_t row = 0; row < points.count; ++row) {
            feasible_rows_[size] = row;
            for (std::size_t j = 0; j < points.m; ++j)
                feasible_points_[size * points.m + j] = points[row][j];
            size += violations[row] == 0;
        }
        feasible_rows_.resize(size);
        return size;
    }

    void add_infeasible_survivors(std::size_t row_count, const double* violations,
                                  std::size_t survivor_count) {
        has_infeasible_survivor_ = true;
        for (std::uint32_t row = 0; row < row_count; ++row) {
            if (violations[row] > 0) survivors_.push_back(row);
        }
        std::uint32_t* rows = survivors_.data();
        std::nth_element(rows + feasible_rows_.size(), rows + survivor_count - 1, rows + row_count,
                         [&](std::uint32_t a, std::uint32_t b) {
                             return std::pair(violations[a], b) < std::pair(violations[b], a);
                         });
        survivors_.resize(survivor_count);
        std::sort(survivors_.begin(), survivors_.end());
        violations_.clear();
        inner_indices_.clear();
        std::uint32_t feasible_count = 0;
        for (const std::uint32_t row : survivors_) {
            violations_.push_back(violations[row]);
            inner_indices_.push_back(feasible_count);
            feasible_count += violations[row] == 0;
        }
    }

    Survival survival_;
    bool has_infeasible_survivor_ = false;
    std::vector<std::uint32_t> feasible_rows_;
    std::vector<double> feasible_points_;
    std::vector<std::uint32_t> survivors_;
    // By survivor: its violation and, if it is feasible, its index in the inner result.
    std::vector<double> violations_;
    std::vector<std::uint32_t> inner_indices_;
};

}  // namespace ela::detail
