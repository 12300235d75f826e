// The model of a ρmnk-landscape with many small tables, whose speed is limited by memory traffic.
// It gives the same objectives as Rmnk, with a cache of a quarter of the size and packed tables.
//
// The cache holds each table's current row number in a byte. A bit flip changes only those of the
// tables that read the bit, its readers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/rmnk/inverted_index.hpp"
#include "ela/problems/rmnk/packed_tables.hpp"
#include "ela/problems/rmnk/tables.hpp"
#include "ela/problems/rmnk/transposed_evaluator.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

class CompactRmnk {
public:
    static bool is_supported(const RmnkTables& tables) {
        const auto has_all_links = [&](const auto& links) { return links.size() > tables.k(); };
        return tables.n() >= RmnkPackedTables::min_n && tables.k() < 8 &&
               has_padded_rows(tables.get_row_width()) &&
               std::all_of(tables.get_links().begin(), tables.get_links().end(), has_all_links);
    }

    explicit CompactRmnk(const RmnkTables& tables)
        : n_(tables.n()),
          m_(tables.m()),
          link_count_(tables.k() + 1),
          bounds_(tables.get_bounds()),
          tables_(tables),
          transposed_evaluator_(tables, tables_.get_row_shift()) {
        const RmnkInvertedIndex inverted_index(tables);
        for (std::size_t bit = 0; bit < n_; ++bit) {
            offsets_.push_back(static_cast<std::uint32_t>(readers_.size()));
            for (const TableReader& reader : inverted_index.get_readers(bit, 0, 1))
                readers_.push_back(reader.table << 8 | reader.mask >> get_row_shift(m_));
        }
        offsets_.push_back(static_cast<std::uint32_t>(readers_.size()));
        readers_.resize(readers_.size() + chunk_size);
    }

    [[nodiscard]] BitStrings space() const { return BitStrings(n_); }
    [[nodiscard]] std::vector<bool> maximise() const { return std::vector<bool>(m_, true); }
    [[nodiscard]] std::optional<Bounds> bounds() const { return bounds_; }
    [[nodiscard]] std::size_t cache_bytes() const {
        return round_up(n_, RmnkTransposedEvaluator::tile_size);
    }

    void evaluate(Bits x, std::byte* cache, double* objectives) const {
        std::memset(cache, 0, cache_bytes());
        evaluate_in_full(zeros_.data(), x, cache, objectives);
    }

    void update_cache(Bits /*x*/, Move move, std::byte* cache) const {
        flip_rows(&readers_[offsets_[move.first]], &readers_[offsets_[move.first + 1]], cache);
    }

    void move_changes(Bits /*x*/, const std::byte* cache, const Move* moves, std::size_t count,
                      double* changes) const {
        const auto write_changes = [=](auto isa, std::size_t m) ELA_INLINE {
            for (std::size_t i = 0; i < count; ++i) {
                RmnkPackedTables::Sum<decltype(isa)> sum{};
                add_row_changes(&readers_[offsets_[moves[i].first]],
                                &readers_[offsets_[moves[i].first + 1]], cache, sum);
                tables_.write_change(sum, changes + i * m, m);
            }
        };
        dispatch([&](auto isa) {
            // With a constant m, the compiler drops the second of two 16-byte registers.
            if (m_ == 2) return write_changes(Baseline{}, 2);
            write_changes(isa, m_);
        });
    }

    // `child_change` reads two rows for each of about k + 1 tables per flipped bit. A full
    // evaluation reads n rows, which is cheaper at a large Hamming distance.
    bool evaluate_distant(Bits parent, Bits child, std::byte* cache, double* objectives) const {
        const bool is_distant = 2 * count_flips(parent, child) * link_count_ > n_;
        if (is_distant) evaluate_in_full(parent.words(), child, cache, objectives);
        return is_distant;
    }

    [[gnu::noinline]] void child_change(Bits parent, Bits child, std::byte* cache,
                                        double* change) const {
        dispatch([=](auto isa) {
            RmnkPackedTables::Sum<decltype(isa)> sum{};
            visit_readers(isa, parent.words(), child,
                          [&](const Reader* first, const Reader* last)
                              ELA_INLINE { add_row_changes(first, last, cache, sum); });
            tables_.write_change(sum, change, m_);
        });
    }

