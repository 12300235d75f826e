// The file format of the mobkp instances: knapsack problems with one constraint and m profits.
//
//     3 2        n and m
//     5          the capacity
//     2 4 1      per item, its weight and its m profits
//     ...
//     2          optionally, the number of points of the Pareto front, and a line for each
//     6 6
//     9 4
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "ela/io/format_number.hpp"
#include "ela/io/text_reader.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/knapsack/arrays.hpp"
#include "ela/problems/read_term.hpp"

namespace ela::detail::mobkp_files {

// Skips the lines before the first one that holds only numbers.
inline void skip_title(TextReader& text) {
    while (!text.is_at_end() && text.count_numbers_on_line() == 0) text.read_rest_of_line();
}

// Consumes the lines of n and m and of the capacity. Returns m, or 0 if they have another shape.
inline double skip_header(TextReader& text) {
    if (text.count_numbers_on_line() != 2) return 0;
    text.read_token();
    const double m = text.read_real("the number of objectives");
    if (text.count_numbers_on_line() != 1) return 0;
    text.read_token();
    return m;
}

// The format has no keyword, so it is recognised by the lengths of its first three lines.
inline bool starts_with_header(TextReader text) {
    const double m = skip_header(text);
    return m >= 1 && static_cast<double>(text.count_numbers_on_line()) == m + 1;
}

// Also accepts a title, and an invalid first item, which `read_data` then reports. Lines inside a
// file of another format can match too.
inline bool contains_header(TextReader text) {
    skip_title(text);
    return skip_header(text) >= 1 && text.count_numbers_on_line() != 1;
}

// Reads `count` numbers, which must end the current line. `layout` describes the whole line.
inline void read_row(TextReader& text, std::size_t count, const char* description,
                     const std::string& layout, double* values, std::size_t stride) {
    for (std::size_t i = 0; i < count; ++i) {
        if (text.is_at_line_end()) text.throw_at_token("expected ", layout, ", but the line ends");
        values[i * stride] = read_term(text, description);
    }
    if (!text.is_at_line_end())
        text.throw_unexpected_token("the end of the line after " + layout, text.read_token());
}

inline void read_front(TextReader& text, std::size_t m, InstanceData& data) {
    if (text.count_numbers_on_line() > 1) {
        text.read_token();
        text.throw_at_token("expected the number of points of the front alone on a line, or the ",
                            "end of the file; are there more items than the header declares?");
    }
    const std::size_t count =
        text.read_count("the number of points of the front", 0, max_array_values / m);
    text.require_remaining_numbers(static_cast<double>(count * m));
    if (count == 0) return;
    double* points = data.add_array("front", Tensor::make_zeros({count, m})).values.data();
    const std::string layout = concat_to_string("the ", m, " profits of a point of the front");
    for (std::size_t i = 0; i < count; ++i) {
        if (text.is_at_end()) text.throw_unexpected_token(layout, {});
        read_row(text, m, "a profit", layout, points + i * m, 1);
    }
}

// Every one of the m knapsacks gets the file's weights and capacity.
inline InstanceData read_data(const std::vector<TextReader>& files) {
    TextReader text = files[0];
    skip_title(text);
    const std::size_t n = text.read_count("the number of items", 1, max_variables);
    const std::size_t m = text.read_count("the number of objectives", 1, max_objectives);
    text.require_remaining_numbers(static_cast<double>(n * (m + 1)));
    InstanceData data = allocate_knapsack_data(m, n);
    data.arrays["capacities"].values.assign(m, read_capacity(text));
    double* weights = data.arrays["weights"].values.data();
    double* profits = data.arrays["profits"].values.data();
    const std::string layout = concat_to_string("an item's weight and ", m, " profits");
    for (std::size_t item = 0; item < n; ++item) {
        weights[item] = read_weight(text);
        read_row(text, m, "a profit", layout, profits + item, n);
    }
    for (std::size_t k = 1; k < m; ++k) std::copy_n(weights, n, weights + k * n);
    if (!text.is_at_end()) read_front(text, m, data);
    text.expect_end();
    return data;
}

// `data` has a front, and so a single constraint.
inline std::string format_file(const InstanceData& data, const Context& context) {
    const std::vector<double>& weights = data["weights"].values;
    const std::vector<double>& profits = data["profits"].values;
    const Tensor& front = data["front"];
    const std::size_t m = data["profits"].get_extent(0);
    const std::size_t n = data["profits"].get_extent(1);
    std::string text =
        concat_to_string(n, ' ', m, '\n', format_number(data["capacities"].values[0]), '\n');
    append_rows(text, n, m + 1, context, [&](std::size_t item, std::size_t column) {
        return column == 0 ? weights[item] : profits[(column - 1) * n + item];
    });
    text += concat_to_string(front.get_extent(0), '\n');
    append_rows(text, front.get_extent(0), m, context,
                [&](std::size_t row, std::size_t j) { return front.values[row * m + j]; });
    return text;
}

}  // namespace ela::detail::mobkp_files
