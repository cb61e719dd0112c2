#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <weft/graph/object.hpp>
#include <weft/graph/write.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/named_op.hpp>

namespace weft {
namespace detail {

/// Keyed on no op, so that ops with one name and one type of state share it.
template <Name Label, class TheState>
struct StateLeaf : Declared<Label, Role::state> {
    using State = TheState;

    static constexpr std::string_view name = "state";

    template <Name Prefix>
    using Prefixed = StateLeaf<Prefix + Label, State>;
};

template <class Op, class Leaf>
struct StatefulNodes {
    template <Name Tag>
    static constexpr auto build(auto... operands) noexcept {
        using Named = std::conditional_t<Tag.view().empty(), Op, Tagged<Op, Tag>>;
        return build_kernel<Named>(List<Leaf>{}, operands...);
    }
};

}  // namespace detail

/// What `weft::stateful_op` gives. It makes nodes, is a root of a `Session`, and reaches the state
/// through `session[op]`.
template <Name Label, class Op, class Leaf>
struct [[nodiscard]] StatefulOp : detail::NodeMaker<Label, Leaf, detail::StatefulNodes<Op, Leaf>> {
};

/// Declares an op with a `State`, which each `Session` makes for itself when it opens. A step that
/// uses the state holds it alone.
template <Name Label, class Op>
constexpr auto stateful_op() noexcept {
    constexpr bool has_state = detail::IsKernel<Op> && requires {
        requires std::default_initializable<typename Op::State>;
    };
    static_assert(detail::holds<(!Label.view().empty())>, "weft: a name cannot be empty");
    static_assert(has_state,
                  "weft: a stateful op derives from weft::ops::Kernel, and has a member type State "
                  "with a default constructor");
    if constexpr (has_state) {
        using Leaf = detail::ObjectLeaf<detail::StateLeaf<Label, typename Op::State>>;
        return StatefulOp<Label, Op, Leaf>{};
    } else {
        return StatefulOp<Label, Op, detail::PoisonEffect>{};
    }
}

}  // namespace weft
