// MOEA/D's population: the current solution of each subproblem, and the rules for replacing it.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "ela/algorithms/moead/weights.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

// Subproblem i minimises the Chebyshev cost max_j w_ij · (z_j − f_j), where f is a solution's
// objective vector and the ideal point z is the best value seen in each objective.
//
// Solutions occupy 2 · size reference-counted slots, so several subproblems can share one without
// a copy. This class stores their objectives; the caller stores their genes under the same slots.
// Subproblem i starts with slot i.
//
// An infeasible solution is stored with objectives of −∞, and so has an infinite cost: any feasible
// solution replaces it, and it replaces none. Only replace_by_violation compares two of them.
class MoeadPopulation {
public:
    using Pool = MoeadWeights::Pool;

    // An offspring that was generated for `subproblem` from parents in `pool`.
    struct Candidate {
        std::uint32_t slot;
        std::uint32_t subproblem;
        const Pool* pool;
    };

    // `weights` must outlive this object. `max_replacements` is the number of subproblems that one
    // offspring may replace.
    MoeadPopulation(const MoeadWeights& weights, std::size_t max_replacements)
        : unscaled_weights_(&weights.get_columns()),
          weights_(*unscaled_weights_),
          size_(weights.size()),
          stride_(weights.get_stride()),
          m_(weights.m()),
          max_replacements_(max_replacements),
          objectives_(2 * size_ * m_),
          violations_(2 * size_),
          ideal_(m_, std::numeric_limits<double>::lowest()),
          costs_(stride_, -infinity),
          slots_(size_),
          reference_counts_(2 * size_, 1),
          free_slots_(2 * size_),
          free_count_(size_),
          improved_subproblems_(size_ + 1) {
        std::iota(slots_.begin(), slots_.end(), 0U);
        std::iota(free_slots_.data(), free_slots_.data() + size_,
                  static_cast<std::uint32_t>(size_));
    }

    [[nodiscard]] std::uint32_t get_slot(std::size_t subproblem) const {
        return slots_[subproblem];
    }
    double* get_objectives(std::uint32_t slot) { return &objectives_[slot * m_]; }

    [[nodiscard]] bool is_feasible(std::uint32_t slot) const { return violations_[slot] == 0; }
    [[nodiscard]] bool has_infeasible_member() const {
        return !std::all_of(slots_.begin(), slots_.end(),
                            [this](std::uint32_t slot) { return is_feasible(slot); });
    }

    // For a problem with outcomes. A problem without them may write to get_objectives directly.
    void store_solution(std::uint32_t slot, const double* objectives, double violation) {
        violations_[slot] = violation;
        for (std::size_t j = 0; j < m_; ++j)
            objectives_[slot * m_ + j] = violation == 0 ? objectives[j] : -infinity;
    }

    // Measures objective j in `unit`s in every cost. Returns false, and changes nothing, if `unit`
    // is too close to 0 or infinity.
    bool scale_objective(std::size_t j, double unit) {
        if (!(unit > 1e-290 && unit < 1e290)) return false;
        for (std::size_t i = j * stride_; i < j * stride_ + size_; ++i)
            weights_[i] = (*unscaled_weights_)[i] / unit;
        has_stale_costs_ = true;
        return true;
    }

    // The mean absolute deviation of objective j over the subproblems' feasible solutions.
    [[nodiscard]] double compute_deviation(std::size_t j) const {
        std::vector<double> values;
        for (const std::uint32_t slot : slots_) {
            if (is_feasible(slot)) values.push_back(objectives_[slot * m_ + j]);
        }
        const auto compute_mean = [&](auto transform) {
            double sum = 0;
            for (const double value : values)
                sum += transform(value - values[0]) / static_cast<double>(values.size());
            return sum;
        };
        const double mean = compute_mean([](double value) { return value; });
        return compute_mean([&](double value) { return std::abs(value - mean); });
    }

    // Returns a slot for an offspring, with one reference. The replace_* functions and
    // discard_rejected release that reference.
    std::uint32_t allocate_slot() {
        const std::uint32_t slot = free_slots_[--free_count_];
        reference_counts_[slot] = 1;
        return slot;
    }

    void allocate_slots(Candidate* candidates, std::size_t count) {
        for (std::size_t k = 0; k < count; ++k) candidates[k].slot = allocate_slot();
    }

    // Includes an evaluated solution in z. It must precede a replacement with that solution.
    void update_ideal(std::uint32_t slot) { raise_ideal(m_, slot); }

    void update_ideal(const Candidate* candidates, std::size_t count) {
        with_objective_count([&](auto m) {
            for (std::size_t k = 0; k < count; ++k) raise_ideal(m, candidates[k].slot);
        });
    }

