#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>

// A component of an item is a value of any type, or a View into data that the source keeps alive.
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

template <Element T>
    requires(!std::same_as<T, bool>)
View<const T, ShapeOf<dynamic>> view_of(const std::vector<T>& vector) noexcept {
    return {Extents<ShapeOf<dynamic>>({std::ssize(vector)}), vector.data()};
}

template <Element T, std::size_t Size>
View<const T, ShapeOf<Dim(Size)>> view_of(const std::array<T, Size>& array) noexcept {
    return {{}, array.data()};
}

/// A component that is an array of numbers, of any rank. Batches of these are Tensors.
template <class Component>
concept Numeric = requires(const Component& component) { pipeline::view_of(component); };

template <Numeric Component>
using ViewOf = decltype(view_of(std::declval<const Component&>()));

/// Gives `tensor` these sizes and any contents. Allocates only if its sizes were others, or if it
/// was moved from.
template <class T, Dim... Sizes>
void set_sizes(Tensor<T, Sizes...>& tensor, const std::array<Index, sizeof...(Sizes)>& sizes) {
    using S = ShapeOf<Sizes...>;
    if (tensor.empty() || (!is_static_shape<S> && view_of(tensor).all() != sizes)) {
        tensor = Tensor<T, Sizes...>(Uninitialized{}, Extents<S>(sizes));
    }
}

/// The memory that a component stands for, as far as its type tells.
template <class Component>
Index bytes_of_component(const Component& component) noexcept {
    if constexpr (Numeric<Component>) {
        return view_of(component).count() * Index{sizeof(typename ViewOf<Component>::Element)};
    } else if constexpr (std::same_as<Component, std::string>) {
        return std::ssize(component);
    } else {
        return sizeof(Component);
    }
}

template <class Component>
    requires(!Numeric<std::vector<Component>>)
Index bytes_of_component(const std::vector<Component>& batch) noexcept {
    Index bytes = 0;
    for (const Component& component : batch) bytes += bytes_of_component(component);
    return bytes;
}

/// How a component reaches the user, who only ever sees values that own their elements.
template <class Component>
struct Delivery {
    using Value = Component;

    /// The buffer of the previous value goes back into the pipeline.
    static void hand_over(Component& component, Value& value) { std::swap(component, value); }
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
        set_sizes(value, view.all());
        std::copy_n(view.data, value.size(), value.data());
    }
};

}  // namespace weft::detail::pipeline
