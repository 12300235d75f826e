// The `decomposition` family: single-objective measures on μ Chebyshev sub-problems, aggregated
// over the sub-problems. Sub-problem i minimises max_j w_ij (z_j − f_j), where f is the scaled
// objective vector and z is the ideal point of the sample; z_j − f_j is called a gap here. The
// measures are NaN at an infeasible point, and use its feasible neighbours only.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/features/measure.hpp"
#include "ela/features/measures/subproblems.hpp"

namespace ela::detail {

class DecompositionMeasures final : public Observer {
public:
    static MeasureFamily make_family() {
        return {"decomposition",
                {{"fv", "Chebyshev value of the point", /*needs_neighbours=*/false},
                 {"fd",
                  "mean absolute difference between a neighbour's Chebyshev value and the point's"},
                 {"in", "fraction of the neighbours that improve the sub-problem"},
                 {"spd",
                  "widest span of sub-problems improved by one neighbour that improves this one"}},
                /*needs_ideal=*/true,
                add_columns,
                make_observer<DecompositionMeasures>};
    }

    DecompositionMeasures(const MeasureFamily& family, const NeighbourhoodView& view,
                          const RequestedMeasures& requested)
        : family_(family), requested_(requested), subproblems_(view.m), gaps_(view.m * tile_size) {}

    // Series `measure * mu + i` is that measure on sub-problem i.
    [[nodiscard]] std::vector<std::string> list_series_names() const override {
        std::vector<std::string> names(requested_.size() * mu);
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (requested_[i / mu])
                names[i] = family_.measures[i / mu].name + ("_" + std::to_string(i % mu));
        }
        return names;
    }

    void measure_point(NeighbourhoodView& view, double* values,
                       const Context& /*context*/) override {
        const std::size_t defined_count = view.count_changes() > 0         ? requested_.size() * mu
                                          : view.get_point().is_feasible() ? mu
                                                                           : 0;
        std::fill_n(values, defined_count, 0);
        std::fill(values + defined_count, values + requested_.size() * mu, not_a_number);
        if (defined_count == 0) return;
        compute_point_values(view, values);
        if (defined_count == mu || (!requested_[fd] && !requested_[in] && !requested_[spd])) return;
        const std::size_t padded_count = view.get_padded_count();
        const double* columns = view.get_scaled_columns();
        dispatch([&](auto isa) {
            for (std::size_t first = 0; first < padded_count; first += tile_size) {
                const std::size_t count = std::min(tile_size, padded_count - first);
                compare_tile(isa, view, columns + first, count, values);
                count_improvements(count, values);
            }
        });
        const auto change_count = static_cast<double>(view.count_changes());
        for (std::size_t i = fd * mu; i < spd * mu; ++i) values[i] /= change_count;
    }

    void summarise_walk(const WalkRecord& walk, double* features) override {
        const std::size_t aggregate_count =
            ChebyshevSubproblems::get_aggregate_count(subproblems_.m());
        for (std::size_t measure = 0; measure < requested_.size(); ++measure) {
            std::array<ChebyshevSubproblems::Row, statistic_names.size()> by_statistic{};
            for (std::size_t i = 0; requested_[measure] && i < mu; ++i) {
                const Statistics statistics = walk[measure * mu + i];
                for (std::size_t s = 0; s < statistics.size(); ++s)
                    by_statistic[s][i] = statistics[s];
            }
            for (const ChebyshevSubproblems::Row& row : by_statistic) {
                features = std::copy_n(ChebyshevSubproblems::aggregate_values(row).begin(),
                                       aggregate_count, features);
            }
        }
    }

private:
    // Indices of the measures; fv is 0.
    static constexpr std::size_t fd = 1, in = 2, spd = 3;
    static constexpr std::size_t mu = ChebyshevSubproblems::count;
    static constexpr std::size_t tile_size = 256;  // neighbours per tile, to fit the L1 cache

    static void add_columns(const Column& measure, std::size_t m, bool /*is_adaptive*/,
                            std::vector<Column>& columns) {
        for (const char* statistic : statistic_names) {
            for (std::size_t a = 0; a < ChebyshevSubproblems::get_aggregate_count(m); ++a) {
                Column& column = columns.emplace_back(measure);
                column.statistic = statistic;
                column.aggregate = ChebyshevSubproblems::aggregate_names[a];
                column.name.append("_").append(statistic).append("_").append(column.aggregate);
                column.sources = cosson2022;
            }
        }
    }

    // Whether the maximum over the m objectives omits objective j, which has this `weight`. Gaps
    // can be negative, because the jackknife omits solutions from the ideal point. So the point and
    // its neighbours, whose padding must equal the point, have to omit the same zero weights.
    static bool is_term_omitted(std::size_t j, std::size_t m, double weight) {
        return weight == 0 && j > 0 && j + 1 < m;
    }

