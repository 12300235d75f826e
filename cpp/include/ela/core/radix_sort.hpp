// Stable sorting and ranking of finite doubles in linear time. The values are scaled to 32-bit
// keys and radix-sorted by them; only runs of equal keys are sorted again, by their exact values.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/portable_math.hpp"

namespace ela::detail {

// Maps doubles to integers that compare in the same order. Adding zero turns -0 into 0.
inline std::uint64_t to_ordered_bits(double value) {
    const auto bits = bit_cast<std::uint64_t>(value + 0.0);
    return bits ^ (-(bits >> 63) | std::uint64_t{1} << 63);
}

// Keeps its buffers between calls, so reuse one object to avoid allocations.
class RadixSorter {
public:
    struct Item {
        std::uint32_t index;  // of the value in the input
        // The number of smaller values, so ties have equal ranks. During the sort it holds the key.
        std::uint32_t rank;
    };

    // Sorts values[i * stride] for i in [0, count). Returns `count` items in ascending order of
    // value, valid until the next call. Equal values keep their input order.
    Item* operator()(const double* values, std::size_t count, std::size_t stride = 1,
                     const Context& context = {}) {
        values_ = values;
        stride_ = stride;
        Item* items = ensure_capacity(items_, count);
        scratch_buffers_.resize(std::max(scratch_buffers_.size(), context.get_thread_count()));
        if (count > max_in_cache_count) {
            sort_large(count, context);
        } else if (count > 0) {
            const Range total_range = find_range(0, count);
            const KeyScale to_key(total_range);
            for (std::uint32_t i = 0; i < count; ++i) items[i] = {i, to_key(get_value(i))};
            if (total_range.first < total_range.second)
                sort_by_key(items, count, 32, scratch_buffers_[0]);
        }
        return items;
    }

private:
    static constexpr std::size_t max_in_cache_count = 1 << 17;
    static constexpr std::size_t max_insertion_sort_count = 24;
    static constexpr unsigned max_digit_bits = 11;
    using Histogram = std::array<std::uint32_t, 1 << max_digit_bits>;
    using Range = std::pair<double, double>;  // minimum and maximum

    // A non-decreasing map from a range of values to 32-bit keys. The values are halved so that
    // maximum − minimum cannot overflow.
    struct KeyScale {
        double low;
        double factor;
        explicit KeyScale(Range bounds)
            : low(bounds.first / 2),
              factor(0xFFFFFFF0 / std::max(bounds.second / 2 - low, 1e-290)) {}
        std::uint32_t operator()(double x) const {
            return static_cast<std::uint32_t>((x / 2 - low) * factor);
        }
    };

    [[nodiscard]] double get_value(std::size_t index) const { return values_[index * stride_]; }

    static unsigned get_bit_length(std::uint64_t x) {
        return 1 + static_cast<unsigned>(find_highest_bit(x | 1));
    }

    [[nodiscard]] Range find_range(std::size_t first, std::size_t last) const {
        double low = get_value(last - 1);
        double high = low;
        for (std::size_t i = first; i + 1 < last; i += 2) {
            low = std::min(low, std::min(get_value(i), get_value(i + 1)));
            high = std::max(high, std::max(get_value(i), get_value(i + 1)));
        }
        return {low, high};
    }

    // For inputs larger than the cache: partitions the items into buckets by the most significant
    // digit of their keys, and then sorts each bucket in cache.
    void sort_large(std::size_t count, const Context& context) {
        const std::size_t block_size = std::max(max_in_cache_count / 4, count / 64 + 1);
        std::vector<Range> ranges((count + block_size - 1) / block_size);
        parallel_for_blocks(context, count, block_size,
                            [&](auto first, auto last, auto /*thread*/) {
                                ranges[first / block_size] = find_range(first, last);
                            });
        Range total_range = ranges[0];
        for (const auto& [low, high] : ranges)
            total_range = {std::min(total_range.first, low), std::max(total_range.second, high)};
        const KeyScale to_key(total_range);
        const unsigned shift = 32 - std::min(max_digit_bits, get_bit_length(count) - 14);
        const std::size_t bucket_count = std::size_t{1} << (32 - shift);
        std::vector<Histogram> histograms(ranges.size());
        parallel_for_blocks(context, count, block_size,
                            [&](auto first, auto last, auto /*thread*/) {
                                Histogram& counts = histograms[first / block_size];
                                for (auto i = first; i < last; ++i)
                                    ++counts[to_key(get_value(i)) >> shift];
                            });
        // Exclusive prefix sums turn each count into the output offset of that block and bucket.
        std::uint32_t offset = 0;
        for (std::size_t bucket = 0; bucket < bucket_count; ++bucket) {
            for (Histogram& counts : histograms) offset += std::exchange(counts[bucket], offset);
        }
        parallel_for_blocks(context, count, block_size,
                            [&](auto first, auto last, auto /*thread*/) {
                                Histogram& next = histograms[first / block_size];
                                for (auto i = static_cast<std::uint32_t>(first); i < last; ++i) {
                                    const std::uint32_t key = to_key(get_value(i));
                                    items_[next[key >> shift]++] = {i, key};
                                }
                            });
        const Histogram& ends = histograms.back();
        parallel_for(context, bucket_count, [&](std::size_t bucket, std::size_t thread) {
            const std::size_t first = bucket == 0 ? 0 : ends[bucket - 1];
            sort_by_key(items_.data() + first, ends[bucket] - first, shift,
                        scratch_buffers_[thread]);
        });
    }

