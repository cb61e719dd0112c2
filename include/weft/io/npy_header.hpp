#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/content.hpp>
#include <weft/io/excerpt.hpp>
#include <weft/io/stored_array.hpp>

// A .npy file starts with a magic string, two bytes of version, and the length of a Python
// dictionary such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }. That is padded
// with spaces and ends with a newline. The elements follow.

namespace weft::detail::files {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// Reads the few forms of Python literal that a header's dictionary is made of.
template <class = OnDemand>
class NpyDictionaryParser {
public:
    NpyDictionaryParser(Content& content, std::string_view text) : content_(content), rest_(text) {}

    StoredArray parse() {
        std::optional<StoredType> type;
        std::optional<bool> column_major;
        std::optional<std::vector<Index>> sizes;
        parse_list("{", "}", [&] {
            const std::string_view key = parse_string();
            expect(":");
            if (key == "descr" && !type) {
                type = parse_type();
            } else if (key == "fortran_order" && !column_major) {
                column_major = parse_bool();
            } else if (key == "shape" && !sizes) {
                sizes = parse_sizes();
            } else {
                fail("the key " + excerpt(key) + " is unknown or repeated");
            }
        });
        skip_spaces();
        if (!rest_.empty()) fail_expecting("nothing");
        if (!type || !column_major || !sizes) fail("it needs descr, fortran_order and shape");
        return {*type, std::move(*sizes), *column_major};
    }

private:
    StoredType parse_type() {
        if (accept("[")) content_.refuse_content("holds records: save each field as an array");
        const std::string_view descr = parse_string();
        if (descr.size() == 3) {
            const StoredType type{descr[1], static_cast<std::size_t>(descr[2] - '0'),
                                  descr[0] == '>' ? std::endian::big : std::endian::little};
            // '=' would mean the order of whichever machine wrote the file.
            const bool ordered = descr[0] == '<' || descr[0] == '>' || type.bytes == 1;
            if (ordered && type.visit([](auto) {})) return type;
        }
        content_.refuse_content("has the dtype " + excerpt(descr) +
                                ", but only bool, integers and float16 to float64 can be read, "
                                "with a stated byte order");
    }

    bool parse_bool() {
        if (accept("True")) return true;
        expect("False");
        return false;
    }

    std::vector<Index> parse_sizes() {
        std::vector<Index> sizes;
        parse_list("(", ")", [&] {
            skip_spaces();
            Index& size = sizes.emplace_back();
            const auto [end, error] =
                std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
            if (error != std::errc{} || size < 0) fail_expecting("a size");
            rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
            accept("L");  // Python 2 marked its long integers.
        });
        return sizes;
    }

    std::string_view parse_string() {
        const char quote = accept("\"") ? '"' : '\'';
        if (quote == '\'') expect("'");
        const std::size_t length = rest_.find(quote);
        if (length == std::string_view::npos) fail_expecting("a closing quote");
        return std::exchange(rest_, rest_.substr(length + 1)).substr(0, length);
    }

    /// Items between commas. One may follow the last.
    void parse_list(std::string_view open, std::string_view close, auto parse_item) {
        expect(open);
        while (!accept(close)) {
            parse_item();
            if (!accept(",")) return expect(close);
        }
    }

    void skip_spaces() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    }

    bool accept(std::string_view token) {
        skip_spaces();
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) fail_expecting(std::string(token));
    }

    [[noreturn]] void fail_expecting(const std::string& expected) const {
        fail("expected " + expected + " at " + excerpt(rest_));
    }

    [[noreturn]] void fail(const std::string& cause) const {
        content_.fail<DataLossError>("has a corrupt header: " + cause);
    }

    Content& content_;
    std::string_view rest_;
};

template <class = OnDemand>
StoredArray read_npy_header(Content& content) {
    const auto read_next = [&](std::size_t length) {
        std::string bytes(length, '\0');
        if (content.read(writable_bytes_of(bytes)) < length) {
            content.fail<DataLossError>("is truncated within its header");
        }
        return bytes;
    };

    std::string magic(npy_magic.size(), '\0');
    magic.resize(content.read(writable_bytes_of(magic)));
    if (magic.empty()) content.fail<DataLossError>("is not a .npy file: it is empty");
    if (magic.starts_with("PK")) {
        content.fail<DataLossError>("is not a .npy file but a zip archive: try read_npz");
    }
    if (!npy_magic.starts_with(magic)) {
        content.fail<DataLossError>("is not a .npy file: it starts with " + excerpt(magic));
    }

    const std::string version = read_next(2);
    const unsigned major = bytes_of(version)[0];
    const unsigned minor = bytes_of(version)[1];
    if (major < 1 || major > 3 || minor != 0) {
        content.refuse_content("has the format version " + std::to_string(major) + "." +
                               std::to_string(minor) + ", but only 1.0, 2.0 and 3.0 can be read");
    }

    const std::size_t length_bytes = major == 1 ? 2 : 4;
    const std::string padded = read_next(length_bytes) + std::string(2, '\0');
    const auto length = load_little_endian<std::uint32_t>(bytes_of(padded).data());
    // Only the description of records, which cannot be read anyway, is ever longer.
    if (length > UINT16_MAX) {
        content.refuse_content("declares a header of " + std::to_string(length) +
                               " bytes, above the limit of 65535");
    }

    const std::string dictionary = read_next(length);
    StoredArray array = NpyDictionaryParser<>(content, dictionary).parse();
    array.header_bytes = magic.size() + version.size() + length_bytes + length;
    return array;
}

/// The header, of version 1.0, for a row-major array.
template <class = OnDemand>
std::string npy_header(StoredType type, std::span<const Index> sizes) {
    std::string text = "{'descr': '";
    const char order = type.order == std::endian::big ? '>' : '<';
    text += {type.bytes == 1 ? '|' : order, type.kind};
    text += std::to_string(type.bytes) + "', 'fortran_order': False, 'shape': (";
    for (const Index size : sizes) text += (text.back() == '(' ? "" : ", ") + std::to_string(size);
    text += sizes.size() == 1 ? ",), }" : "), }";

    std::string header(npy_magic);
    header += {1, 0};
    // The elements start at a multiple of 64 bytes, for readers that map the file.
    const std::size_t unpadded = header.size() + sizeof(std::uint16_t) + text.size() + 1;
    text.append((64 - unpadded % 64) % 64, ' ') += '\n';
    append_little_endian(header, static_cast<std::uint16_t>(text.size()));
    return header + text;
}

}  // namespace weft::detail::files
