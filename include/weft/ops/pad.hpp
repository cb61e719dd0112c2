#pragma once

#include <concepts>
#include <cstdint>

#include <weft/graph/literal.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/logic.hpp>

namespace weft {
namespace detail {

/// A mirror image that leaves out so many cells at the edge.
template <int Skipped>
struct Mirror {};

template <int Axis, Dim Before, Dim After, int Skipped, class In>
constexpr auto padded(In in, Mirror<Skipped>) noexcept {
    constexpr Dim size = In::Shape::dims[Axis];
    constexpr bool fits =
        (size - Before - Skipped).size() >= 0 && (size - After - Skipped).size() >= 0;
    static_assert(
        detail::holds<(fits || is_poisoned<In>)>,
        "weft: mirrored padding is at most the axis's size, and reflect_padding one less");
    // A run-time size that is too short gives positions that `gather` refuses.
    const auto at = iota<Before + size + After>() - size_node<int, Before>();
    const auto end = size_node<int, size>();
    const auto edge = Literal<Skipped - 1>{};
    return gather<Axis>(
        in, where(at < 0_w, edge - at, where(at < end, at, 2_w * (end - 1_w) - edge - at)));
}

template <int Axis, Dim Before, Dim After, class In, class Fill>
constexpr auto padded(In in, Fill) noexcept {
    using T = typename In::Element;
    check_operands<T, Fill>();
    using Filler = AsNode<T, Fill>;
    static_assert(detail::holds<(Filler::rank == 0 || is_poisoned<Filler>)>,
                  "weft: pad fills with a scalar, reflect_padding or symmetric_padding");
    using Cell = std::conditional_t<Filler::rank == 0, Filler, Poison<T, Shape<>>>;
    return concat<Axis>(stretch_to<ShapeFrom<In::Shape::dims.with(Axis, Before)>>(Cell{}), in,
                        stretch_to<ShapeFrom<In::Shape::dims.with(Axis, After)>>(Cell{}));
}

using ZeroFill = decltype(0_w);

}  // namespace detail

/// Pads with a mirror image that leaves out the edge: 3 2 | 1 2 3.
inline constexpr detail::Mirror<1> reflect_padding{};

/// Pads with a mirror image that repeats the edge: 2 1 | 1 2 3.
inline constexpr detail::Mirror<0> symmetric_padding{};

/// Adds cells before and after one axis. `fill` is a scalar, `reflect_padding` or
/// `symmetric_padding`. Mirroring more cells than there are is an error: at compile time, or an
/// `InvalidArgumentError` if the size is known only at run time.
template <int Axis, Dim Before, Dim After, class A, class Fill = detail::ZeroFill>
constexpr auto pad(A a, Fill fill = {}) noexcept {
    using In = decltype(detail::operand(a));
    detail::check_axis<Axis, In>();
    constexpr bool has_axis = detail::is_axis(Axis, In::rank);
    constexpr bool grows = Before.size() >= 0 && After.size() >= 0;
    static_assert(!has_axis || grows, "weft: pad takes no negative size; crop with weft::slice");

    if constexpr (!has_axis || !grows) {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    } else if constexpr (Before == 0 && After == 0) {
        return In{};
    } else {
        return detail::padded<detail::resolve_axis(Axis, In::rank), Before, After>(In{}, fill);
    }
}

}  // namespace weft
