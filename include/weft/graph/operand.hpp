#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/real.hpp>
#include <weft/graph/literal.hpp>
#include <weft/graph/make_node.hpp>

// How the arguments of a builder agree on one element type and become nodes of it.

namespace weft {

/// A node or a literal.
template <class A>
concept Operand = AnyNode<A> || detail::is_literal<A>;

namespace detail {

/// A literal or a `scalar<>`: it adopts its neighbour's element type.
template <class A>
concept Adaptable = Operand<A> && requires { A::value; };

template <class A>
concept HasValue = AnyNode<A> && !std::is_void_v<typename A::Element>;

template <class A>
concept RealNode = AnyNode<A> && Real<typename A::Element>;

template <class A>
inline constexpr bool is_half_node = requires { requires Half<typename A::Element>; };

/// An operand's own element type, and how strongly it insists on it.
template <class T, int Strength>
struct Preference {
    using Type = T;
    static constexpr int strength = Strength;

    template <class U, int Other>
    constexpr auto operator|(Preference<U, Other>) const noexcept {
        return std::conditional_t<(Other > Strength), Preference<U, Other>, Preference>{};
    }
};

template <class T>
using Mild = Preference<T, (std::floating_point<T> ? 10 : 0) + int{sizeof(T)}>;

template <class A>
constexpr auto preference() noexcept {
    if constexpr (is_literal<A>) {
        if constexpr (std::floating_point<decltype(A::value)>) {
            return Mild<float>{};
        } else {
            return Mild<std::conditional_t<std::in_range<int>(A::value), int, std::int64_t>>{};
        }
    } else if constexpr (Adaptable<A>) {
        return Mild<typename A::Element>{};
    } else if constexpr (HasValue<A>) {
        return Preference<typename A::Element, 100>{};
    } else {
        return Preference<float, 0>{};
    }
}

template <class... A>
struct Strongest {
    using Any = typename decltype((preference<A>() | ...))::Type;
    using Real = typename decltype((Mild<float>{} | ... | preference<A>()))::Type;
};

/// The type of the first operand that has one of its own, or else the widest.
template <class... A>
using CommonElement = typename Strongest<A...>::Any;

/// The same, except that literals on their own are floating-point.
template <class... A>
using CommonReal = typename Strongest<A...>::Real;

/// Why an argument cannot be an operand of some element type, worst last.
enum class Mismatch : std::uint8_t {
    fits,
    range,
    fraction,
    type,
    valueless,
    foreign,
    uncalled,
    raw_number
};

template <class T, class Value>
constexpr Mismatch mismatch_of_number(Value value) noexcept {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::floating_point<T>) {
        const auto real = static_cast<double>(value);
        const double magnitude = real < 0 ? -real : real;
        const bool overflows = is_finite(real) && magnitude > static_cast<double>(Limits::max());
        return overflows ? Mismatch::range : Mismatch::fits;
    } else if constexpr (std::floating_point<Value>) {
        return Mismatch::fraction;
    } else {
        const bool fits = std::cmp_greater_equal(+value, +Limits::min()) &&
                          std::cmp_less_equal(+value, +Limits::max());
        return fits ? Mismatch::fits : Mismatch::range;
    }
}

template <class T, class A>
constexpr Mismatch mismatch_of() noexcept {
    if constexpr (Adaptable<A>) {
        return mismatch_of_number<Computed<T>>(A::value);
    } else if constexpr (HasValue<A>) {
        return std::same_as<typename A::Element, T> ? Mismatch::fits : Mismatch::type;
    } else if constexpr (AnyNode<A>) {
        return Mismatch::valueless;
    } else if constexpr (std::is_function_v<std::remove_pointer_t<A>>) {
        return Mismatch::uncalled;
    } else {
        return Arithmetic<A> ? Mismatch::raw_number : Mismatch::foreign;
    }
}

template <class T, class... A>
inline constexpr Mismatch mismatch = [] {
    Mismatch worst = Mismatch::fits;
    for (const Mismatch each : {mismatch_of<T, A>()...}) worst = each > worst ? each : worst;
    return worst;
}();

/// Whether every argument can be an operand of type `T`. `check_operands` says why not.
template <class T, class... A>
inline constexpr bool operands_fit = mismatch<T, A...> == Mismatch::fits;

/// The return type is deduced so that the assertions fire where the builder calls this.
template <class T, class... A>
constexpr auto check_operands() noexcept {
    constexpr Mismatch found = mismatch<T, A...>;
    static_assert(detail::holds<(found != Mismatch::raw_number)>,
                  "weft: a plain number cannot be an operand; write 1_w (or weft::scalar<n>), or "
                  "feed a placeholder");
    static_assert(detail::holds<(found != Mismatch::uncalled)>,
                  "weft: this operand is a function; a declaration ends in parentheses, as in "
                  "weft::placeholder<\"x\", float>()");
    static_assert(detail::holds<(found != Mismatch::foreign)>,
                  "weft: an operand is a node or a literal; feed other values to a placeholder, as "
                  "in session.run(y, x = value)");
    static_assert(detail::holds<(found != Mismatch::valueless)>,
                  "weft: this operand is an effect without a value; order it with weft::after");
    static_assert(detail::holds<(found != Mismatch::type)>,
                  "weft: element types differ; convert one operand with weft::cast<T>. An op on "
                  "literals alone gives float: for double, write weft::exp(weft::scalar<1.0>)");
    static_assert(detail::holds<(found != Mismatch::fraction)>,
                  "weft: a fraction beside an integer; convert the integer with weft::cast<float>");
    static_assert(detail::holds<(found != Mismatch::range)>,
                  "weft: this number does not fit the element type");
}

template <class A>
inline constexpr Dims dims_of{};
template <AnyNode A>
inline constexpr const Dims& dims_of<A> = A::Shape::dims;

template <class T, class A>
constexpr auto as_node() noexcept {
    if constexpr (!operands_fit<T, A>) {
        return Poison<T, ShapeFrom<dims_of<A>>>{};
    } else if constexpr (requires { requires std::same_as<typename A::Element, T>; }) {
        return typename A::Handle{};
    } else {
        return MakeNode<Constant<to_bits(static_cast<Computed<T>>(A::value))>, T, Shape<>>{};
    }
}

template <class T, class A>
struct Converted {
    using Type = decltype(as_node<T, A>());
};

/// The common case, at the least cost to the compiler.
template <Element T, Hash Id, class S>
struct Converted<T, Node<Id, T, S>> {
    using Type = Node<Id, T, S>;
};

/// `A` as a node of type `T`, or a poison value if it cannot be one.
template <class T, class A>
using AsNode = typename Converted<T, A>::Type;

/// The one operand of an op, as a node of its own type.
template <class A>
constexpr auto operand(A) noexcept {
    check_operands<CommonElement<A>, A>();
    return AsNode<CommonElement<A>, A>{};
}

/// Zeros of a node's type and shape.
template <class A>
using ZerosLike = MakeNode<Constant<0>, typename A::Element, typename A::Shape>;

template <class A>
struct Typical {
    using Type = A;
};

template <Hash Id, Element T, class S>
struct Typical<Node<Id, T, S>> {
    using Type = MakeNode<Constant<0>, T, S>;
};

/// One operand that stands for all with the same type and shape. A rule keyed on it is worked out
/// once, and not again for each node of a deep model.
template <class A>
using KindOf = typename Typical<A>::Type;

}  // namespace detail
}  // namespace weft
