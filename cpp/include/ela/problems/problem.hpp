// The interface through which features and algorithms evaluate any problem. Its virtual functions
// take batches of solutions, so that the cost of a call is amortised.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/spaces/space.hpp"

namespace ela {

inline constexpr std::size_t max_objectives = 64;

// The maximum number of offspring in one call of a model's `evaluate_brood` (see adapter.hpp).
inline constexpr std::size_t max_batch_size = 128;

// The minimum and maximum of each objective, in the user's signs (not negated if minimised).
struct Bounds {
    std::vector<double> lower;
    std::vector<double> upper;
};

// A solution to evaluate, and a similar, evaluated solution from which to compute the difference.
// Records and objectives are as described at `Problem`.
struct Child {
    std::byte* record;   // the genes are input, the cache is output
    double* objectives;  // output: m values
    const std::byte* parent;
    const double* parent_objectives;
};

// What the evaluation of a solution yields besides its objectives.
struct Outcome {
    // The sum of the positive constraint values: 0 if the solution is feasible, and infinity if its
    // evaluation failed. The objectives of a solution with a positive violation are unspecified.
    double violation = 0;
    // False if no objective function was called, so that the solution costs no budget: it violates
    // a constraint that is checked beforehand, or its objectives were looked up.
    bool is_charged = true;

    [[nodiscard]] bool is_feasible() const { return violation == 0; }
};

// A search space with m objectives. Create one with `make_problem`, `load` or `generate`.
//
// A record has `record_bytes()` bytes: the packed solution (its genes), followed by a cache for
// incremental evaluation. All objectives that pass through this interface are maximised: a
// minimised one is negated, which is exact, and `flip_signs` restores the user's signs.
//
// If has_outcomes(), each evaluating function also writes an Outcome per solution to `outcomes`,
// unless that is null. Other problems ignore `outcomes`: all their solutions are feasible.
class Problem {
public:
    struct Traits {
        std::shared_ptr<const Space> space;
        std::vector<bool> maximise;  // per objective
        std::optional<Bounds> bounds;
        std::size_t cache_bytes = 0;  // per record
        // Evaluations are cheap and have no side effects, so callers may skip or repeat them.
        bool is_incremental = false;
        // Several threads may evaluate concurrently.
        bool is_thread_safe = true;
        // A solution may be infeasible, or not be charged.
        bool has_outcomes = false;
    };

    explicit Problem(Traits traits) : traits_(std::move(traits)) {
        detail::require_range("the number of objectives", traits_.maximise.size(), std::size_t{1},
                              max_objectives);
        for (const bool maximise : traits_.maximise) signs_.push_back(maximise ? 1 : -1);
        record_bytes_ = space().solution_bytes() + detail::round_up(traits_.cache_bytes, 8);
        traits_.is_thread_safe = traits_.is_thread_safe && space().is_thread_safe();
        if (traits_.bounds) validate_bounds(*traits_.bounds);
    }
    virtual ~Problem() = default;

    [[nodiscard]] const Space& space() const { return *traits_.space; }
    // The number of variables.
    [[nodiscard]] std::size_t n() const { return space().n(); }
    // The number of objectives.
    [[nodiscard]] std::size_t m() const { return signs_.size(); }
    [[nodiscard]] const std::vector<bool>& maximise() const { return traits_.maximise; }
    // 1 if the user maximises `objective`, otherwise −1.
    [[nodiscard]] double get_sign(std::size_t objective) const { return signs_[objective]; }
    [[nodiscard]] const std::optional<Bounds>& bounds() const { return traits_.bounds; }
    [[nodiscard]] bool is_incremental() const { return traits_.is_incremental; }
    [[nodiscard]] bool is_thread_safe() const { return traits_.is_thread_safe; }
    [[nodiscard]] bool has_outcomes() const { return traits_.has_outcomes; }
    [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }

    // Evaluates `count` contiguous records from their genes alone. Fills their caches, and writes
    // `count` rows of m `objectives`.
    virtual void evaluate(std::byte* records, std::size_t count, double* objectives,
                          Outcome* outcomes = nullptr) const = 0;

    // Evaluates `count` offspring in order, so one may be the parent of a later one.
    virtual void evaluate_offspring(const Child* offspring, std::size_t count,
                                    Outcome* outcomes = nullptr) const = 0;

    // Evaluates the neighbour that each of `count` moves leads to from an evaluated `record` with
    // these `objectives`. Writes `count` rows of m `neighbour_objectives`.
    virtual void evaluate_moves(const std::byte* record, const double* objectives,
                                const Move* moves, std::size_t count, double* neighbour_objectives,
                                Outcome* outcomes = nullptr) const = 0;

    // Applies `move` to the genes and the cache of an evaluated record, without evaluating it.
    virtual void apply_move(std::byte* record, Move move) const {
        space().apply_move(record, move);
    }

    // Replaces `genes` with the feasible solution whose objectives they are assigned.
    virtual void repair(std::byte* /*genes*/) const {}

    // Negates the minimised objectives in `row_count` rows of m values. This converts from the
    // engine's signs to the user's, and back.
    void flip_signs(double* objectives, std::size_t row_count) const {
        for (std::size_t j = 0; j < m(); ++j) {
            if (signs_[j] > 0) continue;
            // 0 − x, unlike −x, never produces a negative zero.
            for (std::size_t i = 0; i < row_count; ++i)
                objectives[i * m() + j] = 0 - objectives[i * m() + j];
        }
    }

private:
    void validate_bounds(const Bounds& bounds) const {
        if (bounds.lower.size() != m() || bounds.upper.size() != m()) {
            detail::throw_input_error("bounds: expected ", m(), " pairs, one per objective, got ",
                                      bounds.lower.size());
        }
        for (std::size_t j = 0; j < m(); ++j) {
            if (!(bounds.lower[j] < bounds.upper[j]) ||
                !std::isfinite(bounds.upper[j] - bounds.lower[j])) {
                detail::throw_input_error("bounds of objective ", j,
                                          ": expected finite lower < upper, got ", bounds.lower[j],
                                          " and ", bounds.upper[j]);
            }
        }
    }

    Traits traits_;
    std::vector<double> signs_;
    std::size_t record_bytes_ = 0;
};

namespace detail {

// A contiguous, zero-initialised array of one problem's records.
class Records {
public:
    Records(const Problem& problem, std::size_t count)
        : stride_(problem.record_bytes()), bytes_(count * stride_) {}

    std::byte* operator[](std::size_t i) { return bytes_.data() + i * stride_; }
    const std::byte* operator[](std::size_t i) const { return bytes_.data() + i * stride_; }
    [[nodiscard]] std::size_t size() const { return bytes_.size() / stride_; }
    void resize(std::size_t count) { bytes_.resize(count * stride_); }

private:
    std::size_t stride_;
    std::vector<std::byte> bytes_;
};

}  // namespace detail
}  // namespace ela
