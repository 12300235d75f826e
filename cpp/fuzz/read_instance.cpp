// The libFuzzer target for all instance readers. Any input must either be rejected with a one-line
// message that names the file, or give a problem whose incremental evaluation is exact and whose
// formatted file reads back as the same arrays.
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "../tests/delta_evaluation_checks.hpp"
#include "ela/problems/load.hpp"

namespace {

void assert_true(bool condition) {
    if (!condition) std::abort();
}

std::optional<ela::Instance> try_read_instance(std::string_view text) {
    try {
        return ela::detail::read_instance({ela::detail::TextReader(text, "input")});
    } catch (const ela::InputError& error) {
        const std::string_view message = error.what();
        assert_true(message.substr(0, 5) == "input" &&
                    message.find('\n') == std::string_view::npos);
        return std::nullopt;
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    const auto instance = try_read_instance({reinterpret_cast<const char*>(bytes), size});
    if (!instance) return 0;
    assert_true(is_delta_evaluation_exact(*instance->problem, 3));
    const auto round_trip = try_read_instance(instance->format_file());
    assert_true(round_trip.has_value());
    for (const auto& [name, array] : instance->data.arrays)
        assert_true(round_trip->data[name].values == array.values);
    return 0;
}
