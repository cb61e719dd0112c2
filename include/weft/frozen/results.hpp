#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <limits>
#include <span>
#include <tuple>
#include <type_traits>

#include <weft/core/real.hpp>
#include <weft/exec/results.hpp>
#include <weft/frozen/limits.hpp>

// The results that a frozen model keeps, with room for its largest call.

namespace weft::detail::frozen {

/// What `run` would give, without the pinned names.
template <class TheLimits, class Result>
struct PinnedResult {
    using Type = Result;
};
template <class TheLimits, class T, Dim... Sizes>
struct PinnedResult<TheLimits, Tensor<T, Sizes...>> {
    using Type = TensorOf<T, typename PinnedShape<TheLimits, ShapeOf<Sizes...>>::Type>;
};
template <class TheLimits, class... Parts>
struct PinnedResult<TheLimits, std::tuple<Parts...>> {
    using Type = std::tuple<typename PinnedResult<TheLimits, Parts>::Type...>;
};

/// Calls `visit` with the result of each fetch in turn.
template <class Result>
void for_each_result(Result& result, const auto& visit) noexcept {
    if constexpr (requires { std::tuple_size<Result>::value; }) {
        std::apply([&](auto&... parts) { all_of({(for_each_result(parts, visit), true)...}); },
                   result);
    } else {
        visit(result);
    }
}

/// Gives a result the sizes of a call.
void give_sizes(auto&, const auto&) noexcept {}

template <class T, Dim... Sizes>
// NOLINTNEXTLINE(bugprone-exception-escape): the result has room for the largest call.
void give_sizes([[maybe_unused]] Tensor<T, Sizes...>& result,
                [[maybe_unused]] const auto& frame) noexcept {
    using S = ShapeOf<Sizes...>;
    if constexpr (!is_static_shape<S>) result.reuse(Uninitialized{}, frame.template extents<S>());
}

template <class Result>
std::span<std::byte> bytes_of_result(Result& result) noexcept {
    if constexpr (Arithmetic<Result>) {
        return std::as_writable_bytes(std::span(&result, 1));
    } else if constexpr (std::is_same_v<Result, Done>) {
        return {};
    } else {
        return std::as_writable_bytes(std::span(result.data(), result.size()));
    }
}

void fill_with_zeros(auto& results) noexcept {
    for_each_result(results,
                    [](auto& result) { std::ranges::fill(bytes_of_result(result), std::byte{0}); });
}

template <class T>
concept HasInvalidValue = std::is_signed_v<Computed<T>>;

/// Whether a result can tell a failure by its elements or by its size.
template <class Result>
inline constexpr bool shows_failure = HasInvalidValue<Result>;
template <class T, Dim... Sizes>
inline constexpr bool shows_failure<Tensor<T, Sizes...>> =
    HasInvalidValue<T> || !is_static_shape<ShapeOf<Sizes...>>;
template <class... Parts>
inline constexpr bool shows_failure<std::tuple<Parts...>> = (shows_failure<Parts> || ...);

/// Whether it has values, none of which can.
template <class Result>
inline constexpr bool hides_failure = !shows_failure<Result> && !std::is_same_v<Result, Done>;
template <class... Parts>
inline constexpr bool hides_failure<std::tuple<Parts...>> =
    !shows_failure<std::tuple<Parts...>> && (hides_failure<Parts> || ...);

template <class T>
void invalidate([[maybe_unused]] T& value) noexcept {
    if constexpr (std::is_floating_point_v<T>) {
        // As bits, since -ffast-math lets a compiler drop the store of a NaN.
        const auto nan = opaque(~BitsOf<T>{0} >> 1U);
        std::memcpy(&value, &nan, sizeof(T));
    } else if constexpr (Half<T>) {
        value = std::numeric_limits<T>::quiet_NaN();
    } else if constexpr (std::is_arithmetic_v<T>) {
        value = std::numeric_limits<T>::lowest();
    }
}

template <class T, Dim... Sizes>
void invalidate(Tensor<T, Sizes...>& result) noexcept {
    using S = ShapeOf<Sizes...>;
    for (T& value : result) invalidate(value);
    if constexpr (!HasInvalidValue<T> && !is_static_shape<S>)
        result.reuse(Uninitialized{}, Extents<S>{});
}

[[gnu::cold]] void mark_as_failed(auto& results) noexcept {
    for_each_result(results, [](auto& result) { invalidate(result); });
}

}  // namespace weft::detail::frozen
