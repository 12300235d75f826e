// The result of a run: its front at each checkpoint.
//
// A solution's genes are its packed form. A slot is the index of a member in the archive.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/algorithms/run/run_config.hpp"
#include "ela/algorithms/run/solution_archive.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/problems/solution_set.hpp"

namespace ela {

namespace detail {

// Sorts row indices by their points, in descending lexicographic order.
inline void sort_best_first(Points points, std::vector<std::uint32_t>& rows) {
    std::sort(rows.begin(), rows.end(), [&](std::uint32_t a, std::uint32_t b) {
        return std::lexicographical_compare(points[b], points[b + 1], points[a], points[a + 1]);
    });
}

}  // namespace detail

// A table with one row per solution and the interval of checkpoints at which it is in the front,
// so a solution that stays in the front is stored once. All rows are feasible, and a front is empty
// until the run has found a feasible solution.
struct History {
    std::size_t m = 1;
    std::size_t gene_bytes = 0;     // per row; 0 if solutions are not stored
    std::uint64_t evaluations = 0;  // the charged ones, of the entire run
    // 0 if a solution was feasible; infinity if all evaluations failed, or if there were none.
    double least_violation = detail::infinity;
    std::uint32_t checkpoint_count = 0;
    // Whether each front weakly dominates the previous one. Scoring is then faster, with the same
    // results.
    bool is_cumulative = false;
    std::vector<double> objectives;  // m per row; minimised objectives are negated
    std::vector<std::byte> genes;
    // The inclusive interval of checkpoint indices of each row. Rows are sorted by its start.
    std::vector<std::uint32_t> first_checkpoints;
    std::vector<std::uint32_t> last_checkpoints;

    [[nodiscard]] Points get_points() const { return {objectives, m}; }
    [[nodiscard]] std::size_t count_rows() const { return first_checkpoints.size(); }
    [[nodiscard]] std::size_t get_row_bytes() const {
        return m * sizeof(double) + gene_bytes + 2 * sizeof(std::uint32_t);
    }

    // Returns the rows of the front at the last checkpoint.
    [[nodiscard]] std::vector<std::uint32_t> final_rows() const {
        std::vector<std::uint32_t> rows;
        for (std::uint32_t row = 0; row < last_checkpoints.size(); ++row) {
            if (last_checkpoints[row] + 1 == checkpoint_count) rows.push_back(row);
        }
        return rows;
    }

    // Returns the solutions in `rows`, with objectives in the problem's original signs, sorted best
    // first by the first objective. The run must have had Plan::solutions set.
    [[nodiscard]] SolutionSet solutions(const Problem& problem,
                                        std::vector<std::uint32_t> rows) const {
        detail::sort_best_first(get_points(), rows);
        SolutionSet set(problem);
        for (const std::uint32_t row : rows)
            set.append_solution(problem, &genes[row * gene_bytes], get_points()[row]);
        return set;
    }

    // Calls visit(checkpoint, rows, has_changed) for each checkpoint index in order. `rows` is the
    // front, ascending; `has_changed` is whether it differs from the previous front.
    template <class Visit>
    void for_each_front(Visit visit) const {
        std::vector<std::uint32_t> rows;
        std::uint32_t next_row = 0;
        for (std::uint32_t checkpoint = 0; checkpoint < checkpoint_count; ++checkpoint) {
            const std::size_t previous_size = rows.size();
            const auto has_expired = [&](std::uint32_t row) {
                return last_checkpoints[row] < checkpoint;
            };
            rows.erase(std::remove_if(rows.begin(), rows.end(), has_expired), rows.end());
            const std::size_t retained_count = rows.size();
            while (next_row < count_rows() && first_checkpoints[next_row] == checkpoint)
                rows.push_back(next_row++);
            visit(checkpoint, rows,
                  retained_count != previous_size || retained_count != rows.size());
        }
    }

    // Appends a checkpoint whose front is the members of `archive`.
    void record_front(detail::SolutionArchive& archive) {
        const detail::Archive& members = archive.get_points();
        for (std::size_t i = 0; i < members.size(); ++i) {
            const std::uint32_t slot = members.get_slot(i);
            std::uint32_t& row = archive.get_history_row(slot);
            if (row != detail::SolutionArchive::unrecorded) {
                last_checkpoints[row] = checkpoint_count;
                continue;
            }
            row = static_cast<std::uint32_t>(count_rows());
            first_checkpoints.push_back(checkpoint_count);
            last_checkpoints.push_back(checkpoint_count);
            const double* values = members.get_objectives(slot);
            objectives.insert(objectives.end(), values, values + m);
            if (gene_bytes > 0)
                genes.insert(genes.end(), archive[slot], archive[slot] + gene_bytes);
        }
        detail::require_memory("a history", count_rows(), get_row_bytes());
        ++checkpoint_count;
    }
};

}  // namespace ela
