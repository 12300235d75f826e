// The hypervolume contribution of one point in any number of objectives: its box, less the
// hypervolume of its limit set, which is the other points clipped to that box. Only the
// non-dominated part of the limit set matters, and a tree of bounding boxes finds it without
// visiting most points.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/bounding_box_tree.hpp"
#include "ela/pareto/hypervolume/cost_model.hpp"
#include "ela/pareto/hypervolume/translation.hpp"
#include "ela/pareto/hypervolume/wfg.hpp"

namespace ela::detail {

// One thread's workspace. The points of `tree` exceed `reference` in every objective, and `point`
// is a non-dominated one among them.
class alignas(cache_line_bytes) LimitSetSearch {
public:
    using Tree = BoundingBoxTree<double>;

    double compute_contribution(const Tree& tree, const double* point, const double* reference,
                                const Context& context) {
        if (!collect_limit_set(tree, point, reference)) return 0;
        const auto [box_volume, limit_set] = translate_limit_set(tree.m(), reference);
        const double shared_volume =
            limit_set.count == 0 ? 0 : wfg_.compute_volume(limit_set, context);
        return translator_.restore_scale(std::max(box_volume - shared_volume, 0.0));
    }

    // Approximate seconds on one core for `compute_contribution`.
    double estimate_seconds(const Tree& tree, const double* point, const double* reference,
                            const Context& context) {
        if (!collect_limit_set(tree, point, reference)) return 0;
        const Points limit_set = translate_limit_set(tree.m(), reference).limit_set;
        return 1e-9 * static_cast<double>(comparison_count_ * tree.m()) +
               sample_wfg_seconds(limit_set, 3, wfg_, context);
    }

private:
    // A node that the search has reached.
    struct NodeState {
        Tree::Node node;
        std::uint32_t entry_mask;            // the entries that are neither visited nor pruned
        std::size_t compared_count;          // of `rows_`, with which the entries were compared
        std::array<double, fanout> volumes;  // of the entries' clipped upper corners
    };
    struct QueueItem {
        double volume;  // at least that of each entry in the node's `entry_mask`
        NodeState* state;
        bool operator<(const QueueItem& other) const { return volume < other.volume; }
    };
    struct TranslatedBoxes {
        double box_volume;
        Points limit_set;
    };

