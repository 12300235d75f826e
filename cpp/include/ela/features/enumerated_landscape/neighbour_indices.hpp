// The neighbours of enumerated solutions, which are identified by their indices in the space.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/spaces/space.hpp"

namespace ela::detail {

// The neighbours of one solution at a time, in any space.
class NeighbourIndices {
public:
    explicit NeighbourIndices(const Space& space) : space_(space), genes_(space.solution_bytes()) {}

    void set_solution(std::uint32_t index) {
        space_.unrank_solution(index, genes_.data());
        space_.list_moves(genes_.data(), moves_);
    }

    [[nodiscard]] std::size_t size() const { return moves_.size(); }

    // The index of neighbour i, for i < size().
    std::uint32_t compute_index(std::size_t i) {
        neighbour_genes_ = genes_;
        space_.apply_move(neighbour_genes_.data(), moves_[i]);
        return space_.rank_solution(neighbour_genes_.data());
    }

private:
    const Space& space_;
    std::vector<std::byte> genes_;
    std::vector<std::byte> neighbour_genes_;
    std::vector<Move> moves_;
};

// Calls visit(position in `members`, index of a neighbour) for the neighbours of each member. In a
// regular space, where the relation is symmetric, it skips the neighbours with a greater index.
template <class Visit>
void for_each_edge(const Space& space, const std::vector<std::uint32_t>& members,
                   const Context& context, const Visit& visit) {
    if (!space.is_regular()) {
        NeighbourIndices neighbours(space);
        for (std::size_t position = 0; position < members.size(); ++position) {
            context.check_interrupt();
            neighbours.set_solution(members[position]);
            for (std::size_t i = 0; i < neighbours.size(); ++i)
                visit(position, neighbours.compute_index(i));
        }
        return;
    }
    constexpr std::size_t block_size = 1024;
    std::array<std::uint32_t, block_size> neighbours{};
    for (std::size_t first = 0; first < members.size(); first += block_size) {
        const std::size_t count = std::min(block_size, members.size() - first);
        for (std::size_t move = 0; move < space.neighbourhood_size(); ++move) {
            if (move % 1024 == 0) context.check_interrupt();
            space.compute_neighbour_indices(&members[first], count, space.get_move(move),
                                            neighbours.data());
            for (std::size_t i = 0; i < count; ++i) {
                if (neighbours[i] <= members[first + i]) visit(first + i, neighbours[i]);
            }
        }
    }
}

}  // namespace ela::detail
