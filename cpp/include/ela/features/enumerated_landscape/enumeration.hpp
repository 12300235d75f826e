// Evaluates every solution of a search space, and finds the exact Pareto set.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/error.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/pareto/nondominated.hpp"
#include "ela/pareto/ranks.hpp"
#include "ela/problems/solution_set.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela {
namespace detail {

using SolutionIndices = std::vector<std::uint32_t>;  // indices in the space, ascending

inline constexpr double max_enumerated_solutions = 0x1p26;
inline constexpr double max_enumerated_values = 0x1p28;  // solutions × objectives

// Throws InputError if enumerating `problem` would exceed the limits on size or estimated time.
inline void require_enumerable(const Problem& problem) {
    constexpr double max_seconds = 1800;
    const Space& space = problem.space();
    const double size = space.size();
    const auto reject = [&](const char* reason) {
        throw_input_error("cannot enumerate the ",
                          size < infinity ? concat_to_string(size) : "more than 1e+308", " ",
                          space.describe(), " in ", problem.m(), " objectives: ", reason,
                          "; sample it with walks instead");
    };
    if (size > max_enumerated_solutions) reject("the limit is 2^26 solutions");
    if (size * static_cast<double>(problem.m()) > max_enumerated_values)
        reject("the limit is 2^28 objective values");
    const double comparison_seconds = 1e-9 * size * static_cast<double>(space.neighbourhood_size());
    if (comparison_seconds + estimate_ranks_seconds(static_cast<std::size_t>(size), problem.m()) >
        max_seconds) {
        reject("comparing them would take more than half an hour");
    }
}

// The evaluation of every solution. A solution is identified by its index in the space.
class Enumeration {
public:
    Enumeration(const Problem& problem, const Context& context) : m_(problem.m()) {
        require_enumerable(problem);
        size_ = static_cast<std::size_t>(problem.space().size());
        // Left uninitialised, so that the page faults are spread over the threads.
        objectives_.resize(size_ * m_);
        if (problem.has_outcomes()) violations_.resize(size_);
        const std::size_t block_size = problem.is_thread_safe() ? 512 : 4096;
        std::vector<Records> records(context.get_thread_count(), Records(problem, 0));
        std::vector<std::size_t> charged_counts(context.get_thread_count());
        const auto evaluate_range = [&](std::size_t first, std::size_t last, std::size_t thread) {
            for (; first < last; first += block_size) {
                context.check_interrupt();
                charged_counts[thread] += evaluate_block(
                    problem, first, std::min(block_size, last - first), records[thread]);
            }
        };
        // In a large space a task spans several huge pages, because threads that fault on the same
        // page each clear one.
        const std::size_t blocks_per_task =
            std::clamp<std::size_t>(size_ / (32 * context.get_thread_count() * block_size), 1, 512);
        parallel_for_blocks(get_evaluation_context(problem, context), size_,
                            blocks_per_task * block_size, evaluate_range);
        charged_count_ =
            std::accumulate(charged_counts.begin(), charged_counts.end(), std::size_t{0});
        if (problem.has_outcomes()) select_feasible_solutions();
    }

    // The maximised objectives, by index. The rows of infeasible solutions are unspecified.
    [[nodiscard]] Points get_points() const { return {objectives_.data(), size_, m_}; }
    // By index; null if every solution is feasible.
    [[nodiscard]] const double* get_violations() const {
        return violations_.empty() ? nullptr : violations_.data();
    }
    // 0 if a solution is feasible.
    [[nodiscard]] double get_least_violation() const { return least_violation_; }
    [[nodiscard]] std::size_t get_charged_count() const { return charged_count_; }

    // The maximised objectives of the feasible solutions, in the order of their indices.
    [[nodiscard]] Points get_feasible_points() const {
        return violations_.empty() ? get_points() : Points(feasible_objectives_, m_);
    }
    // The index of the solution in a `row` of get_feasible_points().
    [[nodiscard]] std::uint32_t get_feasible_index(std::uint32_t row) const {
        return violations_.empty() ? row : feasible_indices_[row];
    }

    // The feasible solutions that no feasible solution dominates.
    [[nodiscard]] SolutionIndices find_pareto_set(const Context& context) const {
        if (least_violation_ > 0) return {};
        SolutionIndices indices = NonDominated()(get_feasible_points(), context);
        for (std::uint32_t& index : indices) index = get_feasible_index(index);
        return indices;
    }

private:
    static constexpr std::uint32_t code_length = 7;
    static constexpr std::size_t code_size = std::size_t{1} << code_length;

