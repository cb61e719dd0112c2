#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/backend/cpu/rnn.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/slice.hpp>

// The recurrence of an LSTM or a GRU, on an input that is already projected onto the gates.
// nn/recurrent.hpp has the builders that users call.
//
// A pass packs its results into one vector. The gradient rule belongs to a second node, which shows
// only the outputs in that vector, so that no cotangent has the size of the tape.

namespace weft::detail {

/// The first elements of operand 0, read in place. It is no view, since a plan takes a view for the
/// whole value, and would compute that straight into a result that is too small for it.
struct Front : OpBase {
    static constexpr std::string_view name = "front";
    static constexpr Role role = Role::join;

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        using Flat = ShapeOf<decltype(dy)::Shape::dims.element_count()>;
        return make_node<Unslice<0, false>, typename A::Element, typename A::Shape>(
            reshape_to<Flat>(dy), size_node<std::int64_t, 0>());
    }
};

/// The value of shape `S` that lies at `Offset` in a vector.
template <Dim Offset, class S, class Packed>
constexpr auto unpack(Packed packed) noexcept {
    if constexpr (Offset == 0) {
        return make_node<Front, typename Packed::Element, S>(packed);
    } else {
        return reshape_to<S>(window<0, Offset, S::dims.element_count(), false>(packed));
    }
}

/// A scalar stands for an operand that was left out.
using Omitted = MakeNode<Constant<0>, int, Shape<>>;

template <class T, class Given>
const T* unless_omitted([[maybe_unused]] Given given) noexcept {
    if constexpr (Given::Shape::rank == 0) {
        return nullptr;
    } else {
        return given.data;
    }
}

/// A recurrent kernel in the order in which each step reads it. A frozen model does this once.
template <kernels::rnn::Order To, int Gates>
struct PackGates : OpBase {
    static constexpr std::string_view name = "pack_gates";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto kernel) noexcept {
        kernels::rnn::pack_weights<To>(kernel.data, kernel.template extent<0>(), Gates, out.data);
    }

    template <class Kernel>
    static constexpr auto of(Kernel kernel) noexcept {
        using T = typename Kernel::Element;
        constexpr Dim size = kernels::rnn::packed_size<T>(Kernel::Shape::dims[0]);
        if constexpr (To == kernels::rnn::Order::as_given) {
            return kernel;
        } else {
            return make_node<PackGates, T, ShapeOf<Gates, size>>(kernel);
        }
    }
};

/// nn/recurrent_unfused.hpp has it.
template <class Ops>
class Unfused;

/// The ops of one recurrence. `Steps` is the shape [batch, time], and `Width` a `legible` size.
template <class Cell, auto Width, class Steps, bool RunsBackwards, bool KeepsSequence>
struct Recurrence {
    static constexpr Dim units{Width};
    static constexpr Dim batch = Steps::dims[0];
    static constexpr Dim time = Steps::dims[1];
    static constexpr int slots = batch == 1 ? 1 : kernels::rnn::tile_rows;

    template <bool Taped>
    static constexpr kernels::rnn::ForwardLayout<Cell, Dim> layout{
        units, batch, time, {KeepsSequence, Taped}};
    static constexpr kernels::rnn::BackLayout<Cell, Dim> back_layout{units, batch, time};

    using Order = kernels::rnn::Order;
    template <class T>
    static constexpr Order order = [] {
        if (!units.is_static()) return Order::packed;
        const bool packs =
            time != 1 && kernels::rnn::is_worth_packing<T>(units.size(), Cell::gates);
        return packs ? kernels::rnn::best_order(slots == 1) : Order::as_given;
    }();

    using State = ShapeOf<batch, units>;
    template <int Blocks>
    using Sequence = ShapeOf<batch, time, Blocks * units>;

    struct Pass : OpBase {
        static constexpr Role role = Role::kernel;
        static constexpr int cost = units.is_static() ? int{units.size() / 2} + 8 : 64;
        static constexpr bool is_divisible = slots > 1;

        static constexpr auto as_size(Index count) noexcept {
            return Extents<ShapeOf<units>>({count}).template extent<0>();
        }
    };

    template <bool Taped, Order KernelOrder>
    struct Forward : Pass {
        static constexpr std::string_view name = Cell::name.view();
        static constexpr bool is_differentiable = false;

        static constexpr int gates = Cell::gates;
        static constexpr Order kernel_order = KernelOrder;

        template <Order Other>
        using InOrder = Forward<Taped, Other>;

        template <class Out, class Projected>
        [[gnu::always_inline]] static void run(Out out, Projected projected, auto kernel, auto bias,
                                               auto lengths, auto initial, auto share) noexcept {
            const kernels::Part part = share;
            using T = typename Out::Element;
            const Index examples = projected.template extent<0>();
            // A model that is frozen for one row has a batch of 1, whatever `Steps` says.
            constexpr int own_slots = Projected::Shape::dims[0] == 1 ? 1 : slots;
            kernels::rnn::run_forward<Cell, own_slots, KernelOrder, T>(
                Pass::as_size(projected.template extent<2>() / gates),
                {examples, projected.template extent<1>(), unless_omitted<int>(lengths),
                 RunsBackwards},
                {KeepsSequence, Taped},
                {projected.data, kernel.data, unless_omitted<T>(bias), unless_omitted<T>(initial)},
                out.data, part.of(examples, own_slots));
        }
    };

    struct Back : Pass {
        static constexpr Name title = Cell::name + "_gradient";
        static constexpr std::string_view name = title.view();
        static constexpr bool is_differentiable = false;

