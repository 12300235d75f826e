// Groups the equal points of a population with a hash table. A converged population has many.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"

namespace ela::detail {

// Rows are equal if their bit patterns are. Groups are numbered in the order of their first rows.
struct UniqueRows {
    std::vector<std::uint32_t> group_indices;  // by row
    std::vector<std::uint32_t> first_rows;     // by group
    std::vector<std::uint32_t> group_sizes;    // by group

    // Fills the three vectors. `points` must have fewer than 2^16 rows.
    void group_rows(Points points) {
        group_indices.resize(points.count);
        first_rows.resize(points.count);
        group_by_first_row_.resize(points.count);
        group_sizes.assign(points.count, 0);
        const std::size_t group_count = with_fixed_width(points.m, [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            return hash_rows(points, fixed_m > 0 ? fixed_m : points.m);
        });
        first_rows.resize(group_count);
        group_sizes.resize(group_count);
    }

private:
    // Returns the number of groups. The table uses linear probing and stores first rows. An empty
    // bucket is read as the current row, which equals itself, so only a collision takes a branch.
    [[gnu::always_inline]] std::size_t hash_rows(Points points, std::size_t m) {
        int shift = 60;
        while ((UINT64_MAX >> shift) < 16 * points.count) --shift;
        const std::size_t bucket_mask = UINT64_MAX >> shift;
        buckets_.assign(bucket_mask + 1, UINT16_MAX);
        std::uint32_t group_count = 0;
        for (std::uint32_t row = 0; row < points.count; ++row) {
            const double* values = points.data + row * m;
            std::uint64_t hash = 0;
            for (std::size_t j = 0; j < m; ++j) {
                hash = ((hash << 32 | hash >> 32) ^ bit_cast<std::uint64_t>(values[j])) *
                       0x9e3779b97f4a7c15;
            }
            std::uint32_t first_row = 0;
            for (std::size_t bucket = hash >> shift;; bucket = (bucket + 1) & bucket_mask) {
                first_row = std::min<std::uint32_t>(buckets_[bucket], row);
                std::uint64_t differences = 0;
                for (std::size_t j = 0; j < m; ++j) {
                    differences |= bit_cast<std::uint64_t>(values[j]) ^
                                   bit_cast<std::uint64_t>(points.data[first_row * m + j]);
                }
                if (differences != 0) continue;
                buckets_[bucket] = static_cast<std::uint16_t>(first_row);
                break;
            }
            // The first two assignments matter only if this row starts a group.
            first_rows[group_count] = row;
            group_by_first_row_[row] = group_count;
            group_indices[row] = first_row;  // converted to a group index below
            group_count += first_row == row;
        }
        for (std::uint32_t& index : group_indices)
            ++group_sizes[index = group_by_first_row_[index]];
        return group_count;
    }

    std::vector<std::uint16_t> buckets_;
    std::vector<std::uint32_t> group_by_first_row_;
};

}  // namespace ela::detail
