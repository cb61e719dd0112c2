#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/fused_loop.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/status.hpp>
#include <weft/exec/frame.hpp>
#include <weft/graph/list.hpp>
#include <weft/plan/kernel_ir.hpp>

// The code of a step on the CPU. Its type names ops and shapes but no plan, so it is compiled once
// however many layers and calls use it. Each kind of step has:
//
//   run(frame, ports, scratch, share)  does the work; `ports` are those of its `KernelIr`.
//   cycles(sizes, ports)               estimates its time.
//   scratch_bytes                      the memory that it needs while it runs.
//   is_static                          whether `cycles` depends on no run-time size.
//   takes_parts                        whether `share` may be a `Part`, and not only the `Whole`.

namespace weft::detail {

using kernels::Cycles;

template <class S>
inline constexpr int size_port_count = is_static_shape<S> ? 0 : S::rank;

/// The ports of a step that takes some views: first the sizes of each, then the addresses.
template <class... Views>
struct ViewPorts {
    static constexpr int sizes_before(std::size_t view) noexcept {
        const int counts[] = {size_port_count<typename Views::Shape>..., 0};
        int total = 0;
        for (std::size_t v = 0; v != view; ++v) total += counts[v];
        return total;
    }

    template <std::size_t Position>
    static constexpr int first_size = sizes_before(Position);
    static constexpr int first_address = sizes_before(sizeof...(Views));
};

/// A view without elements, for estimates.
template <class V>
constexpr V sizes_at(const Index* sizes, const int* size_ports) noexcept {
    return {extents_at<typename V::Shape>(sizes, size_ports)};
}

template <class V>
V view_at(const FrameView& frame, const int* size_ports, int address_port) noexcept {
    return {extents_at<typename V::Shape>(frame.sizes, size_ports),
            static_cast<decltype(V::data)>(frame.addresses[address_port])};
}

template <class Loop, std::size_t... Port>
Loop bind_loop(const FrameView& frame, const int* size_ports, const int* address_ports,
               std::index_sequence<Port...>) noexcept {
    return {extents_at<typename Loop::Shape>(frame.sizes, size_ports),
            {frame.addresses[address_ports[Port]]...}};
}

/// A chain of elementwise ops.
template <class Loop>
struct LoopStep {
    using S = typename Loop::Shape;

    static constexpr Index scratch_bytes = 0;
    static constexpr bool takes_parts = true;
    static constexpr bool is_static = is_static_shape<S>;

    static constexpr Cycles cycles(const Index* sizes, const int* ports) noexcept {
        return Loop::cycles(extents_at<S>(sizes, ports));
    }

    [[gnu::always_inline]] static Status run(const FrameView& frame, const int* ports, void*,
                                             auto share) noexcept {
        run_loop(bind_loop<Loop>(frame, ports, ports + size_port_count<S>, typename Loop::Ports{}),
                 share);
        return {};
    }
};

/// A matrix product or a convolution of `A` and `B`, with a chain of elementwise ops as its
/// epilogue. Any `Further` operands have static shapes.
template <class Kernel, class A, class B, class Loop, class... Further>
struct GemmStep {
    using S = typename Loop::Shape;

    static constexpr Index scratch_bytes = Kernel::scratch_bytes;
    static constexpr bool takes_parts = true;
    static constexpr bool is_static = is_static_shape<S> && is_static_shape<typename A::Shape>;

    static constexpr Cycles cycles(const Index* sizes, const int* ports) noexcept {
        const Extents<S> extents = extents_at<S>(sizes, ports);
        return Loop::cycles(extents) + Kernel::cycles(extents, sizes_at<A>(sizes, ports + a_sizes),
                                                      sizes_at<B>(sizes, ports + b_sizes));
    }

    [[gnu::always_inline]] static Status run(const FrameView& frame, const int* ports,
                                             void* scratch, auto share) noexcept {
        const Loop loop = bind_loop<Loop>(frame, ports, ports + addresses, typename Loop::Ports{});
        const int* const operands = ports + addresses + Loop::Ports::size();
        [&]<std::size_t... I>(std::index_sequence<I...>) WEFT_INLINE {
            Kernel::run(loop.extents, view_at<A>(frame, ports + a_sizes, operands[0]),
                        view_at<B>(frame, ports + b_sizes, operands[1]), scratch, loop, share,
                        view_at<Further>(frame, nullptr, operands[2 + I])...);
        }(std::index_sequence_for<Further...>{});
        return {};
    }

private:
    static constexpr int a_sizes = size_port_count<S>;
    static constexpr int b_sizes = a_sizes + size_port_count<typename A::Shape>;
    static constexpr int addresses = b_sizes + size_port_count<typename B::Shape>;
};

/// An op's own kernel: `run(out, in...)`. If the op has `scratch_bytes`, a `void*` follows, and if
/// it declares `is_divisible`, its share comes last.
template <class Op, class Result, class Operands,
          class = std::make_index_sequence<Operands::size()>>
class KernelStep;

template <class Op, class Result, class... Operand, std::size_t... I>
class KernelStep<Op, Result, List<Operand...>, std::index_sequence<I...>> {
    using Ports = ViewPorts<Result, Operand...>;

