#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <weft/core/index.hpp>
#include <weft/core/shape.hpp>
#include <weft/graph/containers.hpp>

// Parses the equation of an `einsum`. The axes of an ellipsis get digits for letters, counted from
// its end, so that those of different operands line up.

namespace weft::detail {

/// Names of axes, as a template argument.
struct Letters {
    static constexpr int capacity = 80;

    char at[capacity]{};
    int size = 0;

    constexpr Letters() = default;
    constexpr explicit Letters(std::string_view text) noexcept {
        for (const char letter : text) push(letter);
    }

    constexpr void push(char letter) noexcept {
        if (size < capacity) at[size++] = letter;
    }

    [[nodiscard]] constexpr std::string_view view() const noexcept {
        return {at, static_cast<std::size_t>(size)};
    }

    [[nodiscard]] constexpr int find(char letter) const noexcept {
        for (int i = 0; i < size; ++i) {
            if (at[i] == letter) return i;
        }
        return none;
    }

    /// The position of the first letter that has come before, or `none`.
    [[nodiscard]] constexpr int first_repeat() const noexcept {
        for (int i = 0; i < size; ++i) {
            if (find(at[i]) != i) return i;
        }
        return none;
    }

    [[nodiscard]] constexpr Letters kept(auto keeps) const noexcept {
        Letters some;
        for (int i = 0; i < size; ++i) {
            if (keeps(i)) some.push(at[i]);
        }
        return some;
    }
    [[nodiscard]] constexpr Letters among(const Letters& others) const noexcept {
        return kept([&](int i) { return others.find(at[i]) != none; });
    }
    [[nodiscard]] constexpr Letters without(const Letters& others) const noexcept {
        return kept([&](int i) { return others.find(at[i]) == none; });
    }
    [[nodiscard]] constexpr Letters without_position(int position) const noexcept {
        return kept([&](int i) { return i != position; });
    }

    friend constexpr Letters operator+(Letters a, const Letters& b) noexcept {
        for (const char letter : b.view()) a.push(letter);
        return a;
    }
};

template <std::size_t Count>
struct Subscripts {
    Letters operands[Count]{};
    Letters result;
    bool is_well_formed = true;
    bool sizes_agree = true;

    constexpr Subscripts(std::string_view equation, const std::array<Dims, Count>& shapes) {
        std::size_t next = 0;
        int widest = 0;  // Of the ellipses.
        Letters all;
        for (std::size_t i = 0; i != Count; ++i) {
            if (i > 0) is_well_formed = skip(equation, next, ",") && is_well_formed;
            const Letters term = read_term(equation, next);
            const int width = term.find('.') == none ? 0 : shapes[i].rank - (term.size - 1);
            operands[i] = expanded(term, width);
            is_well_formed = is_well_formed && width >= 0 && operands[i].size == shapes[i].rank;
            widest = std::max(widest, width);
            all = all + operands[i];
        }
        result =
            expanded(skip(equation, next, "->") ? read_term(equation, next) : implied(all), widest);
        is_well_formed = is_well_formed && next == equation.size() && result.size <= max_rank &&
                         result.first_repeat() == none && result.without(all).size == 0 &&
                         (widest == 0 || result.find('0') != none);
        if (is_well_formed) compare_sizes(all, shapes);
    }

private:
    static constexpr bool skip(std::string_view text, std::size_t& next, std::string_view word) {
        const bool is_there = text.substr(next).starts_with(word);
        if (is_there) next += word.size();
        return is_there;
    }

    /// An ellipsis becomes one dot. It stops at anything else, such as a second ellipsis.
    static constexpr Letters read_term(std::string_view text, std::size_t& next) {
        Letters term;
        while (next < text.size()) {
            const char letter = text[next];
            if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
                term.push(text[next++]);
            } else if (term.find('.') == none && skip(text, next, "...")) {
                term.push('.');
            } else if (!skip(text, next, " ")) {
                break;
            }
        }
        return term;
    }

    static constexpr Letters expanded(const Letters& term, int width) {
        Letters letters;
        for (const char letter : term.view()) {
            if (letter != '.') letters.push(letter);
            for (int i = width - 1; letter == '.' && i >= 0; --i)
                letters.push(static_cast<char>('0' + i));
        }
        return letters;
    }

    /// Any ellipsis, and then the letters that occur once, in alphabetical order.
    static constexpr Letters implied(const Letters& all) {
        Letters letters(".");
        for (char letter = 'A'; letter <= 'z'; ++letter) {
            if (std::count(all.at, all.at + all.size, letter) == 1) letters.push(letter);
        }
        return letters;
    }

    constexpr void compare_sizes(const Letters& all, const std::array<Dims, Count>& shapes) {
        Dim sizes[Letters::capacity];
        int next = 0;
        for (const Dims& shape : shapes) {
            for (int axis = 0; axis < shape.rank; ++axis, ++next) {
                sizes[next] = shape[axis];
                sizes_agree = sizes_agree && sizes[all.find(all.at[next])] == shape[axis];
            }
        }
    }
};

}  // namespace weft::detail
