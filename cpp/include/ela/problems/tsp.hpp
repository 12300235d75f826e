// The model of the multi-objective travelling salesperson problem: objective k is the length of a
// closed tour under the k-th distance matrix. A move reverses a segment of the tour (2-opt).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "ela/core/simd/dispatch.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/tsp/edge_lengths.hpp"
#include "ela/spaces/permutations.hpp"

namespace ela::detail {

// `Distances` is EuclideanDistances or DistanceTable: distances(from, to, k) is the length of an
// edge in objective k, and add_path(cities, edge_count, sign, sums) adds the m lengths of a path.
template <class Distances>
class Tsp {
public:
    Tsp(std::size_t n, std::size_t m, Distances distances)
        : n_(n), m_(m), distances_(std::move(distances)) {}

    [[nodiscard]] Permutations space() const {
        return Permutations(n_, Permutations::Neighbourhood::two_opt);
    }
    [[nodiscard]] std::vector<bool> maximise() const { return std::vector<bool>(m_, false); }

    void evaluate(Values tour, double* lengths) const {
        for (std::size_t k = 0; k < m_; ++k) lengths[k] = distances_(tour[n_ - 1], tour[0], k);
        distances_.add_path(tour.data(), n_ - 1, 1, lengths);
    }

    // O(m) per move, or O(n m) with asymmetric distances, where the reversed edges change too.
    [[gnu::flatten]] void move_changes(Values tour, const std::byte* /*cache*/, const Move* moves,
                                       std::size_t count, double* changes) const {
        with_fixed_width(m_, [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            for (const Move* move = moves; move != moves + count; ++move, changes += m) {
                std::array<double, (fixed_m > 0 ? fixed_m : max_objectives)> sums;
                std::fill_n(sums.begin(), m, 0);
                for_each_changed_edge(tour, *move,
                                      [&](std::size_t from, std::size_t to, double sign) {
                                          for (std::size_t k = 0; k < m; ++k)
                                              sums[k] += sign * distances_(from, to, k);
                                      });
                std::copy_n(sums.begin(), m, changes);
            }
        });
    }

    // `child_change` reads two distances per changed edge, so a full evaluation is faster once
    // about a third of the edges have changed.
    bool evaluate_distant(Values parent, Values child, std::byte* /*cache*/,
                          double* lengths) const {
        std::size_t changed_edges = 0;
        for (std::size_t first = 0; first + chunk_edges < n_; first += chunk_edges)
            changed_edges += is_chunk_changed(parent, child, first) ? chunk_edges : 0;
        if (3 * changed_edges + 2 * chunk_edges < n_) return false;
        evaluate(child, lengths);
        return true;
    }

    // Sums the closing edge and each run of changed chunks in both tours.
    void child_change(Values parent, Values child, std::byte* /*cache*/, double* change) const {
        for (std::size_t k = 0; k < m_; ++k)
            change[k] =
                distances_(child[n_ - 1], child[0], k) - distances_(parent[n_ - 1], parent[0], k);
        const auto add_path_change = [&](std::size_t first, std::size_t last) {
            distances_.add_path(parent.data() + first, last - first, -1, change);
            distances_.add_path(child.data() + first, last - first, 1, change);
        };
        std::size_t first = 0;  // the start of the current run
        for (std::size_t next = 0; next + chunk_edges < n_; next += chunk_edges) {
            if (is_chunk_changed(parent, child, next)) continue;
            if (first < next) add_path_change(first, next);
            first = next + chunk_edges;
        }
        if (!std::equal(child.data() + first, child.data() + n_, parent.data() + first))
            add_path_change(first, n_ - 1);
    }

private:
    // Tours are compared in chunks of this many edges.
    static constexpr std::size_t chunk_edges = 7;

    // For the chunk that starts at position `first`.
    static bool is_chunk_changed(Values parent, Values child, std::size_t first) {
        constexpr std::size_t byte_count = (chunk_edges + 1) * sizeof(Value);
        return std::memcmp(parent.data() + first, child.data() + first, byte_count) != 0;
    }

    // Calls visit(from, to, sign) for each edge that `move` adds (sign 1) or removes (sign −1).
    template <class Visit>
    void for_each_changed_edge(Values tour, Move move, Visit visit) const {
        const std::size_t first = move.first;
        const std::size_t last = move.second;
        const bool is_entire_tour = last - first == n_ - 1;
        const std::size_t predecessor = tour[(first == 0 ? n_ : first) - 1];
        const std::size_t successor = tour[last + 1 == n_ ? 0 : last + 1];
        // Reversing the entire tour reverses its one closing edge. The last two edges below are
        // then from a city to itself, and have length zero.
        visit(predecessor, tour[first], -1);
        visit(is_entire_tour ? successor : predecessor, tour[last], 1);
        visit(tour[first], successor, 1);
        visit(tour[last], is_entire_tour ? predecessor : successor, -1);
        for (std::size_t i = first; !distances_.is_symmetric() && i < last; ++i) {
            visit(tour[i], tour[i + 1], -1);
            visit(tour[i + 1], tour[i], 1);
        }
    }

    std::size_t n_;
    std::size_t m_;
    Distances distances_;
};

// `data` has the array `coordinates` (m, n, 2), or else `distances` (m, n, n).
inline std::shared_ptr<Problem> make_tsp(const InstanceData& data) {
    const bool has_coordinates = data.arrays.count("coordinates") != 0;
    const Tensor& array = data[has_coordinates ? "coordinates" : "distances"];
    const std::size_t m = array.get_extent(0);
    const std::size_t n = array.get_extent(1);
    if (!has_coordinates) {
        validate_array(array, "distances", "(m, n, n)", {m, n, n});
        validate_sizes(n, m, 2);
        validate_matrix_size(m, n);
        return make_problem(Tsp(n, m, DistanceTable(n, m, array.values.data())));
    }
    validate_array(array, "coordinates", "(m, n, 2)", {m, n, 2});
    validate_sizes(n, m, 2);
    for (const double value : array.values) validate_coordinate(value);
    EuclideanDistances distances(array);
    // A table is faster while it fits in the processor's cache.
    if (n * n * m <= std::size_t{1} << 18)
        return make_problem(Tsp(n, m, DistanceTable(n, m, distances)));
    return make_problem(Tsp(n, m, std::move(distances)));
}

}  // namespace ela::detail
