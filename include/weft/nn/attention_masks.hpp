#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/core/real.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/softmax.hpp>

// From scores [batch, heads, queries, keys] and masks to attention weights.

namespace weft {
namespace detail {

struct CausalMask {};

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

/// The sizes of a bool mask, with those of the scores that it leaves out as 1.
constexpr Dims mask_dims(const Dims& dims) noexcept {
    if (dims.rank == 2) return {dims[0], 1, 1, dims[1]};
    return dims.rank == 3 ? with_axis_of_one(dims, 1) : dims;
}

template <class Scores, class Mask>
constexpr bool is_mask_for() noexcept {
    if (Integer<typename Mask::Element>) return dims_of<Mask> == Dims{Scores::dims[0]};
    return Mask::rank >= 2 && broadcasts_to(mask_dims(dims_of<Mask>), Scores::dims);
}

/// A mask or lengths, as a bool node that broadcasts to the scores.
template <Name Layer, Dim Keys, class Mask>
constexpr auto allowed_by(Mask mask) noexcept {
    if constexpr (Integer<typename Mask::Element>) {
        const auto lengths = checked_indices<Layer + ": length", Keys + 1>(mask);
        return allowed_by<Layer, Keys>(iota<Keys>() < expand_dims<1>(cast<int>(lengths)));
    } else {
        return reshape_to<ShapeFrom<mask_dims(dims_of<Mask>)>>(mask);
    }
}

/// The masks that say which keys are padding.
template <class Mask>
concept KeyMask = Mask::rank <= 2;

/// An input [batch, keys, features] with zeros in its padding, since a weight of zero does not
/// remove a NaN. The padding of a query has results of its own, so there finite numbers stay.
template <Name Layer, bool IsQuery, class In, class... Masks>
constexpr auto cleared_padding(In in, List<Masks...>) noexcept {
    if constexpr (sizeof...(Masks) == 0) {
        return in;
    } else {
        const auto allowed = (allowed_by<Layer, dims_of<In>[1]>(Masks{}) && ...);
        constexpr const Dims& dims = decltype(allowed)::Shape::dims;
        const auto is_used = reshape<dims[0], dims[3], 1>(allowed);
        if constexpr (IsQuery) {
            return where(is_used || weft::is_finite(in), in, 0_w);
        } else {
            return where(is_used, in, 0_w);
        }
    }
}

template <Name Layer, bool IsCausal, class Scores, class... Masks>
constexpr auto attention_weights(Scores scores, Masks... masks) noexcept {
    using T = typename Scores::Element;
    constexpr const Dims& dims = Scores::Shape::dims;
    if constexpr (IsCausal) {
        const auto so_far = expand_dims<1>(iota<dims[2]>()) >= iota<dims[3]>();
        return attention_weights<Layer, false>(scores, expand_dims<0>(so_far), masks...);
    } else if constexpr (sizeof...(Masks) > 0) {
        using Never = MakeNode<Constant<to_bits(-positive_infinity<T>())>, T, Shape<>>;
        return make_op<MaskedSoftmax>()(
            where((allowed_by<Layer, dims[3]>(masks) && ...), scores, Never{}));
    } else {
        return softmax(scores);
    }
}

}  // namespace detail

/// An option of `multi_head_attention`: query `i` attends only to the keys up to `i`.
inline constexpr detail::CausalMask causal_mask{};

/// `softmax`, except that a row of nothing but -inf gives zeros, and a gradient of zero.
inline constexpr detail::LastAxisBuilder<detail::MaskedSoftmax> masked_softmax{};

}  // namespace weft
