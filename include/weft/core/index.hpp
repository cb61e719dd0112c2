#pragma once

#include <cstddef>
#include <type_traits>

namespace weft::detail {

using Index = std::ptrdiff_t;

/// Every buffer that weft owns starts on this boundary, whatever the target's vector width.
inline constexpr std::size_t alignment = 64;

/// A size known while compiling. Kernels take each size as either a `Fixed` or an `Index`.
template <Index N>
struct Fixed {
    static constexpr Index value = N;
    constexpr operator Index() const noexcept { return N; }
};

template <Index A, Index B>
constexpr Fixed<A * B> operator*(Fixed<A>, Fixed<B>) noexcept {
    return {};
}

template <class Size>
inline constexpr bool is_fixed = false;
template <Index N>
inline constexpr bool is_fixed<Fixed<N>> = true;

template <class Size>
concept AnySize = is_fixed<Size> || std::is_same_v<Size, Index>;

constexpr Index round_up(Index value, Index multiple) noexcept {
    return (value + multiple - 1) / multiple * multiple;
}

/// `divisor` is positive.
constexpr Index floor_divide(Index value, Index divisor) noexcept {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

}  // namespace weft::detail
