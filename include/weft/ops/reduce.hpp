#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

#include <weft/ops/reduce_ops.hpp>

// Reductions: `sum(a)` over everything, `sum<0, 2>(a)` over some axes, and
// `sum<-1>(a, weft::keep_dims)` leaving them in with size 1.

namespace weft {
namespace detail {

struct KeepDims {};

/// The listed axes, or all if none is listed. Zero if one is wrong or repeated.
template <int Rank, int... Listed>
constexpr Axes axes_of() noexcept {
    if (sizeof...(Listed) == 0) return axes_between(0, Rank);
    if (!(is_axis(Listed, Rank) && ...)) return 0;
    const Axes axes = (0U | ... | (1U << static_cast<unsigned>(resolve_axis(Listed, Rank) & 7)));
    return std::popcount(axes) == sizeof...(Listed) ? axes : 0;
}

/// The builder of every reduction. `Op` is there to be read in a diagnostic.
template <Name Op, Reduction R, Domain Takes, int... Listed, class A,
          std::same_as<KeepDims>... Keep>
constexpr auto reduction(A a, Keep...) noexcept {
    using In = decltype(operand_in<Takes>(a));
    constexpr Axes axes = axes_of<In::rank, Listed...>();
    constexpr bool valid = axes != 0 || sizeof...(Listed) == 0;
    static_assert(detail::holds<(valid || is_poisoned<In>), shape_text<typename In::Shape>>,
                  "weft: a reduction lists axes that its operand has, each once");
    if constexpr (!valid) {
        return Poison<typename In::Element, Shape<>>{};
    } else if constexpr (sizeof...(Keep) > 0) {
        return reshape_to<typename Reducing<typename In::Shape, axes>::Kept>(reduce<R, axes>(In{}));
    } else {
        return reduce<R, axes>(In{});
    }
}

/// How many elements of `A` go into each result.
template <class T, class A, int... Listed>
constexpr auto reduced_count() noexcept {
    using Rule = Reducing<typename A::Shape, axes_of<A::rank, Listed...>()>;
    return count_node<T, Rule::begin, Rule::end>(permuted<Rule::order>(A{}));
}

}  // namespace detail

/// Keeps each reduced axis, with size 1.
inline constexpr detail::KeepDims keep_dims{};

/// `sum(a)` adds all elements, and `sum<0, 2>(a)` those along some axes, as every reduction does.
/// It is pairwise over fixed blocks, so the error grows with the logarithm of the length.
template <int... Axes>
constexpr auto sum(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::reduction<"sum", detail::Reduction::sum, detail::Domain::numbers, Axes...>(
        a, keep...);
}

/// The product over some axes, or over all. Its gradient is right where elements are zero.
template <int... Axes>
constexpr auto prod(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::reduction<"prod", detail::Reduction::product, detail::Domain::numbers, Axes...>(
        a, keep...);
}

/// The largest element. A NaN passes through. Tied elements share the gradient equally.
template <int... Axes>
constexpr auto max(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::reduction<"max", detail::Reduction::maximum, detail::Domain::numbers, Axes...>(
        a, keep...);
}

/// The smallest element, likewise.
template <int... Axes>
constexpr auto min(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::reduction<"min", detail::Reduction::minimum, detail::Domain::numbers, Axes...>(
        a, keep...);
}

/// Whether some element of a `bool` node is true. Of nothing: false.
template <int... Axes>
constexpr auto any(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::reduction<"any", detail::Reduction::maximum, detail::Domain::booleans, Axes...>(
        a, keep...);
}

/// Whether every element is. Of nothing: true.
template <int... Axes>
constexpr auto all(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    return detail::reduction<"all", detail::Reduction::minimum, detail::Domain::booleans, Axes...>(
        a, keep...);
}

/// Integers are summed in 64 bits, and their mean truncates. Of nothing: NaN, or 0 for integers.
template <int... Axes>
constexpr auto mean(auto a, std::same_as<detail::KeepDims> auto... keep) noexcept {
    using In = decltype(detail::operand_in<detail::Domain::numbers>(a));
    using T = typename In::Element;
    using Wide = std::conditional_t<detail::Real<T>, T, std::int64_t>;
    const auto total =
        detail::reduction<"mean", detail::Reduction::sum, detail::Domain::numbers, Axes...>(
            cast<Wide>(In{}), keep...);
    return cast<T>(
        detail::elementwise<detail::Divide>(total, detail::reduced_count<Wide, In, Axes...>()));
}

}  // namespace weft