    // Offspring that are distant from their parents are evaluated in full and together, if they
    // save more than the cost of transposing them.
    bool evaluate_brood(const Child* offspring, std::size_t count) const {
        std::array<std::size_t, max_batch_size> delta_costs;
        std::size_t saving = 0;
        for (std::size_t i = 0; i < count; ++i) {
            delta_costs[i] = reader_cost * link_count_ *
                             count_flips({offspring[i].parent, n_}, {offspring[i].record, n_});
            saving += std::max(delta_costs[i], n_) - n_;
        }
        const std::size_t max_delta_cost = saving > transposition_cost * n_ ? n_ : SIZE_MAX;
        const std::size_t cache_offset = round_up(n_, 64) / 8;
        std::array<const Child*, max_batch_size> distant_offspring;
        std::size_t distant_count = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const Child& child = offspring[i];
            if (delta_costs[i] > max_delta_cost) {
                distant_offspring[distant_count++] = &child;
                continue;
            }
            std::byte* cache = child.record + cache_offset;
            std::memcpy(cache, child.parent + cache_offset, cache_bytes());
            child_change({child.parent, n_}, {child.record, n_}, cache, child.objectives);
            for (std::size_t j = 0; j < m_; ++j) child.objectives[j] += child.parent_objectives[j];
        }
        if (distant_count > 0)
            transposed_evaluator_.evaluate(tables_, distant_offspring.data(), distant_count);
        return true;
    }

