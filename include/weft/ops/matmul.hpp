#pragma once

#include <string_view>

#include <weft/backend/cpu/broadcast.hpp>
#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/gemm.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/batching.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/transpose.hpp>

namespace weft {
namespace detail {

/// An epilogue over a whole batch, as one matrix of it sees it.
template <class Epilogue>
struct FromRow {
    Epilogue epilogue;
    Index first_row;

    [[gnu::always_inline]] void operator()(Index row, Index column, auto sums,
                                           auto count) const noexcept {
        epilogue(first_row + row, column, sums, count);
    }

    [[gnu::always_inline]] void prefetch(Index row, Index column) const noexcept {
        epilogue.prefetch(first_row + row, column);
    }
};

/// `A` and `B` are views in their logical shapes, each perhaps stored transposed.
template <class A, bool TransposeA, class B, bool TransposeB>
class MatMulKernel {
    using T = typename A::Element;
    static constexpr int a_rank = A::Shape::rank;
    static constexpr int b_rank = B::Shape::rank;

    /// Against one matrix, a batch of matrices is just more rows.
    static constexpr bool is_one_product = b_rank == 2 && (a_rank == 2 || !TransposeA);

    static constexpr auto rows(const A& a) noexcept {
        return a.template count<is_one_product ? 0 : a_rank - 2, a_rank - 1>();
    }
    static constexpr auto columns(const B& b) noexcept { return b.template extent<b_rank - 1>(); }
    static constexpr auto depth(const A& a) noexcept { return a.template extent<a_rank - 1>(); }

    /// Matrix `index` of a batch of shape `S`, in an operand that may be broadcast to it.
    template <class S, class Operand>
    static const T* matrix(const Extents<S>& out, const Operand& operand, Index index) noexcept {
        constexpr auto varying = varying_axes(Operand::Shape::dims, S::dims);
        return operand.data + kernels::broadcast_index<varying, S::rank - 2>(out, index) *
                                  operand.template count<Operand::Shape::rank - 2>();
    }

public:
    static constexpr Index scratch_bytes =
        Index{sizeof(T)} * kernels::gemm_scratch<TransposeA, TransposeB, T, decltype(rows({})),
                                                 decltype(columns({})), decltype(depth({}))>;

    template <class S>
    static constexpr kernels::Cycles cycles(const Extents<S>& out, const A& a,
                                            const B& b) noexcept {
        const Index matrices = is_one_product ? 1 : Index{out.template count<0, S::rank - 2>()};
        return matrices * kernels::gemm_cost<T>(rows(a), columns(b), depth(a));
    }

    template <class S, class Epilogue>
    static void run([[maybe_unused]] const Extents<S>& out, const A& a, const B& b, void* scratch,
                    const Epilogue& epilogue, kernels::Part part) noexcept {
        const auto multiply = [&](const T* left, const T* right, const auto& finish,
                                  kernels::Part share) {
            kernels::multiply<TransposeA, TransposeB>(left, right, rows(a), columns(b), depth(a),
                                                      static_cast<T*>(scratch), finish, share);
        };
        if constexpr (is_one_product) {
            multiply(a.data, b.data, epilogue, part);
        } else {
            // Whole matrices are shared out if there are enough to do it evenly.
            const Index matrices = out.template count<0, S::rank - 2>();
            const bool by_matrices = matrices % part.count == 0 || matrices >= 4 * part.count;
            const kernels::Range own = (by_matrices ? part : kernels::Part{}).of(matrices);
            for (Index i = own.first; i < own.end(); ++i) {
                multiply(matrix(out, a, i), matrix(out, b, i),
                         FromRow<Epilogue>{epilogue, i * rows(a)},
                         by_matrices ? kernels::Part{} : part);
            }
        }
    }
};

template <class A>
constexpr auto as_rows(A a) noexcept {
    constexpr const Dims& dims = A::Shape::dims;
    return reshape_to<ShapeOf<dims.between(0, A::rank - 1).element_count(), dims.from_back(0)>>(a);
}

struct MatMul : OpBase {
    static constexpr std::string_view name = "matmul";
    static constexpr Role role = Role::gemm;
    static constexpr Shortcut shortcut = Shortcut::reads_transposed;

    template <class A, bool TransposeA, class B, bool TransposeB>
    using Kernel = MatMulKernel<A, TransposeA, B, TransposeB>;

