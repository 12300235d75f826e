// Lists the feature columns of each kind of sampling, and selects columns by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/features/global_features.hpp"
#include "ela/features/measure_registry.hpp"
#include "ela/features/sampling.hpp"
#include "ela/io/ascii.hpp"

namespace ela::detail {

// Appends the columns of `family` for a kind of walk with m objectives. The suffixes _rws and _aws
// stand for random and adaptive walk sampling.
inline void append_family_columns(const MeasureFamily& family, Sampling::Kind kind, std::size_t m,
                                  std::vector<Column>& columns) {
    const bool is_adaptive = kind == Sampling::Kind::adaptive_walk;
    const std::size_t first = columns.size();
    for (const Measure& measure : family.measures) {
        const Column column{
            measure.name,       measure.name, family.name, no_paper, measure.needs_neighbours,
            measure.description};
        family.add_columns(column, m, is_adaptive, columns);
    }
    for (std::size_t i = first; i < columns.size(); ++i)
        columns[i].name += is_adaptive ? "_aws" : "_rws";
}

// All columns of a kind of sampling with m objectives, in output order.
inline std::vector<Column> list_columns(Sampling::Kind kind, std::size_t m) {
    std::vector<Column> columns;
    if (kind == Sampling::Kind::enumeration) {
        for (const GlobalFeature& feature : get_global_features()) {
            columns.push_back({feature.name, feature.name, feature.family, feature.sources, true,
                               feature.description});
        }
        return columns;
    }
    columns.reserve(170);
    for (const MeasureFamily& family : get_measure_families())
        append_family_columns(family, kind, m, columns);
    return columns;
}

// Selects the columns that a sampling without measures computes.
inline constexpr const char* default_selector = "all";

// Whether `selector` is, ignoring case, the column's name (with or without the walk's suffix), its
// measure, its family or one of its source papers.
inline bool is_matching_column(std::string_view selector, const Column& column,
                               Sampling::Kind kind) {
    const bool has_suffix = kind != Sampling::Kind::enumeration;
    const std::string_view name = column.name;
    return equals_ignore_case(selector, name) || equals_ignore_case(selector, column.measure) ||
           equals_ignore_case(selector, column.family) ||
           (has_suffix && equals_ignore_case(selector, name.substr(0, name.size() - 4))) ||
           (equals_ignore_case(selector, "liefooghe2020") &&
            (column.sources & liefooghe2020) != 0) ||
           (equals_ignore_case(selector, "cosson2022") && (column.sources & cosson2022) != 0);
}

inline const char* to_string(Sampling::Kind kind) {
    return kind == Sampling::Kind::enumeration   ? "enumeration"
           : kind == Sampling::Kind::random_walk ? "random walk"
                                                 : "adaptive walk";
}

// `statistic` is a Column's statistic or aggregate.
inline const char* describe_statistic(std::string_view statistic) {
    if (statistic == "avg") return "mean";
    if (statistic == "sd") return "standard deviation";
    if (statistic == "r1") return "lag-1 autocorrelation";
    if (statistic == "sk") return "skewness";
    if (statistic == "kr") return "excess kurtosis";
    return statistic == "p1" ? "linear trend" : "quadratic trend";
}

// Whether `selector` matches a column of this kind of sampling for m = 2, which has every column.
inline bool has_matching_column(Sampling::Kind kind, std::string_view selector) {
    if (equals_ignore_case(selector, default_selector)) return true;
    const std::vector<Column> columns = list_columns(kind, 2);
    return std::any_of(columns.begin(), columns.end(), [&](const Column& column) {
        return is_matching_column(selector, column, kind);
    });
}

// For each of `columns`, whether sampling.measures selects it. `has_outcomes` is that of the
// problem. Throws InputError for a selector that matches none.
inline std::vector<bool> select_columns(const Sampling& sampling,
                                        const std::vector<Column>& columns, bool has_outcomes) {
    std::vector<bool> selected(columns.size());
    const auto select_default_columns = [&] {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const std::string_view family = columns[i].family;
            if ((sampling.walks > 1 || !columns[i].pools_walks) && family != network_family &&
                (has_outcomes || family != feasibility_family))
                selected[i] = true;
        }
    };
    if (sampling.measures.empty()) select_default_columns();
    for (const std::string& selector : sampling.measures) {
        if (equals_ignore_case(selector, default_selector)) {
            select_default_columns();
            continue;
        }
        bool has_match = false;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (is_matching_column(selector, columns[i], sampling.kind))
                has_match = selected[i] = true;
        }
        if (has_match) continue;
        if (has_matching_column(sampling.kind, selector))
            throw_input_error("the feature '", selector, "' exists for two objectives only");
        std::string measure_names;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            if (i == 0 || columns[i].measure != columns[i - 1].measure)
                measure_names.append(columns[i].measure).append(", ");
        }
        throw_input_error("unknown measure '", selector, "' for the ", to_string(sampling.kind),
                          "; choose from ", measure_names,
                          "or a column, family or source of the catalogue");
    }
    return selected;
}

// The same for the built-in columns of `sampling` on `problem`.
inline std::vector<bool> select_columns(const Sampling& sampling, const Problem& problem) {
    return select_columns(sampling, list_columns(sampling.kind, problem.m()),
                          problem.has_outcomes());
}

struct Catalogue {
    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;
};

// The table that documents every feature column, one per row.
inline Catalogue build_catalogue() {
    Catalogue table{{"name", "meaning", "family", "source", "needs"}, {}};
    for (const auto kind : {Sampling::Kind::enumeration, Sampling::Kind::random_walk,
                            Sampling::Kind::adaptive_walk}) {
        for (const Column& column : list_columns(kind, 2)) {
            std::string description = column.description;
            if (*column.statistic != 0)
                description +=
                    concat_to_string(": ", describe_statistic(column.statistic), " along the walk");
            if (*column.aggregate != 0)
                description += concat_to_string("; ", describe_statistic(column.aggregate),
                                                " over the sub-problems");
            const char* sources[] = {"pyela", "liefooghe2020", "cosson2022",
                                     "liefooghe2020 cosson2022"};  // by Source flags
            std::string needs = to_string(kind);
            if (kind == Sampling::Kind::random_walk && column.needs_neighbours)
                needs += " with neighbours";
            if (column.pools_walks) needs = "several random walks";
            if (*column.aggregate == 'p') needs += ", m = 2";  // p1 and p2
            table.rows.push_back(
                {column.name, description, column.family, sources[column.sources], needs});
        }
    }
    return table;
}

}  // namespace ela::detail
