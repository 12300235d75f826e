// Binds the kernels of the surrogate-assisted search: distances, mutation and the model's search.
//
// pyela/algorithms/surrogate passes valid codes; only the arrays' shapes are checked here.

#include <variant>

#include "binding_utils.hpp"
#include "ela/algorithms/surrogate/distances.hpp"
#include "ela/algorithms/surrogate/model_search.hpp"

namespace ela::bindings {
namespace {

using namespace detail::surrogate;

struct Walker {
    std::variant<VectorWalker, SubsetWalker, PermutationWalker> variant;
};

std::size_t get_length(const py::array& array, py::ssize_t axis = 0) {
    return static_cast<std::size_t>(array.shape(axis));
}

void require_shape(const char* name, const py::array& array,
                   std::initializer_list<std::size_t> shape) {
    const auto is_equal = [](std::size_t expected, py::ssize_t actual) {
        return expected == static_cast<std::size_t>(actual);
    };
    if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(),
                    is_equal))
        detail::throw_input_error(name, " has the wrong shape");
}

AttributeColumns to_columns(int metric, const Array<Code>& columns, const Array<float>& scales) {
    require_shape("scales", scales, {get_length(columns)});
    return {static_cast<Metric>(metric), columns.data(), scales.data(), get_length(columns),
            get_length(columns, 1)};
}

void add_query_distances(int metric, const Array<Code>& values, const Array<float>& scales,
                         const Array<float>& weights, const Array<Code>& queries,
                         py::array_t<float, py::array::c_style> distances) {
    const AttributeColumns columns = to_columns(metric, values, scales);
    const std::size_t query_count = get_length(queries);
    require_shape("weights", weights, {columns.attribute_count});
    require_shape("queries", queries, {query_count, columns.attribute_count});
    require_shape("distances", distances, {query_count, columns.row_count});
    float* sums = distances.mutable_data();
    const py::gil_scoped_release release;
    add_distances(columns, weights.data(), queries.data(), query_count, sums);
}

py::array_t<double> sum_attribute_terms(int metric, const Array<Code>& values,
                                        const Array<float>& scales,
                                        const Array<float>& pair_weights) {
    const AttributeColumns columns = to_columns(metric, values, scales);
    require_shape("pair_weights", pair_weights, {columns.row_count, columns.row_count});
    return to_array(sum_pair_terms(columns, pair_weights.data()));
}

// Calls visit_row(walker, row) with a copy of `source` that is at each row of `codes` in turn.
template <class VisitRow>
void visit_solutions(Walker source, const Array<Code>& codes, const VisitRow& visit_row) {
    std::visit(
        [&](auto& walker) {
            const std::size_t row_count = get_length(codes);
            require_shape("codes", codes, {row_count, walker.get_size()});
            for (std::size_t row = 0; row < row_count; ++row) {
                walker.load_solution(codes.data() + row * walker.get_size());
                visit_row(walker, row);
            }
        },
        source.variant);
}

py::array_t<std::uint64_t> hash_solutions(const Walker& source, const Array<Code>& codes) {
    std::vector<std::uint64_t> hashes(get_length(codes));
    visit_solutions(source, codes,
                    [&](auto& walker, std::size_t row) { hashes[row] = walker.compute_hash(); });
    return to_array(std::move(hashes));
}

py::array_t<Code> mutate_solutions(const Walker& source, const Array<Code>& codes,
                                   const Array<Code>& move_counts, std::uint64_t seed) {
    require_shape("move_counts", move_counts, {get_length(codes)});
    std::vector<Code> mutants(static_cast<std::size_t>(codes.size()));
    Rng rng(seed);
    visit_solutions(source, codes, [&](auto& walker, std::size_t row) {
        for (Code i = 0; i < move_counts.data()[row]; ++i) walker.apply_move(walker.draw_move(rng));
        walker.store_solution(&mutants[row * walker.get_size()]);
    });
    return to_array(std::move(mutants), {get_length(codes), get_length(codes, 1)});
}

