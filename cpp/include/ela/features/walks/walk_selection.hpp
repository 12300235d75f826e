// The columns that a walk's sampling selects, and the measure families that compute them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "ela/features/catalogue.hpp"
#include "ela/features/measures/custom.hpp"

namespace ela::detail {

// Throws InputError if the columns of a custom measure could be mistaken for built-in ones.
inline void validate_custom_name(Sampling::Kind kind, const std::string& name) {
    if (!has_matching_column(kind, name) && !has_matching_column(kind, name + "_avg")) return;
    throw_input_error("the name of the custom measure '", name,
                      "' is taken by a built-in measure, feature or family; rename it");
}

// It refers to the sampling's custom measures.
class WalkSelection {
public:
    struct SelectedFamily {
        const MeasureFamily* family;
        RequestedMeasures requested;
        std::size_t first_column;
    };

    WalkSelection(const Sampling& sampling, const Problem& problem)
        : columns(list_columns(sampling.kind, problem.m())),
          custom_family_(CustomMeasures::make_family(sampling.custom_measures)) {
        append_family_columns(custom_family_, sampling.kind, problem.m(), columns);
        selected = select_columns(sampling, columns, problem.has_outcomes());

        std::size_t column = 0;
        for (const MeasureFamily& family : get_measure_families()) add_family(family, column);
        scales_by_neighbours = needs_neighbours || sampling.kind == Sampling::Kind::adaptive_walk;
        has_custom_family = add_family(custom_family_, column);
    }
    WalkSelection(const WalkSelection&) = delete;
    WalkSelection& operator=(const WalkSelection&) = delete;

    std::vector<Column> columns;           // all that this kind of walk has, then the custom ones
    std::vector<bool> selected;            // by column
    std::vector<SelectedFamily> families;  // those with a selected column
    bool has_custom_family = false;        // if so, it is the last
    bool needs_neighbours = false;
    // False if only custom measures read the neighbours, so that they change no other feature.
    bool scales_by_neighbours = false;
    bool needs_ideal = false;
    bool needs_link_tolerances = false;

private:
    // Advances `column` past the family's columns, and returns whether any of them is selected.
    bool add_family(const MeasureFamily& family, std::size_t& column) {
        SelectedFamily entry{&family, RequestedMeasures(family.measures.size()), column};
        RequestedMeasures& requested = entry.requested;
        for (std::size_t i = 0; i < family.measures.size(); ++i) {
            const Measure& measure = family.measures[i];
            // The columns of a measure are consecutive, and share the pointer to its name.
            for (; column < columns.size() && columns[column].measure == measure.name; ++column)
                requested[i] = requested[i] || selected[column];
            needs_neighbours = needs_neighbours || (requested[i] && measure.needs_neighbours);
        }
        if (std::count(requested.begin(), requested.end(), true) == 0) return false;
        needs_ideal = needs_ideal || family.needs_ideal;
        needs_link_tolerances = needs_link_tolerances || family.needs_link_tolerances;
        families.push_back(std::move(entry));
        return true;
    }

    MeasureFamily custom_family_;
};

}  // namespace ela::detail
