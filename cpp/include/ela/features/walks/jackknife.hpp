// Standard errors of walk features by the jackknife. The sample is divided into groups: blocks of
// consecutive points if it is a single walk, and otherwise sets of entire walks. A replicate is the
// value of every column without one group, and the replicates' spread gives the standard errors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/features/walks/walk_measurer.hpp"

namespace ela::detail {

class Jackknife {
public:
    // The measurer's sample must be prepared.
    explicit Jackknife(WalkMeasurer& measurer)
        : measurer_(measurer),
          plan_(measurer.get_plan()),
          point_count_(is_single_walk() ? count_points() : 0),
          group_count_(is_single_walk() ? std::min(max_block_count, point_count_)
                                        : std::min(max_walk_group_count, plan_.walk_count)) {
        if (is_single_walk()) {
            statistics_.resize(group_count_);
            for (SeriesStatistics& statistics : statistics_)
                statistics.reset_series(measurer.get_series_names().size(), /*has_gaps=*/true,
                                        /*uses_differences=*/true);
        } else {
            group_means_.assign(group_count_, std::vector<NanMean>(measurer.get_summary_width()));
        }
    }

    [[nodiscard]] bool is_single_walk() const { return plan_.walk_count == 1; }

    // For a single walk: adds the `values` of a block's series to each replicate.
    void add_block(const WalkBlock& block, const double* values) {
        const std::size_t series_count = measurer_.get_series_names().size();
        const std::vector<double> gap(series_count, not_a_number);
        for (std::size_t i = 0; i < block.count; ++i) {
            const std::size_t own_group = get_group(0, block.first_step + i);
            for (std::size_t group = 0; group < group_count_; ++group)
                statistics_[group].add_rows(
                    group == own_group ? gap.data() : values + i * series_count, 1);
        }
    }

    // For a single walk: computes the replicates, after all its blocks were added.
    void compute_block_replicates(const WalkPath& path) {
        for (std::size_t group = 0; group < group_count_; ++group) {
            measurer_.get_context().check_interrupt();
            std::vector<double> summary(measurer_.get_summary_width());
            measurer_.summarise_walk(
                0, statistics_[group],
                path.mask_steps(get_first_step(group), get_first_step(group + 1)),
                measurer_.get_context(), summary.data());
            replicates_.push_back(measurer_.combine_walks(std::move(summary)));
        }
    }

    // For several walks: adds the `summary` of one to its group.
    void add_walk(std::size_t walk, const double* summary) {
        for (NanMean& mean : group_means_[get_group(walk, 0)]) mean.add_value(*summary++);
    }

    // For several walks: computes the replicates, given the `means` of all their summaries.
    void compute_walk_replicates(const std::vector<NanMean>& means) {
        for (const std::vector<NanMean>& group_means : group_means_) {
            std::vector<double> summary(means.size());
            for (std::size_t i = 0; i < means.size(); ++i)
                summary[i] = means[i].get_mean_without(group_means[i]);
            replicates_.push_back(measurer_.combine_walks(std::move(summary)));
        }
    }

    // Returns the standard error of each column, whose `values` are given; NaN if a replicate is.
    //
    // The replicates share the scale of the entire sample. Where omitting a group would change it,
    // compute_values() is called under that scale, and its difference from `values` is added to the
    // replicate. So the errors include the scale's own variation. The scale is not restored.
    template <class ComputeValues>
    std::vector<double> compute_standard_errors(const std::vector<double>& values,
                                                const ComputeValues& compute_values) {
        std::vector<double> errors(values.size(), not_a_number);
        if (is_single_walk() && point_count_ < min_point_count) return errors;
        std::vector<std::vector<double>> rescaled = replicates_;
        for (auto& [group, scale] : list_changed_scales()) {
            measurer_.get_sample().set_scale(std::move(scale));
            const std::vector<double> changed = compute_values();
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (!std::isnan(changed[i])) rescaled[group][i] += changed[i] - values[i];
            }
        }
        const auto count = static_cast<double>(group_count_);
        for (std::size_t i = 0; i < values.size(); ++i) {
            double square_sum = sum_deviations(rescaled, i).squares;
            if (is_single_walk()) square_sum += estimate_block_covariance(i);
            if (!std::isnan(values[i])) errors[i] = std::sqrt(square_sum * (count - 1) / count);
        }
        return errors;
    }

