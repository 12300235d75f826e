// Non-dominated sorting of many points with two or three objectives, x, y and z.
//
// The points are partitioned into strips of descending y, so no point is dominated from a later
// strip. Each strip is a task that sorts its points and sweeps them by descending x, with tables
// that fit in the cache. Of the earlier strips it needs only the boundary: the few points that were
// the best in z of their front when the sweep reached them. A strip passes its boundary on while it
// runs, so successive strips are swept concurrently.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/core/random.hpp"
#include "ela/features/enumerated_landscape/strip_fronts.hpp"
#include "ela/pareto/ranks.hpp"

namespace ela::detail {

using Ranks = Buffer<std::uint32_t>;  // by row

// Assigns the rows to strips. Rows with equal y are in one strip.
class StripPartition {
public:
    StripPartition(Points points, const Context& context) : block_rows_(points.count) {
        // A strip's boundary has about count^(2/3) points, and must be smaller than the strip.
        while (64 * strip_count_ * strip_count_ * strip_count_ < points.count) ++strip_count_;
        assign_cells(points);
        offsets_.resize((points.count + block_size - 1) / block_size * (strip_count_ + 2));
        parallel_for_blocks(context, points.count, block_size,
                            [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
                                partition_block(points, first, last - first);
                            });
    }

    [[nodiscard]] std::size_t count_strips() const { return strip_count_; }

    // Writes the rows of a strip to `rows`, in ascending order.
    void list_rows(std::size_t strip, std::vector<std::uint32_t>& rows) const {
        rows.clear();
        for (std::size_t first = 0; first < block_rows_.size(); first += block_size) {
            const std::uint32_t* offsets = &offsets_[first / block_size * (strip_count_ + 2)];
            for (std::size_t i = offsets[strip]; i < offsets[strip + 1]; ++i)
                rows.push_back(static_cast<std::uint32_t>(first + block_rows_[first + i]));
        }
    }

private:
    static constexpr std::size_t block_size = 1 << 15;
    static constexpr std::size_t cell_count = 4096;
    static constexpr std::size_t samples_per_strip = 256;

    // Divides the range of a sample of y into equal cells, and assigns those to the strips.
    void assign_cells(Points points) {
        Rng rng(1);
        std::vector<double> sample(strip_count_ * samples_per_strip);
        for (double& y : sample) y = points[rng.draw_below(points.count)][1];
        const auto [low, high] = std::minmax_element(sample.begin(), sample.end());
        to_cell_ = Quantiser(*low, *high, cell_count - 1);
        std::vector<std::uint32_t> counts(cell_count);
        for (const double y : sample) ++counts[to_cell_(y)];
        // The smoothstep function makes the strips smaller in the tails, where the rank changes
        // fastest. The largest has 1.5 times the mean size.
        const auto compute_start = [&](std::size_t strip) {
            const double t = static_cast<double>(strip) / static_cast<double>(strip_count_);
            return t * t * (3 - 2 * t) * static_cast<double>(sample.size());
        };
        std::uint16_t strip = 0;
        double higher_count = 0;
        for (std::size_t cell = cell_count; cell-- > 0; higher_count += counts[cell]) {
            if (strip + 1U < strip_count_ && higher_count >= compute_start(strip + 1U)) ++strip;
            cell_strips_[cell] = strip;
        }
    }

    // A counting sort by strip of the `count` rows from `first`.
    void partition_block(Points points, std::size_t first, std::size_t count) {
        std::uint32_t* offsets = &offsets_[first / block_size * (strip_count_ + 2)];
        std::array<std::uint16_t, block_size> strips;
        for (std::size_t i = 0; i < count; ++i)
            strips[i] = cell_strips_[to_cell_.quantise_clamped(points[first + i][1])];
        for (std::size_t i = 0; i < count; ++i) ++offsets[strips[i] + 2];
        std::partial_sum(offsets, offsets + strip_count_ + 2, offsets);
        for (std::size_t i = 0; i < count; ++i)
            block_rows_[first + offsets[strips[i] + 1]++] = static_cast<std::uint16_t>(i);
    }

    std::size_t strip_count_ = 1;
    Quantiser to_cell_;
    std::array<std::uint16_t, cell_count> cell_strips_{};
    Buffer<std::uint16_t> block_rows_;    // the rows of each block, relative to it, sorted by strip
    std::vector<std::uint32_t> offsets_;  // by block: where each strip starts in its rows
};

// Passes a boundary from one strip to the next, by descending x.
class BoundaryQueue {
public:
    struct Entry {
        double x;
        double z;
        std::size_t rank;
    };

