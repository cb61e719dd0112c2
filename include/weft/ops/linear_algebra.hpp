#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/backend/cpu/broadcast.hpp>
#include <weft/backend/cpu/decompositions.hpp>
#include <weft/ops/batching.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reduce.hpp>

// Square matrices lie along the last two axes, and any earlier ones are a batch.

namespace weft {
namespace detail {

struct UpperTriangle {};

template <Name Title>
struct OnSquares : KernelOp<Title> {
    template <class A>
    static constexpr auto side_of(const A& a) noexcept {
        return a.template extent<A::Shape::rank - 1>();
    }

    template <class A>
    static constexpr Index matrices_in(const A& a) noexcept {
        return a.template count<0, A::Shape::rank - 2>();
    }

    template <class A>
    static constexpr int fixed_side = kernels::linalg::eigen_side<decltype(side_of(A{}))>;

    template <class A>
    using Lu = kernels::linalg::Lu<typename A::Element, fixed_side<A>>;

    /// The position in `a` of the matrix that goes with that of `out`.
    template <class Out, class A>
    static Index start_in(const A& a, const Out& out, Index matrix) noexcept {
        constexpr auto varying = varying_axes(A::Shape::dims, Out::Shape::dims);
        return kernels::broadcast_index<varying, Out::Shape::rank - 2>(out, matrix) * side_of(a) *
               side_of(a);
    }

    static constexpr kernels::Cycles cycles(auto out, auto a, auto...) noexcept {
        return (a.count() + out.count()) * side_of(a);
    }

    static constexpr Status singular(Index matrix) noexcept {
        return {.code = Status::Code::refused, .value = matrix, .reason = "matrix {} is singular"};
    }
};

/// `solve`, or with a label `solve 'gain'`.
template <Name Op, Name Label>
inline constexpr auto labelled = [] {
    if constexpr (Label.view().empty()) {
        return Op;
    } else {
        return Op + " '" + Label + "'";
    }
}();

/// Zeros outside one triangle. The diagonal stays.
template <bool IsLower, class A>
constexpr auto triangle_of(A a) noexcept {
    const auto at = iota<dims_of<A>.from_back(0), std::int64_t>();
    return where(get<IsLower ? 0 : 1>(list(expand_dims<1>(at) >= at, expand_dims<1>(at) <= at)), a,
                 0_w);
}

/// The node of a solver, whose right side is a matrix.
template <class Op, class A, class B>
constexpr auto solved(A a, B b) noexcept {
    constexpr const Dims& dims = B::Shape::dims;
    constexpr Dims batch =
        broadcast({dims_of<A>.between(0, A::rank - 2), dims.between(0, B::rank - 2)});
    return OpBuilder<Op>{}(
        a, stretch_to<ShapeFrom<batch.followed_by(dims.between(B::rank - 2, B::rank))>>(b));
}

/// The rules of an op that gives `x` where `Op::used(a) x == b`.
template <class Op, Name Title>
struct Solver : OnSquares<Title> {  // NOLINT(bugprone-crtp-constructor-accessibility): it is empty.
    static constexpr Dims shape(const Dims&, const Dims& b) noexcept { return b; }

    template <int I>
    static constexpr auto gradient(auto dy, auto x, auto a, auto) noexcept {
        const auto db = solved<typename Op::Transposed>(matrix_transpose(a), dy);
        if constexpr (I == 0) {
            return Op::used(-matmul(db, matrix_transpose(x)));
        } else {
            return db;
        }
    }

    template <int I>
    static constexpr auto jvp(auto tangent, auto x, auto a, auto) noexcept {
        if constexpr (I == 0) {
            return solved<Op>(a, -matmul(Op::used(tangent), x));
        } else {
            return solved<Op>(a, tangent);
        }
    }

    template <bool MapsA, bool MapsB, bool..., class Y>
    static constexpr auto batch(Y, auto a, auto b, auto...) noexcept {
        return solved<Op>(Aligned<MapsA, Y, decltype(a)>{}, with_slices<MapsB, Y>(b));
    }
};

template <Name Title>
struct Solve : Solver<Solve<Title>, Title> {
    using Transposed = Solve;

    static constexpr auto used(auto a) noexcept { return a; }

    static constexpr Dims scratch(const Dims& a, const Dims&) noexcept {
        return a.between(a.rank - 2, a.rank);
    }