    // Writes fv.
    void compute_point_values(const NeighbourhoodView& view, double* values) const {
        std::fill_n(values, mu, -infinity);
        for (std::size_t j = 0; j < view.m; ++j) {
            const double gap = view.scale.get_ideal_point()[j] - view.get_scaled_point()[j];
            for (std::size_t i = 0; i < mu; ++i) {
                const double weight = subproblems_.get_weights(i)[j];
                if (is_term_omitted(j, view.m, weight)) continue;
                values[i] = std::max(values[i], weight * gap);
            }
        }
    }

    // Adds a tile of `count` neighbours to the sums for fd, and sets improved_masks_.
    template <class Isa>
    void compare_tile(Isa isa, const NeighbourhoodView& view, const double* columns,
                      std::size_t count, double* values) {
        const std::size_t m = view.m;
        const std::size_t column_length = view.get_padded_count();
        double* gaps = gaps_.data();
        for (std::size_t j = 0; j < m; ++j) {
            const double ideal = view.scale.get_ideal_point()[j];
#pragma omp simd
            for (std::size_t y = 0; y < count; ++y)
                gaps[j * tile_size + y] = ideal - columns[j * column_length + y];
        }
        // By neighbour: the maximum weighted gap over the objectives before the last.
        alignas(64) std::array<double, tile_size> partial_max;
        alignas(64) std::array<double, tile_size> masks;  // bit masks, as sums of powers of two
        std::fill_n(masks.begin(), count, 0);
        for (std::size_t i = 0; i < mu; ++i) {
            const double* weights = subproblems_.get_weights(i);
            const double* prefix = gaps;
            double prefix_weight = weights[0];
            for (std::size_t j = 1; j + 1 < m; ++j) {
                const double weight = weights[j];
                if (is_term_omitted(j, m, weight)) continue;
#pragma omp simd
                for (std::size_t y = 0; y < count; ++y)
                    partial_max[y] =
                        select_max(prefix_weight * prefix[y], weight * gaps[j * tile_size + y]);
                prefix = partial_max.data();
                prefix_weight = 1;
            }
            const double last_weight = weights[m - 1];
            const double* last = gaps + (m - 1) * tile_size;
            const double point_value = values[i];
            // Ignore rounding errors, so that ties do not depend on the objectives' units.
            const double improvement_threshold = point_value - view.scale.get_resolution();
            const auto bit = static_cast<double>(1U << i);
            values[fd * mu + i] += sum_deterministically(isa, count, [&](auto y) {
                const double value = select_max(prefix_weight * prefix[y], last_weight * last[y]);
                masks[y] += value < improvement_threshold ? bit : 0.0;
                return std::abs(value - point_value);
            });
        }
#pragma omp simd
        for (std::size_t y = 0; y < count; ++y)
            improved_masks_[y] = static_cast<std::int32_t>(masks[y]);
    }

    // Updates the measures `in` and spd from improved_masks_.
    void count_improvements(std::size_t count, double* values) {
        // Padding to a multiple of 16 avoids a scalar remainder loop.
        const std::size_t padded_count = round_up(count, 16);
        std::fill(improved_masks_.begin() + count, improved_masks_.begin() + padded_count, 0);
        if (requested_[spd])
            subproblems_.compute_span_ranks(improved_masks_.data(), padded_count,
                                            span_ranks_.data());
        for (std::size_t i = 0; i < mu; ++i) {
            std::int32_t improving_count = 0;
            std::int32_t max_span_rank = 0;
            for (std::size_t y = 0; y < padded_count; ++y) {
                const std::int32_t all_ones_if_improved = -((improved_masks_[y] >> i) & 1);
                improving_count -= all_ones_if_improved;
                max_span_rank = std::max(max_span_rank, span_ranks_[y] & all_ones_if_improved);
            }
            values[in * mu + i] += improving_count;
            values[spd * mu + i] =
                std::max(values[spd * mu + i], subproblems_.get_span(max_span_rank));
        }
    }

    static double select_max(double a, double b) { return a > b ? a : b; }

    const MeasureFamily& family_;
    RequestedMeasures requested_;
    ChebyshevSubproblems subproblems_;
    std::vector<double> gaps_;  // of the current tile, one column per objective
    // For each neighbour in the tile, bit i is set if it improves sub-problem i.
    alignas(64) std::array<std::int32_t, tile_size> improved_masks_{};
    alignas(64) std::array<std::int32_t, tile_size> span_ranks_{};
};

}  // namespace ela::detail
