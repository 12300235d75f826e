// The model of multi-objective unconstrained binary quadratic programming: objective k is xᵀ Q_k x.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <memory>
#include <type_traits>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/adapter.hpp"
#include "ela/problems/fixed_point.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

// The cache holds gains[i * m + k]: objective k with bit i set, minus the same with bit i clear.
// Evaluating a neighbour therefore costs O(m), and applying a move O(n m). `Entry` is the type of a
// coefficient Q[i][j] + Q[j][i], and `Gain` that of a sum of a row of coefficients.
template <class Entry, class Gain>
class Mubqp {
public:
    // `matrices` is (m, n, n), and `rounders` has one element per objective.
    Mubqp(const Tensor& matrices, const std::vector<FixedPointRounder>& rounders)
        : n_(matrices.get_extent(1)),
          m_(matrices.get_extent(0)),
          row_stride_(round_up(n_ * m_, cache_line_bytes / sizeof(Entry))),
          diagonals_(row_stride_),
          coefficients_(n_ * row_stride_, 0) {
        for (std::size_t k = 0; k < m_; ++k) {
            const auto get_entry = [&](std::size_t i, std::size_t j) {
                return rounders[k].round_term(matrices.values[(k * n_ + i) * n_ + j]);
            };
            for (std::size_t i = 0; i < n_; ++i) {
                diagonals_[i * m_ + k] = static_cast<Gain>(get_entry(i, i));
                for (std::size_t j = 0; j < i; ++j) {
                    coefficients_[i * row_stride_ + j * m_ + k] =
                        coefficients_[j * row_stride_ + i * m_ + k] =
                            static_cast<Entry>(get_entry(i, j) + get_entry(j, i));
                }
            }
        }
        if constexpr (std::is_integral_v<Entry>) {
            int max_entry = 1;
            for (const Entry entry : coefficients_)
                max_entry = std::max(max_entry, std::abs(entry));
            flips_per_batch_ = std::min<std::size_t>(flips_per_batch_,
                                                     std::numeric_limits<Entry>::max() / max_entry);
        }
    }

    [[nodiscard]] BitStrings space() const { return BitStrings(n_); }
    [[nodiscard]] std::vector<bool> maximise() const { return std::vector<bool>(m_, true); }
    [[nodiscard]] std::size_t cache_bytes() const { return row_stride_ * sizeof(Gain); }

    void evaluate(Bits x, std::byte* cache, double* objectives) const {
        // Start from the string of zeros, whose gains are the diagonals.
        std::copy(diagonals_.begin(), diagonals_.end(), reinterpret_cast<Gain*>(cache));
        flip_bits(x, [&](std::size_t word) { return x.words()[word]; }, cache, objectives);
    }

    void child_change(Bits parent, Bits child, std::byte* cache, double* change) const {
        flip_bits(
            child, [&](std::size_t word) { return parent.words()[word] ^ child.words()[word]; },
            cache, change);
    }

    void update_cache(Bits x, Move move, std::byte* cache) const {
        const Flip flip{move.first, static_cast<Entry>(x[move.first] ? -1 : 1)};
        update_gains(&flip, 1, reinterpret_cast<Gain*>(cache));
    }

    void move_changes(Bits x, const std::byte* cache, const Move* moves, std::size_t count,
                      double* changes) const {
        for (const Move* move = moves; move != moves + count; ++move) {
            const Gain* gains = reinterpret_cast<const Gain*>(cache) + move->first * m_;
            const double sign = 1 - 2 * static_cast<int>(x[move->first]);
            for (std::size_t k = 0; k < m_; ++k) *changes++ = sign * gains[k];
        }
    }

private:
    static constexpr std::size_t max_flips_per_batch = 16;

    struct Flip {
        std::uint32_t bit;
        Entry sign;  // 1 sets the bit, −1 clears it
    };

