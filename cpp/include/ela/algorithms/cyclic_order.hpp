// A random order of the indices 0 … size − 1 that needs no memory.
#pragma once

#include <cstddef>
#include <numeric>

#include "ela/core/random.hpp"

namespace ela::detail {

// From a random start, it repeatedly adds a random stride that is coprime to `size`.
class CyclicOrder {
public:
    CyclicOrder(std::size_t size, Rng& rng)
        : size_(size), index_(rng.draw_below(size)), stride_(1 + rng.draw_below(size)) {
        while (size > 0 && std::gcd(stride_, size) > 1) ++stride_;
    }

    // Any `size` consecutive calls return each index once.
    std::size_t advance_index() { return index_ = (index_ + stride_) % size_; }

private:
    std::size_t size_;
    std::size_t index_;
    std::size_t stride_;
};

}  // namespace ela::detail
