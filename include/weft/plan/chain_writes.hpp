#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/graph/branching.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

/// For each row, which of some chosen writes the graph itself puts before it.
class WritesBefore {
public:
    template <std::size_t N>
    constexpr WritesBefore(const Table<N>& table, const Scratch<int>& bit_of_row, int bit_count)
        : bit_of_row_(bit_of_row), words_((bit_count + 63) / 64), bits_(words_ * table.rows.size) {
        for (int r = 0; words_ > 0 && r < table.rows.size; ++r) {
            const Row& row = table.rows.at[r];
            if ((row.node->beneath & effect_beneath) == 0) continue;
            std::uint64_t* const own = bits_.at + r * words_;
            for (int e = row.first_edge; e < row.end_edge; ++e) {
                const std::uint64_t* const input = bits_.at + table.edges.at[e].row * words_;
                for (int word = 0; word < words_; ++word) own[word] |= input[word];
            }
            if (const int bit = bit_of_row.at[r]; bit != none) own[bit / 64] |= mask(bit);
        }
    }

    [[nodiscard]] constexpr bool precedes(int write, int row) const noexcept {
        const int bit = bit_of_row_.at[write];
        return (bits_.at[row * words_ + bit / 64] & mask(bit)) != 0;
    }

    /// The first that precedes `row`, in a chain of writes from `write` back.
    [[nodiscard]] constexpr int last_before(int row, int write,
                                            const Scratch<int>& previous) const noexcept {
        while (write != none && !precedes(write, row)) write = previous.at[write];
        return write;
    }

private:
    static constexpr std::uint64_t mask(int bit) noexcept {
        return std::uint64_t{1} << static_cast<unsigned>(bit % 64);
    }

    const Scratch<int>& bit_of_row_;
    int words_;
    Scratch<std::uint64_t> bits_;
};

/// The variable that a write or a placed read names.
template <std::size_t N>
constexpr int variable_named_by(const Table<N>& table, const Row& row) noexcept {
    return table.rows.at[table.edges.at[row.first_edge].row].slot;
}

/// Numbers the writes whose order matters: those to a variable that the call names again.
template <std::size_t N>
constexpr int number_contested_writes(const Table<N>& table, Scratch<int>& bit_of_row) {
    Scratch<int> mentions(table.variables.size, 0);
    for (int r = 0; r < table.rows.size; ++r) {
        const Row& row = table.rows.at[r];
        if (names_a_variable(row.role)) ++mentions.at[variable_named_by(table, row)];
    }
    int count = 0;
    for (int r = 0; r < table.rows.size; ++r) {
        const Row& row = table.rows.at[r];
        if (is_write(row.role) && mentions.at[variable_named_by(table, row)] > 1) {
            bit_of_row.at[r] = count++;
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
        if (last != none) table.rows.at[last].commits = v;
    }
    for (int r = table.first_fetch; r < table.first_export; ++r) {
        Edge& fetched = table.edges.at[table.rows.at[r].first_edge];
        if (const Row& source = table.rows.at[fetched.row]; source.role == Role::variable) {
            const int last = table.variables.at[source.slot].after;
            if (last != none) fetched.row = last;
        }
    }
}

/// Turns a call into a pure function from the variables' old values to their new ones. Each write
/// takes the previous write's result, a read beneath `after` takes the last one before it, and a
/// variable fetched by itself takes the last of all. Every other operand keeps the old value.
template <std::size_t N>
constexpr Table<N> chain_writes(Table<N> table) {
    Scratch<int> bit_of_row(table.rows.size, none);
    const int contested = number_contested_writes(table, bit_of_row);
    const WritesBefore order(table, bit_of_row, contested);
    Scratch<int> previous(table.rows.size, none);

    for (int r = 0; r < table.first_fetch; ++r) {
        Row& row = table.rows.at[r];
        if (!names_a_variable(row.role)) continue;
        VariableUse& variable = table.variables.at[variable_named_by(table, row)];
        Edge& latest = table.edges.at[row.first_edge];

        if (row.role == Role::read) {
            if (const int write = order.last_before(r, variable.after, previous); write != none)
                latest.row = write;
            row.role = Role::view;
            continue;
        }

        for (int write = variable.after; write != none; write = previous.at[write]) {
            const Record* earlier = table.rows.at[write].node;
            if (exclude_each_other(*earlier, *row.node)) continue;
            if (earlier->origin == row.node->origin) {
                table.report(Problem::Kind::write_placed_twice, variable.node->id);
            } else if ((overwrites(row.role) || overwrites(earlier->role)) &&
                       !order.precedes(write, r)) {
                table.report(Problem::Kind::unordered_assign, variable.node->id);
            }
        }
        if (variable.after != none) latest.row = variable.after;
        row.role = computed_as(*row.node);
        if (row.role == Role::copy) latest.use = Use::nothing;
        previous.at[r] = variable.after;
        variable.after = r;
    }

    commit_last_writes(table);
    return table;
}

}  // namespace weft::detail
