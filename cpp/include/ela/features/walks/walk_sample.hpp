// The points of all walks of one sampling, and the scale of the objectives that they determine.
//
// The scale can depend on the entire sample, which may not fit in memory. So a first pass performs
// the walks and computes the scale, and a second pass measures them. The second pass reads the
// points from a SpillBuffer or, for a large sample of an incremental problem, repeats the walks.
#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "ela/features/objective_scaling.hpp"
#include "ela/features/tolerance/link_tolerance.hpp"
#include "ela/features/walks/walk_reader.hpp"
#include "ela/problems/solution_set.hpp"

namespace ela::detail {

class WalkSample {
public:
    // `scales_by_neighbours` is whether the neighbours count for the scale, besides the points.
    WalkSample(const WalkPlan& plan, bool scales_by_neighbours, std::size_t thread_count)
        : plan_(plan),
          scales_by_neighbours_(scales_by_neighbours),
          reader_(plan, thread_count),
          link_tolerances_(plan.m) {}

    // Computes the scale, which may take a pass over all walks. Call it before read_walk.
    // `needs_ideal` is whether a measure reads the ideal point of the sample.
    void prepare_scale(bool needs_ideal, const Context& context) {
        scale_ = compute_scale(needs_ideal, get_evaluation_context(plan_.problem, context));
    }

    [[nodiscard]] const ObjectiveScale& get_scale() const { return scale_; }
    void set_scale(ObjectiveScale scale) { scale_ = std::move(scale); }

    // The solutions at `point` that count for the scale.
    [[nodiscard]] Points get_scale_solutions(WalkPoint point) const {
        if (scales_by_neighbours_) return point.get_feasible_solutions();
        return {point.get_objectives(), point.is_feasible() ? 1U : 0U, plan_.m};
    }

    // Estimates the link tolerances in a pass over all walks, without evaluating a black box again.
    // Call it after prepare_scale.
    void estimate_link_tolerances(const Context& context) {
        // An incremental problem adds each effect to a double, so only that sum is rounded.
        const double double_error = 1024 * scale_.get_resolution();
        if (plan_.is_repeatable() && double_error < 1e-7) {
            for (std::size_t j = 0; j < plan_.m; ++j) {
                const double factor = scale_.get_factor(j);  // 0 for a constant objective
                link_tolerances_[j].absolute = factor > 0 ? double_error / factor : 0;
            }
            make_integer_objectives_exact(context);
            return;
        }
        // An alteration is how much one step changes the effect of a move on an objective.
        AlterationSample alterations(plan_, count_steps(context));
        for (std::size_t walk = 0; walk < plan_.walk_count; ++walk) {
            bool is_consecutive = false;
            scan_walk(walk, context, [&](const WalkBlock& block) {
                for (std::size_t i = 0; i < block.count; ++i) {
                    const std::optional<WalkPoint> previous = block.find_feasible_predecessor(i);
                    if (previous) alterations.add_step(*previous, block[i], is_consecutive);
                    is_consecutive = previous.has_value();
                }
            });
        }
        for (std::size_t j = 0; j < plan_.m; ++j) {
            link_tolerances_[j] = LinkToleranceEstimator(alterations, j, plan_.neighbourhood_size)
                                      .estimate_tolerance();
        }
    }

    // By objective. They are in unscaled units, and so remain valid after set_scale.
    [[nodiscard]] const std::vector<LinkTolerance>& get_link_tolerances() const {
        return link_tolerances_;
    }

    // Visits the blocks of a walk. WalkReader describes `thread`.
    void read_walk(std::size_t walk, std::size_t thread, const Context& context,
                   const BlockVisitor& visitor) {
        if (stored_chunks_.empty()) return reader_.generate_walk(walk, thread, context, visitor);
        reader_.load_walk(spill_buffer_, stored_chunks_[walk], thread, context, visitor);
    }

