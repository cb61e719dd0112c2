#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include <weft/backend/cpu/simd.hpp>
#include <weft/graph/definition.hpp>
#include <weft/plan/addresses.hpp>

// A plan as run-time data, so that the code that checks numerics depends on no plan. It points to
// no `Record`, or a binary would hold those of the whole graph.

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

/// Whether a step computes with an operand.
constexpr bool is_argument(const auto& edge) noexcept {
    return edge.guard == Guard::absent && (edge.use == Use::value || edge.use == Use::immediate);
}

/// What many nodes have in common. Pointers are dear to a compiler and a loader, so only these few
/// hold any.
struct Kind {
    std::string_view op;
    std::string_view label;  ///< Empty for a variable.
    const ValueInfo* value;
    std::uint64_t bits;  ///< Of a constant.
    Shortcut shortcut;
    Control control;
};

/// These two have the members of their namesakes in a `Table`, with a kind in place of a node.
struct Edge {
    int kind, instr;
    Use use;
    bool transposed;
    Guard guard;
};

struct Instruction {
    int kind;
    int function;  ///< Of an elementwise op.
    int first_edge, end_edge, commits, holder, slot, step, first_member, next_member;
    Role role;
    Place place;
    bool is_view, is_stored;
};

struct PlanView {
    std::span<const Instruction> instructions;
    const Edge* edges = nullptr;
    const Kind* kinds = nullptr;
    const int* steps = nullptr;
    std::span<const std::string_view> variables;
    std::span<const Dim* const> sizes;
    const ScalarFunction* functions = nullptr;
    std::array<int, std::size_t{1} + static_cast<int>(Place::buffer)> first_addresses{};
};

template <class Plan>
class ViewOf {
    static constexpr const auto& table = Plan::table;

    /// An op on operands of some types.
    struct Function {
        Hash node = 0;
        StaticVector<Hash, max_elementwise_operands> operands;
    };

    struct Functions {
        int of_instruction[table.instructions.size + 1]{};
        StaticVector<int, table.instructions.size + 1> first_users;
    };

    static constexpr Functions distinct = [] {
        Functions found;
        HashMap seen;
        for (int index = 0; index < table.first_fetch; ++index) {
            const auto& instr = table.instructions.at[index];
            if (instr.step == none || instr.role != Role::elementwise) continue;
            Hash key = instr.node->op_type;
            for (int e = instr.first_edge; e < instr.end_edge; ++e) {
                const ValueInfo& value = *table.edges.at[e].as->value;
                if (is_argument(table.edges.at[e]))
                    key = key * 31 + static_cast<Hash>(value.element_bytes + value.element[0]);
            }
            int& function = found.of_instruction[index] = seen.find(key);
            if (function == none) seen.set(key, function = found.first_users.push(index));
        }
        return found;
    }();

    static constexpr Function function_at(int index) noexcept {
        const auto& instr = table.instructions.at[index];
        Function function{instr.node->id, {}};
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            if (is_argument(table.edges.at[e])) function.operands.push(table.edges.at[e].as->id);
        }
        return function;
    }

    template <int User, int... I>
    static constexpr ScalarFunction code_of(std::integer_sequence<int, I...>) noexcept {
        return apply_to_numbers<
            OpOf<function_at(User).node>,
            Computed<typename NodeOf<function_at(User).operands.at[I]>::Element>...>;
    }

    static constexpr auto functions = []<int... I>(std::integer_sequence<int, I...>) {
        return std::array<ScalarFunction, sizeof...(I)>{code_of<distinct.first_users.at[I]>(
            std::make_integer_sequence<
                int, function_at(distinct.first_users.at[I]).operands.size>{})...};
    }(std::make_integer_sequence<int, distinct.first_users.size>{});

    struct Kinds {
        int of_instruction[table.instructions.size + 1]{};
        int of_edge[table.edges.size + 1]{};
        StaticVector<const Record*, table.instructions.size + table.edges.size + 1> first_nodes;
    };

    static constexpr Kinds sorted = [] {
        Kinds found;
        HashMap seen;
        const auto kind_of = [&](const Record* node, Hash op) {
            const Hash key = node->value->type + op;
            int kind = seen.find(key);
            if (kind == none) seen.set(key, kind = found.first_nodes.push(node));
            return kind;
        };
        for (int index = 0; index < table.instructions.size; ++index) {
            const Record* node = table.instructions.at[index].node;
            found.of_instruction[index] = kind_of(
                node, node->role == Role::variable ? 1 : node->op_type + 3 * node->uniform.bits);
        }
        for (int e = 0; e < table.edges.size; ++e)
            found.of_edge[e] = kind_of(table.edges.at[e].as, 0);
        return found;
    }();

    static constexpr auto kinds = [] {
        std::array<Kind, sorted.first_nodes.size> all{};
        for (int kind = 0; Kind & each : all) {
            const Record& node = *sorted.first_nodes.at[kind++];
            each = {node.op,       node.role == Role::variable ? std::string_view() : node.label,
                    node.value,    node.uniform.bits,
                    node.shortcut, node.control};
        }
        return all;
    }();

    static constexpr auto instructions = [] {
        std::array<Instruction, table.instructions.size> all{};
        for (int index = 0; Instruction & each : all) {
            const auto& own = table.instructions.at[index];
            each = {sorted.of_instruction[index],
                    distinct.of_instruction[index],
                    own.first_edge,
                    own.end_edge,
                    own.commits,
                    own.holder,
                    own.slot,
                    own.step,
                    own.first_member,
                    own.next_member,
                    own.role,
                    own.place,
                    own.is_view,
                    own.is_stored};
            ++index;
        }
        return all;
    }();

    static constexpr auto edges = [] {
        std::array<Edge, table.edges.size> all{};
        for (int e = 0; Edge & each : all) {
            const auto& own = table.edges.at[e];
            each = {sorted.of_edge[e++], own.instr, own.use, own.transposed, own.guard};
        }
        return all;
    }();

    static constexpr auto steps = [] {
        std::array<int, table.steps.size> all{};
        for (int position = 0; int& each : all) each = table.steps.at[position++].instr;
        return all;
    }();

    static constexpr auto variables = [] {
        std::array<std::string_view, table.variables.size> all;
        for (int v = 0; std::string_view & each : all) each = table.variables.at[v++].node->label;
        return all;
    }();

    static constexpr auto sizes = first_of<table.sizes.size>(table.sizes.at);

public:
    static constexpr PlanView value = [] {
        PlanView view{instructions, edges.data(), kinds.data(),    steps.data(),
                      variables,    sizes,        functions.data()};
        for (std::size_t place = 0; place != view.first_addresses.size(); ++place)
            view.first_addresses[place] = first_address(table, static_cast<Place>(place));
        return view;
    }();
};

}  // namespace weft::detail::numerics
