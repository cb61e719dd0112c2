#pragma once

#include <concepts>
#include <cstdint>

#include <weft/graph/constant.hpp>
#include <weft/nn/layer.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/maths.hpp>

namespace weft {
namespace detail {

struct Interleaved {};

template <class Base, bool IsInterleaved>
class Rotary {
public:
    template <class Input, Operand Start = decltype(0_w)>
    constexpr auto operator()(Input input, Start start = {}) const noexcept {
        using In = decltype(operand_in<Domain::reals>(input));
        using At = decltype(index_operand(start));
        constexpr Index depth = In::Shape::dims.from_back(0).size();
        constexpr bool sound = !is_poisoned<In> && !is_poisoned<At>;
        constexpr bool valid = In::rank >= 3 && depth > 0 && depth % 2 == 0 && At::rank == 0 &&
                               (dims_of<Base> == Dims{} || dims_of<Base> == Dims{depth / 2});
        static_assert(detail::holds<(!sound || valid), shape_text<typename In::Shape>>,
                      "weft: rotary_embedding takes [batch, time, ..., depth] with a static, even "
                      "depth, a scalar start, and a base or depth / 2 frequencies");
        if constexpr (sound && valid) {
            return narrowed<typename In::Element>(rotated<depth / 2>(widened(In{}), At{}));
        } else {
            return Poison<typename In::Element, typename In::Shape>{};
        }
    }

    template <class Input>
    constexpr auto operator()(Input input, Streaming) const noexcept {
        static_assert(detail::holds<never<Input>>,
                      "weft: rotary_embedding keeps no position; to stream, give it the block's "
                      "start, or make it an option of the attention");
        return input;
    }

private:
    template <class T, Index Pairs>
    static constexpr auto frequencies() noexcept {
        if constexpr (dims_of<Base>.rank == 0) {
            return 1_w / pow(cast<T>(Base{}), iota<Pairs, T>() / Literal<Pairs>{});
        } else {
            return cast<T>(Base{});
        }
    }

    /// Each pair `(a, b)` becomes `(a cos - b sin, b cos + a sin)`.
    template <Index Pairs, class In>
    static constexpr auto rotated(In in, auto start) noexcept {
        using T = typename In::Element;
        constexpr const Dims& dims = In::Shape::dims;
        constexpr Index rows = IsInterleaved ? Pairs : 2;
        constexpr Index columns = IsInterleaved ? 2 : Pairs;
        const auto pairs =
            reshape<dims[0], dims[1], dims.between(2, In::rank - 1).element_count(), rows, columns>(
                in);
        const auto swapped =
            make_node<Gather<(IsInterleaved ? 4 : 3)>, T, typename decltype(pairs)::Shape>(
                pairs, constant<int>(1_w, 0_w));

        const auto positions = cast<T>(iota<dims[1], std::int64_t>() + cast<std::int64_t>(start));
        const auto angles = reshape<dims[1], 1, 1, 1>(positions) *
                            reshape<(IsInterleaved ? Pairs : 1), -1>(frequencies<T, Pairs>());
        const auto signs = reshape<(IsInterleaved ? 1 : 2), -1>(constant<T>(-1_w, 1_w));
        return reshape_to<typename In::Shape>(pairs * cos(angles) + swapped * sin(angles) * signs);
    }
};

template <class A>
inline constexpr bool is_rotary = false;
template <class Base, bool IsInterleaved>
inline constexpr bool is_rotary<Rotary<Base, IsInterleaved>> = true;

}  // namespace detail

/// An option of `rotary_embedding`: neighbours form a pair, and not the two halves of the depth.
inline constexpr detail::Interleaved interleaved{};

/// The layer that turns pair `i` at position `p` by the angle `p / base^(2 i / depth)`. In place of
/// a base it takes a vector of frequencies. It is called on [batch, time, ..., depth], and perhaps
/// an integer scalar for the first position. It is also an option of an attention layer.
template <Operand Base = decltype(10000_w)>
constexpr auto rotary_embedding(Base = {},
                                std::same_as<detail::Interleaved> auto... order) noexcept {
    return detail::Rotary<Base, (sizeof...(order) > 0)>{};
}

}  // namespace weft
