// Checks a model's known-beforehand constraints, and passes on only the solutions that satisfy
// them.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "ela/problems/adapter/model_adapter.hpp"

namespace ela::detail {

template <class Model>
using MoveViolationsMember = decltype(&Model::compute_move_violations);
template <class Model>
using ChildViolationMember = decltype(&Model::compute_child_violation);

// A violator has NaN objectives and no valid cache, so nothing can be computed from it
// incrementally. The last word of a record says whether the model has evaluated it; the neighbours
// and offspring of any other record are evaluated in full.
template <class Model>
class ConstraintFilter final : public ModelAdapter<Model> {
    using Base = ModelAdapter<Model>;

public:
    explicit ConstraintFilter(Model model) : Base(std::move(model), has_flag ? flag_bytes : 0) {}

    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  Outcome* outcomes = nullptr) const override {
        for (std::size_t i = 0; i < count; ++i) {
            std::byte* record = records + i * this->record_bytes();
            double* row = objectives + i * this->m();
            Outcome* outcome = offset_outcomes(outcomes, i);
            if (apply_check(compute_violation(record), record, row, outcome))
                this->evaluate_record(record, row, outcome);
        }
    }

    void evaluate_offspring(const Child* offspring, std::size_t count,
                            Outcome* outcomes = nullptr) const override {
        for (std::size_t first = 0; first < count; first += max_batch_size) {
            const std::size_t size = std::min(count - first, max_batch_size);
            if (Base::has_batch_evaluation && size >= Base::min_batch_size &&
                this->is_independent_batch(offspring + first, size)) {
                evaluate_independent_offspring(offspring + first, size,
                                               offset_outcomes(outcomes, first));
                continue;
            }
            for (std::size_t i = first; i < first + size; ++i) {
                Outcome* outcome = offset_outcomes(outcomes, i);
                if (check_child(offspring[i], outcome)) this->evaluate_child(offspring[i], outcome);
            }
        }
    }

    void evaluate_moves(const std::byte* record, const double* objectives, const Move* moves,
                        std::size_t count, double* neighbour_objectives,
                        Outcome* outcomes = nullptr) const override {
        if (!Base::has_move_changes || !is_evaluated(record))
            return this->evaluate_moves_in_full(record, moves, count, neighbour_objectives,
                                                outcomes);
        if (count == 1) {
            // G-SEMO's case, which needs no compaction.
            if (write_outcome(compute_move_violation(record, *moves), neighbour_objectives,
                              outcomes))
                Base::evaluate_moves(record, objectives, moves, 1, neighbour_objectives, outcomes);
            return;
        }
        for (std::size_t first = 0; first < count; first += max_batch_size) {
            evaluate_move_batch(
                record, objectives, moves + first, std::min(count - first, max_batch_size),
                neighbour_objectives + first * this->m(), offset_outcomes(outcomes, first));
        }
    }

    void apply_move(std::byte* record, Move move) const override {
        const bool was_evaluated = is_evaluated(record);
        if (was_evaluated && compute_move_violation(record, move) <= 0)
            return Base::apply_move(record, move);
        this->space().apply_move(record, move);
        set_evaluated(record, false);
        if (Base::has_move_changes && !was_evaluated) {
            // Rebuilds the cache if the move has led back to the feasible region.
            std::array<double, max_objectives> objectives;
            evaluate(record, 1, objectives.data());
        }
    }

private:
    static constexpr bool has_flag = Base::uses_earlier_evaluations;
    static constexpr std::size_t flag_bytes = 8;

    [[nodiscard]] bool is_evaluated(const std::byte* record) const {
        return has_flag && record[this->record_bytes() - flag_bytes] != std::byte{0};
    }

    void set_evaluated([[maybe_unused]] std::byte* record, [[maybe_unused]] bool value) const {
        if constexpr (has_flag) {
            const std::uint64_t word = value ? UINT64_MAX : 0;
            std::memcpy(record + this->record_bytes() - flag_bytes, &word, flag_bytes);
        }
    }

    [[nodiscard]] double compute_violation(const std::byte* genes) const {
        return this->get_model().compute_violation(this->make_view(genes));
    }

