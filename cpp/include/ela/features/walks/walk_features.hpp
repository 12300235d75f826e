// Reduces the measures along the walks of a sampling to features.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/features/walks/jackknife.hpp"
#include "ela/features/walks/walk_measurer.hpp"

namespace ela::detail {

// Measures every walk, and returns the value of each column: the mean over the walks that define
// it, summed in walk order so that it does not depend on the thread count. Unless `jackknife` is
// null, it also computes the replicates.
inline std::vector<double> compute_column_values(WalkMeasurer& measurer, Jackknife* jackknife) {
    struct alignas(64) ThreadState {
        SeriesStatistics statistics;
        WalkPath path;
    };
    const WalkPlan& plan = measurer.get_plan();
    const bool has_gaps = plan.has_headers || measurer.get_selection().has_custom_family;
    const bool omits_blocks = jackknife != nullptr && jackknife->is_single_walk();
    const bool omits_walks = jackknife != nullptr && !omits_blocks;
    std::vector<ThreadState> states(measurer.get_context().get_thread_count(),
                                    {{}, WalkPath(plan.m)});
    const auto summarise_walk = [&](std::size_t walk, std::size_t thread, const Context& context,
                                    double* summary) {
        ThreadState& state = states[thread];
        state.statistics.reset_series(measurer.get_series_names().size(), has_gaps);
        state.path.clear();
        const auto add_block = [&](const WalkBlock& block, const double* values) {
            state.statistics.add_rows(values, block.count);
            state.path.append_block(block);
            if (omits_blocks) jackknife->add_block(block, values);
        };
        measurer.measure_walk(walk, thread, context, add_block);
        measurer.summarise_walk(thread, state.statistics, state.path, context, summary);
        if (omits_blocks) jackknife->compute_block_replicates(state.path);
    };

    const std::size_t width = measurer.get_summary_width();
    constexpr std::size_t batch_size = 2048;
    std::vector<double> summaries(std::min(batch_size, plan.walk_count) * width);
    std::vector<NanMean> means(width);
    for (std::size_t first = 0; first < plan.walk_count; first += batch_size) {
        const std::size_t count = std::min(batch_size, plan.walk_count - first);
        parallel_for_outer_or_inner(
            measurer.get_context(), count, !measurer.calls_custom_measures(),
            [&](std::size_t row, std::size_t thread, const Context& inner_context) {
                summarise_walk(first + row, thread, inner_context, &summaries[row * width]);
            });
        for (std::size_t row = 0; row < count; ++row) {
            const double* summary = &summaries[row * width];
            for (std::size_t i = 0; i < width; ++i) means[i].add_value(summary[i]);
            if (omits_walks) jackknife->add_walk(first + row, summary);
        }
    }
    if (omits_walks) jackknife->compute_walk_replicates(means);
    std::vector<double> values(width);
    for (std::size_t i = 0; i < width; ++i) values[i] = means[i].get_mean();
    return measurer.combine_walks(std::move(values));
}

// The features that `sampling`, a random or an adaptive walk, selects.
inline FeatureSet compute_walk_features(const Problem& problem, const Sampling& sampling,
                                        std::uint64_t seed, const Context& context) {
    WalkMeasurer measurer(problem, sampling, seed, context);
    const WalkSelection& selection = measurer.get_selection();
    measurer.get_sample().prepare_scale(selection.needs_ideal, measurer.get_context());
    if (selection.needs_link_tolerances)
        measurer.get_sample().estimate_link_tolerances(measurer.get_context().to_serial());
    std::optional<Jackknife> jackknife;
    if (sampling.standard_errors) jackknife.emplace(measurer);

    const std::vector<double> values =
        compute_column_values(measurer, jackknife ? &*jackknife : nullptr);
    FeatureSet result;
    measurer.collect_evaluations_and_notes(result);
    std::vector<double> errors;
    if (jackknife) {
        measurer.disable_custom_measures();  // They do not depend on the scale.
        errors = jackknife->compute_standard_errors(
            values, [&] { return compute_column_values(measurer, nullptr); });
        if (auto note = jackknife->get_note()) result.notes.push_back(std::move(*note));
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!selection.selected[i]) continue;
        result.add_feature(selection.columns[i].name, values[i]);
        if (jackknife) result.add_feature(selection.columns[i].name + "_se", errors[i]);
    }
    return result;
}

}  // namespace ela::detail
