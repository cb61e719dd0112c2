#pragma once

// `Vector<T, N>`: the vector extension of GCC and Clang, or else a class with the same operators.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <weft/backend/cpu/simd/target.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::native {

/// The signed integer of `Bytes` bytes, or the widest there is.
template <std::size_t Bytes>
using Signed =
    std::conditional_t<Bytes == 1, std::int8_t,
                       std::conditional_t<Bytes == 2, std::int16_t,
                                          std::conditional_t<Bytes == 4, int, std::int64_t>>>;

template <class T, int N>
struct VectorType;
template <class T>
struct VectorType<T, 1> {
    using type = T;
};

/// `N` values of `T` in one register; a single one is a plain `T`.
template <class T, int N>
using Vector = typename VectorType<T, N>::type;

#if WEFT_EXTENSIONS

template <class T, int N>
struct VectorType {
    using type [[gnu::vector_size(sizeof(T) * N)]] = T;
};

/// A vector at any element of an array.
template <class T, int N>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Vector<T, N> value;
};

/// Lanes `I` of `a` and `b`, counted through both.
template <int... I, class V>
[[gnu::always_inline]] inline auto shuffle(V a, V b) noexcept {
    return __builtin_shufflevector(a, b, I...);
}

/// `static_cast` in each lane.
template <class To, int N, class V>
[[gnu::always_inline]] inline Vector<To, N> convert_lanes(V v) noexcept {
    return __builtin_convertvector(v, Vector<To, N>);
}

#else

/// Each operator is a loop, which the compiler may vectorise.
template <class T, int N>
struct alignas(sizeof(T) * N) ArrayVector {
    T lanes[std::size_t{N}];

    ArrayVector() = default;

    template <class... U>
        requires(sizeof...(U) == N)
    constexpr ArrayVector(U... values) noexcept : lanes{static_cast<T>(values)...} {}

    /// The same bits, as from an intrinsic's register or to one.
    template <class V>
        requires(sizeof(V) == sizeof(T) * N)
    constexpr explicit(std::is_arithmetic_v<V>) ArrayVector(const V& bits) noexcept
        : ArrayVector(std::bit_cast<ArrayVector>(bits)) {}
    template <class V>
        requires(sizeof(V) == sizeof(T) * N && !std::is_arithmetic_v<V> && !requires { &V::lanes; })
    constexpr operator V() const noexcept {
        return std::bit_cast<V>(*this);
    }

    constexpr T& operator[](int i) noexcept { return lanes[i]; }
    constexpr T operator[](int i) const noexcept { return lanes[i]; }
};

template <class T, int N>
struct VectorType {
    using type = ArrayVector<T, N>;
};

/// A number beside a vector stands for itself in every lane.
template <class T>
constexpr T lane_of(const auto& operand, int i) noexcept {
    if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(operand)>>) {
        return static_cast<T>(operand);
    } else {
        return static_cast<T>(operand[i]);
    }
}

template <class T, int N>
constexpr ArrayVector<T, N> generate(auto lane) noexcept {
    ArrayVector<T, N> result{};
    for (int i = 0; i < N; ++i) result[i] = static_cast<T>(lane(i));
    return result;
}

#define WEFT_OPERATOR(op, Result, sign)                                                    \
    template <class T, int N>                                                              \
    constexpr auto operator op(const ArrayVector<T, N>& a, const auto& b) noexcept {       \
        return generate<Result, N>([&](int i) { return sign(a[i] op lane_of<T>(b, i)); }); \
    }                                                                                      \
    template <class T, int N, class Number>                                                \
        requires std::is_arithmetic_v<Number>                                              \
    constexpr auto operator op(const Number& a, const ArrayVector<T, N>& b) noexcept {     \
        return generate<T, N>([&](int) { return a; }) op b;                                \
    }
#define WEFT_ARITHMETIC(op) WEFT_OPERATOR(op, T, +)
#define WEFT_COMPARISON(op) WEFT_OPERATOR(op, Signed<sizeof(T)>, -static_cast<int>)
WEFT_ARITHMETIC(+)
WEFT_ARITHMETIC(-)
WEFT_ARITHMETIC(*)
WEFT_ARITHMETIC(/)
WEFT_ARITHMETIC(&)
WEFT_ARITHMETIC(|)
WEFT_ARITHMETIC(^)
WEFT_ARITHMETIC(<<)
WEFT_ARITHMETIC(>>)
WEFT_COMPARISON(==)
WEFT_COMPARISON(!=)
WEFT_COMPARISON(<)
WEFT_COMPARISON(<=)
WEFT_COMPARISON(>)
WEFT_COMPARISON(>=)
#undef WEFT_COMPARISON
#undef WEFT_ARITHMETIC
#undef WEFT_OPERATOR

template <class T, int N>
constexpr auto operator-(const ArrayVector<T, N>& a) noexcept {
    return generate<T, N>([&](int i) { return -a[i]; });
}

template <int... I, class T, int N>
constexpr ArrayVector<T, sizeof...(I)> shuffle(ArrayVector<T, N> a, ArrayVector<T, N> b) noexcept {
    return {(I < N ? a : b)[I % N]...};
}

template <class To, int N, class V>
constexpr Vector<To, N> convert_lanes(V v) noexcept {
    return generate<To, N>([&](int i) { return v[i]; });
}

template <class Mask, int N, class A, class B>
constexpr auto blend(ArrayVector<Mask, N> mask, A a, B b) noexcept {
    using T = std::remove_cvref_t<decltype((a + b)[0])>;
    return generate<T, N>([&](int i) { return mask[i] ? lane_of<T>(a, i) : lane_of<T>(b, i); });
}

#endif

/// `mask ? a : b` in each lane, which no class can overload.
template <class Mask, class A, class B>
[[gnu::always_inline]] constexpr auto blend(Mask mask, A a, B b) noexcept {
    return mask ? a : b;
}

template <int N, class T>
[[gnu::always_inline]] inline Vector<T, N> load_whole(const T* source) noexcept {
    if constexpr (N == 1) {
        return *source;
    } else {
#if WEFT_EXTENSIONS
        return reinterpret_cast<const Unaligned<T, N>*>(source)->value;
#else
        Vector<T, N> v;
        std::memcpy(v.lanes, source, sizeof v);
        return v;
#endif
    }
}

template <int N, class T>
[[gnu::always_inline]] inline void store_whole(T* target, Vector<T, N> v) noexcept {
    if constexpr (N == 1) {
        *target = v;
    } else {
#if WEFT_EXTENSIONS
        reinterpret_cast<Unaligned<T, N>*>(target)->value = v;
#else
        std::memcpy(target, v.lanes, sizeof v);
#endif
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::native
