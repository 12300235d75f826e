// The fronts of one strip during its sweep (see strip_ranking.hpp). A point's objectives are x, y
// and, if it has three, z. Points are inserted in descending lexicographic order and without
// duplicates, so a front dominates a point if it has a member that is at least as good in y and z.
//
// Both classes have the same members:
//
//     m                        the number of objectives
//     get_z(point)             the point's z; a constant with two objectives
//     reset(strip)             removes all members, before the sweep of these points
//     insert_point(point)      returns the point's rank, and adds it to that front
//     insert_outer(z, rank)    adds a point whose y is above the strip
//     get_work()               a count of the slow steps since `reset`
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/points.hpp"
#include "ela/core/radix_sort.hpp"
#include "ela/features/enumerated_landscape/quantiser.hpp"
#include "ela/pareto/bounded_points.hpp"

namespace ela::detail {

// A front is represented by its greatest y, which decreases with the rank.
class StripFronts2d {
public:
    static constexpr std::size_t m = 2;
    static double get_z(const double* /*point*/) { return 0; }

    void reset(Points /*strip*/) {
        max_y_.clear();
        outer_count_ = 0;
    }

    std::size_t insert_point(const double* point) {
        const std::uint64_t y = to_ordered_bits(point[1]);
        const std::uint64_t* inner = max_y_.data() + outer_count_;
        const std::size_t rank =
            outer_count_ + find_partition_point(max_y_.size() - outer_count_,
                                                [&](std::size_t i) { return inner[i] >= y; });
        if (rank == max_y_.size()) max_y_.emplace_back();
        max_y_[rank] = y;
        return rank;
    }

    // Each rank is inserted once, in ascending order.
    void insert_outer(double /*z*/, std::size_t rank) {
        outer_count_ = rank + 1;
        if (rank == max_y_.size()) max_y_.emplace_back();
    }

    [[nodiscard]] static std::size_t get_work() { return 0; }

private:
    std::vector<std::uint64_t> max_y_;  // by rank, as ordered bits; valid from outer_count_ on
    std::size_t outer_count_ = 0;       // the fronts that have a member above the strip
};

// A point's y is quantised to a `bucket`, and its z to a `level`. The last bucket is that of the
// points above the strip. For each front and bucket, a table holds the greatest level from that
// bucket upwards, which decides most tests. The others follow a linked list of the front's members
// in one bucket, and compare exact values.
class StripFronts3d {
public:
    static constexpr std::size_t m = 3;
    static double get_z(const double* point) { return point[2]; }

    void reset(Points strip) {
        const BoundedPoints bounds(strip);
        to_bucket_ = Quantiser(bounds.get_min(1), bounds.get_max(1), outer_bucket);
        to_level_ = Quantiser(bounds.get_min(2), bounds.get_max(2), INT16_MAX);
        ensure_capacity(members_, strip.count);
        member_count_ = work_ = front_count_ = 0;
        max_levels_.clear();
        heads_.clear();
        outer_max_z_.clear();
        guesses_.fill(0);
        reserve_front(0);
    }

    std::size_t insert_point(const double* point) {
        const std::size_t bucket = std::min<std::size_t>(to_bucket_(point[1]), outer_bucket - 1);
        const auto level = static_cast<Level>(to_level_(point[2]));
        std::uint32_t& guess = guesses_[bucket / 4 * 256 + static_cast<std::size_t>(level) / 128];
        std::size_t rank = find_min_rank(bucket, level, guess);
        while (is_dominated(point, bucket, level, rank)) ++rank;
        guess = static_cast<std::uint32_t>(rank);

        reserve_front(rank);
        Link& head = heads_[rank * bucket_count + bucket];
        members_[member_count_] = {point[1], point[2], head};
        head = {static_cast<std::uint32_t>(member_count_++), std::max(head.max_level, level)};
        raise_levels(rank, bucket, level);
        return rank;
    }

