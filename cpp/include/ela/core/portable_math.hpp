// exp, log and sin computed with +, −, × and ÷ only. The C library's versions differ in the last
// bit between processors and platforms, so seeded results would not be reproducible with them.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace ela::detail {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double pi = 3.14159265358979323846;
inline constexpr double ln2 = 0.69314718055994530942;

// std::bit_cast of C++20.
template <class To, class From>
To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// exp(x) for |x| < 708, with a relative error of about 1e-15: 2^power times the Taylor series of
// the remainder x − power ln 2. It is branch-free, so loops over it vectorise.
inline double portable_exp(double x) {
    // Adding this rounds to an integer, and leaves it in the low bits of the mantissa.
    constexpr double rounding_constant = 0x1.8p52;
    constexpr double ln2_high = 0x1.62e42feep-1;
    constexpr double ln2_low = 0x1.a39ef35793c76p-33;
    const double shifted = x * (1 / ln2) + rounding_constant;
    const double power = shifted - rounding_constant;
    const double remainder = x - power * ln2_high - power * ln2_low;
    double series = 1;
#pragma GCC unroll 12
    for (int term = 12; term > 0; --term) series = 1 + series * (remainder * (1.0 / term));
    return series * bit_cast<double>((bit_cast<std::uint64_t>(shifted) + 1023) << 52);
}

// The natural logarithm of x > 0, from the atanh series of a mantissa in [√½, √2).
inline double portable_log(double x) {
    int exponent = 0;
    double mantissa = std::frexp(x, &exponent);
    if (mantissa < 0.7071067811865476) {
        mantissa *= 2;
        --exponent;
    }
    const double ratio = (mantissa - 1) / (mantissa + 1);
    double series = 0;
#pragma GCC unroll 11
    for (int term = 21; term > 0; term -= 2) series = 1.0 / term + series * (ratio * ratio);
    return 2 * ratio * series + exponent * ln2;
}

// sin(x) for |x| up to a few multiples of 2π, from the Taylor series on [−π/2, π/2].
inline double portable_sin(double x) {
    const double half_turns = std::nearbyint(x / pi);
    const double remainder = x - half_turns * pi;
    double series = 1;
    for (int term = 22; term > 0; term -= 2)
        series = 1 - series * remainder * remainder / (term * (term + 1));
    return (std::fmod(half_turns, 2) == 0 ? remainder : -remainder) * series;
}

}  // namespace ela::detail
