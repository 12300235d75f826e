// The logic that `ela generate` and `pyela generate` share.
#pragma once

#include <string>
#include <vector>

#include "commands/output_paths.hpp"
#include "ela/problems/load.hpp"

namespace ela::commands {

// Throws unless each file in `out_option`, the value of --out, is writable and is either new or an
// instance of `family`. A family with one file per objective takes comma-separated paths.
inline void validate_instance_output_paths(const ProblemFamily& family,
                                           const std::string& out_option) {
    if (out_option.empty()) return;
    const auto has_same_family = [&](const std::string& path) {
        return detail::detect_file_family(path) == &family;
    };
    const std::vector<std::string> paths =
        family.file_per_objective ? detail::split_paths(out_option) : std::vector{out_option};
    for (const std::string& path : paths) require_replaceable(path, has_same_family);
}

}  // namespace ela::commands
