// An instance as named arrays and parameters, with their size limits. File readers, generators and
// users produce it; file writers and models consume it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ela/core/error.hpp"
#include "ela/problems/problem.hpp"

namespace ela {

using ParameterValue = std::variant<std::int64_t, double, std::string>;

// Named values, in insertion order. The getters throw InputError if the name is missing or its
// value has another type.
struct Parameters {
    std::vector<std::pair<std::string, ParameterValue>> items;

    // Returns the first value with this name, or null.
    [[nodiscard]] const ParameterValue* find(std::string_view name) const {
        for (const auto& item : items) {
            if (item.first == name) return &item.second;
        }
        return nullptr;
    }

    void add(std::string name, ParameterValue value) {
        items.emplace_back(std::move(name), std::move(value));
    }

    // Returns a non-negative integer.
    [[nodiscard]] std::size_t get_size(const char* name) const {
        const auto value = get_value<std::int64_t>(name);
        if (value < 0) detail::throw_input_error(name, " must be at least 0, got ", value);
        return static_cast<std::size_t>(value);
    }
    [[nodiscard]] double get_real(const char* name) const { return get_value<double>(name); }
    [[nodiscard]] std::string get_string(const char* name) const {
        return get_value<std::string>(name);
    }

private:
    template <class Type>
    [[nodiscard]] Type get_value(const char* name) const {
        const Type* value = std::get_if<Type>(find(name));
        if (value == nullptr) detail::throw_input_error(name, " is missing or of the wrong type");
        return *value;
    }
};

// A row-major array of any number of axes.
struct Tensor {
    std::vector<std::size_t> shape;
    std::vector<double> values;

    static Tensor make_zeros(std::vector<std::size_t> shape) {
        std::size_t size = 1;
        for (const std::size_t extent : shape) size *= extent;
        return {std::move(shape), std::vector<double>(size)};
    }

    // Returns shape[axis], or 0 if the array has no such axis.
    [[nodiscard]] std::size_t get_extent(std::size_t axis) const {
        return axis < shape.size() ? shape[axis] : 0;
    }
};

struct InstanceData {
    Parameters parameters;  // of its generator, where known; without n and m
    std::map<std::string, Tensor> arrays;

    // Returns the array `name`; throws InputError if it is missing.
    [[nodiscard]] const Tensor& operator[](const std::string& name) const {
        const auto entry = arrays.find(name);
        if (entry == arrays.end()) detail::throw_input_error("the array '", name, "' is missing");
        return entry->second;
    }

    Tensor& add_array(const std::string& name, Tensor array) {
        return arrays[name] = std::move(array);
    }
};

namespace detail {

// The maximum number of values in an instance's matrices or ρmnk tables.
inline constexpr std::size_t max_array_values = std::size_t{1} << 28;
// The exclusive upper limit of a value's magnitude.
inline constexpr double max_magnitude = 1e100;

// The values with lower < value < upper. Either end may be infinite.
struct OpenInterval {
    double lower;
    double upper;
};

// Formats an index into `array.values` as subscripts, such as "[2][0]".
inline std::string format_subscripts(const Tensor& array, std::size_t index) {
    std::string text;
    for (std::size_t axis = array.shape.size(); axis-- > 0; index /= array.shape[axis])
        text.insert(0, concat_to_string('[', index % array.shape[axis], ']'));
    return text;
}

// Throws unless `array` has `expected_shape` and all its magnitudes are below `max_magnitude`. The
// message uses `name` and `shape_description`, such as "(m, n, n)".
inline void validate_array(const Tensor& array, const char* name, const char* shape_description,
                           std::initializer_list<std::size_t> expected_shape) {
    if (!std::equal(array.shape.begin(), array.shape.end(), expected_shape.begin(),
                    expected_shape.end())) {
        std::string actual_shape;
        for (const std::size_t extent : array.shape)
            actual_shape += concat_to_string(actual_shape.empty() ? "" : ", ", extent);
        throw_input_error(name, " must have the shape ", shape_description, ", got (", actual_shape,
                          ")");
    }
    for (std::size_t i = 0; i < array.values.size(); ++i) {
        if (!(std::abs(array.values[i]) < max_magnitude)) {
            throw_input_error(name, format_subscripts(array, i),
                              " must be finite and below 1e100, got ", array.values[i]);
        }
    }
}

// Throws unless the numbers of variables, n, and of objectives, m, are within their limits.
inline void validate_sizes(std::size_t n, std::size_t m, std::size_t min_n = 1) {
    require_range("m", m, std::size_t{1}, max_objectives);
    require_range("n", n, min_n, max_variables);
}

// Throws if `matrix_count` matrices of n by n exceed `max_array_values`. Call it before allocating.
inline void validate_matrix_size(std::size_t matrix_count, std::size_t n) {
    if (static_cast<double>(matrix_count) * static_cast<double>(n) * static_cast<double>(n) >
        max_array_values) {
        throw_input_error("the matrices would hold ", matrix_count, " * ", n,
                          "^2 values; the limit is 2^28");
    }
}

inline bool is_symmetric_matrix(const double* matrix, std::size_t n) {
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (matrix[i * n + j] != matrix[j * n + i]) return false;
        }
    }
    return true;
}

}  // namespace detail
}  // namespace ela
