#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include <weft/core/element.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>

// A component of an item is a scalar, a Tensor, or a View into data that the source keeps alive.
// Views let stages reorder and buffer rows without copying them.

namespace weft::detail::pipeline {

template <Element T>
View<const T, Shape<>> view_of(const T& scalar) noexcept {
    return {{}, &scalar};
}

template <class T, Dim... Sizes>
auto view_of(const Tensor<T, Sizes...>& tensor) noexcept {
    using S = ShapeOf<Sizes...>;
    typename Extents<S>::Array sizes{};
    for (std::size_t axis = 0; axis != sizes.size(); ++axis) {
        sizes[axis] = static_cast<Index>(tensor.extent(axis));
    }
    return View<const T, S>{Extents<S>(sizes), tensor.data()};
}

template <class T, class S>
View<const T, S> view_of(const View<const T, S>& view) noexcept {
    return view;
}

template <class Component>
using ViewOf = decltype(view_of(std::declval<const Component&>()));

/// Gives `tensor` these sizes and any contents. Allocates only if its sizes were others, or if it
/// was moved from.
template <class T, Dim... Sizes>
void fit(Tensor<T, Sizes...>& tensor, const std::array<Index, sizeof...(Sizes)>& sizes) {
    if (tensor.empty() || view_of(tensor).all() != sizes) {
        tensor = Tensor<T, Sizes...>(Uninitialized{}, Extents<ShapeOf<Sizes...>>(sizes));
    }
}

/// The size of an item's elements.
template <class... Components>
Index bytes_of(const std::tuple<Components...>& item) noexcept {
    const auto bytes = [](const auto& view) { return view.count() * Index{sizeof(*view.data)}; };
    return std::apply([&](const auto&... parts) { return (bytes(view_of(parts)) + ...); }, item);
}

/// How a component reaches the user, who only ever sees values that own their elements.
template <class Component>
struct Delivery {
    using Value = Component;

    /// The buffer of the previous value goes back into the pipeline.
    static void hand_over(Component& component, Value& value) noexcept {
        std::swap(component, value);
    }
};

template <class T>
struct Delivery<View<const T, Shape<>>> {
    using Value = T;

    static void hand_over(const View<const T, Shape<>>& view, Value& value) noexcept {
        value = *view.data;
    }
};

template <class T, class S>
struct Delivery<View<const T, S>> {
    using Value = TensorOf<T, S>;

    static void hand_over(const View<const T, S>& view, Value& value) {
        fit(value, view.all());
        std::copy_n(view.data, value.size(), value.data());
    }
};

}  // namespace weft::detail::pipeline
