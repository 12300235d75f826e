// The argument parser of `ela features`.
#include <unistd.h>

#include <memory>

#include "commands/features_command.hpp"
#include "common_options.hpp"
#include "ela/problems/load.hpp"

namespace ela::cli {
namespace {

struct FeaturesArguments {
    std::vector<std::string> files;
    commands::FeaturesCommand command;
    CommonOptions common;
};

void execute_features_command(FeaturesArguments& arguments) {
    std::vector<commands::InstanceSource> sources;
    for (const std::vector<std::string>& paths : detail::group_instance_paths(arguments.files))
        sources.push_back({paths, [paths] { return load(paths); }});
    commands::FeaturesCommand& command = arguments.command;
    command.output_path = arguments.common.output_path;
    command.seed = arguments.common.seed;
    command.is_terminal = command.output_path.empty() && isatty(STDOUT_FILENO) != 0;
    const auto output = command.run(sources, arguments.common.make_context());
    write_stdout(output.text);
    for (const std::string& note : output.notes) std::cerr << "note: " << note << '\n';
}

}  // namespace

void add_features_subcommand(CLI::App& app) {
    const auto arguments = std::make_shared<FeaturesArguments>();
    commands::FeaturesCommand& command = arguments->command;
    CLI::App& parser = *app.add_subcommand(
        "features",
        "Compute landscape features; by default from a random walk of up to 5000 evaluations.");
    const auto add_count_option = [&](const char* name, auto& count, const char* help) {
        parser.add_option(name, count, help)->transform(make_unsigned_transform());
    };
    parser.add_option("files", arguments->files,
                      "instance files; commas join the files of one instance");
    parser.add_flag("--enumerate", command.enumerate, "global features, from every solution");
    parser.add_flag("--random-walk", command.random_walk, "add a random walk to other samplings");
    add_count_option("--length", command.length, "steps of the random walk");
    add_count_option("--walks", command.walks, "number of random walks (default 1)");
    add_count_option("--evaluations", command.evaluations, "budget of the random walks");
    add_count_option("--adaptive-walks", command.adaptive_walks, "number of adaptive walks");
    add_real_option(
        parser, "--share", [&command](double share) { command.share = share; },
        "fraction of each neighbourhood to evaluate");
    add_count_option("--neighbours", command.neighbours, "neighbours to evaluate at each point");
    parser
        .add_option("--measures", command.measures,
                    "comma-separated measures, columns, families or sources")
        ->delimiter(',')
        ->allow_extra_args(false);
    parser.add_flag("--standard-errors", command.standard_errors,
                    "add a standard error for each walk feature");
    parser.add_flag("--points", command.lists_points, "list the walk's points and their measures");
    parser.add_flag("--list", command.lists_catalogue, "list the catalogue of features");
    arguments->common.add_options(parser);
    parser.callback([arguments] { execute_features_command(*arguments); });
}

}  // namespace ela::cli
