// TSPLIB's values of EDGE_WEIGHT_TYPE, and the integer distances that they define between cities.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/problems/tsp/edge_lengths.hpp"

namespace ela::detail {

struct TsplibMetric {
    enum class Kind : std::uint8_t {
        euclidean,
        manhattan,
        maximum,
        pseudo_euclidean,  // the Euclidean distance divided by sqrt(10)
        geographical,
        explicit_weights
    };

    std::string_view name;
    Kind kind;
    std::size_t axis_count;  // coordinates per city; 0 if the distances need none
    bool rounds_up = false;  // otherwise to the nearest integer, with halves rounded up

    // Whether `compute_norm` and `compute_distances` apply.
    [[nodiscard]] bool is_norm() const {
        return kind != Kind::geographical && kind != Kind::explicit_weights;
    }

    // The distance between the points `a` and `b`, before rounding.
    [[nodiscard]] double compute_norm(const double* a, const double* b) const {
        const double x = std::abs(a[0] - b[0]);
        const double y = std::abs(a[1] - b[1]);
        const double z = axis_count == 3 ? std::abs(a[2] - b[2]) : 0;
        if (kind == Kind::manhattan) return x + y + z;
        // TSPLIB rounds x, y and z first, which is equivalent because rounding is monotonic.
        if (kind == Kind::maximum) return std::max({x, y, z});
        const double square = x * x + y * y + z * z;
        return std::sqrt(kind == Kind::pseudo_euclidean ? square / 10 : square);
    }

    // Writes the n by n distance `matrix` for `coordinates` of shape (n, axis_count).
    void compute_distances(const std::vector<double>& coordinates, double* matrix,
                           const Context& context) const {
        for (std::size_t from = 0; from < coordinates.size(); from += axis_count) {
            context.check_interrupt();
            for (std::size_t to = 0; to < coordinates.size(); to += axis_count) {
                const double norm = compute_norm(&coordinates[from], &coordinates[to]);
                *matrix++ = rounds_up ? std::ceil(norm) : round_distance(norm);
            }
        }
    }
};

inline constexpr std::array<TsplibMetric, 10> tsplib_metrics{{
    {"EUC_2D", TsplibMetric::Kind::euclidean, 2},
    {"EUC_3D", TsplibMetric::Kind::euclidean, 3},
    {"MAN_2D", TsplibMetric::Kind::manhattan, 2},
    {"MAN_3D", TsplibMetric::Kind::manhattan, 3},
    {"MAX_2D", TsplibMetric::Kind::maximum, 2},
    {"MAX_3D", TsplibMetric::Kind::maximum, 3},
    {"CEIL_2D", TsplibMetric::Kind::euclidean, 2, /*rounds_up=*/true},
    {"ATT", TsplibMetric::Kind::pseudo_euclidean, 2, /*rounds_up=*/true},
    {"GEO", TsplibMetric::Kind::geographical, 2},
    {"EXPLICIT", TsplibMetric::Kind::explicit_weights, 0},
}};

}  // namespace ela::detail
