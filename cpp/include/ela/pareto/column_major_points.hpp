// Points stored with one contiguous column per objective, and the SIMD operations on them that the
// Pareto kernels share: iteration, comparison, bounding boxes and k-d partitioning.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/simd/dispatch.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/dominance.hpp"

namespace ela::detail {

// A column-major matrix; `matrix[j]` points to column j. Each column is padded, so that one SIMD
// vector may be read or written after the last row.
template <class Scalar>
class ColumnMatrix {
public:
    static constexpr std::size_t padding = cache_line_bytes / sizeof(Scalar);

    // Sets the shape; `width` is the number of columns. Does not preserve the values.
    void reshape(std::size_t row_count, std::size_t width) {
        width_ = width;
        // A stride of an odd number of cache lines maps the columns to different cache sets.
        stride_ = round_up(row_count, 2 * padding) + padding;
        ensure_capacity(values_, stride_ * width);
    }

    // Ensures capacity for `row_count` rows, and preserves the first `retained_count`.
    void reserve_rows(std::size_t row_count, std::size_t retained_count) {
        if (row_count + padding <= stride_) return;
        ColumnMatrix larger;
        larger.reshape(2 * row_count, width_);
        for (std::size_t j = 0; j < width_; ++j) std::copy_n((*this)[j], retained_count, larger[j]);
        *this = std::move(larger);
    }

    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] std::size_t stride() const { return stride_; }
    Scalar* operator[](std::size_t j) { return values_.data() + j * stride_; }
    const Scalar* operator[](std::size_t j) const { return values_.data() + j * stride_; }

private:
    Buffer<Scalar> values_;
    std::size_t width_ = 0;
    std::size_t stride_ = 0;
};

// A size threshold that is proportional to the width of a SIMD vector, from that of the baseline.
inline std::size_t scale_by_vector_width(std::size_t baseline_count) {
    return baseline_count << static_cast<unsigned>(get_instruction_set());
}

// The half-open range of row indices [first, last).
struct RowRange {
    std::size_t first;
    std::size_t last;
    [[nodiscard]] std::size_t size() const { return last - first; }
};

// Calls step(first_row, count) for each group of `Width` rows. For the last group, which may be
// partial, `count` is a size_t; for all others it is the compile-time constant `Width`.
template <std::size_t Width, class Step>
ELA_INLINE inline void for_each_vector(RowRange rows, const Step& step) {
    std::size_t i = rows.first;
    for (; i + Width < rows.last; i += Width) step(i, std::integral_constant<std::size_t, Width>{});
    step(i, rows.last - i);
}

// Loads the `count` values of one `for_each_vector` step and takes the other lanes from `fill`.
// Reads no row after the range, since another thread may be writing it.
template <class Vector, class Scalar, class Count>
ELA_INLINE inline Vector load_rows(const Scalar* source, Count count, const Vector& fill) {
    if constexpr (std::is_integral_v<Count>) {
        return load_prefix(source, count, fill);
    } else {
        return Vector::load(source);
    }
}

// Compares one SIMD vector of rows with `point`. Returns the lane mask of the rows that weakly
// dominate it if `Dominating`, else of those that it weakly dominates. Objective j of the rows
// starts at `columns + j * stride`.
template <class Vector, bool Dominating, class Scalar, class Width>
ELA_INLINE inline auto compare_with_point(const Scalar* columns, std::size_t stride,
                                          const Scalar* point, Width m) {
    auto mask = Vector::full_mask;
    for (std::size_t j = 0; j < m; ++j) {
        const Vector values = Vector::load(columns + j * stride);
        mask = Dominating ? compare_greater_equal(values, Vector::broadcast(point[j]), mask)
                          : compare_greater_equal(Vector::broadcast(point[j]), values, mask);
    }
    return mask;
}

// Reshapes `columns` to `width` columns and copies `points` into the first m.
inline void transpose_points(Points points, ColumnMatrix<double>& columns, std::size_t width) {
    columns.reshape(points.count, width);
    dispatch_width(points.m,
                   [=, out = columns[0], stride = columns.stride()](auto /*isa*/, auto m) {
#ifndef __clang__
#pragma GCC ivdep
#endif
                       for (std::size_t i = 0; i < points.count; ++i) {
                           for (std::size_t j = 0; j < m; ++j)
                               out[j * stride + i] = points.data[i * m + j];
                       }
                   });
}

// Copies `points` to `out` in row-major order, negating column j if bit j of `column_mask` is set.
inline void negate_columns(Points points, std::uint64_t column_mask, double* out) {
    dispatch_width(points.m, [=](auto /*isa*/, auto m) {
        std::array<double, objective_capacity<decltype(m)>> signs;
        for (std::size_t j = 0; j < m; ++j) signs[j] = (column_mask >> j & 1) != 0 ? -1 : 1;
        for (std::size_t row = 0; row < points.count; ++row) {
            for (std::size_t j = 0; j < m; ++j)
                out[row * m + j] = points.data[row * m + j] * signs[j];
        }
    });
}

