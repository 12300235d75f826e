// The model of the multi-objective quadratic assignment problem. The permutation p assigns facility
// i to location p[i], and cost k is Σ flows[k][i][j] · distances[p[i]][p[j]] over all i and j.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "ela/problems/adapter.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/mqap/byte_kernel.hpp"
#include "ela/problems/mqap/double_kernel.hpp"
#include "ela/problems/mqap/pair_terms.hpp"
#include "ela/spaces/permutations.hpp"
#include "ela/spaces/permutations_avx512.hpp"

namespace ela::detail {

// This class sums the products with i = j. `Kernel`, a qap::ByteKernel or qap::DoubleKernel, sums
// those with i ≠ j. Its members add to the m values of their last argument:
//
//     add_costs(p, costs)                         the costs of p
//     add_swap_changes(p, moves, count, changes)  a row of differences for each swap
//     add_change(before, after, change)           the difference between two permutations that
//                                                 differ in at most get_max_moved_count() positions
template <class Kernel>
class Mqap {
public:
    // `rounders` has one element per objective.
    Mqap(const Tensor& distances, const Tensor& flows, std::vector<FixedPointRounder> rounders,
         Kernel kernel)
        : n_(distances.get_extent(0)),
          m_(flows.get_extent(0)),
          rounders_(std::move(rounders)),
          kernel_(std::move(kernel)) {
        for (std::size_t i = 0; i < n_; ++i) {
            diagonal_distances_.push_back(distances.values[i * n_ + i]);
            for (std::size_t k = 0; k < m_; ++k)
                diagonal_flows_.push_back(flows.values[(k * n_ + i) * n_ + i]);
        }
        const auto has_non_zero = [](const std::vector<double>& values) {
            return std::any_of(values.begin(), values.end(), [](double v) { return v != 0; });
        };
        has_diagonal_ = has_non_zero(diagonal_distances_) && has_non_zero(diagonal_flows_);
    }

    [[nodiscard]] Permutations space() const { return Permutations(n_); }
    [[nodiscard]] std::vector<bool> maximise() const { return std::vector<bool>(m_, false); }

    void evaluate(Values p, double* costs) const {
        std::fill_n(costs, m_, 0);
        kernel_.add_costs(p.data(), costs);
        for (std::size_t i = 0; has_diagonal_ && i < n_; ++i) add_diagonal_term(i, p[i], 1, costs);
    }

    void move_changes(Values p, const std::byte* /*cache*/, const Move* moves, std::size_t count,
                      double* changes) const {
        std::fill_n(changes, count * m_, 0);
        kernel_.add_swap_changes(p.data(), moves, count, changes);
        for (std::size_t i = 0; has_diagonal_ && i < count; ++i) {
            const auto [r, s] = moves[i];
            add_diagonal_change(r, p[r], p[s], changes + i * m_);
            add_diagonal_change(s, p[s], p[r], changes + i * m_);
        }
    }

    bool evaluate_distant(Values parent, Values child, std::byte* /*cache*/, double* costs) const {
        if (count_differences(parent.data(), child.data(), n_) <= kernel_.get_max_moved_count())
            return false;
        evaluate(child, costs);
        return true;
    }

    void child_change(Values parent, Values child, std::byte* /*cache*/, double* change) const {
        std::fill_n(change, m_, 0);
        if (std::equal(child.data(), child.data() + n_, parent.data())) return;
        kernel_.add_change(parent.data(), child.data(), change);
        for (std::size_t i = 0; has_diagonal_ && i < n_; ++i) {
            if (parent[i] != child[i]) add_diagonal_change(i, parent[i], child[i], change);
        }
    }

private:
    void add_diagonal_term(std::size_t facility, std::size_t location, double sign,
                           double* costs) const {
        for (std::size_t k = 0; k < m_; ++k) {
            costs[k] += sign * rounders_[k].round_term(diagonal_flows_[facility * m_ + k] *
                                                       diagonal_distances_[location]);
        }
    }

    // For a facility that moves from one location to another.
    void add_diagonal_change(std::size_t facility, std::size_t from, std::size_t to,
                             double* change) const {
        add_diagonal_term(facility, from, -1, change);
        add_diagonal_term(facility, to, 1, change);
    }

    std::size_t n_;
    std::size_t m_;
    std::vector<FixedPointRounder> rounders_;
    Kernel kernel_;
    std::vector<double> diagonal_distances_;  // [location]
    std::vector<double> diagonal_flows_;      // [facility][objective]
    bool has_diagonal_ = false;               // false if every product with i = j is zero
};

// `data` has the arrays `distances` (n, n) and `flows` (m, n, n).
inline std::shared_ptr<Problem> make_mqap(const InstanceData& data) {
    const Tensor& distances = data["distances"];
    const Tensor& flows = data["flows"];
    const std::size_t n = distances.get_extent(0);
    const std::size_t m = flows.get_extent(0);
    validate_array(distances, "distances", "(n, n)", {n, n});
    validate_array(flows, "flows", "(m, n, n)", {m, n, n});
    validate_sizes(n, m, 2);
    validate_matrix_size(m + 1, n);
    const std::vector<FixedPointRounder> rounders = qap::make_product_rounders(distances, flows);
    std::vector<qap::PairTerm> terms = qap::make_pair_terms({distances.values, flows.values}, n);
    if (auto kernel = qap::ByteKernel::try_create(terms, n))
        return make_problem(Mqap(distances, flows, rounders, std::move(*kernel)));
    return make_problem(
        Mqap(distances, flows, rounders, qap::DoubleKernel(std::move(terms), rounders, n)));
}

}  // namespace ela::detail
