// A random problem on any space that logs its evaluations, and a space that is not regular.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/problems/problem.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace logged_problem {

using Solution = std::vector<ela::Value>;
using OutcomeFunction = std::function<ela::Outcome(const Solution&)>;

inline std::uint64_t hash_solution(const Solution& solution, std::uint64_t seed) {
    for (const ela::Value value : solution) seed = ela::detail::derive_seed(seed, {value});
    return seed;
}

struct Evaluation {
    Solution solution;
    std::vector<double> objectives;
    ela::Outcome outcome;
};

// Each objective is a sum of random terms, one per variable, with many ties. Those of an infeasible
// solution are NaN or better than any feasible one's, so that reading them changes the result.
class LoggedProblem final : public ela::Problem {
public:
    mutable std::vector<Evaluation> log;

    // Without `compute_outcome`, the problem has no outcomes.
    LoggedProblem(std::shared_ptr<const ela::Space> space, std::size_t m,
                  OutcomeFunction compute_outcome = {})
        : Problem({std::move(space),
                   std::vector<bool>(m, true),
                   {},
                   0,
                   false,
                   false,
                   static_cast<bool>(compute_outcome)}),
          compute_outcome_(std::move(compute_outcome)) {}

    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  ela::Outcome* outcomes) const override {
        for (std::size_t i = 0; i < count; ++i)
            evaluate_genes(records + i * record_bytes(), objectives + i * m(), outcomes, i);
    }

    void evaluate_offspring(const ela::Child* offspring, std::size_t count,
                            ela::Outcome* outcomes) const override {
        for (std::size_t i = 0; i < count; ++i)
            evaluate_genes(offspring[i].record, offspring[i].objectives, outcomes, i);
    }

    void evaluate_moves(const std::byte* record, const double* /*objectives*/,
                        const ela::Move* moves, std::size_t count, double* neighbour_objectives,
                        ela::Outcome* outcomes) const override {
        for (std::size_t i = 0; i < count; ++i) {
            std::vector<std::byte> genes(record, record + record_bytes());
            space().apply_move(genes.data(), moves[i]);
            evaluate_genes(genes.data(), neighbour_objectives + i * m(), outcomes, i);
        }
    }

    [[nodiscard]] std::vector<double> compute_objectives(const Solution& solution) const {
        std::vector<double> objectives(m());
        for (std::size_t j = 0; j < m(); ++j) {
            for (std::size_t i = 0; i < n(); ++i)
                objectives[j] +=
                    static_cast<double>(ela::detail::derive_seed(j, {i, solution[i]}) % 9);
        }
        return objectives;
    }

private:
    void evaluate_genes(const std::byte* genes, double* objectives, ela::Outcome* outcomes,
                        std::size_t index) const {
        Solution solution(n());
        space().unpack(genes, solution.data());
        const ela::Outcome outcome = compute_outcome_ ? compute_outcome_(solution) : ela::Outcome{};
        std::vector<double> values = compute_objectives(solution);
        if (!outcome.is_feasible())
            values.assign(m(),
                          hash_solution(solution, 7) % 2 == 0 ? ela::detail::not_a_number : 1e9);
        std::copy(values.begin(), values.end(), objectives);
        if (has_outcomes() && outcomes != nullptr) outcomes[index] = outcome;
        log.push_back({std::move(solution), std::move(values), outcome});
    }

    OutcomeFunction compute_outcome_;
};

// Up to 16 bits, each of which can be flipped only if the next one is set, so the string of zeros
// has no neighbour. apply_move throws for a move that another solution has listed.
class IrregularBits final : public ela::Space {
public:
    explicit IrregularBits(std::size_t n) : base_(n) {}

    [[nodiscard]] bool is_regular() const override { return false; }
    void list_moves(const std::byte* genes, std::vector<ela::Move>& moves) const override {
        moves.clear();
        for (std::uint32_t i = 0; i < n(); ++i) {
            if (ela::Bits(genes, n())[(i + 1) % n()]) moves.push_back({i, rank_solution(genes)});
        }
    }
    void apply_move(std::byte* genes, ela::Move move) const override {
        if (move.second != rank_solution(genes))
            throw std::logic_error("a move of another solution");
        base_.apply_move(genes, move);
    }
    [[nodiscard]] ela::Move get_move(std::size_t /*index*/) const override {
        throw std::logic_error("get_move in a space that is not regular");
    }
    void compute_neighbour_indices(const std::uint32_t* /*indices*/, std::size_t /*count*/,
                                   ela::Move /*move*/, std::uint32_t* /*output*/) const override {
        throw std::logic_error("compute_neighbour_indices in a space that is not regular");
    }
    [[nodiscard]] std::size_t neighbourhood_size() const override { return 1; }  // not a bound

    [[nodiscard]] std::string describe() const override { return base_.describe(); }
    [[nodiscard]] std::size_t n() const override { return base_.n(); }
    [[nodiscard]] std::size_t solution_bytes() const override { return base_.solution_bytes(); }
    [[nodiscard]] double size() const override { return base_.size(); }
    void sample_solution(std::byte* genes, ela::Rng& rng) const override {
        base_.sample_solution(genes, rng);
    }
    void unpack(const std::byte* genes, ela::Value* values) const override {
        base_.unpack(genes, values);
    }
    void pack(const std::int64_t* values, std::byte* genes) const override {
        base_.pack(values, genes);
    }
    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        base_.unrank_solution(index, genes);
    }
    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        return static_cast<std::uint32_t>(ela::Bits(genes, n()).words()[0]);
    }

private:
    ela::BitStrings base_;
};

}  // namespace logged_problem
