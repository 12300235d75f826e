// The logic of `ela features` and `pyela features`. Both set the fields of FeaturesCommand from
// their parsed options and print its result, so their output is identical.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "commands/output_paths.hpp"
#include "commands/text_table.hpp"
#include "ela/features/features.hpp"
#include "ela/features/walks/walk_table.hpp"
#include "ela/io/format_number.hpp"

namespace ela::commands {

// An instance that is loaded only when it is measured, so that few are in memory at once.
struct InstanceSource {
    std::vector<std::string> paths;
    std::function<std::shared_ptr<Problem>()> load_problem;
    bool is_thread_safe = true;

    [[nodiscard]] std::string format_name() const {
        std::string name;
        for (const std::string& path : paths) name += (name.empty() ? "" : ",") + path;
        return name;
    }
};

struct FeaturesCommand {
    struct Output {
        std::string text;                // for standard output
        std::vector<std::string> notes;  // for standard error
    };

    // The options of the same names.
    bool enumerate = false;
    bool random_walk = false;
    std::optional<std::size_t> length;
    std::optional<std::size_t> walks;
    std::optional<std::size_t> evaluations;
    std::optional<std::size_t> adaptive_walks;
    std::optional<double> share;
    std::optional<std::size_t> neighbours;
    std::vector<std::string> measures;
    bool standard_errors = false;
    std::uint64_t seed = 0;

    bool lists_points = false;                 // --points: the steps of a walk instead of features
    bool lists_catalogue = false;              // --list
    std::string output_path;                   // --out; empty for standard output
    std::vector<std::string> objective_names;  // for --points; empty for f1, f2, …
    bool is_terminal = false;                  // aligned columns and rounded numbers instead of CSV

    // If output_path is set, writes the text there and returns only the notes.
    [[nodiscard]] Output run(const std::vector<InstanceSource>& sources,
                             const Context& context) const {
        if (sources.empty() && !lists_catalogue)
            detail::throw_input_error("give an instance file, or --list for the catalogue");
        std::vector<std::string> input_paths;
        for (const InstanceSource& source : sources)
            input_paths.insert(input_paths.end(), source.paths.begin(), source.paths.end());
        validate_output_paths(std::move(input_paths), {output_path}, is_result_file);
        Output output = lists_catalogue ? format_catalogue()
                        : lists_points  ? format_walk(sources, context)
                                        : format_features(sources, context);
        if (output_path.empty()) return output;
        detail::AtomicFileWriter writer;
        writer.write(output_path, std::exchange(output.text, {}));
        writer.commit();
        return output;
    }

private:
    struct Measurement {
        std::size_t n = 0;
        std::size_t m = 0;
        FeatureSet features;
    };

    [[nodiscard]] std::vector<Sampling> build_samplings() const {
        std::vector<Sampling> samplings;
        if (enumerate) samplings.push_back(Sampling::enumeration());
        // A random walk is the default, and is added if no other walk would use these options.
        const bool has_walk_options = share || neighbours || standard_errors;
        if (random_walk || length || walks || evaluations ||
            (!adaptive_walks && (has_walk_options || !enumerate))) {
            Sampling& walk = samplings.emplace_back();
            walk.length = length;
            walk.walks = walks.value_or(1);
            walk.evaluations = evaluations;
        }
        if (adaptive_walks) samplings.push_back(Sampling::adaptive_walk(*adaptive_walks));
        for (Sampling& sampling : samplings) {
            sampling.share = share;
            sampling.neighbours = neighbours;
            sampling.standard_errors = standard_errors;
            sampling.validate();
        }
        // A name goes to each sampling that has a matching column. If none has, it goes to the last
        // sampling, which later reports the error.
        for (const std::string& name : measures) {
            bool is_assigned = false;
            for (Sampling& sampling : samplings) {
                if (detail::has_matching_column(sampling.kind, name) ||
                    (!is_assigned && &sampling == &samplings.back())) {
                    sampling.measures.push_back(name);
                    is_assigned = true;
                }
            }
        }
        return samplings;
    }