    template <class A>
    static Status run(auto out, A a, auto b, auto work) noexcept {
        const Index each = Solve::side_of(a) * Solve::side_of(out);
        for (Index i = 0; each > 0 && i < Solve::matrices_in(out);) {
            const Index start = Solve::start_in(a, out, i);
            const typename Solve::template Lu<A> lu(a.data + start, Solve::side_of(a), work.data);
            if (lu.is_singular()) return Solve::singular(start / work.count());
            for (; i < Solve::matrices_in(out) && Solve::start_in(a, out, i) == start; ++i)
                lu.solve(b.data + i * each, out.data + i * each, Solve::side_of(out));
        }
        return {};
    }
};

template <Name Title, bool IsLower>
struct TriangularSolve : Solver<TriangularSolve<Title, IsLower>, Title> {
    using Base = OnSquares<Title>;
    using Transposed = TriangularSolve<Title, !IsLower>;

    static constexpr auto used(auto a) noexcept { return triangle_of<IsLower>(a); }

    template <class A>
    static Status run(auto out, A a, auto b) noexcept {
        const Index side = Base::side_of(a);
        const Index each = side * Base::side_of(out);
        for (Index i = 0; each > 0 && i < Base::matrices_in(out); ++i) {
            const Index start = Base::start_in(a, out, i);
            if (!kernels::linalg::solve_triangular<Base::template fixed_side<A>, IsLower>(
                    a.data + start, side, b.data + i * each, out.data + i * each,
                    Base::side_of(out)))
                return Base::singular(start / (side * side));
        }
        return {};
    }
};

template <Name Title, class A>
constexpr auto inverted(A a) noexcept {
    return solved<Solve<Title>>(a, identity_matrix<typename A::Element, dims_of<A>.from_back(0)>());
}

/// The rules are those of Murray, "Differentiation of the Cholesky decomposition" (2016).
template <Name Title>
struct Cholesky : OnSquares<Title> {
    static constexpr Dims shape(const Dims& a) noexcept { return a; }

    template <class A>
    static Status run(auto out, A a) noexcept {
        const Index side = Cholesky::side_of(a);
        for (Index i = 0; side > 0 && i < Cholesky::matrices_in(a); ++i) {
            if (!kernels::linalg::cholesky<Cholesky::template fixed_side<A>>(
                    a.data + i * side * side, side, out.data + i * side * side))
                return {.code = Status::Code::refused,
                        .value = i,
                        .reason = "matrix {} is not positive definite"};
        }
        return {};
    }

    template <int, class L>
    static constexpr auto gradient(auto dy, L factor, auto) noexcept {
        const auto upper = matrix_transpose(factor);
        return symmetric_part(between_inverses<false>(upper, half_of(matmul(upper, dy))));
    }

    template <int>
    static constexpr auto jvp(auto da, auto factor, auto) noexcept {
        return matmul(factor, half_of(between_inverses<true>(factor, symmetric_part(da))));
    }

    static constexpr auto vmap(auto a) noexcept { return OpBuilder<Cholesky>{}(a); }

private:
    static constexpr auto symmetric_part(auto a) noexcept {
        return (a + matrix_transpose(a)) * 0.5_w;
    }

    /// The lower triangle, with half the diagonal.
    template <class A>
    static constexpr auto half_of(A a) noexcept {
        const auto diagonal = identity_matrix<typename A::Element, dims_of<A>.from_back(0)>();
        return triangle_of<true>(a) * (1_w - diagonal * 0.5_w);
    }

    /// The transpose of `inverse(t) a inverse(t)'`.
    template <bool IsLower>
    static constexpr auto between_inverses(auto t, auto a) noexcept {
        using Op = TriangularSolve<Title, IsLower>;
        return solved<Op>(t, matrix_transpose(solved<Op>(t, a)));
    }
};

template <Name Title>
struct LogDeterminant : OnSquares<Title> {
    using Base = OnSquares<Title>;

    static constexpr Dims shape(const Dims& a) noexcept { return a.between(0, a.rank - 2); }
    static constexpr Dims scratch(const Dims& a) noexcept { return a.between(a.rank - 2, a.rank); }

    template <class A>
    static Status run(auto out, A a, auto work) noexcept {
        std::fill(out.begin(), out.end(), typename A::Element{});
        for (Index i = 0; work.count() > 0 && i < out.count(); ++i) {
            const typename Base::template Lu<A> lu(a.data + i * work.count(), Base::side_of(a),
                                                   work.data);
            if (lu.is_singular()) return Base::singular(i);
            out[i] = lu.log_of_absolute_determinant();
        }
        return {};
    }

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return expand_dims<-1>(expand_dims<-1>(dy)) * matrix_transpose(inverted<Title>(a));
    }

