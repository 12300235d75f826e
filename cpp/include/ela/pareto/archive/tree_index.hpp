// The dominance index of a large archive: an R-tree whose keys are the objectives, shifted, scaled
// and rounded to float. That mapping is monotonic, so a search misses no member; where keys are
// equal, the exact objectives are compared.
//
// A slot is the index that identifies a member of the archive until it is evicted.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/archive/list_index.hpp"
#include "ela/pareto/archive/r_tree.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// In all functions, `values` holds the members' objectives, m per slot. `rebuild_index` must be
// called first.
class TreeIndex {
public:
    explicit TreeIndex(std::size_t m) : m_(m), tree_(m), origin_(m), scale_(m) {}

    // Returns the slot of a member equal to `candidate`, `dominated` or `no_dominator`.
    std::uint32_t find_dominator(const double* candidate, const double* values) {
        return dispatch_width(m_, [this, candidate, values](auto isa, auto m) ELA_INLINE {
            return search_dominator<SimdVector<float, decltype(isa)>>(candidate, values, m);
        });
    }

    // For a candidate without a dominator: moves the slots of the members that it dominates to the
    // empty `evicted`, then stores it under `assign_slot()`.
    template <class SlotAssigner>
    void insert_nondominated(const double* candidate, const double* values,
                             std::vector<std::uint32_t>& evicted, const SlotAssigner& assign_slot) {
        Tree::Corner point;
        for (std::size_t j = 0; j < m_; ++j) point[j] = compute_key(candidate, j);
        dispatch_width(m_, [&](auto isa, auto m) ELA_INLINE {
            collect_dominated<SimdVector<float, decltype(isa)>>(point.data(), m, evicted);
        });
        const auto is_not_dominated = [&](auto slot) {
            return !weakly_dominates(candidate, values + slot * m_, m_);
        };
        evicted.erase(std::remove_if(evicted.begin(), evicted.end(), is_not_dominated),
                      evicted.end());
        for (const std::uint32_t slot : evicted) tree_.remove_point(slot);
        tree_.add_point(assign_slot(), point.data());
        reserve_pending();
        ++insertion_count_;
    }

    // Whether an index of `size` members should be rebuilt. Insertions and evictions make the boxes
    // overlap, and move the front away from the keys' origin.
    [[nodiscard]] bool is_stale(std::size_t size) const { return insertion_count_ > 64 + size / 2; }

    // `members` lists the slots in use. Keys are centred on a sample median of each objective.
    void rebuild_index(const std::vector<std::uint32_t>& members, const double* values) {
        const std::size_t size = members.size();
        for (std::size_t j = 0; j < m_; ++j) {
            std::array<double, 15> sample;
            for (std::size_t i = 0; i < sample.size(); ++i)
                sample[i] = values[members[i * size / sample.size()] * m_ + j];
            std::sort(sample.begin(), sample.end());
            origin_[j] = sample[7];
            const double half_range = sample[13] / 2 - sample[1] / 2;
            scale_[j] = half_range > 0 ? 1 / std::max(half_range, 1e-300) : 1;
        }
        columns_.reshape(size, m_ + 1);
        for (std::size_t i = 0; i < size; ++i) {
            for (std::size_t j = 0; j < m_; ++j)
                columns_[j][i] = compute_key(values + members[i] * m_, j);
        }
        std::memcpy(columns_[m_], members.data(), size * sizeof(float));
        tree_.rebuild_tree(columns_, size, *std::max_element(members.begin(), members.end()) + 1);
        reserve_pending();
        insertion_count_ = 0;
    }

private:
    using Tree = RTree::Tree;

    void reserve_pending() {
        const std::size_t max_pending_count = tree_.get_boxes().get_block_count() + fanout;
        if (pending_nodes_.size() < max_pending_count)
            reallocate_buffer(pending_nodes_, 2 * max_pending_count);
    }

    [[nodiscard]] float compute_key(const double* values, std::size_t j) const {
        const double scaled = (values[j] - origin_[j]) * scale_[j];
        return static_cast<float>(std::min(std::max(scaled, -1e30), 1e30));
    }

    // A mask of a node's `corners` that weakly dominate `point` if `Dominating`, else of those that
    // it weakly dominates.
    template <class Vector, bool Dominating, class Width>
    ELA_INLINE static std::uint32_t compare_entries(const float* corners, const float* point,
                                                    Width m) {
        std::uint32_t mask = 0;
        for (std::size_t i = 0; i < fanout; i += Vector::width)
            mask |=
                std::uint32_t{compare_with_point<Vector, Dominating>(corners + i, fanout, point, m)}
                << i;
        return mask;
    }

