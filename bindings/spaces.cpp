// Binds the search spaces and their size limits.
//
// A code is the zero-based index of a variable's value among that variable's values.
#include <map>

#include "binding_utils.hpp"
#include "custom_neighbourhood.hpp"
#include "ela/problems/solution_set.hpp"
#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/integers.hpp"
#include "ela/spaces/permutations.hpp"
#include "ela/spaces/subsets.hpp"
#include "solution_arrays.hpp"

namespace ela::bindings {
namespace {

py::array_t<Value> sample_solutions(const Space& space, std::size_t count, std::uint64_t seed) {
    // The tag is arbitrary. It makes the stream differ from that of a run with the same seed.
    Rng rng(detail::derive_seed(seed, {'s', 'a', 'm'}));
    return unpack_solutions(space, count, [&](std::size_t /*i*/, std::byte* genes) {
        space.sample_solution(genes, rng);
    });
}

py::array_t<Value> list_neighbours(const Space& space, const Array<std::int64_t>& codes) {
    if (static_cast<std::size_t>(codes.size()) != space.n())
        detail::throw_input_error("expected ", space.n(), " codes, got ", codes.size());
    std::vector<std::byte> solution(space.solution_bytes());
    space.pack(codes.data(), solution.data());
    std::vector<Move> moves;
    space.list_moves(solution.data(), moves);
    return unpack_solutions(space, moves.size(), [&](std::size_t i, std::byte* genes) {
        std::copy(solution.begin(), solution.end(), genes);
        space.apply_move(genes, moves[i]);
    });
}

void validate_solutions(const Space& space, const Array<std::int64_t>& codes) {
    std::vector<std::byte> genes(space.solution_bytes());
    for (std::size_t row = 0; row < static_cast<std::size_t>(codes.size()) / space.n(); ++row)
        detail::pack_row(space, codes.data(), row, genes.data());
}

Permutations make_permutations(std::size_t n, const std::string& neighbourhood) {
    const std::map<std::string, Permutations::Neighbourhood> neighbourhoods{
        {"swap", Permutations::Neighbourhood::swap},
        {"2-opt", Permutations::Neighbourhood::two_opt},
        {"insertion", Permutations::Neighbourhood::insertion}};
    return Permutations(n, neighbourhoods.at(neighbourhood));
}

Integers make_integers(std::vector<std::size_t> sizes, bool has_steps,
                       std::vector<bool> is_ordered) {
    return Integers(std::move(sizes),
                    has_steps ? Integers::Neighbourhood::step : Integers::Neighbourhood::any,
                    std::move(is_ordered));
}

}  // namespace

void register_spaces(py::module_& module) {
    module.attr("MAX_VARIABLE_COUNT") = max_variables;
    module.attr("MAX_VALUE_COUNT") = Integers::max_values;
    py::classh<Space>(module, "Space", "A set of solutions with a neighbourhood.")
        .def_property_readonly("n", &Space::n, "The number of variables.")
        .def_property_readonly("size", &Space::size, "The number of solutions.")
        .def_property_readonly("neighbourhood_size", &Space::neighbourhood_size,
                               "The number of neighbours of a solution, or an estimate.")
        .def_property_readonly("is_regular", &Space::is_regular,
                               "Whether all solutions have the same moves.")
        .def("sample_solutions", &sample_solutions, py::arg("count"), py::arg("seed"),
             "Return the codes (count, n) of uniformly random solutions.")
        .def("list_neighbours", &list_neighbours, py::arg("codes"),
             "Return the codes (rows, n) of the neighbours of the solution ``codes``.")
        .def("validate_solutions", &validate_solutions, py::arg("codes"),
             "Raise InputError unless each row of ``codes`` (rows, n) is a solution.");
    py::classh<BitStrings, Space>(module, "BitStrings", "Bit strings; a move flips one bit.")
        .def(py::init<std::size_t>(), py::arg("n"), "Create the space of ``n`` bits.");
    py::classh<Integers, Space>(module, "Integers", "Integer vectors; a move changes one variable.")
        .def(py::init(&make_integers), py::arg("sizes"), py::arg("has_steps"),
             py::arg("is_ordered"),
             "Create the space in which variable i has ``sizes[i]`` values.");
    py::classh<Permutations, Space>(module, "Permutations", "Permutations of 0 to n - 1.")
        .def(py::init(&make_permutations), py::arg("n"), py::arg("neighbourhood"),
             "Create the space whose moves are swap, 2-opt or insertion.");
    py::classh<Subsets, Space>(module, "Subsets", "Subsets of one size; a move exchanges an item.")
        .def(py::init<std::size_t, std::size_t>(), py::arg("item_count"), py::arg("k"),
             "Create the space of the subsets of ``k`` of ``item_count`` items.");
    py::classh<CustomNeighbourhood, Space>(module, "CustomNeighbourhood",
                                           "A space whose neighbours a Python callable lists.")
        .def(py::init<std::shared_ptr<const Space>, NeighbourFunction>(), py::arg("base"),
             py::arg("function"), "Wrap ``function``, which maps codes (n,) to codes (rows, n).");
}

}  // namespace ela::bindings