// The shapes are (starts, outputs, features) for `tables`, (starts, outputs) for `start_outputs`,
// and (starts, runs, 2, m) for the `weights` of a sum and of a maximum. `excluded` holds sorted
// hashes.
std::pair<py::array_t<Code>, py::array_t<std::size_t>> search_models(
    const Walker& source, const Array<float>& tables, const Array<Code>& starts,
    const Array<float>& start_outputs, const Array<float>& weights,
    const Array<std::uint64_t>& excluded, std::size_t work_limit, std::uint64_t seed) {
    const std::size_t start_count = get_length(starts);
    const std::size_t n = get_length(starts, 1);
    const std::size_t run_count = get_length(weights, 1);
    AdditiveModel model{nullptr, get_length(tables, 2), get_length(tables, 1),
                        get_length(weights, 3)};
    const std::size_t m = model.objective_count;
    require_shape("tables", tables, {start_count, model.output_count, model.feature_count});
    require_shape("start_outputs", start_outputs, {start_count, model.output_count});
    require_shape("weights", weights, {start_count, run_count, 2, std::min(m, model.output_count)});
    std::vector<Code> solutions;
    std::vector<std::size_t> start_indices;
    const auto search_all = [&](const auto& walker) {
        require_shape("starts", starts, {start_count, walker.get_size()});
        if (model.feature_count < walker.get_feature_count())
            detail::throw_input_error("tables must have ", walker.get_feature_count(), " features");
        ModelSearch search(walker, excluded.data(), get_length(excluded), seed);
        const py::gil_scoped_release release;
        for (std::size_t i = 0; i < start_count; ++i) {
            model.tables = tables.data() + i * model.output_count * model.feature_count;
            for (std::size_t run = 0; run < run_count; ++run) {
                const float* run_weights = weights.data() + (i * run_count + run) * 2 * m;
                search.run_search(
                    model,
                    {starts.data() + i * n, start_outputs.data() + i * model.output_count,
                     run_weights, run_weights + m, work_limit},
                    solutions);
            }
            start_indices.resize(solutions.size() / n, i);
        }
    };
    std::visit(search_all, source.variant);
    const std::size_t count = start_indices.size();
    return {to_array(std::move(solutions), {count, n}), to_array(std::move(start_indices))};
}

Walker make_vector_walker(std::vector<std::size_t> sizes, const std::vector<bool>& is_ordered,
                          std::size_t level_count) {
    return {VectorWalker(std::move(sizes), is_ordered, level_count)};
}

Walker make_subset_walker(std::size_t item_count, std::size_t k, std::size_t feature_count) {
    return {SubsetWalker(item_count, k, feature_count)};
}

Walker make_permutation_walker(std::size_t n, std::size_t level_count, bool has_positions,
                               bool has_edges, bool has_directions) {
    return {PermutationWalker(n, level_count, {has_positions, has_edges, has_directions})};
}

}  // namespace

void register_surrogate(py::module_& module) {
    module.def("add_distances", &add_query_distances, py::arg("metric"), py::arg("columns"),
               py::arg("scales"), py::arg("weights"), py::arg("queries"),
               py::arg("distances").noconvert(),
               "Add the distances from the rows of ``queries`` to ``columns`` to ``distances``.");
    module.def("sum_pair_terms", &sum_attribute_terms, py::arg("metric"), py::arg("columns"),
               py::arg("scales"), py::arg("pair_weights"),
               "Return each attribute's distance terms, summed with symmetric ``pair_weights``.");
    py::class_<Walker>(module, "Walker", "The moves and the additive features of a space.")
        .def_static("create_for_vectors", &make_vector_walker, py::arg("sizes"),
                    py::arg("is_ordered"), py::arg("level_count"),
                    "Create the walker of bit strings or integer vectors.")
        .def_static("create_for_subsets", &make_subset_walker, py::arg("item_count"), py::arg("k"),
                    py::arg("feature_count"), "Create the walker of subsets.")
        .def_static("create_for_permutations", &make_permutation_walker, py::arg("n"),
                    py::arg("level_count"), py::arg("has_positions"), py::arg("has_edges"),
                    py::arg("has_directions"), "Create the walker of permutations.")
        .def("hash_solutions", &hash_solutions, py::arg("codes"),
             "Return a 64-bit hash of each row of ``codes``.")
        .def("mutate_solutions", &mutate_solutions, py::arg("codes"), py::arg("move_counts"),
             py::arg("seed"), "Return ``codes`` after ``move_counts[row]`` random moves.")
        .def("search_models", &search_models, py::arg("tables"), py::arg("starts"),
             py::arg("start_outputs"), py::arg("weights"), py::arg("excluded"),
             py::arg("work_limit"), py::arg("seed"),
             "Return the codes of good, not ``excluded`` solutions, and the index of each one's "
             "start.");
}

}  // namespace ela::bindings