    // Moves `entries` to the queue. No later entry may have an x above `max_later_x`.
    void push_entries(std::vector<Entry>& entries, double max_later_x) {
        const std::lock_guard<std::mutex> lock(mutex_);
        entries_.insert(entries_.end(), entries.begin(), entries.end());
        entries.clear();
        max_later_x_ = max_later_x;
    }

    // Moves the queue to the end of `entries`, once it has every entry whose x is at least `min_x`.
    void pop_entries(double min_x, std::vector<Entry>& entries, const Context& context) {
        wait_until(context, [&] { return max_later_x_ < min_x; });
        const std::lock_guard<std::mutex> lock(mutex_);
        entries.insert(entries.end(), entries_.begin(), entries_.end());
        entries_ = std::vector<Entry>();
    }

private:
    std::mutex mutex_;
    std::vector<Entry> entries_;
    std::atomic<double> max_later_x_{infinity};
};

// The points of one strip, in descending lexicographic order.
class SortedStrip {
public:
    // Returns false if the strip has more than `max_count` points, or too many with one x.
    bool load_points(Points points, const StripPartition& partition, std::size_t strip,
                     std::size_t max_count, const Context& context) {
        partition.list_rows(strip, rows_);
        if (size() > max_count) return false;
        double* values = ensure_capacity(values_, size() * points.m);
        points_ = {values, size(), points.m};
        for (std::size_t i = 0; i < size(); ++i, values += points.m) {
            if (i + prefetch_distance < size()) {
                __builtin_prefetch(points[rows_[i + prefetch_distance]]);
                __builtin_prefetch(points[rows_[i + prefetch_distance]] + points.m - 1);
            }
            const double* point = points[rows_[i]];
            values[0] = point[0];
            values[1] = point[1];
            values[points.m - 1] = point[points.m - 1];
        }
        items_ = sorter_(points_.data, size(), points.m, context);
        ensure_capacity(ranks_, size());
        return sort_ties(context);
    }

    [[nodiscard]] std::size_t size() const { return rows_.size(); }
    [[nodiscard]] Points get_unsorted_points() const { return points_; }
    const double* operator[](std::size_t i) const { return points_[get_index(i)]; }

    // GCC deletes a call of a function that only prefetches, unless it is inlined.
    [[gnu::always_inline]] void prefetch_after(std::size_t i) const {
        if (i + prefetch_distance >= size()) return;
        __builtin_prefetch(&ranks_[get_index(i + prefetch_distance)]);
        __builtin_prefetch((*this)[i + prefetch_distance]);
        __builtin_prefetch((*this)[i + prefetch_distance] + points_.m - 1);
    }

    void set_rank(std::size_t i, std::size_t rank) {
        ranks_[get_index(i)] = static_cast<std::uint32_t>(rank);
    }

    // Writes the ranks by row of all points.
    void write_ranks(Ranks& ranks) const {
        for (std::size_t i = 0; i < size(); ++i) {
            if (i + prefetch_distance < size())
                __builtin_prefetch(&ranks[rows_[i + prefetch_distance]]);
            ranks[rows_[i]] = ranks_[i];
        }
    }

private:
    static constexpr std::size_t prefetch_distance = 32;
    static constexpr std::size_t max_tie_count = 1 << 16;

    [[nodiscard]] std::size_t get_index(std::size_t i) const {
        return items_[size() - 1 - i].index;
    }

    bool sort_ties(const Context& context) {
        const std::size_t z = points_.m - 1;
        for (std::size_t last = size(); last > 0; last = items_[last - 1].rank) {
            const std::size_t first = items_[last - 1].rank;
            if (last % 4096 < last - first) context.check_interrupt();
            if (last - first == 1) continue;
            if (last - first > max_tie_count) return false;
            std::sort(items_ + first, items_ + last, [&](auto a, auto b) {
                return std::pair(points_[a.index][1], points_[a.index][z]) <
                       std::pair(points_[b.index][1], points_[b.index][z]);
            });
        }
        return true;
    }

