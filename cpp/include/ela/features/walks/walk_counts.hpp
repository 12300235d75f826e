// Counts the evaluations and the feasible points of walks, and explains what they leave undefined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/features/feature_set.hpp"
#include "ela/features/walks/walk_plan.hpp"

namespace ela::detail {

class WalkCounts {
public:
    void add_block(const WalkBlock& block) {
        for (std::size_t i = 0; i < block.count; ++i)
            evaluation_count_ += block[i].count_charged_evaluations(block.first_step + i);
        for (std::size_t i = 0; block.plan.has_headers && i < block.count; ++i) {
            const WalkPoint point = block[i];
            least_violation_ = std::min(least_violation_, point.get_violation());
            if (point.is_feasible()) {
                neighbour_count_ += point.count_neighbours();
                change_count_ += point.count_feasible_neighbours();
            }
            if (point.get_neighbourhood_size() == 0 &&
                block.first_step + i < block.plan.shape.length)
                ++short_walk_count_;
        }
    }

    void merge_counts(const WalkCounts& other) {
        evaluation_count_ += other.evaluation_count_;
        short_walk_count_ += other.short_walk_count_;
        least_violation_ = std::min(least_violation_, other.least_violation_);
        neighbour_count_ += other.neighbour_count_;
        change_count_ += other.change_count_;
    }

    [[nodiscard]] std::uint64_t get_evaluation_count() const { return evaluation_count_; }

    // Call it on the counts of all walks of `plan`.
    [[nodiscard]] std::vector<std::string> list_notes(const WalkPlan& plan) const {
        std::vector<std::string> notes;
        if (!plan.has_headers) return notes;
        const char* kind = plan.is_adaptive ? "adaptive" : "random";
        if (least_violation_ > 0) {
            notes.push_back(concat_to_string(
                "no point of the ", kind, " walks is feasible (",
                describe_least_violation(least_violation_),
                "), so measures of a point's objectives are NaN",
                plan.is_adaptive ? "" : "; adaptive walks move towards feasible solutions"));
        } else if (neighbour_count_ > 0 && change_count_ == 0) {
            notes.push_back(concat_to_string("no feasible point of the ", kind,
                                             " walks has a feasible neighbour in the sample, so "
                                             "measures of changes in the objectives are NaN"));
        }
        if (short_walk_count_ > 0) {
            notes.push_back(concat_to_string(short_walk_count_, " of ", plan.walk_count,
                                             " random walks ended before step ", plan.shape.length,
                                             ", at a solution without neighbours"));
        }
        return notes;
    }

private:
    std::uint64_t evaluation_count_ = 0;  // charged
    std::uint64_t short_walk_count_ = 0;  // random walks that ended early
    double least_violation_ = infinity;   // of the points
    std::uint64_t neighbour_count_ = 0;   // evaluated at the feasible points
    std::uint64_t change_count_ = 0;      // those of them that are feasible
};

}  // namespace ela::detail
