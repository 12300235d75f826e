// Evaluates a batch of offspring of a ρmnk-landscape incrementally from their parents, for 2 to 5
// objectives that share their links.
//
// A record is a bit string, followed by the index of each table's current row. Flipping a bit
// changes the indices of the tables that read it, its readers. A loop per offspring or per bit
// would end with a mispredicted branch, so each stage iterates over one flat list for the entire
// batch.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "ela/core/bits.hpp"
#include "ela/core/simd/vector.hpp"
#include "ela/problems/problem.hpp"
#include "ela/problems/rmnk/index_extraction.hpp"
#include "ela/problems/rmnk/inverted_index.hpp"
#include "ela/problems/rmnk/row_sums.hpp"
#include "ela/spaces/bit_strings.hpp"

namespace ela::detail {

class RmnkBatchEvaluator {
public:
    static constexpr std::size_t max_n = 1024;

    // A disabled evaluator.
    RmnkBatchEvaluator() = default;

    RmnkBatchEvaluator(const RmnkInvertedIndex& inverted_index, std::size_t n, std::size_t m)
        : m_(m),
          word_count_((n + 63) / 64),
          padded_table_count_(round_up(n, IndexExtractor::group_size)) {
        for (std::size_t bit = 0; bit < n; ++bit) {
            group_offsets_.push_back(static_cast<std::uint32_t>(groups_.size()));
            for (auto [next, last] = inverted_index.get_readers(bit, 0, 1); next != last;) {
                for (TableReader& reader : groups_.emplace_back())
                    reader = next != last ? *next++ : TableReader{last[-1].table, 0};
            }
        }
        group_offsets_.push_back(static_cast<std::uint32_t>(groups_.size()));
    }

    [[nodiscard]] bool is_enabled() const { return word_count_ > 0; }

    // Writes the caches and objectives of `count` offspring. One that is more than `max_distance`
    // flips from its parent is passed to evaluate_in_full(offspring, cache) instead. That cache is
    // a copy of the parent's, unless `can_extract` says that the indices are computed from the
    // bits.
    template <class FullEvaluation>
    void evaluate(const double* tables, const Child* offspring, std::size_t count,
                  std::size_t max_distance, bool can_extract,
                  const FullEvaluation& evaluate_in_full) const {
        Workspace workspace;
        dispatch_width(word_count_, [&](auto /*isa*/, auto word_count) {
            compare_with_parents(offspring, count, word_count, max_distance, can_extract,
                                 workspace);
        });
        dispatch([&](auto /*isa*/) { copy_caches(offspring, workspace); });
        dispatch_width(m_, [&](auto isa, auto m) {
            if constexpr (!std::is_same_v<decltype(m), std::size_t>)
                apply_flips<decltype(m)::value, decltype(isa)>(tables, offspring, count, workspace);
        });
        for (std::size_t i = 0; i < workspace.distant_count; ++i) {
            const Child& child = offspring[workspace.distant_indices[i]];
            evaluate_in_full(child, child.record + 8 * word_count_);
        }
    }

private:
    static constexpr std::size_t readers_per_group = 4;
    // Packed IDs: `task = group_index * id_stride + offspring_index`, and
    // `word_id = first_bit_of_the_word * id_stride + offspring_index`.
    static constexpr std::uint32_t id_stride = 256;
    static_assert(max_batch_size <= id_stride);

    // Readers of one bit. A bit's last group is padded with readers whose mask is zero.
    using ReaderGroup = std::array<TableReader, readers_per_group>;

    struct Workspace {
        // Each non-zero word of parent ^ offspring, except for the distant offspring.
        std::array<std::uint64_t, max_batch_size * max_n / 64> flip_masks;
        std::array<std::uint32_t, max_batch_size * max_n / 64> word_ids;
        std::size_t flip_mask_count;
        // The offspring to evaluate in full.
        std::array<std::uint32_t, max_batch_size> distant_indices;
        std::size_t distant_count;
        // The offspring that need a copy of their parent's cache.
        std::array<std::uint32_t, max_batch_size> cache_copy_indices;
        std::size_t cache_copy_count;
        std::array<TableIndex*, max_batch_size> caches;  // by offspring; set where copied
    };

    // Fills the three lists of `workspace` without branches: each element is written, and then
    // retained by incrementing the list's count.
    template <class WordCount>
    ELA_INLINE static void compare_with_parents(const Child* offspring, std::size_t count,
                                                WordCount word_count, std::size_t max_distance,
                                                bool can_extract, Workspace& workspace) {
        std::size_t mask_count = 0;
        std::size_t distant_count = 0;
        std::size_t copy_count = 0;
        for (std::uint32_t i = 0; i < count; ++i) {
            const std::uint64_t* parent = Bits(offspring[i].parent, 64 * word_count).words();
            const std::uint64_t* child = get_words(offspring[i].record);
            const std::size_t first_mask = mask_count;
            std::size_t distance = 0;
            for (std::uint32_t word = 0; word < word_count; ++word) {
                const std::uint64_t bits = workspace.flip_masks[mask_count] =
                    parent[word] ^ child[word];
                workspace.word_ids[mask_count] = word * 64 * id_stride + i;
                mask_count += bits != 0;
                distance += count_bits(bits);
            }
            workspace.distant_indices[distant_count] = i;
            distant_count += distance > max_distance;
            workspace.cache_copy_indices[copy_count] = i;
            copy_count += static_cast<std::size_t>(distance <= max_distance) |
                          static_cast<std::size_t>(!can_extract);
            // Discard the masks of a distant offspring.
            mask_count -=
                (mask_count - first_mask) & -static_cast<std::size_t>(distance > max_distance);
        }
        workspace.flip_mask_count = mask_count;
        workspace.distant_count = distant_count;
        workspace.cache_copy_count = copy_count;
    }

