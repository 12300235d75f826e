// Finds the row with the maximum weighted sum, for non-negative weights and values in [0, 1].
// Single-precision sums exclude nearly all rows, and the rest are summed again in double precision.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/column_major_points.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

inline double compute_weighted_sum(const double* weights, const double* row, std::size_t m) {
    return std::inner_product(weights, weights + m, row, 0.0);
}

struct BestRow {
    static constexpr std::uint32_t none = UINT32_MAX;

    double score;
    std::uint32_t row = none;
};

// The rows in a bounding box tree. A box's upper corner bounds the weighted sums of its rows.
class PointTree {
public:
    void build_tree(Points rows, const Context& context) {
        columns_.reshape(rows.count, rows.m + 1);
        for (std::uint32_t row = 0; row < rows.count; ++row) {
            for (std::size_t j = 0; j < rows.m; ++j)
                columns_[j][row] = static_cast<float>(rows[row][j]);
            columns_[rows.m][row] = bit_cast<float>(row);
        }
        if (boxes_.m() != rows.m) boxes_ = BoundingBoxTree<float>(rows.m);
        boxes_.build_tree(columns_, rows.count, context);
        rows_ = rows;
    }

    [[nodiscard]] Points get_points() const { return rows_; }
    [[nodiscard]] const BoundingBoxTree<float>& get_boxes() const { return boxes_; }

    // The row at `position` in tree order, in which consecutive rows are spatially close.
    [[nodiscard]] std::uint32_t get_row(std::size_t position) const {
        return bit_cast<std::uint32_t>(columns_[rows_.m][position]);
    }

private:
    Points rows_;
    ColumnMatrix<float> columns_;
    BoundingBoxTree<float> boxes_{1};
};

// One thread's workspace. A search returns the best row if its score exceeds `threshold`, and else
// `BestRow::none`.
class WeightedSumSearch {
public:
    void reset_state(const PointTree& tree) {
        tree_ = &tree;
        insertion_count_ = 0;
        ensure_capacity(cached_values_, cache_capacity * tree.get_points().m);
        ensure_capacity(pending_, tree.get_boxes().get_block_count() + fanout);
    }

    // Adds `row` to a ring buffer, since nearby targets tend to need the same entering rows.
    void cache_row(std::uint32_t row) {
        const Points rows = tree_->get_points();
        const std::size_t slot = insertion_count_++ % cache_capacity;
        float* group = &cached_values_[slot / fanout * fanout * rows.m];
        if (insertion_count_ <= cache_capacity && slot % fanout == 0)
            std::fill_n(group, fanout * rows.m, -1e9F);
        for (std::size_t j = 0; j < rows.m; ++j)
            group[j * fanout + slot % fanout] = static_cast<float>(rows[row][j]);
        cached_rows_[slot] = row;
    }

    BestRow search_cached(const double* weights, double threshold) {
        Query query(tree_->get_points(), weights, threshold);
        dispatch([&](auto isa) {
            for (std::size_t slot = 0; slot < std::min(insertion_count_, cache_capacity);
                 slot += fanout)
                query.visit_leaf<SimdVector<float, decltype(isa)>>(
                    &cached_values_[slot * query.rows.m], &cached_rows_[slot]);
        });
        return query.best;
    }

    BestRow search_all(const double* weights, double threshold) {
        Query query(tree_->get_points(), weights, threshold);
        dispatch([&](auto isa) {
            using Vector = SimdVector<float, decltype(isa)>;
            const BoundingBoxTree<float>& boxes = tree_->get_boxes();
            PendingNode* top = pending_.data();
            *top++ = {query.cutoff, boxes.root};
            while (top != pending_.data()) {
                const auto [bound, node] = *--top;
                if (bound < query.cutoff) continue;
                if (boxes.is_leaf(node)) {
                    query.visit_leaf<Vector>(boxes.get_upper_corners(node),
                                             boxes.get_entries(node));
                    continue;
                }
                for (auto candidates = query.score_entries<Vector>(boxes.get_upper_corners(node));
                     candidates != 0; candidates &= candidates - 1)
                    *top++ = {query.scores[find_lowest_bit(candidates)],
                              boxes.get_entries(node)[find_lowest_bit(candidates)]};
            }
        });
        return query.best;
    }

private:
    static constexpr std::size_t cache_capacity = 512;

    struct PendingNode {
        float bound;
        std::uint32_t node;
    };

    struct Query {
        Query(Points points, const double* exact_weights, double threshold)
            : rows(points), weights(exact_weights), best{threshold} {
            const double total = std::accumulate(exact_weights, exact_weights + rows.m, 0.0);
            error_bound = static_cast<float>(total * static_cast<double>(rows.m + 4) * 0x1p-23);
            cutoff = static_cast<float>(threshold) - error_bound;
            for (std::size_t j = 0; j < rows.m; ++j)
                float_weights[j] = static_cast<float>(exact_weights[j]);
        }

        // Scores a node's entries in single precision, and returns a mask of those that may exceed
        // `best`.
        template <class Vector>
        std::uint32_t score_entries(const float* values) {
            std::array<Vector, fanout / Vector::width> sums{};
            for (std::size_t j = 0; j < rows.m; ++j, values += fanout) {
                for (std::size_t k = 0; k < sums.size(); ++k)
                    sums[k] = sums[k] + Vector::broadcast(float_weights[j]) *
                                            Vector::load(values + k * Vector::width);
            }
            std::uint32_t candidates = 0;
            for (std::size_t k = 0; k < sums.size(); ++k) {
                sums[k].store(&scores[k * Vector::width]);
                candidates |=
                    std::uint32_t{compare_greater_equal(sums[k], Vector::broadcast(cutoff))}
                    << k * Vector::width;
            }
            return candidates;
        }

        template <class Vector>
        void visit_leaf(const float* values, const std::uint32_t* entries) {
            for (auto candidates = score_entries<Vector>(values); candidates != 0;
                 candidates &= candidates - 1) {
                const std::size_t k = find_lowest_bit(candidates);
                if (scores[k] < cutoff) continue;
                cutoff = std::max(cutoff, scores[k] - 2 * error_bound);
                const double score = compute_weighted_sum(weights, rows[entries[k]], rows.m);
                if (score > best.score) best = {score, entries[k]};
            }
        }

        Points rows;
        const double* weights;
        BestRow best;
        // The maximum error of a single-precision score, and the lowest such score that may belong
        // to a better row.
        float error_bound, cutoff;
        std::array<float, max_objective_count> float_weights;
        std::array<float, fanout> scores;
    };

    const PointTree* tree_ = nullptr;
    Buffer<PendingNode> pending_;
    Buffer<float> cached_values_;  // in blocks with the layout of a tree leaf
    std::array<std::uint32_t, cache_capacity> cached_rows_{};
    std::size_t insertion_count_ = 0;
};

}  // namespace ela::detail
