// A keyword spotter in int8, with the sizes of the small DS-CNN of Zhang et al., "Hello Edge"
// (2017).
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <weft/frozen.hpp>

namespace keywords {

using namespace weft::literals;

inline constexpr int frames = 49;
inline constexpr int bands = 10;
inline constexpr int channels = 64;
inline constexpr int words = 12;

/// Each activation's lowest byte stands for zero, so cutting off there is the ReLU.
inline constexpr auto zero = -128_w;

template <weft::Name Label, int Height, int Width, int Inputs>
constexpr auto convolve(auto bytes, auto... options) {
    const auto kernel =
        weft::variable<Label + "/kernel", std::int8_t, Height, Width, Inputs, channels>();
    const auto scale = weft::variable<Label + "/scale", float, channels>();
    const auto bias = weft::variable<Label + "/bias", float, channels>();
    const auto sums =
        weft::integer_conv2d(bytes, kernel, zero, 0_w, weft::same_padding, options...);
    return weft::quantize<std::int8_t>(weft::cast<float>(sums) * scale + bias, 1_w, zero);
}

template <weft::Name Label>
constexpr auto block(auto bytes) {
    const auto filtered = convolve<Label + "/depthwise", 3, 3, 1>(bytes, weft::groups<channels>);
    return convolve<Label + "/pointwise", 1, 1, channels>(filtered);
}

inline constexpr auto sound = weft::placeholder<"sound", std::int8_t, 1, frames, bands, 1>();
inline constexpr auto maps = block<"4">(
    block<"3">(block<"2">(block<"1">(convolve<"first", 10, 4, 1>(sound, weft::stride<2>)))));
inline constexpr auto summary =
    weft::quantize<std::int8_t>(weft::mean<1, 2>(weft::cast<float>(maps)), 1_w, 0_w);
inline constexpr auto sums = weft::integer_matmul(
    summary, weft::variable<"out/kernel", std::int8_t, channels, words>(), zero);
inline constexpr auto chances = weft::softmax(weft::cast<float>(sums) / 32768_w);

/// Bytes that are the same everywhere.
constexpr std::int8_t noise(std::uint32_t stream, std::uint32_t index) {
    std::uint32_t bits = (index + stream * 100'003U) * 0x9e37'79b9U;
    bits = (bits ^ bits >> 15U) * 0x85eb'ca6bU;
    return static_cast<std::int8_t>(bits >> 24U);
}

inline constexpr auto utterance = [] {
    std::array<std::int8_t, std::size_t{frames} * bands> all{};
    for (std::uint32_t i = 0; i < all.size(); ++i) all[i] = noise(0, i);
    return all;
}();

// prepare.cpp writes these.
extern const std::string_view checkpoint;
extern const std::string_view prepared;
extern const std::array<float, words> expected;

inline bool are_expected(const auto& found) {
    for (std::size_t i = 0; i < words; ++i) {
        if (!(found[i] > expected[i] - 1e-6F && found[i] < expected[i] + 1e-6F)) return false;
    }
    return true;
}

}  // namespace keywords
