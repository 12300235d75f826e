// The empirical attainment function of several runs in two objectives: the fraction of the runs
// whose front weakly dominates a point. Both sweeps go by descending x, and maintain each run's
// largest y so far. Their time is linear in the size of the output, apart from searches and ties.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/hierarchical_bit_set.hpp"

namespace ela {

// A rectangle in which two attainment functions differ by a constant. It includes its upper edges
// only, and its lower edges may be at -infinity.
struct AttainmentRectangle {
    double x_low, y_low, x_high, y_high;
    double difference;
};

namespace detail {

inline constexpr std::size_t max_surface_point_count = 50'000'000;
inline constexpr std::size_t max_attainment_rectangle_count = 25'000'000;

// The points that raise their run's largest y, by descending x.
struct RunImprovements {
    Buffer<double> xs, ys;
    Buffer<std::uint32_t> runs;

    RunImprovements(const std::vector<Points>& fronts, const Context& context) {
        std::size_t count = 0;
        for (const Points& front : fronts) {
            if (front.m != 2)
                throw_input_error("attainment functions need 2 objectives, got ", front.m);
            count += front.count;
        }
        validate_shape({nullptr, std::max(count, fronts.size()), 2});
        Buffer<double> values(2 * count);
        Buffer<std::uint32_t> point_runs(count);
        count = 0;
        for (std::uint32_t run = 0; run < fronts.size(); ++run) {
            // Omitting what the point with the largest sum dominates shortens the sort of a sample.
            double pivot_x = -infinity;
            double pivot_y = -infinity;
            for (std::size_t row = 0; row < fronts[run].count; ++row) {
                // Adding zero converts -0 to 0, so results do not depend on the order of the rows.
                const double x = values[2 * count] = fronts[run][row][0] + 0.0;
                const double y = values[2 * count + 1] = fronts[run][row][1] + 0.0;
                point_runs[count] = run;
                count += static_cast<std::size_t>(x > pivot_x) | (y > pivot_y);
                if (x + y > pivot_x + pivot_y) pivot_x = x, pivot_y = y;
            }
        }
        RadixSorter sorter;
        const RadixSorter::Item* order = sorter(values.data(), count, 2, context);
        std::vector<double> largest_ys(fronts.size(), -infinity);
        xs.resize(count), ys.resize(count), runs.resize(count);
        std::size_t retained_count = 0;
        while (count-- > 0) {
            const std::size_t row = order[count].index;
            const std::uint32_t run = runs[retained_count] = point_runs[row];
            const double y = ys[retained_count] = values[2 * row + 1];
            xs[retained_count] = values[2 * row];
            retained_count += y > largest_ys[run];
            largest_ys[run] = std::max(largest_ys[run], y);
        }
        xs.resize(retained_count), ys.resize(retained_count), runs.resize(retained_count);
    }
};

// Appends a point with no larger x and no smaller y than the last, keeping `surface` non-dominated.
// Returns the number of points added.
inline std::size_t extend_surface(std::vector<double>& surface, double x, double y) {
    if (!surface.empty() && (surface.back() == y || surface[surface.size() - 2] == x)) {
        surface.back() = y;
        return 0;
    }
    surface.push_back(x);
    surface.push_back(y);
    return 1;
}

// The difference between two attainment functions at the sweep's x, as a step function of y. It has
// a horizontal band below each run's largest y, and one above them all.
class AttainmentBands {
public:
    // Differences are stored as multiples of 1 / `denominator`, so they are exact.
    AttainmentBands(std::size_t run_count, double denominator)
        : bands_(run_count, {-infinity, infinity, 0}), denominator_(denominator) {
        bands_.push_back({infinity, infinity, 0});
    }

    // Adds `weight` between `old_y` and `y`, to which a run's largest y rises at `x`.
    void raise_run(double x, double old_y, double y, std::int64_t weight) {
        std::size_t i =
            find_partition_point(bands_.size(), [&](auto k) { return bands_[k].y_high <= old_y; }) -
            1;
        close_band(bands_[i], x, i > 0 ? bands_[i - 1].y_high : -infinity, old_y);
        for (double y_low = old_y;; y_low = bands_[i++].y_high) {
            const Band& next = bands_[i + 1];
            const double y_high = std::min(next.y_high, y);
            close_band(next, x, y_low, y_high);
            bands_[i] = {y_high, x, next.numerator + weight};
            if (y_high == y) break;
        }
    }

    std::vector<AttainmentRectangle> close_all_bands() {
        for (std::size_t i = 0; i < bands_.size(); ++i)
            close_band(bands_[i], -infinity, i > 0 ? bands_[i - 1].y_high : -infinity,
                       bands_[i].y_high);
        return std::move(rectangles_);
    }

private:
    // Among bands with an equal `y_high`, only the first has a height and a valid `numerator`.
    struct Band {
        double y_high, x_high;
        std::int64_t numerator;
    };

