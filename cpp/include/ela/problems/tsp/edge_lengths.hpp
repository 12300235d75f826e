// The edge lengths of a TSP with n cities and m objectives, computed from coordinates or looked up
// in a table. They are integers or rounded to fixed point, so their sums are exact in any order.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail {

// The maximum magnitude of a coordinate, which keeps every tour length far below 2^53.
inline constexpr double max_coordinate = 1e9;

inline void validate_coordinate(double value) {
    require_range("a coordinate", value, -max_coordinate, max_coordinate);
}

// TSPLIB's `nint` for a non-negative `distance`: the nearest integer, with halves rounded up.
inline double round_distance(double distance) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): TSPLIB defines the rounding this way
    return static_cast<double>(static_cast<std::int64_t>(distance + 0.5));
}

// TSPLIB's EUC_2D: the distance between two points (x, y), rounded to the nearest integer.
inline double compute_rounded_distance(const double* a, const double* b) {
    const double x = a[0] - b[0];
    const double y = a[1] - b[1];
    return round_distance(std::sqrt(x * x + y * y));
}

// EUC_2D distances, computed on demand in O(n m) memory.
class EuclideanDistances {
public:
    // `coordinates` is (m, n, 2).
    explicit EuclideanDistances(const Tensor& coordinates)
        : m_(coordinates.get_extent(0)), coordinates_(coordinates.values.size()) {
        const std::size_t n = coordinates.get_extent(1);
        for (std::size_t i = 0; i < coordinates_.size(); ++i)
            coordinates_[(i / 2 % n * m_ + i / 2 / n) * 2 + i % 2] = coordinates.values[i];
    }

    [[nodiscard]] static bool is_symmetric() { return true; }
    // The length of an edge in objective k.
    double operator()(std::size_t from, std::size_t to, std::size_t k) const {
        return compute_rounded_distance(&coordinates_[(from * m_ + k) * 2],
                                        &coordinates_[(to * m_ + k) * 2]);
    }

    // Adds `sign` times the m lengths of the path through edge_count + 1 `cities` to `sums`.
    void add_path(const Value* cities, std::size_t edge_count, double sign, double* sums) const {
        with_fixed_width(m_, [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            std::array<double, 2 * chunk_size> deltas;
            std::array<double, chunk_size> lengths;
            for (std::size_t first = 0; first < edge_count; first += chunk_size / m) {
                const std::size_t count = std::min(chunk_size / m, edge_count - first);
                for (std::size_t i = 0; i < count; ++i) {
                    const double* from = &coordinates_[cities[first + i] * m * 2];
                    const double* to = &coordinates_[cities[first + i + 1] * m * 2];
#pragma omp simd
                    for (std::size_t j = 0; j < 2 * m; ++j) deltas[i * 2 * m + j] = from[j] - to[j];
                }
                compute_lengths(deltas.data(), count * m, lengths.data());
                for (std::size_t k = 0; k < m; ++k) {
                    double sum = 0;
#pragma omp simd reduction(+ : sum)
                    for (std::size_t i = 0; i < count; ++i) sum += lengths[i * m + k];
                    sums[k] += sign * sum;
                }
            }
        });
    }

    // Returns all lengths, as [from][to][objective].
    [[nodiscard]] Buffer<double> build_table() const {
        const std::size_t row_size = coordinates_.size() / 2;
        const std::size_t n = row_size / m_;
        Buffer<double> lengths(n * row_size);
        std::vector<double> deltas(coordinates_.size());
        for (std::size_t from = 0; from < n; ++from) {
            for (std::size_t to = 0; to < n; ++to) {
#pragma omp simd
                for (std::size_t j = 0; j < 2 * m_; ++j) {
                    deltas[to * 2 * m_ + j] =
                        coordinates_[from * 2 * m_ + j] - coordinates_[to * 2 * m_ + j];
                }
            }
            compute_lengths(deltas.data(), row_size, &lengths[from * row_size]);
        }
        return lengths;
    }

private:
    static constexpr std::size_t chunk_size = 512;  // lengths that `add_path` computes at a time

    // Writes the rounded lengths of `count` vectors (x, y). It equals `compute_rounded_distance`,
    // but avoids the conversion to an integer, which few instruction sets can vectorise.
    [[gnu::noinline]] static void compute_lengths(const double* deltas, std::size_t count,
                                                  double* lengths) {
        dispatch([=](auto /*isa*/) {
#pragma omp simd
            for (std::size_t i = 0; i < count; ++i) {
                const double x = deltas[2 * i];
                const double y = deltas[2 * i + 1];
                const double biased = std::sqrt(x * x + y * y) + 0.5;
                const double nearest = (biased + 0x1p52) - 0x1p52;
                lengths[i] = nearest - (nearest > biased ? 1.0 : 0.0);  // floor(biased)
            }
        });
    }

    std::size_t m_;
    std::vector<double> coordinates_;  // [city][objective][x or y]
};

// Precomputed distances in O(n² m) memory, with the interface of `EuclideanDistances`.
class DistanceTable {
public:
    DistanceTable(std::size_t n, std::size_t m, const EuclideanDistances& distances)
        : n_(n), m_(m), lengths_(distances.build_table()) {}

    // `distances` is (m, n, n).
    DistanceTable(std::size_t n, std::size_t m, const double* distances)
        : n_(n), m_(m), lengths_(n * n * m) {
        std::vector<double> matrix(n * n);
        for (std::size_t k = 0; k < m; ++k) {
            std::copy_n(distances + k * n * n, n * n, matrix.begin());
            // No tour uses the diagonal, where files often have a very large number.
            for (std::size_t i = 0; i < n; ++i) matrix[i * n + i] = 0;
            const MagnitudeStatistics magnitudes(matrix.data(), n * n);
            const FixedPointRounder rounder("distances", magnitudes.max * static_cast<double>(n),
                                            magnitudes);
            for (std::size_t i = 0; i < n * n; ++i)
                lengths_[i * m + k] = rounder.round_term(matrix[i]);
            is_symmetric_ = is_symmetric_ && is_symmetric_matrix(matrix.data(), n);
        }
    }

    [[nodiscard]] bool is_symmetric() const { return is_symmetric_; }
    double operator()(std::size_t from, std::size_t to, std::size_t k) const {
        return lengths_[(from * n_ + to) * m_ + k];
    }

    void add_path(const Value* cities, std::size_t edge_count, double sign, double* sums) const {
        with_fixed_width(m_, [&](auto fixed_m) {
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            const auto get_edge = [&](std::size_t i) {
                return &lengths_[(cities[i] * n_ + cities[i + 1]) * m];
            };
            std::array<double, (fixed_m > 0 ? fixed_m : max_objectives)> path_lengths;
            for (std::size_t k = 0; k < m; ++k)
                path_lengths[k] = edge_count % 2 == 0 ? 0 : get_edge(0)[k];
            // Two edges at a time halve the dependency chain of additions.
            for (std::size_t i = edge_count % 2; i < edge_count; i += 2) {
                const double* first = get_edge(i);
                const double* second = get_edge(i + 1);
                for (std::size_t k = 0; k < m; ++k) path_lengths[k] += first[k] + second[k];
            }
            for (std::size_t k = 0; k < m; ++k) sums[k] += sign * path_lengths[k];
        });
    }

private:
    std::size_t n_;
    std::size_t m_;
    Buffer<double> lengths_;  // [from][to][objective]
    bool is_symmetric_ = true;
};

}  // namespace ela::detail
