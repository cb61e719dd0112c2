#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/frozen/scalar/expand.hpp>
#include <weft/frozen/scalar/op.hpp>
#include <weft/frozen/scalar/schedule.hpp>
#include <weft/graph/rewrite.hpp>

// Dynamics and geometry are many ops on a few numbers each, and their Jacobians are mostly zeros.
// As steps they would spend their time on moving those about. A frozen model makes them one
// function of scalar instructions. Its lanes are the rows of a batch, or else a Jacobian's
// directions.

namespace weft::detail::frozen {
namespace scalar {

/// These bound the time to compile.
inline constexpr std::size_t most_instructions = 16'384;
inline constexpr int most_work = 160'000;
inline constexpr int work_in_one_evaluation = 5'000;

/// On the stack, a batch takes a register for each.
inline constexpr int most_inputs_and_outputs = 1'024;

template <class Roots>
struct Found {
    static constexpr const auto& graph = Flattened<Roots>::graph;
    using Graph = std::remove_cvref_t<decltype(graph)>;

    static constexpr auto forms = []<int... Pos>(std::integer_sequence<int, Pos...>) {
        return std::array<const Form*, sizeof...(Pos)>{
            &form_of<OpOf<graph.entries[Pos].node->id>>...};
    }(std::make_integer_sequence<int, Graph::size>{});

    static constexpr Region<Graph> region{graph, forms.data()};

    struct Totals {
        int work = 0;
        int inputs = 0;
        int outputs = 0;
        bool are_outputs_real = true;
    };

    static constexpr Totals totals = [] {
        Totals sums;
        for (int instr = 0; region.outputs.count > 0 && instr < Graph::size; ++instr) {
            if (region.at[instr].is_used)
                sums.work += work_of(graph, region.at, forms.data(), instr);
        }
        for (std::size_t i = 0; i != region.inputs.count; ++i)
            sums.inputs += region.at[region.inputs.at[i]].count;
        for (std::size_t i = 0; i != region.outputs.count; ++i) {
            sums.outputs += region.at[region.outputs.at[i]].count;
            sums.are_outputs_real &= graph.entries[region.outputs.at[i]].node->value->is_floating;
        }
        return sums;
    }();

    static constexpr bool is_promising = totals.outputs > 0 && totals.are_outputs_real &&
                                         (totals.work <= most_work) &&
                                         (totals.inputs + totals.outputs <=
                                          most_inputs_and_outputs);
};

/// The state after so many constant evaluations.
template <class Of, int Lanes, int Evaluations>
inline constexpr auto expansion = [] {
    auto state = expansion<Of, Lanes, Evaluations - 1>;
    Expander(Of::graph, Of::region.at, Of::forms.data(), state).advance(work_in_one_evaluation);
    return state;
}();
template <class Of, int Lanes>
inline constexpr Expansion<std::size_t{Of::graph.size}, std::size_t{Of::totals.work},
                           most_instructions>
    expansion<Of, Lanes, 0>{.view_count = Of::region.outputs.count, .lanes = Lanes};

template <class Roots, bool IsOneRow>
struct Expanded : Found<Roots> {
    using Base = Found<Roots>;
    using Base::forms, Base::graph, Base::region, Base::totals;

    static constexpr bool is_one_row = IsOneRow;

    /// For the directions of a Jacobian.
    static constexpr int lanes =
        IsOneRow && region.has_identity ? kernels::register_bytes / region.real->element_bytes : 1;

    static constexpr const auto& state =
        expansion<Base, lanes, totals.work / work_in_one_evaluation + 1>;

    static constexpr auto code = [] {
        Result results[std::size_t{totals.outputs}]{};
        Result* next = results;
        for (std::size_t output = 0; !state.program.is_full && output != region.outputs.count;
             ++output) {
            const std::size_t instr = region.outputs.at[output];
            for (int i = 0; i < region.at[instr].count; ++i) {
                const int symbol = state.elements[state.first[instr] + i];
                if (i == 0 || !next[-1].extend(symbol, address(output, i), lanes))
                    *next++ = {symbol, 1, address(output, i)};
            }
        }
        return Schedule<most_instructions + most_inputs_and_outputs>(
            state.program.at, state.program.size, {+results, next});
    }();

