// Pareto dominance between two objective vectors, and the size limits of the Pareto kernels.
// Every objective is maximised.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ela/core/error.hpp"
#include "ela/core/points.hpp"

namespace ela::detail {

inline constexpr std::size_t max_objective_count = 64;
inline constexpr std::size_t max_point_count = INT32_MAX - 1;

// The length of a stack array with one element per objective. `Width` is the type of the m that
// `dispatch_width` passes to its kernel: a compile-time constant, or size_t.
template <class Width>
inline constexpr std::size_t objective_capacity = Width::value;
template <>
inline constexpr std::size_t objective_capacity<std::size_t> = max_objective_count;

// Throws InputError if `points.m` or `points.count` is outside the limits above.
inline void validate_shape(Points points) {
    if (points.m - 1 >= max_objective_count)
        throw_input_error("there must be between 1 and ", max_objective_count, " objectives, got ",
                          points.m);
    if (points.count > max_point_count)
        throw_input_error("there are ", points.count, " points; the limit is ", max_point_count);
}

// Whether `a` is at least as good as `b` in all m objectives.
template <class Value>
bool weakly_dominates(const Value* a, const Value* b, std::size_t m) {
    bool none_worse = true;
    for (std::size_t j = 0; j < m; ++j) none_worse &= a[j] >= b[j];
    return none_worse;
}

// Whether `a` is at least as good as `b` in all m objectives, and better in at least one.
inline bool dominates(const double* a, const double* b, std::size_t m) {
    bool none_worse = true;
    bool any_better = false;
    for (std::size_t j = 0; j < m; ++j) {
        none_worse &= a[j] >= b[j];
        any_better |= a[j] > b[j];
    }
    return none_worse && any_better;
}

}  // namespace ela::detail
