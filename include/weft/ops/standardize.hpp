#pragma once

#include <weft/ops/moments.hpp>

namespace weft {

/// `(a - mean) / sqrt(variance + epsilon)`, with the statistics taken over some axes, or over all.
/// It is what layer, instance and group normalisation share. It holds for any finite numbers,
/// however large they or their mean are, and equal ones give zeros.
template <int... Axes>
constexpr auto standardize(auto a, auto epsilon) noexcept {
    using In = decltype(detail::operand_in<detail::Domain::reals>(a));
    using Kept = decltype(sum<Axes...>(In{}, keep_dims));  // It also checks the axes.
    if constexpr (detail::is_poisoned<Kept>) {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    } else {
        using Of = detail::Moments<In, detail::axes_of<In::rank, Axes...>()>;
        const auto kept = [](auto node) { return detail::reshape_to<typename Kept::Shape>(node); };
        return detail::elementwise<detail::Deviation>(In{}, kept(Of::unit), kept(Of::pivot),
                                                      kept(Of::offset)) *
               detail::elementwise<detail::InverseDeviation>(kept(Of::variance), epsilon,
                                                             kept(Of::unit));
    }
}

}  // namespace weft
