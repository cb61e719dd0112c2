#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include <weft/backend/cpu/simd.hpp>
#include <weft/graph/definition.hpp>
#include <weft/plan/addresses.hpp>

// A plan as run-time data, so that the code that checks numerics depends on no plan.

namespace weft::detail::numerics {

/// An elementwise op on one element. A `double` stands for a number of any type.
using ScalarFunction = double (*)(const double* operands) noexcept;

template <class Op, class... T>
[[gnu::cold]] double apply_to_numbers(const double* operands) noexcept {
    return [=]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (requires { Op::skips_empty_lanes; }) {
            return static_cast<double>(Op::scalar(static_cast<T>(operands[I])...));
        } else {
            return static_cast<double>(
                Op::apply(kernels::Lanes<T, 1>(static_cast<T>(operands[I]))...)[0]);
        }
    }(std::index_sequence_for<T...>{});
}

/// Whether a step computes with this operand.
constexpr bool is_argument(const Edge& edge) noexcept {
    return edge.guard == Guard::absent && (edge.use == Use::value || edge.use == Use::immediate);
}

/// Equal for the elementwise instructions that share a `ScalarFunction`.
constexpr Hash function_key(const Instruction& instr, const Edge* edges) noexcept {
    Hash key = instr.node->op_type;
    for (int e = instr.first_edge; e < instr.end_edge; ++e) {
        const ValueInfo& value = *edges[e].as->value;
        if (is_argument(edges[e]))
            key = key * 31 + static_cast<Hash>(value.element_bytes + value.element[0]);
    }
    return key;
}

struct KeyedFunction {
    Hash key = 0;
    ScalarFunction apply = nullptr;
};

struct PlanView {
    std::span<const Instruction> instructions;
    const Edge* edges = nullptr;
    const Step* steps = nullptr;
    std::span<const VariableUse> variables;
    std::span<const Dim* const> sizes;
    std::span<const KeyedFunction> functions;
    std::array<int, std::size_t{1} + static_cast<int>(Place::buffer)> first_addresses{};
};

template <class Plan>
class ViewOf {
    static constexpr const auto& table = Plan::table;

    /// An instruction for each function.
    static constexpr auto distinct = [] {
        StaticVector<int, table.instructions.size + 1> found;
        HashMap seen;
        for (int index = 0; index < table.first_fetch; ++index) {
            const Instruction& instr = table.instructions.at[index];
            if (instr.step == none || instr.role != Role::elementwise) continue;
            const Hash key = function_key(instr, table.edges.at);
            if (seen.find(key) == none) seen.set(key, found.push(index));
        }
        return found;
    }();

    template <int Position>
    static constexpr KeyedFunction function_at() noexcept {
        constexpr const Instruction& instr = table.instructions.at[Position];
        constexpr auto arguments = [] {
            StaticVector<Hash, max_elementwise_operands> ids;
            const Instruction& own = table.instructions.at[Position];
            for (int e = own.first_edge; e < own.end_edge; ++e) {
                if (is_argument(table.edges.at[e])) ids.push(table.edges.at[e].as->id);
            }
            return ids;
        }();
        return {function_key(instr, table.edges.at),
                function_of<instr.node->id, arguments>(
                    std::make_integer_sequence<int, arguments.size>{})};
    }

    template <Hash Id, auto Arguments, int... I>
    static constexpr ScalarFunction function_of(std::integer_sequence<int, I...>) noexcept {
        return apply_to_numbers<OpOf<Id>, Computed<typename NodeOf<Arguments.at[I]>::Element>...>;
    }

    static constexpr auto functions = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array<KeyedFunction, sizeof...(I)>{function_at<distinct.at[I]>()...};
    }(std::make_integer_sequence<int, distinct.size>{});

    // Only these reach the binary, and not the whole table.
    static constexpr auto instructions = first_of<table.instructions.size>(table.instructions.at);
    static constexpr auto edges = first_of<table.edges.size>(table.edges.at);
    static constexpr auto steps = first_of<table.steps.size>(table.steps.at);
    static constexpr auto variables = first_of<table.variables.size>(table.variables.at);
    static constexpr auto sizes = first_of<table.sizes.size>(table.sizes.at);

public:
    static constexpr PlanView value = [] {
        PlanView view{instructions, edges.data(), steps.data(), variables, sizes, functions};
        for (std::size_t place = 0; place != view.first_addresses.size(); ++place)
            view.first_addresses[place] = first_address(table, static_cast<Place>(place));
        return view;
    }();
};

}  // namespace weft::detail::numerics
