#pragma once

#include <concepts>
#include <initializer_list>
#include <type_traits>

#include <weft/core/dim.hpp>
#include <weft/core/element.hpp>
#include <weft/core/index.hpp>
#include <weft/core/name.hpp>
#include <weft/graph/operand.hpp>
#include <weft/graph/placeholder.hpp>
#include <weft/graph/variable.hpp>
#include <weft/nn/conv.hpp>
#include <weft/nn/dense.hpp>
#include <weft/nn/pool.hpp>

// Calls that people bring from NumPy, TensorFlow and PyTorch. Each overload here is a compile error
// that says what to write, where the compiler would only say that no function matches.

namespace weft {
namespace detail {

/// An axis or some sizes, given at run time.
struct PlainSizes {
    // NOLINTBEGIN(*-explicit-constructor)
    constexpr PlainSizes(Integer auto) noexcept {}
    constexpr PlainSizes(std::initializer_list<Dim>) noexcept {}
    // NOLINTEND(*-explicit-constructor)
};

template <class A, class T = typename A::Element>
constexpr auto refuse_plain_sizes() noexcept {
    static_assert(detail::holds<never<A>>,
                  "weft: axes and sizes go in angle brackets, as in weft::sum<1>(a), "
                  "weft::argmax<1>(a), weft::concat<0>(a, b) and weft::reshape<-1, 4>(a)");
    return Poison<T, Shape<>>{};
}

template <class A>
constexpr auto refuse_node_bound() noexcept {
    static_assert(detail::holds<never<A>>,
                  "weft: a slice's bounds are sizes, not nodes; for n positions from a node's "
                  "value, write weft::gather<axis>(a, begin + weft::iota<n>())");
    return Poison<typename A::Element, typename A::Shape>{};
}

template <class A>
constexpr auto refuse_two_operands() noexcept {
    static_assert(detail::holds<never<A>>,
                  "weft: max and min reduce one node; for two, use weft::maximum or weft::minimum");
    return Poison<typename A::Element, typename A::Shape>{};
}

template <class Declared>
constexpr auto refuse_nameless(Declared declared) noexcept {
    static_assert(detail::holds<never<Declared>>,
                  "weft: the name comes first, in the angle brackets, as in "
                  "weft::placeholder<\"x\", float, 3>() and weft::dense<\"out\", 10>()");
    return declared;
}

template <class Declared>
constexpr auto refuse_plain_elements(Declared declared) noexcept {
    static_assert(detail::holds<never<Declared>>,
                  "weft: a graph takes no plain numbers in braces; write "
                  "weft::constant<float>(1_w, 2_w), or weft::table for an array");
    return declared;
}

template <class Layer>
constexpr auto refuse_one_side(Layer layer) noexcept {
    static_assert(
        detail::holds<never<Layer>>,
        "weft: a 2-D window has a height and a width, as in weft::conv2d<\"name\", 32, 3, 3>() "
        "and weft::max_pool2d<2, 2>()");
    return layer;
}

template <class A>
constexpr auto refuse_compound_assignment() noexcept {
    static_assert(detail::holds<never<A>>,
                  "weft: a node cannot change; give a + b a new name, or run a variable's "
                  "v.assign_add(b) or v.assign_sub(b)");
    return PoisonEffect{};
}

}  // namespace detail

template <AnyNode A>
constexpr auto sum(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto prod(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto mean(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto max(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto min(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto any(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto all(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto cumsum(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto reshape(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto transpose(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto expand_dims(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto squeeze(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto broadcast_to(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <int Axis = 0, AnyNode A>
constexpr auto slice(A, detail::PlainSizes, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <int Axis = 0, AnyNode A>
constexpr auto slice(A, AnyNode auto, auto...) noexcept {
    return detail::refuse_node_bound<A>();
}

template <int Axis, auto Begin, auto End = 0, AnyNode A>
    requires AnyNode<decltype(Begin)> || AnyNode<decltype(End)>
constexpr auto slice(A) noexcept {
    return detail::refuse_node_bound<A>();
}

template <AnyNode A>
constexpr auto one_hot(A, detail::PlainSizes) noexcept {
    return detail::refuse_plain_sizes<A, float>();
}

template <AnyNode A>
constexpr auto argmax(A, detail::PlainSizes = 0) noexcept {
    return detail::refuse_plain_sizes<A, int>();
}

template <AnyNode A>
constexpr auto argmin(A, detail::PlainSizes = 0) noexcept {
    return detail::refuse_plain_sizes<A, int>();
}

template <AnyNode A>
constexpr auto concat(A, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A>
constexpr auto stack(A, auto...) noexcept {
    return detail::refuse_plain_sizes<A>();
}

template <AnyNode A, Operand B>
constexpr auto max(A, B) noexcept {
    return detail::refuse_two_operands<A>();
}

template <AnyNode A, Operand B>
constexpr auto min(A, B) noexcept {
    return detail::refuse_two_operands<A>();
}

template <class T, Dim... Sizes>
constexpr auto placeholder(auto&&...) noexcept {
    return detail::refuse_nameless(detail::Poison<T, detail::ShapeOf<Sizes...>>{});
}

template <class T, Dim... Sizes>
constexpr auto variable(auto&&...) noexcept {
    return detail::refuse_nameless(Variable<"", detail::Poison<T, detail::ShapeOf<Sizes...>>>{});
}

template <Dim Units>
constexpr auto dense(auto&&...) noexcept {
    return detail::refuse_nameless(detail::Dense<"nameless", detail::layer_width<Units>>{});
}

template <Name Label, class T, Dim... Sizes>
constexpr auto variable(std::initializer_list<std::type_identity_t<T>>, auto...) noexcept {
    return detail::refuse_plain_elements(
        Variable<Label, detail::Poison<T, detail::ShapeOf<Sizes...>>>{});
}

template <class T>
constexpr auto constant(std::initializer_list<std::type_identity_t<T>>) noexcept {
    return detail::refuse_plain_elements(detail::Poison<T, Shape<>>{});
}

template <Name Label, detail::Index Filters, detail::Index Side>
constexpr auto conv2d(auto... arguments) noexcept {
    return detail::refuse_one_side(conv2d<Label, Filters, Side, Side>(arguments...));
}

template <detail::Index Side>
constexpr auto max_pool2d(auto... arguments) noexcept {
    return detail::refuse_one_side(max_pool2d<Side, Side>(arguments...));
}

template <detail::Index Side>
constexpr auto average_pool2d(auto... arguments) noexcept {
    return detail::refuse_one_side(average_pool2d<Side, Side>(arguments...));
}

template <AnyNode A>
constexpr auto operator+=(A, const auto&) noexcept {
    return detail::refuse_compound_assignment<A>();
}

template <AnyNode A>
constexpr auto operator-=(A, const auto&) noexcept {
    return detail::refuse_compound_assignment<A>();
}

}  // namespace weft
