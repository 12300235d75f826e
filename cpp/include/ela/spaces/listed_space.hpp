// The search space of a table that has only some of the solutions of its variables.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "ela/core/solution_table.hpp"
#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/derived_space.hpp"
#include "ela/spaces/integers.hpp"
#include "ela/spaces/permutations.hpp"

namespace ela::detail {

// Disjoint sets of variable indices.
using VariableGroups = std::vector<std::vector<Value>>;

// A list of solutions of a base space: bit strings, integer vectors with any change of a variable,
// or permutations with swaps. Sampling and enumeration give listed solutions, and a solution's
// index is its row in the list. Its neighbours are those of the base space that are listed, and the
// rows that differ from it only within one of `groups`.
//
// The base space's moves and variation may lead to genes that are not listed. All members except
// rank_solution accept those.
class ListedSpace final : public DerivedSpace {
public:
    static constexpr std::uint32_t absent = SolutionTable::absent;

    // `values` has `row_count` distinct rows of n values, at least one.
    ListedSpace(std::shared_ptr<const Space> base, const std::int64_t* values,
                std::size_t row_count, VariableGroups groups)
        : DerivedSpace(std::move(base)),
          gene_bytes_(base_->solution_bytes()),
          has_permutations_(dynamic_cast<const Permutations*>(base_.get()) != nullptr),
          groups_(std::move(groups)),
          rows_(gene_bytes_, gene_bytes_) {
        require_range("the number of rows", row_count, std::size_t{1}, std::size_t{absent});
        rows_.reserve_rows(row_count);
        std::vector<std::byte> genes(gene_bytes_);
        for (std::size_t row = 0; row < row_count; ++row) {
            base_->pack(values + row * base_->n(), genes.data());
            rows_.append_row(genes.data(), true);
        }
    }

    // Returns the row of `genes`, or `absent`.
    [[nodiscard]] std::uint32_t find_row(const std::byte* genes) const {
        return rows_.find_row(genes);
    }
    [[nodiscard]] const std::byte* get_genes(std::size_t row) const { return rows_[row]; }
    [[nodiscard]] std::size_t get_row_count() const { return rows_.size(); }
    // The row that a move of list_moves leads to.
    [[nodiscard]] static std::uint32_t get_target_row(Move move) { return move.second; }

    [[nodiscard]] std::string describe() const override { return "rows of the table"; }
    [[nodiscard]] double size() const override { return static_cast<double>(rows_.size()); }

    void sample_solution(std::byte* genes, Rng& rng) const override {
        std::copy_n(rows_[rng.draw_below(rows_.size())], gene_bytes_, genes);
    }
    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        std::copy_n(rows_[index], gene_bytes_, genes);
    }
    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        return find_row(genes);
    }

    void list_moves(const std::byte* genes, std::vector<Move>& moves) const override {
        std::call_once(index_flag_, [this] { build_index(); });
        find_neighbours(genes, moves);
    }

    void apply_move(std::byte* genes, Move move) const override {
        if (move.first != row_marker) return base_->apply_move(genes, move);
        unrank_solution(get_target_row(move), genes);
    }

    // The mean over a fixed sample of rows, rounded up.
    [[nodiscard]] std::size_t neighbourhood_size() const override {
        std::call_once(index_flag_, [this] { build_index(); });
        return mean_neighbour_count_;
    }

