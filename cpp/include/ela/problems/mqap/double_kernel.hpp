// The general mQAP kernel, for any data and processor. It sums flows[k][i][j] ·
// distances[p[i]][p[j]] over unordered pairs of facilities, where p[i] is the location of i.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "ela/core/simd/dispatch.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/mqap/int16_kernel.hpp"
#include "ela/problems/mqap/pair_terms.hpp"
#include "ela/spaces/space.hpp"

namespace ela::detail::qap {

// Every product is rounded to its objective's fixed-point step, so sums are exact in any order.
class DoubleKernel {
public:
    // `rounders` has one element per objective.
    DoubleKernel(std::vector<PairTerm> terms, std::vector<FixedPointRounder> rounders,
                 std::size_t n)
        : terms_(std::move(terms)),
          rounders_(std::move(rounders)),
          n_(n),
          int16_kernel_(Int16Kernel::try_create(terms_, rounders_, n)) {
        // Flows are loaded in full vectors. Lanes beyond a row's end meet a zero distance.
        for (PairTerm& term : terms_) term.flows.resize(term.flows.size() + accumulator_count);
    }

    // Adds the m costs of p to `costs`.
    void add_costs(const Value* p, double* costs) const {
        if (int16_kernel_) return int16_kernel_->add_costs(p, costs);
        std::array<Row, max_rows> rows;
        for (std::size_t first = 1; first < n_; first += max_rows) {
            const std::size_t count = std::min(max_rows, n_ - first);
            for (std::size_t i = first; i < first + count; ++i)
                rows[i - first] = {p, i, p[i], i, 1};
            add_rows(rows.data(), count, costs);
        }
    }

    // Adds the cost differences of each of `count` swaps to its row of m `changes`.
    void add_swap_changes(const Value* p, const Move* moves, std::size_t count,
                          double* changes) const {
        for (const Move* move = moves; move != moves + count; ++move, changes += rounders_.size()) {
            const std::size_t r = move->first;
            const std::size_t s = move->second;
            const std::array<Row, 4> rows{{{p, r, p[s], n_, 1},
                                           {p, r, p[r], n_, -1},
                                           {p, s, p[r], n_, 1},
                                           {p, s, p[s], n_, -1}}};
            add_rows(rows.data(), rows.size(), changes);
            // Those rows subtracted the old pair {r, s} twice, and did not add the new one.
            add_pair(r, s, p[r], p[s], 1, changes);
            add_pair(r, s, p[s], p[r], 1, changes);
        }
    }

    // If more facilities than this move, a full evaluation is faster than `add_change`.
    [[nodiscard]] std::size_t get_max_moved_count() const {
        return std::clamp<std::size_t>(n_ / (int16_kernel_ ? 24 : 6), 2, max_rows / 2);
    }

    // Adds costs(after) − costs(before) to `change`. The permutations must differ in at most
    // `get_max_moved_count()` positions.
    void add_change(const Value* before, const Value* after, double* change) const {
        std::array<Row, max_rows> rows;
        std::size_t count = 0;
        for (std::size_t i = 0; i < n_; ++i) {
            if (before[i] == after[i]) continue;
            rows[count++] = {after, i, after[i], n_, 1};
            rows[count++] = {before, i, before[i], n_, -1};
        }
        add_rows(rows.data(), count, change);
        // A pair of two moved facilities was counted in both of their rows.
        for (std::size_t a = 0; a < count; ++a) {
            for (std::size_t b = a % 2; b < a; b += 2) {
                add_pair(rows[a].facility, rows[b].facility, rows[a].location, rows[b].location,
                         -rows[a].sign, change);
            }
        }
    }

private:
    static constexpr std::size_t max_rows = 256;  // per call of `add_rows`
    // This many objectives share one pass over the distances.
    static constexpr std::size_t max_group_size = 5;

    // The pairs of `facility`, at `location`, with each facility j < column_count, at p[j]. Their
    // products are multiplied by `sign`.
    struct Row {
        const Value* p;
        std::size_t facility;
        std::size_t location;
        std::size_t column_count;
        double sign;
    };

    void add_rows(const Row* rows, std::size_t count, double* costs) const {
        dispatch([&](auto isa) {
            constexpr auto lanes = std::make_index_sequence<decltype(isa)::bytes / 8>{};
            for (std::size_t k = 0; k < rounders_.size(); k += max_group_size) {
                switch (rounders_.size() - k) {
                    case 1: add_group<1>(rows, count, k, costs, lanes); break;
                    case 2: add_group<2>(rows, count, k, costs, lanes); break;
                    case 3: add_group<3>(rows, count, k, costs, lanes); break;
                    case 4: add_group<4>(rows, count, k, costs, lanes); break;
                    default: add_group<max_group_size>(rows, count, k, costs, lanes);
                }
            }
        });
    }

    // Adds `count` rows to the costs of `GroupSize` objectives, starting at `first_objective`.
    template <std::size_t GroupSize, std::size_t... Lane>
    [[gnu::always_inline]] void add_group(const Row* rows, std::size_t count,
                                          std::size_t first_objective, double* costs,
                                          std::index_sequence<Lane...>) const {
        constexpr std::size_t lane_count = sizeof...(Lane);
        typedef double Vector __attribute__((vector_size(8 * lane_count)));
        Vector sums[GroupSize] = {};
        for (const PairTerm& term : terms_) {
            for (const Row* row = rows; row != rows + count; ++row) {
                const double* distances = &term.distances[row->location * n_];
                const double* flows = &term.flows[(first_objective * n_ + row->facility) * n_];
                for (std::size_t j = 0; j < row->column_count; j += lane_count) {
                    // Lanes beyond the row's end read the diagonal, which is zero.
                    const Value* p = row->p + j;
                    const std::size_t remaining = row->column_count - j;
                    const Vector signed_distances =
                        row->sign *
                        (remaining >= lane_count
                             ? Vector{distances[p[Lane]]...}
                             : Vector{distances[Lane < remaining ? p[Lane] : row->location]...});
#pragma GCC unroll 5
                    for (std::size_t k = 0; k < GroupSize; ++k) {
                        Vector products;
                        std::memcpy(&products, flows + k * n_ * n_ + j, sizeof products);
                        products *= signed_distances;
                        rounders_[first_objective + k].round_terms(products);
                        sums[k] += products;
                    }
                }
            }
        }
        for (std::size_t k = 0; k < GroupSize; ++k)
            costs[first_objective + k] += (sums[k][Lane] + ...);
    }

    // Adds `sign` times the products of the facilities i and j at the given locations.
    void add_pair(std::size_t i, std::size_t j, std::size_t location_i, std::size_t location_j,
                  double sign, double* costs) const {
        for (const PairTerm& term : terms_) {
            for (std::size_t k = 0; k < rounders_.size(); ++k) {
                costs[k] +=
                    sign * rounders_[k].round_term(term.flows[(k * n_ + i) * n_ + j] *
                                                   term.distances[location_i * n_ + location_j]);
            }
        }
    }

    std::vector<PairTerm> terms_;
    std::vector<FixedPointRounder> rounders_;
    std::size_t n_;
    std::optional<Int16Kernel> int16_kernel_;  // for full evaluations, if the data allow it
};

}  // namespace ela::detail::qap
