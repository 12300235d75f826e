// The interface of the measures that are taken along walks.
//
// A measure, such as the fraction of dominating neighbours, yields a value at each point of a walk;
// the values along the walk form a series. Statistics of the series become feature columns; they
// skip the points at which a measure is undefined, and so NaN. A MeasureFamily groups measures that
// share computations, and its Observer performs them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ela/features/deterministic_sum.hpp"
#include "ela/features/feature_set.hpp"
#include "ela/features/running_statistics.hpp"
#include "ela/features/walks/neighbourhood_view.hpp"

namespace ela::detail {

struct Measure {
    const char* name;
    const char* description;
    bool needs_neighbours = true;
};

// The points of one walk, without their neighbours.
class WalkPath {
public:
    explicit WalkPath(std::size_t m) : m_(m) {}

    void clear() {
        objectives_.clear();
        is_feasible_.clear();
        neighbourhood_sizes_.clear();
        point_count_ = neighbourhood_size_sum_ = omitted_size_count_ = 0;
    }

    void append_block(const WalkBlock& block) {
        point_count_ += block.count;
        for (std::size_t i = 0; i < block.count; ++i) {
            const WalkPoint point = block[i];
            neighbourhood_size_sum_ += point.get_neighbourhood_size();
            if (!block.plan.is_regular)
                neighbourhood_sizes_.push_back(point.get_neighbourhood_size());
            if (block.plan.has_headers) is_feasible_.push_back(point.is_feasible());
            if (!point.is_feasible()) continue;
            objectives_.insert(objectives_.end(), point.get_objectives(),
                               point.get_objectives() + m_);
        }
    }

    // A copy in which the steps in [first, last) count as infeasible, and so are not measured.
    [[nodiscard]] WalkPath mask_steps(std::size_t first, std::size_t last) const {
        WalkPath masked(m_);
        masked.point_count_ = point_count_;
        masked.neighbourhood_size_sum_ = neighbourhood_size_sum_;
        const double* objectives = objectives_.data();
        for (std::size_t step = 0; step < point_count_; ++step) {
            const bool is_masked = first <= step && step < last;
            masked.is_feasible_.push_back(is_feasible(step) && !is_masked);
            if (masked.is_feasible_.back())
                masked.objectives_.insert(masked.objectives_.end(), objectives, objectives + m_);
            if (is_feasible(step)) objectives += m_;
            if (!is_masked || neighbourhood_sizes_.empty()) continue;
            masked.neighbourhood_size_sum_ -= neighbourhood_sizes_[step];
            ++masked.omitted_size_count_;
        }
        return masked;
    }

    [[nodiscard]] std::size_t size() const { return point_count_; }
    [[nodiscard]] bool is_feasible(std::size_t step) const {
        return is_feasible_.empty() || is_feasible_[step];
    }
    // The unscaled, maximised objectives of the feasible points, in order.
    [[nodiscard]] Points get_feasible_points() const { return {objectives_, m_}; }
    [[nodiscard]] double get_mean_neighbourhood_size() const {
        return static_cast<double>(neighbourhood_size_sum_) /
               static_cast<double>(point_count_ - omitted_size_count_);
    }

private:
    std::size_t m_;
    std::vector<double> objectives_;
    std::vector<bool> is_feasible_;  // by step; may be empty if all are
    std::size_t point_count_ = 0;
    std::vector<std::size_t> neighbourhood_sizes_;  // by step; empty if the space is regular
    std::size_t neighbourhood_size_sum_ = 0;
    std::size_t omitted_size_count_ = 0;  // masked steps that are not in that sum
};

// The results of one completed walk. Series indices are relative to the observer's first series.
struct WalkRecord {
    const SeriesStatistics& statistics;  // of the series of all observers
    std::size_t first_series;
    const WalkPath& path;
    const Context& context;

    Statistics operator[](std::size_t series) const { return statistics[first_series + series]; }
    [[nodiscard]] double get_mean(std::size_t series) const {
        return statistics.get_mean(first_series + series);
    }
};

// Computes the measures of one family. Each thread has a separate object.
class Observer {
public:
    virtual ~Observer() = default;

