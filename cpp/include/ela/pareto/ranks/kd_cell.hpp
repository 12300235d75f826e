// Non-dominated sorting of one k-d cell, given the already ranked points that may dominate it.
//
// The cell is split recursively, and the upper half is ranked before the lower half. Each half
// inherits only the candidate dominators that can still affect it: those that weakly dominate its
// lower corner and have a higher rank than every candidate that dominates its upper corner. A small
// cell is therefore compared with few points beyond its neighbours.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// The number of smaller values in the same objective. A key matrix has m columns of keys and one
// more, which holds a point's row index until the point is ranked, and then its depth: its rank
// plus one, which is the minimum rank of any point that it dominates.
using Key = std::int32_t;

// A range of rows of a key matrix, and its bounding box.
struct Cell {
    RowRange rows;
    std::array<Key, max_objective_count> low;
    std::array<Key, max_objective_count> high;

    Cell(const ColumnMatrix<Key>& keys, RowRange range) : rows(range) {
        compute_bounds(keys, rows, keys.width() - 1, low.data(), high.data());
    }

    // Partitions the rows and returns the first row of the lower half, or `rows.last` if all points
    // are equal. Ranks change fastest near an objective's maximum, so extents there weigh more.
    std::size_t split_rows(ColumnMatrix<Key>& keys, RowPartitioner<Key>& partitioner) const {
        const double weight_offset = 2.2 * static_cast<double>(keys.stride());
        std::size_t widest = 0;
        double max_weighted_extent = 0;
        for (std::size_t j = 0; j + 1 < keys.width(); ++j) {
            const double weighted_extent = (high[j] - low[j]) / (weight_offset - high[j] - low[j]);
            widest = weighted_extent > max_weighted_extent ? j : widest;
            max_weighted_extent = std::max(max_weighted_extent, weighted_extent);
        }
        if (max_weighted_extent == 0) return rows.last;
        const Key pivot = high[widest] - (high[widest] - low[widest]) / 5 * 2;
        return partitioner(keys, rows, widest, low[widest], pivot);
    }
};

// One thread's workspace.
class alignas(cache_line_bytes) CellRanker {
public:
    // Writes min(rank, `max_rank`) to `ranks`, which is indexed by original row.
    CellRanker(ColumnMatrix<Key>& keys, Key max_rank, std::uint32_t* ranks, const Context& context)
        : keys_(keys), m_(keys.width() - 1), max_rank_(max_rank), ranks_(ranks), context_(context) {
        dominators_.reshape(std::min<std::size_t>(keys.stride(), 4096), m_ + 1);
    }

    // Every point of a cell has at least `min_rank`. `rows` is the range of `dominators_` that may
    // raise a rank further.
    struct CandidateDominators {
        RowRange rows{0, 0};
        Key min_rank = 0;
    };

    // Adds those of the `ranked` rows of the key matrix that can affect `cell`.
    void add_dominators(CandidateDominators& dominators, RowRange ranked, const Cell& cell) {
        add_dominators(dominators, keys_, ranked, cell);
    }

    // Ranks the points of `cell` and reorders its rows. Overwrites the rows of `dominators`.
    void rank_cell(const Cell& cell, CandidateDominators dominators) {
        if (dominators.min_rank >= max_rank_)
            return store_ranks(cell.rows, [&](auto) { return max_rank_; });
        if (cell.rows.size() * (dominators.rows.size() + max_leaf_size) > 1 << 20)
            context_.check_interrupt();
        if (cell.rows.size() <= max_leaf_size) return rank_leaf(cell.rows, dominators);
        const std::size_t middle = cell.split_rows(keys_, partitioner_);
        if (middle == cell.rows.last) return rank_equal_rows(cell.rows, dominators);

        const Cell upper(keys_, {cell.rows.first, middle});
        CandidateDominators inherited{{dominators.rows.last, dominators.rows.last},
                                      dominators.min_rank};
        add_dominators(inherited, dominators_, dominators.rows, upper, /*update_min_rank=*/false);
        rank_cell(upper, inherited);

        const Cell lower(keys_, {middle, cell.rows.last});
        inherited = {{dominators.rows.first, dominators.rows.first}, dominators.min_rank};
        add_dominators(inherited, dominators_, dominators.rows, lower);
        add_dominators(inherited, keys_, upper.rows, lower);
        rank_cell(lower, inherited);
    }

private:
    static constexpr std::size_t max_leaf_size = 32;

