#pragma once

// A convolution over images with their channels last, and its two gradients.
//
// As in `multiply`, each finished sum goes exactly once to `epilogue(row, column, sums, count)`,
// and has the same bits in any number of parts. Parts that run at once need a scratch each, whose
// size does not grow with the images.

#include <algorithm>

#include <weft/backend/cpu/conv/choice.hpp>
#include <weft/backend/cpu/conv/depthwise.hpp>
#include <weft/backend/cpu/conv/form.hpp>
#include <weft/backend/cpu/conv/images.hpp>
#include <weft/backend/cpu/conv/narrow.hpp>
#include <weft/backend/cpu/conv/slices.hpp>
#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/conv/weights.hpp>
#include <weft/backend/cpu/conv/winograd/images.hpp>
#include <weft/backend/cpu/conv/winograd/weights.hpp>
#include <weft/backend/cpu/cost.hpp>
#include <weft/backend/cpu/gemm/sinks.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

/// The cost of a convolution, and of each of its gradients.
template <class T>
constexpr Cycles convolution_cost(const sliding::Windows& windows, const conv::Weights& weights,
                                  conv::Algorithm algorithm) noexcept {
    const Index pixels = windows.images * windows.targets_per_image(sliding::Direction::forward);
    const Cycles direct =
        gemm_cost<T>(pixels, weights.groups * weights.outputs, weights.taps * weights.inputs);
    return algorithm >= conv::Algorithm::winograd ? direct / 3 : direct;
}

/// Forward, convolves a source. Backward, it applies the transpose of that convolution. A row of
/// the result is a pixel, and a column is a channel.
template <class T, conv::Weights W, sliding::Direction D, conv::Choice C>
class Convolution {
    using Algorithm = conv::Algorithm;

    static constexpr conv::Form form = conv::form_of(W, D);
    static constexpr winograd::ImageBlocking<T> blocking{form.depth, form.columns, D, C.most_tiles};
    static constexpr bool is_narrow = C.algorithm == Algorithm::narrow;
    static constexpr bool is_depthwise = C.algorithm == Algorithm::depthwise;
    static constexpr bool has_rim = C.algorithm == Algorithm::winograd_and_rim;
    static constexpr Index direct_scratch = form.weight_rows() * form.template block_columns<T>();

public:
    /// The number of `T`s that `pack` makes of the weights, or 0 if that would save nothing.
    static constexpr Index packed_size = []() -> Index {
        if (C.is_winograd()) return has_rim ? 0 : blocking.packed_size();
        if (is_depthwise) return 0;
        if (is_narrow) {
            const bool transposes = D == sliding::Direction::forward && form.columns > 1;
            return transposes ? form.weight_rows() * form.columns : 0;
        }
        return form.template is_worth_packing<T>(D, conv::least_to_pack)
                   ? form.groups * form.template packed_group_size<T>()
                   : 0;
    }();

    /// In `T`s.
    static constexpr Index scratch_size(bool is_packed) noexcept {
        if (C.is_winograd())
            return std::max(blocking.scratch_size(is_packed), has_rim ? direct_scratch : 0);
        if (is_packed || is_depthwise) return 0;
        return is_narrow ? packed_size : direct_scratch;
    }

    /// Does once what each run would otherwise do to the weights.
    static void pack(const T* weights, T* packed) noexcept {
        if constexpr (C.is_winograd()) {
            winograd::pack_weights(blocking, weights, packed);
        } else if constexpr (is_narrow) {
            conv::NarrowProduct<T, form.depth, form.columns>::pack_weights(W.taps, weights, packed);
        } else {
            for (Index group = 0; group < form.groups; ++group) {
                conv::pack_weights(form, D, weights, group, {0, form.columns},
                                   packed + group * form.template packed_group_size<T>());
            }
        }
    }

