// The model of the multi-objective knapsack problem, with m knapsacks and n items. Bit i selects
// item i, and a bit string is assigned the profits of its repaired form.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

// Zitzler and Thiele's repair removes selected items until every capacity holds, in increasing
// order of their best profit/weight ratio (on a tie, the earlier item first). An item's rank is its
// index in that order. The repair therefore retains exactly the selected items with rank ≥ cutoff,
// for the lowest feasible cutoff. A bit flip moves the cutoff only slightly.
//
// Cache layout, in 8-byte words: the m profit sums and m weight sums of the retained items; the
// cutoff; a bitmap of the selected items, indexed by rank.
class Knapsack {
public:
    // `data` has the arrays `profits` (m, n), `weights` (m, n) and `capacities` (m).
    explicit Knapsack(const InstanceData& data)
        : n_(data["profits"].get_extent(1)),
          m_(data["profits"].get_extent(0)),
          word_count_((n_ + 63) / 64) {
        validate_data(data);
        rank_items(data["profits"].values, data["weights"].values);
        items_.resize(n_ * 2 * m_);
        for (std::size_t k = 0; k < m_; ++k) {
            store_column("profits", &data["profits"].values[k * n_], k);
            const FixedPointRounder rounder =
                store_column("weights", &data["weights"].values[k * n_], m_ + k);
            // After rounding, the weights 0.1 and 0.2 must still fit a capacity of 0.3.
            const double slack =
                rounder.is_lossless() ? 0 : rounder.get_step() * static_cast<double>(n_ + 1);
            capacities_.push_back(data["capacities"].values[k] + slack);
        }
    }

    [[nodiscard]] BitStrings space() const { return BitStrings(n_); }
    [[nodiscard]] std::vector<bool> maximise() const { return std::vector<bool>(m_, true); }
    [[nodiscard]] std::size_t cache_bytes() const { return (2 * m_ + 1 + word_count_) * 8; }

    void evaluate(Bits x, std::byte* cache, double* profits) const {
        std::fill_n(cache, cache_bytes(), std::byte{0});
        flip_bits([&](std::size_t word) { return x.words()[word]; }, cache, profits);
    }

    void child_change(Bits parent, Bits child, std::byte* cache, double* change) const {
        flip_bits([&](std::size_t word) { return parent.words()[word] ^ child.words()[word]; },
                  cache, change);
    }

    void update_cache(Bits /*x*/, Move move, std::byte* cache) const {
        const std::uint64_t bit = std::uint64_t{1} << (move.first % 64);
        std::array<double, max_objectives> change;
        flip_bits([&](std::size_t word) { return word == move.first / 64 ? bit : 0; }, cache,
                  change.data());
    }

    void move_changes(Bits x, const std::byte* cache, const Move* moves, std::size_t count,
                      double* changes) const {
        const auto* cached_sums = reinterpret_cast<const double*>(cache);
        const std::uint64_t* selected = reinterpret_cast<const std::uint64_t*>(cache) + 2 * m_ + 1;
        const std::size_t cutoff = selected[-1];
        with_fixed_width(m_, [&](auto fixed_m) {
            // `fixed_m` is m as a compile-time constant, or 0 for the generic case.
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            for (const Move* move = moves; move != moves + count; ++move) {
                const std::size_t rank = item_ranks_[move->first];
                const int sign = (1 - 2 * static_cast<int>(x[move->first])) * (rank >= cutoff);
                Sums<fixed_m> sums;
                for (std::size_t j = 0; j < 2 * m; ++j)
                    sums[j] = cached_sums[j] + sign * items_[rank * 2 * m + j];
                const std::uint64_t bit = std::uint64_t{1} << (rank % 64);
                update_cutoff(m, sums.data(), cutoff, [&](std::size_t word) {
                    return selected[word] ^ (word == rank / 64 ? bit : 0);
                });
                for (std::size_t k = 0; k < m; ++k) *changes++ = sums[k] - cached_sums[k];
            }
        });
    }

    void repair(std::byte* genes) const {
        std::vector<std::byte> cache(cache_bytes());
        Sums<0> sums;
        evaluate(Bits(genes, n_), cache.data(), sums.data());
        const std::size_t cutoff = get_words(cache.data())[2 * m_];
        for (std::size_t item = 0; item < n_; ++item) {
            if (item_ranks_[item] < cutoff)
                get_words(genes)[item / 64] &= ~(std::uint64_t{1} << (item % 64));
        }
    }

private:
    // m profits, then m weights. `FixedM` is m, or 0 if m is known only at run time.
    template <std::size_t FixedM>
    using Sums = std::array<double, 2 * (FixedM > 0 ? FixedM : max_objectives)>;

