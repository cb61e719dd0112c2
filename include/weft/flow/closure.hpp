#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/flow/slots.hpp>
#include <weft/graph/rewrite.hpp>
#include <weft/graph/variable.hpp>
#include <weft/ops/logic.hpp>

// A loop applies its callable to parameters, and then cuts the result loose: whatever cannot change
// between iterations is computed once, outside, and enters through a slot. The callable's type
// leaves no trace, so a loop is the same node in every file.

namespace weft::detail {

/// A check that does not depend on the iteration.
enum class Checks : std::uint8_t { hoist, keep };

/// Where each instruction of a body belongs.
template <class Graph>
struct BodyPartition {
    enum class Kind : std::uint8_t { unused, argument, captured, stream, written, constant, inner };

    static constexpr auto size = static_cast<std::size_t>(Graph::size);

    Kind kind[size]{};
    int slot[size]{};
    Selection<size> captured;
    Selection<size> streams;  ///< Each takes two slots: its position and its freshness.
    Selection<size> written;
    int slot_count = 0;
    bool coordinates = false;  ///< It would use a queue or a critical section in each iteration.

    constexpr BodyPartition(const Graph& graph, Checks checks) : slot_count(graph.fed_count) {
        ConstexprVector<bool> is_written(Graph::size, false);
        for (int instr = graph.fed_count; instr < Graph::size; ++instr) {
            if (is_write(graph.role(instr))) is_written.at[graph.input(instr, 0)] = true;
        }
        ConstexprVector<bool> varies(Graph::size, false);
        for (int instr = 0; instr < Graph::size; ++instr) {
            varies.at[instr] = is_written.at[instr] || varies_by_itself(graph, instr, checks);
            for (int i = 0; i < graph.entries[instr].input_count; ++i)
                varies.at[instr] = varies.at[instr] || varies.at[graph.input(instr, i)];
        }

        ConstexprVector<bool> is_used(Graph::size, false);
        for (int root = 0; root < Graph::root_count; ++root) is_used.at[graph.roots[root]] = true;
        for (int instr = Graph::size - 1; instr >= 0; --instr) {
            if (!is_used.at[instr] && instr >= graph.fed_count) continue;
            kind[instr] = kind_of(graph, instr, varies.at[instr]);
            for (int i = 0; kind[instr] == Kind::inner && i < graph.entries[instr].input_count; ++i)
                is_used.at[graph.input(instr, i)] = true;
        }
        for (int instr = 0; instr < Graph::size; ++instr) number(instr, graph.role(instr));
    }

private:
    /// A dequeue does not: the call checks that it is also used outside, where it runs.
    static constexpr bool varies_by_itself(const Graph& graph, int instr, Checks checks) noexcept {
        const Record& node = *graph.entries[instr].node;
        const Role role = graph.role(instr);
        if (role == Role::dequeue || is_declaration(role)) return false;
        return role == Role::fed || role == Role::stream || role == Role::observe ||
               node.is_effect || node.value->element_bytes == 0 ||
               (node.can_fail && checks == Checks::keep);
    }

    static constexpr Kind kind_of(const Graph& graph, int instr, bool varies) noexcept {
        const Role role = graph.role(instr);
        if (role == Role::fed) return Kind::argument;
        if (role == Role::constant || is_declaration(role)) return Kind::constant;
        if (!varies) return Kind::captured;
        if (role == Role::stream) return Kind::stream;
        return role == Role::variable ? Kind::written : Kind::inner;
    }

    constexpr void number(int instr, Role role) noexcept {
        const auto at = static_cast<std::size_t>(instr);
        slot[instr] = kind[instr] == Kind::argument ? instr : slot_count;
        if (kind[instr] == Kind::captured) captured.add(at);
        if (kind[instr] == Kind::stream) streams.add(at);
        if (kind[instr] == Kind::written) written.add(at);
        if (kind[instr] == Kind::captured || kind[instr] == Kind::written) ++slot_count;
        if (kind[instr] == Kind::stream) slot_count += 2;
        if (kind[instr] == Kind::constant && is_declaration(role)) coordinates = true;
    }
};

/// The rule that closes the graph from `Arguments` to `Roots`. Argument `i` becomes slot `i`.
template <class Roots, class Arguments, Checks Policy>
class Closure {
    static constexpr const auto& graph = Flattened<Roots, Arguments>::graph;
    using Partition = BodyPartition<std::remove_cvref_t<decltype(graph)>>;
    using Kind = typename Partition::Kind;
    static constexpr Partition partition{graph, Policy};

    template <std::size_t Pos>
    using NodeAt = NodeOf<graph.entries[Pos].node->id>;

    static constexpr int index_of(Hash id) noexcept {
        for (int instr = 0; instr < graph.size; ++instr) {
            if (graph.entries[instr].node->id == id)
                return partition.kind[instr] == Kind::unused ? none : instr;
        }
        return none;
    }

    template <std::size_t Pos>
    using FreshnessSlot = Slot<partition.slot[Pos] + 1, Freshness<NodeAt<Pos>>>;

