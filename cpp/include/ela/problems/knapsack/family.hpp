// The knapsack family: Zitzler and Thiele's generator and file format. An instance with a known
// front is written in the format of mobkp.hpp instead.
//
//     knapsack problem specification (2 knapsacks, 100 items)
//     =
//     knapsack 1:
//      capacity: +2732
//      item 1:
//       weight: +94
//       profit: +57
//      ...
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "ela/io/format_number.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/correlated_uniforms.hpp"
#include "ela/problems/family.hpp"
#include "ela/problems/knapsack.hpp"
#include "ela/problems/knapsack/arrays.hpp"
#include "ela/problems/knapsack/mobkp.hpp"
#include "ela/problems/read_term.hpp"

namespace ela::detail {

namespace knapsack_files {

// Advances to just after "knapsack problem specification". Returns false if it is missing.
inline bool find_header(TextReader& text) {
    text.ignore_punctuation();
    while (text.find_keyword_line("knapsack")) {
        if (text.accept_keyword("problem") && text.accept_keyword("specification")) return true;
        text.read_rest_of_line();
    }
    return false;
}

inline bool has_header(TextReader text) { return find_header(text); }

// Consumes a heading such as "item 3:".
inline void expect_heading(TextReader& text, const char* keyword, std::size_t number) {
    text.expect_keyword(keyword);
    const std::string_view token = text.read_token();
    if (parse_finite_number(token) != static_cast<double>(number))
        text.throw_unexpected_token(concat_to_string(keyword, ' ', number), token);
}

inline InstanceData read_data(const std::vector<TextReader>& files) {
    TextReader text = files[0];
    find_header(text);
    text.skip_character('(');
    const std::size_t m = text.read_count("the number of knapsacks", 1, max_objectives);
    text.read_token();
    const std::size_t n = text.read_count("the number of items", 1, max_variables);
    text.read_rest_of_line();
    text.require_remaining_numbers(static_cast<double>(2 * m * n));
    InstanceData data = allocate_knapsack_data(m, n);
    double* weight = data.arrays["weights"].values.data();
    double* profit = data.arrays["profits"].values.data();
    for (std::size_t k = 0; k < m; ++k) {
        expect_heading(text, "knapsack", k + 1);
        text.expect_keyword("capacity");
        data.arrays["capacities"].values[k] = read_capacity(text);
        for (std::size_t item = 0; item < n; ++item) {
            expect_heading(text, "item", item + 1);
            text.expect_keyword("weight");
            *weight++ = read_weight(text);
            text.expect_keyword("profit");
            *profit++ = read_term(text, "a profit");
        }
    }
    text.expect_end();
    return data;
}

inline std::string format_file(const InstanceData& data, std::size_t /*file_index*/,
                               const Context& context) {
    if (has_known_front(data)) return mobkp_files::format_file(data, context);
    const std::vector<double>& weights = data["weights"].values;
    const std::vector<double>& profits = data["profits"].values;
    const std::size_t m = data["profits"].get_extent(0);
    const std::size_t n = data["profits"].get_extent(1);
    const auto format_signed = [](double value) {
        return (value < 0 ? "" : "+") + format_number(value);
    };
    std::string text =
        concat_to_string("knapsack problem specification (", m, " knapsacks, ", n, " items)\n");
    for (std::size_t k = 0; k < m; ++k) {
        context.check_interrupt();
        text +=
            concat_to_string("=\nknapsack ", k + 1,
                             ":\n capacity: ", format_signed(data["capacities"].values[k]), '\n');
        for (std::size_t item = 0; item < n; ++item) {
            text += " item " + std::to_string(item + 1);
            text += ":\n  weight: " + format_signed(weights[k * n + item]);
            text += "\n  profit: " + format_signed(profits[k * n + item]) + '\n';
        }
    }
    return text;
}

}  // namespace knapsack_files

// Weights and profits are integers from 10 to 100.
inline InstanceData generate_knapsack_data(const Parameters& parameters, std::uint64_t seed,
                                           const Context& /*context*/) {
    const std::size_t n = parameters.get_size("n");
    const std::size_t m = parameters.get_size("m");
    const double capacity = parameters.get_real("capacity");
    validate_sizes(n, m);
    require_range("capacity", capacity, 0, 1);
    const CorrelatedUniforms uniforms(parameters.get_real("rho"), m);
    InstanceData data = allocate_knapsack_data(m, n);
    data.parameters = {{{"rho", parameters.get_real("rho")}, {"capacity", capacity}}};
    // 'k' is an arbitrary tag of the random stream.
    Rng rng(derive_seed(seed, {'k'}));
    std::vector<double>& weights = data.arrays["weights"].values;
    for (double& weight : weights) weight = static_cast<double>(10 + rng.draw_below(91));
    for (std::size_t item = 0; item < n; ++item)
        uniforms.draw_integers(rng, 10, 100, &data.arrays["profits"].values[item], n);
    for (std::size_t k = 0; k < m; ++k) {
        const double* row = &weights[k * n];
        data.arrays["capacities"].values[k] = capacity * std::accumulate(row, row + n, 0.0);
    }
    return data;
}

inline ProblemFamily make_knapsack_family() {
    return {
        "knapsack",
        "multi-objective knapsack",
        add_size_options({{"rho", "correlation between an item's profits", 0.0, /*required=*/false,
                           compute_correlation_interval},
                          {"capacity", "each capacity, as a fraction of its total weight", 0.5}}),
        generate_knapsack_data,
        [](const InstanceData& data) -> std::shared_ptr<Problem> {
            auto problem = make_problem(Knapsack(data));
            if (has_known_front(data)) validate_known_front(data);
            return problem;
        },
        {{knapsack_files::has_header, knapsack_files::read_data},
         {mobkp_files::starts_with_header, mobkp_files::read_data},
         {mobkp_files::contains_header, mobkp_files::read_data, /*is_fallback=*/true}},
        knapsack_files::format_file};
}

}  // namespace ela::detail
