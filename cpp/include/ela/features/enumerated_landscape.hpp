// The properties of a fully enumerated search space, from which the global features are computed.
// Each is computed on first use and then cached. A solution is identified by its index in the
// space. The Pareto set, the fronts and the scale of the objectives use feasible solutions only, so
// their properties require at least one.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ela/features/enumerated_landscape/connected_components.hpp"
#include "ela/features/enumerated_landscape/enumeration.hpp"
#include "ela/features/enumerated_landscape/hamming_distances.hpp"
#include "ela/features/enumerated_landscape/local_optima.hpp"
#include "ela/features/enumerated_landscape/pareto_local_optima.hpp"
#include "ela/features/enumerated_landscape/strip_ranking.hpp"
#include "ela/features/objective_scaling.hpp"
#include "ela/features/optima_network.hpp"
#include "ela/pareto/hypervolume.hpp"
#include "ela/pareto/supported.hpp"

namespace ela::detail {

// The estimated time or the size of one property exceeds its limit. The others remain available.
struct FeatureLimitError : InputError {
    using InputError::InputError;
};

class EnumeratedLandscape {
public:
    static constexpr double max_seconds_per_feature = 120;

    // Evaluates every solution. `with_fronts` requests a full non-dominated sort, which
    // get_front_sizes needs and which is slower than finding the Pareto set alone.
    EnumeratedLandscape(const Problem& problem, bool with_fronts, const Context& context)
        : space_(problem.space()),
          context_(context),
          enumeration_(problem, context),
          scale_(compute_scale(problem)) {
        if (!with_fronts || count_feasible() == 0) return;
        SolutionIndices& pareto_set = pareto_set_.emplace();
        const Ranks& front_indices = get_feasible_ranks();
        for (std::uint32_t i = 0; i < front_indices.size(); ++i) {
            if (front_indices[i] >= front_sizes_.size())
                front_sizes_.resize(front_indices[i] + std::size_t{1});
            ++front_sizes_[front_indices[i]];
            if (front_indices[i] == 0) pareto_set.push_back(enumeration_.get_feasible_index(i));
        }
    }

    [[nodiscard]] const Enumeration& get_enumeration() const { return enumeration_; }
    [[nodiscard]] std::size_t count_feasible() const {
        return enumeration_.get_feasible_points().count;
    }
    // The maximised objectives of every solution; unspecified for an infeasible one.
    [[nodiscard]] Points get_points() const { return enumeration_.get_points(); }
    const SolutionIndices& get_pareto_set() {
        return compute_cached(pareto_set_, [&] { return enumeration_.find_pareto_set(context_); });
    }
    [[nodiscard]] const std::vector<std::uint32_t>& get_front_sizes() const { return front_sizes_; }

    template <class Count>
    [[nodiscard]] double to_space_fraction(Count count) const {
        return static_cast<double>(count) / static_cast<double>(get_points().count);
    }
    template <class Count>
    [[nodiscard]] double to_pareto_set_fraction(Count count) {
        return static_cast<double>(count) / static_cast<double>(get_pareto_set().size());
    }

    // Of the base space, which includes the solutions that a table lacks.
    [[nodiscard]] double compute_feasible_fraction() const {
        return static_cast<double>(count_feasible()) / space_.get_base_space().size();
    }

    const LocalOptima& get_local_optima() {
        return compute_cached(local_optima_,
                              [&] { return count_local_optima(space_, enumeration_, context_); });
    }

    const Components& get_components() {
        return compute_cached(components_,
                              [&] { return find_components(space_, get_pareto_set(), context_); });
    }

    // The Pareto local optima network. Throws FeatureLimitError above max_network_edges.
    const OptimaNetwork& get_network() {
        const auto& network = compute_cached(network_, [&]() -> std::optional<OptimaNetwork> {
            SolutionIndices nodes = find_pareto_local_optima(space_, enumeration_, context_);
            std::optional<Edges> edges = find_edges(space_, nodes, context_);
            if (!edges) return std::nullopt;
            std::vector<std::uint32_t> node_ranks = compute_ranks(nodes);
            return OptimaNetwork(std::move(nodes), std::move(node_ranks), std::move(*edges),
                                 context_);
        });
        if (network) return *network;
        throw FeatureLimitError(
            "the Pareto local optima network has more than 2^25 edges, which is the limit");
    }

    const HammingStatistics& get_hamming_statistics() {
        return compute_cached(hamming_statistics_, [&] {
            return compute_hamming_statistics(space_, get_pareto_set(), context_);
        });
    }

    const PairDistances& get_pair_distances() {
        check_time_limit(
            PairDistances::estimate_seconds(space_, get_pareto_set().size(), get_points().m),
            "comparing all pairs", get_pareto_set());
        return compute_cached(pair_distances_, [&] {
            return PairDistances(space_, get_pareto_set(),
                                 {scale_objectives(get_pareto_set()), get_points().m}, context_);
        });
    }

    double get_front_hypervolume() {
        return compute_cached(front_hypervolume_,
                              [&] { return compute_hypervolume(get_pareto_set()); });
    }

    std::size_t count_supported() {
        check_time_limit(estimate_supported_seconds(get_pareto_set().size(), get_points().m),
                         "finding the supported ones", get_pareto_set());
        SupportedClassifier classifier;
        const auto& flags =
            classifier({select_rows(get_points(), get_pareto_set()), get_points().m}, context_);
        return static_cast<std::size_t>(std::count(flags.begin(), flags.end(), 1));
    }

