// Implements `Problem` with the members of a model; adapter.hpp describes them.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/solution_set.hpp"

namespace ela::detail {

// The detection idiom: true if `Member<Model>` is a valid type.
template <template <class> class Member, class Model, class = void>
inline constexpr bool has_member = false;
template <template <class> class Member, class Model>
inline constexpr bool has_member<Member, Model, std::void_t<Member<Model>>> = true;

template <class Model>
using BoundsMember = decltype(&Model::bounds);
template <class Model>
using RepairMember = decltype(&Model::repair);
template <class Model>
using CacheBytesMember = decltype(&Model::cache_bytes);
template <class Model>
using MoveChangesMember = decltype(&Model::move_changes);
template <class Model>
using ChildChangeMember = decltype(&Model::child_change);
template <class Model>
using EvaluateDistantMember = decltype(&Model::evaluate_distant);
template <class Model>
using EvaluateBatchMember = decltype(&Model::evaluate_brood);

template <class Model>
using ComputeViolationMember = decltype(&Model::compute_violation);

// Converts a model's value to that of Outcome::violation. NaN marks a failed evaluation.
inline double to_violation(double value) {
    return std::isnan(value) ? infinity : std::max(0.0, value);
}

// The outcomes from index `first` on, or null if the caller passed none.
inline Outcome* offset_outcomes(Outcome* outcomes, std::size_t first) {
    return outcomes != nullptr ? outcomes + first : nullptr;
}

// Uses the members that `Model` has, and full evaluation for the rest. It handles the violations
// that evaluations output; ConstraintFilter adds the constraints that are known beforehand.
template <class Model>
class ModelAdapter : public Problem {
public:
    // `reserved_bytes` are appended to each record's cache, for a derived class.
    explicit ModelAdapter(Model model, std::size_t reserved_bytes = 0)
        : Problem(make_traits(model, reserved_bytes)),
          model_(std::move(model)),
          n_(n()),
          gene_bytes_(space().solution_bytes()) {}

    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  Outcome* outcomes = nullptr) const override {
        for (std::size_t i = 0; i < count; ++i) {
            evaluate_record(records + i * record_bytes(), objectives + i * m(),
                            offset_outcomes(outcomes, i));
        }
    }

    void evaluate_offspring(const Child* offspring, std::size_t count,
                            Outcome* outcomes = nullptr) const override {
        std::size_t first = 0;
        if constexpr (has_batch_evaluation) {
            while (count - first >= min_batch_size) {
                const std::size_t size = std::min(count - first, max_batch_size);
                const auto evaluate_batch = [&](auto... violations) {
                    return model_.evaluate_brood(offspring + first, size, violations...);
                };
                if (!is_independent_batch(offspring + first, size) ||
                    !call_model(size, offset_outcomes(outcomes, first), evaluate_batch))
                    break;
                first += size;
            }
        }
        for (std::size_t i = first; i < count; ++i)
            evaluate_child(offspring[i], offset_outcomes(outcomes, i));
    }

    void evaluate_moves(const std::byte* record, const double* objectives, const Move* moves,
                        std::size_t count, double* neighbour_objectives,
                        Outcome* outcomes = nullptr) const override {
        if constexpr (!has_move_changes) {
            evaluate_moves_in_full(record, moves, count, neighbour_objectives, outcomes);
        } else if constexpr (outputs_violation) {
            for (std::size_t first = 0; first < count; first += max_batch_size) {
                const std::size_t size = std::min(count - first, max_batch_size);
                call_model(size, offset_outcomes(outcomes, first), [&](double* violations) {
                    model_.move_changes(make_view(record), record + gene_bytes_, moves + first,
                                        size, neighbour_objectives + first * m(), violations);
                    return true;
                });
            }
            add_base_objectives(objectives, neighbour_objectives, count);
        } else {
            model_.move_changes(make_view(record), record + gene_bytes_, moves, count,
                                neighbour_objectives);
            add_base_objectives(objectives, neighbour_objectives, count);
        }
    }

    void apply_move(std::byte* record, Move move) const override {
        if constexpr (has_cache) model_.update_cache(make_view(record), move, record + gene_bytes_);
        space().apply_move(record, move);
    }

    void repair([[maybe_unused]] std::byte* genes) const override {
        if constexpr (has_member<RepairMember, Model>) model_.repair(genes);
    }

protected:
    using SpaceType = std::decay_t<decltype(std::declval<const Model&>().space())>;
    using View = typename SpaceType::View;
    static constexpr bool has_cache = has_member<CacheBytesMember, Model>;
    static constexpr bool has_move_changes = has_member<MoveChangesMember, Model>;
    static constexpr bool has_child_change = has_member<ChildChangeMember, Model>;
    static constexpr bool has_batch_evaluation = has_member<EvaluateBatchMember, Model>;
    // Whether any evaluation builds on an earlier one's cache or objectives.
    static constexpr bool uses_earlier_evaluations =
        has_cache || has_move_changes || has_child_change || has_batch_evaluation;

    // Declared only, to detect the parameters of the model's `evaluate`.
    template <class Self, class... Arguments>
    static auto accepts_arguments(int)
        -> decltype(std::declval<const Self&>().evaluate(std::declval<Arguments>()...),
                    std::true_type());
    template <class...>
    static std::false_type accepts_arguments(...);
    static constexpr bool outputs_violation = std::conditional_t<
        has_cache, decltype(accepts_arguments<Model, View, std::byte*, double*, double*>(0)),
        decltype(accepts_arguments<Model, View, double*, double*>(0))>::value;

    // Smaller batches are evaluated one offspring at a time.
    static constexpr std::size_t min_batch_size = 6;

