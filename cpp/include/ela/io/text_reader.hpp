// A tokeniser for instance files. Its errors are InputErrors that name the file and the line.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/io/ascii.hpp"
#include "ela/io/parse_double.hpp"

namespace ela::detail {

// A cursor over a text that it does not own; copy it to look ahead. A token is a run of
// non-whitespace characters. Keywords are matched case-insensitively.
class TextReader {
public:
    // `name` identifies the file in error messages. A UTF-8 byte-order mark is skipped.
    TextReader(std::string_view text, std::string name, Context context = {})
        : text_(text), name_(std::move(name)), context_(std::move(context)) {
        if (text_.substr(0, 3) == "\xEF\xBB\xBF") text_.remove_prefix(3);
    }

    [[nodiscard]] const std::string& get_name() const { return name_; }
    [[nodiscard]] const Context& get_context() const { return context_; }

    // Treats ':' and '=' as whitespace from now on, so `KEY: 1` and `KEY=1` read as `KEY 1`.
    void ignore_punctuation() { ignores_punctuation_ = true; }

    // Skips whitespace, and returns whether the text ends there.
    [[nodiscard]] bool is_at_end() {
        while (position_ < text_.size() && is_separator(text_[position_])) ++position_;
        return position_ == text_.size();
    }

    // Skips whitespace within the line, and returns whether the line ends there.
    [[nodiscard]] bool is_at_line_end() {
        while (position_ < text_.size() && is_separator(text_[position_]) &&
               !is_line_break(text_[position_]))
            ++position_;
        return position_ == text_.size() || is_line_break(text_[position_]);
    }

    // Consumes the next token, on this line or a later one. It is empty at the end of the text.
    std::string_view read_token() {
        if (is_at_end()) return {};
        if (++token_count_ % 65536 == 0) context_.check_interrupt();
        last_token_start_ = position_;
        while (position_ < text_.size() && !is_separator(text_[position_])) ++position_;
        return get_last_token();
    }

    // The last token that was read. The cursor must not have moved since.
    [[nodiscard]] std::string_view get_last_token() const {
        return text_.substr(last_token_start_, position_ - last_token_start_);
    }

    // Consumes `character` if the next token starts with it.
    void skip_character(char character) {
        if (!is_at_end() && text_[position_] == character) ++position_;
    }

    std::string_view peek_token() {
        const auto saved_state = std::pair(position_, last_token_start_);
        const std::string_view token = read_token();
        std::tie(position_, last_token_start_) = saved_state;
        return token;
    }

    std::string_view read_rest_of_line() {
        const std::size_t start = position_;
        while (position_ < text_.size() && !is_line_break(text_[position_])) ++position_;
        return text_.substr(start, position_ - start);
    }

    // Consumes the next token if it is `keyword`, and returns whether it was.
    bool accept_keyword(std::string_view keyword) {
        return equals_ignore_case(peek_token(), keyword) && !read_token().empty();
    }

    // Skips comments and titles, up to the first line that starts with `keyword` or holds only
    // numbers. In the first case it consumes the keyword and returns true.
    bool find_keyword_line(std::string_view keyword) {
        for (; !is_at_end(); read_rest_of_line()) {
            if (accept_keyword(keyword)) return true;
            if (count_numbers_on_line() > 0) return false;
        }
        return false;
    }

    // The number of tokens on the next non-blank line if all are numbers, otherwise 0. It does not
    // move the cursor.
    std::size_t count_numbers_on_line() {
        const auto saved_state = std::pair(position_, last_token_start_);
        std::size_t count = 0;
        do count = parse_finite_number(read_token()) ? count + 1 : 0;
        while (count > 0 && !is_at_line_end());
        std::tie(position_, last_token_start_) = saved_state;
        return count;
    }

    void expect_keyword(std::string_view keyword) {
        const std::string_view token = read_token();
        if (!equals_ignore_case(token, keyword))
            throw_unexpected_token(concat_to_string('\'', keyword, '\''), token);
    }

    void expect_end() {
        const std::string_view token = read_token();
        if (!token.empty())
            throw_unexpected_token("the end of the data that the header declares", token);
    }

    // Reads a finite number. `description`, such as "a link", follows "expected" in the error.
    double read_real(const char* description) {
        const std::string_view token = read_token();
        const std::optional<double> value = parse_finite_number(token);
        if (!value) {
            throw_unexpected_token(
                concat_to_string(description,
                                 token.find_first_of(",;") == std::string_view::npos
                                     ? " (a finite number)"
                                     : " (a number with a decimal point, between spaces)"),
                token);
        }
        return *value;
    }

    // Reads an integer in [minimum, maximum], in any notation: R writes 100000 as 1e+05.
    std::int64_t read_integer(const char* description, std::int64_t minimum, std::int64_t maximum) {
        const double value = read_real(description);
        if (value != std::floor(value) || value < static_cast<double>(minimum) ||
            value > static_cast<double>(maximum)) {
            throw_at_token("expected ", description, " (an integer from ", minimum, " to ", maximum,
                           "), found '", value, "'");
        }
        return static_cast<std::int64_t>(value);
    }

    std::size_t read_count(const char* description, std::size_t minimum, std::size_t maximum) {
        return static_cast<std::size_t>(read_integer(
            description, static_cast<std::int64_t>(minimum), static_cast<std::int64_t>(maximum)));
    }

    // Throws if the remaining text is too short for `number_count` numbers. Call it before
    // allocating, so that the header of a short file cannot cause a huge allocation.
    void require_remaining_numbers(double number_count) const {
        if (2 * number_count > static_cast<double>(text_.size() - position_)) {
            throw_at_token("the header declares ", number_count,
                           " more numbers, but the file is too short for them");
        }
    }

    // Returns function(). If that throws InputError, the file and line are added to the message.
    template <class Function>
    decltype(auto) run_with_location(Function function) const {
        try {
            return function();
        } catch (const InputError& error) {
            throw_at_token(error.what());
        }
    }

    // Throws InputError with the file name, the line of the last token read, and then `parts`.
    template <class... Parts>
    [[noreturn]] void throw_at_token(const Parts&... parts) const {
        std::size_t line = 1;
        for (std::size_t i = 0; i < last_token_start_; ++i) {
            if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) ++line;
        }
        throw_input_error(name_, ", line ", line, ": ", parts...);
    }

    [[noreturn]] void throw_unexpected_token(const std::string& expected,
                                             std::string_view token) const {
        if (token.empty()) throw_at_token("expected ", expected, ", but the file ends");
        std::string excerpt(token.substr(0, 40));
        std::replace_if(
            excerpt.begin(), excerpt.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
        throw_at_token("expected ", expected, ", found '", excerpt, "'");
    }

private:
    static bool is_line_break(char c) { return c == '\n' || c == '\r'; }
    [[nodiscard]] bool is_separator(char c) const {
        return c == ' ' || (c >= '\t' && c <= '\r') ||
               (ignores_punctuation_ && (c == ':' || c == '='));
    }

    std::string_view text_;
    std::string name_;
    Context context_;
    std::size_t token_count_ = 0;
    std::size_t position_ = 0;
    std::size_t last_token_start_ = 0;
    bool ignores_punctuation_ = false;
};

}  // namespace ela::detail