    // One name per value that measure_point writes. A series with an empty name is omitted from the
    // walk's table.
    [[nodiscard]] virtual std::vector<std::string> list_series_names() const = 0;

    // Writes one value per series for the current point of `view`. The values of measures that
    // were not requested may be left unwritten.
    virtual void measure_point(NeighbourhoodView& view, double* values, const Context& context) = 0;

    // Writes one value per column of the family, in order. They are averaged over the walks.
    virtual void summarise_walk(const WalkRecord& walk, double* features) = 0;

    // If this is not 0, the family pools all walks: summarise_walk writes this many sums instead of
    // columns, and combine_walks computes the columns from the sums' means over the walks.
    [[nodiscard]] virtual std::size_t get_pooled_sum_count() const { return 0; }
    virtual void combine_walks(const double* /*means*/, double* /*features*/) const {}

    // A warning about the values so far, such as that one is an estimate; empty if there is none.
    [[nodiscard]] virtual std::string get_note() const { return {}; }
};

// For each measure of a family, whether any of its columns is selected.
using RequestedMeasures = std::vector<bool>;

struct MeasureFamily {
    const char* name;
    std::vector<Measure> measures;
    bool needs_ideal;  // whether it reads the ideal point, the sample's best values
    // Appends a measure's columns. `measure` is a template with the measure's name and description.
    void (*add_columns)(const Column& measure, std::size_t m, bool is_adaptive,
                        std::vector<Column>& columns);
    std::unique_ptr<Observer> (*make_observer)(const MeasureFamily& family,
                                               const NeighbourhoodView& view,
                                               const RequestedMeasures& requested);
    bool needs_link_tolerances = false;
};

// An implementation of MeasureFamily::make_observer.
template <class ConcreteObserver>
std::unique_ptr<Observer> make_observer(const MeasureFamily& family, const NeighbourhoodView& view,
                                        const RequestedMeasures& requested) {
    return std::make_unique<ConcreteObserver>(family, view, requested);
}

// An implementation of MeasureFamily::add_columns: one column, named after the measure.
inline void add_single_column(const Column& measure, std::size_t /*m*/, bool /*is_adaptive*/,
                              std::vector<Column>& columns) {
    columns.push_back(measure);
}

// An implementation of MeasureFamily::add_columns: one column per statistic. cosson2022 uses all
// five; liefooghe2020 uses the mean and, for random walks, the autocorrelation.
inline void add_statistic_columns(const Column& measure, std::size_t /*m*/, bool is_adaptive,
                                  std::vector<Column>& columns) {
    for (const char* statistic : statistic_names) {
        Column& column = columns.emplace_back(measure);
        const std::string_view name = statistic;
        column.name.append("_").append(name);
        column.statistic = statistic;
        column.sources = name == "avg" || (name == "r1" && !is_adaptive)
                             ? liefooghe2020 | cosson2022
                             : cosson2022;
    }
}

// The base class for a family with one series per measure, summarised by the five statistics.
class PointObserver : public Observer {
public:
    PointObserver(const MeasureFamily& family, const RequestedMeasures& requested)
        : family_(family), requested_(requested) {}

    [[nodiscard]] std::vector<std::string> list_series_names() const final {
        std::vector<std::string> names(requested_.size());
        for (std::size_t i = 0; i < names.size(); ++i)
            names[i] = requested_[i] ? family_.measures[i].name : "";
        return names;
    }

    void summarise_walk(const WalkRecord& walk, double* features) final {
        for (std::size_t i = 0; i < requested_.size(); ++i) {
            for (const double statistic : walk[i]) *features++ = statistic;
        }
    }

protected:
    [[nodiscard]] bool is_requested(std::size_t measure) const { return requested_[measure]; }

private:
    const MeasureFamily& family_;
    RequestedMeasures requested_;
};

}  // namespace ela::detail
