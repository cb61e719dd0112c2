#pragma once

#include <concepts>
#include <string_view>

#include <weft/backend/cpu/copy.hpp>
#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/pool.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/window_rule.hpp>

namespace weft {
namespace detail {

/// Backward, an input meets only one tap in each stride.
constexpr Index most_taps(const kernels::sliding::Axis& axis, Direction direction) noexcept {
    return direction == Direction::forward ? axis.window
                                           : round_up(axis.window, axis.stride) / axis.stride;
}

template <class Sliding, Direction D>
inline constexpr kernels::pooling::Form pool_form{D, most_taps(Sliding::down, D),
                                                  most_taps(Sliding::across, D)};

template <class S>
constexpr auto channels_of(const Extents<S>& image) noexcept {
    return image.template extent<S::rank - 1>();
}

/// An op that folds each window of its one operand.
template <Name Label, template <class> class Fold, class Sliding, Direction D = Direction::forward>
struct PoolBase : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::kernel;
    static constexpr int cost = 3;
    static constexpr bool is_divisible = true;
    static constexpr BatchRule batch_rule = BatchRule::first_axis;

    template <class In>
    static void run(auto out, In in, kernels::Part part) noexcept {
        using T = typename In::Element;
        const auto channels = channels_of(in);
        kernels::pool<pool_form<Sliding, D>>(
            Sliding::template toward<D>(in, out), channels, Fold<T>{in.data},
            kernels::StoreRows<T, decltype(channels_of(in))>{out.data, channels}, part);
    }
};

/// Forward, adds up each window. Backward, adds each output to the inputs of its window.
template <class Sliding, Direction D>
struct SumPool : PoolBase<"sum_pool", kernels::pooling::Total, Sliding, D> {
    static constexpr std::string_view name = D == Direction::forward ? "sum_pool" : "sum_unpool";

    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return make_node<SumPool<Sliding, opposite(D)>, typename A::Element, typename A::Shape>(dy);
    }
};

/// Which tap of each window is its maximum.
template <class Sliding>
struct PoolWinners : PoolBase<"max_pool_winners", kernels::pooling::Winner, Sliding> {
    static constexpr bool is_differentiable = false;
};

/// Moves values between the windows and the inputs that won them. It is planned as a product, so
/// that an activation's gradient runs in the same pass over the inputs.
template <class Sliding, Direction D>
struct ThroughPoolWinners : OpBase {
    static constexpr std::string_view name = D == Direction::forward ? "max_pick" : "max_unpool";
    static constexpr Role role = Role::gemm;
    static constexpr BatchRule batch_rule = BatchRule::first_axis;

    template <class Winners, bool, class Values, bool>
    struct Kernel {
        using T = typename Values::Element;
        static constexpr Index scratch_bytes = 0;

        static constexpr kernels::Cycles cycles(const auto&, const Winners& winners,
                                                const Values&) noexcept {
            return kernels::registers_for(winners.count(), sizeof(T)) * Sliding::taps *
                   kernels::access_cost;
        }

        static void run(const auto& out, const Winners& winners, const Values& values, void*,
                        const auto& epilogue, kernels::Part part) noexcept {
            kernels::pool<pool_form<Sliding, D>>(
                Sliding::template toward<D>(values, out), channels_of(values),
                kernels::pooling::ThroughWinners<T, D>{winners.data, values.data}, epilogue, part);
        }
    };

    /// Only the values have a gradient: none flows on from the winners.
    template <int, class A>
    static constexpr auto gradient(auto dy, auto, auto winners, A) noexcept {
        using Op = ThroughPoolWinners<Sliding, opposite(D)>;
        return make_node<Op, typename A::Element, typename A::Shape>(winners, dy);
    }
};

/// The same backward, for windows that do not overlap. It finds the winners as it goes, from the
/// pool's input.
template <class Sliding>
struct MaxUnpool : OpBase {
    static constexpr std::string_view name = "max_unpool";
    static constexpr Role role = Role::gemm;
    static constexpr BatchRule batch_rule = BatchRule::first_axis;

