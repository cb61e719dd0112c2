#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/graph/record.hpp>

namespace weft::detail::frozen::scalar {

/// Codes of instructions. Any other is the position in the graph of a node with the same op.
enum Code : int {
    constant = -1,
    load = -2,
    store = -3,
    add = -4,
    multiply = -5,
    unit = -6,    ///< 1 in one lane, and 0 in the others.
    spread = -7,  ///< One lane of its operand, in them all.
};

/// One operation, in SSA form. Without default values, unwritten ones cost a compiler nothing.
struct Instruction {
    int code;
    int a, b, c, d;      ///< Earlier instructions.
    int lanes;           ///< Of a store, how many it takes. Of an op, 0 if they are all equal.
    std::uint64_t bits;  ///< Of a constant, the `address` of a load or a store, or a lane.
};

// With one row, the lanes of a register hold several directions of a Jacobian. So a *symbol* for an
// element is an instruction and one of its lanes, or just the instruction if its lanes are equal.
// Directions that take the same ops then share instructions, as any equal expressions do.

inline constexpr int lane_step = 1 << 16;

constexpr int in_lane(int instruction, int lane) noexcept {
    return instruction + (lane + 1) * lane_step;
}

/// An element in a row of one of the op's results and operands.
constexpr std::uint64_t address(std::size_t view, int position) noexcept {
    return std::uint64_t{view} << 32U | static_cast<std::uint32_t>(position);
}

/// In the bits of a store, above its address: its first lane.
inline constexpr unsigned lane_shift = 56;

/// Instructions that are each made once. The first three are the constants 0, 1 and -1. Members
/// take and give symbols.
template <std::size_t Capacity>
struct Program {
    static constexpr int zero = 0;
    static constexpr int one = 1;
    static constexpr int minus_one = 2;

    Instruction at[Capacity]{};
    int size = 0;
    bool is_full = false;

    constexpr void start() noexcept {
        push({constant, 0, 0, 0, 0, 0, to_bits(0.0)});
        number(to_bits(1.0));
        number(to_bits(-1.0));
    }

    constexpr int push(const Instruction& instruction) noexcept {
        is_full = size == int{Capacity};
        if (is_full) return zero;
        at[size] = instruction;
        links_[size] = {0, 0};
        return size++;
    }

    constexpr int number(std::uint64_t bits) noexcept {
        return bits == 0 ? zero : unique({constant, 0, 0, 0, 0, 0, bits});
    }

    /// Lane `lane` of the register that has a 1 in lane `own`.
    constexpr int unit_lane(int own, int lane) noexcept {
        return in_lane(unique({unit, 0, 0, 0, 0, 1, static_cast<std::uint64_t>(own)}), lane);
    }

    constexpr int sum(int a, int b) noexcept {
        if (a == zero || b == zero) return a + b;
        return a % lane_step < b % lane_step ? apply(add, a, b) : apply(add, b, a);
    }

    /// The same for derivatives, whose terms have no order that a user chose. The product rule
    /// gives pairs of products, and each takes one fused multiply-add if they are added in turn.
    constexpr int sum_in_any_order(int a, int b) noexcept {
        if (!is_pair_of_products(b)) std::swap(a, b);
        if (a == zero || !is_pair_of_products(b) || is_product(a)) return sum(a, b);
        const int sign = is_negation(b) ? minus_one : one;
        const int pair = without_sign(b);
        return sum(sum(a, product(sign, first(pair))), product(sign, second(pair)));
    }

    /// Constant factors merge, and signs move outwards, where an addition absorbs them.
    constexpr int product(int a, int b) noexcept {
        if (a <= one || b <= one) return a * b;
        if (at[b % lane_step].code == constant) std::swap(a, b);
        const Instruction& left = at[a % lane_step];
        const Instruction& right = at[b % lane_step];
        if (left.code == constant) {
            if (is_moderate(a) && is_moderate(b)) return number(to_bits(value_of(a) * value_of(b)));
            if (right.code == multiply && is_moderate(a) && is_moderate(right.a))
                return product(product(a, right.a), second(b));
            return apply(multiply, a, b);
        }
        if (is_negation(a)) return product(minus_one, product(second(a), b));
        if (is_negation(b)) return product(minus_one, product(a, second(b)));
        return a % lane_step < b % lane_step ? apply(multiply, a, b) : apply(multiply, b, a);
    }