    // Appends the `entries` selected by `mask` at `end`, and returns the new end.
    template <class Vector>
    ELA_INLINE static std::uint32_t* push_entries(std::uint32_t* end, const std::uint32_t* entries,
                                                  std::uint32_t mask) {
        for (std::size_t i = 0; i < fanout; i += Vector::width) {
            const auto nodes = SimdVector<std::uint32_t, typename Vector::Isa>::load(entries + i);
            end += compress_store(end, nodes, mask >> i & Vector::full_mask);
        }
        return end;
    }

    // The entry whose corner exceeds `point` by the largest margin in its worst objective.
    template <class Vector, class Width>
    ELA_INLINE static std::size_t find_max_margin_entry(const float* corners, const float* point,
                                                        Width m) {
        std::array<float, fanout> margins;
        for (std::size_t i = 0; i < fanout; i += Vector::width) {
            Vector margin = Vector::load(corners + i) - Vector::broadcast(point[0]);
            for (std::size_t j = 1; j < m; ++j)
                margin = elementwise_min(
                    margin, Vector::load(corners + j * fanout + i) - Vector::broadcast(point[j]));
            margin.store(&margins[i]);
        }
        return find_max_entry<Vector>(margins.data());
    }

    // Depth-first, since the first dominator ends the search.
    template <class Vector, class Width>
    ELA_INLINE std::uint32_t search_dominator(const double* candidate, const double* values,
                                              Width m) {
        std::array<float, objective_capacity<Width>> point;
        for (std::size_t j = 0; j < m; ++j) point[j] = compute_key(candidate, j);
        const Tree& tree = tree_.get_boxes();
        std::uint32_t* const bottom = pending_nodes_.data();
        std::uint32_t* top = bottom;
        for (Tree::Node node = tree.root;;) {
            const std::uint32_t* entries = tree.get_entries(node);
            std::uint32_t mask =
                compare_entries<Vector, true>(tree.get_upper_corners(node), point.data(), m);
            if (mask != 0 && !Tree::is_leaf(node)) {
                const std::size_t best =
                    find_max_margin_entry<Vector>(tree.get_upper_corners(node), point.data(), m);
                top = push_entries<Vector>(top, entries, mask ^ 1U << best);
                node = entries[best];
                __builtin_prefetch(tree.get_entries(node));
                continue;
            }
            for (; mask != 0; mask &= mask - 1) {
                const std::size_t i = find_lowest_bit(mask);
                bool strictly_greater = true;
                for (std::size_t j = 0; j < m; ++j)
                    strictly_greater &= tree.get_upper_corners(node)[j * fanout + i] > point[j];
                if (strictly_greater) return dominated;
                const double* member = values + entries[i] * m_;
                if (weakly_dominates(member, candidate, m))
                    return weakly_dominates(candidate, member, m) ? entries[i] : dominated;
            }
            if (top == bottom) return no_dominator;
            node = *--top;
        }
    }

    // Appends the slots whose keys `point` weakly dominates. Breadth-first, so that the nodes'
    // memory loads overlap.
    template <class Vector, class Width>
    ELA_INLINE void collect_dominated(const float* point, Width m,
                                      std::vector<std::uint32_t>& slots) {
        const Tree& tree = tree_.get_boxes();
        std::uint32_t* end = pending_nodes_.data();
        *end++ = tree.root;
        for (const std::uint32_t* node = pending_nodes_.data(); node != end; ++node) {
            std::uint32_t mask =
                compare_entries<Vector, false>(tree.get_lower_corners(*node), point, m);
            if (!Tree::is_leaf(*node)) {
                end = push_entries<Vector>(end, tree.get_entries(*node), mask);
                continue;
            }
            for (mask &= (1U << tree.size(*node)) - 1; mask != 0; mask &= mask - 1)
                append_slot(slots, tree.get_entries(*node)[find_lowest_bit(mask)]);
        }
    }

    [[gnu::noinline]] static void append_slot(std::vector<std::uint32_t>& slots,
                                              std::uint32_t slot) {
        slots.push_back(slot);
    }

    std::size_t m_;
    RTree tree_;
    std::vector<double> origin_;
    std::vector<double> scale_;
    Buffer<std::uint32_t> pending_nodes_;
    std::size_t insertion_count_ = 0;  // since the last rebuild
    ColumnMatrix<float> columns_;
};

}  // namespace ela::detail
