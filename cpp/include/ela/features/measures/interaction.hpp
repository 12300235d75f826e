// The `link` family: interactions between moves. The effect d of a move is the change that it
// causes in an objective, and its alteration is e = d' − d, where d' is the effect after one step
// of the walk. Only moves evaluated both before and after the step are used, so this needs no
// additional evaluations. An alteration within the objective's LinkTolerance counts as 0. Under
// constraints, both points and both neighbours must be feasible.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ela/features/measures/cross_products.hpp"
#include "ela/features/walks/move_keys.hpp"

namespace ela::detail {

class InteractionMeasures final : public Observer {
public:
    static MeasureFamily make_family() {
        return {"link",
                {{"link_count", "number of other moves whose effect one step alters"},
                 {"link_drift",
                  "squared alteration of the moves' effects by one step, relative to the effects, "
                  "times the size of the whole neighbourhood"},
                 {"link_cor", "correlation between the objectives' alterations"}},
                /*needs_ideal=*/false,
                add_single_column,
                make_observer<InteractionMeasures>,
                /*needs_link_tolerances=*/true};
    }

    InteractionMeasures(const MeasureFamily& /*family*/, const NeighbourhoodView& view,
                        const RequestedMeasures& /*requested*/)
        : view_(view),
          effects_offset_(count_products(view.m)),
          compared_count_offset_(effects_offset_ + view.m),
          altered_count_offset_(compared_count_offset_ + 1) {}

    // Unnamed series, in order: the sums of products Σ e_a e_b; Σ (d² + d'²) for each objective;
    // the number of moves compared; and the number of moves altered in any objective.
    [[nodiscard]] std::vector<std::string> list_series_names() const override {
        return std::vector<std::string>(altered_count_offset_ + 1);
    }

    void measure_point(NeighbourhoodView& view, double* values,
                       const Context& /*context*/) override {
        std::fill_n(values, altered_count_offset_ + 1, 0);
        const std::optional<WalkPoint> previous = view.find_feasible_predecessor();
        if (!previous || view.count_changes() == 0) return;
        const std::size_t count = collect_effects(view, *previous);
        values[compared_count_offset_] = static_cast<double>(count);
        dispatch([&](auto isa) {
            sum_alterations(isa, view, round_up(count, accumulator_count), values);
        });
    }

    void summarise_walk(const WalkRecord& walk, double* features) override {
        if (find_undetermined_objective() < view_.m) {
            std::fill_n(features, 3, not_a_number);
            return;
        }
        const double neighbourhood_size = walk.path.get_mean_neighbourhood_size();
        NanMean drift;
        for (std::size_t j = 0; j < view_.m; ++j)
            drift.add_value(walk.get_mean(get_product_index(j, j)) /
                            walk.get_mean(effects_offset_ + j));
        features[0] = walk.get_mean(altered_count_offset_) / walk.get_mean(compared_count_offset_) *
                      (neighbourhood_size - 1);
        features[1] = drift.get_mean() * neighbourhood_size;
        features[2] = compute_mean_correlation(walk, view_.m);
    }

    [[nodiscard]] std::string get_note() const override {
        const std::size_t objective = find_undetermined_objective();
        if (objective == view_.m) return {};
        const char* suffix = view_.plan.is_adaptive ? "aws" : "rws";
        return concat_to_string(
            "link_count_", suffix, ", link_drift_", suffix, " and link_cor_", suffix,
            " are NaN: interactions between moves cannot be distinguished from noise or "
            "rounding in objective ",
            objective + 1, " of ", view_.m);
    }

private:
    // The first objective whose links cannot be separated from errors, or m if there is none.
    [[nodiscard]] std::size_t find_undetermined_objective() const {
        std::size_t j = 0;
        while (j < view_.m && !view_.link_tolerances[j].is_undetermined) ++j;
        return j;
    }

    // Fills effects_before_ and effects_after_, one zero-padded column per objective, and returns
    // the number of moves.
    std::size_t collect_effects(const NeighbourhoodView& view, WalkPoint previous) {
        const std::size_t length = view.get_padded_count();
        effects_before_.resize(view.m * length);
        effects_after_.resize(view.m * length);
        is_altered_.resize(length);
        const double* earlier = previous.get_objectives();
        const double* later = view.get_point().get_objectives();
        std::size_t count = 0;
        for_each_shared_move(
            view.plan, previous, view.get_point(),
            [&](std::size_t /*key*/, const double* earlier_neighbour,
                const double* later_neighbour) {
                for (std::size_t j = 0; j < view.m; ++j) {
                    effects_before_[j * length + count] = earlier_neighbour[j] - earlier[j];
                    effects_after_[j * length + count] = later_neighbour[j] - later[j];
                }
                ++count;
            });
        for (std::size_t j = 0; j < view.m; ++j) {
            for (std::size_t i = count; i % accumulator_count != 0; ++i)
                effects_before_[j * length + i] = effects_after_[j * length + i] = 0;
        }
        return count;
    }

    // Writes the series other than the number compared. It overwrites effects_after_ with the
    // scaled alterations.
    template <class Isa>
    void sum_alterations(Isa isa, const NeighbourhoodView& view, std::size_t count,
                         double* values) {
        const std::size_t length = view.get_padded_count();
        double* is_altered = is_altered_.data();
        std::fill_n(is_altered, count, 0);
        for (std::size_t j = 0; j < view.m; ++j) {
            const double factor = view.scale.get_factor(j);
            const double absolute = view.link_tolerances[j].absolute * factor;
            const double relative = view.link_tolerances[j].relative;
            const double* before = &effects_before_[j * length];
            double* after = &effects_after_[j * length];
            values[effects_offset_ + j] = sum_deterministically(isa, count, [&](auto i) {
                const double scaled_before = before[i] * factor;
                const double scaled_after = after[i] * factor;
                const bool is_link =
                    std::abs(scaled_after - scaled_before) >
                    absolute + relative * (std::abs(scaled_before) + std::abs(scaled_after));
                after[i] = is_link ? scaled_after - scaled_before : 0.0;
                is_altered[i] = is_link ? 1.0 : is_altered[i];
                return scaled_before * scaled_before + scaled_after * scaled_after;
            });
        }
        values[altered_count_offset_] =
            sum_deterministically(isa, count, [&](auto i) { return is_altered[i]; });
        const double* alterations = effects_after_.data();
        sum_products(
            isa, view.m, count, [=](auto j, auto i) { return alterations[j * length + i]; },
            values);
    }

    const NeighbourhoodView& view_;
    std::size_t effects_offset_;
    std::size_t compared_count_offset_;
    std::size_t altered_count_offset_;
    std::vector<double> effects_before_;
    std::vector<double> effects_after_;
    std::vector<double> is_altered_;
};

}  // namespace ela::detail
