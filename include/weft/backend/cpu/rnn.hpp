#pragma once

// A recurrent cell over whole sequences, and back through time. Each pass packs all that it gives
// into one array, whose largest useful section comes first so that it can be read in place.

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/copy.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/rnn/cells.hpp>
#include <weft/backend/cpu/rnn/walk.hpp>
#include <weft/backend/cpu/rnn/weights.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// What a forward pass keeps beside the final state.
struct Kept {
    bool sequence;  ///< The output of every step.
    bool tape;      ///< What the way back needs.
};

/// Where the sections of a forward pass's result begin, after the sequence. `Size` is an `Index`,
/// or a `Dim` while the graph is being built.
template <class Cell, class Size>
struct ForwardLayout {
    Size h, c, spare_h, work, factors, saved, end;

    constexpr ForwardLayout(Size units, Size batch, Size time, Kept kept) noexcept {
        const Size state = batch * units;
        const Size sequence = state * time;
        h = kept.sequence ? sequence : Size{0};
        c = h + state;
        spare_h = h + state * Cell::states;
        work = kept.sequence ? spare_h : spare_h + state;
        factors = work + state * Cell::work;
        saved = kept.tape ? factors + sequence * Cell::factors : factors;
        end = kept.tape ? saved + sequence * Cell::saved : saved;
    }

    /// The size of the sections that a gradient comes back for: the sequence and the final state.
    constexpr Size outputs() const noexcept { return spare_h; }
};

/// The same for the way back, after the gradient of the projected input.
template <class Cell, class Size>
struct BackLayout {
    Size h, c, recurrent, end;

    constexpr BackLayout(Size units, Size batch, Size time) noexcept {
        const Size state = batch * units;
        h = state * time * Cell::gates;
        c = h + state;
        recurrent = h + state * Cell::states;
        end = Cell::has_recurrent_bias ? recurrent + h : recurrent;
    }
};

template <class T>
struct ForwardOperands {
    const T* projected;  ///< [batch, time, gates * units]
    const T* kernel;
    const T* bias;     ///< [gates * units], for a cell that has a recurrent one.
    const T* initial;  ///< [states, batch, units], or null for zeros if the units are `Fixed`.
};

template <class T>
struct BackOperands {
    const T* d_outputs;
    const T* forward;     ///< The forward pass's result, with its tape.
    const T* transposed;  ///< The kernel, in that `Order`.
};

template <class T, Index Units>
alignas(alignment) inline constexpr T zero_row[std::size_t{Units}]{};

/// An example's initial `h` (0) or `c` (1).
template <class Cell, AnySize Units, class T>
const T* initial_row(const ForwardOperands<T>& in, Units units, Index batch, int state,
                     Index example) noexcept {
    if (state >= Cell::states) return nullptr;
    if constexpr (is_fixed<Units>) {
        if (!in.initial) return zero_row<T, Units::value>;
    }
    return in.initial + (state * batch + example) * units;
}

/// Completes the last state, and clears the padding.
template <class Cell, class T>
[[gnu::always_inline]] inline void finish_forward(AnySize auto units, Sequences sequences,
                                                  Kept kept, const ForwardOperands<T>& in, T* out,
                                                  const ForwardLayout<Cell, Index>& at,
                                                  Range examples) noexcept {
    for (Index example = examples.first; example < examples.end(); ++example) {
        T* const h = out + at.h + example * units;
        if (sequences.length(example) == 0) {
            for (int state = 0; state < Cell::states; ++state)
                std::copy_n(initial_row<Cell>(in, units, sequences.batch, state, example),
                            Index{units}, h + state * sequences.batch * units);
        } else if (kept.sequence) {
            copy(out + sequences.reversed().first_row(example) * units, h, units);
        }
        if (kept.sequence) sequences.clear_padding(out, units, example);
        if (kept.tape) sequences.clear_padding(out + at.factors, Cell::factors * units, example);
    }
}

