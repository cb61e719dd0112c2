#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/exec/step.hpp>
#include <weft/graph/definition.hpp>
#include <weft/plan/kernel_ir.hpp>

// From a step's kernel IR to the type whose member functions are its code.

namespace weft::detail {

template <class T, std::uint64_t Bits>
struct Immediate {
    static constexpr T value = from_bits<T>(Bits);
};

/// Keyed on no node, so that the blocks of a model share the work of making it.
template <class T, class Op, IrOp::Kind Kind, int Port, Axes Varying, std::uint64_t Bits, int Count,
          int... Arguments>
constexpr auto loop_operation() noexcept {
    constexpr int arguments[] = {Arguments...};
    if constexpr (Kind == IrOp::Kind::load) {
        return kernels::Load<T, Port, Varying>{};
    } else if constexpr (Kind == IrOp::Kind::splat) {
        return kernels::Splat<Computed<T>, Immediate<Computed<T>, Bits>>{};
    } else if constexpr (Kind == IrOp::Kind::sums) {
        return kernels::GemmSums<T>{};
    } else if constexpr (Kind == IrOp::Kind::store) {
        return kernels::Store<T, Port, arguments[0]>{};
    } else {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
            return kernels::Apply<T, Op, arguments[I]...>{};
        }(std::make_index_sequence<Count>{});
    }
}

template <Hash Id, IrOp::Kind Kind, int Port, Axes Varying, std::uint64_t Bits, int Count,
          int... Arguments>
using LoopOperation =
    decltype(loop_operation<typename NodeOf<Id>::Element,
                            std::conditional_t<Kind == IrOp::Kind::apply, OpOf<Id>, void>, Kind,
                            Port, Varying, Bits, Count, Arguments...>());

template <class S, bool IsEpilogue, std::size_t Ports, class... Operations>
using LoopFor =
    kernels::FusedLoop<S, IsEpilogue ? S::rank - 1 : kernels::widest_split<S, Operations...>(),
                       Ports, Operations...>;

/// Views of elements that are shaped like node `Id`.
template <Hash Id>
using ResultView = View<typename NodeOf<Id>::Element, typename NodeOf<Id>::Shape>;
template <Hash Id>
using OperandView = View<const typename NodeOf<Id>::Element, typename NodeOf<Id>::Shape>;

/// `Type` is the code of the step that is known by instruction `Key`.
template <class Plan, int Key>
class Codegen {
    static constexpr const auto& table = Plan::table;
    static constexpr KernelIr ir = KernelIrBuilder(table, Key).ir;
    static constexpr const Instruction& leader =
        table.instructions.at[ir.kernel == none ? Key : ir.kernel];
    static constexpr const Edge* operands = table.edges.at + leader.first_edge;

    template <std::size_t... I>
    static auto loop(std::index_sequence<I...>) -> LoopFor<
        typename NodeOf<ir.shape->id>::Shape, ir.kernel != none, ir.loop_ports,
        LoopOperation<ir.loop.at[I].node->id, ir.loop.at[I].kind, ir.loop.at[I].port,
                      ir.loop.at[I].varying, ir.loop.at[I].bits, ir.loop.at[I].argument_count,
                      ir.loop.at[I].arguments[0], ir.loop.at[I].arguments[1],
                      ir.loop.at[I].arguments[2], ir.loop.at[I].arguments[3]>...>;

    template <std::size_t... I>
    static auto operand_views(std::index_sequence<I...>)
        -> List<OperandView<operands[I].as->id>...>;

    template <class Kernel, class A, class B, class Loop, std::size_t... I>
    static auto gemm_step(std::index_sequence<I...>)
        -> GemmStep<Kernel, A, B, Loop, OperandView<operands[2 + I].as->id>...>;

    /// The node of a tuple's result, counting those that the call uses; 0 beyond the last.
    static constexpr Hash used_result(std::size_t number) noexcept {
        int index = leader.next_member;
        for (; index != none && number > 0; --number)
            index = table.instructions.at[index].next_member;
        return index == none ? 0 : table.instructions.at[index].node->id;
    }

    template <class Op, class Operands, Hash... Results>
    static constexpr auto tuple_step() noexcept {
        if constexpr (constexpr Hash next = used_result(sizeof...(Results)); next != 0) {
            return tuple_step<Op, Operands, Results..., next>();
        } else {
            return TupleStep<Op, std::index_sequence<OpOf<Results>::position...>,
                             decltype(join(List<ResultView<Results>...>{}, Operands{}))>{};
        }
    }

    static constexpr auto unguarded_step() noexcept {
        using Op = OpOf<ir.shape->id>;
        using LoopOps = std::make_index_sequence<ir.loop.size>;
        using Operands = std::make_index_sequence<leader.node->operand_count>;
        if constexpr (leader.role == Role::join) {
            return EmptyStep{};
        } else if constexpr (ir.kernel == none) {
            return LoopStep<decltype(loop(LoopOps{}))>{};
        } else if constexpr (leader.role == Role::gemm) {
            using A = OperandView<operands[0].as->id>;
            using B = OperandView<operands[1].as->id>;
            using Kernel =
                typename Op::template Kernel<A, operands[0].transposed, B, operands[1].transposed>;
            constexpr std::size_t further = kernel_operands(leader) - 2;
            return decltype(gemm_step<Kernel, A, B, decltype(loop(LoopOps{}))>(
                std::make_index_sequence<further>{})){};
        } else if constexpr (leader.is_view) {
            return ViewStep<Op::axis, ResultView<ir.shape->id>, OperandView<operands[0].as->id>>{};
        } else if constexpr (leader.role == Role::tuple) {
            return tuple_step<Op, decltype(operand_views(Operands{}))>();
        } else {
            return KernelStep<Op, ResultView<ir.shape->id>, decltype(operand_views(Operands{}))>{};
        }
    }

    using Unguarded = decltype(unguarded_step());

public:
    using Type = std::conditional_t<ir.guard_count == 0, Unguarded,
                                    GuardedStep<Unguarded, ir.guard_count, ir.guard_values>>;
};

}  // namespace weft::detail
