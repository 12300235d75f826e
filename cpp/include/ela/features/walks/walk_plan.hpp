// The parameters that all walks of one Sampling share, and the layout of their points in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"
#include "ela/features/sampling.hpp"
#include "ela/features/space_properties.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail {

// How a point stores the keys of its evaluated moves. A key identifies a move across points.
enum class KeyFormat : std::uint8_t {
    implicit,  // none are stored: neighbour i has the key i, or no measure reads keys
    indices,   // the moves' indices in the space
    hashes,    // hashes of the moves' changes to the solution (see move_keys.hpp)
};

class WalkPlan {
public:
    static constexpr std::size_t max_neighbourhood_values = std::size_t{1} << 26;
    static constexpr double max_output_values = 0x1p28;  // of a result that lists the points

    // `needs_neighbours` and `needs_move_keys` are whether a selected measure reads those. The
    // characters passed to derive_seed are arbitrary tags of independent random streams.
    WalkPlan(const Problem& sampled_problem, const Sampling& sampling, bool needs_neighbours,
             bool needs_move_keys, std::uint64_t user_seed)
        : problem(sampled_problem),
          m(sampled_problem.m()),
          neighbourhood_size(sampled_problem.space().neighbourhood_size()),
          is_regular(sampled_problem.space().is_regular()),
          has_headers(sampled_problem.has_outcomes() || !is_regular),
          is_adaptive(sampling.kind == Sampling::Kind::adaptive_walk),
          walk_count(sampling.walks),
          shape(compute_walk_shape(sampling, sampled_problem.space(), needs_neighbours)),
          expected_evaluation_count(estimate_evaluations(sampling, shape, sampled_problem.n())),
          seed(derive_seed(user_seed, {is_adaptive ? std::uint64_t{'a'} : std::uint64_t{'r'}})),
          share_(sampling.share) {
        check_neighbour_count(shape.neighbour_count);
        const bool is_truncated = shape.neighbour_count < neighbourhood_size;
        if (needs_move_keys && !has_stable_move_indices(problem.space())) {
            key_format = KeyFormat::hashes;
        } else if (needs_move_keys && (is_truncated || has_headers)) {
            key_format = KeyFormat::indices;
        }
        if (!is_regular || is_truncated) return;
        for (std::size_t i = 0; i < shape.neighbour_count; ++i)
            all_moves.push_back(problem.space().get_move(i));
    }

    // The number of neighbours to evaluate at a solution that has `available_count`, in a space
    // that is not regular.
    [[nodiscard]] std::size_t count_sampled_neighbours(std::size_t available_count) const {
        const std::size_t count =
            std::min({available_count, shape.max_neighbour_count,
                      share_ ? apply_share(*share_, available_count) : available_count});
        check_neighbour_count(count);
        return count;
    }

    // Whether a walk can be performed again, on any thread, instead of being stored.
    [[nodiscard]] bool is_repeatable() const {
        return problem.is_incremental() && problem.is_thread_safe();
    }

    // Whether a walk is repeatable, and its path and length do not depend on the neighbours. A
    // point can then be generated without evaluating the neighbours of those before it.
    [[nodiscard]] bool has_fixed_path() const {
        return is_repeatable() && is_regular && !is_adaptive && !(shape.is_budgeted && has_headers);
    }

    const Problem& problem;
    std::size_t m;
    std::size_t neighbourhood_size;  // an estimate unless is_regular
    bool is_regular;
    bool has_headers;  // whether points differ in their counts or feasibility (see WalkPoint)
    bool is_adaptive;
    std::size_t walk_count;
    WalkShape shape;  // the steps of a random walk, and the neighbours evaluated per point
    double expected_evaluation_count;  // of all walks
    std::uint64_t seed;
    KeyFormat key_format = KeyFormat::implicit;
    std::vector<Move> all_moves;  // empty unless every point evaluates the same moves

private:
    void check_neighbour_count(std::size_t count) const {
        if (count * m <= max_neighbourhood_values) return;
        throw_input_error(
            "a neighbourhood of ", count, " solutions in ", m,
            " objectives exceeds the limit of 2^26 values; sample it with share or neighbours");
    }

    std::optional<double> share_;
};

// A view of a point of a walk. With m objectives, and r evaluated neighbours of which f are
// feasible, a point is these doubles:
//
//     5      only if plan.has_headers: the fields of `Header`. Otherwise all solutions are feasible
//     m      the point's objectives, unscaled and maximised; unspecified if it is infeasible
//     f * m  the objectives of its feasible neighbours, row-major
//     1      the key of the move to the next point, if there is one
//     f      unless KeyFormat::implicit: the keys of the moves to those neighbours, ascending
//     f      only with KeyFormat::hashes: for each key, the row of its neighbour
//     r − f  the violations of the other neighbours
class WalkPoint {
public:
    enum Header : std::uint8_t {
        violation,
        neighbourhood_size,
        neighbour_count,
        feasible_count,
        charged_count,
        header_size
    };

