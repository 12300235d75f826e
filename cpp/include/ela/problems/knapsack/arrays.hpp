// The arrays of a knapsack instance, and the values that both file formats read into them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "ela/io/text_reader.hpp"
#include "ela/problems/instance_data.hpp"
#include "ela/problems/read_term.hpp"

namespace ela::detail {

// Returns the arrays of m knapsacks and n items, filled with zeros.
inline InstanceData allocate_knapsack_data(std::size_t m, std::size_t n) {
    InstanceData data;
    data.add_array("profits", Tensor::make_zeros({m, n}));
    data.add_array("weights", Tensor::make_zeros({m, n}));
    data.add_array("capacities", Tensor::make_zeros({m}));
    return data;
}

// Whether `data` has the optional array `front` (rows, m): the points of the Pareto front.
inline bool has_known_front(const InstanceData& data) { return data.arrays.count("front") > 0; }

// Only the mobkp format can store a front, and it has a single constraint. The other arrays of
// `data` must be valid.
inline void validate_known_front(const InstanceData& data) {
    const std::vector<double>& weights = data["weights"].values;
    const std::vector<double>& capacities = data["capacities"].values;
    validate_array(data["front"], "front", "(rows, m)",
                   {data["front"].get_extent(0), capacities.size()});
    const auto n = static_cast<std::ptrdiff_t>(data["weights"].get_extent(1));
    if (!std::equal(weights.begin() + n, weights.end(), weights.begin()) ||
        !std::equal(capacities.begin() + 1, capacities.end(), capacities.begin()))
        throw_input_error("with a front, all knapsacks must have the same weights and capacity");
}

// Returns `value`, the number last read from `text`, unless it is negative.
inline double require_non_negative(const TextReader& text, const char* description, double value) {
    if (value < 0)
        text.throw_at_token("expected ", description, " of at least 0, found '", value, "'");
    return value;
}

inline double read_weight(TextReader& text) {
    return require_non_negative(text, "a weight", read_term(text, "a weight"));
}

// A capacity is not a term of a sum, so a very large one may be rounded.
inline double read_capacity(TextReader& text) {
    return require_non_negative(text, "a capacity", text.read_real("a capacity"));
}

}  // namespace ela::detail
