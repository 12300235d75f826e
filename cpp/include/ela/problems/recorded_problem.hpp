// A wrapper that evaluates each distinct solution of a problem once, and looks up its repeats.
//
// A record is a packed solution (its genes), followed by a cache for incremental evaluation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ela/problems/evaluation_store.hpp"
#include "ela/problems/problem.hpp"

namespace ela::detail {

// Ends a search from inside an evaluation, after all finished evaluations have been stored.
struct SearchStopped : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct RecordingOptions {
    // Whether the inner problem appends its evaluations to the store itself.
    bool is_recorded_by_inner = false;
    // Whether a repeat is reported as charged, as in the papers' counting.
    bool charges_repeats = false;
    // A new solution throws SearchStopped once this many rows have been appended to the store.
    std::uint64_t max_appended_count = UINT64_MAX;
    // Whether to throw SearchStopped when more than 99 % of the requested solutions are repeats.
    bool stops_on_convergence = false;
};

class RecordedProblem final : public Problem {
public:
    // `inner` must outlive this object. Without a `store`, the wrapper creates an empty one.
    explicit RecordedProblem(const Problem& inner, std::shared_ptr<EvaluationStore> store = nullptr,
                             RecordingOptions options = {})
        : Problem(make_traits(inner, options)),
          inner_(inner),
          gene_bytes_(space().solution_bytes()),
          is_evaluated_first_(inner.is_incremental() || record_bytes() > gene_bytes_),
          options_(options),
          store_(store ? std::move(store) : std::make_shared<EvaluationStore>(gene_bytes_, m())),
          genes_(gene_bytes_),
          misses_(gene_bytes_, gene_bytes_) {}

    void evaluate(std::byte* records, std::size_t count, double* objectives,
                  Outcome* outcomes = nullptr) const override {
        process_batch(
            count, outcomes,
            [&](Outcome* inner_outcomes) {
                inner_.evaluate(records, count, objectives, inner_outcomes);
            },
            [&](std::size_t i) {
                std::memcpy(genes_.data(), records + i * record_bytes(), gene_bytes_);
            },
            [&](std::size_t i) { return objectives + i * m(); });
    }

    void evaluate_offspring(const Child* offspring, std::size_t count,
                            Outcome* outcomes = nullptr) const override {
        process_batch(
            count, outcomes,
            [&](Outcome* inner_outcomes) {
                inner_.evaluate_offspring(offspring, count, inner_outcomes);
            },
            [&](std::size_t i) { std::memcpy(genes_.data(), offspring[i].record, gene_bytes_); },
            [&](std::size_t i) { return offspring[i].objectives; });
    }

    void evaluate_moves(const std::byte* record, const double* objectives, const Move* moves,
                        std::size_t count, double* neighbour_objectives,
                        Outcome* outcomes = nullptr) const override {
        process_batch(
            count, outcomes,
            [&](Outcome* inner_outcomes) {
                inner_.evaluate_moves(record, objectives, moves, count, neighbour_objectives,
                                      inner_outcomes);
            },
            [&](std::size_t i) {
                std::memcpy(genes_.data(), record, gene_bytes_);
                space().apply_move(genes_.data(), moves[i]);
            },
            [&](std::size_t i) { return neighbour_objectives + i * m(); });
    }

    void apply_move(std::byte* record, Move move) const override {
        inner_.apply_move(record, move);
    }
    void repair(std::byte* genes) const override { inner_.repair(genes); }

private:
    static constexpr std::uint64_t max_repeats_per_evaluation = 100;
    static constexpr std::uint64_t initial_repeat_allowance = 10'000;

    static Traits make_traits(const Problem& inner, const RecordingOptions& options) {
        Traits traits;
        traits.space = {std::shared_ptr<const Space>(), &inner.space()};
        traits.maximise = inner.maximise();
        traits.bounds = inner.bounds();
        traits.cache_bytes = inner.record_bytes() - inner.space().solution_bytes();
        traits.is_thread_safe = false;
        traits.has_outcomes = inner.has_outcomes() || !options.charges_repeats;
        return traits;
    }

    // load_genes(i) writes solution i to genes_, and get_objectives(i) is its output row.
    template <class EvaluateAll, class LoadGenes, class GetObjectives>
    void process_batch(std::size_t count, Outcome* outcomes, EvaluateAll evaluate_all,
                       LoadGenes load_genes, GetObjectives get_objectives) const {
        if (outcomes == nullptr) {
            unused_outcomes_.resize(count);
            outcomes = unused_outcomes_.data();
        }
        std::fill_n(outcomes, count, Outcome{});
        const auto find_row = [&](std::size_t i) {
            load_genes(i);
            inner_.repair(genes_.data());
            hash_ = misses_.hash_genes(genes_.data());
            return store_->find_row(genes_.data(), hash_);
        };
        if (is_evaluated_first_) {
            // An incremental evaluation costs about as much as a lookup, and fills the cache.
            const double start_time = read_clock();
            evaluate_all(outcomes);
            const double end_time = read_clock();
            for (std::size_t i = 0; i < count; ++i) {
                if (!outcomes[i].is_charged) continue;
                if (find_row(i) != SolutionTable::absent) {
                    count_repeat(outcomes[i]);
                    continue;
                }
                require_allowed_count();
                store_result(genes_.data(), get_objectives(i), outcomes[i],
                             (end_time - start_time) / static_cast<double>(count));
            }
            store_->notify_listener(end_time);
        } else {
            for (std::size_t first = 0; first < count;)
                first = evaluate_unseen(first, count, outcomes, find_row, get_objectives);
        }
        if (options_.stops_on_convergence &&
            repeat_count_ > initial_repeat_allowance + max_repeats_per_evaluation * new_count_)
            throw SearchStopped("the search repeats its solutions");
    }

