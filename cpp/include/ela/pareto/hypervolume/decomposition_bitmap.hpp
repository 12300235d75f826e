// The hypervolume of a large set, by box decomposition (`LowerBoundSweep`). That sweep maintains
// the corners of the non-dominated region, each stored as D point labels, and needs the first point
// that is strictly greater than each corner. Here each block of 1,024 points has a bitmap index,
// which finds that point by reading two cache lines per objective.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/hypervolume/local_lower_bounds.hpp"

namespace ela::detail {

class BitmapDecomposition {
public:
    // `sorted` has D + 1 objectives and is in descending order of the last. It is followed in
    // memory by the D sentinel points that define the origin. Returns nothing if there would be far
    // more corners than points, which adversarial sets can cause.
    template <std::size_t D>
    std::optional<double> compute_volume(Points sorted, const Context& context) {
        const std::size_t count = sorted.count;
        assign_labels(sorted, context);
        group_count_ = 0;
        Group& origin = add_group();
        std::fill_n(origin.corners.reserve_tail(D), D, static_cast<std::uint32_t>(count));
        origin.corners.size = D;
        sweeps_.resize(std::max(sweeps_.size(), context.get_thread_count()));
        const std::size_t max_label_count = D * std::max<std::size_t>(64 * count, 1 << 22);
        std::size_t label_count = D;
        double total = 0;
        for (std::size_t first = 0; first < count; first += Block::size) {
            build_index(D, first, std::min(count, first + Block::size));
            const Block block{
                sorted.data,     labels_.data(), rows_.data(),      rank_blocks_.data(),
                bitmaps_.data(), count + 1,      rank_block_count_, first};
            const Context block_context =
                label_count > D * min_parallel_corners ? context : context.to_serial();
            // This count only increases, so whether it exceeds the limit does not depend on the
            // thread order.
            std::atomic<std::size_t> surviving_label_count{0};
            parallel_for(block_context, group_count_, [&](std::size_t task, std::size_t thread) {
                Group& group = groups_[task];
                std::size_t counted_size = 0;
                std::size_t batch_count = 0;
                const auto update_label_count = [&] {
                    const std::size_t size = group.corners.size;
                    return (surviving_label_count += size - std::exchange(counted_size, size)) <=
                           max_label_count;
                };
                group.volume = sweeps_[thread].process_block<D>(block, group.corners, [&] {
                    if (++batch_count % 64 != 0) return true;
                    context.check_interrupt();
                    return update_label_count();
                });
                update_label_count();
            });
            label_count = surviving_label_count;
            if (label_count > max_label_count) return std::nullopt;
            for (std::size_t task = 0; task < group_count_; ++task) total += groups_[task].volume;
            split_large_groups(D);
        }
        return total;
    }

private:
    static constexpr std::size_t bitmap_word_count = 32;
    static constexpr std::size_t group_size = 2048;
    static constexpr std::size_t min_parallel_corners = 8 * group_size;

    // The corners of one parallel task.
    struct alignas(cache_line_bytes) Group {
        LowerBoundSweep::Labels corners;
        double volume = 0;
    };

    // For 32 consecutive labels: a mask of those in the current block of points, and the number of
    // that block's labels that precede them.
    struct RankBlock {
        std::uint32_t present, preceding_count;

        // The number of the block's labels that are less than `label`.
        [[nodiscard]] std::size_t count_below(std::uint32_t label) const {
            return preceding_count + count_bits(present & ((1U << label % 32) - 1));
        }
    };

    // One bit per point of a block.
    struct alignas(cache_line_bytes) Bitmap {
        std::array<std::int32_t, bitmap_word_count> words;
    };

    // A point's label in objective j is its position in descending order of that objective.
    struct Block {
        static constexpr std::size_t size = 32 * bitmap_word_count;

        const double* values;
        const std::uint32_t* labels;
        const std::uint32_t* rows;
        const RankBlock* rank_blocks;
        const Bitmap* bitmaps;
        std::size_t stride, rank_block_count, first;

        template <std::size_t D>
        [[nodiscard]] const double* get_point(std::size_t offset) const {
            return values + (first + offset) * (D + 1);
        }
        [[nodiscard]] std::uint32_t get_label(std::size_t j, std::size_t offset) const {
            return labels[j * stride + first + offset];
        }
        template <std::size_t D>
        [[nodiscard]] const double* get_defining_point(std::size_t j, std::size_t label) const {
            return values + rows[j * stride + label] * (D + 1);
        }

        template <std::size_t D, class Vector>
        [[nodiscard]] std::size_t find_first_above(const std::uint32_t* corner) const {
            const std::int32_t* above[D];
            for (std::size_t j = 0; j < D; ++j) {
                const std::size_t greater_count =
                    rank_blocks[j * rank_block_count + corner[j] / 32].count_below(corner[j]);
                above[j] = bitmaps[j * (size + 1) + greater_count].words.data();
            }
            std::uint32_t empty_words = 0;
            for (std::size_t word = 0; word < bitmap_word_count; word += Vector::width) {
                Vector combined = Vector::load(above[0] + word);
                for (std::size_t j = 1; j < D; ++j)
                    combined = combined & Vector::load(above[j] + word);
                empty_words |=
                    std::uint32_t{compare_greater_equal(
                        Vector(combined.raw == 0 ? Vector{}.raw : Vector{}.raw - 1), Vector{})}
                    << word;
            }
            // If no point is greater, this is `bitmap_word_count`.
            const auto word = find_lowest_bit(~std::uint64_t{empty_words});
            std::int32_t bits = -1;
            for (std::size_t j = 0; j < D; ++j) bits &= above[j][word % bitmap_word_count];
            return word * 32 + find_lowest_bit(static_cast<std::uint32_t>(bits) | 1U << 31);
        }

