// The options and the output function that all subcommands of `ela` share.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iostream>
#include <optional>
#include <string>

#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/io/parse_double.hpp"

namespace ela::cli {

// Each is defined in the file of its subcommand.
void add_features_subcommand(CLI::App& app);
void add_generate_subcommand(CLI::App& app);
void add_run_subcommand(CLI::App& app);

// Rewrites a non-negative integer as decimal digits. It accepts 1e4, and reads 010 as ten where
// CLI11 would read octal. A CLI11 transform returns an error message, or "" on success.
inline CLI::Validator make_unsigned_transform() {
    const auto transform = [](std::string& text) -> std::string {
        const char* end = text.data() + text.size();
        std::uint64_t integer = 0;
        const auto parsed = std::from_chars(text.data(), end, integer);
        if (parsed.ec != std::errc() || parsed.ptr != end) {
            const double real = detail::parse_double(text).value_or(-1);
            if (!(real >= 0 && real <= 0x1p53) || real != std::floor(real))
                return "expected a non-negative integer, got '" + text + "'";
            integer = static_cast<std::uint64_t>(real);
        }
        text = std::to_string(integer);
        return {};
    };
    return {transform, ""};
}

// The same for --jobs, which may be negative but not 0.
inline CLI::Validator make_jobs_transform() {
    const auto transform = [](std::string& text) -> std::string {
        const std::string sign = text.rfind('-', 0) == 0 ? "-" : "";
        std::string magnitude = text.substr(sign.size());
        if (!make_unsigned_transform()(magnitude).empty())
            return "expected an integer, got '" + text + "'";
        text = sign + magnitude;
        return magnitude == "0" ? "must not be 0; -1 means all cores" : "";
    };
    return {transform, ""};
}

// Adds an option that passes a real number to `store`. CLI11's own conversion drops commas, so it
// would read 0,1 as 1, and an empty text as 0.
inline CLI::Option* add_real_option(CLI::App& parser, const std::string& flag,
                                    const std::function<void(double)>& store,
                                    const std::string& help) {
    const auto parse = [flag, store](const std::string& text) {
        const std::optional<double> value = detail::parse_finite_number(text);
        if (!value) {
            detail::throw_input_error(flag, ": expected a finite number such as 0.5, got '", text,
                                      "'");
        }
        store(*value);
    };
    return parser.add_option_function<std::string>(flag, parse, help)->type_name("FLOAT");
}

struct CommonOptions {
    std::uint64_t seed = 0;
    int jobs = -1;
    std::string output_path;

    void add_options(CLI::App& parser) {
        parser.add_option("--seed", seed, "random seed (default 0)")
            ->transform(make_unsigned_transform());
        parser.add_option("--jobs", jobs, "cores; -1 is all (default), -2 all but one")
            ->transform(make_jobs_transform());
        parser.add_option("--out", output_path, "output file (default: standard output)");
    }

    [[nodiscard]] Context make_context() const {
        const int core_count = static_cast<int>(detail::get_default_thread_count());
        return Context(
            static_cast<std::size_t>(jobs > 0 ? jobs : std::max(1, core_count + 1 + jobs)));
    }
};

// Throws if standard output cannot be written.
inline void write_stdout(const std::string& text) {
    if (!(std::cout << text << std::flush))
        detail::throw_input_error("output: ", std::strerror(errno));
}

}  // namespace ela::cli
