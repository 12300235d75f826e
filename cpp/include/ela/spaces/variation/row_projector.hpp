// Keeps crossover and mutation within the rows of a ListedSpace.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/spaces/listed_space.hpp"

namespace ela::detail {

// Replaces a solution that is not listed by the nearest row that a search has not visited. The
// nearest of all rows would usually be the solution's parent, if the rows are sparse.
//
// The distance is a sum over the variables: 1 if the values differ, or for an ordered variable
// their difference in rank, as a fraction of the largest one.
class RowProjector {
public:
    // Returns null unless `space` is a ListedSpace, which must outlive the result.
    static std::unique_ptr<RowProjector> make_projector(const Space& space) {
        const ListedSpace* listed = find_listed_space(space);
        return listed == nullptr ? nullptr : std::make_unique<RowProjector>(*listed);
    }

    explicit RowProjector(const ListedSpace& space)
        : space_(space), unvisited_rows_(space.get_row_count()) {
        std::iota(unvisited_rows_.begin(), unvisited_rows_.end(), 0U);
        positions_ = unvisited_rows_;
        const Space& base = space.get_base_space();
        if (dynamic_cast<const BitStrings*>(&base) != nullptr) return;
        weights_.assign(space.n(), unit_distance);
        const auto* integers = dynamic_cast<const Integers*>(&base);
        for (std::size_t i = 0; integers != nullptr && i < space.n(); ++i) {
            if (integers->is_ordered(i) && integers->sizes()[i] > 2)
                weights_[i] /= static_cast<std::uint32_t>(integers->sizes()[i] - 1);
        }
    }

    // Marks `genes` as visited, and returns whether they are listed.
    bool mark_visited(const std::byte* genes) {
        const std::uint32_t row = space_.find_row(genes);
        if (row != ListedSpace::absent) remove_row(row);
        return row != ListedSpace::absent;
    }

    // Makes `genes` a listed solution, and marks that as visited. Once all rows are visited, the
    // replacement is a random one.
    void project_solution(std::byte* genes, Rng& rng) {
        if (mark_visited(genes)) return;
        if (unvisited_rows_.empty()) return space_.sample_solution(genes, rng);
        const std::uint32_t row = find_nearest_row(genes, rng);
        space_.unrank_solution(row, genes);
        remove_row(row);
    }

private:
    static constexpr std::uint32_t visited = UINT32_MAX;
    static constexpr std::uint32_t unit_distance = 65535;
    // Of more unvisited rows, only this many random ones and the neighbours are compared.
    static constexpr std::size_t max_candidate_count = 2048;

    void remove_row(std::uint32_t row) {
        const std::uint32_t position = positions_[row];
        if (position == visited) return;
        unvisited_rows_[position] = unvisited_rows_.back();
        positions_[unvisited_rows_.back()] = position;
        unvisited_rows_.pop_back();
        positions_[row] = visited;
    }

    // Ties are broken uniformly at random.
    std::uint32_t find_nearest_row(const std::byte* genes, Rng& rng) {
        std::uint32_t nearest_row = 0;
        std::uint32_t min_distance = UINT32_MAX;
        std::size_t tie_count = 0;
        const auto compare_row = [&](std::uint32_t row) {
            const std::uint32_t distance = compute_distance(genes, space_.get_genes(row));
            if (distance > min_distance) return;
            tie_count = distance < min_distance ? 1 : tie_count + 1;
            min_distance = distance;
            if (rng.draw_below(tie_count) == 0) nearest_row = row;
        };
        if (unvisited_rows_.size() <= max_candidate_count) {
            for (const std::uint32_t row : unvisited_rows_) compare_row(row);
            return nearest_row;
        }
        space_.list_moves(genes, moves_);
        for (const Move move : moves_) {
            const std::uint32_t row = ListedSpace::get_target_row(move);
            if (positions_[row] != visited) compare_row(row);
        }
        if (tie_count > 0) return nearest_row;
        for (std::size_t i = 0; i < max_candidate_count; ++i)
            compare_row(unvisited_rows_[rng.draw_below(unvisited_rows_.size())]);
        return nearest_row;
    }

    // At most max_variables × unit_distance, which is below 2^32 − 1.
    [[nodiscard]] std::uint32_t compute_distance(const std::byte* first,
                                                 const std::byte* second) const {
        std::uint32_t distance = 0;
        if (weights_.empty()) {
            const Bits bits(first, space_.n());
            const Bits other(second, bits.size());
            for (std::size_t i = 0; i < bits.word_count(); ++i)
                distance +=
                    static_cast<std::uint32_t>(count_bits(bits.words()[i] ^ other.words()[i]));
            return distance;
        }
        const Value* values = Values(first, weights_.size()).data();
        const Value* other = Values(second, weights_.size()).data();
        for (std::size_t i = 0; i < weights_.size(); ++i) {
            const auto difference = static_cast<std::uint32_t>(std::abs(values[i] - other[i]));
            distance += std::min(difference * weights_[i], unit_distance);
        }
        return distance;
    }

    const ListedSpace& space_;
    std::vector<std::uint32_t> unvisited_rows_;
    std::vector<std::uint32_t> positions_;  // by row: its index in unvisited_rows_, or `visited`
    std::vector<std::uint32_t> weights_;    // of a difference of 1 in each variable; none for bits
    std::vector<Move> moves_;               // scratch memory
};

}  // namespace ela::detail
