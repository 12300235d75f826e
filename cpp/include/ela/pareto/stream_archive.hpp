// The archive of `pyela.indicators`: it takes batches of points, and numbers them in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/pareto/archive.hpp"
#include "ela/pareto/archive/batch_filter.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// An `Archive` rejects a point quickly, but updates its index for each one that it accepts. So a
// large batch that adds many members is filtered together with the members instead, and the index
// is built only if another insertion follows.
class StreamArchive {
public:
    // Maximised points, oldest first. A point's insertion index is the number of points, accepted
    // or not, that were passed to `insert_points` before it.
    struct Members {
        std::vector<double> values;
        std::vector<std::int64_t> insertion_indices;
    };

    StreamArchive(std::size_t m, bool replaces_equal)
        : archive_(m), replaces_equal_(replaces_equal) {}

    [[nodiscard]] std::size_t m() const { return archive_.m(); }
    [[nodiscard]] std::size_t size() const {
        return unindexed_ ? unindexed_->insertion_indices.size() : archive_.size();
    }
    [[nodiscard]] std::int64_t get_insertion_count() const { return insertion_count_; }

    // Inserts the finite `points` in order, and writes whether each was accepted. Objective j is
    // minimised if bit j of `minimise_mask` is set.
    void insert_points(Points points, std::uint64_t minimise_mask, bool* accepted,
                       const Context& context) {
        if (points.m != m()) throw_input_error("expected ", m(), " objectives, got ", points.m);
        build_index();
        // The leading rows are a sample, which predicts how many the batch adds.
        const std::size_t old_size = size();
        const std::size_t sample_count = std::min(points.count, 8 + points.count / 64);
        insert_each({points.data, sample_count, m()}, minimise_mask, accepted, context);
        const Points rest(points[sample_count], points.count - sample_count, m());
        const bool should_filter = rest.count >= std::max(min_batch_size, size()) &&
                                   m() < max_objective_count &&
                                   size() >= old_size + sample_count - sample_count / 4;
        if (!should_filter ||
            !try_filter_batch(rest, minimise_mask, accepted + sample_count, context))
            insert_each(rest, minimise_mask, accepted + sample_count, context);
    }

    [[nodiscard]] Members get_members() const {
        if (unindexed_) return *unindexed_;
        std::vector<std::uint32_t> slots(size());
        for (std::size_t i = 0; i < slots.size(); ++i) slots[i] = archive_.get_slot(i);
        std::sort(slots.begin(), slots.end(),
                  [&](auto a, auto b) { return insertion_indices_[a] < insertion_indices_[b]; });
        Members members{std::vector<double>(size() * m()), std::vector<std::int64_t>(size())};
        for (std::size_t i = 0; i < slots.size(); ++i) {
            std::copy_n(archive_.get_objectives(slots[i]), m(), &members.values[i * m()]);
            members.insertion_indices[i] = insertion_indices_[slots[i]];
        }
        return members;
    }

    // Sets the state to the results of `get_members` and `get_insertion_count`.
    void restore_members(Members members, std::int64_t insertion_count) {
        if (members.values.size() != members.insertion_indices.size() * m())
            throw_input_error("points and insertion_indices are not the members of an archive");
        unindexed_ = std::move(members);
        insertion_count_ = insertion_count;
        build_index();
    }

private:
    static constexpr std::size_t min_batch_size = 32;

    void build_index() {
        if (!unindexed_) return;
        archive_.assign_members({unindexed_->values, m()});
        insertion_indices_ = std::move(unindexed_->insertion_indices);
        unindexed_.reset();
    }

    [[gnu::noinline]] void insert_each(Points points, std::uint64_t minimise_mask, bool* accepted,
                                       const Context& context) {
        const auto tie_policy =
            replaces_equal_ ? Archive::TiePolicy::replace : Archive::TiePolicy::keep;
        std::array<double, max_objective_count> point;
        for (std::size_t row = 0; row < points.count; ++row, ++insertion_count_) {
            if (row % 64 == 63) context.check_interrupt();
            for (std::size_t j = 0; j < points.m; ++j)
                point[j] = (minimise_mask >> j & 1) != 0 ? -points[row][j] : points[row][j];
            const std::uint32_t slot = archive_.insert(point.data(), tie_policy);
            accepted[row] = slot != Archive::rejected;
            if (!accepted[row]) continue;
            if (slot >= insertion_indices_.size()) insertion_indices_.resize(2 * slot + 16);
            insertion_indices_[slot] = insertion_count_;
        }
    }

    // Changes nothing if it returns false, or is interrupted.
    bool try_filter_batch(Points points, std::uint64_t minimise_mask, bool* accepted,
                          const Context& context) {
        Members members = get_members();
        auto& [values, indices] = members;
        const std::size_t old_size = size();
        values.resize((old_size + points.count) * points.m);
        indices.resize(old_size + points.count);
        negate_columns(points, minimise_mask, &values[old_size * points.m]);
        const std::vector<RowStatus> statuses =
            classify_rows({values, points.m}, replaces_equal_, context);
        if (statuses.empty()) return false;
        for (std::size_t row = 0; row < points.count; ++row) {
            accepted[row] = statuses[old_size + row] != RowStatus::rejected;
            indices[old_size + row] = insertion_count_ + static_cast<std::int64_t>(row);
        }
        std::size_t member_count = 0;
        for (std::size_t row = 0; row < statuses.size(); ++row) {
            if (statuses[row] != RowStatus::member) continue;
            if (member_count < row) {
                for (std::size_t j = 0; j < points.m; ++j)
                    values[member_count * points.m + j] = values[row * points.m + j];
                indices[member_count] = indices[row];
            }
            ++member_count;
        }
        values.resize(member_count * points.m);
        indices.resize(member_count);
        values.shrink_to_fit();
        indices.shrink_to_fit();
        insertion_count_ += static_cast<std::int64_t>(points.count);
        unindexed_ = std::move(members);
        return true;
    }

    Archive archive_;
    std::vector<std::int64_t> insertion_indices_;  // by slot of `archive_`
    std::optional<Members> unindexed_;             // if set, it supersedes the two above
    std::int64_t insertion_count_ = 0;
    bool replaces_equal_;
};

}  // namespace ela::detail
