#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <weft/core/dim.hpp>
#include <weft/core/element.hpp>
#include <weft/io/csv/plain_number.hpp>
#include <weft/io/stored_number.hpp>

// Numbers as people write them, rewritten for `std::from_chars`. The locale plays no part.

namespace weft::detail::csv {

/// With `mark` in place of the decimal point. Nearly every cell takes this fast path.
template <Number T>
std::optional<T> parse_plain(std::string_view text, char mark) {
    if (mark == '.') return parse_plain<T>(text);
    std::array<char, 32> copy{};
    if (text.size() > copy.size() || text.find('.') != std::string_view::npos) return std::nullopt;
    std::replace_copy(text.begin(), text.end(), copy.begin(), mark, '.');
    return parse_plain<T>({copy.data(), text.size()});
}

constexpr char other_mark(char mark) noexcept { return mark == '.' ? ',' : '.'; }

constexpr bool has_mark(std::string_view text) noexcept {
    return std::any_of(text.begin(), text.end(), [](char c) { return c == '.' || c == ','; });
}

/// `text` as C++ writes a number, or nothing if it is none. `mark` is its decimal mark. The other
/// mark, a space or an apostrophe may group its thousands.
inline std::optional<std::string> plain_spelling(std::string_view text, char mark) {
    std::string plain;
    const auto skip = [&](std::initializer_list<std::string_view> choices) {
        for (const std::string_view choice : choices) {
            if (!text.starts_with(choice)) continue;
            text.remove_prefix(choice.size());
            return choice;
        }
        return std::string_view();
    };
    const auto copy_sign = [&] {
        if (skip({"+"}).empty() && !skip({"-", "\u2212"}).empty()) plain += '-';
    };
    const auto copy_digits = [&] {
        std::size_t count = 0;
        for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1), ++count) plain += text[0];
        return count;
    };

    copy_sign();
    const bool starts_with_zero = text.starts_with('0');
    std::size_t digits = copy_digits();
    if (digits > 0 && digits <= 3 && !starts_with_zero) {
        const char other = other_mark(mark);
        for (auto gap = skip({{&other, 1}, " ", "'", "\u2019", "\u00a0", "\u2009", "\u202f"});
             !gap.empty(); gap = skip({gap})) {
            if (copy_digits() != 3) return std::nullopt;
        }
    }
    if (!skip({{&mark, 1}}).empty()) {
        plain += '.';
        digits += copy_digits();
    }
    if (!skip({"e", "E"}).empty()) {
        plain += 'e';
        copy_sign();
        if (copy_digits() == 0) return std::nullopt;
    }
    if (digits == 0 || !text.empty()) return std::nullopt;
    return plain;
}

/// The value of a `plain_spelling`. As for numbers in binary files, an integer type or `bool` must
/// hold it exactly, and a floating-point type may round it, but not to infinity.
template <Element T>
std::optional<T> value_of(std::string_view plain) {
    const std::size_t exponent = std::min(plain.find('e'), plain.size());
    if constexpr (std::floating_point<T>) {
        if (const auto value = parse_plain<T>(plain)) return value;
        const auto wide = parse_plain<double>(plain);
        const bool underflows =
            wide ? std::abs(*wide) < 1 : plain.substr(exponent).starts_with("e-");
        if (!underflows) return std::nullopt;
        return plain.starts_with('-') ? -T{0} : T{0};
    } else {
        // Moving the point by hand keeps integers exact beyond the 53 bits of a double.
        std::string digits(plain.substr(0, exponent));
        const std::size_t point = std::min(digits.find('.'), digits.size());
        digits.erase(point, 1);
        const auto shift =
            exponent == plain.size() ? 0 : parse_plain<int>(plain.substr(exponent + 1));
        const auto end = static_cast<std::int64_t>(point) + shift.value_or(INT32_MAX);
        const auto last = static_cast<std::int64_t>(digits.find_last_not_of("-0") + 1);
        if (last == 0) return T{0};
        if (end < last || end > last + 18) return std::nullopt;
        digits.resize(static_cast<std::size_t>(end), '0');
        const auto value = parse_plain<std::int64_t>(digits);
        if (!value || !files::fits<T>(*value)) return std::nullopt;
        return static_cast<T>(*value);
    }
}

inline bool is_number(std::string_view text, char mark) {
    return plain_spelling(text, mark).has_value();
}

/// With either mark.
inline bool is_number(std::string_view text) {
    return is_number(text, '.') || is_number(text, ',');
}

/// The decimal mark without which `text` would be no number. "1,234" shows none.
inline std::optional<char> mark_shown_by(std::string_view text) {
    if (!has_mark(text)) return std::nullopt;
    const bool with_point = is_number(text, '.');
    if (with_point == is_number(text, ',')) return std::nullopt;
    return with_point ? '.' : ',';
}

}  // namespace weft::detail::csv
