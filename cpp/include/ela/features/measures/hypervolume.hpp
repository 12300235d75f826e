// The `indicator` family: hypervolumes of a point and of its neighbours, on scaled objectives and
// with the origin as the reference point. They use only feasible solutions, and are otherwise NaN.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "ela/features/measure.hpp"
#include "ela/pareto/hypervolume.hpp"
#include "ela/pareto/hypervolume/estimate.hpp"

namespace ela::detail {

class HypervolumeMeasures final : public PointObserver {
public:
    static MeasureFamily make_family() {
        return {
            "indicator",
            {{"hv", "hypervolume of the point", /*needs_neighbours=*/false},
             {"hvd", "mean absolute difference between a neighbour's hypervolume and the point's"},
             {"nhv", "hypervolume of the neighbours together"}},
            /*needs_ideal=*/false,
            add_statistic_columns,
            make_observer<HypervolumeMeasures>};
    }

    HypervolumeMeasures(const MeasureFamily& family, const NeighbourhoodView& view,
                        const RequestedMeasures& requested)
        : PointObserver(family, requested),
          origin_(view.m),
          // In a space that is not regular, any neighbourhood can be larger than the estimate.
          max_exact_count_(view.plan.is_regular ? view.plan.shape.neighbour_count
                                                : WalkPlan::max_neighbourhood_values) {
        // For m <= 5, the exact hypervolume never costs much more than evaluating the neighbours.
        while (view.m > 5 && max_exact_count_ > 1 &&
               estimate_hypervolume_seconds(max_exact_count_, view.m) > max_seconds_per_point) {
            max_exact_count_ = max_exact_count_ * 9 / 10;
        }
    }

    void measure_point(NeighbourhoodView& view, double* values, const Context& context) override {
        double point_volume = view.get_point().is_feasible() ? 1 : not_a_number;
        for (std::size_t j = 0; j < view.m; ++j) point_volume *= view.get_scaled_point()[j];
        values[hv] = point_volume;
        if (is_requested(hvd)) values[hvd] = compute_mean_difference(view, point_volume);
        if (is_requested(nhv)) values[nhv] = compute_neighbourhood_volume(view, context);
    }

    [[nodiscard]] std::string get_note() const override {
        if (!has_estimated_) return {};
        return concat_to_string(
            "nhv is estimated from ", sample_count, " random samples wherever more than ",
            max_exact_count_, " neighbours are non-dominated: its exact cost is exponential in m");
    }

private:
    static constexpr std::size_t hv = 0, hvd = 1, nhv = 2;  // indices of the measures
    static constexpr double max_seconds_per_point = 2e-3;
    static constexpr std::size_t sample_count = 10000;

    double compute_mean_difference(NeighbourhoodView& view, double point_volume) {
        if (view.count_changes() == 0) return not_a_number;
        volumes_.resize(view.get_padded_count());
        const double* columns = view.get_scaled_columns();
        const double sum = dispatch([&](auto isa) {
            const std::size_t length = view.get_padded_count();
            double* volumes = volumes_.data();
            std::copy_n(columns, length, volumes);
            for (std::size_t j = 1; j < view.m; ++j) {
#pragma omp simd
                for (std::size_t i = 0; i < length; ++i) volumes[i] *= columns[j * length + i];
            }
            return sum_deterministically(
                isa, length, [&](auto i) { return std::abs(volumes[i] - point_volume); });
        });
        return sum / static_cast<double>(view.count_changes());
    }

    double compute_neighbourhood_volume(NeighbourhoodView& view, const Context& context) {
        if (view.get_point().count_feasible_neighbours() == 0) return not_a_number;
        view.scale.scale_points(view.get_front(context), scaled_front_);
        const Points front(scaled_front_, view.m);
        if (front.count <= max_exact_count_)
            return hypervolume_calculator_(front, origin_.data(), context);
        has_estimated_ = true;
        Rng rng = view.make_rng();
        return estimate_hypervolume(front, origin_.data(), sample_count, rng, context);
    }

    std::vector<double> origin_;
    std::vector<double> volumes_;
    std::vector<double> scaled_front_;
    HypervolumeCalculator hypervolume_calculator_;
    std::size_t max_exact_count_;  // nhv is estimated for a front of more neighbours
    bool has_estimated_ = false;
};

}  // namespace ela::detail
