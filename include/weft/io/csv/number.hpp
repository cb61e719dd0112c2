#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/dim.hpp>
#include <weft/core/element.hpp>
#include <weft/io/csv/plain_number.hpp>
#include <weft/io/csv/spelling.hpp>
#include <weft/io/stored_number.hpp>

// Numbers as people write them. Nothing here depends on the locale.

namespace weft::detail::csv {

/// With `mark` in place of the decimal point. Nearly every cell takes this short way.
template <Number T>
std::optional<T> parse_plain(std::string_view text, char mark) {
    if (mark == '.') return parse_plain<T>(text);
    std::array<char, 32> copy{};
    if (text.size() > copy.size() || text.find('.') != std::string_view::npos) return std::nullopt;
    std::replace_copy(text.begin(), text.end(), copy.begin(), mark, '.');
    return parse_plain<T>({copy.data(), text.size()});
}

/// Digits with perhaps a minus and a mark, to within a rounding error, and several times as fast.
inline bool parse_roughly(std::string_view text, char mark, double& value) noexcept {
    const bool negative = text.starts_with('-');
    if (negative) text.remove_prefix(1);
    if (text.empty() || !is_digit(text[0]) || text.size() > 18) return false;
    std::int64_t digits = 0;
    std::int64_t scale = 0;
    for (const char byte : text) {
        if (is_digit(byte)) {
            digits = 10 * digits + (byte - '0');
            scale *= 10;
        } else if (byte == mark && scale == 0) {
            scale = 1;
        } else {
            return false;
        }
    }
    value = static_cast<double>(negative ? -digits : digits);
    if (scale > 1) value /= static_cast<double>(scale);
    return true;
}

/// A number, exactly: `digits` times ten to the `exponent`.
struct Decimal {
    bool negative = false;
    std::string digits{};  ///< With no zeros at either end, so none at all for 0.
    std::int64_t exponent = 0;

    /// As for numbers in binary files: an integer type or `bool` must hold the value exactly, and a
    /// floating-point type may round it, but not to infinity.
    template <Element T>
    [[nodiscard]] std::optional<T> as() const {
        const std::string spelled = (negative ? "-0" : "0") + digits;
        if constexpr (std::floating_point<T>) {
            const auto value = parse_plain<T>(spelled + 'e' + std::to_string(exponent));
            const bool underflows = !value && std::ssize(digits) + exponent < 0;
            if (underflows) return negative ? -T{0} : T{0};
            return value;
        } else {
            if (exponent < 0 || exponent > 18) return std::nullopt;
            const std::string zeros(static_cast<std::size_t>(exponent), '0');
            const auto value = parse_plain<std::int64_t>(spelled + zeros);
            if (!value || !files::fits<T>(*value)) return std::nullopt;
            return static_cast<T>(*value);
        }
    }
};

constexpr char other_mark(char mark) noexcept { return mark == '.' ? ',' : '.'; }

constexpr bool has_mark(std::string_view text) noexcept {
    return std::any_of(text.begin(), text.end(), [](char c) { return c == '.' || c == ','; });
}

/// Reads a number that has a given decimal mark, if any. The other mark, a space or an apostrophe
/// may group its thousands.
class DecimalParser {
public:
    static std::optional<Decimal> parse(std::string_view text, char mark) {
        DecimalParser parser(text);
        if (!parser.parse_all(mark)) return std::nullopt;
        return std::move(parser.number_);
    }

private:
    explicit DecimalParser(std::string_view text) : rest_(text) {}

    bool parse_all(char mark) {
        number_.negative = take_sign();
        number_.digits = take_digits();
        if (!take_thousands(other_mark(mark))) return false;
        if (take({{&mark, 1}})) {
            const std::string_view fraction = take_digits();
            number_.digits += fraction;
            number_.exponent = -std::ssize(fraction);
        }
        if (number_.digits.empty() || !take_exponent() || !rest_.empty()) return false;
        drop_zeros();
        return true;
    }

    bool take_thousands(char grouping_mark) {
        std::string& digits = number_.digits;
        if (digits.empty() || digits.size() > 3 || digits[0] == '0') return true;
        const std::string_view before = rest_;
        if (!take({{&grouping_mark, 1}, " ", "'", "\u2019", "\u00a0", "\u2009", "\u202f"}))
            return true;
        const std::string_view separator = before.substr(0, before.size() - rest_.size());
        do {
            const std::string_view group = take_digits();
            if (group.size() != 3) return false;
            digits += group;
        } while (take({separator}));
        return true;
    }

    bool take_exponent() {
        if (!take({"e", "E"})) return true;
        const bool negative = take_sign();
        const std::string_view digits = take_digits();
        // Beyond this, every type has long overflowed or underflowed.
        const std::int64_t size = parse_plain<std::int32_t>(digits).value_or(INT32_MAX);
        number_.exponent += negative ? -size : size;
        return !digits.empty();
    }

    void drop_zeros() {
        std::string& digits = number_.digits;
        digits.erase(0, digits.find_first_not_of('0'));
        for (; digits.ends_with('0'); digits.pop_back()) ++number_.exponent;
        if (digits.empty()) number_.exponent = 0;
    }

    /// True for a minus.
    bool take_sign() { return !take({"+"}) && take({"-", "\u2212"}); }

    std::string_view take_digits() {
        std::size_t length = 0;
        while (length < rest_.size() && is_digit(rest_[length])) ++length;
        return std::exchange(rest_, rest_.substr(length)).substr(0, length);
    }

    bool take(std::initializer_list<std::string_view> choices) {
        for (const std::string_view choice : choices) {
            if (!rest_.starts_with(choice)) continue;
            rest_.remove_prefix(choice.size());
            return true;
        }
        return false;
    }

    std::string_view rest_;
    Decimal number_;
};

inline bool is_number(std::string_view text, char mark) {
    return DecimalParser::parse(text, mark).has_value();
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
