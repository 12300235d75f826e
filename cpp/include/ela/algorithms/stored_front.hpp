// The front of a store of evaluations: as a run's result, and as the parents of new solutions.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "ela/algorithms/run/front_history.hpp"
#include "ela/algorithms/run/run_config.hpp"
#include "ela/algorithms/run/solution_archive.hpp"
#include "ela/problems/evaluation_store.hpp"
#include "ela/spaces/variation/factory.hpp"
#include "ela/spaces/variation/row_projector.hpp"

namespace ela::detail {

// The non-dominated feasible solutions among the leading rows of a store.
class StoredFront {
public:
    // Both arguments must outlive this object.
    StoredFront(const Problem& problem, const EvaluationStore& store)
        : problem_(problem), store_(store), archive_(problem.m(), sizeof(std::uint64_t)) {}

    // Includes the rows before `row_count`, as far as the store has them.
    void read_rows(std::size_t row_count) {
        std::array<double, max_objectives> objectives{};
        for (; next_row_ < std::min(row_count, store_.size()); ++next_row_) {
            const double violation = store_.get_violation(next_row_);
            if (violation < least_violation_) {
                least_violation_ = violation;
                least_violating_row_ = next_row_;
            }
            if (violation > 0) continue;
            std::copy_n(store_.get_outputs(next_row_), problem_.m(), objectives.begin());
            problem_.flip_signs(objectives.data(), 1);
            archive_.insert_solution(reinterpret_cast<const std::byte*>(&next_row_),
                                     objectives.data());
        }
    }

    // In place of its genes, a member holds its row in the store; see read_row.
    [[nodiscard]] SolutionArchive& get_archive() { return archive_; }
    [[nodiscard]] double get_least_violation() const { return least_violation_; }

    static std::uint64_t read_row(const std::byte* member) {
        std::uint64_t row = 0;
        std::memcpy(&row, member, sizeof(row));
        return row;
    }

    // The number of parents: the members, or else the least-violating row unless all have failed.
    [[nodiscard]] std::size_t count_parents() const {
        if (least_violation_ == 0) return archive_.get_points().size();
        return least_violation_ < infinity ? 1 : 0;
    }
    std::uint64_t get_parent_row(std::size_t i) {
        if (least_violation_ > 0) return least_violating_row_;
        return read_row(archive_[archive_.get_points().get_slot(i)]);
    }

private:
    const Problem& problem_;
    const EvaluationStore& store_;
    SolutionArchive archive_;
    std::uint64_t next_row_ = 0;
    double least_violation_ = infinity;
    std::uint64_t least_violating_row_ = 0;
};

// Returns the fronts of `store` after each of the ascending `row_counts`, and the store's rows of
// the last front, in the order of History::solutions.
inline std::pair<History, std::vector<std::uint64_t>> build_history(
    const Problem& problem, const EvaluationStore& store,
    const std::vector<std::uint64_t>& row_counts) {
    StoredFront front(problem, store);
    History history;
    history.m = problem.m();
    history.gene_bytes = sizeof(std::uint64_t);
    history.is_cumulative = true;
    for (const std::uint64_t row_count : row_counts) {
        front.read_rows(row_count);
        history.record_front(front.get_archive());
    }
    history.least_violation = front.get_least_violation();

    const std::vector<std::byte> members = std::exchange(history.genes, {});
    const auto get_store_row = [&](std::size_t row) {
        return StoredFront::read_row(&members[row * sizeof(std::uint64_t)]);
    };
    history.gene_bytes = problem.space().solution_bytes();
    for (std::size_t row = 0; row < history.count_rows(); ++row) {
        const std::byte* genes = store.get_genes(get_store_row(row));
        history.genes.insert(history.genes.end(), genes, genes + history.gene_bytes);
    }
    std::vector<std::uint32_t> final_rows = history.final_rows();
    sort_best_first(history.get_points(), final_rows);
    std::vector<std::uint64_t> store_rows(final_rows.size());
    std::transform(final_rows.begin(), final_rows.end(), store_rows.begin(), get_store_row);
    return {std::move(history), std::move(store_rows)};
}

// Draws solutions that a store lacks, by mutating random members of its front. Its only state is
// the store, so it can supply any number of solutions while others are being evaluated.
class MutationProposer {
public:
    // `problem` and `store` must outlive this object.
    MutationProposer(const Problem& problem, const EvaluationStore& store, std::uint64_t seed)
        : space_(problem.space()),
          store_(store),
          front_(problem, store),
          variation_(make_variation(space_)),
          projector_(RowProjector::make_projector(space_)),
          rng_(seed) {}

    // Makes up to `attempt_count` attempts, and returns the genes of up to `count` distinct unseen
    // solutions. Each is `mutation_count` mutations away from the front, or with `uses_any_row`
    // from any stored solution. With 0 mutations it is uniformly random.
    SolutionTable draw_solutions(std::size_t count, std::size_t mutation_count, bool uses_any_row,
                                 std::uint64_t attempt_count, const Context& context) {
        front_.read_rows(store_.size());
        for (; projector_ && visited_count_ < store_.size(); ++visited_count_)
            projector_->mark_visited(store_.get_genes(visited_count_));
        std::vector<std::byte> genes(space_.solution_bytes());
        SolutionTable solutions(genes.size(), genes.size());
        for (std::uint64_t attempt = 1; attempt <= attempt_count && solutions.size() < count;
             ++attempt) {
            if (attempt % poll_interval == 0) context.check_interrupt();
            draw_solution(genes, mutation_count, uses_any_row);
            if (store_.find_row(genes.data()) == SolutionTable::absent &&
                solutions.find_row(genes.data()) == SolutionTable::absent)
                solutions.append_row(genes.data(), true);
        }
        return solutions;
    }

    // Returns the store's rows that draw_solutions mutates.
    std::vector<std::uint64_t> list_parent_rows() {
        front_.read_rows(store_.size());
        std::vector<std::uint64_t> rows(front_.count_parents());
        for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = front_.get_parent_row(i);
        return rows;
    }

private:
    static constexpr std::uint64_t poll_interval = 4096;  // attempts between interrupt checks

    void draw_solution(std::vector<std::byte>& genes, std::size_t mutation_count,
                       bool uses_any_row) {
        if (mutation_count == 0 || front_.count_parents() == 0)
            return space_.sample_solution(genes.data(), rng_);
        const std::size_t row =
            uses_any_row ? rng_.draw_below(store_.size())
                         : front_.get_parent_row(rng_.draw_below(front_.count_parents()));
        std::copy_n(store_.get_genes(row), genes.size(), genes.begin());
        for (std::size_t i = 0; i < mutation_count; ++i) {
            variation_->draw_moves(moves_, rng_);
            for (const Move move : moves_) space_.apply_move(genes.data(), move);
        }
        if (projector_) projector_->project_solution(genes.data(), rng_);
    }

    const Space& space_;
    const EvaluationStore& store_;
    StoredFront front_;
    std::unique_ptr<Variation> variation_;
    std::unique_ptr<RowProjector> projector_;  // null unless the space is a ListedSpace
    std::size_t visited_count_ = 0;            // the store's rows that projector_ has marked
    Rng rng_;
    std::vector<Move> moves_;
};

}  // namespace ela::detail
