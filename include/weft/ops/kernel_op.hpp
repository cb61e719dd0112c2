#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <weft/backend/cpu/part.hpp>
#include <weft/core/name.hpp>
#include <weft/core/status.hpp>
#include <weft/core/view.hpp>
#include <weft/graph/arguments.hpp>
#include <weft/ops/kernel_adapter.hpp>
#include <weft/ops/signature.hpp>

// Makes a node of an op with a shape rule and a kernel, and says which member is missing.

namespace weft::detail {

template <Name Label, Domain Takes = Domain::reals>
struct KernelOp : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::kernel;
    static constexpr Domain domain = Takes;
};

/// What an op says of some operands' shapes. Keyed on no node, so it is worked out once.
template <class Op, class... S>
struct ShapeRule {
    static constexpr bool exists = requires {
        { Op::shape(S::dims...) } -> std::convertible_to<Dims>;
    };

    static constexpr std::string_view objection = [] {
        if constexpr (exists && requires { Op::check; }) {
            return std::string_view(Op::check(S::dims...));
        }
        return std::string_view();
    }();

    static constexpr bool applies = exists && objection.empty();
    static constexpr bool has_scratch = applies && requires { Op::scratch(S::dims...); };

    static constexpr Dims result = [] {
        if constexpr (applies) return Dims(Op::shape(S::dims...));
        return Dims{};
    }();

    static constexpr Dims scratch = [] {
        if constexpr (has_scratch) return Dims(Op::scratch(S::dims...));
        return Dims{};
    }();
};

/// The template arguments are there to be read: the compiler prints them above the message.
template <Name Op, Name Objection, class... Shapes>
constexpr auto refuse_shapes() noexcept {
    static_assert(detail::holds<never<decltype(Op)>, Op, shape_text<Shapes>...>,
                  "weft: this op refuses operands of these shapes; its Objection says why");
}

template <bool Wanted, class Type>
using ListIf = std::conditional_t<Wanted, List<Type>, List<>>;

template <class Op, class... Arguments>
auto result_of_run(List<Arguments...>) -> decltype(Op::run(std::declval<Arguments>()...));

template <class Op, class Arguments>
using ResultOfRun = decltype(result_of_run<Op>(Arguments{}));

template <class Op, class Arguments>
concept HasRun =
    std::is_void_v<ResultOfRun<Op, Arguments>> || std::same_as<ResultOfRun<Op, Arguments>, Status>;

template <class Op>
struct StateParameter {
    using Type = List<>;
};
template <HasState Op>
struct StateParameter<Op> {
    using Type = List<typename Op::State&>;
};

/// The node of an op whose shapes are settled. `Leaf` is its state, if it has one.
template <class Op, class Out, class Scratch, class... Nodes, class... Leaf>
constexpr auto bind_kernel(List<Nodes...>, List<Leaf...>) noexcept {
    using T = typename Out::Element;
    using S = typename Out::Shape;
    constexpr bool has_scratch = !std::is_void_v<Scratch>;
    using Arguments =
        typename Joined<typename StateParameter<Op>::Type,
                        List<Out, View<const typename Nodes::Element, typename Nodes::Shape>...>,
                        ListIf<has_scratch, Scratch>,
                        ListIf<KnowsOfParts<Op>, kernels::Part>>::Type;

    if constexpr (!HasRun<Op, Arguments>) {
        static_assert(detail::holds<never<Op>>,
                      "weft: this op needs a static run(out, operands...) that returns void or "
                      "weft::Status; its State& comes first, and its scratch and then its Part "
                      "last, if it declares them");
        return Poison<T, S>{};
    } else {
        constexpr bool can_fail = !std::is_void_v<ResultOfRun<Op, Arguments>>;
        using Adapter = Adapted<Op, can_fail, Scratch, std::index_sequence_for<Nodes...>>;
        if constexpr (!can_fail && !has_scratch && !HasState<Op>) {
            return make_node<Op, T, S>(Nodes{}...);
        } else if constexpr (scratch_is_operand<Scratch>) {
            using ScratchNode = MakeNode<ScratchOf<Op, can_fail>, typename Scratch::Element,
                                         typename Scratch::Shape, Nodes...>;
            return make_node<Adapter, T, S>(Nodes{}..., Leaf{}..., ScratchNode{});
        } else {
            return make_node<Adapter, T, S>(Nodes{}..., Leaf{}...);
        }
    }
}

template <class Op, class T, class R, class... Nodes, class... Leaf>
constexpr auto kernel_node(Typed<T, R, Nodes...>, Leaf...) noexcept {
    using Rule = ShapeRule<Op, typename Nodes::Shape...>;
    if constexpr (!Rule::exists) {
        static_assert(detail::holds<never<Op>>,
                      "weft: this op needs a static constexpr shape(Dims...) with one parameter "
                      "for each operand, which returns Dims");
        return poison_result<Nodes...>;
    } else if constexpr (!Rule::applies) {
        refuse_shapes<name_from<Op::name.size()>(Op::name),
                      name_from<Rule::objection.size()>(Rule::objection),
                      typename Nodes::Shape...>();
        return poison_result<Nodes...>;
    } else if constexpr (!Rule::result.is_valid() || !Rule::scratch.is_valid()) {
        static_assert(detail::holds<never<Op>>,
                      "weft: for these operands, this op's rule gives a negative size or more than "
                      "6 axes");
        return poison_result<Nodes...>;
    } else {
        using Scratch =
            std::conditional_t<Rule::has_scratch, View<T, ShapeFrom<Rule::scratch>>, void>;
        return bind_kernel<Op, View<R, ShapeFrom<Rule::result>>, Scratch>(List<Nodes...>{},
                                                                          List<Leaf...>{});
    }
}

}  // namespace weft::detail