    // Assigns `slot` to the subproblems in `pool` whose cost it lowers: to all of them, or to
    // max_replacements random ones.
    void replace_in_pool(std::uint32_t slot, const Pool& pool, Rng& rng) {
        update_costs();
        std::size_t improved_count = 0;
        for (std::size_t k = 0; k < pool.size; ++k) {
            const std::uint32_t i = improved_subproblems_[improved_count] = pool.members[k];
            improved_count += compute_cost(m_, i, slot) < costs_[i];
        }
        assign_to_improved(slot, improved_count, rng);
        release_slot(slot);
    }

    // Assigns the infeasible solution in `slot` to up to max_replacements random ones of the
    // `count` `subproblems` whose violation is at least as large. It does not release the slot.
    void replace_by_violation(std::uint32_t slot, const std::uint32_t* subproblems,
                              std::size_t count, Rng& rng) {
        std::size_t improved_count = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const std::uint32_t i = improved_subproblems_[improved_count] = subproblems[k];
            improved_count += violations_[slot] <= violations_[slots_[i]];
        }
        assign_to_improved(slot, improved_count, rng);
    }

    // Frees the leading candidates k for which is_valid(k) holds and which provably change neither
    // z nor a subproblem of their pool. Returns their number.
    template <class IsValid>
    std::size_t discard_rejected(const Candidate* candidates, std::size_t count, IsValid is_valid) {
        update_costs();
        return dispatch_width(m_, [this, candidates, count, is_valid](auto isa, auto m) {
            const auto load_costs = [&](const auto& vector, std::size_t i) {
                return vector.load(&costs_[i]);
            };
            std::size_t k = 0;
            for (; k < count && is_valid(k); ++k) {
                const double* objectives = &objectives_[candidates[k].slot * m];
                const auto get_gap = [&](std::size_t j) { return ideal_[j] - objectives[j]; };
                bool exceeds_ideal = false;
                for (std::size_t j = 0; j < m; ++j) exceeds_ideal |= get_gap(j) < 0;
                if (exceeds_ideal || can_lower_cost(isa, m, weights_.data(), get_gap, load_costs,
                                                    *candidates[k].pool))
                    break;
            }
            for (std::size_t i = 0; i < k; ++i) free_slots_[free_count_ + i] = candidates[i].slot;
            free_count_ += k;
            return k;
        });
    }

    // Assigns each candidate to the subproblem that it was generated for, if it lowers its cost.
    void replace_selfishly(const Candidate* candidates, std::size_t count) {
        update_costs();
        with_objective_count([&](auto m) {
            for (const Candidate* candidate = candidates; candidate != candidates + count;
                 ++candidate) {
                const std::size_t i = candidate->subproblem;
                if (compute_cost(m, i, candidate->slot) < costs_[i])
                    assign_slot(i, candidate->slot);
                release_slot(candidate->slot);
            }
        });
    }

    // In the order of `candidates`, each subproblem gets the best candidate of its pool that has
    // not yet reached max_replacements, if that lowers its cost.
    void replace_collectively(const Candidate* candidates, std::size_t count) {
        update_costs();
        candidate_gaps_.assign(m_ * stride_, infinity);
        candidate_slots_.resize(size_);
        dispatch_width(m_, [&](auto isa, auto m) {
            const Candidate* end = candidates + count;
            for (const Candidate* candidate = candidates; candidate != end; ++candidate) {
                candidate_slots_[candidate->subproblem] = candidate->slot;
                for (std::size_t j = 0; j < m; ++j)
                    candidate_gaps_[j * stride_ + candidate->subproblem] =
                        ideal_[j] - objectives_[candidate->slot * m + j];
            }
            for (const Candidate* candidate = candidates; candidate != end; ++candidate) {
                const std::size_t i = candidate->subproblem;
                const auto get_weight = [&](std::size_t j) { return weights_[j * stride_ + i]; };
                const auto broadcast_cost = [&](const auto& vector, std::size_t) {
                    return vector.broadcast(costs_[i]);
                };
                if (can_lower_cost(isa, m, candidate_gaps_.data(), get_weight, broadcast_cost,
                                   *candidate->pool))
                    assign_best_candidate(i, *candidate->pool);
            }
        });
        for (std::size_t k = 0; k < count; ++k) release_slot(candidates[k].slot);
    }