private:
    static constexpr std::uint32_t row_marker = UINT32_MAX;  // in Move::first
    static constexpr std::size_t size_sample_count = 64;
    // A variable with more values forms a group, since most of its values would miss the list.
    static constexpr std::size_t max_probed_value_count = 16;

    using KeyAndRow = std::pair<std::uint64_t, std::uint32_t>;
    // Finds the rows that are equal outside a group.
    struct GroupIndex {
        std::vector<std::byte> mask;     // the bits of the genes that are outside the group
        std::vector<KeyAndRow> entries;  // the hash of each row's masked genes, sorted
    };

    void build_index() const {
        if (!has_permutations_) {
            index_variables();
        } else if (base_->neighbourhood_size() < rows_.size()) {
            base_->list_moves(rows_[0], probed_moves_);
        }
        std::vector<Move> moves;
        Rng rng(0);
        std::size_t total = 0;
        for (std::size_t i = 0; i < size_sample_count; ++i) {
            find_neighbours(rows_[rng.draw_below(rows_.size())], moves);
            total += moves.size();
        }
        mean_neighbour_count_ =
            std::max<std::size_t>(1, (total + size_sample_count - 1) / size_sample_count);
    }

    // Gives each variable either a group's index or probed moves.
    void index_variables() const {
        std::vector<bool> is_grouped(n());
        for (const std::vector<Value>& group : groups_) {
            for (const Value variable : group) is_grouped.at(variable) = true;
            index_group(group);
        }
        const auto* integers = dynamic_cast<const Integers*>(base_.get());
        for (std::uint32_t i = 0; i < n(); ++i) {
            if (is_grouped[i]) continue;
            const std::size_t size = integers != nullptr ? integers->sizes()[i] : 2;
            if (size > max_probed_value_count) {
                index_group({static_cast<Value>(i)});
            } else {
                for (std::uint32_t shift = 1; shift < size; ++shift)
                    probed_moves_.push_back({i, shift});
            }
        }
    }

    void index_group(const std::vector<Value>& group) const {
        GroupIndex& index = indices_.emplace_back();
        index.mask.assign(gene_bytes_, std::byte{0xff});
        const bool has_bits = dynamic_cast<const BitStrings*>(base_.get()) != nullptr;
        for (const Value variable : group) {
            if (has_bits) {
                base_->apply_move(index.mask.data(), {variable, 0});
            } else {
                std::fill_n(&index.mask[variable * sizeof(Value)], sizeof(Value), std::byte{0});
            }
        }
        std::vector<std::byte> masked(gene_bytes_);
        index.entries.reserve(rows_.size());
        for (std::uint32_t row = 0; row < rows_.size(); ++row) {
            apply_mask(index, rows_[row], masked);
            index.entries.emplace_back(rows_.hash_genes(masked.data()), row);
        }
        std::sort(index.entries.begin(), index.entries.end());
    }

    static void apply_mask(const GroupIndex& index, const std::byte* genes,
                           std::vector<std::byte>& masked) {
        std::transform(index.mask.begin(), index.mask.end(), genes, masked.begin(),
                       [](std::byte mask, std::byte gene) { return mask & gene; });
    }

    void find_neighbours(const std::byte* genes, std::vector<Move>& moves) const {
        moves.clear();
        if (has_permutations_ && probed_moves_.empty()) return find_swapped_rows(genes, moves);
        std::vector<std::byte> candidate(gene_bytes_);
        for (const Move move : probed_moves_) {
            std::copy_n(genes, gene_bytes_, candidate.begin());
            base_->apply_move(candidate.data(), move);
            if (const std::uint32_t row = find_row(candidate.data()); row != absent)
                moves.push_back({row_marker, row});
        }
        if (indices_.empty()) return;
        const std::uint32_t own_row = find_row(genes);
        std::vector<std::byte> masked(gene_bytes_);
        for (const GroupIndex& index : indices_) {
            apply_mask(index, genes, masked);
            const std::uint64_t key = rows_.hash_genes(masked.data());
            auto entry =
                std::lower_bound(index.entries.begin(), index.entries.end(), KeyAndRow(key, 0));
            for (; entry != index.entries.end() && entry->first == key; ++entry) {
                apply_mask(index, rows_[entry->second], candidate);
                if (entry->second != own_row && candidate == masked)
                    moves.push_back({row_marker, entry->second});
            }
        }
    }

    // Scans the rows, which are fewer than the swaps.
    void find_swapped_rows(const std::byte* genes, std::vector<Move>& moves) const {
        const Values items(genes, n());
        for (std::uint32_t row = 0; row < rows_.size(); ++row) {
            const Values other(rows_[row], items.size());
            std::size_t difference_count = 0;
            for (std::size_t i = 0; i < items.size() && difference_count <= 2; ++i)
                difference_count += items[i] != other[i] ? 1 : 0;
            if (difference_count == 2) moves.push_back({row_marker, row});
        }
    }

    std::size_t gene_bytes_;
    bool has_permutations_;
    VariableGroups groups_;
    SolutionTable rows_;
    // The index of neighbours, which is built on first use.
    mutable std::once_flag index_flag_;
    mutable std::vector<Move> probed_moves_;  // of the base space; their results are looked up
    mutable std::vector<GroupIndex> indices_;
    mutable std::size_t mean_neighbour_count_ = 1;
};

// `space` if it is a ListedSpace; otherwise null.
inline const ListedSpace* find_listed_space(const Space& space) {
    return dynamic_cast<const ListedSpace*>(&space);
}

}  // namespace ela::detail
