// Rewrites the off-diagonal part of a quadratic assignment cost as a sum over unordered pairs of
// facilities, which halves the work if the distances or the flows are symmetric.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "ela/problems/fixed_point.hpp"
#include "ela/problems/instance_data.hpp"

namespace ela::detail::qap {

// In each term, the pair {i, j} adds flows[k][i][j] · distances[p[i]][p[j]] to cost k, where p[i]
// is the location of facility i. The sum over all terms is the same with i and j exchanged, so a
// kernel may read the pair from either row. Diagonals are zero.
struct PairTerm {
    std::vector<double> distances;  // (n, n)
    std::vector<double> flows;      // (m, n, n)
};

// Transposes each of the consecutive n by n `matrices`.
inline std::vector<double> transpose_matrices(const std::vector<double>& matrices, std::size_t n) {
    std::vector<double> result(matrices.size());
    for (std::size_t first = 0; first < matrices.size(); first += n * n) {
        for (std::size_t i = 0; i < n; ++i) {
            for (std::size_t j = 0; j < n; ++j)
                result[first + j * n + i] = matrices[first + i * n + j];
        }
    }
    return result;
}

// Converts an instance's matrices. If the distances or all flows are symmetric, the other factor is
// added to its transpose, which gives one term. Otherwise the transposes form a second term.
inline std::vector<PairTerm> make_pair_terms(PairTerm original, std::size_t n) {
    for (std::vector<double>* matrices : {&original.distances, &original.flows}) {
        for (std::size_t row = 0; row < matrices->size() / n; ++row)
            (*matrices)[row * n + row % n] = 0;
    }
    PairTerm transposed{transpose_matrices(original.distances, n),
                        transpose_matrices(original.flows, n)};
    const auto add_elementwise = [](std::vector<double>& sum, const std::vector<double>& addend) {
        for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += addend[i];
    };
    std::vector<PairTerm> terms;
    if (original.distances == transposed.distances) {
        add_elementwise(original.flows, transposed.flows);
    } else if (original.flows == transposed.flows) {
        add_elementwise(original.distances, transposed.distances);
    } else {
        terms.push_back(std::move(transposed));
    }
    terms.push_back(std::move(original));
    return terms;
}

// Returns, for each objective, the rounder of its products of a flow and a distance.
inline std::vector<FixedPointRounder> make_product_rounders(const Tensor& distances,
                                                            const Tensor& flows) {
    const std::size_t matrix_size = distances.values.size();
    const MagnitudeStatistics distance_statistics(distances.values.data(), matrix_size);
    std::vector<FixedPointRounder> rounders;
    for (std::size_t k = 0; k < flows.get_extent(0); ++k) {
        MagnitudeStatistics products(&flows.values[k * matrix_size], matrix_size);
        products.median *= distance_statistics.median;
        products.max_step *= distance_statistics.max_step;
        products.all_integers = products.all_integers && distance_statistics.all_integers;
        rounders.emplace_back("flows times distances", products.sum * distance_statistics.max,
                              products);
    }
    return rounders;
}

}  // namespace ela::detail::qap
