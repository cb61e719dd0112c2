#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/core/status.hpp>
#include <weft/exec/frame.hpp>
#include <weft/exec/recipe.hpp>
#include <weft/graph/definition.hpp>
#include <weft/kernels/cost.hpp>
#include <weft/kernels/fused_loop.hpp>
#include <weft/kernels/part.hpp>

// The code of one step. `ports` points at the numbers of its addresses in the frame.
//
// A step also estimates its `cycles`, which are known while compiling if it `is_static`. If it
// `takes_parts`, `run` accepts a `Part` as well as the `Whole`.

namespace weft::detail {

template <class T, std::uint64_t Bits>
struct Immediate {
    static constexpr T value = from_bits<T>(Bits);
};

/// Keyed on no node, so that the blocks of a model share the work of making it.
template <class T, class Op, Line::Kind Kind, int Port, kernels::Axes Varying, std::uint64_t Bits,
          int Count, int... Arguments>
constexpr auto instruction() noexcept {
    constexpr int arguments[] = {Arguments...};
    if constexpr (Kind == Line::Kind::load) {
        return kernels::Load<T, Port, Varying>{};
    } else if constexpr (Kind == Line::Kind::splat) {
        return kernels::Splat<T, Immediate<T, Bits>>{};
    } else if constexpr (Kind == Line::Kind::sums) {
        return kernels::ProductSums<T>{};
    } else if constexpr (Kind == Line::Kind::store) {
        return kernels::Store<T, Port, arguments[0]>{};
    } else {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return kernels::Apply<T, Op, arguments[I]...>{};
        }(std::make_index_sequence<Count>{});
    }
}

template <Hash Id, Line::Kind Kind, int Port, kernels::Axes Varying, std::uint64_t Bits, int Count,
          int... Arguments>
using InstructionFor =
    decltype(instruction<typename NodeOf<Id>::Element,
                         std::conditional_t<Kind == Line::Kind::apply, OpOf<Id>, void>, Kind, Port,
                         Varying, Bits, Count, Arguments...>());

template <class S, bool IsEpilogue, std::size_t Ports, class... Instructions>
using LoopFor =
    kernels::FusedLoop<S, IsEpilogue ? S::rank - 1 : kernels::widest_split<S, Instructions...>(),
                       Ports, Instructions...>;

template <class Plan, int LastRow>
inline constexpr Recipe recipe_of = RecipeWriter(Plan::table, LastRow).recipe;

/// A view of the elements at an address, shaped like node `Id`.
template <Hash Id, bool IsResult = false>
using ViewOf = View<
    std::conditional_t<IsResult, typename NodeOf<Id>::Element, const typename NodeOf<Id>::Element>,
    typename NodeOf<Id>::Shape>;

template <class V>
V view_at(const auto& frame, const int* port) noexcept {
    return {frame.template extents<typename V::Shape>(),
            static_cast<decltype(V::data)>(frame.address(*port))};
}

/// A view without elements, for estimates.
template <class V>
constexpr V sizes_of(const auto& frame) noexcept {
    return {frame.template extents<typename V::Shape>()};
}

/// A step that is a chain of elementwise rows, perhaps on the sums of a product.
template <class Plan, int LastRow>
class FusedStep {
    static constexpr const Recipe& recipe = recipe_of<Plan, LastRow>;
    static constexpr const auto& lines = recipe.lines.at;
    static constexpr bool has_product = recipe.kernel != none;
    static constexpr auto port_count = static_cast<std::size_t>(recipe.loop_ports);
    using S = typename NodeOf<recipe.shape->id>::Shape;

    template <std::size_t... L>
    static auto loop_type(std::index_sequence<L...>) -> LoopFor<
        S, has_product, port_count,
        InstructionFor<lines[L].node->id, lines[L].kind, lines[L].port, lines[L].varying,
                       lines[L].bits, lines[L].argument_count, lines[L].arguments[0],
                       lines[L].arguments[1], lines[L].arguments[2], lines[L].arguments[3]>...>;

    using Loop = decltype(loop_type(std::make_index_sequence<recipe.lines.size>{}));

    template <std::size_t... P>
    static Loop bind(const Frame<Plan>& frame, const int* ports,
                     std::index_sequence<P...>) noexcept {
        return {frame.template extents<S>(), {frame.address(ports[P])...}};
    }

