// Estimates the tolerance that separates interactions between moves ("links") from the rounding
// errors and noise of one objective. d and d' are the changes that a move causes in the objective
// (its effects) before and after a step of a walk, and e = d' - d is its alteration.
//
// No number format is assumed, since values may be scaled or shifted after rounding. Errors are
// recognised by two properties. They affect a large fraction of all moves, so they form a cluster
// at the low end of the sorted |e|. And they do not persist: an error in d' enters two successive
// alterations of its move with opposite signs, so e has a lag-1 autocorrelation of -1/2, whereas
// that of an interaction is near 0.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "ela/features/tolerance/alteration_sample.hpp"

namespace ela::detail {

// An alteration is a link if |e| > absolute + relative * (|d| + |d'|), in unscaled units.
struct LinkTolerance {
    double absolute = 0;
    double relative = 1e-4;        // covers single-precision intermediate results
    bool is_undetermined = false;  // errors and links cannot be separated
};

class LinkToleranceEstimator {
public:
    LinkToleranceEstimator(const AlterationSample& sample, std::size_t objective,
                           std::size_t neighbourhood_size)
        : entries_(sample.entries),
          objective_(sample.objectives[objective]),
          neighbourhood_size_(static_cast<double>(neighbourhood_size)) {
        if (objective_.nonzero_effect_count == 0) return;
        mean_effect_ = objective_.effect_sum / static_cast<double>(objective_.nonzero_effect_count);
        mean_effect_ = std::min(mean_effect_, DBL_MAX);  // The sum can overflow.
        const double max_abs_value =
            std::max(std::abs(objective_.min_value), std::abs(objective_.max_value));
        epsilon_ = std::min(0x1p-39 * std::max(max_abs_value, mean_effect_), 1e-6 * mean_effect_);
        if (objective_.is_integer_valued()) epsilon_ = 0;
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            if (objective_.is_informative[i] == 0) continue;
            const double magnitude = std::abs(objective_.alterations[i]);
            if (magnitude > epsilon_) magnitudes_.push_back(magnitude);
            zero_count_ += magnitude > epsilon_ ? 0 : 1;
        }
        std::sort(magnitudes_.begin(), magnitudes_.end());
    }

    [[nodiscard]] LinkTolerance estimate_tolerance() const {
        const double noise_bound = compute_noise_bound();
        const std::optional<Cluster> cluster = find_error_cluster();
        if (noise_bound > 0)
            return make_tolerance(std::max(noise_bound, cluster ? cluster->bound : 0),
                                  max_noise_ratio);
        if (!cluster) return get_exact_tolerance();
        const LinkTolerance tolerance = make_tolerance(
            cluster->bound, cluster->has_zeros ? max_rounding_ratio : max_noise_ratio);
        if (!tolerance.is_undetermined || cluster->maximum <= max_rounding_ratio * mean_effect_)
            return tolerance;
        // Errors as large as the effects have the same statistics as a rugged function. Assume such
        // a function, unless the values are coarsely rounded non-integers or no repeated evaluation
        // has shown the objective to be deterministic.
        const bool is_coarse =
            !objective_.is_integer_valued() && cluster->maximum <= 1.01 * mean_effect_ &&
            cluster->has_one_magnitude && cluster->has_zeros &&
            cluster->count >= 0.1 * static_cast<double>(entries_.size()) &&
            objective_.max_value - objective_.min_value >= 2.5 * cluster->maximum;
        const bool is_unverified = objective_.repeat_differences.empty() && !cluster->has_zeros;
        return is_coarse || is_unverified ? tolerance : get_exact_tolerance();
    }

private:
    // The smallest non-zero values of |e|.
    struct Cluster {
        double count;
        double maximum;          // the largest |e| in the cluster
        double bound;            // the tolerance that covers the tail too
        bool has_one_magnitude;  // all are one rounding unit
        bool has_zeros;          // e = 0 is common, as under rounding and not under noise
    };

    // The greatest tolerance, relative to the mean |d|, at which links are still resolved.
    static constexpr double max_rounding_ratio = 0.5;
    static constexpr double max_noise_ratio = 0.1;
    // Rounding alters about a third of all effects, and noise all.
    static constexpr double min_error_fraction = 0.08;
    // A band of |e| from x to `band_ratio` * x includes the next multiple of a rounding unit.
    static constexpr double band_ratio = 2.2;
    static constexpr double min_error_correlation = 0.3;

    [[nodiscard]] LinkTolerance get_exact_tolerance() const {
        return objective_.is_integer_valued() ? LinkTolerance{0, 0} : LinkTolerance{epsilon_};
    }

