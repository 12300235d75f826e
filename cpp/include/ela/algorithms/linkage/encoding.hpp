// The variables of a solution in any space: how to read, compare, copy and locally change them.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/genes.hpp"
#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/integers.hpp"
#include "ela/spaces/permutations.hpp"
#include "ela/spaces/subsets.hpp"

namespace ela::detail::linkage {

// Distinct variables, as Encoding::select_variables sets them.
struct VariableSet {
    const Value* variables = nullptr;
    std::size_t count = 0;
    // For bit strings, the same variables as a mask, which is 0 outside [first_word, end_word).
    std::vector<std::uint64_t> mask;
    std::size_t first_word = 0;
    std::size_t end_word = 0;
};

class Encoding {
public:
    // `space` must outlive this object.
    explicit Encoding(const Space& space)
        : space_(space.get_base_space()),
          n_(space_.n()),
          integers_(dynamic_cast<const Integers*>(&space_)),
          kind_(find_kind(space_)) {}

    [[nodiscard]] std::size_t n() const { return n_; }
    [[nodiscard]] bool is_binary() const { return kind_ == Kind::bits; }
    [[nodiscard]] bool is_ordered(std::size_t variable) const {
        return integers_ != nullptr && integers_->is_ordered(variable);
    }

    // Writes the n variables of `genes` to `values`.
    void unpack(const std::byte* genes, Value* values) const { space_.unpack(genes, values); }

    // Sets `set` to `count` `variables`, which must outlive its use.
    void select_variables(const Value* variables, std::size_t count, VariableSet& set) const {
        set.variables = variables;
        set.count = count;
        if (!is_binary()) return;
        set.mask.resize((n_ + 63) / 64);
        std::uint64_t* mask = set.mask.data();
        std::fill(mask + set.first_word, mask + set.end_word, 0);
        std::size_t first_word = count > 0 ? variables[0] / 64 : 0;
        std::size_t last_word = first_word;
        for (std::size_t k = 0; k < count; ++k) {
            const std::size_t word = variables[k] / 64;
            mask[word] |= std::uint64_t{1} << (variables[k] % 64);
            first_word = std::min(first_word, word);
            last_word = std::max(last_word, word);
        }
        set.first_word = first_word;
        set.end_word = last_word + 1;
    }

    [[nodiscard]] bool has_difference(const std::byte* first, const std::byte* second,
                                      const VariableSet& set) const {
        if (!is_binary()) {
            return std::any_of(set.variables, set.variables + set.count, [&](Value i) {
                return Values(first, n_)[i] != Values(second, n_)[i];
            });
        }
        std::uint64_t differences = 0;
        for (std::size_t i = set.first_word; i < set.end_word; ++i)
            differences |= (Bits(first, n_).words()[i] ^ Bits(second, n_).words()[i]) & set.mask[i];
        return differences != 0;
    }

    // Replaces `variables` by those whose values differ between the two solutions.
    void list_differences(const std::byte* first, const std::byte* second,
                          std::vector<Value>& variables) const {
        variables.resize(n_);
        std::size_t count = 0;
        if (is_binary()) {
            count = list_different_bits({first, n_}, {second, n_}, variables.data());
        } else {
            for (std::size_t i = 0; i < n_; ++i) {
                variables[count] = static_cast<Value>(i);
                count += Values(first, n_)[i] != Values(second, n_)[i] ? 1 : 0;
            }
        }
        variables.resize(count);
    }

    // Gives the variables `set` of `genes` the values of `donor`. A permutation swaps each item
    // into its position. A subset skips the items that it already has.
    void copy_variables(const std::byte* donor, const VariableSet& set, std::byte* genes) {
        if (kind_ == Kind::bits) {
            std::uint64_t* words = get_words(genes);
            for (std::size_t i = set.first_word, end = set.end_word; i < end; ++i)
                words[i] ^= (words[i] ^ Bits(donor, n_).words()[i]) & set.mask[i];
        } else if (kind_ == Kind::integers) {
            for (std::size_t k = 0; k < set.count; ++k)
                get_values(genes)[set.variables[k]] = Values(donor, n_).data()[set.variables[k]];
        } else {
            copy_items(Values(donor, n_).data(), set.variables, set.count, get_values(genes));
        }
    }

    // Replaces `moves` by those of a hill climber, in random order: at most max_moves_per_variable
    // times n. An ordered variable has the steps ±1, ±2, ±4 and so on. Larger neighbourhoods are
    // sampled.
    void draw_moves(std::vector<Move>& moves, Rng& rng) const {
        moves.clear();
        const auto sample_indices = [&](std::size_t size, std::size_t limit, auto make_move) {
            for (std::size_t k = 0; k < std::min(size, limit); ++k)
                moves.push_back(make_move(size <= limit ? k : rng.draw_below(size)));
        };
        if (integers_ == nullptr) {
            sample_indices(space_.neighbourhood_size(), max_moves_per_variable * n_,
                           [&](std::size_t index) { return space_.get_move(index); });
        }
        for (std::uint32_t i = 0; integers_ != nullptr && i < n_; ++i) {
            const auto size = static_cast<std::int32_t>(integers_->sizes()[i]);
            if (is_ordered(i) && size > 2) {
                for (std::int32_t step = 1; step < size; step *= 2) {
                    moves.push_back(Integers::make_step(i, step));
                    moves.push_back(Integers::make_step(i, -step));
                }
            } else {
                sample_indices(integers_->sizes()[i] - 1, max_moves_per_variable,
                               [&](std::size_t index) {
                                   return Move{i, static_cast<std::uint32_t>(index + 1)};
                               });
            }
        }
        rng.shuffle(moves.data(), moves.size());
    }

private:
    enum class Kind : std::uint8_t { bits, integers, permutations, subsets };
    static constexpr std::size_t max_moves_per_variable = 32;

    static Kind find_kind(const Space& space) {
        if (dynamic_cast<const BitStrings*>(&space) != nullptr) return Kind::bits;
        if (dynamic_cast<const Integers*>(&space) != nullptr) return Kind::integers;
        if (dynamic_cast<const Permutations*>(&space) != nullptr) return Kind::permutations;
        if (dynamic_cast<const Subsets*>(&space) != nullptr) return Kind::subsets;
        throw_input_error("linkage has no mixing operator for ", space.describe());
    }

    void copy_items(const Value* donor, const Value* variables, std::size_t count, Value* items) {
        positions_.resize(max_variables);
        for (std::size_t i = 0; i < n_; ++i) positions_[items[i]] = static_cast<Value>(i);
        for (std::size_t k = 0; k < count; ++k) {
            const Value target = variables[k];
            const Value item = donor[target];
            const Value source = positions_[item];
            if (kind_ == Kind::permutations) {
                items[source] = items[target];
                positions_[items[source]] = source;
            } else if (items[source] == item) {
                continue;
            }
            items[target] = item;
            positions_[item] = target;
        }
        if (kind_ == Kind::subsets) std::sort(items, items + n_);
    }

    const Space& space_;
    std::size_t n_;
    const Integers* integers_;  // null in other spaces
    Kind kind_;
    std::vector<Value> positions_;  // by item; stale for an item that is not in the subset
};

}  // namespace ela::detail::linkage
