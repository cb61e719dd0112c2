#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include <weft/core/postfix.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// The position of a run-time size among a plan's, or `none`.
template <std::size_t N>
constexpr int find_size(const Table<N>& table, const Dim& size) noexcept {
    for (int i = 0; i < table.sizes.size; ++i) {
        if (*table.sizes.at[i] == size) return i;
    }
    return none;
}

template <std::size_t N>
constexpr bool is_fed_size(const Table<N>& table, const Dim& size) noexcept {
    const int position = find_size(table, size);
    return position != none && position < table.fed_size_count;
}

/// Whether every name in a size's formula is given by feeds, or is among the `settled` ones.
template <std::size_t N>
constexpr bool follows_from_names(const Table<N>& table, const Dim& size,
                                  std::span<const std::string_view> settled) noexcept {
    return all_names(size, [&](std::string_view name) {
        return is_fed_size(table, dim_named(name)) ||
               std::find(settled.begin(), settled.end(), name) != settled.end();
    });
}

template <std::size_t N>
constexpr bool feeds_give(const Table<N>& table, const Dims& dims) noexcept {
    for (int axis = 0; axis < dims.rank; ++axis) {
        const Dim& size = dims[axis];
        if (!size.is_static() && !is_fed_size(table, size) && !follows_from_names(table, size, {}))
            return false;
    }
    return true;
}

/// The plan's mistake, or else a size that nothing gives.
template <std::size_t N>
constexpr Problem or_unknown_size(const Problem& problem, const Table<N>& table,
                                  std::span<const std::string_view> settled) noexcept {
    if (problem.kind != Problem::Kind::nothing) return problem;
    for (int i = table.fed_size_count; i < table.sizes.size; ++i) {
        if (!follows_from_names(table, *table.sizes.at[i], settled))
            return {Problem::Kind::unknown_size, table.first_with_size[i]};
    }
    return {};
}

template <std::size_t N>
constexpr void add_sizes(Table<N>& table, const Record* node) noexcept {
    const Dims& dims = *node->value->dims;
    for (int axis = 0; axis < dims.rank; ++axis) {
        const Dim& size = dims[axis];
        if (!size.is_static() && find_size(table, size) == none)
            table.first_with_size[table.sizes.push(&size)] = node->id;
    }
}

/// Lists the run-time sizes that the feeds give.
template <std::size_t N>
constexpr void list_fed_sizes(Table<N>& table) noexcept {
    for (int index = 0; index < table.fed_count; ++index)
        add_sizes(table, table.instructions.at[index].node);
    table.fed_size_count = table.sizes.size;
}

/// Lists the other run-time sizes of the live instructions.
template <std::size_t N>
constexpr Table<N> list_sizes(Table<N> table) {
    HashMap seen;
    const auto add = [&](const Record* node) {
        if (seen.find(node->value->layout) != none) return;
        seen.set(node->value->layout, 0);
        add_sizes(table, node);
    };
    for (int index = 0; index < table.instructions.size; ++index) {
        const Instruction& instr = table.instructions.at[index];
        if (!instr.is_live && index < table.first_fetch) continue;
        if (instr.node->value->scale != 0) add(instr.node);
        for (int e = instr.first_edge; e < instr.end_edge; ++e) {
            if (table.edges.at[e].as->value->scale != 0) add(table.edges.at[e].as);
        }
    }
    return table;
}

}  // namespace weft::detail
