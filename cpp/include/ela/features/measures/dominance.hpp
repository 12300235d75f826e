// The `dominance` family: the dominance relations between a point and its neighbours, and among
// the neighbours. Under constraints, of two solutions that are not both feasible, the one with the
// smaller violation dominates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "ela/features/measure.hpp"
#include "ela/pareto/supported.hpp"

namespace ela::detail {

class DominanceMeasures final : public PointObserver {
public:
    static MeasureFamily make_family() {
        return {
            "dominance",
            {{"inf", "fraction of the neighbours that the point dominates"},
             {"sup", "fraction of the neighbours that dominate the point"},
             {"inc", "fraction of the neighbours that are incomparable or equal to the point"},
             {"lnd", "fraction of the neighbours that no other neighbour dominates"},
             {"lsupp",
              "fraction of the neighbours that are non-dominated and best for some weighted sum"}},
            /*needs_ideal=*/false,
            add_statistic_columns,
            make_observer<DominanceMeasures>};
    }

    DominanceMeasures(const MeasureFamily& family, const NeighbourhoodView& /*view*/,
                      const RequestedMeasures& requested)
        : PointObserver(family, requested) {}

    void measure_point(NeighbourhoodView& view, double* values, const Context& context) override {
        if (is_requested(inf) || is_requested(sup) || is_requested(inc))
            count_dominance_relations(view, values);
        if (is_requested(lnd)) values[lnd] = view.to_fraction(count_nondominated(view, context));
        if (is_requested(lsupp)) values[lsupp] = view.to_fraction(count_supported(view, context));
    }

private:
    // Indices of the measures.
    static constexpr std::size_t inf = 0, sup = 1, inc = 2, lnd = 3, lsupp = 4;

    struct Relations {
        double dominated_count = 0;   // neighbours that the point dominates
        double dominating_count = 0;  // neighbours that dominate the point
    };

    static double count_nondominated(NeighbourhoodView& view, const Context& context) {
        const WalkPoint point = view.get_point();
        if (point.count_feasible_neighbours() > 0 || point.count_neighbours() == 0)
            return static_cast<double>(view.get_front(context).count);
        const double* begin = point.get_neighbour_violations();
        const double* end = begin + point.count_neighbours();
        return static_cast<double>(std::count(begin, end, *std::min_element(begin, end)));
    }

    double count_supported(NeighbourhoodView& view, const Context& context) {
        const Points front = view.get_front(context);
        if (front.count == 0) return 0;
        const std::vector<std::uint8_t>& flags = supported_classifier_(front, context);
        return static_cast<double>(std::count(flags.begin(), flags.end(), 1));
    }

    // Writes inf, sup and inc.
    void count_dominance_relations(NeighbourhoodView& view, double* values) {
        const WalkPoint point = view.get_point();
        const std::size_t feasible_count = point.count_feasible_neighbours();
        Relations relations = view.count_changes() > 0 ? compare_objectives(view) : Relations{};
        if (!point.is_feasible()) relations.dominating_count = static_cast<double>(feasible_count);
        for (std::size_t i = 0; i < point.count_neighbours() - feasible_count; ++i) {
            const double violation = point.get_neighbour_violations()[i];
            relations.dominated_count += violation > point.get_violation() ? 1 : 0;
            relations.dominating_count += violation < point.get_violation() ? 1 : 0;
        }
        values[inf] = view.to_fraction(relations.dominated_count);
        values[sup] = view.to_fraction(relations.dominating_count);
        values[inc] = view.to_fraction(static_cast<double>(point.count_neighbours()) -
                                       relations.dominated_count - relations.dominating_count);
    }

    // Compares a feasible point with its feasible neighbours. One dominates the point if its
    // minimum change over the objectives is at least 0 and its maximum is positive, and is
    // dominated in the opposite case.
    Relations compare_objectives(NeighbourhoodView& view) {
        const double* columns = view.get_columns();
        changes_.resize(2 * view.get_padded_count());
        return dispatch([&](auto isa) {
            const std::size_t length = view.get_padded_count();
            double* min_change = changes_.data();
            double* max_change = min_change + length;
            std::fill(changes_.begin(), changes_.end(), 0);
            for (std::size_t j = 0; j < view.m; ++j) {
                const double point_value = view.get_point().get_objectives()[j];
#pragma omp simd
                for (std::size_t i = 0; i < length; ++i) {
                    const double change = columns[j * length + i] - point_value;
                    min_change[i] = change < min_change[i] ? change : min_change[i];
                    max_change[i] = change > max_change[i] ? change : max_change[i];
                }
            }
            const double dominated_count = sum_deterministically(isa, length, [&](auto i) {
                return (max_change[i] == 0 ? min_change[i] : 0.0) < 0 ? 1.0 : 0.0;
            });
            const double dominating_count = sum_deterministically(isa, length, [&](auto i) {
                return (min_change[i] == 0 ? max_change[i] : 0.0) > 0 ? 1.0 : 0.0;
            });
            return Relations{dominated_count, dominating_count};
        });
    }

    std::vector<double> changes_;  // min(0, changes) by neighbour, then max(0, changes)
    SupportedClassifier supported_classifier_;
};

}  // namespace ela::detail
