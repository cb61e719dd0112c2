#pragma once

// The product within one step. Unlike a general product, it takes rows that lie anywhere, and gives
// the sums of all a unit's gates together. Each sum takes its terms in order of depth, so an
// example's bits do not depend on which others share its group.

#include <bit>
#include <cstddef>
#include <utility>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/rnn/gate_gemv.hpp>
#include <weft/backend/cpu/rnn/place.hpp>
#include <weft/backend/cpu/rnn/walk.hpp>
#include <weft/backend/cpu/rnn/weights.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

using gemm::panel_width;
using gemm::tile_rows;

/// Computes `Width` columns in registers. They go to `sums`, which is [Rows, panel] for each gate.
template <int Rows, int Gates, Index Width, class T>
[[gnu::always_inline]] inline void multiply_block(const T* const* rows, Index first,
                                                  Panel<T> weights, T* sums,
                                                  Index sums_per_gate) noexcept {
    gemm::Microkernel<T, Rows, gemm::vectors_for<T>(Width)> gates[std::size_t{Gates}];
    for (Index k = 0; k < weights.depth; ++k) {
#pragma GCC unroll 4
        for (int gate = 0; gate < Gates; ++gate) {
            gates[gate].add_outer_product(rows, first + gate * weights.row_shift + k,
                                          weights.from(gate).data + k * weights.stride,
                                          gemm::last_lanes<T, Width>);
        }
    }
#pragma GCC unroll 4
    for (int gate = 0; gate < Gates; ++gate)
        gates[gate].store(sums + gate * sums_per_gate, panel_width<T>);
}

/// One gate of a whole tile of rows, or of an even number. All cells of all sizes share this code.
template <Index Width, class T>
[[gnu::noinline]] void multiply_rows(const T* const* rows, int count, Index first,
                                     const Panel<T>& weights, T* sums) noexcept {
    if (count == tile_rows)
        return multiply_block<tile_rows, 1, Width>(rows, first, weights, sums, 0);
    if constexpr (tile_rows > 4) {
        if (count == 4) return multiply_block<4, 1, Width>(rows, first, weights, sums, 0);
    }
    multiply_block<2, 1, Width>(rows, first, weights, sums, 0);
}

/// A single row takes all its gates at once, to have enough sums to keep the multipliers busy.
template <int Gates, Index Width, class T>
[[gnu::always_inline]] inline void multiply_row(const T* row, Panel<T> weights, T* sums,
                                                Index sums_per_gate) noexcept {
    constexpr int vectors = std::bit_floor(unsigned{gemm::row_vectors / Gates});
    for_each_vector<vectors * lanes_of<T>>(
        Fixed<Width>{}, [&](Index column, auto width) WEFT_INLINE {
            multiply_block<1, Gates, decltype(width)::value>(&row, 0, weights.from(0, column),
                                                             sums + column, sums_per_gate);
        });
}

/// Calls `use(columns)` with a `Fixed`: the width itself, or else its whole registers, to which a
/// packed panel is padded.
template <class T, AnySize Width>
[[gnu::always_inline]] inline void with_fixed_width(Width width, const auto& use) noexcept {
    if constexpr (is_fixed<Width>) {
        use(width);
    } else {
        gemv::unrolled<panel_width<T> / lanes_of<T>>([&]<Index V>(Fixed<V>) WEFT_INLINE {
            if ((width - 1) / lanes_of<T> == V) use(Fixed<(V + 1) * lanes_of<T>>{});
        });
    }
}

template <int Gates, class Weights, class Step, int Slots>
[[gnu::always_inline]] inline void multiply_group(const Group<Step, Slots>& group,
                                                  const auto& row_of, Weights weights,
                                                  const auto&... finish) noexcept {
    using T = typename Weights::Element;
    constexpr Index panel = panel_width<T>;
    constexpr Index per_gate = Slots * panel;
    const int count = group.size();
    const int tiled = count == tile_rows ? count : count / 2 * 2;
    const T* rows[std::size_t{Slots}]{};
    for (int slot = 0; slot < count; ++slot) rows[slot] = row_of(group.steps[slot]);

    const auto take_panel = [&](Index column, auto width) WEFT_INLINE {
        const Panel<T> part = weights.panel(column, width);
        alignas(alignment) T sums[std::size_t{Gates * per_gate}];
        with_fixed_width<T>(width, [&]<Index Columns>(Fixed<Columns>) WEFT_INLINE {
            if constexpr (Slots > 1) {
                for (int gate = 0; tiled > 0 && gate < Gates; ++gate) {
                    multiply_rows<Columns>(rows, tiled, gate * part.row_shift, part.from(gate),
                                           sums + gate * per_gate);
                }
            }
            if (tiled < count) {
                multiply_row<Gates, Columns>(rows[tiled], part, sums + tiled * panel, per_gate);
            }
        });
        const auto visit_all = [&](const auto& visit) WEFT_INLINE {
            for (int slot = 0; slot < count; ++slot) {
                const Step step = group.steps[slot];
                for_each_vector<lanes_of<T>>(width, [&](Index offset, auto lanes) WEFT_INLINE {
                    const T* const own = sums + slot * panel + offset;
                    visit(step,
                          Place<T, typename Weights::Size, decltype(lanes)>{column + offset,
                                                                            weights.units, lanes},
                          [own](int gate) {
                              return Register<T>::load(own + gate * Slots * panel_width<T>,
                                                       whole<T>);
                          });
                });
            }
        };
        (visit_all(finish), ...);
    };
    for_each_vector<panel>(weights.units, take_panel);
}

/// The work on the sums of some gates: `finish(step, place, sum)`, where `sum(gate)` is a register.
/// The gates are in rising order.
template <class Finish, int... Gate>
struct Stage {
    using Gates = std::integer_sequence<int, Gate...>;
    Finish finish;
};

template <int... Gate, class Finish>
constexpr Stage<Finish, Gate...> on_gates(Finish finish) noexcept {
    return {finish};
}

[[gnu::always_inline]] inline auto for_step(const auto& step, const auto& finish) noexcept {
    return [&](auto at, auto sum) WEFT_INLINE { finish(step, at, sum); };
}

/// Multiplies `row_of(step)` by the first few matrices, and runs each stage in turn on all the
/// units of every step. A stage must not write to the rows.
///
/// A single small sequence waits for each step. It takes the product stage by stage, so that the
/// processor has one to compute while it waits for the activations of the last.
template <class Weights, class Step, int Slots, class... Stages>
[[gnu::always_inline]] inline void multiply_gates(const Group<Step, Slots>& group,
                                                  const auto& row_of, Weights weights,
                                                  const Stages&... stages) noexcept {
    constexpr int gates = (int{Stages::Gates::size()} + ...);
    if constexpr (Slots == 1 && requires { weights.at(0, 0, 0); }) {
        const Step step = group.steps[0];
        using T = typename Weights::Element;
        const T* const row = row_of(step);
        if constexpr (!is_worth_packing<T>(Weights::Size::value, gates)) {
            (gate_gemv(typename Stages::Gates{}, row, weights, for_step(step, stages.finish)), ...);
        } else {
            gate_gemv(std::make_integer_sequence<int, gates>{}, row, weights,
                      for_step(step, stages.finish)...);
        }
    } else {
        multiply_group<gates>(group, row_of, weights, stages.finish...);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
