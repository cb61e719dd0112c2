#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/graph/containers.hpp>
#include <weft/graph/record.hpp>

namespace weft::detail::frozen::scalar {

/// Codes of instructions. Any other is the position in the graph of a node with the same op.
enum Code : int { constant = -1, load = -2, store = -3, add = -4, multiply = -5 };

/// One scalar operation, in SSA form. Without default values, unwritten ones cost a compiler
/// nothing.
struct Instruction {
    int code;
    int a, b, c, d;      ///< Earlier instructions.
    std::uint64_t bits;  ///< Of a constant, or the `address` of a load or a store.
};

/// An element in a row of one of the op's results and operands.
constexpr std::uint64_t address(std::size_t view, int position) noexcept {
    return std::uint64_t{view} << 32U | static_cast<std::uint32_t>(position);
}

/// Instructions that are each made once. The first two are the constants 0 and 1.
template <std::size_t Capacity>
struct Program {
    static constexpr int zero = 0;
    static constexpr int one = 1;

    Instruction at[Capacity]{};
    int size = 0;
    bool is_full = false;

    constexpr void start() noexcept {
        push({constant, 0, 0, 0, 0, to_bits(0.0)});
        number(to_bits(1.0));
    }

    constexpr int push(const Instruction& instruction) noexcept {
        is_full = size == int{Capacity};
        if (is_full) return zero;
        at[size] = instruction;
        links_[size] = {0, 0};
        return size++;
    }

    constexpr int number(std::uint64_t bits) noexcept {
        return bits == 0 ? zero : unique({constant, 0, 0, 0, 0, bits});
    }

    constexpr int sum(int a, int b) noexcept {
        if (a == zero || b == zero) return a + b;
        return unique({add, a < b ? a : b, a < b ? b : a, 0, 0, 0});
    }

    constexpr int product(int a, int b) noexcept {
        if (a <= one || b <= one) return a * b;
        return unique({multiply, a < b ? a : b, a < b ? b : a, 0, 0, 0});
    }

    /// An equal instruction would be among the users of its latest argument, which are few.
    constexpr int unique(const Instruction& wanted) noexcept {
        const int first = wanted.a > wanted.b ? wanted.a : wanted.b;
        const int second = wanted.c > wanted.d ? wanted.c : wanted.d;
        int& latest_user = links_[first > second ? first : second].latest_user;
        for (int i = latest_user; i != 0; i = links_[i].earlier) {
            if (at[i].a == wanted.a && at[i].b == wanted.b && at[i].code == wanted.code &&
                at[i].c == wanted.c && at[i].d == wanted.d && at[i].bits == wanted.bits)
                return i;
        }
        if (push(wanted) == zero) return zero;
        links_[size - 1].earlier = latest_user;
        return latest_user = size - 1;
    }

private:
    struct Links {
        int latest_user;
        int earlier;
    };

    Links links_[Capacity]{};
};

/// An element of one of the outputs.
struct Result {
    int value;
    std::uint64_t address;
};

/// The instructions that some results need, and their stores. Depth first, few values are alive at
/// once. The results go in the order in which they were made, which for a Jacobian finishes one
/// direction before the next.
template <std::size_t Capacity>
struct Schedule {
    Instruction at[Capacity]{};
    int size = 0;

    constexpr Schedule(const Instruction* given, int count, std::span<Result> results) {
        std::sort(results.begin(), results.end(),
                  [](const Result& a, const Result& b) { return a.value < b.value; });
        ConstexprVector<int> moved(count, none);
        ConstexprVector<int> path(count);
        int* const to = moved.at;
        at[to[0] = size++] = given[0];
        for (const Result& result : results) {
            path.at[0] = result.value;
            for (int top = to[result.value] == none ? 0 : -1; top >= 0;) {
                const Instruction& own = given[path.at[top]];
                if (const int missing = first_missing(own, to); missing != none) {
                    path.at[++top] = missing;
                } else {
                    at[size] = {own.code, to[own.a], to[own.b], to[own.c], to[own.d], own.bits};
                    to[path.at[top--]] = size++;
                }
            }
            at[size++] = {store, to[result.value], 0, 0, 0, result.address};
        }
    }

private:
    static constexpr int first_missing(const Instruction& own, const int* moved) noexcept {
        if (moved[own.a] == none) return own.a;
        if (moved[own.b] == none) return own.b;
        if (moved[own.c] == none) return own.c;
        return moved[own.d] == none ? own.d : none;
    }
};

}  // namespace weft::detail::frozen::scalar
