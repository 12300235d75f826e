// The search of an additive model: steepest descent, then simulated annealing.
//
// A run returns the best new solution at each of several depths (numbers of moves from its start),
// because the model may be a linearisation that holds only near the start.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ela/algorithms/surrogate/walkers.hpp"
#include "ela/core/random.hpp"

namespace ela::detail::surrogate {

// The outputs are `objective_count` minimised objectives, followed by constraints that are
// satisfied at or below 0.
struct AdditiveModel {
    const float* tables;  // [output * feature_count + feature]
    std::size_t feature_count;
    std::size_t output_count;
    std::size_t objective_count;
};

struct ModelRun {
    const Code* start;
    const float* start_outputs;
    // The objectives y cost sum(sum_weights * y) + max(chebyshev_weights * y).
    const float* sum_weights;
    const float* chebyshev_weights;
    // The cost of listing and looking up features, after which the run ends.
    std::size_t work_limit;
};

template <class Walker>
class ModelSearch {
public:
    // No solution whose hash is in the sorted range `excluded` is returned.
    ModelSearch(Walker walker, const std::uint64_t* excluded, std::size_t excluded_count,
                std::uint64_t seed)
        : walker_(std::move(walker)),
          excluded_(excluded),
          excluded_count_(excluded_count),
          rng_(seed),
          features_(4 * walker_.get_size() + 8),
          best_codes_(depth_limits.size() * walker_.get_size()) {}

    // Appends the codes of the solutions that it finds to `solutions`.
    void run_search(const AdditiveModel& model, const ModelRun& run, std::vector<Code>& solutions) {
        model_ = model;
        run_ = run;
        walker_.load_solution(run.start);
        outputs_.assign(run.start_outputs, run.start_outputs + model.output_count);
        trial_outputs_ = outputs_;
        best_scores_.fill(infinity);
        depth_ = depth_class_ = work_ = next_snapshot_work_ = 0;
        calibrate_scales();
        descend_steeply();
        run_annealing();
        float best_score = infinity;
        for (std::size_t i = 0; i < depth_limits.size(); ++i) {
            if (best_scores_[i] < (i < 2 ? infinity : best_score)) {
                const Code* codes = &best_codes_[i * walker_.get_size()];
                solutions.insert(solutions.end(), codes, codes + walker_.get_size());
            }
            best_score = std::min(best_score, best_scores_[i]);
        }
    }

private:
    using Move = typename Walker::Move;

    static constexpr float infinity = std::numeric_limits<float>::infinity();
    // The largest depth of each class of depths; the last class has no limit.
    static constexpr std::array<std::size_t, 8> depth_limits{1, 2, 3, 5, 8, 16, 40, SIZE_MAX};
    static constexpr std::size_t descent_step_count = 5;
    static constexpr std::size_t calibration_move_count = 16;
    // The work of drawing, applying and undoing a move, in table lookups.
    static constexpr std::size_t move_work = 32;

    // Applies `move`, sets trial_outputs_, and returns the inverse move.
    Move try_move(const Move& move) {
        std::size_t* removed = features_.data();
        std::size_t* added = walker_.list_features(move, removed);
        const Move inverse = walker_.apply_move(move);
        walker_.list_features(inverse, added);
        const auto count = static_cast<std::size_t>(added - removed);
        for (std::size_t k = 0; k < model_.output_count; ++k) {
            const float* table = model_.tables + k * model_.feature_count;
            float change = 0;
            for (std::size_t i = 0; i < count; ++i) change += table[added[i]] - table[removed[i]];
            trial_outputs_[k] = outputs_[k] + change;
        }
        work_ += move_work + 2 * count * (model_.output_count + 1);
        return inverse;
    }

    void accept_trial(float energy) {
        outputs_.swap(trial_outputs_);
        energy_ = energy;
        if (++depth_ >= depth_limits[depth_class_]) ++depth_class_;
    }

    [[nodiscard]] float compute_cost(const std::vector<float>& outputs) const {
        float sum = 0;
        float largest = -infinity;
        for (std::size_t k = 0; k < model_.objective_count; ++k) {
            sum += run_.sum_weights[k] * outputs[k];
            largest = std::max(largest, run_.chebyshev_weights[k] * outputs[k]);
        }
        return sum + largest;
    }

