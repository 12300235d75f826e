// The hypervolume of up to about 1,000 points, by box decomposition (`LowerBoundSweep`). That sweep
// maintains the corners of the non-dominated region, each stored as D point labels, and needs the
// first point that is strictly greater than each corner. Here, for each block of 64 points,
// comparing all pairs gives a mask per objective and row; the AND of a corner's D masks finds it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/hypervolume/local_lower_bounds.hpp"

namespace ela::detail {

class PairwiseDecomposition {
public:
    // `sorted` has D + 1 objectives and is in descending order of the last. It is followed in
    // memory by the D sentinel points that define the origin.
    template <std::size_t D>
    double compute_volume(Points sorted) {
        const std::size_t count = sorted.count;
        stride_ = round_up(count + D, 16);
        if (columns_.size() < D * stride_) {
            columns_.resize(D * stride_);
            greater_masks_.resize(D * stride_);
        }
        for (std::size_t row = 0; row < count; ++row) {
            for (std::size_t j = 0; j < D; ++j) columns_[j * stride_ + row] = sorted[row][j];
        }
        corners_.size = 0;
        std::uint32_t* origin = corners_.reserve_tail(D);
        for (std::size_t j = 0; j < D; ++j) origin[j] = static_cast<std::uint32_t>(count + j);
        corners_.size = D;
        double total = 0;
        for (std::size_t first = 0; first < count; first += Block::size) {
            const std::size_t last = std::min(count, first + Block::size);
            compute_masks(D, first, last);
            for (std::size_t j = 0; j < D; ++j)
                greater_masks_[j * stride_ + count + j] =
                    ~std::uint64_t{0} >> (Block::size - (last - first));
            const Block block{sorted.data, greater_masks_.data(), stride_, first};
            total += sweep_.process_block<D>(block, corners_, [] { return true; });
        }
        return total;
    }

private:
    // A point's label is its row.
    struct Block {
        static constexpr std::size_t size = 64;

        const double* rows;
        const std::uint64_t* greater_masks;
        std::size_t stride, first;

        template <std::size_t D>
        [[nodiscard]] std::size_t find_first_above(const std::uint32_t* corner) const {
            std::uint64_t mask = greater_masks[corner[0]];
            for (std::size_t j = 1; j < D; ++j) mask &= greater_masks[j * stride + corner[j]];
            return find_lowest_bit(mask | std::uint64_t{1} << 63) + (mask == 0);
        }
        template <std::size_t D>
        [[nodiscard]] const double* get_point(std::size_t offset) const {
            return rows + (first + offset) * (D + 1);
        }
        [[nodiscard]] std::uint32_t get_label(std::size_t, std::size_t offset) const {
            return static_cast<std::uint32_t>(first + offset);
        }
        template <std::size_t D>
        [[nodiscard]] const double* get_defining_point(std::size_t, std::size_t row) const {
            return rows + row * (D + 1);
        }
        template <std::size_t D>
        void partition_corners(const std::uint32_t* corners, std::size_t count,
                               LowerBoundSweep::Labels& surviving,
                               LowerBoundSweep::Labels& terminated) const {
            LowerBoundSweep::partition_corners<D, size>(
                corners, count, surviving, terminated,
                [*this](auto corner) { return this->template find_first_above<D>(corner); });
        }
    };

    // For each objective and each row before `last`, stores the mask of the later rows in
    // [first, last) that are greater.
    void compute_masks(std::size_t objective_count, std::size_t first, std::size_t last) {
        dispatch([=, columns = columns_.data(), greater_masks = greater_masks_.data(),
                  stride = stride_](auto isa) {
            using Doubles = typename SimdVector<double, decltype(isa)>::Raw;
            using Words = typename SimdVector<std::int64_t, decltype(isa)>::Raw;
            constexpr std::size_t lane_count = isa.bytes / 8;
            for (std::size_t j = 0; j < objective_count; ++j) {
                const double* column = columns + j * stride;
                for (std::size_t row = 0; row < last; row += 2 * lane_count) {
                    Doubles values[2];
                    Words words[2] = {};
                    std::memcpy(&values[0], column + row, isa.bytes);
                    std::memcpy(&values[1], column + row + lane_count, isa.bytes);
                    const std::size_t start = std::max(first, row);
                    Words bit = (Words{} + 1) << (start - first);
                    for (std::size_t other = start; other < last; ++other, bit <<= 1) {
                        for (std::size_t half = 0; half < 2; ++half) {
                            // Only AVX-512 has a masked OR in one instruction.
                            if constexpr (lane_count == 8) {
                                words[half] =
                                    values[half] < column[other] ? words[half] | bit : words[half];
                            } else {
                                words[half] |= (Words)(values[half] < column[other]) & bit;
                            }
                        }
                    }
                    std::memcpy(greater_masks + j * stride + row, &words[0], isa.bytes);
                    std::memcpy(greater_masks + j * stride + row + lane_count, &words[1],
                                isa.bytes);
                }
            }
        });
    }

    std::vector<double> columns_;
    std::vector<std::uint64_t> greater_masks_;  // indexed by `j * stride_ + row`, like `columns_`
    std::size_t stride_ = 0;
    LowerBoundSweep::Labels corners_;
    LowerBoundSweep sweep_;
};

}  // namespace ela::detail
