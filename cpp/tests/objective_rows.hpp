// Rows of objective values, and of their indices, for reference implementations.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "point_generators.hpp"

namespace objective_rows {

using Row = std::vector<double>;
using Rows = std::vector<Row>;
using Indices = std::vector<std::uint32_t>;

// Each value is one of `level_count` levels, so a small count gives ties. A fifth of the rows are
// copies of earlier rows.
inline Rows generate_rows(std::size_t count, std::size_t m, std::size_t level_count,
                          ela::Rng& rng) {
    Rows rows(count, Row(m));
    for (std::size_t i = 0; i < count; ++i) {
        for (double& value : rows[i])
            value = static_cast<double>(rng.draw_below(level_count)) / 7 - 1;
        if (i > 0 && rng.draw_bernoulli(0.2)) rows[i] = rows[rng.draw_below(i)];
    }
    return rows;
}

inline Row flatten_rows(const Rows& rows) {
    Row values;
    for (const Row& row : rows) values.insert(values.end(), row.begin(), row.end());
    return values;
}

// Returns equally many rows, most of them duplicates, as in a converged population.
inline Rows repeat_rows(const Rows& rows, ela::Rng& rng) {
    const std::size_t m = rows[0].size();
    const Row values = point_generators::repeat_rows(flatten_rows(rows), rows.size(), m, rng);
    Rows repeated;
    for (std::size_t i = 0; i < rows.size(); ++i)
        repeated.emplace_back(values.data() + i * m, values.data() + (i + 1) * m);
    return repeated;
}

inline Indices list_indices(std::size_t count) {
    Indices indices(count);
    std::iota(indices.begin(), indices.end(), 0U);
    return indices;
}

inline bool dominates(const Row& a, const Row& b) {
    return a != b && std::equal(a.begin(), a.end(), b.begin(), std::greater_equal<>());
}

}  // namespace objective_rows
