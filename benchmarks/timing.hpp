// The timer of the C++ benchmarks.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ctime>

// Calls `work` repeatedly for 20 ms of thread CPU time. Returns the seconds of the fastest call,
// divided by `operation_count`, the number of operations in one call.
template <class Work>
double measure_best_time(std::size_t operation_count, const Work& work) {
    const auto get_cpu_seconds = [] {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
    };
    double best_seconds = HUGE_VAL;
    for (const double deadline = get_cpu_seconds() + 0.02; get_cpu_seconds() < deadline;) {
        const double start = get_cpu_seconds();
        work();
        best_seconds = std::min(best_seconds, get_cpu_seconds() - start);
    }
    return best_seconds / static_cast<double>(operation_count);
}
