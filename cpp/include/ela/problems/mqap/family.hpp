// The mQAP family and Knowles and Corne's file format: a header line whose first two numbers are n
// and m, the n by n distances, then m matrices of flows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ela/io/ascii.hpp"
#include "ela/io/format_number.hpp"
#include "ela/io/text_reader.hpp"
#include "ela/problems/family.hpp"
#include "ela/problems/mqap.hpp"
#include "ela/problems/mqap/generator.hpp"
#include "ela/problems/read_term.hpp"

namespace ela::detail {
namespace mqap_files {

// Reads the next number on the current line, if any. Skips other tokens and a trailing , or ;.
inline std::optional<double> read_header_number(TextReader& text) {
    while (!text.is_at_line_end()) {
        const std::string_view token = text.read_token();
        if (const auto number =
                parse_finite_number(token.substr(0, token.find_last_not_of(",;") + 1)))
            return number;
    }
    return std::nullopt;
}

// Advances to the header line that starts with "facilities". If there is none, returns false and
// stays at the first line.
inline bool find_header(TextReader& text) {
    text.ignore_punctuation();
    TextReader lookahead = text;
    const bool has_keyword = lookahead.find_keyword_line("facilities");
    if (has_keyword) text = std::move(lookahead);
    return has_keyword;
}

// A header without the keyword is accepted only if exactly n² (m + 1) tokens follow it.
inline bool is_mqap_file(TextReader text) {
    if (find_header(text)) return true;
    if (text.is_at_end()) return false;
    const double n = read_header_number(text).value_or(0);
    const double m = read_header_number(text).value_or(0);
    if (n < 2 || m < 1) return false;
    text.read_rest_of_line();
    double token_count = 0;
    while (!text.read_token().empty()) ++token_count;
    return token_count == n * n * (m + 1);
}

// Reads the generator's `kind` and `rho` from the rest of the header line, where it gives them.
inline Parameters read_parameters(TextReader& text) {
    std::string kind;
    std::vector<double> correlations;
    bool has_seed = false;
    while (!text.is_at_line_end()) {
        const std::string_view key = text.read_token();
        if (equals_ignore_case(key, "overlap") || equals_ignore_case(key, "real-like"))
            kind = "real-like";
        if (equals_ignore_case(key, "uniform")) kind = "uniform";
        has_seed = has_seed || equals_ignore_case(key, "seed");
        // The value is the last number after the key, as in "correlation 1 = 0.7".
        std::optional<double> value;
        while (!text.is_at_line_end() && parse_finite_number(text.peek_token()))
            value = parse_finite_number(text.read_token());
        if (value && equals_ignore_case(key.substr(0, 11), "correlation"))
            correlations.push_back(*value);
    }
    Parameters parameters;
    if (kind.empty() && has_seed && !correlations.empty()) kind = "uniform";
    if (!kind.empty()) parameters.add("kind", kind);
    // `rho` is defined only if all correlations are equal.
    if (!correlations.empty() &&
        std::equal(correlations.begin() + 1, correlations.end(), correlations.begin()))
        parameters.add("rho", correlations[0]);
    return parameters;
}

inline InstanceData read_data(const std::vector<TextReader>& files) {
    TextReader text = files[0];
    if (!find_header(text) && text.is_at_end()) text.throw_at_token("expected a header");
    const auto read_size = [&](const char* description, std::size_t low, std::size_t high) {
        const double value = read_header_number(text).value_or(0);
        if (value != std::floor(value) || value < static_cast<double>(low) ||
            value > static_cast<double>(high))
            text.throw_at_token("expected ", description, " (", low, " to ", high,
                                ") in the header");
        return static_cast<std::size_t>(value);
    };
    const std::size_t n = read_size("the number of facilities", 2, max_variables);
    const std::size_t m = read_size("the number of objectives", 1, max_objectives);
    InstanceData data{read_parameters(text), {}};
    text.require_remaining_numbers(static_cast<double>(n * n * (m + 1)));
    text.run_with_location([&] { validate_matrix_size(m + 1, n); });
    for (double& value : data.add_array("distances", Tensor::make_zeros({n, n})).values)
        value = read_term(text, "a distance");
    for (double& value : data.add_array("flows", Tensor::make_zeros({m, n, n})).values)
        value = read_term(text, "a flow");
    text.expect_end();
    return data;
}

inline std::string format_file(const InstanceData& data, std::size_t /*file_index*/,
                               const Context& context) {
    const std::size_t n = data["flows"].get_extent(1);
    const std::size_t m = data["flows"].get_extent(0);
    std::string text = concat_to_string("facilities = ", n, " objectives = ", m);
    if (data.parameters.find("kind") != nullptr)
        text += " kind = " + data.parameters.get_string("kind");
    if (data.parameters.find("rho") != nullptr)
        text += " correlation = " + format_number(data.parameters.get_real("rho"));
    for (std::size_t k = 0; k <= m; ++k) {
        const double* matrix =
            k == 0 ? data["distances"].values.data() : &data["flows"].values[(k - 1) * n * n];
        text += '\n';
        append_rows(text, n, n, context,
                    [&](std::size_t i, std::size_t j) { return matrix[i * n + j]; });
    }
    return text;
}

}  // namespace mqap_files

inline ProblemFamily make_mqap_family() {
    std::vector<GeneratorOption> options = qap::Generator::list_real_like_options();
    options.insert(options.begin(),
                   {{"rho", "dependence of the other flow matrices on the first, -1 to 1", 0.0},
                    {"kind", "uniform or real-like", "uniform"},
                    {"stream", "pyela, or knowles-corne to reproduce a published file", "pyela"}});
    return {"mqap",
            "multi-objective quadratic assignment",
            add_size_options(options),
            [](const Parameters& parameters, std::uint64_t seed, const Context& context) {
                return qap::Generator(parameters, seed, context).generate_data();
            },
            make_mqap,
            {{mqap_files::is_mqap_file, mqap_files::read_data}},
            mqap_files::format_file};
}

}  // namespace ela::detail