    // A warning if the walk is too short for reliable errors.
    [[nodiscard]] std::optional<std::string> get_note() const {
        if (!is_single_walk() || point_count_ >= min_reliable_point_count) return std::nullopt;
        return concat_to_string(
            "the standard errors of a single walk of ", point_count_, " points are ",
            point_count_ < min_point_count ? "NaN" : "often too small",
            "; take several walks, or one with a length of at least ", min_reliable_point_count);
    }

private:
    static constexpr std::size_t max_block_count = 20;
    static constexpr std::size_t max_walk_group_count = 100;
    static constexpr std::size_t min_point_count = 10;
    static constexpr std::size_t min_reliable_point_count = 100;
    static constexpr double max_block_correlation = 0.9;

    // Sums over the replicates' deviations from their mean.
    struct DeviationSums {
        double squares = 0;
        double lagged_products = 0;  // of successive groups
    };

    static DeviationSums sum_deviations(const std::vector<std::vector<double>>& replicates,
                                        std::size_t column) {
        // Differences from the first replicate make the sums exactly 0 if all are equal.
        const double origin = replicates[0][column];
        double sum = 0;
        for (const std::vector<double>& replicate : replicates) sum += replicate[column] - origin;
        const double mean = sum / static_cast<double>(replicates.size());
        DeviationSums sums;
        double previous = 0;
        for (const std::vector<double>& replicate : replicates) {
            const double deviation = replicate[column] - origin - mean;
            sums.squares += deviation * deviation;
            sums.lagged_products += deviation * std::exchange(previous, deviation);
        }
        return sums;
    }

    // What the correlation between blocks adds to a column's sum of squared deviations. The blocks
    // are modelled as an AR(1) process, whose coefficient ρ multiplies the variance by
    // (1 + ρ) / (1 − ρ). The estimate of ρ from B blocks has a bias of −(1 + 4ρ) / B.
    [[nodiscard]] double estimate_block_covariance(std::size_t column) const {
        const DeviationSums sums = sum_deviations(replicates_, column);
        if (!(sums.squares > 0)) return 0;
        const double biased = sums.lagged_products / sums.squares;
        const double correlation =
            std::clamp(biased + (1 + 4 * biased) / static_cast<double>(group_count_), 0.0,
                       max_block_correlation);
        return sums.squares * 2 * correlation / (1 - correlation);
    }

    // Each group whose omission changes the scale, with the scale of the other groups.
    std::vector<std::pair<std::size_t, ObjectiveScale>> list_changed_scales() {
        const bool has_bounds = plan_.problem.bounds().has_value();
        if (has_bounds && !measurer_.get_selection().needs_ideal) return {};
        WalkSample& sample = measurer_.get_sample();
        std::vector<ObjectiveExtremes> extremes(group_count_, ObjectiveExtremes(plan_.m));
        for (std::size_t walk = 0; walk < plan_.walk_count; ++walk) {
            sample.scan_walk(walk, measurer_.get_context(), [&](const WalkBlock& block) {
                for (std::size_t i = 0; i < block.count; ++i)
                    extremes[get_group(walk, block.first_step + i)].add_points(
                        sample.get_scale_solutions(block[i]));
            });
        }
        std::vector<std::pair<std::size_t, ObjectiveScale>> scales;
        for (std::size_t group = 0; group < group_count_; ++group) {
            ObjectiveExtremes others(plan_.m);
            for (std::size_t other = 0; other < group_count_; ++other) {
                if (other != group) others.merge_extremes(extremes[other]);
            }
            bool is_changed = false;
            for (std::size_t j = 0; j < plan_.m; ++j) {
                is_changed = is_changed || extremes[group].get_best(j) > others.get_best(j) ||
                             (!has_bounds && extremes[group].get_worst(j) < others.get_worst(j));
            }
            if (is_changed) scales.emplace_back(group, ObjectiveScale(plan_.problem, &others));
        }
        return scales;
    }

    // Constraints can make the walk longer than planned, and a solution without neighbours shorter.
    std::size_t count_points() {
        if (!plan_.has_headers) return plan_.shape.length + 1;
        std::size_t count = 0;
        measurer_.get_sample().scan_walk(0, measurer_.get_context(),
                                         [&](const WalkBlock& block) { count += block.count; });
        return count;
    }

    [[nodiscard]] std::size_t get_group(std::size_t walk, std::size_t step) const {
        return is_single_walk() ? step * group_count_ / point_count_ : walk % group_count_;
    }
    [[nodiscard]] std::size_t get_first_step(std::size_t group) const {
        return (group * point_count_ + group_count_ - 1) / group_count_;
    }

    WalkMeasurer& measurer_;
    const WalkPlan& plan_;
    std::size_t point_count_;  // of a single walk
    std::size_t group_count_;
    std::vector<SeriesStatistics> statistics_;       // of a single walk without each group
    std::vector<std::vector<NanMean>> group_means_;  // of several walks' summaries, by group
    std::vector<std::vector<double>> replicates_;    // by group, then by column
};

}  // namespace ela::detail
