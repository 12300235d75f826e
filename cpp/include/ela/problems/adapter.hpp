// `make_problem` turns a plain struct, the model, into a `Problem`. The model's members are
// detected by name. All must be const and thread-safe. `View` is ela::Bits for bit strings and
// ela::Values otherwise; objectives are in the user's signs unless stated.
//
// Required:
//
//     ela::BitStrings space();               // or ela::Permutations, ela::Integers, ela::Subsets
//     std::vector<bool> maximise();          // per objective
//     void evaluate(View x, double* f);      // writes the m objectives of x
//
// Optional:
//
//     ela::Bounds bounds();                  // or std::optional<ela::Bounds>
//     void repair(std::byte* genes);         // makes a solution feasible before it is reported
//
// Optional, for incremental evaluation. Both write differences f(y) − f(x), which must be exact:
//
//     // A row of m differences for each of the `count` moves from x.
//     void move_changes(View x, const std::byte* cache, const Move* moves, size_t count,
//                       double* changes);
//     // `cache` is a copy of the parent's on entry, and must be the child's on return.
//     void child_change(View parent, View child, std::byte* cache, double* change);
//
// A model that caches data per solution defines all of these:
//
//     size_t cache_bytes();
//     void evaluate(View x, std::byte* cache, double* f);     // replaces the `evaluate` above
//     void update_cache(View x, Move move, std::byte* cache); // called before `move` changes x
//
// Optional alternatives to `child_change`. Each either does its work and returns true, or changes
// nothing and returns false:
//
//     // Tried before `child_change`, for a child that is cheaper to evaluate in full. Writes the
//     // child's objectives, and turns `cache` from the parent's into the child's.
//     bool evaluate_distant(View parent, View child, std::byte* cache, double* f);
//     // Tried before both, for up to `max_batch_size` offspring of which none is the parent of
//     // another. Writes their caches and their objectives, with minimised ones negated.
//     bool evaluate_brood(const Child* offspring, size_t count);
//
// Optional constraints. A violation is the sum of the positive constraint values; 0 or less means
// feasible, and NaN or infinity a failed evaluation. A model may have either kind, or both.
//
// Known beforehand: a violator costs no budget, and no other member ever sees one.
//
//     double compute_violation(View x);
//     // Optional, and faster. x and `parent` satisfy the constraints and have been evaluated. Both
//     // must give exactly what compute_violation gives, where that is positive.
//     void compute_move_violations(View x, const std::byte* cache, const Move* moves, size_t count,
//                                  double* violations);
//     double compute_child_violation(View parent, View child, const std::byte* parent_cache);
//
// Output by the evaluation: a violator is charged. `evaluate` and each incremental member above,
// except `update_cache`, take a last parameter `double* violations`, and write one value per
// solution: its violation, and not a difference. With incremental members, the objectives of a
// violator must be finite too.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "ela/problems/adapter/constraint_filter.hpp"
#include "ela/problems/adapter/model_adapter.hpp"

namespace ela {

// Returns a `Problem` that owns `model`, a struct with the members listed at the top of this file.
template <class Model>
auto make_problem(Model model) {
    using Adapter =
        std::conditional_t<detail::has_member<detail::ComputeViolationMember, Model>,
                           detail::ConstraintFilter<Model>, detail::ModelAdapter<Model>>;
    return std::make_shared<Adapter>(std::move(model));
}

}  // namespace ela
