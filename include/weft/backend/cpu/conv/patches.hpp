#pragma once

// im2col and col2im, which make a convolution a plain GEMM where its channels are not static.

#include <algorithm>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// Calls `visit(cell, pixel)` for each tap of each output of an image. `cell` counts those taps,
/// and `pixel` is the input under one, or -1 on padding.
void for_each_tap(const sliding::Windows& windows, Index image, const auto& visit) noexcept {
    const auto& [images, down, across] = windows;
    const auto input_at = [](const sliding::Axis& axis, Index output, Index tap) {
        const Index input = output * axis.stride + tap * axis.dilation - axis.before;
        return input < axis.inputs ? input : -1;
    };
    Index cell = image * down.outputs * across.outputs * down.window * across.window;
    for (Index y = 0; y < down.outputs; ++y) {
        for (Index x = 0; x < across.outputs; ++x) {
            for (Index i = 0; i < down.window; ++i) {
                const Index row = input_at(down, y, i);
                for (Index j = 0; j < across.window; ++j) {
                    const Index column = input_at(across, x, j);
                    const Index pixel = (image * down.inputs + row) * across.inputs + column;
                    visit(cell++, row < 0 || column < 0 ? -1 : pixel);
                }
            }
        }
    }
}

/// Copies the pixels under each window side by side, with zeros for padding.
template <class T>
void im2col(const sliding::Windows& windows, Index channels, const T* pixels, T* patches,
            Range images) noexcept {
    const auto& [_, down, across] = windows;
    const Index end =
        images.end() * down.outputs * across.outputs * down.window * across.window * channels;
    for (Index image = images.first; image < images.end(); ++image) {
        for_each_tap(windows, image, [=](Index cell, Index pixel) {
            for_each_vector<lanes_of<T>>(channels, [=](Index at, auto count) {
                const auto values = pixel < 0
                                        ? Register<T>{}
                                        : Register<T>::load(pixels + pixel * channels + at, count);
                // A masked store is slow, and the next cell overwrites the excess.
                const Index target = cell * channels + at;
                if (target + lanes_of<T> <= end) return values.store(patches + target, whole<T>);
                values.store(patches + target, count);
            });
        });
    }
}

/// Its transpose: each pixel is the sum of its copies.
template <class T>
void col2im(const sliding::Windows& windows, Index channels, const T* patches, T* pixels,
            Range images) noexcept {
    const Index image_size = windows.down.inputs * windows.across.inputs * channels;
    for (Index image = images.first; image < images.end(); ++image) {
        std::fill_n(pixels + image * image_size, image_size, T{});
        for_each_tap(windows, image, [=](Index cell, Index pixel) {
            if (pixel < 0) return;
            for_each_vector<lanes_of<T>>(channels, [=](Index at, auto count) {
                T* const sum = pixels + pixel * channels + at;
                (Register<T>::load(sum, count) +
                 Register<T>::load(patches + cell * channels + at, count))
                    .store(sum, count);
            });
        });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