    // Toggles the items whose bits are set in get_flip_mask(word). Updates `cache`, and writes the
    // `change` of the m profits.
    template <class GetFlipMask>
    void flip_bits(GetFlipMask get_flip_mask, std::byte* cache, double* change) const {
        auto* cached_sums = reinterpret_cast<double*>(cache);
        std::uint64_t* selected = get_words(cache) + 2 * m_ + 1;
        const std::size_t cutoff = selected[-1];
        with_fixed_width(m_, [&](auto fixed_m) {
            const std::size_t m = fixed_m > 0 ? fixed_m : m_;
            Sums<fixed_m> sums;
            std::copy_n(cached_sums, 2 * m, sums.begin());
            for (std::size_t word = 0; word < word_count_; ++word) {
                for (std::uint64_t bits = get_flip_mask(word); bits != 0; bits &= bits - 1) {
                    const std::size_t rank = item_ranks_[word * 64 + find_lowest_bit(bits)];
                    selected[rank / 64] ^= std::uint64_t{1} << (rank % 64);
                    const int sign =
                        (2 * static_cast<int>(selected[rank / 64] >> (rank % 64) & 1) - 1) *
                        (rank >= cutoff);
                    for (std::size_t j = 0; j < 2 * m; ++j)
                        sums[j] += sign * items_[rank * 2 * m + j];
                }
            }
            selected[-1] = update_cutoff(m, sums.data(), cutoff,
                                         [&](std::size_t word) { return selected[word]; });
            for (std::size_t k = 0; k < m; ++k) change[k] = sums[k] - cached_sums[k];
            std::copy_n(sums.begin(), 2 * m, cached_sums);
        });
    }

    // On entry, `sums` covers the selected items with rank ≥ `cutoff`; get_selected(word) returns a
    // word of their bitmap. Returns the lowest feasible cutoff, and updates `sums` to match it.
    template <class GetSelected>
    [[gnu::always_inline]] std::size_t update_cutoff(std::size_t m, double* sums,
                                                     std::size_t cutoff,
                                                     GetSelected get_selected) const {
        const auto is_feasible = [&](auto get_weight) {
            bool feasible = true;
            for (std::size_t k = 0; k < m; ++k) feasible &= get_weight(m + k) <= capacities_[k];
            return feasible;
        };
        const auto get_sum = [&](std::size_t j) { return sums[j]; };
        if (!is_feasible(get_sum)) {
            // Remove items. The empty set is feasible, so the loop terminates.
            std::size_t word = cutoff / 64;
            for (std::uint64_t bits = get_selected(word) >> cutoff % 64 << cutoff % 64;;
                 bits &= bits - 1) {
                while (bits == 0) bits = get_selected(++word);
                const std::size_t rank = word * 64 + find_lowest_bit(bits);
                for (std::size_t j = 0; j < 2 * m; ++j) sums[j] -= items_[rank * 2 * m + j];
                if (is_feasible(get_sum)) return rank + 1;
            }
        }
        // Restore removed items, highest rank first, until one does not fit.
        while (cutoff > 0) {
            const std::size_t word = (cutoff - 1) / 64;
            const std::uint64_t removed =
                get_selected(word) & ~std::uint64_t{0} >> (63 - (cutoff - 1) % 64);
            cutoff = word * 64;
            if (removed == 0) continue;
            cutoff += find_highest_bit(removed);
            const double* item = &items_[cutoff * 2 * m];
            if (!is_feasible([&](std::size_t j) { return sums[j] + item[j]; })) return cutoff + 1;
            for (std::size_t j = 0; j < 2 * m; ++j) sums[j] += item[j];
        }
        return 0;
    }

    void validate_data(const InstanceData& data) const {
        validate_array(data["profits"], "profits", "(m, n)", {m_, n_});
        validate_array(data["weights"], "weights", "(m, n) of the profits", {m_, n_});
        validate_array(data["capacities"], "capacities", "(m)", {m_});
        validate_sizes(n_, m_);
        for (const char* name : {"weights", "capacities"}) {
            const std::vector<double>& values = data[name].values;
            for (std::size_t i = 0; i < values.size(); ++i) {
                if (values[i] < 0) {
                    throw_input_error(name, format_subscripts(data[name], i),
                                      " must be at least 0, got ", values[i]);
                }
            }
        }
    }

    void rank_items(const std::vector<double>& profits, const std::vector<double>& weights) {
        std::vector<double> ratios(n_, -infinity);
        for (std::size_t i = 0; i < m_ * n_; ++i) {
            const double ratio = weights[i] > 0 ? profits[i] / weights[i] : infinity;
            ratios[i % n_] = std::max(ratios[i % n_], ratio);
        }
        std::vector<std::uint32_t> order(n_);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](std::uint32_t a, std::uint32_t b) { return ratios[a] < ratios[b]; });
        item_ranks_.resize(n_);
        for (std::uint32_t rank = 0; rank < n_; ++rank) item_ranks_[order[rank]] = rank;
    }

    // Rounds n `values` of the array `name` into a column of `items_`, and returns their rounder.
    FixedPointRounder store_column(const char* name, const double* values, std::size_t column) {
        const MagnitudeStatistics magnitudes(values, n_);
        const FixedPointRounder rounder(name, magnitudes.sum, magnitudes);
        for (std::size_t item = 0; item < n_; ++item)
            items_[item_ranks_[item] * 2 * m_ + column] = rounder.round_term(values[item]);
        return rounder;
    }

    std::size_t n_;
    std::size_t m_;
    std::size_t word_count_;  // 64-bit words in a bit string
    std::vector<std::uint32_t> item_ranks_;
    std::vector<double> items_;  // a row per rank: m profits, then m weights
    std::vector<double> capacities_;
};

}  // namespace ela::detail
