// The full evaluation of an mQAP with integer data in 16-bit arithmetic, for large n on any
// processor. It sums flows[k][i][j] · distances[p[i]][p[j]] over j < i.
//
// Permuting the columns of the distances would take one load per element. Instead, a band of eight
// rows is transposed, which makes each column one vector that is moved with a single store. Flows
// that exceed 16 bits are split into digits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/mqap/pair_terms.hpp"
#include "ela/spaces/space.hpp"

namespace ela::detail::qap {

class Int16Kernel {
public:
    // Returns nothing unless n ≥ min_n, the data are integers that need no rounding, and the
    // distances fit in 16 bits.
    static std::optional<Int16Kernel> try_create(const std::vector<PairTerm>& terms,
                                                 const std::vector<FixedPointRounder>& rounders,
                                                 std::size_t n) {
        const MagnitudeStatistics distances(terms[0].distances.data(), n * n);
        const MagnitudeStatistics flows(terms[0].flows.data(), terms[0].flows.size());
        const auto is_lossless = [](const FixedPointRounder& rounder) {
            return rounder.is_lossless();
        };
        if (n < min_n || !distances.all_integers || !flows.all_integers ||
            distances.max > INT16_MAX || flows.max > 0x1p50 ||
            !std::all_of(rounders.begin(), rounders.end(), is_lossless))
            return std::nullopt;
        return Int16Kernel(terms, n, static_cast<std::uint64_t>(distances.max));
    }

    // Adds the m costs of p to `costs`.
    void add_costs(const Value* p, double* costs) const {
        // The inverse of p. Padding locations map to an extra column, which is never read.
        std::vector<std::uint32_t> facilities(padded_n_, static_cast<std::uint32_t>(padded_n_));
        for (std::uint32_t i = 0; i < n_; ++i) facilities[p[i]] = i;
        Buffer<std::int16_t> columns((padded_n_ + 1) * band_rows);
        std::fill_n(&columns[n_ * band_rows], (padded_n_ - n_) * band_rows, 0);
        dispatch([&](auto /*isa*/) {
            for (const PackedTerm& term : terms_) {
                for (std::size_t first_row = 0; first_row < n_; first_row += band_rows) {
                    gather_band(term, p, first_row, facilities.data(), columns.data());
                    for (const FlowPlane& plane : term.planes) {
                        const std::int64_t sum = compute_dot_product(
                            columns.data(), &plane.digits[get_band_offset(first_row)],
                            (first_row + band_rows) * band_rows, plane.chunk_size);
                        costs[plane.objective] += plane.weight * static_cast<double>(sum);
                    }
                }
            }
        });
    }

private:
    static constexpr std::size_t band_rows = 8;
    using Int16x8 = RawVector<std::int16_t, band_rows>::Raw;
    static constexpr std::size_t min_n = 56;  // below it, `DoubleKernel` is faster
    // A product has at most this many bits, so that hundreds can be summed in 32 bits.
    static constexpr std::size_t max_product_bits = 22;

    // One digit of each flow of one objective.
    struct FlowPlane {
        std::size_t objective;
        double weight;                // the digit's positional value
        std::size_t chunk_size;       // how many products 32 bits can sum; a multiple of 64
        Buffer<std::int16_t> digits;  // the lower triangle, as [band][column][row in the band]
    };

    struct PackedTerm {
        Buffer<std::int16_t> distances;  // (n, padded_n_)
        std::vector<FlowPlane> planes;
    };

    // Returns the index in `FlowPlane::digits` of the band that starts at `first_row`.
    static std::size_t get_band_offset(std::size_t first_row) {
        return first_row * (first_row + band_rows) / 2;
    }

    Int16Kernel(const std::vector<PairTerm>& terms, std::size_t n, std::uint64_t max_distance)
        : n_(n), padded_n_(round_up(n, band_rows)) {
        for (const PairTerm& term : terms) {
            PackedTerm& packed = terms_.emplace_back();
            packed.distances.assign(n * padded_n_, 0);
            for (std::size_t i = 0; i < n; ++i) {
                for (std::size_t j = 0; j < n; ++j) {
                    packed.distances[i * padded_n_ + j] =
                        static_cast<std::int16_t>(term.distances[i * n + j]);
                }
            }
            for (std::size_t k = 0; k * n * n < term.flows.size(); ++k)
                append_planes(packed, k, &term.flows[k * n * n], max_distance | 1);
        }
    }

