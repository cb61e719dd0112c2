#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <weft/autodiff/forward.hpp>
#include <weft/flow/loop.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/reduce.hpp>

// The sorting of lists that the derivatives of both kinds of loop need.

namespace weft::detail {

template <class... A>
auto reals_of(List<A...> nodes) -> decltype(filter<RealNode<A>...>(nodes));

template <class Nodes>
using Reals = decltype(reals_of(Nodes{}));

/// The position that real node `Position` has among the real ones.
template <std::size_t Position, class Nodes>
constexpr std::size_t reals_before(Nodes) noexcept {
    return Reals<decltype(sublist<0, Position>(Nodes{}))>::size();
}

template <int First, class... A, std::size_t... I>
auto slots_from(List<A...>, std::index_sequence<I...>) -> List<Slot<First + int{I}, A>...>;

/// A new slot like each of some nodes.
template <int First, class Nodes>
using SlotsFrom = decltype(slots_from<First>(Nodes{}, std::make_index_sequence<Nodes::size()>{}));

/// A scalar whose gradients are those of the values, given their cotangents.
template <class... Value, class... Cotangent>
constexpr auto weighted(List<Value...>, List<Cotangent...>) noexcept {
    return (cast<double>(sum(Value{} * Cotangent{})) + ...);
}

/// Zeros for the cotangent of each last carry, but `Dy` for that of `Seeded`.
template <class Seeded, class Dy, class... Carry>
constexpr auto seeded(List<Carry...>) noexcept {
    return List<std::conditional_t<std::same_as<Carry, Seeded>, Dy, ZerosLike<Carry>>...>{};
}

/// Those items of a list that have a tangent.
template <class... Tangent>
constexpr auto with_tangents(auto items, List<Tangent...>) noexcept {
    return filter<is_tangent<Tangent>...>(items);
}

/// A tangent for each real carry, since one that starts without may gain one.
template <class... Carry, class... Tangent>
constexpr auto real_tangents(List<Carry...>, List<Tangent...>) noexcept {
    return Reals<List<TangentOrZeros<Carry, Tangent>...>>{};
}

/// One result of a new loop.
template <class Form, std::size_t Which>
constexpr auto result_of(auto inputs) noexcept {
    return loop_result<Form, Which, decltype(get<Which>(typename Form::Results{}))>(
        make_loop<Form>(inputs), inputs);
}

}  // namespace weft::detail