    [[nodiscard]] float compute_penalty(const std::vector<float>& outputs) const {
        float penalty = 0;
        for (std::size_t k = model_.objective_count; k < model_.output_count; ++k)
            penalty += penalty_weights_[k] * std::max(0.0F, outputs[k]);
        return penalty;
    }

    // Measures the typical change by a move, so that temperatures and penalties need no units.
    void calibrate_scales() {
        const float start_cost = compute_cost(outputs_);
        penalty_weights_.assign(model_.output_count, 0);
        float total_change = 0;
        for (std::size_t i = 0; i < calibration_move_count; ++i) {
            walker_.apply_move(try_move(walker_.draw_move(rng_)));
            total_change += std::abs(compute_cost(trial_outputs_) - start_cost);
            for (std::size_t k = model_.objective_count; k < model_.output_count; ++k)
                penalty_weights_[k] += std::abs(trial_outputs_[k] - outputs_[k]);
        }
        total_change = std::max(total_change, 1e-9F);
        mean_change_ = total_change / calibration_move_count;
        for (float& weight : penalty_weights_) weight = weight > 0 ? 2 * total_change / weight : 0;
        energy_ = start_cost + compute_penalty(outputs_);
    }

    // Returns the energy of the solution that try_move led to, and keeps it if it is the best.
    float score_trial() {
        const float penalty = compute_penalty(trial_outputs_);
        const float energy = compute_cost(trial_outputs_) + penalty;
        // The walk may cross a constraint, but its results should not.
        const float score = energy + 30 * penalty;
        if (score < best_scores_[depth_class_] && work_ >= next_snapshot_work_) {
            work_ += walker_.get_size() / 2;
            // A long descent improves at most moves, and copying each would dominate its cost.
            if (depth_ > 2 * descent_step_count)
                next_snapshot_work_ = work_ + 2 * walker_.get_size();
            if (!std::binary_search(excluded_, excluded_ + excluded_count_,
                                    walker_.compute_hash())) {
                best_scores_[depth_class_] = score;
                walker_.store_solution(&best_codes_[depth_class_ * walker_.get_size()]);
            }
        }
        return energy;
    }

    // Takes the best of a sample of moves, while that improves.
    void descend_steeply() {
        for (std::size_t step = 0; step < descent_step_count; ++step) {
            const std::size_t step_limit = work_ + run_.work_limit / (2 * descent_step_count);
            Move best_move{};
            float best_energy = energy_;
            while (work_ <= step_limit) {
                const Move move = walker_.draw_move(rng_);
                const Move inverse = try_move(move);
                if (const float energy = score_trial(); energy < best_energy) {
                    best_energy = energy;
                    best_move = move;
                }
                walker_.apply_move(inverse);
            }
            if (best_energy >= energy_) return;
            try_move(best_move);
            accept_trial(best_energy);
        }
    }

    // Cools linearly to 0, from a random temperature.
    void run_annealing() {
        const auto fraction = static_cast<float>(rng_.draw_uniform());
        const float slope =
            0.3F * fraction * fraction * mean_change_ / static_cast<float>(run_.work_limit);
        while (work_ < run_.work_limit) {
            const float temperature = slope * static_cast<float>(run_.work_limit - work_);
            const Move inverse = try_move(walker_.draw_move(rng_));
            const float energy = score_trial();
            const float increase = energy - energy_;
            if (increase < 0 || (increase < 8 * temperature &&
                                 rng_.draw_bernoulli(std::exp(-increase / temperature)))) {
                accept_trial(energy);
            } else {
                walker_.apply_move(inverse);
            }
        }
    }

    Walker walker_;
    const std::uint64_t* excluded_;
    std::size_t excluded_count_;
    Rng rng_;
    std::vector<std::size_t> features_;
    std::vector<Code> best_codes_;
    std::array<float, depth_limits.size()> best_scores_{};

    AdditiveModel model_{};
    ModelRun run_{};
    std::vector<float> outputs_, trial_outputs_, penalty_weights_;
    float energy_ = 0, mean_change_ = 0;
    std::size_t depth_ = 0, depth_class_ = 0, work_ = 0, next_snapshot_work_ = 0;
};

}  // namespace ela::detail::surrogate