    // Splits one objective's `flows` into as many planes as they need. A digit has the sign of its
    // flow. `max_distance` must be positive.
    void append_planes(PackedTerm& term, std::size_t objective, const double* flows,
                       std::uint64_t max_distance) const {
        const std::size_t digit_bits =
            std::min<std::size_t>(15, max_product_bits - 1 - find_highest_bit(max_distance));
        for (std::size_t shift = 0, higher_bits = 1; higher_bits != 0; shift += digit_bits) {
            FlowPlane plane{objective, std::ldexp(1.0, static_cast<int>(shift)), 0, {}};
            plane.digits.assign(get_band_offset(padded_n_), 0);
            higher_bits = 0;
            int max_digit = 1;
            for (std::size_t i = 0; i < n_; ++i) {
                std::int16_t* row =
                    &plane.digits[get_band_offset(i - i % band_rows) + i % band_rows];
                for (std::size_t j = 0; j < i; ++j) {
                    const double flow = flows[i * n_ + j];
                    const std::size_t shifted = static_cast<std::size_t>(std::abs(flow)) >> shift;
                    const auto digit = static_cast<int>(shifted & ((1U << digit_bits) - 1));
                    row[j * band_rows] = static_cast<std::int16_t>(flow < 0 ? -digit : digit);
                    max_digit = std::max(max_digit, digit);
                    higher_bits |= shifted >> digit_bits;
                }
            }
            plane.chunk_size = INT32_MAX / (max_distance * max_digit) / 64 * 64;
            term.planes.push_back(std::move(plane));
        }
    }

    // Writes columns[j][r] = distances[p[first_row + r]][p[j]], the layout of a band of flows.
    // `facilities` is the inverse of p.
    ELA_INLINE void gather_band(const PackedTerm& term, const Value* p, std::size_t first_row,
                                const std::uint32_t* facilities, std::int16_t* columns) const {
        const std::size_t padded_n = padded_n_;
        std::array<const std::int16_t*, band_rows> rows;
        for (std::size_t i = 0; i < band_rows; ++i)
            rows[i] = &term.distances[p[std::min(first_row + i, n_ - 1)] * padded_n];
        for (std::size_t column = 0; column < padded_n; column += band_rows) {
            Int16x8 tile[band_rows];
            std::array<std::size_t, band_rows> offsets;
#pragma GCC unroll 8
            for (std::size_t i = 0; i < band_rows; ++i) {
                std::memcpy(&tile[i], rows[i] + column, sizeof(Int16x8));
                offsets[i] = facilities[column + i] * band_rows;
            }
            // Three perfect shuffles transpose the 8 by 8 tile.
#pragma GCC unroll 3
            for (int round = 0; round < 3; ++round) {
                Int16x8 shuffled[band_rows];
#pragma GCC unroll 4
                for (std::size_t i = 0; i < band_rows / 2; ++i) {
                    const Int16x8 a = tile[i];
                    const Int16x8 b = tile[i + band_rows / 2];
                    shuffled[2 * i] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
                    shuffled[2 * i + 1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
                }
#pragma GCC unroll 8
                for (std::size_t i = 0; i < band_rows; ++i) tile[i] = shuffled[i];
            }
#pragma GCC unroll 8
            for (std::size_t i = 0; i < band_rows; ++i)
                std::memcpy(columns + offsets[i], &tile[i], sizeof(Int16x8));
        }
    }

    // `count` is a multiple of 64. Each chunk of `chunk_size` products is summed in 32 bits.
    ELA_INLINE static std::int64_t compute_dot_product(const std::int16_t* left,
                                                       const std::int16_t* right, std::size_t count,
                                                       std::size_t chunk_size) {
        std::int64_t total = 0;
        for (std::size_t first = 0; first < count; first += chunk_size) {
            const std::size_t length = std::min(chunk_size, count - first) / 64 * 64;
            std::int32_t sum = 0;
            for (std::size_t i = 0; i < length; ++i) sum += left[first + i] * right[first + i];
            total += sum;
        }
        return total;
    }

    std::size_t n_;
    std::size_t padded_n_;  // a multiple of `band_rows`
    std::vector<PackedTerm> terms_;
};

}  // namespace ela::detail::qap
