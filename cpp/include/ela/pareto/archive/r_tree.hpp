// An R-tree of float points: a bounding box tree with insertion and removal. Each point is
// identified by its archive slot.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/column_major_points.hpp"

namespace ela::detail {

// `rebuild_tree` must be called before any other modification.
class RTree {
public:
    using Tree = BoundingBoxTree<float>;
    using Node = Tree::Node;

    explicit RTree(std::size_t m) : tree_(m) {}

    [[nodiscard]] const Tree& get_boxes() const { return tree_; }

    // `columns` holds `count` points. Its last column has the bit patterns of their slots, which
    // are less than `slot_count`.
    void rebuild_tree(ColumnMatrix<float>& columns, std::size_t count, std::size_t slot_count) {
        leaves_.resize(slot_count);
        tree_.build_tree(columns, count);
        parents_.resize(tree_.get_block_count());
        set_parents(tree_.root);
    }

    void add_point(std::uint32_t slot, const float* point) {
        if (slot >= leaves_.size()) leaves_.resize(slot + 1);
        if (tree_.size(tree_.root) == fanout) split_node(tree_.root);
        Node node = tree_.root;
        while (!Tree::is_leaf(node)) {
            std::size_t i = choose_subtree(node, point);
            // Splitting full nodes during the descent guarantees a free entry in each parent.
            if (tree_.size(tree_.get_entries(node)[i]) == fanout) {
                split_node(tree_.get_entries(node)[i]);
                const std::size_t new_choice = choose_subtree(node, point);
                if (tree_.size(tree_.get_entries(node)[new_choice]) < fanout) i = new_choice;
            }
            expand_box(node, i, point);
            node = tree_.get_entries(node)[i];
        }
        tree_.append_entry(node, slot, point, point);
        leaves_[slot] = node;
    }

    void remove_point(std::uint32_t slot) {
        Node node = leaves_[slot];
        tree_.remove_entry(node, find_entry(node, slot));
        for (; node != tree_.root && tree_.size(node) == 0; node = get_parent(node))
            tree_.remove_entry(get_parent(node), find_entry(get_parent(node), node));
        if (tree_.size(node) == 0) return reset_root();
        while (node != tree_.root && refit_box(node)) node = get_parent(node);
    }

private:
    void reset_root() {
        tree_.clear();
        tree_.root = add_node(true);
    }

    [[nodiscard]] Node get_parent(Node node) const { return parents_[node / 2]; }

    [[nodiscard]] std::size_t find_entry(Node node, std::uint32_t entry) const {
        const std::uint32_t* entries = tree_.get_entries(node);
        return static_cast<std::size_t>(std::find(entries, entries + fanout, entry) - entries);
    }

    Node add_node(bool leaf) {
        const Node node = tree_.add_node(leaf);
        parents_.resize(tree_.get_block_count());
        return node;
    }

    // Records that `node` contains `entry`, which is a slot or a child node.
    void set_parent(Node node, std::uint32_t entry) {
        (Tree::is_leaf(node) ? leaves_[entry] : parents_[entry / 2]) = node;
    }

    void set_parents(Node node) {
        for (std::size_t i = 0; i < tree_.size(node); ++i) {
            set_parent(node, tree_.get_entries(node)[i]);
            if (!Tree::is_leaf(node)) set_parents(tree_.get_entries(node)[i]);
        }
    }

    void expand_box(Node node, std::size_t i, const float* point) {
        tree_.read_box(node, i, low_.data(), high_.data());
        for (std::size_t j = 0; j < tree_.m(); ++j) {
            low_[j] = std::min(low_[j], point[j]);
            high_[j] = std::max(high_[j], point[j]);
        }
        tree_.write_box(node, i, low_.data(), high_.data());
    }

    // Writes the bounding box of the entries of `node` to `low_` and `high_`.
    void compute_node_box(Node node) {
        dispatch([this, node](auto isa) {
            using Vector = SimdVector<float, decltype(isa)>;
            for (std::size_t j = 0; j < tree_.m(); ++j) {
                Vector lows = Vector::broadcast(Tree::infinity);
                Vector highs = Vector::broadcast(-Tree::infinity);
                for (std::size_t i = 0; i < tree_.size(node); i += Vector::width) {
                    lows = elementwise_min(
                        lows, load_prefix(tree_.get_lower_corners(node) + j * fanout + i,
                                          tree_.size(node) - i, lows));
                    highs = elementwise_max(
                        highs, Vector::load(tree_.get_upper_corners(node) + j * fanout + i));
                }
                low_[j] = reduce_min(lows);
                high_[j] = reduce_max(highs);
            }
        });
    }