    // Fills `rows_` with `point`, and then a superset of the non-dominated part of its limit set,
    // with infinity for each value that is clipped. Returns false if `point` is repeated.
    //
    // The search is best-first by clipped volume, so it reaches a row after those that dominate it,
    // up to rounding. It prunes an entry whose upper corner one of `rows_` weakly dominates.
    bool collect_limit_set(const Tree& tree, const double* point, const double* reference) {
        const std::size_t m = tree.m();
        rows_.assign(point, point + m);
        comparison_count_ = 0;
        NodeState* next_state = ensure_capacity(node_states_, tree.get_block_count());
        QueueItem* const heap = ensure_capacity(heap_, tree.get_block_count());
        return dispatch([&](auto isa) {
            using Vector = SimdVector<double, decltype(isa)>;
            Tree::Corner factors;
            for (std::size_t j = 0; j < m; ++j) factors[j] = 1 / (point[j] - reference[j]);
            std::size_t heap_size = 0;
            const auto enqueue = [&](QueueItem item) {
                heap[heap_size++] = item;
                std::push_heap(heap, heap + heap_size);
            };
            const auto open_node = [&](Tree::Node node) ELA_INLINE {
                NodeState& state = *next_state++;
                state.node = node;
                state.entry_mask = (1U << tree.size(node)) - 1;
                state.compared_count = 1;
                state.volumes.fill(1);
                const double* corners = tree.get_upper_corners(node);
                for (std::size_t j = 0; j < m; ++j) {
                    for (std::size_t k = 0; k < fanout; k += Vector::width) {
                        const Vector side = elementwise_min(Vector::load(corners + j * fanout + k),
                                                            Vector::broadcast(point[j])) -
                                            Vector::broadcast(reference[j]);
                        (side * Vector::broadcast(factors[j]) * Vector::load(&state.volumes[k]))
                            .store(&state.volumes[k]);
                    }
                }
                return &state;
            };
            std::size_t row_count = 1;
            std::size_t copy_count = 0;
            for (NodeState* current = open_node(tree.root); current != nullptr || heap_size > 0;) {
                if (current == nullptr) {
                    std::pop_heap(heap, heap + heap_size);
                    current = heap[--heap_size].state;
                }
                NodeState& state = *std::exchange(current, nullptr);
                const double* corners = tree.get_upper_corners(state.node);
                std::uint32_t mask = state.entry_mask;
                for (std::size_t row = state.compared_count; mask != 0 && row < row_count; ++row) {
                    ++comparison_count_;
                    for (std::size_t k = 0; k < fanout; k += Vector::width)
                        mask &= ~(std::uint32_t{compare_with_point<Vector, false>(
                                      corners + k, fanout, &rows_[row * m], m)}
                                  << k);
                }
                if (mask == 0) continue;
                std::size_t entry = find_lowest_bit(mask);
                for (std::uint32_t rest = mask; (rest &= rest - 1) != 0;) {
                    const std::size_t other = find_lowest_bit(rest);
                    entry = state.volumes[other] > state.volumes[entry] ? other : entry;
                }
                state.entry_mask = mask;
                state.compared_count = row_count;
                if (heap_size > 0 && state.volumes[entry] < heap[0].volume) {
                    enqueue({state.volumes[entry], &state});
                    continue;
                }
                state.entry_mask ^= 1U << entry;
                if (!Tree::is_leaf(state.node)) {
                    if (state.entry_mask != 0) enqueue({state.volumes[entry], &state});
                    current = open_node(tree.get_entries(state.node)[entry]);
                    continue;
                }
                current = &state;
                if (append_row(corners + entry, point, m)) {
                    ++row_count;
                } else if (++copy_count > 1) {
                    return false;
                }
            }
            return true;
        });
    }

    // Appends a leaf's entry to `rows_` unless it equals `point`, and returns whether it did.
    [[gnu::noinline]] bool append_row(const double* entry, const double* point, std::size_t m) {
        bool differs = false;
        for (std::size_t j = 0; j < m; ++j) {
            const bool is_worse = entry[j * fanout] < point[j];
            rows_.push_back(is_worse ? entry[j * fanout] : infinity);
            differs |= is_worse;
        }
        if (!differs) rows_.resize(rows_.size() - m);
        return differs;
    }

    // A row that is worse than the point in one objective only covers a whole slab of its box, so
    // it raises the reference point. That shrinks the limit set, and the cancellation error.
    TranslatedBoxes translate_limit_set(std::size_t m, const double* reference) {
        Tree::Corner lower;
        std::copy_n(reference, m, lower.begin());
        for (std::size_t first = m; first < rows_.size(); first += m) {
            std::size_t worse_count = 0;
            std::size_t worse_objective = 0;
            for (std::size_t j = 0; j < m; ++j) {
                const bool is_worse = rows_[first + j] < infinity;
                worse_count += is_worse;
                worse_objective = is_worse ? j : worse_objective;
                rows_[first + j] = std::min(rows_[first + j], rows_[j]);
            }
            if (worse_count == 1)
                lower[worse_objective] =
                    std::max(lower[worse_objective], rows_[first + worse_objective]);
        }
        const Points boxes = translator_({rows_, m}, lower.data());
        return {compute_box_volume(boxes[0], m), {boxes[1], boxes.count - 1, m}};
    }

    std::vector<double> rows_;
    Buffer<NodeState> node_states_;
    Buffer<QueueItem> heap_;
    std::size_t comparison_count_ = 0;
    BoxTranslator translator_;
    WfgHypervolume wfg_;
};

}  // namespace ela::detail
