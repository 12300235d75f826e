// Reads a term from an instance file, without silently rounding an integer. A term is a number from
// which objectives are summed, such as a distance, a flow or a profit.
#pragma once

#include <array>
#include <cmath>
#include <cstdio>
#include <string_view>

#include "ela/io/text_reader.hpp"

namespace ela::detail {

// Reads a finite number, and rejects an integer literal that no double equals. `description` names
// the value in error messages, as in "a distance".
inline double read_term(TextReader& text, const char* description) {
    const double value = text.read_real(description);
    // Below 2^53 every integer is exact. Above, compare the token's digits with the double's.
    if (std::abs(value) < 0x1p53) return value;
    const std::string_view token = text.get_last_token();
    const std::string_view digits = token.substr(token.find_first_not_of("+-0"));
    if (digits.find_first_not_of("0123456789") != std::string_view::npos) return value;
    std::array<char, 310> parsed_digits{};  // a double has at most 309 integer digits
    std::snprintf(parsed_digits.data(), parsed_digits.size(), "%.0f", std::abs(value));
    if (digits != parsed_digits.data()) {
        text.throw_at_token(
            description, " of ", token,
            " is an integer beyond 2^53, which a float would round; use a larger unit");
    }
    return value;
}

}  // namespace ela::detail
