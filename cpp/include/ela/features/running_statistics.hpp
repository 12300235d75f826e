// One-pass statistics, in constant memory, of the series of values that the measures take along a
// walk.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "ela/core/portable_math.hpp"
#include "ela/core/simd/dispatch.hpp"

namespace ela::detail {

// Mean, standard deviation (n − 1), lag-1 autocorrelation, skewness and excess kurtosis.
inline constexpr std::array<const char*, 5> statistic_names{"avg", "sd", "r1", "sk", "kr"};
using Statistics = std::array<double, statistic_names.size()>;

// The Statistics of several series of equal length.
class SeriesStatistics {
public:
    // If `has_gaps`, a value may be NaN, and is then skipped. If also `uses_differences`, r1 is von
    // Neumann's 1 − (mean squared successive difference) / (2 · variance), which unlike R's acf
    // does not depend on the values at the ends of a gap.
    void reset_series(std::size_t series_count, bool has_gaps, bool uses_differences = false) {
        uses_differences_ = uses_differences;
        series_count_ = series_count;
        row_count_ = 0;
        state_.assign(field_count * series_count, 0);
        runs_.assign(has_gaps ? series_count : 0, Runs{});
    }

    // `rows` is row-major; each row holds the next value of every series.
    void add_rows(const double* rows, std::size_t row_count) {
        if (!runs_.empty()) return add_rows_with_gaps(rows, row_count);
        if (row_count_ == 0)
            std::copy_n(rows, series_count_, state_.data() + first * series_count_);
        row_count_ += row_count;
        dispatch([&](auto /*isa*/) {
            const std::size_t series_count = series_count_;
            double* state = state_.data();
            for (const double* row = rows; row != rows + row_count * series_count;
                 row += series_count) {
#pragma omp simd
                for (std::size_t i = 0; i < series_count; ++i)
                    add_value(row[i], state + i, series_count);
            }
        });
    }

    [[nodiscard]] double get_mean(std::size_t i) const {
        return get_field(first, i) + get_field(sum1, i) / get_runs(i).value_count;
    }

    [[nodiscard]] Statistics operator[](std::size_t i) const {
        const Runs runs = get_runs(i);
        const double n = runs.value_count;
        const double mu = get_field(sum1, i) / n;
        const double average = get_field(first, i) + mu;
        const double m2 = get_field(sum2, i) / n - mu * mu;
        // A series that varies only by rounding errors is constant: r1, sk and kr are undefined.
        if (n == 0 || m2 <= 1e-18 * average * average)
            return {average, n > 1 ? 0 : not_a_number, not_a_number, not_a_number, not_a_number};
        const double m3 = get_field(sum3, i) / n - mu * (3 * m2 + mu * mu);
        const double m4 = get_field(sum4, i) / n - mu * (4 * m3 + mu * (6 * m2 + mu * mu));
        // As R's acf with na.pass: the sum over the adjacent pairs, divided by their number plus 1.
        const double pair_count = n - runs.count;
        const double covariance = get_field(lagged, i) +
                                  mu * (runs.endpoint_sum + get_field(last, i)) -
                                  (n + runs.count) * mu * mu;
        double r1 = not_a_number;
        if (pair_count > 0) {
            r1 = uses_differences_ ? 1 - runs.difference_square_sum / (2 * pair_count * m2)
                                   : std::clamp(covariance / ((pair_count + 1) * m2), -1.0, 1.0);
        }
        return {average, std::sqrt(m2 * n / (n - 1)), r1, m3 / (m2 * std::sqrt(m2)),
                m4 / (m2 * m2) - 3};
    }

private:
    // The sums are of the differences d from a series' first value, which limits cancellation. Its
    // fields are that value, its latest d (0 in a gap), the sums of d … d⁴, and the sum of the
    // products of successive d. Field f of series i is state_[f * series_count_ + i].
    static constexpr std::size_t first = 0, last = 1, sum1 = 2, sum2 = 3, sum3 = 4, sum4 = 5,
                                 lagged = 6, field_count = 7;

    // The maximal runs of consecutive values without a NaN in one series.
    struct Runs {
        double value_count = 0;
        double count = 0;
        double endpoint_sum = 0;  // of d at both ends of each run, except the end of an open one
        bool is_open = false;     // whether the latest value is in a run
        double difference_square_sum = 0;  // of the successive values in each run
    };

    // Field f of the series is fields[f * stride].
    [[gnu::always_inline]] static void add_value(double value, double* fields, std::size_t stride) {
        const double d = value - fields[first * stride];
        const double square = d * d;
        fields[sum1 * stride] += d;
        fields[sum2 * stride] += square;
        fields[sum3 * stride] += square * d;
        fields[sum4 * stride] += square * square;
        fields[lagged * stride] += d * fields[last * stride];
        fields[last * stride] = d;
    }

    void add_rows_with_gaps(const double* values, std::size_t row_count) {
        for (std::size_t row = 0; row < row_count; ++row) {
            for (std::size_t i = 0; i < series_count_; ++i) {
                const double value = *values++;
                Runs& runs = runs_[i];
                double& latest = state_[last * series_count_ + i];
                if (std::isnan(value)) {
                    runs.endpoint_sum += std::exchange(latest, 0);
                    runs.is_open = false;
                    continue;
                }
                if (runs.value_count++ == 0) state_[first * series_count_ + i] = value;
                const double previous = latest;
                add_value(value, &state_[i], series_count_);
                if (std::exchange(runs.is_open, true)) {
                    runs.difference_square_sum += (latest - previous) * (latest - previous);
                    continue;
                }
                ++runs.count;
                runs.endpoint_sum += latest;
            }
        }
    }

    [[nodiscard]] double get_field(std::size_t field, std::size_t i) const {
        return state_[field * series_count_ + i];
    }
    [[nodiscard]] Runs get_runs(std::size_t i) const {
        return runs_.empty() ? Runs{static_cast<double>(row_count_), 1, 0, true} : runs_[i];
    }

    bool uses_differences_ = false;
    std::size_t series_count_ = 0;
    std::size_t row_count_ = 0;  // counted only without gaps
    std::vector<double> state_;
    std::vector<Runs> runs_;  // by series; empty without gaps
};

// The mean of the values that are not NaN; NaN if there are none.
class NanMean {
public:
    void add_value(double value) {
        if (std::isnan(value)) return;
        sum_ += value;
        ++count_;
    }
    [[nodiscard]] double get_mean() const {
        return count_ == 0 ? not_a_number : sum_ / static_cast<double>(count_);
    }
    // The mean without `subset`, whose values must also have been added to this object.
    [[nodiscard]] double get_mean_without(const NanMean& subset) const {
        if (count_ == subset.count_) return not_a_number;
        return (sum_ - subset.sum_) / static_cast<double>(count_ - subset.count_);
    }

private:
    double sum_ = 0;
    std::size_t count_ = 0;
};

}  // namespace ela::detail
