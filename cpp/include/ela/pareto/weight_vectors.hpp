// Weight vectors distributed evenly over the unit simplex, for any number of vectors and
// objectives.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/random.hpp"

namespace ela::detail {

// `count` points of the coarsest simplex lattice in m dimensions that has at least `count` points.
// If it has more, they are selected by farthest-point sampling, starting with the simplex's
// vertices. For m = 2 the vectors are evenly spaced, and the first weight increases.
class WeightLattice {
public:
    WeightLattice(std::size_t count, std::size_t m, const Context& context = {})
        : count_(count), m_(m) {
        fill_lattice();
        select_subset(context);
    }

    // Component j of weight vector i.
    [[nodiscard]] double get_weight(std::size_t i, std::size_t j) const {
        return static_cast<double>(lattice_[i * m_ + j]) / division_count_;
    }

    // Between vectors `a` and `b`, in lattice units.
    [[nodiscard]] std::int32_t compute_squared_distance(std::size_t a, std::size_t b) const {
        std::int32_t sum = 0;
        for (std::size_t j = 0; j < m_; ++j) {
            const std::int32_t difference = lattice_[a * m_ + j] - lattice_[b * m_ + j];
            sum += difference * difference;
        }
        return sum;
    }

private:
    // Enumerates the integer vectors that sum to `division_count_`, in lexicographic order.
    void fill_lattice() {
        if (m_ == 1) return lattice_.assign(count_, 1);
        for (std::size_t size = m_; size < count_;) {
            ++division_count_;
            size = size * (m_ - 1 + division_count_) / division_count_;
        }
        std::vector<std::int32_t> point(m_);
        point.back() = division_count_;
        for (;;) {
            lattice_.insert(lattice_.end(), point.begin(), point.end());
            std::size_t j = m_ - 1;
            while (point[j] == 0) --j;
            if (j == 0) return;
            const std::int32_t remainder = point[j] - 1;
            point[j] = 0;
            ++point[j - 1];
            point.back() = remainder;
        }
    }

    void select_subset(const Context& context) {
        const std::size_t size = lattice_.size() / m_;
        if (size == count_) return;
        // Shuffled, so that ties do not concentrate the omitted points on one side of the simplex.
        std::vector<std::uint32_t> order(size);
        std::iota(order.begin(), order.end(), 0U);
        Rng(0).shuffle(order.data(), size);
        // The squared distance to the nearest selected point. Vertices start highest, to be
        // selected first.
        std::vector<std::int32_t> min_distances(size);
        for (std::size_t i = 0; i < size; ++i) {
            const auto point = lattice_.begin() + static_cast<std::ptrdiff_t>(order[i] * m_);
            const bool is_vertex =
                std::count(point, point + static_cast<std::ptrdiff_t>(m_), division_count_) > 0;
            min_distances[i] = is_vertex ? INT32_MAX : INT32_MAX - 1;
        }
        std::vector<std::uint32_t> selected;
        while (selected.size() < count_) {
            context.check_interrupt();
            const auto farthest = std::max_element(min_distances.begin(), min_distances.end());
            selected.push_back(order[static_cast<std::size_t>(farthest - min_distances.begin())]);
            *farthest = 0;
            // Skips points at the minimum possible distance, 2, and vertices that are not yet
            // selected.
            for (std::size_t i = 0; i < size; ++i) {
                if (min_distances[i] > 2 && min_distances[i] < INT32_MAX)
                    min_distances[i] = std::min(
                        min_distances[i], compute_squared_distance(order[i], selected.back()));
            }
        }
        std::sort(selected.begin(), selected.end());
        for (std::size_t i = 0; i < count_ * m_; ++i)
            lattice_[i] = lattice_[selected[i / m_] * m_ + i % m_];
    }

    std::size_t count_;
    std::size_t m_;
    std::int32_t division_count_ = 1;
    std::vector<std::int32_t> lattice_;  // row-major; weight = value / division_count_
};

}  // namespace ela::detail
