// NSGA-II (Deb et al. 2002): survival by non-dominated rank, then by crowding distance.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "ela/algorithms/generational_loop.hpp"
#include "ela/algorithms/nsga2/bitset_ranks.hpp"
#include "ela/algorithms/nsga2/first_front.hpp"
#include "ela/algorithms/nsga2/sorting_network.hpp"
#include "ela/pareto/ranks.hpp"

namespace ela::detail {

// The `Survival` of GenerationalLoop. It copies the candidates, the points that may survive, into
// columns and sorts each column once; both the ranks and the crowding distances come from these
// orders. A "row" below is an index into the columns. Ties go to the earlier row.
class Nsga2Survival {
public:
    static constexpr std::size_t offspring_per_mating = 2;
    static constexpr bool samples_without_replacement = true;
    // The crowding distance of a front's best and worst row in an objective.
    static constexpr double boundary_distance = std::numeric_limits<double>::max();

    const std::vector<std::uint32_t>& select_survivors(Points points, std::size_t survivor_count,
                                                       const Context& context = {}) {
        m_ = points.m;
        // If the first front filled the previous population, it probably fills this one too. Both
        // ranking functions lead to the same survivors.
        if (!(has_single_front() && try_rank_first_front(points, survivor_count)))
            rank_fronts(points, survivor_count, context);
        compute_crowding_distances();
        truncate_last_front(survivor_count);
        return survivors_;
    }

    // Compares by dominance, then by crowding distance.
    [[nodiscard]] bool is_better(std::size_t survivor, std::size_t other_survivor) const {
        const std::size_t a = survivor_rows_[survivor];
        const std::size_t b = survivor_rows_[other_survivor];
        if (has_single_front()) return distances_[a] > distances_[b];
        unsigned any_greater = 0;
        unsigned any_less = 0;
        for (const double* column = columns_.data(); column != columns_.data() + m_ * row_count_;
             column += row_count_) {
            any_greater |= column[a] > column[b];
            any_less |= column[a] < column[b];
        }
        return 2 * any_greater + (distances_[a] > distances_[b]) > 2 * any_less;
    }

    [[nodiscard]] double get_crowding_distance(std::size_t survivor) const {
        return distances_[survivor_rows_[survivor]];
    }

private:
    // Whether all survivors of the last ranking are in the first front.
    [[nodiscard]] bool has_single_front() const { return front_starts_.size() == 2; }

    void sort_columns(Points points) {
        const std::size_t count = row_count_ = candidates_.size();
        columns_.resize(count * m_);
        orders_.resize(count * m_);
        for (std::size_t j = 0; j < m_; ++j) {
            double* column = &columns_[j * count];
            for (std::size_t i = 0; i < count; ++i) column[i] = points[candidates_[i]][j];
            sort_indices_descending(column, count, &orders_[j * count]);
        }
    }

    // Returns false if the first front has fewer than `survivor_count` rows, or if `points` exceeds
    // the limits of FirstFrontFinder.
    bool try_rank_first_front(Points points, std::size_t survivor_count) {
        if (points.count > FirstFrontFinder::max_rows || m_ > FirstFrontFinder::max_columns)
            return false;
        first_front_finder_.filter_offspring(points, survivor_count, candidates_);
        sort_columns(points);
        front_starts_[1] =
            first_front_finder_.rank_rows(columns_.data(), orders_.data(), row_count_, m_, ranks_);
        return front_starts_[1] >= survivor_count;
    }

    // Ranks the fronts that hold the best `survivor_count` rows; all other rows get the next rank.
    void rank_fronts(Points points, std::size_t survivor_count, const Context& context) {
        candidates_.resize(points.count);
        std::iota(candidates_.begin(), candidates_.end(), 0U);
        sort_columns(points);
        const auto rank_with = [&](auto& ranker) {
            dispatch([&](auto /*isa*/) {
                ranker.rank_rows(columns_.data(), orders_.data(), row_count_, m_, survivor_count,
                                 ranks_, front_starts_);
            });
        };
        // For the default population size, the smaller bitsets fit in the L1 cache.
        if (row_count_ <= small_ranker_.max_rows) {
            rank_with(small_ranker_);
        } else if (row_count_ <= large_ranker_.max_rows) {
            rank_with(large_ranker_);
        } else {
            rank_large_population(points, survivor_count, context);
        }
    }

    void rank_large_population(Points points, std::size_t survivor_count, const Context& context) {
        ranks_ = ela::ranks(points, context);
        front_starts_.assign(row_count_ + 1, 0);
        for (const std::uint32_t rank : ranks_) ++front_starts_[rank + 1];
        std::uint32_t front_count = 0;
        for (; front_starts_[front_count] < survivor_count; ++front_count)
            front_starts_[front_count + 1] += front_starts_[front_count];
        front_starts_.resize(front_count + 1);
        for (std::uint32_t& rank : ranks_) rank = std::min(rank, front_count);
    }