    std::vector<std::uint32_t> rows_;  // in all points; the next three have the same order
    Buffer<double> values_;
    Points points_;  // a view of values_
    Buffer<std::uint32_t> ranks_;
    RadixSorter sorter_;
    RadixSorter::Item* items_ = nullptr;  // ascending
};

// Ranks the points of `strip`. It reads the boundary of the earlier strips from `input`, and writes
// the one that includes this strip to `output`. Returns false if that exceeds `max_work` steps.
template <class Fronts>
bool sweep_strip(SortedStrip& strip, Fronts& fronts, BoundaryQueue& input, BoundaryQueue& output,
                 std::size_t max_work, const Context& context) {
    constexpr std::size_t block_size = 1024;
    std::vector<BoundaryQueue::Entry> inputs;
    std::vector<BoundaryQueue::Entry> outputs;
    std::vector<double> max_z;  // by rank, in `output`
    const auto extend_boundary = [&](BoundaryQueue::Entry entry) {
        if (entry.rank >= max_z.size()) max_z.resize(entry.rank + 1, -infinity);
        if (entry.z <= max_z[entry.rank]) return;
        max_z[entry.rank] = entry.z;
        outputs.push_back(entry);
    };
    if (strip.size() > 0) fronts.reset(strip.get_unsorted_points());
    std::size_t next_input = 0;
    std::size_t rank = 0;
    for (std::size_t first = 0; first < strip.size(); first += block_size) {
        const std::size_t last = std::min(first + block_size, strip.size());
        context.check_interrupt();
        input.pop_entries(strip[last - 1][0], inputs, context);
        for (std::size_t i = first; i < last; ++i) {
            strip.prefetch_after(i);
            const double* point = strip[i];
            for (; next_input < inputs.size() && inputs[next_input].x >= point[0]; ++next_input) {
                fronts.insert_outer(inputs[next_input].z, inputs[next_input].rank);
                extend_boundary(inputs[next_input]);
            }
            if (fronts.get_work() + next_input > max_work) return false;
            if (i == 0 || !std::equal(point, point + Fronts::m, strip[i - 1])) {
                rank = fronts.insert_point(point);
                extend_boundary({point[0], Fronts::get_z(point), rank});
            }
            strip.set_rank(i, rank);
        }
        output.push_entries(outputs, strip[last - 1][0]);
    }
    input.pop_entries(std::numeric_limits<double>::lowest(), inputs, context);
    for (; next_input < inputs.size(); ++next_input) extend_boundary(inputs[next_input]);
    output.push_entries(outputs, -infinity);
    return inputs.size() <= max_work;
}

// The rank of each row, or nothing if the strips are too unequal or take too many steps, as they do
// with few distinct values, with outliers, or with almost as many fronts as points.
inline std::optional<Ranks> rank_by_strips(Points points, const Context& context) {
    struct Worker {
        SortedStrip strip;
        StripFronts2d fronts_2d;
        StripFronts3d fronts_3d;
    };
    const StripPartition partition(points, context);
    const std::size_t strip_count = partition.count_strips();
    const std::size_t max_size = 8 * points.count / strip_count;
    const std::size_t max_work = 2 * max_size;
    // A worker takes about 100 bytes per point of a mean strip, so this bounds the total memory.
    const Context strip_context = context.limit_threads(std::max<std::size_t>(strip_count / 4, 4));
    const Context serial_context = context.to_serial();
    std::vector<std::unique_ptr<Worker>> workers(strip_context.get_thread_count());
    std::vector<BoundaryQueue> queues(strip_count + 1);
    const auto close_queue = [&](std::size_t index) {
        std::vector<BoundaryQueue::Entry> no_entries;
        queues[index].push_entries(no_entries, -infinity);
    };
    close_queue(0);
    Ranks result(points.count);
    std::atomic<bool> has_failed{false};
    // A task waits only for the previous one, which has started, so the wait cannot deadlock.
    parallel_for(strip_context, strip_count, [&](std::size_t index, std::size_t thread) {
        if (!workers[thread]) workers[thread] = std::make_unique<Worker>();
        Worker& worker = *workers[thread];
        const auto sweep = [&](auto& fronts) {
            return sweep_strip(worker.strip, fronts, queues[index], queues[index + 1], max_work,
                               serial_context);
        };
        if (!has_failed &&
            worker.strip.load_points(points, partition, index, max_size, serial_context) &&
            (points.m == 2 ? sweep(worker.fronts_2d) : sweep(worker.fronts_3d))) {
            worker.strip.write_ranks(result);
        } else {
            has_failed = true;
            close_queue(index + 1);
        }
    });
    if (has_failed) return std::nullopt;
    return result;
}

// The same ranks as `ranks` computes, but faster for the points of an enumerated space.
inline Ranks compute_space_ranks(Points points, const Context& context) {
    if ((points.m == 2 && points.count >= 1 << 20) || (points.m == 3 && points.count >= 1 << 16)) {
        if (std::optional<Ranks> result = rank_by_strips(points, context))
            return std::move(*result);
    }
    const std::vector<std::uint32_t> result = ranks(points, context);
    return {result.begin(), result.end()};
}

}  // namespace ela::detail
