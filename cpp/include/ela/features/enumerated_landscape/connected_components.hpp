// The connected components of a set of solutions, in the graph whose edges join neighbours. Two
// solutions are joined if either is a neighbour of the other.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/features/enumerated_landscape/enumeration.hpp"
#include "ela/features/enumerated_landscape/neighbour_indices.hpp"

namespace ela::detail {

struct Components {
    std::size_t count = 0;
    std::size_t isolated_count = 0;        // components of one solution
    std::vector<SolutionIndices> largest;  // every component of the maximum size
};

// Maps a solution's index in the space to its position in `members` in constant time, using two
// bits of memory per solution of the space.
class RankedBitmap {
public:
    RankedBitmap(const SolutionIndices& members, std::size_t space_size)
        : words_(space_size / 32 + 1) {
        for (std::size_t i = members.size(); i-- > 0;) {
            words_[members[i] / 32].bits |= 1U << (members[i] % 32);
            words_[members[i] / 32].first_position = static_cast<std::uint32_t>(i);
        }
    }
    [[nodiscard]] bool contains(std::uint32_t index) const {
        return ((words_[index / 32].bits >> (index % 32)) & 1) != 0;
    }
    std::uint32_t operator[](std::uint32_t index) const {
        const Word word = words_[index / 32];
        return word.first_position + static_cast<std::uint32_t>(__builtin_popcount(
                                         word.bits & ((1U << (index % 32)) - 1)));
    }

private:
    struct Word {
        std::uint32_t bits = 0;            // one membership flag for each of 32 solutions
        std::uint32_t first_position = 0;  // of the first member in this word
    };
    std::vector<Word> words_;
};

// Disjoint sets of the items 0, 1, …, numbered in the order of their first items.
struct Partition {
    std::vector<std::uint32_t> labels;  // by item
    std::vector<std::uint32_t> sizes;   // by set

    [[nodiscard]] std::size_t count_singletons() const {
        return static_cast<std::size_t>(std::count(sizes.begin(), sizes.end(), 1));
    }
    [[nodiscard]] std::uint32_t find_max_size() const {
        return *std::max_element(sizes.begin(), sizes.end());
    }
};

// Union-find with path halving. A root is its set's first item, and a parent precedes its children.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t item_count) : parents_(item_count) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    void merge_sets(std::uint32_t item, std::uint32_t other) {
        const std::uint32_t root = find_root(item);
        const std::uint32_t other_root = find_root(other);
        parents_[std::max(root, other_root)] = std::min(root, other_root);
    }

    Partition to_partition() && {
        Partition partition{std::move(parents_), {}};
        auto& [labels, sizes] = partition;
        for (std::uint32_t i = 0; i < labels.size(); ++i) {
            const bool is_root = labels[i] == i;
            labels[i] = is_root ? static_cast<std::uint32_t>(sizes.size()) : labels[labels[i]];
            if (is_root) sizes.push_back(0);
            ++sizes[labels[i]];
        }
        return partition;
    }

private:
    std::uint32_t find_root(std::uint32_t item) {
        while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
        return item;
    }

    std::vector<std::uint32_t> parents_;
};

// `members` must not be empty.
inline Components find_components(const Space& space, const SolutionIndices& members,
                                  const Context& context) {
    const RankedBitmap positions(members, static_cast<std::size_t>(space.size()));
    DisjointSets sets(members.size());
    for_each_edge(space, members, context, [&](std::size_t position, std::uint32_t neighbour) {
        if (positions.contains(neighbour))
            sets.merge_sets(static_cast<std::uint32_t>(position), positions[neighbour]);
    });
    const Partition partition = std::move(sets).to_partition();
    const std::uint32_t max_size = partition.find_max_size();
    Components components{partition.sizes.size(), partition.count_singletons(), {}};
    std::vector<std::size_t> largest_indices(components.count);
    for (std::size_t label = 0; label < components.count; ++label) {
        largest_indices[label] = components.largest.size();
        if (partition.sizes[label] == max_size) components.largest.emplace_back();
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
        const std::uint32_t label = partition.labels[i];
        if (partition.sizes[label] == max_size)
            components.largest[largest_indices[label]].push_back(members[i]);
    }
    return components;
}

}  // namespace ela::detail