    /// `code` is that of a division.
    constexpr int quotient(int code, int a, int b) noexcept {
        if (a == zero && b != zero) return zero;
        if (is_moderate(a) && is_moderate(b)) return number(to_bits(value_of(a) / value_of(b)));
        return apply(code, a, b);
    }

    constexpr int apply(int code, int a, int b, int c = zero, int d = zero) noexcept {
        if ((a | b | c | d) < lane_step) return unique({code, a, b, c, d, 0, 0});
        const int varying = a >= lane_step ? a : b >= lane_step ? b : c >= lane_step ? c : d;
        const int lane = varying / lane_step - 1;
        return in_lane(unique({code, having(lane, a), having(lane, b), having(lane, c),
                               having(lane, d), 1, 0}),
                       lane);
    }

private:
    /// Whether it is a constant so near 1 that merging it with another cannot leave a float's
    /// range.
    [[nodiscard]] constexpr bool is_moderate(int symbol) const noexcept {
        if (symbol >= lane_step || at[symbol].code != constant) return false;
        const auto exponent = static_cast<int>(at[symbol].bits >> 52U & 0x7ffU) - 1023;
        return exponent > -20 && exponent < 20;
    }

    [[nodiscard]] constexpr double value_of(int number) const noexcept {
        return from_bits<double>(at[number].bits);
    }

    /// The operands of a symbol's instruction, in its lane.
    [[nodiscard]] constexpr int first(int symbol) const noexcept {
        return beside(symbol, at[symbol % lane_step].a);
    }
    [[nodiscard]] constexpr int second(int symbol) const noexcept {
        return beside(symbol, at[symbol % lane_step].b);
    }
    [[nodiscard]] constexpr int beside(int symbol, int operand) const noexcept {
        return at[operand].lanes == 0 ? operand : symbol - symbol % lane_step + operand;
    }

    [[nodiscard]] constexpr bool is_negation(int symbol) const noexcept {
        return at[symbol % lane_step].code == multiply && at[symbol % lane_step].a == minus_one;
    }

    [[nodiscard]] constexpr int without_sign(int symbol) const noexcept {
        return is_negation(symbol) ? second(symbol) : symbol;
    }

    [[nodiscard]] constexpr bool is_product(int symbol) const noexcept {
        return at[without_sign(symbol) % lane_step].code == multiply;
    }
    [[nodiscard]] constexpr bool is_pair_of_products(int symbol) const noexcept {
        const Instruction& own = at[without_sign(symbol) % lane_step];
        return own.code == add && is_product(own.a) && is_product(own.b);
    }

    /// An instruction that has a symbol's element in that lane.
    constexpr int having(int lane, int symbol) noexcept {
        const int own = symbol / lane_step - 1;
        if (own < 0 || own == lane) return symbol % lane_step;
        return unique({spread, symbol % lane_step, 0, 0, 0, 0, static_cast<std::uint64_t>(own)});
    }

    /// An equal instruction would be among the users of its latest argument, which are few.
    constexpr int unique(const Instruction& wanted) noexcept {
        const int of_two = wanted.a > wanted.b ? wanted.a : wanted.b;
        const int of_others = wanted.c > wanted.d ? wanted.c : wanted.d;
        int& latest_user = links_[of_two > of_others ? of_two : of_others].latest_user;
        for (int i = latest_user; i != 0; i = links_[i].earlier) {
            if (at[i].a == wanted.a && at[i].b == wanted.b && at[i].code == wanted.code &&
                at[i].c == wanted.c && at[i].d == wanted.d && at[i].bits == wanted.bits)
                return i;
        }
        if (push(wanted) == zero) return zero;
        links_[size - 1].earlier = latest_user;
        return latest_user = size - 1;
    }

    struct Links {
        int latest_user;
        int earlier;
    };

    Links links_[Capacity]{};
};

}  // namespace weft::detail::frozen::scalar
