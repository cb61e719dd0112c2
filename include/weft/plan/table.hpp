#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/graph/containers.hpp>
#include <weft/graph/record.hpp>

// The one structure that every pass takes and returns. Instructions stay in topological order
// throughout.

namespace weft::detail {

/// What an instruction needs from one of its inputs.
enum class Use : std::uint8_t {
    value,      ///< Its elements.
    immediate,  ///< Its one number, which is compiled into the loop.
    order,      ///< Only that it has run.
    nothing,
};

/// Marks an edge that only decides whether its instruction runs. Those come last among an
/// instruction's edges.
enum class Guard : std::uint8_t { absent, if_true, if_false };

struct Edge {
    int instr = none;
    const Record* as = nullptr;  ///< The shape in which the consumer sees those elements.
    Use use = Use::value;
    bool transposed = false;  ///< They are stored with the last two axes of `as` swapped.
    Guard guard = Guard::absent;
};

enum class Place : std::uint8_t { nowhere, feed, result, variable, stream, table, object, buffer };

/// When an instruction runs, as to the locks of its call. Only host ops move any out of them.
enum class Phase : std::uint8_t { early, locked, late };

struct Instruction {
    const Record* node = nullptr;
    Role role = Role::kernel;
    int first_edge = 0;
    int end_edge = 0;
    bool is_live = false;
    Phase phase = Phase::locked;

    int commits = none;  ///< The variable of which this is the last value, or updates a part.
    int overwritten_by = none;   ///< The next such update of this value.
    bool can_be_undone = false;  ///< It may write before a step that can fail.
    bool is_view = false;        ///< Its step only points its address into its operand.
    int holder = none;  ///< The instruction whose memory holds the value, which is often this one.
    Place place = Place::nowhere;
    int slot = none;  ///< Which feed, result, variable and so on.

    int step = none;          ///< A step is known by its last instruction that has code.
    int first_member = none;  ///< In that instruction: the step's first.
    int next_member = none;
    bool is_stored = false;  ///< False if the value lives only in registers.
};

struct VariableUse {
    const Record* node = nullptr;
    int before = none;  ///< The instruction of its value before the call.
    int after = none;   ///< The instruction of the last write.
    bool is_read = false;
    bool is_staged = false;  ///< The new value waits in a buffer until every step has run.
};

struct Step {
    int instr = none;
    int first_need = 0;  ///< A range of `Table::needs`: the positions of steps that come first.
    int end_need = 0;
    bool writes = false;  ///< It overwrites a variable, so it also follows each step that can fail.
};

struct Buffer {
    const ValueInfo* value = nullptr;  ///< Its largest occupant.
};

/// A mistake that only shows in a whole call.
struct Problem {
    enum class Kind : std::uint8_t {
        nothing,
        name_declared_twice,
        fed_twice,
        unordered_assign,
        write_placed_twice,
        write_straddles,
        effect_in_two_branches,
        branches_too_deep,
        dequeue_in_loop,
        dequeue_in_branches,
        declaration_fetched,
        too_many_events,
        fed_initial_value,
        unassigned_initial_value,
        // These two wait until the graph is run: `plan_of` needs no feeds.
        missing_feed,
        unknown_size,
    };

    Kind kind = Kind::nothing;
    Hash node = 0;
    Hash other = 0;
};

/// `N` is a power of two, so that plans of similar size share one instantiation of each pass.
template <std::size_t N>
struct Table {
    StaticVector<Instruction, N> instructions;
    StaticVector<Edge, 2 * N> edges;
    int fed_count = 0;     ///< The first instructions are the feeds,
    int first_fetch = 0;   ///< and the last are the fetches,
    int first_export = 0;  ///< among which the last see a variable as an operand does.

    StaticVector<VariableUse, N> variables;
    StaticVector<int, N> streams;  ///< Instructions.
    StaticVector<int, N> tables;   ///< Instructions.
    int object_count = 0;          ///< States and callables.
    StaticVector<Step, N> steps;
    StaticVector<int, 4 * N> needs;
    StaticVector<Buffer, N> buffers;
    StaticVector<const Dim*, 64> sizes;  ///< The distinct run-time sizes.
    Hash first_with_size[64]{};          ///< A node that has each.
    int fed_size_count = 0;              ///< The first sizes are axes of feeds.

    Problem problem;

    /// Keeps the first, since later ones tend to follow from it.
    constexpr void report(Problem::Kind kind, Hash node, Hash other = 0) noexcept {
        if (problem.kind == Problem::Kind::nothing) problem = {kind, node, other};
    }
};

/// Whether an instruction computes each element from the matching elements of its operands.
constexpr bool is_elementwise(Role role) noexcept {
    return role == Role::elementwise || role == Role::copy || role == Role::constant;
}

/// Whether an instruction produces elements of its own.
constexpr bool is_computed(Role role) noexcept {
    return is_elementwise(role) || role == Role::gemm || role == Role::kernel ||
           role == Role::measure || role == Role::result;
}

/// Whether an instruction is compiled into a step.
constexpr bool has_code(Role role) noexcept {
    return (is_computed(role) && role != Role::result) || role == Role::inspect ||
           role == Role::tuple;
}

/// Whether two instructions run under the same conditions.
template <std::size_t N>
constexpr bool same_guards(const Table<N>& table, const Instruction& a,
                           const Instruction& b) noexcept {
    for (int back = 1;; ++back) {
        const Edge* const edges = table.edges.at;
        const Guard of_a =
            a.end_edge - back < a.first_edge ? Guard::absent : edges[a.end_edge - back].guard;
        const Guard of_b =
            b.end_edge - back < b.first_edge ? Guard::absent : edges[b.end_edge - back].guard;
        if (of_a != of_b || of_a == Guard::absent) return of_a == of_b;
        if (edges[a.end_edge - back].instr != edges[b.end_edge - back].instr) return false;
    }
}

constexpr bool has_value(const Instruction& instr) noexcept {
    return instr.node->value->element_bytes > 0;
}

/// Whether an instruction's kernel can change a part of operand 0 where that lies.
constexpr bool updates_part(const Instruction& instr) noexcept {
    return instr.role == Role::kernel &&
           (writes_rows(instr.node->role) || instr.node->shortcut == Shortcut::partial_update);
}

/// The edge of a `PartialUpdate` to the part that it replaces.
constexpr auto& replaced_part(auto& table, const Instruction& update) noexcept {
    return table.edges.at[update.first_edge + update.node->operand_count];
}

constexpr bool same_layout(const Record* a, const Record* b) noexcept {
    return a->value->layout == b->value->layout;
}

}  // namespace weft::detail
