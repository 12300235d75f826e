// A stable index sort for a few hundred doubles. A branch-free SIMD sorting network orders 32-bit
// approximations of the values, and an insertion sort then corrects the few that are misplaced.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/min_max.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

inline constexpr std::size_t max_network_keys = 512;

// Compares each lane i with lane i ^ Mask and puts the smaller key in the lower lane.
template <std::size_t Mask, class Vector, std::size_t... Lane>
ELA_INLINE inline void compare_exchange_lanes(Vector& keys,
                                              std::index_sequence<Lane...> /*lanes*/) {
    const Vector other(__builtin_shufflevector(keys.raw, keys.raw, (Lane ^ Mask)...));
    keys.raw =
        __builtin_shufflevector(elementwise_min(keys, other).raw, elementwise_max(keys, other).raw,
                                (Lane < (Lane ^ Mask) ? Lane : Vector::width + Lane)...);
}

// Sorts each group of `Length` lanes, which must be a bitonic sequence.
template <std::size_t Length, class Vector>
ELA_INLINE inline void merge_bitonic_lanes(Vector& keys) {
    if constexpr (Length > 1) {
        compare_exchange_lanes<Length / 2>(keys, std::make_index_sequence<Vector::width>{});
        merge_bitonic_lanes<Length / 2>(keys);
    }
}

// Sorts each group of `Length` lanes in each vector. One pass over all vectors per length lets the
// processor overlap their independent instructions.
template <std::size_t Length, class Vector>
ELA_INLINE inline void sort_lanes(Vector* vectors, std::size_t vector_count) {
    if constexpr (Length > 4) sort_lanes<Length / 2>(vectors, vector_count);
    for (std::size_t i = 0; i < vector_count; ++i) {
        if constexpr (Length == 4) merge_bitonic_lanes<2>(vectors[i]);
        compare_exchange_lanes<Length - 1>(vectors[i], std::make_index_sequence<Vector::width>{});
        merge_bitonic_lanes<Length / 2>(vectors[i]);
    }
}

// Sorts all keys in ascending order with Batcher's bitonic network. If `vector_count` is not a
// power of two, the missing vectors are treated as larger than all keys.
template <class Vector, std::size_t... Lane>
ELA_INLINE inline void sort_vectors(Vector* vectors, std::size_t vector_count,
                                    std::index_sequence<Lane...> /*lanes*/) {
    sort_lanes<Vector::width>(vectors, vector_count);
    for (std::size_t half = 1; half < vector_count; half *= 2) {
        for (std::size_t i = half; i < vector_count; i = (i + 1) | half) {
            const Vector low = vectors[i ^ (2 * half - 1)];
            const Vector reversed(__builtin_shufflevector(vectors[i].raw, vectors[i].raw,
                                                          (Vector::width - 1 - Lane)...));
            vectors[i ^ (2 * half - 1)] = elementwise_min(low, reversed);
            vectors[i] = elementwise_max(low, reversed);
        }
        for (std::size_t step = half / 2; step > 0; step /= 2) {
            for (std::size_t i = step; i < vector_count; i = (i + 1) | step) {
                const Vector low = vectors[i - step];
                vectors[i - step] = elementwise_min(low, vectors[i]);
                vectors[i] = elementwise_max(low, vectors[i]);
            }
        }
        for (std::size_t i = 0; i < vector_count; ++i)
            merge_bitonic_lanes<Vector::width>(vectors[i]);
    }
}

// Sorts indices by a 32-bit key. Its high 23 bits are the value's distance from the maximum, as a
// fraction of the range, and its low 9 bits are the index.
template <class Isa>
ELA_INLINE inline void sort_indices_approximately(Isa /*isa*/, const double* values,
                                                  std::size_t count, std::uint32_t* order) {
    using Vector = SimdVector<std::int32_t, Isa>;
    constexpr double max_distance = 0x1p32 / max_network_keys - 1;
    const ValueRange range = find_min_max(values, count);
    const double low = range.low;
    const double high = range.high;
    const double scale = max_distance / std::max(high / 2 - low / 2, 1e-290);
    alignas(64) std::array<std::int32_t, max_network_keys> keys;
    std::array<Vector, max_network_keys / Vector::width> vectors;
    const std::size_t vector_count = round_up(count, Vector::width) / Vector::width;
    Vector::broadcast(INT32_MAX).store(&keys[(vector_count - 1) * Vector::width]);  // padding
    for (std::int32_t i = 0; i < static_cast<std::int32_t>(count); ++i) {
        const auto distance = static_cast<std::int32_t>((high / 2 - values[i] / 2) * scale);
        keys[i] = (distance - (1 << 22)) * static_cast<std::int32_t>(max_network_keys) + i;
    }
    for (std::size_t i = 0; i < vector_count; ++i)
        vectors[i] = Vector::load(&keys[i * Vector::width]);
    sort_vectors(vectors.data(), vector_count, std::make_index_sequence<Vector::width>{});
    for (std::size_t i = 0; i < vector_count; ++i) vectors[i].store(&keys[i * Vector::width]);
    for (std::size_t i = 0; i < count; ++i)
        order[i] = static_cast<std::uint32_t>(keys[i]) % max_network_keys;
}

// Writes the indices 0, …, count − 1 to `order`, by descending value. Equal values keep their
// order.
inline void sort_indices_descending(const double* values, std::size_t count, std::uint32_t* order) {
    if (count > max_network_keys) {
        std::vector<double> negated(count);
        std::transform(values, values + count, negated.begin(), std::negate<>());
        std::copy_n(argsort(negated.data(), count).begin(), count, order);
        return;
    }
    dispatch([=](auto isa) ELA_INLINE { sort_indices_approximately(isa, values, count, order); });
    double min_value = infinity;
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t index = order[i];
        if (__builtin_expect(values[index] <= min_value, 1)) {
            min_value = values[index];
            continue;
        }
        std::size_t position = i;
        for (; position > 0 && values[order[position - 1]] < values[index]; --position)
            order[position] = order[position - 1];
        order[position] = index;
    }
}

}  // namespace ela::detail
