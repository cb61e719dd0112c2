#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/tensor.hpp>
#include <weft/mpi/channel.hpp>

// A rank without data still has to feed its call. It gets a batch like that of a rank that has one:
// without rows wherever the type allows, and otherwise the same, which then counts for nothing.

namespace weft::detail::mpi {

template <class T, Dim... Sizes>
void make_like(const Channel& channel, int donor, Tensor<T, Sizes...>& tensor) {
    using S = ShapeOf<Sizes...>;
    if constexpr (!is_static_shape<S>) {
        typename Extents<S>::Array sizes{};
        for (std::size_t axis = S::dims[0].is_static() ? 0 : 1; axis < sizes.size(); ++axis)
            sizes[axis] = static_cast<Index>(tensor.extent(axis));
        tensor.reuse(Uninitialized{}, Extents<S>(channel.value_from(donor, sizes)));
    }
    channel.broadcast(std::as_writable_bytes(std::span(tensor.data(), tensor.size())), donor);
}

/// A number may be a hyper-parameter, which must be the same on every rank.
template <class Component>
void make_like(const Channel& channel, int donor, Component& component) {
    if constexpr (std::is_arithmetic_v<Component>) {
        component = channel.value_from(donor, component);
    } else if constexpr (requires { Component(component.host()); }) {
        auto tensor = component.host();
        make_like(channel, donor, tensor);
        component = Component(std::move(tensor));
    } else if constexpr (requires { requires Component::RowsAtCompileTime == Eigen::Dynamic; }) {
        component.resize(0, channel.value_from(donor, component.cols()));
    } else if constexpr (requires { component.setZero(); }) {
        component.setZero();
    } else {
        component = Component{};
    }
}

/// Every rank calls it. On the donor, `batch` starts as a copy of its own.
template <class Batch>
void make_stand_in(const Channel& channel, int donor, Batch& batch) {
    if constexpr (requires { std::get<0>(batch); } && !requires { batch.begin(); }) {
        std::apply([&](auto&... each) { (make_like(channel, donor, each), ...); }, batch);
    } else {
        make_like(channel, donor, batch);
    }
}

}  // namespace weft::detail::mpi
