// A small table of strings, formatted as CSV or as aligned columns for a terminal.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ela::commands {

// Prefixes an apostrophe if a spreadsheet would evaluate `text` as a formula.
inline std::string escape_formula(const std::string& text) {
    const bool is_formula =
        !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
    return is_formula ? "'" + text : text;
}

// Appends `cell`, quoted if necessary in a row with this `separator`, and then `terminator`.
inline void append_csv_cell(std::string& text, const std::string& cell, char terminator,
                            char separator = ',') {
    const bool needs_quotes = cell.find_first_of(",;\"\r\n") != std::string::npos ||
                              cell.find(separator) != std::string::npos;
    if (needs_quotes) text += '"';
    for (const char character : cell) text.append(character == '"' ? 2 : 1, character);
    if (needs_quotes) text += '"';
    text += terminator;
}

inline void append_csv_row(std::string& text, const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i)
        append_csv_cell(text, cells[i], i + 1 < cells.size() ? ',' : '\n');
}

// Every row has as many cells as the header.
struct TextTable {
    using Row = std::vector<std::string>;

    Row header;
    std::vector<Row> rows;

    [[nodiscard]] std::string format_csv() const {
        std::string text;
        for_each_row([&](const Row& row) { append_csv_row(text, row); });
        return text;
    }

    [[nodiscard]] std::string format_aligned() const {
        std::vector<std::size_t> widths(header.size());
        for_each_row([&](const Row& row) {
            for (std::size_t i = 0; i < row.size(); ++i)
                widths[i] = std::max(widths[i], row[i].size());
        });
        std::string text;
        for_each_row([&](const Row& row) {
            for (std::size_t i = 0; i + 1 < row.size(); ++i)
                text.append(row[i]).append(widths[i] + 2 - row[i].size(), ' ');
            text.append(row.back()).append("\n");
        });
        return text;
    }

    // The first column becomes the header.
    [[nodiscard]] TextTable to_transposed() const {
        std::vector<Row> columns(header.size());
        for_each_row([&](const Row& row) {
            for (std::size_t i = 0; i < row.size(); ++i) columns[i].push_back(row[i]);
        });
        return {columns.front(), {columns.begin() + 1, columns.end()}};
    }

private:
    template <class Visit>
    void for_each_row(Visit visit) const {
        visit(header);
        for (const Row& row : rows) visit(row);
    }
};

}  // namespace ela::commands
