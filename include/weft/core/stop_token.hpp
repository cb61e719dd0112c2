#pragma once

// <stop_token>, or what to do for want of it.

#include <stop_token>
#include <version>

#if defined(_LIBCPP_VERSION) && !defined(__cpp_lib_jthread)
#error "weft: this libc++ has std::stop_token and std::jthread only with -fexperimental-library"
#endif
