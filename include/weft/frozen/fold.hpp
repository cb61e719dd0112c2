#pragma once

#include <weft/frozen/analysis.hpp>
#include <weft/ops/arithmetic.hpp>

// Batch normalisation infers `x * scale + shift`. Where `x` is a product with weights, perhaps plus
// a bias, the scale goes into the weights and the shift into the bias.

namespace weft::detail::frozen {

template <class Graph>
class ScaleFolder {
public:
    /// `takes_scale` tells for each instruction whether a scale on its last axis can move to
    /// operand 1.
    constexpr ScaleFolder(const Graph& graph, const Analysis<Graph>& found,
                          const bool* takes_scale) noexcept
        : graph_(graph), found_(found), takes_scale_(takes_scale) {}

    constexpr Analysis<Graph> run() && noexcept {
        for (int instr = 0; instr < Graph::size; ++instr) fold_into(instr);
        return found_;
    }

private:
    /// The operands of an op that applies a weight to each channel of a value.
    struct Sides {
        int value = none;
        int weight = none;
    };

    [[nodiscard]] constexpr const Record& node(int instr) const noexcept {
        return *graph_.entries[instr].node;
    }

    [[nodiscard]] constexpr Dim channels(int instr) const noexcept {
        return node(instr).value->dims->from_back(0);
    }

    /// A value with another user is needed as it is.
    [[nodiscard]] constexpr bool may_change(int instr) const noexcept {
        return instr != none && found_.at[instr].uses == 1 && !found_.at[instr].is_fixed;
    }

    template <class Op>
    [[nodiscard]] constexpr Sides split(int instr) const noexcept {
        if (node(instr).op_type != type_hash<Op> || !node(instr).value->is_floating) return {};
        for (int side = 0; side < 2; ++side) {
            const Sides sides{graph_.input(instr, side), graph_.input(instr, 1 - side)};
            const Index weights = node(sides.weight).value->dims->static_size();
            if (may_change(sides.value) &&
                node(sides.value).value->type == node(instr).value->type &&
                found_.at[sides.weight].is_fixed && channels(sides.weight) == weights) {
                return sides;
            }
        }
        return {};
    }

    /// Skips the nodes that pass a value on with its channels in place.
    [[nodiscard]] constexpr int source_of(int instr) const noexcept {
        while (node(instr).role == Role::view || node(instr).role == Role::join) {
            const int input = graph_.input(instr, 0);
            const bool keeps_channels = node(instr).role == Role::view
                                            ? channels(input) == channels(instr)
                                            : node(input).value->type == node(instr).value->type;
            if (!may_change(input) || !keeps_channels) break;
            instr = input;
        }
        return instr;
    }

    constexpr void fold_into(int sum) noexcept {
        const Sides shifted = split<Add>(sum);
        if (shifted.value == none) return;
        const Sides scaled = split<Multiply>(shifted.value);
        if (scaled.value == none) return;
        const int unscaled = source_of(scaled.value);
        const Sides biased = split<Add>(unscaled);
        const int product = biased.value == none ? unscaled : source_of(biased.value);
        if (!takes_scale_[product] || !found_.at[graph_.input(product, 1)].is_fixed ||
            found_.at[product].matrix != none)
            return;

        found_.at[product].scale = scaled.weight;
        found_.at[unscaled].stands_for = biased.value;
        found_.at[shifted.value].stands_for = scaled.value;
        found_.at[sum].scale = scaled.weight;
        found_.at[sum].bias = biased.weight;
        found_.at[sum].shift = shifted.weight;
    }

    const Graph& graph_;
    Analysis<Graph> found_;
    const bool* takes_scale_;
};

}  // namespace weft::detail::frozen
