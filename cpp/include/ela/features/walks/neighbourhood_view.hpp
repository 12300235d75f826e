// A view of one point of a walk and its evaluated neighbours. It is the input of the measures, each
// of which computes a value per point, such as the fraction of dominating neighbours. Data that
// several measures need is computed on first use, once per point.
//
// All m objectives are maximised. Scaling maps an objective's worst value to 0 and its best to 1.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ela/features/objective_scaling.hpp"
#include "ela/features/tolerance/link_tolerance.hpp"
#include "ela/features/walks/walk_plan.hpp"
#include "ela/pareto/nondominated.hpp"

namespace ela::detail {

class NeighbourhoodView {
public:
    NeighbourhoodView(const WalkPlan& walk_plan, const ObjectiveScale& sample_scale,
                      const std::vector<LinkTolerance>& sample_tolerances)
        : plan(walk_plan),
          scale(sample_scale),
          link_tolerances(sample_tolerances),
          m(plan.m),
          point_(plan, nullptr),
          scaled_point_(m) {}

    // Moves the view to point i of a `block` of this `walk`. The block must remain valid.
    void set_point(const WalkBlock& block, std::size_t i, std::size_t walk) {
        block_ = &block;
        index_ = i;
        point_ = block[i];
        walk_ = walk;
        has_columns_ = has_front_ = false;
        if (!point_.is_feasible()) return;
        const double* objectives = point_.get_objectives();
        for (std::size_t j = 0; j < m; ++j) scaled_point_[j] = scale(objectives[j], j);
    }

    [[nodiscard]] WalkPoint get_point() const { return point_; }
    // The previous point, if the walk has one and both it and this point are feasible.
    [[nodiscard]] std::optional<WalkPoint> find_feasible_predecessor() const {
        return block_->find_feasible_predecessor(index_);
    }
    // The point must be feasible.
    [[nodiscard]] const double* get_scaled_point() const { return scaled_point_.data(); }
    // The number of changes in the objectives: the feasible neighbours, if the point is feasible.
    [[nodiscard]] std::size_t count_changes() const {
        return point_.is_feasible() ? point_.count_feasible_neighbours() : 0;
    }
    // The number of feasible neighbours, rounded up for vectorised sums.
    [[nodiscard]] std::size_t get_padded_count() const {
        return round_up(point_.count_feasible_neighbours(), accumulator_count);
    }
    // A random stream that depends only on the seed, the walk and the step. 'm' tags the stream.
    [[nodiscard]] Rng make_rng() const {
        return Rng(derive_seed(plan.seed, {walk_, 'm', block_->first_step + index_}));
    }
    // `count` as a fraction of the evaluated neighbours, feasible or not; NaN if there are none.
    [[nodiscard]] double to_fraction(double count) const {
        return count / static_cast<double>(point_.count_neighbours());
    }

    // The feasible neighbours' objectives in column-major order: m columns of get_padded_count()
    // values. The padding repeats the point itself, so it counts as neither better, worse nor
    // different. Requires count_changes() > 0.
    const double* get_columns() {
        if (!has_columns_) transpose_neighbours();
        return columns_.data();
    }
    const double* get_scaled_columns() { return get_columns() + m * get_padded_count(); }

    // The unscaled objectives of the feasible neighbours that no other neighbour dominates.
    Points get_front(const Context& context) {
        const Points neighbours = point_.get_feasible_neighbours();
        if (neighbours.count == 0) return neighbours;
        if (!has_front_) {
            const std::vector<std::uint32_t>& rows = filter_(neighbours, context);
            front_.resize(rows.size() * m);
            double* out = front_.data();
            for (const std::uint32_t row : rows) {
                for (std::size_t j = 0; j < m; ++j) *out++ = neighbours[row][j];
            }
            has_front_ = true;
        }
        return {front_, m};
    }

    const WalkPlan& plan;
    const ObjectiveScale& scale;
    // Per objective, in unscaled units: the threshold above which a change in a move's effect is an
    // interaction between moves (a link), and not rounding error or noise.
    const std::vector<LinkTolerance>& link_tolerances;
    const std::size_t m;

private:
    void transpose_neighbours() {
        columns_.resize(2 * m * get_padded_count());
        has_columns_ = true;
        dispatch([&](auto /*isa*/) {
            const std::size_t count = point_.count_feasible_neighbours();
            const std::size_t length = get_padded_count();
            const double* objectives = point_.get_objectives();
            const double* rows = objectives + m;
            double* unscaled = columns_.data();
            with_fixed_width(m, [&](auto fixed_m) {
                // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
                const std::size_t width = fixed_m > 0 ? fixed_m : m;
#pragma omp simd
                for (std::size_t i = 0; i < count; ++i) {
                    for (std::size_t j = 0; j < width; ++j)
                        unscaled[j * length + i] = rows[i * width + j];
                }
            });
            for (std::size_t j = 0; j < m; ++j) {
                double* column = unscaled + j * length;
                double* scaled = column + m * length;
                for (std::size_t i = count; i < length; ++i) column[i] = objectives[j];
#pragma omp simd
                for (std::size_t i = 0; i < length; ++i) scaled[i] = scale(column[i], j);
            }
        });
    }

    WalkPoint point_;
    const WalkBlock* block_ = nullptr;
    std::size_t index_ = 0;  // of the point in block_
    std::size_t walk_ = 0;
    std::vector<double> scaled_point_;
    std::vector<double> columns_;  // m unscaled columns, then m scaled ones
    std::vector<double> front_;
    NonDominated filter_;
    bool has_columns_ = false;
    bool has_front_ = false;
};

}  // namespace ela::detail
