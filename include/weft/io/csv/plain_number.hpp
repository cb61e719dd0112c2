#pragma once

#include <cerrno>
#include <charconv>
#include <clocale>
#include <concepts>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#if defined(__APPLE__)
#include <xlocale.h>
#endif

#include <weft/core/element.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::csv {

/// What `std::from_chars` would make of all of `text`. libc++ lacks it for reals before version 20.
template <std::floating_point T>
std::optional<T> parse_through_c(std::string_view text);

#if !defined(_WIN32)
template <std::floating_point T>
std::optional<T> parse_through_c(std::string_view text) {
    // C also takes a plus, spaces and hexadecimal.
    if (text.empty() || text[0] == '+' || text.find_first_of("xX \t\n\v\f\r") != text.npos)
        return std::nullopt;
    static const ::locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string terminated(text);
    char* end = nullptr;
    errno = 0;
    T value{};
    if constexpr (std::same_as<T, float>) {
        value = ::strtof_l(terminated.c_str(), &end, plain);
    } else {
        value = ::strtod_l(terminated.c_str(), &end, plain);
    }
    const bool is_lost = errno == ERANGE && (value == 0 || is_infinite(value));
    if (is_lost || end != terminated.data() + terminated.size()) return std::nullopt;
    return value;
}
#endif

/// All of `text` as C++ would write a `T`, if it is that.
template <Number T>
std::optional<T> parse_plain(std::string_view text) {
    const char* const first = text.data();
    const char* const last = first + text.size();
    if constexpr (requires(T value) { std::from_chars(last, last, value); }) {
        T value{};
        const auto [end, error] = std::from_chars(first, last, value);
        if (error != std::errc{} || end != last) return std::nullopt;
        return value;
    } else {
        return parse_through_c<T>(text);
    }
}

}  // namespace weft::detail::csv
