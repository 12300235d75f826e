// The mUBQP family: mocobench's generator and file format. A file has the header
// `p MUBQP rho M N density`, then `p matrices` and N² lines of M entries, in column-major order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/io/format_number.hpp"
#include "ela/problems/correlated_uniforms.hpp"
#include "ela/problems/family.hpp"
#include "ela/problems/mocobench.hpp"
#include "ela/problems/mubqp.hpp"
#include "ela/problems/read_term.hpp"

namespace ela::detail {
namespace mubqp_files {

// Returns the index in the row-major array (m, n, n) of objective k's entry on a line of the file.
inline std::size_t get_entry_index(std::size_t line, std::size_t k, std::size_t n) {
    return (k * n + line % n) * n + line / n;
}

inline bool has_header(TextReader text) { return mocobench::find_header(text, "MUBQP"); }

inline InstanceData read_data(const std::vector<TextReader>& files) {
    TextReader text = files[0];
    mocobench::find_header(text, "MUBQP");
    const double rho = text.read_real("rho");
    const std::size_t m = text.read_count("M", 1, max_objectives);
    const std::size_t n = text.read_count("N", 1, max_variables);
    const double density = text.read_real("the density");
    text.require_remaining_numbers(static_cast<double>(m * n * n));
    text.run_with_location([&] { validate_matrix_size(m, n); });

    InstanceData data{{{{"rho", rho}, {"density", density}}}, {}};
    std::vector<double>& entries = data.add_array("matrices", Tensor::make_zeros({m, n, n})).values;
    mocobench::expect_section(text, "matrices");
    for (std::size_t line = 0; line < n * n; ++line) {
        for (std::size_t k = 0; k < m; ++k)
            entries[get_entry_index(line, k, n)] = read_term(text, "an entry");
    }
    mocobench::expect_end(text);
    return data;
}

// The header requires rho and density, so a user's matrices get rho = 0 and their actual density.
inline std::string format_file(const InstanceData& data, std::size_t /*file_index*/,
                               const Context& context) {
    const std::vector<double>& entries = data["matrices"].values;
    const std::size_t m = data["matrices"].get_extent(0);
    const std::size_t n = data["matrices"].get_extent(1);
    const bool has_parameters = data.parameters.find("rho") != nullptr;
    const auto zero_count = static_cast<double>(std::count(entries.begin(), entries.end(), 0.0));
    const double density = has_parameters ? data.parameters.get_real("density")
                                          : 1 - zero_count / static_cast<double>(entries.size());
    const double rho = has_parameters ? data.parameters.get_real("rho") : 0;
    std::string text = concat_to_string("c written by pyela\np MUBQP ", format_number(rho), ' ', m,
                                        ' ', n, ' ', format_number(density), "\np matrices\n");
    append_rows(text, n * n, m, context, [&](std::size_t line, std::size_t k) {
        return entries[get_entry_index(line, k, n)];
    });
    return text;
}

}  // namespace mubqp_files

// With the probability `density`, an entry has m correlated integers from −100 to 100; otherwise it
// is zero in every matrix.
inline InstanceData generate_mubqp_data(const Parameters& parameters, std::uint64_t seed,
                                        const Context& context) {
    const std::size_t n = parameters.get_size("n");
    const std::size_t m = parameters.get_size("m");
    const double density = parameters.get_real("density");
    validate_sizes(n, m);
    validate_matrix_size(m, n);
    require_range("density", density, 0, 1);
    const CorrelatedUniforms uniforms(parameters.get_real("rho"), m);
    InstanceData data{{{{"rho", parameters.get_real("rho")}, {"density", density}}}, {}};
    double* entries = data.add_array("matrices", Tensor::make_zeros({m, n, n})).values.data();
    parallel_for_blocks(context, n * n, 4096,
                        [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
                            // 'u' is an arbitrary tag of the random stream.
                            Rng rng(derive_seed(seed, {'u', first}));
                            for (std::size_t i = first; i < last; ++i) {
                                if (rng.draw_bernoulli(density))
                                    uniforms.draw_integers(rng, -100, 100, entries + i, n * n);
                            }
                        });
    return data;
}

inline ProblemFamily make_mubqp_family() {
    return {"mubqp",
            "multi-objective unconstrained binary quadratic programming",
            add_size_options({{"rho", "correlation between objectives", 0.0, /*required=*/false,
                               compute_correlation_interval},
                              {"density", "fraction of entries that are random, not zero", 0.8}}),
            generate_mubqp_data,
            make_mubqp,
            {{mubqp_files::has_header, mubqp_files::read_data}},
            mubqp_files::format_file};
}

}  // namespace ela::detail
