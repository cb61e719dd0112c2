#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include <weft/backend/cpu/simd.hpp>
#include <weft/backend/cpu/transpose.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace permutation {

/// One axis of the output, and how far a step along it moves in each array.
struct Axis {
    Index extent = 1;
    Index in_stride = 1;
    Index out_stride = 1;
};

/// Drops axes of one element, and merges neighbours that are neighbours in the input too.
constexpr std::span<Axis> simplify(std::span<Axis> axes) noexcept {
    std::size_t kept = 0;
    for (const Axis axis : axes) {
        if (axis.extent == 1) continue;
        if (kept > 0 && axes[kept - 1].in_stride == axis.extent * axis.in_stride) {
            axes[kept - 1] = {axes[kept - 1].extent * axis.extent, axis.in_stride, axis.out_stride};
        } else {
            axes[kept++] = axis;
        }
    }
    return axes.first(kept);
}

/// Calls `body(in, out)` at every position along `axes`.
template <class T, class Body>
void for_each_position(const T* in, T* out, std::span<const Axis> axes, Body body) noexcept {
    if (axes.empty()) return body(in, out);
    const Axis axis = axes.front();
    for (Index i = 0; i < axis.extent; ++i) {
        for_each_position(in + i * axis.in_stride, out + i * axis.out_stride, axes.subspan(1),
                          body);
    }
}

/// Any permutation is a series of contiguous copies, or else of two-dimensional transposes between
/// the axis that is contiguous in the input and the one that is contiguous in the output.
template <class T>
void copy_along(const T* in, T* out, std::span<Axis> axes) noexcept {
    axes = simplify(axes);
    if (axes.empty()) {
        *out = *in;
        return;
    }
    const Axis last = axes.back();
    axes = axes.first(axes.size() - 1);
    if (last.in_stride == 1) {
        for_each_position(in, out, axes,
                          [last](const T* from, T* to) { std::copy_n(from, last.extent, to); });
        return;
    }
    const auto contiguous =
        std::find_if(axes.begin(), axes.end(), [](Axis axis) { return axis.in_stride == 1; });
    const Axis across = *contiguous;
    contiguous->extent = 1;
    for_each_position(in, out, axes, [last, across](const T* from, T* to) {
        transpose(from, last.in_stride, to, across.out_stride, last.extent, across.extent);
    });
}

}  // namespace permutation

/// Reorders the axes of a row-major array: axis `i` of `out` is axis `Axes[i]` of `in`.
template <int... Axes, class T>
void permute(const T* in, T* out,
             const std::array<Index, sizeof...(Axes)>& input_extents) noexcept {
    constexpr std::size_t rank = sizeof...(Axes);
    std::array<permutation::Axis, rank> input_axes;
    Index size = 1;
    for (std::size_t i = rank; i-- > 0;) {
        input_axes[i] = {.extent = input_extents[i], .in_stride = size};
        size *= input_extents[i];
    }
    if (size == 0) return;

    std::array<permutation::Axis, rank> axes{input_axes[std::size_t{Axes}]...};
    for (permutation::Axis& axis : axes) {
        size /= axis.extent;
        axis.out_stride = size;
    }
    permutation::copy_along(reinterpret_cast<const AsNumber<T>*>(in),
                            reinterpret_cast<AsNumber<T>*>(out), axes);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