    template <int I, class A, class B>
    static constexpr auto gradient(auto dy, auto, A a, B b) noexcept {
        if constexpr (I == 0) {
            return matmul(dy, matrix_transpose(b));
        } else if constexpr (B::rank == 2) {
            return matmul(matrix_transpose(as_rows(a)), as_rows(dy));
        } else {
            return matmul(matrix_transpose(a), dy);
        }
    }

    template <int I>
    static constexpr auto jvp(auto dx, auto, auto a, auto b) noexcept {
        return matmul(get<I>(list(dx, a)), get<I>(list(b, dx)));
    }

    template <bool MapsA, bool MapsB, class Y, class A, class B>
    static constexpr auto batch(Y, A a, B b) noexcept {
        if constexpr (A::Shape::dims.from_back(0) == 1) {
            return Aligned<MapsA, Y, A>{} * Aligned<MapsB, Y, B>{};
        } else if constexpr (!MapsA && A::rank == 2 && B::Shape::dims.from_back(0) == 1) {
            // Many columns are the rows of one product.
            return reshape_to<typename Y::Shape>(matmul(squeeze<-1>(b), matrix_transpose(a)));
        } else {
            return matmul(Aligned<MapsA, Y, A>{}, Aligned<MapsB, Y, B>{});
        }
    }
};

/// The shape rule, with a vector taken as one row on the left and as one column on the right.
template <class SA, class SB>
struct ProductShape {
    static constexpr Dims a = SA::rank < 2 ? Dims{1, SA::dims.from_back(0)} : SA::dims;
    static constexpr Dims b = SB::rank < 2 ? Dims{SB::dims.from_back(0), 1} : SB::dims;
    static constexpr Dims batch = broadcast({a.between(0, a.rank - 2), b.between(0, b.rank - 2)});

    static constexpr bool ranks_fit = SA::rank > 0 && SB::rank > 0;
    static constexpr bool inner_fits = a.from_back(0) == b.from_back(1);
    static constexpr bool batches_fit = broadcasts_to(a.between(0, a.rank - 2), batch) &&
                                        broadcasts_to(b.between(0, b.rank - 2), batch);

    using Left = ShapeFrom<a>;
    using Right = ShapeFrom<b>;
    using Full = ShapeFrom<batch.followed_by({a.from_back(1), b.from_back(0)})>;
    using Result = ShapeFrom<batch.followed_by(SA::rank < 2 ? Dims{} : Dims{a.from_back(1)})
                                 .followed_by(SB::rank < 2 ? Dims{} : Dims{b.from_back(0)})>;
};

}  // namespace detail

/// The matrix product over the last two axes, with NumPy's rules: earlier axes are a batch and
/// broadcast, and a vector counts as a row on the left and as a column on the right.
template <class A, class B>
constexpr auto matmul(A, B) noexcept {
    using T = detail::CommonElement<A, B>;
    using Left = detail::AsNode<T, A>;
    using Right = detail::AsNode<T, B>;
    using Rule = detail::ProductShape<typename Left::Shape, typename Right::Shape>;
    detail::check_domain<detail::Domain::numbers, A, B>();
    constexpr bool sound = detail::fits_domain<detail::Domain::numbers, A, B> &&
                           !detail::is_poisoned<Left> && !detail::is_poisoned<Right>;
    static_assert(detail::holds<(!sound || Rule::ranks_fit)>,
                  "weft: matmul takes no scalar; use * to scale");
    static_assert(detail::holds<(!sound || !Rule::ranks_fit || Rule::inner_fits),
                                detail::shape_text<typename Left::Shape>,
                                detail::shape_text<typename Right::Shape>>,
                  "weft: matmul needs as many columns on the left as rows on the right");
    static_assert(
        detail::holds<(!sound || !Rule::ranks_fit || !Rule::inner_fits || Rule::batches_fit),
                      detail::shape_text<typename Left::Shape>,
                      detail::shape_text<typename Right::Shape>>,
        "weft: matmul's batch axes do not broadcast");

    if constexpr (sound && Rule::ranks_fit && Rule::inner_fits && Rule::batches_fit) {
        return detail::reshape_to<typename Rule::Result>(
            detail::make_node<detail::MatMul, T, typename Rule::Full>(
                detail::reshape_to<typename Rule::Left>(Left{}),
                detail::reshape_to<typename Rule::Right>(Right{})));
    } else {
        return detail::Poison<T, typename Rule::Result>{};
    }
}

}  // namespace weft
