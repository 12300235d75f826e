// Lists the solutions of an enumerated space that no neighbour dominates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/features/enumerated_landscape/local_optima.hpp"

namespace ela::detail {

// The optima among the `count` solutions from index `first` of a regular space.
inline SolutionIndices find_block_optima(const Space& space, const Enumeration& enumeration,
                                         std::size_t first, std::size_t count, BlockMargins margins,
                                         const Context& context) {
    const auto compare = make_comparator(enumeration);
    SolutionIndices candidates =
        select_by_margin(margins, first, count, [](auto margin) { return margin == 0; });
    std::array<std::uint32_t, optima_block_size> neighbours;
    for (std::size_t move = 0; move < space.neighbourhood_size() && !candidates.empty(); ++move) {
        if (move % 1024 == 1023) context.check_interrupt();
        space.compute_neighbour_indices(candidates.data(), candidates.size(), space.get_move(move),
                                        neighbours.data());
        std::size_t retained_count = 0;
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            const std::uint32_t candidate = candidates[i];
            candidates[retained_count] = candidate;
            retained_count += compare(candidate, neighbours[i]).is_dominating() ? 0 : 1;
        }
        candidates.resize(retained_count);
    }
    for (const std::uint32_t index : candidates) margins[index - first] = -1;
    return select_by_margin(margins, first, count, [](auto margin) { return margin < 0; });
}

inline SolutionIndices find_pareto_local_optima(const Space& space, const Enumeration& enumeration,
                                                const Context& context) {
    const Points points = enumeration.get_points();
    const auto filter = BitFlipFilter::make_filter(space, enumeration, context);
    std::vector<SolutionIndices> blocks(points.count / optima_block_size + 1);
    parallel_for_blocks(
        space.is_thread_safe() ? context : context.to_serial(), points.count, optima_block_size,
        [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
            SolutionIndices& block = blocks[first / optima_block_size];
            if (space.is_regular()) {
                block = find_block_optima(
                    space, enumeration, first, last - first,
                    filter ? filter->compute_margins(first).dominance : BlockMargins{}, context);
            } else {
                count_irregular_optima(space, points.m, first, last - first, context,
                                       make_comparator(enumeration), &block);
            }
        });
    SolutionIndices optima;
    for (const SolutionIndices& block : blocks)
        optima.insert(optima.end(), block.begin(), block.end());
    return optima;
}

}  // namespace ela::detail
