// The `path` family, which reads only a walk's points: the length of an adaptive walk, or the
// correlation between the objectives over the feasible points of a random walk.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/core/radix_sort.hpp"
#include "ela/features/measure.hpp"

namespace ela::detail {

class TrajectoryMeasures final : public Observer {
public:
    static MeasureFamily make_family() {
        return {
            "path",
            {{"f_cor", "mean Spearman correlation between two objectives over the walk's points",
              /*needs_neighbours=*/false},
             {"length", "steps until no sampled neighbour dominates the point"}},
            /*needs_ideal=*/false,
            add_columns,
            make_observer<TrajectoryMeasures>};
    }

    TrajectoryMeasures(const MeasureFamily& /*family*/, const NeighbourhoodView& view,
                       const RequestedMeasures& /*requested*/)
        : is_adaptive_(view.plan.is_adaptive) {}

    [[nodiscard]] std::vector<std::string> list_series_names() const override { return {}; }
    void measure_point(NeighbourhoodView& /*view*/, double* /*values*/,
                       const Context& /*context*/) override {}

    void summarise_walk(const WalkRecord& walk, double* features) override {
        features[0] = is_adaptive_
                          ? static_cast<double>(walk.path.size() - 1)
                          : compute_mean_spearman(walk.path.get_feasible_points(), walk.context);
    }

private:
    static void add_columns(const Column& measure, std::size_t /*m*/, bool is_adaptive,
                            std::vector<Column>& columns) {
        if (is_adaptive != (measure.name == "length")) return;
        columns.emplace_back(measure).sources =
            is_adaptive ? liefooghe2020 | cosson2022 : liefooghe2020;
    }

    // The mean over the pairs of the k non-constant objectives, in O(k) passes. If each objective's
    // centred ranks are normalised to a unit vector, the squared norm of their sum is k plus twice
    // the sum of all pairwise correlations.
    double compute_mean_spearman(Points path, const Context& context) {
        unit_rank_sum_.assign(path.count, 0);
        double varying_count = 0;
        for (std::size_t j = 0; j < path.m; ++j) {
            const double norm = compute_centred_ranks(path, j, context);
            if (norm == 0) continue;
            ++varying_count;
            for (std::size_t i = 0; i < path.count; ++i) unit_rank_sum_[i] += ranks_[i] / norm;
        }
        if (varying_count < 2) return not_a_number;
        double squared_norm = 0;
        for (const double value : unit_rank_sum_) squared_norm += value * value;
        return std::min(1.0,
                        (squared_norm - varying_count) / (varying_count * (varying_count - 1)));
    }

    // Sets ranks_ to twice the centred ranks of objective j, with mean ranks for ties, and returns
    // their Euclidean norm.
    double compute_centred_ranks(Points path, std::size_t j, const Context& context) {
        const RadixSorter::Item* order = sorter_(path.data + j, path.count, path.m, context);
        ranks_.resize(path.count);
        double squared_norm = 0;
        for (std::size_t first = 0, last = 0; first < path.count; first = last) {
            while (last < path.count && order[last].rank == first) ++last;
            const double rank = static_cast<double>(first + last) - static_cast<double>(path.count);
            for (std::size_t i = first; i < last; ++i) ranks_[order[i].index] = rank;
            squared_norm += rank * rank * static_cast<double>(last - first);
        }
        return std::sqrt(squared_norm);
    }

    bool is_adaptive_;
    RadixSorter sorter_;
    std::vector<double> ranks_;
    std::vector<double> unit_rank_sum_;
};

}  // namespace ela::detail
