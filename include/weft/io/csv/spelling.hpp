#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include <weft/io/utf8.hpp>

// Different spellings of one text. This knows the Latin, Greek and Cyrillic letters of European
// languages; all other text must match exactly.

namespace weft::detail::csv {

/// The no-break, thin, narrow no-break, zero-width and ideographic spaces, and a byte-order mark.
inline constexpr std::string_view wide_spaces[] = {"\u00a0", "\u2009", "\u202f",
                                                   "\u200b", "\u3000", "\ufeff"};

constexpr bool is_ascii(char byte) noexcept { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_ascii_space(char byte) noexcept {
    return byte == ' ' || byte == '\t' || byte == '\n';
}
constexpr char ascii_lower_case(char byte) noexcept {
    return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

/// The length in bytes of the space that `text` starts with, if any.
constexpr std::size_t leading_space(std::string_view text) noexcept {
    if (text.empty()) return 0;
    if (is_ascii(text.front())) return is_ascii_space(text.front()) ? 1 : 0;
    for (const std::string_view space : wide_spaces) {
        if (text.starts_with(space)) return space.size();
    }
    return 0;
}

constexpr std::size_t trailing_space(std::string_view text) noexcept {
    if (text.empty()) return 0;
    if (is_ascii(text.back())) return is_ascii_space(text.back()) ? 1 : 0;
    for (const std::string_view space : wide_spaces) {
        if (text.ends_with(space)) return space.size();
    }
    return 0;
}

constexpr std::string_view trimmed(std::string_view text) noexcept {
    while (const std::size_t length = leading_space(text)) text.remove_prefix(length);
    while (const std::size_t length = trailing_space(text)) text.remove_suffix(length);
    return text;
}

/// Whether `text` is one of the lower-case ASCII `words`, in any letter case.
constexpr bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
    const auto same = [](char letter, char lower) { return ascii_lower_case(letter) == lower; };
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
        return std::equal(text.begin(), text.end(), word.begin(), word.end(), same);
    });
}

/// Copies `text`, but lets `rewrite(copy, code)` append in place of each character of two bytes.
/// All the letters that the tables below know are such.
std::string rewriting_letters(std::string_view text, auto rewrite) {
    std::string copy;
    while (!text.empty()) {
        const bool is_letter = !is_ascii(text[0]) && files::utf8_length(text) == 2;
        if (is_letter) {
            rewrite(copy, static_cast<char32_t>((text[0] & 0x1f) << 6 | (text[1] & 0x3f)));
        } else {
            copy += text[0];
        }
        text.remove_prefix(is_letter ? 2 : 1);
    }
    return copy;
}

/// `text` with its accents as characters of their own, as macOS stores them.
inline std::string decomposed(std::string_view text) {
    struct Accent {
        char32_t mark;
        std::u32string_view with;
        std::u32string_view without;
    };
    static constexpr Accent accents[] = {
        {0x300, U"ÀÈÌÒÙàèìòù", U"AEIOUaeiou"},
        {0x301, U"ÁĆÉÍĹŃÓŔŚÚÝŹáćéíĺńóŕśúýź", U"ACEILNORSUYZaceilnorsuyz"},
        {0x301, U"ΆΈΉΊΌΎΏάέήίόύώ", U"ΑΕΗΙΟΥΩαεηιουω"},
        {0x302, U"ÂÊÎÔÛŴŶâêîôûŵŷ", U"AEIOUWYaeiouwy"},
        {0x303, U"ÃÑÕãñõ", U"ANOano"},
        {0x304, U"ĀĒĪŌŪāēīōū", U"AEIOUaeiou"},
        {0x306, U"ĂĞăğЙЎйў", U"AGagИУиу"},
        {0x307, U"ĊĖĠİŻċėġż", U"CEGIZcegz"},
        {0x308, U"ÄËÏÖÜŸäëïöüÿЁЇёї", U"AEIOUYaeiouyЕІеі"},
        {0x30a, U"ÅŮåů", U"AUau"},
        {0x30b, U"ŐŰőű", U"OUou"},
        {0x30c, U"ČĎĚĽŇŘŠŤŽčďěľňřšťž", U"CDELNRSTZcdelnrstz"},
        {0x326, U"ȘȚșț", U"STst"},
        {0x327, U"ÇĢĶĻŅŞŢçģķļņşţ", U"CGKLNSTcgklnst"},
        {0x328, U"ĄĘĮŲąęįų", U"AEIUaeiu"},
    };
    return rewriting_letters(text, [](std::string& copy, char32_t code) {
        for (const auto& [mark, with, without] : accents) {
            const std::size_t at = with.find(code);
            if (at == std::u32string_view::npos) continue;
            files::append_utf8(copy, without[at]);
            return files::append_utf8(copy, mark);
        }
        files::append_utf8(copy, code);
    });
}

/// For letters without accents.
inline void append_lower_case(std::string& text, char32_t code) {
    constexpr std::u32string_view upper = U"ÆÐØÞĐŁŒς";  // Upper case has no final sigma.
    constexpr std::u32string_view lower = U"æðøþđłœσ";
    if (code == U'ß') {
        text += "ss";
    } else if (const std::size_t at = upper.find(code); at != std::u32string_view::npos) {
        files::append_utf8(text, lower[at]);
    } else if ((code >= U'Α' && code <= U'Ω') || (code >= U'А' && code <= U'Я')) {
        files::append_utf8(text, code + 0x20);
    } else {
        files::append_utf8(text, code >= U'Ѐ' && code <= U'Џ' ? code + 0x50 : code);
    }
}

/// `text` with ASCII in place of its full-width forms, which East Asian keyboards type.
inline std::string narrowed(std::string_view text) {
    std::string narrow;
    while (!text.empty()) {
        const std::string_view first = text.substr(0, 3);
        const bool is_wide =
            files::utf8_length(first) == 3 && first >= "\uff01" && first <= "\uff5e";
        narrow +=
            is_wide ? static_cast<char>(' ' + ((first[1] & 1) << 6 | (first[2] & 0x3f))) : text[0];
        text.remove_prefix(is_wide ? 3 : 1);
    }
    return narrow;
}

/// Equal for names that differ only in letter case, width, spacing or how accents are stored.
inline std::string folded(std::string_view name) {
    const std::string letters =
        rewriting_letters(decomposed(narrowed(trimmed(name))), append_lower_case);
    std::string key;
    for (std::string_view rest = letters; !rest.empty();) {
        const std::size_t space = leading_space(rest);
        if (space == 0) key += ascii_lower_case(rest[0]);
        if (space > 0 && !key.ends_with(' ')) key += ' ';
        rest.remove_prefix(std::max<std::size_t>(space, 1));
    }
    return key;
}

}  // namespace weft::detail::csv