    // Sorts items whose keys differ only in the lowest `bits` bits, and replaces keys by ranks.
    void sort_by_key(Item* items, std::size_t count, unsigned bits, Buffer<Item>& scratch) {
        if (count <= max_insertion_sort_count) return sort_by_insertion(items, count);
        // Two digits together have many more values than there are items, so few ties remain.
        const unsigned digit_bits =
            std::min({max_digit_bits, (bits + 1) / 2, get_bit_length(count) / 2 + 4});
        const unsigned shift = bits - std::min(bits, 2 * digit_bits);
        sort_two_digits(items, ensure_capacity(scratch, count), count, shift, digit_bits);
        const auto offset = static_cast<std::uint32_t>(items - items_.data());
        for (std::uint32_t first = 0, last = 1; first < count; first = last++) {
            const std::uint32_t key = items[first].rank >> shift;
            items[first].rank = offset + first;
            while (last < count && items[last].rank >> shift == key) ++last;
            if (last - first > 1) sort_by_value(items + first, last - first, scratch);
        }
    }

    // Two passes of a least-significant-digit radix sort, on the key bits from `shift` upward.
    static void sort_two_digits(Item* items, Item* scratch, std::size_t count, unsigned shift,
                                unsigned digit_bits) {
        const std::uint32_t mask = (1U << digit_bits) - 1;
        Histogram low_offsets;
        Histogram high_offsets;
        std::fill_n(low_offsets.begin(), mask + 1, 0);
        std::fill_n(high_offsets.begin(), mask + 1, 0);
        for (std::size_t i = 0; i < count; ++i) {
            ++low_offsets[items[i].rank >> shift & mask];
            ++high_offsets[items[i].rank >> (shift + digit_bits) & mask];
        }
        for (std::uint32_t i = 0, low_total = 0, high_total = 0; i <= mask; ++i) {
            low_total += std::exchange(low_offsets[i], low_total);
            high_total += std::exchange(high_offsets[i], high_total);
        }
        for (std::size_t i = 0; i < count; ++i) {
            const Item item = items[i];
            scratch[low_offsets[item.rank >> shift & mask]++] = item;
        }
        for (std::size_t i = 0; i < count; ++i) {
            const Item item = scratch[i];
            items[high_offsets[item.rank >> (shift + digit_bits) & mask]++] = item;
        }
    }

    // Sorts items with tied keys. The new keys are taken from the values' bit patterns, so each
    // level of recursion resolves some bits, whatever the distribution of the values.
    void sort_by_value(Item* items, std::size_t count, Buffer<Item>& scratch) {
        if (count <= max_insertion_sort_count) return sort_by_insertion(items, count);
        std::uint64_t low = UINT64_MAX;
        std::uint64_t high = 0;
        for (std::size_t i = 0; i < count; ++i) {
            low = std::min(low, to_ordered_bits(get_value(items[i].index)));
            high = std::max(high, to_ordered_bits(get_value(items[i].index)));
        }
        if (low == high) {
            const auto rank = static_cast<std::uint32_t>(items - items_.data());
            for (std::size_t i = 0; i < count; ++i) items[i].rank = rank;
            return;
        }
        const unsigned bits = get_bit_length(high - low);
        const unsigned dropped_bits = bits - std::min(bits, 32U);
        for (std::size_t i = 0; i < count; ++i)
            items[i].rank = static_cast<std::uint32_t>(
                (to_ordered_bits(get_value(items[i].index)) - low) >> dropped_bits);
        sort_by_key(items, count, bits - dropped_bits, scratch);
    }

    void sort_by_insertion(Item* items, std::size_t count) {
        for (std::size_t i = 1; i < count; ++i) {
            const Item item = items[i];
            std::size_t position = i;
            for (; position > 0 && get_value(items[position - 1].index) > get_value(item.index);
                 --position)
                items[position] = items[position - 1];
            items[position] = item;
        }
        const auto offset = static_cast<std::uint32_t>(items - items_.data());
        for (std::uint32_t i = 0; i < count; ++i) {
            const bool tied = i > 0 && get_value(items[i].index) == get_value(items[i - 1].index);
            items[i].rank = tied ? items[i - 1].rank : offset + i;
        }
    }

    const double* values_ = nullptr;
    std::size_t stride_ = 1;
    Buffer<Item> items_;
    std::vector<Buffer<Item>> scratch_buffers_;  // by thread
};

// Branch-free binary search: the first i in [0, count) for which predicate(i) is false, or `count`.
// The predicate must be true on a prefix only. It is fastest if it compares to_ordered_bits values.
template <class Predicate>
std::size_t find_partition_point(std::size_t count, const Predicate& predicate) {
    if (count == 0) return 0;
    std::size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += count / 2 & -std::size_t{predicate(first + count / 2)};
    return first + predicate(first);
}

// The indices i in [0, count), stably sorted by ascending values[i * stride].
inline std::vector<std::uint32_t> argsort(const double* values, std::size_t count,
                                          std::size_t stride = 1, const Context& context = {}) {
    RadixSorter sorter;
    const RadixSorter::Item* items = sorter(values, count, stride, context);
    std::vector<std::uint32_t> order(count);
    for (std::size_t i = 0; i < count; ++i) order[i] = items[i].index;
    return order;
}

}  // namespace ela::detail
