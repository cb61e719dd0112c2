#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include <weft/backend/cpu/softmax.hpp>
#include <weft/core/real.hpp>
#include <weft/ops/make_op.hpp>
#include <weft/ops/maths.hpp>
#include <weft/ops/reduce.hpp>

namespace weft {
namespace detail {

template <class In>
auto rows_of(const In& in) noexcept {
    return in.template count<0, In::Shape::rank - 1>();
}

template <class In>
auto columns_of(const In& in) noexcept {
    return in.template extent<In::Shape::rank - 1>();
}

template <Name Label>
struct OverLastAxis : KernelOp<Label> {
    static constexpr int cost = 16;
    static constexpr bool is_divisible = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;

    static constexpr std::string_view check(const Dims& in) noexcept {
        return in.rank > 0 ? "" : "a scalar has no last axis";
    }

    static constexpr Dims shape(const Dims& in) noexcept { return in; }
};

struct Softmax : OverLastAxis<"softmax"> {
    static void run(auto out, auto in, auto part) noexcept {
        const auto [first, rows] = part.of(rows_of(in));
        const Index start = first * columns_of(in);
        kernels::softmax(in.data + start, out.data + start, rows, columns_of(in));
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return y * (dy - sum<-1>(dy * y, keep_dims));
    }
};

struct LogSoftmax : OverLastAxis<"log_softmax"> {
    static void run(auto out, auto in, auto part) noexcept {
        const auto [first, rows] = part.of(rows_of(in));
        const Index start = first * columns_of(in);
        kernels::log_softmax(in.data + start, out.data + start, rows, columns_of(in));
    }

    template <int>
    static constexpr auto gradient(auto dy, auto y, auto) noexcept {
        return dy - exp(y) * sum<-1>(dy, keep_dims);
    }
};

/// A softmax that gives zeros for a row of nothing but -inf. Its gradient is then zero too.
struct MaskedSoftmax : Softmax {
    static constexpr std::string_view name = "masked_softmax";

    template <class Out>
    static void run(Out out, auto in, auto part) noexcept {
        using T = typename Out::Element;
        Softmax::run(out, in, part);

        const Index columns = columns_of(in);
        const auto [first, rows] = part.of(rows_of(in));
        const auto is_masked = [](T score) { return is_infinite(score) && std::signbit(score); };
        for (Index at = first * columns; at < (first + rows) * columns; at += columns) {
            if (is_nan(out.data[at]) &&
                std::all_of(in.data + at, in.data + at + columns, is_masked)) {
                std::fill_n(out.data + at, columns, T{});
            }
        }
    }
};

template <class Op>
struct LastAxisBuilder : OpBuilder<Op> {
    using OpBuilder<Op>::operator();

    template <class A>
    constexpr auto operator()(A a, int /*axis*/) const noexcept {
        static_assert(
            detail::holds<never<A>>,
            "weft: softmax takes no axis, and works over the last; move another there with "
            "weft::transpose");
        return (*this)(a);
    }
};

}  // namespace detail

/// `exp(a) / sum(exp(a))` over the last axis, without overflow. A logit of -inf gives exactly 0.
inline constexpr detail::LastAxisBuilder<detail::Softmax> softmax{};

/// `softmax`, except that a row of nothing but -inf gives zeros, and a gradient of zero.
inline constexpr detail::LastAxisBuilder<detail::MaskedSoftmax> masked_softmax{};

/// The logarithm of `softmax`, accurate where that would round to 0.
inline constexpr detail::LastAxisBuilder<detail::LogSoftmax> log_softmax{};

}  // namespace weft
