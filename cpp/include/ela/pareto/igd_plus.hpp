// The IGD+ indicator (Ishibuchi, Masuda, Tanigaki and Nojima, 2015):
//
//     mean over reference points r, min over points a, of the Euclidean norm of max(r - a, 0).
//
// The reference points that one pivot point dominates are dropped first. Then the points are
// scanned in chunks of growing size, and a reference point at distance zero is dropped. Once a
// chunk drops few, and if both sets are large, a tree of bounding boxes finds the remaining
// distances. Rounding is monotonic, so both methods give the same bits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/column_major_points.hpp"

namespace ela {
namespace detail {

// One evaluation of IGD+, with every difference multiplied by `scale` before it is squared.
// `points` have the original signs of `reference`, and are not empty.
class IgdPlusEvaluation {
public:
    // Only the ascending `rows` of `reference` may have a positive distance.
    IgdPlusEvaluation(Points points, const BoundedPoints& reference,
                      const Buffer<std::uint32_t>& rows, double scale)
        : points_(points),
          reference_(reference),
          scale_(scale),
          squared_distances_(reference.size()),
          rows_(rows),
          pending_rows_(rows.begin(), rows.end()) {
        for (const std::uint32_t row : rows) squared_distances_[row] = infinity;
    }

    double compute_mean_distance(const Context& context) {
        const Context serial = context.to_serial();
        while (read_count_ < points_.count && !pending_rows_.empty()) {
            const std::size_t pending_count = pending_rows_.size();
            const std::size_t chunk_size = std::clamp<std::size_t>(read_count_, 32, 4096);
            const Points chunk(points_[read_count_],
                               std::min(chunk_size, points_.count - read_count_), points_.m);
            parallel_for_blocks(
                pending_count * chunk.count > 1 << 20 ? context : serial, pending_count, task_size,
                [&](auto begin, auto end, auto) { scan_chunk(chunk, {begin, end}); });
            read_count_ += chunk.count;
            std::size_t retained_count = 0;
            for (const std::uint32_t row : pending_rows_) {
                pending_rows_[retained_count] = row;
                retained_count += squared_distances_[row] > 0;
            }
            pending_rows_.resize(retained_count);
            if (retained_count > pending_count - pending_count / 8 &&
                std::min(retained_count, points_.count - read_count_) > 64 * (points_.m + 3)) {
                search_tree(retained_count > 4096 ? context : serial);
                read_count_ = points_.count;
            }
        }
        double total = 0;
        for (const std::uint32_t row : rows_) total += std::sqrt(squared_distances_[row]);
        return total / static_cast<double>(reference_.size()) / scale_;
    }

    // The leading rows of the points, on which alone the mean distance depends.
    [[nodiscard]] Points get_read_points() const { return {points_.data, read_count_, points_.m}; }

private:
    using Tree = BoundingBoxTree<double>;
    using Corner = Tree::Corner;
    static constexpr std::size_t task_size = 1024;

    // For each lane c of `columns`, the squared norm of the positive part of (c - point) * factors.
    // Objective j of the lanes starts at `columns + j * fanout`.
    template <class Vector, class Width>
    ELA_INLINE static Vector compute_squared_distances(const double* columns, const double* point,
                                                       const Vector* factors, Width m) {
        Vector sum{};
        for (std::size_t j = 0; j < m; ++j) {
            const Vector difference =
                Vector::load(columns + j * fanout) - Vector::broadcast(point[j]);
            const Vector gap = elementwise_max(difference * factors[j], Vector{});
            sum = sum + gap * gap;
        }
        return sum;
    }

