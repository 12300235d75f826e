// Walkers: a current solution, its random moves, and the features that a move changes.
//
// A feature is an index into the table of an additive model, whose prediction is the sum of the
// entries of a solution's features. pyela/algorithms/surrogate/encoding.py uses the same indices.
// Each walker has these members:
//
//     load_solution(codes), store_solution(codes)
//     draw_move(rng) -> Move
//     apply_move(move) -> the move that undoes it
//     list_features(move, features) -> the end of the list: those current features that `move` or
//                                      its inverse changes; at most 2 n + 4
//     compute_hash(), get_size() (n), get_feature_count()
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/random.hpp"

namespace ela::detail::surrogate {

using Code = std::int32_t;

// An integer in [1, maximum] whose bit length is uniform.
inline std::size_t draw_step(std::size_t maximum, Rng& rng) {
    const std::size_t low = std::size_t{1} << rng.draw_below(find_highest_bit(maximum) + 1);
    return low + rng.draw_below(std::min(low, maximum - low + 1));
}

// The current solution of a walker.
class WalkerState {
public:
    explicit WalkerState(std::size_t n) : codes_(n), multipliers_(n) {
        for (std::size_t i = 0; i < n; ++i) multipliers_[i] = mix_bits(i);
    }

    [[nodiscard]] std::size_t get_size() const { return codes_.size(); }
    void load_solution(const Code* codes) { std::copy_n(codes, codes_.size(), codes_.begin()); }
    void store_solution(Code* codes) const { std::copy(codes_.begin(), codes_.end(), codes); }
    [[nodiscard]] std::uint64_t compute_hash() const {
        std::uint64_t hash = 0;
        for (std::size_t i = 0; i < codes_.size(); ++i) hash += multipliers_[i] * get_code(i);
        return hash;
    }

protected:
    [[nodiscard]] std::size_t get_code(std::size_t i) const {
        return static_cast<std::size_t>(codes_[i]);
    }
    Code* get_codes() { return codes_.data(); }

private:
    std::vector<Code> codes_;
    std::vector<std::uint64_t> multipliers_;
};

// Bit strings and integer vectors. A move sets one or two variables. The feature of variable i is
// i * level_count + its level: the code, or with more values than levels, a bin or a remainder.
class VectorWalker : public WalkerState {
public:
    struct Move {
        std::size_t first, first_code, second, second_code;
    };

    // At least one of `sizes` exceeds 1.
    VectorWalker(std::vector<std::size_t> sizes, const std::vector<bool>& is_ordered,
                 std::size_t level_count)
        : WalkerState(sizes.size()),
          sizes_(std::move(sizes)),
          is_ordered_(is_ordered.begin(), is_ordered.end()),
          level_count_(level_count) {
        for (std::size_t i = 0; i < sizes_.size(); ++i) {
            if (sizes_[i] > 1) free_variables_.push_back(i);
        }
    }

    [[nodiscard]] std::size_t get_feature_count() const { return get_size() * level_count_; }

    Move draw_move(Rng& rng) const {
        const std::size_t i = draw_variable(rng);
        const std::size_t code = draw_code(i, rng);
        // Pairs trade one variable against another, which a constraint or a ridge may require.
        const std::size_t j = rng.draw_below(2) == 0 ? i : draw_variable(rng);
        if (j == i) return {i, code, i, code};
        if (sizes_[i] == sizes_[j] && get_code(i) != get_code(j) && rng.draw_below(4) == 0)
            return {i, get_code(j), j, get_code(i)};
        return {i, code, j, draw_code(j, rng)};
    }

    Move apply_move(const Move& move) {
        const Move inverse{move.first, get_code(move.first), move.second, get_code(move.second)};
        get_codes()[move.first] = static_cast<Code>(move.first_code);
        get_codes()[move.second] = static_cast<Code>(move.second_code);
        return inverse;
    }

    std::size_t* list_features(const Move& move, std::size_t* features) const {
        features[0] = get_feature(move.first);
        features[1] = get_feature(move.second);
        return features + (move.first == move.second ? 1 : 2);
    }

private:
    std::size_t draw_variable(Rng& rng) const {
        return free_variables_[rng.draw_below(free_variables_.size())];
    }

    std::size_t draw_code(std::size_t i, Rng& rng) const {
        const std::size_t code = get_code(i);
        const std::size_t last = sizes_[i] - 1;
        if (last == 1) return 1 - code;
        if (is_ordered_[i] == 0) {
            const std::size_t other = rng.draw_below(last);
            return other + static_cast<std::size_t>(other >= code);
        }
        const std::size_t step = draw_step(last, rng);
        const bool is_upward = code == 0 || (code < last && rng.draw_below(2) == 0);
        return is_upward ? std::min(last, code + step) : code - std::min(code, step);
    }

    [[nodiscard]] std::size_t get_feature(std::size_t i) const {
        std::size_t level = get_code(i);
        if (sizes_[i] > level_count_)
            level = is_ordered_[i] != 0 ? level * level_count_ / sizes_[i] : level % level_count_;
        return i * level_count_ + level;
    }

    std::vector<std::size_t> sizes_;
    std::vector<char> is_ordered_;
    std::size_t level_count_;
    std::vector<std::size_t> free_variables_;
};

// Subsets. A move exchanges one member. The feature of an item is its remainder by feature_count.
class SubsetWalker : public WalkerState {
public:
    struct Move {
        std::size_t position, item;
    };

