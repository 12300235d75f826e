// An unbounded archive of distinct, mutually non-dominated objective vectors, all maximised.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/pareto/archive/list_index.hpp"
#include "ela/pareto/archive/sorted_index.hpp"
#include "ela/pareto/archive/tree_index.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// Each member has a slot: a small integer that is constant until the member is evicted and is then
// reused, so that callers can store data per member in an array. Dominance queries use a sorted
// array (m = 2) or a list while the archive is small, and a tree after that. Slots and the order
// of members depend only on the sequence of insertions, not on the index in use.
class Archive {
public:
    // Whether a member is kept or replaced when a candidate equals it.
    enum class TiePolicy : std::uint8_t { keep, replace };
    static constexpr std::uint32_t rejected = dominated;

    explicit Archive(std::size_t m) : m_(validate_objective_count(m)), list_(m), tree_(m) {
        clear();
    }

    // Inserts the m values of `candidate` and evicts the members that it dominates. Returns its
    // slot, or `rejected`. The slot may be one that this call evicted, and always is for a replaced
    // tie.
    std::uint32_t insert(const double* candidate, TiePolicy tie_policy) {
        const std::uint32_t dominator =
            index_kind_ == IndexKind::sorted ? sorted_.find_dominator(candidate)
            : index_kind_ == IndexKind::list ? list_.find_dominator(candidate)
                                             : tree_.find_dominator(candidate, values_.data());
        if (dominator == no_dominator) return insert_nondominated(candidate);
        if (dominator == dominated || tie_policy == TiePolicy::keep) return rejected;
        return replace_member(dominator, candidate);
    }

    // Replaces the members by the distinct, mutually non-dominated `points`. Row i gets slot i.
    void assign_members(Points points) {
        clear();
        if (points.count < (m_ == 2 ? SortedIndex::capacity : ListIndex::capacity)) {
            for (std::size_t row = 0; row < points.count; ++row)
                insert(points[row], TiePolicy::keep);
            return;
        }
        for (std::size_t row = 0; row < points.count; ++row) update_members(points[row]);
        index_kind_ = IndexKind::tree;
        tree_.rebuild_index(member_slots_, values_.data());
    }

    // The slots that the last successful `insert` evicted, in ascending order.
    [[nodiscard]] const std::vector<std::uint32_t>& get_evicted_slots() const {
        return evicted_slots_;
    }
    [[nodiscard]] std::size_t m() const { return m_; }
    [[nodiscard]] std::size_t size() const { return member_slots_.size(); }
    // The slot of member i, for i < size().
    [[nodiscard]] std::uint32_t get_slot(std::size_t i) const { return member_slots_[i]; }
    // The pointer is valid until the next `insert`.
    [[nodiscard]] const double* get_objectives(std::uint32_t slot) const {
        return &values_[slot * m_];
    }

    // Removes all members and retains the allocated memory.
    void clear() {
        index_kind_ = m_ == 2 ? IndexKind::sorted : IndexKind::list;
        sorted_.clear();
        list_.clear();
        member_slots_.clear();
        member_indices_.clear();
        free_slots_.clear();
        evicted_slots_.clear();
    }

private:
    enum class IndexKind : std::uint8_t { sorted, list, tree };

    static std::size_t validate_objective_count(std::size_t m) {
        validate_shape({nullptr, 0, m});
        return m;
    }

    // Copies the values, because equal vectors may differ in the signs of their zeros.
    [[gnu::noinline]] std::uint32_t replace_member(std::uint32_t slot, const double* candidate) {
        evicted_slots_.assign(1, slot);
        for (std::size_t j = 0; j < m_; ++j) values_[slot * m_ + j] = candidate[j];
        return slot;
    }

    [[gnu::noinline]] std::uint32_t insert_nondominated(const double* candidate) {
        evicted_slots_.clear();
        const auto assign_slot = [&] { return update_members(candidate); };
        bool needs_rebuild = false;
        if (index_kind_ == IndexKind::sorted) {
            sorted_.insert_nondominated(candidate, evicted_slots_, assign_slot);
            needs_rebuild = size() == SortedIndex::capacity;
        } else if (index_kind_ == IndexKind::list) {
            list_.insert_nondominated(candidate, evicted_slots_, assign_slot);
            needs_rebuild = size() == ListIndex::capacity;
        } else {
            tree_.insert_nondominated(candidate, values_.data(), evicted_slots_, assign_slot);
            needs_rebuild = tree_.is_stale(size());
        }
        if (needs_rebuild) {
            index_kind_ = IndexKind::tree;
            tree_.rebuild_index(member_slots_, values_.data());
        }
        return member_slots_.back();
    }

    // Removes the evicted members, appends `candidate` and returns its slot.
    std::uint32_t update_members(const double* candidate) {
        if (evicted_slots_.size() > 1) std::sort(evicted_slots_.begin(), evicted_slots_.end());
        for (const std::uint32_t slot : evicted_slots_) {
            member_indices_[member_slots_.back()] = member_indices_[slot];
            member_slots_[member_indices_[slot]] = member_slots_.back();
            member_slots_.pop_back();
            free_slots_.push_back(slot);
        }
        const auto member_index = static_cast<std::uint32_t>(size());
        if (free_slots_.empty()) {
            if (values_.size() < (size() + 1) * m_) {
                const std::size_t capacity = 2 * size() + 16;
                values_.resize(capacity * m_);
                member_slots_.reserve(capacity);
                member_indices_.reserve(capacity);
            }
            free_slots_.push_back(member_index);
            member_indices_.push_back(0);
        }
        const std::uint32_t slot = free_slots_.back();
        free_slots_.pop_back();
        member_indices_[slot] = member_index;
        member_slots_.push_back(slot);
        for (std::size_t j = 0; j < m_; ++j) values_[slot * m_ + j] = candidate[j];
        return slot;
    }

    std::size_t m_;
    IndexKind index_kind_ = IndexKind::list;
    SortedIndex sorted_;
    ListIndex list_;
    TreeIndex tree_;
    Buffer<double> values_;  // m objectives per slot
    std::vector<std::uint32_t> member_slots_;
    std::vector<std::uint32_t> member_indices_;  // for each slot, its index in `member_slots_`
    std::vector<std::uint32_t> free_slots_;
    std::vector<std::uint32_t> evicted_slots_;
};

}  // namespace ela::detail