    // Completes the solutions from `first` on, up to the limit on new ones, in one call of the
    // inner problem. Returns the index of the first solution that is left.
    template <class FindRow, class GetObjectives>
    std::size_t evaluate_unseen(std::size_t first, std::size_t count, Outcome* outcomes,
                                FindRow find_row, GetObjectives get_objectives) const {
        misses_.clear();
        miss_by_request_.clear();
        miss_genes_.clear();
        std::size_t end = first;
        for (; end < count; ++end) {
            if (const std::uint32_t row = find_row(end); row != SolutionTable::absent) {
                std::copy_n(store_->get_outputs(row), m(), get_objectives(end));
                flip_signs(get_objectives(end), 1);
                outcomes[end].violation = store_->get_violation(row);
                count_repeat(outcomes[end]);
                continue;
            }
            std::size_t miss = misses_.find_row(genes_.data(), hash_);
            if (miss == SolutionTable::absent) {
                miss = misses_.size();
                if (miss == 0) require_allowed_count();
                if (miss == options_.max_appended_count - store_->get_appended_count()) break;
                misses_.append_row(genes_.data(), true, hash_);
                miss_genes_.insert(miss_genes_.end(), genes_.begin(), genes_.end());
            }
            miss_by_request_.emplace_back(end, miss);
        }
        if (misses_.size() > 0) evaluate_misses();
        std::size_t next_miss = 0;
        for (const auto& [i, miss] : miss_by_request_) {
            std::copy_n(&miss_objectives_[miss * m()], m(), get_objectives(i));
            outcomes[i] = miss_outcomes_[miss];
            if (miss == next_miss) {
                ++next_miss;
            } else if (outcomes[i].is_charged) {
                count_repeat(outcomes[i]);
            }
        }
        return end;
    }

    void evaluate_misses() const {
        const std::size_t count = misses_.size();
        miss_objectives_.resize(count * m());
        miss_outcomes_.assign(count, Outcome{});
        const double start_time = options_.is_recorded_by_inner ? 0 : read_clock();
        inner_.evaluate(miss_genes_.data(), count, miss_objectives_.data(), miss_outcomes_.data());
        if (options_.is_recorded_by_inner) {
            for (const Outcome& outcome : miss_outcomes_) new_count_ += outcome.is_charged ? 1 : 0;
            return;
        }
        const double end_time = read_clock();
        for (std::size_t i = 0; i < count; ++i) {
            if (!miss_outcomes_[i].is_charged) continue;
            store_result(misses_[i], &miss_objectives_[i * m()], miss_outcomes_[i],
                         (end_time - start_time) / static_cast<double>(count));
        }
        store_->notify_listener(end_time);
    }

    void require_allowed_count() const {
        if (store_->get_appended_count() >= options_.max_appended_count)
            throw SearchStopped("the budget is exhausted");
    }

    void store_result(const std::byte* genes, const double* objectives, const Outcome& outcome,
                      double seconds) const {
        std::copy_n(objectives, m(), outputs_.begin());
        flip_signs(outputs_.data(), 1);
        store_->append_row(genes, outputs_.data(), outcome.violation, seconds);
        ++new_count_;
    }

    void count_repeat(Outcome& outcome) const {
        outcome.is_charged = options_.charges_repeats;
        ++repeat_count_;
    }

    const Problem& inner_;
    std::size_t gene_bytes_;
    bool is_evaluated_first_;
    RecordingOptions options_;
    std::shared_ptr<EvaluationStore> store_;
    mutable std::uint64_t new_count_ = 0;
    mutable std::uint64_t repeat_count_ = 0;

    // Scratch memory. A miss is a distinct solution of the batch that the store lacks.
    mutable std::vector<std::byte> genes_;
    mutable std::uint64_t hash_ = 0;  // of genes_
    mutable std::array<double, max_objectives> outputs_{};
    mutable std::vector<Outcome> unused_outcomes_;
    mutable SolutionTable misses_;
    mutable std::vector<std::byte> miss_genes_;  // the rows of misses_, contiguous
    mutable std::vector<double> miss_objectives_;
    mutable std::vector<Outcome> miss_outcomes_;
    mutable std::vector<std::pair<std::size_t, std::size_t>> miss_by_request_;
};

}  // namespace ela::detail