// Writes the minimum and maximum of each of the first m columns to `low` and `high`.
// `rows` must not be empty.
template <class Scalar>
void compute_bounds(const ColumnMatrix<Scalar>& columns, RowRange rows, std::size_t m, Scalar* low,
                    Scalar* high) {
    dispatch([&columns, rows, m, low, high](auto isa) {
        using Vector = SimdVector<Scalar, decltype(isa)>;
        for (std::size_t j = 0; j < m; ++j) {
            const Scalar* column = columns[j];
            Vector lows = Vector::broadcast(column[rows.first]);
            Vector highs = lows;
            for_each_vector<Vector::width>(rows, [&](std::size_t i, auto count) ELA_INLINE {
                const Vector values = load_rows(column + i, count, lows);
                lows = elementwise_min(lows, values);
                highs = elementwise_max(highs, values);
            });
            low[j] = reduce_min(lows);
            high[j] = reduce_max(highs);
        }
    });
}

// Partitions a range of rows by the value in one column, as in a k-d tree. A reusable workspace.
template <class Scalar>
class RowPartitioner {
public:
    // Moves the rows whose value in column j is at least `pivot` to the front, and returns the
    // index of the first other row. If either part would have under a sixth of the rows, a sample
    // median replaces `pivot`. Equal values stay in one part. Requires `column_min` < `pivot` <=
    // the column's maximum, both taken over `rows`.
    std::size_t operator()(ColumnMatrix<Scalar>& columns, RowRange rows, std::size_t j,
                           Scalar column_min, Scalar pivot) {
        std::size_t upper_count = mark_upper_rows(columns[j], rows, pivot);
        if (std::min(upper_count, rows.size() - upper_count) < rows.size() / 6) {
            const Scalar median = sample_median(columns[j], rows);
            if (median > column_min) upper_count = mark_upper_rows(columns[j], rows, median);
        }
        move_marked_rows(
            columns, rows,
            ensure_capacity(scratch_, rows.size() - upper_count + ColumnMatrix<Scalar>::padding));
        return rows.first + upper_count;
    }

private:
    static Scalar sample_median(const Scalar* column, RowRange rows) {
        std::array<Scalar, 9> sample;
        for (std::size_t i = 0; i < sample.size(); ++i)
            sample[i] = column[rows.first + (2 * i + 1) * rows.size() / (2 * sample.size())];
        std::sort(sample.begin(), sample.end());
        return sample[sample.size() / 2];
    }

    // Stores in `masks_` which rows have a value of at least `pivot`, and returns their number.
    std::size_t mark_upper_rows(const Scalar* column, RowRange rows, Scalar pivot) {
        return dispatch([this, column, rows, pivot](auto isa) {
            using Vector = SimdVector<Scalar, decltype(isa)>;
            std::uint16_t* mask = ensure_capacity(masks_, rows.size() / Vector::width + 1);
            const Vector pivots = Vector::broadcast(pivot);
            std::size_t marked_count = 0;
            for_each_vector<Vector::width>(rows, [&](std::size_t i, auto count) ELA_INLINE {
                *mask = compare_greater_equal(load_rows(column + i, count, pivots), pivots,
                                              Vector::make_prefix_mask(count));
                marked_count += count_bits(*mask++);
            });
            return marked_count;
        });
    }

    // A stable partition of every column: marked rows are compacted in place, and the others are
    // collected in `scratch` and then appended.
    void move_marked_rows(ColumnMatrix<Scalar>& columns, RowRange rows, Scalar* scratch) const {
        dispatch([&columns, rows, scratch, masks = masks_.data()](auto isa) {
            using Vector = SimdVector<Scalar, decltype(isa)>;
            for (std::size_t j = 0; j < columns.width(); ++j) {
                Scalar* const column = columns[j];
                const std::uint16_t* mask = masks;
                Scalar* upper = column + rows.first;
                Scalar* lower = scratch;
                for_each_vector<Vector::width>(rows, [&](std::size_t i, auto count) ELA_INLINE {
                    const Vector values = load_rows(column + i, count, Vector{});
                    const std::uint32_t marked = *mask++;
                    lower +=
                        compress_store(lower, values, marked ^ Vector::make_prefix_mask(count));
                    if constexpr (std::is_integral_v<decltype(count)>) {
                        std::array<Scalar, Vector::width> packed{};
                        compress_store(packed.data(), values, marked);
                        store_prefix(upper, Vector::load(packed.data()), count_bits(marked));
                        upper += count_bits(marked);
                    } else {
                        upper += compress_store(upper, values, marked);
                    }
                });
                const Scalar* source = scratch;
                for (; source + Vector::width < lower;
                     source += Vector::width, upper += Vector::width)
                    Vector::load(source).store(upper);
                store_prefix(upper, Vector::load(source), static_cast<std::size_t>(lower - source));
            }
        });
    }

    Buffer<std::uint16_t> masks_;  // one lane mask per SIMD vector of rows
    Buffer<Scalar> scratch_;
};

}  // namespace ela::detail
