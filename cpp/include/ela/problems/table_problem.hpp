// A problem whose objectives are looked up in a table.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/problems/problem.hpp"
#include "ela/spaces/listed_space.hpp"

namespace ela::detail {

// Its space is `rows`, or their base space if they are all of that. A solution that is not listed
// has NaN objectives and an infinite violation, and is not charged.
class TableProblem final : public Problem {
public:
    // `objectives` has m finite values for each of `rows`, in the user's signs.
    TableProblem(const std::shared_ptr<const ListedSpace>& rows, std::vector<bool> maximise,
                 std::vector<double> objectives)
        : Problem(make_traits(rows, std::move(maximise))),
          rows_(*rows),
          objectives_(std::move(objectives)) {
        if (objectives_.size() != rows_.get_row_count() * m()) {
            throw_input_error("expected ", rows_.get_row_count() * m(), " objective values, got ",
                              objectives_.size());
        }
        flip_signs(objectives_.data(), rows_.get_row_count());
    }

    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  Outcome* outcomes = nullptr) const override {
        for (std::size_t i = 0; i < count; ++i)
            write_result(records + i * record_bytes(), objectives + i * m(), outcomes, i);
    }

    void evaluate_offspring(const Child* offspring, std::size_t count,
                            Outcome* outcomes = nullptr) const override {
        for (std::size_t i = 0; i < count; ++i)
            write_result(offspring[i].record, offspring[i].objectives, outcomes, i);
    }

    void evaluate_moves(const std::byte* record, const double* /*objectives*/, const Move* moves,
                        std::size_t count, double* neighbour_objectives,
                        Outcome* outcomes = nullptr) const override {
        Records neighbour(*this, 1);
        for (std::size_t i = 0; i < count; ++i) {
            std::copy_n(record, record_bytes(), neighbour[0]);
            space().apply_move(neighbour[0], moves[i]);
            write_result(neighbour[0], neighbour_objectives + i * m(), outcomes, i);
        }
    }

private:
    static Traits make_traits(const std::shared_ptr<const ListedSpace>& rows,
                              std::vector<bool> maximise) {
        Traits traits;
        traits.has_outcomes = rows->size() < rows->get_base_space().size();
        traits.space = {rows, traits.has_outcomes ? rows.get() : &rows->get_base_space()};
        traits.maximise = std::move(maximise);
        return traits;
    }

    // Writes m `objectives`, and outcomes[i] unless `outcomes` is null.
    void write_result(const std::byte* genes, double* objectives, Outcome* outcomes,
                      std::size_t i) const {
        const std::uint32_t row = rows_.find_row(genes);
        const bool is_listed = row != ListedSpace::absent;
        if (is_listed) {
            std::copy_n(&objectives_[row * m()], m(), objectives);
        } else {
            std::fill_n(objectives, m(), not_a_number);
        }
        if (outcomes != nullptr) outcomes[i] = {is_listed ? 0 : infinity, is_listed};
    }

    const ListedSpace& rows_;         // owned through the traits
    std::vector<double> objectives_;  // maximised
};

}  // namespace ela::detail