    // The mean Hamming distance within the largest connected component of the Pareto set.
    double compute_largest_component_distance() {
        if (get_components().count == 1) return get_hamming_statistics().mean_distance;
        const auto& tied = get_components().largest;
        // Components of one solution all have the mean distance 0.
        const bool needs_tie_break = tied.size() > 1 && tied[0].size() > 1;
        return compute_hamming_statistics(
                   space_, needs_tie_break ? *get_largest_component().first : tied[0], context_)
            .mean_distance;
    }

    // The hypervolume of the largest component, divided by that of the Pareto front.
    double compute_largest_component_hypervolume_ratio() {
        if (get_components().count == 1) return 1;
        const double total = get_front_hypervolume();
        return get_largest_component().second / total;
    }

private:
    template <class Result, class Compute>
    static const Result& compute_cached(std::optional<Result>& cache, Compute compute) {
        return cache ? *cache : cache.emplace(compute());
    }

    [[nodiscard]] ObjectiveScale compute_scale(const Problem& problem) const {
        const ObjectiveExtremes extremes =
            compute_extremes(enumeration_.get_feasible_points(), context_);
        return {problem, &extremes};
    }

    [[nodiscard]] std::vector<double> scale_objectives(const SolutionIndices& solutions) const {
        std::vector<double> values = select_rows(get_points(), solutions);
        scale_.scale_points({values, get_points().m}, values);
        return values;
    }

    const Ranks& get_feasible_ranks() {
        return compute_cached(feasible_ranks_, [&] {
            return compute_space_ranks(enumeration_.get_feasible_points(), context_);
        });
    }

    // The ranks of `solutions` in the whole space. Infeasible solutions follow the last feasible
    // front, with a rank per distinct violation, and never have rank 0.
    std::vector<std::uint32_t> compute_ranks(const SolutionIndices& solutions) {
        const Ranks& feasible_ranks = get_feasible_ranks();
        const double* violations = enumeration_.get_violations();
        std::vector<std::uint32_t> constrained_ranks;
        if (violations != nullptr) {
            // An extra feasible value takes rank 0, even if no solution is feasible.
            std::vector<double> scores(get_points().count + 1);
            std::transform(violations, violations + get_points().count, scores.begin(),
                           [](double violation) { return -std::min(violation, DBL_MAX); });
            constrained_ranks = ranks({scores, 1}, context_);
            const std::uint32_t last_feasible_rank =
                feasible_ranks.empty()
                    ? 0
                    : *std::max_element(feasible_ranks.begin(), feasible_ranks.end());
            for (std::uint32_t& rank : constrained_ranks) rank += last_feasible_rank;
            for (std::uint32_t row = 0; row < feasible_ranks.size(); ++row)
                constrained_ranks[enumeration_.get_feasible_index(row)] = feasible_ranks[row];
        }
        const std::uint32_t* all_ranks =
            violations != nullptr ? constrained_ranks.data() : feasible_ranks.data();
        std::vector<std::uint32_t> result(solutions.size());
        for (std::size_t i = 0; i < solutions.size(); ++i) result[i] = all_ranks[solutions[i]];
        return result;
    }

    void check_time_limit(double seconds, const char* task_description,
                          const SolutionIndices& solutions) const {
        if (seconds <= max_seconds_per_feature) return;
        throw FeatureLimitError(concat_to_string(task_description, " of ", solutions.size(),
                                                 " points in ", get_points().m,
                                                 " objectives would take too long"));
    }

    // Of the scaled objectives, with the origin as the reference point.
    double compute_hypervolume(const SolutionIndices& solutions) {
        const std::size_t m = get_points().m;
        const std::vector<double> values = scale_objectives(solutions);
        const std::vector<double> origin(m);
        // The estimate from the size alone is rough, so near the limit it uses the points.
        if (estimate_hypervolume_seconds(solutions.size(), m) > max_seconds_per_feature / 100) {
            check_time_limit(
                hypervolume_calculator_.estimate_seconds({values, m}, origin.data(), context_),
                "the exact hypervolume", solutions);
        }
        return hypervolume_calculator_({values, m}, origin.data(), context_);
    }

    // The largest component and its hypervolume. Ties in size go to the greater hypervolume.
    const std::pair<const SolutionIndices*, double>& get_largest_component() {
        return compute_cached(largest_component_, [&] {
            std::pair<const SolutionIndices*, double> best{nullptr, -1};
            for (const SolutionIndices& component : get_components().largest) {
                const double volume = compute_hypervolume(component);
                // Ignore rounding errors, which depend on the objectives' units.
                if (volume > best.second + 1e-9 * std::abs(best.second))
                    best = {&component, volume};
            }
            return best;
        });
    }

    const Space& space_;
    Context context_;
    Enumeration enumeration_;
    ObjectiveScale scale_;
    std::optional<SolutionIndices> pareto_set_;
    std::vector<std::uint32_t> front_sizes_;
    HypervolumeCalculator hypervolume_calculator_;
    std::optional<Ranks> feasible_ranks_;  // by row of the feasible points
    std::optional<std::optional<OptimaNetwork>> network_;
    std::optional<LocalOptima> local_optima_;
    std::optional<Components> components_;
    std::optional<HammingStatistics> hamming_statistics_;
    std::optional<PairDistances> pair_distances_;
    std::optional<double> front_hypervolume_;
    std::optional<std::pair<const SolutionIndices*, double>> largest_component_;
};

}  // namespace ela::detail
