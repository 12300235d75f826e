// Evaluates many solutions of a ρmnk-landscape in full, a tile of tables at a time. The solutions
// are transposed so that vector lanes compute their row numbers, and a tile is fetched from memory
// once for all of them.
//
// A record is a bit string, followed by a cache with each table's row number in a byte.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "ela/core/buffer.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/rmnk/packed_tables.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

class RmnkTransposedEvaluator {
public:
    // Tables per tile. A cache must be padded to a multiple of it.
    static constexpr std::size_t tile_size = RmnkPackedTables::max_row_count;

    // All `tables` must have the same number of links, at most 8. `row_shift` is that of their
    // packed form.
    RmnkTransposedEvaluator(const RmnkTables& tables, std::size_t row_shift)
        : n_(tables.n()),
          word_count_((n_ + 63) / 64),
          link_count_(tables.k() + 1),
          table_stride_(std::size_t{1} << (link_count_ + row_shift)),
          scale_shift_(table_stride_ <= 256 ? static_cast<int>(row_shift) : 0) {
        for (const TableLinks& links : tables.get_links()) {
            for (std::size_t j = link_count_; j-- > 0;) {
                links_.push_back({static_cast<std::uint32_t>(links[j] / 8 * max_batch_size),
                                  0x01010101U << links[j] % 8});
            }
        }
    }

    // Writes the caches and objectives of `count` solutions, at most max_batch_size.
    [[gnu::noinline]] void evaluate(const RmnkPackedTables& tables, const Child* const* solutions,
                                    std::size_t count) const {
        // The last solution also fills the unused lanes.
        RecordPointers records;
        for (std::size_t i = 0; i < max_batch_size; ++i)
            records[i] = solutions[std::min(i, count - 1)]->record;
        const Buffer<std::uint64_t> genes = transpose_genes(records, round_up(count, 32));
        Tile tile{};
        dispatch([&](auto isa) {
            using Isa = decltype(isa);
            constexpr std::size_t vector_bytes = std::min<std::size_t>(Isa::bytes, 32);
            std::array<RmnkPackedTables::Sum<Isa>, max_batch_size> sums{};
            for (std::size_t first = 0; first < n_; first += tile_size) {
                const std::size_t size = std::min(tile_size, n_ - first);
                // The number of groups of 32 solutions, plus 1, is a fixed width of 2 to 5.
                with_fixed_width((count + 31) / 32 + 1, [&](auto width) ELA_INLINE {
                    constexpr std::size_t fixed_width = decltype(width)::value;
                    if constexpr (fixed_width > 0) {
                        compute_rows<vector_bytes, 32 * (fixed_width - 1)>(
                            reinterpret_cast<const std::byte*>(genes.data()), first, size, tile);
                    }
                });
                const std::uint64_t* lanes = tables.get_lanes() + first * table_stride_;
                if (scale_shift_ > 0) {
                    add_tile</*IsScaled=*/true>(lanes, size, tile, count, sums.data());
                } else {
                    add_tile</*IsScaled=*/false>(lanes, size, tile, count, sums.data());
                }
                const std::size_t offset = 8 * word_count_ + first;
                write_caches<vector_bytes>(tile, offset, records, count);
                if (first % cache_line_bytes != 0 || first + prefetch_distance >= n_) continue;
                for (std::size_t i = 0; i < count; ++i)
                    __builtin_prefetch(records[i] + offset + prefetch_distance, 1, 2);
            }
            for (std::size_t i = 0; i < count; ++i)
                tables.write_objectives(sums[i], solutions[i]->objectives);
        });
    }

private:
    static_assert(tile_size == 16 && max_batch_size == 128 && RmnkPackedTables::lane_count == 4);

    static constexpr std::size_t prefetch_distance = 2 * cache_line_bytes;  // in the caches

    using RecordPointers = std::array<std::byte*, max_batch_size>;

    // A bit that a table reads: a row of the transposed genes, and a mask for four of its bytes.
    struct Link {
        std::uint32_t offset;
        std::uint32_t mask;
    };

