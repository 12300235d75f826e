// What the move samplers of all spaces share: operators, candidates and the loaded solution.
//
// A guided operator recombines: it draws only moves that copy an attribute of a second solution,
// the donor. A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/annealing/effect_model.hpp"
#include "ela/core/bits.hpp"
#include "ela/core/random.hpp"
#include "ela/spaces/space.hpp"

namespace ela::detail::annealing {

struct Operator {
    enum class Kind : std::uint8_t {
        change,          // of `size` variables or members
        exchange,        // of two variables' values
        swap,            // modelled by each item's position
        coarse_swap,     // modelled by each item's range of positions
        insertion,       // likewise
        edge_insertion,  // modelled by undirected edges
        two_opt,         // likewise
        crossover,       // with the donor; not modelled
        listed,          // a move of a custom neighbourhood; not modelled
    };

    Kind kind = Kind::change;
    bool is_guided = false;
    std::uint32_t size = 1;

    [[nodiscard]] bool is_modelled() const { return kind < Kind::crossover; }
};

// Moves to apply in order.
struct Candidate {
    std::array<Move, 3> moves;
    std::uint32_t move_count = 0;
    AttributeChange change;
};

// The operator, the solution and the donor for which a sampler draws moves.
struct MoveInput {
    Operator op;
    const std::byte* genes = nullptr;
    const std::byte* donor = nullptr;
    // For a guided operator, the first difference_count of these n + 1 elements are the indices of
    // the donor whose value, member or outgoing edge the solution lacks.
    std::vector<Value> differences;
    std::size_t difference_count = 0;

    // Sets the differences to the indices i below n for which is_different(i), called in order.
    template <class IsDifferent>
    void set_differences(std::size_t n, IsDifferent is_different) {
        Value* indices = differences.data();
        std::size_t count = 0;
        for (std::size_t i = 0; i < n; ++i) {
            indices[count] = static_cast<Value>(i);
            count += is_different(i) ? 1 : 0;
        }
        difference_count = count;
    }

    std::size_t draw_difference(Rng& rng) const {
        return differences[rng.draw_below(difference_count)];
    }
};

// The modelled operators of a space, and the sizes of its model and of its neighbourhood.
struct OperatorSet {
    std::vector<Operator> operators;
    std::size_t attribute_count = 0;
    std::size_t move_count = 0;  // of single moves; an ordered variable counts at most 8
};

inline Move make_move(std::size_t first, std::size_t second) {
    return {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second)};
}

// An index below `size` other than `index`.
inline std::size_t draw_other_index(std::size_t index, std::size_t size, Rng& rng) {
    const std::size_t other = rng.draw_below(size - 1);
    return other + (other >= index ? 1 : 0);
}

// The same, within a radius whose logarithm is uniform.
inline std::size_t draw_near_index(std::size_t index, std::size_t size, Rng& rng) {
    const std::size_t radius = std::size_t{1} << rng.draw_below(find_highest_bit(size) + 2);
    const std::size_t first = index - std::min(index, radius);
    return first + draw_other_index(index - first, std::min(size, index + radius + 1) - first, rng);
}

}  // namespace ela::detail::annealing
