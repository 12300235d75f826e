// Force-included by the coverage build. It compiles `dispatch` without its AVX instantiations,
// which that build never runs, and which gcov cannot always separate from the baseline ones.
#pragma once

// The system headers of dispatch.hpp, which need __x86_64__.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#pragma push_macro("__x86_64__")
#undef __x86_64__
#include "ela/core/simd/dispatch.hpp"
#pragma pop_macro("__x86_64__")
