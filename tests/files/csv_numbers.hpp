#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "files/csv_support.hpp"

namespace files_test::csv {

TEST_CASE("numbers are read as people write them") {
    CHECK(values("a\n+1\n-.5\n5.\n1E+3\n\u22122.5e-1\n007\n") ==
          std::vector<double>{1, -0.5, 5, 1000, -0.25, 7});
    CHECK(values("a\n\"1,234.5\"\n\"1,234,567\"\n1'234.5\n12 345\n") ==
          std::vector{1234.5, 1234567.0, 1234.5, 12345.0});
    CHECK(values("a;b\n1,5;x\n1.234,5;x\n1\u202f234,5;x\n-2,5e2;x\n3;x\n") ==
          std::vector<double>{1.5, 1234.5, 1234.5, -250, 3});
    CHECK(values("a,b\n\"1,5\",x\n") == std::vector{1.5});
    CHECK(weft::detail::is_infinite(values("a\n-Infinity\n").at(0)));
}

TEST_CASE("NaN is an empty cell, but only where a number is wanted") {
    check_refused("a\nNaN\n", R"("NaN" has no value)");
    CHECK(read_csv(sample("a\n-nan\n"), column<double>("a").or_default(7))[0] == 7);
    CHECK(outcomes("a,b\nNan,x\n") == Texts{"Nan|x"});
}

TEST_CASE("what is not quite a number is refused") {
    const std::string cell = GENERATE("1.2.3", "12,34,567", "1 23", "1,234 567.0", "1e", "e5", "-",
                                      "+-1", "5%", "$5", "(3)", "3-", "0x10", "2024-01-31", "NA");
    check_refused("a;b\n" + cell + ";x\n",
                  R"(line 2, column 1 ("a"): ")" + cell + "\" is not a number");
}

TEST_CASE("a mark that may group thousands is never guessed") {
    for (const char* file : {"a;b\n1.234;x\n", "a\tb\n1,234\tx\n", "a,b\n\"1,234\",x\n",
                             "a;b\n1.234;x\n0,5;x\n", "a,b\n1.234,x\n\"0,5\",x\n"}) {
        check_refused(file, "234\" is ambiguous");
    }
    CHECK(values("a;b\n1.234;x\n", {.decimal = '.'}) == std::vector{1.234});
    CHECK(values("a;b\n1.234;x\n", {.decimal = ','}) == std::vector{1234.0});
    CHECK(values("a\n1,234\n", {.decimal = ','}) == std::vector{1.234});
    CHECK(values("a,b\n1.234,x\n") == std::vector{1.234});
}

TEST_CASE("one mistyped number does not rescale its column") {
    for (const char* file :
         {"a,b\n\"1,234\",x\n\"2,500\",x\n\"12,34\",x\n", "a;b\n12.34;x\n1.234;x\n",
          "a;b\n1,234;x\n1,2345;x\n", "a\tb\n1,234\tx\n0,5\tx\n"}) {
        check_refused(file, "234\" is ambiguous");
    }
    std::string thousands = "a;b\n";
    for (int row = 0; row < 100; ++row) thousands += "1.234;x\n";
    check_refused(thousands + "12.34;x\n1.23;x\n", "is ambiguous");
    check_refused("a;b\n1,5;x\n2.5;x\n3.5;x\n", R"("1,5" is not a number where)");
    CHECK(values("a\tb\n1,125\tx\n2,5\tx\n3,25\tx\n") == std::vector{1.125, 2.5, 3.25});
}

TEST_CASE("a clear number settles the decimal mark, however far down it is") {
    std::string file = "a;b\n";
    for (int row = 0; row < 500; ++row) file += "1,250;1.5\n";
    const std::vector<double> read = values(file + "0,125;x\n");
    CHECK(read.front() == 1.25);
    CHECK(read.back() == 0.125);
    check_refused(file + "0,125;x\n2.5;x\n", "the decimal mark is ',', as on line 502");
    check_refused("a;b\n2,5;x\n", "the decimal mark is '.', by .decimal", {.decimal = '.'});
}

TEST_CASE("an integer column takes whole numbers exactly, however they are spelled") {
    CHECK(
        values<std::int64_t>("a\n12.0\n1.2e3\n-0.0\n9007199254740993.0\n-9223372036854775808\n") ==
        std::vector<std::int64_t>{12, 1200, 0, 9007199254740993, INT64_MIN});
    check_refused<std::int64_t>("a\n1.0000000000000000001\n", "does not fit int64");
    check_refused<std::int64_t>("a\n9223372036854775808\n", "does not fit int64");
    check_refused<std::int64_t>("a\n1e99999999999\n", "does not fit int64");
    check_refused<std::int64_t>("a\ninf\n", "is not a number");
    check_refused<std::uint8_t>("a\n256\n", "does not fit uint8");
    check_refused<std::uint8_t>("a\n-1\n", "does not fit uint8");
}

TEST_CASE("a float column rounds once, to zero if need be, but not to infinity") {
    // Just above the midpoint of two floats, which rounding to double first would land on.
    CHECK(values<float>("a;b\n1,00000005960464477539062501;x\n") == std::vector{0x1.000002p0f});
    CHECK(values<float>("a\n1e-60\n1e-99999999999\n") == std::vector{0.0f, 0.0f});
    check_refused<float>("a\n1e39\n", "does not fit float");
}

TEST_CASE("a bool column takes words and digits") {
    CHECK(values<bool>("a\nTRUE\nfalse\nYes\nno\n1\n0.0\n") ==
          std::vector{true, false, true, false, true, false});
    check_refused<bool>("a\n2\n", "does not fit bool");
}

}  // namespace files_test::csv
