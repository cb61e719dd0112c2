#pragma once

#include <cstddef>
#include <memory>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#include <weft/core/memory.hpp>

namespace weft::detail {

/// Asks for large pages under memory that has yet to be written. They are quicker to map, and
/// streaming through them misses the TLB far less.
inline void ask_for_huge_pages([[maybe_unused]] const AlignedBuffer& memory) noexcept {
#if defined(__linux__)
    constexpr std::size_t page = std::size_t{2} << 20U;
    void* start = memory.data();
    auto bytes = static_cast<std::size_t>(memory.capacity());
    if (std::align(page, page, start, bytes) != nullptr)
        ::madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace weft::detail
