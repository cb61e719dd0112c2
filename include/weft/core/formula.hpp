#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <string_view>

#include <weft/core/dim.hpp>
#include <weft/core/hash.hpp>
#include <weft/core/index.hpp>

// Arithmetic on sizes. A formula is a polynomial with one canonical spelling, so equal polynomials
// compare equal, and diagnostics show them as plain text.
//
// A factor is a name, or one of two functions: `div(a, n)`, which rounds down, and `min(a, b)`.
// Their arguments have no negative coefficient. So no factor is negative, and none shrinks as a
// name grows.

namespace weft::detail {

// Not constexpr: reaching one while compiling stops the build with its name in the message.
inline void weft_size_formula_is_too_long() noexcept {}
inline void weft_a_size_needs_a_positive_divisor() noexcept {}

/// A coefficient times some factors, which are sorted and point into the text of a `Dim`.
struct Term {
    static constexpr int max_degree = 6;

    Index coefficient = 1;
    int degree = 0;
    std::string_view factors[max_degree]{};

    constexpr void multiply(std::string_view factor) noexcept {
        if (degree == max_degree) return weft_size_formula_is_too_long();
        int at = degree++;
        for (; at > 0 && factor < factors[at - 1]; --at) factors[at] = factors[at - 1];
        factors[at] = factor;
    }

    constexpr bool divide(std::string_view factor) noexcept {
        int at = 0;
        while (at < degree && factors[at] != factor) ++at;
        if (at == degree) return false;
        for (--degree; at < degree; ++at) factors[at] = factors[at + 1];
        return true;
    }

