#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>

#include <weft/core/index.hpp>
#include <weft/core/misuse.hpp>
#include <weft/core/name.hpp>

namespace weft {

/// The size of one axis: a number, or a formula over sizes that are known at run time, such as
/// "batch" or "batch * div(time, 2)". Make one from an integer, `weft::dynamic` or `weft::dim<>`.
struct Dim {
    static constexpr std::size_t formula_capacity = 96;

    // Public because a template argument's members must be; use the functions below.
    std::ptrdiff_t number = 0;
    char text[formula_capacity]{};

    constexpr Dim() = default;

    template <class Integer>
        requires std::integral<Integer> ||
                 (std::is_enum_v<Integer> && std::convertible_to<Integer, std::ptrdiff_t>)
    constexpr Dim(Integer size) noexcept : number(static_cast<std::ptrdiff_t>(size)) {}

    template <std::size_t N>
    constexpr explicit Dim(const Name<N>& formula) noexcept {
        for (std::size_t i = 0; i + 1 < N; ++i) text[i] = formula.text[i];
    }

    /// Whether the size is known while compiling.
    [[nodiscard]] constexpr bool is_static() const noexcept { return text[0] == '\0'; }

    /// The size, if it is static.
    [[nodiscard]] constexpr std::ptrdiff_t size() const noexcept { return number; }

    /// Empty if the size is static.
    [[nodiscard]] constexpr std::string_view formula() const noexcept {
        std::size_t length = 0;
        while (text[length] != '\0') ++length;
        return {text, length};
    }

    friend constexpr bool operator==(const Dim& a, const Dim& b) noexcept {
        std::size_t i = 0;
        while (a.text[i] == b.text[i] && a.text[i] != '\0') ++i;
        return a.number == b.number && a.text[i] == b.text[i];
    }
};

namespace detail {

constexpr bool is_digit(char letter) noexcept { return letter >= '0' && letter <= '9'; }

/// Formulas are words between spaces, so a name must not look like a number, an operator or a call.
constexpr bool is_dim_name(std::string_view name) noexcept {
    if (name.empty() || name.size() > 31) return false;
    for (const char letter : name) {
        if (letter == ' ' || letter == ',' || letter == '(' || letter == ')') return false;
    }
    return !is_digit(name[0]) && name[0] != '-' && name[0] != '+' && name[0] != '*';
}

constexpr Dim dim_named(std::string_view formula) noexcept {
    Dim result;
    for (std::size_t i = 0; i < formula.size(); ++i) result.text[i] = formula[i];
    return result;
}

template <Name Label>
constexpr Dim checked_dim() noexcept {
    static_assert(
        detail::holds<is_dim_name(Label.view())>,
        "weft: a dim's name is 1 to 31 characters, starts with a letter and has no space, comma or "
        "parenthesis");
    return dim_named(is_dim_name(Label.view()) ? Label.view() : "batch");
}

}  // namespace detail

/// A size known at run time, the same wherever its name appears in a call. If a variable has it,
/// `SessionOptions::sizes` gives it. Otherwise a feed does.
template <Name Label>
inline constexpr Dim dim = detail::checked_dim<Label>();

/// The default run-time size: the batch.
inline constexpr Dim dynamic = dim<"batch">;

}  // namespace weft
