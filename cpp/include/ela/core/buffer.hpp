// Buffer: aligned, uninitialised scratch memory for kernels.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ela::detail {

inline constexpr std::size_t cache_line_bytes = 64;

// Aligns to a cache line; large allocations are aligned to a page and request huge pages.
template <class Item>
struct BufferAllocator {
    using value_type = Item;
    static constexpr std::size_t page_bytes = 4096;
    static constexpr std::size_t huge_page_threshold_bytes = std::size_t{4} << 20;

    BufferAllocator() = default;
    template <class Other>
    BufferAllocator(const BufferAllocator<Other>& /*other*/) {}

    static std::align_val_t get_alignment(std::size_t count) {
        return std::align_val_t{count * sizeof(Item) < huge_page_threshold_bytes ? cache_line_bytes
                                                                                 : page_bytes};
    }

    Item* allocate(std::size_t count) {
        void* memory = ::operator new(count * sizeof(Item), get_alignment(count));
#ifdef MADV_HUGEPAGE
        // With 4 KiB pages, page faults and TLB misses would cost more than the kernels.
        if (count * sizeof(Item) >= huge_page_threshold_bytes)
            madvise(memory, count * sizeof(Item), MADV_HUGEPAGE);
#endif
        return static_cast<Item*>(memory);
    }

    void deallocate(Item* items, std::size_t count) {
        ::operator delete(items, get_alignment(count));
    }

    // Default-initialises, so that resize() does not write zeros.
    void construct(Item* item) { ::new (static_cast<void*>(item)) Item; }

    bool operator==(const BufferAllocator& /*other*/) const { return true; }
    bool operator!=(const BufferAllocator& /*other*/) const { return false; }
};

// A vector that starts on a cache line and leaves new items uninitialised, so that memory is first
// touched by the thread that fills it, or never.
template <class Item>
using Buffer = std::vector<Item, BufferAllocator<Item>>;

// Resizes `buffer` to `count` items without preserving its contents.
template <class Item>
[[gnu::noinline]] void reallocate_buffer(Buffer<Item>& buffer, std::size_t count) {
    buffer.clear();
    buffer.resize(count);
}

// Returns storage for at least `count` items. The contents are lost if `buffer` has to grow.
template <class Item>
Item* ensure_capacity(Buffer<Item>& buffer, std::size_t count) {
    if (buffer.size() < count) reallocate_buffer(buffer, count);
    return buffer.data();
}

}  // namespace ela::detail
