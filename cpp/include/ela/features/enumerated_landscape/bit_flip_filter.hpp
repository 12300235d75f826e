// Decides for most bit strings whether they are local optima, by comparing them with all their
// neighbours with SIMD, on 15-bit keys of the objectives.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/parallel.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/features/enumerated_landscape/enumeration.hpp"
#include "ela/features/enumerated_landscape/quantiser.hpp"
#include "ela/features/objective_scaling.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

inline constexpr std::size_t optima_block_size = 1024;

// A value per solution of a block: positive if a neighbour is better, negative if none is, and 0 if
// that is not known yet.
using BlockMargins = std::array<std::int16_t, optima_block_size>;

class BitFlipFilter {
public:
    struct Margins {
        BlockMargins dominance;  // the maximum over neighbours of the least gain in any key
        std::vector<BlockMargins> by_objective;  // the maximum gain in that key
    };

    // A filter if `space` is a block or more of bit strings, all of them feasible.
    static std::optional<BitFlipFilter> make_filter(const Space& space,
                                                    const Enumeration& enumeration,
                                                    const Context& context) {
        if (dynamic_cast<const BitStrings*>(&space) == nullptr ||
            enumeration.get_points().count < optima_block_size ||
            enumeration.get_violations() != nullptr)
            return std::nullopt;
        return BitFlipFilter(enumeration.get_points(), context);
    }

    // For the block that starts at index `first`.
    [[nodiscard]] Margins compute_margins(std::size_t first) const {
        Margins margins;
        margins.dominance.fill(INT16_MIN);
        margins.by_objective.assign(m_, margins.dominance);
        for (std::size_t bit = 1; bit < count_; bit *= 2) {
            const bool is_in_block = bit < optima_block_size;
            BlockMargins min_gains;
            min_gains.fill(INT16_MAX);
            for (std::size_t j = 0; j < m_; ++j) {
                const std::int16_t* column = &keys_[get_column_offset(j)];
                const std::int16_t* own = column + first;
                const std::int16_t* above = is_in_block ? own + bit : column + (first ^ bit);
                reduce_gains(own, above, is_in_block ? own - bit : above,
                             static_cast<std::int16_t>(bit % optima_block_size), min_gains.data(),
                             margins.by_objective[j].data());
            }
            for (std::size_t i = 0; i < optima_block_size; ++i)
                margins.dominance[i] = std::max(margins.dominance[i], min_gains[i]);
        }
        return margins;
    }

private:
    static constexpr std::size_t padding = optima_block_size;

    BitFlipFilter(Points points, const Context& context)
        : count_(points.count), m_(points.m), keys_(count_ * m_ + 2 * padding) {
        std::fill_n(keys_.data(), padding, 0);
        std::fill_n(&keys_[get_column_offset(m_)], padding, 0);
        const ObjectiveExtremes extremes = compute_extremes(points, context);
        const auto write_keys = [&](std::size_t first, std::size_t last, std::size_t /*thread*/) {
            for (; first < last; first += optima_block_size) {
                for (std::size_t j = 0; j < points.m; ++j) {
                    const Quantiser to_key(extremes.get_worst(j), extremes.get_best(j), INT16_MAX);
                    std::int16_t* keys = &keys_[get_column_offset(j)];
                    for (std::size_t i = first; i < first + optima_block_size; ++i)
                        keys[i] = static_cast<std::int16_t>(to_key(points[i][j]));
                }
            }
        };
        parallel_for_blocks(context, count_, std::max(optima_block_size, count_ / 32), write_keys);
    }

    // A gain is a neighbour's key minus own[i]. That key is below[i] if i has the bit `mask`, and
    // otherwise above[i]. Lowers min_gains[i] and raises max_gains[i] to the gain.
    static void reduce_gains(const std::int16_t* own, const std::int16_t* above,
                             const std::int16_t* below, std::int16_t mask, std::int16_t* min_gains,
                             std::int16_t* max_gains) {
        dispatch([=](auto /*isa*/) {
            const std::int16_t bit = mask;  // a local copy, which the outputs cannot alias
#pragma omp simd
            for (std::int16_t i = 0; i < std::int16_t{optima_block_size}; ++i) {
                const std::int16_t is_set = (i & bit) != 0 ? -1 : 0;
                const auto gain = static_cast<std::int16_t>(
                    ((below[i] & is_set) | (above[i] & ~is_set)) - own[i]);
                min_gains[i] = gain < min_gains[i] ? gain : min_gains[i];
                max_gains[i] = gain > max_gains[i] ? gain : max_gains[i];
            }
        });
    }

    [[nodiscard]] std::size_t get_column_offset(std::size_t j) const {
        return padding + j * count_;
    }

    std::size_t count_;
    std::size_t m_;
    Buffer<std::int16_t> keys_;
};

// Returns first + i for each i below `count` whose margin satisfies `is_selected`.
template <class Predicate>
SolutionIndices select_by_margin(const BlockMargins& margins, std::size_t first, std::size_t count,
                                 Predicate is_selected) {
    std::array<std::uint32_t, optima_block_size> indices;
    std::size_t selected_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
        indices[selected_count] = static_cast<std::uint32_t>(first + i);
        selected_count += is_selected(margins[i]) ? 1 : 0;
    }
    return {indices.data(), indices.data() + selected_count};
}

}  // namespace ela::detail
