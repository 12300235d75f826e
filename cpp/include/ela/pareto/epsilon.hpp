// The additive and multiplicative epsilon indicators:
//
//     max over reference points r, min over points a, max over objectives j, of
//     r[j] - a[j] (additive) or r[j] / a[j] (multiplicative).
//
// The results equal those of that triple loop, bit for bit. The algorithms maintain `epsilon`, a
// lower bound on the result, and skip each reference point that is covered: one whose pairwise
// epsilon (the innermost maximum) with some point is at most that bound.
//
// Small sets are compared exhaustively. For others, a prefilter removes most covered reference
// points. The rest go to a sweep for two objectives, and otherwise to a bitmap scan and then branch
// and bound on an EpsilonTree, a tree of bounding boxes. BoundedPoints is a view of a point set
// with its bounding box.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/epsilon/bitmap_scan.hpp"
#include "ela/pareto/epsilon/branch_and_bound.hpp"
#include "ela/pareto/epsilon/exhaustive_scan.hpp"
#include "ela/pareto/epsilon/pairwise_epsilon.hpp"
#include "ela/pareto/epsilon/prefilter.hpp"
#include "ela/pareto/epsilon/sweep_2d.hpp"

namespace ela {

namespace detail {

// Scanning the points is faster than building a tree of them if there are few points, or if the
// reference's tree has few blocks. A block stores up to 16 points or box corners.
inline constexpr std::size_t max_scan_point_count = 160;
inline constexpr std::size_t max_scan_block_count = 48;

inline void validate_reference(const BoundedPoints& reference) {
    if (reference.size() == 0) throw_input_error("epsilon needs at least one reference point");
}

inline EpsilonTree build_epsilon_tree(const BoundedPoints& points, const Context& context) {
    return build_point_tree(points.original, points.get_minimise_mask(), context);
}

// Returns the indicator of the non-empty `points`, or the lower bound `epsilon` if that is greater.
inline double search_reference_tree(const EpsilonTree& reference, const BoundedPoints& points,
                                    PairwiseEpsilon metric, double epsilon,
                                    const Context& context) {
    if (points.size() <= max_scan_point_count ||
        reference.get_block_count() <= max_scan_block_count) {
        Buffer<double> scratch;
        return compute_epsilon_by_scan(reference, reference.root, points.get_rows(scratch), metric,
                                       epsilon, context);
    }
    const EpsilonTree tree = build_epsilon_tree(points, context);
    return DualTreeSearch(reference, tree, metric, context).compute_epsilon(epsilon);
}

// Selects the algorithm. Neither set is empty; `tree` is the reference's tree, or null.
inline double compute_nonempty_epsilon(const BoundedPoints& reference, const EpsilonTree* tree,
                                       const BoundedPoints& points, PairwiseEpsilon metric,
                                       const Context& context) {
    // The initial lower bound compares the two sets' maxima in each objective.
    double epsilon = -infinity;
    for (std::size_t j = 0; j < metric.m; ++j)
        epsilon = std::max(
            epsilon, metric.compute_for_objective(j, reference.get_max(j), points.get_max(j)));
    if (metric.m == 1) return epsilon;  // exact, and the later stages need a pair of objectives
    // The tree avoids a pass over the reference, which matters if that is much the larger set.
    // It prunes less as m increases.
    if (tree != nullptr && ((points.size() <= fanout && metric.m <= 6) ||
                            reference.size() > metric.m * metric.m / 2 * points.size()))
        return search_reference_tree(*tree, points, metric, epsilon, context);
    EpsilonPrefilter prefilter(points, reference, metric, epsilon);
    if (prefilter.try_cover_corner()) return epsilon;
    if (!metric.multiplicative && should_scan_exhaustively(points.original, reference.original))
        return compute_exhaustive_epsilon(points, reference);
    prefilter.filter_rows(context);
    if (!prefilter.uncovered_rows.empty() && metric.m > 2)
        EpsilonBitmapScan(prefilter, context).scan_uncovered();
    epsilon = prefilter.epsilon;
    if (prefilter.uncovered_rows.empty()) return epsilon;
    if (tree != nullptr && metric.m > 2)
        return search_reference_tree(*tree, points, metric, epsilon, context);
    const std::vector<double> values = select_rows(reference.original, prefilter.uncovered_rows);
    const BoundedPoints uncovered({values, metric.m}, reference.get_minimise_mask());
    if (metric.m > 2)
        return search_reference_tree(build_epsilon_tree(uncovered, context), points, metric,
                                     epsilon, context);
    RadixSorter sorter;
    const Front2d uncovered_front = extract_front(uncovered, sorter, context);
    return compute_epsilon_by_sweep(uncovered_front, extract_front(points, sorter, context), metric,
                                    epsilon);
}

// Validates both sets and returns the indicator. `tree` is the reference's tree, or null.
inline double compute_epsilon(const BoundedPoints& points, const BoundedPoints& reference,
                              bool multiplicative, const Context& context,
                              const EpsilonTree* tree = nullptr) {
    validate_reference(reference);
    // A negative column is a negated minimised objective, whose ratio is inverted.
    const PairwiseEpsilon metric{reference.original.m, multiplicative,
                                 reference.find_negative_columns()};
    if (points.original.m != metric.m)
        throw_input_error("the points have ", points.original.m, " objectives and the reference ",
                          metric.m);
    if (multiplicative &&
        !(reference.has_signs(metric.minimise_mask) && points.has_signs(metric.minimise_mask)))
        throw_input_error(
            "the multiplicative epsilon needs positive objective values; use the additive one");
    if (points.size() == 0) return infinity;
    // Adding zero converts -0 to 0, so the result does not depend on the order of the rows.
    return compute_nonempty_epsilon(reference, tree, points, metric, context) + 0.0;
}

// A copy of a reference set with a prebuilt tree, for scoring many point sets. It is immutable and
// thread-safe.
class EpsilonReference {
public:
    explicit EpsilonReference(Points reference, const Context& context = {})
        : EpsilonReference(BoundedPoints(reference), context) {}