    template <class Epilogue>
    static void run(const sliding::Windows& windows, const T* source, const T* weights,
                    bool is_packed, T* scratch, const Epilogue& epilogue, Part part) noexcept {
        const gemm::ApplyEpilogue<T, Fixed<form.columns>, Epilogue> apply{
            &epilogue, windows.images * windows.targets_per_image(D)};
        compute(windows, source, weights, is_packed, scratch, gemm::Sink<T>(&apply), part);
    }

private:
    static void compute(const sliding::Windows& windows, const T* source, const T* weights,
                        bool is_packed, T* scratch, gemm::Sink<T> sink, Part part) noexcept {
        sliding::Plane tiled;
        if constexpr (C.is_winograd()) {
            tiled = has_rim ? winograd::worth_tiling(windows, D) : windows.targets(D);
            winograd::ImageProduct<T>(blocking, winograd::multiplier_for<T, form.columns>, windows,
                                      tiled, source, scratch, sink)
                .run(weights, is_packed, part);
        }
        if constexpr (is_narrow) {
            if (packed_size > 0 && !is_packed) {
                pack(weights, scratch);
                weights = scratch;
            }
            conv::NarrowProduct<T, form.depth, form.columns>::run(windows, D, source, weights, sink,
                                                                  part);
        } else if constexpr (is_depthwise) {
            conv::DepthwiseProduct<T, form.columns, C.run>(windows, D, source, weights, sink)
                .run(part);
        } else if constexpr (C.algorithm != Algorithm::winograd) {
            conv::ImageProduct<T>(conv::method_for<T, W, D>, windows, D, source, weights,
                                  is_packed ? nullptr : scratch, sink)
                .run(part, tiled);
        }
    }
};

/// The gradient for the weights, from the convolution's inputs and the gradient for its outputs. A
/// row of the result is a tap and an input channel.
template <class T, conv::Weights W, conv::Algorithm A>
class Correlation {
    static constexpr bool is_winograd = A == conv::Algorithm::winograd;
    static constexpr bool is_narrow = A == conv::Algorithm::narrow;
    static constexpr auto direction =
        is_narrow ? sliding::Direction::backward : sliding::Direction::forward;
    static constexpr winograd::WeightBlocking<T> blocking{W.inputs, W.outputs};
    static constexpr conv::Form form = conv::form_of(W, sliding::Direction::forward);

public:
    /// In `T`s.
    static constexpr Index scratch_size =
        is_winograd ? blocking.scratch_size()
                    : conv::WeightProduct<T>::scratch_size(conv::form_of(W, direction));

    template <class Epilogue>
    static void run(const sliding::Windows& windows, const T* inputs, const T* outputs, T* scratch,
                    const Epilogue& epilogue, Part part) noexcept {
        const gemm::ApplyEpilogue<T, Fixed<form.columns>, Epilogue> apply{&epilogue,
                                                                          form.weight_rows()};
        compute(windows, inputs, outputs, scratch, gemm::Sink<T>(&apply), part);
    }

    /// Stores the gradient of each of `count` slices of the batch, one after another.
    static void run_slices(const sliding::Windows& windows, Index count, const T* inputs,
                           const T* outputs, T* scratch, T* slices, Part part) noexcept {
        const Index image_in =
            windows.targets_per_image(sliding::Direction::backward) * form.source_channels();
        const Index image_out =
            windows.targets_per_image(sliding::Direction::forward) * form.target_channels();
        conv::for_each_slice(
            windows.images, count, part, [&](Index slice, Range images, Part share) {
                const conv::StoreTile<T> store{
                    slices + slice * form.weight_rows() * form.target_channels(),
                    form.target_channels()};
                compute({images.size, windows.down, windows.across},
                        inputs + images.first * image_in, outputs + images.first * image_out,
                        scratch, gemm::Sink<T>(&store), share);
            });
    }

private:
    static void compute(const sliding::Windows& windows, const T* inputs, const T* outputs,
                        T* scratch, gemm::Sink<T> sink, Part part) noexcept {
        if constexpr (is_winograd) {
            winograd::WeightProduct<T>(blocking, winograd::multiplier_for<T, W.outputs>, windows,
                                       inputs, outputs, scratch, sink)
                .run(part);
        } else if constexpr (is_narrow) {
            const conv::TransposeTaps<T> turn{sink, W.inputs, W.outputs};
            conv::WeightProduct<T>(conv::method_for<T, W, direction>, windows, direction, outputs,
                                   inputs, scratch, gemm::Sink<T>(&turn))
                .run(part);
        } else {
            conv::WeightProduct<T>(conv::method_for<T, W, direction>, windows, direction, inputs,
                                   outputs, scratch, sink)
                .run(part);
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels
