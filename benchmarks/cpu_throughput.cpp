// Prints one core's seconds per operation: a clock cycle; a 16-byte and a 64-byte load from the L1
// cache; a 64-byte load from the L2 cache; a 4-byte store; and one lane of a vector square root.
// Compile it with -march=native.
#include <cmath>
#include <cstdint>
#include <cstdio>

#include "timing.hpp"

namespace {

typedef std::uint64_t Vector16 __attribute__((vector_size(16)));
// The widest register. A wider vector would be emulated through memory.
#if defined(__AVX512F__)
typedef std::uint64_t NativeVector __attribute__((vector_size(64)));
#elif defined(__AVX2__)
typedef std::uint64_t NativeVector __attribute__((vector_size(32)));
#else
using NativeVector = Vector16;
#endif

constexpr std::size_t operation_count = 1 << 16;
template <class Vector>
Vector vectors[(1 << 18) / sizeof(Vector)];
double reals[512];

// A compiler barrier: the computations that wrote to `memory` cannot be removed or merged.
void force_memory_write(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// Returns the seconds per load from an array of `vector_count` vectors, a power of two.
template <class Vector>
double measure_load_time(std::size_t vector_count) {
    return measure_best_time(operation_count, [vector_count] {
        Vector sums[8] = {};
        for (std::size_t i = 0; i < operation_count; i += 8) {
            // `volatile` prevents the compiler from merging narrow loads.
            const volatile Vector* next = &vectors<Vector>[i & (vector_count - 1)];
#pragma GCC unroll 8
            for (std::size_t k = 0; k < 8; ++k) sums[k] ^= next[k];
        }
        for (std::size_t k = 0; k < 8; ++k) vectors<Vector>[k] = sums[k];
        force_memory_write(vectors<Vector>);
    });
}

// Returns the seconds per 64 bytes loaded from an array of `byte_count` bytes, a power of two.
double measure_line_time(std::size_t byte_count) {
    return measure_load_time<NativeVector>(byte_count / sizeof(NativeVector)) * 64 /
           sizeof(NativeVector);
}

}  // namespace

int main() {
    // A multiplication has a latency of three cycles, and each depends on the previous one.
    const double cycle_seconds = measure_best_time(3 * operation_count, [] {
        std::uint64_t value = vectors<Vector16>[0][0] | 3;
        for (std::size_t i = 0; i < operation_count; ++i) value *= value;
        vectors<Vector16>[0][0] = value;
        force_memory_write(vectors<Vector16>);
    });
    const double store_seconds = measure_best_time(operation_count, [] {
        static volatile std::uint32_t words[16];
        for (std::size_t i = 0; i < operation_count; i += 16) {
            for (volatile std::uint32_t& word : words) word = 1;
        }
    });
    const double sqrt_seconds = measure_best_time(operation_count, [] {
        for (std::size_t i = 0; i < operation_count; i += 512) {
            for (double& real : reals) real = std::sqrt(real + 2.5);
            force_memory_write(reals);
        }
    });
    std::printf("%g %g %g %g %g %g\n", cycle_seconds, measure_load_time<Vector16>(1 << 7),
                measure_line_time(1 << 13), measure_line_time(1 << 18), store_seconds,
                sqrt_seconds);
}
