#pragma once

#include <string_view>
#include <type_traits>

#include <weft/graph/group.hpp>
#include <weft/graph/rewrite.hpp>

// `after` rebuilds the stateful part of its second operand with the first as a control input.
// Placed nodes are ordinary nodes, so gradients and plans need no notion of a scope.

namespace weft {
namespace detail {

struct PassesGradient : OpBase {
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return dy;
    }

    template <int>
    static constexpr auto jvp(auto dx, auto...) noexcept {
        return dx;
    }
};

struct Read : PassesGradient {
    static constexpr std::string_view name = "read";
    static constexpr Role role = Role::read;
};

struct After : PassesGradient {
    static constexpr std::string_view name = "after";
    static constexpr Role role = Role::join;
};

/// The rule that places a graph's variable reads and effects after node `First`.
template <Hash First>
struct PlaceAfter {
    /// The form of an effect that `First` itself runs, or 0.
    static constexpr Hash already_run(Hash origin) noexcept {
        const auto& graph = Flattened<Ids<First>>::graph;
        for (int instr = 0; instr < graph.size; ++instr) {
            if (graph.entries[instr].node->origin == origin) return graph.entries[instr].node->id;
        }
        return 0;
    }

    template <class Variable, class... Values>
    static auto keeping_variable(List<Variable, Values...>)
        -> decltype(join(List<Variable>{}, RebuiltList<PlaceAfter, List<Values...>>{}));

    template <class D>
    static constexpr auto operands() noexcept {
        if constexpr (names_a_variable(D::record.role)) {
            return decltype(keeping_variable(typename D::Operands{})){};
        } else {
            return RebuiltList<PlaceAfter, typename D::Operands>{};
        }
    }

    template <Hash Id>
    static constexpr auto rebuild() noexcept {
        using D = DefinitionOf<Id>;
        using T = typename D::Handle::Element;
        using S = typename D::Handle::Shape;
        using Earlier = List<NodeOf<First>>;
        constexpr const Record& node = D::record;
        constexpr Hash run_by_first = node.is_effect ? already_run(node.origin) : 0;

        if constexpr ((node.upstream & (upstream_variable | upstream_effect | upstream_queue)) ==
                      0) {
            return typename D::Handle{};
        } else if constexpr (run_by_first != 0) {
            return NodeOf<run_by_first>{};
        } else if constexpr (node.role == Role::variable) {
            return Defined<Definition<Read, T, S, List<typename D::Handle>, Earlier, Id>>{};
        } else {
            constexpr bool is_read = node.role == Role::read || node.role == Role::observe;
            using Waits = std::conditional_t<node.is_effect || is_read, Earlier, List<>>;
            using Controls =
                decltype(join(RebuiltList<PlaceAfter, typename D::Controls>{}, Waits{}));
            return Defined<
                Definition<typename D::Op, T, S, decltype(operands<D>()), Controls, node.origin>>{};
        }
    }
};

/// `Value` as it is, but computing it also runs `Effects`. Unlike `after`, this moves no read.
template <class Value, class... Effects>
using WithEffects =
    Defined<Definition<After, typename Value::Element, typename Value::Shape,
                       List<typename Value::Handle>, List<typename Effects::Handle...>>>;

/// `second` with its reads and effects after those of `First`, which it need not run.
template <class First, class Second>
constexpr auto placed_after([[maybe_unused]] Second second) noexcept {
    if constexpr ((record_of<First>.upstream & upstream_effect) == 0) {
        return typename Second::Handle{};
    } else {
        return rewrite<PlaceAfter<First::id>, Initializers::skip>(second);
    }
}

template <class First, class Second>
constexpr auto place_after(First, Second second) noexcept {
    using T = typename Second::Element;
    using Placed = decltype(placed_after<First>(second));
    if constexpr (std::is_void_v<T>) {
        return Defined<Definition<After, T, Shape<>, List<>, List<First, Placed>>>{};
    } else {
        return Defined<Definition<After, T, typename Second::Shape, List<Placed>, List<First>>>{};
    }
}

}  // namespace detail

/// `second`, with its effects and variable reads placed after `first`, which runs too.
/// `after(increment, counter * 2_w)` sees the new count.
template <class First, class Second>
constexpr auto after(First first, Second second) noexcept {
    if constexpr (!AnyNode<First>) {
        return after(group(first), second);
    } else if constexpr (AnyNode<Second>) {
        return detail::place_after(typename First::Handle{}, second);
    } else if constexpr (detail::is_list<Second>) {
        return
            []<class... Nodes>(List<Nodes...>) { return list(after(First{}, Nodes{})...); }(second);
    } else if constexpr (detail::Several<Second>) {
        return after(first, detail::as_list(second));
    } else {
        return after(first, detail::operand(second));
    }
}

}  // namespace weft
