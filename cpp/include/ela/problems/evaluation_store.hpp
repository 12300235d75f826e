// The memory of finished evaluations: a row per call of a problem's function, with a hash index.
//
// A solution's genes are its packed form, of Space::solution_bytes() bytes.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "ela/core/solution_table.hpp"

namespace ela::detail {

// Seconds since an arbitrary origin.
inline double read_clock() {
    const auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(time).count();
}

// A row holds a solution's genes, its violation (see Outcome), the duration of the call, and its
// outputs: the objectives in the user's signs, followed by any further values of the function.
class EvaluationStore {
public:
    static constexpr std::size_t max_bytes = std::size_t{4} << 30;

    // Whether find_row can return the rows that are appended from now on.
    bool indexes_new_rows = true;
    // Rows past this number are counted, and not stored. It starts at what fits into `max_bytes`.
    std::size_t max_row_count;
    // Called by notify_listener, at most once in `listener_interval` seconds. It may throw.
    std::function<void()> listener;
    double listener_interval = 0;

    EvaluationStore(std::size_t gene_bytes, std::size_t output_count)
        : max_row_count(max_bytes / (count_row_bytes(gene_bytes, output_count) + index_row_bytes)),
          output_count_(output_count),
          rows_(gene_bytes, count_row_bytes(gene_bytes, output_count)) {}

    // The number of stored rows.
    [[nodiscard]] std::size_t size() const { return rows_.size(); }
    // The number of calls of append_row.
    [[nodiscard]] std::uint64_t get_appended_count() const { return appended_count_; }
    [[nodiscard]] std::size_t get_output_count() const { return output_count_; }

    // Returns the last indexed row of `genes`, or SolutionTable::absent.
    [[nodiscard]] std::uint32_t find_row(const std::byte* genes) const {
        return rows_.find_row(genes);
    }
    [[nodiscard]] std::uint32_t find_row(const std::byte* genes, std::uint64_t hash) const {
        return rows_.find_row(genes, hash);
    }
    [[nodiscard]] const std::byte* get_genes(std::size_t row) const { return rows_[row]; }
    [[nodiscard]] double get_violation(std::size_t row) const { return get_values(row)[0]; }
    [[nodiscard]] double get_seconds(std::size_t row) const { return get_values(row)[1]; }
    [[nodiscard]] const double* get_outputs(std::size_t row) const { return get_values(row) + 2; }

    void append_row(const std::byte* genes, const double* outputs, double violation,
                    double seconds) {
        ++appended_count_;
        if (size() >= max_row_count) return;
        std::byte* row = rows_.append_row(genes, indexes_new_rows);
        auto* values = reinterpret_cast<double*>(row + rows_.get_gene_bytes());
        values[0] = violation;
        values[1] = seconds;
        std::copy_n(outputs, output_count_, values + 2);
    }

    void clear() {
        rows_.clear();
        appended_count_ = 0;
    }

    // To be called after appending rows; `now` is a recent result of read_clock.
    void notify_listener(double now) {
        if (!listener || now < notification_time_ + listener_interval) return;
        notification_time_ = now;
        listener();
    }

private:
    static constexpr std::size_t index_row_bytes = 16;  // at most, right after the index has grown

    static std::size_t count_row_bytes(std::size_t gene_bytes, std::size_t output_count) {
        return gene_bytes + (2 + output_count) * sizeof(double);
    }
    [[nodiscard]] const double* get_values(std::size_t row) const {
        return reinterpret_cast<const double*>(rows_[row] + rows_.get_gene_bytes());
    }

    std::size_t output_count_;
    SolutionTable rows_;
    std::uint64_t appended_count_ = 0;
    double notification_time_ = 0;
};

}  // namespace ela::detail
