// Misuse of convolutions and pools. run.py describes the form of a case.

#include <cstdint>

#include <weft/frozen.hpp>

constexpr auto images = weft::placeholder<"images", float, weft::dynamic, 4, 5, 6>();
constexpr auto sound = weft::placeholder<"sound", float, 1, weft::dim<"time">, 2>();

void a_window_must_fit_its_input() {
#if CASE == 1
    // shows: too small
    // shows: "wide"
    // culprit: 4, 5, 6]
    // culprit: [7, 7, 6, 8]
    [[maybe_unused]] const auto features =
        weft::sequential(weft::conv2d<"wide", 8, 7, 7>(weft::relu), weft::max_pool2d<2, 2>(),
                         weft::flatten())(images);
#elif CASE == 0
    [[maybe_unused]] const auto features =
        weft::sequential(weft::conv2d<"wide", 8, 3, 3>(weft::relu), weft::max_pool2d<2, 2>(),
                         weft::flatten())(images);
#endif
}

void a_kernel_must_take_the_channels() {
#if CASE == 2
    // shows: the input's channels
    // culprit: 4, 5, 6]
    // culprit: [2, 2, 3, 8]
    [[maybe_unused]] const auto maps =
        weft::conv2d(images, weft::variable<"k", float, 2, 2, 3, 8>());
#elif CASE == 0
    [[maybe_unused]] const auto maps =
        weft::conv2d(images, weft::variable<"k", float, 2, 2, 3, 8>(), weft::groups<2>);
#endif
}

void a_stride_must_divide_a_run_time_size() {
#if CASE == 3
    // shows: a stride must divide a run-time size
    [[maybe_unused]] const auto pooled = weft::max_pool1d<2>(sound, weft::same_padding);
#elif CASE == 0
    [[maybe_unused]] const auto pooled = weft::max_pool1d<2>(sound);
#endif
}

void only_a_causal_convolution_streams() {
#if CASE == 4
    // shows: needs causal_padding
    // shows: "echo"
    [[maybe_unused]] const auto out =
        weft::conv1d<"echo", 4, 3>(weft::same_padding)(sound, weft::streaming);
#elif CASE == 0
    [[maybe_unused]] const auto out =
        weft::conv1d<"echo", 4, 3>(weft::causal_padding)(sound, weft::streaming);
#endif
}

void images_need_an_axis_of_channels() {
#if CASE == 5
    // shows: [batch, height, width, channels]
    // shows: "first"
    [[maybe_unused]] const auto maps = weft::conv2d<"first", 8, 3, 3>()(weft::sum<3>(images));
#elif CASE == 0
    [[maybe_unused]] const auto maps =
        weft::conv2d<"first", 8, 3, 3>()(weft::sum<3>(images, weft::keep_dims));
#endif
}

void padding_does_not_stream() {
#if CASE == 6
    // shows: pad1d would pad every block
    [[maybe_unused]] const auto out = weft::sequential(weft::pad1d<2, 0>())(sound, weft::streaming);
#elif CASE == 0
    [[maybe_unused]] const auto out = weft::sequential(weft::pad1d<2, 0>())(sound, weft::training);
#endif
}

constexpr auto bytes = weft::placeholder<"bytes", std::int8_t, 1, 4, 4, 2>();

template <weft::Dim Filters>
constexpr auto integer_kernel = weft::variable<"k", std::int8_t, 2, 2, 2, Filters>();

void an_integer_kernel_is_static() {
#if CASE == 7
    // shows: kernel of static sizes
    [[maybe_unused]] const auto sums = weft::integer_conv2d(
        bytes, integer_kernel<weft::dim<"filters">>, weft::scalar<0>, weft::scalar<0>);
#elif CASE == 0
    [[maybe_unused]] const auto sums =
        weft::integer_conv2d(bytes, integer_kernel<3>, weft::scalar<0>, weft::scalar<0>);
#endif
}