private:
    // Measured costs, in units of one row of a transposed evaluation: that of replacing a row after
    // a flip, and the part of a transposed evaluation, per table, that its solutions share.
    static constexpr std::size_t reader_cost = 8;
    static constexpr std::size_t transposition_cost = 20;

    // Packed: `reader = table << 8 | mask`. Flipping the bit changes the row number to row ^ mask.
    using Reader = std::uint32_t;
    static constexpr std::size_t chunk_size = 16;  // readers that are queued at once
    static constexpr std::size_t max_word_count = (max_variables + 63) / 64;
    static constexpr std::array<std::uint64_t, max_word_count> zeros_{};

    [[gnu::noinline]] static std::size_t count_flips(Bits parent, Bits child) {
        return dispatch([=](auto /*isa*/) {
            std::size_t count = 0;
            const std::size_t word_count = child.word_count();
#pragma GCC unroll 4
            for (std::size_t word = 0; word < word_count; ++word)
                count += count_bits(parent.words()[word] ^ child.words()[word]);
            return count;
        });
    }

    // The non-zero 32-bit words of the XOR of two bit strings, with room for one more vector.
    struct FlipMasks {
        std::array<std::uint32_t, 2 * max_word_count + 16> masks;
        std::array<std::uint32_t, 2 * max_word_count + 16> first_bits;
    };

    // Fills `flips`, and returns the number of its masks.
    template <class Isa>
    ELA_INLINE static std::size_t find_flip_masks(const std::uint64_t* parent, Bits x,
                                                  FlipMasks& flips) {
        using Vector = SimdVector<std::uint32_t, Isa>;
        const auto* parent_words = reinterpret_cast<const std::uint32_t*>(parent);
        const auto* words = reinterpret_cast<const std::uint32_t*>(x.words());
        const Vector zero = Vector::broadcast(0);
        Vector first_bits = zero;
        for (std::uint32_t i = 0; i < Vector::width; ++i) first_bits.raw[i] = 32 * i;
        std::size_t count = 0;
        for (std::size_t i = 0, end = 2 * x.word_count(); i < end; i += Vector::width) {
            const Vector masks = i + Vector::width <= end
                                     ? Vector::load(parent_words + i) ^ Vector::load(words + i)
                                     : load_prefix(parent_words + i, end - i, zero) ^
                                           load_prefix(words + i, end - i, zero);
            // Both comparisons are needed where the instruction set's are signed.
            const std::uint32_t is_nonzero =
                compare_greater_equal(zero, masks, compare_greater_equal(masks, zero)) ^
                Vector::full_mask;
            compress_store(&flips.masks[count], masks, is_nonzero);
            count += compress_store(&flips.first_bits[count], first_bits, is_nonzero);
            first_bits = first_bits + Vector::broadcast(32 * Vector::width);
        }
        return count;
    }

    // Calls visit(first, last) on ranges that hold the readers of all bits in which `x` differs
    // from `parent`. A loop over one word's bits or one bit's readers would end with a mispredicted
    // branch, so it iterates over all words at once, and queues readers in chunks.
    template <class Isa, class Visit>
    ELA_INLINE void visit_readers(Isa /*isa*/, const std::uint64_t* parent, Bits x,
                                  Visit visit) const {
        using Vector = SimdVector<Reader, Isa>;
        FlipMasks flips;
        auto& [masks, first_bits] = flips;
        std::size_t mask_count = find_flip_masks<Isa>(parent, x, flips);
        std::array<Reader, 1024> queue;
        std::size_t size = 0;
        const Reader* readers = readers_.data();
        const std::uint32_t* offsets = offsets_.data();
        // Each round takes the lowest bit of every mask, and retains the masks that are not yet 0.
        for (std::size_t retained = 0; mask_count > 0; mask_count = std::exchange(retained, 0)) {
            for (std::size_t i = 0; i < mask_count; ++i) {
                const std::uint32_t mask = masks[i];
                const std::uint32_t first_bit = first_bits[retained] = first_bits[i];
                masks[retained] = mask & (mask - 1);
                retained += (mask & (mask - 1)) != 0;
                const std::size_t bit = first_bit + find_lowest_bit(mask);
                for (std::size_t next = offsets[bit], last = offsets[bit + 1]; next < last;
                     next += chunk_size) {
                    if (size + chunk_size > queue.size())
                        visit(queue.data(), queue.data() + std::exchange(size, 0));
#pragma GCC unroll 4
                    for (std::size_t j = 0; j < chunk_size; j += Vector::width)
                        Vector::load(readers + next + j).store(&queue[size + j]);
                    size += std::min(chunk_size, last - next);
                }
            }
        }
        visit(queue.data(), queue.data() + size);
    }

    static void flip_rows(const Reader* first, const Reader* last, std::byte* cache) {
        for (; first != last; ++first) cache[*first >> 8] ^= static_cast<std::byte>(*first);
    }

    // Adds to `sum` the changes of the readers' rows. Updates `cache` too, unless it is const.
    template <class Byte, class Isa>
    ELA_INLINE void add_row_changes(const Reader* first, const Reader* last, Byte* cache,
                                    RmnkPackedTables::Sum<Isa>& sum) const {
        const std::size_t row_shift = tables_.get_row_shift();
        const std::uint64_t* lanes = tables_.get_lanes();
        const std::size_t link_count = link_count_;
        while (first != last) {
            RmnkPackedTables::PartialSum<Isa> partial_sum{};
            const Reader* end =
                first + std::min<std::size_t>(last - first, RmnkPackedTables::max_row_count);
            for (; first != end; ++first) {
                const std::size_t reader = *first;
                const std::size_t table = reader >> 8;
                const std::size_t before =
                    table << link_count | std::to_integer<std::size_t>(cache[table]);
                if constexpr (!std::is_const_v<Byte>)
                    cache[table] ^= static_cast<std::byte>(reader);
                partial_sum.subtract_row(lanes + (before << row_shift));
                partial_sum.add_row(lanes + ((before ^ (reader & 255)) << row_shift));
            }
            sum.add_partial_sum(partial_sum);
        }
    }

    // Turns `cache` from that of `parent` into that of `x`, and sums all tables.
    [[gnu::noinline]] void evaluate_in_full(const std::uint64_t* parent, Bits x, std::byte* cache,
                                            double* objectives) const {
        dispatch([=](auto isa) {
            visit_readers(isa, parent, x, [&](const Reader* first, const Reader* last) ELA_INLINE {
                flip_rows(first, last, cache);
            });
            RmnkPackedTables::Sum<decltype(isa)> sum{};
            const std::uint64_t* lanes = tables_.get_lanes();
            const std::size_t row_shift = tables_.get_row_shift();
            const std::size_t table_stride = std::size_t{1} << (link_count_ + row_shift);
            for (std::size_t table = 0; table < n_;) {
                const std::size_t end = std::min(n_, table + RmnkPackedTables::max_row_count);
                RmnkPackedTables::PartialSum<decltype(isa)> partial_sum{};
                for (; table < end; ++table, lanes += table_stride)
                    partial_sum.add_row(lanes +
                                        (std::to_integer<std::size_t>(cache[table]) << row_shift));
                sum.add_partial_sum(partial_sum);
            }
            tables_.write_objectives(sum, objectives);
        });
    }

    std::size_t n_;
    std::size_t m_;
    std::size_t link_count_;  // per table
    std::optional<Bounds> bounds_;
    RmnkPackedTables tables_;
    RmnkTransposedEvaluator transposed_evaluator_;
    std::vector<Reader> readers_;         // sorted by bit, and followed by a chunk of padding
    std::vector<std::uint32_t> offsets_;  // by bit: the index of its first reader
};

}  // namespace ela::detail
