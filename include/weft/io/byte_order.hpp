#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

// Numbers and text as bytes, whatever the machine's own order and at any alignment.

namespace weft::detail::files {

inline std::span<const unsigned char> bytes_of(std::string_view text) noexcept {
    return {reinterpret_cast<const unsigned char*>(text.data()), text.size()};
}

/// Room to read into.
inline std::span<unsigned char> writable_bytes_of(std::string& text) noexcept {
    return {reinterpret_cast<unsigned char*>(text.data()), text.size()};
}

template <class Stored>
Stored load_in_order(const unsigned char* bytes, std::endian order) noexcept {
    std::array<unsigned char, sizeof(Stored)> native{};
    std::memcpy(native.data(), bytes, native.size());
    if (order != std::endian::native) std::reverse(native.begin(), native.end());
    return std::bit_cast<Stored>(native);
}

template <class Stored>
Stored load_little_endian(const unsigned char* bytes) noexcept {
    return load_in_order<Stored>(bytes, std::endian::little);
}

template <std::endian Order, class Number>
void append_in_order(std::string& bytes, Number value) {
    auto ordered = std::bit_cast<std::array<char, sizeof(Number)>>(value);
    if constexpr (std::endian::native != Order) std::reverse(ordered.begin(), ordered.end());
    bytes.append(ordered.data(), ordered.size());
}

template <class Number>
void append_little_endian(std::string& bytes, Number value) {
    append_in_order<std::endian::little>(bytes, value);
}

template <class Number>
void append_big_endian(std::string& bytes, Number value) {
    append_in_order<std::endian::big>(bytes, value);
}

}  // namespace weft::detail::files
