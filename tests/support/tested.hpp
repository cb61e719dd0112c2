// Tests that hold on any device run their graphs through `tested::Session` and `tested::eval`. With
// -DWEFT_TEST_DEVICE=ON those use a `weft::gpu::Session`.
#pragma once

#ifdef WEFT_TEST_DEVICE

#include "support/on_device.hpp"

namespace tested = on_device;

#else

#include <cstddef>

#include <weft/weft.hpp>

#include "support/catch.hpp"

namespace tested {

using weft::eval, weft::Session;

inline void check_no_allocation(std::size_t allocations) { CHECK(allocations == 0); }

}  // namespace tested

#endif
