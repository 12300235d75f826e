// Non-dominated sorting of a few hundred rows. It builds the bitset of rows that each row dominates
// from the sorted columns, and then removes one front at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ela/core/simd/vector.hpp"

namespace ela::detail {

template <std::size_t MaxRows>
class BitsetRanker {
public:
    static constexpr std::size_t max_rows = MaxRows;

    // Objective j of a row is columns[j * row_count + row]. `orders` has the same layout and lists
    // the rows of each column by descending value.
    //
    // Ranks the fronts that hold the best `survivor_count` rows; all other rows get the next rank.
    // front_starts[r] becomes the number of rows with a rank below r.
    void rank_rows(const double* columns, const std::uint32_t* orders, std::size_t row_count,
                   std::size_t m, std::size_t survivor_count, std::vector<std::uint32_t>& row_ranks,
                   std::vector<std::uint32_t>& front_starts) {
        row_count_ = row_count;
        for (std::size_t row = singletons_.size(); row < row_count; ++row)
            singletons_.emplace_back().bits[row / 64] = std::uint64_t{1} << (row % 64);
        weakly_dominated_.resize(row_count);
        dominated_.resize(row_count);
        RowSet* never_better = weakly_dominated_.data();
        RowSet* sometimes_worse = dominated_.data();
        for (std::size_t j = 0; j < m; ++j) {
            accumulate_column(columns + j * row_count, orders + j * row_count, j == 0, never_better,
                              sometimes_worse);
        }
        row_ranks.resize(row_count);
        unranked_rows_.resize(row_count);
        for (std::uint32_t row = 0; row < row_count; ++row) {
            sometimes_worse[row].bits &= never_better[row].bits;  // now the dominated rows
            unranked_rows_[row] = row;
        }
        extract_fronts(survivor_count, row_ranks.data(), front_starts);
    }

private:
    static constexpr std::size_t word_count = MaxRows / 64;
    using Words = typename RawVector<std::uint64_t, word_count>::Raw;
    struct alignas(MaxRows / 8) RowSet {
        Words bits;
    };

    // For each row, intersects never_better[row] with the rows whose value in `column` is not
    // greater, and unites sometimes_worse[row] with those whose value is less. The first column
    // initialises both. The XOR expressions are branch-free conditional assignments.
    void accumulate_column(const double* column, const std::uint32_t* order, bool is_first,
                           RowSet* never_better, RowSet* sometimes_worse) const {
        const std::size_t count = row_count_;
        const RowSet* singletons = singletons_.data();
        std::array<RowSet, MaxRows + 1> suffixes;     // suffixes[k] is {order[k], order[k + 1], …}
        std::array<std::uint32_t, MaxRows> tie_ends;  // the first index after k with a lower value
        Words suffix{};
        suffixes[count].bits = suffix;
        auto end = static_cast<std::uint32_t>(count);
        double value = column[order[count - 1]];
        for (std::uint32_t k = end; k-- > 0;) {
            suffixes[k].bits = suffix |= singletons[order[k]].bits;
            end ^= (end ^ (k + 1)) & -static_cast<std::uint32_t>(column[order[k]] > value);
            value = column[order[k]];
            tie_ends[k] = end;
        }
        std::uint32_t tie_start = 0;
        for (std::uint32_t k = 0; k < count; ++k) {
            const std::uint32_t row = order[k];
            const std::uint32_t tie_end = tie_ends[k];
            never_better[row].bits = is_first ? suffixes[tie_start].bits
                                              : never_better[row].bits & suffixes[tie_start].bits;
            sometimes_worse[row].bits = is_first
                                            ? suffixes[tie_end].bits
                                            : sometimes_worse[row].bits | suffixes[tie_end].bits;
            tie_start ^= (tie_start ^ tie_end) & -static_cast<std::uint32_t>(tie_end == k + 1);
        }
    }

    // The next front is the unranked rows that no unranked row dominates.
    void extract_fronts(std::size_t survivor_count, std::uint32_t* row_ranks,
                        std::vector<std::uint32_t>& front_starts) {
        front_starts.assign(1, 0);
        std::uint32_t* unranked = unranked_rows_.data();
        for (std::size_t unranked_count = row_count_; front_starts.back() < survivor_count;) {
            Words dominated_union{};
            for (std::size_t k = 0; k < unranked_count; ++k)
                dominated_union |= dominated_[unranked[k]].bits;
            std::array<std::uint64_t, word_count> words;
            std::memcpy(words.data(), &dominated_union, sizeof dominated_union);
            const auto rank = static_cast<std::uint32_t>(front_starts.size() - 1);
            std::size_t dominated_count = 0;
            for (std::size_t k = 0; k < unranked_count; ++k) {
                const std::uint32_t row = unranked[k];
                const auto is_dominated =
                    static_cast<std::uint32_t>(words[row / 64] >> (row % 64) & 1);
                row_ranks[row] = rank + is_dominated;
                unranked[dominated_count] = row;
                dominated_count += is_dominated;
            }
            unranked_count = dominated_count;
            front_starts.push_back(static_cast<std::uint32_t>(row_count_ - unranked_count));
        }
    }

    std::size_t row_count_ = 0;
    // By row: the set of that row alone, the rows that it weakly dominates, and those it dominates.
    std::vector<RowSet> singletons_;
    std::vector<RowSet> weakly_dominated_;
    std::vector<RowSet> dominated_;
    std::vector<std::uint32_t> unranked_rows_;
};

}  // namespace ela::detail
