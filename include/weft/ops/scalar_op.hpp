#pragma once

#include <algorithm>
#include <type_traits>

#include <weft/backend/cpu/cost.hpp>
#include <weft/ops/signature.hpp>

// An elementwise op that has `scalar`, a function of plain numbers, in place of `apply`.

namespace weft::detail {

template <class R, class... P>
auto plain_signature(R (*)(P...))
    -> std::type_identity<std::remove_cvref_t<R>(std::remove_cvref_t<P>...)>;

/// A `scalar` that is neither a template nor overloaded tells the op's element types.
template <class Op>
struct WithPlainSignature : Op {};

template <class Op>
    requires requires { plain_signature(+Op::scalar); }
struct WithPlainSignature<Op> : Op {
    template <class>
    using Signature = typename decltype(plain_signature(+Op::scalar))::type;
};

template <class T, int N>
[[gnu::always_inline]] inline void hide_reals(kernels::Lanes<T, N>& lanes) noexcept {
    if constexpr (kernels::fast_math::affects<T>) kernels::fast_math::hide(lanes.raw);
}

template <class Op>
struct EachLane : WithPlainSignature<Op> {
    /// By default, a call of some eight cycles for each lane.
    static constexpr kernels::Cycles cost =
        requires { Op::cost; } ? kernels::cost_of<Op> : 8 * kernels::lanes_of<float>;

    /// The lanes beyond `count` hold no element, and could make the function trap.
    static constexpr bool skips_empty_lanes = true;

    template <class... V>
    static auto apply_to_first(auto count, V... lanes) noexcept {
        using Result = std::remove_cvref_t<decltype(Op::scalar(lanes[0]...))>;
        constexpr int size = std::max({V::size...});
        if constexpr (kernels::fast_math::is_on) (hide_reals(lanes), ...);
        Result results[std::size_t{size}]{};
        for (int lane = 0; lane < size && lane < count; ++lane)
            results[lane] = Op::scalar(lanes[lane]...);
        return kernels::Lanes<Result, size>::load(results, Fixed<size>{});
    }

    template <class, class... T>
    static constexpr auto on_scalars(T... values) noexcept {
        return Op::scalar(values...);
    }
};

template <class Op, class... T>
concept HasScalar = requires(T... values) {
    requires Element<std::remove_cvref_t<decltype(Op::scalar(values...))>>;
};

template <class Op, class T, class R, class... Nodes>
constexpr auto scalar_node(Typed<T, R, Nodes...>) noexcept {
    using Shapes = Broadcast<typename Nodes::Shape...>;
    if constexpr (HasScalar<Op, Computed<typename Nodes::Element>...>) {
        static_assert(detail::holds<Shapes::is_possible, shape_text<typename Nodes::Shape>...>,
                      "weft: these shapes do not broadcast; from the last axis back, sizes must be "
                      "equal or 1");
        using Given =
            std::remove_cvref_t<decltype(Op::scalar(Computed<typename Nodes::Element>{}...))>;
        using Result = std::conditional_t<Half<T> && Real<Given>, T, Given>;
        return make_node<EachLane<Op>, Result, typename Shapes::Shape, Shapes::is_possible>(
            Nodes{}...);
    } else {
        static_assert(
            detail::holds<never<Op>>,
            "weft: an elementwise op needs a static apply(lanes...) or scalar(numbers...) "
            "with one parameter for each operand, which gives an element type");
        return Poison<T, typename Shapes::Shape>{};
    }
}

}  // namespace weft::detail