    // Outputs the rank `get_rank(offset)` of each row, and replaces its row index by its depth.
    template <class RankGetter>
    void store_ranks(RowRange rows, const RankGetter& get_rank) {
        Key* last_column = keys_[m_];
        for (std::size_t i = rows.first; i < rows.last; ++i) {
            const Key rank = std::min(get_rank(i - rows.first), max_rank_);
            ranks_[last_column[i]] = static_cast<std::uint32_t>(rank);
            // A point at `max_rank_` can be ignored (depth 0): one of rank `max_rank_ - 1`
            // dominates every point that it dominates.
            last_column[i] = rank < max_rank_ ? rank + 1 : 0;
        }
    }

    // The cell is a single point, so every candidate dominates it. `dominators.min_rank` is only a
    // lower bound, because an upper half inherits it unchanged.
    void rank_equal_rows(RowRange rows, CandidateDominators dominators) {
        const Key* depths = dominators_[m_];
        Key rank = dominators.min_rank;
        for (std::size_t i = dominators.rows.first; i < dominators.rows.last; ++i)
            rank = std::max(rank, depths[i]);
        store_ranks(rows, [rank](auto) { return rank; });
    }

    // Appends those `rows` of `source` that can affect `cell`; they may overlap the destination.
    // With `update_min_rank`, first raises `min_rank` by the rows that dominate the cell's upper
    // corner. That rarely helps an upper half, whose upper corner is close to its parent's.
    void add_dominators(CandidateDominators& dominators, const ColumnMatrix<Key>& source,
                        RowRange rows, const Cell& cell, bool update_min_rank = true) {
        if (rows.size() == 0) return;
        dominators_.reserve_rows(dominators.rows.last + rows.size(),
                                 &source == &dominators_ ? rows.last : dominators.rows.last);
        dispatch_width<3>(m_, [&, rows](auto isa, auto m) {
            using Vector = SimdVector<Key, decltype(isa)>;
            const Key* const input = source[0];
            const std::size_t input_stride = source.stride();
            std::array<Vector, objective_capacity<decltype(m)>> corner;
            if (update_min_rank) {
                for (std::size_t j = 0; j < m; ++j) corner[j] = Vector::broadcast(cell.high[j]);
                Vector min_ranks = Vector::broadcast(dominators.min_rank);
                for_each_vector<Vector::width>(rows, [&](std::size_t i, auto count) ELA_INLINE {
                    Vector differences{};
                    for (std::size_t j = 0; j < m; ++j)
                        differences =
                            differences |
                            (load_rows(input + j * input_stride + i, count, Vector{}) - corner[j]);
                    const Vector depths = load_rows(input + m * input_stride + i, count, Vector{});
                    min_ranks = elementwise_max(min_ranks, mask_depths(differences, depths));
                });
                dominators.min_rank = reduce_max(min_ranks);
            }
            for (std::size_t j = 0; j < m; ++j) corner[j] = Vector::broadcast(cell.low[j]);
            const Vector min_depth = Vector::broadcast(dominators.min_rank + 1);
            Key* output = dominators_[0] + dominators.rows.last;
            const std::size_t output_stride = dominators_.stride();
            for_each_vector<Vector::width>(rows, [&](std::size_t i, auto count) ELA_INLINE {
                std::array<Vector, objective_capacity<decltype(m)> + 1> values;
                for (std::size_t j = 0; j <= m; ++j)
                    values[j] = load_rows(input + j * input_stride + i, count, Vector{});
                Vector differences = values[m] - min_depth;
                for (std::size_t j = 0; j < m; ++j)
                    differences = differences | (values[j] - corner[j]);
                const auto selected = compare_greater_equal(differences, Vector{});
                if (m > 5 && selected == 0) return;
                for (std::size_t j = 0; j <= m; ++j)
                    compress_store(output + j * output_stride, values[j], selected);
                output += count_bits(selected);
            });
            dominators.rows.last = static_cast<std::size_t>(output - dominators_[0]);
        });
    }

    // Returns `depths`, made negative in the lanes where `differences` is. Keys are not negative,
    // so the bitwise OR of key differences is negative if any is, and zero only if all are.
    template <class Vector>
    ELA_INLINE static Vector mask_depths(const Vector& differences, const Vector& depths) {
        return (differences & Vector::broadcast(INT32_MIN)) | depths;
    }

    void rank_leaf(RowRange rows, CandidateDominators dominators) {
        alignas(cache_line_bytes) std::array<Key, max_leaf_size> ranks;
        dispatch_width<3>(m_, [&, rows, dominators](auto isa, auto m) {
            using Vector = SimdVector<Key, decltype(isa)>;
            alignas(cache_line_bytes)
                std::array<std::array<Key, max_leaf_size>, objective_capacity<decltype(m)>>
                    points;
            for (std::size_t j = 0; j < m; ++j) {
                for (std::size_t i = 0; i < max_leaf_size; i += Vector::width) {
                    const std::size_t row = std::min(rows.first + i, rows.last);
                    load_prefix(keys_[j] + row, rows.last - row, Vector{}).store(&points[j][i]);
                }
            }
            compare_with_dominators<Vector>(points.data(), rows.size(), m, dominators,
                                            ranks.data());
            compare_within_leaf<Vector>(points.data(), rows.size(), m, ranks.data());
        });
        store_ranks(rows, [&](std::size_t i) { return ranks[i]; });
    }

