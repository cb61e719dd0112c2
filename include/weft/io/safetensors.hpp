#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/byte_order.hpp>

// A safetensors file is the header's length in 8 bytes, a JSON header, and the entries' elements,
// row-major and without gaps. All is little-endian.
//
// The safetensors headers know no graph, file or thread, and build with -fno-exceptions.

namespace weft::detail::safetensors {

using files::bytes_of;

using Bytes = std::span<const unsigned char>;
using Sizes = std::vector<std::uint64_t>;
using Metadata = std::map<std::string, std::string, std::less<>>;

/// An array, a vector, a span or a string of `std::byte`, `char` or `unsigned char`.
template <class Range>
concept ByteRange = requires(const Range& range) {
    std::size(range);
    requires sizeof(*std::data(range)) == 1;
};

/// The header's one key that names no entry.
inline constexpr std::string_view metadata_key = "__metadata__";

inline constexpr std::size_t length_bytes = 8;

/// The limit of the format's own library.
inline constexpr std::uint64_t max_header_bytes = 100'000'000;

inline constexpr std::size_t max_entry_rank = 64;

struct Entry {
    std::string dtype{};
    Sizes shape{};
    Bytes data{};  ///< Not owned, and not aligned.
};

struct Contents {
    Metadata metadata{};
    std::map<std::string, Entry, std::less<>> entries{};
};

struct [[nodiscard]] Status {
    enum class Code : std::uint8_t { ok, damaged, too_new };

    Code code = Code::ok;
    std::string cause{};  ///< Continues a sentence that starts with the file's name.

    [[nodiscard]] bool ok() const noexcept { return code == Code::ok; }
};

/// The bytes of one element, or 0 for a type that weft does not know. The format gains types, and
/// an entry that nobody asks for should not spoil the rest.
constexpr std::size_t element_bytes(std::string_view dtype) noexcept {
    const auto among = [dtype](std::initializer_list<std::string_view> names) {
        for (const std::string_view name : names) {
            if (name == dtype) return true;
        }
        return false;
    };
    if (among({"F64", "I64", "U64"})) return 8;
    if (among({"F32", "I32", "U32"})) return 4;
    if (among({"F16", "BF16", "I16", "U16"})) return 2;
    return among({"I8", "U8", "BOOL"}) ? 1 : 0;
}

inline std::string_view text_of(Bytes bytes) noexcept {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Such as "[784, 128]", which is also JSON.
inline std::string shape_text(const Sizes& shape) {
    std::string text = "[";
    for (const std::uint64_t size : shape) {
        if (text.size() > 1) text += ", ";
        text += std::to_string(size);
    }
    return text + "]";
}

}  // namespace weft::detail::safetensors
