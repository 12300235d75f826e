// The ρmnk family and its two file formats. Both are read into the arrays `links` (m, n, k + 1) and
// `tables` (n, 2^(k+1), m).
//
// mocobench: `p rMNK rho M N K`; `p links` and N (K + 1) lines of M variables; `p tables` and
// N 2^(K+1) lines of M entries. A table's first link is the lowest bit of its row number.
//
// R's smoof (read only): `COMMENT:` lines; `rho M N`; for each objective and variable, a line of
// links if it has any besides the variable itself; then a line of entries for each. The variable
// itself is the highest bit of the row number.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ela/io/format_number.hpp"
#include "ela/io/text_reader.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/correlated_uniforms.hpp"
#include "ela/problems/family.hpp"
#include "ela/problems/mocobench.hpp"
#include "ela/problems/read_term.hpp"
#include "ela/problems/rmnk/compact_model.hpp"
#include "ela/problems/rmnk/generator.hpp"

namespace ela::detail {
namespace rmnk_files {

struct Header {
    double rho;
    std::size_t m;
    std::size_t n;
};

// Reads "rho M N".
inline Header read_header(TextReader& text) {
    const double rho = text.read_real("rho");
    const std::size_t m = text.read_count("M", 1, max_objectives);
    const std::size_t n = text.read_count("N", 1, max_variables);
    text.run_with_location([&] { validate_correlation(rho, m); });
    return {rho, m, n};
}

inline bool is_mocobench(TextReader text) { return mocobench::find_header(text, "rMNK"); }

inline InstanceData read_mocobench(const std::vector<TextReader>& files) {
    TextReader text = files[0];
    mocobench::find_header(text, "rMNK");
    const Header header = read_header(text);
    const std::size_t m = header.m;
    const std::size_t n = header.n;
    const std::size_t k = text.read_count("K", 0, n - 1);
    text.run_with_location([&] { validate_rmnk_sizes(m, n, k); });
    const std::size_t link_line_count = n * (k + 1);
    text.require_remaining_numbers(static_cast<double>((link_line_count + (n << (k + 1))) * m));
    InstanceData data = allocate_rmnk_data(header.rho, m, n, k, m);

    mocobench::expect_section(text, "links");
    std::vector<double>& links = data.arrays["links"].values;
    for (std::size_t i = 0; i < link_line_count * m; ++i) {
        links[i % m * link_line_count + i / m] =
            static_cast<double>(text.read_count("a link", 0, n - 1));
    }
    mocobench::expect_section(text, "tables");
    for (double& value : data.arrays["tables"].values) value = read_term(text, "a table value");
    mocobench::expect_end(text);
    return data;
}

inline std::string format_mocobench(const InstanceData& data, std::size_t /*file_index*/,
                                    const Context& context) {
    const Tensor& links = data["links"];
    const Tensor& tables = data["tables"];
    const std::size_t n = links.get_extent(1);
    const std::size_t m = tables.get_extent(2);
    const std::size_t link_line_count = n * links.get_extent(2);
    std::string text = concat_to_string("c written by pyela\np rMNK ",
                                        format_number(data.parameters.get_real("rho")), ' ', m, ' ',
                                        n, ' ', links.get_extent(2) - 1, "\np links\n");
    append_rows(text, link_line_count, m, context, [&](std::size_t row, std::size_t j) {
        return links.values[j % links.get_extent(0) * link_line_count + row];
    });
    text += "p tables\n";
    append_rows(text, n * tables.get_extent(1), m, context,
                [&](std::size_t row, std::size_t j) { return tables.values[row * m + j]; });
    return text;
}

// Advances to a line of three numbers that directly follows a comment. TSPLIB files also have
// `COMMENT:` lines, but never before such a line.
inline bool find_smoof_header(TextReader& text) {
    while (text.find_keyword_line("COMMENT:")) {
        text.read_rest_of_line();
        if (text.count_numbers_on_line() == 3) return true;
    }
    return false;
}

inline bool is_smoof(TextReader text) { return find_smoof_header(text); }

// Returns the number of tokens on each remaining non-empty line.
inline std::vector<std::size_t> count_tokens_per_line(TextReader text) {
    std::vector<std::size_t> token_counts;
    while (!text.is_at_end()) {
        token_counts.push_back(0);
        for (; !text.is_at_line_end(); text.read_token()) ++token_counts.back();
    }
    return token_counts;
}

// Returns each table's number of links besides its own variable. A table without any has no line of
// links, so the lengths of the tables' lines determine which line belongs to which table.
inline std::vector<std::size_t> infer_smoof_link_counts(const TextReader& text,
                                                        std::size_t table_count) {
    const std::vector<std::size_t> lengths = count_tokens_per_line(text);
    if (lengths.size() < table_count || lengths.size() > 2 * table_count) {
        text.throw_at_token("expected M * N = ", table_count,
                            " lines of tables after as many of links, found ", lengths.size(),
                            " lines in all");
    }
    const std::size_t link_line_count = lengths.size() - table_count;
    std::vector<std::size_t> link_counts;
    std::size_t line = 0;
    for (std::size_t table = 0; table < table_count; ++table) {
        const std::size_t value_count = lengths[link_line_count + table];
        link_counts.push_back(value_count > 2 && line < link_line_count ? lengths[line++] : 0);
        const bool has_unused_links = table + 1 == table_count && line < link_line_count;
        if (link_counts.back() > 30 || value_count != std::size_t{2} << link_counts.back() ||
            has_unused_links) {
            // Advance a copy to the table's line, which the message names.
            TextReader cursor = text;
            for (std::size_t i = 0; i <= link_line_count + table; ++i, cursor.read_rest_of_line())
                cursor.read_token();
            cursor.throw_at_token("a table of ", value_count, " values does not fit its ",
                                  link_counts.back(), " links; is a line or a value missing?");
        }
    }
    return link_counts;
}

// Reverses the bits of each row number. A table with fewer than k links besides its own variable is
// extended by repeating its last link and its entries.
inline InstanceData read_smoof(const std::vector<TextReader>& files) {
    TextReader text = files[0];
    find_smoof_header(text);
    const Header header = read_header(text);
    const std::size_t m = header.m;
    const std::size_t n = header.n;
    const std::vector<std::size_t> link_counts = infer_smoof_link_counts(text, m * n);
    const std::size_t k = *std::max_element(link_counts.begin(), link_counts.end());
    text.run_with_location([&] { validate_rmnk_sizes(m, n, k); });
    InstanceData data = allocate_rmnk_data(header.rho, m, n, k, m);
    for (std::size_t table = 0; table < m * n; ++table) {
        double* links = &data.arrays["links"].values[table * (k + 1)];
        links[0] = static_cast<double>(table % n);
        for (std::size_t i = 1; i <= k; ++i) {
            links[i] = i <= link_counts[table]
                           ? static_cast<double>(text.read_count("a link", 0, n - 1))
                           : links[i - 1];
        }
    }
    const std::size_t row_count = std::size_t{2} << k;
    for (std::size_t table = 0; table < m * n; ++table) {
        double* column = &data.arrays["tables"].values[table % n * row_count * m + table / n];
        const std::size_t value_count = std::size_t{2} << link_counts[table];
        for (std::size_t index = 0; index < value_count; ++index) {
            std::size_t reversed = 0;
            for (std::size_t bit = 0; bit <= link_counts[table]; ++bit)
                reversed = 2 * reversed + ((index >> bit) & 1);
            const double value = read_term(text, "a table value");
            for (std::size_t row = reversed; row < row_count; row += value_count)
                column[row * m] = value;
        }
    }
    return data;
}

}  // namespace rmnk_files

inline ProblemFamily make_rmnk_family() {
    using namespace rmnk_files;
    return {"rmnk",
            "rho-mnk-landscape",
            add_size_options({{"rho", "correlation between objectives", 0.0, /*required=*/true,
                               compute_correlation_interval},
                              {"k", "number of other bits that each table reads", std::int64_t{0},
                               /*required=*/true, compute_epistasis_interval}}),
            [](const Parameters& parameters, std::uint64_t seed, const Context& context) {
                const std::size_t n = parameters.get_size("n");
                const std::size_t m = parameters.get_size("m");
                return generate_rmnk_data(parameters.get_real("rho"), m, n,
                                          parameters.get_size("k"), seed, context);
            },
            [](const InstanceData& data) -> std::shared_ptr<Problem> {
                RmnkTables tables = make_rmnk_tables(data);
                validate_correlation(data.parameters.get_real("rho"), tables.m());
                if (CompactRmnk::is_supported(tables)) return make_problem(CompactRmnk(tables));
                return make_problem(Rmnk(std::move(tables)));
            },
            {{is_mocobench, read_mocobench}, {is_smoof, read_smoof}},
            format_mocobench};
}

}  // namespace ela::detail
