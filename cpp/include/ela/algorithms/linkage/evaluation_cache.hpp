// The results of recent evaluations, by a 64-bit hash of the genes. Unlike EvaluationStore it keeps
// no genes and is cleared when full, so its memory depends on neither n nor the budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ela::detail::linkage {

class EvaluationCache {
public:
    explicit EvaluationCache(std::size_t m) : m_(m), slots_(512) {}

    // Returns the violation followed by the m objectives, or null if `hash` is not stored. The next
    // insertion invalidates the pointer.
    [[nodiscard]] const double* find_result(std::uint64_t hash) const {
        const std::size_t row = slots_[find_slot(hash)].row;
        return row > 0 ? &results_[(row - 1) * (m_ + 1)] : nullptr;
    }

    void insert_result(std::uint64_t hash, double violation, const double* objectives) {
        if (slots_per_row * hashes_.size() >= slots_.size()) resize_table();
        Slot& slot = slots_[find_slot(hash)];
        if (slot.row > 0) return;
        slot = make_slot(hashes_.size(), hash);
        hashes_.push_back(hash);
        results_.push_back(violation);
        for (std::size_t j = 0; j < m_; ++j) results_.push_back(objectives[j]);
    }

private:
    static constexpr std::size_t max_row_count = std::size_t{1} << 15;
    static constexpr std::size_t slots_per_row = 4;  // a minimum, for short probe sequences

    struct Slot {
        std::uint16_t row = 0;  // 1 + a row's index, or 0 if empty
        std::uint16_t tag = 0;  // the top bits of its hash, so that most probes read no row
    };

    static Slot make_slot(std::size_t row, std::uint64_t hash) {
        return {static_cast<std::uint16_t>(row + 1), static_cast<std::uint16_t>(hash >> 48)};
    }

    // Linear probing.
    [[nodiscard]] std::size_t find_slot(std::uint64_t hash) const {
        const std::size_t mask = slots_.size() - 1;
        for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
            const Slot slot = slots_[index];
            if (slot.row == 0 || (slot.tag == hash >> 48 && hashes_[slot.row - 1] == hash))
                return index;
        }
    }

    void resize_table() {
        const bool is_full = hashes_.size() >= max_row_count;
        slots_.assign(slots_.size() * (is_full ? 1 : 4), Slot{});
        if (is_full) {
            hashes_.clear();
            results_.clear();
        }
        for (std::size_t row = 0; row < hashes_.size(); ++row)
            slots_[find_slot(hashes_[row])] = make_slot(row, hashes_[row]);
    }

    std::size_t m_;
    std::vector<Slot> slots_;
    std::vector<std::uint64_t> hashes_;
    std::vector<double> results_;
};

}  // namespace ela::detail::linkage
