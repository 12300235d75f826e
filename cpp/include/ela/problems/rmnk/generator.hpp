// Generates the arrays of a ρmnk-landscape, and builds its tables from them:
//
//     links   (1 or m, n, k + 1)  the bits that each table reads, for all or for each objective
//     tables  (n, 2^(k+1), m)     the entries; a table's first link is the lowest bit of its row
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "ela/core/parallel.hpp"
#include "ela/core/random.hpp"
#include "ela/problems/correlated_uniforms.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/rmnk.hpp"

namespace ela::detail {

// Returns both arrays filled with zeros. `link_set_count` is 1 or m.
inline InstanceData allocate_rmnk_data(double rho, std::size_t m, std::size_t n, std::size_t k,
                                       std::size_t link_set_count) {
    InstanceData data;
    data.parameters = {{{"rho", rho}, {"k", static_cast<std::int64_t>(k)}}};
    data.add_array("links", Tensor::make_zeros({link_set_count, n, k + 1}));
    data.add_array("tables", Tensor::make_zeros({n, std::size_t{2} << k, m}));
    return data;
}

// Validates the arrays of `data`, and returns their tables.
inline RmnkTables make_rmnk_tables(const InstanceData& data) {
    const Tensor& links = data["links"];
    const Tensor& tables = data["tables"];
    const std::size_t n = links.get_extent(1);
    const std::size_t link_count = std::max<std::size_t>(links.get_extent(2), 1);  // k + 1
    const std::size_t m = tables.get_extent(2);
    validate_array(links, "links", "(n, k + 1) or (m, n, k + 1)",
                   {links.get_extent(0) == 1 ? 1 : m, n, link_count});
    validate_array(tables, "tables", "(n, 2^(k+1), m)",
                   {n, std::size_t{1} << std::min<std::size_t>(link_count, 63), m});
    validate_rmnk_sizes(m, n, link_count - 1);

    const bool has_shared_links =
        std::equal(links.values.begin() + static_cast<std::ptrdiff_t>(n * link_count),
                   links.values.end(), links.values.begin());
    RmnkDescription description{m, n, {}, tables.values};
    description.links.resize(has_shared_links ? n : m * n);
    for (std::size_t i = 0; i < description.links.size() * link_count; ++i) {
        const double link = links.values[i];
        if (link != std::floor(link) || link < 0 || link >= static_cast<double>(n))
            throw_input_error("links must be integers from 0 to ", n - 1, ", got ", link);
        description.links[i / link_count].push_back(static_cast<std::uint32_t>(link));
    }
    // Without shared links, each objective's entries must be contiguous.
    const std::size_t row_count = n << link_count;
    for (std::size_t i = 0; !has_shared_links && i < row_count * m; ++i)
        description.tables[i % m * row_count + i / m] = tables.values[i];
    return RmnkTables(std::move(description));
}

// Table i reads bit i and k other random bits, the same for all objectives. The m entries of a row
// are uniform on [0, 1] with the correlation `rho`.
inline InstanceData generate_rmnk_data(double rho, std::size_t m, std::size_t n, std::size_t k,
                                       std::uint64_t seed, const Context& context = {}) {
    validate_rmnk_sizes(m, n, k);
    const CorrelatedUniforms uniforms(rho, m);
    InstanceData data = allocate_rmnk_data(rho, m, n, k, 1);
    // 'l' is an arbitrary tag of the random stream.
    Rng link_rng(derive_seed(seed, {'l'}));
    for (std::size_t variable = 0; variable < n; ++variable) {
        double* links = &data.arrays["links"].values[variable * (k + 1)];
        links[0] = static_cast<double>(variable);
        for (double* next = links + 1; next <= links + k;) {
            *next = static_cast<double>(link_rng.draw_below(n));
            if (std::find(links, next, *next) == next) ++next;
        }
    }
    double* tables = data.arrays["tables"].values.data();
    parallel_for_blocks(context, n << (k + 1), 4096,
                        [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
                            Rng rng(derive_seed(seed, {'t', first}));
                            for (std::size_t row = first; row < last; ++row)
                                uniforms.draw_reals(rng, tables + row * m);
                        });
    return data;
}

inline Rmnk generate_rmnk(double rho, std::size_t m, std::size_t n, std::size_t k,
                          std::uint64_t seed, const Context& context = {}) {
    return Rmnk(make_rmnk_tables(generate_rmnk_data(rho, m, n, k, seed, context)));
}

}  // namespace ela::detail