    template <std::size_t Pos>
    using CopyAt =
        WorkingCopy<partition.slot[Pos], OpOf<NodeAt<Pos>::id>::declared_name, NodeAt<Pos>>;

    template <class A>
    using Marked =
        std::conditional_t<(record_of<A>.upstream & upstream_effect) == 0, A,
                           MakeNode<Captured, typename A::Element, typename A::Shape, A>>;

    template <class D, int Pos>
    static constexpr auto rebuild_inner() noexcept {
        using Operands = RebuiltList<Closure, typename D::Operands>;
        if constexpr (D::record.control == Control::freshness) {
            return where(FreshnessSlot<static_cast<std::size_t>(graph.input(Pos, 0))>{},
                         get<1>(Operands{}), get<2>(Operands{}));
        } else if constexpr (D::record.role == Role::read &&
                             partition.kind[graph.inputs[graph.entries[Pos].first_input]] !=
                                 Kind::written) {
            return get<0>(Operands{});
        } else {
            return Defined<
                Definition<typename D::Op, typename D::Handle::Element, typename D::Handle::Shape,
                           Operands, RebuiltList<Closure, typename D::Controls>>>{};
        }
    }

    template <std::size_t... C, std::size_t... S>
    static auto captures(std::index_sequence<C...>, std::index_sequence<S...>) -> std::pair<
        List<Marked<NodeAt<partition.captured.at[C]>>...>,
        List<Slot<partition.slot[partition.captured.at[C]], NodeAt<partition.captured.at[C]>>...,
             Slot<partition.slot[partition.streams.at[S]], NodeAt<partition.streams.at[S]>>...,
             FreshnessSlot<partition.streams.at[S]>...>>;

    template <class Loop, std::size_t... S>
    static auto streams(std::index_sequence<S...>)
        -> List<StreamFor<NodeAt<partition.streams.at[S]>, Loop>...,
                Freshness<NodeAt<partition.streams.at[S]>>...>;

    template <std::size_t... W>
    static auto writes(std::index_sequence<W...>)
        -> std::pair<List<NodeAt<partition.written.at[W]>...>,
                     List<CopyAt<partition.written.at[W]>...>>;

    using Captures = decltype(captures(std::make_index_sequence<partition.captured.count>{},
                                       std::make_index_sequence<partition.streams.count>{}));
    using Writes = decltype(writes(std::make_index_sequence<partition.written.count>{}));

public:
    using Outside = typename Captures::first_type;  ///< The values that it takes from the graph.

    /// Its random streams, in the loop that the type `Loop` tells from all others.
    template <class Loop>
    using Streams = decltype(streams<Loop>(std::make_index_sequence<partition.streams.count>{}));

    using Inside = typename Captures::second_type;  ///< The slots in which it finds both.
    using Variables = typename Writes::first_type;  ///< What it writes,
    using Copies = typename Writes::second_type;    ///< and what it writes in their place.

    static constexpr int slot_count = partition.slot_count;
    static constexpr bool coordinates = partition.coordinates;
    static constexpr bool is_poisoned = contains_poison(graph);
    static constexpr Hash straddler = graph.straddler;

    template <Hash Id>
    static constexpr auto rebuild() noexcept {
        using Handle = NodeOf<Id>;
        constexpr int found = index_of(Id);
        constexpr auto instr = static_cast<std::size_t>(found == none ? 0 : found);
        constexpr Kind kind = found == none ? Kind::unused : partition.kind[instr];
        if constexpr (kind == Kind::argument || kind == Kind::captured) {
            return Slot<partition.slot[instr], Handle>{};
        } else if constexpr (kind == Kind::stream) {
            return MakeNode<StreamInLoop, std::int64_t, typename Handle::Shape,
                            Slot<partition.slot[instr], Handle>, FreshnessSlot<instr>, Iteration>{};
        } else if constexpr (kind == Kind::written) {
            return CopyAt<instr>{};
        } else if constexpr (kind == Kind::inner) {
            return decltype(rebuild_inner<DefinitionOf<Id>, found>()){};
        } else if constexpr (constexpr int placed = placed_form(Id); placed != none) {
            return typename Rebuilt<Closure, graph.entries[placed].node->id>::Node{};
        } else {
            return Handle{};
        }
    }

    /// Some of the roots, as nodes of the closed body.
    template <class Nodes>
    static constexpr auto closed(Nodes) noexcept {
        static_assert(rebuild_in_order<Closure, Flattened<Roots, Arguments>>(
            std::make_index_sequence<Partition::size>{}));
        return RebuiltList<Closure, Nodes>{};
    }

private:
    /// Flattening has replaced an effect's plain form with its placed one.
    static constexpr int placed_form(Hash id) noexcept {
        for (int instr = 0; instr < graph.size; ++instr) {
            const Record& node = *graph.entries[instr].node;
            if (node.is_effect && node.origin == id && partition.kind[instr] == Kind::inner)
                return instr;
        }
        return none;
    }
};

}  // namespace weft::detail
