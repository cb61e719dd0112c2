// Tests that hold on any device run their graphs through `tested::Session` and `tested::eval`. With
// -DWEFT_TEST_DEVICE=ON those use a `weft::gpu::Session`, on the device that WEFT_DEVICE names.
#pragma once

#include <cstddef>

#include <weft/weft.hpp>

#include "support/catch.hpp"

#ifdef WEFT_TEST_DEVICE

#include <weft/gpu.hpp>

namespace tested {

using weft::gpu::Session;

/// A driver allocates as it likes. gpu/copies.hpp counts what weft itself does.
inline void check_no_allocation(std::size_t) {}

inline Session<>& stateless() {
    static Session<> session;
    return session;
}

auto eval(const auto&... arguments) { return stateless().run(arguments...); }

TEST_CASE("these tests have a device") { CHECK(stateless().device() != "cpu"); }

}  // namespace tested

#else

namespace tested {

using weft::eval, weft::Session;

inline void check_no_allocation(std::size_t allocations) { CHECK(allocations == 0); }

}  // namespace tested

#endif
