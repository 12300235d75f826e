// Validates the tables of a ρmnk-landscape, rounds them to fixed point and lays them out in memory.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/rmnk/index_extraction.hpp"
#include "ela/problems/rmnk/row_sums.hpp"

namespace ela::detail {

// A landscape of n bits and m objectives, before validation. Objectives with the same links form a
// block and share its n tables. There is either one block of m objectives, or m blocks of one. A
// table with l links has 2^l rows, and a column for each objective of its block.
struct RmnkDescription {
    std::size_t m = 0;
    std::size_t n = 0;
    std::vector<TableLinks> links;  // [block][table]
    std::vector<double> tables;     // [block][table][row][column]
};

// The open interval to which n confines k, the number of other bits that a table reads. The
// parameter m is there for `GeneratorOption::compute_interval`.
inline OpenInterval compute_epistasis_interval(double n, double /*m*/) { return {-infinity, n}; }

// Throws unless m, n, k and the size of the tables are within their limits.
inline void validate_rmnk_sizes(std::size_t m, std::size_t n, std::size_t k) {
    validate_sizes(n, m);
    if (static_cast<double>(k) >= compute_epistasis_interval(static_cast<double>(n), 0).upper)
        throw_input_error("k must be between 0 and n - 1 = ", n - 1, ", got ", k);
    if (std::ldexp(static_cast<double>(m * n), static_cast<int>(k + 1)) > max_array_values) {
        throw_input_error("the tables would hold m * n * 2^(k+1) = ", m, " * ", n, " * 2^", k + 1,
                          " values; the limit is 2^28");
    }
}

class RmnkTables {
public:
    explicit RmnkTables(RmnkDescription description) : description_(std::move(description)) {
        validate_description();
        round_tables();
        align_tables();
    }

    [[nodiscard]] std::size_t m() const { return description_.m; }
    [[nodiscard]] std::size_t n() const { return description_.n; }
    // The maximum number of links of any table, minus one.
    [[nodiscard]] std::size_t k() const { return k_; }
    [[nodiscard]] std::size_t get_block_count() const { return block_count_; }
    // The number of objectives in a block.
    [[nodiscard]] std::size_t get_row_width() const { return row_width_; }
    // Whether all entries of the description are in [0, 1].
    [[nodiscard]] bool is_in_unit_interval() const { return is_in_unit_interval_; }
    [[nodiscard]] std::optional<Bounds> get_bounds() const {
        if (!is_in_unit_interval_) return std::nullopt;
        return Bounds{std::vector<double>(m(), 0), std::vector<double>(m(), 1)};
    }
    [[nodiscard]] const std::vector<TableLinks>& get_links() const { return description_.links; }
    // The rows of all tables, divided by n, as addressed by a `TableIndex`.
    [[nodiscard]] const double* get_values() const { return values_.data(); }
    // The power of two of which all values of `objective` are multiples.
    [[nodiscard]] double get_step(std::size_t objective) const { return steps_[objective]; }
    // Each table's index when all bits are 0.
    [[nodiscard]] const std::vector<TableIndex>& get_base_indices() const { return base_indices_; }

private:
    // Also sets `block_count_`, `row_width_` and `k_`.
    void validate_description() {
        validate_rmnk_sizes(m(), n(), 0);
        const std::size_t table_count = description_.links.size();
        block_count_ = table_count / n();
        if (table_count != n() && table_count != m() * n())
            throw_input_error("links: expected ", n(), " or ", m() * n(), " lists, got ",
                              table_count);
        row_width_ = m() / block_count_;
        std::size_t row_count = 0;
        for (const TableLinks& links : description_.links) {
            if (links.empty())
                throw_input_error("links: every table must read at least one variable");
            k_ = std::max(k_, links.size() - 1);
            validate_rmnk_sizes(m(), n(), k_);
            for (const std::uint32_t link : links)
                require_range("a link", link, std::size_t{0}, n() - 1);
            row_count += std::size_t{1} << links.size();
        }
        if (description_.tables.size() != row_count * row_width_) {
            throw_input_error("tables: expected ", row_count * row_width_, " values, got ",
                              description_.tables.size());
        }
    }

    // Divides every entry by n, and rounds it to its objective's fixed-point step.
    void round_tables() {
        for (const double value : description_.tables) {
            if (!(std::abs(value) < 1e150))
                throw_input_error("tables: expected finite values below 1e150, got ", value);
            is_in_unit_interval_ = is_in_unit_interval_ && value >= 0 && value <= 1;
        }
        double* block_values = description_.tables.data();
        for (std::size_t block = 0; block < block_count_; ++block) {
            std::size_t row_count = 0;
            for (std::size_t i = 0; i < n(); ++i)
                row_count += std::size_t{1} << description_.links[block * n() + i].size();
            for (std::size_t j = 0; j < row_width_; ++j) round_column(block_values + j, row_count);
            block_values += row_count * row_width_;
        }
    }

    // `values` is the first entry of one objective's column.
    void round_column(double* values, std::size_t row_count) {
        const auto table_count = static_cast<double>(n());
        for (std::size_t row = 0; row < row_count; ++row) values[row * row_width_] /= table_count;
        const MagnitudeStatistics terms(values, row_count, row_width_);
        const double max_total = terms.max * table_count;
        // Standard instances, whose entries are drawn from [0, 1], all get the same step.
        const FixedPointRounder rounder(
            "tables", is_in_unit_interval_ && max_total > 0x1p-10 ? 0.5 : max_total, terms);
        steps_.push_back(rounder.get_step());
        for (std::size_t row = 0; row < row_count; ++row) {
            double& value = values[row * row_width_];
            rounder.round_terms(value);
            // Rounding up must not let an objective exceed its bound of 1.
            if (is_in_unit_interval_ && value * table_count > 1) value -= rounder.get_step();
        }
    }

    // Copies each table to a base index that is a multiple of its length, and pads its rows.
    void align_tables() {
        const std::size_t shift = get_row_shift(row_width_);
        std::size_t end = 0;
        for (const TableLinks& links : description_.links) {
            const std::size_t length = std::size_t{1} << (links.size() + shift);
            base_indices_.push_back(static_cast<TableIndex>(round_up(end, length)));
            end = base_indices_.back() + length;
        }
        const std::size_t stride = shift > 0 ? std::size_t{1} << shift : row_width_;
        values_.resize((end >> shift) * stride);
        const std::vector<double> unaligned = std::move(description_.tables);
        const double* source = unaligned.data();
        for (std::size_t table = 0; table < base_indices_.size(); ++table) {
            double* destination = &values_[(base_indices_[table] >> shift) * stride];
            const std::size_t row_count = std::size_t{1} << description_.links[table].size();
            for (std::size_t row = 0; row < row_count; ++row) {
                for (std::size_t j = 0; j < stride; ++j)
                    *destination++ = j < row_width_ ? *source++ : 0;
            }
        }
    }

    RmnkDescription description_;  // its `tables` are moved to `values_`
    Buffer<double> values_;
    std::vector<double> steps_;  // by objective
    std::size_t k_ = 0;
    std::size_t block_count_ = 1;
    std::size_t row_width_ = 1;
    bool is_in_unit_interval_ = true;
    std::vector<TableIndex> base_indices_;
};

}  // namespace ela::detail
