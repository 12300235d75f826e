// Crossover and mutation of permutations, compared with a reference implementation at every size
// around the SIMD widths.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "ela/spaces/permutations_avx512.hpp"
#include "ela/spaces/variation/permutations.hpp"
#include "reference_crossover.hpp"

namespace {

namespace detail = ela::detail;
using Genes = std::vector<ela::Value>;

// Detects a write beyond the end of a solution.
constexpr ela::Value sentinel = 0xabcd;

// Pads with zeros to a multiple of eight bytes, as a stored solution is, and appends the sentinel.
Genes pad_genes(Genes genes) {
    genes.resize(detail::round_up(genes.size(), 4), 0);
    genes.push_back(sentinel);
    return genes;
}

std::byte* get_bytes(Genes& genes) { return reinterpret_cast<std::byte*>(genes.data()); }

std::size_t compute_hamming_distance(const Genes& left, const Genes& right) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < left.size(); ++i) count += left[i] != right[i] ? 1 : 0;
    return count;
}

}  // namespace

TEST_CASE("recombine_and_mutate matches the reference and reports the nearer parent at any size") {
    ela::Rng setup_rng(1);
    for (std::size_t n = 2; n <= 258; n = n == 131 ? 247 : n + 1) {
        const ela::Permutations space(n);
        detail::PermutationVariation variation(space, {0.9, 0.5});
        Genes parents[2] = {Genes(n), Genes(n)};
        for (Genes& parent : parents) std::iota(parent.begin(), parent.end(), ela::Value{0});
        for (std::size_t trial = 0; trial < 60; ++trial) {
            INFO("n = ", n, " trial ", trial);
            setup_rng.shuffle(parents[0].data(), n);
            parents[1] = parents[0];
            setup_rng.shuffle(parents[1].data(), 1 + setup_rng.draw_below(n));
            const std::size_t offspring_count = 1 + trial % 2;
            Genes first_parent = pad_genes(parents[0]);
            Genes second_parent = pad_genes(parents[1]);
            std::vector<Genes> offspring(2, Genes(first_parent.size(), sentinel));
            ela::Rng rng(setup_rng.draw_bits());
            ela::Rng replay_rng = rng;
            const bool is_nearer_first_parent = variation.recombine_and_mutate(
                get_bytes(first_parent), get_bytes(second_parent), get_bytes(offspring[0]),
                offspring_count == 2 ? get_bytes(offspring[1]) : nullptr, rng);

            const auto [point_a, point_b] = detail::draw_distinct_pair(n, replay_rng);
            const bool has_crossover = replay_rng.draw_bernoulli(0.9);
            for (std::size_t k = 0; k < offspring_count; ++k) {
                Genes expected = has_crossover ? apply_crossover(parents[k], parents[1 - k],
                                                                 std::min(point_a, point_b),
                                                                 std::max(point_a, point_b))
                                               : parents[k];
                if (replay_rng.draw_bernoulli(0.5)) {
                    const auto [i, j] = detail::draw_distinct_pair(n, replay_rng);
                    std::swap(expected[i], expected[j]);
                }
                REQUIRE(offspring[k] == pad_genes(expected));
            }
            REQUIRE(is_nearer_first_parent ==
                    (compute_hamming_distance(offspring[0], first_parent) <=
                     compute_hamming_distance(offspring[0], second_parent)));
            REQUIRE(detail::count_differences(first_parent.data(), second_parent.data(), n) ==
                    compute_hamming_distance(first_parent, second_parent));
        }
    }
}