    // The number of entries with lower < |e| <= upper.
    [[nodiscard]] double count_magnitudes(double lower, double upper) const {
        return static_cast<double>(std::upper_bound(magnitudes_.begin(), magnitudes_.end(), upper) -
                                   std::upper_bound(magnitudes_.begin(), magnitudes_.end(), lower));
    }

    // Six standard deviations of e, from repeated evaluations, with a margin if those are few.
    [[nodiscard]] double compute_noise_bound() const {
        double norm = 0;
        for (const double difference : objective_.repeat_differences) {
            if (std::abs(difference) > epsilon_) norm = std::hypot(norm, difference);
        }
        if (norm == 0) return 0;
        const auto count = static_cast<double>(objective_.repeat_differences.size());
        return 6 * norm * std::sqrt(2 / count) * (1 + 2 / count);
    }

    // The shortest prefix of `magnitudes_` that precedes a sparse band and has the properties of
    // errors.
    [[nodiscard]] std::optional<Cluster> find_error_cluster() const {
        const double total = zero_count_ + static_cast<double>(magnitudes_.size());
        std::size_t band_end = 0;
        double rejected_maximum = 0;
        for (std::size_t i = 0; i < magnitudes_.size(); ++i) {
            const auto count = static_cast<double>(i + 1);
            const double maximum = magnitudes_[i];
            if (maximum <= band_ratio * rejected_maximum) continue;
            if (i + 1 < magnitudes_.size() && magnitudes_[i + 1] <= 1.01 * maximum) continue;
            while (band_end < magnitudes_.size() && magnitudes_[band_end] <= band_ratio * maximum)
                ++band_end;
            if (static_cast<double>(band_end) - count > 0.15 * count) continue;
            const bool has_one_magnitude = maximum <= 1.25 * magnitudes_[0];
            Cluster cluster{count, maximum, (has_one_magnitude ? 1.45 : 4) * maximum,
                            has_one_magnitude, zero_count_ >= 0.1 * (count + zero_count_)};
            const bool is_dense = count >= min_error_fraction * total;
            if (is_dense ? has_error_distribution(cluster) && has_error_correlation(cluster)
                         : !compute_reversal(epsilon_, infinity, 1) && is_rounding_unit(cluster)) {
                extend_bound(cluster);
                return cluster;
            }
            if (is_dense) rejected_maximum = maximum;
        }
        return std::nullopt;
    }

    // A floating-point format has larger units at larger values, which may be rare in the sample.
    void extend_bound(Cluster& cluster) const {
        if (is_negligible(cluster, 1e-4)) cluster.bound = 16 * cluster.maximum;
        // A power of two indicates a binary format, whose next unit is twice as large.
        const bool is_binary = !objective_.is_integer_valued() &&
                               cluster.maximum == std::ldexp(1.0, std::ilogb(cluster.maximum));
        if (is_binary && is_negligible(cluster, 0.05))
            cluster.bound = std::max(cluster.bound, 2.9 * cluster.maximum);
        // The next unit is at most ten times the last, in a decimal format.
        double maximum = cluster.maximum;
        for (double band_upper = 1.01 * maximum;
             band_upper < std::min(10.5 * maximum, max_rounding_ratio * mean_effect_);) {
            const double lower = std::exchange(band_upper, band_upper * band_ratio);
            if (count_magnitudes(lower, band_upper) == 0) continue;
            const std::optional<double> reversal = compute_reversal(lower, band_upper, 8);
            const bool is_one_sided = compute_sign_agreement(lower, band_upper).value_or(0) >= 0.9;
            if (reversal ? *reversal < (is_one_sided ? 0.1 : min_error_correlation) : !is_one_sided)
                continue;
            maximum = *(std::upper_bound(magnitudes_.begin(), magnitudes_.end(), band_upper) - 1);
            cluster.bound = std::max(cluster.bound, 1.45 * maximum);
        }
    }

    // Rounding gives zeros and a few distinct magnitudes, and noise gives neither. A penalty that
    // is active at some steps gives zeros and many magnitudes.
    [[nodiscard]] bool has_error_distribution(const Cluster& cluster) const {
        if (!cluster.has_zeros) {
            const bool is_deterministic =
                !objective_.repeat_differences.empty() && compute_noise_bound() == 0;
            return (!objective_.is_integer_valued() && !is_deterministic) ||
                   is_negligible(cluster, 1e-4);
        }
        if (is_negligible(cluster, 1e-2)) return true;
        for (const double quantile : {0.2, 0.4, 0.6, 0.8}) {
            const double magnitude =
                magnitudes_[static_cast<std::size_t>(quantile * cluster.count)];
            if (count_magnitudes(0.99 * magnitude, 1.01 * magnitude) >= 0.25 * cluster.count)
                return true;
        }
        return false;
    }

