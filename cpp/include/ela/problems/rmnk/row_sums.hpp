// SIMD sums of the rows of a ρmnk-landscape's tables, for rows of 2 to 5 objectives. The entries
// are rounded to fixed point, so the sums are exact in any order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "ela/core/simd/vector.hpp"
#include "ela/problems/rmnk/index_extraction.hpp"

namespace ela::detail {

// Whether rows of `width` values are padded to a power of two, so that none straddles a cache line.
// A `TableIndex` counts values for padded rows, and rows otherwise.
constexpr bool has_padded_rows(std::size_t width) { return width >= 2 && width <= 5; }

// Returns log2 of the padded width, or 0 if rows of this `width` are not padded.
constexpr std::size_t get_row_shift(std::size_t width) {
    return !has_padded_rows(width) ? 0 : width == 2 ? 1 : width == 5 ? 3 : 2;
}

// A padded row of M values, or a sum of such rows, in SIMD registers.
template <std::size_t M, class Isa>
struct alignas(std::min(Isa::bytes, sizeof(double) << get_row_shift(M))) RowVector {
    static constexpr std::size_t lane_count =
        std::min(Isa::bytes, sizeof(double) << get_row_shift(M)) / 8;
    static constexpr std::size_t register_count = (M + lane_count - 1) / lane_count;
    using Register = typename RawVector<double, lane_count>::Raw;
    Register registers[register_count];

    ELA_INLINE void load_row(const double* row) {
        for (std::size_t i = 0; i < register_count; ++i) {
            Register values;
            std::memcpy(&values, row + i * lane_count, sizeof values);
            registers[i] = values;
        }
    }
    ELA_INLINE void add_row(const RowVector& other) {
        for (std::size_t i = 0; i < register_count; ++i) registers[i] += other.registers[i];
    }
    // Loads the difference of two rows, after − before.
    ELA_INLINE void load_change(const double* before, const double* after) {
        RowVector old_row;
        old_row.load_row(before);
        load_row(after);
        for (std::size_t i = 0; i < register_count; ++i) registers[i] -= old_row.registers[i];
    }
    ELA_INLINE double operator[](std::size_t j) const {
        return registers[j / lane_count][j % lane_count];
    }
};

// Sums the rows that start at tables[indices[i]] for i < table_count, into M `objectives`.
template <std::size_t M, class Isa>
ELA_INLINE inline void sum_rows(const double* tables, const TableIndex* indices,
                                std::size_t table_count, double* objectives) {
    std::array<RowVector<M, Isa>, 4> sums{};
    const auto add_table = [&](RowVector<M, Isa>& sum, std::size_t table) ELA_INLINE {
        RowVector<M, Isa> row;
        row.load_row(tables + indices[table]);
        sum.add_row(row);
    };
    std::size_t table = 0;
    for (; table + 4 <= table_count; table += 4) {
        for (std::size_t i = 0; i < 4; ++i) add_table(sums[i], table + i);
    }
    for (; table < table_count; ++table) add_table(sums[0], table);
    for (std::size_t i = 1; i < 4; ++i) sums[0].add_row(sums[i]);
    for (std::size_t j = 0; j < M; ++j) objectives[j] = sums[0][j];
}

}  // namespace ela::detail
