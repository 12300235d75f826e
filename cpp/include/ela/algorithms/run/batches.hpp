// The three forms in which an algorithm passes solutions to RunContext::evaluate_batch.
//
// Each is a view of the algorithm's buffers. evaluate_range writes the objectives of the solutions
// [first, first + count), and their outcomes from outcomes[0] on. get_genes, copy_genes and
// get_objectives read solution i afterwards.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <cstddef>

#include "ela/problems/problem.hpp"

namespace ela::detail {

// Consecutive records, each evaluated from its genes alone.
struct RecordBatch {
    std::byte* records;
    double* objectives;  // m per record

    void evaluate_range(const Problem& problem, std::size_t first, std::size_t count,
                        Outcome* outcomes) const {
        problem.evaluate(get_genes(problem, first), count, get_objectives(problem, first),
                         outcomes);
    }
    [[nodiscard]] std::byte* get_genes(const Problem& problem, std::size_t i) const {
        return records + i * problem.record_bytes();
    }
    [[nodiscard]] double* get_objectives(const Problem& problem, std::size_t i) const {
        return objectives + i * problem.m();
    }
};

// Solutions that each have an evaluated parent, which the problem may use for delta evaluation.
struct OffspringBatch {
    const Child* offspring;

    void evaluate_range(const Problem& problem, std::size_t first, std::size_t count,
                        Outcome* outcomes) const {
        problem.evaluate_offspring(offspring + first, count, outcomes);
    }
    [[nodiscard]] std::byte* get_genes(const Problem& /*problem*/, std::size_t i) const {
        return offspring[i].record;
    }
    [[nodiscard]] double* get_objectives(const Problem& /*problem*/, std::size_t i) const {
        return offspring[i].objectives;
    }
};

// Neighbours of one evaluated record, given as moves. It has no get_genes, so only an algorithm
// that maintains the result archive itself can use this form.
struct NeighbourBatch {
    const std::byte* record;
    const double* record_objectives;
    const Move* moves;
    double* objectives;  // m per move

    void evaluate_range(const Problem& problem, std::size_t first, std::size_t count,
                        Outcome* outcomes) const {
        problem.evaluate_moves(record, record_objectives, moves + first, count,
                               get_objectives(problem, first), outcomes);
    }
    [[nodiscard]] double* get_objectives(const Problem& problem, std::size_t i) const {
        return objectives + i * problem.m();
    }
};

template <class Batch>
void copy_genes(const Problem& problem, const Batch& batch, std::size_t i, std::byte* genes) {
    std::copy_n(batch.get_genes(problem, i), problem.space().solution_bytes(), genes);
}

inline void copy_genes(const Problem& problem, const NeighbourBatch& batch, std::size_t i,
                       std::byte* genes) {
    std::copy_n(batch.record, problem.space().solution_bytes(), genes);
    problem.space().apply_move(genes, batch.moves[i]);
}

}  // namespace ela::detail
