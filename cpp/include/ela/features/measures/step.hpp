// The `step` family: features of the changes d = f(y) − f(x) from each point x of a walk to each
// evaluated neighbour y, where both are feasible. They need no additional evaluations.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "ela/features/measures/cross_products.hpp"

namespace ela::detail {

class StepMeasures final : public Observer {
public:
    static MeasureFamily make_family() {
        return {"step",
                {{"step_cor",
                  "correlation between the objectives' changes from a point to a neighbour"},
                 {"step_rms",
                  "root mean square of those changes, times the size of the whole neighbourhood"}},
                /*needs_ideal=*/false,
                add_single_column,
                make_observer<StepMeasures>};
    }

    StepMeasures(const MeasureFamily& /*family*/, const NeighbourhoodView& view,
                 const RequestedMeasures& /*requested*/)
        : view_(view) {}

    // One unnamed series for each sum Σ d_a d_b over the neighbours of a point, and one for the
    // number of changes.
    [[nodiscard]] std::vector<std::string> list_series_names() const override {
        return std::vector<std::string>(count_products(view_.m) + 1);
    }

    void measure_point(NeighbourhoodView& view, double* values,
                       const Context& /*context*/) override {
        values[count_products(view.m)] = static_cast<double>(view.count_changes());
        if (view.count_changes() == 0) {
            std::fill_n(values, count_products(view.m), 0);
            return;
        }
        const double* columns = view.get_scaled_columns();
        dispatch([&](auto isa) {
            const std::size_t length = view.get_padded_count();
            const double* point = view.get_scaled_point();
            sum_products(
                isa, view.m, length,
                [=](auto j, auto i) { return columns[j * length + i] - point[j]; }, values);
        });
    }

    void summarise_walk(const WalkRecord& walk, double* features) override {
        const double change_count = walk.get_mean(count_products(view_.m));
        NanMean mean_square;
        for (std::size_t j = 0; j < view_.m; ++j)
            mean_square.add_value(walk.get_mean(get_product_index(j, j)) / change_count);
        features[0] = compute_mean_correlation(walk, view_.m);
        features[1] = std::sqrt(mean_square.get_mean()) * walk.path.get_mean_neighbourhood_size();
    }

private:
    const NeighbourhoodView& view_;
};

}  // namespace ela::detail
