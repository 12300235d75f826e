// Validates a command's output paths before it starts, so that it neither overwrites an input file
// nor fails to save a finished computation.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/io/files.hpp"

namespace ela::commands {

// Whether the existing file at `path` is an earlier output, which the command may replace.
using OutputPredicate = std::function<bool(const std::string& path)>;

// Whether the file starts with a header that the `features` or the `run` command writes.
inline bool is_result_file(const std::string& path) {
    static constexpr std::array<std::string_view, 5> headers{
        "instance,n,m,evaluations,", "walk,step,", "name,meaning,family,source,",
        "run,evaluations,f1,", "# run 0, "};
    const std::string prefix = detail::read_file_prefix(path, 64);
    return std::any_of(headers.begin(), headers.end(),
                       [&](std::string_view header) { return prefix.rfind(header, 0) == 0; });
}

// Also accepts the output of `solve`. A command that reads tables must not use it, because the
// first column of an input table can be f1 too.
inline bool is_result_or_front_file(const std::string& path) {
    return is_result_file(path) || detail::read_file_prefix(path, 3) == "f1,";
}

// Whether the file could be an instance or a table: it is large, binary, or has several lines.
inline bool can_be_input_file(const std::string& path) {
    constexpr std::size_t max_bytes = 4096;
    const std::string prefix = detail::read_file_prefix(path, max_bytes);
    return prefix.size() == max_bytes || prefix.find('\0') != std::string::npos ||
           prefix.find_first_of("\r\n") < prefix.find_last_not_of("\r\n") + 1;
}

// Throws if `path` has the suffix of a binary format, cannot be written, or holds data that is not
// an earlier output. The shell expands `--out *.dat` so that the first instance is the output path
// and not an input.
inline void require_replaceable(const std::string& path, const OutputPredicate& is_earlier_output) {
    detail::require_plain_text_suffix(path);
    std::error_code ignored;
    // Opening and closing a FIFO would send end-of-file to its reader.
    if (std::filesystem::is_fifo(path, ignored)) return;
    detail::AtomicFileWriter().write(path, "");  // never committed
    if (std::filesystem::is_regular_file(path, ignored) && can_be_input_file(path) &&
        !is_earlier_output(path)) {
        detail::throw_input_error(
            path, ": would overwrite a file that is not an earlier output of this command; ",
            "remove it or choose another path");
    }
}

// Throws if an output is not replaceable, or is the same file as an input or another output. Empty
// output paths are ignored.
inline void validate_output_paths(std::vector<std::string> input_paths,
                                  const std::vector<std::string>& output_paths,
                                  const OutputPredicate& is_earlier_output) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const auto resolve_path = [&](const std::string& path) {
        return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    };
    std::vector<std::string> used_paths = std::move(input_paths);
    for (const std::string& path : output_paths) {
        if (path.empty()) continue;
        if (!fs::is_other(path, ignored)) {  // devices and FIFOs can be shared
            const fs::path target = resolve_path(path);
            if (fs::is_directory(path, ignored))
                detail::throw_input_error(path, ": is a directory, expected a file");
            if (!target.empty() && !fs::is_directory(target.parent_path(), ignored))
                detail::throw_input_error(path, ": its directory does not exist");
            for (const std::string& other : used_paths) {
                if (target == resolve_path(other) || fs::equivalent(path, other, ignored))
                    detail::throw_input_error(path,
                                              ": would overwrite another file of this command");
            }
            used_paths.push_back(path);
        }
        require_replaceable(path, is_earlier_output);
    }
}

}  // namespace ela::commands
