// The epsilon indicator by branch and bound over a bounding box tree of the reference set.
// `epsilon` is a lower bound on the result. A subtree is pruned if some point covers its upper
// corner, that is, has a pairwise epsilon of at most `epsilon` to it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/epsilon/pairwise_epsilon.hpp"

namespace ela::detail {

using EpsilonTree = BoundingBoxTree<double>;
// For each entry of a node, an upper bound on the indicator of its reference points. Unused and
// finished entries hold -infinity.
using EpsilonBounds = std::array<double, fanout>;

inline EpsilonBounds make_initial_bounds(std::size_t size) {
    EpsilonBounds bounds;
    for (std::size_t i = 0; i < fanout; ++i) bounds[i] = i < size ? infinity : -infinity;
    return bounds;
}

// Lowers each bound to the minimum pairwise epsilon from `points` to the entry's corner, stopping
// early where the bounds are at most `epsilon`. Returns the entry with the highest bound.
inline std::size_t tighten_bounds(EpsilonBounds& bounds, const double* corners, Points points,
                                  PairwiseEpsilon metric, double epsilon) {
    return dispatch([&bounds, corners, points, metric, epsilon](auto isa) {
        using Vector = SimdVector<double, decltype(isa)>;
        for (std::size_t i = 0; i < fanout; i += Vector::width) {
            Vector current_bounds = Vector::load(&bounds[i]);
            for (std::size_t row = 0; row < points.count; ++row) {
                if (row % 8 == 0 && compare_greater_equal(Vector::broadcast(epsilon),
                                                          current_bounds) == Vector::full_mask)
                    break;
                current_bounds = elementwise_min(
                    metric.compute_to_references<Vector>(points[row], corners + i, fanout),
                    current_bounds);
            }
            current_bounds.store(&bounds[i]);
        }
        return find_max_entry<Vector>(bounds.data());
    });
}

// The maximum of `epsilon` and the indicator of the subtree `node`. Compares every point at every
// visited node, which is fastest if either set is small.
inline double compute_epsilon_by_scan(const EpsilonTree& reference, EpsilonTree::Node node,
                                      Points points, PairwiseEpsilon metric, double epsilon,
                                      const Context& context) {
    if (points.count > 4096 || (node % 256 == 0 && node > 0)) context.check_interrupt();
    EpsilonBounds bounds = make_initial_bounds(reference.size(node));
    std::size_t entry =
        tighten_bounds(bounds, reference.get_upper_corners(node), points, metric, epsilon);
    if (EpsilonTree::is_leaf(node)) return std::max(epsilon, bounds[entry]);
    while (bounds[entry] > epsilon) {
        epsilon = compute_epsilon_by_scan(reference, reference.get_entries(node)[entry], points,
                                          metric, epsilon, context);
        bounds[entry] = -infinity;
        entry = tighten_bounds(bounds, nullptr, {}, metric, epsilon);
    }
    return epsilon;
}

// For two large sets: the points are searched in a tree too. The last point found is tried first
// on the next corners, which it often covers.
class DualTreeSearch {
public:
    DualTreeSearch(const EpsilonTree& reference, const EpsilonTree& points, PairwiseEpsilon metric,
                   const Context& context)
        : reference_(reference), points_(points), metric_(metric), context_(context) {}

    // The maximum of `lower_bound` and the indicator.
    double compute_epsilon(double lower_bound) {
        epsilon_ = lower_bound;
        visit_reference(reference_.root);
        return epsilon_;
    }

private:
    void visit_reference(EpsilonTree::Node node) {
        if (++visit_count_ % 16 == 0) context_.check_interrupt();
        const double* corners = reference_.get_upper_corners(node);
        const bool leaf = EpsilonTree::is_leaf(node);
        EpsilonBounds bounds = make_initial_bounds(reference_.size(node));
        for (;;) {
            const std::size_t entry =
                tighten_bounds(bounds, corners, {last_point_.data(), last_point_count_, metric_.m},
                               metric_, epsilon_);
            if (bounds[entry] <= epsilon_) return;
            for (std::size_t j = 0; j < metric_.m; ++j) target_[j] = corners[j * fanout + entry];
            // A branch's corner is not a reference point, so only whether it is covered matters.
            search_limit_ = leaf ? bounds[entry] : std::nextafter(epsilon_, infinity);
            const bool covered = search_points(points_.root);
            bounds[entry] = -infinity;
            if (covered) continue;
            if (leaf) {
                epsilon_ = search_limit_;
            } else {
                visit_reference(reference_.get_entries(node)[entry]);
            }
        }
    }

    // Lowers `search_limit_` to the minimum pairwise epsilon from the subtree `node` to `target_`.
    // Returns true as soon as a point covers `target_`.
    bool search_points(EpsilonTree::Node node) {
        return dispatch([this, node](auto isa) {
            using Vector = SimdVector<double, decltype(isa)>;
            const double* corners = points_.get_upper_corners(node);
            const std::size_t size = points_.size(node);
            std::array<double, fanout> negated_epsilons;
            for (std::size_t i = 0; i < fanout; i += Vector::width) {
                const Vector epsilons =
                    metric_.compute_from_points<Vector>(corners + i, fanout, target_.data());
                select_lanes(Vector::make_prefix_mask(size - std::min(i, size)),
                             Vector{} - epsilons, Vector::broadcast(-infinity))
                    .store(&negated_epsilons[i]);
            }
            for (;;) {
                const std::size_t entry = find_max_entry<Vector>(negated_epsilons.data());
                if (-negated_epsilons[entry] >= search_limit_) return false;
                if (EpsilonTree::is_leaf(node)) {
                    search_limit_ = -negated_epsilons[entry];
                    for (std::size_t j = 0; j < metric_.m; ++j)
                        last_point_[j] = corners[j * fanout + entry];
                    last_point_count_ = 1;
                    return search_limit_ <= epsilon_;
                }
                if (search_child(points_.get_entries(node)[entry])) return true;
                for (std::size_t i = 0; i < fanout; i += Vector::width)
                    select_lanes(1U << entry >> i & Vector::full_mask, Vector::broadcast(-infinity),
                                 Vector::load(&negated_epsilons[i]))
                        .store(&negated_epsilons[i]);
            }
        });
    }

    // Not inlined, because `dispatch` inlines every call and this one is recursive.
    [[gnu::noinline]] bool search_child(EpsilonTree::Node node) { return search_points(node); }

    const EpsilonTree& reference_;
    const EpsilonTree& points_;
    PairwiseEpsilon metric_;
    const Context& context_;
    std::size_t visit_count_ = 0;
    double epsilon_ = 0;
    double search_limit_ = 0;
    EpsilonTree::Corner target_{};
    EpsilonTree::Corner last_point_{};
    std::size_t last_point_count_ = 0;  // 0 or 1
};

}  // namespace ela::detail
