// A bounded set of donor solutions with a linkage tree that is rebuilt lazily.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ela/algorithms/linkage/linkage_tree.hpp"

namespace ela::detail::linkage {

class Population {
public:
    struct Member {
        std::uint64_t hash = 0;
        double violation = 0;
        std::vector<std::byte> genes;
        std::vector<double> objectives;
    };

    [[nodiscard]] std::size_t size() const { return members_.size(); }
    const Member& operator[](std::size_t i) const { return members_[i]; }

    // Ignores a duplicate. In a full population, `member` replaces the oldest one.
    void insert_member(Member member) {
        const auto is_duplicate = [&](const Member& other) { return other.hash == member.hash; };
        if (std::any_of(members_.begin(), members_.end(), is_duplicate)) return;
        if (size() < capacity) members_.emplace_back();
        members_[insertion_count_++ % capacity] = std::move(member);
    }

    // Returns the tree, after rebuilding it if over an eighth of the members are newer. Requires
    // two members.
    const LinkageTree& update_tree(TreeBuilder& builder) {
        if (8 * (insertion_count_ - insertion_count_at_build_) > size()) {
            std::vector<const std::byte*> sample(size());
            for (std::size_t i = 0; i < size(); ++i) sample[i] = members_[i].genes.data();
            builder.build_tree(sample, tree_);
            insertion_count_at_build_ = insertion_count_;
        }
        return tree_;
    }

private:
    static constexpr std::size_t capacity = TreeBuilder::max_sample_size;

    std::vector<Member> members_;
    LinkageTree tree_;
    std::uint64_t insertion_count_ = 0;
    std::uint64_t insertion_count_at_build_ = 0;
};

}  // namespace ela::detail::linkage