    // Sets `ranks` to the maximum depth among each point's dominators outside the leaf.
    template <class Vector>
    ELA_INLINE void compare_with_dominators(const std::array<Key, max_leaf_size>* points,
                                            std::size_t count, std::size_t m,
                                            CandidateDominators dominators, Key* ranks) {
        constexpr std::size_t group_size = 4;
        // Depth 0 makes the padding after the last candidate neutral.
        Vector{}.store(dominators_[m] + dominators.rows.last);
        for (std::size_t first = 0; first < count; first += group_size) {
            std::array<Vector, group_size> min_ranks;
            min_ranks.fill(Vector::broadcast(dominators.min_rank));
            for (std::size_t i = dominators.rows.first; i < dominators.rows.last;
                 i += Vector::width) {
                std::array<Vector, group_size> differences{};
                for (std::size_t j = 0; j < m; ++j) {
                    const Vector values = Vector::load(dominators_[j] + i);
                    for (std::size_t k = 0; k < group_size; ++k)
                        differences[k] =
                            differences[k] | (values - Vector::broadcast(points[j][first + k]));
                }
                const Vector depths = Vector::load(dominators_[m] + i);
                for (std::size_t k = 0; k < group_size; ++k)
                    min_ranks[k] =
                        elementwise_max(min_ranks[k], mask_depths(differences[k], depths));
            }
            for (std::size_t k = 0; k < group_size; ++k)
                ranks[first + k] = reduce_max(min_ranks[k]);
        }
    }

    // Raises `ranks` by the dominance relations among the leaf's points. Masks have one bit per
    // point.
    template <class Vector>
    ELA_INLINE static void compare_within_leaf(const std::array<Key, max_leaf_size>* points,
                                               std::size_t count, std::size_t m, Key* ranks) {
        std::array<std::uint32_t, max_leaf_size> dominated_masks{};
        std::uint32_t blocked = 0;
        const auto valid_mask = static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
        std::uint32_t pending = 0;
        for (std::size_t p = 0; p < count; ++p) {
            std::uint32_t bits = 0;
            for (std::size_t i = 0; i < max_leaf_size; i += Vector::width) {
                Vector differences{};
                for (std::size_t j = 0; j < m; ++j)
                    differences = differences |
                                  (Vector::broadcast(points[j][p]) - Vector::load(&points[j][i]));
                bits |= std::uint32_t{compare_greater_equal(differences, Vector::broadcast(1))}
                        << i;
            }
            dominated_masks[p] = bits & valid_mask;
            blocked |= dominated_masks[p];
            pending |= std::uint32_t{dominated_masks[p] != 0} << p;
        }
        // Topological order: a point propagates its depth once no pending point dominates it.
        while (pending != 0) {
            for (std::uint32_t ready = pending & ~blocked; ready != 0; ready &= ready - 1) {
                const std::size_t p = find_lowest_bit(ready);
                const Vector depth = Vector::broadcast(ranks[p] + 1);
                for (std::size_t i = 0; i < max_leaf_size; i += Vector::width) {
                    const Vector not_dominated =
                        Vector::broadcast(static_cast<Key>(~dominated_masks[p])).raw
                        << Vector::load(&sign_shifts[i]).raw;
                    elementwise_max(Vector::load(ranks + i), mask_depths(not_dominated, depth))
                        .store(ranks + i);
                }
            }
            pending &= blocked;
            blocked = 0;
            for (std::size_t p = 0; p < max_leaf_size; ++p)
                blocked |= (pending >> p & 1) != 0 ? dominated_masks[p] : 0;
        }
    }

    // Element i is the left shift that moves bit i to the sign bit.
    static constexpr std::array<Key, max_leaf_size> sign_shifts = [] {
        std::array<Key, max_leaf_size> shifts{};
        for (std::size_t i = 0; i < max_leaf_size; ++i) shifts[i] = static_cast<Key>(31 - i);
        return shifts;
    }();

    ColumnMatrix<Key>& keys_;
    std::size_t m_;
    Key max_rank_;
    std::uint32_t* ranks_;
    const Context& context_;
    ColumnMatrix<Key> dominators_;  // a stack of candidate lists, one per recursion level
    RowPartitioner<Key> partitioner_;
};

}  // namespace ela::detail
