// Weighted distances between solutions, for the kernel of a Gaussian process.
//
// A solution is a row of integer attributes. A distance is a weighted sum of one term per
// attribute.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/simd/dispatch.hpp"

namespace ela::detail::surrogate {

// The term for attribute values a and b.
enum class Metric : std::uint8_t {
    absolute,  // min(scale * |a - b|, 1), which tests for inequality if scale is 1
    squared,   // the square of `absolute`
    adjacency  // a and b each pack two 16-bit items: the fraction of a's that b lacks
};

// Solutions in attribute-major order: values[attribute * row_count + row].
struct AttributeColumns {
    Metric metric;
    const std::int32_t* values;
    const float* scales;  // one per attribute
    std::size_t attribute_count;
    std::size_t row_count;

    [[nodiscard]] const std::int32_t* get_column(std::size_t attribute) const {
        return values + attribute * row_count;
    }
};

template <Metric metric>
float compute_term(std::int32_t a, std::int32_t b, float scale) {
    if constexpr (metric == Metric::adjacency) {
        const auto contains = [b](std::int32_t item) {
            return static_cast<int>(item == (b & 0xffff)) | static_cast<int>(item == (b >> 16));
        };
        return 0.5F * static_cast<float>(2 - contains(a & 0xffff) - contains(a >> 16));
    } else {
        const float term = std::min(1.0F, scale * std::abs(static_cast<float>(a - b)));
        return metric == Metric::squared ? term * term : term;
    }
}

// Calls kernel(constant) for the widest instruction set; constant() is `metric` at compile time.
template <class Kernel>
void dispatch_metric(Metric metric, const Kernel& kernel) {
    dispatch([&](auto /*isa*/) {
        if (metric == Metric::absolute) kernel(std::integral_constant<Metric, Metric::absolute>{});
        if (metric == Metric::squared) kernel(std::integral_constant<Metric, Metric::squared>{});
        if (metric == Metric::adjacency)
            kernel(std::integral_constant<Metric, Metric::adjacency>{});
    });
}

// Adds the distance from each of the `query_count` rows of `queries` to each solution of `columns`
// to distances[query * row_count + row]. Consecutive queries that differ in few attributes cost
// only those attributes.
inline void add_distances(const AttributeColumns& columns, const float* weights,
                          const std::int32_t* queries, std::size_t query_count, float* distances) {
    const std::size_t width = columns.attribute_count;
    const std::size_t row_count = columns.row_count;
    std::vector<float> base_distances(row_count);
    std::vector<std::size_t> changed(width);
    dispatch_metric(columns.metric, [&](auto metric) {
        const auto add_terms = [&](std::size_t j, std::int32_t value, float weight, float* sums) {
            const std::int32_t* column = columns.get_column(j);
            const float scale = columns.scales[j];
#pragma omp simd
            for (std::size_t i = 0; i < row_count; ++i)
                sums[i] += weight * compute_term<metric()>(value, column[i], scale);
        };
        const std::int32_t* base = queries;
        for (std::size_t query = 0; query < query_count; ++query) {
            const std::int32_t* values = queries + query * width;
            std::size_t changed_count = 0;
            for (std::size_t j = 0; j < width; ++j) {
                changed[changed_count] = j;
                changed_count += static_cast<std::size_t>(values[j] != base[j]);
            }
            if (query == 0 || 4 * changed_count > width) {
                base = values;
                changed_count = 0;
                std::fill(base_distances.begin(), base_distances.end(), 0.0F);
                for (std::size_t j = 0; j < width; ++j)
                    add_terms(j, values[j], weights[j], base_distances.data());
            }
            float* sums = distances + query * row_count;
            for (std::size_t i = 0; i < row_count; ++i) sums[i] += base_distances[i];
            for (std::size_t k = 0; k < changed_count; ++k) {
                const std::size_t j = changed[k];
                add_terms(j, base[j], -weights[j], sums);
                add_terms(j, values[j], weights[j], sums);
            }
        }
    });
}

// For each attribute, the sum over all pairs of rows of the pair's term times its entry in the
// symmetric matrix `pair_weights`. It is the gradient of that weighted sum of distances.
inline std::vector<double> sum_pair_terms(const AttributeColumns& columns,
                                          const float* pair_weights) {
    const std::size_t row_count = columns.row_count;
    std::vector<double> totals(columns.attribute_count);
    std::vector<float> row_sums(row_count);
    dispatch_metric(columns.metric, [&](auto metric) {
        for (std::size_t j = 0; j < totals.size(); ++j) {
            const std::int32_t* column = columns.get_column(j);
            const float scale = columns.scales[j];
            std::fill(row_sums.begin(), row_sums.end(), 0.0F);
            float* sums = row_sums.data();
            for (std::size_t a = 1; a < row_count; ++a) {
                const float* weights = pair_weights + a * row_count;
                const std::int32_t value = column[a];
#pragma omp simd
                for (std::size_t b = 0; b < a; ++b)
                    sums[b] += weights[b] * compute_term<metric()>(value, column[b], scale);
            }
            totals[j] = 2 * std::accumulate(row_sums.begin(), row_sums.end(), 0.0);
        }
    });
    return totals;
}

}  // namespace ela::detail::surrogate
