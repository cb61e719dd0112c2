#pragma once

#include <type_traits>

#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// What is left of `size` after whole runs of `N`; it is `Fixed` when `size` is.
template <Index N, AnySize Size>
constexpr auto tail_of([[maybe_unused]] Size size) noexcept {
    if constexpr (is_fixed<Size>) {
        return Fixed<Size::value % N>{};
    } else {
        return Index{size % N};
    }
}

/// Calls `body(offset, count)` over `[0, size)`: with `Fixed<N>` for each whole vector, then once
/// for the tail, if there is one. The tail's count is `Fixed` when `size` is.
template <int N, AnySize Size>
[[gnu::always_inline]] constexpr void for_each_vector(Size size, auto&& body) noexcept {
    const Index end = size - size % N;
    if constexpr (!is_fixed<Size>) {
        for (Index offset = 0; offset < end; offset += N) body(offset, Fixed<N>{});
        if constexpr (N > 1) {
            if (end < size) body(Index{end}, Index{size - end});
        }
    } else {
        if constexpr (Size::value >= N) {
            for (Index offset = 0; offset < end; offset += N) body(offset, Fixed<N>{});
        }
        if constexpr (Size::value % N != 0) body(Index{end}, Fixed<Size::value % N>{});
    }
}

/// Makes only those of the calls above that lie in `range`, which cuts no vector.
template <int N, AnySize Size>
[[gnu::always_inline]] constexpr void for_each_vector(Size size, Range range,
                                                      auto&& body) noexcept {
    const Index end = range.end() - range.size % N;
    for (Index offset = range.first; offset < end; offset += N) body(offset, Fixed<N>{});
    if constexpr (N > 1 && !std::is_same_v<decltype(tail_of<N>(size)), Fixed<0>>) {
        if (end < range.end()) body(Index{end}, tail_of<N>(size));
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
