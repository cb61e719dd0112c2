#pragma once

#include <concepts>
#include <tuple>

#include <weft/graph/group.hpp>
#include <weft/graph/size_names.hpp>
#include <weft/graph/variables_of.hpp>
#include <weft/mpi/collectives.hpp>
#include <weft/mpi/exchange.hpp>
#include <weft/nn/hyper.hpp>
#include <weft/ops/extent.hpp>

namespace weft {
namespace detail::mpi {

/// In place of a weight that the user gave.
struct ByRows {};

/// One root for any nodes, which keeps a long pack out of a flat graph's name.
template <class... A>
using RootOver = Ids<GroupOf<List<typename A::Handle...>>::id>;

/// The first node whose first axis is `weft::dynamic`, or else another size that feeds give; or 0.
template <class Roots>
constexpr Hash batch_in() noexcept {
    constexpr const auto& graph = Flattened<Roots>::graph;
    using Settled = SettledSizes<SizeNamesOf<VariablesOf<Roots>>>;
    Hash likeliest = 0;
    for (int row = 0; row < graph.size; ++row) {
        const Record& node = *graph.entries[row].node;
        const Dims& dims = *node.value->dims;
        if (dims.rank == 0 || dims[0].is_static()) continue;
        if (dims[0] == dynamic) return node.id;
        if (likeliest == 0 && !Settled::settles(dims[0])) likeliest = node.id;
    }
    return likeliest;
}

/// How much this rank counts in a mean of what lies upstream of `Roots`.
template <class Weight, class Roots>
constexpr auto weight_node() noexcept {
    if constexpr (!std::same_as<Weight, ByRows>) {
        using Given = decltype(hyperparameter<Poison<double, Shape<>>>(Weight{}));
        return stop_gradient(Linked<UnlessIdle, AsNode<double, Given>>{});
    } else if constexpr (constexpr Hash batch = batch_in<Roots>(); batch != 0) {
        return Linked<UnlessIdle, decltype(count_node<double, 0, 1>(NodeOf<batch>{}))>{};
    } else {
        return Linked<UnlessIdle, AsNode<double, decltype(1_w)>>{};
    }
}

template <weft::mpi::Packing Options, class Weight, class... A>
constexpr auto average_all(List<A...>) noexcept {
    return []<class... In>(List<In...> values) {
        using W = decltype(weight_node<Weight, RootOver<In...>>());
        return typename Exchange<Options, W, W, decltype(values), List<>>::Means{};
    }(List<decltype(operand_in<Domain::reals>(A{}))...>{});
}

}  // namespace detail::mpi

namespace mpi {

/// The mean over the ranks of a node, or of each in a list, which then travel in buckets and in the
/// list's order. A rank counts by the rows of its batch, so `average(loss)` is the loss of the
/// joined batch; `weight`, a scalar node or a literal, replaces those. It has no gradient.
template <Packing Options = Packing{}, class Nodes, class Weight = detail::mpi::ByRows>
constexpr auto average(const Nodes& nodes, Weight /*weight*/ = {}) noexcept {
    using Means = decltype(detail::mpi::average_all<Options, Weight>(detail::as_list(nodes)));
    if constexpr (requires { std::tuple_size<Nodes>::value; }) {
        return Means{};
    } else {
        return get<0>(Means{});
    }
}

}  // namespace mpi
}  // namespace weft
