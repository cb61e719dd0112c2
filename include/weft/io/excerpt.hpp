#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <weft/io/utf8.hpp>

// A file's text in an error message: short, on one line, and harmless to a terminal.

namespace weft::detail::files {

/// `text` in quotes, cut short, with control characters and bytes that are not UTF-8 as `\xNN`.
inline std::string excerpt(std::string_view text) {
    constexpr std::size_t most = 60;
    constexpr std::string_view hex = "0123456789abcdef";
    std::string shown;
    while (!text.empty() && shown.size() < most) {
        const std::size_t length = utf8_length(text);
        const auto byte = static_cast<unsigned char>(text[0]);
        const bool is_c1_control =
            length == 2 && byte == 0xc2 && static_cast<unsigned char>(text[1]) < 0xa0;
        if (length == 0 || byte < 0x20 || byte == 0x7f || is_c1_control) {
            shown += {'\\', 'x', hex[byte / 16U], hex[byte % 16U]};
            text.remove_prefix(1);
        } else {
            shown += text.substr(0, length);
            text.remove_prefix(length);
        }
    }
    return '"' + shown + (text.empty() ? "\"" : "...\"");
}

/// The first few of `texts`, such as `"a", "b" and 3 more`.
inline std::string excerpts(std::span<const std::string> texts) {
    if (texts.empty()) return "nothing";
    const auto first = texts.first(std::min<std::size_t>(texts.size(), 16));
    std::string shown;
    for (const std::string& text : first) shown += (shown.empty() ? "" : ", ") + excerpt(text);
    if (first.size() == texts.size()) return shown;
    return shown + " and " + std::to_string(texts.size() - first.size()) + " more";
}

}  // namespace weft::detail::files
