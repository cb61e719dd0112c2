#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/exec/frame.hpp>

#include <weft/kernels/broadcast.hpp>
#include <weft/plan/fuse.hpp>

// A step as code to run and the addresses to run it on. The code of a fused step is the list of
// its loop's instructions.

namespace weft::detail {

struct Line {
    enum class Kind : std::uint8_t { load, splat, sums, apply, store };

    Kind kind = Kind::load;
    const Record* node = nullptr;  ///< Gives the element type, and the op that is applied.
    int port = 0;
    kernels::Axes varying = 0;
    std::uint64_t bits = 0;
    int argument_count = 0;
    int arguments[max_elementwise_operands]{};
};

struct Recipe {
    static constexpr std::size_t capacity = max_fused_rows * (max_elementwise_operands + 2);

    static_assert(capacity <= 256, "a loop is one fold, and a line's number is hashed as a byte");

    Bounded<Line, capacity> lines;

    /// Addresses in the frame: those of the loop, then the kernel's result and operands.
    Bounded<int, capacity> ports;
    int loop_ports = 0;

    int guard_count = 0;        ///< The last ports are the conditions of a branch,
    unsigned guard_values = 0;  ///< and these bits what each must be.

    int kernel = none;  ///< The row that is no loop: a product, or an op with its own kernel.
    const Record* shape = nullptr;  ///< The node whose shape the step runs over.
    Hash code = 0;                  ///< Equal for steps that differ only in their addresses.
};

template <std::size_t N>
class RecipeWriter {
public:
    constexpr RecipeWriter(const Table<N>& table, int step) : table_(table), step_(step) {
        const int first = table_.rows.at[step_].first_member;
        for (int r = first; r != none; r = table_.rows.at[r].next_member) {
            if (!is_lanewise(table_.rows.at[r].role)) recipe.kernel = r;
        }
        const Row& leader = table_.rows.at[recipe.kernel == none ? step_ : recipe.kernel];
        recipe.shape = leader.node;
        recipe.code = leader.node->value->type;

        if (recipe.kernel == none || leader.role == Role::product) write_loop(first);
        recipe.loop_ports = recipe.ports.size;
        if (recipe.kernel != none && leader.role != Role::join) write_kernel(leader);
        write_guards(leader);
    }

    Recipe recipe;

private:
    struct Known {
        int row = 0;
        kernels::Axes varying = 0;
        int line = 0;
    };

    constexpr void write_kernel(const Row& row) {
        recipe.code = mix(recipe.code, row.node->op_type);
        if (row.role == Role::kernel || row.role == Role::measure) open_port(recipe.kernel);
        for (int e = row.first_edge; e < row.first_edge + row.node->operand_count; ++e) {
            const Edge& edge = table_.edges.at[e];
            recipe.code = mix(recipe.code, edge.as->value->type + (edge.transposed ? 1 : 0));
            if (edge.use == Use::value) open_port(edge.row);
        }
    }

    constexpr void write_guards(const Row& row) {
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.guard == Guard::absent) continue;
            if (edge.guard == Guard::if_true) recipe.guard_values |= 1U << recipe.guard_count;
            ++recipe.guard_count;
            recipe.code = mix(recipe.code, static_cast<Hash>(edge.guard));
            open_port(edge.row);
        }
    }

    constexpr void write_loop(int first) {
        for (int r = first; r != none; r = table_.rows.at[r].next_member) {
            const int line = compute(table_.rows.at[r]);
            known_.push({r, 0, line});
        }
        // Stores come last, since one may overwrite a variable that a later row still loads.
        for (int r = first; r != none; r = table_.rows.at[r].next_member) {
            if (!table_.rows.at[r].is_stored) continue;
            add({.kind = Line::Kind::store,
                 .node = table_.rows.at[r].node,
                 .port = open_port(r),
                 .argument_count = 1,
                 .arguments = {find(r, 0)}});
        }
    }

    constexpr int open_port(int row) { return recipe.ports.push(address_of(table_, row)); }

    constexpr int add(const Line& line) {
        Hash fields = 8 * line.varying + static_cast<Hash>(line.kind);
        for (const int argument : line.arguments)
            fields = 256 * fields + static_cast<Hash>(argument);
        const Hash what = line.kind == Line::Kind::apply ? line.node->op_type : line.bits;
        recipe.code = mix(mix(recipe.code + line.node->value->type, fields), what);
        return recipe.lines.push(line);
    }

    [[nodiscard]] constexpr int find(int row, kernels::Axes varying) const noexcept {
        for (int i = known_.size - 1; i >= 0; --i) {
            if (known_.at[i].row == row && known_.at[i].varying == varying)
                return known_.at[i].line;
        }
        return none;
    }

    constexpr int splat(const Row& constant) {
        return add({.kind = Line::Kind::splat,
                    .node = constant.node,
                    .bits = constant.node->uniform.bits});
    }

    constexpr int compute(const Row& row) {
        if (row.role == Role::constant) return splat(row);
        if (row.role == Role::product) return add({Line::Kind::sums, row.node});
        Line line{Line::Kind::apply, row.node};
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.guard != Guard::absent) break;
            if (edge.use == Use::value || edge.use == Use::immediate) {
                line.arguments[line.argument_count++] = fetch(edge);
            }
        }
        return row.role == Role::copy ? line.arguments[0] : add(line);
    }

    constexpr int fetch(const Edge& edge) {
        const Row& source = table_.rows.at[edge.row];
        if (edge.use == Use::immediate) return splat(source);
        if (source.step == step_) return find(edge.row, 0);

        const auto varying =
            kernels::varying_axes(*edge.as->value->dims, *recipe.shape->value->dims);
        if (const int line = find(edge.row, varying); line != none) return line;
        const int line = add({Line::Kind::load, edge.as, open_port(edge.row), varying});
        known_.push({edge.row, varying, line});
        return line;
    }

    const Table<N>& table_;
    int step_;
    Bounded<Known, Recipe::capacity> known_;
};

}  // namespace weft::detail
