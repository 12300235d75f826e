// The entry point of `ela`. Any error prints one line to standard error and gives exit status 2.
#include <exception>
#include <iostream>
#include <new>
#include <sstream>
#include <string>
#include <vector>

#include "common_options.hpp"

namespace {

// Throws if `parser`, or a subcommand of it, lacks the subcommand that it requires. CLI11's message
// names neither the choices nor a misspelt one.
void validate_subcommands(const CLI::App& parser) {
    if (parser.get_require_subcommand_min() == 0) return;
    if (!parser.get_subcommands().empty())
        return validate_subcommands(*parser.get_subcommands()[0]);
    std::string names;
    for (const CLI::App* subcommand : parser.get_subcommands(nullptr))
        names += (names.empty() ? "" : ", ") + subcommand->get_name();
    const std::vector<std::string> unparsed = parser.remaining();
    ela::detail::throw_input_error("expected a subcommand (", names, ")",
                                   unparsed.empty() ? "" : ", got '" + unparsed[0] + "'");
}

}  // namespace

int main(int argc, char** argv) {
    CLI::App app("Landscape analysis for multi-objective combinatorial problems.", "ela");
    try {
        app.set_version_flag("--version", ELA_VERSION);
        app.require_subcommand(1);
        ela::cli::add_generate_subcommand(app);
        ela::cli::add_run_subcommand(app);
        ela::cli::add_features_subcommand(app);
        try {
            app.parse(argc, argv);               // also executes the subcommand
        } catch (const CLI::Success& request) {  // --help or --version
            std::ostringstream text;
            app.exit(request, text);
            ela::cli::write_stdout(text.str());
        } catch (const CLI::RequiredError&) {
            validate_subcommands(app);
            throw;
        }
        return 0;
    } catch (const std::bad_alloc&) {
        std::cerr << "error: out of memory\n";
    } catch (const std::exception& error) {
        std::cerr << "error: " << error.what() << '\n';
    }
    return 2;
}
