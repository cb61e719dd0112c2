#pragma once

#include <weft/graph/flatten.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// Finds a name with two declarations, or a node that is fed twice.
template <class Graph>
constexpr Problem check_names(const Graph& graph) {
    HashMap declared;
    for (int instr = 0; instr < Graph::size; ++instr) {
        const Record* node = graph.entries[instr].node;
        for (int earlier = 0; instr < graph.fed_count && earlier < instr; ++earlier) {
            if (graph.entries[earlier].node->id == node->id) {
                return {Problem::Kind::fed_twice, node->id};
            }
        }
        if (node->label.empty()) continue;
        const Hash name = hash_of(node->label);
        if (const int first = declared.find(name); first == none) {
            declared.set(name, instr);
        } else if (const Record* other = graph.entries[first].node; other->origin != node->origin) {
            return {Problem::Kind::name_declared_twice, other->id, node->id};
        }
    }
    return {};
}

}  // namespace weft::detail
