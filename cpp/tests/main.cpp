// The test runner. It skips the tests if the instruction set in ELA_ISA is unavailable.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "ela/core/simd/dispatch.hpp"

int main(int argc, char** argv) {
    // ELA_ISA is only an upper limit: without this check, the tests would pass for an
    // instruction set that they did not run.
    const char* requested = std::getenv("ELA_ISA");
    const std::string_view selected = ela::detail::to_string(ela::detail::get_instruction_set());
    if (requested != nullptr && requested != selected) {
        std::cout << "skipped: ELA_ISA=" << requested << " is unavailable; the engine selects "
                  << selected << '\n';
        return 77;  // SKIP_RETURN_CODE in CMakeLists.txt
    }
    return doctest::Context(argc, argv).run();
}
