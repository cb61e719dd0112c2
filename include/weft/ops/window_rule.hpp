#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/core/formula.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/view.hpp>
#include <weft/graph/variable.hpp>
#include <weft/ops/window_options.hpp>

// The shape rule that convolutions and pools share, and the windows that it gives their kernels.

namespace weft::detail {

using kernels::sliding::Direction;

enum class WindowProblem : std::uint8_t {
    fits,
    unknown_option,
    unsound_option,
    input,
    window,
    causal,
    too_small,
    uneven_stride,
    kernel,
    channels,
    filters,
    pool_option,
};

/// The return type is deduced so that the assertions fire where the builder calls this.
template <WindowProblem Found, class... Shapes>
constexpr auto check_windows() noexcept {
    using enum WindowProblem;
    static_assert(detail::holds<(Found != unknown_option)>,
                  "weft: the options are stride, dilation, groups and one kind of padding, each at "
                  "most once; a depthwise convolution takes no groups");
    static_assert(detail::holds<(Found != unsound_option)>,
                  "weft: stride and dilation take one positive number, or one for each axis; "
                  "padding takes one, or two for each axis, and none negative; groups is positive");
    static_assert(detail::holds<(Found != input), shape_text<Shapes>...>,
                  "weft: a 1-D window slides over [batch, time, channels], and a 2-D one over "
                  "[batch, height, width, channels]; there is at least one channel, and the "
                  "channels are not the batch");
    static_assert(detail::holds<(Found != window)>,
                  "weft: a window has at least one cell along each axis");
    static_assert(detail::holds<(Found != causal)>,
                  "weft: causal_padding is for 1-D windows, and not for a transposed convolution");
    static_assert(detail::holds<(Found != too_small), shape_text<Shapes>...>,
                  "weft: the input is too small to give any output with this window and padding");
    static_assert(
        detail::holds<(Found != uneven_stride), shape_text<Shapes>...>,
        "weft: with same_padding, a stride must divide a run-time size, since the padding "
        "depends on the remainder; give the cells with weft::padding");
    static_assert(detail::holds<(Found != kernel), shape_text<Shapes>...>,
                  "weft: a kernel is not empty, and has the window's static sizes, then two "
                  "axes of channels");
    static_assert(
        detail::holds<(Found != channels), shape_text<Shapes>...>,
        "weft: the input's channels must be those that the kernel takes, over all groups");
    static_assert(detail::holds<(Found != filters), shape_text<Shapes>...>,
                  "weft: groups must divide both the channels and the filters, which are static");
    static_assert(detail::holds<(Found != pool_option)>,
                  "weft: a pool takes no dilation or groups, and less padding than its window");
}

/// Where some windows lie on an input, and the shape that they give.
struct WindowRule : WindowOptions {
    Dims result;  ///< After a problem, only a likely shape.
    WindowProblem problem = WindowProblem::fits;

    template <class... Options>
    constexpr WindowRule(const Dims& input, int window_rank, Options... options) noexcept
        : WindowOptions{window_rank}, result(input) {
        (read(options), ...);
        require(are_known, WindowProblem::unknown_option);
        require(are_sound, WindowProblem::unsound_option);
        require(input.rank == rank + 2 && is_width(input.from_back(0)), WindowProblem::input);
    }

    constexpr bool fits() const noexcept { return problem == WindowProblem::fits; }

    /// Only the first problem is kept.
    constexpr void require(bool holds, WindowProblem otherwise) noexcept {
        if (fits() && !holds) problem = otherwise;
    }

    /// Settles the padding and the result's sizes. Backward, the input is the windows' output.
    constexpr void place(const Dims& window, Direction direction) noexcept {
        const bool is_forward = direction == Direction::forward;
        require(padding != WindowSetting::causal || (rank == 1 && is_forward),
                WindowProblem::causal);
        for (int i = 0; i < rank; ++i) {
            axes[i].window = window[i].size();
            require(axes[i].window > 0, WindowProblem::window);
            if (!fits()) return;
            const Dim size = result[i + 1];
            const Dim found = is_forward ? outputs(axes[i], size) : inputs(axes[i], size);
            require(!found.is_static() || found.size() > 0 || (found == 0 && size == 0),
                    WindowProblem::too_small);
            if (fits()) result.at[i + 1] = found;
        }
    }

    /// Whether a sequence's blocks of this length can each be taken alone.
    constexpr bool is_blockwise(const Dim& length, Direction direction) const noexcept {
        const WindowAxis& time = axes[0];
        const bool tiles = direction == Direction::forward ? result[1] * time.stride == length
                                                           : result[1] == length * time.stride;
        return tiles && time.span() <= time.stride && !time.is_padded();
    }

private:
    constexpr Dim outputs(WindowAxis& axis, const Dim& size) noexcept {
        if (padding == WindowSetting::causal) axis.before = axis.span() - 1;
        if (padding == WindowSetting::same) {
            const Dim last_stride = size - (size - 1) / axis.stride * axis.stride;
            require(last_stride.is_static(), WindowProblem::uneven_stride);
            pad_evenly(axis, axis.span() - last_stride.size());
        }
        return (size + (axis.before + axis.after - axis.span())) / axis.stride + 1;
    }

    constexpr Dim inputs(WindowAxis& axis, const Dim& size) const noexcept {
        const Index overlap = axis.span() - axis.stride;
        if (padding == WindowSetting::same) pad_evenly(axis, overlap);
        // Keras never gives less than a whole stride for each output.
        const Index extra =
            padding == WindowSetting::padding ? overlap : std::max(overlap, Index{0});
        return size * axis.stride + (extra - axis.before - axis.after);
    }

    static constexpr void pad_evenly(WindowAxis& axis, Index total) noexcept {
        if (total <= 0) return;
        axis.before = total / 2;
        axis.after = total - axis.before;
    }
};

/// One axis of a rule, as part of an op's type.
template <Index Taps, Index Stride, Index Dilation, Index Before>
struct Slide {
    static constexpr kernels::sliding::Axis between(Index inputs, Index outputs) noexcept {
        return {inputs, outputs, Taps, Stride, Dilation, Before};
    }
};

template <class Down, class Across>
struct Slides {
    static constexpr kernels::sliding::Axis down = Down::between(0, 0);
    static constexpr kernels::sliding::Axis across = Across::between(0, 0);
    static constexpr Index taps = down.window * across.window;

    /// Takes the extents of the windows' input and of their output.
    template <class In, class Out>
    static constexpr kernels::sliding::Windows between(const Extents<In>& in,
                                                       const Extents<Out>& out) noexcept {
        const auto inputs = in.all();
        const auto outputs = out.all();
        constexpr std::size_t width = In::rank - 2;
        return {inputs[0], width == 1 ? Down::between(1, 1) : Down::between(inputs[1], outputs[1]),
                Across::between(inputs[width], outputs[width])};
    }

    template <Direction D>
    static constexpr kernels::sliding::Windows toward(const auto& source,
                                                      const auto& target) noexcept {
        return D == Direction::forward ? between(source, target) : between(target, source);
    }
};

/// A class, since GCC 12 crashes on such arguments within an alias.
template <WindowAxis Down, WindowAxis Across>
struct SlidesOf {
    using Type = Slides<Slide<Down.window, Down.stride, Down.dilation, Down.before>,
                        Slide<Across.window, Across.stride, Across.dilation, Across.before>>;
};

}  // namespace weft::detail
