// Rounds the terms of an objective to multiples of a power of two, the step, chosen so that any sum
// of them is exact in a double. Incremental and full evaluation then agree bit for bit.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "ela/core/error.hpp"

namespace ela::detail {

// Statistics of the absolute values in an array, from which a step is chosen and validated.
struct MagnitudeStatistics {
    double max = 0;
    double sum = 0;
    // The median of a sample's distinct non-zero magnitudes, so a repeated penalty counts once.
    // It is 1 for integers with a small sum, which are never rounded.
    double median = 0;
    bool all_integers = true;
    // For integers of up to 64 bits, a power of two that divides them all, so that this step
    // changes none. Infinite for other values, which may be rounded.
    double max_step = std::numeric_limits<double>::infinity();

    // Reads values[0], values[stride], and so on, `count` in all.
    MagnitudeStatistics(const double* values, std::size_t count, std::size_t stride = 1) {
        for (std::size_t i = 0; i < count; ++i) {
            const double magnitude = std::abs(values[i * stride]);
            max = std::max(max, magnitude);
            sum += magnitude;
            all_integers &= magnitude >= 0x1p52 || (magnitude + 0x1p52) - 0x1p52 == magnitude;
        }
        if (all_integers && sum < 0x1p20) {
            median = max_step = 1;
            return;
        }
        if (all_integers && max < 0x1p64) {
            std::uint64_t bits = 0;
            for (std::size_t i = 0; i < count; ++i)
                bits |= static_cast<std::uint64_t>(std::abs(values[i * stride]));
            max_step = static_cast<double>(bits & (~bits + 1));
        }
        std::vector<double> sample;
        for (std::size_t i = 0; i < count; i += 1 + (count >> 10) * 2) {
            if (values[i * stride] != 0) sample.push_back(std::abs(values[i * stride]));
        }
        std::sort(sample.begin(), sample.end());
        sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
        median = sample.empty() ? max : sample[(sample.size() - 1) / 2];
    }
};

class FixedPointRounder {
public:
    // `max_total` is at least the sum of the terms' magnitudes in any solution. The step is about
    // max_total / 2^50, so integers are unchanged while max_total is below 2^50. Throws, naming the
    // array `name`, if the step would change an integer or exceed a millionth of the median term.
    FixedPointRounder(const char* name, double max_total, const MagnitudeStatistics& terms) {
        int exponent = 0;
        std::frexp(std::max(max_total, 1e-250), &exponent);
        offset_ = std::ldexp(6.0, exponent);
        step_ = std::ldexp(1.0, exponent - 50);
        is_lossless_ = max_total == 0 || (terms.all_integers && step_ <= 1);
        if (!is_lossless_ && step_ > 1e-6 * terms.median) {
            throw_input_error(name,
                              " span too wide a range to be summed exactly: totals may reach ",
                              max_total, " while a typical term is ", terms.median,
                              "; lower the largest values, or set negligible ones to 0");
        }
        if (!is_lossless_ && step_ > terms.max_step) {
            throw_input_error(name,
                              " are integers too large to be summed exactly: totals may reach ",
                              max_total, ", and the limit is 2^50; use a larger unit");
        }
    }

    // Overwrites a double or a SIMD vector of any width with its rounded value, whatever its sign.
    template <class Terms>
    [[gnu::always_inline]] void round_terms(Terms& terms) const {
        terms = (terms + offset_) - offset_;
    }

    [[nodiscard]] double round_term(double term) const {
        round_terms(term);
        return term;
    }

    [[nodiscard]] double get_step() const { return step_; }
    // Whether rounding is known to change no term.
    [[nodiscard]] bool is_lossless() const { return is_lossless_; }

private:
    double offset_;  // adding it gives a double whose last mantissa bit is worth `step_`
    double step_;
    bool is_lossless_;
};

}  // namespace ela::detail
