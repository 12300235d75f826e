// A two-objective knapsack as a model for make_problem, with each way to declare its capacity.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "ela/problems/adapter.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace knapsack_models {

// Maximises a profit and minimises a loss. The cache holds the total weight.
class Items {
public:
    // The capacity is `capacity_fraction` of the weight of all items. If `rejects_violators`, an
    // evaluation of an overweight solution throws.
    Items(std::size_t n, double capacity_fraction, bool rejects_violators = false)
        : rejects_violators_(rejects_violators) {
        ela::Rng rng(n);
        const auto draw_value = [&] { return static_cast<double>(1 + rng.draw_below(100)); };
        for (std::size_t i = 0; i < n; ++i) {
            items_.push_back({draw_value(), draw_value(), draw_value()});
            capacity_ += capacity_fraction * items_.back().weight;
        }
    }

    [[nodiscard]] ela::BitStrings space() const { return ela::BitStrings(items_.size()); }
    [[nodiscard]] std::vector<bool> maximise() const { return {true, false}; }

protected:
    struct Sums {
        double profit = 0;
        double loss = 0;
        double weight = 0;
    };

    static double read_weight(const std::byte* cache) {
        double weight = 0;
        std::memcpy(&weight, cache, sizeof weight);
        return weight;
    }
    static void write_weight(std::byte* cache, double weight) {
        std::memcpy(cache, &weight, sizeof weight);
    }

    [[nodiscard]] double compute_excess(double weight) const { return weight - capacity_; }

    // The change from `parent`, or from the empty knapsack if that is null, to `child`.
    [[nodiscard]] Sums sum_changes(const std::uint64_t* parent, ela::Bits child) const {
        Sums sums;
        for (std::size_t word = 0; word < child.word_count(); ++word) {
            std::uint64_t bits = child.words()[word] ^ (parent != nullptr ? parent[word] : 0);
            for (; bits != 0; bits &= bits - 1) {
                const std::size_t i = 64 * word + ela::detail::find_lowest_bit(bits);
                const double sign = 2 * static_cast<int>(child[i]) - 1;
                sums.profit += sign * items_[i].profit;
                sums.loss += sign * items_[i].loss;
                sums.weight += sign * items_[i].weight;
            }
        }
        return sums;
    }

    [[nodiscard]] Sums compute_flip(ela::Bits x, ela::Move move) const {
        const double sign = 1 - 2 * static_cast<int>(x[move.first]);
        const Sums& item = items_[move.first];
        return {sign * item.profit, sign * item.loss, sign * item.weight};
    }

    // Writes the objectives of `sums`, and returns base_weight + sums.weight.
    double write_sums(const Sums& sums, double base_weight, double* objectives) const {
        if (rejects_violators_ && compute_excess(base_weight + sums.weight) > 0)
            throw std::logic_error("the model has evaluated a violator");
        objectives[0] = sums.profit;
        objectives[1] = sums.loss;
        return base_weight + sums.weight;
    }

private:
    std::vector<Sums> items_;
    double capacity_ = 0;
    bool rejects_violators_;
};

struct Unconstrained : Items {
    using Items::Items;
    void evaluate(ela::Bits x, double* objectives) const {
        write_sums(sum_changes(nullptr, x), 0, objectives);
    }
};

struct IncrementalUnconstrained : Items {
    using Items::Items;
    [[nodiscard]] std::size_t cache_bytes() const { return sizeof(double); }
    void evaluate(ela::Bits x, std::byte* cache, double* objectives) const {
        write_weight(cache, write_sums(sum_changes(nullptr, x), 0, objectives));
    }
    void update_cache(ela::Bits x, ela::Move move, std::byte* cache) const {
        double changes[2];
        write_weight(cache, write_sums(compute_flip(x, move), read_weight(cache), changes));
    }
    void move_changes(ela::Bits x, const std::byte* cache, const ela::Move* moves,
                      std::size_t count, double* changes) const {
        for (std::size_t i = 0; i < count; ++i)
            write_sums(compute_flip(x, moves[i]), read_weight(cache), changes + 2 * i);
    }
    void child_change(ela::Bits parent, ela::Bits child, std::byte* cache, double* change) const {
        write_weight(cache,
                     write_sums(sum_changes(parent.words(), child), read_weight(cache), change));
    }
};

// Adds the capacity to `Base` as a constraint that is known beforehand, and checked in full.
template <class Base>
struct CheckedBeforehand : Base {
    using Base::Base;
    [[nodiscard]] double compute_violation(ela::Bits x) const {
        return this->compute_excess(this->sum_changes(nullptr, x).weight);
    }
};

struct IncrementalCheckedBeforehand : CheckedBeforehand<IncrementalUnconstrained> {
    using CheckedBeforehand::CheckedBeforehand;
    void compute_move_violations(ela::Bits x, const std::byte* cache, const ela::Move* moves,
                                 std::size_t count, double* violations) const {
        for (std::size_t i = 0; i < count; ++i)
            violations[i] = compute_excess(read_weight(cache) + compute_flip(x, moves[i]).weight);
    }
    [[nodiscard]] double compute_child_violation(ela::Bits parent, ela::Bits child,
                                                 const std::byte* parent_cache) const {
        return compute_excess(read_weight(parent_cache) +
                              sum_changes(parent.words(), child).weight);
    }
};

struct OutputConstrained : Items {
    using Items::Items;
    void evaluate(ela::Bits x, double* objectives, double* violation) const {
        *violation = compute_excess(write_sums(sum_changes(nullptr, x), 0, objectives));
    }
};

struct IncrementalOutputConstrained : IncrementalUnconstrained {
    using IncrementalUnconstrained::IncrementalUnconstrained;
    void evaluate(ela::Bits x, std::byte* cache, double* objectives, double* violation) const {
        IncrementalUnconstrained::evaluate(x, cache, objectives);
        *violation = compute_excess(read_weight(cache));
    }
    void move_changes(ela::Bits x, const std::byte* cache, const ela::Move* moves,
                      std::size_t count, double* changes, double* violations) const {
        for (std::size_t i = 0; i < count; ++i) {
            violations[i] = compute_excess(
                write_sums(compute_flip(x, moves[i]), read_weight(cache), changes + 2 * i));
        }
    }
    void child_change(ela::Bits parent, ela::Bits child, std::byte* cache, double* change,
                      double* violation) const {
        IncrementalUnconstrained::child_change(parent, child, cache, change);
        *violation = compute_excess(read_weight(cache));
    }
};

}  // namespace knapsack_models
