// The `relief` family: compares the changes d of the objectives at each step of random walks with
// the objectives' variance over the walks' random starts. It reads no neighbours and pools all
// walks, so many walks of one step are the most informative for a given budget. It uses the
// feasible starts, and the steps between feasible points.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "ela/features/measures/cross_products.hpp"

namespace ela::detail {

class PooledStepMeasures final : public Observer {
public:
    static MeasureFamily make_family() {
        return {"relief",
                {{"relief_cor", "correlation between objectives, over random solutions and steps",
                  /*needs_neighbours=*/false},
                 {"relief_order",
                  "ruggedness, as the number of variables that interact: 1 for a linear function",
                  /*needs_neighbours=*/false},
                 {"relief_flat", "fraction of the steps that leave an objective unchanged",
                  /*needs_neighbours=*/false},
                 {"relief_even", "how alike in size the other steps are: 1 if all are equal",
                  /*needs_neighbours=*/false}},
                /*needs_ideal=*/true,
                add_columns,
                make_observer<PooledStepMeasures>};
    }

    PooledStepMeasures(const MeasureFamily& /*family*/, const NeighbourhoodView& view,
                       const RequestedMeasures& /*requested*/)
        : view_(view),
          m_(view.m),
          start_products_offset_(count_products(m_)),
          starts_offset_(2 * start_products_offset_),
          magnitudes_offset_(starts_offset_ + m_),
          change_counts_offset_(magnitudes_offset_ + m_),
          start_count_offset_(change_counts_offset_ + m_),
          step_count_offset_(start_count_offset_ + 1),
          change_(m_) {}

    [[nodiscard]] std::vector<std::string> list_series_names() const override { return {}; }
    void measure_point(NeighbourhoodView& /*view*/, double* /*values*/,
                       const Context& /*context*/) override {}

    // The sums of one walk, in order: the products d_a d_b over its steps; the products of the
    // start's objectives; m values each of the start's objectives, Σ |d| and the number of d ≠ 0;
    // and the numbers of starts and of steps. The sums of an infeasible start are NaN.
    [[nodiscard]] std::size_t get_pooled_sum_count() const override {
        return step_count_offset_ + 1;
    }

    void summarise_walk(const WalkRecord& walk, double* sums) override {
        const ObjectiveScale& scale = view_.scale;
        const Points points = walk.path.get_feasible_points();
        const bool has_start = walk.path.is_feasible(0);
        std::fill_n(sums, get_pooled_sum_count(), 0);
        sums[start_count_offset_] = has_start ? 1 : 0;
        // Relative to the ideal point: a large offset would cause cancellation in the variance.
        for (std::size_t j = 0; j < m_; ++j) {
            sums[starts_offset_ + j] =
                has_start ? scale(points[0][j], j) - scale.get_ideal_point()[j] : not_a_number;
        }
        add_products(sums + starts_offset_, sums + start_products_offset_);
        std::size_t row = 0;  // of `points`
        for (std::size_t step = 1; step < walk.path.size(); ++step) {
            if (!walk.path.is_feasible(step - 1)) continue;
            ++row;
            if (walk.path.is_feasible(step)) add_step(points[row - 1], points[row], sums);
        }
    }

    void combine_walks(const double* means, double* features) const override {
        const double start_count =
            std::nearbyint(means[start_count_offset_] * static_cast<double>(view_.plan.walk_count));
        const double step_count = means[step_count_offset_];
        const auto get_product = [&](std::size_t a, std::size_t b) {
            return means[get_product_index(a, b)];
        };
        const auto compute_covariance = [&](std::size_t a, std::size_t b) {
            const double raw = means[start_products_offset_ + get_product_index(a, b)];
            const double centred = raw - means[starts_offset_ + a] * means[starts_offset_ + b];
            return std::abs(centred) > 1e-12 * std::abs(raw)
                       ? centred * start_count / (start_count - 1)
                       : 0;
        };
        NanMean correlation;
        correlation.add_value(compute_mean_correlation(get_product, m_));
        correlation.add_value(compute_mean_correlation(compute_covariance, m_));
        const double factor = compute_order_factor(view_.plan.problem.space());
        NanMean log_order;
        NanMean flat_fraction;
        NanMean evenness;
        for (std::size_t j = 0; j < m_; ++j) {
            if (get_product(j, j) > 0 && compute_covariance(j, j) > 0)
                log_order.add_value(portable_log(factor * get_product(j, j) /
                                                 (4 * step_count * compute_covariance(j, j))));
            flat_fraction.add_value(1 - means[change_counts_offset_ + j] / step_count);
            evenness.add_value(means[magnitudes_offset_ + j] /
                               std::sqrt(get_product(j, j) * means[change_counts_offset_ + j]));
        }
        features[0] = correlation.get_mean();
        features[1] =
            std::isnan(log_order.get_mean()) ? not_a_number : portable_exp(log_order.get_mean());
        features[2] = flat_fraction.get_mean();
        features[3] = evenness.get_mean();
    }

private:
    static void add_columns(const Column& measure, std::size_t /*m*/, bool is_adaptive,
                            std::vector<Column>& columns) {
        if (!is_adaptive) columns.emplace_back(measure).pools_walks = true;
    }

    void add_step(const double* earlier, const double* later, double* sums) {
        for (std::size_t j = 0; j < m_; ++j) {
            const double change = (later[j] - earlier[j]) * view_.scale.get_factor(j);
            change_[j] = std::abs(change) > 1024 * view_.scale.get_resolution() ? change : 0;
            sums[magnitudes_offset_ + j] += std::abs(change_[j]);
            sums[change_counts_offset_ + j] += change_[j] != 0 ? 1 : 0;
        }
        add_products(change_.data(), sums);
        ++sums[step_count_offset_];
    }

    void add_products(const double* values, double* sums) const {
        for (std::size_t a = 0; a < m_; ++a) {
            for (std::size_t b = 0; b <= a; ++b)
                sums[get_product_index(a, b)] += values[a] * values[b];
        }
    }

    const NeighbourhoodView& view_;
    std::size_t m_;
    std::size_t start_products_offset_;
    std::size_t starts_offset_;
    std::size_t magnitudes_offset_;
    std::size_t change_counts_offset_;
    std::size_t start_count_offset_;
    std::size_t step_count_offset_;
    std::vector<double> change_;
};

}  // namespace ela::detail
