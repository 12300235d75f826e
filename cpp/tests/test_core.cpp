// Tests of portable math, number parsing and parallel loops.
#include <doctest/doctest.h>

#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "ela/core/parallel.hpp"
#include "ela/core/portable_math.hpp"
#include "ela/core/random.hpp"
#include "ela/io/format_number.hpp"
#include "ela/io/parse_double.hpp"

using namespace ela::detail;

TEST_CASE("portable_exp, portable_log and portable_sin agree with the C library") {
    ela::Rng rng(1);
    for (int i = 0; i < 2000; ++i) {
        const double x = 1400 * rng.draw_uniform() - 700;
        CHECK(std::abs(portable_exp(x) / std::exp(x) - 1) < 2e-15);
        CHECK(std::abs(portable_log(std::exp(x)) - x) < 1e-15 * (1 + std::abs(x)));
        CHECK(std::abs(portable_sin(x / 100) - std::sin(x / 100)) < 2e-15);
    }
}

TEST_CASE("parse_finite_number accepts only finite decimals and inverts format_number") {
    CHECK(parse_finite_number("+1.5e3") == 1500.0);
    CHECK(parse_finite_number("-.1") == -0.1);
    CHECK(parse_finite_number("7.") == 7.0);
    CHECK(parse_finite_number("5e-324") == 5e-324);
    CHECK(parse_finite_number("9007199254740993") == 0x1p53);
    CHECK(parse_double("-inf") == -infinity);
    for (const char* token : {"", "+", ".", "++1", "+-1", " 1", "1 ", "1,5", "1e", "0x10", "1e999",
                              "1e-999", "inf", "nan"}) {
        CAPTURE(token);
        CHECK(!parse_finite_number(token));
    }
    ela::Rng rng(1);
    for (int i = 0; i < 2000; ++i) {
        const auto value = bit_cast<double>(rng.draw_bits());
        if (std::isfinite(value)) CHECK(parse_finite_number(format_number(value)) == value);
    }
}

TEST_CASE("parallel_for_blocks visits each index once") {
    std::vector<std::atomic<int>> call_counts(1000);
    parallel_for_blocks(ela::Context(3), call_counts.size(), 7,
                        [&](auto first, auto last, auto /*thread*/) {
                            for (auto i = first; i < last; ++i) ++call_counts[i];
                        });
    for (const auto& count : call_counts) CHECK(count == 1);
}

TEST_CASE("parallel_for_ordered finishes tasks in order on the calling thread") {
    const ela::Context context(3);
    std::vector<std::size_t> results(count_slots(3));
    std::vector<std::size_t> finished;
    const auto calling_thread = std::this_thread::get_id();
    bool is_calling_thread = true;
    parallel_for_ordered(
        context, 200, [&](auto task, auto /*thread*/, auto slot) { results.at(slot) = task; },
        [&](auto /*task*/, auto slot) {
            finished.push_back(results[slot]);
            is_calling_thread = is_calling_thread && std::this_thread::get_id() == calling_thread;
        });
    std::vector<std::size_t> expected(200);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(finished == expected);
    CHECK(is_calling_thread);

    const auto throw_error = [](auto /*task*/, auto /*slot*/) { throw std::out_of_range("stop"); };
    CHECK_THROWS_AS(
        parallel_for_ordered(context, 200, [](auto...) {}, throw_error), std::out_of_range);
}

TEST_CASE("parallel_for rethrows a task's exception unchanged") {
    const ela::Context context(2);
    const auto body = [](std::size_t task, std::size_t /*thread*/) {
        if (task == 5) throw std::out_of_range("five");
    };
    CHECK_THROWS_WITH_AS(parallel_for(context, 100, body), "five", std::out_of_range);
}

TEST_CASE("parallel_for cancels running tasks when poll throws") {
    const ela::Context context(2, [] { throw std::runtime_error("stop"); });
    const auto body = [&](std::size_t task, std::size_t /*thread*/) {
        if (task == 0) return;
        for (;;) context.check_interrupt();
    };
    CHECK_THROWS_WITH(parallel_for(context, 2, body), "stop");
}
