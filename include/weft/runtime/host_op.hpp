#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/on_demand.hpp>
#include <weft/graph/group.hpp>
#include <weft/graph/tuple.hpp>
#include <weft/graph/write.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/named_op.hpp>
#include <weft/runtime/host_kernel.hpp>

namespace weft {
namespace detail {

template <class Value>
inline constexpr bool is_host_value = Element<Value>;
template <class T, Dim... Sizes>
inline constexpr bool is_host_value<Tensor<T, Sizes...>> = true;

template <class R>
struct HostResults {
    using Type = List<R>;
};
template <>
struct HostResults<void> {
    using Type = List<>;
};
template <class First, class... Rest>
struct HostResults<std::tuple<First, Rest...>> {
    using Type = List<First, Rest...>;
};
template <class First, class Second>
struct HostResults<std::pair<First, Second>> {
    using Type = List<First, Second>;
};

template <class Signature>
struct HostSignature {
    using Plain = void();
    static constexpr bool is_valid = false;
};

template <class R, class... P>
struct HostSignature<R(P...)> {
    using Plain = R(std::remove_cvref_t<P>...);

    /// What a callable wrote through a reference would reach only a copy.
    static constexpr bool is_valid =
        []<class... Results>(List<Results...>) {
            return (is_host_value<Results> && ...);
        }(typename HostResults<R>::Type{}) &&
        ((is_host_value<std::remove_cvref_t<P>> && !std::is_same_v<P, std::remove_cvref_t<P>&>) &&
         ...);
};

/// Whether an argument has every static size of its parameter.
constexpr bool fits_parameter(const Dims& parameter, const Dims& argument) noexcept {
    for (int axis = 0; axis < parameter.rank; ++axis) {
        if (parameter[axis].is_static() && parameter[axis] != argument[axis]) return false;
    }
    return parameter.rank == argument.rank;
}

struct PassedDims {
    const Dims& parameter;
    const Dims& argument;
};

/// A run-time size of a result is that of the first parameter with its name, or else the call's.
constexpr Dim resolve_size(const Dim& size, std::initializer_list<PassedDims> passed) noexcept {
    for (const PassedDims& each : passed) {
        for (int axis = 0; axis < each.parameter.rank; ++axis) {
            if (each.parameter[axis] == size) return each.argument[axis];
        }
    }
    return size;
}

/// One result, for arguments of some shapes.
template <class Value, class Parameters, class... Shapes>
struct HostResult;

template <class Value, class... P, class... Shapes>
struct HostResult<Value, List<P...>, Shapes...> {
    static constexpr const Dims& declared = Component<Value>::Shape::dims;
    static constexpr Dims dims = [] {
        Dims resolved;
        for (int axis = 0; axis < declared.rank; ++axis) {
            resolved.push(resolve_size(declared[axis],
                                       {PassedDims{Component<P>::Shape::dims, Shapes::dims}...}));
        }
        return resolved;
    }();

    using Element = typename Component<Value>::Element;
    using Shape = ShapeFrom<dims>;
};

/// Lets a callable run on after the variable that it was given has been unlocked.
struct DetachedCopy : Elementwise<"copy", Domain::any> {
    static constexpr std::string_view device_code = "a";

