// The argument parser of `ela run`.
#include <memory>
#include <string>

#include "commands/run_command.hpp"
#include "common_options.hpp"
#include "ela/problems/load.hpp"

namespace ela::cli {
namespace {

struct RunArguments {
    commands::RunOptions run;
    CommonOptions common;
};

void execute_run_command(RunArguments& arguments) {
    commands::RunOptions& options = arguments.run;
    options.instance_paths = detail::flatten_instance_paths(options.instance_paths);
    options.seed = arguments.common.seed;
    options.output_path = arguments.common.output_path;
    const commands::RunCommand command(options);
    write_stdout(command.run(*load(options.instance_paths), arguments.common.make_context()));
}

}  // namespace

void add_run_subcommand(CLI::App& app) {
    const auto arguments = std::make_shared<RunArguments>();
    commands::RunOptions& options = arguments->run;
    std::string names;
    for (const std::string& name : list_algorithm_names()) names += name + ", ";
    CLI::App& parser = *app.add_subcommand("run", "Run an algorithm and write its front.");
    parser.add_option("FILE", options.instance_paths, "the instance (TSP: a file per objective)")
        ->required();
    parser.add_option("--algorithm", options.algorithm, names + "or as 'nsga2(population=50)'")
        ->required();
    parser.add_option("--budget", options.budget, "evaluations per run, such as 1e6")->required();
    parser.add_option("--repeats", options.repeats, "independent runs (default 1)");
    parser.add_option("--checkpoints", options.checkpoints,
                      "fronts per run (default 1), or evaluation counts such as 100,1000");
    parser
        .add_flag("--archive,!--no-archive", options.archive,
                  "the front of all evaluated solutions (default), or of the last population")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    parser.add_flag("--deduplicate", options.deduplicate,
                    "count distinct solutions: a repeat costs no budget");
    parser.add_option("--format", options.format, "csv (default) or moocore");
    parser.add_option("--solutions", options.solutions_path,
                      "output file for the solutions, with --format moocore");
    arguments->common.add_options(parser);
    parser.callback([arguments] { execute_run_command(*arguments); });
}

}  // namespace ela::cli
