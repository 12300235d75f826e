// Formats numbers independently of the locale, so that they parse back to the same double.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "ela/core/parallel.hpp"

namespace ela::detail {

// Appends the shortest round-trip representation. Integers below 2^53 have no exponent.
inline void append_number(std::string& text, double value) {
    std::array<char, 32> digits{};
    char* const last = digits.data() + digits.size();
    const bool is_integer = std::abs(value) < 0x1p53 && value == std::floor(value);
    const auto result = is_integer
                            ? std::to_chars(digits.data(), last, static_cast<std::int64_t>(value))
                            : std::to_chars(digits.data(), last, value);
    text.append(digits.data(), result.ptr);
}

inline std::string format_number(double value) {
    std::string text;
    append_number(text, value);
    return text;
}

// Appends one line per row, with the numbers get_cell(row, column) separated by spaces.
template <class GetCell>
void append_rows(std::string& text, std::size_t row_count, std::size_t column_count,
                 const Context& context, GetCell get_cell) {
    for (std::size_t row = 0; row < row_count; ++row) {
        if (row % 256 == 0) context.check_interrupt();
        for (std::size_t column = 0; column < column_count; ++column) {
            append_number(text, get_cell(row, column));
            text += column + 1 < column_count ? ' ' : '\n';
        }
    }
}

}  // namespace ela::detail
