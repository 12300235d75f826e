// Computes quality indicators of a run's fronts against a reference front. All points here have
// their minimised objectives negated.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/algorithms/run/front_history.hpp"
#include "ela/algorithms/scoring/hypervolume_ratio.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/pareto/epsilon.hpp"
#include "ela/pareto/hypervolume.hpp"
#include "ela/pareto/igd_plus.hpp"

namespace ela {

enum class Indicator : std::uint8_t {
    epsilon,  // multiplicative
    epsilon_additive,
    hypervolume,
    hv_deviation,  // 1 − hypervolume / (hypervolume of the reference front)
    igd_plus,
    igd_plus_normalised,  // with each objective in units of its range in the reference front
};

namespace detail {

// In the order of the enumerators of Indicator.
inline std::vector<std::string> list_indicator_names() {
    return {"epsilon",      "epsilon_additive", "hypervolume",
            "hv_deviation", "igd_plus",         "igd_plus_normalised"};
}

// Lowers minima[j] to the smallest value of objective j in `points`.
inline void update_minima(Points points, std::vector<double>& minima) {
    if (points.count == 0) return;
    const BoundedPoints bounded(points);
    for (std::size_t j = 0; j < points.m; ++j) minima[j] = std::min(minima[j], bounded.get_min(j));
}

// Returns the range of each objective in a non-empty `front`. A constant objective gets its
// magnitude instead, or 1 if that is 0.
inline std::vector<double> compute_objective_units(Points front) {
    const BoundedPoints bounded(front);
    std::vector<double> units(front.m);
    for (std::size_t j = 0; j < front.m; ++j) {
        units[j] = bounded.get_max(j) - bounded.get_min(j);
        if (units[j] == 0) units[j] = std::abs(bounded.get_max(j));
        if (units[j] == 0) units[j] = 1;
    }
    return units;
}

inline std::vector<double> divide_columns(Points points, const std::vector<double>& divisors) {
    std::vector<double> values(points.count * points.m);
    for (std::size_t i = 0; i < points.count; ++i) {
        for (std::size_t j = 0; j < points.m; ++j)
            values[i * points.m + j] = points[i][j] / divisors[j];
    }
    return values;
}

// The reasons why some scores are estimates or NaN.
struct ScoreWarnings {
    bool has_estimate = false;
    bool has_non_positive_value = false;
    bool has_zero_reference_volume = false;
    bool has_infinite_epsilon = false;
    bool has_infinite_igd_plus = false;
    bool has_empty_reference = false;

    void merge_flags(const ScoreWarnings& other) {
        has_estimate |= other.has_estimate;
        has_non_positive_value |= other.has_non_positive_value;
        has_zero_reference_volume |= other.has_zero_reference_volume;
        has_infinite_epsilon |= other.has_infinite_epsilon;
        has_infinite_igd_plus |= other.has_infinite_igd_plus;
        has_empty_reference |= other.has_empty_reference;
    }

    [[nodiscard]] std::vector<std::string> format_notes() const {
        std::vector<std::string> notes;
        if (has_estimate)
            notes.emplace_back("the hypervolume of large fronts is estimated by sampling");
        if (has_non_positive_value)
            notes.emplace_back(
                "epsilon is NaN where a value is not positive; use epsilon_additive");
        if (has_zero_reference_volume)
            notes.emplace_back("hv_deviation is NaN: the reference front has no hypervolume");
        if (has_infinite_epsilon)
            notes.emplace_back("epsilon is infinite where a run had found no feasible solution");
        if (has_infinite_igd_plus)
            notes.emplace_back("IGD+ is infinite where a run had found no feasible solution");
        if (has_empty_reference) {
            notes.emplace_back(
                "no run found a feasible solution, so the reference front is empty and the "
                "indicators that need it are NaN");
        }
        return notes;
    }
};

// Scores histories against one reference front; several threads may use it at once. A hypervolume
// is exact if its predicted time is small compared with a run of `budget` evaluations. Otherwise it
// is estimated along random rays, which all histories share.
class HistoryScorer {
public:
    HistoryScorer(const Problem& problem, std::vector<Indicator> indicators, Points reference_front,
                  std::vector<double> reference_point, std::uint64_t budget, const Context& context)
        : problem_(problem),
          indicators_(std::move(indicators)),
          reference_front_(reference_front),
          reference_point_(std::move(reference_point)),
          max_exact_seconds_(std::clamp(50e-9 * static_cast<double>(budget), 0.005, 1.0)),
          is_reference_positive_(reference_front.count > 0 &&
                                 is_positive(BoundedPoints(reference_front))) {
        if (reference_front.count == 0) return;
        if (is_requested(Indicator::epsilon) || is_requested(Indicator::epsilon_additive))
            epsilon_.emplace(reference_front, context);
        if (is_requested(Indicator::igd_plus_normalised)) {
            objective_units_ = compute_objective_units(reference_front);
            normalised_reference_ = divide_columns(reference_front, objective_units_);
        }
        // The reference volume is computed only once, so its time limit is 50 times higher.
        if (is_requested(Indicator::hv_deviation) && is_exact_within_limit(reference_front, 50))
            reference_volume_ = hypervolume(reference_front, reference_point_.data(), context);
    }

