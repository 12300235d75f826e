// Locale-independent case handling for ASCII text.
#pragma once

#include <algorithm>
#include <string_view>

namespace ela::detail {

constexpr char to_lower_ascii(char character) {
    return character >= 'A' && character <= 'Z' ? static_cast<char>(character - 'A' + 'a')
                                                : character;
}

inline bool equals_ignore_case(std::string_view left, std::string_view right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                      [](char a, char b) { return to_lower_ascii(a) == to_lower_ascii(b); });
}

}  // namespace ela::detail
