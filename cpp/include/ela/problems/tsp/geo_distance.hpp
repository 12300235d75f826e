// TSPLIB's GEO metric: the great-circle distance in kilometres, rounded down, plus one.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/radix_sort.hpp"

namespace ela::detail {

// Writes the n by n distance `matrix`. `coordinates` holds the latitude and longitude of each of
// the n cities in the form DDD.MM: degrees, and minutes as the fraction.
inline void compute_geo_distances(const std::vector<double>& coordinates, double* matrix,
                                  const Context& context) {
    // The published optima depend on these exact constants, and on degrees being truncated.
    constexpr double earth_radius = 6378.388;
    constexpr double tsplib_pi = 3.141592;
    const auto to_radians = [](double coordinate) {
        const double degrees = std::trunc(coordinate);
        return tsplib_pi * (degrees + 5 * (coordinate - degrees) / 3) / 180;
    };
    const auto portable_cos = [](double angle) { return portable_sin(angle + pi / 2); };

    std::vector<std::array<double, 3>> unit_vectors(coordinates.size() / 2);
    for (std::size_t city = 0; city < unit_vectors.size(); ++city) {
        const double latitude = to_radians(coordinates[2 * city]);
        const double longitude = to_radians(coordinates[2 * city + 1]);
        unit_vectors[city] = {portable_cos(latitude) * portable_cos(longitude),
                              portable_cos(latitude) * portable_sin(longitude),
                              portable_sin(latitude)};
    }
    // `acos` differs between platforms. A binary search replaces it, in the cosines of the arcs of
    // 1, 2, 3, ... kilometres.
    std::vector<double> cosines(static_cast<std::size_t>(pi * earth_radius));
    for (std::size_t i = 0; i < cosines.size(); ++i)
        cosines[i] = portable_cos(static_cast<double>(i + 1) / earth_radius);
    for (const auto& from : unit_vectors) {
        context.check_interrupt();
        for (const auto& to : unit_vectors) {
            const double cosine = std::inner_product(from.begin(), from.end(), to.begin(), 0.0);
            const std::size_t kilometres = find_partition_point(
                cosines.size(), [&](std::size_t i) { return cosines[i] >= cosine; });
            *matrix++ = &from == &to ? 0 : static_cast<double>(kilometres + 1);
        }
    }
}

}  // namespace ela::detail
