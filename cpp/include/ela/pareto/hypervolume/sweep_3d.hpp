// The hypervolume in three objectives, in O(n log n). Rows are swept by descending z. The
// non-dominated (x, y) projections of the rows so far form a staircase, which is stored as a linked
// list of steps; each row adds its z times the area by which it extends the staircase.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/hierarchical_bit_set.hpp"

namespace ela::detail {

class Sweep3d {
public:
    // `sorted` is positive, and in descending order of z.
    double compute_volume(Points sorted, const Context& context) {
        const auto count = static_cast<std::uint32_t>(sorted.count);
        // Steps are indexed by descending x, between two sentinels on the axes.
        Step* steps = ensure_capacity(steps_, count + 2);
        std::uint32_t* step_indices = ensure_capacity(step_indices_, count);
        const RadixSorter::Item* x_order = sorter_(sorted.data, count, 3, context);
        for (std::uint32_t position = 0; position < count; ++position)
            step_indices[x_order[position].index] = count - position;
        steps[0] = {infinity, 0, count + 1};
        steps[count + 1] = {0, infinity, 0};
        staircase_.reset(count + 1);
        staircase_.insert(0);
        double total = 0;
        for (std::uint32_t row = 0; row < count; ++row) {
            if (row % 65536 == 65535) context.check_interrupt();
            const double* point = sorted[row];
            Step& predecessor = steps[staircase_.find_predecessor(step_indices[row])];
            if (predecessor.y >= point[1]) continue;
            std::uint32_t next = predecessor.next;
            double area = (point[0] - steps[next].x) * (point[1] - predecessor.y);
            while (steps[next].y <= point[1]) {
                const Step& dominated = steps[next];
                staircase_.erase(next);
                next = dominated.next;
                area += (dominated.x - steps[next].x) * (point[1] - dominated.y);
            }
            total += area * point[2];
            steps[step_indices[row]] = {point[0], point[1], next};
            staircase_.insert(predecessor.next = step_indices[row]);
        }
        return total;
    }

private:
    struct Step {
        double x, y;
        std::uint32_t next;
    };

    RadixSorter sorter_;
    Buffer<Step> steps_;
    Buffer<std::uint32_t> step_indices_;
    HierarchicalBitSet staircase_;
};

}  // namespace ela::detail