    // Calls visit(block) on the calling thread, for each consecutive block of a walk.
    template <class Visit>
    void scan_walk(std::size_t walk, const Context& context, const Visit& visit) {
        const auto finish_block = [&](const WalkBlock& block, std::size_t /*slot*/) {
            visit(block);
        };
        read_walk(walk, 0, context, {{}, finish_block});
    }

private:
    // Removes the relative link tolerance of each objective whose values are integers in the first
    // neighbourhood that has feasible solutions, as LinkToleranceEstimator does for a black box.
    void make_integer_objectives_exact(const Context& context) {
        Walker walker(plan_);
        std::vector<double> point;
        Points solutions;
        for (std::size_t walk = 0; solutions.count < 2 && walk < plan_.walk_count; ++walk) {
            walker.start_walk(walk);
            while (solutions.count < 2 && !walker.has_ended()) {
                context.check_interrupt();
                walker.write_next_point(point, 0, context);
                solutions = WalkPoint(plan_, point.data()).get_feasible_solutions();
            }
        }
        for (std::size_t j = 0; j < plan_.m; ++j) {
            bool is_integer = true;
            for (std::size_t row = 0; is_integer && row < solutions.count; ++row)
                is_integer = solutions[row][j] == std::rint(solutions[row][j]);
            if (is_integer) link_tolerances_[j].relative = 0;
        }
    }

    // The number of steps between feasible points; the plan's estimate if the walks are not stored.
    double count_steps(const Context& context) {
        if (stored_chunks_.empty()) {
            return plan_.expected_evaluation_count /
                   static_cast<double>(plan_.shape.neighbour_count);
        }
        double count = 0;
        for (std::size_t walk = 0; walk < plan_.walk_count; ++walk) {
            scan_walk(walk, context, [&](const WalkBlock& block) {
                for (std::size_t i = 0; i < block.count; ++i)
                    count += block.find_feasible_predecessor(i) ? 1 : 0;
            });
        }
        return count;
    }

    // The points of a generated block are contiguous.
    SpillBuffer::Chunk store_block(const WalkBlock& block) {
        const double* end = block.addresses[block.count - 1] + block[block.count - 1].size();
        return spill_buffer_.append_chunk(block.addresses[0],
                                          static_cast<std::size_t>(end - block.addresses[0]));
    }

    ObjectiveScale compute_scale(bool needs_ideal, const Context& context) {
        const Problem& problem = plan_.problem;
        if (plan_.is_repeatable() && problem.bounds() && !needs_ideal) return {problem, nullptr};
        const double sample_bytes =
            plan_.expected_evaluation_count * static_cast<double>((plan_.m + 1) * sizeof(double));
        if (!plan_.is_repeatable() || sample_bytes < SpillBuffer::default_memory_bytes / 2.0)
            stored_chunks_.resize(plan_.walk_count);

        std::vector<ObjectiveExtremes> extremes(context.get_thread_count(),
                                                ObjectiveExtremes(plan_.m));
        std::vector<SpillBuffer::Chunk> chunks(count_slots(context.get_thread_count()));
        const auto process_block = [&](const WalkBlock& block, std::size_t thread,
                                       std::size_t slot) {
            for (std::size_t i = 0; i < block.count; ++i)
                extremes[thread].add_points(get_scale_solutions(block[i]));
            if (!stored_chunks_.empty()) chunks[slot] = store_block(block);
        };
        parallel_for_outer_or_inner(
            context, plan_.walk_count, true,
            [&](std::size_t walk, std::size_t thread, const Context& inner_context) {
                const auto finish_block = [&](const WalkBlock& /*block*/, std::size_t slot) {
                    if (!stored_chunks_.empty())
                        stored_chunks_[walk].push_back(std::move(chunks[slot]));
                };
                reader_.generate_walk(walk, thread, inner_context,
                                      {std::cref(process_block), std::cref(finish_block),
                                       /*needs_predecessor=*/false});
            });
        return {problem, &merge_thread_extremes(extremes)};
    }

    const WalkPlan& plan_;
    bool scales_by_neighbours_;
    WalkReader reader_;
    SpillBuffer spill_buffer_;
    std::vector<std::vector<SpillBuffer::Chunk>> stored_chunks_;  // by walk; empty if not stored
    ObjectiveScale scale_;
    std::vector<LinkTolerance> link_tolerances_;
};

}  // namespace ela::detail
