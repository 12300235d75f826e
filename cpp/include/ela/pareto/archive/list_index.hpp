// The dominance index of an archive of up to 64 members, where a tree would be slower. A candidate
// is compared with all members by branch-free SIMD code.
//
// A slot is the index that identifies a member of the archive until it is evicted.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/pareto/column_major_points.hpp"

namespace ela::detail {

// Every archive index has these two functions:
//   find_dominator(candidate) returns the slot of a member equal to the candidate, or one of the
//     two constants below.
//   insert_nondominated(candidate, evicted, assign_slot) follows a result of `no_dominator`. It
//     removes the members that the candidate dominates, appends their slots to `evicted`, and then
//     stores the candidate under the slot that `assign_slot()` returns.
inline constexpr std::uint32_t dominated = UINT32_MAX;
inline constexpr std::uint32_t no_dominator = UINT32_MAX - 1;

class ListIndex {
public:
    static constexpr std::size_t capacity = 64;

    explicit ListIndex(std::size_t m) : m_(m), columns_(m * capacity, 0) {}

    void clear() { size_ = 0; }

    [[nodiscard]] std::uint32_t find_dominator(const double* candidate) const {
        return dispatch_width<3>(m_, [this, candidate](auto isa, auto m) ELA_INLINE {
            const std::uint64_t dominating_mask =
                compare_members<SimdVector<double, decltype(isa)>, true>(candidate, m);
            if (dominating_mask == 0) return no_dominator;
            const auto index = find_lowest_bit(dominating_mask);
            bool equal = true;
            for (std::size_t j = 0; j < m; ++j)
                equal &= columns_[j * capacity + index] == candidate[j];
            return equal ? slots_[index] : dominated;
        });
    }

    template <class SlotAssigner>
    void insert_nondominated(const double* candidate, std::vector<std::uint32_t>& evicted,
                             const SlotAssigner& assign_slot) {
        std::uint64_t dominated_mask = dispatch([this, candidate](auto isa) {
            return compare_members<SimdVector<double, decltype(isa)>, false>(candidate, m_);
        });
        while (dominated_mask != 0) {
            const auto index = find_highest_bit(dominated_mask);
            dominated_mask ^= std::uint64_t{1} << index;
            evicted.push_back(slots_[index]);
            slots_[index] = slots_[--size_];
            for (std::size_t j = 0; j < m_; ++j)
                columns_[j * capacity + index] = columns_[j * capacity + size_];
        }
        for (std::size_t j = 0; j < m_; ++j) columns_[j * capacity + size_] = candidate[j];
        slots_[size_++] = assign_slot();
    }

private:
    // A mask of the members that weakly dominate `candidate` if `Dominating`, else of those that it
    // weakly dominates.
    template <class Vector, bool Dominating, class Width>
    ELA_INLINE std::uint64_t compare_members(const double* candidate, Width m) const {
        std::uint64_t mask = 0;
        for (std::size_t i = 0; i < size_; i += Vector::width)
            mask |= std::uint64_t{compare_with_point<Vector, Dominating>(&columns_[i], capacity,
                                                                         candidate, m)}
                    << i;
        return size_ == 0 ? 0 : mask & UINT64_MAX >> (capacity - size_);
    }

    std::size_t m_;
    std::size_t size_ = 0;
    Buffer<double> columns_;  // objective j of member i is at `j * capacity + i`
    std::array<std::uint32_t, capacity> slots_{};
};

}  // namespace ela::detail
