#pragma once

// A large kernel can be run in parts, in any order or at once. Kernels cut only between elements
// that are computed independently, and choose their method by the whole, so no cut changes a bit.

#include <algorithm>

#include <weft/core/index.hpp>
#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// A run of rows, columns or depths.
struct Range {
    Index first;
    Index size;

    constexpr Index end() const noexcept { return first + size; }

    /// At most `limit` of this range, from `position` on.
    constexpr Range part(Index position, Index limit) const noexcept {
        return {position, std::min(limit, end() - position)};
    }
};

/// One of `count` nearly equal shares of a kernel's work. By default, all of it.
struct Part {
    int index = 0;
    int count = 1;

    /// This share of `[0, size)`, cut at multiples of `granule`. It may be empty.
    constexpr Range of(Index size, Index granule = 1) const noexcept {
        if (count == 1) return {0, size};
        const Index granules = round_up(size, granule) / granule;
        const Index first = granules * index / count * granule;
        const Index end = granules * (index + 1) / count * granule;
        return {first, std::min(end, size) - first};
    }
};

/// In place of a `Part`, for work that is never cut. Fixed sizes stay fixed.
struct Whole {
    template <AnySize Size>
    struct All {
        Fixed<0> first;
        Size size;
    };

    template <AnySize Size>
    static constexpr All<Size> of(Size size) noexcept {
        return {{}, size};
    }

    constexpr operator Part() const noexcept { return {}; }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
