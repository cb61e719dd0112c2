#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include <Eigen/Core>

#include <weft/core/element.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/safetensors.hpp>

// Between an entry's elements and weft's. None of this allocates or can fail halfway.

namespace weft::detail::safetensors {

template <Element T>
inline constexpr std::string_view dtype_of = [] {
    if constexpr (std::same_as<T, float>) return "F32";
    if constexpr (std::same_as<T, double>) return "F64";
    if constexpr (std::same_as<T, float16>) return "F16";
    if constexpr (std::same_as<T, bfloat16>) return "BF16";
    if constexpr (std::same_as<T, int>) return "I32";
    if constexpr (std::same_as<T, std::int64_t>) return "I64";
    if constexpr (std::same_as<T, std::int8_t>) return "I8";
    if constexpr (std::same_as<T, std::uint8_t>) return "U8";
    if constexpr (std::same_as<T, bool>) return "BOOL";
}();

/// Converts `count` stored elements that lie `stride` elements apart, into adjacent ones.
template <class Stored, class T>
void convert(const unsigned char* from, std::size_t stride, std::size_t count, void* to) noexcept {
    if constexpr (std::same_as<Stored, T> && std::endian::native == std::endian::little) {
        if (stride == 1) {
            std::memcpy(to, from, count * sizeof(T));
            return;
        }
    }
    for (std::size_t i = 0; i < count; ++i) {
        const auto stored = files::load_little_endian<Stored>(from + i * stride * sizeof(Stored));
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an I8 is a number, with its sign.
        static_cast<T*>(to)[i] = static_cast<T>(stored);
    }
}

struct Conversion {
    std::string_view from;
    std::string_view to;
    void (*run)(const unsigned char*, std::size_t, std::size_t, void*) noexcept;

    template <class Stored, class T>
    static constexpr Conversion of(std::string_view stored = dtype_of<T>) noexcept {
        return {stored, dtype_of<T>, convert<Stored, T>};
    }
};

/// Null unless every value of `from` is a value of `to`, and both are reals, integers or truths.
inline const Conversion* find_conversion(std::string_view from, std::string_view to) noexcept {
    using std::int64_t;
    static constexpr Conversion exact[] = {
        Conversion::of<float, float>(),
        Conversion::of<float16, float>("F16"),
        Conversion::of<bfloat16, float>("BF16"),
        Conversion::of<double, double>(),
        Conversion::of<float, double>("F32"),
        Conversion::of<float16, double>("F16"),
        Conversion::of<bfloat16, double>("BF16"),
        Conversion::of<float16, float16>(),
        Conversion::of<bfloat16, bfloat16>(),
        Conversion::of<int, int>(),
        Conversion::of<std::int16_t, int>("I16"),
        Conversion::of<std::uint16_t, int>("U16"),
        Conversion::of<std::int8_t, int>("I8"),
        Conversion::of<std::uint8_t, int>("U8"),
        Conversion::of<int64_t, int64_t>(),
        Conversion::of<std::int32_t, int64_t>("I32"),
        Conversion::of<std::uint32_t, int64_t>("U32"),
        Conversion::of<std::int16_t, int64_t>("I16"),
        Conversion::of<std::uint16_t, int64_t>("U16"),
        Conversion::of<std::int8_t, int64_t>("I8"),
        Conversion::of<std::uint8_t, int64_t>("U8"),
        Conversion::of<std::int8_t, std::int8_t>(),
        Conversion::of<std::uint8_t, std::uint8_t>(),
        Conversion::of<std::uint8_t, bool>(),
    };
    for (const Conversion& conversion : exact) {
        if (conversion.from == from && conversion.to == to) return &conversion;
    }
    return nullptr;
}

/// Writes an entry's elements to `to`, which is aligned and has room for them. Axis `i` of the
/// result is axis `axes[i]` of the entry; `axes` is a permutation, or empty to keep the order.
inline void load(const Entry& entry, const Conversion& conversion, std::span<const int> axes,
                 void* to) noexcept {
    const std::size_t stored_bytes = element_bytes(conversion.from);
    const std::size_t count = entry.data.size() / stored_bytes;
    if (count == 0) return;
    if (axes.empty()) return conversion.run(entry.data.data(), 1, count, to);

    std::array<std::size_t, max_entry_rank> strides{};
    for (std::size_t axis = 0, rest = count; axis < axes.size(); ++axis) {
        rest /= static_cast<std::size_t>(entry.shape[axis]);
        strides[axis] = rest;
    }
    const auto source = [axes](std::size_t axis) { return static_cast<std::size_t>(axes[axis]); };
    const auto extent = [&](std::size_t axis) {
        return static_cast<std::size_t>(entry.shape[source(axis)]);
    };

    const std::size_t last = axes.size() - 1;
    const std::size_t row_bytes = extent(last) * element_bytes(conversion.to);
    for (std::size_t row = 0; row < count / extent(last); ++row) {
        std::size_t first = 0;
        for (std::size_t axis = last, rest = row; axis-- > 0; rest /= extent(axis)) {
            first += rest % extent(axis) * strides[source(axis)];
        }
        conversion.run(entry.data.data() + first * stored_bytes, strides[source(last)],
                       extent(last), static_cast<unsigned char*>(to) + row * row_bytes);
    }
}

/// Writes `elements`, of a type that `dtype_of` names, to `to` as an entry holds them.
inline void store(std::string_view dtype, std::span<const std::byte> elements,
                  std::byte* to) noexcept {
    std::copy(elements.begin(), elements.end(), to);
    if constexpr (std::endian::native == std::endian::big) {
        const std::size_t width = element_bytes(dtype);
        for (std::size_t at = 0; at < elements.size(); at += width) {
            std::reverse(to + at, to + at + width);
        }
    }
}

}  // namespace weft::detail::safetensors
