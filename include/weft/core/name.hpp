#pragma once

#include <cstddef>
#include <string_view>

namespace weft {

/// A string literal as a template argument: the `"x"` of `placeholder<"x", float>()`.
template <std::size_t N>
struct Name {
    char text[N]{};

    constexpr Name() = default;
    constexpr Name(const char (&literal)[N]) noexcept {
        for (std::size_t i = 0; i < N; ++i) text[i] = literal[i];
    }

    /// The text, without its final NUL.
    [[nodiscard]] constexpr std::string_view view() const noexcept { return {text, N - 1}; }

    template <std::size_t M>
    [[nodiscard]] constexpr Name<N + M - 1> operator+(const Name<M>& suffix) const noexcept {
        Name<N + M - 1> joined;
        for (std::size_t i = 0; i + 1 < N; ++i) joined.text[i] = text[i];
        for (std::size_t i = 0; i < M; ++i) joined.text[N - 1 + i] = suffix.text[i];
        return joined;
    }

    template <std::size_t M>
    [[nodiscard]] constexpr Name<N + M - 1> operator+(const char (&suffix)[M]) const noexcept {
        return *this + Name<M>(suffix);
    }
};

namespace detail {

/// `Size` is the length of `text`.
template <std::size_t Size>
constexpr Name<Size + 1> name_from(std::string_view text) noexcept {
    Name<Size + 1> name;
    for (std::size_t i = 0; i != Size; ++i) name.text[i] = text[i];
    return name;
}

/// `Number` in decimal.
template <std::size_t Number>
constexpr auto numeral() noexcept {
    Name<2> last;
    last.text[0] = static_cast<char>('0' + Number % 10);
    if constexpr (Number < 10) {
        return last;
    } else {
        return numeral<Number / 10>() + last;
    }
}

}  // namespace detail
}  // namespace weft