    // An objective that is constant on a front of three or more rows adds nothing to its distances.
    void compute_crowding_distances() {
        distances_.assign(row_count_, 0);
        sorted_rows_.resize(row_count_);
        double* distances = distances_.data();
        for (std::size_t j = 0; j < m_; ++j) {
            const double* column = &columns_[j * row_count_];
            group_by_front(&orders_[j * row_count_]);
            for (std::size_t front = 0; front + 1 < front_starts_.size(); ++front) {
                const std::uint32_t* rows = &sorted_rows_[front_starts_[front]];
                const std::size_t last = front_starts_[front + 1] - front_starts_[front] - 1;
                const double range = column[rows[0]] - column[rows[last]];
                if (range > 0 || last < 2)
                    distances[rows[0]] = distances[rows[last]] = boundary_distance;
                if (!(range > 0 && range < infinity)) continue;
                for (std::size_t k = 1; k < last; ++k)
                    distances[rows[k]] += (column[rows[k - 1]] - column[rows[k + 1]]) / range;
            }
        }
    }

    // Writes `order` to sorted_rows_, stably sorted by rank.
    void group_by_front(const std::uint32_t* order) {
        std::uint32_t* output = sorted_rows_.data();
        const std::uint32_t* row_ranks = ranks_.data();
        // The common case needs one cursor, which can stay in a register.
        if (has_single_front()) {
            for (std::size_t k = 0, count = row_count_; k < count; ++k) {
                *output = order[k];
                output += row_ranks[order[k]] == 0 ? 1 : 0;
            }
            return;
        }
        cursors_ = front_starts_;
        std::uint32_t* cursors = cursors_.data();
        for (std::size_t k = 0, count = row_count_; k < count; ++k)
            output[cursors[row_ranks[order[k]]]++] = order[k];
    }

    // Drops the rows of the last front that have the smallest distances, and lists the survivors.
    // The filtering loops are branch-free, and write one element beyond their results.
    void truncate_last_front(std::size_t survivor_count) {
        const std::size_t count = row_count_;
        const auto last_rank = static_cast<std::uint32_t>(front_starts_.size() - 2);
        last_front_rows_.resize(count + 1);
        last_front_distances_.resize(count + 1);
        std::size_t size = 0;
        for (std::uint32_t row = 0; row < count; ++row) {
            last_front_rows_[size] = row;
            last_front_distances_[size] = distances_[row];
            size += ranks_[row] == last_rank;
        }
        // Other distances are at most m, so clamping boundary_distance keeps the order. The sort is
        // faster without outliers.
        for (std::size_t k = 0; k < size; ++k)
            last_front_distances_[k] = std::min(last_front_distances_[k], 2.0 * max_objectives);
        sort_indices_descending(last_front_distances_.data(), size, sorted_rows_.data());
        for (std::size_t k = survivor_count - front_starts_[last_rank]; k < size; ++k)
            ++ranks_[last_front_rows_[sorted_rows_[k]]];
        survivor_rows_.resize(survivor_count + 1);
        size = 0;
        for (std::uint32_t row = 0; row < count; ++row) {
            survivor_rows_[size] = row;
            size += ranks_[row] <= last_rank;
        }
        survivors_.resize(survivor_count);
        for (std::size_t i = 0; i < survivor_count; ++i)
            survivors_[i] = candidates_[survivor_rows_[i]];
    }

    std::size_t row_count_ = 0;
    std::size_t m_ = 0;
    std::vector<std::uint32_t> candidates_;  // by row: the index in the input points
    std::vector<double> columns_;            // objective j of a row is at j * row_count_ + row
    std::vector<std::uint32_t> orders_;      // the rows of each column, by descending value
    FirstFrontFinder first_front_finder_;
    BitsetRanker<256> small_ranker_;
    BitsetRanker<512> large_ranker_;
    std::vector<std::uint32_t> ranks_;         // by row
    std::vector<std::uint32_t> front_starts_;  // by rank: the number of rows with a lower rank
    std::vector<std::uint32_t> cursors_;
    std::vector<std::uint32_t> sorted_rows_;
    std::vector<std::uint32_t> last_front_rows_;
    std::vector<double> distances_;  // crowding distances, by row
    std::vector<double> last_front_distances_;
    std::vector<std::uint32_t> survivor_rows_;
    std::vector<std::uint32_t> survivors_;  // indices in the input points
};

inline AlgorithmDescriptor make_nsga2_descriptor() {
    return {
        "nsga2", list_population_parameters(),
        [](const AlgorithmSettings& settings, const Problem& problem, const Context&) -> Solver {
            return [config = PopulationConfig(settings, problem)](RunContext& run) {
                GenerationalLoop(run, config, Nsga2Survival()).run();
            };
        }};
}

}  // namespace ela::detail
