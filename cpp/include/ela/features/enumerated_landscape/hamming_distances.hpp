// Statistics of the Hamming distances within a set of enumerated solutions. The distance between
// two subsets is instead the number of elements of one that the other lacks.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/points.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/features/enumerated_landscape/enumeration.hpp"
#include "ela/features/space_properties.hpp"

namespace ela::detail {

// The entropy, in bits, of the distribution counts[i] / total.
inline double compute_entropy(const std::vector<std::uint32_t>& counts, std::size_t total) {
    double sum = 0;
    for (const std::uint32_t count : counts) {
        const double probability = count / static_cast<double>(total);
        if (count > 0) sum -= probability * portable_log(probability);
    }
    return sum / ln2;
}

// The number of values that for_each_solution gives per solution.
inline std::size_t count_compared_values(const Space& space) {
    const std::size_t element_count = count_set_elements(space);
    return element_count > 0 ? std::min(space.n(), element_count - space.n()) : space.n();
}

// Calls visit(i, values) with the unpacked variables of each solutions[i]. A subset is replaced by
// its complement if that is smaller, which changes neither distances nor entropies.
template <class Visit>
void for_each_solution(const Space& space, const SolutionIndices& solutions, const Context& context,
                       Visit visit) {
    std::vector<std::byte> genes(space.solution_bytes());
    std::vector<Value> values(space.n());
    const bool uses_complement = count_compared_values(space) < space.n();
    std::vector<Value> elements(uses_complement ? count_set_elements(space) : 0);
    std::iota(elements.begin(), elements.end(), Value{0});
    std::vector<Value> complement(count_compared_values(space));
    for (std::size_t i = 0; i < solutions.size(); ++i) {
        if (i % 4096 == 0) context.check_interrupt();
        space.unrank_solution(solutions[i], genes.data());
        space.unpack(genes.data(), values.data());
        if (uses_complement) {
            std::set_difference(elements.begin(), elements.end(), values.begin(), values.end(),
                                complement.begin());
        }
        visit(i, uses_complement ? complement : values);
    }
}

// Computed from the frequencies of each variable's values, in time linear in the set's size.
struct HammingStatistics {
    double mean_distance = 0;  // over all pairs
    double mean_entropy = 0;   // over the variables; for subsets, over the elements' memberships
};

using ValueCounts = std::vector<std::vector<std::uint32_t>>;  // by variable, then by value

// For each element, the numbers of subsets that lack it and that have it.
inline ValueCounts count_memberships(const Space& space, const SolutionIndices& solutions,
                                     const Context& context) {
    ValueCounts counts(count_set_elements(space),
                       {static_cast<std::uint32_t>(solutions.size()), 0});
    for_each_solution(space, solutions, context,
                      [&](std::size_t /*position*/, const std::vector<Value>& elements) {
                          for (const Value element : elements) {
                              --counts[element][0];
                              ++counts[element][1];
                          }
                      });
    return counts;
}

inline ValueCounts count_values(const Space& space, const SolutionIndices& solutions,
                                const Context& context) {
    ValueCounts counts(space.n());
    for_each_solution(space, solutions, context,
                      [&](std::size_t /*position*/, const std::vector<Value>& values) {
                          for (std::size_t v = 0; v < values.size(); ++v) {
                              if (values[v] >= counts[v].size())
                                  counts[v].resize(values[v] + std::size_t{1});
                              ++counts[v][values[v]];
                          }
                      });
    return counts;
}

inline HammingStatistics compute_hamming_statistics(const Space& space,
                                                    const SolutionIndices& solutions,
                                                    const Context& context) {
    const bool is_set = count_set_elements(space) > 0;
    const ValueCounts counts = is_set ? count_memberships(space, solutions, context)
                                      : count_values(space, solutions, context);
    const auto size = static_cast<double>(solutions.size());
    double distance_sum = 0;
    double entropy_sum = 0;
    for (const std::vector<std::uint32_t>& value_counts : counts) {
        for (const std::uint32_t count : value_counts) distance_sum += count * (size - count);
        entropy_sum += compute_entropy(value_counts, solutions.size());
    }
    // Exchanging an element changes two memberships.
    if (is_set) distance_sum /= 2;
    return {size > 1 ? distance_sum / (size * (size - 1)) : 0,
            entropy_sum / static_cast<double>(counts.size())};
}

// Compares all pairs of solutions, in quadratic time, for the maximum Hamming distance and for the
// correlation between Hamming distance and Manhattan distance in objective space.
class PairDistances {
public:
    static double estimate_seconds(const Space& space, std::size_t count, std::size_t m) {
        // Subsets are compared by all pairs of their elements.
        const std::size_t width = count_set_elements(space) > 0 ? count_compared_values(space) : 0;
        return 5e-11 * static_cast<double>(count) * static_cast<double>(count) *
               (static_cast<double>(m + 3) + static_cast<double>(width * width) / 8);
    }

