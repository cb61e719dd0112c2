#pragma once

// A convolution over images with their channels last, and its two gradients.
//
// As in `multiply`, each finished sum goes exactly once to `epilogue(row, column, sums, count)`,
// and has the same bits in any number of parts. Parts that run at once need a scratch each.

#include <weft/core/index.hpp>
#include <weft/kernels/convolution/form.hpp>
#include <weft/kernels/convolution/images.hpp>
#include <weft/kernels/convolution/weights.hpp>
#include <weft/kernels/cost.hpp>
#include <weft/kernels/part.hpp>
#include <weft/kernels/product/sinks.hpp>
#include <weft/kernels/sliding.hpp>

namespace weft::detail::kernels {

/// The number of `T`s of scratch memory that `convolve` needs. It does not grow with the images.
template <class T, convolution::Weights W, sliding::Direction D>
inline constexpr Index convolution_scratch = convolution::method_for<T, W, D>.block_size();

/// The same for `correlate`.
template <class T, convolution::Weights W>
inline constexpr Index correlation_scratch = convolution::WeightProduct<T>::scratch_size(
    convolution::method_for<T, W, sliding::Direction::forward>);

/// The same for a convolution and for each of its gradients.
template <class T>
constexpr Cycles convolution_cost(const sliding::Windows& windows,
                                  const convolution::Weights& weights) noexcept {
    return product_cost<T>(windows.images * windows.targets_per_image(sliding::Direction::forward),
                           weights.groups * weights.outputs, weights.taps * weights.inputs);
}

/// Forward, convolves `source`. Backward, it applies the transpose of that convolution. A row of
/// the result is a pixel, and a column is a channel. With a null `scratch`, the weights are what
/// `pack_weights` made of each group in turn.
template <convolution::Weights W, sliding::Direction D, class T, class Epilogue>
void convolve(const sliding::Windows& windows, const T* source, const T* weights, T* scratch,
              const Epilogue& epilogue, Part part = {}) noexcept {
    constexpr const auto& method = convolution::method_for<T, W, D>;
    const product::ApplyEpilogue<T, Fixed<method.form.columns>, Epilogue> apply{
        &epilogue, windows.images * windows.targets_per_image(D)};
    convolution::ImageProduct<T>(method, windows, D, source, weights, scratch,
                                 product::Sink<T>(&apply))
        .run(part);
}

/// The gradient for the weights, from the convolution's `inputs` and the gradient for its
/// `outputs`. A row of the result is a tap and an input channel.
template <convolution::Weights W, class T, class Epilogue>
void correlate(const sliding::Windows& windows, const T* inputs, const T* outputs, T* scratch,
               const Epilogue& epilogue, Part part = {}) noexcept {
    constexpr const auto& method = convolution::method_for<T, W, sliding::Direction::forward>;
    const product::ApplyEpilogue<T, Fixed<method.form.columns>, Epilogue> apply{
        &epilogue, method.form.weight_rows()};
    convolution::WeightProduct<T>(method, windows, inputs, outputs, scratch,
                                  product::Sink<T>(&apply))
        .run(part);
}

}  // namespace weft::detail::kernels