    void close_band(const Band& band, double x_low, double y_low, double y_high) {
        if (band.numerator == 0 || y_low == y_high || x_low == band.x_high) return;
        if (rectangles_.size() == max_attainment_rectangle_count)
            throw_input_error("the attainment differences have more than ",
                              max_attainment_rectangle_count,
                              " rectangles; round the objectives, or use fewer runs");
        rectangles_.push_back({x_low, y_low, band.x_high, y_high,
                               static_cast<double>(band.numerator) / denominator_});
    }

    std::vector<Band> bands_;  // by ascending `y_high`
    std::vector<AttainmentRectangle> rectangles_;
    double denominator_;
};

}  // namespace detail

// Returns, for each k in `levels`, the non-dominated points among those that at least k of `fronts`
// weakly dominate: row-major, by descending first objective. `levels` must ascend strictly, from 1
// to at most `fronts.size()`. There are two objectives, both maximised, and values must be finite.
// `context` gives the interrupt callback. Throws InputError above 50 million points in all.
inline std::vector<std::vector<double>> compute_attainment_surfaces(
    const std::vector<Points>& fronts, const std::vector<std::size_t>& levels,
    const Context& context = {}) {
    if (levels.empty()) return {};
    if (levels.front() < 1 || levels.back() > fronts.size() ||
        std::adjacent_find(levels.begin(), levels.end(), std::greater_equal<>()) != levels.end())
        detail::throw_input_error("levels must ascend strictly from 1 to at most ", fronts.size());
    const detail::RunImprovements improvements(fronts, context);
    const std::size_t count = improvements.ys.size();
    // A y is identified by its position in descending order. Run r starts at position count + r.
    detail::RadixSorter sorter;
    const detail::RadixSorter::Item* order = sorter(improvements.ys.data(), count, 1, context);
    detail::Buffer<std::uint32_t> positions(count);
    detail::Buffer<double> sorted_ys(count);
    for (std::uint32_t position = 0; position < count; ++position) {
        const std::uint32_t row = order[count - 1 - position].index;
        positions[row] = position;
        sorted_ys[position] = improvements.ys[row];
    }
    std::vector<std::size_t> run_positions(fronts.size());
    std::iota(run_positions.begin(), run_positions.end(), count);
    detail::HierarchicalBitSet current_positions;
    current_positions.reset(count + fronts.size());
    for (const std::size_t position : run_positions) current_positions.insert(position);
    // The surface of level k is at the k-th smallest of `current_positions`.
    std::vector<std::size_t> level_positions = levels;
    for (std::size_t& position : level_positions) position += count - 1;

    std::vector<std::vector<double>> surfaces(levels.size());
    std::size_t point_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
        if (i % 1024 == 1023) context.check_interrupt();
        const std::size_t position = positions[i];
        const std::size_t old_position =
            std::exchange(run_positions[improvements.runs[i]], position);
        current_positions.erase(old_position);
        current_positions.insert(position);
        // Each level that the run overtakes moves to the next larger y.
        for (std::size_t k = detail::find_partition_point(
                 levels.size(), [&](auto level) { return level_positions[level] < position; });
             k < levels.size() && level_positions[k] <= old_position; ++k) {
            level_positions[k] = current_positions.find_predecessor(level_positions[k]);
            if (level_positions[k] < count)
                point_count += detail::extend_surface(surfaces[k], improvements.xs[i],
                                                      sorted_ys[level_positions[k]]);
        }
        if (point_count > detail::max_surface_point_count)
            detail::throw_input_error("the attainment surfaces have more than ",
                                      detail::max_surface_point_count,
                                      " points; use fewer percentiles");
    }
    return surfaces;
}

// Returns disjoint rectangles that cover the points at which the attainment function of `first`,
// less that of `second`, is not zero. There are two objectives, both maximised, and values must be
// finite. `context` gives the interrupt callback. Throws InputError if either has no runs, or above
// 25 million rectangles.
inline std::vector<AttainmentRectangle> compute_attainment_differences(
    const std::vector<Points>& first, const std::vector<Points>& second,
    const Context& context = {}) {
    if (first.empty() || second.empty())
        detail::throw_input_error("first and second must each have at least one run");
    std::vector<Points> fronts = first;
    fronts.insert(fronts.end(), second.begin(), second.end());
    const detail::RunImprovements improvements(fronts, context);
    detail::AttainmentBands bands(fronts.size(), static_cast<double>(first.size() * second.size()));
    std::vector<double> largest_ys(fronts.size(), -detail::infinity);
    for (std::size_t i = 0; i < improvements.ys.size(); ++i) {
        if (i % 256 == 255) context.check_interrupt();
        const std::uint32_t run = improvements.runs[i];
        const double y = improvements.ys[i];
        bands.raise_run(improvements.xs[i], std::exchange(largest_ys[run], y), y,
                        run < first.size() ? static_cast<std::int64_t>(second.size())
                                           : -static_cast<std::int64_t>(first.size()));
    }
    return bands.close_all_bands();
}

}  // namespace ela
