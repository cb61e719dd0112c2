#pragma once

// The scheduler against a sequential model. A seed gives a program that mixes fusable ops,
// products, views, writes and ordered reads. It is built as a graph, and also interpreted one line
// at a time. Bytes wrap around, so the two must agree exactly.

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"

#ifndef WEFT_PROGRAM_COUNT
#define WEFT_PROGRAM_COUNT 6
#endif

namespace random_programs_test {

using Byte = std::uint8_t;
constexpr int side = 3;
using Matrix = weft::Tensor<Byte, side, side>;

enum class Kind {
    variable,
    add,
    multiply,
    matmul,
    transpose,
    row_sums,
    reshaped,
    accumulate,
    read_after
};

struct Line {
    Kind kind = Kind::variable;
    std::size_t a = 0;  ///< An earlier line, or a variable.
    std::size_t b = 0;
};

/// Variables 0 and 1 are added to, each write after the last. Variables 2 and 3 are assigned once.
constexpr std::size_t variable_count = 4;
constexpr std::size_t length = 18;

struct Program {
    std::array<Line, length> lines;
    std::array<std::size_t, 4> picks{};  ///< The two assigned values, and two fetches.
};

constexpr Program generate(std::uint64_t seed) {
    const auto below = [&](std::size_t limit) {
        return (seed = weft::detail::mix(seed, 0)) % limit;
    };
    Program program;
    std::array<std::size_t, 2> last_write{0, 1};
    for (std::size_t i = 0; i < length; ++i) {
        Line& line = program.lines[i];
        line = {Kind::variable, i};
        if (i < variable_count) continue;
        line = {static_cast<Kind>(1 + below(8)), below(i), i - 1 - below(4)};
        if (line.kind != Kind::accumulate && line.kind != Kind::read_after) continue;
        const std::size_t variable = below(2);
        line.a = last_write[variable];
        if (line.kind == Kind::accumulate) last_write[variable] = i;
    }
    program.picks = {below(length), length - 1, last_write[0], last_write[1]};
    return program;
}

/// The variable that a chain of writes starts from.
constexpr std::size_t written_by(const Program& program, std::size_t line) {
    while (line >= variable_count) line = program.lines[line].a;
    return line;
}

template <std::size_t I>
constexpr auto variable = weft::variable<weft::detail::numeral<I>(), Byte, side, side>();

template <std::uint64_t Seed, std::size_t I>
constexpr auto node() {
    using namespace weft::literals;
    constexpr Line line = generate(Seed).lines[I];
    if constexpr (line.kind == Kind::variable) {
        return variable<I>;
    } else {
        constexpr auto a = node<Seed, line.a>();
        constexpr auto b = node<Seed, line.b>();
        if constexpr (line.kind == Kind::add) {
            return a + b;
        } else if constexpr (line.kind == Kind::multiply) {
            return a * b + 1_w;
        } else if constexpr (line.kind == Kind::matmul) {
            return weft::matmul(a, b);
        } else if constexpr (line.kind == Kind::transpose) {
            return weft::transpose(a);
        } else if constexpr (line.kind == Kind::row_sums) {
            return weft::broadcast_to<side, side>(weft::sum<1>(a, weft::keep_dims));
        } else if constexpr (line.kind == Kind::reshaped) {
            return weft::reshape<side, side>(weft::reshape<-1>(a) - 3_w);
        } else {
            constexpr auto target = variable<written_by(generate(Seed), line.a)>;
            if constexpr (line.kind == Kind::read_after) {
                return weft::after(a, target) + b;
            } else {
                return target.template assign_add<weft::detail::numeral<I>()>(
                    weft::after(a, weft::cast<Byte>(1_w)) * b);
            }
        }
    }
}

inline Matrix interpret(Kind kind, const Matrix& a, const Matrix& b) {
    Matrix out;
    for (int i = 0; i < side; ++i) {
        for (int j = 0; j < side; ++j) {
            int value = a(i, j) + b(i, j);
            if (kind == Kind::multiply) value = a(i, j) * b(i, j) + 1;
            if (kind == Kind::matmul)
                value = a(i, 0) * b(0, j) + a(i, 1) * b(1, j) + a(i, 2) * b(2, j);
            if (kind == Kind::transpose) value = a(j, i);
            if (kind == Kind::row_sums) value = a(i, 0) + a(i, 1) + a(i, 2);
            if (kind == Kind::reshaped) value = a(i, j) - 3;
            out(i, j) = static_cast<Byte>(value);
        }
    }
    return out;
}

using TheSession = tested::Session<variable<0>, variable<1>, variable<2>, variable<3>>;
constexpr auto all_variables = weft::list(variable<0>, variable<1>, variable<2>, variable<3>);

template <std::uint64_t Seed>
void check_program() {
    INFO("seed " << Seed);
    constexpr Program program = generate(Seed);
    std::array<Matrix, length> values;
    std::uint64_t bits = Seed;
    for (std::size_t i = 0; i < length; ++i) {
        const Line& line = program.lines[i];
        if (line.kind == Kind::variable) {
            for (Byte& element : values[i])
                element = static_cast<Byte>(bits = weft::detail::mix(bits, 1));
        } else {
            values[i] = interpret(line.kind, values[line.a], values[line.b]);
        }
    }

    TheSession session;
    session[variable<0>].assign(values[0]);
    session[variable<1>].assign(values[1]);
    session[variable<2>].assign(values[2]);
    session[variable<3>].assign(values[3]);

    constexpr auto picks = program.picks;
    const auto [_, fetched] =
        session.run(weft::group(variable<2>.assign(node<Seed, picks[0]>()),
                                variable<3>.assign(node<Seed, picks[1]>()), node<Seed, picks[2]>(),
                                node<Seed, picks[3]>()),
                    weft::stop_gradient(node<Seed, length - 2>()));
    CHECK(fetched == values[length - 2]);
    CHECK(session.run(all_variables) ==
          std::tuple{values[picks[2]], values[picks[3]], values[picks[0]], values[picks[1]]});
}

TEST_CASE("random programs agree with a sequential model") {
    []<std::uint64_t... Seed>(std::integer_sequence<std::uint64_t, Seed...>) {
        (check_program<Seed>(), ...);
    }(std::make_integer_sequence<std::uint64_t, WEFT_PROGRAM_COUNT>{});
}

}  // namespace random_programs_test
