#pragma once

#include <string_view>

#include <weft/backend/cpu/along_axis.hpp>
#include <weft/ops/elementwise.hpp>
#include <weft/ops/extent.hpp>

namespace weft {
namespace detail {

template <int Axis, bool Backwards>
struct RunningSum : OpBase {
    static constexpr std::string_view name = Backwards ? "reverse_cumsum" : "cumsum";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = RunningSum<Axis + 1, Backwards>;

    static void run(auto out, auto in) noexcept {
        kernels::running_sum<Backwards>(in.data, out.data, in.template count<0, Axis>(),
                                        in.template extent<Axis>(), in.template count<Axis + 1>());
    }

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return make_node<RunningSum<Axis, !Backwards>, typename A::Element, typename A::Shape>(dy);
    }
};

template <int Axis, bool Backwards, class A>
constexpr auto running_sum(A a) noexcept {
    using In = decltype(operand_in<Domain::numbers>(a));
    check_axis<Axis, In>();
    return make_node<RunningSum<resolve_axis(Axis, In::rank), Backwards>, typename In::Element,
                     typename In::Shape, is_axis(Axis, In::rank)>(In{});
}

}  // namespace detail

/// Each element plus those before it along an axis. Rounding errors do not build up.
template <int Axis>
constexpr auto cumsum(auto a) noexcept {
    return detail::running_sum<Axis, false>(a);
}

/// Each element plus those after it.
template <int Axis>
constexpr auto reverse_cumsum(auto a) noexcept {
    return detail::running_sum<Axis, true>(a);
}

}  // namespace weft
