#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <weft/ops/elementwise.hpp>
#include <weft/ops/kernel_op.hpp>
#include <weft/ops/scalar_op.hpp>

namespace weft {
namespace detail {

/// Keeps a layer's mode from passing for an operand. A plain number gets in, so that the builder
/// can say what to write.
template <class... A>
concept OpArguments = sizeof...(A) == 1 || ((Operand<A> || std::is_arithmetic_v<A>) && ...);

template <class Op>
concept IsElementwise = requires { Op::domain; } && Op::role == Role::elementwise;

template <class Op>
concept IsKernel = requires { Op::domain; } && Op::role == Role::kernel;

template <class Op, class... A>
concept HasApply = requires {
    typename decltype(Op::apply(
        std::conditional_t<true, ProbeLanes<Op, CommonElement<A...>>, A>{}...))::Element;
};

template <class Op, class... A>
constexpr auto build_elementwise(A... operands) noexcept {
    if constexpr (sizeof...(A) == 0 || sizeof...(A) > std::size_t{max_elementwise_operands}) {
        static_assert(detail::holds<never<Op>>, "weft: an elementwise op takes 1 to 4 operands");
        return poison_result<A...>;
    } else if constexpr (HasApply<Op, KindOf<A>...>) {
        return elementwise<Op>(operands...);
    } else if constexpr (std::same_as<TypedOperands<EachLane<Op>, A...>, Untyped>) {
        return poison_result<A...>;
    } else {
        return scalar_node<Op>(TypedOperands<EachLane<Op>, A...>{});
    }
}

/// `Leaf` is the op's state, if it has one.
template <class Op, class... Leaf, class... A>
constexpr auto build_kernel(List<Leaf...>, A...) noexcept {
    if constexpr (std::same_as<TypedOperands<Op, A...>, Untyped>) {
        return poison_result<A...>;
    } else {
        return kernel_node<Op>(TypedOperands<Op, A...>{}, Leaf{}...);
    }
}

template <class Op>
struct OpBuilder {
    template <class... A>
        requires OpArguments<A...>
    constexpr auto operator()([[maybe_unused]] A... operands) const noexcept {
        if constexpr (HasState<Op>) {
            return poison_result<A...>;
        } else if constexpr (IsElementwise<Op>) {
            return build_elementwise<Op>(operands...);
        } else if constexpr (IsKernel<Op>) {
            return build_kernel<Op>(List<>{}, operands...);
        } else {
            return poison_result<A...>;
        }
    }
};

}  // namespace detail

/// The function object that makes an op's nodes from operands. It also serves as a layer or an
/// activation. `Op` derives from `weft::ops::Elementwise` or `weft::ops::Kernel`.
template <class Op>
constexpr auto make_op() noexcept {
    constexpr bool is_op = detail::IsElementwise<Op> || detail::IsKernel<Op>;
    static_assert(is_op, "weft: an op derives from weft::ops::Elementwise or weft::ops::Kernel");
    static_assert(detail::holds<(!is_op || !detail::HasState<Op>)>,
                  "weft: an op with a State needs a name; use weft::stateful_op<\"name\", Op>()");
    return detail::OpBuilder<Op>{};
}

}  // namespace weft
