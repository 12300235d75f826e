// Space: the interface of a search space, which stores, samples, moves and enumerates solutions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "ela/core/random.hpp"

namespace ela {

// Variable indices and variable values are stored in 16 bits. A Value is a zero-based integer.
inline constexpr std::size_t max_variables = 65535;
using Value = std::uint16_t;

// A step from a solution to one of its neighbours. Each space defines what the two fields mean.
struct Move {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
};

// A solution is stored in packed form, called its `genes`: solution_bytes() bytes, aligned to 8.
// Unused bits are zero, so equal solutions have equal bytes. In a regular space, every solution has
// the same set of moves, and the neighbourhood relation is symmetric.
class Space {
public:
    virtual ~Space() = default;

    // A plural noun phrase for messages, such as "bit strings of length 20".
    [[nodiscard]] virtual std::string describe() const = 0;
    // The number of variables.
    [[nodiscard]] virtual std::size_t n() const = 0;
    [[nodiscard]] virtual std::size_t solution_bytes() const = 0;

    // Writes a uniformly random solution to `genes`.
    virtual void sample_solution(std::byte* genes, Rng& rng) const = 0;
    // Writes the n variables of `genes` to `values`.
    virtual void unpack(const std::byte* genes, Value* values) const = 0;
    // The inverse of unpack. Throws InputError unless the n `values` are a solution of this space.
    virtual void pack(const std::int64_t* values, std::byte* genes) const = 0;

    // Whether get_move and compute_neighbour_indices describe the neighbourhood. If not, solutions
    // differ in their moves, which only list_moves gives, and a solution may have none.
    [[nodiscard]] virtual bool is_regular() const { return true; }
    // Replaces `moves` by those that lead from `genes` to each of its neighbours, once.
    virtual void list_moves(const std::byte* /*genes*/, std::vector<Move>& moves) const {
        moves.resize(neighbourhood_size());
        for (std::size_t i = 0; i < moves.size(); ++i) moves[i] = get_move(i);
    }
    // Whether several threads may call list_moves and apply_move concurrently.
    [[nodiscard]] virtual bool is_thread_safe() const { return true; }

    // The number of moves, and so of neighbours, of each solution. In a space that is not regular,
    // it is a positive estimate, and not a bound.
    [[nodiscard]] virtual std::size_t neighbourhood_size() const = 0;
    // The move with an `index` in [0, neighbourhood_size()).
    [[nodiscard]] virtual Move get_move(std::size_t index) const = 0;
    // Changes `genes` into the neighbour that `move` leads to.
    virtual void apply_move(std::byte* genes, Move move) const = 0;
    // The index of the move that undoes the move `index` from every solution, if one is known.
    [[nodiscard]] virtual std::optional<std::size_t> find_inverse_move(
        std::size_t /*index*/) const {
        return std::nullopt;
    }
    // This space, or the one whose neighbourhood it replaces. That has the same genes, and supplies
    // crossover and mutation, so apply_move also accepts its moves.
    [[nodiscard]] virtual const Space& get_base_space() const { return *this; }

    // The number of solutions. It is a double because it can exceed 2^64; infinity on overflow.
    [[nodiscard]] virtual double size() const = 0;
    // Writes the solution with an `index` in [0, size()) to `genes`. Requires size() < 2^32.
    virtual void unrank_solution(std::uint32_t index, std::byte* genes) const = 0;
    // The inverse of unrank_solution.
    [[nodiscard]] virtual std::uint32_t rank_solution(const std::byte* genes) const = 0;
    // For i in [0, count), sets neighbours[i] to the index of the solution that `move` leads to
    // from the solution indices[i]. Requires size() < 2^32.
    virtual void compute_neighbour_indices(const std::uint32_t* indices, std::size_t count,
                                           Move move, std::uint32_t* neighbours) const = 0;
};

// A read-only view of the n variables of a permutation, a subset or an integer vector.
class Values {
public:
    Values(const std::byte* genes, std::size_t n)
        : values_(reinterpret_cast<const Value*>(genes)), n_(n) {}

    std::size_t operator[](std::size_t i) const { return values_[i]; }
    [[nodiscard]] std::size_t size() const { return n_; }
    [[nodiscard]] const Value* data() const { return values_; }

private:
    const Value* values_;
    std::size_t n_;
};

// Write access to the variables of a permutation, a subset or an integer vector.
inline Value* get_values(std::byte* genes) { return reinterpret_cast<Value*>(genes); }

namespace detail {

// Removes values[source], and inserts `value` at the position `target`.
inline void replace_and_shift(Value* values, std::size_t source, std::size_t target, Value value) {
    // No branch on the direction, which is unpredictable.
    Value* low = values + std::min(source, target);
    const auto is_forward = static_cast<std::size_t>(source < target);
    std::memmove(low + 1 - is_forward, low + is_forward,
                 (std::max(source, target) - std::min(source, target)) * sizeof(Value));
    values[target] = value;
}

}  // namespace detail
}  // namespace ela
