// A search space whose neighbourhood is a Python callable.
//
// A code is the zero-based index of a variable's value among that variable's values. A solution's
// genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <unordered_map>

#include "binding_utils.hpp"
#include "ela/spaces/derived_space.hpp"

namespace ela::bindings {

// Maps the codes of a solution (n,) to those of its neighbours (rows, n).
using NeighbourFunction =
    py::typing::Callable<py::array_t<std::int64_t>(py::array_t<std::int64_t>)>;

// The solutions of a base space, with the neighbours that a function lists.
//
// A Move holds a key: a hash of the bits in which the neighbour differs from the solution. The same
// change is therefore the same move at every solution. The key's top bit is set, which tells it
// from the base space's moves, whose `first` is a variable. Recent neighbourhoods are cached, so
// that apply_move finds the neighbour without calling the function again.
class [[gnu::visibility("hidden")]] CustomNeighbourhood final : public detail::DerivedSpace {
public:
    CustomNeighbourhood(std::shared_ptr<const Space> base, NeighbourFunction function)
        : DerivedSpace(std::move(base)), function_(std::move(function)) {}

    [[nodiscard]] std::string describe() const override { return base_->describe(); }
    [[nodiscard]] double size() const override { return base_->size(); }
    [[nodiscard]] bool is_thread_safe() const override { return false; }

    void sample_solution(std::byte* genes, Rng& rng) const override {
        base_->sample_solution(genes, rng);
    }
    void unrank_solution(std::uint32_t index, std::byte* genes) const override {
        base_->unrank_solution(index, genes);
    }
    [[nodiscard]] std::uint32_t rank_solution(const std::byte* genes) const override {
        return base_->rank_solution(genes);
    }

    // The moves are sorted by key, so the order in which the function lists them has no effect.
    void list_moves(const std::byte* genes, std::vector<Move>& moves) const override {
        moves.clear();
        for (const auto& [key, row] : find_neighbours(genes).row_by_key)
            moves.push_back(
                {static_cast<std::uint32_t>(key >> 32), static_cast<std::uint32_t>(key)});
    }

    void apply_move(std::byte* genes, Move move) const override {
        const std::uint64_t key = std::uint64_t{move.first} << 32 | move.second;
        if (key < key_flag) return base_->apply_move(genes, move);
        const Neighbours& neighbours = find_neighbours(genes);
        const auto entry = std::lower_bound(neighbours.row_by_key.begin(),
                                            neighbours.row_by_key.end(), KeyAndRow(key, 0));
        if (entry == neighbours.row_by_key.end() || entry->first != key) {
            detail::throw_input_error(
                "the neighbourhood function returned different neighbours for the same solution; "
                "it must be deterministic");
        }
        std::copy_n(&neighbours.genes[entry->second * solution_bytes()], solution_bytes(), genes);
    }

    // The mean over a fixed sample of solutions, rounded up.
    [[nodiscard]] std::size_t neighbourhood_size() const override {
        if (!estimated_size_) {
            Rng rng(0);
            std::vector<std::byte> genes(solution_bytes());
            std::size_t total = 0;
            for (std::size_t i = 0; i < size_sample_count; ++i) {
                sample_solution(genes.data(), rng);
                total += find_neighbours(genes.data()).row_by_key.size();
            }
            estimated_size_ =
                std::max<std::size_t>(1, (total + size_sample_count - 1) / size_sample_count);
        }
        return *estimated_size_;
    }

private:
    static constexpr std::uint64_t key_flag = std::uint64_t{1} << 63;
    static constexpr std::size_t size_sample_count = 4;
    // The cache has two generations. When the newer exceeds this size, the older is dropped.
    static constexpr std::size_t max_generation_bytes = std::size_t{1} << 24;
    static constexpr std::size_t entry_overhead_bytes = 160;

    using KeyAndRow = std::pair<std::uint64_t, std::size_t>;
    struct Neighbours {
        std::vector<std::byte> genes;       // a row per solution that the function returned
        std::vector<KeyAndRow> row_by_key;  // sorted, without duplicates or the solution itself
    };
    using Generation = std::unordered_map<std::string, Neighbours>;  // by genes

    // The result is valid until the next call.
    const Neighbours& find_neighbours(const std::byte* genes) const {
        solution_.assign(reinterpret_cast<const char*>(genes), solution_bytes());
        if (const auto entry = newer_.find(solution_); entry != newer_.end()) return entry->second;
        auto older_entry = older_.extract(solution_);
        Neighbours neighbours =
            older_entry ? std::move(older_entry.mapped()) : call_function(genes);
        if (newer_bytes_ > max_generation_bytes) {
            older_ = std::exchange(newer_, {});
            newer_bytes_ = 0;
        }
        newer_bytes_ += entry_overhead_bytes + solution_.size() + neighbours.genes.size() +
                        neighbours.row_by_key.capacity() * sizeof(KeyAndRow);
        return newer_[solution_] = std::move(neighbours);
    }

    Neighbours call_function(const std::byte* genes) const {
        std::vector<Value> values(n());
        unpack(genes, values.data());
        const py::gil_scoped_acquire gil;
        const auto codes =
            function_(to_array(std::vector<std::int64_t>(values.begin(), values.end())))
                .cast<Array<std::int64_t>>();
        const std::size_t row_count = static_cast<std::size_t>(codes.size()) / n();
        Neighbours neighbours{std::vector<std::byte>(row_count * solution_bytes()), {}};
        std::vector<KeyAndRow>& entries = neighbours.row_by_key;
        for (std::size_t row = 0; row < row_count; ++row) {
            std::byte* neighbour = &neighbours.genes[row * solution_bytes()];
            pack(codes.data() + row * n(), neighbour);
            if (std::memcmp(neighbour, genes, solution_bytes()) != 0)
                entries.emplace_back(compute_key(genes, neighbour), row);
        }
        std::sort(entries.begin(), entries.end());
        const auto has_same_key = [](KeyAndRow a, KeyAndRow b) { return a.first == b.first; };
        entries.erase(std::unique(entries.begin(), entries.end(), has_same_key), entries.end());
        return neighbours;
    }

    [[nodiscard]] std::uint64_t compute_key(const std::byte* genes,
                                            const std::byte* neighbour) const {
        const auto* words = reinterpret_cast<const std::uint64_t*>(genes);
        const auto* neighbour_words = reinterpret_cast<const std::uint64_t*>(neighbour);
        std::uint64_t hash = 0;
        for (std::size_t i = 0, count = solution_bytes() / 8; i < count; ++i) {
            if (words[i] != neighbour_words[i])
                hash = detail::derive_seed(hash, {i, words[i] ^ neighbour_words[i]});
        }
        return hash | key_flag;
    }

    py::object function_;
    mutable std::optional<std::size_t> estimated_size_;
    mutable std::string solution_;  // the genes being looked up, kept to reuse the allocation
    mutable Generation newer_;
    mutable Generation older_;
    mutable std::size_t newer_bytes_ = 0;
};

}  // namespace ela::bindings
