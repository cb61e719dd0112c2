#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "files/csv_support.hpp"
#include "support/soak.hpp"

namespace files_test::csv {

inline const CsvOptions skipping{.totals = CsvTotals::skip};

TEST_CASE("a row of totals is known by its sums, whatever it is called") {
    const std::string caption = GENERATE("Total", "All", "合計", "Итого", "z", "");
    const std::string file = "item,a,b\nx,1,3\ny,2,4\n" + caption + ",3,7\n";
    CAPTURE(file);
    check_refused(file, "line 4, column ");
    check_refused(file, "starts a row of totals");
    CHECK(values(file, skipping) == std::vector{1.0, 2.0});
    CHECK(values(file, {.totals = CsvTotals::read}) == std::vector{1.0, 2.0, 3.0});
}

TEST_CASE("totals may be rounded, beside a mean, at the top or without a caption") {
    const std::string file = GENERATE(
        as<std::string>{}, "item;a;b\npears;4;1.200,33\nplums;7;33,33\nzusammen;11;1.233,67\n",
        "item,a,sold\npears,4,120\nplums,7,35\nall,5.5,155\n",
        "item,a\nWorld,11\npears,4\nplums,7\n", "a,b\n4,125\n7,250.5\n11,375.5\n",
        "year,a\n2023,4\n2024,7\nboth,11\n", "item,a\npears,4\nso far:,4\nplums,7\n");
    CAPTURE(file);
    CHECK(values(file, skipping) == std::vector{4.0, 7.0});
}

TEST_CASE("subtotals are skipped at every level") {
    CHECK(values("item,a\nred,1\nblue,4\npart,5\ngrey,2\npink,6\npart,8\nhalf,13\n"
                 "teal,3\npart,3\nwhole,16\n",
                 skipping) == std::vector<double>{1, 4, 2, 6, 3});
}

TEST_CASE("totals are found below a long table") {
    std::string file = "item,b,a\n";
    for (int row = 1; row <= 3000; ++row) file += "item,x," + std::to_string(row) + '\n';
    check_refused(file + "all,,4501500\n", "line 3002");
}

TEST_CASE("neither a word nor a small coincidence makes a row of totals") {
    CHECK(values("word,a\nthe,1\nsum,3\nTotal,9\n").size() == 3);
    CHECK(values("name,a\nann,1\nbob,2\ncarol,3\n").size() == 3);
    CHECK(values("name,a\nann,25\nbob,31\ncarol,56\ndave,40\n").size() == 4);
    CHECK(values("name,a\nann,0\nbob,1\ncarol,1\n").size() == 3);
    CHECK(values("a,b\n1,4\n4,1\n5,5\n").size() == 3);

    std::string powers = "name,a\nsize,1\n";
    for (int bit = 0; bit < 40; ++bit)
        powers += "size," + std::to_string(std::int64_t{1} << bit) + '\n';
    CHECK(values(powers).size() == 41);
}

TEST_CASE("random data has no row of totals") {
    for (int seed = 0; seed < 60; ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        const std::size_t range = dice.among<std::size_t>({3, 6, 100, 20'000});
        const int lowest = dice.coin() ? 0 : -static_cast<int>(range / 2);
        const std::size_t rows = dice.among<std::size_t>({20, 200, 2000});
        std::string file = "name,a\n";
        for (std::size_t row = 0; row < rows; ++row) {
            file += "row " + std::to_string(row) + ',' +
                    std::to_string(lowest + static_cast<int>(dice.below(range))) + '\n';
        }
        CHECK(values(file).size() == rows);
    }
}

}  // namespace files_test::csv