    // `record` must be evaluated.
    void compute_move_violations(const std::byte* record, const Move* moves, std::size_t count,
                                 double* violations) const {
        if constexpr (has_member<MoveViolationsMember, Model>) {
            this->get_model().compute_move_violations(
                this->make_view(record), record + this->get_gene_bytes(), moves, count, violations);
        } else {
            Records neighbour(*this, 1);
            for (std::size_t i = 0; i < count; ++i) {
                std::memcpy(neighbour[0], record, this->get_gene_bytes());
                this->space().apply_move(neighbour[0], moves[i]);
                violations[i] = compute_violation(neighbour[0]);
            }
        }
    }

    [[nodiscard]] double compute_move_violation(const std::byte* record, Move move) const {
        double violation = 0;
        compute_move_violations(record, &move, 1, &violation);
        return violation;
    }

    // Returns whether `violation` is that of a solution to evaluate. If not, writes its results.
    bool write_outcome(double violation, double* objectives, Outcome* outcome) const {
        const bool is_allowed = violation <= 0;
        if (outcome != nullptr) *outcome = {to_violation(violation), is_allowed};
        if (!is_allowed) std::fill_n(objectives, this->m(), not_a_number);
        return is_allowed;
    }

    // The same for a record, which the caller evaluates if the result is true.
    bool apply_check(double violation, std::byte* record, double* objectives,
                     Outcome* outcome) const {
        set_evaluated(record, violation <= 0);
        return write_outcome(violation, objectives, outcome);
    }

    // Returns true if `child` is left to be evaluated from its parent, and otherwise completes it.
    bool check_child(const Child& child, Outcome* outcome) const {
        if (!is_evaluated(child.parent)) {
            evaluate(child.record, 1, child.objectives, outcome);
            return false;
        }
        double violation = 0;
        if constexpr (has_member<ChildViolationMember, Model>) {
            violation = this->get_model().compute_child_violation(
                this->make_view(child.parent), this->make_view(child.record),
                child.parent + this->get_gene_bytes());
        } else {
            violation = compute_violation(child.record);
        }
        return apply_check(violation, child.record, child.objectives, outcome);
    }

    // At most max_batch_size offspring, of which none is the parent of another.
    void evaluate_independent_offspring(const Child* offspring, std::size_t count,
                                        Outcome* outcomes) const {
        std::array<Child, max_batch_size> allowed;
        std::array<std::size_t, max_batch_size> indices;
        std::size_t allowed_count = 0;
        for (std::size_t i = 0; i < count; ++i) {
            allowed[allowed_count] = offspring[i];
            indices[allowed_count] = i;
            allowed_count += check_child(offspring[i], offset_outcomes(outcomes, i));
        }
        std::array<Outcome, max_batch_size> allowed_outcomes;
        Base::evaluate_offspring(allowed.data(), allowed_count, allowed_outcomes.data());
        for (std::size_t k = 0; outcomes != nullptr && k < allowed_count; ++k)
            outcomes[indices[k]] = allowed_outcomes[k];
    }

    // At most max_batch_size moves. The allowed ones are evaluated into the first rows of the
    // outputs, and then moved to their own rows, from the last to the first.
    void evaluate_move_batch(const std::byte* record, const double* objectives, const Move* moves,
                             std::size_t count, double* neighbour_objectives,
                             Outcome* outcomes) const {
        std::array<double, max_batch_size> violations;
        compute_move_violations(record, moves, count, violations.data());
        std::array<Move, max_batch_size> allowed;
        std::size_t allowed_count = 0;
        for (std::size_t i = 0; i < count; ++i) {
            allowed[allowed_count] = moves[i];
            allowed_count += violations[i] <= 0;
        }
        if (allowed_count > 0) {
            Base::evaluate_moves(record, objectives, allowed.data(), allowed_count,
                                 neighbour_objectives, outcomes);
        }
        with_fixed_width(this->m(), [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t m = fixed_m > 0 ? fixed_m : this->m();
            for (std::size_t i = count; i-- > 0;) {
                double* row = neighbour_objectives + i * m;
                if (!(violations[i] <= 0)) {
                    std::fill_n(row, m, not_a_number);
                    if (outcomes != nullptr) outcomes[i] = {to_violation(violations[i]), false};
                    continue;
                }
                const double* source = neighbour_objectives + --allowed_count * m;
                for (std::size_t j = 0; j < m; ++j) row[j] = source[j];
                if (outcomes != nullptr)
                    outcomes[i] = Base::outputs_violation ? outcomes[allowed_count] : Outcome{};
            }
        });
    }
};

}  // namespace ela::detail
