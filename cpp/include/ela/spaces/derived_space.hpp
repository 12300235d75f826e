// The base class of a space that has the genes of another one, and its own neighbourhood.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>

#include "ela/spaces/space.hpp"

namespace ela::detail {

// It is not regular, so a subclass overrides list_moves.
class DerivedSpace : public Space {
public:
    explicit DerivedSpace(std::shared_ptr<const Space> base) : base_(std::move(base)) {}

    [[nodiscard]] std::size_t n() const final { return base_->n(); }
    [[nodiscard]] std::size_t solution_bytes() const final { return base_->solution_bytes(); }
    [[nodiscard]] const Space& get_base_space() const final { return *base_; }
    [[nodiscard]] bool is_regular() const final { return false; }

    void unpack(const std::byte* genes, Value* values) const final { base_->unpack(genes, values); }
    void pack(const std::int64_t* values, std::byte* genes) const final {
        base_->pack(values, genes);
    }

    [[nodiscard]] Move get_move(std::size_t /*index*/) const final {
        throw std::logic_error("get_move needs a regular space");
    }
    void compute_neighbour_indices(const std::uint32_t* /*indices*/, std::size_t /*count*/,
                                   Move /*move*/, std::uint32_t* /*neighbours*/) const final {
        throw std::logic_error("compute_neighbour_indices needs a regular space");
    }

protected:
    std::shared_ptr<const Space> base_;
};

}  // namespace ela::detail
