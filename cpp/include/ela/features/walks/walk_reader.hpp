// Delivers the points of a walk in blocks, which threads process concurrently and which are then
// finished in order. How a walk is divided into blocks depends on the thread count.
//
// If the plan allows, the thread that processes a block also generates it: each thread follows the
// whole path, and evaluates the neighbours only in its own blocks. Otherwise the calling thread
// generates or loads a batch of points, and the blocks are parts of that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/features/walks/spill_buffer.hpp"
#include "ela/features/walks/walker.hpp"

namespace ela::detail {

// The two steps of parallel_for_ordered for a block. `process_block` may be empty.
struct BlockVisitor {
    std::function<void(const WalkBlock&, std::size_t thread, std::size_t slot)> process_block;
    std::function<void(const WalkBlock&, std::size_t slot)> finish_block;
    bool needs_predecessor = true;  // whether they read the point before a block
};

// A call either is the only one and has `thread` 0, or has a serial context and a `thread` of its
// own. So a visitor's thread and slot are never those of a concurrent call.
class WalkReader {
public:
    WalkReader(const WalkPlan& plan, std::size_t thread_count)
        : plan_(plan),
          point_size_(WalkPoint::compute_size(plan, plan.shape.neighbour_count,
                                              plan.shape.neighbour_count)),
          cursors_(thread_count),
          batches_(count_slots(thread_count)) {}

    // Performs a walk.
    void generate_walk(std::size_t walk, std::size_t thread, const Context& context,
                       const BlockVisitor& visitor) {
        if (context.get_thread_count() > 1 && plan_.has_fixed_path() && point_size_ <= block_size)
            return generate_blocks_in_parallel(walk, context, visitor);
        Walker& walker = get_cursor(thread).walker;
        Batch& batch = batches_[thread];
        const std::size_t batch_size = get_batch_size(context);
        walker.start_walk(walk);
        for (std::size_t step = 0; !walker.has_ended(); step += batch.count_points()) {
            std::size_t size = 0;
            while (size < batch_size && !walker.has_ended()) {
                if (!plan_.is_repeatable() || size == 0) context.check_interrupt();
                size = walker.write_next_point(batch.buffer, size, context);
            }
            batch.reset_points(step, get_cursor(thread).last_point);
            batch.append_points(plan_, batch.buffer.data(), size);
            visit_batch(thread, context, visitor);
        }
    }

    // Reads a walk from the `chunks` in which its blocks were stored.
    void load_walk(SpillBuffer& storage, const std::vector<SpillBuffer::Chunk>& chunks,
                   std::size_t thread, const Context& context, const BlockVisitor& visitor) {
        Cursor& cursor = get_cursor(thread);
        Batch& batch = batches_[thread];
        const std::size_t batch_size = get_batch_size(context);
        for (std::size_t step = 0, next = 0; next < chunks.size(); step += batch.count_points()) {
            std::size_t size = 0;
            std::size_t end = next;
            while (size < batch_size && end < chunks.size()) size += chunks[end++].count;
            double* file_values = ensure_capacity(cursor.file_buffer, size);
            batch.reset_points(step, cursor.last_point);
            for (; next < end; file_values += chunks[next++].count) {
                batch.append_points(plan_, storage.read_chunk(chunks[next], file_values),
                                    chunks[next].count);
            }
            visit_batch(thread, context, visitor);
        }
    }

private:
    static constexpr std::size_t block_size = 1 << 14;  // in doubles; fits in the L2 cache

    // The state of one thread.
    struct Cursor {
        explicit Cursor(const WalkPlan& plan) : walker(plan) {}
        Walker walker;
        std::vector<double> last_point;  // of the thread's previous batch
        Buffer<double> file_buffer;      // touched only for chunks that are not in memory
    };

    // Consecutive points of a walk.
    struct alignas(cache_line_bytes) Batch {
        std::vector<double> buffer;            // the points, if they were generated
        std::vector<double> previous_point;    // a copy, if the batch outlives its cursor's
        std::vector<const double*> addresses;  // of the previous point, then of the batch's
        std::size_t first_step = 0;

        void reset_points(std::size_t step, const std::vector<double>& predecessor) {
            first_step = step;
            addresses.assign(1, predecessor.data());
        }
        // Appends the points in `size` doubles.
        void append_points(const WalkPlan& plan, const double* values, std::size_t size) {
            for (const double* point = values; point != values + size;
                 point += WalkPoint(plan, point).size())
                addresses.push_back(point);
        }
        void copy_last_point(const WalkPlan& plan, std::vector<double>& copy) const {
            copy.assign(addresses.back(),
                        addresses.back() + WalkPoint(plan, addresses.back()).size());
        }
        [[nodiscard]] std::size_t count_points() const { return addresses.size() - 1; }
        // At most `count` points from index `first`.
        [[nodiscard]] WalkBlock get_block(const WalkPlan& plan, std::size_t first,
                                          std::size_t count) const {
            return {plan, &addresses[1 + first], std::min(count, count_points() - first),
                    first_step + first};
        }
    };