    EpsilonReference(const BoundedPoints& reference, const Context& context)
        : tree_(build_validated_tree(reference, context)),
          values_(std::make_shared<std::vector<double>>(reference.original.data,
                                                        reference.original[reference.size()])),
          reference_(reference) {
        reference_.original.data = values_->data();
    }

    [[nodiscard]] double compute_epsilon(const BoundedPoints& points, bool multiplicative,
                                         const Context& context) const {
        return detail::compute_epsilon(points, reference_, multiplicative, context, &tree_);
    }

private:
    static EpsilonTree build_validated_tree(const BoundedPoints& reference,
                                            const Context& context) {
        validate_reference(reference);
        return build_epsilon_tree(reference, context);
    }

    EpsilonTree tree_;
    // Shared, so that `reference_` stays valid in a copy of this object.
    std::shared_ptr<const std::vector<double>> values_;
    BoundedPoints reference_;
};

}  // namespace detail

// Returns the smallest value that must be added to every objective of `points` so that they weakly
// dominate every row of `reference`; infinity if `points` is empty. Every objective is maximised
// and values must be finite. `context` gives the interrupt callback. Throws InputError if
// `reference` is empty or has a different number of objectives.
inline double additive_epsilon(Points points, Points reference, const Context& context = {}) {
    return detail::compute_epsilon(detail::BoundedPoints(points), detail::BoundedPoints(reference),
                                   /*multiplicative=*/false, context);
}

// As `additive_epsilon`, with a factor instead of a summand. Pass a minimised objective negated.
// Throws InputError unless each objective is entirely positive or entirely negative in both sets.
inline double multiplicative_epsilon(Points points, Points reference, const Context& context = {}) {
    return detail::compute_epsilon(detail::BoundedPoints(points), detail::BoundedPoints(reference),
                                   /*multiplicative=*/true, context);
}

}  // namespace ela
