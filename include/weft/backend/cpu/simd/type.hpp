#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/simd/fast_math.hpp>
#include <weft/backend/cpu/simd/memory.hpp>
#include <weft/backend/cpu/simd/native.hpp>
#include <weft/core/index.hpp>
#include <weft/core/misuse.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// `N` values of `T` in one register, zero by default. `Lanes<T, 1>` is a plain scalar, and works
/// in constant expressions.
///
/// Lanes of `bool` are a mask: each is all ones or all zeros, and as wide as the lanes that would
/// fill a register, so it passes from a comparison to a `select` as it is. In memory each is a
/// byte.
template <class T, int N>
struct Lanes {
    static_assert(detail::holds<(N > 0 && (N & (N - 1)) == 0 && N <= lanes_of<T>)>,
                  "weft: lanes come in powers of two that fit a register");

    using Element = T;
    static constexpr int size = N;
    static constexpr bool is_mask = std::is_same_v<T, bool> && N > 1;

    /// What one lane holds while in a register.
    using Stored = std::conditional_t<is_mask, native::Signed<register_bytes / N>, T>;
    using Raw = native::Vector<Stored, N>;

    Raw raw{};

    constexpr Lanes() noexcept = default;

    /// The same value in every lane.
    [[gnu::always_inline]] constexpr explicit Lanes(const T& value) noexcept {
        if constexpr (N == 1) {
            raw = value;
        } else if constexpr (is_mask) {
            raw = Raw{} - static_cast<Stored>(value);
        } else if constexpr (fast_math::affects<T>) {
            raw = native::repeat(value, std::make_integer_sequence<int, N>{});
        } else {
            raw = value - Raw{};  // Adding zero instead would lose the sign of -0.0.
        }
    }

    [[gnu::always_inline]] static constexpr Lanes from_raw(const Raw& value) noexcept {
        Lanes result;
        result.raw = value;
        return result;
    }

    /// Reads `count <= N` elements; the other lanes are zero.
    [[gnu::always_inline]] static constexpr Lanes load(const T* source,
                                                       AnySize auto count) noexcept {
        if constexpr (N == 1) {
            return count == 0 ? Lanes{} : Lanes(*source);
        } else if constexpr (is_mask) {
            const auto bytes =
                native::load<N>(reinterpret_cast<const std::uint8_t*>(source), count);
            return from_raw(-native::resize_integers<Stored, N>(bytes));
        } else {
            return from_raw(native::load<N>(source, count));
        }
    }

    /// Writes the first `count <= N` lanes.
    [[gnu::always_inline]] constexpr void store(T* target, AnySize auto count) const noexcept {
        if constexpr (N == 1) {
            if (count != 0) *target = raw;
        } else if constexpr (is_mask) {
            const auto bytes = native::resize_integers<std::uint8_t, N>(-raw);
            native::store<N>(reinterpret_cast<std::uint8_t*>(target), bytes, count);
        } else {
            native::store<N>(target, raw, count);
        }
    }

    [[gnu::always_inline]] constexpr T operator[]([[maybe_unused]] int lane) const noexcept {
        if constexpr (N == 1) {
            return raw;
        } else {
            return static_cast<T>(raw[lane]);
        }
    }
};

/// The bits of each lane as an integer of the same width.
template <std::floating_point T, int N>
[[gnu::always_inline]] constexpr auto to_bits(Lanes<T, N> a) noexcept {
    return __builtin_bit_cast(native::Vector<native::Signed<sizeof(T)>, N>, a.raw);
}

/// As many lanes as a register holds.
template <class T>
using Register = Lanes<T, lanes_of<T>>;

/// One value with the arithmetic of lanes, which no compiler flag changes.
template <class T>
using Single = Lanes<T, 1>;

/// The type in which loops that only move or order values treat a `T`: `bool` is a byte, 0 or 1.
template <class T>
using AsNumber = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

/// The count of a whole register.
template <class T>
inline constexpr Fixed<lanes_of<T>> whole{};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