    PairDistances(const Space& space, const SolutionIndices& solutions, Points scaled_objectives,
                  const Context& context)
        : count_(solutions.size()),
          is_set_(count_set_elements(space) > 0),
          n_(count_compared_values(space)),
          m_(scaled_objectives.m),
          values_(round_up(count_, tile_size) * n_),
          objectives_(round_up(count_, tile_size) * m_) {
        for_each_solution(space, solutions, context,
                          [&](std::size_t i, const std::vector<Value>& values) {
                              for (std::size_t v = 0; v < n_; ++v)
                                  values_[get_tiled_index(i, v, n_)] = values[v];
                              for (std::size_t j = 0; j < m_; ++j)
                                  objectives_[get_tiled_index(i, j, m_)] = scaled_objectives[i][j];
                          });
        std::vector<Sums> tile_sums((count_ + tile_size - 1) / tile_size);
        parallel_for(context, tile_sums.size(), [&](std::size_t task, std::size_t /*thread*/) {
            tile_sums[task] =
                dispatch([&](auto /*isa*/) { return compare_tile(task * tile_size); });
        });
        for (const Sums& sums : tile_sums) total_.add_sums(sums);
    }

    [[nodiscard]] double get_max_distance() const { return total_.max_distance; }

    // Pearson's correlation; NaN if either distance is constant.
    [[nodiscard]] double compute_correlation() const {
        const double pair_count = static_cast<double>(count_) * static_cast<double>(count_ - 1) / 2;
        const double centred_hh = total_.hh - total_.h * total_.h / pair_count;
        const double centred_dd = total_.dd - total_.d * total_.d / pair_count;
        if (!(centred_hh > 1e-12 * total_.hh && centred_dd > 1e-12 * total_.dd))
            return not_a_number;
        return std::clamp(
            (total_.hd - total_.h * total_.d / pair_count) / std::sqrt(centred_hh * centred_dd),
            -1.0, 1.0);
    }

private:
    // Solutions are stored in column-major tiles, so that vector instructions compare one solution
    // with an entire tile.
    static constexpr std::size_t tile_size = 32;

    // Sums over pairs of h, h², d, d² and h d, for Hamming distance h and Manhattan distance d.
    struct Sums {
        double h = 0, hh = 0, d = 0, dd = 0, hd = 0, max_distance = 0;
        void add_sums(const Sums& other) {
            h += other.h, hh += other.hh, d += other.d, dd += other.dd, hd += other.hd;
            max_distance = std::max(max_distance, other.max_distance);
        }
    };

    static std::size_t get_tiled_index(std::size_t solution, std::size_t column,
                                       std::size_t column_count) {
        return (solution / tile_size * column_count + column) * tile_size + solution % tile_size;
    }

    // Increments counts[i] if subset i of the `tile` lacks `element`.
    [[gnu::always_inline]] void count_missing_element(const Value* tile, Value element,
                                                      std::array<Value, tile_size>& counts) const {
        for (Value& count : counts) ++count;
        for (std::size_t v = 0; v < n_; ++v) {
#pragma omp simd
            for (std::size_t i = 0; i < tile_size; ++i)
                counts[i] -= tile[v * tile_size + i] == element ? 1 : 0;
        }
    }

    // Sums over the pairs (a, b) with a < b and a in the tile that starts at solution `first`.
    [[nodiscard]] Sums compare_tile(std::size_t first) const {
        std::array<double, tile_size> h{}, hh{}, d{}, dd{}, hd{};
        std::array<Value, tile_size> max_distance{};
        const Value* values = &values_[first * n_];
        const double* objectives = &objectives_[first * m_];
        for (std::size_t other = first + 1; other < count_; ++other) {
            std::array<Value, tile_size> hamming{};
            std::array<double, tile_size> manhattan{};
            for (std::size_t v = 0; v < n_; ++v) {
                const Value value = values_[get_tiled_index(other, v, n_)];
                if (is_set_) {
                    count_missing_element(values, value, hamming);
                    continue;
                }
#pragma omp simd
                for (std::size_t i = 0; i < tile_size; ++i)
                    hamming[i] += values[v * tile_size + i] != value ? 1 : 0;
            }
            for (std::size_t j = 0; j < m_; ++j) {
                const double value = objectives_[get_tiled_index(other, j, m_)];
#pragma omp simd
                for (std::size_t i = 0; i < tile_size; ++i)
                    manhattan[i] += std::abs(objectives[j * tile_size + i] - value);
            }
            for (std::size_t i = other - first; i < tile_size; ++i)
                hamming[i] = 0, manhattan[i] = 0;
#pragma omp simd
            for (std::size_t i = 0; i < tile_size; ++i) {
                const double distance = hamming[i];
                max_distance[i] = hamming[i] > max_distance[i] ? hamming[i] : max_distance[i];
                h[i] += distance;
                hh[i] += distance * distance;
                d[i] += manhattan[i];
                dd[i] += manhattan[i] * manhattan[i];
                hd[i] += distance * manhattan[i];
            }
        }
        Sums sums;
        for (std::size_t i = 0; i < tile_size; ++i)
            sums.add_sums({h[i], hh[i], d[i], dd[i], hd[i], static_cast<double>(max_distance[i])});
        return sums;
    }

    std::size_t count_;
    bool is_set_;
    std::size_t n_;  // values per solution
    std::size_t m_;
    std::vector<Value> values_;
    std::vector<double> objectives_;
    Sums total_;
};

}  // namespace ela::detail
