#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// JSON and protocol buffers hold only well-formed UTF-8, and their readers refuse anything else.

namespace weft::detail::files {

/// The length in bytes of the character that `text` starts with, or 0 if that is ill-formed.
constexpr std::size_t utf8_length(std::string_view text) noexcept {
    const auto has = [text](std::size_t at, int low = 0x80, int high = 0xbf) {
        if (at >= text.size()) return false;
        const int byte = static_cast<unsigned char>(text[at]);
        return byte >= low && byte <= high;
    };
    if (has(0, 0x00, 0x7f)) return 1;
    if (has(0, 0xc2, 0xdf)) return has(1) ? 2 : 0;
    // The second byte's range rules out overlong forms, surrogates and values beyond U+10FFFF.
    if (has(0, 0xe0, 0xef)) {
        const bool second =
            has(1, text[0] == '\xe0' ? 0xa0 : 0x80, text[0] == '\xed' ? 0x9f : 0xbf);
        return second && has(2) ? 3 : 0;
    }
    if (has(0, 0xf0, 0xf4)) {
        const bool second =
            has(1, text[0] == '\xf0' ? 0x90 : 0x80, text[0] == '\xf4' ? 0x8f : 0xbf);
        return second && has(2) && has(3) ? 4 : 0;
    }
    return 0;
}

constexpr bool is_utf8(std::string_view text) noexcept {
    while (const std::size_t length = utf8_length(text)) text.remove_prefix(length);
    return text.empty();
}

/// `text`, with U+FFFD in place of each byte that belongs to no character.
inline std::string repaired_utf8(std::string_view text) {
    std::string repaired;
    repaired.reserve(text.size());
    while (!text.empty()) {
        const std::size_t length = utf8_length(text);
        repaired += length == 0 ? "\xef\xbf\xbd" : text.substr(0, length);
        text.remove_prefix(length == 0 ? 1 : length);
    }
    return repaired;
}

/// `code` is at most U+10FFFF, and no surrogate.
inline void append_utf8(std::string& text, char32_t code) {
    if (code < 0x80) return text.push_back(static_cast<char>(code));
    unsigned following = 1;
    if (code >= 0x800) ++following;
    if (code >= 0x10000) ++following;
    text += static_cast<char>((0xff80U >> following) | (code >> (6 * following)));
    while (following-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * following)) & 0x3fU));
}

}  // namespace weft::detail::files
