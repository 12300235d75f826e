// The TSP family: its generator, and its storage as one TSPLIB file per objective. An instance has
// the array `coordinates` (m, n, 2) if all its files are EUC_2D, or else `distances` (m, n, n).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/io/format_number.hpp"
#include "ela/problems/correlated_uniforms.hpp"
#include "ela/problems/family.hpp"
#include "ela/problems/tsp.hpp"
#include "ela/problems/tsp/tsplib.hpp"

namespace ela::detail {
namespace tsp_files {

inline InstanceData read_data(const std::vector<TextReader>& files) {
    const std::size_t m = files.size();
    require_range("the number of files", m, std::size_t{1}, max_objectives);
    std::vector<TsplibFile> parsed_files;
    for (const TextReader& file : files) {
        if (parsed_files.emplace_back(file).n() != parsed_files[0].n()) {
            throw_input_error(file.get_name(), ": has ", parsed_files.back().n(), " cities, but ",
                              files[0].get_name(), " has ", parsed_files[0].n());
        }
    }
    const std::size_t n = parsed_files[0].n();
    InstanceData data;
    if (std::all_of(parsed_files.begin(), parsed_files.end(),
                    [](const TsplibFile& file) { return file.is_euclidean(); })) {
        double* next = data.add_array("coordinates", Tensor::make_zeros({m, n, 2})).values.data();
        for (const TsplibFile& file : parsed_files)
            next = std::copy_n(file.get_coordinates().data(), 2 * n, next);
        return data;
    }
    files[0].run_with_location([&] { validate_matrix_size(m, n); });
    double* distances = data.add_array("distances", Tensor::make_zeros({m, n, n})).values.data();
    for (std::size_t k = 0; k < m; ++k) parsed_files[k].compute_distances(distances + k * n * n);
    return data;
}

inline std::string format_file(const InstanceData& data, std::size_t objective,
                               const Context& context) {
    const bool has_coordinates = data.arrays.count("coordinates") != 0;
    const Tensor& array = data[has_coordinates ? "coordinates" : "distances"];
    const std::size_t n = array.get_extent(1);
    const double* values = &array.values[objective * n * array.get_extent(2)];
    std::string text = concat_to_string(
        "NAME: objective", objective + 1, "\nCOMMENT: written by pyela\nTYPE: ",
        has_coordinates || is_symmetric_matrix(values, n) ? "TSP" : "ATSP", "\nDIMENSION: ", n);
    if (has_coordinates) {
        text += "\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n";
        append_rows(text, n, 3, context, [&](std::size_t city, std::size_t column) {
            return column == 0 ? static_cast<double>(city + 1) : values[2 * city + column - 1];
        });
    } else {
        text += "\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n";
        text += "EDGE_WEIGHT_SECTION\n";
        append_rows(text, n, n, context,
                    [&](std::size_t i, std::size_t j) { return values[i * n + j]; });
    }
    return text + "EOF\n";
}

}  // namespace tsp_files

// A city has integer coordinates from 0 to 3162 for each objective, with the correlation `rho`.
inline InstanceData generate_tsp_data(const Parameters& parameters, std::uint64_t seed,
                                      const Context& /*context*/) {
    const std::size_t n = parameters.get_size("n");
    const std::size_t m = parameters.get_size("m");
    validate_sizes(n, m, 2);
    const double rho = parameters.get_real("rho");
    // Reflection preserves distances, so a negative rho would not make the objectives conflict.
    require_range("rho", rho, 0, 1);
    const CorrelatedUniforms uniforms(rho, m);
    InstanceData data{{{{"rho", rho}}}, {}};
    double* coordinates =
        data.add_array("coordinates", Tensor::make_zeros({m, n, 2})).values.data();
    // 'c' is an arbitrary tag of the random stream.
    Rng rng(derive_seed(seed, {'c'}));
    for (std::size_t i = 0; i < 2 * n; ++i)
        uniforms.draw_integers(rng, 0, 3162, coordinates + i, 2 * n);
    return data;
}

inline ProblemFamily make_tsp_family() {
    return {"tsp",
            "multi-objective travelling salesperson, a TSPLIB file per objective",
            add_size_options({{"rho", "correlation between a city's coordinates, 0 to 1", 0.0}}),
            generate_tsp_data,
            make_tsp,
            {{TsplibFile::has_header, tsp_files::read_data}},
            tsp_files::format_file,
            /*file_per_objective=*/true};
}

}  // namespace ela::detail
