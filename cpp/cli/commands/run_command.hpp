// The logic of `ela run` and `pyela run`. Both pass their options here unparsed and print the
// result, so their output and their error messages are identical.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "commands/front_csv.hpp"
#include "commands/output_paths.hpp"
#include "ela/algorithms/algorithm.hpp"

namespace ela::commands {

struct RunOptions {
    std::string algorithm;
    std::string budget;
    std::string repeats = "1";
    std::string checkpoints = "1";  // their number, or comma-separated evaluation counts
    std::string format = "csv";     // or "moocore"
    bool archive = true;
    std::vector<std::string> instance_paths;
    std::string output_path;     // empty for standard output
    std::string solutions_path;  // optional, since the moocore format holds only objectives
    std::uint64_t seed = 0;
    bool deduplicate = false;
    // Both are empty unless the instance is a table.
    std::vector<std::string> columns;  // the names of the objectives, then of the variables
    ValueLabels labels;
};

class RunCommand {
public:
    // Validates the options and the output paths, before any instance is loaded.
    explicit RunCommand(const RunOptions& options)
        : algorithm_(options.algorithm),
          run_count_(parse_count("repeats", options.repeats, detail::max_runs)),
          is_csv_(detail::find_choice_index("format", options.format, {"csv", "moocore"}) == 0),
          has_solutions_file_(!options.solutions_path.empty()),
          options_(options) {
        if (is_csv_ && has_solutions_file_) {
            detail::throw_input_error(
                "--solutions requires --format moocore; CSV output already contains the solutions");
        }
        plan_ = {parse_checkpoints(options), options.archive, true, options.seed,
                 options.deduplicate};
        detail::validate_run_count(run_count_, plan_);
        validate_output_paths(options.instance_paths, {options.output_path, options.solutions_path},
                              [this](const std::string& path) { return is_earlier_output(path); });
    }

    [[nodiscard]] const std::string& get_label() const { return algorithm_.label(); }
    [[nodiscard]] const Plan& get_plan() const { return plan_; }
    [[nodiscard]] std::uint64_t get_run_count() const { return run_count_; }

    // Executes the runs, writes the output files, and returns the text for standard output.
    [[nodiscard]] std::string run(const Problem& problem, const Context& context) const {
        const detail::Solver solver = algorithm_.make_solver(problem, context);
        return write_runs(problem, context, [&](std::size_t run_number) {
            const std::uint64_t seed =
                detail::derive_run_seed(plan_.seed, algorithm_.label(), run_number);
            return detail::execute_run(problem, solver, plan_, seed, context);
        });
    }

    // As `run`, with get_history(run_number) in place of each run. Threads may share the calls.
    template <class GetHistory>
    [[nodiscard]] std::string write_runs(const Problem& problem, const Context& context,
                                         const GetHistory& get_history) const {
        std::vector<OutputTexts> run_texts(run_count_);
        const auto run_and_format = [&](std::size_t run_number, std::size_t /*thread*/) {
            const History history = get_history(run_number);
            history.for_each_front([&](std::size_t checkpoint, const auto& rows, bool) {
                append_front(run_texts[run_number], history.solutions(problem, rows), run_number,
                             plan_.checkpoints[checkpoint], context);
            });
        };
        detail::parallel_for(detail::get_evaluation_context(problem, context), run_count_,
                             run_and_format);

        OutputTexts output;
        if (is_csv_) {
            output.fronts = format_header(options_.columns.empty()
                                              ? list_front_columns(problem.m(), problem.n())
                                              : options_.columns);
        }
        for (OutputTexts& texts : run_texts) {
            output.fronts += std::exchange(texts.fronts, {});
            output.solutions += std::exchange(texts.solutions, {});
        }
        detail::AtomicFileWriter writer;
        if (!options_.output_path.empty())
            writer.write(options_.output_path, std::exchange(output.fronts, {}));
        if (has_solutions_file_) writer.write(options_.solutions_path, output.solutions);
        writer.commit();
        return std::move(output.fronts);
    }

private:
    struct OutputTexts {
        std::string fronts;     // for output_path
        std::string solutions;  // for solutions_path
    };

    static std::string format_header(const std::vector<std::string>& columns) {
        std::string header = "run,evaluations,";
        append_csv_row(header, columns);
        return header;
    }

    [[nodiscard]] bool is_earlier_output(const std::string& path) const {
        if (options_.columns.empty()) return is_result_or_front_file(path);
        const std::string header = format_header(options_.columns);
        return is_result_file(path) || detail::read_file_prefix(path, header.size()) == header;
    }

    // Parses an integer from 1 to `max_value`, such as "1000" or "1e6".
    static std::uint64_t parse_count(const char* name, std::string_view text,
                                     std::uint64_t max_value) {
        const auto parameter =
            detail::AlgorithmParameter::make_integer(name, 1, 1, static_cast<double>(max_value));
        return static_cast<std::uint64_t>(parameter.parse_value(detail::trim_whitespace(text)));
    }

    static std::vector<std::uint64_t> parse_checkpoints(const RunOptions& options) {
        const std::uint64_t budget = parse_count("budget", options.budget, detail::max_budget);
        if (options.checkpoints.find(',') == std::string::npos) {
            return make_even_checkpoints(
                budget, parse_count("checkpoints", options.checkpoints, detail::max_checkpoints));
        }
        std::vector<std::uint64_t> counts;
        for (const std::string_view text : detail::split_at_commas(options.checkpoints))
            counts.push_back(parse_count("a checkpoint", text, budget));
        return make_checkpoints(budget, counts);
    }

    void append_front(OutputTexts& texts, const SolutionSet& front, std::uint64_t run_number,
                      std::uint64_t evaluation_count, const Context& context) const {
        if (!is_csv_) {
            const std::string title = detail::concat_to_string("# run ", run_number, ", ",
                                                               evaluation_count, " evaluations\n");
            texts.fronts += title;
            if (has_solutions_file_) texts.solutions += title;
        }
        const std::array<std::uint64_t, 2> keys{run_number, evaluation_count};
        // A number takes at least a digit and a separator.
        const std::size_t min_row_bytes =
            2 * (front.m + (is_csv_ || has_solutions_file_ ? front.n : 0));
        for (std::size_t row = 0; row < front.size(); ++row) {
            if (row % 1024 == 0) context.check_interrupt();
            validate_output_size(texts, (front.size() - row) * min_row_bytes);
            const double* objectives = &front.objectives[row * front.m];
            const Value* codes = &front.solutions[row * front.n];
            if (is_csv_) {
                append_numbers(texts.fronts, keys.data(), keys.size(), ',', ',');
                append_front_row(texts.fronts, objectives, front.m, codes, front.n,
                                 options_.labels);
            } else {
                append_numbers(texts.fronts, objectives, front.m, ' ', '\n');
                if (has_solutions_file_)
                    append_solution(texts.solutions, codes, front.n, ' ', options_.labels);
            }
        }
    }

    // Assumes that every run writes as much as this one: `texts` and `pending_bytes` more.
    void validate_output_size(const OutputTexts& texts, std::size_t pending_bytes) const {
        const std::size_t run_bytes = texts.fronts.size() + texts.solutions.size() + pending_bytes;
        if (run_bytes * run_count_ > detail::max_run_bytes) {
            detail::throw_input_error(
                "the output would exceed the limit of 4 GiB; reduce --repeats or --checkpoints");
        }
    }

    Algorithm algorithm_;
    std::uint64_t run_count_;
    bool is_csv_;
    bool has_solutions_file_;
    RunOptions options_;
    Plan plan_;
};

}  // namespace ela::commands
