// Draws random moves of an operator, with the attributes that each changes, and applies them.
//
// move_generator/ has a sampler of the modelled operators for each kind of space:
//
//     OperatorSet list_operators() const;
//     // Sets the differences for a guided operator, and returns about its number of candidates.
//     size_t find_differences(MoveInput&);
//     // Adds a random move, or several, to an empty candidate.
//     void draw_moves(const MoveInput&, Candidate&, Rng&) const;
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

#include "ela/algorithms/annealing/move_generator/permutation_sampler.hpp"
#include "ela/algorithms/annealing/move_generator/subset_sampler.hpp"
#include "ela/algorithms/annealing/move_generator/vector_sampler.hpp"
#include "ela/spaces/variation/factory.hpp"

namespace ela::detail::annealing {

class MoveGenerator {
public:
    // `space` must outlive this object.
    explicit MoveGenerator(const Space& space)
        : space_(space),
          base_(space.get_base_space()),
          permutations_(dynamic_cast<const Permutations*>(&base_)),
          variation_(make_variation(space, {1.0, 0.0})),
          gene_bytes_(space.solution_bytes()),
          sampler_(make_sampler(base_)),
          operator_set_(
              std::visit([](const auto& sampler) { return sampler.list_operators(); }, sampler_)) {
        operator_set_.operators.push_back({Kind::crossover, true});
        if (&space != &base_) operator_set_.operators.push_back({Kind::listed});
        input_.differences.resize(space.n() + 1);
    }

    [[nodiscard]] const std::vector<Operator>& get_operators() const {
        return operator_set_.operators;
    }
    [[nodiscard]] std::size_t get_attribute_count() const { return operator_set_.attribute_count; }
    [[nodiscard]] std::size_t get_move_count() const { return operator_set_.move_count; }
    [[nodiscard]] bool has_permutations() const { return permutations_ != nullptr; }

    // Sets the operator, the solution and the donor for the calls below. Returns about the number
    // of distinct candidates, and 0 if there is none. `donor` is read only if `op` is guided.
    std::size_t load_solution(const Operator& op, const std::byte* genes, const std::byte* donor) {
        input_.op = op;
        input_.genes = genes;
        input_.donor = donor;
        if (op.kind == Kind::listed) {
            space_.list_moves(genes, listed_moves_);
            return listed_moves_.size();
        }
        if (op.kind == Kind::crossover) return 1;
        if (!op.is_guided) return operator_set_.move_count * op.size;
        return std::visit([&](auto& sampler) { return sampler.find_differences(input_); },
                          sampler_);
    }

    // Calls visit(draw), where draw(candidate, rng) adds a random move of the loaded operator to an
    // empty candidate. Each sampler has its own type of `draw`, so the caller's loop can inline it.
    // An operator that is not modelled leaves the candidate empty; write_genes draws its child.
    template <class Visit>
    void visit_sampler(Visit visit) const {
        std::visit(
            [&](const auto& sampler) {
                visit([&sampler, this](Candidate& candidate, Rng& rng) {
                    if (input_.op.is_modelled()) sampler.draw_moves(input_, candidate, rng);
                });
            },
            sampler_);
    }

    // Whether the operator's moves are those of the space, which a Problem accepts.
    [[nodiscard]] bool has_space_moves() const {
        return input_.op.is_modelled() &&
               (permutations_ == nullptr || get_neighbourhood() == permutations_->neighbourhood());
    }

    // Writes the loaded solution with `candidate` applied to `child`.
    void write_genes(const Candidate& candidate, std::byte* child, Rng& rng) {
        if (input_.op.kind == Kind::crossover) {
            variation_->recombine_and_mutate(input_.genes, input_.donor, child, nullptr, rng);
            return;
        }
        std::copy_n(input_.genes, gene_bytes_, child);
        if (input_.op.kind == Kind::listed) {
            space_.apply_move(child, listed_moves_[rng.draw_below(listed_moves_.size())]);
        } else if (permutations_ != nullptr) {
            Permutations(permutations_->n(), get_neighbourhood())
                .apply_move(child, candidate.moves[0]);
        } else {
            for (std::size_t k = 0; k < candidate.move_count; ++k)
                base_.apply_move(child, candidate.moves[k]);
        }
    }

    // Applies a uniformly random move of the base space.
    void perturb_genes(std::byte* genes, Rng& rng) const {
        base_.apply_move(genes, base_.get_move(rng.draw_below(base_.neighbourhood_size())));
    }

private:
    using Kind = Operator::Kind;
    using Sampler =
        std::variant<VectorSampler<true>, VectorSampler<false>, PermutationSampler, SubsetSampler>;

    static Sampler make_sampler(const Space& space) {
        if (const auto* integers = dynamic_cast<const Integers*>(&space))
            return VectorSampler<false>(space.n(), integers);
        if (const auto* permutations = dynamic_cast<const Permutations*>(&space))
            return PermutationSampler(*permutations);
        if (const auto* subsets = dynamic_cast<const Subsets*>(&space))
            return SubsetSampler(*subsets);
        return VectorSampler<true>(space.n(), nullptr);
    }

    [[nodiscard]] Permutations::Neighbourhood get_neighbourhood() const {
        return PermutationSampler::get_neighbourhood(input_.op.kind);
    }

    const Space& space_;
    const Space& base_;
    const Permutations* permutations_;      // null in other spaces
    std::unique_ptr<Variation> variation_;  // crossover without mutation
    std::size_t gene_bytes_;
    Sampler sampler_;
    OperatorSet operator_set_;
    MoveInput input_;
    std::vector<Move> listed_moves_;
};

}  // namespace ela::detail::annealing
