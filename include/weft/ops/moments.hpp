#pragma once

#include <limits>
#include <string_view>

#include <weft/backend/cpu/moments.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/reduce.hpp>

// Means and variances of any finite numbers. They are taken in a unit and from a pivot that the
// data gives. No result depends on that choice, so no gradient flows into it.

namespace weft::detail {

template <int Begin, int End>
struct PeakOf : ReduceBase<"peak", Begin, End> {
    static constexpr bool is_differentiable = false;
    using Batched = PeakOf<Begin + 1, End + 1>;

    static void run(auto out, auto in, auto part) noexcept {
        PeakOf::template reduce_with<kernels::Peak>(part, out, in);
    }
};

/// Whichever is farther from zero.
struct Farther : WithoutGradient<"farther", Domain::reals> {
    static constexpr std::string_view device_code = "fabs(b) > fabs(a) ? b : a";

    template <class V>
    static V apply(V a, V b) noexcept {
        return kernels::Peak<typename V::Element>{}(a, b);
    }
};

template <bool Raises>
struct UnitFor : WithoutGradient<"unit_for", Domain::reals> {
    static constexpr int cost = 16;
    static constexpr std::string_view device_code =
        Raises ? "ldexp((T)1, max(-32, min(EXPONENT(a), 32)) - EXPONENT(a))"
               : "ldexp((T)1, min(EXPONENT(a), 32) - EXPONENT(a))";

    static auto apply(auto peak) noexcept { return kernels::unit_for<Raises>(peak); }
};

/// `a * unit - pivot - offset`.
struct Deviation : Elementwise<"deviation", Domain::reals> {
    static constexpr std::string_view device_code = "fma(a, b, -c) - d";

    static auto apply(auto... operands) noexcept { return kernels::deviation(operands...); }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto a, auto unit, auto...) noexcept {
        if constexpr (I < 2) {
            return dy * get<I>(list(unit, a));
        } else {
            return -dy;
        }
    }
};

template <int Begin, int End>
struct SumOfOffsets : ReduceBase<"sum_of_offsets", Begin, End> {
    using Batched = SumOfOffsets<Begin + 1, End + 1>;

    static void run(auto out, auto in, auto unit, auto pivot, auto part) noexcept {
        SumOfOffsets::template reduce_with<kernels::SumOfOffsets>(part, out, in, unit, pivot);
    }

    template <int I, class A>
        requires(I == 0)
    static constexpr auto gradient(auto dy, auto, A a, auto unit, auto) noexcept {
        return stretch_to<typename A::Shape>(SumOfOffsets::against(a, dy * unit));
    }
};

/// Of deviations. Their `offset` is a constant, or their mean, where the sum has no slope.
template <int Begin, int End>
struct SumOfSquares : ReduceBase<"sum_of_squares", Begin, End> {
    using Batched = SumOfSquares<Begin + 1, End + 1>;

    static void run(auto out, auto in, auto unit, auto pivot, auto offset, auto part) noexcept {
        SumOfSquares::template reduce_with<kernels::SumOfSquares>(part, out, in, unit, pivot,
                                                                  offset);
    }

    template <int I>
    static constexpr auto gradient(auto dy, auto, auto a, auto unit, auto pivot,
                                   auto offset) noexcept {
        if constexpr (I == 0) {
            const auto deviation = elementwise<Deviation>(a, SumOfSquares::against(a, unit),
                                                          SumOfSquares::against(a, pivot),
                                                          SumOfSquares::against(a, offset));
            return deviation * SumOfSquares::against(a, dy * 2_w) * SumOfSquares::against(a, unit);
        } else {
            return zeros_like(dy);
        }
    }
};

/// `1 / sqrt(variance + epsilon)` in the variance's unit. It is finite, so that a deviation of zero
/// stays zero.
struct InverseDeviation : Elementwise<"inverse_deviation", Domain::reals> {
    static constexpr int cost = Rsqrt::cost;
    static constexpr std::string_view device_code =
        "1 / sqrt(a + b * c * c < LEAST_NORMAL ? LEAST_NORMAL : a + b * c * c)";

    template <class V>
    static V apply(V variance, V epsilon, V unit) noexcept {
        return Rsqrt::apply(kernels::raised_to(variance + epsilon * unit * unit,
                                               std::numeric_limits<typename V::Element>::min()));
    }

    template <int I>
        requires(I < 2)
    static constexpr auto gradient(auto dy, auto y, auto variance, auto, auto unit) noexcept {
        if constexpr (I == 0) {
            return Rsqrt::gradient<0>(dy, y, variance);
        } else {
            return Rsqrt::gradient<0>(dy, y, variance) * unit * unit;
        }
    }
};

/// One of the reductions above. Each of `given` is shaped like the result.
template <template <int, int> class Op, Axes Reduced, class A>
constexpr auto reduce_given(A a, auto... given) noexcept {
    using Rule = Reducing<typename A::Shape, Reduced>;
    return make_node<Op<Rule::begin, Rule::end>, typename A::Element, typename Rule::Dropped>(
        permuted<Rule::order>(a), given...);
}

/// Where a batch is all in one process, a sum over it needs nothing added.
struct WholeBatch {
    static constexpr auto total(auto sum) noexcept { return sum; }
    static constexpr auto mean(auto value, auto /*count*/) noexcept { return value; }
};

/// The statistics of `A * unit` over some axes, which are dropped. Its mean is `pivot + offset`. Of
/// no elements they are zero.
template <class A, Axes Reduced, class Batch = WholeBatch>
class Moments {
    using Rule = Reducing<typename A::Shape, Reduced>;

    static constexpr auto own_count =
        count_node<typename A::Element, Rule::begin, Rule::end>(permuted<Rule::order>(A{}));
    static constexpr auto peak = reduce_given<PeakOf, Reduced>(A{});

public:
    static constexpr auto count = Batch::total(own_count);
    static constexpr auto unit = elementwise<UnitFor<false>>(Batch::mean(abs(peak), own_count));
    static constexpr auto pivot = Batch::mean(peak, own_count) * unit;
    static constexpr auto offset =
        Batch::total(reduce_given<SumOfOffsets, Reduced>(A{}, unit, pivot)) / maximum(count, 1_w);
    static constexpr auto variance =
        Batch::total(reduce_given<SumOfSquares, Reduced>(A{}, unit, pivot, offset)) /
        maximum(count, 1_w);
};

}  // namespace weft::detail
