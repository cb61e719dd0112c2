#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/exec/frame.hpp>
#include <weft/kernels/broadcast.hpp>
#include <weft/plan/fuse.hpp>

// A fused step's rows, as the instructions of its loop.

namespace weft::detail {

inline constexpr int max_elementwise_operands = 4;

struct Line {
    enum class Kind : std::uint8_t { load, splat, sums, apply, store };

    Kind kind = Kind::load;
    Hash node = 0;  ///< Gives the element type, and the op that is applied.
    int port = 0;
    kernels::Axes varying = 0;
    std::uint64_t bits = 0;
    int argument_count = 0;
    int arguments[max_elementwise_operands]{};
};

struct Recipe {
    static constexpr std::size_t capacity = max_fused_rows * (max_elementwise_operands + 2);

    Bounded<Line, capacity> lines;
    Bounded<int, capacity> ports;  ///< Addresses in the frame.
    int product = none;            ///< The row whose epilogue the loop is.
    Hash shape = 0;                ///< The node whose shape the loop runs over.
};

template <std::size_t N>
class RecipeWriter {
public:
    constexpr RecipeWriter(const Table<N>& table, int step) : table_(table), step_(step) {}

    constexpr Recipe write() {
        const int first = table_.rows.at[step_].first_member;
        for (int r = first; r != none; r = table_.rows.at[r].next_member) {
            if (table_.rows.at[r].role == Role::product) recipe_.product = r;
        }
        shape_ = table_.rows.at[recipe_.product == none ? step_ : recipe_.product].node;
        recipe_.shape = shape_->id;

        for (int r = first; r != none; r = table_.rows.at[r].next_member) {
            const int line = compute(table_.rows.at[r]);
            known_.push({r, 0, line});
        }
        // Stores come last, since one may overwrite a variable that a later row still loads.
        for (int r = first; r != none; r = table_.rows.at[r].next_member) {
            if (!table_.rows.at[r].is_stored) continue;
            recipe_.lines.push({.kind = Line::Kind::store,
                                .node = table_.rows.at[r].node->id,
                                .port = recipe_.ports.push(address_of(table_, r)),
                                .argument_count = 1,
                                .arguments = {find(r, 0)}});
        }
        return recipe_;
    }

private:
    struct Known {
        int row = 0;
        kernels::Axes varying = 0;
        int line = 0;
    };

    [[nodiscard]] constexpr int find(int row, kernels::Axes varying) const noexcept {
        for (int i = 0; i < known_.size; ++i) {
            if (known_.at[i].row == row && known_.at[i].varying == varying)
                return known_.at[i].line;
        }
        return none;
    }

    constexpr int splat(const Row& constant) {
        const Record* node = constant.node;
        return recipe_.lines.push(
            {.kind = Line::Kind::splat, .node = node->id, .bits = node->uniform.bits});
    }

    constexpr int compute(const Row& row) {
        if (row.role == Role::constant) return splat(row);
        if (row.role == Role::product) return recipe_.lines.push({Line::Kind::sums, row.node->id});
        Line line{Line::Kind::apply, row.node->id};
        for (int e = row.first_edge; e < row.end_edge; ++e) {
            const Edge& edge = table_.edges.at[e];
            if (edge.use == Use::value || edge.use == Use::immediate) {
                line.arguments[line.argument_count++] = fetch(edge);
            }
        }
        return row.role == Role::copy ? line.arguments[0] : recipe_.lines.push(line);
    }

    constexpr int fetch(const Edge& edge) {
        const Row& source = table_.rows.at[edge.row];
        if (edge.use == Use::immediate) return splat(source);
        if (source.step == step_) return find(edge.row, 0);

        const auto varying = kernels::varying_axes(*edge.as->value->dims, *shape_->value->dims);
        if (const int line = find(edge.row, varying); line != none) return line;
        const int port = recipe_.ports.push(address_of(table_, edge.row));
        const int line = recipe_.lines.push({Line::Kind::load, edge.as->id, port, varying});
        known_.push({edge.row, varying, line});
        return line;
    }

    const Table<N>& table_;
    int step_;
    const Record* shape_ = nullptr;
    Recipe recipe_;
    Bounded<Known, Recipe::capacity> known_;
};

}  // namespace weft::detail
