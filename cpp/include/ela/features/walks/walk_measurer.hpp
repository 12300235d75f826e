// Runs the observers of the selected measures on every point of the walks of a sampling.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ela/features/walks/walk_counts.hpp"
#include "ela/features/walks/walk_sample.hpp"
#include "ela/features/walks/walk_selection.hpp"

namespace ela::detail {

// It refers to the problem and the sampling. Prepare its sample before measuring a walk.
class WalkMeasurer {
public:
    WalkMeasurer(const Problem& problem, const Sampling& sampling, std::uint64_t seed,
                 const Context& context)
        : custom_measures_(sampling.custom_measures),
          selection_(sampling, problem),
          plan_(problem, sampling, selection_.needs_neighbours, selection_.needs_link_tolerances,
                seed),
          context_(should_use_threads(plan_) ? context : context.to_serial()),
          serial_context_(context.to_serial()),
          sample_(plan_, selection_.scales_by_neighbours, context_.get_thread_count()),
          workers_(context_.get_thread_count()),
          block_values_(count_slots(context_.get_thread_count())),
          summary_width_(selection_.columns.size()),
          calls_custom_measures_(selection_.has_custom_family) {
        for (const auto& observer : get_worker(0).observers) {
            const std::size_t sum_count = observer->get_pooled_sum_count();
            const std::size_t first_column = selection_.families[first_series_.size()].first_column;
            first_summary_.push_back(sum_count > 0 ? summary_width_ : first_column);
            summary_width_ += sum_count;
            first_series_.push_back(series_names_.size());
            for (std::string& name : observer->list_series_names())
                series_names_.push_back(std::move(name));
        }
    }

    [[nodiscard]] const WalkSelection& get_selection() const { return selection_; }
    [[nodiscard]] const WalkPlan& get_plan() const { return plan_; }
    [[nodiscard]] const Context& get_context() const { return context_; }
    WalkSample& get_sample() { return sample_; }
    // A name for each of a point's values; empty for one that is internal or not selected.
    [[nodiscard]] const std::vector<std::string>& get_series_names() const { return series_names_; }
    [[nodiscard]] std::size_t get_summary_width() const { return summary_width_; }

    // If this is true, walks must be measured in order, on the calling thread.
    [[nodiscard]] bool calls_custom_measures() const { return calls_custom_measures_; }
    // Makes the values of custom measures NaN from now on.
    void disable_custom_measures() { calls_custom_measures_ = false; }

    // Calls visit(block, values of its points' series) on the calling thread, for each consecutive
    // block of a walk.
    template <class Visit>
    void measure_walk(std::size_t walk, std::size_t thread, const Context& context,
                      const Visit& visit) {
        const auto process_block = [&](const WalkBlock& block, std::size_t block_thread,
                                       std::size_t slot) {
            measure_block(block, walk, get_worker(block_thread), block_values_[slot]);
        };
        const auto finish_block = [&](const WalkBlock& block, std::size_t slot) {
            double* values = block_values_[slot].data();
            if (calls_custom_measures_) measure_custom_block(block, walk, values);
            visit(block, values);
        };
        sample_.read_walk(walk, thread, context,
                          {std::cref(process_block), std::cref(finish_block)});
    }

    // Writes the summary of one walk, get_summary_width() values, to `summary`.
    void summarise_walk(std::size_t thread, const SeriesStatistics& statistics,
                        const WalkPath& path, const Context& context, double* summary) {
        const auto& observers = get_worker(thread).observers;
        for (std::size_t k = 0; k < observers.size(); ++k)
            observers[k]->summarise_walk({statistics, first_series_[k], path, context},
                                         summary + first_summary_[k]);
    }

    // Returns the value of each column, from the `means` of the walks' summaries.
    std::vector<double> combine_walks(std::vector<double> means) {
        for (std::size_t k = 0; k < selection_.families.size(); ++k) {
            get_worker(0).observers[k]->combine_walks(&means[first_summary_[k]],
                                                      &means[selection_.families[k].first_column]);
        }
        means.resize(selection_.columns.size());
        return means;
    }

    // Call it after measuring each walk exactly once.
    template <class Result>
    void collect_evaluations_and_notes(Result& result) const {
        WalkCounts counts;
        std::vector<std::string> notes(selection_.families.size());
        for (const auto& worker : workers_) {
            if (!worker) continue;
            counts.merge_counts(worker->counts);
            for (std::size_t k = 0; k < notes.size(); ++k)
                notes[k] = std::max(notes[k], worker->observers[k]->get_note());
        }
        result.evaluations = counts.get_evaluation_count();
        result.notes = counts.list_notes(plan_);
        std::copy_if(notes.begin(), notes.end(), std::back_inserter(result.notes),
                     [](auto& note) { return !note.empty(); });
    }

private:
    // The state of one thread.
    struct Worker {
        Worker(const WalkPlan& plan, const WalkSample& sample, const WalkSelection& selection)
            : view(plan, sample.get_scale(), sample.get_link_tolerances()) {
            for (const auto& entry : selection.families)
                observers.push_back(
                    entry.family->make_observer(*entry.family, view, entry.requested));
        }
        NeighbourhoodView view;
        std::vector<std::unique_ptr<Observer>> observers;  // by selected family
        WalkCounts counts;
    };

    // Below about a millisecond of work, waking threads costs more than it saves. The cost of a
    // user's struct without incremental evaluation is unknown, so it always gets threads.
    static bool should_use_threads(const WalkPlan& plan) {
        const bool is_user_struct = plan.problem.is_thread_safe() && !plan.problem.is_incremental();
        return is_user_struct ||
               plan.expected_evaluation_count * static_cast<double>(plan.m * plan.m) > 1e5;
    }

    Worker& get_worker(std::size_t thread) {
        if (!workers_[thread])
            workers_[thread] = std::make_unique<Worker>(plan_, sample_, selection_);
        return *workers_[thread];
    }

    void measure_block(const WalkBlock& block, std::size_t walk, Worker& worker,
                       std::vector<double>& values) const {
        values.resize(std::max(values.size(), block.count * series_names_.size()));
        for (std::size_t i = 0; i < block.count; ++i) {
            if (i % 32 == 31) context_.check_interrupt();
            worker.view.set_point(block, i, walk);
            double* row = values.data() + i * series_names_.size();
            for (std::size_t k = 0; k < worker.observers.size(); ++k)
                worker.observers[k]->measure_point(worker.view, row + first_series_[k],
                                                   serial_context_);
        }
        worker.counts.add_block(block);
    }

    void measure_custom_block(const WalkBlock& block, std::size_t walk, double* values) const {
        for (std::size_t i = 0; i < custom_measures_.size(); ++i) {
            if (!selection_.families.back().requested[i]) continue;
            CustomMeasures::measure_block(custom_measures_[i], block, walk,
                                          values + first_series_.back() + i, series_names_.size());
        }
    }

    const std::vector<CustomMeasure>& custom_measures_;
    WalkSelection selection_;
    WalkPlan plan_;
    Context context_;
    Context serial_context_;
    WalkSample sample_;
    std::vector<std::unique_ptr<Worker>> workers_;
    std::vector<std::vector<double>> block_values_;  // by slot: points × series, row-major
    std::vector<std::string> series_names_;
    std::vector<std::size_t> first_series_;  // by selected family
    // A walk's summary has one value per column, and then the sums of the families that pool walks.
    std::size_t summary_width_;
    std::vector<std::size_t> first_summary_;  // offset in the summary, by selected family
    bool calls_custom_measures_;
};

}  // namespace ela::detail