    /// A processor does about two instructions in a cycle. The rows of a batch always fill its
    /// lanes.
    static constexpr bool is_faster = [] {
        Index cost = 0;
        for (int i = 0; i < code.size; ++i)
            cost +=
                code.at[i].code < 0 ? 1 : forms[static_cast<std::size_t>(code.at[i].code)]->cost;
        return !state.program.is_full && (region.is_batched || cost <= 2 * state.vector_cost);
    }();
};

/// The rule that puts the results of the scalar code in place of the region.
template <class Source>
struct Replacement {
    static constexpr const auto& graph = Source::graph;
    static constexpr const auto& region = Source::region;

    template <std::size_t... I>
    static auto call(std::index_sequence<I...>)
        -> MakeTuple<ScalarCode<Source>, NodeOf<graph.entries[region.inputs.at[I]].node->id>...>;

    struct Later {
        Selection<std::size_t{graph.size}> in_order;
    };

    static constexpr Later later = [] {
        Later found;
        for (std::size_t instr = 0; instr != graph.size; ++instr) {
            if (region.at[instr].zone == Zone::after) found.in_order.add(instr);
        }
        return found;
    }();

    template <int Pos, int First, int... I>
    static auto inputs(std::integer_sequence<int, I...>)
        -> List<typename RebuiltAt<Replacement, graph.input(Pos, First + I)>::Node...>;

    template <int Pos>
    static constexpr auto rebuild() noexcept {
        using D = DefinitionOf<graph.entries[Pos].node->id>;
        using T = typename D::Handle::Element;
        using S = typename D::Handle::Shape;
        if constexpr (region.at[Pos].zone == Zone::inside) {
            constexpr const std::size_t* first = region.outputs.at;
            constexpr auto position = std::find(first, first + region.outputs.count, Pos) - first;
            return ResultNode<decltype(call(std::make_index_sequence<region.inputs.count>{})),
                              position, T, S>{};
        } else if constexpr (region.at[Pos].zone == Zone::after) {
            constexpr int operands = D::Operands::size();
            constexpr int controls = D::Controls::size();
            return Defined<Definition<
                typename D::Op, T, S,
                decltype(inputs<Pos, 0>(std::make_integer_sequence<int, operands>{})),
                decltype(inputs<Pos, operands>(std::make_integer_sequence<int, controls>{}))>>{};
        } else {
            return typename D::Handle{};
        }
    }

    template <std::size_t... R>
    static constexpr auto roots(std::index_sequence<R...>) noexcept {
        static_assert(rebuild_positions<Replacement, later>(
            std::make_index_sequence<later.in_order.count>{}));
        return Ids<RebuiltAt<Replacement, graph.roots[R]>::Node::id...>{};
    }
};

/// A first test, so that other models pay next to nothing. Scalar code would need the inputs of a
/// branch that is not taken, and those could fail.
template <class Graph>
constexpr bool may_have_region(const Graph& graph) noexcept {
    int kernel_count = 0;
    for (int instr = 0; instr < Graph::size; ++instr) {
        const Record& node = *graph.entries[instr].node;
        if (node.role == Role::kernel || node.role == Role::gemm) ++kernel_count;
    }
    return kernel_count >= Region<Graph>::least_kernels &&
           (upstream_flags_of(graph) & (upstream_effect | upstream_branch)) == 0;
}

template <class Roots, class TheLimits, bool IsAllowed>
constexpr auto scalarized() noexcept {
    constexpr const auto& graph = Flattened<Roots>::graph;
    if constexpr (!IsAllowed || !may_have_region(graph)) {
        return Roots{};
    } else if constexpr (!Found<Roots>::is_promising) {
        return Roots{};
    } else {
        constexpr const auto& region = Found<Roots>::region;
        using Source = Expanded<Roots, !region.is_batched || TheLimits::at_most(*region.rows) == 1>;
        if constexpr (Source::is_faster) {
            return Replacement<Source>::roots(std::make_index_sequence<graph.root_count>{});
        } else {
            return Roots{};
        }
    }
}

}  // namespace scalar

/// The same fetches, with scalar code wherever that is faster.
template <class Roots, class TheLimits, bool IsAllowed = true>
using Scalarized = decltype(scalar::scalarized<Roots, TheLimits, IsAllowed>());

}  // namespace weft::detail::frozen
