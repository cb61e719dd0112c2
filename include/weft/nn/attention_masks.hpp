#pragma once

#include <weft/ops/attention.hpp>
#include <weft/ops/gather.hpp>

// The masks of `multi_head_attention`.

namespace weft::detail {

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

/// The weights themselves, for a dropout to act on.
template <bool IsCausal, class Scores, class... Allowed>
constexpr auto attention_weights(Scores scores, Allowed... allowed) noexcept {
    if constexpr (IsCausal) {
        return attention_weights<false>(scores, so_far<typename Scores::Shape>(), allowed...);
    } else if constexpr (sizeof...(Allowed) > 0) {
        return masked_softmax(where((allowed && ...), scores, Hidden<typename Scores::Element>{}));
    } else {
        return softmax(scores);
    }
}

}  // namespace weft::detail
