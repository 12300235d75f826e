// Hypervolume contributions in two and three objectives, in O(n log n), by a sweep along the
// descending last objective. Every term of a contribution is a positive product of differences
// between input values, so its relative error is small however large the total volume is.
//
// Every row of `points` must exceed `reference` in every objective.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/hierarchical_bit_set.hpp"

namespace ela::detail {

// At each y, the interval between the two largest x so far belongs to the row with the largest.
inline std::vector<double> sweep_contributions_2d(Points points, const double* reference,
                                                  bool ignore_dominated, const Context& context) {
    std::vector<double> contributions(points.count);
    RadixSorter sorter;
    const RadixSorter::Item* order = sorter(points.data + 1, points.count, 2, context);
    std::size_t owner = 0;
    double largest_x = reference[0];
    double second_x = largest_x;
    double previous_step_x = largest_x;
    double owner_y = infinity;
    double top_y = points[order[points.count - 1].index][1];
    const auto close_box = [&](double y) {
        contributions[owner] += (largest_x - second_x) * (top_y - y);
        top_y = y;
    };
    for (std::size_t position = points.count; position-- > 0;) {
        const std::size_t row = order[position].index;
        const double x = points[row][0];
        const double y = points[row][1];
        if (x > largest_x) {
            close_box(y);
            // With an equal y, the previous owner is dominated.
            if (y < owner_y || !ignore_dominated) previous_step_x = largest_x;
            second_x = previous_step_x;
            largest_x = x;
            owner_y = y;
            owner = row;
        } else if (ignore_dominated ? x == largest_x && y == owner_y : x > second_x) {
            close_box(y);
            second_x = x;
        }
    }
    close_box(reference[1]);
    return contributions;
}

// The non-dominated (x, y) projections of the rows so far form a staircase. The area that only one
// step dominates is a list of vertical strips, which later rows cut from the left or from below
// (Emmerich and Fonseca, 2011). Dominated rows are ignored. Use an object for one call.
class ContributionSweep3d {
public:
    std::vector<double> compute_contributions(Points points, const double* reference,
                                              const Context& context) {
        const auto count = static_cast<std::uint32_t>(points.count);
        sort_rows(points, context);
        // Steps are indexed by descending x, between two sentinels that have no strips.
        steps_.resize(count + 2);
        steps_[0] = {infinity, reference[1], 0, count + 1, 0, 0};
        steps_[count + 1] = {reference[0], infinity, 0, 0, 0, 0};
        strips_.resize(2 * points.count);
        staircase_.reset(count + 1);
        staircase_.insert(0);
        for (std::size_t position = count; position-- > 0;) {
            if (position % 65536 == 65535) context.check_interrupt();
            const Row& row = rows_[position];
            Step& predecessor = steps_[staircase_.find_predecessor(row.step)];
            if (predecessor.y < row.y) {
                insert_step(row, predecessor);
                continue;
            }
            steps_[row.step].volume = 0;
            // A repeated row follows its copy, whose strips have no height yet.
            const Row& previous = rows_[position + 1];
            if (previous.step == &predecessor - steps_.data() && previous.x == row.x &&
                previous.y == row.y && previous.z == row.z)
                predecessor.last_strip = predecessor.first_strip;
        }
        for (std::uint32_t step = steps_[0].next; step <= count; step = steps_[step].next)
            cut_from_below(steps_[step], infinity, reference[2]);
        std::vector<double> contributions(count);
        for (const Row& row : rows_) contributions[row.index] = steps_[row.step].volume;
        return contributions;
    }

private:
    struct Row {
        double x, y, z;
        std::uint32_t index, step;
    };
    struct Step {
        double x, y;
        double volume;  // of the parts of its strips that have been cut off
        std::uint32_t next, first_strip, last_strip;
    };
    // A strip extends up to its step's y, and right to the previous strip or to its step's x.
    struct Strip {
        double left, bottom, top_z;
    };

    // Multiplies the extreme sides first, so no partial product overflows or underflows needlessly.
    static double multiply_sides(double a, double b, double c) {
        const double low = std::min(a, b);
        const double high = std::max(a, b);
        return std::min(low, c) * std::max(high, c) * std::max(low, std::min(high, c));
    }

    // Sorts by (z, x, y), so that the sweep reaches a row after those that dominate it.
    void sort_rows(Points points, const Context& context) {
        RadixSorter sorter;
        const RadixSorter::Item* order = sorter(points.data + 2, points.count, 3, context);
        rows_.resize(points.count);
        for (std::size_t position = 0; position < points.count; ++position) {
            const double* point = points[order[position].index];
            rows_[position] = {point[0], point[1], point[2], order[position].index, 0};
        }
        for (std::size_t last = points.count; last > 0; last = order[last - 1].rank) {
            const std::size_t first = order[last - 1].rank;
            if (last - first == 1) continue;
            if (last - first > 1024) context.check_interrupt();
            std::sort(rows_.data() + first, rows_.data() + last, [](const Row& a, const Row& b) {
                return std::tie(a.x, a.y) < std::tie(b.x, b.y);
            });
        }
        Buffer<double> xs(points.count);
        for (std::size_t position = 0; position < points.count; ++position)
            xs[position] = rows_[position].x;
        order = sorter(xs.data(), points.count, 1, context);
        for (std::size_t position = 0; position < points.count; ++position)
            rows_[order[position].index].step = static_cast<std::uint32_t>(points.count - position);
    }

    void insert_step(const Row& row, Step& predecessor) {
        const std::uint32_t first_strip = strip_count_;
        std::uint32_t next = predecessor.next;
        strips_[strip_count_++] = {steps_[next].x, predecessor.y, row.z};
        while (steps_[next].y <= row.y) {
            Step& dominated = steps_[next];
            cut_from_below(dominated, infinity, row.z);
            staircase_.erase(next);
            next = dominated.next;
            strips_[strip_count_++] = {steps_[next].x, dominated.y, row.z};
        }
        cut_from_left(predecessor, row.x, row.z);
        cut_from_below(steps_[next], row.y, row.z);
        steps_[row.step] = {row.x, row.y, 0, next, first_strip, strip_count_};
        staircase_.insert(predecessor.next = row.step);
    }

    // Ends, at `z`, the part of the step's area that is left of `x`.
    void cut_from_left(Step& step, double x, double z) {
        for (; step.last_strip > step.first_strip; --step.last_strip) {
            Strip& strip = strips_[step.last_strip - 1];
            const double right =
                step.last_strip - 1 > step.first_strip ? strips_[step.last_strip - 2].left : step.x;
            step.volume += multiply_sides(std::min(right, x) - strip.left, step.y - strip.bottom,
                                          strip.top_z - z);
            strip.left = x;
            if (right > x) break;
        }
    }

    // Ends, at `z`, the strips that reach below `y`, and starts one strip for their parts above it.
    void cut_from_below(Step& step, double y, double z) {
        double right = step.x;
        std::uint32_t index = step.first_strip;
        for (; index < step.last_strip && strips_[index].bottom < y; ++index) {
            const Strip& strip = strips_[index];
            step.volume +=
                multiply_sides(right - strip.left, step.y - strip.bottom, strip.top_z - z);
            right = strip.left;
        }
        if (index > step.first_strip) strips_[step.first_strip = index - 1] = {right, y, z};
    }

    Buffer<Row> rows_;
    Buffer<Step> steps_;
    Buffer<Strip> strips_;
    std::uint32_t strip_count_ = 0;
    HierarchicalBitSet staircase_;
};

}  // namespace ela::detail