    // Each thread allocates its own, so that cursors do not share cache lines.
    Cursor& get_cursor(std::size_t thread) {
        if (!cursors_[thread]) cursors_[thread] = std::make_unique<Cursor>(plan_);
        return *cursors_[thread];
    }

    // A batch ends once it has this many doubles. For one thread it is one block. For several it is
    // larger, because they synchronise after each batch, which on a busy machine can take an entire
    // time slice.
    [[nodiscard]] std::size_t get_batch_size(const Context& context) const {
        const auto count_points = [&](std::size_t size) { return size / point_size_; };
        const std::size_t thread_count = context.get_thread_count();
        const std::size_t point_count =
            thread_count == 1 ? count_points(block_size)
                              : std::max(std::min<std::size_t>(4096, count_points(1 << 18)),
                                         std::min(2 * thread_count, count_points(1 << 23)));
        return point_size_ * std::max<std::size_t>(point_count, 1);
    }

    // The points per block, when `point_count` are divided among threads. Each thread should get at
    // least 8 blocks. A block of large points may have 8, to amortise the point before it.
    [[nodiscard]] std::size_t choose_block_length(std::size_t point_count,
                                                  const Context& context) const {
        return std::clamp<std::size_t>(point_count / (8 * context.get_thread_count()), 1,
                                       std::clamp<std::size_t>(block_size / point_size_, 8, 1024));
    }

    void visit_batch(std::size_t thread, const Context& context, const BlockVisitor& visitor) {
        const Batch& batch = batches_[thread];
        const bool is_parallel = context.get_thread_count() > 1 && visitor.process_block;
        const std::size_t length =
            is_parallel ? choose_block_length(batch.count_points(), context) : batch.count_points();
        parallel_for_ordered(
            context, (batch.count_points() + length - 1) / length,
            [&](std::size_t task, std::size_t inner_thread, std::size_t slot) {
                if (!visitor.process_block) return;
                visitor.process_block(batch.get_block(plan_, task * length, length),
                                      thread + inner_thread, thread + slot);
            },
            [&](std::size_t task, std::size_t slot) {
                visitor.finish_block(batch.get_block(plan_, task * length, length), thread + slot);
            });
        batch.copy_last_point(plan_, get_cursor(thread).last_point);
    }

    void generate_blocks_in_parallel(std::size_t walk, const Context& context,
                                     const BlockVisitor& visitor) {
        const std::size_t point_count = plan_.shape.length + 1;
        const std::size_t length = choose_block_length(point_count, context);
        const Context serial_context = context.to_serial();
        std::vector<char> has_started(context.get_thread_count());
        const auto generate_block = [&](std::size_t task, std::size_t thread, std::size_t slot) {
            Cursor& cursor = get_cursor(thread);
            Walker& walker = cursor.walker;
            if (std::exchange(has_started[thread], 1) == 0) walker.start_walk(walk);
            const std::size_t first_step = task * length;
            for (std::size_t step = walker.get_step(); step < first_step; ++step) {
                if (step % 256 == 0) context.check_interrupt();
                if (visitor.needs_predecessor && step + 1 == first_step) {
                    walker.write_next_point(cursor.last_point, 0, serial_context);
                } else {
                    walker.skip_point();
                }
            }
            Batch& batch = batches_[slot];
            std::size_t size = 0;
            while (walker.get_step() < first_step + length && !walker.has_ended())
                size = walker.write_next_point(batch.buffer, size, serial_context);
            batch.previous_point.swap(cursor.last_point);
            batch.reset_points(first_step, batch.previous_point);
            batch.append_points(plan_, batch.buffer.data(), size);
            batch.copy_last_point(plan_, cursor.last_point);
            if (visitor.process_block)
                visitor.process_block(batch.get_block(plan_, 0, length), thread, slot);
        };
        parallel_for_ordered(context, (point_count + length - 1) / length, generate_block,
                             [&](std::size_t /*task*/, std::size_t slot) {
                                 visitor.finish_block(batches_[slot].get_block(plan_, 0, length),
                                                      slot);
                             });
    }

    const WalkPlan& plan_;
    std::size_t point_size_;  // in doubles, if all of the planned neighbours are feasible
    std::vector<std::unique_ptr<Cursor>> cursors_;  // by thread
    std::vector<Batch> batches_;                    // by slot
};

}  // namespace ela::detail
