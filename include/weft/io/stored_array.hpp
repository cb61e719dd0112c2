#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <weft/core/element.hpp>
#include <weft/core/index.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail::files {

/// NumPy's bool. Any byte but 0 is true: Pillow, for one, writes 255.
struct Truth {
    std::uint8_t byte;
};

/// A type of number in a file, in NumPy's terms.
struct StoredType {
    char kind = 0;  ///< 'b' for Boolean, 'u' for unsigned, 'i' for signed, 'f' for floating-point.
    std::size_t bytes = 0;
    std::endian order = std::endian::native;

    /// Calls `visitor` with a value of the C++ type. False if there is none.
    bool visit(auto visitor) const {
        const auto offer = [&](char offered, auto... values) {
            return kind == offered && ((bytes == sizeof(values) && (visitor(values), true)) || ...);
        };
        return offer('b', Truth{}) ||
               offer('u', std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{}) ||
               offer('i', std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}) ||
               offer('f', float16{}, float{}, double{});
    }
};

/// What a file's header says about the elements that follow it.
struct StoredArray {
    StoredType type{};
    std::vector<Index> sizes{};
    bool column_major = false;
    std::uint64_t header_bytes = 0;

    /// Such as "[60000, 28, 28]".
    [[nodiscard]] std::string shape_text() const {
        std::string text;
        for (const Index size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
        return "[" + text + "]";
    }

    /// Whether the header and the elements take at most `bytes`, found without overflow.
    [[nodiscard]] bool fits_within(std::uint64_t bytes) const noexcept {
        if (std::find(sizes.begin(), sizes.end(), 0) != sizes.end()) return true;
        std::uint64_t room = (bytes - std::min(header_bytes, bytes)) / type.bytes;
        for (const Index size : sizes) room /= static_cast<std::uint64_t>(size);
        return room > 0;
    }
};

/// Lays a file's axes over the `wanted` ones, one for one. The last wanted axis that is not a
/// static 1 takes all that remain, unless it is the first: examples are never merged, so images
/// cannot pass for labels. False if the shapes do not fit.
template <class = OnDemand>
bool match_axes(std::span<const Index> stored, const Dims& wanted, std::span<Index> sizes) {
    // An empty array's other axes can be of any size, so their product can overflow.
    Index room = std::numeric_limits<Index>::max();
    for (const Index size : stored) room /= std::max<Index>(size, 1);
    if (room == 0) return false;

    int last = wanted.rank - 1;
    while (last > 0 && wanted[last] == 1) --last;

    for (int axis = 0; axis < wanted.rank; ++axis) {
        const std::size_t most = axis == last && axis > 0 ? stored.size() : 1;
        const auto merged = stored.first(std::min(most, stored.size()));
        stored = stored.subspan(merged.size());

        Index size = 1;
        for (const Index factor : merged) size *= factor;
        if (wanted[axis].is_static() && wanted[axis].size() != size) return false;
        sizes[static_cast<std::size_t>(axis)] = size;
    }
    return std::all_of(stored.begin(), stored.end(), [](Index size) { return size == 1; });
}

}  // namespace weft::detail::files