    // Lowers the distances of `pending_rows_[range]` to those from the points of `chunk`.
    void scan_chunk(Points chunk, RowRange range) {
        dispatch_width(chunk.m, [this, chunk, range](auto isa, auto m) ELA_INLINE {
            using Vector = SimdVector<double, decltype(isa)>;
            std::array<Vector, objective_capacity<decltype(m)>> factors;
            for (std::size_t j = 0; j < m; ++j)
                factors[j] = Vector::broadcast(reference_.get_signs()[j] * scale_);
            for (std::size_t first = range.first; first < range.last; first += fanout) {
                const std::size_t count = std::min(fanout, range.last - first);
                std::array<double, fanout * objective_capacity<decltype(m)>> block;
                std::array<double, fanout> minima;
                for (std::size_t i = 0; i < fanout; ++i) {
                    const std::uint32_t row = pending_rows_[first + std::min(i, count - 1)];
                    for (std::size_t j = 0; j < m; ++j)
                        block[j * fanout + i] = reference_.original[row][j];
                    minima[i] = squared_distances_[row];
                }
                for (std::size_t i = 0; i < count; i += Vector::width) {
                    Vector minimum = Vector::load(&minima[i]);
                    for (std::size_t row = 0; row < chunk.count; ++row)
                        minimum = elementwise_min(
                            minimum, compute_squared_distances(&block[i], chunk.data + row * m,
                                                               factors.data(), m));
                    minimum.store(&minima[i]);
                }
                for (std::size_t i = 0; i < count; ++i)
                    squared_distances_[pending_rows_[first + i]] = minima[i];
            }
        });
    }

    void search_tree(const Context& context) {
        const Tree tree = build_point_tree(points_, reference_.get_minimise_mask(), context);
        parallel_for_blocks(context, pending_rows_.size(), 64,
                            [&](auto first, auto last, auto) { query_tree(tree, {first, last}); });
    }

    // A depth-first search for each of `pending_rows_[range]`, nearest child first. The distance
    // from a box's upper corner is a lower bound for the points in it.
    void query_tree(const Tree& tree, RowRange range) {
        struct Candidate {
            double bound;
            Tree::Node node;
        };
        Buffer<Candidate> stack(tree.get_block_count());
        dispatch([this, &tree, range, bottom = stack.data(), m = tree.m()](auto isa) {
            using Vector = SimdVector<double, decltype(isa)>;
            Corner target;
            std::array<Vector, max_objective_count> factors;
            std::fill_n(factors.begin(), m, Vector::broadcast(-scale_));
            for (std::size_t i = range.first; i < range.last; ++i) {
                const std::uint32_t row = pending_rows_[i];
                for (std::size_t j = 0; j < m; ++j) target[j] = reference_.get_value(row, j);
                double minimum = squared_distances_[row];
                Candidate* top = bottom;
                *top++ = {0, tree.root};
                while (top != bottom) {
                    const auto [bound, node] = *--top;
                    if (bound >= minimum) continue;
                    std::array<double, fanout> bounds;
                    Vector lane_minima = Vector::broadcast(infinity);
                    for (std::size_t k = 0; k < fanout; k += Vector::width) {
                        const Vector sum = compute_squared_distances(
                            tree.get_upper_corners(node) + k, target.data(), factors.data(), m);
                        lane_minima = elementwise_min(lane_minima, sum);
                        sum.store(&bounds[k]);
                    }
                    const double nearest = reduce_min(lane_minima);
                    if (Tree::is_leaf(node)) {
                        minimum = std::min(minimum, nearest);
                        continue;
                    }
                    std::uint32_t pruned_mask = 0;
                    std::uint32_t nearest_mask = 0;
                    for (std::size_t k = 0; k < fanout; k += Vector::width) {
                        const Vector sum = Vector::load(&bounds[k]);
                        pruned_mask |=
                            std::uint32_t{compare_greater_equal(sum, Vector::broadcast(minimum))}
                            << k;
                        nearest_mask |=
                            std::uint32_t{compare_greater_equal(Vector::broadcast(nearest), sum)}
                            << k;
                    }
                    // The nearest children are in the upper half of `mask`, so are pushed last.
                    std::uint32_t mask = ~(pruned_mask | pruned_mask << fanout) &
                                         ((nearest_mask ^ 0xFFFF) | nearest_mask << fanout);
                    for (; mask != 0; mask &= mask - 1) {
                        const std::size_t entry = find_lowest_bit(mask) % fanout;
                        *top++ = {bounds[entry], tree.get_entries(node)[entry]};
                    }
                }
                squared_distances_[row] = minimum;
            }
        });
    }

