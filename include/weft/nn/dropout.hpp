#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/nn/hyper.hpp>
#include <weft/nn/layer.hpp>
#include <weft/nn/training_flag.hpp>
#include <weft/ops/random.hpp>

// Each input has a stream node of its own, and all those of one name draw from one stream, in the
// order in which a call first uses them. So the id of an input, which depends on the compiler,
// only tells the nodes apart and never enters a mask.

namespace weft {
namespace detail {

template <Name Label, Hash Input>
struct MaskStream : Declared<Label, Role::stream> {
    static constexpr std::string_view name = "stream";
    static constexpr unsigned facts = upstream_training;
    static constexpr bool is_training_only = true;

    template <Name Prefix>
    using Prefixed = MaskStream<Prefix + Label, Input>;

    template <Hash Key>
    using Forked = MaskStream<Label, mix(Input, Key)>;
};

/// Their common origin makes the stream nodes of one name a single declaration.
template <Name Label, Hash Input>
using MaskStreamNode =
    Defined<Definition<MaskStream<Label, Input>, std::int64_t, ShapeOf<2>, List<>, List<>,
                       MakeNode<MaskStream<Label, 0>, std::int64_t, ShapeOf<2>>::id>>;

struct CheckRate : Check {
    static constexpr std::string_view name = "check_rate";

    static Status run(auto rate) noexcept {
        if (*rate.data >= 0 && *rate.data < 1) return {};
        return {Status::Code::not_a_fraction, "dropout: the rate"};
    }
};

template <Name Label, class Rate>
struct Dropout {
    template <class Input, LayerMode... Mode>
    constexpr auto operator()(Input input, Mode...) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        if constexpr ((std::same_as<Mode, Training> || ...) && !is_off<Rate>) {
            using T = typename In::Element;
            const auto rate = checked_rate<T>(hyperparameter<In>(Rate{}));
            const auto draws =
                make_node<RandomUniform, T, typename In::Shape>(MaskStreamNode<Label, In::id>{});
            const auto scale = if_training<T>(1.0_w / (1_w - rate), 1_w);
            return where(draws >= if_training<T>(rate, 0_w), In{} * scale, 0_w);
        } else {
            return In{};
        }
    }

    template <class Input>
    constexpr auto operator()(Input, bool) const noexcept {
        return refuse_bool_mode<Dropout, Input>();
    }

private:
    template <class T, class Value>
    static constexpr auto checked_rate(Value rate) noexcept {
        if constexpr (AnyNode<Value>) {
            return make_node<CheckRate, T, Shape<>>(rate);
        } else {
            return rate;
        }
    }
};

}  // namespace detail

/// The layer that, in training, zeroes each element with probability `rate` and divides the others
/// by `1 - rate`. Each input gets a separate mask, fresh in each call, from the random stream of
/// this name. A rate that is a node raises `InvalidArgumentError` unless it lies in [0, 1).
template <Name Label = "dropout", class Rate>
constexpr auto dropout(Rate) noexcept {
    constexpr bool valid =
        !detail::Adaptable<Rate> || requires { requires(Rate::value >= 0 && Rate::value < 1); };
    static_assert(valid, "weft: dropout takes a rate of at least 0 and less than 1");
    detail::check_declaration<Label, float, Shape<>>();
    return detail::Dropout<Label, std::conditional_t<valid, detail::Hyper<Rate>, decltype(0_w)>>{};
}

}  // namespace weft
