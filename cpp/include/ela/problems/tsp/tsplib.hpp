// Parses one TSPLIB file: lines of `KEYWORD: value`, and sections of coordinates or edge weights.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ela/io/ascii.hpp"
#include "ela/io/text_reader.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/read_term.hpp"
#include "ela/problems/tsp/edge_lengths.hpp"
#include "ela/problems/tsp/geo_distance.hpp"
#include "ela/problems/tsp/tsplib_metric.hpp"

namespace ela::detail {

class TsplibFile {
public:
    static bool has_header(TextReader text) {
        text.ignore_punctuation();
        return TextReader(text).find_keyword_line("DIMENSION") ||
               text.find_keyword_line("EDGE_WEIGHT_TYPE");
    }

    // Parses all of `source`; throws InputError if it is invalid.
    explicit TsplibFile(TextReader source) : text_(std::move(source)) {
        text_.ignore_punctuation();
        while (!text_.is_at_end() && !text_.accept_keyword("EOF")) read_entry();
        if (!text_.is_at_end())
            text_.throw_unexpected_token("nothing after EOF", text_.read_token());
        if (metric_ == nullptr) text_.throw_at_token("found no EDGE_WEIGHT_TYPE");
        if ((is_explicit() ? weights_ : coordinates_).empty()) {
            text_.throw_at_token("found no ",
                                 is_explicit() ? "EDGE_WEIGHT_SECTION" : "NODE_COORD_SECTION");
        }
        if (metric_->is_norm()) validate_coordinate_scale();
    }

    // The number of cities.
    [[nodiscard]] std::size_t n() const { return n_; }
    [[nodiscard]] bool is_euclidean() const { return metric_->name == "EUC_2D"; }
    [[nodiscard]] const std::vector<double>& get_coordinates() const { return coordinates_; }

    // Writes the n by n distance `matrix`.
    void compute_distances(double* matrix) const {
        if (is_explicit()) {
            std::copy_n(weights_.data(), n_ * n_, matrix);
        } else if (metric_->is_norm()) {
            metric_->compute_distances(coordinates_, matrix, text_.get_context());
        } else {
            compute_geo_distances(coordinates_, matrix, text_.get_context());
        }
    }

private:
    static constexpr std::array<std::string_view, 2> problem_types{"TSP", "ATSP"};
    static constexpr std::array<std::string_view, 10> weight_formats{
        "FULL_MATRIX", "UPPER_ROW", "LOWER_ROW",      "UPPER_DIAG_ROW", "LOWER_DIAG_ROW",
        "UPPER_COL",   "LOWER_COL", "UPPER_DIAG_COL", "LOWER_DIAG_COL", "FUNCTION"};

    [[nodiscard]] bool is_explicit() const {
        return metric_->kind == TsplibMetric::Kind::explicit_weights;
    }

    // Reads one keyword line or section. Lines with other keywords, such as NAME, are skipped.
    void read_entry() {
        if (text_.accept_keyword("DIMENSION")) {
            if (n_ != 0) text_.throw_at_token("a second DIMENSION; a file holds one objective");
            n_ = text_.read_count("DIMENSION", 2, max_variables);
        } else if (text_.accept_keyword("TYPE")) {
            read_choice("TYPE", problem_types);
            text_.read_rest_of_line();
        } else if (text_.accept_keyword("EDGE_WEIGHT_TYPE")) {
            read_metric();
        } else if (text_.accept_keyword("EDGE_WEIGHT_FORMAT")) {
            weight_format_ = read_choice("EDGE_WEIGHT_FORMAT", weight_formats);
        } else if (text_.accept_keyword("NODE_COORD_SECTION")) {
            coordinates_ = read_coordinates(metric_ == nullptr ? 0 : metric_->axis_count);
        } else if (text_.accept_keyword("DISPLAY_DATA_SECTION")) {
            read_coordinates(0);
        } else if (text_.accept_keyword("EDGE_WEIGHT_SECTION")) {
            read_weights();
        } else {
            const bool is_data_line = text_.count_numbers_on_line() > 0;
            const std::string_view key = text_.read_token();
            if (is_data_line)
                text_.throw_unexpected_token("a keyword or EOF; is DIMENSION too small?", key);
            if (key.size() > 8 && equals_ignore_case(key.substr(key.size() - 8), "_SECTION"))
                text_.throw_unexpected_token("a section of coordinates or weights", key);
            text_.read_rest_of_line();
        }
    }

    static std::string_view get_keyword(std::string_view choice) { return choice; }
    static std::string_view get_keyword(const TsplibMetric& choice) { return choice.name; }

    // Reads the value of `key`, and returns the element of `choices` that it matches.
    template <class Choice, std::size_t choice_count>
    const Choice& read_choice(const char* key, const std::array<Choice, choice_count>& choices) {
        std::string choice_list;
        for (const Choice& choice : choices) {
            if (text_.accept_keyword(get_keyword(choice))) return choice;
            choice_list += concat_to_string(choice_list.empty() ? "" : ", ", get_keyword(choice));
        }
        text_.throw_unexpected_token(concat_to_string("a supported ", key, " (", choice_list, ")"),
                                     text_.read_token());
    }

