#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/flow/slots.hpp>
#include <weft/graph/rewrite.hpp>
#include <weft/graph/variable.hpp>
#include <weft/ops/logic.hpp>

// A loop applies its callable to stand-ins, and then cuts the result loose: whatever cannot change
// between iterations is computed once, outside, and enters through a slot. The callable's type
// leaves no trace, so a loop is the same node in every file.

namespace weft::detail {

/// A check that does not depend on the iteration.
enum class Checks : std::uint8_t { hoist, keep };

/// Where each row of a body belongs.
template <class Graph>
struct BodyRows {
    enum class Kind : std::uint8_t { unused, argument, captured, stream, written, constant, inner };

    static constexpr auto size = static_cast<std::size_t>(Graph::size);

    Kind kind[size]{};
    int slot[size]{};
    Selection<size> captured;
    Selection<size> streams;  ///< Each takes two slots: its position and its freshness.
    Selection<size> written;
    int slot_count = 0;
    bool coordinates = false;  ///< It would use a queue or a critical section in each iteration.

    constexpr BodyRows(const Graph& graph, Checks checks) : slot_count(graph.fed_count) {
        Scratch<bool> is_written(Graph::size, false);
        for (int row = graph.fed_count; row < Graph::size; ++row) {
            if (is_write(graph.role(row))) is_written.at[graph.input(row, 0)] = true;
        }
        Scratch<bool> varies(Graph::size, false);
        for (int row = 0; row < Graph::size; ++row) {
            varies.at[row] = is_written.at[row] || varies_by_itself(graph, row, checks);
            for (int i = 0; i < graph.entries[row].input_count; ++i)
                varies.at[row] = varies.at[row] || varies.at[graph.input(row, i)];
        }

        Scratch<bool> is_used(Graph::size, false);
        for (int root = 0; root < Graph::root_count; ++root) is_used.at[graph.roots[root]] = true;
        for (int row = Graph::size - 1; row >= 0; --row) {
            if (!is_used.at[row] && row >= graph.fed_count) continue;
            kind[row] = kind_of(graph, row, varies.at[row]);
            for (int i = 0; kind[row] == Kind::inner && i < graph.entries[row].input_count; ++i)
                is_used.at[graph.input(row, i)] = true;
        }
        for (int row = 0; row < Graph::size; ++row) number(row, graph.role(row));
    }

private:
    /// A dequeue does not: the call checks that it is also used outside, where it runs.
    static constexpr bool varies_by_itself(const Graph& graph, int row, Checks checks) noexcept {
        const Record& node = *graph.entries[row].node;
        const Role role = graph.role(row);
        if (role == Role::dequeue || is_declaration(role)) return false;
        return role == Role::fed || role == Role::stream || role == Role::observe ||
               node.is_effect || node.value->element_bytes == 0 ||
               (node.can_fail && checks == Checks::keep);
    }

    static constexpr Kind kind_of(const Graph& graph, int row, bool varies) noexcept {
        const Role role = graph.role(row);
        if (role == Role::fed) return Kind::argument;
        if (role == Role::constant || is_declaration(role)) return Kind::constant;
        if (!varies) return Kind::captured;
        if (role == Role::stream) return Kind::stream;
        return role == Role::variable ? Kind::written : Kind::inner;
    }

    constexpr void number(int row, Role role) noexcept {
        const auto at = static_cast<std::size_t>(row);
        slot[row] = kind[row] == Kind::argument ? row : slot_count;
        if (kind[row] == Kind::captured) captured.add(at);
        if (kind[row] == Kind::stream) streams.add(at);
        if (kind[row] == Kind::written) written.add(at);
        if (kind[row] == Kind::captured || kind[row] == Kind::written) ++slot_count;
        if (kind[row] == Kind::stream) slot_count += 2;
        if (kind[row] == Kind::constant && is_declaration(role)) coordinates = true;
    }
};

/// The rule that closes the graph from `Arguments` to `Roots`. Argument `i` becomes slot `i`.
template <class Roots, class Arguments, Checks Policy>
class Closure {
    static constexpr const auto& graph = Flattened<Roots, Arguments>::graph;
    using Rows = BodyRows<std::remove_cvref_t<decltype(graph)>>;
    using Kind = typename Rows::Kind;
    static constexpr Rows rows{graph, Policy};

    template <std::size_t Row>
    using NodeAt = NodeOf<graph.entries[Row].node->id>;

    static constexpr int row_of(Hash id) noexcept {
        for (int row = 0; row < graph.size; ++row) {
            if (graph.entries[row].node->id == id)
                return rows.kind[row] == Kind::unused ? none : row;
        }
        return none;
    }

