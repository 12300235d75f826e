// An unbounded archive of non-dominated objective vectors that stores a solution with each.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/run/run_config.hpp"
#include "ela/pareto/archive.hpp"

namespace ela::detail {

// A member is identified by its slot, an index that is reused after the member is evicted.
class SolutionArchive {
public:
    static constexpr std::uint32_t unrecorded = UINT32_MAX;

    // `stride` is the number of bytes stored per member: its genes, its entire record, or 0.
    SolutionArchive(std::size_t m, std::size_t stride) : points_(m), m_(m), stride_(stride) {}

    // Returns the new member's slot, whose bytes the caller must fill, or Archive::rejected.
    std::uint32_t try_insert(const double* objectives, Archive::TiePolicy tie_policy) {
        const std::uint32_t slot = points_.insert(objectives, tie_policy);
        if (slot == Archive::rejected) return slot;
        if (slot >= history_rows_.size()) grow_storage(std::size_t{slot} + 1);
        history_rows_[slot] = unrecorded;
        return slot;
    }

    // Copies `solution` into the archive, unless a member dominates or equals `objectives`.
    void insert_solution(const std::byte* solution, const double* objectives) {
        const std::uint32_t slot = try_insert(objectives, Archive::TiePolicy::keep);
        if (slot != Archive::rejected) std::copy_n(solution, stride_, (*this)[slot]);
    }

    // Replaces the members by those of `other`, whose stride must not be smaller.
    [[gnu::noinline]] void copy_members(SolutionArchive& other) {
        clear();
        for (std::size_t i = 0; i < other.points_.size(); ++i) {
            const std::uint32_t slot = other.points_.get_slot(i);
            insert_solution(other[slot], other.points_.get_objectives(slot));
        }
    }

    // The member's bytes. The next insertion invalidates the pointer.
    std::byte* operator[](std::uint32_t slot) { return bytes_.data() + slot * stride_; }
    [[nodiscard]] const Archive& get_points() const { return points_; }
    [[nodiscard]] std::size_t get_stride() const { return stride_; }
    // The member's row in the run's History, or `unrecorded` before its first checkpoint.
    std::uint32_t& get_history_row(std::uint32_t slot) { return history_rows_[slot]; }
    void clear() { points_.clear(); }

private:
    [[gnu::noinline]] void grow_storage(std::size_t slot_count) {
        require_memory("an archive", slot_count, stride_ + m_ * sizeof(double));
        history_rows_.resize(slot_count + 15);
        bytes_.resize(history_rows_.size() * stride_);
    }

    Archive points_;
    std::size_t m_;
    std::size_t stride_;
    std::vector<std::byte> bytes_;
    std::vector<std::uint32_t> history_rows_;
};

}  // namespace ela::detail