    // Reads the value of EDGE_WEIGHT_TYPE, which may follow the coordinates.
    void read_metric() {
        metric_ = &read_choice("EDGE_WEIGHT_TYPE", tsplib_metrics);
        if (is_explicit() || coordinates_.empty()) return;
        if (coordinates_.size() != n_ * metric_->axis_count) {
            text_.throw_at_token(metric_->name, " needs ", metric_->axis_count,
                                 " coordinates per city, but NODE_COORD_SECTION has ",
                                 coordinates_.size() / n_);
        }
    }

    void require_dimension() const {
        if (n_ == 0) text_.throw_at_token("expected DIMENSION before this section");
    }

    // Rejects coordinates so close together, as in a unit square, that rounding to integers
    // destroys the distances. Integer coordinates are accepted, unless all cities coincide.
    void validate_coordinate_scale() const {
        // The corners of the bounding box.
        std::array<double, 3> low{};
        std::array<double, 3> high{};
        for (std::size_t axis = 0; axis < metric_->axis_count; ++axis) {
            low[axis] = high[axis] = coordinates_[axis];
            for (std::size_t i = axis; i < coordinates_.size(); i += metric_->axis_count) {
                low[axis] = std::min(low[axis], coordinates_[i]);
                high[axis] = std::max(high[axis], coordinates_[i]);
            }
        }
        if (low == high) {
            throw_input_error(text_.get_name(),
                              ": all cities have the same coordinates, so every distance is 0");
        }
        const auto is_integer = [](double value) { return value == std::floor(value); };
        if (metric_->compute_norm(low.data(), high.data()) >= 1.5 ||
            std::all_of(coordinates_.begin(), coordinates_.end(), is_integer))
            return;
        throw_input_error(
            text_.get_name(), ": TSPLIB rounds ", metric_->name,
            " distances to integers, and here every distance rounds to ",
            metric_->rounds_up ? "at most 2" : "0 or 1",
            "; multiply the coordinates by a factor such as 1e6, or give the distances with "
            "EDGE_WEIGHT_TYPE: EXPLICIT");
    }

    // Reads n lines of "city x y" or "city x y z", in any order of the cities. If `axis_count` is
    // 0, the first line determines it.
    std::vector<double> read_coordinates(std::size_t axis_count) {
        require_dimension();
        if (axis_count == 0) axis_count = text_.count_numbers_on_line() == 4 ? 3 : 2;
        const char* columns =
            axis_count == 3 ? "a city's number, x, y and z" : "a city's number, x and y";
        text_.require_remaining_numbers(3 * static_cast<double>(n_));
        std::vector<double> coordinates(axis_count * n_, not_a_number);
        for (std::size_t row = 0; row < n_; ++row) {
            const std::size_t city = text_.read_count("a city's number", 1, n_) - 1;
            double* point = &coordinates[axis_count * city];
            if (!std::isnan(*point)) text_.throw_at_token("this city is listed twice");
            for (double* value = point; value != point + axis_count; ++value) {
                if (text_.is_at_line_end()) text_.throw_at_token("expected ", columns);
                *value = text_.read_real("a coordinate");
                text_.run_with_location([&] { validate_coordinate(*value); });
            }
            if (!text_.is_at_line_end()) {
                text_.throw_unexpected_token(
                    axis_count == 3 ? "three coordinates only" : "two coordinates only",
                    text_.read_token());
            }
        }
        return coordinates;
    }

    // Reads a full matrix, or a triangle that it mirrors.
    void read_weights() {
        require_dimension();
        if (weight_format_.empty() || weight_format_ == "FUNCTION")
            text_.throw_at_token("expected EDGE_WEIGHT_FORMAT before this section");
        text_.require_remaining_numbers(static_cast<double>(n_ * (n_ - 1)) / 2);
        text_.run_with_location([&] { validate_matrix_size(1, n_); });
        const auto format_contains = [&](std::string_view part) {
            return weight_format_.find(part) != std::string_view::npos;
        };
        const bool is_full = weight_format_ == "FULL_MATRIX";
        // In a symmetric matrix, the columns of one triangle are the rows of the other.
        const bool is_upper = format_contains(format_contains("COL") ? "LOWER" : "UPPER");
        const std::size_t diagonal_width = format_contains("DIAG") ? 1 : 0;
        weights_.assign(n_ * n_, 0);
        for (std::size_t i = 0; i < n_; ++i) {
            const std::size_t last = is_full || is_upper ? n_ : i + diagonal_width;
            for (std::size_t j = is_upper ? i + 1 - diagonal_width : 0; j < last; ++j) {
                // No tour uses the diagonal, which often holds the largest 64-bit integer, so it
                // may be rounded.
                weights_[i * n_ + j] =
                    i == j ? text_.read_real("a distance") : read_term(text_, "a distance");
                if (!is_full) weights_[j * n_ + i] = weights_[i * n_ + j];
            }
        }
    }

    TextReader text_;
    std::size_t n_ = 0;
    const TsplibMetric* metric_ = nullptr;  // EDGE_WEIGHT_TYPE
    std::string_view weight_format_;        // EDGE_WEIGHT_FORMAT
    std::vector<double> coordinates_;       // (n, 2) or (n, 3)
    std::vector<double> weights_;           // (n, n), for the metric EXPLICIT
};

}  // namespace ela::detail
