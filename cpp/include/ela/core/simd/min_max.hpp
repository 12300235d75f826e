// The vectorised minimum and maximum of an array, for kernels that run under `dispatch`.
#pragma once

#include <cstddef>

#include "ela/core/simd/vector.hpp"

namespace ela::detail {

struct ValueRange {
    double low;
    double high;
};

// `count` must be at least 1.
ELA_INLINE inline ValueRange find_min_max(const double* values, std::size_t count) {
    double high = values[0];
    double low = values[0];
#pragma omp simd reduction(max : high) reduction(min : low)
    for (std::size_t i = 0; i < count; ++i) {
        high = high > values[i] ? high : values[i];
        low = low < values[i] ? low : values[i];
    }
    return {low, high};
}

}  // namespace ela::detail