    // Recomputes the box that the parent stores for `node`, and returns whether it changed.
    bool refit_box(Node node) {
        compute_node_box(node);
        const std::size_t i = find_entry(get_parent(node), node);
        bool changed = false;
        for (std::size_t j = 0; j < tree_.m(); ++j) {
            changed |= low_[j] != tree_.get_lower_corners(get_parent(node))[j * fanout + i];
            changed |= high_[j] != tree_.get_upper_corners(get_parent(node))[j * fanout + i];
        }
        if (changed) tree_.write_box(get_parent(node), i, low_.data(), high_.data());
        return changed;
    }

    void attach_child(Node parent, Node node) {
        compute_node_box(node);
        tree_.append_entry(parent, node, low_.data(), high_.data());
        set_parent(parent, node);
    }

    // The entry whose box needs the smallest enlargement to contain `point`, with the distance to
    // the box's centre as a secondary criterion.
    [[nodiscard]] std::size_t choose_subtree(Node node, const float* point) const {
        return dispatch([this, node, point](auto isa) {
            using Vector = SimdVector<float, decltype(isa)>;
            std::array<float, fanout> scores;
            for (std::size_t i = 0; i < fanout; i += Vector::width) {
                Vector score{};
                for (std::size_t j = 0; j < tree_.m(); ++j) {
                    const Vector upper_margin =
                        Vector::load(tree_.get_upper_corners(node) + j * fanout + i) -
                        Vector::broadcast(point[j]);
                    const Vector lower_margin =
                        Vector::broadcast(point[j]) -
                        Vector::load(tree_.get_lower_corners(node) + j * fanout + i);
                    score = score +
                            elementwise_min(elementwise_min(upper_margin, lower_margin), Vector{}) *
                                Vector::broadcast(16) -
                            elementwise_max(upper_margin, lower_margin);
                }
                select_lanes(
                    Vector::make_prefix_mask(tree_.size(node) - std::min(i, tree_.size(node))),
                    score, Vector::broadcast(-Tree::infinity))
                    .store(&scores[i]);
            }
            return find_max_entry<Vector>(scores.data());
        });
    }

    // Moves the upper half of a full node's entries, along its widest objective, to a new sibling.
    [[gnu::noinline]] void split_node(Node node) {
        compute_node_box(node);
        std::size_t widest = 0;
        for (std::size_t j = 1; j < tree_.m(); ++j)
            widest = high_[j] - low_[j] > high_[widest] - low_[widest] ? j : widest;
        std::array<std::pair<float, std::size_t>, fanout> doubled_centres;
        for (std::size_t i = 0; i < fanout; ++i)
            doubled_centres[i] = {tree_.get_lower_corners(node)[widest * fanout + i] +
                                      tree_.get_upper_corners(node)[widest * fanout + i],
                                  i};
        const Node sibling = add_node(Tree::is_leaf(node));
        for (std::size_t i = fanout; i-- > 0;) {
            std::size_t smaller_count = 0;
            for (const auto& centre : doubled_centres) smaller_count += centre < doubled_centres[i];
            if (smaller_count < fanout / 2) continue;
            tree_.read_box(node, i, low_.data(), high_.data());
            tree_.append_entry(sibling, tree_.get_entries(node)[i], low_.data(), high_.data());
            set_parent(sibling, tree_.get_entries(node)[i]);
            tree_.remove_entry(node, i);
        }
        if (node == tree_.root) {
            tree_.root = add_node(false);
            attach_child(tree_.root, node);
        } else {
            refit_box(node);
        }
        attach_child(get_parent(node), sibling);
    }

    Tree tree_;
    std::vector<Node> parents_;  // indexed by a node's first block
    std::vector<Node> leaves_;   // indexed by slot
    Tree::Corner low_{};         // scratch space, like `high_`
    Tree::Corner high_{};
};

}  // namespace ela::detail
