#pragma once

#include <array>
#include <cstddef>

#include <weft/core/memory.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail {

/// Row-major elements of a type and rank that their user knows.
struct Value {
    using Sizes = AxisSizes;

    void* data = nullptr;
    Sizes sizes{1, 1, 1, 1, 1, 1};  ///< Ones beyond the rank.

    [[nodiscard]] std::byte* bytes() const noexcept { return static_cast<std::byte*>(data); }

    /// Throws if no memory could hold the elements.
    [[nodiscard]] Index byte_count(Index element_bytes) const {
        Index count = element_bytes;
        for (const Index size : sizes) count = checked_product(count, size);
        return count;
    }

    /// The sizes of one index of the first axis.
    [[nodiscard]] Sizes row_sizes() const noexcept {
        return {sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], 1};
    }
};

}  // namespace weft::detail
