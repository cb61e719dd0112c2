#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <weft/graph/arguments.hpp>
#include <weft/graph/flatten.hpp>
#include <weft/graph/variable.hpp>

namespace weft {
namespace detail {

/// The nodes of one role upstream of some roots, in the order in which they are first used.
template <Role Wanted, class Roots, Initializers Mode>
struct NodesWith {
    static constexpr const auto& graph = Flattened<Roots, Ids<>, Mode>::graph;
    static constexpr auto instructions = [] {
        Selection<static_cast<std::size_t>(graph.size)> found;
        for (std::size_t instr = 0; instr < graph.size; ++instr) {
            if (graph.entries[instr].node->role == Wanted) found.add(instr);
        }
        return found;
    }();

    static constexpr std::size_t count = instructions.count;

    static constexpr const Record* record(std::size_t index) noexcept {
        return graph.entries[instructions.at[index]].node;
    }

    /// `count` if the node is not among them.
    static constexpr std::size_t position(Hash id) noexcept {
        std::size_t index = 0;
        while (index < count && record(index)->id != id) ++index;
        return index;
    }
};

template <class Roots, Initializers Mode = Initializers::skip>
struct VariablesOf : NodesWith<Role::variable, Roots, Mode> {
    static constexpr auto list() noexcept {
        return []<std::size_t... I>(std::index_sequence<I...>) {
            return List<VariableOf<VariablesOf::record(I)->id>...>{};
        }(std::make_index_sequence<VariablesOf::count>{});
    }
};

template <class Graph>
constexpr bool writes(const Graph& graph, Hash variable) noexcept {
    for (int instr = 0; instr < Graph::size; ++instr) {
        if (is_write(graph.role(instr)) && graph.entries[instr].node->inputs[0]->id == variable)
            return true;
    }
    return false;
}

/// The list of the variables that some nodes write.
template <class... Nodes>
constexpr auto variables_written(Nodes...) noexcept {
    using Roots = typename Arguments<Nodes...>::Roots;
    return []<class... V>(List<V...> all) {
        return filter<writes(Flattened<Roots>::graph, V::id)...>(all);
    }(VariablesOf<Roots>::list());
}

/// For each variable of a graph, whether all its uses are inside `non_trainable` layers.
template <class Roots>
inline constexpr auto held_variables = [] {
    using All = VariablesOf<Roots>;
    constexpr const auto& graph = All::graph;
    ConstexprVector<bool> is_free(graph.size, false);
    for (int root = 0; root < graph.root_count; ++root) is_free.at[graph.roots[root]] = true;
    for (int user = 0; user < graph.size; ++user) {
        if (graph.entries[user].node->control == Control::holds_variable) continue;
        for (int i = 0; i < graph.entries[user].input_count; ++i)
            is_free.at[graph.input(user, i)] = true;
    }
    std::array<bool, All::count> held{};
    for (std::size_t v = 0; v != All::count; ++v) held[v] = !is_free.at[All::instructions.at[v]];
    return held;
}();

template <class... Nodes>
constexpr auto upstream_variables() noexcept {
    Arguments<Nodes...>::check();
    return VariablesOf<typename Arguments<Nodes...>::Roots>::list();
}

}  // namespace detail

/// The trainable variables upstream of some nodes whose names start with `Prefix`, as a list in the
/// order in which they are first used.
template <Name Prefix = "", class... Nodes>
constexpr auto trainable_variables(Nodes...) noexcept {
    using Upstream = decltype(detail::upstream_variables<Nodes...>());
    using Roots = typename detail::Arguments<Nodes...>::Roots;
    return []<class... V, std::size_t... I>(List<V...> all, std::index_sequence<I...>) {
        return detail::filter<(detail::OpOf<V::id>::is_trainable &&
                               !detail::held_variables<Roots>[I] &&
                               V::name.view().starts_with(Prefix.view()))...>(all);
    }(Upstream{}, std::make_index_sequence<Upstream::size()>{});
}

/// The variable of that name upstream of some nodes, such as a layer's "hidden/kernel".
template <Name Label, class... Nodes>
constexpr auto variable_named(Nodes...) noexcept {
    constexpr auto found = []<class... V>(List<V...> all) {
        return detail::filter<(V::name.view() == Label.view())...>(all);
    }(detail::upstream_variables<Nodes...>());
    static_assert(detail::holds<(found.size() > 0), Label>,
                  "weft: no variable of this name is upstream of these nodes");
    return get<0>(join(found, List<Variable<Label, detail::Poison<float, Shape<>>>>{}));
}

}  // namespace weft
