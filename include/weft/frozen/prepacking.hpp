#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/frozen/gemv_matmul.hpp>
#include <weft/frozen/packed_conv.hpp>
#include <weft/frozen/packed_matmul.hpp>
#include <weft/frozen/prepared.hpp>
#include <weft/frozen/small_conv.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/recurrence.hpp>

// The ops that can do better once they know that operand 1 is made of weights.

namespace weft::detail::frozen {

template <class Op>
concept RecurrentPass = requires { Op::kernel_order; };

/// An op's form has `build<S>(input, weights, others...)`, which gives its node in a call. It may
/// have `scaled(weights, scale)`, the weights with which each channel of its result is scaled.
template <class Op>
struct Prepacking {
    static constexpr bool exists = false;
};

template <class Op>
inline constexpr bool takes_scale = Prepacking<Op>::exists && !RecurrentPass<Op>;

/// The layout in which a product reads its weights without copying them.
enum class Packing : std::uint8_t { as_is, row, panels, transposed };

template <class A, class B>
constexpr Packing packing_for() noexcept {
    using T = typename A::Element;
    if constexpr (B::rank != 2) {
        return Packing::as_is;
    } else {
        using Rows = decltype(Extents<typename A::Shape>{}.template count<0, A::rank - 1>());
        constexpr Index depth = B::Shape::dims[0].size();
        constexpr Index columns = B::Shape::dims[1].size();
        using Choice = kernels::gemm::Choice<false, false, T, Rows, Fixed<columns>, Fixed<depth>>;
        const bool can_go_by_rows = sizeof(T) >= 4 && columns > 0 && depth > 0;
        // Rows that share no loads cost little if the whole matrix is a few registers.
        const bool is_slight = depth * columns <= 128;
        if (can_go_by_rows && (std::is_same_v<Rows, Fixed<1>> || Choice::is_tiny || is_slight))
            return Packing::row;
        if (Choice::direct) return Packing::as_is;
        if (Choice::may_be_narrow && columns > 1) return Packing::transposed;
        return kernels::gemm::is_large_and_wide<T>(columns, depth, kernels::gemm::panel_width<T>)
                   ? Packing::panels
                   : Packing::as_is;
    }
}

/// `B` holds a matrix in its last two axes.
template <class S, class A, class B>
constexpr auto packed_product(A, B) noexcept {
    using T = typename A::Element;
    using Code = kernels::gemm::PackedGemm<T, B::Shape::dims.from_back(1).size(),
                                           B::Shape::dims.from_back(0).size()>;
    return MakeNode<PackedMatMul<Code>, T, S, A,
                    Prepared<MakeNode<PackPanels<Code>, T, Shape<Code::size>, B>>>{};
}

template <>
struct Prepacking<MatMul> {
    static constexpr bool exists = true;

    static constexpr auto scaled(auto weights, auto scale) noexcept { return weights * scale; }

    template <class S, class A, class B>
    static constexpr auto build(A, B) noexcept {
        using T = typename A::Element;
        constexpr Packing packing = packing_for<A, B>();
        if constexpr (packing == Packing::panels) {
            return packed_product<S>(A{}, B{});
        } else if constexpr (packing == Packing::row) {
            constexpr const Dims& dims = B::Shape::dims;
            using Method = kernels::gemv::Method<T, dims[0].size(), dims[1].size()>;
            return MakeNode<GemvMatMul<Method>, T, S, A,
                            Prepared<MakeNode<PackForGemv<Method>, T, Shape<Method::size>, B>>>{};
        } else if constexpr (packing == Packing::transposed) {
            using Stored = Prepared<decltype(matrix_transpose(B{}))>;
            return MakeNode<MatMul, T, S, A, decltype(matrix_transpose(Stored{}))>{};
        } else {
            return MakeNode<MatMul, T, S, A, Prepared<B>>{};
        }
    }
};

template <class Sliding, Index Groups, Direction D>
struct Prepacking<Conv<Sliding, Groups, D>> {
    static constexpr bool exists = true;

    template <class W>
    static constexpr auto scaled(W weights, auto scale) noexcept {
        if constexpr (D == Direction::forward) {
            return weights * scale;
        } else {
            // The kernel is [taps, channel within a group, group, input].
            constexpr auto sizes = conv_weights<typename W::Shape, Groups>;
            const auto by_group =
                reshape<Groups, sizes.inputs>(broadcast_to<Groups * sizes.inputs>(scale));
            return reshape_to<typename W::Shape>(
                reshape<sizes.taps, sizes.inputs, Groups, sizes.outputs>(weights) *
                expand_dims<2>(matrix_transpose(by_group)));
        }
    }

    template <class S, class A, class W>
    static constexpr auto build(A, W) noexcept {
        using T = typename A::Element;
        using Code =
            typename PlainKernel<Conv<Sliding, Groups, D>, View<const T, typename A::Shape>,
                                 typename W::Shape>::Code;
        constexpr Dim filters = S::dims.from_back(0);
        if constexpr (D == Direction::forward && Groups == 1 &&
                      is_small_conv<Sliding, typename A::Shape, S>()) {
            return small_conv<Sliding, S>(A{}, W{});
        } else if constexpr (Sliding::taps * Groups == 1 && D == Direction::forward &&
                             S::dims == A::Shape::dims.with(A::rank - 1, filters) &&
                             Sliding::down.stride * Sliding::across.stride == 1 &&
                             filters.size() >= kernels::lanes_of<T>) {
            // With one tap on each pixel, it is a matrix product.
            return packed_product<S>(A{}, W{});
        } else if constexpr (Code::packed_size > 0) {
            return MakeNode<PackedConv<Sliding, Groups, D, typename W::Shape>, T, S, A,
                            Prepared<MakeNode<PackConv<Code>, T, Shape<Code::packed_size>, W>>>{};
        } else {
            return MakeNode<Conv<Sliding, Groups, D>, T, S, A, Prepared<W>>{};
        }
    }
};

template <RecurrentPass Op>
struct Prepacking<Op> {
    static constexpr bool exists = true;

    template <class S, class A, class Kernel, class... Others>
    static constexpr auto build(A, Kernel, Others...) noexcept {
        using kernels::rnn::Order;
        constexpr Order order = kernels::rnn::best_order(A::Shape::dims[0] == 1);
        constexpr Hash given =
            Op::kernel_order == Order::as_given ? Kernel::id : record_of<Kernel>.inputs[0]->id;
        return MakeNode<typename Op::template InOrder<order>, typename A::Element, S, A,
                        Prepared<decltype(PackGates<order, Op::gates>::of(NodeOf<given>{}))>,
                        Others...>{};
    }
};

}  // namespace weft::detail::frozen
