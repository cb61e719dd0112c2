#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>

#include <weft/core/name.hpp>
#include <weft/graph/declaration.hpp>
#include <weft/graph/operand.hpp>

namespace weft {
namespace detail {

/// The element type that holds any C++ number of type `T`.
template <class T>
using ElementFor = std::conditional_t<
    Element<T>, T,
    std::conditional_t<std::floating_point<T>, double,
                       std::conditional_t<(sizeof(T) < sizeof(int)), int, std::int64_t>>>;

/// Its own op, so that feeding a `scalar<1.F>` leaves the ones inside gradient rules alone.
template <std::uint64_t Bits>
struct ScalarOp : Constant<Bits> {
    static constexpr std::string_view name = "scalar";
};

template <auto Value, class T = ElementFor<decltype(Value)>>
struct Scalar : MakeNode<ScalarOp<to_bits(static_cast<T>(Value))>, T, Shape<>> {
    static constexpr auto value = Value;
    using Scalar::Handle::operator=;
};

template <class T, std::uint64_t... Bits>
struct VectorOp : OpBase {
    static constexpr std::string_view name = "constant";
    static constexpr Role role = Role::table;
    static constexpr T elements[] = {from_bits<T>(Bits)...};

    static constexpr const T* data() noexcept { return elements; }
};

/// Hashes up to 256 elements, if they are constants. Hashing them all would exhaust the compiler.
template <const auto& Array>
constexpr Hash sample_hash() noexcept {
    Hash hash = 0;
    if constexpr (requires { typename std::integral_constant<Hash, to_bits(Array[0])>; }) {
        for (std::size_t i = 0; i < std::size(Array); i += std::size(Array) / 256 + 1) {
            hash = mix(hash, to_bits(Array[i]));
        }
    }
    return hash;
}

template <Name Label, const auto& Array>
struct TableOp : Declared<Label, Role::table> {
    static constexpr std::string_view name = "table";

    // A constexpr array in a header is another object in each file, yet must be one node.
    static constexpr Hash identity = mix(hash_of(spelling<TableOp>()), sample_hash<Array>());

    static constexpr const auto* data() noexcept { return std::data(Array); }
};

}  // namespace detail

/// Any constexpr number as a node. Like a literal, it takes the element type beside it.
template <auto Value>
    requires std::is_arithmetic_v<decltype(Value)>
inline constexpr detail::Scalar<Value> scalar{};

/// A short vector of literals or `scalar`s: `constant<int>(0_w, 10_w)`.
template <class T, class... Numbers>
constexpr auto constant(Numbers...) noexcept {
    using S = detail::ShapeOf<sizeof...(Numbers)>;
    constexpr bool numbers =
        sizeof...(Numbers) > 0 && detail::all_of({detail::Adaptable<Numbers>...});
    static_assert(detail::holds<(Element<T> && numbers)>,
                  "weft: constant<T> takes an element type, and literals such as 1_w or scalar<n>");
    if constexpr (detail::Half<T> && numbers) {
        return detail::narrowed<T>(constant<float>(Numbers{}...));
    } else if constexpr (Element<T> && numbers) {
        detail::check_operands<T, Numbers...>();
        using Op =
            detail::VectorOp<T, detail::record_of<detail::AsNode<T, Numbers>>.uniform.bits...>;
        return detail::make_node<Op, T, S>();
    } else {
        return detail::Poison<T, S>{};
    }
}

/// A flat C array or `std::array` with static storage, read in place. Without `Sizes` it is a
/// vector. Give each table in a program its own name.
template <Name Label, const auto& Array, Dim... Sizes>
constexpr auto table() noexcept {
    using T = std::remove_cvref_t<decltype(Array[0])>;
    using S = std::conditional_t<sizeof...(Sizes) == 0, detail::ShapeOf<std::size(Array)>,
                                 detail::ShapeOf<Sizes...>>;
    constexpr bool fits = S::dims.is_valid() && S::dims.element_count() == std::size(Array);
    static_assert(detail::holds<Element<T>>,
                  "weft: a table is a flat array of one of the element types");
    static_assert(detail::holds<(!Element<T> || fits)>,
                  "weft: a table's sizes must multiply to its array's length");
    constexpr bool valid = Element<T> && fits;
    return detail::make_node<detail::TableOp<Label, Array>, T, S, valid>();
}

}  // namespace weft
