#pragma once

// Sessions on a GPU, and all of <weft/weft.hpp>. Building needs no toolkit, as the drivers are
// opened at run time.

#include <weft/weft.hpp>

// As in weft.hpp.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wshadow"
#endif

#include <weft/gpu/devices.hpp>
#include <weft/gpu/prefetch.hpp>
#include <weft/gpu/session.hpp>
#include <weft/ops/on_host.hpp>

#pragma GCC diagnostic pop
