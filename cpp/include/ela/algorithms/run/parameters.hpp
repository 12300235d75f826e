// Declares the parameters of an algorithm, and parses and formats "name=value, ..." lists of them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/io/ascii.hpp"
#include "ela/io/format_number.hpp"
#include "ela/io/parse_double.hpp"

namespace ela::detail {

inline std::string_view trim_whitespace(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// Returns the trimmed items. A trailing comma adds no item.
inline std::vector<std::string_view> split_at_commas(std::string_view text) {
    std::vector<std::string_view> items;
    while (!trim_whitespace(text).empty()) {
        const std::size_t comma = std::min(text.find(','), text.size());
        items.push_back(trim_whitespace(text.substr(0, comma)));
        text.remove_prefix(std::min(comma + 1, text.size()));
    }
    return items;
}

// Returns the index of `token` in `choices`, ignoring case and the characters - _ /. If there is
// none, throws an error that calls the token an unknown `category`.
inline std::size_t find_choice_index(const std::string& category, std::string_view token,
                                     const std::vector<std::string>& choices) {
    const auto normalise = [](std::string_view text) {
        std::string normalised;
        for (const char character : text) {
            if (character != '-' && character != '_' && character != '/')
                normalised += to_lower_ascii(character);
        }
        return normalised;
    };
    std::string hint;
    for (std::size_t i = 0; i < choices.size(); ++i) {
        if (normalise(token) == normalise(choices[i])) return i;
        hint += (i > 0 ? ", " : "; choose ") + choices[i];
    }
    throw_input_error("unknown ", category, " '", token, "'",
                      choices.empty() ? "; it has none" : hint);
}

// A value of any kind is stored as a double; that of a choice is its index in `choices`.
struct AlgorithmParameter {
    enum class Kind : std::uint8_t { real, integer, choice };

    std::string name;
    Kind kind = Kind::real;
    std::optional<double> default_value;  // empty if it depends on the search space
    double min_value = 0;
    double max_value = 0;
    std::vector<std::string> choices;

    static AlgorithmParameter make_real(const std::string& name,
                                        std::optional<double> default_value, double min_value,
                                        double max_value) {
        return {name, Kind::real, default_value, min_value, max_value, {}};
    }
    static AlgorithmParameter make_integer(const std::string& name, double default_value,
                                           double min_value, double max_value) {
        return {name, Kind::integer, default_value, min_value, max_value, {}};
    }
    // The first choice is the default.
    static AlgorithmParameter make_choice(const std::string& name,
                                          std::vector<std::string> choices) {
        return {name, Kind::choice, 0, 0, 0, std::move(choices)};
    }

    [[nodiscard]] double parse_value(std::string_view text) const {
        if (kind == Kind::choice)
            return static_cast<double>(find_choice_index(name, text, choices));
        const std::optional<double> value = parse_double(text);
        if (!value || (kind == Kind::integer && *value != std::floor(*value))) {
            throw_input_error(name, " must be ", kind == Kind::integer ? "an integer" : "a number",
                              ", got '", text, "'");
        }
        if (!(*value >= min_value && *value <= max_value)) {
            throw_input_error(name, " must be between ", format_value(min_value), " and ",
                              format_value(max_value), ", got ", text);
        }
        return *value + 0;  // turns −0 into 0
    }

    [[nodiscard]] std::string format_value(double value) const {
        if (kind == Kind::choice) return choices[static_cast<std::size_t>(value)];
        return kind == Kind::integer ? std::to_string(std::llround(value)) : format_number(value);
    }
};

// The value of each parameter of one algorithm.
class AlgorithmSettings {
public:
    // `arguments` has the form "population=50, crossover=0.8". Omitted parameters get defaults.
    AlgorithmSettings(const std::string& algorithm_name, std::vector<AlgorithmParameter> parameters,
                      std::string_view arguments)
        : parameters_(std::move(parameters)), explicit_values_(parameters_.size()) {
        for (const AlgorithmParameter& parameter : parameters_) names_.push_back(parameter.name);
        for (const std::string_view argument : split_at_commas(arguments)) {
            const std::size_t equals = argument.find('=');
            if (equals == std::string_view::npos)
                throw_input_error(algorithm_name, ": expected name=value, got '", argument, "'");
            const std::size_t i = find_choice_index(
                algorithm_name + " parameter", trim_whitespace(argument.substr(0, equals)), names_);
            if (explicit_values_[i])
                throw_input_error(algorithm_name, ": ", names_[i], " is given twice");
            explicit_values_[i] =
                parameters_[i].parse_value(trim_whitespace(argument.substr(equals + 1)));
        }
    }

    // Empty if the parameter was omitted and has no fixed default.
    [[nodiscard]] std::optional<double> find_value(std::string_view name) const {
        const std::size_t i = find_choice_index("parameter", name, names_);
        return explicit_values_[i] ? explicit_values_[i] : parameters_[i].default_value;
    }
    [[nodiscard]] double get_real(std::string_view name) const {
        return find_value(name).value_or(0);
    }
    // For a choice, returns its index.
    [[nodiscard]] std::size_t get_integer(std::string_view name) const {
        return static_cast<std::size_t>(get_real(name));
    }

    // Returns "(name=value, ...)" for the values that differ from their defaults, or "" if none do.
    [[nodiscard]] std::string format_arguments() const {
        std::string text;
        for (std::size_t i = 0; i < parameters_.size(); ++i) {
            const std::optional<double>& value = explicit_values_[i];
            if (!value || value == parameters_[i].default_value) continue;
            text +=
                (text.empty() ? "(" : ", ") + names_[i] + "=" + parameters_[i].format_value(*value);
        }
        return text.empty() ? text : text + ")";
    }

private:
    std::vector<AlgorithmParameter> parameters_;
    std::vector<std::optional<double>> explicit_values_;
    std::vector<std::string> names_;
};

}  // namespace ela::detail
