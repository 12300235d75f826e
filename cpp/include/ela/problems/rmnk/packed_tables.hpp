// The tables of a ρmnk-landscape with each row of up to five objectives packed into four 64-bit
// lanes, so that adding a row is one vector instruction.
//
// An entry is stored as its distance from a lower bound of its objective's entries, in fixed-point
// steps. A total is at most 2^50 steps in magnitude, so that distance is below 2^43 if n > 256.
// Lane j has the entry of objective j in its low field, and 11 bits of the fifth objective's entry
// in its high field.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/rmnk/tables.hpp"

namespace ela::detail {

class RmnkPackedTables {
public:
    static constexpr std::size_t min_n = 257;
    static constexpr std::size_t max_m = 5;
    static constexpr std::size_t lane_count = 4;
    // The number of rows, or of differences of two rows, whose sum fits in the signed fields.
    static constexpr std::size_t max_row_count = 16;

    template <class Item, class Isa>
    struct Lanes {
        static constexpr std::size_t width = std::min(lane_count, Isa::bytes / 8);
        static constexpr std::size_t register_count = lane_count / width;
        using Register = typename RawVector<Item, width>::Raw;
        alignas(8 * width) Register registers[register_count];
    };

    // A sum of up to max_row_count packed rows or their differences, modulo 2^64 in each lane.
    template <class Isa>
    struct PartialSum : Lanes<std::uint64_t, Isa> {
        ELA_INLINE void add_row(const std::uint64_t* row) {
            for (std::size_t i = 0; i < this->register_count; ++i) {
                typename PartialSum::Register lanes;
                std::memcpy(&lanes, row + i * this->width, sizeof lanes);
                this->registers[i] += lanes;
            }
        }
        ELA_INLINE void subtract_row(const std::uint64_t* row) {
            for (std::size_t i = 0; i < this->register_count; ++i) {
                typename PartialSum::Register lanes;
                std::memcpy(&lanes, row + i * this->width, sizeof lanes);
                this->registers[i] -= lanes;
            }
        }
    };

    // A sum of any number of partial sums.
    template <class Isa>
    struct Sum {
        Lanes<double, Isa> low_fields;
        Lanes<double, Isa> high_fields;

        // A bias makes each field positive. As the mantissa of 2^52, it then is a double.
        ELA_INLINE void add_partial_sum(const PartialSum<Isa>& sum) {
            using Doubles = typename Lanes<double, Isa>::Register;
            constexpr std::uint64_t low_bias = std::uint64_t{1} << (low_field_bits - 1);
            constexpr std::uint64_t high_bias = std::uint64_t{1} << (63 - low_field_bits);
            constexpr std::uint64_t exponent = std::uint64_t{1023 + 52} << 52;
            for (std::size_t i = 0; i < sum.register_count; ++i) {
                const auto lanes = sum.registers[i] + (high_bias << low_field_bits | low_bias);
                low_fields.registers[i] +=
                    (Doubles)((lanes & (2 * low_bias - 1)) | exponent) - (0x1p52 + low_bias);
                high_fields.registers[i] +=
                    (Doubles)(lanes >> low_field_bits | exponent) - (0x1p52 + high_bias);
            }
        }
    };

    // `tables` must have one block of at most max_m objectives, and at least min_n tables, all with
    // k + 1 links.
    explicit RmnkPackedTables(const RmnkTables& tables)
        : m_(tables.m()), row_shift_(m_ == 2 && tables.k() < 7 ? 1 : 2) {
        const std::size_t row_count = tables.n() << (tables.k() + 1);
        lanes_.resize((row_count << row_shift_) + lane_count);
        const std::size_t stride = std::size_t{1} << detail::get_row_shift(m_);
        const double* values = tables.get_values();
        std::array<double, max_m> minima{};
        for (std::size_t row = 0; !tables.is_in_unit_interval() && row < row_count; ++row) {
            for (std::size_t j = 0; j < m_; ++j)
                minima[j] = std::min(minima[j], values[row * stride + j]);
        }
        std::array<double, max_m> scales{};
        for (std::size_t j = 0; j < m_; ++j) {
            steps_[j] = tables.get_step(j);
            scales[j] = 1 / steps_[j];
            origins_[j] = minima[j] * static_cast<double>(tables.n());
        }
        for (std::size_t row = 0; row < row_count; ++row, values += stride) {
            const auto get_entry = [&](std::size_t j) {
                return j < m_ ? static_cast<std::int64_t>((values[j] - minima[j]) * scales[j]) : 0;
            };
            std::int64_t fifth_entry = get_entry(lane_count);
            for (std::size_t j = 0; j < lane_count; ++j, fifth_entry >>= high_entry_bits) {
                lanes_[(row << row_shift_) + j] = static_cast<std::uint64_t>(
                    (fifth_entry & ((1 << high_entry_bits) - 1)) << low_field_bits | get_entry(j));
            }
        }
    }

    // Row r of table t starts at the lane (t * 2^(k+1) + r) << get_row_shift(). Rows of two
    // objectives may overlap, so that their unused lanes take no memory.
    [[nodiscard]] std::size_t get_row_shift() const { return row_shift_; }
    [[nodiscard]] const std::uint64_t* get_lanes() const { return lanes_.data(); }

    // Writes the `change` of the first `m` objectives, given a `sum` of differences of rows.
    template <class Isa>
    ELA_INLINE void write_change(const Sum<Isa>& sum, double* change, std::size_t m) const {
        constexpr std::size_t width = Lanes<double, Isa>::width;
#pragma GCC unroll 4
        for (std::size_t j = 0; j < lane_count; ++j) {
            if (j < m) change[j] = sum.low_fields.registers[j / width][j % width] * steps_[j];
        }
        if (m <= lane_count) return;
        double total = 0;
#pragma GCC unroll 4
        for (std::size_t j = 0; j < lane_count; ++j) {
            total += sum.high_fields.registers[j / width][j % width] *
                     static_cast<double>(std::int64_t{1} << j * high_entry_bits);
        }
        change[lane_count] = total * steps_[lane_count];
    }

    // Writes the m `objectives` of a solution, given the `sum` of its n rows.
    template <class Isa>
    ELA_INLINE void write_objectives(const Sum<Isa>& sum, double* objectives) const {
        write_change(sum, objectives, m_);
        for (std::size_t j = 0; j < m_; ++j) objectives[j] += origins_[j];
    }

private:
    static constexpr std::size_t low_field_bits = 48;
    static constexpr std::size_t high_entry_bits = 11;

    std::size_t m_;
    std::size_t row_shift_;
    Buffer<std::uint64_t> lanes_;
    std::array<double, max_m> steps_{};
    std::array<double, max_m> origins_{};  // the objectives if all stored entries were 0
};

}  // namespace ela::detail
