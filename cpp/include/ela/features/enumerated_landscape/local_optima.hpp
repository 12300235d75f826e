// Counts the local optima of an enumerated space. Of two solutions that are not both feasible, the
// one with the smaller violation dominates, and is better in every objective.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/features/enumerated_landscape/bit_flip_filter.hpp"
#include "ela/features/enumerated_landscape/enumeration.hpp"
#include "ela/features/enumerated_landscape/neighbour_indices.hpp"

namespace ela::detail {

struct LocalOptima {
    std::uint64_t pareto_count = 0;  // solutions with no dominating neighbour
    // Pairs of a solution and an objective that no neighbour improves.
    std::uint64_t single_objective_count = 0;

    void add_counts(const LocalOptima& other) {
        pareto_count += other.pareto_count;
        single_objective_count += other.single_objective_count;
    }
};

// How a neighbour compares with a solution.
struct Comparison {
    std::uint64_t improved_mask = 0;  // bit j is set if the neighbour is better in objective j
    bool is_worse = false;            // in any objective

    [[nodiscard]] bool is_dominating() const { return !is_worse & (improved_mask != 0); }
};

inline Comparison compare_objectives(const double* current, const double* neighbour,
                                     std::size_t m) {
    Comparison comparison;
    for (std::size_t j = 0; j < m; ++j) {
        comparison.improved_mask |= static_cast<std::uint64_t>(neighbour[j] > current[j]) << j;
        comparison.is_worse |= neighbour[j] < current[j];
    }
    return comparison;
}

inline std::uint64_t make_objective_mask(std::size_t m) { return ~std::uint64_t{0} >> (64 - m); }

// Counts the optima among at most optima_block_size `candidates` of a regular space.
// compare(index, index of a neighbour) returns a Comparison. A candidate is dropped once a
// neighbour has dominated it and every objective has been improved, which for most solutions takes
// only a few moves.
template <class Compare>
LocalOptima count_block_optima(const Space& space, std::size_t m, SolutionIndices& candidates,
                               const Context& context, Compare compare) {
    std::size_t count = candidates.size();
    std::array<std::uint32_t, optima_block_size> neighbours;
    std::array<std::uint64_t, optima_block_size> unimproved_masks;  // a bit per objective
    std::array<bool, optima_block_size> is_nondominated;
    std::fill_n(unimproved_masks.begin(), count, make_objective_mask(m));
    std::fill_n(is_nondominated.begin(), count, true);
    for (std::size_t move = 0; move < space.neighbourhood_size() && count > 0; ++move) {
        if (move % 1024 == 1023) context.check_interrupt();
        space.compute_neighbour_indices(candidates.data(), count, space.get_move(move),
                                        neighbours.data());
        std::size_t retained_count = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const Comparison comparison = compare(candidates[i], neighbours[i]);
            candidates[retained_count] = candidates[i];
            unimproved_masks[retained_count] = unimproved_masks[i] & ~comparison.improved_mask;
            const bool is_not_dominating = !comparison.is_dominating();
            is_nondominated[retained_count] = is_nondominated[i] & is_not_dominating;
            retained_count += (unimproved_masks[retained_count] |
                               static_cast<std::uint64_t>(is_nondominated[retained_count])) != 0
                                  ? 1
                                  : 0;
        }
        count = retained_count;
    }
    LocalOptima counts;
    for (std::size_t i = 0; i < count; ++i) {
        counts.pareto_count += is_nondominated[i] ? 1 : 0;
        counts.single_objective_count += count_bits(unimproved_masks[i]);
    }
    return counts;
}

// The same for the `count` solutions from index `first` of a space that is not regular. A solution
// without neighbours is an optimum. Appends the Pareto local optima to `optima`, unless it is null.
template <class Compare>
LocalOptima count_irregular_optima(const Space& space, std::size_t m, std::size_t first,
                                   std::size_t count, const Context& context, Compare compare,
                                   SolutionIndices* optima = nullptr) {
    LocalOptima counts;
    NeighbourIndices neighbours(space);
    for (auto index = static_cast<std::uint32_t>(first); index < first + count; ++index) {
        if (index % 16 == 0) context.check_interrupt();
        neighbours.set_solution(index);
        std::uint64_t unimproved_mask = make_objective_mask(m);
        bool is_dominated = false;
        for (std::size_t i = 0; i < neighbours.size() && (unimproved_mask != 0 || !is_dominated);
             ++i) {
            const Comparison comparison = compare(index, neighbours.compute_index(i));
            unimproved_mask &= ~comparison.improved_mask;
            is_dominated |= comparison.is_dominating();
        }
        counts.pareto_count += is_dominated ? 0 : 1;
        if (optima != nullptr && !is_dominated) optima->push_back(index);
        counts.single_objective_count += count_bits(unimproved_mask);
    }
    return counts;
}

