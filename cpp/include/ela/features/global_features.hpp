// The registry of global features: those computed from an enumeration of the entire search space.
// To add one, append an entry; the order here is the order of the output columns.
#pragma once

#include <cstddef>
#include <vector>

#include "ela/features/enumerated_landscape.hpp"
#include "ela/features/feature_set.hpp"

namespace ela::detail {

struct GlobalFeature {
    const char* name;
    const char* description;
    double (*compute_value)(EnumeratedLandscape&);
    bool needs_fronts = false;  // whether it needs a full non-dominated sort
    const char* family = "global";
    unsigned sources = liefooghe2020;
    bool needs_feasible_solution = true;  // if so, it is NaN without one
};

inline GlobalFeature make_network_feature(const char* name, const char* description,
                                          double (*compute_value)(EnumeratedLandscape&)) {
    return {name, description, compute_value, /*needs_fronts=*/false, network_family, no_paper};
}

inline const std::vector<GlobalFeature>& get_global_features() {
    static const std::vector<GlobalFeature> registry{
        {"po", "fraction of the solutions that are Pareto optimal",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_space_fraction(landscape.get_pareto_set().size());
         }},
        {"supp", "fraction of the Pareto set that is best for some weighted sum",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_pareto_set_fraction(landscape.count_supported());
         }},
        {"hv", "hypervolume of the Pareto front",
         [](EnumeratedLandscape& landscape) { return landscape.get_front_hypervolume(); }},
        {"podist_avg", "mean Hamming distance within the Pareto set",
         [](EnumeratedLandscape& landscape) {
             return landscape.get_hamming_statistics().mean_distance;
         }},
        {"podist_max", "greatest Hamming distance within the Pareto set",
         [](EnumeratedLandscape& landscape) {
             return landscape.get_pair_distances().get_max_distance();
         }},
        {"po_ent", "mean entropy of a variable over the Pareto set, in bits",
         [](EnumeratedLandscape& landscape) {
             return landscape.get_hamming_statistics().mean_entropy;
         }},
        {"fdc",
         "correlation of Hamming distance with Manhattan objective distance in the Pareto set",
         [](EnumeratedLandscape& landscape) {
             return landscape.get_pair_distances().compute_correlation();
         }},
        {"cc", "connected components of the Pareto set, per solution in it",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_pareto_set_fraction(landscape.get_components().count);
         }},
        {"sing", "fraction of the Pareto set with no neighbour in it",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_pareto_set_fraction(landscape.get_components().isolated_count);
         }},
        {"lcc", "fraction of the Pareto set in its largest component",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_pareto_set_fraction(landscape.get_components().largest[0].size());
         }},
        {"lcc_dist", "mean Hamming distance within the largest component",
         [](EnumeratedLandscape& landscape) {
             return landscape.compute_largest_component_distance();
         }},
        {"lcc_hv", "fraction of the front's hypervolume that the largest component covers",
         [](EnumeratedLandscape& landscape) {
             return landscape.compute_largest_component_hypervolume_ratio();
         }},
        {"fronts", "non-dominated fronts per solution",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_space_fraction(landscape.get_front_sizes().size());
         },
         /*needs_fronts=*/true},
        {"front_ent", "entropy of the fronts' sizes, in bits",
         [](EnumeratedLandscape& landscape) {
             return compute_entropy(landscape.get_front_sizes(), landscape.count_feasible());
         },
         /*needs_fronts=*/true},
        {"plo", "fraction of the solutions that no neighbour dominates",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_space_fraction(landscape.get_local_optima().pareto_count);
         }},
        {"slo_avg",
         "fraction of the solutions that are local optima of an objective, averaged over "
         "objectives",
         [](EnumeratedLandscape& landscape) {
             return landscape.to_space_fraction(
                        landscape.get_local_optima().single_objective_count) /
                    static_cast<double>(landscape.get_points().m);
         }},
        {"feasible", "fraction of the solutions that are feasible",
         [](EnumeratedLandscape& landscape) { return landscape.compute_feasible_fraction(); },
         /*needs_fronts=*/false, feasibility_family, no_paper, /*needs_feasible_solution=*/false},
        make_network_feature("plon_degree_avg", "mean degree in the Pareto local optima network",
                             [](EnumeratedLandscape& landscape) {
                                 const OptimaNetwork& network = landscape.get_network();
                                 return network.to_node_fraction(2 * network.edges.size());
                             }),
        make_network_feature("plon_isolated", "fraction of the network's nodes with no edge",
                             [](EnumeratedLandscape& landscape) {
                                 const OptimaNetwork& network = landscape.get_network();
                                 return network.to_node_fraction(
                                     network.components.count_singletons());
                             }),
        make_network_feature("plon_components", "connected components of the network, per node",
                             [](EnumeratedLandscape& landscape) {
                                 const OptimaNetwork& network = landscape.get_network();
                                 return network.to_node_fraction(network.components.sizes.size());
                             }),
        make_network_feature(
            "plon_largest", "fraction of the network's nodes in its largest component",
            [](EnumeratedLandscape& landscape) {
                const OptimaNetwork& network = landscape.get_network();
                return network.to_node_fraction(network.components.find_max_size());
            }),
        make_network_feature("plon_reach",
                             "fraction of the network's nodes with a path to a Pareto optimum",
                             [](EnumeratedLandscape& landscape) {
                                 const OptimaNetwork& network = landscape.get_network();
                                 return network.to_node_fraction(network.reaching_count);
                             }),
        make_network_feature(
            "plon_path_avg",
            "mean distance in the network to the nearest Pareto optimum, where there is a path",
            [](EnumeratedLandscape& landscape) {
                const OptimaNetwork& network = landscape.get_network();
                return static_cast<double>(network.distance_sum) /
                       static_cast<double>(network.reaching_count);
            }),
        make_network_feature(
            "cplon_nodes", "nodes of the compressed network, per node of the plain one",
            [](EnumeratedLandscape& landscape) {
                const OptimaNetwork& network = landscape.get_network();
                return network.to_node_fraction(network.compressed_nodes.sizes.size());
            }),
        make_network_feature(
            "cplon_sinks",
            "fraction of the compressed network's nodes with no edge to a better rank",
            [](EnumeratedLandscape& landscape) {
                const OptimaNetwork& network = landscape.get_network();
                return static_cast<double>(network.sink_count) /
                       static_cast<double>(network.compressed_nodes.sizes.size());
            }),
    };
    return registry;
}

// Computes the features of the registry whose flag in `selected` is set. The result has no front.
inline FeatureSet evaluate_global_features(EnumeratedLandscape& landscape,
                                           const std::vector<bool>& selected) {
    const std::vector<GlobalFeature>& registry = get_global_features();
    const Enumeration& enumeration = landscape.get_enumeration();
    FeatureSet result;
    for (std::size_t i = 0; i < registry.size(); ++i) {
        if (!selected[i]) continue;
        const GlobalFeature& feature = registry[i];
        try {
            const bool is_defined =
                landscape.count_feasible() > 0 || !feature.needs_feasible_solution;
            result.add_feature(feature.name,
                               is_defined ? feature.compute_value(landscape) : not_a_number);
        } catch (const FeatureLimitError& error) {
            result.add_feature(feature.name, not_a_number);
            result.notes.push_back(concat_to_string(feature.name, " is missing: ", error.what()));
        }
    }
    if (landscape.count_feasible() == 0) {
        result.notes.push_back(
            concat_to_string("no solution is feasible (",
                             describe_least_violation(enumeration.get_least_violation()),
                             "), so the global features are NaN"));
    }
    result.evaluations = enumeration.get_charged_count();
    return result;
}

}  // namespace ela::detail
