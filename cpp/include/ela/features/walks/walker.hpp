// Generates the points of random and adaptive walks, and evaluates their neighbours. A random walk
// moves to a random neighbour, feasible or not, for a fixed number of steps or until it has spent
// its budget. An adaptive walk moves to a random dominating neighbour, until no evaluated neighbour
// dominates. Either ends at a solution without neighbours.
//
// Characters passed to derive_seed are arbitrary tags of independent random streams.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/core/random.hpp"
#include "ela/features/walks/move_keys.hpp"
#include "ela/features/walks/move_sampler.hpp"
#include "ela/features/walks/walk_plan.hpp"
#include "ela/pareto/dominance.hpp"
#include "ela/spaces/listed_space.hpp"

namespace ela::detail {

// A point of a walk and its evaluated neighbours, feasible or not. Objectives are maximised.
struct EvaluatedPoint {
    const std::byte* genes;
    const double* objectives;
    double violation;
    Points neighbours;
    const Move* moves;        // by neighbour
    const Outcome* outcomes;  // by neighbour; null if the problem has none
};

// Performs one walk at a time: call start_walk, and then write_next_point until has_ended.
class Walker {
public:
    explicit Walker(const WalkPlan& plan)
        : plan_(plan),
          record_(plan.problem, 1),
          objectives_(plan.m),
          neighbourhood_size_(plan.neighbourhood_size),
          neighbour_count_(plan.shape.neighbour_count),
          sampler_(neighbourhood_size_, neighbour_count_),
          hasher_(plan.problem.space()) {}

    // The path and the neighbour samples use separate random streams, so the path of a random walk
    // does not depend on the number of neighbours.
    void start_walk(std::size_t walk) {
        path_rng_ = Rng(derive_seed(plan_.seed, {walk, 'p'}));
        sample_rng_ = Rng(derive_seed(plan_.seed, {walk, 's'}));
        draw_start();
        outcome_ = {};
        plan_.problem.evaluate(record_[0], 1, objectives_.data(), &outcome_);
        step_count_ = 0;
        has_ended_ = false;
        remaining_budget_ = static_cast<std::size_t>(count_walk_evaluations(
            static_cast<double>(plan_.shape.length), plan_.shape.neighbour_count));
        spend_budget(outcome_);
    }

    [[nodiscard]] bool has_ended() const { return has_ended_; }
    // The index of the current point in a random walk.
    [[nodiscard]] std::size_t get_step() const { return step_count_; }

    // Evaluates the neighbours of the current point, writes it as a WalkPoint at `offset` in
    // `buffer`, which grows as needed, and takes one step. Returns the offset after the point.
    // `visit`, if it is set, is called before the step.
    std::size_t write_next_point(std::vector<double>& buffer, std::size_t offset,
                                 const Context& context,
                                 const std::function<void(const EvaluatedPoint&)>& visit = {}) {
        if (!plan_.is_regular) list_moves();
        const std::size_t m = plan_.m;
        std::size_t size = WalkPoint::compute_size(plan_, neighbour_count_, neighbour_count_);
        if (buffer.size() < offset + size) buffer.resize(offset + size);
        double* point = &buffer[offset + WalkPoint::get_objectives_offset(plan_)];
        double* neighbours = point + m;
        std::copy_n(objectives_.data(), m, point);

        std::size_t move_index = path_rng_.draw_below(neighbourhood_size_);
        std::size_t position = move_index;  // of the next point among the evaluated neighbours
        if (neighbour_count_ > 0) {
            if (is_truncated()) position = draw_moves(move_index);
            evaluate_neighbours(point, neighbours, context);
        }
        if (visit) {
            visit({record_[0], point, outcome_.violation, Points(neighbours, neighbour_count_, m),
                   get_evaluated_moves().data(), outcomes_.empty() ? nullptr : outcomes_.data()});
        }
        if (plan_.is_adaptive) {
            has_ended_ = !choose_dominating_neighbour(point, neighbours, position);
            move_index = get_move_index(position);
        } else {
            has_ended_ = complete_random_point();
            ++step_count_;
        }
        // An incremental evaluation continues from these values, even if they are infeasible.
        if (!has_ended_ && neighbour_count_ > 0)
            std::copy_n(neighbours + position * m, m, objectives_.data());

        std::size_t feasible_count = neighbour_count_;
        if (plan_.has_headers) {
            feasible_count = remove_infeasible_rows(neighbours);
            size = write_outcomes(&buffer[offset], feasible_count);
        }
        write_keys(neighbours + feasible_count * m, move_index, feasible_count);
        if (!has_ended_) take_step(point, get_move(move_index), position);
        return offset + size;
    }

    // Takes the same step as write_next_point, but evaluates only the next point. It requires
    // WalkPlan::has_fixed_path, and a point that is not the last.
    void skip_point() {
        const std::size_t move_index = path_rng_.draw_below(neighbourhood_size_);
        if (neighbour_count_ > 0 && is_truncated()) sampler_.skip_indices(move_index, sample_rng_);
        std::array<double, max_objectives> point;
        std::copy_n(objectives_.data(), plan_.m, point.data());
        evaluate_step(point.data(), get_move(move_index));
        if (neighbour_count_ > 0) outcome_.is_charged = false;
        ++step_count_;
    }

private:
    static constexpr std::size_t max_start_attempt_count = 1000;

