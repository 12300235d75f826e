// The least-violating solutions of a run, from which it searches until it has a feasible one.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail {

// Holds distinct solutions by ascending violation. Of equal violations the most recent comes first,
// so that a search from the first member can cross a plateau.
class InfeasiblePool {
public:
    static constexpr std::size_t capacity = 32;

    struct Member {
        double violation = 0;
        std::vector<std::byte> genes;
        std::vector<double> objectives;  // as the problem wrote them, for delta evaluation only
    };

    [[nodiscard]] std::size_t size() const { return members_.size(); }
    const Member& operator[](std::size_t i) const { return members_[i]; }

    // A failed evaluation is never inserted: it says nothing about where the feasible region is.
    [[nodiscard]] bool accepts_violation(double violation) const {
        return size() < capacity ? violation < infinity : violation <= members_.back().violation;
    }

    // Requires accepts_violation(violation).
    void insert_solution(const Problem& problem, const std::byte* genes, const double* objectives,
                         double violation) {
        const std::byte* genes_end = genes + problem.space().solution_bytes();
        const auto position =
            std::find_if(members_.begin(), members_.end(),
                         [&](const auto& other) { return other.violation >= violation; });
        const auto index = position - members_.begin();
        auto member = std::find_if(position, members_.end(), [&](const Member& other) {
            return other.violation == violation &&
                   std::equal(genes, genes_end, other.genes.begin());
        });
        if (member == members_.end()) {
            if (size() < capacity) members_.emplace_back();
            member = members_.end() - 1;
            member->violation = violation;
            member->genes.assign(genes, genes_end);
            member->objectives.assign(objectives, objectives + problem.m());
        }
        std::rotate(members_.begin() + index, member, member + 1);
    }

private:
    std::vector<Member> members_;
};

}  // namespace ela::detail
