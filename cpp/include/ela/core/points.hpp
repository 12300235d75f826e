// Points: the view of objective vectors that all Pareto kernels take.
#pragma once

#include <cstddef>
#include <vector>

namespace ela {

// A non-owning view of a row-major `count` × `m` matrix: one row per point, one column per
// objective. The values must be finite, and every objective is maximised.
struct Points {
    const double* data = nullptr;
    std::size_t count = 0;
    std::size_t m = 0;

    Points() = default;
    Points(const double* values, std::size_t row_count, std::size_t objective_count)
        : data(values), count(row_count), m(objective_count) {}
    Points(const std::vector<double>& values, std::size_t objective_count)
        : Points(values.data(), values.size() / objective_count, objective_count) {}

    const double* operator[](std::size_t row) const { return data + row * m; }
};

namespace detail {

// A row-major copy of the points whose indices are in `rows`, in that order.
template <class Rows>
std::vector<double> select_rows(Points points, const Rows& rows) {
    std::vector<double> selected(rows.size() * points.m);
    double* out = selected.data();
    for (const auto row : rows) {
        for (std::size_t j = 0; j < points.m; ++j) *out++ = points[row][j];
    }
    return selected;
}

}  // namespace detail
}  // namespace ela
