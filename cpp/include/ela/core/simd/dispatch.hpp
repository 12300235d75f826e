// Compiles a kernel once per instruction set and picks one at run time.
//
//     dispatch([&](auto isa) { for (...) out[i] = a[i] * b[i]; });
//
// Everything that the kernel calls is inlined and compiled again for each instruction set, so keep
// kernels small and mark cold paths noinline. Results must not depend on the instruction set: sum
// floating-point values in `accumulator_count` partial sums, never in one per vector lane.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#if defined(__x86_64__) && defined(__GNUC__)
#define ELA_X86 1
#define ELA_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,lzcnt")))
#define ELA_TARGET_AVX512 \
    __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,bmi,bmi2,popcnt,lzcnt")))
#endif

// The widest instruction set for which code is generated. Kernels are type-checked for all of them.
#ifndef ELA_MAX_ISA
#define ELA_MAX_ISA avx512
#endif

namespace ela::detail {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

inline constexpr InstructionSet max_instruction_set = InstructionSet::ELA_MAX_ISA;

// The tag types passed to a kernel as `isa`. `bytes` is the size of a vector register.
struct Baseline {
    static constexpr std::size_t bytes = 16;
};
struct Avx2 {
    static constexpr std::size_t bytes = 32;
};
struct Avx512 {
    static constexpr std::size_t bytes = 64;
};

// The number of partial sums in a vectorised sum, the same for every instruction set.
inline constexpr std::size_t accumulator_count = 8;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

inline const char* to_string(InstructionSet set) {
    return set == InstructionSet::avx512 ? "avx512"
           : set == InstructionSet::avx2 ? "avx2"
                                         : "baseline";
}

[[gnu::noinline]] inline InstructionSet detect_instruction_set() {
    InstructionSet best = InstructionSet::baseline;
#ifdef ELA_X86
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        const bool has_avx512 =
            __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
        best = has_avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
    }
#endif
    const char* limit = std::getenv("ELA_ISA");
    for (const InstructionSet set : {InstructionSet::baseline, InstructionSet::avx2}) {
        if (limit != nullptr && std::string_view(limit) == to_string(set))
            best = std::min(best, set);
    }
    return std::min(best, max_instruction_set);
}

template <class Kernel>
[[gnu::flatten, gnu::noinline]] decltype(auto) run_baseline(Kernel& kernel) {
    return kernel(Baseline{});
}

#ifdef ELA_X86
template <class Kernel>
[[gnu::flatten, gnu::noinline]] ELA_TARGET_AVX2 decltype(auto) run_avx2(Kernel& kernel) {
    return kernel(Avx2{});
}

template <class Kernel>
[[gnu::flatten, gnu::noinline]] ELA_TARGET_AVX512 decltype(auto) run_avx512(Kernel& kernel) {
    return kernel(Avx512{});
}
#endif

// The widest instruction set that the processor and the build support. The environment variable
// ELA_ISA (avx2 or baseline) sets an upper limit.
inline InstructionSet get_instruction_set() {
    static const InstructionSet detected = detect_instruction_set();
    return detected;
}

// Returns kernel(isa), compiled for the instruction set that get_instruction_set() selects.
template <class Kernel>
decltype(auto) dispatch(Kernel kernel) {
#ifdef ELA_X86
    const InstructionSet set = get_instruction_set();
    // Unlike `if constexpr`, these conditions still instantiate a kernel above ELA_MAX_ISA.
    if (max_instruction_set >= InstructionSet::avx512 && set == InstructionSet::avx512)
        return run_avx512(kernel);
    if (max_instruction_set >= InstructionSet::avx2 && set == InstructionSet::avx2)
        return run_avx2(kernel);
#endif
    return run_baseline(kernel);
}

// Returns body(width), where `width` is a std::integral_constant: m if 2 <= m <= 5, otherwise 0.
template <class Body>
decltype(auto) with_fixed_width(std::size_t m, Body body) {
    switch (m) {
        case 2: return body(std::integral_constant<std::size_t, 2>{});
        case 3: return body(std::integral_constant<std::size_t, 3>{});
        case 4: return body(std::integral_constant<std::size_t, 4>{});
        case 5: return body(std::integral_constant<std::size_t, 5>{});
        default: return body(std::integral_constant<std::size_t, 0>{});
    }
}

}  // namespace ela::detail
