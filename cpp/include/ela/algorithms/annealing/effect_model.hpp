// An additive model of the objectives and of the violation, learned online from evaluated moves.
//
// A solution is a set of attributes, such as a variable's value or a tour's edge. A move replaces a
// few of them, and its predicted change is the added attributes' effects minus the removed ones'.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/simd/vector.hpp"

namespace ela::detail::annealing {

// The values of two consecutive objectives.
using ObjectivePair = SimdVector<double, Baseline>;

// The attributes that a move removes and adds.
struct AttributeChange {
    std::array<std::uint32_t, 3> removed;
    std::array<std::uint32_t, 3> added;
    std::uint32_t count = 0;

    void add_pair(std::size_t removed_attribute, std::size_t added_attribute) {
        removed[count] = static_cast<std::uint32_t>(removed_attribute);
        added[count] = static_cast<std::uint32_t>(added_attribute);
        count += removed_attribute != added_attribute ? 1 : 0;
    }
};

// The objectives' effects are estimated by a Kalman filter with a diagonal covariance, which all
// objectives share. The violation's effects are estimated by Kaczmarz's method.
class EffectModel {
public:
    // Attributes share rows if their table would exceed max_value_count values.
    EffectModel(std::size_t attribute_count, std::size_t m) : m_(m), stride_(m + 2) {
        std::size_t row_count = 1;
        while (row_count < attribute_count && 2 * row_count * stride_ <= max_value_count)
            row_count *= 2;
        row_mask_ = row_count - 1;
        rows_.resize(row_count * stride_);
        for (std::size_t i = 0; i < row_count; ++i) rows_[i * stride_ + m_] = 1;
    }

    // Calls visit(j, changes) for each even j < m, with the predicted changes of objectives j and
    // j + 1; that of objective m is finite and meaningless. Returns the prediction's variance, up
    // to a constant factor.
    template <class Visit>
    [[nodiscard]] double predict_objectives(const AttributeChange& change, Visit visit) const {
        for (std::size_t j = 0;; j += 2) {
            ObjectivePair changes = ObjectivePair::broadcast(0);
            double variance = noise_variance;
            for (std::size_t k = 0; k < change.count; ++k) {
                const double* added = &rows_[get_offset(change.added[k])];
                const double* removed = &rows_[get_offset(change.removed[k])];
                changes =
                    changes + (ObjectivePair::load(added + j) - ObjectivePair::load(removed + j));
                variance += added[m_] + removed[m_];
            }
            visit(j, changes);
            if (j + 2 >= m_) return variance;
        }
    }

    [[nodiscard]] double predict_violation(const AttributeChange& change) const {
        return combine_column(change, m_ + 1, -1);
    }

    // `errors` holds the m observed changes minus the predicted ones, padded to an even length.
    void update_objectives(const AttributeChange& change, const double* errors) {
        const double precision = 1 / (noise_variance + combine_column(change, m_, 1));
        const auto update_row = [&](std::uint32_t attribute, double sign) {
            double* row = &rows_[get_offset(attribute)];
            const double gain = row[m_] * precision;
            const double variance = std::max(min_variance, row[m_] * (1 - gain));
            const auto factor = ObjectivePair::broadcast(sign * gain);
            for (std::size_t j = 0; j < m_; j += 2) {
                (ObjectivePair::load(row + j) + factor * ObjectivePair::load(errors + j))
                    .store(row + j);
            }
            row[m_] = variance;  // last, since the final pair includes it if m is odd
        };
        for (std::size_t k = 0; k < change.count; ++k) {
            update_row(change.added[k], 1);
            update_row(change.removed[k], -1);
        }
    }

    // Adds `correction` to predict_violation(change), unless `change` is empty.
    void update_violation(const AttributeChange& change, double correction) {
        for (std::size_t k = 0; k < change.count; ++k) {
            rows_[get_offset(change.added[k]) + m_ + 1] += correction / (2 * change.count);
            rows_[get_offset(change.removed[k]) + m_ + 1] -= correction / (2 * change.count);
        }
    }

private:
    static constexpr std::size_t max_value_count = std::size_t{1} << 21;
    // Relative to the prior variance of an effect. The minimum lets an effect follow the search.
    static constexpr double noise_variance = 0.05;
    static constexpr double min_variance = 0.03;

    [[nodiscard]] std::size_t get_offset(std::uint32_t attribute) const {
        return (attribute & row_mask_) * stride_;
    }

    [[nodiscard]] double combine_column(const AttributeChange& change, std::size_t column,
                                        double removed_sign) const {
        double sum = 0;
        for (std::size_t k = 0; k < change.count; ++k) {
            sum += rows_[get_offset(change.added[k]) + column] +
                   removed_sign * rows_[get_offset(change.removed[k]) + column];
        }
        return sum;
    }

    std::size_t m_;
    std::size_t stride_;
    std::size_t row_mask_ = 0;
    std::vector<double> rows_;  // per attribute: m effects, their variance, the violation's effect
};

}  // namespace ela::detail::annealing
