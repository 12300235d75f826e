// InputError, and the functions that format its message and throw it.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace ela {

// Invalid input that the user can correct. The message is one line that names the parameter, or
// the file and the location in it.
class InputError : public std::invalid_argument {
public:
    using std::invalid_argument::invalid_argument;
};

namespace detail {

// Concatenates `parts` as operator<< prints them, independently of the locale and with 10
// significant digits.
template <class... Parts>
std::string concat_to_string(const Parts&... parts) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text.precision(10);
    (text << ... << parts);
    return text.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_input_error(const Parts&... parts) {
    throw InputError(concat_to_string(parts...));
}

// Throws InputError unless minimum <= value <= maximum; NaN is rejected. `name` is the parameter
// that the message names.
template <class Value, class Limit>
void require_range(const char* name, Value value, Limit minimum, Limit maximum) {
    // Comparing as long double is safe for mixed signed, unsigned and floating-point types.
    const auto widen = [](auto number) { return static_cast<long double>(number); };
    if (!(widen(value) >= widen(minimum) && widen(value) <= widen(maximum))) {
        throw_input_error(name, " must be between ", minimum, " and ", maximum, ", got ", value);
    }
}

}  // namespace detail
}  // namespace ela