    // For each rank, z must be ascending.
    void insert_outer(double z, std::size_t rank) {
        reserve_front(rank);
        outer_max_z_[rank] = z;
        raise_levels(rank, outer_bucket, static_cast<Level>(to_level_.quantise_clamped(z)));
    }

    [[nodiscard]] std::size_t get_work() const { return work_; }

private:
    using Level = std::int16_t;
    static constexpr Level no_level = -1;
    static constexpr std::size_t bucket_count = 32;  // so that a front's levels fill a cache line
    static constexpr std::size_t outer_bucket = bucket_count - 1;
    static constexpr std::size_t window_size = 8;  // fronts that are tested around a guess

    // The first member of a linked list, and the greatest level in that list.
    struct Link {
        std::uint32_t member;
        Level max_level;
    };
    struct Member {
        double y;
        double z;
        Link next;
    };

    // Extends the tables, so that the window around a guess of `rank` lies inside them.
    void reserve_front(std::size_t rank) {
        if (rank + window_size >= front_count_) resize_tables(rank + 2 * window_size);
    }

    [[gnu::noinline]] void resize_tables(std::size_t front_count) {
        work_ += (front_count - front_count_) * bucket_count;
        front_count_ = front_count;
        max_levels_.resize(front_count * bucket_count, no_level);
        heads_.resize(front_count * bucket_count, {0, no_level});
        outer_max_z_.resize(front_count, -infinity);
    }

    // The number of fronts that have a member in a higher bucket and on a higher level.
    [[nodiscard]] std::size_t find_min_rank(std::size_t bucket, Level level,
                                            std::size_t guess) const {
        const Level* column = &max_levels_[bucket + 1];
        const auto is_above = [&](std::size_t rank) { return column[rank * bucket_count] > level; };
        const std::size_t first = guess - std::min(guess, window_size / 2);
        std::size_t count = 0;
        for (std::size_t i = 0; i < window_size; ++i) count += is_above(first + i) ? 1 : 0;
        if (count > 0 && count < window_size) return first + count;
        return find_partition_point(front_count_, is_above);
    }

    bool is_dominated(const double* point, std::size_t bucket, Level level, std::size_t rank) {
        const Level* levels = &max_levels_[rank * bucket_count];
        if (levels[bucket] < level) return false;
        ++work_;
        if (outer_max_z_[rank] >= point[2]) return true;
        for (; bucket < outer_bucket && levels[bucket] >= level; ++bucket) {
            if (levels[bucket + 1] > level) return true;
            for (Link link = heads_[rank * bucket_count + bucket]; link.max_level >= level;) {
                ++work_;
                const Member& member = members_[link.member];
                if ((member.y >= point[1]) & (member.z >= point[2])) return true;
                link = member.next;
            }
        }
        return false;
    }

    // Raises the front's levels to at least `level`, in the buckets up to `bucket`.
    void raise_levels(std::size_t rank, std::size_t bucket, Level level) {
        Level* levels = &max_levels_[rank * bucket_count];
        const auto last = static_cast<Level>(bucket);
#pragma omp simd
        for (Level i = 0; i < Level{bucket_count}; ++i) {
            const Level raised = i <= last ? level : no_level;
            levels[i] = raised > levels[i] ? raised : levels[i];
        }
    }

    Quantiser to_bucket_;
    Quantiser to_level_;
    Buffer<Member> members_;
    std::size_t member_count_ = 0;
    std::size_t front_count_ = 0;  // in the next three tables, of which the last fronts are empty
    Buffer<Level> max_levels_;     // by rank, then by bucket
    std::vector<Link> heads_;      // by rank, then by bucket
    std::vector<double> outer_max_z_;  // by rank
    // The rank of the latest point in each group of 4 buckets and 128 levels.
    std::array<std::uint32_t, bucket_count / 4 * 256> guesses_{};
    std::size_t work_ = 0;
};

}  // namespace ela::detail
