// Quantiser: maps the values of an objective to integers, which are faster to compare.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ela::detail {

// A non-decreasing map to [0, max_key], which is linear from `low` to `high`. The values are
// halved so that their difference cannot overflow.
class Quantiser {
public:
    Quantiser() = default;
    Quantiser(double low, double high, std::int32_t max_key)
        : low_(low / 2), factor_(max_key / std::max(high / 2 - low_, 1e-290)), max_key_(max_key) {}

    // `value` must be between `low` and `high`.
    std::int32_t operator()(double value) const {
        return static_cast<std::int32_t>((value / 2 - low_) * factor_);
    }

    // The same for any finite `value`.
    [[nodiscard]] std::int32_t quantise_clamped(double value) const {
        return static_cast<std::int32_t>(std::clamp((value / 2 - low_) * factor_, 0.0, max_key_));
    }

private:
    double low_ = 0;
    double factor_ = 0;
    double max_key_ = 0;
};

}  // namespace ela::detail