    static constexpr auto apply(auto a) noexcept { return a; }

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return dy;
    }
};

template <class A>
using Detached =
    std::conditional_t<(record_of<A>.upstream & upstream_variable) != 0,
                       MakeNode<DetachedCopy, typename A::Element, typename A::Shape, A>, A>;

/// An effect, a node or a list, as the callable returns nothing, one value or a tuple.
template <class R, class Call, class... Results>
constexpr auto host_nodes(List<Results...>) noexcept {
    constexpr auto results = []<std::size_t... I>(std::index_sequence<I...>) {
        return List<ResultNode<Call, I, typename Results::Element, typename Results::Shape>...>{};
    }(std::index_sequence_for<Results...>{});
    if constexpr (std::is_void_v<R>) {
        return Call{};
    } else if constexpr (is_host_value<R>) {
        return get<0>(results);
    } else {
        return results;
    }
}

/// Reports the first argument that does not fit. The result's type says whether all do.
template <Name Label, class... P, class... A>
constexpr auto check_host_arguments(List<P...>, A...) noexcept {
    if constexpr ((is_poisoned_node<A> || ...)) {
        return std::false_type{};
    } else if constexpr (sizeof...(P) != sizeof...(A)) {
        static_assert(detail::holds<never<A...>>,
                      "weft: a host op takes one operand for each of its parameters");
        return std::false_type{};
    } else if constexpr (!(operands_fit<typename Component<P>::Element, A> && ...)) {
        constexpr Selection<sizeof...(A)> mismatches{
            !operands_fit<typename Component<P>::Element, A>...};
        check_operands<typename Component<TypeAt<mismatches.at[0], P...>>::Element,
                       TypeAt<mismatches.at[0], A...>>();
        return std::false_type{};
    } else {
        constexpr bool fit = (fits_parameter(Component<P>::Shape::dims, dims_of<A>) && ...);
        static_assert(fit, "weft: a host op takes operands with the shapes of its parameters");
        return std::bool_constant<fit>{};
    }
}

template <class Op, class R, class Leaf, class... Values, class... P, class... Nodes>
constexpr auto valid_host_nodes(List<Values...>, List<P...>, List<Nodes...>) noexcept {
    return host_nodes<R, MakeTuple<Op, Leaf, Detached<Nodes>...>>(
        List<HostResult<Values, List<P...>, typename Nodes::Shape...>...>{});
}

template <class R, class... Values>
constexpr auto poisoned_host_nodes(List<Values...>) noexcept {
    return host_nodes<R, Deferred<PoisonEffect, R>>(List<HostResult<Values, List<>>...>{});
}

template <Name Label, class Signature, class Leaf>
struct HostNodes;

template <Name Label, class R, class... P, class Leaf>
struct HostNodes<Label, R(P...), Leaf> {
    template <Name Tag, class... A>
    static constexpr auto build(A...) noexcept {
        using Op = Tagged<CallHost<Label, R(P...)>, Tag>;
        using Values = typename HostResults<R>::Type;
        if constexpr (decltype(check_host_arguments<Label>(List<P...>{},
                                                           std::declval<A>()...))::value) {
            return valid_host_nodes<Op, R, Leaf>(
                Values{}, List<P...>{}, List<AsNode<typename Component<P>::Element, A>...>{});
        } else {
            return poisoned_host_nodes<R>(Values{});
        }
    }
};

}  // namespace detail

/// What `weft::host_op` gives. It is a root of a `Session`, and is bound through `session[op]`.
/// Calling it makes an effect if the callable returns nothing, a list if it returns a tuple, and
/// else a node.
template <Name Label, class Signature, class Leaf>
struct [[nodiscard]] HostOp
    : detail::NodeMaker<Label, Leaf, detail::HostNodes<Label, Signature, Leaf>> {};

/// Declares an op that calls plain C++, which `session[op].bind(callable)` supplies. Parameters are
/// scalars and Tensors. The result is one of those, `void`, or a `std::tuple` or `std::pair`.
template <Name Label, class Signature>
constexpr auto host_op() noexcept {
    using Rule = detail::HostSignature<Signature>;
    static_assert(detail::holds<(!Label.view().empty())>, "weft: a name cannot be empty");
    static_assert(detail::holds<Rule::is_valid>,
                  "weft: a host op's signature is R(P...), where each P is an element type or a "
                  "Tensor that it does not change, and R is one too, or void, or a tuple of them");
    using Plain = typename Rule::Plain;
    if constexpr (Rule::is_valid) {
        return HostOp<Label, Plain, detail::ObjectLeaf<detail::CallableLeaf<Label, Plain>>>{};
    } else {
        return HostOp<Label, Plain, detail::PoisonEffect>{};
    }
}

}  // namespace weft