    /// Negative if this term is written before `other`, and zero if they can be merged.
    [[nodiscard]] constexpr int compare(const Term& other) const noexcept {
        if (degree != other.degree) return other.degree - degree;
        for (int i = 0; i < degree; ++i) {
            if (const int order = factors[i].compare(other.factors[i]); order != 0) return order;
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

/// The position of the first `separator` from `begin` on that is outside all parentheses.
constexpr std::size_t find_outer(std::string_view text, char separator,
                                 std::size_t begin) noexcept {
    for (int depth = 0; begin < text.size() && (depth > 0 || text[begin] != separator); ++begin)
        depth += (text[begin] == '(' ? 1 : 0) - (text[begin] == ')' ? 1 : 0);
    return begin;
}

/// A factor that is no name.
struct FunctionCall {
    bool is_division;
    std::string_view first;
    std::string_view second;

    constexpr explicit FunctionCall(std::string_view factor) noexcept
        : is_division(factor.starts_with("div")) {
        const std::string_view arguments = factor.substr(4, factor.size() - 5);
        first = arguments.substr(0, find_outer(arguments, ',', 0));
        second = arguments.substr(first.size() + 2);
    }
};

/// The result points into `text`, which must outlive it.
constexpr Polynomial parse(std::string_view text) noexcept {
    Polynomial sum;
    Term term;
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
        end = find_outer(text, ' ', begin);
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

constexpr Polynomial parse(const Dim& size) noexcept {
    if (!size.is_static()) return parse(size.formula());
    Polynomial number;
    number.add({.coefficient = size.size()});
    return number;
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
            word(term.factors[i]);
        }
    }

    constexpr void call(std::string_view function, const Dim& first, const Dim& second) noexcept {
        append(function);
        put('(');
        argument(first);
        append(", ");
        argument(second);
        put(')');
    }

    [[nodiscard]] constexpr bool empty() const noexcept { return length_ == 0; }
    [[nodiscard]] constexpr Dim result() const noexcept { return size_; }

private:
    constexpr void put(char letter) noexcept {
        if (length_ + 1 == Dim::formula_capacity) return weft_size_formula_is_too_long();
        size_.text[length_++] = letter;
    }

    constexpr void append(std::string_view text) noexcept {
        for (const char letter : text) put(letter);
    }

    constexpr void word(std::string_view text) noexcept {
        if (length_ > 0) put(' ');
        append(text);
    }

    constexpr void argument(const Dim& size) noexcept {
        size.is_static() ? digits(size.size()) : append(size.formula());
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

constexpr Dim spell_call(std::string_view function, const Dim& first, const Dim& second) noexcept {
    FormulaWriter writer;
    writer.call(function, first, second);
    return writer.result();
}

/// What is left of a size where every factor is 0.
constexpr Index constant_term(const Polynomial& sum) noexcept {
    const Term& last = sum.terms[sum.count - 1];
    return last.degree == 0 ? last.coefficient : 0;
}

constexpr Hash value_at_hashes(const Dim& size) noexcept {
    const Polynomial sum = parse(size);
    Hash total = 0;
    for (int t = 0; t < sum.count; ++t) {
        auto product = static_cast<Hash>(sum.terms[t].coefficient);
        for (int k = 0; k < sum.terms[t].degree; ++k)
            product *= hash_of(sum.terms[t].factors[k]) | 1U;
        total += product;
    }
    return total;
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
            if (!term.divide(factor.factors[k])) return std::nullopt;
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
            for (int k = 0; k < right.terms[j].degree; ++k)
                term.multiply(right.terms[j].factors[k]);
            product.add(term);
        }
    }
    return detail::spell(product);
}

/// The difference of two sizes.
constexpr Dim operator-(const Dim& a, const Dim& b) noexcept { return a + Dim(-1) * b; }

/// A size divided by a positive number, and rounded down: `(dim<"time"> + 1) / 2`.
constexpr Dim operator/(const Dim& size, std::ptrdiff_t divisor) noexcept {
    if (divisor < 1) detail::weft_a_size_needs_a_positive_divisor();
    detail::Polynomial whole = detail::parse(size);
    detail::Polynomial rest = whole;
    detail::Index common = divisor;
    for (int i = 0; i < rest.count; ++i) {
        detail::Term& term = rest.terms[i];
        whole.terms[i].coefficient = detail::floor_divide(term.coefficient, divisor);
        term.coefficient -= whole.terms[i].coefficient * divisor;
        if (term.degree > 0) common = std::gcd(common, term.coefficient);
    }
    if (common == divisor) return detail::spell(whole);
    for (int i = 0; i < rest.count; ++i) rest.terms[i].coefficient /= common;
    divisor /= common;

    // Two divisions in a row are one: (a / m + b) / n is (a + m * b) / (m * n).
    for (int i = 0; i < rest.count; ++i) {
        detail::Term& term = rest.terms[i];
        if (term.coefficient != 1 || term.degree != 1 || !term.factors[0].starts_with("div("))
            continue;
        const detail::FunctionCall inner(term.factors[0]);
        const detail::Index first_divisor = detail::constant_term(detail::parse(inner.second));
        term.coefficient = 0;
        const Dim dividend = detail::dim_named(inner.first) + first_divisor * detail::spell(rest);
        return detail::spell(whole) + dividend / (first_divisor * divisor);
    }
    return detail::spell(whole) + detail::spell_call("div", detail::spell(rest), divisor);
}

/// The smaller of two sizes: `slice<0, 0, smaller(dim<"time">, 512)>(a)` keeps up to 512 rows.
constexpr Dim smaller(const Dim& a, const Dim& b) noexcept {
    const Dim difference = a - b;
    detail::Polynomial positive = detail::parse(difference);
    for (int i = 0; i < positive.count; ++i)
        positive.terms[i].coefficient = std::max(positive.terms[i].coefficient, detail::Index{0});
    const Dim only_a = detail::spell(positive);
    const Dim only_b = only_a - difference;
    if (only_a == 0 || only_b == 0) return a - only_a;
    const bool are_in_order = only_a.formula() > only_b.formula();
    return a - only_a +
           detail::spell_call("min", are_in_order ? only_a : only_b,
                              are_in_order ? only_b : only_a);
}

}  // namespace weft
