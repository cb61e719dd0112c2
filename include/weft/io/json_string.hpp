#pragma once

#include <string>
#include <string_view>

#include <weft/io/utf8.hpp>

namespace weft::detail::files {

/// `text` as a JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
inline std::string json_string(std::string_view text) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string quoted = "\"";
    for (const char letter : repaired_utf8(text)) {
        const auto code = static_cast<unsigned char>(letter);
        if (letter == '"' || letter == '\\') {
            quoted += {'\\', letter};
        } else if (code < 0x20) {
            quoted += {'\\', 'u', '0', '0', hex[code / 16], hex[code % 16]};
        } else {
            quoted += letter;
        }
    }
    quoted += '"';
    return quoted;
}

}  // namespace weft::detail::files
