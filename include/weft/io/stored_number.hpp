#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/real.hpp>

// Whether an element type can take a number that a file stores.

namespace weft::detail::files {

/// An integer type or `bool` must hold the value exactly. A floating-point type may round it, but
/// not to infinity.
template <class T, class Stored>
bool fits(const Stored& value) noexcept {
    using Limits = std::numeric_limits<T>;
    if constexpr (Half<T>) {
        const auto real = static_cast<double>(value);
        return !is_finite(real) ||
               (fits<float>(real) && is_finite(float{static_cast<T>(static_cast<float>(real))}));
    } else if constexpr (std::same_as<T, float> && std::same_as<Stored, double>) {
        return !is_finite(value) || std::abs(value) <= double{Limits::max()};
    } else if constexpr (std::floating_point<T>) {
        return true;
    } else if constexpr (std::floating_point<Stored>) {
        // Unlike the largest T, the power of two above it is exact in floating point.
        const Stored limit = std::ldexp(Stored{1}, Limits::digits);
        return is_finite(value) && value >= static_cast<Stored>(Limits::min()) && value < limit &&
               std::trunc(value) == value;
    } else {
        return std::cmp_greater_equal(value, +Limits::min()) &&
               std::cmp_less_equal(value, +Limits::max());
    }
}

}  // namespace weft::detail::files
