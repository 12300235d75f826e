// The argument parser of `ela generate FAMILY`, with one subcommand per problem family.
#include <algorithm>
#include <memory>
#include <string>
#include <variant>

#include "commands/generate_command.hpp"
#include "common_options.hpp"

namespace ela::cli {
namespace {

struct GenerateArguments {
    Parameters parameters;  // only those on the command line
    CommonOptions common;
};

// Adds an option of the type of option.default_value, whose value is appended to `parameters`.
void add_generator_option(CLI::App& parser, const GeneratorOption& option, Parameters& parameters) {
    std::string flag = "--" + option.name;
    std::replace(flag.begin(), flag.end(), '_', '-');
    const auto add_typed_option = [&](const auto& default_value) {
        using Type = std::decay_t<decltype(default_value)>;
        std::string help = option.help;
        if (!option.required) help += detail::concat_to_string(" (default ", default_value, ")");
        const auto store = [&](const Type& value) { parameters.add(option.name, value); };
        CLI::Option* added = nullptr;
        if constexpr (std::is_floating_point_v<Type>) {
            added = add_real_option(parser, flag, store, help);
        } else {
            added = parser.add_option_function<Type>(flag, store, help);
        }
        added->required(option.required);
        if constexpr (std::is_integral_v<Type>) added->transform(make_unsigned_transform());
    };
    std::visit(add_typed_option, option.default_value);
}

void execute_generate_command(const ProblemFamily& family, const GenerateArguments& arguments) {
    const CommonOptions& common = arguments.common;
    commands::validate_instance_output_paths(family, common.output_path);
    const Instance instance =
        generate(family, arguments.parameters, common.seed, common.make_context());
    write_stdout(instance.save_or_format(common.output_path));
}

}  // namespace

void add_generate_subcommand(CLI::App& app) {
    CLI::App& parser =
        *app.add_subcommand("generate", "Generate a random instance and write its file.");
    parser.require_subcommand(1);
    for (const ProblemFamily& family : detail::get_problem_families()) {
        const auto arguments = std::make_shared<GenerateArguments>();
        CLI::App& family_parser = *parser.add_subcommand(family.name, family.summary);
        for (const GeneratorOption& option : family.options)
            add_generator_option(family_parser, option, arguments->parameters);
        arguments->common.add_options(family_parser);
        family_parser.callback(
            [arguments, &family] { execute_generate_command(family, *arguments); });
    }
}

}  // namespace ela::cli
