// Loads instance files, detecting their format from their content.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/io/files.hpp"
#include "ela/io/text_reader.hpp"
#include "ela/problems/families.hpp"

namespace ela {
namespace detail {

// Returns the content of the file at `path`, or nullopt if the engine is to read that file. The
// Python package supplies decompressed files in this way.
using ContentReader = std::function<std::optional<std::string>(const std::string& path)>;

// Both pointers are null for an unknown format.
struct DetectedFormat {
    const ProblemFamily* family = nullptr;
    const FileFormat* format = nullptr;
};

inline DetectedFormat detect_format(const TextReader& text) {
    for (const bool is_fallback : {false, true}) {
        for (const ProblemFamily& family : get_problem_families()) {
            for (const FileFormat& format : family.formats) {
                if (format.is_fallback == is_fallback && format.recognise(text))
                    return {&family, &format};
            }
        }
    }
    return {};
}

// Returns the family that recognises the first 64 KiB of the file, or null.
inline const ProblemFamily* detect_file_family(const std::string& path,
                                               const ContentReader& read_content = {}) {
    constexpr std::size_t byte_count = 1 << 16;
    const std::optional<std::string> content = read_content ? read_content(path) : std::nullopt;
    const std::string prefix =
        content ? replace_nbsp(content->substr(0, byte_count)) : read_file_prefix(path, byte_count);
    return detect_format(TextReader(prefix, path)).family;
}

// Whether the file is in a format with a file per objective. Only a regular file is inspected,
// because a pipe can be read only once.
inline bool is_single_objective_file(const std::string& path, const ContentReader& read_content) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) return false;
    const ProblemFamily* family = detect_file_family(path, read_content);
    return family != nullptr && family->file_per_objective;
}

// Parses one instance. Only a format with a file per objective accepts several `files`.
inline Instance read_instance(const std::vector<TextReader>& files) {
    if (files.empty()) throw_input_error("expected an instance file, got none");
    DetectedFormat first;
    for (TextReader text : files) {
        const auto [family, format] = detect_format(text);
        if (first.family == nullptr) first = {family, format};
        if (text.is_at_end()) throw_input_error(text.get_name(), ": is empty");
        if (family == nullptr) {
            std::string family_names;
            for (const ProblemFamily& registered : get_problem_families())
                family_names += (family_names.empty() ? "" : ", ") + registered.name;
            throw_input_error(text.get_name(), ": not a known instance format (", family_names,
                              "): found no header");
        }
        if (files.size() > 1 && (!family->file_per_objective || family != first.family)) {
            throw_input_error(text.get_name(), ": is a complete ", family->name,
                              " instance; only TSPLIB files combine, one per objective");
        }
    }
    InstanceData data = first.format->read(files);
    try {
        return {*first.family, std::move(data)};
    } catch (const InputError& error) {
        throw_input_error(files[0].get_name(), ": ", error.what());
    }
}

inline Instance load_instance(const std::vector<std::string>& paths, const Context& context = {},
                              const ContentReader& read_content = {}) {
    std::vector<std::string> contents(paths.size());
    std::vector<TextReader> files;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        std::optional<std::string> content = read_content ? read_content(paths[i]) : std::nullopt;
        if (content) require_plain_text(*content, paths[i]);
        contents[i] = content ? replace_nbsp(std::move(*content)) : read_file(paths[i]);
        files.emplace_back(contents[i], paths[i], context);
    }
    return read_instance(files);
}

// Returns the paths of each instance that a command's `arguments` name. An argument is one
// instance, with commas between its paths unless a file has exactly that name. If all arguments are
// single TSPLIB files, they form one instance.
inline std::vector<std::vector<std::string>> group_instance_paths(
    const std::vector<std::string>& arguments, const ContentReader& read_content = {}) {
    const auto is_single_objective = [&](const std::string& path) {
        return is_single_objective_file(path, read_content);
    };
    if (arguments.size() > 1 &&
        std::all_of(arguments.begin(), arguments.end(), is_single_objective))
        return {arguments};
    std::vector<std::vector<std::string>> groups;
    groups.reserve(arguments.size());
    for (const std::string& argument : arguments) groups.push_back(split_paths(argument));
    return groups;
}

// Returns all paths in `arguments`, split at commas, for a command that takes one instance.
inline std::vector<std::string> flatten_instance_paths(const std::vector<std::string>& arguments) {
    std::vector<std::string> paths;
    for (const std::string& argument : arguments) {
        for (std::string& path : split_paths(argument)) paths.push_back(std::move(path));
    }
    return paths;
}

}  // namespace detail

// Loads one instance. `paths` is a single file, or one TSPLIB file per objective; `context` is
// polled for interrupts. An invalid file throws InputError with its name and line.
inline std::shared_ptr<Problem> load(const std::vector<std::string>& paths,
                                     const Context& context = {}) {
    return detail::load_instance(paths, context).problem;
}

}  // namespace ela
