// Context, which gives a long-running call its thread count and a way to be interrupted, and the
// parallel loops that use it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace ela {
namespace detail {

// The number of cores, or OMP_NUM_THREADS if it is set. Without OpenMP every call is serial, but
// a study still starts this many processes.
inline std::size_t get_default_thread_count() {
#ifdef _OPENMP
    return static_cast<std::size_t>(omp_get_max_threads());
#else
    static const std::size_t core_count = std::max(1U, std::thread::hardware_concurrency());
    return core_count;
#endif
}

// Unwinds the other threads of a parallel loop after one has thrown; never reaches the caller.
struct Cancelled : std::exception {};

}  // namespace detail

// The thread count and interruption state of one call. Copies share the interruption state.
// Do not reuse a Context after a call has thrown: it may remain cancelled.
class Context {
public:
    static constexpr std::size_t max_threads = 1024;

    // One thread, and no interruption.
    Context() = default;

    // thread_count: the maximum number of threads; 0 means all cores, or OMP_NUM_THREADS.
    // poll: called about every 50 ms on the constructing thread; it stops the call by throwing.
    explicit Context(std::size_t thread_count, std::function<void()> poll = {})
        : thread_count_(std::min(
              thread_count == 0 ? detail::get_default_thread_count() : thread_count, max_threads)),
          interrupt_(std::make_shared<InterruptState>()) {
        interrupt_->poll = std::move(poll);
    }

    [[nodiscard]] std::size_t get_thread_count() const { return thread_count_; }

    // A copy with at most `thread_count` threads, which must be positive.
    [[nodiscard]] Context limit_threads(std::size_t thread_count) const {
        Context copy = *this;
        copy.thread_count_ = std::min(thread_count_, thread_count);
        return copy;
    }

    // A copy with one thread, for work inside a parallel loop.
    [[nodiscard]] Context to_serial() const { return limit_threads(1); }

    // Throws if the call was cancelled, and calls `poll` if it is due. It reads the clock, so call
    // it once per 10 µs to 100 ms of work.
    [[gnu::noinline]] void check_interrupt() const {
        if (!interrupt_) return;
        if (interrupt_->cancelled.load(std::memory_order_relaxed)) throw detail::Cancelled();
        if (!interrupt_->poll || std::this_thread::get_id() != interrupt_->polling_thread) return;
        const auto now = Clock::now();
        if (now < interrupt_->next_poll) return;
        interrupt_->next_poll = now + poll_interval;
        interrupt_->poll();
    }

    // Makes check_interrupt() throw on every thread.
    void cancel() const {
        if (interrupt_) interrupt_->cancelled.store(true, std::memory_order_relaxed);
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds poll_interval{50};

    struct InterruptState {
        std::function<void()> poll;
        std::thread::id polling_thread = std::this_thread::get_id();
        Clock::time_point next_poll = Clock::now() + poll_interval;
        std::atomic<bool> cancelled{false};
    };

    std::size_t thread_count_ = 1;
    std::shared_ptr<InterruptState> interrupt_;
};

namespace detail {

// Returns once another thread has made is_ready() true, and checks for an interrupt meanwhile. It
// spins for 2 ms, and then sleeps between checks.
inline void wait_until(const Context& context, const std::function<bool()>& is_ready) {
    const auto spin_deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    while (!is_ready()) {
        context.check_interrupt();
        if (std::chrono::steady_clock::now() < spin_deadline) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::chrono::microseconds(100));
        }
    }
}

// The number of tasks that a thread of parallel_for_ordered can have started but not finished. They
// let it continue while the thread that has the oldest task is preempted.
inline constexpr std::size_t slots_per_thread = 16;

// The number of slots that parallel_for_ordered uses on up to `thread_count` threads.
inline std::size_t count_slots(std::size_t thread_count) {
    return thread_count == 1 ? 1 : thread_count * slots_per_thread;
}

#ifdef _OPENMP
// Calls work(thread) on up to `max_team_size` of the context's threads. Thread 0 is the calling
// thread. The first exception cancels the context and is rethrown.
inline void run_in_threads(const Context& context, std::size_t max_team_size,
                           const std::function<void(std::size_t)>& work) {
    std::atomic<std::size_t> active_threads{0};
    std::mutex exception_mutex;
    std::exception_ptr first_exception;
    const auto run_guarded = [&](const auto& call) {
        try {
            call();
        } catch (...) {
            const std::lock_guard<std::mutex> lock(exception_mutex);
            if (!first_exception) first_exception = std::current_exception();
            context.cancel();
        }
    };
    const int team_size = static_cast<int>(std::min(context.get_thread_count(), max_team_size));
#pragma omp parallel num_threads(team_size)
    {
        const auto thread = static_cast<std::size_t>(omp_get_thread_num());
        ++active_threads;
        run_guarded([&] { work(thread); });
        --active_threads;
        // Only the calling thread can poll, so it must not block in OpenMP's barrier.
        if (thread == 0)
            run_guarded([&] { wait_until(context, [&] { return active_threads == 0; }); });
    }
    if (first_exception) std::rethrow_exception(first_exception);
}

