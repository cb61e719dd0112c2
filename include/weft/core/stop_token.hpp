#pragma once

// <stop_token>, or what to do for want of it.

#include <stop_token>
#include <version>

#if defined(_LIBCPP_VERSION) && !defined(__cpp_lib_jthread)
#error "weft: this libc++ has std::stop_token and std::jthread only with -fexperimental-library"
#endif

namespace weft::detail {

/// For a local variable. GCC 12 would warn that libstdc++'s constructor reads it uninitialised.
[[gnu::noinline]] inline std::stop_source new_stop_source() { return {}; }

}  // namespace weft::detail