    // A random walk on a table's rows avoids an isolated start, from which it could measure
    // nothing.
    void draw_start() {
        const Space& space = plan_.problem.space();
        space.sample_solution(record_[0], path_rng_);
        if (plan_.is_adaptive || plan_.is_regular || find_listed_space(space) == nullptr) return;
        for (std::size_t attempt = 1; attempt < max_start_attempt_count; ++attempt) {
            space.list_moves(record_[0], listed_moves_);
            if (!listed_moves_.empty()) return;
            space.sample_solution(record_[0], path_rng_);
        }
    }

    void list_moves() {
        plan_.problem.space().list_moves(record_[0], listed_moves_);
        neighbourhood_size_ = listed_moves_.size();
        neighbour_count_ = plan_.count_sampled_neighbours(neighbourhood_size_);
        if (plan_.shape.is_budgeted)
            neighbour_count_ = std::min(neighbour_count_, remaining_budget_);
        sampler_.set_sizes(neighbourhood_size_, neighbour_count_);
    }

    // A feasible solution that is looked up counts, so that a cache does not change the walk.
    void spend_budget(const Outcome& outcome) {
        remaining_budget_ -= outcome.is_charged || outcome.is_feasible() ? 1 : 0;
    }

    // Deducts the evaluated neighbours from the budget, and returns whether the walk ends here.
    bool complete_random_point() {
        if (!plan_.has_headers) return step_count_ == plan_.shape.length;
        if (neighbourhood_size_ == 0 || step_count_ == plan_.shape.get_max_length()) return true;
        if (!plan_.shape.is_budgeted) return false;
        if (outcomes_.empty()) remaining_budget_ -= neighbour_count_;
        for (const Outcome& outcome : outcomes_) spend_budget(outcome);
        return remaining_budget_ < std::max<std::size_t>(plan_.shape.neighbour_count, 1);
    }

    // Whether only a sample of the current neighbourhood is evaluated.
    [[nodiscard]] bool is_truncated() const { return neighbour_count_ < neighbourhood_size_; }
    [[nodiscard]] Move get_move(std::size_t index) const {
        return plan_.is_regular ? plan_.problem.space().get_move(index) : listed_moves_[index];
    }
    // The index in the neighbourhood of the evaluated neighbour at `position`.
    [[nodiscard]] std::size_t get_move_index(std::size_t position) const {
        return is_truncated() ? sampler_.get_indices()[position] : position;
    }
    [[nodiscard]] const std::vector<Move>& get_evaluated_moves() const {
        return is_truncated() ? sampled_moves_ : plan_.is_regular ? plan_.all_moves : listed_moves_;
    }
    [[nodiscard]] bool is_neighbour_feasible(std::size_t position) const {
        return outcomes_.empty() || outcomes_[position].is_feasible();
    }

    // Fills sampled_moves_. Returns the position of the move `included`, which is always sampled.
    std::size_t draw_moves(std::size_t included) {
        const std::vector<std::uint32_t>& indices = sampler_.draw_indices(included, sample_rng_);
        sampled_moves_.resize(indices.size());
        for (std::size_t i = 0; i < indices.size(); ++i) sampled_moves_[i] = get_move(indices[i]);
        return static_cast<std::size_t>(std::lower_bound(indices.begin(), indices.end(), included) -
                                        indices.begin());
    }

    void evaluate_neighbours(const double* point, double* neighbours, const Context& context) {
        const std::vector<Move>& moves = get_evaluated_moves();
        if (plan_.problem.has_outcomes()) outcomes_.assign(moves.size(), Outcome{});
        // A problem that is not thread-safe, such as a Python function, may be vectorised, so it
        // gets the entire neighbourhood in one call.
        const std::size_t block_size = plan_.problem.is_thread_safe() ? 512 : moves.size();
        const auto evaluate_block = [&](std::size_t first, std::size_t last,
                                        std::size_t /*thread*/) {
            plan_.problem.evaluate_moves(record_[0], point, &moves[first], last - first,
                                         neighbours + first * plan_.m,
                                         outcomes_.empty() ? nullptr : &outcomes_[first]);
        };
        if (moves.size() <= block_size) return evaluate_block(0, moves.size(), 0);
        parallel_for_blocks(context, moves.size(), block_size, evaluate_block);
    }

