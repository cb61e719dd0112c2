#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/core/status.hpp>
#include <weft/exec/frame.hpp>
#include <weft/exec/recipe.hpp>
#include <weft/graph/definition.hpp>
#include <weft/kernels/fused_loop.hpp>

// One step of a plan as one kernel call.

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

/// One operand of a kernel: a view of the elements at an edge.
template <class Plan, int EdgeIndex>
struct OperandAt {
    static constexpr Edge edge = Plan::table.edges.at[EdgeIndex];
    using Node = NodeOf<edge.as->id>;
    using Type = View<const typename Node::Element, typename Node::Shape>;

    static Type in(const Frame<Plan>& frame) noexcept {
        Type view{frame.template extents<typename Node::Shape>()};
        if constexpr (edge.use == Use::value) {
            constexpr auto address = static_cast<std::size_t>(address_of(Plan::table, edge.row));
            view.data = static_cast<const typename Node::Element*>(frame.addresses[address]);
        }
        return view;
    }
};

/// A step that is a chain of elementwise rows, perhaps on the sums of a product.
template <class Plan, int LastRow>
class FusedStep {
    static constexpr Recipe recipe = RecipeWriter(Plan::table, LastRow).write();
    static constexpr bool has_product = recipe.product != none;
    using S = typename NodeOf<recipe.shape>::Shape;

    static constexpr const auto& lines = recipe.lines.at;

    template <std::size_t... L>
    static auto loop_type(std::index_sequence<L...>) -> LoopFor<
        S, has_product, recipe.ports.size,
        InstructionFor<lines[L].node, lines[L].kind, lines[L].port, lines[L].varying, lines[L].bits,
                       lines[L].argument_count, lines[L].arguments[0], lines[L].arguments[1],
                       lines[L].arguments[2], lines[L].arguments[3]>...>;

    using Loop = decltype(loop_type(std::make_index_sequence<recipe.lines.size>{}));

    template <std::size_t... P>
    static auto addresses(std::index_sequence<P...>)
        -> std::index_sequence<static_cast<std::size_t>(recipe.ports.at[P])...>;

    template <std::size_t... Address>
    static Loop bind(const Frame<Plan>& frame, std::index_sequence<Address...>) noexcept {
        return {frame.template extents<S>(), {frame.addresses[Address]...}};
    }

    template <int Row = recipe.product>
    struct Product {
        using A = OperandAt<Plan, Plan::table.rows.at[Row].first_edge>;
        using B = OperandAt<Plan, Plan::table.rows.at[Row].first_edge + 1>;
        using Kernel =
            typename OpOf<recipe.shape>::template Kernel<typename A::Type, A::edge.transposed,
                                                         typename B::Type, B::edge.transposed>;
    };

public:
    static constexpr Index scratch_bytes = [] {
        if constexpr (has_product) return Product<>::Kernel::scratch_bytes;
        return Index{0};
    }();

    static Status run(const Frame<Plan>& frame, [[maybe_unused]] void* scratch) noexcept {
        const Loop loop =
            bind(frame, decltype(addresses(std::make_index_sequence<recipe.ports.size>{})){});
        if constexpr (has_product) {
            using P = Product<>;
            P::Kernel::run(loop.extents, P::A::in(frame), P::B::in(frame), scratch, loop);
        } else {
            run_all(loop);
        }
        return {};
    }
};

/// A step that is one op's own kernel.
template <class Plan, int TheRow>
class KernelStep {
    static constexpr Row row = Plan::table.rows.at[TheRow];
    using Op = OpOf<row.node->id>;
    using Result = NodeOf<row.node->id>;

    template <int... I>
    static auto call(const Frame<Plan>& frame, std::integer_sequence<int, I...>) noexcept {
        if constexpr (row.role == Role::inspect) {
            return Op::run(OperandAt<Plan, row.first_edge + I>::in(frame)...);
        } else {
            using T = typename Result::Element;
            using S = typename Result::Shape;
            constexpr auto address = static_cast<std::size_t>(address_of(Plan::table, TheRow));
            const View<T, S> out{frame.template extents<S>(),
                                 static_cast<T*>(frame.addresses[address])};
            return Op::run(out, OperandAt<Plan, row.first_edge + I>::in(frame)...);
        }
    }

public:
    static constexpr Index scratch_bytes = 0;

    static Status run(const Frame<Plan>& frame, void*) noexcept {
        using Operands = std::make_integer_sequence<int, row.node->operand_count>;
        if constexpr (Op::can_fail) {
            return call(frame, Operands{});
        } else {
            static_cast<void>(call(frame, Operands{}));
            return {};
        }
    }
};

/// A step that only marks a point in the order.
struct EmptyStep {
    static constexpr Index scratch_bytes = 0;
    static Status run(const auto&, void*) noexcept { return {}; }
};

template <class Plan, int LastRow, Role TheRole = Plan::table.rows.at[LastRow].role>
using StepEndingAt =
    std::conditional_t<TheRole == Role::join, EmptyStep,
                       std::conditional_t<is_lanewise(TheRole) || TheRole == Role::product,
                                          FusedStep<Plan, LastRow>, KernelStep<Plan, LastRow>>>;

template <class Plan, std::size_t Position>
using StepAt = StepEndingAt<Plan, Plan::table.steps.at[Position].row>;

}  // namespace weft::detail
