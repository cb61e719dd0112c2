#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/exec/frame.hpp>
#include <weft/frozen/forms.hpp>
#include <weft/kernels/lanes/tiny.hpp>
#include <weft/ops/activations.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/slice.hpp>

// Switching to the mode that flushes denormals, and back, can take a fifth of a small model's call.
// Such a model looks at its numbers instead, and switches only if some are on their way there.

namespace weft::detail::frozen {

/// Inputs and state up to this are tiny. It leaves room for the fourth power that `tanh` takes.
inline constexpr float least_signal = 0x1p-24F;

/// Weights up to this are tiny.
inline constexpr float least_weight = 0x1p-40F;

/// A mild op makes ordinary numbers of ordinary numbers, and never magnifies the difference
/// between a denormal and zero, as a comparison or a division would.
template <class Op>
inline constexpr bool is_mild =
    std::is_same_v<Op, Add> || std::is_same_v<Op, Subtract> || std::is_same_v<Op, Multiply> ||
    std::is_same_v<Op, Relu> || std::is_same_v<Op, Relu6> || std::is_same_v<Op, Tanh> ||
    std::is_same_v<Op, Sigmoid> || std::is_same_v<Op, MatMul> || RecurrentPass<Op>;
template <class Method>
inline constexpr bool is_mild<RowMatMul<Method>> = true;
template <int Axis, bool IsChecked>
inline constexpr bool is_mild<Slice<Axis, IsChecked>> = true;
template <int Axis>
inline constexpr bool is_mild<Concat<Axis>> = true;

/// Whether a plan has only mild ops, and only `float` for its floating-point type.
template <class Plan>
constexpr bool has_only_mild_ops() noexcept {
    return []<int... R>(std::integer_sequence<int, R...>) {
        const bool mild[] = {is_mild<OpOf<Plan::table.rows.at[R].node->id>>..., true};
        for (int r = 0; r < Plan::table.first_fetch; ++r) {
            const Row& row = Plan::table.rows.at[r];
            if (!row.is_live) continue;
            if (row.node->value->is_floating && row.node->value->element_bytes != sizeof(float))
                return false;
            const bool only_moves = row.role == Role::fed || row.role == Role::variable ||
                                    row.role == Role::constant || row.role == Role::assign ||
                                    row.role == Role::copy || row.role == Role::view ||
                                    row.role == Role::read || row.role == Role::join;
            if (!only_moves && !mild[r]) return false;
        }
        return true;
    }(std::make_integer_sequence<int, Plan::table.first_fetch>{});
}

/// Tells when a plan can run in its caller's floating-point mode.
template <class Plan, Index StateBytes>
class DenormalWatch {
    static constexpr const auto& table = Plan::table;
    static constexpr Index float_bytes = sizeof(float);

    /// Beyond these, looking costs as much as switching, or the switch is lost in the call.
    static constexpr Index most_registers = 16;
    static constexpr int most_steps = 32;

    static constexpr Index floats_fed(int input) noexcept {
        const ValueInfo& value = *table.rows.at[input].node->value;
        return value.is_floating ? value.static_bytes / float_bytes : 0;
    }

public:
    static constexpr bool is_worthwhile = [] {
        if constexpr (table.sizes.size > 0 || table.steps.size > most_steps) {
            return false;
        } else {
            Index registers = kernels::registers_for(StateBytes, 1);
            for (int i = 0; i < table.fed_count; ++i)
                registers += kernels::registers_for(floats_fed(i), float_bytes);
            return registers <= most_registers && has_only_mild_ops<Plan>();
        }
    }();

    // An integer among the weights or the state may pass for tiny, which only costs the switch.

    static bool has_tiny_weights(const std::byte* weights, Index bytes) noexcept {
        kernels::TinySearch search;
        search.look_at(weights, bytes / float_bytes);
        return search.has_found(least_weight);
    }

    static bool has_tiny_signals(const Frame<Plan>& frame, const std::byte* state) noexcept {
        kernels::TinySearch search;
        [&]<int... I>(std::integer_sequence<int, I...>) {
            [[maybe_unused]] constexpr int first = first_address(table, Place::feed);
            (search.look_at(frame.address(first + I), Fixed<floats_fed(I)>{}), ...);
        }(std::make_integer_sequence<int, table.fed_count>{});
        search.look_at(state, Fixed<StateBytes / float_bytes>{});
        return search.has_found(least_signal);
    }
};

}  // namespace weft::detail::frozen
