// IBEA (Zitzler and Künzli 2004). The fitness of a point b is the sum over all points a of
// exp(−I(a, b) / (cκ)), where I is a binary quality indicator and c is its largest magnitude.
// Survival repeatedly removes the point with the largest sum and subtracts its terms from the rest.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "ela/algorithms/generational_loop.hpp"
#include "ela/algorithms/ibea/indicator_matrix.hpp"
#include "ela/algorithms/ibea/unique_rows.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"

namespace ela::detail {

// The `Survival` of GenerationalLoop. Equal points form a group with one fitness; of a group, the
// earliest row is removed first.
class IbeaSurvival {
public:
    enum class IndicatorKind : std::uint8_t { hypervolume, epsilon };

    static constexpr std::size_t offspring_per_mating = 1;
    static constexpr bool samples_without_replacement = false;

    IbeaSurvival(IndicatorKind indicator, double kappa) : indicator_(indicator), kappa_(kappa) {}

    const std::vector<std::uint32_t>& select_survivors(Points points, std::size_t survivor_count,
                                                       const Context& context = {}) {
        if (points.count > 1000) context.check_interrupt();
        unique_rows_.group_rows(points);
        if (indicator_ == IndicatorKind::hypervolume) {
            matrix_.compute_with_hypervolume(points, unique_rows_, kappa_);
        } else {
            matrix_.compute_with_epsilon(points, unique_rows_, kappa_);
        }
        dispatch([&](auto isa) ELA_INLINE { remove_worst(isa, points.count - survivor_count); });
        // The group sizes now count survivors, which are the last rows of each group.
        survivors_.resize(survivor_count);
        fitness_.resize(survivor_count);
        const double* sums = matrix_.get_sums();
        for (std::size_t row = points.count, unfilled = survivor_count; unfilled > 0;) {
            const std::uint32_t group = unique_rows_.group_indices[--row];
            const bool survives = unique_rows_.group_sizes[group] > 0;
            survivors_[unfilled - 1] = static_cast<std::uint32_t>(row);
            fitness_[unfilled - 1] = sums[group];
            unique_rows_.group_sizes[group] -= survives;
            unfilled -= survives;
        }
        return survivors_;
    }

    [[nodiscard]] bool is_better(std::size_t a, std::size_t b) const {
        return get_fitness(a) < get_fitness(b);
    }

    // Smaller is better.
    [[nodiscard]] double get_fitness(std::size_t survivor) const { return fitness_[survivor]; }

private:
    // Decrements the size of the group with the largest sum, `removal_count` times.
    //
    // The search key is the sum with its lowest bits, which are below its accuracy, replaced by the
    // complement of the group index. One maximum then gives the index; a tie gives the lowest.
    template <class Isa>
    ELA_INLINE void remove_worst(Isa /*isa*/, std::size_t removal_count) {
        using Vector = SimdVector<double, Isa>;
        using RawBits = typename RawVector<std::uint64_t, Vector::width>::Raw;
        // Positive doubles have the same order as their bit patterns.
        using Keys = SimdVector<std::conditional_t<Isa::bytes == 64, std::int64_t, double>, Isa>;
        constexpr double excluded = -1e300;  // the sum of padding and of empty groups
        const std::size_t stride = matrix_.get_stride();
        std::uint32_t* group_sizes = unique_rows_.group_sizes.data();
        double* sums = matrix_.get_sums();
        std::fill(sums + unique_rows_.group_sizes.size(), sums + stride, excluded);
        std::uint64_t index_mask = 0xff;
        while (index_mask < stride) index_mask = 2 * index_mask + 1;
        RawBits lane_indices{};
        for (std::size_t i = 0; i < Vector::width; ++i) lane_indices[i] = i;
        const auto find_worst = [&](const auto& load_sums) ELA_INLINE {
            Keys max_keys = Keys::broadcast(0);
            RawBits indices = lane_indices;
            for (std::size_t b = 0; b < stride; b += Vector::width, indices += Vector::width) {
                const Keys keys(
                    (typename Keys::Raw)(((RawBits)load_sums(b).raw | index_mask) ^ indices));
                max_keys = elementwise_max(keys, max_keys);
            }
            const auto max_key = reduce_max(max_keys);
            std::uint64_t bits = 0;
            std::memcpy(&bits, &max_key, sizeof bits);
            std::size_t group = bits != 0 ? ~bits & index_mask : 0;
            // With a tiny kappa, cancellation can leave no positive sum.
            while (bits == 0 && group_sizes[group] == 0) ++group;
            return group;
        };
        // If group a has one row left, makes its diagonal term so large that subtracting its matrix
        // row excludes it from later searches.
        const auto mark_last_row = [&](std::size_t a) ELA_INLINE {
            static constexpr std::array<double, 2> offsets{0, excluded};
            matrix_.get_row(a)[a] -= offsets[group_sizes[a] == 1];
        };
        for (std::size_t a = 0; a < unique_rows_.group_sizes.size(); ++a) mark_last_row(a);
        std::size_t worst =
            find_worst([&](std::size_t b) ELA_INLINE { return Vector::load(sums + b); });
        for (; removal_count > 0; --removal_count) {
            const std::size_t removed = worst;
            const double* terms = matrix_.get_row(removed);
            worst = find_worst([&](std::size_t b) ELA_INLINE {
                const Vector updated = Vector::load(sums + b) - Vector::load(terms + b);
                updated.store(sums + b);
                return updated;
            });
            --group_sizes[removed];
            mark_last_row(removed);
        }
    }

    IndicatorKind indicator_;
    double kappa_;
    UniqueRows unique_rows_;
    IndicatorMatrix matrix_;
    std::vector<double> fitness_;  // by survivor
    std::vector<std::uint32_t> survivors_;
};

inline AlgorithmDescriptor make_ibea_descriptor() {
    constexpr std::size_t max_size = 2500;  // the matrix has (2 · population)² terms
    constexpr double min_kappa = 0.002;     // exp(1 / kappa) must be finite
    return {
        "ibea",
        list_population_parameters(
            {AlgorithmParameter::make_choice("indicator", {"hypervolume", "epsilon"}),
             AlgorithmParameter::make_real("kappa", 0.05, min_kappa, 1000)},
            max_size),
        [](const AlgorithmSettings& settings, const Problem& problem, const Context&) -> Solver {
            const IbeaSurvival survival(
                static_cast<IbeaSurvival::IndicatorKind>(settings.get_integer("indicator")),
                settings.get_real("kappa"));
            return [survival, config = PopulationConfig(settings, problem)](RunContext& run) {
                GenerationalLoop(run, config, survival).run();
            };
        }};
}

}  // namespace ela::detail
