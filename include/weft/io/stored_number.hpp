#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

// Numbers as files store them, and whether an element type can take them.

namespace weft::detail::files {

template <class Stored>
Stored load_big_endian(const unsigned char* bytes) noexcept {
    std::array<unsigned char, sizeof(Stored)> native{};
    if constexpr (std::endian::native == std::endian::big) {
        std::copy_n(bytes, native.size(), native.begin());
    } else {
        std::reverse_copy(bytes, bytes + native.size(), native.begin());
    }
    return std::bit_cast<Stored>(native);
}

/// An integer type or `bool` must hold the value exactly. A floating-point type may round it, but
/// not to infinity.
template <class T, class Stored>
bool fits(Stored value) noexcept {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::floating_point<T>) {
        const auto magnitude = std::abs(static_cast<double>(value));
        return sizeof(Stored) <= sizeof(T) || !std::isfinite(magnitude) ||
               magnitude <= double{Limits::max()};
    } else if constexpr (std::floating_point<Stored>) {
        // Unlike the largest T, the power of two above it is exact in floating point.
        const Stored limit = std::ldexp(Stored{1}, Limits::digits);
        return value >= static_cast<Stored>(Limits::min()) && value < limit &&
               std::trunc(value) == value;
    } else {
        return std::cmp_greater_equal(value, +Limits::min()) &&
               std::cmp_less_equal(value, +Limits::max());
    }
}

}  // namespace weft::detail::files
