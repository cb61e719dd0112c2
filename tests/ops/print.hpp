#pragma once

#include <unistd.h>

#include <array>
#include <cstddef>
#include <string>
#include <tuple>

#include "ops/support.hpp"

namespace ops_test {

/// What `action` writes to stderr, which must be short enough to fit in a pipe.
std::string stderr_of(const auto& action) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const int original = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    action();
    dup2(original, STDERR_FILENO);
    close(original);
    close(ends[1]);

    std::array<char, 256> text{};
    const auto length = read(ends[0], text.data(), text.size());
    close(ends[0]);
    REQUIRE(length >= 0);
    return {text.data(), static_cast<std::size_t>(length)};
}

TEST_CASE("print shows a value once, and passes it and its gradient on") {
    constexpr auto x = placeholder<"x", float, 2>();
    constexpr auto y = weft::square(weft::print<"seen">(x));
    std::tuple<weft::Tensor<float, 2>, weft::Tensor<float, 2>> results;
    const auto run = [&] { results = tested::eval(y, weft::gradient(y, x), x = {1.5F, -3.F}); };
    CHECK(stderr_of(run) == "seen: [1.5, -3]\n");
    check_elements(std::get<0>(results), {2.25, 9});
    check_elements(std::get<1>(results), {3, -6});
}

}  // namespace ops_test