    SubsetWalker(std::size_t item_count, std::size_t k, std::size_t feature_count)
        : WalkerState(k), is_member_(item_count), feature_count_(feature_count) {}

    [[nodiscard]] std::size_t get_feature_count() const { return feature_count_; }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    void load_solution(const Code* codes) {
        for (std::size_t i = 0; i < get_size(); ++i) is_member_[get_code(i)] = 0;
        WalkerState::load_solution(codes);
        for (std::size_t i = 0; i < get_size(); ++i) is_member_[get_code(i)] = 1;
    }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    void store_solution(Code* codes) const {
        WalkerState::store_solution(codes);
        std::sort(codes, codes + get_size());
    }

    // Independent of the order of the members.
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    [[nodiscard]] std::uint64_t compute_hash() const {
        std::uint64_t hash = 0;
        for (std::size_t i = 0; i < get_size(); ++i) hash += mix_bits(get_code(i));
        return hash;
    }

    Move draw_move(Rng& rng) const {
        std::size_t item = rng.draw_below(is_member_.size());
        while (is_member_[item] != 0) item = rng.draw_below(is_member_.size());
        return {rng.draw_below(get_size()), item};
    }

    Move apply_move(const Move& move) {
        const Move inverse{move.position, get_code(move.position)};
        is_member_[inverse.item] = 0;
        is_member_[move.item] = 1;
        get_codes()[move.position] = static_cast<Code>(move.item);
        return inverse;
    }

    std::size_t* list_features(const Move& move, std::size_t* features) const {
        *features = get_code(move.position) % feature_count_;
        return features + 1;
    }

private:
    std::vector<char> is_member_;
    std::size_t feature_count_;
};

// Permutations. A move is a swap, an insertion or a reversal. The features are
// item * level_count + position * level_count / n, and, after those, item * n + its successor on
// the closed tour.
class PermutationWalker : public WalkerState {
public:
    enum class Kind : std::uint8_t { swap, reversal, forward_insertion, backward_insertion };
    struct Move {
        Kind kind;
        std::size_t low, high;
    };
    // The parts of the table that are in use. Without `directions`, the edges' part is symmetric.
    struct Parts {
        bool positions, edges, directions;
    };

    PermutationWalker(std::size_t n, std::size_t level_count, Parts parts)
        : WalkerState(n), level_count_(level_count), parts_(parts), levels_(n) {
        for (std::size_t i = 0; i < n; ++i) levels_[i] = i * level_count / n;
    }

    [[nodiscard]] std::size_t get_feature_count() const {
        return get_size() * (level_count_ + (parts_.edges ? get_size() : 0));
    }

    Move draw_move(Rng& rng) const {
        const std::size_t n = get_size();
        // Swaps suit positions and reversals suit edges, so each is drawn more often there.
        const std::size_t index = rng.draw_below(6);
        const Kind preferred = parts_.positions ? Kind::swap : Kind::reversal;
        const Kind kind = index < 4 ? static_cast<Kind>(index) : preferred;
        if (kind != preferred) {
            const std::size_t length = draw_step(n - 1, rng);
            const std::size_t low = rng.draw_below(n - length);
            return {kind, low, low + length};
        }
        const std::size_t first = rng.draw_below(n);
        const std::size_t other = rng.draw_below(n - 1);
        return other < first ? Move{kind, other, first} : Move{kind, first, other + 1};
    }

    Move apply_move(const Move& move) {
        Code* low = get_codes() + move.low;
        Code* high = get_codes() + move.high;
        switch (move.kind) {
            case Kind::swap: std::swap(*low, *high); break;
            case Kind::reversal: std::reverse(low, high + 1); break;
            case Kind::forward_insertion:
                std::rotate(low, low + 1, high + 1);
                return {Kind::backward_insertion, move.low, move.high};
            case Kind::backward_insertion:
                std::rotate(low, high, high + 1);
                return {Kind::forward_insertion, move.low, move.high};
        }
        return move;
    }

    std::size_t* list_features(const Move& move, std::size_t* features) const {
        if (parts_.positions) {
            const std::size_t stride = move.kind == Kind::swap ? move.high - move.low : 1;
            for (std::size_t i = move.low; i <= move.high; i += stride)
                *features++ = get_code(i) * level_count_ + levels_[i];
        }
        return parts_.edges ? list_edges(move, features) : features;
    }

private:
    std::size_t* list_edges(const Move& move, std::size_t* features) const {
        const std::size_t n = get_size();
        const auto add_edge = [&](std::size_t i) {
            *features++ = n * (level_count_ + get_code(i)) + get_code(i + 1 == n ? 0 : i + 1);
        };
        add_edge(move.high);
        if (move.high - move.low + 1 < n) add_edge(move.low == 0 ? n - 1 : move.low - 1);
        switch (move.kind) {
            case Kind::swap:
                add_edge(move.low);
                if (move.high - move.low > 1) add_edge(move.high - 1);
                break;
            case Kind::reversal:
                for (std::size_t i = move.low; parts_.directions && i < move.high; ++i) add_edge(i);
                break;
            case Kind::forward_insertion: add_edge(move.low); break;
            case Kind::backward_insertion: add_edge(move.high - 1); break;
        }
        return features;
    }

    std::size_t level_count_;
    Parts parts_;
    std::vector<std::size_t> levels_;
};

}  // namespace ela::detail::surrogate
