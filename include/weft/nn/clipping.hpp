#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <weft/nn/hyper.hpp>
#include <weft/ops/moments.hpp>

// Gradient clipping. Each takes a node or a list of nodes, and gives the same.

namespace weft {
namespace detail {

template <class Nodes, class Change>
constexpr auto map_nodes(const Nodes& nodes, Change change) noexcept {
    return shaped_like<Nodes>(map_each(change, nodes));
}

/// Joins some nodes with a binary `Op`. By halves, since a fold over a long list would be too deep
/// for Clang.
template <class Op, class Nodes, std::size_t Begin = 0, std::size_t End = Nodes::size()>
constexpr auto combined() noexcept {
    if constexpr (Begin + 1 == End) {
        return get<Begin>(Nodes{});
    } else {
        constexpr std::size_t middle = Begin + (End - Begin) / 2;
        return decltype(elementwise<Op>(combined<Op, Nodes, Begin, middle>(),
                                        combined<Op, Nodes, middle, End>())){};
    }
}

/// The norm of some nodes is `root / unit`. Both are finite wherever the elements are.
template <class Nodes>
class Norm;

template <class... A>
class Norm<List<A...>> {
    using T =
        std::conditional_t<all_of({!std::same_as<typename A::Element, double>...}), float, double>;

    template <template <int, int> class Op, class In>
    static constexpr auto over_all(In, auto... given) noexcept {
        return reduce_given<Op, axes_between(0, In::rank)>(cast<T>(In{}), given...);
    }

    static constexpr auto zero = cast<T>(0_w);
    using Peaks = List<decltype(over_all<PeakOf>(A{}))...>;

public:
    static constexpr auto unit = elementwise<UnitFor<true>>(combined<Farther, Peaks>());
    static constexpr auto root =
        sqrt(combined<Add, List<decltype(over_all<SumOfSquares>(A{}, unit, zero, zero))...>>());
};

template <>
class Norm<List<>> : public Norm<List<decltype(cast<float>(0_w))>> {};

/// `limit / max(norm, limit)` as two factors, since it may be denormal.
template <class Of, class Limit>
struct ClipScale {
    static constexpr auto limit = hyperparameter<decltype(Of::unit)>(Limit{});
    static constexpr auto unit = minimum(Of::unit, 1_w);
    static constexpr auto rest = limit / maximum(Of::root * (unit / Of::unit), limit* unit);
};

}  // namespace detail

/// The Euclidean norm of all the elements of all the nodes: a `double` if any of them is one. No
/// square on the way overflows or vanishes.
template <class Nodes>
constexpr auto global_norm(const Nodes& nodes) noexcept {
    using Of = detail::Norm<decltype(detail::as_list(nodes))>;
    return Of::root / Of::unit;
}

/// Holds every element within `[low, high]`.
template <class Nodes, class Low, class High>
constexpr auto clip_by_value(const Nodes& nodes, Low, High) noexcept {
    return detail::map_nodes(nodes, []<class A>(A a) {
        return clip(a, detail::hyperparameter<A>(Low{}), detail::hyperparameter<A>(High{}));
    });
}

/// Scales each node down, if need be, so that its own norm is at most `limit`.
template <class Nodes, class Limit>
constexpr auto clip_by_norm(const Nodes& nodes, Limit) noexcept {
    return detail::map_nodes(nodes, []<class A>(A a) {
        using Scale = detail::ClipScale<detail::Norm<List<A>>, Limit>;
        return a * Scale::unit * Scale::rest;
    });
}

/// Scales all the nodes alike, if need be, so that their `global_norm` is at most `limit`. As in
/// Keras, an element that is not finite makes every element NaN.
template <class Nodes, class Limit>
constexpr auto clip_by_global_norm(const Nodes& nodes, Limit) noexcept {
    using Of = detail::Norm<decltype(detail::as_list(nodes))>;
    using Scale = detail::ClipScale<Of, Limit>;
    using Rest = decltype(Scale::rest + (Of::root - Of::root));
    return detail::map_nodes(nodes, []<class A>(A a) {
        return a * detail::hyperparameter<A>(Scale::unit) * detail::hyperparameter<A>(Rest{});
    });
}

}  // namespace weft