    template <int Row = recipe.kernel>
    struct Product {
        static constexpr Edge a = Plan::table.edges.at[Plan::table.rows.at[Row].first_edge];
        static constexpr Edge b = Plan::table.edges.at[Plan::table.rows.at[Row].first_edge + 1];
        using A = ViewOf<a.as->id>;
        using B = ViewOf<b.as->id>;
        using Kernel =
            typename OpOf<recipe.shape->id>::template Kernel<A, a.transposed, B, b.transposed>;
    };

public:
    static constexpr Index scratch_bytes = [] {
        if constexpr (has_product) return Product<>::Kernel::scratch_bytes;
        return Index{0};
    }();

    static constexpr bool takes_parts = true;
    static constexpr bool is_static = [] {
        if constexpr (has_product)
            return is_static_shape<S> && is_static_shape<typename Product<>::A::Shape>;
        return is_static_shape<S>;
    }();

    static constexpr kernels::Cycles cycles(const Frame<Plan>& frame) noexcept {
        const Extents<S> extents = frame.template extents<S>();
        kernels::Cycles total = Loop::cycles(extents);
        if constexpr (has_product) {
            using P = Product<>;
            total += P::Kernel::cycles(extents, sizes_of<typename P::A>(frame),
                                       sizes_of<typename P::B>(frame));
        }
        return total;
    }

    template <class Share>
    static Status run(const Frame<Plan>& frame, const int* ports, [[maybe_unused]] void* scratch,
                      Share share) noexcept {
        const Loop loop = bind(frame, ports, std::make_index_sequence<port_count>{});
        if constexpr (has_product) {
            using P = Product<>;
            P::Kernel::run(loop.extents, view_at<typename P::A>(frame, ports + port_count),
                           view_at<typename P::B>(frame, ports + port_count + 1), scratch, loop,
                           share);
        } else {
            run_loop(loop, share);
        }
        return {};
    }
};

/// An op's optional members that take its result and its operands as views without elements.
template <class Op, class... Views>
struct StatedNeeds {
    static constexpr bool has_scratch = requires { Op::scratch_bytes(Views{}...); };
    static constexpr bool has_cycles = requires { Op::cycles(Views{}...); };
    static constexpr bool is_static = all_of({is_static_shape<typename Views::Shape>...});

    /// It cannot depend on a run-time size.
    static constexpr Index scratch_bytes = [] {
        if constexpr (has_scratch) return Index{Op::scratch_bytes(Views{}...)};
        return Index{0};
    }();

    static constexpr kernels::Cycles cycles(const auto& frame) noexcept {
        return Op::cycles(sizes_of<Views>(frame)...);
    }
};

/// A step that is one op's own kernel: `run(out, in...)`. If the op has `scratch_bytes`, a `void*`
/// follows, and if it declares `is_divisible`, its share comes last.
template <class Plan, int TheRow>
class KernelStep {
    static constexpr Row row = Plan::table.rows.at[TheRow];
    using Op = OpOf<row.node->id>;
    using Result = ViewOf<row.node->id, true>;

    template <int I>
    using Operand = ViewOf<Plan::table.edges.at[row.first_edge + I].as->id>;

    using Operands = std::make_integer_sequence<int, row.node->operand_count>;

    template <int... I>
    static auto needs(std::integer_sequence<int, I...>) -> StatedNeeds<Op, Result, Operand<I>...>;
    using Stated = decltype(needs(Operands{}));

    static constexpr bool knows_of_parts = requires { Op::is_divisible; };
    static constexpr bool is_loop = row.node->control == Control::loop;

    /// An op without `cycles` that declares a `cost` spends it on its first operand, if that is
    /// larger than its result. Any other is taken for a copy.
    static constexpr bool has_cost = requires { Op::cost; };
    static constexpr bool sweeps_operand = has_cost && row.node->operand_count != 0;
    using Swept = ViewOf<(sweeps_operand ? Plan::table.edges.at[row.first_edge].as : row.node)->id>;

