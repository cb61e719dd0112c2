#pragma once

#include <string_view>

#include <weft/graph/definition.hpp>

// An op on 16-bit reals is the same op on floats, between two conversions. So no kernel and no
// gradient rule knows of those types. A plan drops the conversions between one op and the next.

namespace weft::detail {

template <class T, class A>
constexpr auto narrowed(A) noexcept;
template <class A>
constexpr auto widened(A) noexcept;

/// A fused loop converts as it loads, and rounds each 16-bit result, which leaves these no work.
template <Shortcut Which>
struct ImplicitCast : OpBase {
    static constexpr std::string_view name = "cast";
    static constexpr std::string_view device_code = "a";
    static constexpr Role role = Role::elementwise;
    static constexpr Shortcut shortcut = Which;
    static constexpr bool is_linear = true;

    static constexpr auto apply(auto a) noexcept { return a; }

    template <class>
    static constexpr float on_scalars(float value) noexcept {
        return value;
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return narrowed<typename A::Element>(widened(dy));
    }
};

/// A node in the type in which it is computed.
template <class A>
constexpr auto widened(A) noexcept {
    if constexpr (Half<typename A::Element>) {
        return MakeNode<ImplicitCast<Shortcut::widening>, float, typename A::Shape, A>{};
    } else {
        return typename A::Handle{};
    }
}

/// The way back, for a result of type `T`.
template <class T, class A>
constexpr auto narrowed(A) noexcept {
    if constexpr (Half<T>) {
        return MakeNode<ImplicitCast<Shortcut::narrowing>, T, typename A::Shape, A>{};
    } else {
        return typename A::Handle{};
    }
}

template <class Op>
concept Computes = !Op::only_moves && (Op::role == Role::elementwise || Op::role == Role::gemm ||
                                       Op::role == Role::kernel || Op::role == Role::measure);

/// Every op enters a graph through this. `Valid` is what the builder asserted.
template <class Op, class T, class S, bool Valid = true, class... Operands>
constexpr auto make_node(Operands...) noexcept {
    if constexpr (!Valid) {
        return Poison<T, S>{};
    } else if constexpr (all_of({!Half<T>, !Half<typename Operands::Element>...}) ||
                         !Computes<Op>) {
        return MakeNode<Op, T, S, Operands...>{};
    } else {
        return narrowed<T>(MakeNode<Op, Computed<T>, S, decltype(widened(Operands{}))...>{});
    }
}

}  // namespace weft::detail
