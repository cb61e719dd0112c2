#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/crc32.hpp>

// PNG without compression, which needs no zlib.

namespace weft::detail::files {

inline std::uint32_t adler32(std::string_view bytes) noexcept {
    constexpr std::uint32_t modulus = 65'521;
    std::uint32_t low = 1;
    std::uint32_t high = 0;
    for (const char byte : bytes) {
        low = (low + static_cast<unsigned char>(byte)) % modulus;
        high = (high + low) % modulus;
    }
    return high << 16U | low;
}

/// A zlib stream (RFC 1950) of stored blocks (RFC 1951). `content` is not empty.
inline std::string stored_zlib_stream(std::string_view content) {
    std::string stream = "\x78\x01";
    for (std::string_view rest = content; !rest.empty();) {
        const std::string_view block = rest.substr(0, 0xffff);
        rest.remove_prefix(block.size());
        stream += rest.empty() ? '\1' : '\0';
        append_little_endian(stream, static_cast<std::uint16_t>(block.size()));
        append_little_endian(stream, static_cast<std::uint16_t>(~block.size()));
        stream += block;
    }
    append_big_endian(stream, adler32(content));
    return stream;
}

inline void append_png_chunk(std::string& png, std::string_view type, std::string_view content) {
    append_big_endian(png, static_cast<std::uint32_t>(content.size()));
    png += type;
    png += content;
    append_big_endian(png, Crc32().update(bytes_of(type)).update(bytes_of(content)).value());
}

/// `samples` is [height, width, channels], not empty and under 1 GB. One to four channels are
/// grey, grey with alpha, RGB and RGBA.
template <class = OnDemand>
std::string encode_png(std::string_view samples, std::size_t width, std::size_t channels) {
    constexpr std::array<char, 4> colour_types{0, 4, 2, 6};
    const std::size_t row_bytes = width * channels;

    std::string header;
    append_big_endian(header, static_cast<std::uint32_t>(width));
    append_big_endian(header, static_cast<std::uint32_t>(samples.size() / row_bytes));
    // Bits a sample, then the only compression and filtering that there are, and no interlacing.
    header += {8, colour_types[channels - 1], 0, 0, 0};

    std::string rows;
    for (; !samples.empty(); samples.remove_prefix(row_bytes)) {
        rows += '\0';  // This row is not filtered.
        rows += samples.substr(0, row_bytes);
    }

    std::string png = "\x89PNG\r\n\x1a\n";
    append_png_chunk(png, "IHDR", header);
    append_png_chunk(png, "IDAT", stored_zlib_stream(rows));
    append_png_chunk(png, "IEND", "");
    return png;
}

}  // namespace weft::detail::files