        template <class Out>
        static void run(Out out, auto d_outputs, auto forward, auto transposed, auto lengths,
                        auto examples, auto steps, auto width, kernels::Part part) noexcept {
            kernels::rnn::run_back<Cell, slots, typename Out::Element>(
                Pass::as_size(*width.data),
                {*examples.data, *steps.data, unless_omitted<int>(lengths), RunsBackwards},
                {KeepsSequence, true}, {d_outputs.data, forward.data, transposed.data}, out.data,
                part.of(*examples.data, slots));
        }
    };

    template <bool Taped, class Projected>
    static constexpr auto forward(Projected projected, auto kernel, auto... others) noexcept {
        using T = typename Projected::Element;
        return make_node<Forward<Taped, order<T>>, T, ShapeOf<layout<Taped>.end>>(
            projected, PackGates<order<T>, Cell::gates>::of(kernel), others...);
    }

    /// The gradient for the recurrent kernel's share of the gates.
    static constexpr auto d_recurrent(auto back) noexcept {
        constexpr Dim offset = Cell::has_recurrent_bias ? back_layout.recurrent : Dim(0);
        return as_rows(unpack<offset, Sequence<Cell::gates>>(back));
    }

    static constexpr auto d_kernel(auto taped, auto back) noexcept {
        const auto factors = as_rows(unpack<layout<true>.factors, Sequence<Cell::factors>>(taped));
        const auto gates = d_recurrent(back);
        if constexpr (Cell::factors == 1) {
            return matmul(matrix_transpose(factors), gates);
        } else {
            // The last gate has a factor of its own.
            constexpr Dim last = (Cell::gates - 1) * units;
            return concat<1>(
                matmul(matrix_transpose(slice<1, 0, units>(factors)), slice<1, 0, last>(gates)),
                matmul(matrix_transpose(slice<1, units>(factors)), slice<1, last>(gates)));
        }
    }

    /// Shows the gradient for operand `Of` of `Outputs`. What that was computed from follows, only
    /// for a second derivative to flow to. A plan passes views by, and so keeps none of it alive.
    template <std::size_t Of>
    struct Gradient : OpBase {
        static constexpr std::string_view name = Back::name;
        static constexpr Role role = Role::view;

        template <int I>
        static constexpr auto gradient(auto upstream, auto, auto, auto... operands) noexcept {
            return Unfused<Recurrence>::template second_derivative<Of, std::size_t{I - 1}>(
                upstream, operands...);
        }
    };

    /// Takes a forward pass, and then that pass's own operands.
    template <bool Taped>
    struct Outputs : Front {
        static constexpr std::string_view name = "outputs";

        template <int I, class Dy, class... Operand>
        static constexpr auto gradient(Dy dy, auto, auto pass, Operand... operands) noexcept {
            using A = TypeAt<std::size_t{I - 1}, Operand...>;
            return MakeNode<Gradient<I>, typename A::Element, typename A::Shape,
                            decltype(stop_gradient(fused_gradient<I>(dy, pass, operands...))), Dy,
                            Operand...>{};
        }

        template <int I, class Dy, class Initial>
        static constexpr auto fused_gradient(Dy dy, auto pass, auto projected, auto kernel,
                                             auto bias, auto lengths, Initial initial) noexcept {
            // A pass that kept no tape is run again.
            using Tape = std::conditional_t<Taped, decltype(pass),
                                            decltype(forward<true>(projected, kernel, bias, lengths,
                                                                   initial))>;
            const auto back = make_node<Back, typename Dy::Element, ShapeOf<back_layout.end>>(
                dy, Tape{}, PackGates<Order::transposed, Cell::gates>::of(kernel), lengths,
                size_node<std::int64_t, batch>(), size_node<std::int64_t, time>(),
                size_node<std::int64_t, units>());
            if constexpr (I == 1) {
                return unpack<0, Sequence<Cell::gates>>(back);
            } else if constexpr (I == 2) {
                return d_kernel(Tape{}, back);
            } else if constexpr (I == 3) {
                return sum<0>(d_recurrent(back));
            } else {
                return unpack<back_layout.h, typename Initial::Shape>(back);
            }
        }
    };

    /// The outputs, for the functions below to pick from. `initial` is `h`, then any `c`, in one
    /// node. It, `bias` and `lengths` may be `Omitted`. `Taped` is worth it only if a gradient
    /// follows.
    template <bool Taped, class Projected>
    static constexpr auto outputs(Projected projected, auto kernel, auto bias, auto lengths,
                                  auto initial) noexcept {
        return make_node<Outputs<Taped>, typename Projected::Element,
                         ShapeOf<layout<Taped>.outputs()>>(
            forward<Taped>(projected, kernel, bias, lengths, initial), projected, kernel, bias,
            lengths, initial);
    }

    /// Every step's output if they are kept, and otherwise the last, in shape `S`.
    template <class S>
    static constexpr auto output(auto packed) noexcept {
        return unpack<0, S>(packed);
    }

    static constexpr auto final_state(auto packed) noexcept {
        return unpack<layout<false>.h, ShapeOf<Cell::states, batch, units>>(packed);
    }

    /// The same as a list of `h` and any `c`.
    static constexpr auto final_states(auto packed) noexcept {
        return filter<true, (Cell::states > 1)>(
            list(unpack<layout<false>.h, State>(packed), unpack<layout<false>.c, State>(packed)));
    }
};

}  // namespace weft::detail
