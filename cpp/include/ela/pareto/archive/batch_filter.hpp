// Computes the result of inserting a batch of points, in order, into an empty archive, without
// maintaining an index. A row is rejected if an earlier row dominates it, or equals it and ties are
// kept. The members are the non-dominated rows; of equal ones, the first or the last.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/distinct.hpp"
#include "ela/pareto/hierarchical_bit_set.hpp"
#include "ela/pareto/nondominated.hpp"

namespace ela::detail {

// What the insertions do with a row. An `evicted` row is accepted, and removed by a later one.
enum class RowStatus : std::uint8_t { rejected, evicted, member };

// For two objectives. The rows are swept by descending (x, y), so each follows its dominators, and
// equal rows start with the one that remains. The largest y so far up to each row index forms a
// staircase, which is stored as a linked list of steps.
inline std::vector<RowStatus> classify_rows_2d(Points points, bool replaces_equal,
                                               const Context& context) {
    struct Step {
        double y;
        std::size_t next;
    };
    RadixSorter sorter;
    RadixSorter::Item* items = sorter(points.data, points.count, 2, context);
    // Row i has step i + 1, between two sentinels.
    Buffer<Step> steps(points.count + 2);
    steps.front() = {-infinity, points.count + 1};
    steps.back() = {infinity, 0};
    HierarchicalBitSet staircase;
    staircase.reset(points.count + 1);
    staircase.insert(0);
    std::vector<RowStatus> statuses(points.count, RowStatus::rejected);
    double max_y = -infinity;
    for (std::size_t last = points.count; last > 0;) {
        // Items [first, last) are equal in x.
        const std::size_t first = items[last - 1].rank;
        if (last - first > 1) {
            std::sort(items + first, items + last, [&](auto a, auto b) {
                if (points[a.index][1] != points[b.index][1])
                    return points[a.index][1] < points[b.index][1];
                return replaces_equal ? a.index < b.index : a.index > b.index;
            });
        }
        while (last > first) {
            if (last % 65536 == 0) context.check_interrupt();
            const std::size_t row = items[--last].index;
            const double y = points[row][1];
            Step& predecessor = steps[staircase.find_predecessor(row + 1)];
            if (predecessor.y >= y) continue;
            std::size_t next = predecessor.next;
            for (; steps[next].y <= y; next = steps[next].next) staircase.erase(next);
            steps[row + 1] = {y, next};
            staircase.insert(predecessor.next = row + 1);
            statuses[row] = y > max_y ? RowStatus::member : RowStatus::evicted;
            max_y = std::max(max_y, y);
        }
    }
    return statuses;
}

// Whether the first two objectives are strictly monotonic in opposite directions.
inline bool is_sorted_front(Points points) {
    const std::size_t ascending = points[0][0] < points[points.count - 1][0] ? 0 : 1;
    for (std::size_t row = 1; row < points.count; ++row) {
        if (points[row - 1][ascending] >= points[row][ascending] ||
            points[row - 1][1 - ascending] <= points[row][1 - ascending])
            return false;
    }
    return true;
}

// Finds whether an earlier row rejects a row. A small batch is scanned. A large one has a bounding
// box tree, with the negated row index as one more objective.
class RejectionSearch {
public:
    static constexpr std::size_t max_scan_count = 1024;

    RejectionSearch(Points points, bool replaces_equal, const Context& context)
        : points_(points), replaces_equal_(replaces_equal), tree_(points.m + 1) {
        transpose_points(points, columns_, points.m + 1);
        if (points.count <= max_scan_count) return;
        for (std::size_t row = 0; row < points.count; ++row)
            columns_[points.m][row] = -static_cast<double>(row);
        tree_.build_tree(columns_, points.count, context);
        pending_nodes_.resize(tree_.get_block_count());
    }

    bool is_rejected(std::size_t row) {
        return dispatch([this, row](auto isa) {
            using Vector = SimdVector<double, decltype(isa)>;
            return points_.count <= max_scan_count ? scan_rows<Vector>(row)
                                                   : search_tree<Vector>(row);
        });
    }

private:
    using Tree = BoundingBoxTree<double>;

    // The mask of the lanes of `columns` that would reject `row` if they were earlier.
    template <class Vector>
    ELA_INLINE std::uint32_t compare_lanes(const double* columns, std::size_t stride,
                                           std::size_t row) const {
        const double* point = points_[row];
        const std::uint32_t mask =
            compare_with_point<Vector, true>(columns, stride, point, points_.m);
        if (mask == 0 || !replaces_equal_) return mask;
        return mask &
               ~std::uint32_t{compare_with_point<Vector, false>(columns, stride, point, points_.m)};
    }

    template <class Vector>
    ELA_INLINE bool scan_rows(std::size_t row) const {
        for (std::size_t i = 0; i < row; i += Vector::width) {
            if ((compare_lanes<Vector>(columns_[0] + i, columns_.stride(), row) &
                 Vector::make_prefix_mask(row - i)) != 0)
                return true;
        }
        return false;
    }

    template <class Vector>
    ELA_INLINE bool search_tree(std::size_t row) {
        const Vector limit = Vector::broadcast(1 - static_cast<double>(row));
        Tree::Node* top = pending_nodes_.data();
        for (*top++ = tree_.root; top != pending_nodes_.data();) {
            const Tree::Node node = *--top;
            for (std::size_t i = 0; i < tree_.size(node); i += Vector::width) {
                const double* corners = tree_.get_upper_corners(node) + i;
                std::uint32_t mask =
                    compare_lanes<Vector>(corners, fanout, row) &
                    compare_greater_equal(Vector::load(corners + points_.m * fanout), limit);
                if (mask != 0 && Tree::is_leaf(node)) return true;
                for (; mask != 0; mask &= mask - 1)
                    *top++ = tree_.get_entries(node)[i + find_lowest_bit(mask)];
            }
        }
        return false;
    }

    Points points_;
    bool replaces_equal_;
    ColumnMatrix<double> columns_;
    Tree tree_;
    Buffer<Tree::Node> pending_nodes_;
};

// Returns the status of each row, or an empty vector if so many are dominated that inserting them
// is faster than a search for each. Requires a row, and 2 <= m < `max_objective_count`.
inline std::vector<RowStatus> classify_rows(Points points, bool replaces_equal,
                                            const Context& context) {
    if (is_sorted_front(points)) return std::vector(points.count, RowStatus::member);
    if (points.m == 2) return classify_rows_2d(points, replaces_equal, context);
    std::vector<std::uint32_t> front_rows = NonDominated()(points, context);
    // With more objectives, the boxes of the tree exclude fewer rows.
    if (points.m > 3 && points.count > RejectionSearch::max_scan_count &&
        2 * front_rows.size() < points.count)
        return {};
    std::vector<RowStatus> statuses(points.count, RowStatus::rejected);
    if (front_rows.size() < points.count) {
        RejectionSearch search(points, replaces_equal, context);
        for (std::size_t row = 0, next = 0; row < points.count; ++row) {
            if (row % 256 == 255) context.check_interrupt();
            if (next < front_rows.size() && front_rows[next] == row) {
                ++next;
            } else if (!search.is_rejected(row)) {
                statuses[row] = RowStatus::evicted;
            }
        }
    }
    if (replaces_equal) {
        for (const std::uint32_t row : front_rows) statuses[row] = RowStatus::evicted;
        std::reverse(front_rows.begin(), front_rows.end());
    }
    remove_duplicates(points, front_rows);
    for (const std::uint32_t row : front_rows) statuses[row] = RowStatus::member;
    return statuses;
}

}  // namespace ela::detail
