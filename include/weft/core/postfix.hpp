#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <weft/core/formula.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/shape.hpp>

// A size's formula as a program for a stack machine, which gives a number or another formula.

namespace weft::detail {

struct Token {
    enum class Kind : std::uint8_t { number, name, add, multiply, divide, minimum };

    Kind kind = Kind::number;
    Index number = 0;  ///< For a name, whatever the caller needs to look it up.
};

class Postfix {
public:
    /// `look_up(name)` gives the number for a name's token.
    constexpr Postfix(const Dim& size, const auto& look_up) noexcept {
        add_sum(parse(size), look_up);
    }

    [[nodiscard]] constexpr std::span<const Token> tokens() const noexcept {
        return {tokens_, count_};
    }

private:
    using Kind = Token::Kind;

    constexpr void push(Kind kind, Index value = 0) noexcept { tokens_[count_++] = {kind, value}; }

    constexpr void add_sum(const Polynomial& sum, const auto& look_up) noexcept {
        for (int t = 0; t < sum.count; ++t) {
            const Term& term = sum.terms[t];
            const bool is_numbered = term.coefficient != 1 || term.degree == 0;
            if (is_numbered) push(Kind::number, term.coefficient);
            for (int k = 0; k < term.degree; ++k) {
                add_factor(term.factors[k], look_up);
                if (is_numbered || k > 0) push(Kind::multiply);
            }
            if (t > 0) push(Kind::add);
        }
    }

    constexpr void add_factor(std::string_view factor, const auto& look_up) noexcept {
        if (is_dim_name(factor)) return push(Kind::name, look_up(factor));
        const FunctionCall call(factor);
        add_sum(parse(call.first), look_up);
        add_sum(parse(call.second), look_up);
        push(call.is_division ? Kind::divide : Kind::minimum);
    }

    /// No formula has more tokens than characters.
    Token tokens_[Dim::formula_capacity];
    std::size_t count_ = 0;
};

/// The arithmetic of a call's sizes.
struct OnNumbers {
    using Value = Index;

    static Index multiply(Index a, Index b) { return checked_product(a, b); }
    static Index divide(Index a, Index b) noexcept { return a / b; }
    static Index minimum(Index a, Index b) noexcept { return std::min(a, b); }
};

struct OnFormulas {
    using Value = Dim;

    static constexpr Dim multiply(const Dim& a, const Dim& b) noexcept { return a * b; }
    static constexpr Dim divide(const Dim& a, const Dim& b) noexcept { return a / b.size(); }
    static constexpr Dim minimum(const Dim& a, const Dim& b) noexcept { return smaller(a, b); }
};

/// `value_of(number)` gives the value of a name's token.
template <class Arithmetic>
constexpr auto evaluate(std::span<const Token> tokens, const auto& value_of) {
    // Each value that waits takes at least four characters of the formula, such as "a + ".
    typename Arithmetic::Value stack[Dim::formula_capacity / 4 + 1];
    auto* top = stack;
    for (const auto& [kind, given] : tokens) {
        using Kind = Token::Kind;
        if (kind == Kind::number || kind == Kind::name) {
            *top++ = kind == Kind::name ? value_of(given) : given;
            continue;
        }
        const auto& b = *--top;
        auto& a = top[-1];
        if (kind == Kind::add) a = a + b;
        if (kind == Kind::multiply) a = Arithmetic::multiply(a, b);
        if (kind == Kind::divide) a = Arithmetic::divide(a, b);
        if (kind == Kind::minimum) a = Arithmetic::minimum(a, b);
    }
    return stack[0];
}

/// A size with each name replaced by the size `replacement(name)`.
constexpr Dim substitute(const Dim& size, const auto& replacement) noexcept {
    if (size.is_static()) return size;
    std::string_view names[Dim::formula_capacity / 4 + 1];
    Index count = 0;
    const Postfix program(size, [&](std::string_view name) {
        names[count] = name;
        return count++;
    });
    return evaluate<OnFormulas>(program.tokens(),
                                [&](Index at) -> Dim { return replacement(names[at]); });
}

/// Whether `holds(name)` for every name in a size.
constexpr bool all_names(const Dim& size, const auto& holds) noexcept {
    bool all = true;
    static_cast<void>(Postfix(size, [&](std::string_view name) {
        all = all && holds(name);
        return Index{0};
    }));
    return all;
}

constexpr bool all_names(const Dims& dims, const auto& holds) noexcept {
    for (int axis = 0; axis < dims.rank; ++axis) {
        if (!dims[axis].is_static() && !all_names(dims[axis], holds)) return false;
    }
    return true;
}

}  // namespace weft::detail
