// The search space of bit strings, and the view through which a problem reads one.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "ela/core/bits.hpp"
#include "ela/core/error.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/spaces/space.hpp"

namespace ela {

// A read-only view of a string of n bits. Variable i is bit i % 64 of the 64-bit word i / 64.
class Bits {
public:
    Bits(const std::byte* genes, std::size_t n)
        : words_(reinterpret_cast<const std::uint64_t*>(genes)), n_(n) {}

    bool operator[](std::size_t i) const { return ((words_[i / 64] >> (i % 64)) & 1) != 0; }
    [[nodiscard]] std::size_t size() const { return n_; }
    [[nodiscard]] const std::uint64_t* words() const { return words_; }
    [[nodiscard]] std::size_t word_count() const { return (n_ + 63) / 64; }

private:
    const std::uint64_t* words_;
    std::size_t n_;
};

// Write access to the words of a bit string. The bits from n upward must remain zero.
inline std::uint64_t* get_words(std::byte* genes) {
    return reinterpret_cast<std::uint64_t*>(genes);
}

// Bit strings of length n. A Move flips the bit `first`.
class BitStrings final : public Space {
public:
    using View = Bits;

    // Throws InputError unless 1 <= n <= max_variables.
    explicit BitStrings(std::size_t n) : n_(n) {
        detail::require_range("n", n, std::size_t{1}, max_variables);
    }

    [[nodiscard]] std::string describe() const override {
        return detail::concat_to_string("bit strings of length ", n_);
    }
    [[nodiscard]] std::size_t n() const override { return n_; }
    [[nodiscard]] std::size_t solution_bytes() const override {
        return detail::round_up(n_, 64) / 8;
    }

    void sample_solution(std::byte* genes, Rng& rng) const override {
        std::uint64_t* words = get_words(genes);
        std::generate_n(words, solution_bytes() / 8, [&] { return rng.draw_bits(); });
        if (n_ % 64 != 0) words[n_ / 64] &= (std::uint64_t{1} << (n_ % 64)) - 1;
    }

    void unpack(const std::byte* genes, Value* values) const override {
        const Bits bits(genes, n_);
        for (std::size_t first = 0; first < n_; first += 16) {
            // Testing a 16-bit chunk against a table of masks vectorises; variable shifts do not.
            static constexpr Value masks[16] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
            const auto chunk = static_cast<Value>(bits.words()[first / 64] >> (first % 64));
            const std::size_t count = std::min<std::size_t>(16, n_ - first);
            for (std::size_t i = 0; i < count; ++i)
                values[first + i] = (chunk & masks[i]) != 0 ? 1 : 0;
        }
    }

    void pack(const std::int64_t* values, std::byte* genes) const override {
        std::uint64_t value_bits = 0;  // the bitwise OR of all values
        for (std::size_t first = 0; first < n_; first += 64) {
            std::uint64_t word = 0;
            for (std::size_t i = first; i < std::min(n_, first + 64); ++i) {
                value_bits |= static_cast<std::uint64_t>(values[i]);
                word |= static_cast<std::uint64_t>(values[i]) << (i - first);
            }
            get_words(genes)[first / 64] = word;
        }
        if (value_bits > 1) {
            const auto* invalid = std::find_if(values, values + n_,
                                               [](auto value) { return value != 0 && value != 1; });
            detail::throw_input_error("variable ", invalid - values, " must be 0 or 1, got ",
                                      *invalid);
        }
    }

    [[nodiscard]] std::size_t neighbourhood_size() const override { return n_; }
    [[nodiscard]] Move get_move(std::size_t index) const override {
        return {static_cast<std::uint32_t>(index), 0};
    }
    void apply_move(std::byte* genes, Move move) const override {
        get_words(genes)[move.first / 64] ^= std::uint64_t{1} << (move.first % 64);
    }
    [[nodiscard]] std::optional<std::size_t> find_inverse_move(std::size_t index) const override {
        return index;
    }

    [[nodiscard]] double size() const override { return std::ldexp(1.0, static_cast<int>(n_)); }
    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        *get_words(genes) = index;
    }
    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        return static_cast<std::uint32_t>(*Bits(genes, n_).words());
    }
    void compute_neighbour_indices(const std::uint32_t* indices, std::size_t count, Move move,
                                   std::uint32_t* neighbours) const override {
        for (std::size_t i = 0; i < count; ++i) neighbours[i] = indices[i] ^ (1U << move.first);
    }

private:
    std::size_t n_;
};

}  // namespace ela
