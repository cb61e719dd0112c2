#pragma once

// A depthwise convolution or its transpose. It has just one multiply-add for each weight and input
// that it meets, so loads are its limit. A run of pixels therefore shares each input that it loads.

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/conv/sliding.hpp>
#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::conv {

/// Some neighbours in a row of the result, and their undilated windows.
struct Run {
    Index pixels = 0;
    Index window = 0;
    Index stride = 1;
};

/// Backward, the stride must be 1 both ways. An input is an element of the source less `Zero`.
template <class T, Index Channels, Run R, class Source = T, int Zero = 0>
class DepthwiseProduct {
public:
    DepthwiseProduct(const sliding::Windows& windows, sliding::Direction direction,
                     const Source* source, const T* weights, gemm::Sink<T> sink) noexcept
        : images_(windows.images),
          down_(as_forward(windows.down, direction)),
          across_(as_forward(windows.across, direction)),
          source_(source),
          weights_(weights),
          tap_step_(Channels),
          sink_(sink) {
        if (direction == sliding::Direction::backward) {
            weights_ += (windows.taps() - 1) * Channels;
            tap_step_ = -Channels;
        }
    }

    [[gnu::noinline]] void run(Part part) const noexcept {
        const Index runs = round_up(across_.outputs, R.pixels) / R.pixels;
        const Range own = part.of(images_ * down_.outputs * runs);
        for (Index next = own.first; next < own.end();) {
            const Index row = next / runs;
            const Index end = std::min(own.end(), (row + 1) * runs);
            sweep(row, (next - row * runs) * R.pixels, end - next);
            next = end;
        }
    }

private:
    static constexpr auto pixels = static_cast<std::size_t>(R.pixels);
    static constexpr auto window = static_cast<std::size_t>(R.window);
    static constexpr Index inputs = (R.pixels - 1) * R.stride + R.window;
    static constexpr Index strip =
        std::min<Index>(round_up(Channels, lanes_of<T>), 1024 / sizeof(T));

    /// What one run reads.
    struct Reach {
        Index source;  ///< Of its first input, in its first row of taps. It may lie on padding.
        Index tap;
        Index rows;     ///< The rows of taps that lie on the source.
        Range columns;  ///< Those of its inputs that do.
    };

    /// Takes `count` runs of one row of the result, from column `left` on.
    void sweep(Index row, Index left, Index count) const noexcept {
        const Index top = row % down_.outputs * down_.stride - down_.before;
        const auto taps_above = [&](Index edge) {
            const Index room = std::max(edge - top, Index{0});
            return std::min(round_up(room, down_.dilation) / down_.dilation, down_.window);
        };
        const Index skipped = taps_above(0);
        const Index rows = taps_above(down_.inputs) - skipped;
        const Index line = row / down_.outputs * down_.inputs + top + skipped * down_.dilation;

        alignas(alignment) T sums[R.pixels * strip];
        for (; count > 0; --count, left += R.pixels) {
            const Index column = left * R.stride - across_.before;
            const Index first = std::clamp(-column, Index{0}, inputs);
            const Index end = std::clamp(across_.inputs - column, first, inputs);
            const Reach reach{
                line * across_.inputs + column, skipped * R.window, rows, {first, end - first}};
            for (Index channel = 0; channel < Channels; channel += strip) {
                const Range some = Range{0, Channels}.part(channel, strip);
                sum_run(reach, some, sums);
                sink_({sums, strip, row * across_.outputs + left, channel,
                       std::min(R.pixels, across_.outputs - left), some.size});
            }
        }
    }

    [[gnu::noinline]] void sum_run(const Reach& reach, Range some, T* out) const noexcept {
        const Index tap_step = tap_step_;
        const Index row_step = down_.dilation * across_.inputs * Channels;
        const Index corner = reach.source * Channels;
        const Index first_tap = reach.tap * tap_step;
        const Index rows = reach.rows;
        const Range columns = reach.columns;
        const unsigned present = ((1U << columns.size) - 1) << columns.first;
        const Source* const source = source_;
        const T* const weights = weights_;

        const auto sum_channels = [&](Index channel, auto count) WEFT_INLINE {
            Register<T> sums[pixels];
            Index tap = first_tap + channel;
            for (Index i = 0; i < rows; ++i) {
                Register<T> factors[window];
#pragma GCC unroll 8
                for (std::size_t k = 0; k < window; ++k, tap += tap_step)
                    factors[k] = gemm::held<T>(Register<T>::load(weights + tap, count));
                const Index first = corner + i * row_step + channel;
#pragma GCC unroll 32
                for (Index j = 0; j < inputs; ++j) {
                    if ((present >> j & 1U) == 0) [[unlikely]]
                        continue;
                    Register<T> input = gemm::load_as<T>(source + (first + j * Channels), count);
                    if constexpr (Zero != 0) input = input - Register<T>(Zero);
                    spread(sums, factors, j, gemm::held<T>(input));
                }
            }
#pragma GCC unroll 8
            for (Index p = 0; p < R.pixels; ++p)
                sums[p].store(out + (channel - some.first) + p * strip, whole<T>);
        };
        for_each_vector<lanes_of<T>>(Fixed<Channels>{}, some, sum_channels);
    }

    /// Adds input `j` to each pixel whose window covers it.
    [[gnu::always_inline]] static void spread(Register<T> (&sums)[pixels],
                                              const Register<T> (&factors)[window], Index j,
                                              Register<T> value) noexcept {
#pragma GCC unroll 8
        for (Index p = 0; p < R.pixels; ++p) {
            const Index k = j - p * R.stride;
            if (k >= 0 && k < R.window) sums[p] = multiply_add(value, factors[k], sums[p]);
        }
    }

    Index images_;
    sliding::Axis down_;
    sliding::Axis across_;
    const Source* source_;
    const T* weights_;
    Index tap_step_;
    gemm::Sink<T> sink_;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::conv