    // Writes a row-major matrix of shape (checkpoints, indicators) to `scores`.
    ScoreWarnings score_history(const History& history, double* scores,
                                const Context& context) const {
        HistoryState state{history, context, {}, {}, {}, 0};
        const std::size_t width = indicators_.size();
        history.for_each_front([&](std::size_t checkpoint, const Rows& rows, bool has_changed) {
            double* front_scores = scores + checkpoint * width;
            if (!has_changed && checkpoint > 0) {
                std::copy_n(front_scores - width, width, front_scores);
                return;
            }
            if (rows.size() > 50) context.check_interrupt();
            const std::vector<double> values = select_rows(history.get_points(), rows);
            score_front(state, rows, Points(values, history.m), front_scores);
        });
        return state.warnings;
    }

private:
    using Rows = std::vector<std::uint32_t>;

    // The state that is carried from one front of a history to the next.
    struct HistoryState {
        const History& history;
        const Context& context;
        ScoreWarnings warnings;
        HypervolumeCalculator calculator;
        // How far each ray runs inside the region that the history's rows below next_row dominate.
        std::unique_ptr<HypervolumeRatioEstimator::RayLengths> ray_lengths;
        std::uint32_t next_row;
    };

    [[nodiscard]] bool is_requested(Indicator indicator) const {
        return std::find(indicators_.begin(), indicators_.end(), indicator) != indicators_.end();
    }

    [[nodiscard]] bool is_exact_within_limit(Points points, double limit_factor = 1) const {
        return points.m <= 3 || estimate_hypervolume_seconds(points.count, points.m) <=
                                    limit_factor * max_exact_seconds_;
    }

    // Whether all values are positive in the problem's original signs.
    [[nodiscard]] bool is_positive(const BoundedPoints& points) const {
        std::uint64_t minimise_mask = 0;
        for (std::size_t j = 0; j < problem_.m(); ++j)
            minimise_mask |= std::uint64_t{problem_.get_sign(j) < 0} << j;
        return points.has_signs(minimise_mask);
    }

    // `points` holds the history's `rows`. Writes one score per indicator.
    void score_front(HistoryState& state, const Rows& rows, Points points, double* scores) const {
        const auto [volume, deviation] = compute_volume_and_deviation(state, rows, points);
        std::optional<BoundedPoints> bounded;
        if (points.count > 0) bounded.emplace(points);
        for (const Indicator indicator : indicators_) {
            double& value = *scores++ = not_a_number;
            if (indicator == Indicator::hypervolume) {
                value = volume;
            } else if (reference_front_.count == 0) {
                state.warnings.has_empty_reference = true;
            } else if (indicator == Indicator::hv_deviation) {
                if (std::isfinite(deviation)) value = deviation;
                state.warnings.has_zero_reference_volume |= !std::isfinite(deviation);
            } else if (indicator == Indicator::igd_plus ||
                       indicator == Indicator::igd_plus_normalised) {
                value = score_igd_plus(points, indicator, state.context);
                state.warnings.has_infinite_igd_plus |= points.count == 0;
            } else if (!bounded) {
                value = infinity;
                state.warnings.has_infinite_epsilon = true;
            } else if (epsilon_ && indicator == Indicator::epsilon_additive) {
                value =
                    epsilon_->compute_epsilon(*bounded, /*multiplicative=*/false, state.context);
            } else if (epsilon_ && is_reference_positive_ && is_positive(*bounded)) {
                value = epsilon_->compute_epsilon(*bounded, /*multiplicative=*/true, state.context);
            } else {
                state.warnings.has_non_positive_value = true;
            }
        }
    }

    [[nodiscard]] double score_igd_plus(Points points, Indicator indicator,
                                        const Context& context) const {
        if (points.count == 0) return infinity;
        if (indicator == Indicator::igd_plus)
            return ela::compute_igd_plus(points, reference_front_, context);
        const std::vector<double> normalised = divide_columns(points, objective_units_);
        return ela::compute_igd_plus({normalised, points.m}, {normalised_reference_, points.m},
                                     context);
    }

