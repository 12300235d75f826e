// Binds the construction of Pareto local optima networks.
#include <algorithm>

#include "binding_utils.hpp"
#include "ela/features/catalogue.hpp"

namespace ela::bindings {
namespace {

// The arrays of a network. Matrices are row-major.
struct NetworkArrays {
    std::vector<Value> codes;        // a row per variable, as a DataFrame stores them
    std::vector<double> objectives;  // in the user's signs; NaN for an infeasible node
    std::vector<double> violations;
    std::vector<std::int64_t> node_columns;      // rows: rank, component, compressed node
    std::vector<std::int64_t> edges;             // rows: source, target
    std::vector<std::int64_t> compressed_edges;  // rows: source, target, weight
    FeatureSet features;
};

std::vector<std::int64_t> to_edge_rows(const detail::Edges& edges,
                                       const std::vector<std::uint32_t>& weights) {
    std::vector<std::int64_t> rows(2 * edges.size() + weights.size());
    for (std::size_t i = 0; i < edges.size(); ++i) {
        rows[i] = edges[i].source;
        rows[edges.size() + i] = edges[i].target;
    }
    std::copy(weights.begin(), weights.end(), rows.data() + 2 * edges.size());
    return rows;
}

// A node is not repaired, so that edges join neighbours.
void write_solutions(const Problem& problem, const detail::Enumeration& enumeration,
                     const detail::SolutionIndices& nodes, const Context& context,
                     NetworkArrays& arrays) {
    const std::size_t n = problem.n();
    const std::size_t m = problem.m();
    arrays.codes.resize(nodes.size() * n);
    arrays.objectives = detail::select_rows(enumeration.get_points(), nodes);
    problem.flip_signs(arrays.objectives.data(), nodes.size());
    arrays.violations.resize(nodes.size());
    detail::Records record(problem, 1);
    std::vector<Value> values(n);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (i % 4096 == 0) context.check_interrupt();
        problem.space().unrank_solution(nodes[i], record[0]);
        problem.space().unpack(record[0], values.data());
        for (std::size_t j = 0; j < n; ++j) arrays.codes[j * nodes.size() + i] = values[j];
        if (enumeration.get_violations() != nullptr)
            arrays.violations[i] = enumeration.get_violations()[nodes[i]];
        if (arrays.violations[i] > 0)
            std::fill_n(&arrays.objectives[i * m], m, detail::not_a_number);
    }
}

NetworkArrays compute_network_arrays(const Problem& problem, bool with_global_features,
                                     const Context& context) {
    detail::EnumeratedLandscape landscape(problem, with_global_features, context);
    const detail::OptimaNetwork& network = landscape.get_network();
    Sampling sampling = Sampling::enumeration();
    sampling.measures = {detail::network_family};
    if (with_global_features) sampling.measures.emplace_back(detail::default_selector);
    NetworkArrays arrays;
    arrays.features =
        detail::evaluate_global_features(landscape, detail::select_columns(sampling, problem));
    write_solutions(problem, landscape.get_enumeration(), network.nodes, context, arrays);
    arrays.node_columns.reserve(3 * network.nodes.size());
    for (const auto* column :
         {&network.ranks, &network.components.labels, &network.compressed_nodes.labels})
        arrays.node_columns.insert(arrays.node_columns.end(), column->begin(), column->end());
    arrays.edges = to_edge_rows(network.edges, {});
    arrays.compressed_edges = to_edge_rows(network.compressed_edges, network.compressed_weights);
    return arrays;
}

py::array_t<std::int64_t> to_matrix(std::vector<std::int64_t> values, std::size_t row_count) {
    const std::size_t column_count = values.size() / row_count;
    return to_array(std::move(values), {row_count, column_count});
}

auto build_optima_network(const Problem& problem, bool with_global_features,
                          std::size_t thread_count) {
    NetworkArrays arrays = run_interruptible(thread_count, [&](const Context& context) {
        return compute_network_arrays(problem, with_global_features, context);
    });
    const std::size_t count = arrays.violations.size();
    FeatureSet& features = arrays.features;
    return std::tuple(
        to_array(std::move(arrays.codes), {problem.n(), count}),
        to_array(std::move(arrays.objectives), {count, problem.m()}),
        to_array(std::move(arrays.violations)), to_matrix(std::move(arrays.node_columns), 3),
        to_matrix(std::move(arrays.edges), 2), to_matrix(std::move(arrays.compressed_edges), 3),
        std::tuple(features.names, to_array(std::move(features.values)), features.evaluations,
                   features.notes));
}

}  // namespace

void register_network(py::module_& module) {
    py::register_exception<detail::FeatureLimitError>(module, "FeatureLimitError",
                                                      module.attr("InputError"))
        .doc() = "The network has too many edges; other features of the space can be computed.";
    module.def("build_optima_network", &build_optima_network, py::arg("problem"),
               py::arg("with_global_features"), py::arg("thread_count"),
               "Return the nodes' codes, objectives, violations and labels, the edges, and the "
               "features.");
}

}  // namespace ela::bindings
