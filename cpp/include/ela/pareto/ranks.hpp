// Non-dominated sorting in linear memory: a sweep for up to two objectives, and a k-d partition
// whose cells are ranked in parallel for more.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/counting_ranks.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/ranks/kd_cell.hpp"

namespace ela {

namespace detail {

// Replaces each value by its `Key`, and fills one more column with the row indices.
inline ColumnMatrix<Key> compute_key_matrix(Points points, const Context& context) {
    ColumnMatrix<Key> keys;
    keys.reshape(points.count, points.m + 1);
    std::iota(keys[points.m], keys[points.m] + points.count, 0);
    RadixSorter sorter;
    for (std::size_t j = 0; j < points.m; ++j) {
        if (should_rank_by_counting(points.count)) {
            CountingRanks smaller_counts;
            count_smaller_keys(points.data + j, points.count, points.m, 1, smaller_counts);
            for (std::size_t row = 0; row < points.count; ++row)
                keys[j][row] = static_cast<Key>(smaller_counts[row]);
            continue;
        }
        const RadixSorter::Item* items = sorter(points.data + j, points.count, points.m, context);
        parallel_for_blocks(context, points.count, 1 << 17,
                            [&](auto first, auto last, auto /*thread*/) {
                                for (auto i = first; i < last; ++i)
                                    keys[j][items[i].index] = static_cast<Key>(items[i].rank);
                            });
    }
    return keys;
}

// Reorders `keys` into k-d cells. The result is in topological order: a cell follows every cell
// that contains a dominator of one of its points.
inline std::vector<Cell> partition_into_cells(ColumnMatrix<Key>& keys, std::size_t count,
                                              const Context& context) {
    const std::size_t max_cell_size = std::max<std::size_t>(4096, count / 1024);
    std::vector<RowPartitioner<Key>> partitioners(context.get_thread_count());
    std::vector<Cell> cells;
    for (std::vector<Cell> pending{Cell(keys, {0, count})}; !pending.empty();) {
        std::vector<std::vector<Cell>> halves(pending.size());
        parallel_for(context, pending.size(), [&](std::size_t i, std::size_t thread) {
            const RowRange rows = pending[i].rows;
            const std::size_t middle = rows.size() > max_cell_size
                                           ? pending[i].split_rows(keys, partitioners[thread])
                                           : rows.last;
            if (middle < rows.last)
                halves[i] = {Cell(keys, {rows.first, middle}), Cell(keys, {middle, rows.last})};
        });
        std::vector<Cell> next;
        for (std::size_t i = 0; i < pending.size(); ++i) {
            if (halves[i].empty()) cells.push_back(pending[i]);
            next.insert(next.end(), halves[i].begin(), halves[i].end());
        }
        pending = std::move(next);
    }
    std::sort(cells.begin(), cells.end(),
              [](const Cell& a, const Cell& b) { return a.rows.first < b.rows.first; });
    return cells;
}

// Whether the bounding boxes allow a point of `a` to dominate a point of `b`.
inline bool can_dominate(const Cell& a, const Cell& b, std::size_t m) {
    return weakly_dominates(a.high.data(), b.low.data(), m);
}

// The cell indices, sorted by earliest start time given unlimited threads. A cell's duration is
// taken to be its row count.
inline std::vector<std::size_t> schedule_cells(const std::vector<Cell>& cells, std::size_t m) {
    std::vector<std::size_t> start_times(cells.size());
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        for (std::size_t other = cell; other-- > 0;) {
            const std::size_t end_time = start_times[other] + cells[other].rows.size();
            if (end_time > start_times[cell] && can_dominate(cells[other], cells[cell], m))
                start_times[cell] = end_time;
        }
    }
    std::vector<std::size_t> order(cells.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](auto a, auto b) { return start_times[a] < start_times[b]; });
    return order;
}