    // Flips the bits that are set in get_flip_mask(word), to their values in `target`. Updates
    // `cache`, and writes the `change` of the m objectives.
    template <class GetFlipMask>
    void flip_bits(Bits target, GetFlipMask get_flip_mask, std::byte* cache, double* change) const {
        auto* gains = reinterpret_cast<Gain*>(cache);
        std::fill_n(change, m_, 0);
        std::array<Flip, max_flips_per_batch> batch;
        std::size_t count = 0;
        // The objective is quadratic, so the change by a batch of flips is the mean of the sums of
        // their signed gains before and after the batch.
        const auto add_half_gains = [&] {
            for (std::size_t k = 0; k < m_; ++k) {
                std::conditional_t<std::is_integral_v<Gain>, std::int64_t, double> sum = 0;
                for (std::size_t i = 0; i < count; ++i)
                    sum += batch[i].sign * gains[batch[i].bit * m_ + k];
                change[k] += static_cast<double>(sum) / 2;
            }
        };
        const auto flush_batch = [&] {
            add_half_gains();
            update_gains(batch.data(), count, gains);
            add_half_gains();
            count = 0;
        };
        for (std::size_t word = 0; word < target.word_count(); ++word) {
            for (std::uint64_t bits = get_flip_mask(word); bits != 0; bits &= bits - 1) {
                const auto bit = static_cast<std::uint32_t>(word * 64 + find_lowest_bit(bits));
                batch[count++] = {bit, static_cast<Entry>(2 * static_cast<int>(target[bit]) - 1)};
                if (count == flips_per_batch_) flush_batch();
            }
        }
        if (count > 0) flush_batch();
    }

    // Adds the signed coefficient rows of `count` flips to `gains`. The rows are first summed in
    // registers of the narrower type `Entry`, so each gain is written once.
    [[gnu::noinline]] void update_gains(const Flip* flips, std::size_t count, Gain* gains) const {
        dispatch([=, coefficients = coefficients_.data(), stride = row_stride_](auto isa) {
            using Vector = SimdVector<Entry, decltype(isa)>;
            const auto add_columns = [&](std::size_t first, auto fixed_count) ELA_INLINE {
                constexpr std::size_t register_count = decltype(fixed_count)::value;
                typename Vector::Raw sums[register_count] = {};
                for (const Flip* flip = flips; flip != flips + count; ++flip) {
                    const Entry* row = coefficients + flip->bit * stride + first;
                    const Vector sign = Vector::broadcast(flip->sign);
#pragma GCC unroll 4
                    for (std::size_t r = 0; r < register_count; ++r)
                        sums[r] += Vector::load(row + r * Vector::width).raw * sign.raw;
                }
                alignas(cache_line_bytes) std::array<Entry, register_count * Vector::width> sum;
#pragma GCC unroll 4
                for (std::size_t r = 0; r < register_count; ++r)
                    Vector(sums[r]).store(&sum[r * Vector::width]);
#pragma omp simd
                for (std::size_t i = 0; i < register_count * Vector::width; ++i)
                    gains[first + i] += sum[i];
            };
            std::size_t first = 0;
            for (; first + 4 * Vector::width <= stride; first += 4 * Vector::width)
                add_columns(first, std::integral_constant<std::size_t, 4>{});
            for (; first < stride; first += Vector::width)
                add_columns(first, std::integral_constant<std::size_t, 1>{});
        });
    }

    std::size_t n_;
    std::size_t m_;
    std::size_t row_stride_;       // n * m, padded to a multiple of the cache line
    std::vector<Gain> diagonals_;  // [i][objective]
    Buffer<Entry> coefficients_;   // [i][j][objective]
    // Limited so that a sum of this many coefficients cannot overflow an `Entry`.
    std::size_t flips_per_batch_ = max_flips_per_batch;
};

// `data` has the array `matrices` (m, n, n).
inline std::shared_ptr<Problem> make_mubqp(const InstanceData& data) {
    const Tensor& matrices = data["matrices"];
    const std::size_t m = matrices.get_extent(0);
    const std::size_t n = matrices.get_extent(1);
    validate_array(matrices, "matrices", "(m, n, n)", {m, n, n});
    validate_sizes(n, m);
    validate_matrix_size(m, n);
    std::vector<FixedPointRounder> rounders;
    bool fits_int16 = true;
    for (std::size_t k = 0; k < m; ++k) {
        const MagnitudeStatistics entries(&matrices.values[k * n * n], n * n);
        rounders.emplace_back("the matrices", entries.sum, entries);
        fits_int16 = fits_int16 && entries.all_integers && entries.max < 0x1p14;
    }
    if (fits_int16) return make_problem(Mubqp<std::int16_t, std::int32_t>(matrices, rounders));
    return make_problem(Mubqp<double, double>(matrices, rounders));
}

}  // namespace ela::detail
