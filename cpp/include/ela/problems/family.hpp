// The descriptor of a built-in problem family: its generator, file formats and model. `load`, the
// `generate` commands and the bindings use a family only through it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/io/text_reader.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/problem.hpp"

namespace ela {
namespace detail {

struct FileFormat {
    // Whether the text is in this format. The reader is a copy, so the caller's does not advance.
    bool (*recognise)(TextReader text);
    // Parses one instance. There are several `files` only for a family with a file per objective.
    InstanceData (*read)(const std::vector<TextReader>& files);
    // Whether it is tried only after all other formats, because their files can match it too.
    bool is_fallback = false;
};

}  // namespace detail

// A parameter of a family's generator.
struct GeneratorOption {
    std::string name;
    std::string help;
    ParameterValue default_value;  // also determines the type, even if the option is required
    bool required = false;
    // The open interval to which n and m confine the value; null if they do not affect it.
    detail::OpenInterval (*compute_interval)(double n, double m) = nullptr;
};

struct ProblemFamily {
    std::string name;
    std::string summary;  // one line for `--help`
    std::vector<GeneratorOption> options;
    // Draws a random instance. `parameters` has a value for every option.
    InstanceData (*generate)(const Parameters& parameters, std::uint64_t seed, const Context&);
    // Validates `data`, which may come from a user, and builds its problem.
    std::shared_ptr<Problem> (*build)(const InstanceData& data);
    std::vector<detail::FileFormat> formats;
    // Returns the content of one file, in one of the `formats`. It reads back as the same problem.
    std::string (*format_file)(const InstanceData& data, std::size_t file_index, const Context&);
    bool file_per_objective = false;
};

namespace detail {

// Prepends n and m, which every generator requires.
inline std::vector<GeneratorOption> add_size_options(std::vector<GeneratorOption> options) {
    options.insert(options.begin(), {{"n", "number of variables", std::int64_t{0}, true},
                                     {"m", "number of objectives", std::int64_t{0}, true}});
    return options;
}

}  // namespace detail
}  // namespace ela