    template <std::size_t Row>
    using FreshnessSlot = Slot<rows.slot[Row] + 1, Freshness<NodeAt<Row>>>;

    template <std::size_t Row>
    using CopyAt = WorkingCopy<rows.slot[Row], OpOf<NodeAt<Row>::id>::declared_name, NodeAt<Row>>;

    template <class A>
    using Marked =
        std::conditional_t<(record_of<A>.beneath & effect_beneath) == 0, A,
                           MakeNode<Captured, typename A::Element, typename A::Shape, A>>;

    template <class D, int Row>
    static constexpr auto rebuild_inner() noexcept {
        using Operands = RebuiltList<Closure, typename D::Operands>;
        if constexpr (D::record.control == Control::freshness) {
            return where(FreshnessSlot<static_cast<std::size_t>(graph.input(Row, 0))>{},
                         get<1>(Operands{}), get<2>(Operands{}));
        } else if constexpr (D::record.role == Role::read &&
                             rows.kind[graph.inputs[graph.entries[Row].first_input]] !=
                                 Kind::written) {
            return get<0>(Operands{});
        } else {
            return Defined<
                Definition<typename D::Op, typename D::Handle::Element, typename D::Handle::Shape,
                           Operands, RebuiltList<Closure, typename D::Controls>>>{};
        }
    }

    template <std::size_t... C, std::size_t... S>
    static auto captures(std::index_sequence<C...>, std::index_sequence<S...>)
        -> std::pair<List<Marked<NodeAt<rows.captured.at[C]>>...>,
                     List<Slot<rows.slot[rows.captured.at[C]], NodeAt<rows.captured.at[C]>>...,
                          Slot<rows.slot[rows.streams.at[S]], NodeAt<rows.streams.at[S]>>...,
                          FreshnessSlot<rows.streams.at[S]>...>>;

    template <class Loop, std::size_t... S>
    static auto streams(std::index_sequence<S...>)
        -> List<StreamFor<NodeAt<rows.streams.at[S]>, Loop>...,
                Freshness<NodeAt<rows.streams.at[S]>>...>;

    template <std::size_t... W>
    static auto writes(std::index_sequence<W...>)
        -> std::pair<List<NodeAt<rows.written.at[W]>...>, List<CopyAt<rows.written.at[W]>...>>;

    using Captures = decltype(captures(std::make_index_sequence<rows.captured.count>{},
                                       std::make_index_sequence<rows.streams.count>{}));
    using Writes = decltype(writes(std::make_index_sequence<rows.written.count>{}));

public:
    using Outside = typename Captures::first_type;  ///< The values that it takes from the graph.

    /// Its random streams, in the loop that the type `Loop` tells from all others.
    template <class Loop>
    using Streams = decltype(streams<Loop>(std::make_index_sequence<rows.streams.count>{}));

    using Inside = typename Captures::second_type;  ///< The slots in which it finds both.
    using Variables = typename Writes::first_type;  ///< What it writes,
    using Copies = typename Writes::second_type;    ///< and what it writes in their place.

    static constexpr int slot_count = rows.slot_count;
    static constexpr bool coordinates = rows.coordinates;
    static constexpr bool has_mistake = mistake_in(graph);
    static constexpr Hash straddler = graph.straddler;

    template <Hash Id>
    static constexpr auto rebuild() noexcept {
        using Handle = NodeOf<Id>;
        constexpr int found = row_of(Id);
        constexpr auto row = static_cast<std::size_t>(found == none ? 0 : found);
        constexpr Kind kind = found == none ? Kind::unused : rows.kind[row];
        if constexpr (kind == Kind::argument || kind == Kind::captured) {
            return Slot<rows.slot[row], Handle>{};
        } else if constexpr (kind == Kind::stream) {
            return MakeNode<StreamInLoop, std::int64_t, typename Handle::Shape,
                            Slot<rows.slot[row], Handle>, FreshnessSlot<row>, Iteration>{};
        } else if constexpr (kind == Kind::written) {
            return CopyAt<row>{};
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
            std::make_index_sequence<Rows::size>{}));
        return RebuiltList<Closure, Nodes>{};
    }

private:
    /// Flattening has replaced an effect's plain form with its placed one.
    static constexpr int placed_form(Hash id) noexcept {
        for (int row = 0; row < graph.size; ++row) {
            const Record& node = *graph.entries[row].node;
            if (node.is_effect && node.origin == id && rows.kind[row] == Kind::inner) return row;
        }
        return none;
    }
};

}  // namespace weft::detail
