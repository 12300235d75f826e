// The random distributions that the crossover and mutation operators draw from.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/random.hpp"

namespace ela::detail {

// Several small draws from one 64-bit random word, read as a fraction in [0, 1). Each draw
// multiplies it by the bound, returns the integer part and keeps the fractional part. The bias is
// at most the product of the bounds divided by 2^64.
class BatchedRandomDraws {
public:
    explicit BatchedRandomDraws(Rng& rng) : fraction_(rng.draw_bits()) {}

    std::uint32_t draw_below(std::uint64_t bound) {
        __extension__ using Uint128 = unsigned __int128;
        const Uint128 scaled = static_cast<Uint128>(fraction_) * bound;
        fraction_ = static_cast<std::uint64_t>(scaled);
        return static_cast<std::uint32_t>(scaled >> 64);
    }

    // Returns true with `probability`. Does not advance the state, so it must be the last draw.
    [[nodiscard]] bool draw_bernoulli(double probability) const {
        return static_cast<std::int64_t>(fraction_ >> 11) <
               static_cast<std::int64_t>(probability * 0x1p53);
    }

private:
    std::uint64_t fraction_;
};

// Two distinct integers in [0, count), from one random word; (0, 0) if `count` is 1.
inline std::pair<std::uint32_t, std::uint32_t> draw_distinct_pair(std::size_t count, Rng& rng) {
    BatchedRandomDraws draws(rng);
    const std::uint32_t first = draws.draw_below(count);
    const std::uint32_t second = draws.draw_below(count - 1);
    return {first, second + static_cast<std::uint32_t>(second >= first && count > 1)};
}

// An integer with a random sign and a magnitude d in [1, size), where size >= 2. The probability of
// d is proportional to 1 / 2^⌊log2 d⌋, so that every scale is as likely as any other.
inline std::int32_t draw_step_offset(std::size_t size, Rng& rng) {
    for (;;) {
        BatchedRandomDraws draws(rng);
        const std::uint32_t scale = 1U << draws.draw_below(find_highest_bit(size - 1) + 1);
        const std::uint32_t magnitude = scale + draws.draw_below(scale);
        const std::int32_t sign = 2 * static_cast<std::int32_t>(draws.draw_below(2)) - 1;
        if (magnitude < size) return sign * static_cast<std::int32_t>(magnitude);
    }
}

// A distribution over 0, 1, 2, …, sampled by inverting a table of cumulative probabilities.
class DiscreteDistribution {
public:
    static DiscreteDistribution make_binomial(std::size_t trial_count, double probability) {
        // The weights are computed outward from the mode, because those of the tails underflow.
        const auto n = static_cast<double>(trial_count);
        const std::size_t mode =
            std::min(trial_count, static_cast<std::size_t>((n + 1) * probability));
        // P(successes + 1) / P(successes).
        const auto get_next_ratio = [&](std::size_t successes) {
            const auto k = static_cast<double>(successes);
            return (n - k) * probability / ((k + 1) * (1 - probability));
        };
        std::vector<double> weights(mode + 1, 1);
        for (std::size_t k = mode; k > 0; --k) weights[k - 1] = weights[k] / get_next_ratio(k - 1);
        for (std::size_t k = mode; k < trial_count && weights[k] > negligible_weight; ++k)
            weights.push_back(weights[k] * get_next_ratio(k));
        return DiscreteDistribution(std::move(weights));
    }

    // The Poisson distribution with mean 1.
    static DiscreteDistribution make_unit_poisson() {
        std::vector<double> weights{1};
        while (weights.back() > negligible_weight)
            weights.push_back(weights.back() / static_cast<double>(weights.size()));
        return DiscreteDistribution(std::move(weights));
    }

    std::size_t draw_value(Rng& rng) const {
        const auto above =
            std::upper_bound(cumulative_.begin(), cumulative_.end(), rng.draw_uniform());
        return static_cast<std::size_t>(above - cumulative_.begin());
    }

    // Draws a value k, and calls action(0), …, action(k − 1).
    template <class Action>
    void repeat_randomly(Rng& rng, Action action) const {
        const double variate = rng.draw_uniform();
        for (std::size_t i = 0; variate >= cumulative_[i]; ++i) action(i);
    }

private:
    static constexpr double negligible_weight = 1e-18;

    explicit DiscreteDistribution(std::vector<double> weights) : cumulative_(std::move(weights)) {
        std::partial_sum(cumulative_.begin(), cumulative_.end(), cumulative_.begin());
        for (double& probability : cumulative_) probability /= cumulative_.back();
    }

    std::vector<double> cumulative_;
};

// Selects each of n variables independently with one probability, in time proportional to the
// number selected: a binomial number of steps of a Fisher–Yates shuffle.
class VariableSampler {
public:
    VariableSampler(std::size_t n, double probability)
        : count_distribution_(DiscreteDistribution::make_binomial(n, probability)), variables_(n) {
        std::iota(variables_.begin(), variables_.end(), 0U);
    }

    // Calls visit(variable) for each selected variable.
    template <class Visit>
    void sample_variables(Rng& rng, Visit visit) {
        count_distribution_.repeat_randomly(rng, [&](std::size_t i) {
            std::swap(variables_[i], variables_[i + rng.draw_below(variables_.size() - i)]);
            visit(variables_[i]);
        });
    }

private:
    DiscreteDistribution count_distribution_;
    std::vector<std::uint32_t> variables_;
};

}  // namespace ela::detail