    static constexpr auto vmap(auto a) noexcept { return OpBuilder<LogDeterminant>{}(a); }
};

/// The operand as square matrices, or a poison value after a failed check.
template <class A>
constexpr auto square_operand(A a) noexcept {
    using In = decltype(operand_in<Domain::reals>(a));
    constexpr const Dims& dims = In::Shape::dims;
    constexpr bool valid = In::rank >= 2 && dims.from_back(0) == dims.from_back(1);
    static_assert(detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
                  "weft: this op takes square matrices, along the last two axes");
    return std::conditional_t<valid, In, Poison<typename In::Element, ShapeOf<1, 1>>>{};
}

template <class Op, class A, class B>
constexpr auto solve_with(A a, B) noexcept {
    using Left = decltype(square_operand(a));
    using T = typename Left::Element;
    using Right = AsNode<T, B>;
    if constexpr (!is_poisoned<Left>) check_operands<T, B>();
    constexpr const Dims& dims = Left::Shape::dims;
    constexpr bool has_vectors =
        Right::rank == 1 ||
        (Right::rank == Left::rank - 1 && dims_of<Right> == dims.between(0, Left::rank - 1));
    constexpr Dims right = has_vectors ? dims_of<Right>.followed_by({1}) : dims_of<Right>;
    using Rule = ProductShape<typename Left::Shape, ShapeFrom<right>>;
    constexpr bool sound = !is_poisoned<Left> && !is_poisoned<Right>;
    constexpr bool fits = Rule::ranks_fit && Rule::inner_fits && Rule::batches_fit;
    static_assert(detail::holds<(!sound || fits), shape_text<typename Left::Shape>,
                                shape_text<typename Right::Shape>>,
                  "weft: a solver's right side is a vector or a matrix with as many rows as the "
                  "left, in a batch that broadcasts");
    if constexpr (!sound || !fits) {
        return Poison<T, typename Right::Shape>{};
    } else if constexpr (has_vectors) {
        return squeeze<-1>(solved<Op>(Left{}, expand_dims<-1>(Right{})));
    } else {
        return solved<Op>(Left{}, Right{});
    }
}

}  // namespace detail

/// The `x` for which `matmul(a, x)` is `b`. `a` has square matrices along its last two axes. `b` is
/// one vector, a vector for each matrix if it has the shape of `a` without the last axis, or else
/// matrices. Batches broadcast.
///
/// A matrix that is singular to within rounding raises `InvalidArgumentError`, whose message has
/// the `Label`. Here and below, Eigen allocates if the matrices' size is above 64, or not static.
template <Name Label = "">
constexpr auto solve(auto a, auto b) noexcept {
    return detail::solve_with<detail::Solve<detail::labelled<"solve", Label>>>(a, b);
}

/// The last argument of `triangular_solve`.
inline constexpr detail::UpperTriangle upper_triangle{};

/// The same for the lower triangle of `a`, or its `upper_triangle`. The rest of `a` is not read.
template <Name Label = "", std::same_as<detail::UpperTriangle>... Upper>
constexpr auto triangular_solve(auto a, auto b, Upper...) noexcept {
    return detail::solve_with<detail::TriangularSolve<detail::labelled<"triangular_solve", Label>,
                                                      sizeof...(Upper) == 0>>(a, b);
}

/// The inverse of each matrix. `solve` is quicker and more accurate than a product with this.
template <Name Label = "">
constexpr auto inverse(auto a) noexcept {
    return detail::inverted<detail::labelled<"inverse", Label>>(detail::square_operand(a));
}

/// The lower triangle `l` for which `l l'` is `(a + a') / 2`. If that is not positive definite, it
/// raises `InvalidArgumentError`.
template <Name Label = "">
constexpr auto cholesky(auto a) noexcept {
    return make_op<detail::Cholesky<detail::labelled<"cholesky", Label>>>()(
        detail::square_operand(a));
}

/// The logarithm of the determinant's absolute value, for each matrix. A singular one raises
/// `InvalidArgumentError`.
template <Name Label = "">
constexpr auto log_determinant(auto a) noexcept {
    return make_op<detail::LogDeterminant<detail::labelled<"log_determinant", Label>>>()(
        detail::square_operand(a));
}

}  // namespace weft