    template <class In, bool, class Values, bool>
    struct Kernel {
        static constexpr Index scratch_bytes = 0;

        static constexpr kernels::Cycles cycles(const auto&, const In& in, const Values&) noexcept {
            return 2 * kernels::registers_for(in.count(), sizeof(typename In::Element)) *
                   kernels::access_cost;
        }

        static void run(const auto&, const In& in, const Values& values, void*,
                        const auto& epilogue, kernels::Part part) noexcept {
            kernels::unpool_largest<pool_form<Sliding, Direction::forward>>(
                Sliding::between(in, values), channels_of(in), in.data, values.data, epilogue,
                part);
        }
    };

    /// Only the values have a gradient: the input comes through `stop_gradient`.
    template <int, class A>
    static constexpr auto gradient(auto dy, auto, auto in, A) noexcept {
        using T = typename A::Element;
        using S = typename A::Shape;
        return make_node<ThroughPoolWinners<Sliding, Direction::forward>, T, S>(
            make_node<PoolWinners<Sliding>, T, S>(in), dy);
    }
};

template <class Sliding>
struct MaxPool : PoolBase<"max_pool", kernels::pooling::Largest, Sliding> {
    template <int, class Y, class A>
    static constexpr auto gradient(auto dy, Y, A a) noexcept {
        using T = typename A::Element;
        using S = typename A::Shape;
        if constexpr (Sliding::down.window <= Sliding::down.stride &&
                      Sliding::across.window <= Sliding::across.stride) {
            return make_node<MaxUnpool<Sliding>, T, S>(make_node<StopGradient, T, S>(a), dy);
        } else {
            return make_node<ThroughPoolWinners<Sliding, Direction::backward>, T, S>(
                make_node<PoolWinners<Sliding>, T, typename Y::Shape>(a), dy);
        }
    }
};

constexpr WindowRule fit_pool(WindowRule rule, const Dims& window) noexcept {
    rule.require(!rule.has(WindowSetting::dilation) && !rule.has(WindowSetting::groups),
                 WindowProblem::pool_option);
    for (int i = 0; i < rule.rank; ++i) {
        WindowAxis& axis = rule.axes[i];
        const Index cells = window[i].size();
        if (!rule.has(WindowSetting::stride)) axis.stride = cells;
        rule.require(cells > 0, WindowProblem::window);
        rule.require(axis.before < cells && axis.after < cells, WindowProblem::pool_option);
    }
    rule.place(window, Direction::forward);
    return rule;
}

template <class WindowShape, class InputShape, class... Options>
inline constexpr WindowRule pool_rule = fit_pool(
    WindowRule(InputShape::dims, WindowShape::rank, OptionOrNot<Options>{}...), WindowShape::dims);

/// The inputs in each window, which are fewer where it lies on padding.
template <class Sliding, bool IsPadded, class In, class Out>
constexpr auto cells_in_windows() noexcept {
    using T = typename In::Element;
    if constexpr (IsPadded) {
        constexpr int last = In::rank - 1;
        using Plane = ShapeFrom<In::Shape::dims.with(0, 1).with(last, 1)>;
        using Counts = ShapeFrom<Out::dims.with(0, 1).with(last, 1)>;
        return make_node<SumPool<Sliding, Direction::forward>, T, Counts>(
            MakeNode<Constant<to_bits(Computed<T>{1})>, T, Plane>{});
    } else {
        return MakeNode<Constant<to_bits(static_cast<Computed<T>>(Sliding::taps))>, T, Shape<>>{};
    }
}

enum class PoolKind : bool { max, average };

