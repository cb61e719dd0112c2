#pragma once

// One step of each kind of cell, forwards and back. A row is made of blocks of one element for each
// unit, and a cell says how many blocks each kind of row has.

#include <weft/backend/cpu/rnn/activations.hpp>
#include <weft/backend/cpu/rnn/gate_gemm.hpp>
#include <weft/backend/cpu/rnn/walk.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>
#include <weft/core/name.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// The rows of one example at one time. The last two are null unless a gradient will follow.
template <class T>
struct Step {
    const T* projected;  ///< The input's share of each gate.
    const T* h;
    const T* c;
    T* next_h;
    T* next_c;  ///< May be `c`.
    T* work;
    T* factors;  ///< What the recurrent kernel multiplied.
    T* saved;
};

/// The same on the way back. `dh` and `dc` pass from the state after the step to the one before.
template <class T>
struct StepBack {
    const T* d_output;  ///< Null if only the final state is an output.
    const T* factors;
    const T* saved;
    T* dh;
    T* dc;
    T* d_projected;
    T* d_recurrent;  ///< For the recurrent kernel's share, where that differs from the input's.

    [[gnu::always_inline]] Register<T> total_dh(auto at) const noexcept {
        return d_output ? at.load(dh) + at.load(d_output) : at.load(dh);
    }
};

/// Gates: input, forget, candidate, output.
struct Lstm {
    static constexpr Name name = "lstm";
    static constexpr int gates = 4;
    static constexpr int states = 2;
    static constexpr int work = 0;
    static constexpr int factors = 1;
    static constexpr int saved = 6;
    static constexpr bool has_recurrent_bias = false;

    template <class T, int Slots>
    [[gnu::always_inline]] static void forward(const Group<Step<T>, Slots>& group, auto weights,
                                               const T*) noexcept {
        multiply_gates(
            group, [](const Step<T>& step) { return step.h; }, weights,
            on_gates<0, 1, 2>([](const Step<T>& step, auto at, auto sum) WEFT_INLINE {
                const auto i = gate(at.load(step.projected, 0) + sum(0));
                const auto f = gate(at.load(step.projected, 1) + sum(1));
                const auto g = tanh(at.load(step.projected, 2) + sum(2));
                const auto old_c = at.load(step.c);
                at.store(step.next_c, multiply_add(f, old_c, i * g));
                if (!step.saved) return;
                at.store(step.factors, at.load(step.h));
                at.store(step.saved, i, f, g);
                at.store(step.saved + 4 * at.units, old_c);
            }),
            on_gates<3>([](const Step<T>& step, auto at, auto sum) WEFT_INLINE {
                const auto tanh_c = tanh(at.load(step.next_c));
                const auto o = gate(at.load(step.projected, 3) + sum(3));
                at.store(step.next_h, o * tanh_c);
                if (!step.saved) return;
                at.store(step.saved + 3 * at.units, o);
                at.store(step.saved + 5 * at.units, tanh_c);
            }));
    }

    template <class T, int Slots>
    static void back(const Group<StepBack<T>, Slots>& group, auto weights) noexcept {
        for_each_place<T>(group, weights.units, [](const StepBack<T>& step, auto at) {
            const auto i = at.load(step.saved, 0);
            const auto f = at.load(step.saved, 1);
            const auto g = at.load(step.saved, 2);
            const auto o = at.load(step.saved, 3);
            const auto old_c = at.load(step.saved, 4);
            const auto tanh_c = at.load(step.saved, 5);
            const auto dh = step.total_dh(at);
            const auto dc = multiply_add(dh * o, tanh_slope(tanh_c), at.load(step.dc));
            at.store(step.d_projected, dc * g * sigmoid_slope(i), dc * old_c * sigmoid_slope(f),
                     dc * i * tanh_slope(g), dh * tanh_c * sigmoid_slope(o));
            at.store(step.dc, dc * f);
        });
        multiply_gates(
            group, [](const StepBack<T>& step) { return step.d_projected; }, weights,
            on_gates<0, 1, 2, 3>([](const StepBack<T>& step, auto at, auto sum) {
                at.store(step.dh, (sum(0) + sum(1)) + (sum(2) + sum(3)));
            }));
    }
};

/// What both forms of GRU share. Gates: update `z`, reset `r`, candidate `n`.
struct GruBase {
    static constexpr Name name = "gru";
    static constexpr int gates = 3;
    static constexpr int states = 1;

    /// `z * h + (1 - z) * n`, which keeps `h` exactly if the gate is shut.
    template <class V>
    [[gnu::always_inline]] static V blend(V z, V h, V n) noexcept {
        return multiply_add(V(1) - z, n, z * h);
    }

    template <class V>
    struct Blended {
        V dz;
        V dn;
    };

    /// Takes `dh` back through `blend`, and gives the gradients before `z` and `n` went through
    /// their activations.
    template <class T>
    [[gnu::always_inline]] static Blended<Register<T>> unblend(const StepBack<T>& step,
                                                               auto at) noexcept {
        const auto z = at.load(step.saved, 0);
        const auto n = at.load(step.saved, 2);
        const auto dh = step.total_dh(at);
        at.store(step.dh, dh * z);
        return {dh * (at.load(step.factors) - n) * sigmoid_slope(z),
                dh * (Register<T>(1) - z) * tanh_slope(n)};
    }
};

