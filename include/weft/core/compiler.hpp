#pragma once

// The hints that GCC and Clang take, and that do nothing on a compiler without their extensions.
// Defining WEFT_NO_EXTENSIONS tests that form on those two. <weft/frozen.hpp> includes every user
// of the macros below, and then undefines them.

#include <type_traits>

#if (defined(__GNUC__) || defined(__clang__)) && !defined(WEFT_NO_EXTENSIONS)
#define WEFT_EXTENSIONS 1
// Before C++23, no standard attribute applies to a lambda's call operator.
#define WEFT_INLINE __attribute__((always_inline))
#else
#define WEFT_EXTENSIONS 0
#define WEFT_INLINE
#endif

#if defined(_MSC_VER)
#define WEFT_NO_UNIQUE_ADDRESS [[msvc::no_unique_address]]
#else
#define WEFT_NO_UNIQUE_ADDRESS [[no_unique_address]]
#endif

namespace weft::detail {

/// The same integer or pointer, about which the optimiser knows nothing.
template <class T>
[[gnu::always_inline]] constexpr T opaque(T value) noexcept {
#if WEFT_EXTENSIONS
    if (!std::is_constant_evaluated()) asm("" : "+r"(value));
#endif
    return value;
}

[[gnu::always_inline]] inline void assume([[maybe_unused]] bool condition) noexcept {
#if WEFT_EXTENSIONS
    if (!condition) __builtin_unreachable();
#endif
}

/// Asks for the cache line at `address`. One that is not needed soon goes to `Level` 2.
template <int Level = 1>
[[gnu::always_inline]] inline void prefetch([[maybe_unused]] const void* address) noexcept {
#if WEFT_EXTENSIONS
    __builtin_prefetch(address, 0, 4 - Level);
    // Otherwise GCC finds that the caller has no effect, and deletes the call.
    if constexpr (Level == 1) asm volatile("");
#endif
}

[[gnu::always_inline]] inline void prefetch_to_write(
    [[maybe_unused]] const void* address) noexcept {
#if WEFT_EXTENSIONS
    __builtin_prefetch(address, 1);
#endif
}

/// Idles for some tens of nanoseconds.
inline void relax() noexcept {
#if WEFT_EXTENSIONS && (defined(__x86_64__) || defined(__i386__))
    __builtin_ia32_pause();
#elif WEFT_EXTENSIONS && defined(__aarch64__)
    asm volatile("isb");  // `yield` takes no time on most cores.
#endif
}

}  // namespace weft::detail
