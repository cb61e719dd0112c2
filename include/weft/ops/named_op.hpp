#pragma once

#include <weft/graph/object.hpp>
#include <weft/ops/make_op.hpp>

namespace weft::detail {

/// The calls of an op whose state or callable, `Leaf`, a `Session` owns. Its nodes come from
/// `Builder::build<Tag>(operands...)`.
template <Name Label, class Leaf, class Builder>
struct NodeMaker : RootFor<Label, Leaf> {
    static constexpr Name name = Label;

    template <class... A>
        requires OpArguments<A...>
    constexpr auto operator()(A... operands) const noexcept {
        return call(operands...);
    }

    /// Equal uses are one node, so give a second one a name: `op.call<"again">(x)`.
    template <Name Tag = "", class... A>
    constexpr auto call([[maybe_unused]] A... operands) const noexcept {
        if constexpr (is_poisoned<Leaf>) {
            return poison_result<A...>;
        } else {
            return Builder::template build<Tag>(operands...);
        }
    }
};

}  // namespace weft::detail