    ELA_INLINE void copy_caches(const Child* offspring, Workspace& workspace) const {
        using Chunk = RawVector<TableIndex, IndexExtractor::group_size>::Raw;
        const std::size_t cache_offset = 8 * word_count_;
        const std::size_t last_offset = padded_table_count_ * sizeof(TableIndex) - sizeof(Chunk);
        for (std::size_t i = 0, count = workspace.cache_copy_count; i < count; ++i) {
            const std::size_t index = workspace.cache_copy_indices[i];
            const std::byte* source = offspring[index].parent + cache_offset;
            std::byte* destination = offspring[index].record + cache_offset;
            workspace.caches[index] = reinterpret_cast<TableIndex*>(destination);
            const auto copy_chunk = [&](std::size_t offset) ELA_INLINE {
                Chunk chunk;
                std::memcpy(&chunk, source + offset, sizeof chunk);
                std::memcpy(destination + offset, &chunk, sizeof chunk);
            };
            // All stores but the first and last are aligned to a cache line.
            const std::size_t alignment_offset =
                -reinterpret_cast<std::uintptr_t>(destination) % sizeof(Chunk);
            copy_chunk(0);
            for (std::size_t offset = 0; offset < last_offset; offset += sizeof(Chunk))
                copy_chunk(offset + alignment_offset);
            copy_chunk(last_offset);
        }
    }

    // Expands the flip masks into tasks, one per flipped bit and group of its readers, and runs
    // them. Writes each offspring's M objectives as its parent's plus the changes of its tasks.
    template <std::size_t M, class Isa>
    ELA_INLINE void apply_flips(const double* tables, const Child* offspring, std::size_t count,
                                Workspace& workspace) const {
        std::array<RowVector<M, Isa>, max_batch_size> changes;
        std::fill_n(changes.begin(), count, RowVector<M, Isa>());
        std::array<std::uint32_t, 2048> tasks;
        const ReaderGroup* groups = groups_.data();
        const std::uint32_t* group_offsets = group_offsets_.data();
        std::size_t task_count = 0;
        const auto run_tasks = [&]() ELA_INLINE {
            for (std::size_t i = 0; i < task_count; ++i) {
                const std::size_t index = tasks[i] % id_stride;
                update_group(tables, groups[tasks[i] / id_stride], workspace.caches[index],
                             changes[index]);
            }
            task_count = 0;
        };
        // Each round takes the lowest bit of every mask, and retains the masks that are not yet 0.
        for (std::size_t mask_count = workspace.flip_mask_count, retained_count = 0; mask_count > 0;
             mask_count = std::exchange(retained_count, 0)) {
            for (std::size_t i = 0; i < mask_count; ++i) {
                const std::uint64_t bits = workspace.flip_masks[i];
                const std::uint32_t word_id = workspace.word_ids[retained_count] =
                    workspace.word_ids[i];
                workspace.flip_masks[retained_count] = bits & (bits - 1);
                retained_count += (bits & (bits - 1)) != 0;
                const std::size_t bit = word_id / id_stride + find_lowest_bit(bits);
                const std::uint32_t first_task =
                    group_offsets[bit] * id_stride + word_id % id_stride;
                const std::uint32_t group_count = group_offsets[bit + 1] - group_offsets[bit];
                if (__builtin_expect(group_count > 4 || task_count > tasks.size() / 2, 0)) {
                    if (task_count > tasks.size() / 2) run_tasks();
                    for (std::uint32_t group = 4; group < group_count; ++group)
                        tasks[task_count + group] = first_task + group * id_stride;
                }
                // Four tasks are always stored; those beyond `group_count` are overwritten later.
                const auto four_tasks =
                    RawVector<std::uint32_t, 4>::Raw{0, 1, 2, 3} * id_stride + first_task;
                std::memcpy(&tasks[task_count], &four_tasks, sizeof four_tasks);
                task_count += group_count;
            }
        }
        run_tasks();
        for (std::size_t i = 0; i < count; ++i) {
            const Child child = offspring[i];
            for (std::size_t j = 0; j < M; ++j)
                child.objectives[j] = child.parent_objectives[j] + changes[i][j];
        }
    }

    // Flips the group's bit in the `indices` of its tables, and adds their row changes to `change`.
    template <std::size_t M, class Isa>
    ELA_INLINE static void update_group(const double* tables, const ReaderGroup& group,
                                        TableIndex* indices, RowVector<M, Isa>& change) {
        std::array<RowVector<M, Isa>, readers_per_group> row_changes;
        for (std::size_t i = 0; i < readers_per_group; ++i) {
            TableIndex& index = indices[group[i].table];
            const std::size_t before = index;
            const std::size_t after = index ^= group[i].mask;
            row_changes[i].load_change(tables + before, tables + after);
        }
        row_changes[0].add_row(row_changes[1]);
        row_changes[2].add_row(row_changes[3]);
        row_changes[0].add_row(row_changes[2]);
        change.add_row(row_changes[0]);
    }

    std::size_t m_ = 0;
    std::size_t word_count_ = 0;          // 64-bit words in a bit string
    std::size_t padded_table_count_ = 0;  // indices in a cache
    // Bit i has the groups from group_offsets_[i] up to group_offsets_[i + 1].
    std::vector<ReaderGroup> groups_;
    std::vector<std::uint32_t> group_offsets_;
};

}  // namespace ela::detail