    [[nodiscard]] bool is_negligible(const Cluster& cluster, double ratio) const {
        return cluster.maximum <= ratio * mean_effect_;
    }

    // Applies the strongest test that the sample has enough entries for.
    [[nodiscard]] bool has_error_correlation(const Cluster& cluster) const {
        const std::optional<double> agreement = compute_sign_agreement(epsilon_, cluster.maximum);
        if (agreement && *agreement < 0.1) return false;
        const bool is_one_sided = cluster.has_zeros && agreement.value_or(0) >= 0.9;
        if (const auto reversal = compute_reversal(epsilon_, cluster.maximum, 60))
            return *reversal >= (is_one_sided ? 0.1 : min_error_correlation);
        if (!agreement) return is_rounding_unit(cluster);
        if (is_one_sided || (cluster.has_one_magnitude && cluster.has_zeros)) return is_one_sided;
        return !objective_.is_integer_valued() && cluster.count >= 30 && *agreement >= 0.2;
    }

    // Minus the regression coefficient of a move's adjacent alterations on those with
    // `lower` < |e| <= `upper`: 1/2 for errors. It needs `min_count` adjacent pairs.
    [[nodiscard]] std::optional<double> compute_reversal(double lower, double upper,
                                                         std::size_t min_count) const {
        double products = 0;
        double squares = 0;
        std::size_t count = 0;
        const auto add_pair = [&](double alteration, double adjacent) {
            const double magnitude = std::abs(alteration);
            if (magnitude <= lower || magnitude > upper || std::abs(adjacent) > 3 * upper) return;
            products += (alteration / upper) * (adjacent / upper);
            squares += (alteration / upper) * (alteration / upper);
            ++count;
        };
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            if (entries_[i].previous == AlterationSample::no_index) continue;
            const double current = objective_.alterations[i];
            const double previous = objective_.alterations[entries_[i].previous];
            add_pair(current, previous);
            add_pair(previous, current);
        }
        if (count < min_count) return std::nullopt;
        return -products / squares;
    }

    // The mean product of the signs of two alterations at one step. Errors agree, since the error
    // of the step itself is in all of them. In bit strings, rounding errors of one unit always do.
    [[nodiscard]] std::optional<double> compute_sign_agreement(double lower, double upper) const {
        double products = 0;
        double pair_count = 0;
        double sign_sum = 0;
        double sign_count = 0;
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            if (i > 0 && entries_[i].step != entries_[i - 1].step) sign_sum = sign_count = 0;
            const double alteration = objective_.alterations[i];
            if (std::abs(alteration) <= lower || std::abs(alteration) > upper) continue;
            const double sign = std::copysign(1.0, alteration);
            products += sign * sign_sum;
            pair_count += sign_count;
            sign_sum += sign;
            ++sign_count;
        }
        if (pair_count < 15) return std::nullopt;
        return products / pair_count;
    }

    // Whether the cluster is one small non-integer unit, of which every effect is a multiple.
    [[nodiscard]] bool is_rounding_unit(const Cluster& cluster) const {
        if (objective_.is_integer_valued() || !cluster.has_one_magnitude ||
            !is_negligible(cluster, 0.05))
            return false;
        return std::all_of(
            objective_.effects.begin(), objective_.effects.end(), [&](double effect) {
                return std::abs(std::remainder(effect, cluster.maximum)) <= 1e-3 * cluster.maximum;
            });
    }

    // The tolerance is undetermined if `bound` exceeds `max_ratio` times the mean effect, or if
    // many |e| are just above `bound`: about as many links are then hidden below it.
    [[nodiscard]] LinkTolerance make_tolerance(double bound, double max_ratio) const {
        const double marginal_count = count_magnitudes(bound, 2 * bound);
        const bool has_many_marginal =
            marginal_count >= 5 && marginal_count > 0.25 * count_magnitudes(bound, infinity) &&
            marginal_count * neighbourhood_size_ >= 0.5 * static_cast<double>(entries_.size());
        LinkTolerance tolerance{std::max(bound, epsilon_)};
        tolerance.is_undetermined = has_many_marginal || bound > max_ratio * mean_effect_;
        return tolerance;
    }

    const std::vector<AlterationSample::Entry>& entries_;
    const AlterationSample::Objective& objective_;
    double neighbourhood_size_;
    double mean_effect_ = 0;          // of the non-zero |d|
    double epsilon_ = 0;              // the error of double-precision arithmetic
    std::vector<double> magnitudes_;  // the informative |e| above `epsilon_`, ascending
    double zero_count_ = 0;           // of the other informative entries
};

}  // namespace ela::detail