    // Evaluates in full only the bit strings whose low bits are a word of the Hamming(7, 4) code.
    // Every other one is a single flip from exactly one of them, and so needs no record.
    void evaluate_by_bit_flips(const Problem& problem, std::size_t first, std::size_t count,
                               Records& records) {
        // The words in which the XOR of the one-based positions of the set bits is 0.
        static constexpr std::uint8_t codewords[] = {0,  7,  25, 30, 42, 45,  51,  52,
                                                     75, 76, 82, 85, 97, 102, 120, 127};
        std::array<Move, code_length> flips;
        for (std::size_t bit = 0; bit < code_length; ++bit)
            flips[bit] = problem.space().get_move(bit);
        std::array<double, code_length * max_objectives> neighbour_objectives;
        records.resize(1);
        with_fixed_width(m_, [&](auto fixed_m) {
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            for (std::size_t base = first; base < first + count; base += code_size) {
                for (const std::size_t codeword : codewords) {
                    const std::size_t index = base + codeword;
                    problem.space().unrank_solution(static_cast<std::uint32_t>(index), records[0]);
                    problem.evaluate(records[0], 1, &objectives_[index * m]);
                    problem.evaluate_moves(records[0], &objectives_[index * m], flips.data(),
                                           code_length, neighbour_objectives.data());
                    for (std::size_t bit = 0; bit < code_length; ++bit) {
                        for (std::size_t j = 0; j < m; ++j)
                            objectives_[(index ^ std::size_t{1} << bit) * m + j] =
                                neighbour_objectives[bit * m + j];
                    }
                }
            }
        });
    }

    // Returns the number of charged solutions. Consecutive solutions differ in few variables, so an
    // incremental problem evaluates each as an offspring of the previous one.
    std::size_t evaluate_block(const Problem& problem, std::size_t first, std::size_t count,
                               Records& records) {
        if (problem.is_incremental() && !problem.has_outcomes() && count % code_size == 0 &&
            dynamic_cast<const BitStrings*>(&problem.space()) != nullptr) {
            evaluate_by_bit_flips(problem, first, count, records);
            return count;
        }
        records.resize(count);
        double* objectives = &objectives_[first * m_];
        for (std::size_t i = 0; i < count; ++i)
            problem.space().unrank_solution(static_cast<std::uint32_t>(first + i), records[i]);
        std::vector<Outcome> outcomes(problem.has_outcomes() ? count : 0);
        const auto get_outcomes = [&](std::size_t i) {
            return outcomes.empty() ? nullptr : outcomes.data() + i;
        };
        problem.evaluate(records[0], problem.is_incremental() ? 1 : count, objectives,
                         get_outcomes(0));
        if (problem.is_incremental()) {
            std::vector<Child> offspring(count - 1);
            for (std::size_t i = 1; i < count; ++i) {
                offspring[i - 1] = {records[i], objectives + i * m_, records[i - 1],
                                    objectives + (i - 1) * m_};
            }
            problem.evaluate_offspring(offspring.data(), offspring.size(), get_outcomes(1));
        }
        std::size_t charged_count = count;
        for (std::size_t i = 0; i < outcomes.size(); ++i) {
            violations_[first + i] = outcomes[i].violation;
            charged_count -= outcomes[i].is_charged ? 0 : 1;
        }
        return charged_count;
    }

    void select_feasible_solutions() {
        const auto [least, greatest] = std::minmax_element(violations_.begin(), violations_.end());
        least_violation_ = *least;
        if (*greatest == 0) violations_ = Buffer<double>();
        for (std::uint32_t i = 0; i < violations_.size(); ++i) {
            if (violations_[i] == 0) feasible_indices_.push_back(i);
        }
        feasible_objectives_ = select_rows(get_points(), feasible_indices_);
    }

    std::size_t m_;
    std::size_t size_ = 0;
    std::size_t charged_count_ = 0;
    double least_violation_ = 0;
    Buffer<double> objectives_;
    // These are empty if every solution is feasible.
    Buffer<double> violations_;
    SolutionIndices feasible_indices_;
    std::vector<double> feasible_objectives_;
};

}  // namespace detail

// Every Pareto optimal solution of `problem`, including those with equal objectives, by
// enumeration. Throws InputError for more than 2^26 solutions or 2^28 objective values, or an
// estimated time above 30 minutes. `context` sets the thread count and the interruption callback.
// Only feasible solutions count; without any, the result is empty and has the least violation.
inline SolutionSet pareto_set(const Problem& problem, const Context& context = {}) {
    const detail::Enumeration enumeration(problem, context);
    SolutionSet result(problem);
    detail::Records records(problem, 2);
    result.least_violation = enumeration.get_least_violation();
    for (const std::uint32_t index : enumeration.find_pareto_set(context)) {
        problem.space().unrank_solution(index, records[0]);
        problem.space().unrank_solution(index, records[1]);
        problem.repair(records[1]);
        // Skip a solution that repair changes: its repaired form is in the Pareto set too.
        if (std::memcmp(records[0], records[1], problem.space().solution_bytes()) != 0) continue;
        result.append_solution(problem, records[0], enumeration.get_points()[index]);
        if (result.size() % 4096 == 0) context.check_interrupt();
    }
    return result;
}

}  // namespace ela