        template <std::size_t D>
        void partition_corners(const std::uint32_t* corners, std::size_t count,
                               LowerBoundSweep::Labels& surviving,
                               LowerBoundSweep::Labels& terminated) const {
            dispatch([&](auto isa) {
                using Vector = SimdVector<std::int32_t, decltype(isa)>;
                LowerBoundSweep::partition_corners<D, size>(
                    corners, count, surviving, terminated, [*this](auto corner) {
                        return this->template find_first_above<D, Vector>(corner);
                    });
            });
        }
    };

    void assign_labels(Points sorted, const Context& context) {
        const std::size_t count = sorted.count;
        const std::size_t objective_count = sorted.m - 1;
        ensure_capacity(labels_, objective_count * (count + 1));
        ensure_capacity(rows_, objective_count * (count + 1));
        double* negated = ensure_capacity(negated_, count);
        for (std::size_t j = 0; j < objective_count; ++j) {
            for (std::size_t row = 0; row < count; ++row) negated[row] = -sorted[row][j];
            const RadixSorter::Item* order = sorter_(negated, count, 1, context);
            for (std::uint32_t label = 0; label < count; ++label) {
                rows_[j * (count + 1) + label] = order[label].index;
                labels_[j * (count + 1) + order[label].index] = label;
            }
            rows_[j * (count + 1) + count] = static_cast<std::uint32_t>(count + j);
        }
        stride_ = count + 1;
        rank_block_count_ = count / 32 + 1;
        ensure_capacity(rank_blocks_, objective_count * rank_block_count_);
        ensure_capacity(bitmaps_, objective_count * (Block::size + 1));
    }

    // Indexes the points [first, last). Bitmap k of an objective holds the k points that are
    // greatest in it.
    void build_index(std::size_t objective_count, std::size_t first, std::size_t last) {
        dispatch([=, rank_block_count = rank_block_count_](auto isa) {
            for (std::size_t j = 0; j < objective_count; ++j) {
                RankBlock* rank_blocks = &rank_blocks_[j * rank_block_count];
                const std::uint32_t* labels = &labels_[j * stride_ + first];
                std::fill_n(rank_blocks, rank_block_count, RankBlock{});
                for (std::size_t offset = 0; offset < last - first; ++offset)
                    rank_blocks[labels[offset] / 32].present |= 1U << labels[offset] % 32;
                std::size_t preceding_count = 0;
                for (std::size_t word = 0; word < rank_block_count; ++word) {
                    rank_blocks[word].preceding_count = static_cast<std::uint32_t>(preceding_count);
                    preceding_count += count_bits(rank_blocks[word].present);
                }
                Bitmap* bitmaps = &bitmaps_[j * (Block::size + 1)];
                std::fill_n(bitmaps, last - first + 1, Bitmap{});
                for (std::size_t offset = 0; offset < last - first; ++offset) {
                    bitmaps[rank_blocks[labels[offset] / 32].count_below(labels[offset]) + 1]
                        .words[offset / 32] = static_cast<std::int32_t>(1U << offset % 32);
                }
                using Vector = SimdVector<std::int32_t, decltype(isa)>;
                for (std::size_t word = 0; word < bitmap_word_count; word += Vector::width) {
                    Vector combined{};
                    for (std::size_t k = 1; k <= last - first; ++k) {
                        combined = combined | Vector::load(&bitmaps[k].words[word]);
                        combined.store(&bitmaps[k].words[word]);
                    }
                }
            }
        });
    }

    Group& add_group() {
        if (group_count_ == groups_.size()) groups_.emplace_back();
        groups_[group_count_].corners.size = 0;
        return groups_[group_count_++];
    }

    // Splits large groups, to balance the load between threads.
    void split_large_groups(std::size_t objective_count) {
        const std::size_t group_label_count = group_size * objective_count;
        for (std::size_t task = 0; task < group_count_; ++task) {
            while (groups_[task].corners.size >= 2 * group_label_count) {
                LowerBoundSweep::Labels& destination = add_group().corners;
                LowerBoundSweep::Labels& source = groups_[task].corners;
                source.size -= group_label_count;
                std::copy_n(source.items.data() + source.size, group_label_count,
                            destination.reserve_tail(group_label_count));
                destination.size = group_label_count;
            }
        }
    }

    RadixSorter sorter_;
    Buffer<double> negated_;
    Buffer<std::uint32_t> labels_, rows_;  // per objective: each row's label, and each label's row
    Buffer<RankBlock> rank_blocks_;
    Buffer<Bitmap> bitmaps_;
    std::size_t stride_ = 0, rank_block_count_ = 0, group_count_ = 0;
    std::vector<Group> groups_;
    std::vector<LowerBoundSweep> sweeps_;  // one per thread
};

}  // namespace ela::detail
