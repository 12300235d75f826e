// Tests of enumeration, moves and packing in each search space.
#include <doctest/doctest.h>

#include <map>
#include <set>
#include <vector>

#include "ela/spaces/bit_strings.hpp"
#include "ela/spaces/integers.hpp"
#include "ela/spaces/permutations.hpp"
#include "ela/spaces/subsets.hpp"

namespace {

using GeneBytes = std::vector<std::byte>;

void check_enumeration(const ela::Space& space) {
    std::map<GeneBytes, std::uint32_t> index_by_genes;
    for (std::uint32_t index = 0; index < space.size(); ++index) {
        GeneBytes genes(space.solution_bytes(), std::byte{0xff});
        space.unrank_solution(index, genes.data());
        REQUIRE(space.rank_solution(genes.data()) == index);
        index_by_genes[genes] = index;
    }
    REQUIRE(index_by_genes.size() == space.size());
    if (!space.is_regular()) return;
    for (const auto& [genes, index] : index_by_genes) {
        std::set<std::uint32_t> visited{index};
        for (std::size_t i = 0; i < space.neighbourhood_size(); ++i) {
            GeneBytes neighbour_genes = genes;
            space.apply_move(neighbour_genes.data(), space.get_move(i));
            std::uint32_t neighbour = 0;
            space.compute_neighbour_indices(&index, 1, space.get_move(i), &neighbour);
            REQUIRE(neighbour == index_by_genes.at(neighbour_genes));
            REQUIRE(visited.insert(neighbour).second);
            if (const auto inverse = space.find_inverse_move(i)) {
                space.apply_move(neighbour_genes.data(), space.get_move(*inverse));
                REQUIRE(neighbour_genes == genes);
            }
        }
    }
}

void check_packing(const ela::Space& space) {
    ela::Rng rng(3);
    GeneBytes genes(space.solution_bytes(), std::byte{0xff});
    GeneBytes packed(space.solution_bytes(), std::byte{0x55});
    std::vector<ela::Value> values(space.n());
    space.sample_solution(genes.data(), rng);
    space.unpack(genes.data(), values.data());
    space.pack(std::vector<std::int64_t>(values.begin(), values.end()).data(), packed.data());
    CHECK(packed == genes);
}

}  // namespace

TEST_CASE("unrank_solution and get_move enumerate distinct solutions and neighbours") {
    check_enumeration(ela::BitStrings(6));
    check_enumeration(ela::Integers({3, 1, 4, 2}));
    check_enumeration(ela::Integers({3, 1, 4, 2}, ela::Integers::Neighbourhood::step));
    for (const std::size_t n : {2, 5, 6}) {
        check_enumeration(ela::Permutations(n));
        check_enumeration(ela::Permutations(n, ela::Permutations::Neighbourhood::two_opt));
        check_enumeration(ela::Permutations(n, ela::Permutations::Neighbourhood::insertion));
    }
    for (std::size_t k = 1; k < 9; ++k) check_enumeration(ela::Subsets(9, k));
}

TEST_CASE("rank_solution inverts unrank_solution in the largest enumerable spaces") {
    const auto check_ranks = [](const ela::Space& space) {
        GeneBytes genes(space.solution_bytes());
        for (const double fraction : {0.0, 0.3, 0.9, 1.0}) {
            const auto index = static_cast<std::uint32_t>(fraction * (space.size() - 1));
            space.unrank_solution(index, genes.data());
            CHECK(space.rank_solution(genes.data()) == index);
        }
    };
    check_ranks(ela::BitStrings(31));
    check_ranks(ela::Permutations(12));
    check_ranks(ela::Integers({65536, 65535}));
    check_ranks(ela::Subsets(34, 17));
    check_ranks(ela::Subsets(65535, 2));
    check_ranks(ela::Subsets(65535, 65533));
}

TEST_CASE("pack inverts unpack, including the padding bytes") {
    for (const std::size_t n : {2, 63, 64, 65, 200}) {
        check_packing(ela::BitStrings(n));
        check_packing(ela::Permutations(n));
        check_packing(ela::Integers(std::vector<std::size_t>(n, 65536)));
        check_packing(ela::Subsets(201, n));
    }
}