// Each task ranks one cell, and waits only for the cells that can dominate it. These are earlier
// in the schedule, so the wait cannot deadlock.
inline void rank_by_cells(Points points, Key max_rank, std::uint32_t* ranks,
                          const Context& context) {
    const std::size_t m = points.m;
    ColumnMatrix<Key> keys = compute_key_matrix(points, context);
    const std::vector<Cell> cells = partition_into_cells(keys, points.count, context);
    const std::vector<std::size_t> order = schedule_cells(cells, m);
    std::vector<CellRanker> rankers(std::min(context.get_thread_count(), cells.size()),
                                    CellRanker(keys, max_rank, ranks, context));
    constexpr Key unranked = -1;
    std::vector<std::atomic<Key>> max_depths(cells.size());
    for (std::atomic<Key>& depth : max_depths) depth = unranked;
    const auto wait_for_max_depth = [&](std::size_t cell) -> Key {
        for (; max_depths[cell] == unranked; std::this_thread::yield()) context.check_interrupt();
        return max_depths[cell];
    };
    parallel_for(context, cells.size(), [&](std::size_t task, std::size_t thread) {
        const std::size_t index = order[task];
        const Cell& cell = cells[index];
        CellRanker::CandidateDominators dominators;
        // A cell that dominates the entire box only raises the minimum rank.
        for (std::size_t other = 0; other < index; ++other) {
            if (weakly_dominates(cells[other].low.data(), cell.high.data(), m))
                dominators.min_rank = std::max(dominators.min_rank, wait_for_max_depth(other));
        }
        for (std::size_t other = index; other-- > 0 && dominators.min_rank < max_rank;) {
            if (!can_dominate(cells[other], cell, m) ||
                wait_for_max_depth(other) <= dominators.min_rank)
                continue;
            if (cells[other].rows.size() > 1 << 14) context.check_interrupt();
            rankers[thread].add_dominators(dominators, cells[other].rows, cell);
        }
        rankers[thread].rank_cell(cell, dominators);
        max_depths[index] = *std::max_element(keys[m] + cell.rows.first, keys[m] + cell.rows.last);
    });
}

// For m <= 2. Visits the points by descending first objective. `front_max_y` holds each front's
// maximum last objective so far; it decreases with the rank, so a binary search finds a point's
// front.
inline void rank_by_sweep(Points points, Key max_rank, std::uint32_t* ranks,
                          const Context& context) {
    RadixSorter sorter;
    RadixSorter::Item* items = sorter(points.data, points.count, points.m, context);
    const auto get_y = [&](RadixSorter::Item item) {
        return to_ordered_bits(points[item.index][points.m - 1]);
    };
    std::vector<std::uint64_t> front_max_y;
    for (std::size_t last = points.count; last > 0;) {
        // Items [first, last) are equal in the first objective.
        const std::size_t first = items[last - 1].rank;
        if (last - first > 1)
            std::sort(items + first, items + last,
                      [&](auto a, auto b) { return get_y(a) < get_y(b); });
        std::size_t front = 0;
        for (std::size_t i = last; i-- > first;) {
            if (i % 65536 == 65535) context.check_interrupt();
            if (i >= 32) __builtin_prefetch(points[items[i - 32].index]);
            const std::uint64_t y = get_y(items[i]);
            if (i + 1 == last || y != get_y(items[i + 1])) {
                front = find_partition_point(front_max_y.size(),
                                             [&](std::size_t k) { return front_max_y[k] >= y; });
                if (front < front_max_y.size()) {
                    front_max_y[front] = y;
                } else if (front < static_cast<std::size_t>(max_rank)) {
                    front_max_y.push_back(y);
                }
            }
            ranks[items[i].index] = static_cast<std::uint32_t>(front);
        }
        last = first;
    }
}

// Returns min(rank, `max_rank`) for each row.
inline std::vector<std::uint32_t> compute_capped_ranks(Points points, Key max_rank,
                                                       const Context& context) {
    validate_shape(points);
    std::vector<std::uint32_t> result(points.count);
    if (points.count == 0) return result;
    (points.m <= 2 ? rank_by_sweep : rank_by_cells)(points, max_rank, result.data(), context);
    return result;
}

// Approximate seconds on one core, fitted to Gaussian samples of 2^16 to 2^24 points.
inline double estimate_ranks_seconds(std::size_t count, std::size_t m) {
    const auto size = static_cast<double>(count);
    const auto width = static_cast<double>(std::max<std::size_t>(m, 2));
    const double growth = std::min(0.075 * width, 0.75) * portable_log(std::max(size, 1.0) / 65536);
    return size * 5.5e-9 * width * width * portable_exp(growth);
}

}  // namespace detail

// Returns the non-dominated rank of each row of `points`: 0 for the first front, 1 for the next,
// and so on. Equal rows have equal ranks. Every objective is maximised and values must be finite.
// `context` gives the thread count and the interrupt callback.
inline std::vector<std::uint32_t> ranks(Points points, const Context& context = {}) {
    return detail::compute_capped_ranks(points, INT32_MAX, context);
}

}  // namespace ela
