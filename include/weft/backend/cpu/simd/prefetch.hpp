#pragma once

#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// Asks for the cache line at `address`.
[[gnu::always_inline]] inline void prefetch(const void* address) noexcept {
    __builtin_prefetch(address);
    asm volatile("");  // Otherwise GCC finds that the caller has no effect, and deletes the call.
}

/// The same for a line that is not needed soon enough to displace one from the first level.
[[gnu::always_inline]] inline void prefetch_to_second_level(const void* address) noexcept {
    __builtin_prefetch(address, 0, 2);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
