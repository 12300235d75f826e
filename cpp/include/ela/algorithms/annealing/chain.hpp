// One annealing chain: its solution, its scalarising function and its pending proposal.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/annealing/move_generator.hpp"
#include "ela/algorithms/run/batches.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail::annealing {

static_assert(max_objectives % 2 == 0, "objectives are loaded in pairs");
using ObjectiveVector = std::array<double, max_objectives>;

// A weighted sum or an augmented Chebyshev function of a normalised objective vector, to maximise.
struct Scalarisation {
    ObjectiveVector weights{};
    ObjectiveVector reference{};  // of the Chebyshev function
    bool is_chebyshev = false;

    // The sum and the minimum of the objectives' weighted distances from `reference`.
    struct Terms {
        double sum = 0;
        double minimum = infinity;

        void add_term(double term) {
            sum += term;
            minimum = std::min(minimum, term);
        }
    };

    [[nodiscard]] double combine_terms(const Terms& terms) const {
        return is_chebyshev ? terms.minimum + 0.2 * terms.sum : terms.sum;
    }

    [[nodiscard]] double compute_value(const double* point, std::size_t m) const {
        Terms terms;
        for (std::size_t j = 0; j < m; ++j) terms.add_term(weights[j] * (point[j] - reference[j]));
        return combine_terms(terms);
    }
};

// What the search stores with a solution, besides its record and objectives.
struct SolutionState {
    std::uint64_t hash = 0;
    // The estimated constraint value: minus the slack to the boundary of the feasible region.
    double constraint_value = 0;
};

struct Chain {
    explicit Chain(const Problem& problem)
        : record(problem.record_bytes()), child_record(problem.record_bytes()) {}

    std::vector<std::byte> record;  // always feasible
    ObjectiveVector objectives{};
    ObjectiveVector point{};  // the normalised objectives
    SolutionState state;
    std::uint32_t slot = 0;  // of the archive member that the chain started from
    Scalarisation scalarisation;
    double value = 0;      // of the scalarisation at `point`
    double step_size = 0;  // the typical change of the scalarisation by a random move
    double temperature = 0;

    // The proposal.
    std::vector<std::byte> child_record;
    ObjectiveVector child_objectives{};
    std::uint64_t child_hash = 0;
    Candidate candidate;
    std::size_t operator_index = 0;
    double threshold = 0;          // the least change of the scalarisation that is accepted
    bool has_space_moves = false;  // whether the candidate's moves lead to the child
    bool is_probe = false;         // whether it is an unscreened sample of the step size
    bool is_archived = false;      // whether it has improved the archive

    [[nodiscard]] bool uses_move_evaluation(const Problem& problem) const {
        return has_space_moves && candidate.move_count == 1 && problem.is_incremental();
    }

    // Writes the evaluated child's record to `destination`, which may be `record`.
    void copy_child(const Problem& problem, std::byte* destination) const {
        if (!uses_move_evaluation(problem)) {
            std::copy(child_record.begin(), child_record.end(), destination);
            return;
        }
        if (destination != record.data()) std::copy(record.begin(), record.end(), destination);
        problem.apply_move(destination, candidate.moves[0]);
    }
};

// The proposals of all chains, as a batch for RunContext::evaluate_batch (see run/batches.hpp).
struct ProposalBatch : OffspringBatch {
    const Chain* chains;

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    void evaluate_range(const Problem& problem, std::size_t first, std::size_t count,
                        Outcome* outcomes) const {
        if (!problem.is_incremental())
            return OffspringBatch::evaluate_range(problem, first, count, outcomes);
        for (std::size_t i = first; i < first + count; ++i) {
            const Child& child = offspring[i];
            Outcome* outcome = outcomes != nullptr ? outcomes + (i - first) : nullptr;
            if (chains[i].uses_move_evaluation(problem)) {
                problem.evaluate_moves(child.parent, child.parent_objectives,
                                       chains[i].candidate.moves.data(), 1, child.objectives,
                                       outcome);
            } else {
                problem.evaluate_offspring(&child, 1, outcome);
            }
        }
    }
};

}  // namespace ela::detail::annealing
