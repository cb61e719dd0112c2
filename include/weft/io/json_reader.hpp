#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

#include <weft/io/utf8.hpp>

namespace weft::detail::files {

/// Whether `text` is digits and nothing else, of a number that `value` can hold.
bool parse_natural(std::string_view text, std::unsigned_integral auto& value,
                   int base = 10) noexcept {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    return error == std::errc{} && end == text.data() + text.size();
}

/// Reads JSON (RFC 8259) for a caller who knows what comes next. Each member returns whether that
/// was there; after a `false`, `position` is where it was not. Nothing throws.
class JsonReader {
public:
    /// How deeply a value that is skipped may nest.
    static constexpr int max_depth = 64;

    explicit JsonReader(std::string_view text) noexcept : rest_(text), size_(text.size()) {}

    [[nodiscard]] std::size_t position() const noexcept { return size_ - rest_.size(); }

    /// Calls `read_value(key)` for each member.
    bool object(auto read_value) {
        return sequence("{", "}", [&] {
            std::string key;
            return string(key) && token(":") && read_value(key);
        });
    }

    /// Calls `read_item()` for each item.
    bool array(auto read_item) { return sequence("[", "]", read_item); }

    /// Appends the string's characters to `text`.
    bool string(std::string& text) {
        if (!token("\"")) return false;
        while (!take("\"")) {
            if (take("\\")) {
                if (!escape(text)) return false;
                continue;
            }
            const std::size_t length = utf8_length(rest_);
            if (length == 0 || static_cast<unsigned char>(rest_.front()) < 0x20) return false;
            text += rest_.substr(0, length);
            rest_.remove_prefix(length);
        }
        return true;
    }

    /// A number without a sign, a fraction or an exponent, below 2^64.
    bool natural(std::uint64_t& value) noexcept {
        skip_space();
        const std::string_view start = rest_;
        return whole_part() && parse_natural(start.substr(0, start.size() - rest_.size()), value);
    }

    bool null() noexcept { return token("null"); }

    /// Any value.
    bool skip(int depth = 0) {
        if (depth == max_depth) return false;
        skip_space();
        std::string ignored;
        if (rest_.starts_with('"')) return string(ignored);
        if (rest_.starts_with('[')) return array([&] { return skip(depth + 1); });
        if (rest_.starts_with('{')) return object([&](const auto&) { return skip(depth + 1); });
        return take("true") || take("false") || take("null") || number();
    }

    bool end() noexcept {
        skip_space();
        return rest_.empty();
    }

private:
    bool take(std::string_view expected) noexcept {
        if (!rest_.starts_with(expected)) return false;
        rest_.remove_prefix(expected.size());
        return true;
    }

    /// Takes the longest run of `letters`. False if it is empty.
    bool take_all(std::string_view letters) noexcept {
        const std::size_t count = rest_.substr(0, rest_.find_first_not_of(letters)).size();
        rest_.remove_prefix(count);
        return count > 0;
    }

    void skip_space() noexcept { take_all(" \t\n\r"); }

    bool token(std::string_view expected) noexcept {
        skip_space();
        return take(expected);
    }

    bool sequence(std::string_view open, std::string_view close, auto read_one) {
        if (!token(open)) return false;
        if (token(close)) return true;
        while (read_one()) {
            if (!token(",")) return token(close);
        }
        return false;
    }

    bool digits() noexcept { return take_all("0123456789"); }
    bool whole_part() noexcept { return take("0") || digits(); }

    bool number() noexcept {
        take("-");
        if (!whole_part() || (take(".") && !digits())) return false;
        if (!take("e") && !take("E")) return true;
        if (!take("+")) take("-");
        return digits();
    }

    /// What follows a backslash.
    bool escape(std::string& text) {
        constexpr std::string_view spelled = "\"\\/bfnrt";
        constexpr std::string_view meant = "\"\\/\b\f\n\r\t";
        for (std::size_t i = 0; i < spelled.size(); ++i) {
            if (take(spelled.substr(i, 1))) {
                text += meant[i];
                return true;
            }
        }
        std::uint32_t code = 0;
        if (!take("u") || !code_unit(code) || is_low_surrogate(code)) return false;
        if (is_high_surrogate(code)) {
            std::uint32_t low = 0;
            if (!take("\\u") || !code_unit(low) || !is_low_surrogate(low)) return false;
            code = 0x10000 + ((code & 0x3ffU) << 10U) + (low & 0x3ffU);
        }
        append_utf8(text, code);
        return true;
    }

    bool code_unit(std::uint32_t& unit) noexcept {
        if (rest_.size() < 4 || !parse_natural(rest_.substr(0, 4), unit, 16)) return false;
        rest_.remove_prefix(4);
        return true;
    }

    static bool is_high_surrogate(std::uint32_t unit) noexcept {
        return (unit & 0xfc00U) == 0xd800;
    }
    static bool is_low_surrogate(std::uint32_t unit) noexcept { return (unit & 0xfc00U) == 0xdc00; }

    std::string_view rest_;
    std::size_t size_;
};

}  // namespace weft::detail::files
