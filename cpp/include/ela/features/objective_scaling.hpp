// Maps each maximised objective to [0, 1], so that features do not depend on units.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail {

// The worst and best value of each objective over the feasible solutions of a sample.
class ObjectiveExtremes {
public:
    explicit ObjectiveExtremes(std::size_t m) : worst_(m, infinity), best_(m, -infinity) {}

    void add_points(Points points) {
        // A walk without neighbours adds one point at a time.
        if (points.count == 1) {
            for (std::size_t j = 0; j < points.m; ++j) extend_range(j, points[0][j], points[0][j]);
            return;
        }
        const BoundedPoints bounded(points);
        for (std::size_t j = 0; j < points.m; ++j)
            extend_range(j, bounded.get_min(j), bounded.get_max(j));
    }

    void merge_extremes(const ObjectiveExtremes& other) {
        for (std::size_t j = 0; j < worst_.size(); ++j)
            extend_range(j, other.get_worst(j), other.get_best(j));
    }

    [[nodiscard]] bool empty() const { return worst_[0] > best_[0]; }
    [[nodiscard]] double get_worst(std::size_t j) const { return worst_[j]; }
    [[nodiscard]] double get_best(std::size_t j) const { return best_[j]; }

private:
    void extend_range(std::size_t j, double low, double high) {
        // Writes are rare, so the objects of different threads can share a cache line.
        if (low < worst_[j]) worst_[j] = low;
        if (high > best_[j]) best_[j] = high;
    }

    std::vector<double> worst_;
    std::vector<double> best_;
};

// Merges the `extremes` of all threads into the first, and returns that.
inline const ObjectiveExtremes& merge_thread_extremes(std::vector<ObjectiveExtremes>& extremes) {
    for (std::size_t thread = 1; thread < extremes.size(); ++thread)
        extremes[0].merge_extremes(extremes[thread]);
    return extremes[0];
}

inline ObjectiveExtremes compute_extremes(Points points, const Context& context) {
    std::vector<ObjectiveExtremes> extremes(context.get_thread_count(),
                                            ObjectiveExtremes(points.m));
    parallel_for_blocks(context, points.count, 1 << 17,
                        [&](std::size_t first, std::size_t last, std::size_t thread) {
                            extremes[thread].add_points({points[first], last - first, points.m});
                        });
    return merge_thread_extremes(extremes);
}

// An affine map per objective, which takes its worst value to 0 and its best value to 1.
class ObjectiveScale {
public:
    ObjectiveScale() = default;

    // Scales by the problem's bounds if it has them, and otherwise by the sample's `extremes`,
    // which may be null only if it has bounds. Throws InputError if the extremes violate the
    // bounds.
    ObjectiveScale(const Problem& problem, const ObjectiveExtremes* extremes) {
        const auto& bounds = problem.bounds();
        if (extremes != nullptr && extremes->empty()) {
            // Without a feasible solution, there is no value to scale.
            for (std::size_t j = 0; j < problem.m(); ++j) add_objective(0, 0);
            ideal_.assign(problem.m(), 1);
            return;
        }
        for (std::size_t j = 0; j < problem.m(); ++j) {
            if (bounds) {
                const double signed_lower = problem.get_sign(j) * bounds->lower[j];
                const double signed_upper = problem.get_sign(j) * bounds->upper[j];
                add_objective(std::min(signed_lower, signed_upper),
                              std::max(signed_lower, signed_upper));
            } else {
                add_objective(extremes->get_worst(j), extremes->get_best(j));
            }
            if (extremes == nullptr) continue;
            for (const double value : {extremes->get_worst(j), extremes->get_best(j)}) {
                if (bounds && std::abs((*this)(value, j) - 0.5) > 0.5 + 1e-9) {
                    throw_input_error("objective ", j, " took the value ",
                                      problem.get_sign(j) * value, ", outside its bounds ",
                                      bounds->lower[j], " to ", bounds->upper[j]);
                }
            }
            ideal_.push_back((*this)(extremes->get_best(j), j));
        }
    }

    // Scales a `value` of objective j.
    double operator()(double value, std::size_t j) const {
        return (value - origin_[j]) * factor_[j] + offset_[j];
    }

    // The factor that scales a difference between two values of objective j.
    [[nodiscard]] double get_factor(std::size_t j) const { return factor_[j]; }

    // `scaled` may be the storage of `points`.
    void scale_points(Points points, std::vector<double>& scaled) const {
        scaled.resize(points.count * points.m);
        for (std::size_t i = 0; i < points.count; ++i) {
            for (std::size_t j = 0; j < points.m; ++j)
                scaled[i * points.m + j] = (*this)(points[i][j], j);
        }
    }

    // The best scaled value of each objective in the sample; empty if `extremes` was null.
    [[nodiscard]] const std::vector<double>& get_ideal_point() const { return ideal_; }

    // Scaled values closer than this may differ only by rounding errors in the objectives.
    [[nodiscard]] double get_resolution() const { return resolution_; }

private:
    void add_objective(double worst, double best) {
        if (!std::isfinite(best - worst))
            throw_input_error("objective ", origin_.size(),
                              " spans more than the range of a double");
        // A constant objective becomes 1, which leaves the hypervolume of the others unchanged.
        const bool is_constant = best - worst < std::numeric_limits<double>::min();
        origin_.push_back(worst);
        factor_.push_back(is_constant ? 0 : 1 / (best - worst));
        offset_.push_back(is_constant ? 1 : 0);
        const double magnitude = std::max(std::abs(worst), std::abs(best)) * factor_.back();
        resolution_ = std::max(resolution_, 0x1p-49 * magnitude);
    }

    std::vector<double> origin_;
    std::vector<double> factor_;
    std::vector<double> offset_;
    std::vector<double> ideal_;
    double resolution_ = 0;
};

}  // namespace ela::detail