    template <int... I>
    static auto call(const Frame<Plan>& frame, const int* ports, std::integer_sequence<int, I...>,
                     [[maybe_unused]] auto... last) noexcept {
        if constexpr (row.role == Role::inspect) {
            return Op::run(view_at<Operand<I>>(frame, ports + I)...);
        } else if constexpr (is_loop) {
            return Op::run(frame.interruption, view_at<Result>(frame, ports),
                           view_at<Operand<I>>(frame, ports + 1 + I)...);
        } else if constexpr (row.role == Role::measure) {
            return Op::run(view_at<Result>(frame, ports),
                           frame.template extents<typename Operand<I>::Shape>()...);
        } else {
            return Op::run(view_at<Result>(frame, ports),
                           view_at<Operand<I>>(frame, ports + 1 + I)..., last...);
        }
    }

    static auto equip(const Frame<Plan>& frame, const int* ports, [[maybe_unused]] void* scratch,
                      [[maybe_unused]] auto share) noexcept {
        if constexpr (Stated::has_scratch && knows_of_parts) {
            return call(frame, ports, Operands{}, scratch, share);
        } else if constexpr (Stated::has_scratch) {
            return call(frame, ports, Operands{}, scratch);
        } else if constexpr (knows_of_parts) {
            return call(frame, ports, Operands{}, share);
        } else {
            return call(frame, ports, Operands{});
        }
    }

public:
    static constexpr Index scratch_bytes = Stated::scratch_bytes;
    static constexpr bool takes_parts = [] {
        if constexpr (knows_of_parts) return Op::is_divisible && !Op::can_fail && !Op::is_effect;
        return false;
    }();
    static constexpr bool is_static =
        Stated::has_cycles
            ? Stated::is_static
            : is_static_shape<typename Result::Shape> && is_static_shape<typename Swept::Shape>;

    static constexpr kernels::Cycles cycles(const Frame<Plan>& frame) noexcept {
        if constexpr (Stated::has_cycles) {
            return Stated::cycles(frame);
        } else {
            const Index elements =
                std::max<Index>(sizes_of<Result>(frame).count(), sizes_of<Swept>(frame).count());
            constexpr Index element_bytes = row.node->value->element_bytes;
            constexpr kernels::Cycles each = has_cost ? kernels::cost_of<Op> : kernels::access_cost;
            return kernels::registers_for(elements, element_bytes) * each;
        }
    }

    static Status run(const Frame<Plan>& frame, const int* ports, void* scratch,
                      auto share) noexcept {
        if constexpr (Op::can_fail || is_loop) {
            return equip(frame, ports, scratch, share);
        } else {
            static_cast<void>(equip(frame, ports, scratch, share));
            return {};
        }
    }
};

/// A step that only marks a point in the order.
struct EmptyStep {
    static constexpr Index scratch_bytes = 0;
    static constexpr bool takes_parts = false;
    static constexpr bool is_static = true;

    static constexpr kernels::Cycles cycles(const auto&) noexcept { return 0; }
    static Status run(const auto&, const int*, void*, kernels::Whole) noexcept { return {}; }
};

template <class Plan, int LastRow, Role TheRole = Plan::table.rows.at[LastRow].role>
using StepEndingAt =
    std::conditional_t<TheRole == Role::join, EmptyStep,
                       std::conditional_t<is_lanewise(TheRole) || TheRole == Role::product,
                                          FusedStep<Plan, LastRow>, KernelStep<Plan, LastRow>>>;

/// Whether a step can ever be large enough to cut.
template <class Plan, class TheStep>
inline constexpr bool is_divisible =
    TheStep::takes_parts &&
    (!TheStep::is_static || TheStep::cycles(Frame<Plan>{}) >= 2 * kernels::least_part);

/// Out of line, so that one thread and several run the very same instructions: a compiler may fuse
/// multiplications and additions differently in each copy that it makes.
template <class TheStep, class Plan>
[[gnu::noinline]] void run_part(const Frame<Plan>& frame, const int* ports, void* scratch,
                                kernels::Part part) noexcept {
    static_cast<void>(TheStep::run(frame, ports, scratch, part));
}

/// Only a divisible step may be given less than all of its work.
template <class TheStep, class Plan>
[[gnu::always_inline]] inline Status run_step(const Frame<Plan>& frame, const int* ports,
                                              void* scratch,
                                              [[maybe_unused]] kernels::Part part) noexcept {
    if constexpr (is_divisible<Plan, TheStep>) {
        run_part<TheStep>(frame, ports, scratch, part);
        return {};
    } else {
        return TheStep::run(frame, ports, scratch, kernels::Whole{});
    }
}

}  // namespace weft::detail
