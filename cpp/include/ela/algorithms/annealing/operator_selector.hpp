// Adaptive operator selection: probability matching on each operator's recent reward per cost.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ela/core/random.hpp"

namespace ela::detail::annealing {

class OperatorSelector {
public:
    explicit OperatorSelector(std::size_t operator_count) : statistics_(operator_count) {
        update_probabilities();
    }

    std::size_t draw_operator(Rng& rng) const {
        const double sample = rng.draw_uniform() * statistics_.back().cumulative_weight;
        std::size_t index = 0;
        for (std::size_t i = 0; i + 1 < statistics_.size(); ++i)
            index += sample >= statistics_[i].cumulative_weight ? 1 : 0;
        return index;
    }

    // `reward` must not be negative.
    void record_result(std::size_t index, double reward, double cost) {
        statistics_[index].reward += reward;
        statistics_[index].cost += cost;
        if (++result_count_ % update_interval == 0) update_probabilities();
    }

private:
    static constexpr std::size_t update_interval = 32;
    static constexpr double min_weight = 0.02;

    struct Statistics {
        double reward = 0;
        double cost = 0;
        double cumulative_weight = 0;
    };

    // An operator's weight is its squared rate relative to the best one, plus a minimum.
    void update_probabilities() {
        // The statistics cover about the last tenth of the results.
        const double decay =
            1 - update_interval / std::min(300 + 0.1 * static_cast<double>(result_count_), 2e4);
        double total_reward = 1e-200;  // positive, so that every rate is
        double total_cost = 1;
        for (const Statistics& each : statistics_) {
            total_reward += each.reward;
            total_cost += each.cost;
        }
        // The prior is four results at the mean rate.
        const auto compute_rate = [&](const Statistics& each) {
            return (each.reward + 4 * total_reward / total_cost) / (each.cost + 4);
        };
        double max_rate = 0;
        for (const Statistics& each : statistics_)
            max_rate = std::max(max_rate, compute_rate(each));
        double sum = 0;
        for (Statistics& each : statistics_) {
            const double ratio = compute_rate(each) / max_rate;
            each.cumulative_weight = sum += ratio * ratio + min_weight;
            each.reward *= decay;
            each.cost *= decay;
        }
    }

    std::vector<Statistics> statistics_;
    std::size_t result_count_ = 0;
};

}  // namespace ela::detail::annealing
