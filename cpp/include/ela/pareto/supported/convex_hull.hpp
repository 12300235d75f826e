// Supported points in two objectives: those on the upper convex hull, by the monotone chain method.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/radix_sort.hpp"

namespace ela::detail {

// A reusable workspace.
class UpperHull {
public:
    // Sets `flags[row]` to 0 for each row that is below the hull even after adding `tolerances` to
    // it.
    void clear_unsupported(Points rows, const double* tolerances, std::uint8_t* flags,
                           const Context& context) {
        // x - y orders the front even where normalisation has rounded two x or y values to one.
        double* keys = ensure_capacity(keys_, rows.count);
        for (std::size_t row = 0; row < rows.count; ++row) keys[row] = rows[row][0] - rows[row][1];
        const RadixSorter::Item* order = sorter_(keys, rows.count, 1, context);
        const auto get_point = [&](std::size_t position) { return rows[order[position].index]; };
        std::uint32_t* vertices = ensure_capacity(vertices_, rows.count);
        std::size_t vertex_count = 0;
        for (std::uint32_t position = 0; position < rows.count; ++position) {
            while (vertex_count >= 2 &&
                   !is_below(get_point(position), get_point(vertices[vertex_count - 2]),
                             get_point(vertices[vertex_count - 1])))
                --vertex_count;
            vertices[vertex_count++] = position;
        }
        for (std::size_t edge = 1; edge < vertex_count; ++edge) {
            for (std::size_t position = vertices[edge - 1] + 1; position < vertices[edge];
                 ++position) {
                const double raised[] = {get_point(position)[0] + tolerances[0],
                                         get_point(position)[1] + tolerances[1]};
                flags[order[position].index] =
                    !is_below(raised, get_point(vertices[edge - 1]), get_point(vertices[edge]));
            }
        }
    }

private:
    // Whether `point` is strictly below the line from `left` to `right`.
    static bool is_below(const double* point, const double* left, const double* right) {
        return (point[1] - left[1]) * (right[0] - left[0]) <
               (right[1] - left[1]) * (point[0] - left[0]);
    }

    RadixSorter sorter_;
    Buffer<double> keys_;
    Buffer<std::uint32_t> vertices_;
};

}  // namespace ela::detail
