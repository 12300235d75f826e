// The `feasibility` family: how the feasible region lies around the points of a walk.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ela/features/measure.hpp"
#include "ela/spaces/listed_space.hpp"

namespace ela::detail {

class FeasibilityMeasures final : public PointObserver {
public:
    static MeasureFamily make_family() {
        return {
            feasibility_family,
            {{"feasible", "fraction of the neighbours that are feasible"},
             {"crossing", "fraction of the neighbours whose feasibility differs from the point's"}},
            /*needs_ideal=*/false,
            add_columns,
            make_observer<FeasibilityMeasures>};
    }

    FeasibilityMeasures(const MeasureFamily& family, const NeighbourhoodView& view,
                        const RequestedMeasures& requested)
        : PointObserver(family, requested),
          listed_space_(find_listed_space(view.plan.problem.space())) {}

    void measure_point(NeighbourhoodView& view, double* values,
                       const Context& /*context*/) override {
        const WalkPoint point = view.get_point();
        if (listed_space_ != nullptr) {
            // Only listed neighbours are evaluated, and the others are known to be infeasible.
            const std::size_t total = listed_space_->get_base_space().neighbourhood_size();
            values[feasible] =
                static_cast<double>(std::min(point.get_neighbourhood_size(), total)) /
                static_cast<double>(total);
            values[crossing] = 1 - values[feasible];
            return;
        }
        const std::size_t count = point.count_feasible_neighbours();
        values[feasible] = view.to_fraction(static_cast<double>(count));
        values[crossing] = view.to_fraction(
            static_cast<double>(point.is_feasible() ? point.count_neighbours() - count : count));
    }

private:
    static constexpr std::size_t feasible = 0, crossing = 1;  // indices of the measures

    static void add_columns(const Column& measure, std::size_t m, bool is_adaptive,
                            std::vector<Column>& columns) {
        const std::size_t first = columns.size();
        add_statistic_columns(measure, m, is_adaptive, columns);
        for (std::size_t i = first; i < columns.size(); ++i) columns[i].sources = no_paper;
    }

    const ListedSpace* listed_space_;
};

}  // namespace ela::detail
