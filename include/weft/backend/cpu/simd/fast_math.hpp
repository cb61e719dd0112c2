#pragma once

// What keeps lanes to IEEE 754 in a program that is built with -ffast-math.
//
// That flag lets a compiler regroup sums, estimate quotients and roots, and assume that no value is
// NaN or infinite. No pragma takes it back for inlined code on GCC. So each operation on lanes
// first hides its operands, which leaves the compiler nothing to combine or assume, and an
// instruction that it would replace is spelled in assembly. Without the flag, none of this is
// compiled.

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/core/compiler.hpp>
#include <weft/core/target.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::fast_math {

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__)
inline constexpr bool is_on = true;
#else
inline constexpr bool is_on = false;
#endif

#if !WEFT_EXTENSIONS && (defined(_M_FP_FAST) || defined(__FAST_MATH__))
#error "weft: this compiler's fast math would give wrong results; use /fp:precise"
#endif

template <class T>
inline constexpr bool affects = is_on && std::floating_point<T>;

/// The type in which assembly takes a `V`. Clang has no register for a pair of floats.
template <class V>
using Operand = std::conditional_t<sizeof(V) == sizeof(double), double, V>;

/// Makes the optimiser forget all that it knew of a value. It emits no instruction. With different
/// tags, it does not even know that two copies are equal.
template <int Tag = 0, class V>
[[gnu::always_inline]] constexpr void hide(V& a) noexcept {
    if (std::is_constant_evaluated()) return;
    auto operand = __builtin_bit_cast(Operand<V>, a);
#if !WEFT_EXTENSIONS
#elif defined(__SSE2__)
    asm("" : "+v"(operand) : "i"(Tag));
#elif defined(__aarch64__)
    asm("" : "+w"(operand) : "i"(Tag));
#else
    asm("" : "+m"(operand) : "i"(Tag));
#endif
    a = __builtin_bit_cast(V, operand);
}

/// GCC 12 crashes on one statement with two outputs.
template <class V>
[[gnu::always_inline]] constexpr void hide(V& a, V& b) noexcept {
    hide<0>(a);
    hide<1>(b);
}

/// Whether `pinned` is needed: only for x86 do compilers estimate by default.
#if defined(__SSE2__)
template <class T>
inline constexpr bool pins = affects<T>;
#else
template <class T>
inline constexpr bool pins = false;
#endif

/// `larger` is `a > b ? a : b`, and `smaller` is `a < b ? a : b`. `root` is that of `b`.
enum class Operation : std::uint8_t { quotient, larger, smaller, root };

/// One x86 instruction, which the compiler can neither replace nor give swapped operands.
template <Operation Wanted, class T, class V>
[[gnu::always_inline]] inline V pinned(const V& a, const V& b) noexcept {
    [[maybe_unused]] constexpr bool single = std::same_as<T, float>;
    [[maybe_unused]] constexpr bool packed = !std::same_as<T, V>;
    [[maybe_unused]] const auto x = __builtin_bit_cast(Operand<V>, a);
    [[maybe_unused]] const auto y = __builtin_bit_cast(Operand<V>, b);
    Operand<V> result{};
// An assembly template has to be a literal.
#if defined(__AVX__)
#define WEFT_BINARY(name) asm("v" name " {%2, %1, %0|%0, %1, %2}" : "=v"(result) : "v"(x), "v"(y))
#define WEFT_UNARY(name) asm("v" name " {%1, %0|%0, %1}" : "=v"(result) : "v"(y))
#else
#define WEFT_BINARY(name) asm(name " {%2, %0|%0, %2}" : "=x"(result) : "0"(x), "x"(y))
#define WEFT_UNARY(name) asm(name " {%1, %0|%0, %1}" : "=x"(result) : "x"(y))
#endif
#define WEFT_FORMS(name, PACKED)                             \
    if constexpr (packed && single) PACKED(name "ps");       \
    if constexpr (packed && !single) PACKED(name "pd");      \
    if constexpr (!packed && single) WEFT_BINARY(name "ss"); \
    if constexpr (!packed && !single) WEFT_BINARY(name "sd")
#if WEFT_EXTENSIONS && defined(__SSE2__)
    if constexpr (Wanted == Operation::quotient) {
        WEFT_FORMS("div", WEFT_BINARY);
    } else if constexpr (Wanted == Operation::larger) {
        WEFT_FORMS("max", WEFT_BINARY);
    } else if constexpr (Wanted == Operation::smaller) {
        WEFT_FORMS("min", WEFT_BINARY);
    } else {
        WEFT_FORMS("sqrt", WEFT_UNARY);
    }
#endif
#undef WEFT_FORMS
#undef WEFT_UNARY
#undef WEFT_BINARY
    return __builtin_bit_cast(V, result);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::fast_math