private:
    // Calls body(m), with m as a compile-time constant if it is small.
    template <class Body>
    void with_objective_count(Body body) {
        with_fixed_width(m_, [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            if constexpr (fixed_m > 0) {
                body(fixed_m);
            } else {
                body(m_);
            }
        });
    }

    template <class Width>
    void raise_ideal(Width m, std::uint32_t slot) {
        const double* objectives = &objectives_[slot * m];
        for (std::size_t j = 0; j < m; ++j) {
            if (__builtin_expect(objectives[j] <= ideal_[j], 1)) continue;
            ideal_[j] = objectives[j];
            has_stale_costs_ = true;
        }
    }

    // The cost of the solution in `slot` for subproblem i.
    template <class Width>
    [[nodiscard]] double compute_cost(Width m, std::size_t i, std::uint32_t slot) const {
        double cost = weights_[i] * (ideal_[0] - objectives_[slot * m]);
        for (std::size_t j = 1; j < m; ++j) {
            const double gap = ideal_[j] - objectives_[slot * m + j];
            cost = std::max(cost, weights_[j * stride_ + i] * gap);
        }
        return cost;
    }

    void update_costs() {
        if (__builtin_expect(!has_stale_costs_, 1)) return;
        for (std::size_t i = 0; i < size_; ++i) costs_[i] = compute_cost(m_, i, slots_[i]);
        has_stale_costs_ = false;
    }

    // A SIMD prefilter, since most offspring improve nothing. Returns false only if
    // max_j get_factor(j) · columns[j][i] ≥ limit_i for every i in the pool's index range.
    // get_limits(vector, i) returns the limits from i on; `vector` only supplies the type.
    template <class Isa, class Width, class GetFactor, class GetLimits>
    bool can_lower_cost(Isa /*isa*/, Width m, const double* columns, GetFactor get_factor,
                        GetLimits get_limits, const Pool& pool) const {
        using Vector = SimdVector<double, Isa>;
        if (pool.range_end - pool.range_begin > 32 * pool.size) return true;  // too sparse to scan
        auto rejected = Vector::full_mask;
        for (std::size_t i = pool.range_begin; i < pool.range_end; i += Vector::width) {
            Vector cost = Vector::broadcast(get_factor(0)) * Vector::load(columns + i);
            for (std::size_t j = 1; j < m; ++j) {
                cost = elementwise_max(cost, Vector::broadcast(get_factor(j)) *
                                                 Vector::load(columns + j * stride_ + i));
            }
            rejected &= compare_greater_equal(cost, get_limits(cost, i));
        }
        return rejected != Vector::full_mask;
    }

    // A tie goes to the earlier member of the pool.
    [[gnu::noinline]] void assign_best_candidate(std::size_t i, const Pool& pool) {
        double min_cost = costs_[i];
        std::size_t best = size_;
        for (std::size_t k = 0; k < pool.size; ++k) {
            const std::size_t member = pool.members[k];
            const double cost = candidate_gaps_[member] < infinity
                                    ? compute_cost(m_, i, candidate_slots_[member])
                                    : infinity;
            if (cost >= min_cost) continue;
            min_cost = cost;
            best = member;
        }
        if (best == size_) return;
        assign_slot(i, candidate_slots_[best]);
        if (reference_counts_[candidate_slots_[best]] > max_replacements_)
            candidate_gaps_[best] = infinity;
    }

    // Assigns `slot` to up to max_replacements random ones of the first improved_subproblems_.
    void assign_to_improved(std::uint32_t slot, std::size_t improved_count, Rng& rng) {
        for (std::size_t k = 0; k < std::min(improved_count, max_replacements_); ++k) {
            std::swap(improved_subproblems_[k],
                      improved_subproblems_[k + rng.draw_below(improved_count - k)]);
            assign_slot(improved_subproblems_[k], slot);
        }
    }

    void assign_slot(std::size_t i, std::uint32_t slot) {
        release_slot(slots_[i]);
        ++reference_counts_[slots_[i] = slot];
        costs_[i] = compute_cost(m_, i, slot);
    }

    void release_slot(std::uint32_t slot) {
        if (--reference_counts_[slot] == 0) free_slots_[free_count_++] = slot;
    }

    const std::vector<double>* unscaled_weights_;
    std::vector<double> weights_;  // w_ij is at j * stride_ + i
    std::size_t size_;
    std::size_t stride_;
    std::size_t m_;
    std::size_t max_replacements_;
    std::vector<double> objectives_;  // m per slot
    std::vector<double> violations_;  // by slot
    std::vector<double> ideal_;
    std::vector<double> costs_;         // by subproblem, of its current solution
    bool has_stale_costs_ = true;       // whether z or w has changed since costs_ was computed
    std::vector<std::uint32_t> slots_;  // by subproblem
    std::vector<std::uint32_t> reference_counts_;  // by slot
    std::vector<std::uint32_t> free_slots_;        // a stack of free_count_ slots
    std::size_t free_count_;
    std::vector<std::uint32_t> improved_subproblems_;
    // For replace_collectively, by subproblem: the slot of its candidate, and z − f in the layout
    // of weights_. An infinite first gap marks a candidate that is missing or no longer available.
    std::vector<std::uint32_t> candidate_slots_;
    std::vector<double> candidate_gaps_;
};

}  // namespace ela::detail
