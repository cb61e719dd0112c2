#pragma once

#include <algorithm>
#include <clocale>
#include <cstddef>
#include <cstring>
#include <cwctype>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#if defined(__APPLE__)
#include <xlocale.h>
#endif

#include <weft/core/on_demand.hpp>
#include <weft/io/transcoder.hpp>
#include <weft/io/utf8.hpp>
#include <weft/io/windows.hpp>

// Different spellings of one text.

namespace weft::detail::csv {

/// What spreadsheets and web pages leave around a cell: the no-break, thin, narrow no-break,
/// zero-width and ideographic spaces, and a byte-order mark.
inline constexpr std::string_view wide_spaces[] = {"\u00a0", "\u2009", "\u202f",
                                                   "\u200b", "\u3000", "\ufeff"};

constexpr bool is_ascii(char byte) noexcept { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool is_ascii_space(char byte) noexcept {
    return byte == ' ' || byte == '\t' || byte == '\n';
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
    const auto same = [](char letter, char lower) {
        return (letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) == lower;
    };
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
        return std::equal(text.begin(), text.end(), word.begin(), word.end(), same);
    });
}

template <class = OnDemand>
std::wstring upper_case(std::string_view utf8) {
#if defined(_WIN32)
    std::wstring text = std::filesystem::path(std::u8string(utf8.begin(), utf8.end())).native();
    const auto length = static_cast<int>(text.size());
    windows::LCMapStringW(windows::invariant_locale, windows::to_upper_case, text.data(), length,
                          text.data(), length);
#else
    std::string bytes;
    files::Transcoder("UTF-8", "WCHAR_T").convert(utf8, bytes);
    std::wstring text(bytes.size() / sizeof(wchar_t), L' ');
    std::memcpy(text.data(), bytes.data(), bytes.size());

    // A system without this locale folds only ASCII.
    static const ::locale_t locale = [] {
        const ::locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        return unicode != nullptr ? unicode : ::newlocale(LC_CTYPE_MASK, "C", nullptr);
    }();
    for (wchar_t& letter : text)
        letter = static_cast<wchar_t>(::towupper_l(static_cast<std::wint_t>(letter), locale));
#endif
    return text;
}

/// Equal for names that differ only in letter case, width or spacing.
template <class = OnDemand>
std::wstring folded(std::string_view name) {
    std::string spaced;
    for (name = trimmed(name); !name.empty();) {
        const std::size_t space = leading_space(name);
        if (space == 0 || !spaced.ends_with(' ')) spaced += space == 0 ? name[0] : ' ';
        name.remove_prefix(std::max<std::size_t>(space, 1));
    }
    std::wstring key = upper_case(files::repaired_utf8(spaced));
    for (wchar_t& letter : key) {
        // East Asian keyboards type ASCII in a full-width form.
        if (letter >= L'！' && letter <= L'～') letter -= L'！' - L'!';
        if (letter >= L'a' && letter <= L'z') letter -= L'a' - L'A';
    }
    for (std::size_t at = 0; (at = key.find(L'ß', at)) != key.npos;) key.replace(at, 1, L"SS");
    return key;
}

constexpr bool is_combining_mark(wchar_t code) noexcept {
    return (code >= 0x300 && code <= 0x36f) || code == 0x3099 || code == 0x309a;
}

/// Whether two folded texts may be one, with some accents stored as combining marks, as macOS does.
/// Without Unicode's tables, a letter with marks is taken to match any one that is not ASCII.
constexpr bool may_differ_in_form(std::wstring_view a, std::wstring_view b) noexcept {
    const auto take_letter = [](std::wstring_view& text) {
        std::size_t length = 1;
        while (length < text.size() && is_combining_mark(text[length])) ++length;
        return std::exchange(text, text.substr(length)).substr(0, length);
    };
    while (!a.empty() && !b.empty()) {
        std::wstring_view marked = take_letter(a);
        std::wstring_view other = take_letter(b);
        if (marked.size() < other.size()) marked.swap(other);
        const bool may_be_composed =
            marked.size() > other.size() && other[0] >= 0x80 && other[0] != marked[0];
        if (marked != other && !may_be_composed) return false;
    }
    return a.empty() && b.empty();
}

inline constexpr const char* form_advice =
    "its accents may be stored in another Unicode form: save the file in the form NFC";

}  // namespace weft::detail::csv
