#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/backend/cpu/random.hpp>
#include <weft/core/status.hpp>
#include <weft/graph/declaration.hpp>
#include <weft/ops/arithmetic.hpp>

// A random node is fresh in each call, and one value within it. Its stream is keyed by the
// Session's seed and its own name, so adding another random node changes no draw of this one.

namespace weft {
namespace detail {

/// The key and the number of this call's draw. The other arguments make two different uses of one
/// name two declarations of it. `Loop` is 0, or tells apart the loops that draw from it.
template <Name Label, class Distribution, class T, class S, Hash Loop = 0>
struct StreamOp : Declared<Label, Role::stream> {
    static constexpr std::string_view name = "stream";

    template <Name Prefix>
    using Prefixed = StreamOp<Prefix + Label, Distribution, T, S, Loop>;

    /// Another node for the same stream, which takes a draw of its own.
    template <Hash Key>
    using Forked = StreamOp<Label, Distribution, T, S, mix(Loop, Key)>;
};

template <Name Label>
struct Sampler : OpBase {
    static constexpr std::string_view name = Label.view();
    static constexpr Role role = Role::kernel;
    static constexpr Control control = Control::draw;
    static constexpr int cost = 32;

    static kernels::Draw draw(auto stream) noexcept {
        return {static_cast<std::uint64_t>(stream.data[0]),
                static_cast<std::uint64_t>(stream.data[1])};
    }
};

struct RandomUniform : Sampler<"random_uniform"> {
    static constexpr bool is_divisible = true;

    static void run(auto out, auto stream, kernels::Part part) noexcept {
        kernels::fill_uniform(out.data, out.count(), draw(stream), part);
    }
};

struct RandomIntegers : Sampler<"random_uniform"> {
    static constexpr bool can_fail = true;

    static Status run(auto out, auto stream, auto low, auto high) noexcept {
        if (*low.data >= *high.data)
            return {Status::Code::empty_range, name, *low.data, *high.data};
        kernels::fill_integers(out.data, out.count(), *low.data, *high.data, draw(stream));
        return {};
    }
};

struct RandomNormal : Sampler<"random_normal"> {
    static void run(auto out, auto stream) noexcept {
        kernels::fill_normal(out.data, out.count(), draw(stream));
    }
};

struct TruncatedNormal : Sampler<"truncated_normal"> {
    static void run(auto out, auto stream) noexcept {
        kernels::fill_truncated_normal(out.data, out.count(), draw(stream));
    }
};

template <class Op, Name Label, class T, class S, class... Bounds>
constexpr auto sample(Bounds... bounds) noexcept {
    check_declaration<Label, T, S>();
    constexpr bool typed = Real<T> || (Integer<T> && sizeof...(Bounds) > 0);
    static_assert(detail::holds<(!is_declarable<T, S> || typed)>,
                  "weft: random nodes are float or double; random_uniform also gives integers, "
                  "from a low and a high bound");
    using Stream = MakeNode<StreamOp<Label, Op, T, S>, std::int64_t, ShapeOf<2>>;
    constexpr bool valid = is_declarable<T, S> && typed;
    return make_node<Op, T, S, valid>(Stream{}, bounds...);
}

}  // namespace detail

/// Uniform in [0, 1).
template <Name Label, class T, Dim... Sizes>
constexpr auto random_uniform() noexcept {
    return detail::sample<detail::RandomUniform, Label, T, detail::ShapeOf<Sizes...>>();
}

/// Uniform in [low, high), though a real number may round up to `high`. For integers the bounds are
/// scalars, and an empty range raises `InvalidArgumentError`.
template <Name Label, class T, Dim... Sizes, class Low, class High>
constexpr auto random_uniform(Low, High) noexcept {
    detail::check_operands<T, Low, High>();
    using From = detail::AsNode<T, Low>;
    using To = detail::AsNode<T, High>;
    if constexpr (detail::Integer<T>) {
        static_assert(detail::holds<(From::rank == 0 && To::rank == 0)>,
                      "weft: random integers take scalar bounds");
        return detail::sample<detail::RandomIntegers, Label, T, detail::ShapeOf<Sizes...>>(From{},
                                                                                           To{});
    } else {
        return From{} + (To{} - From{}) * random_uniform<Label, T, Sizes...>();
    }
}

/// Normal with mean 0 and deviation 1.
template <Name Label, class T, Dim... Sizes>
constexpr auto random_normal() noexcept {
    return detail::sample<detail::RandomNormal, Label, T, detail::ShapeOf<Sizes...>>();
}

template <Name Label, class T, Dim... Sizes>
constexpr auto random_normal(auto mean, auto deviation) noexcept {
    return mean + deviation * random_normal<Label, T, Sizes...>();
}

/// A standard normal, drawn again until it lies within two deviations.
template <Name Label, class T, Dim... Sizes>
constexpr auto truncated_normal() noexcept {
    return detail::sample<detail::TruncatedNormal, Label, T, detail::ShapeOf<Sizes...>>();
}

}  // namespace weft