/// Out of line, so that all the passes of one cell and size share it.
template <class Cell, class T, int Slots>
[[gnu::noinline]] void advance_group(const Group<Step<T>, Slots>& group, auto weights,
                                     const T* bias) noexcept {
    Cell::forward(group, weights, bias);
}

/// Runs `examples`, `Slots` at a time. Outputs are zero in the padding.
template <class Cell, int Slots, Order KernelOrder, class T, AnySize Units>
[[gnu::always_inline]] inline void run_forward(Units units, Sequences sequences, Kept kept,
                                               ForwardOperands<T> in, T* out,
                                               Range examples) noexcept {
    const ForwardLayout<Cell, Index> at(units, sequences.batch, sequences.time, kept);
    const auto initial = [&](int state, Index example) {
        return initial_row<Cell>(in, units, sequences.batch, state, example);
    };
    // Without a sequence to write to, two rows take turns, so that the last step fills the state.
    const auto output = [&](Index example, Index row, Index steps_left) {
        if (kept.sequence) return out + row * units;
        return out + (steps_left % 2 == 1 ? at.h : at.spare_h) + example * units;
    };

    const auto locate = [&](Cursor cursor) {
        const auto [example, row, steps_left, is_first] = cursor;
        T* const c = Cell::states > 1 ? out + at.c + example * units : nullptr;
        return Step<T>{
            .projected = in.projected + row * Cell::gates * units,
            .h = is_first ? initial(0, example)
                          : output(example, row - sequences.direction(), steps_left + 1),
            .c = is_first ? initial(1, example) : c,
            .next_h = output(example, row, steps_left),
            .next_c = c,
            .work = out + at.work + example * Cell::work * units,
            .factors = kept.tape ? out + at.factors + row * Cell::factors * units : nullptr,
            .saved = kept.tape ? out + at.saved + row * Cell::saved * units : nullptr};
    };
    const GateWeights<T, Units, Cell::gates, KernelOrder> weights{in.kernel, units};
    walk<Slots>(sequences, examples, locate, [&](const auto& group) WEFT_INLINE {
        if constexpr (Slots == 1) {
            Cell::forward(group, weights, in.bias);
        } else {
            advance_group<Cell>(group, weights, in.bias);
        }
    });

    finish_forward<Cell>(units, sequences, kept, in, out, at, examples);
}

/// Takes the gradient of a forward pass's outputs back through time. It is zero in the padding.
template <class Cell, int Slots, class T, AnySize Units>
void run_back(Units units, Sequences sequences, Kept kept, BackOperands<T> in, T* out,
              Range examples) noexcept {
    const Index width = Cell::gates * units;
    const ForwardLayout<Cell, Index> from(units, sequences.batch, sequences.time, kept);
    const BackLayout<Cell, Index> at(units, sequences.batch, sequences.time);

    for (Index example = examples.first; example < examples.end(); ++example) {
        for (int state = 0; state < Cell::states; ++state) {
            const Index offset = (state * sequences.batch + example) * units;
            std::copy_n(in.d_outputs + from.h + offset, Index{units}, out + at.h + offset);
        }
        sequences.clear_padding(out, width, example);
        if constexpr (Cell::has_recurrent_bias)
            sequences.clear_padding(out + at.recurrent, width, example);
    }

    const auto locate = [&](Cursor cursor) {
        const Index row = cursor.row;
        return StepBack<T>{
            .d_output = kept.sequence ? in.d_outputs + row * units : nullptr,
            .factors = in.forward + from.factors + row * Cell::factors * units,
            .saved = in.forward + from.saved + row * Cell::saved * units,
            .dh = out + at.h + cursor.example * units,
            .dc = Cell::states > 1 ? out + at.c + cursor.example * units : nullptr,
            .d_projected = out + row * width,
            .d_recurrent = Cell::has_recurrent_bias ? out + at.recurrent + row * width : nullptr};
    };
    const GateWeights<T, Units, Cell::gates, Order::transposed> weights{in.transposed, units};
    walk<Slots>(sequences.reversed(), examples, locate,
                [&](const auto& group) { Cell::back(group, weights); });
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
