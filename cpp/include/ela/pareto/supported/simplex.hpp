// Decides whether a convex combination (mixture) of rows exceeds a target in every objective. By
// the minimax theorem, none does if and only if the target maximises some weighted sum.
//
// With columns b = row - target + offset, which are all positive, the linear programme is:
//
//     minimise sum(amount), subject to sum(amount * b) >= 1 and amount >= 0.
//
// It has m constraints, and its dual variables are the weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "ela/core/portable_math.hpp"

namespace ela::detail {

// The revised simplex method, with pricing left to the caller. Values are approximately in [0, 1].
class MixtureSimplex {
public:
    // The initial basis: `row`, and the slacks of all objectives except its worst. `target` must
    // outlive the solution of the programme.
    void initialise_basis(const double* target, const double* row, std::size_t m) {
        m_ = m;
        target_ = target;
        for (auto* matrix : {&basis_, &inverse_}) {
            matrix->assign(m * m, 0);
            for (std::size_t i = 0; i < m; ++i) (*matrix)[i * m + i] = -1;
        }
        for (auto* vector : {&costs_, &weights_, &column_, &step_, &residual_})
            vector->assign(m, 0);
        amounts_.assign(m, -1);
        set_column(row);
        add_scaled(step_.data(), -1, column_.data());
        apply_pivot(find_min_index(column_), 1);
        perturbations_.resize(m);
        for (std::size_t i = 0; i < m; ++i)
            perturbations_[i] = std::sqrt(static_cast<double>(i) + pi);
    }

    // Whether the current mixture exceeds the target. It is computed from the basis columns, so
    // errors in the inverse cannot cause a false positive.
    [[nodiscard]] bool is_target_exceeded() const {
        for (std::size_t j = 0; j < m_; ++j) {
            double excess = 0;
            for (std::size_t i = 0; i < m_; ++i)
                excess += costs_[i] * std::max(amounts_[i], 0.0) * (basis_[i * m_ + j] - offset);
            if (!(excess > 0)) return false;
        }
        return true;
    }

    // Enters the slack of the most negative weight. Returns false if that is not below `limit`, or
    // if there is no usable pivot.
    bool try_enter_slack(double limit = -rounding_error) {
        const std::size_t j = find_min_index(weights_);
        if (!(weights_[j] < limit)) return false;
        std::fill(column_.begin(), column_.end(), 0);
        column_[j] = -1;
        return try_enter_column(0);
    }

    // Returns false if rounding leaves no usable pivot.
    bool try_enter_row(const double* row) {
        set_column(row);
        return try_enter_column(1);
    }

    // Writes the dual variables, clamped at zero, to `weights`. Returns the weighted sum that a row
    // must exceed to improve the basis.
    double compute_pricing_weights(double* weights) const {
        double threshold = 1 + rounding_error;
        for (std::size_t j = 0; j < m_; ++j) {
            weights[j] = std::max(weights_[j], 0.0);
            threshold -=
                weights[j] * (offset - target_[j]) + (offset + 1) * (weights_[j] - weights[j]);
        }
        return threshold;
    }

private:
    static constexpr double offset = 2;
    static constexpr double rounding_error = 0x1p-50;
    static constexpr double min_relative_pivot = 1e-11;

    static std::size_t find_min_index(const std::vector<double>& values) {
        return static_cast<std::size_t>(std::min_element(values.begin(), values.end()) -
                                        values.begin());
    }

    [[nodiscard]] double compute_dot_product(const double* a, const double* b) const {
        double sum = 0;
        for (std::size_t j = 0; j < m_; ++j) sum += a[j] * b[j];
        return sum;
    }

    void add_scaled(double* destination, double factor, const double* source) const {
        for (std::size_t j = 0; j < m_; ++j) destination[j] += factor * source[j];
    }

    void set_column(const double* row) {
        for (std::size_t j = 0; j < m_; ++j) column_[j] = row[j] - target_[j] + offset;
    }

    // Enters `column_` by the ratio test. Near ties are broken by a second, generic right-hand
    // side; this perturbation rule prevents cycling.
    bool try_enter_column(double cost) {
        double max_step = 0;
        for (std::size_t i = 0; i < m_; ++i) {
            step_[i] = compute_dot_product(&inverse_[i * m_], column_.data());
            max_step = std::max(max_step, std::abs(step_[i]));
        }
        const double min_pivot = min_relative_pivot * max_step;
        double max_ratio = infinity;
        for (std::size_t i = 0; i < m_; ++i) {
            if (step_[i] > min_pivot)
                max_ratio = std::min(max_ratio,
                                     (std::max(amounts_[i], 0.0) + 4 * rounding_error) / step_[i]);
        }
        std::size_t leaving = m_;
        double min_ratio = infinity;
        for (std::size_t i = 0; i < m_; ++i) {
            if (!(step_[i] > min_pivot) || amounts_[i] > max_ratio * step_[i]) continue;
            const double ratio = std::abs(perturbations_[i]) / step_[i];
            if (ratio < min_ratio) {
                min_ratio = ratio;
                leaving = i;
            }
        }
        if (leaving == m_) return false;
        add_scaled(perturbations_.data(), -min_ratio, step_.data());
        perturbations_[leaving] = min_ratio;
        apply_pivot(leaving, cost);
        return true;
    }

    // Replaces basic variable `leaving` by `column_`. `cost` is 1 for a row and 0 for a slack.
    void apply_pivot(std::size_t leaving, double cost) {
        double* row = &inverse_[leaving * m_];
        const double scale = 1 / step_[leaving];
        for (std::size_t j = 0; j < m_; ++j) row[j] *= scale;
        for (std::size_t i = 0; i < m_; ++i) {
            if (i != leaving) add_scaled(&inverse_[i * m_], -step_[i], row);
        }
        const double amount = amounts_[leaving] * scale;
        add_scaled(amounts_.data(), -amount, step_.data());
        amounts_[leaving] = amount;
        add_scaled(weights_.data(), cost - compute_dot_product(weights_.data(), column_.data()),
                   row);
        std::copy(column_.begin(), column_.end(), &basis_[leaving * m_]);
        costs_[leaving] = cost;
        refine_solutions();
    }

    // One step of iterative refinement keeps the primal and dual residuals at rounding level.
    void refine_solutions() {
        std::fill(residual_.begin(), residual_.end(), 1);
        for (std::size_t i = 0; i < m_; ++i) {
            add_scaled(residual_.data(), -amounts_[i], &basis_[i * m_]);
            step_[i] = costs_[i] - compute_dot_product(weights_.data(), &basis_[i * m_]);
        }
        for (std::size_t i = 0; i < m_; ++i) {
            amounts_[i] += compute_dot_product(&inverse_[i * m_], residual_.data());
            add_scaled(weights_.data(), step_[i], &inverse_[i * m_]);
        }
    }

    std::size_t m_ = 0;
    const double* target_ = nullptr;
    std::vector<double> basis_, inverse_;  // m × m; `basis_` is stored column by column
    std::vector<double> costs_, amounts_, perturbations_, weights_, column_, step_, residual_;
};

}  // namespace ela::detail