    static constexpr bool has_scratch = requires { Op::scratch_bytes(Result{}, Operand{}...); };
    static constexpr bool has_cycles = requires { Op::cycles(Result{}, Operand{}...); };
    static constexpr bool has_cost = requires { Op::cost; };
    static constexpr bool takes_share = requires { Op::is_divisible; };

    /// An op without `cycles` that declares a `cost` spends it on its first operand, if that is
    /// larger than its result. Any other is taken for a copy.
    static constexpr std::size_t swept = has_cost && sizeof...(Operand) > 0 ? 1 : 0;
    using Swept = TypeAt<swept, Result, Operand...>;

public:
    /// It cannot depend on a run-time size.
    static constexpr Index scratch_bytes = [] {
        if constexpr (has_scratch) return Index{Op::scratch_bytes(Result{}, Operand{}...)};
        return Index{0};
    }();

    static constexpr bool takes_parts = [] {
        if constexpr (takes_share) return Op::is_divisible && !Op::can_fail && !Op::is_effect;
        return false;
    }();

    static constexpr bool is_static = has_cycles ? Ports::first_address == 0
                                                 : is_static_shape<typename Result::Shape> &&
                                                       is_static_shape<typename Swept::Shape>;

    static constexpr Cycles cycles(const Index* sizes, const int* ports) noexcept {
        const auto result = sizes_at<Result>(sizes, ports);
        if constexpr (has_cycles) {
            return Op::cycles(
                result, sizes_at<Operand>(sizes, ports + Ports::template first_size<I + 1>)...);
        } else {
            const Index elements = std::max<Index>(
                result.count(),
                sizes_at<Swept>(sizes, ports + Ports::template first_size<swept>).count());
            constexpr Cycles each = has_cost ? kernels::cost_of<Op> : kernels::access_cost;
            return kernels::registers_for(elements, sizeof(typename Result::Element)) * each;
        }
    }

    [[gnu::always_inline]] static Status run(const FrameView& frame, const int* ports,
                                             void* scratch, auto share) noexcept {
        if constexpr (Op::can_fail || Op::control == Control::loop) {
            return call_with_extras(frame, ports, scratch, share);
        } else {
            static_cast<void>(call_with_extras(frame, ports, scratch, share));
            return {};
        }
    }

private:
    [[gnu::always_inline]] static auto call_with_extras(const FrameView& frame, const int* ports,
                                                        [[maybe_unused]] void* scratch,
                                                        [[maybe_unused]] auto share) noexcept {
        if constexpr (has_scratch && takes_share) {
            return call(frame, ports, scratch, share);
        } else if constexpr (has_scratch) {
            return call(frame, ports, scratch);
        } else if constexpr (takes_share) {
            return call(frame, ports, share);
        } else {
            return call(frame, ports);
        }
    }

    [[gnu::always_inline]] static auto call(const FrameView& frame, const int* ports,
                                            [[maybe_unused]] auto... extras) noexcept {
        const int* const addresses = ports + Ports::first_address;
        if constexpr (Op::role == Role::inspect) {
            return Op::run(view_at<Operand>(frame, ports + Ports::template first_size<I + 1>,
                                            addresses[I])...);
        } else if constexpr (Op::role == Role::measure) {
            return Op::run(view_at<Result>(frame, ports, addresses[0]),
                           extents_at<typename Operand::Shape>(
                               frame.sizes, ports + Ports::template first_size<I + 1>)...);
        } else if constexpr (Op::control == Control::loop) {
            return Op::run(frame.interruption, view_at<Result>(frame, ports, addresses[0]),
                           view_at<Operand>(frame, ports + Ports::template first_size<I + 1>,
                                            addresses[I + 1])...);
        } else {
            return Op::run(view_at<Result>(frame, ports, addresses[0]),
                           view_at<Operand>(frame, ports + Ports::template first_size<I + 1>,
                                            addresses[I + 1])...,
                           extras...);
        }
    }
};

/// An op with several results: `Status run(positions, outs..., in...)`. It gets only the results
/// that the call uses, and `positions` is an `index_sequence` that says which those are.
template <class Op, class Positions, class Views, class = std::make_index_sequence<Views::size()>>
struct TupleStep;

template <class Op, class Positions, class... V, std::size_t... I>
struct TupleStep<Op, Positions, List<V...>, std::index_sequence<I...>> {
    using Ports = ViewPorts<V...>;

