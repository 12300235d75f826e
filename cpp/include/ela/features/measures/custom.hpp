// The `custom` family: the measures in Sampling::custom_measures.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ela/features/measure.hpp"
#include "ela/features/sampling.hpp"

namespace ela::detail {

class CustomMeasures final : public PointObserver {
public:
    // The family refers to the names in `measures`.
    static MeasureFamily make_family(const std::vector<CustomMeasure>& measures) {
        MeasureFamily family{"custom",
                             {},
                             /*needs_ideal=*/false,
                             add_statistic_columns,
                             make_observer<CustomMeasures>};
        for (const CustomMeasure& measure : measures)
            family.measures.push_back({measure.name.c_str(), ""});
        return family;
    }

    CustomMeasures(const MeasureFamily& family, const NeighbourhoodView& /*view*/,
                   const RequestedMeasures& requested)
        : PointObserver(family, requested), measure_count_(requested.size()) {}

    // Writes NaN. This runs on any thread, so measure_block calls the functions afterwards.
    void measure_point(NeighbourhoodView& /*view*/, double* values,
                       const Context& /*context*/) override {
        std::fill_n(values, measure_count_, not_a_number);
    }

    // Writes the measure at point i of `block`, if it is defined there, to values[i * stride].
    static void measure_block(const CustomMeasure& measure, const WalkBlock& block,
                              std::size_t walk, double* values, std::size_t stride) {
        std::vector<CustomMeasure::Input> inputs;
        inputs.reserve(block.count);
        for (std::size_t i = 0; i < block.count; ++i) {
            const WalkPoint point = block[i];
            if (!point.is_feasible() || point.count_feasible_neighbours() == 0) continue;
            inputs.push_back({walk, block.first_step + i, point.get_objectives(),
                              point.get_feasible_neighbours(), values + i * stride});
        }
        measure.measure_points(block.plan.problem, inputs);
    }

private:
    std::size_t measure_count_;
};

}  // namespace ela::detail
