// Graphs of one size share the types of their tables. In GCC 12 the first could spoil the defaults
// of the second: see `reset_in_order`.
#pragma once

#include "frozen/support.hpp"

namespace frozen_tests::twins {

constexpr auto a = weft::placeholder<"a", float>();
constexpr auto b = weft::placeholder<"b", float>();
constexpr auto c = weft::placeholder<"c", float>();

TEST_CASE("Two frozen models that differ in one number each give their own result") {
    weft::Frozen<1, a + (b + c * 10_w)> tens;
    weft::Frozen<1, a + (b + c * 100_w)> hundreds;
    CHECK(tens(a = 1.F, b = 2.F, c = 3.F) == 33);
    CHECK(hundreds(a = 1.F, b = 2.F, c = 3.F) == 303);
}

template <int Event>
constexpr auto staging = [] {
    weft::detail::Staging<8, 1> made;
    made.instructions[4].event = Event;
    return made;
}();

TEST_CASE("The rows that a pass leaves alone keep their defaults in a second graph") {
    CHECK(staging<1>.instructions[6].event == weft::detail::none);
    CHECK(staging<2>.instructions[6].event == weft::detail::none);
}

}  // namespace frozen_tests::twins