    WalkPoint(const WalkPlan& plan, const double* data) : plan_(&plan), data_(data) {}

    // The number of doubles in a point with these counts of evaluated and feasible neighbours.
    static std::size_t compute_size(const WalkPlan& plan, std::size_t evaluated,
                                    std::size_t feasible) {
        const std::size_t key_width = plan.key_format == KeyFormat::hashes    ? 2
                                      : plan.key_format == KeyFormat::indices ? 1
                                                                              : 0;
        return get_objectives_offset(plan) + plan.m + feasible * (plan.m + key_width) + 1 +
               (evaluated - feasible);
    }
    static std::size_t get_objectives_offset(const WalkPlan& plan) {
        return plan.has_headers ? std::size_t{header_size} : 0;
    }
    [[nodiscard]] std::size_t size() const {
        return compute_size(*plan_, count_neighbours(), count_feasible_neighbours());
    }

    [[nodiscard]] double get_violation() const { return plan_->has_headers ? data_[violation] : 0; }
    [[nodiscard]] bool is_feasible() const { return get_violation() == 0; }
    // The number of neighbours, evaluated or not.
    [[nodiscard]] std::size_t get_neighbourhood_size() const {
        return read_count(neighbourhood_size, plan_->neighbourhood_size);
    }
    // The number of evaluated neighbours.
    [[nodiscard]] std::size_t count_neighbours() const {
        return read_count(neighbour_count, plan_->shape.neighbour_count);
    }
    [[nodiscard]] std::size_t count_feasible_neighbours() const {
        return read_count(feasible_count, plan_->shape.neighbour_count);
    }
    // The charged evaluations of the neighbours, and of the point unless it was evaluated as a
    // neighbour of the previous one. `step` is the point's index in its walk.
    [[nodiscard]] std::size_t count_charged_evaluations(std::size_t step) const {
        const std::size_t count = plan_->shape.neighbour_count;
        return read_count(charged_count, count + (step == 0 || count == 0 ? 1 : 0));
    }

    [[nodiscard]] const double* get_objectives() const {
        return data_ + get_objectives_offset(*plan_);
    }
    [[nodiscard]] Points get_feasible_neighbours() const {
        return {get_objectives() + plan_->m, count_feasible_neighbours(), plan_->m};
    }
    // The point itself if it is feasible, and its feasible neighbours.
    [[nodiscard]] Points get_feasible_solutions() const {
        if (!is_feasible()) return get_feasible_neighbours();
        return {get_objectives(), 1 + count_feasible_neighbours(), plan_->m};
    }
    // The violations of the count_neighbours() − count_feasible_neighbours() infeasible neighbours.
    [[nodiscard]] const double* get_neighbour_violations() const {
        return data_ + size() - (count_neighbours() - count_feasible_neighbours());
    }

    [[nodiscard]] double get_step_key() const { return get_keys()[-1]; }
    // Not for KeyFormat::implicit.
    [[nodiscard]] const double* get_keys() const {
        return get_objectives() + (1 + count_feasible_neighbours()) * plan_->m + 1;
    }
    // Only for KeyFormat::hashes.
    [[nodiscard]] const double* get_key_rows() const {
        return get_keys() + count_feasible_neighbours();
    }

private:
    [[nodiscard]] std::size_t read_count(Header field, std::size_t constant) const {
        return plan_->has_headers ? static_cast<std::size_t>(data_[field]) : constant;
    }

    const WalkPlan* plan_;
    const double* data_;
};

// Appends a solution's maximised `objectives` in the user's signs, or NaN if it is infeasible.
inline void append_user_objectives(const Problem& problem, const double* objectives,
                                   bool is_feasible, std::vector<double>& output) {
    const std::size_t m = problem.m();
    if (!is_feasible) return output.resize(output.size() + m, not_a_number);
    output.insert(output.end(), objectives, objectives + m);
    problem.flip_signs(&output[output.size() - m], 1);
}

// Consecutive points of one walk.
struct WalkBlock {
    const WalkPlan& plan;
    const double* const* addresses;  // of `count` points, preceded by that of the previous point
    std::size_t count;
    std::size_t first_step;  // the index of the first point in its walk

    WalkPoint operator[](std::size_t i) const { return {plan, addresses[i]}; }

    // The point before point i, if the walk has one and both are feasible.
    [[nodiscard]] std::optional<WalkPoint> find_feasible_predecessor(std::size_t i) const {
        if (first_step + i == 0) return std::nullopt;
        const WalkPoint previous(plan, *(addresses + i - 1));
        if (!previous.is_feasible() || !(*this)[i].is_feasible()) return std::nullopt;
        return previous;
    }
};

}  // namespace ela::detail
