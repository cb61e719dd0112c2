#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <weft/core/dim.hpp>
#include <weft/core/index.hpp>

// Arithmetic on sizes. A formula is a polynomial in named sizes with one canonical spelling, so
// two sizes that are always equal compare equal, and diagnostics show them as plain text.

namespace weft::detail {

/// Not constexpr: reaching it while compiling stops the build with this name in the message.
inline void weft_size_formula_is_too_long() noexcept {}

/// A coefficient times some names, which are sorted and point into the text of a `Dim`.
struct Term {
    static constexpr int max_degree = 6;

    Index coefficient = 1;
    int degree = 0;
    std::string_view names[max_degree]{};

    constexpr void multiply(std::string_view name) noexcept {
        if (degree == max_degree) return weft_size_formula_is_too_long();
        int at = degree++;
        for (; at > 0 && name < names[at - 1]; --at) names[at] = names[at - 1];
        names[at] = name;
    }

    constexpr bool divide(std::string_view name) noexcept {
        int at = 0;
        while (at < degree && names[at] != name) ++at;
        if (at == degree) return false;
        for (--degree; at < degree; ++at) names[at] = names[at + 1];
        return true;
    }

    /// Negative if this term is written before `other`, and zero if they can be merged.
    [[nodiscard]] constexpr int compare(const Term& other) const noexcept {
        if (degree != other.degree) return other.degree - degree;
        for (int i = 0; i < degree; ++i) {
            if (const int order = names[i].compare(other.names[i]); order != 0) return order;
        }
        return 0;
    }
};

struct Polynomial {
    static constexpr int max_terms = 12;

    int count = 0;
    Term terms[max_terms]{};

    constexpr void add(const Term& term) noexcept {
        int at = 0;
        while (at < count && terms[at].compare(term) < 0) ++at;
        if (at < count && terms[at].compare(term) == 0) {
            terms[at].coefficient += term.coefficient;
            return;
        }
        if (count == max_terms) return weft_size_formula_is_too_long();
        for (int i = count++; i > at; --i) terms[i] = terms[i - 1];
        terms[at] = term;
    }
};

/// The result points into `size`, which must outlive it.
constexpr Polynomial parse(const Dim& size) noexcept {
    Polynomial sum;
    Term term{.coefficient = size.is_static() ? size.size() : 1};
    const std::string_view text = size.formula();
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
        while (end < text.size() && text[end] != ' ') ++end;
        const std::string_view word = text.substr(begin, end - begin);
        if (word == "+" || word == "-") {
            if (begin > 0) sum.add(term);
            term = Term{.coefficient = word == "+" ? 1 : -1};
        } else if (is_digit(word[0])) {
            Index number = 0;
            for (const char digit : word) number = number * 10 + (digit - '0');
            term.coefficient *= number;
        } else if (word != "*") {
            term.multiply(word);
        }
    }
    sum.add(term);
    return sum;
}

class FormulaWriter {
public:
    constexpr void term(const Term& term) noexcept {
        if (term.coefficient < 0 || length_ > 0) word(term.coefficient < 0 ? "-" : "+");
        const Index magnitude = term.coefficient < 0 ? -term.coefficient : term.coefficient;
        const bool numbered = magnitude != 1 || term.degree == 0;
        if (numbered) {
            word("");
            digits(magnitude);
        }
        for (int i = 0; i < term.degree; ++i) {
            if (numbered || i > 0) word("*");
            word(term.names[i]);
        }
    }

    [[nodiscard]] constexpr bool empty() const noexcept { return length_ == 0; }
    [[nodiscard]] constexpr Dim result() const noexcept { return size_; }

private:
    constexpr void put(char letter) noexcept {
        if (length_ + 1 == Dim::formula_capacity) return weft_size_formula_is_too_long();
        size_.text[length_++] = letter;
    }

    constexpr void word(std::string_view text) noexcept {
        if (length_ > 0) put(' ');
        for (const char letter : text) put(letter);
    }

    constexpr void digits(Index number) noexcept {
        if (number >= 10) digits(number / 10);
        put(static_cast<char>('0' + number % 10));
    }

    Dim size_;
    std::size_t length_ = 0;
};

constexpr Dim spell(const Polynomial& sum) noexcept {
    FormulaWriter writer;
    for (int i = 0; i < sum.count; ++i) {
        const Term& term = sum.terms[i];
        if (term.degree == 0 && writer.empty()) return term.coefficient;
        if (term.coefficient != 0) writer.term(term);
    }
    return writer.result();
}

/// `size / divisor`, if `divisor` is a single term that divides every term of `size`.
constexpr std::optional<Dim> divide_exactly(const Dim& size, const Dim& divisor) noexcept {
    const Polynomial by = parse(divisor);
    const Term& factor = by.terms[0];
    if (by.count != 1 || factor.coefficient == 0) return std::nullopt;
    const Polynomial sum = parse(size);
    Polynomial quotient;
    for (int i = 0; i < sum.count; ++i) {
        Term term = sum.terms[i];
        if (term.coefficient % factor.coefficient != 0) return std::nullopt;
        term.coefficient /= factor.coefficient;
        for (int k = 0; k < factor.degree; ++k) {
            if (!term.divide(factor.names[k])) return std::nullopt;
        }
        quotient.add(term);
    }
    return spell(quotient);
}

}  // namespace weft::detail

namespace weft {

/// Sizes add, subtract and multiply: `reshape<dynamic * dim<"time">, 8>(a)`.
constexpr Dim operator+(const Dim& a, const Dim& b) noexcept {
    if (a.is_static() && b.is_static()) return a.size() + b.size();
    detail::Polynomial sum = detail::parse(a);
    const detail::Polynomial other = detail::parse(b);
    for (int i = 0; i < other.count; ++i) sum.add(other.terms[i]);
    return detail::spell(sum);
}

/// The product of two sizes.
constexpr Dim operator*(const Dim& a, const Dim& b) noexcept {
    if (a.is_static() && b.is_static()) return a.size() * b.size();
    const detail::Polynomial left = detail::parse(a);
    const detail::Polynomial right = detail::parse(b);
    detail::Polynomial product;
    for (int i = 0; i < left.count; ++i) {
        for (int j = 0; j < right.count; ++j) {
            detail::Term term = left.terms[i];
            term.coefficient *= right.terms[j].coefficient;
            for (int k = 0; k < right.terms[j].degree; ++k) term.multiply(right.terms[j].names[k]);
            product.add(term);
        }
    }
    return detail::spell(product);
}

/// The difference of two sizes.
constexpr Dim operator-(const Dim& a, const Dim& b) noexcept { return a + Dim(-1) * b; }

}  // namespace weft
