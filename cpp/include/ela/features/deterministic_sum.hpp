// A vectorised sum whose rounding is the same for every instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "ela/core/simd/dispatch.hpp"

namespace ela::detail {

// The sum of term(i) for i in [0, count), for use under `dispatch`. `count` must be a multiple of
// accumulator_count. Term i goes to accumulator i % accumulator_count, whatever the vector width.
template <class Isa, class Term>
double sum_deterministically(Isa /*isa*/, std::size_t count, Term term) {
    // Register-sized vectors keep the sums in registers; an array would be spilled to memory.
    typedef double Vector __attribute__((vector_size(Isa::bytes)));  // GCC ignores this on `using`
    constexpr std::size_t width = Isa::bytes / sizeof(double);
    Vector sums[accumulator_count / width] = {};
    std::array<double, accumulator_count> accumulators;
    for (std::size_t first = 0; first < count; first += accumulator_count) {
#pragma GCC unroll 4
        for (std::size_t part = 0; part < accumulator_count / width; ++part) {
            std::array<double, width> terms;
#pragma omp simd
            for (std::size_t i = 0; i < width; ++i) terms[i] = term(first + part * width + i);
            Vector loaded;
            std::memcpy(&loaded, terms.data(), sizeof loaded);
            sums[part] += loaded;
        }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < accumulator_count; ++i)
        accumulators[i] = sums[i / width][i % width];
    return ((accumulators[0] + accumulators[4]) + (accumulators[2] + accumulators[6])) +
           ((accumulators[1] + accumulators[5]) + (accumulators[3] + accumulators[7]));
}

}  // namespace ela::detail
