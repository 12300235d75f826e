// The CSV format of a front, for the `run` and `solve` commands: one row per solution, with its m
// objectives and then its n variables.
//
// A code is the zero-based index of a variable's value among that variable's values.
#pragma once

#include <charconv>
#include <cstddef>
#include <string>
#include <vector>

#include "commands/text_table.hpp"
#include "ela/spaces/space.hpp"

namespace ela::commands {

// labels[i][code] is the text of a value of variable i. If there are none, the codes are written.
using ValueLabels = std::vector<std::vector<std::string>>;

// Returns the default column names: f1, …, fm, x1, …, xn.
inline std::vector<std::string> list_front_columns(std::size_t m, std::size_t n) {
    std::vector<std::string> columns;
    for (std::size_t j = 1; j <= m; ++j) columns.push_back("f" + std::to_string(j));
    for (std::size_t i = 1; i <= n; ++i) columns.push_back("x" + std::to_string(i));
    return columns;
}

// Appends each number in its shortest exact form, followed by `separator`, or by `terminator` if it
// is the last.
template <class Number>
void append_numbers(std::string& text, const Number* numbers, std::size_t count, char separator,
                    char terminator) {
    constexpr std::size_t max_length = sizeof(Number) == sizeof(Value) ? 6 : 26;  // with separator
    const std::size_t old_size = text.size();
    text.resize(old_size + count * max_length);
    char* end = &text[old_size];
    for (std::size_t i = 0; i < count; ++i) {
        end = std::to_chars(end, end + max_length - 1, numbers[i]).ptr;
        *end++ = i + 1 < count ? separator : terminator;
    }
    text.resize(static_cast<std::size_t>(end - text.data()));
}

// Appends a line with the n variables of a solution.
inline void append_solution(std::string& text, const Value* codes, std::size_t n, char separator,
                            const ValueLabels& labels) {
    if (labels.empty()) return append_numbers(text, codes, n, separator, '\n');
    for (std::size_t i = 0; i < n; ++i)
        append_csv_cell(text, labels.at(i).at(codes[i]), i + 1 < n ? separator : '\n', separator);
}

inline void append_front_row(std::string& text, const double* objectives, std::size_t m,
                             const Value* codes, std::size_t n, const ValueLabels& labels = {}) {
    append_numbers(text, objectives, m, ',', ',');
    append_solution(text, codes, n, ',', labels);
}

}  // namespace ela::commands
