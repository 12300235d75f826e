// A pseudo-random number generator whose output is identical on every platform.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "ela/core/portable_math.hpp"

namespace ela {
namespace detail {

// A 64-bit hash: one step of SplitMix64.
constexpr std::uint64_t mix_bits(std::uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

// The seed of an independent random stream, identified by `path`: e.g. {walk kind, walk index}.
// A character in `path` is an arbitrary tag; changing it changes seeded results.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::initializer_list<std::uint64_t> path) {
    for (const std::uint64_t component : path) seed = mix_bits(mix_bits(seed) ^ component);
    return seed;
}

}  // namespace detail

// The generator xoshiro256++ (Blackman and Vigna). A copy continues with the same sequence.
class Rng {
public:
    explicit Rng(std::uint64_t seed) {
        for (std::uint64_t& word : state_) word = seed = detail::mix_bits(seed);
    }

    // 64 uniform random bits.
    std::uint64_t draw_bits() {
        const std::uint64_t result = rotate_left(state_[0] + state_[3], 23) + state_[0];
        const std::uint64_t shifted = state_[1] << 17;
        state_[2] ^= state_[0];
        state_[3] ^= state_[1];
        state_[1] ^= state_[2];
        state_[0] ^= state_[3];
        state_[2] ^= shifted;
        state_[3] = rotate_left(state_[3], 45);
        return result;
    }

    // A uniform integer in [0, bound), with a bias of at most bound / 2^64.
    std::size_t draw_below(std::uint64_t bound) {
        __extension__ using Uint128 = unsigned __int128;
        return static_cast<std::size_t>((static_cast<Uint128>(draw_bits()) * bound) >> 64);
    }

    // A uniform real in [0, 1).
    double draw_uniform() {
        return static_cast<double>(static_cast<std::int64_t>(draw_bits() >> 11)) * 0x1p-53;
    }

    bool draw_bernoulli(double probability) { return draw_uniform() < probability; }

    // Two independent standard normals, by Marsaglia's polar method.
    std::pair<double, double> draw_normal_pair() {
        for (;;) {
            const double u = 2 * draw_uniform() - 1;
            const double v = 2 * draw_uniform() - 1;
            const double square = u * u + v * v;
            if (square >= 1 || square == 0) continue;
            const double factor = std::sqrt(-2 * detail::portable_log(square) / square);
            return {u * factor, v * factor};
        }
    }

    // Fisher–Yates shuffle of items[0] … items[count − 1].
    template <class Item>
    void shuffle(Item* items, std::size_t count) {
        for (; count > 1; --count) std::swap(items[count - 1], items[draw_below(count)]);
    }

private:
    static std::uint64_t rotate_left(std::uint64_t word, int shift) {
        return (word << shift) | (word >> (64 - shift));
    }

    std::array<std::uint64_t, 4> state_{};
};

}  // namespace ela