    // Whether no offspring is the parent of a later one. Hashed addresses spare most searches.
    bool is_independent_batch(const Child* offspring, std::size_t count) const {
        std::array<bool, 1024> is_offspring{};
        const std::size_t shift = find_highest_bit(record_bytes());
        const auto hash_address = [&](const std::byte* record) {
            return (reinterpret_cast<std::uintptr_t>(record) >> shift) % is_offspring.size();
        };
        for (std::size_t i = 0; i < count; ++i) {
            const auto is_parent = [&](const Child& child) {
                return child.record == offspring[i].parent;
            };
            if (is_offspring[hash_address(offspring[i].parent)] &&
                std::any_of(offspring, offspring + i, is_parent))
                return false;
            is_offspring[hash_address(offspring[i].record)] = true;
        }
        return true;
    }

    [[nodiscard]] const Model& get_model() const { return model_; }
    [[nodiscard]] std::size_t get_gene_bytes() const { return gene_bytes_; }
    [[nodiscard]] View make_view(const std::byte* genes) const { return {genes, n_}; }

    // Builds each neighbour, and passes it to the virtual function `evaluate`.
    void evaluate_moves_in_full(const std::byte* record, const Move* moves, std::size_t count,
                                double* neighbour_objectives, Outcome* outcomes) const {
        Records neighbour(*this, 1);
        for (std::size_t i = 0; i < count; ++i) {
            std::memcpy(neighbour[0], record, gene_bytes_);
            space().apply_move(neighbour[0], moves[i]);
            evaluate(neighbour[0], 1, neighbour_objectives + i * m(), offset_outcomes(outcomes, i));
        }
    }

    void evaluate_record(std::byte* record, double* objectives, Outcome* outcome) const {
        Outcome result;
        call_model(1, &result, [&](auto... violation) {
            if constexpr (has_cache) {
                model_.evaluate(make_view(record), record + gene_bytes_, objectives, violation...);
            } else {
                model_.evaluate(make_view(record), objectives, violation...);
            }
            return true;
        });
        if (outputs_violation && outcome != nullptr) *outcome = result;
        // Differences are added to the objectives of infeasible solutions too.
        const bool needs_objectives = uses_earlier_evaluations || result.is_feasible();
        for (std::size_t j = 0; needs_objectives && j < m(); ++j) {
            if (!std::isfinite(objectives[j])) {
                throw_input_error("objective ", j, " is ", objectives[j], " for the solution ",
                                  format_solution(space(), record));
            }
        }
        flip_signs(objectives, 1);
    }

    void evaluate_child(const Child& child, Outcome* outcome) const {
        if constexpr (has_child_change) {
            std::byte* cache = child.record + gene_bytes_;
            if constexpr (has_cache)
                std::memcpy(cache, child.parent + gene_bytes_, record_bytes() - gene_bytes_);
            if constexpr (has_member<EvaluateDistantMember, Model>) {
                const auto evaluate_distant = [&](auto... violation) {
                    return model_.evaluate_distant(make_view(child.parent), make_view(child.record),
                                                   cache, child.objectives, violation...);
                };
                if (call_model(1, outcome, evaluate_distant))
                    return flip_signs(child.objectives, 1);
            }
            call_model(1, outcome, [&](auto... violation) {
                model_.child_change(make_view(child.parent), make_view(child.record), cache,
                                    child.objectives, violation...);
                return true;
            });
            add_base_objectives(child.parent_objectives, child.objectives);
        } else {
            evaluate_record(child.record, child.objectives, outcome);
        }
    }

private:
    static Traits make_traits(const Model& model, std::size_t reserved_bytes) {
        Traits traits;
        traits.space = std::make_shared<SpaceType>(model.space());
        traits.maximise = model.maximise();
        traits.is_incremental = has_move_changes;
        traits.has_outcomes = outputs_violation || has_member<ComputeViolationMember, Model>;
        if constexpr (has_member<BoundsMember, Model>) traits.bounds = model.bounds();
        if constexpr (has_cache) traits.cache_bytes = round_up(model.cache_bytes(), 8);
        traits.cache_bytes += reserved_bytes;
        return traits;
    }

    // Returns call(), which is whether the model did the work. If the model outputs violations, the
    // call gets a buffer for `count` of them, at most max_batch_size, which go to `outcomes`.
    template <class Call>
    static bool call_model([[maybe_unused]] std::size_t count, [[maybe_unused]] Outcome* outcomes,
                           Call call) {
        if constexpr (outputs_violation) {
            std::array<double, max_batch_size> violations;
            if (!call(violations.data())) return false;
            for (std::size_t i = 0; outcomes != nullptr && i < count; ++i)
                outcomes[i] = {to_violation(violations[i]), true};
            return true;
        } else {
            return call();
        }
    }

    // Turns the model's differences from the maximised objectives `base` into maximised objectives.
    void add_base_objectives(const double* base, double* change) const {
        // Scalar code: a vector load would stall on the model's recent scalar stores.
        for (std::size_t j = 0; j < m(); ++j) change[j] = base[j] + get_sign(j) * change[j];
    }

    // The same for `row_count` rows of differences.
    void add_base_objectives(const double* base, double* changes, std::size_t row_count) const {
        with_fixed_width(m(), [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t width = fixed_m > 0 ? fixed_m : m();
            for (double* row = changes; row != changes + row_count * width; row += width) {
                for (std::size_t j = 0; j < width; ++j) row[j] = base[j] + get_sign(j) * row[j];
            }
        });
    }

    Model model_;
    std::size_t n_;
    std::size_t gene_bytes_;  // the offset of the cache in a record
};

}  // namespace ela::detail