    // Returns the indicators hypervolume and hv_deviation. One that is not requested may be NaN.
    std::pair<double, double> compute_volume_and_deviation(HistoryState& state, const Rows& rows,
                                                           Points points) const {
        const bool needs_volume = is_requested(Indicator::hypervolume);
        const bool needs_deviation =
            is_requested(Indicator::hv_deviation) && reference_front_.count > 0;
        const bool is_exact = points.count == 0 || ((needs_volume || reference_volume_) &&
                                                    is_exact_within_limit(points));
        double volume = points.count == 0 ? 0 : not_a_number;
        if (is_exact && points.count > 0)
            volume = state.calculator(points, reference_point_.data(), state.context);
        if (is_exact && reference_volume_)
            return {volume, (*reference_volume_ - volume) / *reference_volume_};
        if (!needs_deviation && (is_exact || !needs_volume)) return {volume, not_a_number};

        state.warnings.has_estimate = true;
        const HypervolumeRatioEstimator& estimator = get_estimator(state.context);
        if (!(estimator.get_reference_volume() > 0)) {
            if (needs_volume && !is_exact) {
                volume = HypervolumeRatioEstimator(points, reference_point_, state.context)
                             .get_reference_volume();
            }
            return {volume, not_a_number};
        }
        // In a cumulative history the rays only get longer, so only the new rows are processed.
        if (!state.ray_lengths || !state.history.is_cumulative) {
            state.ray_lengths = std::make_unique<HypervolumeRatioEstimator::RayLengths>();
            state.next_row = 0;
        }
        const auto first_new = static_cast<std::size_t>(
            std::lower_bound(rows.begin(), rows.end(), state.next_row) - rows.begin());
        estimator.extend_rays(*state.ray_lengths,
                              {points[first_new], points.count - first_new, points.m},
                              state.context);
        if (!rows.empty()) state.next_row = rows.back() + 1;
        const double ratio = estimator.compute_ratio(*state.ray_lengths);
        return {is_exact ? volume : ratio * estimator.get_reference_volume(), 1 - ratio};
    }

    // Builds the estimator on first use. Threads that wait for it can still be interrupted.
    const HypervolumeRatioEstimator& get_estimator(const Context& context) const {
        std::unique_lock<std::timed_mutex> lock(estimator_mutex_, std::defer_lock);
        while (!lock.try_lock_for(std::chrono::milliseconds(20))) context.check_interrupt();
        return estimator_ ? *estimator_
                          : estimator_.emplace(reference_front_, reference_point_, context);
    }

    const Problem& problem_;
    std::vector<Indicator> indicators_;
    Points reference_front_;
    std::vector<double> reference_point_;
    double max_exact_seconds_;
    bool is_reference_positive_;
    std::optional<EpsilonReference> epsilon_;
    std::vector<double> objective_units_;
    std::vector<double> normalised_reference_;
    std::optional<double> reference_volume_;  // set only if it is exact
    mutable std::timed_mutex estimator_mutex_;
    mutable std::optional<HypervolumeRatioEstimator> estimator_;
};

}  // namespace detail

// Returns the default reference point of the hypervolume. If `problem` has bounds, that is the
// worst bound of each objective. Otherwise it is the worst value in `front` and `worst` (m values,
// such as Portfolio::worst), lowered by a tenth of its distance from the best value in `front`. It
// is NaN if there are neither bounds nor finite values.
inline std::vector<double> compute_reference_point(const Problem& problem, Points front,
                                                   std::vector<double> worst) {
    detail::update_minima(front, worst);
    for (std::size_t j = 0; j < problem.m(); ++j) {
        if (const auto& bounds = problem.bounds()) {
            worst[j] = problem.get_sign(j) > 0 ? bounds->lower[j] : -bounds->upper[j];
            continue;
        }
        if (!std::isfinite(worst[j])) {
            worst[j] = detail::not_a_number;
            continue;
        }
        double best = worst[j];
        for (std::size_t i = 0; i < front.count; ++i) best = std::max(best, front[i][j]);
        const double lowered = worst[j] - (best - worst[j]) / 10;
        // A constant objective gets a margin from its magnitude instead.
        worst[j] = lowered < worst[j] ? lowered : worst[j] - std::max(1.0, std::abs(worst[j])) / 10;
    }
    return worst;
}

}  // namespace ela
