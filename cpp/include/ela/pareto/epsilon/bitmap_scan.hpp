// The second stage of the epsilon indicator. For each reference point that the prefilter left, it
// searches for a point whose pairwise epsilon is within the current lower bound. Each objective is
// quantised into levels, with a bitmap per level of the points at or above it, so one AND per
// objective excludes up to 64 points; only the others are compared exactly.
// Without this stage, fronts of 500 to 10,000 points with m >= 3 take 1.5 to 3.7 times as long.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/random.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/pareto/bounded_points.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/pareto/epsilon/prefilter.hpp"
#include "ela/pareto/objective_pairs.hpp"

namespace ela::detail {

class EpsilonBitmapScan {
public:
    EpsilonBitmapScan(EpsilonPrefilter& prefilter, const Context& context)
        : prefilter_(prefilter),
          metric_(prefilter.metric),
          points_(prefilter.points),
          context_(context),
          word_count_((points_.size() + 63) / 64),
          level_count_(points_.size() > 1024 && prefilter.uncovered_rows.size() > 256
                           ? max_level_count
                           : 32),
          bitmaps_(metric_.m * level_count_ * word_count_) {
        for (std::size_t j = 0; j < metric_.m; ++j) {
            half_min_[j] = points_.get_min(j) / 2;
            scale_[j] = (max_level_ + 1) / std::max(points_.get_max(j) / 2 - half_min_[j], 1e-290);
        }
        for (std::size_t word = 0; word < word_count_; ++word) {
            if (word % 1024 == 1023) context.check_interrupt();
            for_each_pair(metric_.m, [&](auto /*k*/, auto j) { build_word(word, j); });
        }
    }

    // Processes the prefilter's uncovered rows. Stops early, leaving some, if trees would be
    // faster.
    void scan_uncovered() {
        Buffer<std::uint32_t>& rows = prefilter_.uncovered_rows;
        const std::size_t row_count = rows.size();
        // Approximately the number of words that can be scanned in the time of a tree search.
        const auto budget = static_cast<double>((points_.size() + row_count) * metric_.m * 16);
        const double budget_per_row = budget / static_cast<double>(row_count);
        const auto is_within_budget = [&] {
            const auto processed_count = static_cast<double>(row_count - rows.size());
            return static_cast<double>(work_) < budget / 4 + processed_count * budget_per_row;
        };
        // Starts with a random sample, because sorted rows could each raise the bound in turn.
        for (std::size_t i = 0; i < std::min<std::size_t>(row_count / 32, 64) && is_within_budget();
             ++i)
            process_row(rows[mix_bits(i) % row_count]);
        for (; !rows.empty() && is_within_budget(); rows.pop_back()) process_row(rows.back());
    }

private:
    static constexpr std::size_t max_level_count = 128;

    // The levels of `values` in objectives j and j + 1, which are non-decreasing in the values.
    [[nodiscard]] std::array<std::int32_t, 2> compute_levels(std::size_t j,
                                                             const ObjectivePair& values) const {
        const ObjectivePair scaled =
            (values * ObjectivePair::broadcast(0.5) - ObjectivePair::load(&half_min_[j])) *
            ObjectivePair::load(&scale_[j]);
        const ObjectivePair levels = elementwise_min(elementwise_max(scaled, ObjectivePair{}),
                                                     ObjectivePair::broadcast(max_level_));
        return {static_cast<std::int32_t>(levels.raw[0]), static_cast<std::int32_t>(levels.raw[1])};
    }

    // Fills one word of every bitmap of objectives j and j + 1.
    void build_word(std::size_t word, std::size_t j) {
        const std::size_t level_count = level_count_;
        const std::size_t word_count = word_count_;
        std::array<std::array<std::uint64_t, 2>, max_level_count> rows_at_level;
        std::fill_n(rows_at_level.begin(), level_count, std::array<std::uint64_t, 2>{});
        std::uint64_t bit = 1;
        for (std::size_t row = 64 * word; row < std::min(64 * word + 64, points_.size());
             ++row, bit *= 2) {
            const auto levels = compute_levels(j, points_.get_pair(row, j));
            rows_at_level[levels[0]][0] |= bit;
            rows_at_level[levels[1]][1] |= bit;
        }
        std::uint64_t* const words = &bitmaps_[j * level_count * word_count + word];
        std::array<std::uint64_t, 2> rows_above{};
        for (std::size_t level = level_count; level-- > 0;) {
            words[level * word_count] = rows_above[0] |= rows_at_level[level][0];
            words[(level_count + level) * word_count] = rows_above[1] |= rows_at_level[level][1];
        }
    }

    // Raises the prefilter's lower bound if no point covers `row`.
    void process_row(std::size_t row) {
        if (!with_fixed_width(metric_.m,
                              [&](auto fixed) { return has_covering_point(row, fixed); })) {
            prefilter_.raise_bound(row);
            work_ += word_count_ * 16;
        }
        if (work_ < next_check_) return;
        next_check_ = work_ + (1 << 16);
        context_.check_interrupt();
    }

    // May return false for a point whose pairwise epsilon equals the bound within rounding. Starts
    // at the last successful word, because in sorted sets consecutive rows have nearby covering
    // points.
    template <class Fixed>
    bool has_covering_point(std::size_t row, Fixed fixed) {
        const std::size_t m = fixed > 0 ? fixed : metric_.m;
        const double epsilon = prefilter_.epsilon;
        ObjectivePairs<Fixed::value> target;
        std::array<const std::uint64_t*, (fixed > 0 ? fixed : max_objective_count)> bitmaps;
        for_each_pair(m, [&](auto k, auto j) {
            target[k] = prefilter_.reference.get_pair(row, j);
            const auto levels =
                compute_levels(j, metric_.compute_min_point_values(target[k], epsilon));
            for (std::size_t lane = 0; lane < 2; ++lane)
                bitmaps[j + lane] =
                    &bitmaps_[((j + lane) * level_count_ + levels[lane]) * word_count_];
        });
        const auto scan_words = [&](std::size_t first, std::size_t last) {
            for (std::size_t word = first; word < last; ++word) {
                std::uint64_t candidates = ~std::uint64_t{0};
                for (std::size_t j = 0; j < m; ++j) candidates &= bitmaps[j][word];
                for (; candidates != 0; candidates &= candidates - 1) {
                    const std::size_t point = 64 * word + find_lowest_bit(candidates);
                    work_ += 8;
                    if (metric_.compute_for_row(target, points_.original[point],
                                                points_.get_signs(), m) > epsilon)
                        continue;
                    work_ += word - first;
                    last_word_ = word;
                    return true;
                }
            }
            work_ += last - first;
            return false;
        };
        return scan_words(last_word_, word_count_) || scan_words(0, last_word_);
    }

    EpsilonPrefilter& prefilter_;
    PairwiseEpsilon metric_;
    const BoundedPoints& points_;
    const Context& context_;
    std::size_t word_count_;
    std::size_t level_count_;
    double max_level_ = static_cast<double>(level_count_ - 1);
    Buffer<std::uint64_t> bitmaps_;  // indexed by objective, then level, then word
    std::array<double, max_objective_count> half_min_;
    std::array<double, max_objective_count> scale_;
    std::size_t last_word_ = 0;
    std::size_t work_ = 0;  // in units of one scanned word
    std::size_t next_check_ = 0;
};

}  // namespace ela::detail