    // Sets `position` to a random neighbour that dominates `point`, under constrained domination.
    // Returns false if there is none.
    bool choose_dominating_neighbour(const double* point, const double* neighbours,
                                     std::size_t& position) {
        dominating_.resize(neighbour_count_ + 1);
        std::size_t count = 0;
        const auto collect_positions = [&](const auto& is_dominating) {
            for (std::size_t i = 0; i < neighbour_count_; ++i) {
                dominating_[count] = static_cast<std::uint32_t>(i);
                count += is_dominating(i) ? 1 : 0;
            }
        };
        if (plan_.problem.has_outcomes()) {
            collect_positions([&](std::size_t i) {
                return outcomes_[i].violation < outcome_.violation ||
                       (outcomes_[i].is_feasible() &&
                        dominates(neighbours + i * plan_.m, point, plan_.m));
            });
        } else {
            with_fixed_width(plan_.m, [&](auto fixed_m) {
                // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
                const std::size_t m = fixed_m > 0 ? fixed_m : plan_.m;
                collect_positions(
                    [&](std::size_t i) { return dominates(neighbours + i * m, point, m); });
            });
        }
        position = count == 0 ? 0 : dominating_[path_rng_.draw_below(count)];
        return count > 0;
    }

    // Moves the rows of the feasible `neighbours` to the front, and returns their number.
    std::size_t remove_infeasible_rows(double* neighbours) const {
        std::size_t count = 0;
        for (std::size_t i = 0; i < neighbour_count_; ++i) {
            if (!is_neighbour_feasible(i)) continue;
            if (count < i)
                std::copy_n(neighbours + i * plan_.m, plan_.m, neighbours + count * plan_.m);
            ++count;
        }
        return count;
    }

    // Writes the header and the violations of the point at `data`, and returns the point's size.
    std::size_t write_outcomes(double* data, std::size_t feasible_count) const {
        const std::size_t size = WalkPoint::compute_size(plan_, neighbour_count_, feasible_count);
        double* violations = data + size - (neighbour_count_ - feasible_count);
        std::size_t charged_count = neighbour_count_ + (outcome_.is_charged ? 1 : 0);
        for (std::size_t i = 0; i < neighbour_count_ && !outcomes_.empty(); ++i) {
            charged_count -= outcomes_[i].is_charged ? 0 : 1;
            if (!outcomes_[i].is_feasible()) *violations++ = outcomes_[i].violation;
        }
        data[WalkPoint::violation] = outcome_.violation;
        data[WalkPoint::neighbourhood_size] = static_cast<double>(neighbourhood_size_);
        data[WalkPoint::neighbour_count] = static_cast<double>(neighbour_count_);
        data[WalkPoint::feasible_count] = static_cast<double>(feasible_count);
        data[WalkPoint::charged_count] = static_cast<double>(charged_count);
        return size;
    }

    // Writes the key of the step's move to `output`, followed by those of the feasible neighbours.
    void write_keys(double* output, std::size_t step_move_index, std::size_t feasible_count) {
        *output = static_cast<double>(step_move_index);
        double* keys = output + 1;
        if (plan_.key_format == KeyFormat::indices) {
            for (std::size_t i = 0; i < neighbour_count_; ++i) {
                if (is_neighbour_feasible(i)) *keys++ = static_cast<double>(get_move_index(i));
            }
        } else if (plan_.key_format == KeyFormat::hashes) {
            hasher_.set_solution(record_[0]);
            if (!has_ended_) *output = hasher_.compute_key(get_move(step_move_index));
            hashes_.clear();
            for (std::size_t i = 0; i < neighbour_count_; ++i) {
                if (is_neighbour_feasible(i))
                    hashes_.push_back(hasher_.compute_key(get_evaluated_moves()[i]));
            }
            const RadixSorter::Item* order = sorter_(hashes_.data(), feasible_count);
            for (std::size_t i = 0; i < feasible_count; ++i) {
                keys[i] = hashes_[order[i].index];
                keys[feasible_count + i] = order[i].index;
            }
        }
    }

    // Applies `move`. If the neighbours of `point` were evaluated, it is the one at `position`.
    void take_step(const double* point, Move move, std::size_t position) {
        if (neighbour_count_ == 0) return evaluate_step(point, move);
        // The point that lists a neighbour is charged for it.
        outcome_ = {outcomes_.empty() ? 0 : outcomes_[position].violation, false};
        plan_.problem.apply_move(record_[0], move);
    }

    // Evaluates and applies `move`. `point` is a copy of the current objectives.
    void evaluate_step(const double* point, Move move) {
        plan_.problem.evaluate_moves(record_[0], point, &move, 1, objectives_.data(), &outcome_);
        spend_budget(outcome_);
        plan_.problem.apply_move(record_[0], move);
    }

    const WalkPlan& plan_;
    // The current solution.
    Records record_;  // with its cache for incremental evaluation
    std::vector<double> objectives_;
    Outcome outcome_;
    std::size_t neighbourhood_size_;
    std::size_t neighbour_count_;     // evaluated
    std::vector<Move> listed_moves_;  // all its moves, if the space is not regular
    std::vector<Move> sampled_moves_;
    std::vector<Outcome> outcomes_;  // of the evaluated neighbours; empty if the problem has none

    MoveSampler sampler_;
    MoveHasher hasher_;
    RadixSorter sorter_;
    std::vector<double> hashes_;
    std::vector<std::uint32_t> dominating_;
    Rng path_rng_{0};
    Rng sample_rng_{0};
    std::size_t step_count_ = 0;
    std::size_t remaining_budget_ = 0;  // meaningful only if plan_.shape.is_budgeted
    bool has_ended_ = true;
};

}  // namespace ela::detail