    // The row numbers of a tile, shifted left by `scale_shift_`.
    struct alignas(cache_line_bytes) Tile {
        std::uint8_t rows[tile_size][max_batch_size];  // [table][solution]
    };

    // Returns a matrix whose row b has byte b of the first `count` records.
    [[nodiscard]] Buffer<std::uint64_t> transpose_genes(const RecordPointers& records,
                                                        std::size_t count) const {
        constexpr std::size_t row_words = max_batch_size / 8;
        const std::size_t size = word_count_ * max_batch_size;
        Buffer<std::uint64_t> matrix(size, 0);
        // A word of eight solutions forms a block of 8 by 8 bytes, in one column of words.
        for (std::size_t i = 0; i < count; ++i) {
            const std::uint64_t* words = get_words(records[i]);
            std::uint64_t* column = &matrix[i % 8 * row_words + i / 8];
            for (std::size_t word = 0; word * max_batch_size < size; ++word)
                column[word * max_batch_size] = words[word];
        }
        // Each round exchanges the off-diagonal quadrants of blocks of half the previous size.
        dispatch([size, words = matrix.data()](auto /*isa*/) {
            std::uint64_t mask = UINT32_MAX;
            for (std::size_t shift = 32; shift >= 8; shift /= 2, mask ^= mask << shift) {
                const std::size_t half = shift / 8 * row_words;
                for (std::uint64_t* upper = words; upper != words + size; upper += 2 * half) {
#pragma omp simd
                    for (std::size_t i = 0; i < half; ++i) {
                        const std::uint64_t difference =
                            (upper[i] >> shift ^ upper[half + i]) & mask;
                        upper[half + i] ^= difference;
                        upper[i] ^= difference << shift;
                    }
                }
            }
        });
        return matrix;
    }

    // Fills `tile` for the first Count solutions and the tables [first, first + size).
    template <std::size_t Width, std::size_t Count>
    ELA_INLINE void compute_rows(const std::byte* genes, std::size_t first, std::size_t size,
                                 Tile& tile) const {
        using Bytes = typename RawVector<std::uint8_t, Width>::Raw;
        using Words = typename RawVector<std::uint32_t, Width / 4>::Raw;
        const std::size_t link_count = link_count_;
        const int scale_shift = scale_shift_;
        const Link* link = &links_[first * link_count];
        for (std::size_t table = 0; table < size; ++table) {
            Bytes rows[Count / Width] = {};
            for (const Link* end = link + link_count; link != end; ++link) {
                const auto mask = (Bytes)(link->mask + Words{});
#pragma GCC unroll 8
                for (std::size_t i = 0; i < Count / Width; ++i) {
                    Bytes bytes;
                    std::memcpy(&bytes, genes + link->offset + i * Width, sizeof bytes);
                    // A true comparison is −1.
                    rows[i] = rows[i] + rows[i] - (Bytes)((bytes & mask) == mask);
                }
            }
#pragma GCC unroll 8
            for (std::size_t i = 0; i < Count / Width; ++i) {
                const Words scaled_rows = (Words)rows[i] << scale_shift;
                std::memcpy(&tile.rows[table][i * Width], &scaled_rows, sizeof scaled_rows);
            }
        }
    }

