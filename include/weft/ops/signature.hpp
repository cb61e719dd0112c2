#pragma once

#include <concepts>
#include <type_traits>

#include <weft/ops/elementwise.hpp>

// An op's element types, as a function type. `template <class T> using Signature = int(T, bool)`
// takes any type of the op's domain and a mask, and gives integers. The default is `T(T...)`.

namespace weft::detail {

/// The `T` of a signature, before the operands have decided it.
struct Undecided {};

template <class P, class T>
using Decided = std::conditional_t<std::same_as<P, Undecided>, T, P>;

template <class Op, class... A>
struct SignatureOf {
    using Type = Undecided(std::conditional_t<true, Undecided, A>...);
};

template <class Op, class... A>
    requires requires { typename Op::template Signature<Undecided>; }
struct SignatureOf<Op, A...> {
    using Type = typename Op::template Signature<Undecided>;
};

/// Operands that fit a signature, as nodes. `T` is what they decided.
template <class T, class Result, class... Nodes>
struct Typed {};

/// Operands that do not, which has been reported.
struct Untyped {};

/// What stands for an op's result after a mistake: most ops keep their first operand's shape.
template <class First = Undecided, class...>
inline constexpr Poison<CommonElement<First>, ShapeFrom<dims_of<First>>> poison_result{};

template <class Op, class R, class... P, class... A>
constexpr auto match_signature(R (*)(P...), A...) noexcept {
    if constexpr ((is_poisoned_node<A> || ...)) {
        return Untyped{};
    } else if constexpr (sizeof...(P) != sizeof...(A)) {
        static_assert(detail::holds<never<Op>>, "weft: this op takes another number of operands");
        return Untyped{};
    } else {
        using T = ElementIn<Op::domain, Undecided,
                            std::conditional_t<std::same_as<P, Undecided>, A, Undecided>...>;
        constexpr bool has_t = (std::same_as<P, Undecided> || ...);
        if constexpr (!(Element<Decided<R, T>> && ... && Element<Decided<P, T>>)) {
            static_assert(detail::holds<never<Op>>,
                          "weft: an op takes and gives float, double, float16, bfloat16, int, "
                          "int64_t, int8_t, uint8_t or bool");
            return Untyped{};
        } else if constexpr (!(operands_fit<Decided<P, T>, A> && ...)) {
            constexpr Selection<sizeof...(A)> mismatches{!operands_fit<Decided<P, T>, A>...};
            check_operands<Decided<TypeAt<mismatches.at[0], P...>, T>,
                           TypeAt<mismatches.at[0], A...>>();
            return Untyped{};
        } else if constexpr (has_t && !in_domain<T>(Op::domain)) {
            check_domain<Op::domain, MakeNode<Constant<0>, T, Shape<>>>();
            return Untyped{};
        } else {
            return Typed<T, Decided<R, T>, AsNode<Decided<P, T>, A>...>{};
        }
    }
}

/// `Typed` or `Untyped`.
template <class Op, class... A>
using TypedOperands = decltype(match_signature<Op>(
    static_cast<typename SignatureOf<Op, A...>::Type*>(nullptr), std::declval<A>()...));

}  // namespace weft::detail
