// The registry of the measure families for walks. To add one, append it; the order here is the
// order of the output columns.
#pragma once

#include <vector>

#include "ela/features/measures/decomposition.hpp"
#include "ela/features/measures/dominance.hpp"
#include "ela/features/measures/feasibility.hpp"
#include "ela/features/measures/hypervolume.hpp"
#include "ela/features/measures/interaction.hpp"
#include "ela/features/measures/pooled_steps.hpp"
#include "ela/features/measures/step.hpp"
#include "ela/features/measures/trajectory.hpp"

namespace ela::detail {

inline const std::vector<MeasureFamily>& get_measure_families() {
    static const std::vector<MeasureFamily> registry{
        DominanceMeasures::make_family(),     HypervolumeMeasures::make_family(),
        DecompositionMeasures::make_family(), TrajectoryMeasures::make_family(),
        StepMeasures::make_family(),          InteractionMeasures::make_family(),
        PooledStepMeasures::make_family(),    FeasibilityMeasures::make_family(),
    };
    return registry;
}

}  // namespace ela::detail