/// The reset gate scales the product of the state, which has a bias of its own.
struct Gru : GruBase {
    static constexpr int work = 1;  ///< `r`.
    static constexpr int factors = 1;
    static constexpr int saved = 4;
    static constexpr bool has_recurrent_bias = true;

    template <class T, int Slots>
    [[gnu::always_inline]] static void forward(const Group<Step<T>, Slots>& group, auto weights,
                                               const T* bias) noexcept {
        multiply_gates(
            group, [](const Step<T>& step) { return step.h; }, weights,
            on_gates<1>([bias](const Step<T>& step, auto at, auto sum) WEFT_INLINE {
                at.store(step.work, gate(at.load(step.projected, 1) + at.load(bias, 1) + sum(1)));
            }),
            on_gates<0, 2>([bias](const Step<T>& step, auto at, auto sum) WEFT_INLINE {
                const auto r = at.load(step.work);
                const auto recalled = at.load(bias, 2) + sum(2);
                const auto z = gate(at.load(step.projected, 0) + at.load(bias, 0) + sum(0));
                const auto n = tanh(multiply_add(r, recalled, at.load(step.projected, 2)));
                const auto h = at.load(step.h);
                at.store(step.next_h, blend(z, h, n));
                if (!step.saved) return;
                at.store(step.factors, h);
                at.store(step.saved, z, r, n, recalled);
            }));
    }

    template <class T, int Slots>
    static void back(const Group<StepBack<T>, Slots>& group, auto weights) noexcept {
        for_each_place<T>(group, weights.units, [](const StepBack<T>& step, auto at) {
            const auto [dz, dn] = unblend(step, at);
            const auto r = at.load(step.saved, 1);
            const auto dr = dn * at.load(step.saved, 3) * sigmoid_slope(r);
            at.store(step.d_projected, dz, dr, dn);
            at.store(step.d_recurrent, dz, dr, dn * r);
        });
        multiply_gates(
            group, [](const StepBack<T>& step) { return step.d_recurrent; }, weights,
            on_gates<0, 1, 2>([](const StepBack<T>& step, auto at, auto sum) {
                at.store(step.dh, (at.load(step.dh) + sum(0)) + (sum(1) + sum(2)));
            }));
    }
};

/// The reset gate scales the state itself, so the candidate needs a second product.
struct GruResetBefore : GruBase {
    static constexpr int work = 2;     ///< `z` and `r * h`.
    static constexpr int factors = 2;  ///< `h` and `r * h`.
    static constexpr int saved = 3;
    static constexpr bool has_recurrent_bias = false;

    template <class T, int Slots>
    [[gnu::always_inline]] static void forward(const Group<Step<T>, Slots>& group, auto weights,
                                               const T*) noexcept {
        multiply_gates(
            group, [](const Step<T>& step) { return step.h; }, weights,
            on_gates<0, 1>([](const Step<T>& step, auto at, auto sum) {
                const auto z = gate(at.load(step.projected, 0) + sum(0));
                const auto r = gate(at.load(step.projected, 1) + sum(1));
                const auto h = at.load(step.h);
                at.store(step.work, z, r * h);
                if (!step.saved) return;
                at.store(step.factors, h, r * h);
                at.store(step.saved, z, r);
            }));
        multiply_gates(
            group, [weights](const Step<T>& step) { return step.work + weights.units; },
            weights.from(2), on_gates<0>([](const Step<T>& step, auto at, auto sum) {
                const auto n = tanh(at.load(step.projected, 2) + sum(0));
                at.store(step.next_h, blend(at.load(step.work), at.load(step.h), n));
                if (step.saved) at.store(step.saved + 2 * at.units, n);
            }));
    }

    template <class T, int Slots>
    static void back(const Group<StepBack<T>, Slots>& group, auto weights) noexcept {
        for_each_place<T>(group, weights.units, [](const StepBack<T>& step, auto at) {
            const auto [dz, dn] = unblend(step, at);
            at.store(step.d_projected, dz);
            at.store(step.d_projected + 2 * at.units, dn);
        });
        multiply_gates(
            group,
            [weights](const StepBack<T>& step) { return step.d_projected + 2 * weights.units; },
            weights.from(2), on_gates<0>([](const StepBack<T>& step, auto at, auto sum) {
                const auto r = at.load(step.saved, 1);
                at.store(step.d_projected + at.units,
                         sum(0) * at.load(step.factors) * sigmoid_slope(r));
                at.store(step.dh, multiply_add(sum(0), r, at.load(step.dh)));
            }));
        multiply_gates(
            group, [](const StepBack<T>& step) { return step.d_projected; }, weights,
            on_gates<0, 1>([](const StepBack<T>& step, auto at, auto sum) {
                at.store(step.dh, at.load(step.dh) + (sum(0) + sum(1)));
            }));
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
