// Parses real numbers identically in every locale and with every standard library.
#pragma once

#include <cerrno>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace ela::detail {

// Returns nullopt unless the entire token is "inf", "nan" or a decimal number in the range of a
// double.
inline std::optional<double> parse_double(std::string_view token) {
#ifdef __cpp_lib_to_chars
    double value = 0;
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
    if (error != std::errc() || end != token.data() + token.size()) return std::nullopt;
#else
    // macOS has no from_chars for doubles. Reject what only strtod accepts: leading whitespace, a
    // plus sign and hexadecimal.
    if (token.empty() || token[0] == '+' || token.find_first_of(" \t\n\v\f\rxX") != token.npos)
        return std::nullopt;
    static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string text(token);
    char* end = nullptr;
    errno = 0;
    const double value = strtod_l(text.c_str(), &end, c_locale);
    const bool out_of_range = errno == ERANGE && (value == 0 || std::isinf(value));
    if (out_of_range || end != text.c_str() + text.size()) return std::nullopt;
#endif
    return value;
}

// Returns nullopt unless the entire token is a finite number. A leading plus sign is accepted.
inline std::optional<double> parse_finite_number(std::string_view token) {
    if (token.size() > 1 && token[0] == '+' && token[1] != '-') token.remove_prefix(1);
    // Fast path: most tokens in instance files are small integers.
    std::uint32_t integer = 0;
    const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), integer);
    if (error == std::errc() && end == token.data() + token.size()) return integer;
    const std::optional<double> value = parse_double(token);
    return value && std::isfinite(*value) ? value : std::nullopt;
}

}  // namespace ela::detail