    // Adds the rows of `tile` to `count` sums. Its `size` tables start at `lanes`.
    template <bool IsScaled, class Isa>
    ELA_INLINE void add_tile(const std::uint64_t* lanes, std::size_t size, const Tile& tile,
                             std::size_t count, RmnkPackedTables::Sum<Isa>* sums) const {
        using PartialSum = RmnkPackedTables::PartialSum<Isa>;
        constexpr std::size_t group_size = 8 / PartialSum::register_count;  // fits in registers
        constexpr std::size_t scale = IsScaled ? 1 : RmnkPackedTables::lane_count;
        const std::size_t stride = table_stride_;
        // A prefetch may pass the end of the tables, which a pointer may not.
        auto prefetch_address = reinterpret_cast<std::uintptr_t>(lanes + size * stride);
        for (std::size_t group = 0; group < count; group += group_size) {
            PartialSum partial_sums[group_size] = {};
            for (std::size_t table = 0; table < size; ++table) {
                // The solutions read most cache lines of a small table.
                for (std::size_t line = 0; IsScaled && line < 2; ++line) {
                    // NOLINTNEXTLINE(performance-no-int-to-ptr)
                    __builtin_prefetch(reinterpret_cast<const void*>(prefetch_address), 0, 2);
                    prefetch_address += cache_line_bytes;
                }
#pragma GCC unroll 4
                for (std::size_t i = 0; i < group_size; i += 2) {
                    // Loads limit the speed, so one load serves two solutions.
                    std::uint16_t rows = 0;
                    std::memcpy(&rows, &tile.rows[table][group + i], sizeof rows);
                    partial_sums[i].add_row(lanes + table * stride + scale * (rows & 255));
                    partial_sums[i + 1].add_row(lanes + table * stride + scale * (rows >> 8));
                }
            }
#pragma GCC unroll 8
            for (std::size_t i = 0; i < group_size; ++i)
                sums[group + i].add_partial_sum(partial_sums[i]);
        }
    }

    // Interleaves the bytes of the lower or upper halves of each 16-byte block of `a` and `b`.
    template <std::size_t Half, class Bytes, std::size_t... Lane>
    ELA_INLINE static void interleave_bytes(const Bytes& a, const Bytes& b, Bytes& result,
                                            std::index_sequence<Lane...> /*lanes*/) {
        result = __builtin_shufflevector(
            a, b, (Lane % 2 * sizeof(Bytes) + Lane / 16 * 16 + 8 * Half + Lane % 16 / 2)...);
    }

    // Transposes `tile` into at least `count` records, at `offset`.
    template <std::size_t Width>
    ELA_INLINE void write_caches(const Tile& tile, std::size_t offset,
                                 const RecordPointers& records, std::size_t count) const {
        using Bytes = typename RawVector<std::uint8_t, Width>::Raw;
        using Words = typename RawVector<std::uint32_t, Width / 4>::Raw;
        const int scale_shift = scale_shift_;
        for (std::size_t group = 0; group < count; group += Width) {
            Bytes block[2][tile_size];
#pragma GCC unroll 16
            for (std::size_t i = 0; i < tile_size; ++i) {
                Words rows;
                std::memcpy(&rows, &tile.rows[i][group], sizeof rows);
                block[0][i] = (Bytes)(rows >> scale_shift);
            }
            // Four perfect shuffles transpose each block of 16 by 16 bytes.
#pragma GCC unroll 4
            for (std::size_t round = 0; round < 4; ++round) {
#pragma GCC unroll 8
                for (std::size_t i = 0; i < 8; ++i) {
                    const Bytes* input = block[round % 2] + i;
                    Bytes* output = block[1 - round % 2] + 2 * i;
                    interleave_bytes<0>(input[0], input[8], output[0],
                                        std::make_index_sequence<Width>{});
                    interleave_bytes<1>(input[0], input[8], output[1],
                                        std::make_index_sequence<Width>{});
                }
            }
#pragma GCC unroll 16
            for (std::size_t i = 0; i < tile_size; ++i) {
                store_block<0>(block[0][i], records[group + i] + offset,
                               std::make_index_sequence<16>{});
                if constexpr (Width > 16)
                    store_block<16>(block[0][i], records[group + 16 + i] + offset,
                                    std::make_index_sequence<16>{});
            }
        }
    }

    // Stores the 16 lanes of `bytes` from First on.
    template <std::size_t First, class Bytes, std::size_t... Lane>
    ELA_INLINE static void store_block(const Bytes& bytes, std::byte* destination,
                                       std::index_sequence<Lane...> /*lanes*/) {
        const auto block = __builtin_shufflevector(bytes, bytes, (First + Lane)...);
        std::memcpy(destination, &block, sizeof block);
    }

    std::size_t n_;
    std::size_t word_count_;
    std::size_t link_count_;
    std::size_t table_stride_;  // lanes
    int scale_shift_;  // turns a row number into the offset of its lanes if that fits in a byte
    std::vector<Link> links_;  // [table][link], the most significant first
};

}  // namespace ela::detail