    Points points_;
    const BoundedPoints& reference_;
    double scale_;
    std::size_t read_count_ = 0;
    Buffer<double> squared_distances_;  // by reference row: the minimum so far
    const Buffer<std::uint32_t>& rows_;
    std::vector<std::uint32_t> pending_rows_;  // those of `rows_` whose minimum is positive
};

// Whether a value is non-zero, and so small that the square of a difference can underflow.
inline bool has_tiny_value(Points points) {
    return dispatch([points](auto /*isa*/) {
        double tiny_sum = 0;  // a sum of doubles, since the baseline cannot compare 64-bit integers
#pragma omp simd reduction(+ : tiny_sum)
        for (std::size_t i = 0; i < points.count * points.m; ++i) {
            const double magnitude = std::abs(points.data[i]);
            tiny_sum += magnitude < 0x1p-400 ? magnitude : 0;
        }
        return tiny_sum > 0;
    });
}

// The rows of `reference`, without those that a pivot weakly dominates. The pivot has the largest
// sum among the leading `points`, which have the original signs of `reference`.
inline Buffer<std::uint32_t> filter_by_pivot(Points points, const BoundedPoints& reference) {
    Buffer<std::uint32_t> rows(reference.size());
    std::iota(rows.begin(), rows.end(), 0U);
    if (points.m == 1) return rows;
    const double* const signs = reference.get_signs();
    const double* pivot = points.data;
    double max_sum = -infinity;
    for (std::size_t row = 0; row < std::min(points.count, 32 + reference.size() / 16); ++row) {
        const double sum = std::inner_product(signs, signs + points.m, points[row], 0.0);
        if (sum > max_sum) max_sum = sum, pivot = points[row];
    }
    std::array<double, max_objective_count> corner;
    for (std::size_t j = 0; j < points.m; ++j) corner[j] = pivot[j] * signs[j];
    reference.remove_dominated_rows(corner.data(), rows);
    return rows;
}

// As `ela::compute_igd_plus`. `points` have the original signs of `reference`.
inline double compute_igd_plus(Points points, const BoundedPoints& reference,
                               const Context& context) {
    validate_shape(points);
    if (reference.size() == 0) throw_input_error("IGD+ needs at least one reference point");
    if (points.m != reference.original.m)
        throw_input_error("the points have ", points.m, " objectives and the reference ",
                          reference.original.m);
    if (points.count == 0) return infinity;
    const Buffer<std::uint32_t> rows = filter_by_pivot(points, reference);
    if (rows.empty()) return 0;
    const auto compute_scaled = [&](double scale) {
        return IgdPlusEvaluation(points, reference, rows, scale).compute_mean_distance(context);
    };
    IgdPlusEvaluation evaluation(points, reference, rows, 1);
    const double mean = evaluation.compute_mean_distance(context);
    // If squares overflowed or underflowed, a power of two moves them into range.
    if (mean == infinity) return compute_scaled(0x1p-600);
    if (mean < 0x1p-400 &&
        (has_tiny_value(evaluation.get_read_points()) || has_tiny_value(reference.original)))
        return compute_scaled(0x1p600);
    return mean;
}

}  // namespace detail

// Returns the mean, over the rows of `reference`, of the Euclidean distance to the region that
// `points` dominate; infinity if `points` is empty. Every objective is maximised and values must be
// finite. `context` gives the thread count and the interrupt callback. Throws InputError if
// `reference` is empty or has a different number of objectives.
inline double compute_igd_plus(Points points, Points reference, const Context& context = {}) {
    return detail::compute_igd_plus(points, detail::BoundedPoints(reference), context);
}

}  // namespace ela
