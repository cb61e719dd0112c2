#pragma once

#include <type_traits>

#include <weft/ops/cast.hpp>

// A hyper-parameter, of an optimizer or a layer, is a literal or any scalar node.

namespace weft::detail {

/// A hyper-parameter in the element type of a node. Literals stay literals, and so keep their full
/// precision through expressions such as `1_w - beta`.
template <class Like, class Value>
constexpr auto hyperparameter([[maybe_unused]] Value value) noexcept {
    if constexpr (Adaptable<Value>) {
        return Literal<Value::value>{};
    } else {
        using In = decltype(operand(value));
        static_assert(detail::holds<(In::rank == 0)>,
                      "weft: a hyper-parameter is a literal or a scalar node");
        using Checked = std::conditional_t<In::rank == 0, In, Poison<float, Shape<>>>;
        return cast<typename Like::Element>(Checked{});
    }
}

/// Checks hyper-parameters where the user wrote them, and replaces a wrong one with a poison value.
template <class Value>
constexpr auto checked_hyper(Value value) noexcept {
    using Checked = decltype(hyperparameter<Poison<double, Shape<>>>(value));
    if constexpr (AnyNode<Checked>) {
        return std::conditional_t<is_poisoned<Checked>, Checked, Value>{};
    } else {
        return Checked{};
    }
}

template <class Value>
using Hyper = decltype(checked_hyper(Value{}));

/// Whether a hyper-parameter is the literal zero, which needs no state and no work.
template <class Value>
inline constexpr bool is_off = requires { requires Value::value == 0; };

}  // namespace weft::detail
