#pragma once

#include <weft/autodiff/jvp.hpp>
#include <weft/flow/scan.hpp>
#include <weft/ops/gather.hpp>

namespace weft {
namespace detail {

/// Compares two numbers of elements, where a run-time size counts as large.
constexpr bool has_no_more_elements(const Dims& a, const Dims& b) noexcept {
    if (a.dynamic_count() != b.dynamic_count()) return a.dynamic_count() < b.dynamic_count();
    return a.static_size() <= b.static_size();
}

/// A matrix whose row `i` is `Result`, where `Seed` has a 1 in element `i` and zeros elsewhere.
template <class Seed, class Result>
constexpr auto for_each_unit_seed(Result result) noexcept {
    constexpr Dim count = Seed::Shape::dims.element_count();
    const auto seeds = reshape_to<typename Slices<ShapeOf<count>, Seed>::Shape>(
        identity_matrix<typename Seed::Element, count>());
    return reshape_to<ShapeOf<count, Result::Shape::dims.element_count()>>(
        get<0>(batched<ShapeOf<count>>(list(result), List<Seed>{}, list(seeds))));
}

template <class Y, class X>
constexpr auto jacobian_matrix() noexcept {
    constexpr Hash key = mix(Y::id, X::id);
    if constexpr (has_no_more_elements(X::Shape::dims, Y::Shape::dims)) {
        using Seed = Parameter<0, X, key>;
        return matrix_transpose(for_each_unit_seed<Seed>(jvp(Y{}, X{}, Seed{})));
    } else {
        using Seed = Parameter<0, Y, key>;
        return cast<typename Y::Element>(for_each_unit_seed<Seed>(gradient(Y{} * Seed{}, X{})));
    }
}

}  // namespace detail

/// The derivative of each element of `y` for each of `x`: the shape of `y`, and then that of `x`.
/// It takes forward mode unless `y` has fewer elements than `x`.
template <class Y, class X>
constexpr auto jacobian(Y, X) noexcept {
    constexpr detail::Dims dims = detail::dims_of<Y>.followed_by(detail::dims_of<X>);
    constexpr bool are_real = detail::RealNode<Y> && detail::RealNode<X>;
    constexpr bool fits = dims.is_valid() && detail::dims_of<Y>.rank < detail::max_rank &&
                          detail::dims_of<X>.rank < detail::max_rank;
    static_assert(are_real, "weft: a Jacobian is of a float or double node, for another");
    static_assert(!are_real || fits, "weft: this Jacobian needs more than 6 axes; reshape first");
    if constexpr (are_real && fits && !detail::is_poisoned_node<Y>) {
        return detail::reshape_to<detail::ShapeFrom<dims>>(
            detail::jacobian_matrix<typename Y::Handle, typename X::Handle>());
    } else {
        return detail::Poison<detail::CommonReal<Y>, detail::ShapeFrom<dims>>{};
    }
}

/// The second derivatives of `loss`, or of its sum if it is no scalar: the shape of `x`, twice.
template <class Loss, AnyNode X>
constexpr auto hessian(Loss loss, X x) noexcept {
    return jacobian(gradient(loss, x), x);
}

}  // namespace weft
