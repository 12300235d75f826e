// A tree of axis-aligned bounding boxes with 16 entries per node, laid out so that one SIMD
// instruction tests several entries.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

inline constexpr std::size_t fanout = 16;

// The index of the first maximum among `fanout` values.
template <class Vector, class Scalar>
ELA_INLINE inline std::size_t find_max_entry(const Scalar* values) {
    Vector best = Vector::load(values);
    for (std::size_t i = Vector::width; i < fanout; i += Vector::width)
        best = elementwise_max(best, Vector::load(values + i));
    best = Vector::broadcast(reduce_max(best));
    std::uint32_t max_mask = 0;
    for (std::size_t i = 0; i < fanout; i += Vector::width)
        max_mask |= std::uint32_t{compare_greater_equal(Vector::load(values + i), best)} << i;
    return find_lowest_bit(max_mask);
}

// A node has up to `fanout` entries. A leaf's entries are points, each with a 32-bit ID; a branch's
// entries are child nodes, each with its bounding box.
//
// Coordinates are stored in blocks of m × `fanout` values, indexed by `j * fanout + entry`. A leaf
// has one block, and a branch has two: upper corners, then lower corners. Unused entries hold
// empty boxes (upper corner -infinity), which no query matches.
template <class Scalar>
class BoundingBoxTree {
public:
    // Packed: `node = 2 * first_block + is_leaf`.
    using Node = std::uint32_t;
    using Corner = std::array<Scalar, max_objective_count>;
    static constexpr Scalar infinity = std::numeric_limits<Scalar>::infinity();

    explicit BoundingBoxTree(std::size_t m) : m_(m) {}

    // Builds the tree from the first `count` >= 1 rows of `columns`, and reorders them. If
    // `columns` has m + 1 columns, the last holds the bit patterns of the points' IDs.
    void build_tree(ColumnMatrix<Scalar>& columns, std::size_t count, const Context& context = {}) {
        clear(count / 8);
        const Partition all_rows = make_partition(columns, {0, count});
        for (std::size_t j = 0; j < m_; ++j)
            root_half_extents_[j] =
                std::max(all_rows.get_half_extent(j), std::numeric_limits<Scalar>::min());
        root = build_node(columns, all_rows, context);
    }

    static bool is_leaf(Node node) { return (node & 1) != 0; }
    [[nodiscard]] std::size_t m() const { return m_; }
    [[nodiscard]] std::size_t get_block_count() const { return sizes_.size(); }

    [[nodiscard]] const Scalar* get_upper_corners(Node node) const {
        return corners_.data() + node / 2 * m_ * fanout;
    }
    // In a leaf, both corners of an entry are the point itself.
    [[nodiscard]] const Scalar* get_lower_corners(Node node) const {
        return get_upper_corners(node + (is_leaf(node) ? 0 : 2));
    }
    // Point IDs in a leaf, child nodes in a branch.
    [[nodiscard]] const std::uint32_t* get_entries(Node node) const {
        return entries_.data() + node / 2 * fanout;
    }
    [[nodiscard]] std::size_t size(Node node) const { return sizes_[node / 2]; }

    void read_box(Node node, std::size_t i, Scalar* lower, Scalar* upper) const {
        for (std::size_t j = 0; j < m_; ++j) {
            lower[j] = get_lower_corners(node)[j * fanout + i];
            upper[j] = get_upper_corners(node)[j * fanout + i];
        }
    }

    void write_box(Node node, std::size_t i, const Scalar* lower, const Scalar* upper) {
        Scalar* highs = corners_.data() + node / 2 * m_ * fanout + i;
        Scalar* lows = highs + (is_leaf(node) ? 0 : m_ * fanout);
        for (std::size_t j = 0; j < m_; ++j) {
            lows[j * fanout] = lower[j];
            highs[j * fanout] = upper[j];
        }
    }

    void append_entry(Node node, std::uint32_t entry, const Scalar* lower, const Scalar* upper) {
        entries_[node / 2 * fanout + size(node)] = entry;
        write_box(node, sizes_[node / 2]++, lower, upper);
    }

    // Removes entry i by moving the last entry to its index.
    void remove_entry(Node node, std::size_t i) {
        const std::size_t last = --sizes_[node / 2];
        entries_[node / 2 * fanout + i] = get_entries(node)[last];
        Scalar* row = corners_.data() + node / 2 * m_ * fanout;
        for (std::size_t j = 0; j < (is_leaf(node) ? m_ : 2 * m_); ++j, row += fanout) {
            row[i] = row[last];
            row[last] = j < m_ ? -infinity : infinity;
        }
    }

    Node add_node(bool leaf) {
        const std::size_t block = get_block_count();
        sizes_.resize(block + (leaf ? 1 : 2));
        if (entries_.size() < get_block_count() * fanout) reserve_blocks(2 * get_block_count());
        std::fill_n(&entries_[block * fanout], fanout, 0);
        Scalar* lows = std::fill_n(&corners_[block * m_ * fanout], m_ * fanout, -infinity);
        if (!leaf) std::fill_n(lows, m_ * fanout, infinity);
        return static_cast<Node>(2 * block + leaf);
    }

