#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <utility>

#include <weft/graph/after.hpp>
#include <weft/graph/variable.hpp>
#include <weft/ops/arithmetic.hpp>

// Each rank moves a statistic, such as a batch norm's moving mean, by its own batch. To keep the
// ranks equal, the changes are averaged and the mean replaces them.

namespace weft::detail::mpi {

/// Takes the place of the call's earlier writes. As an accumulation it needs no order among them,
/// so two optimizers may share a layer.
struct AssignAgreed : Write<Role::accumulate> {
    static constexpr std::string_view name = "assign_agreed";
    static constexpr std::string_view device_code = "b";

    static constexpr auto apply(auto, auto value) noexcept { return value; }
};

/// The variables that are written upstream of `Roots`, and are real, untrainable and saved.
template <class Roots>
class Statistics {
    static constexpr const auto& graph = Flattened<Roots>::graph;
    static constexpr auto size = static_cast<std::size_t>(graph.size);

    struct Rows {
        Selection<size> writes;
        Selection<size> variables;
    };

    static constexpr Rows rows = [] {
        Rows found;
        ConstexprVector<bool> is_listed(graph.size, false);
        for (int row = 0; row < graph.size; ++row) {
            if (!is_write(graph.role(row))) continue;
            found.writes.add(static_cast<std::size_t>(row));
            const int variable = graph.input(row, 0);
            if (!is_listed.at[variable]) found.variables.add(static_cast<std::size_t>(variable));
            is_listed.at[variable] = true;
        }
        return found;
    }();

    template <std::size_t Row>
    static constexpr Hash id_at = graph.entries[Row].node->id;

    template <Hash Id>
    static constexpr bool is_statistic = std::floating_point<typename NodeOf<Id>::Element> &&
                                         !OpOf<Id>::is_trainable && OpOf<Id>::is_saved;

    template <std::size_t... V>
    static auto select(std::index_sequence<V...>)
        -> decltype(filter<is_statistic<id_at<rows.variables.at[V]>>...>(
            List<NodeOf<id_at<rows.variables.at[V]>>...>{}));

    template <std::size_t... W>
    static auto join_writes(std::index_sequence<W...>)
        -> GroupOf<List<NodeOf<id_at<rows.writes.at[W]>>...>>;

    using Writes = decltype(join_writes(std::make_index_sequence<rows.writes.count>{}));

    template <class... V>
    static auto changes(List<V...>) -> List<decltype(placed_after<Writes>(V{}) - V{})...>;

public:
    using Variables = decltype(select(std::make_index_sequence<rows.variables.count>{}));
    using Changes = decltype(changes(Variables{}));

    /// The writes that apply the mean changes, which come first among `means`.
    template <class... Mean>
    static constexpr auto agreed(List<Mean...> /*means*/) noexcept {
        return []<class... V, std::size_t... I>(List<V...>, std::index_sequence<I...>) {
            return List<MakeNode<AssignAgreed, typename V::Element, typename V::Shape, V,
                                 decltype(V{} + TypeAt<I, Mean...>{})>...>{};
        }(Variables{}, std::make_index_sequence<Variables::size()>{});
    }
};

}  // namespace weft::detail::mpi