    [[nodiscard]] std::string format_cell(double value) const {
        if (std::isnan(value)) return is_terminal ? "NaN" : "";
        const bool is_integer = value == std::floor(value) && std::abs(value) < 1e15;
        if (is_integer || !is_terminal) return detail::format_number(value);
        std::array<char, 32> digits{};
        return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                             std::chars_format::general, 6)
                                   .ptr};
    }

    // Loads the problem and returns measure(problem), whose errors get the instance's name.
    template <class Measure>
    static auto measure_instance(const InstanceSource& source, const Measure& measure) {
        const std::shared_ptr<Problem> problem = source.load_problem();
        try {
            return measure(*problem);
        } catch (const InputError& error) {
            detail::throw_input_error(source.format_name(), ": ", error.what());
        }
    }

    [[nodiscard]] Output format_catalogue() const {
        auto [header, rows] = detail::build_catalogue();
        const TextTable table{std::move(header), std::move(rows)};
        return {is_terminal ? table.format_aligned() : table.format_csv(), {}};
    }

    [[nodiscard]] Output format_walk(const std::vector<InstanceSource>& sources,
                                     const Context& context) const {
        const std::vector<Sampling> samplings = build_samplings();
        if (sources.size() != 1 || samplings.size() != 1 || enumerate)
            detail::throw_input_error("--points takes one instance and one kind of walk");
        if (standard_errors)
            detail::throw_input_error("--standard-errors applies to features, not to --points");
        const detail::WalkTable walk = measure_instance(sources[0], [&](const Problem& problem) {
            return detail::compute_walk_table(problem, samplings[0], seed, objective_names,
                                              context);
        });
        // Only alignment needs all rows at once; CSV rows are appended one by one.
        TextTable table{walk.names, {}};
        for (std::string& name : table.header) name = is_terminal ? name : escape_formula(name);
        Output output{is_terminal ? "" : table.format_csv(), walk.notes};
        for (auto value = walk.values.begin(); value != walk.values.end();) {
            TextTable::Row row(walk.names.size());
            for (std::string& cell : row) cell = format_cell(*value++);
            if (is_terminal) {
                table.rows.push_back(std::move(row));
            } else {
                append_csv_row(output.text, row);
            }
            context.check_interrupt();
        }
        if (is_terminal) output.text = table.format_aligned();
        return output;
    }

    [[nodiscard]] Output format_features(const std::vector<InstanceSource>& sources,
                                         const Context& context) const {
        const std::vector<Sampling> samplings = build_samplings();
        std::vector<Measurement> measurements(sources.size());
        const bool is_thread_safe = std::all_of(sources.begin(), sources.end(),
                                                [](auto& source) { return source.is_thread_safe; });
        detail::parallel_for_outer_or_inner(
            context, sources.size(), is_thread_safe,
            [&](std::size_t i, std::size_t /*thread*/, const Context& inner_context) {
                measurements[i] = measure_instance(sources[i], [&](const Problem& problem) {
                    return Measurement{problem.n(), problem.m(),
                                       features(problem, samplings, seed, inner_context)};
                });
                measurements[i].features.front = {};
            });

        Output output;
        for (std::size_t i = 0; i < sources.size(); ++i) {
            for (const std::string& note : measurements[i].features.notes)
                output.notes.push_back(sources[i].format_name() + ": " + note);
        }
        const TextTable table =
            tabulate_features(sources, measurements, !is_terminal && !output.notes.empty());
        output.text = is_terminal ? format_transposed_blocks(table) : table.format_csv();
        return output;
    }

    // Prints one line per feature, for three instances at a time.
    static std::string format_transposed_blocks(const TextTable& table) {
        constexpr std::size_t block_size = 3;
        const TextTable::Row* rows = table.rows.data();
        std::string text;
        for (std::size_t first = 0; first < table.rows.size(); first += block_size) {
            const std::size_t end = std::min(first + block_size, table.rows.size());
            const TextTable block{table.header, {rows + first, rows + end}};
            text += (first > 0 ? "\n" : "") + block.to_transposed().format_aligned();
        }
        return text;
    }

    // The longest list of names, followed by the names that it lacks. Instances differ in their
    // features by their number of objectives and by their constraints.
    static std::vector<std::string> merge_names(const std::vector<Measurement>& measurements) {
        const auto has_fewer_names = [](const Measurement& a, const Measurement& b) {
            return a.features.names.size() < b.features.names.size();
        };
        std::vector<std::string> names =
            std::max_element(measurements.begin(), measurements.end(), has_fewer_names)
                ->features.names;
        std::unordered_set<std::string> known_names(names.begin(), names.end());
        for (const Measurement& measurement : measurements) {
            for (const std::string& name : measurement.features.names) {
                if (known_names.insert(name).second) names.push_back(name);
            }
        }
        return names;
    }

    // Returns a table with one row per instance.
    [[nodiscard]] TextTable tabulate_features(const std::vector<InstanceSource>& sources,
                                              const std::vector<Measurement>& measurements,
                                              bool has_notes_column) const {
        const std::vector<std::string> names = merge_names(measurements);
        std::unordered_map<std::string, std::size_t> column_by_name;
        for (const std::string& name : names) column_by_name.emplace(name, column_by_name.size());
        TextTable table{{"instance", "n", "m", "evaluations"}, {}};
        table.header.insert(table.header.end(), names.begin(), names.end());
        if (has_notes_column) table.header.emplace_back("notes");
        for (std::size_t i = 0; i < sources.size(); ++i) {
            const FeatureSet& result = measurements[i].features;
            const std::string instance_name = sources[i].format_name();
            TextTable::Row row{is_terminal ? instance_name : escape_formula(instance_name),
                               std::to_string(measurements[i].n), std::to_string(measurements[i].m),
                               std::to_string(result.evaluations)};
            std::vector<double> values(names.size(), detail::not_a_number);
            for (std::size_t k = 0; k < result.names.size(); ++k)
                values[column_by_name.at(result.names[k])] = result.values[k];
            for (const double value : values) row.push_back(format_cell(value));
            if (has_notes_column) row.emplace_back();
            for (std::size_t k = 0; has_notes_column && k < result.notes.size(); ++k)
                row.back() += (k > 0 ? "; " : "") + result.notes[k];
            table.rows.push_back(std::move(row));
        }
        return table;
    }
};

}  // namespace ela::commands