    // Removes all nodes and retains the allocated memory.
    void clear(std::size_t expected_block_count = 0) {
        sizes_.clear();
        if (entries_.size() < expected_block_count * fanout) reserve_blocks(expected_block_count);
    }

    Node root = 0;

private:
    // A range of rows and its bounding box.
    struct Partition {
        RowRange rows;
        Corner low;
        Corner high;
        // Halved, so that the difference cannot overflow.
        [[nodiscard]] Scalar get_half_extent(std::size_t j) const {
            return high[j] / 2 - low[j] / 2;
        }
    };

    void reserve_blocks(std::size_t count) {
        entries_.resize(count * fanout);
        corners_.resize(count * fanout * m_);
    }

    void set_rows(Partition& partition, const ColumnMatrix<Scalar>& columns, RowRange rows) const {
        partition.rows = rows;
        compute_bounds(columns, rows, m_, partition.low.data(), partition.high.data());
    }

    [[nodiscard]] Partition make_partition(const ColumnMatrix<Scalar>& columns,
                                           RowRange rows) const {
        Partition partition;
        set_rows(partition, columns, rows);
        return partition;
    }

    // Splits at the midpoint of the objective that is widest relative to the root's box, and
    // returns the first row of the second part.
    std::size_t split_partition(ColumnMatrix<Scalar>& columns, const Partition& partition) {
        std::size_t widest = 0;
        Scalar max_relative_extent = 0;
        for (std::size_t j = 0; j < m_; ++j) {
            const Scalar relative_extent = partition.get_half_extent(j) / root_half_extents_[j];
            widest = relative_extent > max_relative_extent ? j : widest;
            max_relative_extent = std::max(max_relative_extent, relative_extent);
        }
        const Scalar low = partition.low[widest];
        const Scalar high = partition.high[widest];
        if (low == high) return partition.rows.first + partition.rows.size() / 2;
        const Scalar middle = low / 2 + high / 2;
        return partitioner_(columns, partition.rows, widest, low,
                            middle > low && middle < high ? middle : high);
    }

    Node build_node(ColumnMatrix<Scalar>& columns, const Partition& parent,
                    const Context& context) {
        if (parent.rows.size() <= fanout) return build_leaf(columns, parent.rows);
        if (parent.rows.size() > 1 << 14) context.check_interrupt();
        // Subtree sizes are fixed from the leaves up, so that only the root may be sparsely filled.
        std::size_t max_child_size = fanout;
        while (max_child_size * 10 < parent.rows.size()) max_child_size *= 10;
        std::array<Partition, fanout> partitions;
        partitions[0] = parent;
        std::size_t count = 1;
        for (; count < fanout; ++count) {
            Partition& partition = *std::max_element(&partitions[0], &partitions[count],
                                                     [](const Partition& a, const Partition& b) {
                                                         return a.rows.size() < b.rows.size();
                                                     });
            if (partition.rows.size() <= max_child_size) break;
            const std::size_t middle = split_partition(columns, partition);
            set_rows(partitions[count], columns, {middle, partition.rows.last});
            set_rows(partition, columns, {partition.rows.first, middle});
        }
        const Node node = add_node(false);
        for (std::size_t i = 0; i < count; ++i)
            append_entry(node, build_node(columns, partitions[i], context),
                         partitions[i].low.data(), partitions[i].high.data());
        return node;
    }

    Node build_leaf(const ColumnMatrix<Scalar>& columns, RowRange rows) {
        const Node node = add_node(true);
        const std::size_t block = node / 2;
        sizes_[block] = static_cast<std::uint8_t>(rows.size());
        for (std::size_t j = 0; j < m_; ++j)
            std::copy_n(columns[j] + rows.first, rows.size(), &corners_[(block * m_ + j) * fanout]);
        if (columns.width() > m_)
            std::memcpy(&entries_[block * fanout], columns[m_] + rows.first,
                        rows.size() * sizeof(std::uint32_t));
        return node;
    }

    std::size_t m_;
    Buffer<Scalar> corners_;
    Buffer<std::uint32_t> entries_;
    std::vector<std::uint8_t> sizes_;  // entry counts, indexed by a node's first block
    Corner root_half_extents_{};
    RowPartitioner<Scalar> partitioner_;
};

// A tree of the non-empty `points`, without IDs. Objective j is negated if bit j of `minimise_mask`
// is set.
inline BoundingBoxTree<double> build_point_tree(Points points, std::uint64_t minimise_mask,
                                                const Context& context) {
    ColumnMatrix<double> columns;
    transpose_points(points, columns, points.m);
    for (std::size_t j = 0; j < points.m; ++j) {
        if ((minimise_mask >> j & 1) != 0)
            std::transform(columns[j], columns[j] + points.count, columns[j], std::negate<>());
    }
    BoundingBoxTree<double> tree(points.m);
    tree.build_tree(columns, points.count, context);
    return tree;
}

}  // namespace ela::detail
