#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/backend/cpu/broadcast.hpp>
#include <weft/backend/cpu/reduce.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/product_of_others.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/transpose.hpp>

// The reducing ops and their gradients. reduce.hpp has the builders that users call.

namespace weft::detail {

using kernels::Reduction;

/// What reducing some axes of a shape gives.
template <class S, Axes Reduced>
struct Reducing {
    static constexpr bool has(int axis) noexcept {
        return (Reduced & axes_between(axis, axis + 1)) != 0;
    }

    static constexpr Dims result(bool keep) noexcept {
        Dims dims;
        for (int axis = 0; axis < S::rank; ++axis) {
            if (!has(axis) || keep) dims.push(has(axis) ? Dim(1) : S::dims[axis]);
        }
        return dims;
    }

    using Dropped = ShapeFrom<result(false)>;
    using Kept = ShapeFrom<result(true)>;

    /// A kernel reduces neighbouring axes, so `order` brings them to `begin` up to `end`.
    static constexpr int end = std::bit_width(Reduced);
    static constexpr int begin = end - std::popcount(Reduced);
    static constexpr auto order = [] {
        auto axes = unchanged_order<S::rank>();
        std::size_t next = 0;
        for (const bool reduced : {false, true}) {
            for (int axis = 0; axis < end; ++axis) {
                if (has(axis) == reduced) axes[next++] = axis;
            }
        }
        return axes;
    }();
};

template <Reduction R, Axes Reduced, class A>
constexpr auto reduce(A a) noexcept;

template <Name Label, int Begin, int End>
struct ReduceBase : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::kernel;
    static constexpr int cost = 2;
    static constexpr bool is_divisible = Begin > 0;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr Axes axes = axes_between(Begin, End);

    /// Runs `Op<T>` on this part's results. Each of `given` is shaped like `out`.
    template <template <class> class Op, class Out>
    static void reduce_with(auto part, Out out, auto in, auto... given) noexcept {
        const auto [first, outer] = part.of(in.template count<0, Begin>());
        const auto length = in.template count<Begin, End>();
        const auto inner = in.template count<End>();
        kernels::reduce<Op<typename Out::Element>>(in.data + first * length * inner,
                                                   out.data + first * inner, outer, length, inner,
                                                   given.data + first * inner...);
    }

    /// A result, with the reduced axes back in so that it broadcasts against the input.
    template <class A>
    static constexpr auto against(A, auto result) noexcept {
        return reshape_to<typename Reducing<typename A::Shape, axes>::Kept>(result);
    }
};

template <Name Label, Reduction R, int Begin, int End>
struct Reduce : ReduceBase<Label, Begin, End> {
    template <class T>
    using Combine = kernels::reduction::Combine<R, T>;

    static void run(auto out, auto in, auto part) noexcept {
        Reduce::template reduce_with<Combine>(part, out, in);
    }
};

template <int Begin, int End>
struct Sum : Reduce<"sum", Reduction::sum, Begin, End> {
    static constexpr bool is_linear = true;
    using Batched = Sum<Begin + 1, End + 1>;

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A a) noexcept {
        return stretch_to<typename A::Shape>(Sum::against(a, dy));
    }
};

template <Name Label, Reduction R, int Begin, int End>
struct Extremum : Reduce<Label, R, Begin, End> {
    using Batched = Extremum<Label, R, Begin + 1, End + 1>;

    template <int, class A>
    static constexpr auto gradient(auto dy, auto y, A a) noexcept {
        const auto winners = cast<typename A::Element>(a == Extremum::against(a, y));
        return winners * Extremum::against(a, dy / reduce<Reduction::sum, Extremum::axes>(winners));
    }
};

template <int Begin, int End>
struct Product : Reduce<"prod", Reduction::product, Begin, End> {
    using Batched = Product<Begin + 1, End + 1>;

    template <int>
    static constexpr auto gradient(auto dy, auto, auto a) noexcept {
        return Product::against(a, dy) * ProductOfOthers<Begin, End>::of(a);
    }
};

template <Reduction R, int Begin, int End>
using ReduceOp = TypeAt<static_cast<std::size_t>(R), Sum<Begin, End>, Product<Begin, End>,
                        Extremum<"max", Reduction::maximum, Begin, End>,
                        Extremum<"min", Reduction::minimum, Begin, End>>;

template <Reduction R, Axes Reduced, class A>
constexpr auto reduce(A a) noexcept {
    using Rule = Reducing<typename A::Shape, Reduced>;
    if constexpr (std::same_as<typename Rule::Kept, typename A::Shape>) {
        return reshape_to<typename Rule::Dropped>(a);
    } else {
        return make_node<ReduceOp<R, Rule::begin, Rule::end>, typename A::Element,
                         typename Rule::Dropped>(permuted<Rule::order>(a));
    }
}

/// Sums a gradient over the axes along which an operand of shape `S` was broadcast.
template <class S, class A>
constexpr auto sum_to(A a) noexcept {
    if constexpr (std::same_as<S, typename A::Shape>) {
        return a;
    } else {
        constexpr const Dims& dims = A::Shape::dims;
        constexpr Axes stretched = axes_between(0, A::rank) & ~varying_axes(S::dims, dims);
        return reshape_to<S>(reduce<Reduction::sum, stretched>(a));
    }
}

}  // namespace weft::detail
