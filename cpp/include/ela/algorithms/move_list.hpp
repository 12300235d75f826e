// The moves of one solution, by index, in a space that may or may not be regular.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <cstddef>
#include <vector>

#include "ela/spaces/space.hpp"

namespace ela::detail {

// The moves of a regular space are computed on demand, since there may be billions.
class MoveList {
public:
    explicit MoveList(const Space& space)
        : space_(space),
          is_regular_(space.is_regular()),
          size_(is_regular_ ? space.neighbourhood_size() : 0) {}

    // Lists the moves of `genes`. They may be applied only to that solution, or to a copy of it.
    void load_moves(const std::byte* genes) {
        if (is_regular_) return;
        space_.list_moves(genes, moves_);
        size_ = moves_.size();
    }

    [[nodiscard]] bool is_regular() const { return is_regular_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    Move operator[](std::size_t index) const {
        return is_regular_ ? space_.get_move(index) : moves_[index];
    }

private:
    const Space& space_;
    bool is_regular_;
    std::size_t size_;
    std::vector<Move> moves_;
};

}  // namespace ela::detail
