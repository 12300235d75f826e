// The box decomposition for the exact hypervolume (Lacour, Klamroth and Fonseca, 2017).
//
// Points are swept by descending last objective. In the other D objectives, the region that is not
// yet dominated is the union of the orthants above a set of corners, the local lower bounds. A
// corner's coordinate j is that of its j-th defining point. The first point that is strictly
// greater than a corner terminates it: this adds one box to the volume, and creates up to D new
// corners. Corners are independent of each other, so they can be processed in any order and on any
// thread. Every term of the sum is positive.
//
// Of two equal coordinates, that of the earlier point counts as the greater.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ela/core/buffer.hpp"
#include "ela/core/portable_math.hpp"

namespace ela::detail {

// A buffer for branch-free loops that write an item first and then decide whether to keep it.
template <class Item>
struct GrowableBuffer {
    Buffer<Item> items;
    std::size_t size = 0;

    // Ensures capacity for `extra_count` more items, and returns the end. Does not change `size`.
    Item* reserve_tail(std::size_t extra_count) {
        if (items.size() < size + extra_count) grow_storage(size + extra_count);
        return items.data() + size;
    }

    [[gnu::noinline]] void grow_storage(std::size_t min_capacity) {
        items.resize(min_capacity + min_capacity / 2 + 1024);
    }
};

// Processes corners against one block of consecutive points. A corner is stored as D labels, which
// identify its defining points. The `Block` type defines the labels, and provides:
//     get_point(offset)              the D + 1 values of the point at `offset` in the block
//     get_label(j, offset)           that point's label as a j-th defining point
//     get_defining_point(j, label)   the values of the j-th defining point with that label
//     partition_corners(...)         `LowerBoundSweep::partition_corners` with the block's search
class alignas(cache_line_bytes) LowerBoundSweep {
public:
    using Labels = GrowableBuffer<std::uint32_t>;

    // Replaces `corners` by the corners that survive the block, and returns the volume that the
    // terminated ones add. Stops early if `should_continue()`, called before each batch, is false.
    template <std::size_t D, class Block, class Predicate>
    double process_block(const Block& block, Labels& corners, const Predicate& should_continue) {
        const std::size_t count = corners.size / D;
        corners.size = terminated_.size = 0;
        // In place: the write position never passes the read position.
        block.template partition_corners<D>(corners.items.data(), count, corners, terminated_);
        double volume = 0;
        while (terminated_.size > 0) {
            const std::size_t corner_count = std::min(terminated_.size / (D + 1), batch_size);
            if (!should_continue()) break;
            terminated_.size -= corner_count * (D + 1);
            created_.size = 0;
            std::uint32_t* const first = created_.reserve_tail(corner_count * D * D);
            std::uint32_t* out = first;
            const std::uint32_t* corner = terminated_.items.data() + terminated_.size;
            for (std::size_t k = 0; k < corner_count; ++k, corner += D + 1)
                volume += split_corner<D>(block, corner, out);
            block.template partition_corners<D>(first, static_cast<std::size_t>(out - first) / D,
                                                corners, terminated_);
        }
        return volume;
    }

    // Appends each of `count` corners to `surviving`, or to `terminated` followed by the offset of
    // the point that terminates it. `find_first_above(corner)` returns that offset, or a value in
    // [BlockSize, 2 * BlockSize) if there is none.
    template <std::size_t D, std::size_t BlockSize, class Search>
    static void partition_corners(const std::uint32_t* corners, std::size_t count,
                                  Labels& surviving, Labels& terminated,
                                  const Search find_first_above) {
        std::uint32_t* surviving_end = surviving.reserve_tail(count * D);
        std::uint32_t* terminated_end = terminated.reserve_tail(count * (D + 1));
        for (std::size_t k = 0; k < count; ++k, corners += D) {
            const std::size_t offset = find_first_above(corners);
            std::memcpy(terminated_end, corners, D * sizeof *terminated_end);
            std::memcpy(surviving_end, terminated_end, D * sizeof *terminated_end);
            terminated_end[D] = static_cast<std::uint32_t>(offset);
            const std::size_t survives = offset / BlockSize;
            surviving_end += survives * D;
            terminated_end += (1 - survives) * (D + 1);
        }
        surviving.size = static_cast<std::size_t>(surviving_end - surviving.items.data());
        terminated.size = static_cast<std::size_t>(terminated_end - terminated.items.data());
    }

private:
    static constexpr std::size_t batch_size = 256;

    // Writes the successors of a terminated corner to `out`, and returns the volume of its box.
    template <std::size_t D, class Block>
    static double split_corner(const Block& block, const std::uint32_t* terminated,
                               std::uint32_t*& out) {
        const std::uint32_t offset = terminated[D];
        const double* point = block.template get_point<D>(offset);
        const double* defining[D];
        for (std::size_t k = 0; k < D; ++k)
            defining[k] = block.template get_defining_point<D>(k, terminated[k]);
        double volume = point[D];
#pragma GCC unroll 8
        for (std::size_t j = 0; j < D; ++j) {
            double upper = point[j];
            for (std::size_t k = 0; k < j; ++k) upper = std::min(upper, defining[k][j]);
            volume *= upper - defining[j][j];
            for (std::size_t k = j + 1; k < D; ++k) upper = std::min(upper, defining[k][j]);
            // The point replaces defining point j if the others are at least as high in objective
            // j.
            std::memcpy(out, terminated, D * sizeof *out);
            out[j] = block.get_label(j, offset);
            // Uses the sign bit, because a comparison would compile to an unpredictable branch.
            out += D & static_cast<std::size_t>(~bit_cast<std::int64_t>(upper - point[j]) >> 63);
        }
        return volume;
    }

    Labels created_;
    Labels terminated_;
};

}  // namespace ela::detail