// A `compare` function for any two solutions of `enumeration`, feasible or not.
inline auto make_comparator(const Enumeration& enumeration) {
    return [points = enumeration.get_points(), violations = enumeration.get_violations()](
               std::uint32_t current, std::uint32_t neighbour) {
        if (violations == nullptr || (violations[current] == 0 && violations[neighbour] == 0))
            return compare_objectives(points[current], points[neighbour], points.m);
        const bool is_better = violations[neighbour] < violations[current];
        return Comparison{is_better ? make_objective_mask(points.m) : 0,
                          violations[neighbour] > violations[current]};
    };
}

// Counts the optima that `filter` decides in the block from index `first`, and writes the solutions
// for which any margin is 0 to `undecided`.
inline LocalOptima count_decided_optima(const BitFlipFilter& filter, std::size_t first,
                                        SolutionIndices& undecided) {
    const BitFlipFilter::Margins margins = filter.compute_margins(first);
    BlockMargins is_decided;
    BlockMargins optimum_counts{};
    for (std::size_t i = 0; i < optima_block_size; ++i)
        is_decided[i] = margins.dominance[i] != 0 ? 1 : 0;
    for (const BlockMargins& objective_margins : margins.by_objective) {
        for (std::size_t i = 0; i < optima_block_size; ++i) {
            is_decided[i] = objective_margins[i] != 0 ? is_decided[i] : std::int16_t{0};
            optimum_counts[i] += objective_margins[i] < 0 ? 1 : 0;
        }
    }
    LocalOptima counts;
    for (std::size_t i = 0; i < optima_block_size; ++i) {
        counts.pareto_count += is_decided[i] & (margins.dominance[i] < 0 ? 1 : 0);
        counts.single_objective_count +=
            static_cast<std::uint64_t>(is_decided[i] * optimum_counts[i]);
    }
    undecided =
        select_by_margin(is_decided, first, optima_block_size, [](auto flag) { return flag == 0; });
    return counts;
}

// Counts the optima among at most optima_block_size `candidates` of a regular space.
inline LocalOptima count_candidate_optima(const Space& space, const Enumeration& enumeration,
                                          SolutionIndices& candidates, const Context& context) {
    const Points points = enumeration.get_points();
    if (enumeration.get_violations() != nullptr)
        return count_block_optima(space, points.m, candidates, context,
                                  make_comparator(enumeration));
    return with_fixed_width(points.m, [&](auto fixed_m) {
        const auto compare = [=](std::uint32_t current, std::uint32_t neighbour) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t m = fixed_m > 0 ? fixed_m : points.m;
            return compare_objectives(points.data + current * m, points.data + neighbour * m, m);
        };
        return count_block_optima(space, points.m, candidates, context, compare);
    });
}

inline LocalOptima count_local_optima(const Space& space, const Enumeration& enumeration,
                                      const Context& context) {
    const Points points = enumeration.get_points();
    const auto filter = BitFlipFilter::make_filter(space, enumeration, context);
    std::vector<LocalOptima> thread_counts(context.get_thread_count());
    const auto count_range = [&](std::size_t first, std::size_t last, std::size_t thread) {
        LocalOptima& counts = thread_counts[thread];
        if (!space.is_regular()) {
            return counts.add_counts(count_irregular_optima(space, points.m, first, last - first,
                                                            context, make_comparator(enumeration)));
        }
        SolutionIndices candidates;
        if (filter) {
            counts.add_counts(count_decided_optima(*filter, first, candidates));
        } else {
            candidates.resize(last - first);
            std::iota(candidates.begin(), candidates.end(), static_cast<std::uint32_t>(first));
        }
        counts.add_counts(count_candidate_optima(space, enumeration, candidates, context));
    };
    parallel_for_blocks(space.is_thread_safe() ? context : context.to_serial(), points.count,
                        optima_block_size, count_range);
    LocalOptima total;
    for (const LocalOptima& counts : thread_counts) total.add_counts(counts);
    return total;
}

}  // namespace ela::detail
