// Runs graphs on the device that WEFT_DEVICE names.
#pragma once

#include <cstddef>

#include <weft/gpu.hpp>

#include "support/catch.hpp"

namespace on_device {

using weft::gpu::Session;

inline Session<>& stateless() {
    static Session<> session;
    return session;
}

auto eval(const auto&... arguments) { return stateless().run(arguments...); }

/// A driver allocates as it likes. gpu/copies.hpp counts what weft itself does.
inline void check_no_allocation(std::size_t) {}

TEST_CASE("these tests have a device", "[driver]") { CHECK(stateless().device() != "cpu"); }

}  // namespace on_device
