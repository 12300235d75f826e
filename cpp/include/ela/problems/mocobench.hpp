// The syntax that mocobench's ρmnk and mUBQP files share: comment lines that start with `c`, and
// sections that start with `p KEYWORD`.
#pragma once

#include <string_view>

#include "ela/io/text_reader.hpp"

namespace ela::detail::mocobench {

inline void skip_comments(TextReader& text) {
    while (text.accept_keyword("c")) text.read_rest_of_line();
}

// Advances to just after `p KEYWORD`, skipping comments and titles. Returns false if it is missing.
inline bool find_header(TextReader& text, std::string_view keyword) {
    for (; text.find_keyword_line("p"); text.read_rest_of_line()) {
        if (text.accept_keyword(keyword)) return true;
    }
    return false;
}

inline void expect_section(TextReader& text, std::string_view keyword) {
    skip_comments(text);
    text.expect_keyword("p");
    text.expect_keyword(keyword);
    skip_comments(text);
}

inline void expect_end(TextReader& text) {
    skip_comments(text);
    text.expect_end();
}

}  // namespace ela::detail::mocobench
