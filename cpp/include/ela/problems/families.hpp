// The registry of built-in problem families, and generating and saving their instances.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ela/io/files.hpp"
#include "ela/problems/family.hpp"
#include "ela/problems/knapsack/family.hpp"
#include "ela/problems/mqap/family.hpp"
#include "ela/problems/mubqp/family.hpp"
#include "ela/problems/rmnk/family.hpp"
#include "ela/problems/tsp/family.hpp"

namespace ela {
namespace detail {

// A file belongs to the first family that recognises it. Knapsack comes first because the others
// search for their header up to the first line of numbers, which Zitzler and Thiele's files do not
// have, and because a mobkp file can have as many numbers as an mQAP file without keywords.
inline const std::vector<ProblemFamily>& get_problem_families() {
    static const std::vector<ProblemFamily> families{
        make_knapsack_family(), make_rmnk_family(), make_mubqp_family(),
        make_tsp_family(),      make_mqap_family(),
    };
    return families;
}

// Returns the open interval to which n and m confine the generator's parameter `name`, or nothing
// if they do not affect it. Limits that are independent of n and m, such as rho ≤ 1, are not
// included, and n and m are not validated.
inline std::optional<OpenInterval> compute_parameter_interval(const ProblemFamily& family,
                                                              const std::string& name, double n,
                                                              double m) {
    for (const GeneratorOption& option : family.options) {
        if (option.name == name && option.compute_interval != nullptr)
            return option.compute_interval(n, m);
    }
    return std::nullopt;
}

}  // namespace detail

// Returns the family "rmnk", "mqap", "mubqp", "knapsack" or "tsp". Throws InputError for any other
// `name`.
inline const ProblemFamily& family_named(const std::string& name) {
    for (const ProblemFamily& family : detail::get_problem_families()) {
        if (family.name == name) return family;
    }
    detail::throw_input_error("unknown problem family '", name, "'");
}

// An instance of a built-in family: its arrays, and the problem that evaluates them.
struct Instance {
    const ProblemFamily* family;
    InstanceData data;
    std::shared_ptr<Problem> problem;

    // Throws InputError if `instance_data` is not valid for `problem_family`.
    Instance(const ProblemFamily& problem_family, InstanceData instance_data)
        : family(&problem_family), data(std::move(instance_data)), problem(family->build(data)) {}

    [[nodiscard]] std::size_t get_file_count() const {
        return family->file_per_objective ? problem->m() : 1;
    }

    // Returns the content of the instance's file number `file_index`.
    [[nodiscard]] std::string format_file(std::size_t file_index = 0,
                                          const Context& context = {}) const {
        return family->format_file(data, file_index, context);
    }

    // Writes the instance to `get_file_count()` paths. Existing files are replaced only after all
    // the new ones are complete.
    void save(const std::vector<std::string>& paths, const Context& context = {}) const {
        if (paths.size() != get_file_count()) {
            detail::throw_input_error(
                "this ", family->name, " instance is written to ", get_file_count(),
                get_file_count() == 1 ? " file" : " files, one per objective", "; got ",
                paths.size(), paths.size() == 1 ? " name" : " names");
        }
        for (const std::string& path : paths) detail::require_plain_text_suffix(path);
        detail::AtomicFileWriter writer;
        for (std::size_t i = 0; i < paths.size(); ++i)
            writer.write(paths[i], format_file(i, context));
        context.check_interrupt();
        writer.commit();
    }

    // Saves to `out`, the comma-separated paths of the option `--out`, and returns an empty string.
    // If `out` is empty, returns the file's content instead.
    [[nodiscard]] std::string save_or_format(const std::string& out,
                                             const Context& context = {}) const {
        if (out.empty() && get_file_count() == 1) return format_file(0, context);
        if (out.empty()) {
            detail::throw_input_error("a ", family->name,
                                      " instance has a file per objective: give --out A,B,...");
        }
        save(get_file_count() == 1 ? std::vector{out} : detail::split_paths(out), context);
        return {};
    }
};

// Draws a random instance of `family`. `parameters` holds values for `family.options`, such as
// {{{"n", std::int64_t{30}}, {"m", std::int64_t{2}}, {"rho", 0.4}}}; omitted ones take their
// defaults. The same `seed` gives the same instance for any thread count in `context`.
inline Instance generate(const ProblemFamily& family, Parameters parameters, std::uint64_t seed,
                         const Context& context = {}) {
    for (const GeneratorOption& option : family.options) {
        if (parameters.find(option.name) != nullptr) continue;
        if (option.required) detail::throw_input_error(option.name, " is required");
        parameters.add(option.name, option.default_value);
    }
    for (const auto& item : parameters.items) {
        const auto has_name = [&](const GeneratorOption& option) {
            return option.name == item.first;
        };
        if (std::none_of(family.options.begin(), family.options.end(), has_name))
            detail::throw_input_error(family.name, " has no option '", item.first, "'");
    }
    return {family, family.generate(parameters, seed, context)};
}

}  // namespace ela
