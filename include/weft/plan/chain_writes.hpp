#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// For each instruction, which of some chosen writes the graph itself puts before it.
class WritesBefore {
public:
    template <std::size_t N>
    constexpr WritesBefore(const Table<N>& table, const ConstexprVector<int>& bit_of, int bit_count)
        : bit_of_(bit_of), words_((bit_count + 63) / 64), bits_(words_ * table.instructions.size) {
        for (int index = 0; words_ > 0 && index < table.instructions.size; ++index) {
            const Instruction& instr = table.instructions.at[index];
            if ((instr.node->upstream & upstream_effect) == 0) continue;
            std::uint64_t* const own = bits_.at + index * words_;
            for (int e = instr.first_edge; e < instr.end_edge; ++e) {
                const std::uint64_t* const input = bits_.at + table.edges.at[e].instr * words_;
                for (int word = 0; word < words_; ++word) own[word] |= input[word];
            }
            if (const int bit = bit_of.at[index]; bit != none) own[bit / 64] |= mask(bit);
        }
    }

    [[nodiscard]] constexpr bool precedes(int write, int instr) const noexcept {
        const int bit = bit_of_.at[write];
        return (bits_.at[instr * words_ + bit / 64] & mask(bit)) != 0;
    }

    /// The first that precedes `instr`, in a chain of writes from `write` back.
    [[nodiscard]] constexpr int last_before(int instr, int write,
                                            const ConstexprVector<int>& previous) const noexcept {
        while (write != none && !precedes(write, instr)) write = previous.at[write];
        return write;
    }

private:
    static constexpr std::uint64_t mask(int bit) noexcept {
        return std::uint64_t{1} << static_cast<unsigned>(bit % 64);
    }

    const ConstexprVector<int>& bit_of_;
    int words_;
    ConstexprVector<std::uint64_t> bits_;
};

/// The variable that a write or a placed read names.
template <std::size_t N>
constexpr int variable_named_by(const Table<N>& table, const Instruction& instr) noexcept {
    return table.instructions.at[table.edges.at[instr.first_edge].instr].slot;
}

/// Numbers the writes whose order matters: those to a variable that the call names again.
template <std::size_t N>
constexpr int number_contested_writes(const Table<N>& table, ConstexprVector<int>& bit_of) {
    ConstexprVector<int> mentions(table.variables.size, 0);
    for (int index = 0; index < table.instructions.size; ++index) {
        const Instruction& instr = table.instructions.at[index];
        if (names_a_variable(instr.role)) ++mentions.at[variable_named_by(table, instr)];
    }
    int count = 0;
    for (int index = 0; index < table.instructions.size; ++index) {
        const Instruction& instr = table.instructions.at[index];
        if (is_write(instr.role) && mentions.at[variable_named_by(table, instr)] > 1) {
            bit_of.at[index] = count++;
        }
    }
    return count;
}

/// What a write is once it takes the latest value as an ordinary operand.
constexpr Role computed_as(const Record& write) noexcept {
    if (writes_rows(write.role)) return Role::kernel;
    const bool replaces = write.role == Role::assign && write.control == Control::absent;
    return replaces ? Role::copy : Role::elementwise;
}

/// Makes each last write its variable's new value, and that of a fetch of the variable itself.
template <std::size_t N>
constexpr void commit_last_writes(Table<N>& table) noexcept {
    for (int v = 0; v < table.variables.size; ++v) {
        const int last = table.variables.at[v].after;
        if (last != none) table.instructions.at[last].commits = v;
    }
    for (int index = table.first_fetch; index < table.first_export; ++index) {
        Edge& fetched = table.edges.at[table.instructions.at[index].first_edge];
        if (const Instruction& source = table.instructions.at[fetched.instr];
            source.role == Role::variable) {
            const int last = table.variables.at[source.slot].after;
            if (last != none) fetched.instr = last;
        }
    }
}

/// Turns a call into a pure function from the variables' old values to their new ones. Each write
/// takes the previous write's result, a read inside an `after` takes the last one before it, and
/// a variable fetched by itself takes the last of all. Every other operand keeps the old value.
template <std::size_t N>
constexpr Table<N> chain_writes(Table<N> table) {
    ConstexprVector<int> bit_of(table.instructions.size, none);
    const int contested = number_contested_writes(table, bit_of);
    const WritesBefore order(table, bit_of, contested);
    ConstexprVector<int> previous(table.instructions.size, none);

    for (int index = 0; index < table.first_fetch; ++index) {
        Instruction& instr = table.instructions.at[index];
        if (!names_a_variable(instr.role)) continue;
        VariableUse& variable = table.variables.at[variable_named_by(table, instr)];
        Edge& latest = table.edges.at[instr.first_edge];

        if (instr.role == Role::read) {
            if (const int write = order.last_before(index, variable.after, previous); write != none)
                latest.instr = write;
            instr.role = Role::view;
            continue;
        }

        for (int write = variable.after; write != none; write = previous.at[write]) {
            const Record* earlier = table.instructions.at[write].node;
            if (exclude_each_other(*earlier, *instr.node)) continue;
            if (earlier->origin == instr.node->origin) {
                table.report(Problem::Kind::write_placed_twice, variable.node->id);
            } else if ((overwrites(instr.role) || overwrites(earlier->role)) &&
                       !order.precedes(write, index)) {
                table.report(Problem::Kind::unordered_assign, variable.node->id);
            }
        }
        if (variable.after != none) latest.instr = variable.after;
        instr.role = computed_as(*instr.node);
        if (instr.role == Role::copy) latest.use = Use::nothing;
        previous.at[index] = variable.after;
        variable.after = index;
    }

    commit_last_writes(table);
    return table;
}

}  // namespace weft::detail