    static constexpr Index scratch_bytes = 0;
    static constexpr bool takes_parts = false;
    static constexpr bool is_static = Ports::first_address == 0;

    /// It is taken for a copy of its operands and results.
    static constexpr Cycles cycles(const Index* sizes, const int* ports) noexcept {
        Index registers = 0;
        for (const Index each : std::initializer_list<Index>{kernels::registers_for(
                 sizes_at<V>(sizes, ports + Ports::template first_size<I>).count(),
                 sizeof(typename V::Element))...})
            registers += each;
        return registers * kernels::access_cost;
    }

    static Status run(const FrameView& frame, const int* ports, void*, kernels::Whole) noexcept {
        return Op::run(Positions{}, view_at<V>(frame, ports + Ports::template first_size<I>,
                                               ports[Ports::first_address + I])...);
    }
};

/// A step that only marks a point in the order.
struct EmptyStep {
    static constexpr Index scratch_bytes = 0;
    static constexpr bool takes_parts = false;
    static constexpr bool is_static = true;

    static constexpr Cycles cycles(const Index*, const int*) noexcept { return 0; }
    static Status run(const FrameView&, const int*, void*, kernels::Whole) noexcept { return {}; }
};

/// A slice that stays where it is. Only the steps that follow this one read its address.
template <int Axis, class Part, class Whole>
struct ViewStep : EmptyStep {
    static Status run(const FrameView& frame, const int* ports, void*, kernels::Whole) noexcept {
        using Ports = ViewPorts<Part, Whole>;
        const int* const addresses = ports + Ports::first_address;
        const auto whole =
            view_at<Whole>(frame, ports + Ports::template first_size<1>, addresses[1]);
        const auto start = *static_cast<const std::int64_t*>(frame.addresses[addresses[2]]);
        const void* const first = whole.data + start * whole.template count<Axis + 1>();
        const_cast<void*&>(frame.addresses[addresses[0]]) = const_cast<void*>(first);
        return {};
    }
};

/// A step of a branch. Each of its `Count` conditions must equal its bit of `Wanted`. They are
/// tested in order, since a later one may not have been computed.
template <class Unguarded, int Count, unsigned Wanted>
struct GuardedStep : Unguarded {
    static constexpr Cycles cycles(const Index* sizes, const int* ports) noexcept {
        return Unguarded::cycles(sizes, ports + Count);
    }

    static Status run(const FrameView& frame, const int* ports, void* scratch,
                      auto share) noexcept {
        for (int i = 0; i < Count; ++i) {
            const bool wanted = ((Wanted >> i) & 1U) != 0;
            if (*static_cast<const bool*>(frame.addresses[ports[i]]) != wanted) return {};
        }
        return Unguarded::run(frame, ports + Count, scratch, share);
    }
};

/// Ports for a step whose estimate reads no size that matters.
inline constexpr int zero_ports[KernelIr::max_ports]{};

/// Whether a step can ever be large enough to share among threads.
template <class TheStep>
inline constexpr bool is_divisible = [] {
    const Index no_size = 0;
    return TheStep::takes_parts && (!TheStep::is_static || TheStep::cycles(&no_size, zero_ports) >=
                                                               2 * kernels::least_part);
}();

/// Runs a step. On a failure it sets `failure` and returns false.
template <class TheStep>
    requires(!is_divisible<TheStep>)
bool run_step(const FrameView& frame, const int* ports, void* scratch, kernels::Part,
              Status& failure) noexcept {
    const Status status = TheStep::run(frame, ports, scratch, kernels::Whole{});
    if (!status.ok()) failure = status;
    return status.ok();
}

/// Runs a part of a divisible step, which cannot fail. One thread and several must call this very
/// function: a compiler may fuse multiplications and additions differently in each copy.
template <class TheStep>
    requires is_divisible<TheStep>
[[gnu::noinline]] bool run_step(const FrameView& frame, const int* ports, void* scratch,
                                kernels::Part part, Status&) noexcept {
    return TheStep::run(frame, ports, scratch, part).ok();
}

}  // namespace weft::detail
