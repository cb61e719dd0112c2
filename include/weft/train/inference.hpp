#pragma once

#include <concepts>

#include <weft/graph/rewrite.hpp>
#include <weft/nn/training_flag.hpp>

namespace weft::detail {

template <Hash Id>
concept TrainingOnly = OpOf<Id>::is_training_only;

/// The rule that turns a training graph into the one for inference.
struct InInference {
    template <class A>
    using Zeros = MakeNode<Constant<0>, typename A::Element, typename A::Shape>;

    template <class D, int Position>
    using Input = typename Rebuilt<InInference, D::inputs[Position]->id>::Node;

    /// Feeds find a value by its origin. An effect's origin is its own plain form.
    template <class D>
    static constexpr Hash origin() noexcept {
        if constexpr (!D::record.is_effect) {
            return D::record.origin;
        } else if constexpr (D::record.origin == D::id) {
            return 0;
        } else {
            return Rebuilt<InInference, D::record.origin>::Node::id;
        }
    }

    template <Hash Id>
    static constexpr auto rebuild() noexcept {
        using D = DefinitionOf<Id>;
        using Handle = typename D::Handle;
        constexpr const Record& node = D::record;
        constexpr Hash first = node.operand_count > 0 ? node.inputs[0]->id : Id;

        if constexpr ((node.upstream & upstream_training) == 0 || node.role == Role::variable) {
            return Handle{};
        } else if constexpr (Id == IsTraining::id || TrainingOnly<Id> ||
                             (node.control == Control::draw && TrainingOnly<first>)) {
            return Zeros<Handle>{};
        } else if constexpr (std::same_as<typename D::Op, Where> && first == IsTraining::id) {
            return stretch_to<typename Handle::Shape>(Input<D, 2>{});
        } else {
            return Defined<
                Definition<typename D::Op, typename Handle::Element, typename Handle::Shape,
                           RebuiltList<InInference, typename D::Operands>,
                           RebuiltList<InInference, typename D::Controls>, origin<D>()>>{};
        }
    }
};

/// The node without dropout, and with moving averages in place of a batch's statistics.
template <class A>
constexpr auto in_inference(A node) noexcept {
    if constexpr ((record_of<A>.upstream & upstream_training) == 0) {
        return node;
    } else {
        return rewrite<InInference, Initializers::skip>(node);
    }
}

}  // namespace weft::detail