// The multithreaded case of parallel_for.
inline void run_tasks_in_threads(const Context& context, std::size_t count,
                                 const std::function<void(std::size_t, std::size_t)>& body) {
    std::atomic<std::size_t> next_task{0};
    run_in_threads(context, count, [&](std::size_t thread) {
        for (std::size_t task = next_task++; task < count; task = next_task++) {
            context.check_interrupt();
            body(task, thread);
        }
    });
}

// The multithreaded case of parallel_for_ordered.
inline void run_ordered_tasks_in_threads(
    const Context& context, std::size_t count,
    const std::function<void(std::size_t, std::size_t, std::size_t)>& body,
    const std::function<void(std::size_t, std::size_t)>& finish) {
    std::atomic<std::size_t> next_task{0};
    std::atomic<std::size_t> finished_count{0};
    // A ring buffer by task: 1 + the task's slot if it is ready to be finished, and otherwise 0.
    std::vector<std::atomic<std::size_t>> ready_slots(count_slots(context.get_thread_count()));
    const auto get_ready_slot = [&](std::size_t task) -> auto& {
        return ready_slots[task % ready_slots.size()];
    };
    run_in_threads(context, count, [&](std::size_t thread) {
        // By slot of this thread: the value of finished_count from which it is free.
        std::array<std::size_t, slots_per_thread> release_counts{};
        // The first free slot is reused most, so its memory stays in this thread's cache.
        const auto find_free_slot = [&] {
            std::size_t i = 0;
            while (i < slots_per_thread && release_counts[i] > finished_count) ++i;
            return i;
        };
        const auto can_finish = [&] { return thread == 0 && get_ready_slot(finished_count) != 0; };
        const auto can_start = [&] {
            return next_task < count && find_free_slot() < slots_per_thread;
        };
        const auto is_done = [&] { return (thread == 0 ? finished_count : next_task) >= count; };
        while (!is_done()) {
            context.check_interrupt();
            if (can_finish()) {
                finish(finished_count, get_ready_slot(finished_count).exchange(0) - 1);
                ++finished_count;
            } else if (!can_start()) {
                wait_until(context, [&] { return can_finish() || can_start() || is_done(); });
            } else if (const std::size_t task = next_task++; task < count) {
                const std::size_t i = find_free_slot();
                release_counts[i] = task + 1;
                body(task, thread, thread * slots_per_thread + i);
                get_ready_slot(task) = 1 + thread * slots_per_thread + i;
            }
        }
    });
}
#endif

// Calls body(task, thread) for each task in [0, count), scheduled dynamically; `thread` is below
// context.get_thread_count(). The first exception cancels the other tasks and is rethrown.
template <class Body>
void parallel_for(const Context& context, std::size_t count, const Body& body) {
#ifdef _OPENMP
    if (context.get_thread_count() > 1 && count > 1)
        return run_tasks_in_threads(context, count, std::cref(body));
#endif
    for (std::size_t task = 0; task < count; ++task) {
        context.check_interrupt();
        body(task, std::size_t{0});
    }
}

// A parallel_for whose results are consumed in order, in bounded memory. It calls body(task,
// thread, slot) on any thread, and later finish(task, slot) on the calling thread, by ascending
// task. Each thread's tasks are ascending too. `slot` is an index for the storage of a task's
// result, which no other task has until `finish` returns. It is below
// count_slots(context.get_thread_count()).
template <class Body, class Finish>
void parallel_for_ordered(const Context& context, std::size_t count, const Body& body,
                          const Finish& finish) {
#ifdef _OPENMP
    if (context.get_thread_count() > 1 && count > 1)
        return run_ordered_tasks_in_threads(context, count, std::cref(body), std::cref(finish));
#endif
    for (std::size_t task = 0; task < count; ++task) {
        context.check_interrupt();
        body(task, std::size_t{0}, std::size_t{0});
        finish(task, std::size_t{0});
    }
}

// Calls body(first, last, thread) for each block [first, last) of [0, count). The block boundaries
// do not depend on the thread count.
template <class Body>
void parallel_for_blocks(const Context& context, std::size_t count, std::size_t block_size,
                         const Body& body) {
    parallel_for(context, (count + block_size - 1) / block_size,
                 [&](std::size_t task, std::size_t thread) {
                     body(task * block_size, std::min(count, (task + 1) * block_size), thread);
                 });
}

// Calls body(task, thread, inner_context) for each task in [0, count). If the tasks may run
// concurrently and there are at least two per thread, they run in parallel and `inner_context` is
// serial. Otherwise they run in sequence and `inner_context` has all the threads.
template <class Body>
void parallel_for_outer_or_inner(const Context& context, std::size_t count, bool concurrent,
                                 const Body& body) {
    const bool parallelise_outer = concurrent && count >= 2 * context.get_thread_count();
    const Context inner_context = parallelise_outer ? context.to_serial() : context;
    parallel_for(parallelise_outer ? context : context.to_serial(), count,
                 [&](std::size_t task, std::size_t thread) { body(task, thread, inner_context); });
}

}  // namespace detail
}  // namespace ela