template <PoolKind Kind, class WindowShape, class Input, class... Options>
constexpr auto pooled(Input input, Options...) noexcept {
    using In = decltype(operand_in<Domain::reals>(input));
    using T = typename In::Element;
    constexpr WindowRule rule = pool_rule<WindowShape, typename In::Shape, Options...>;
    check_windows<is_poisoned<In> ? WindowProblem::fits : rule.problem, typename In::Shape>();
    using Out = ShapeFrom<rule.result>;
    using Sliding = typename SlidesOf<rule.down(), rule.across()>::Type;

    if constexpr (!rule.fits()) {
        return Poison<T, Out>{};
    } else if constexpr (Kind == PoolKind::max) {
        return make_node<MaxPool<Sliding>, T, Out>(In{});
    } else {
        constexpr bool is_padded = rule.down().is_padded() || rule.across().is_padded();
        return make_node<SumPool<Sliding, Direction::forward>, T, Out>(In{}) /
               cells_in_windows<Sliding, is_padded, In, Out>();
    }
}

template <PoolKind Kind, int... Spatial, class Input, class... Keep>
constexpr auto globally_pooled(Input input, Keep... keep) noexcept {
    using In = decltype(operand_in<Domain::reals>(input));
    constexpr bool fits = In::rank == sizeof...(Spatial) + 2;
    check_windows<fits || is_poisoned<In> ? WindowProblem::fits : WindowProblem::input,
                  typename In::Shape>();
    if constexpr (!fits) {
        return Poison<typename In::Element, typename In::Shape>{};
    } else if constexpr (Kind == PoolKind::max) {
        return max<Spatial...>(In{}, keep...);
    } else {
        return mean<Spatial...>(In{}, keep...);
    }
}

/// What tells a pooling op from the layer of the same name.
template <class A>
concept PoolInput = !is_window_option<A> && !std::same_as<A, KeepDims>;

}  // namespace detail

/// The maximum of each window of [batch, time, channels]. The options are `stride`, which is the
/// window unless told, and a padding, which never wins. A NaN passes through. The first of tied
/// cells gets the gradient.
template <detail::Index Width, detail::PoolInput Input, class... Options>
constexpr auto max_pool1d(Input input, Options... options) noexcept {
    return detail::pooled<detail::PoolKind::max, Shape<Width>>(input, options...);
}

/// The same for [batch, height, width, channels].
template <detail::Index Height, detail::Index Width, detail::PoolInput Input, class... Options>
constexpr auto max_pool2d(Input input, Options... options) noexcept {
    return detail::pooled<detail::PoolKind::max, Shape<Height, Width>>(input, options...);
}

/// The mean of each window, with the options of `max_pool1d`. Padding does not count.
template <detail::Index Width, detail::PoolInput Input, class... Options>
constexpr auto average_pool1d(Input input, Options... options) noexcept {
    return detail::pooled<detail::PoolKind::average, Shape<Width>>(input, options...);
}

/// The same for [batch, height, width, channels].
template <detail::Index Height, detail::Index Width, detail::PoolInput Input, class... Options>
constexpr auto average_pool2d(Input input, Options... options) noexcept {
    return detail::pooled<detail::PoolKind::average, Shape<Height, Width>>(input, options...);
}

/// `max` over time, which gives [batch, channels] unless told `keep_dims`.
constexpr auto global_max_pool1d(detail::PoolInput auto input,
                                 std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::globally_pooled<detail::PoolKind::max, 1>(input, keep...);
}

/// `max` over height and width.
constexpr auto global_max_pool2d(detail::PoolInput auto input,
                                 std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::globally_pooled<detail::PoolKind::max, 1, 2>(input, keep...);
}

/// `mean` over time.
constexpr auto global_average_pool1d(detail::PoolInput auto input,
                                     std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::globally_pooled<detail::PoolKind::average, 1>(input, keep...);
}

/// `mean` over height and width.
constexpr auto global_average_pool2d(detail::PoolInput auto input,
                                     std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::globally_pooled<detail::PoolKind::average, 1, 2>(input, keep...);
}

}  // namespace weft
