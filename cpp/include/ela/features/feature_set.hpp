// FeatureSet, the result of `features`, and the metadata of a feature column.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"

namespace ela {

struct FeatureSet {
    std::vector<std::string> names;
    std::vector<double> values;      // one per name; NaN if undefined or too slow to compute
    std::uint64_t evaluations = 0;   // the calls of a black box's function, or what they would be
    std::vector<std::string> notes;  // which features are missing or estimated, and why
    // After an enumeration, the objectives of the Pareto set: row-major, in the user's signs.
    std::vector<double> front;

    void add_feature(std::string name, double value) {
        names.push_back(std::move(name));
        values.push_back(value);
    }
};

namespace detail {

// Bit flags for the papers that define a feature.
enum Source : std::uint8_t { no_paper = 0, liefooghe2020 = 1, cosson2022 = 2 };

// The family whose columns are selected by default only for a problem with outcomes.
inline constexpr const char* feasibility_family = "feasibility";
// The family whose columns are never selected by default.
inline constexpr const char* network_family = "network";

// A phrase for a note, given the least violation in a sample without feasible solutions.
inline std::string describe_least_violation(double violation) {
    return std::isinf(violation) ? "every evaluation failed"
                                 : concat_to_string("the least violation is ", violation);
}

// One feature that a sampling can compute. For a walk, its name has the form
// measure[_statistic[_aggregate]]_suffix, as in "fv_r1_avg_rws".
struct Column {
    std::string name;
    const char* measure;
    const char* family;
    unsigned sources;  // Source flags
    bool needs_neighbours;
    const char* description;     // of the measure
    const char* statistic = "";  // along the walk
    const char* aggregate = "";  // over the sub-problems of the decomposition family
    bool pools_walks = false;    // if so, it is selected by default only with several walks
};

}  // namespace detail
}  // namespace ela
