// Keys that identify a move at different solutions. In most spaces the key is the move's index.
// Where an index has no fixed meaning, it is a hash of the values that the move removes and sets.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "ela/core/random.hpp"
#include "ela/features/walks/walk_plan.hpp"

namespace ela::detail {

// The key of a move from x to y is H(y) − H(x), where H is a sum of hashes: of each element of a
// set, or of each pair of a variable and its value (Zobrist hashing).
class MoveHasher {
public:
    static constexpr std::uint64_t key_mask = (std::uint64_t{1} << 53) - 1;  // exact as a double

    explicit MoveHasher(const Space& space)
        : space_(space), is_set_(count_set_elements(space) > 0) {}

    // Selects the solution whose moves compute_key takes. `genes` must remain valid.
    void set_solution(const std::byte* genes) {
        genes_ = genes;
        neighbour_genes_.resize(space_.solution_bytes());
        values_.resize(space_.n());
        neighbour_values_.resize(space_.n());
        space_.unpack(genes, values_.data());
    }

    double compute_key(Move move) {
        std::memcpy(neighbour_genes_.data(), genes_, neighbour_genes_.size());
        space_.apply_move(neighbour_genes_.data(), move);
        space_.unpack(neighbour_genes_.data(), neighbour_values_.data());
        std::uint64_t difference = 0;
        for (std::size_t i = 0; i < values_.size(); ++i) {
            if (values_[i] == neighbour_values_[i]) continue;
            const std::uint64_t variable = is_set_ ? 0 : std::uint64_t{i} << 16;
            difference +=
                mix_bits(variable | neighbour_values_[i]) - mix_bits(variable | values_[i]);
        }
        return static_cast<double>(difference & key_mask);
    }

private:
    const Space& space_;
    bool is_set_;
    const std::byte* genes_ = nullptr;
    std::vector<std::byte> neighbour_genes_;
    std::vector<Value> values_;
    std::vector<Value> neighbour_values_;
};

// The key of the move that undoes the move with this `key`. The space may not know it.
inline std::optional<double> find_inverse_key(const WalkPlan& plan, double key) {
    const auto index = static_cast<std::uint64_t>(key);
    if (plan.key_format == KeyFormat::hashes)
        return static_cast<double>((0 - index) & MoveHasher::key_mask);
    const std::optional<std::size_t> inverse = plan.problem.space().find_inverse_move(index);
    if (!inverse) return std::nullopt;
    return static_cast<double>(*inverse);
}

// The feasible neighbours of a point, in ascending order of their moves' keys.
class KeyedNeighbours {
public:
    KeyedNeighbours(const WalkPlan& plan, WalkPoint point)
        : neighbours_(point.get_feasible_neighbours()),
          keys_(plan.key_format == KeyFormat::implicit ? nullptr : point.get_keys()),
          rows_(plan.key_format == KeyFormat::hashes ? point.get_key_rows() : nullptr) {}

    [[nodiscard]] std::size_t size() const { return neighbours_.count; }
    [[nodiscard]] double get_key(std::size_t i) const {
        return keys_ == nullptr ? static_cast<double>(i) : keys_[i];
    }
    [[nodiscard]] const double* get_objectives(std::size_t i) const {
        return neighbours_[rows_ == nullptr ? i : static_cast<std::size_t>(rows_[i])];
    }

    // The objectives of the neighbour that the move with this `key` leads to, or null.
    [[nodiscard]] const double* find_objectives(double key) const {
        const auto i =
            keys_ == nullptr
                ? static_cast<std::size_t>(key)
                : static_cast<std::size_t>(std::lower_bound(keys_, keys_ + size(), key) - keys_);
        return i < size() && get_key(i) == key ? get_objectives(i) : nullptr;
    }

private:
    Points neighbours_;
    const double* keys_;
    const double* rows_;
};

// `earlier` and `later` are successive points of a walk. For each move that leads from both to an
// evaluated, feasible neighbour, in ascending order of keys, calls visit(key, objectives of the
// neighbour of `earlier`, objectives of the neighbour of `later`). The step's own move is excluded.
template <class Visit>
void for_each_shared_move(const WalkPlan& plan, WalkPoint earlier, WalkPoint later,
                          const Visit& visit) {
    const KeyedNeighbours before(plan, earlier);
    const KeyedNeighbours after(plan, later);
    const double step_key = earlier.get_step_key();
    if (plan.key_format == KeyFormat::implicit) {
        const auto step_index = static_cast<std::size_t>(step_key);
        for (std::size_t i = 0; i < before.size(); ++i) {
            if (i != step_index) visit(i, before.get_objectives(i), after.get_objectives(i));
        }
        return;
    }
    for (std::size_t a = 0, b = 0; a < before.size() && b < after.size();) {
        const double key_a = before.get_key(a);
        const double key_b = after.get_key(b);
        if (key_a == key_b && key_a != step_key)
            visit(static_cast<std::size_t>(key_a), before.get_objectives(a),
                  after.get_objectives(b));
        a += key_a <= key_b ? 1 : 0;
        b += key_b <= key_a ? 1 : 0;
    }
}

}  // namespace ela::detail
