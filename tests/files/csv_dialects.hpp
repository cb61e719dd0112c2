#pragma once

#include <string>
#include <vector>

#include "files/csv_support.hpp"

namespace files_test::csv {

TEST_CASE("CSV is read as people save it") {
    const std::string file =
        GENERATE(as<std::string>{}, "a,b\n1,x\n2,y\n", "a,b\r\n1,x\r\n2,y", "a,b\r1,x\r2,y\r",
                 "\ufeffa,b\n1,x\r\r\n2,y\n\n\n", "a;b\n1;x\n  \n2;y\n;\n;;;\n",
                 "a\tb\n1\tx\n2\ty\n", "a|b\n1|x\n2|y\n", "sep=;\na;b\n1;x\n2;y\n",
                 "\"a\", \"b\"\n\"1\" , \"x\"\n\"2\",\" y\"\n\"\",\"\"\n",
                 " A ,\u00a0B\n 1 , x\u00a0\n2,y\n",
                 "Sizes; 5\" and up\n\nExported,today,,\n,b,c,a\n0,x,,1\n1,y,,2\n",
                 "\"A stray quote\na,b\n1,x\n2,y\n", "a,b,\n1,x,\n2,y,\n", "a,b\n1,x,\n2,y,\n",
                 "a,b,\n1,x\n2,y\n", "A,a,b\n0,1,x\n0,2,y\n");
    CAPTURE(file);
    CHECK(outcomes(file) == Texts{"1|x", "2|y"});
}

TEST_CASE("the fuzzer starts from files that can be read") {
    const auto first_column = [](const std::string& name) {
        return values(read_file(fixture("csv/" + name)));
    };
    CHECK(first_column("commas.csv") == std::vector{1.5, -300.0});
    CHECK(first_column("semicolons.csv") == std::vector{1234.5});
    CHECK(first_column("utf16.csv") == std::vector{0.25});
}

TEST_CASE("quotes hold delimiters, quotes and line breaks") {
    CHECK(outcomes("a,b\n\"1,2\",\"say \"\"hi\"\"\"\n\"two\r\nlines\",5\" disk\n") ==
          Texts{"1,2|say \"hi\"", "two\nlines|5\" disk"});
}

TEST_CASE("UTF-16 is read in either order, by its mark or by the option") {
    const bool big_endian = GENERATE(false, true);
    const Texts expected{"é|重\U0001f600"};
    CHECK(outcomes(utf16(u"\ufeffa\tb\r\né\t重\U0001f600\r\n", big_endian)) == expected);
    check_refused(utf16(u"a\tb\r\n1\t2", big_endian), "may be UTF-16");
    const TextEncoding encoding = big_endian ? TextEncoding::utf16_be : TextEncoding::utf16_le;
    CHECK(outcomes(utf16(u"重,b\n1,2", big_endian), {.encoding = encoding}, "重") == Texts{"1|2"});

    for (const std::u16string broken : {u"a\n1\xd800", u"a\n1\xdc00\n",
                                        u"a\n\xd800"
                                        u"1\n"}) {
        check_refused(utf16(u"\ufeff" + broken, big_endian), "line 2, column 1");
    }
    check_refused(utf16(u"\ufeffa\n1", big_endian) + '2', "line 2, column 1");
}

TEST_CASE("UTF-32 is read by its mark") {
    CHECK(outcomes("\xff\xfe\0\0a\0\0\0,\0\0\0b\0\0\0\n\0\0\0\xe9\0\0\0,\0\0\0z\0\0\0"s) ==
          Texts{"é|z"});
}

TEST_CASE("text that is not UTF-8 is an error only where it is used") {
    CHECK(outcomes("a,b,\xe9\n1,x,\xe9\n") == Texts{"1|x"});
    CHECK_THAT(outcomes("a,b\n1,caf\xe9\n").at(0),
               ContainsSubstring(R"("caf\xe9" is not valid text)"));
    check_refused("\xe0,b\n1,2\n", "set .encoding");
    CHECK(outcomes("\xe0,b\n\x80,\x9f\xff\n", {.encoding = TextEncoding::windows_1252}, "à") ==
          Texts{"€|Ÿÿ"});
}

TEST_CASE("a name is found in another case, spacing or Unicode form") {
    const Texts expected{"1|2"};
    CHECK(outcomes("GRÖSSE,\"Net\n  Weight\"\n1,2\n", {}, "Größe", "net weight") == expected);
    CHECK(outcomes("cafe\u0301,ЦЕНА ЁЛКИ\n1,2\n", {}, "CAFÉ", "цена ёлки") == expected);
    CHECK(outcomes("ΎΨΟΣ,ＩＤ＿ｚ\n1,2\n", {}, "ύψος", "id_z") == expected);
}

TEST_CASE("a column's name may be a number that its data holds too") {
    CHECK(read_csv(sample("0,1,2\n3,0,7\n0,1,2\n"), column<int>("2")) == Tensor<int, 2>{7, 2});
    CHECK(read_csv(sample("0\n5\n0\n"), column<int>("0")) == Tensor<int, 2>{5, 0});
}

TEST_CASE("a missing column is named beside the header") {
    check_refused("Prices\nx;y\n1,5,0;2\n", R"(has no column "a": line 2 has "x", "y")");
    check_refused("1,2\n3,4\n", "set .header_line, .names or .delimiter");
    check_refused("\"a,b\n", "line 1 has a stray quote");
    check_refused("\"a\"x,b\n1,2\n", "line 1 has a stray quote");
    CHECK_THROWS_MATCHES(values("\"x\",\"y\"\n1,2\n"), InvalidArgumentError,
                         !MessageContains("quote"));
    check_refused("\n \n", "is empty");
    check_refused("PK\3\4", "save it as CSV");
}

TEST_CASE("an ambiguous layout is refused until an option settles it") {
    check_refused("a,x,a\n1,2,3\n", "on columns 1 and 3");
    CHECK(values("a,x,a\n1,2,3\n", {.header_line = 1, .names = {"z", "x", "a"}}) ==
          std::vector{3.0});

    check_refused("x;a;y,a\n1;2;3\n", "can be split at ',' or at ';': set .delimiter");
    CHECK(values("x;a;y,a\n1;2;3\n", {.delimiter = ';'}) == std::vector{2.0});

    check_refused("A,\nx,a\n1,2\n", "on line 1 and on line 2: set .header_line");
    check_refused("A\nx;a\n1;2\n", "on line 1 and on line 2");
    CHECK(values("A,\nx,a\n1,2\n", {.header_line = 2}) == std::vector{2.0});

    check_refused("1,2\na,b\n3,4\n", "line 1 looks like data, but the header is on line 2");
    CHECK(values("1,2\na,b\n3,4\n", {.header_line = 2}) == std::vector{3.0});
}

TEST_CASE("row names need no cell in the header") {
    const std::string file = GENERATE(
        as<std::string>{}, "\"a\",\"b\"\n\"1\",1.5,\"x\"\n\"2\",2,\"y\"\n",
        "\"a\" \"b\"\n\"1\" 1.5 \"x\"\n\"2\" 2 \"y\"\n", "a\tb\ngene 7\t1.5\tx\ngene 2\t2\ty\n",
        "a,b\n7,1.5,x\n3,2,y\n", "a,b,c\n0,1.5,x,\n1,2,y,\n", "a,b,c\n\"1\",1.5,x,\n\"2\",2,y,\n");
    CAPTURE(file);
    CHECK(outcomes(file) == Texts{"1.5|x", "2|y"});
}

TEST_CASE("a cell too many is not always a row name") {
    CHECK(values("a,b\nfirst,5,\nsecond,7,\n") == std::vector{5.0, 7.0});
    CHECK(values("a,b\n0,x,\n1,y,\n") == std::vector{0.0, 1.0});
    CHECK(values("step,a\n0,5,\n1,7,\n") == std::vector{5.0, 7.0});
    CHECK(values("a,b\n0,5,\n1,7,\n", {.row_names = false}) == std::vector{0.0, 1.0});

    check_refused("a,b\n0,5,\n1,7,\n", "set .row_names");
    check_refused("a\n0,5\n1,5\n", "has 2 cells in place of 1");
    check_refused("a,b\n3,250,x\n1,500,y\n", "set .row_names");
    CHECK(values("a,b\n3,250,x\n1,500,y\n", {.row_names = true}) == std::vector{250.0, 500.0});
}

TEST_CASE("a stray quote among tabs is an ordinary character") {
    CHECK(outcomes("a\tb\n\"Great\" movie\t\"x\"\n\"open\ty\n") ==
          Texts{"\"Great\" movie|x", "\"open|y"});
    CHECK(outcomes("a\tb\n\"Great\t1\n\nok\t2\n15\"\t3\n") == Texts{"\"Great|1", "ok|2", "15\"|3"});
    CHECK(outcomes("a\tb\n1\t\"x\ny\"\t2\n3\tz\n") == Texts{"1|\"x", "y\"|2", "3|z"});
    CHECK(outcomes("a\tb\n\"x\ty\"\n\"\t1\n\"\t2\n") == Texts{"\"x|y\"", "\"|1", "\"|2"});
    CHECK(outcomes("a\tb\t\"c\n1\t2\t3\"\n") == Texts{"1|2"});
    CHECK(outcomes("a\tb\n\"x\ty\"\t\"two\nlines\"\n") == Texts{"x\ty|two\nlines"});
}

TEST_CASE("an inner row of empty cells is data if every column has a default") {
    const std::string file = "a,b\n,\n1,x\n\"\",\n,\n\n2,y\n,\n,\n";
    CHECK(outcomes(file) == Texts{"|", "1|x", "|", "|", "2|y"});
    CHECK(values(file) == std::vector{1.0, 2.0});
    CHECK(outcomes("a,b\nx,12\ny,15\n,\nSum,27\n", {.totals = CsvTotals::skip}) ==
          Texts{"x|12", "y|15"});
    CHECK(
        outcomes("a\n1\n\n2\n\n", {}, "a", "a") ==
        Texts{
            "1|1",
            R"(line 3, column 1 ("a"): the line is blank: remove it, or write "" for an empty cell)",
            "2|2"});
}

TEST_CASE("options describe files without a header, with comments or with units") {
    const Texts expected{"1|x", "2|y"};
    CHECK(outcomes("x;1\ny;2\n", {.names = {"b", "a"}}) == expected);
    CHECK(outcomes("# a,b\na,b\n1,x\n# it's \"odd\n2,y\n", {.comment = '#'}) == expected);
    CHECK(outcomes("  a   b\n  1   x \n\n \"2\" y\n", {.delimiter = ' '}) == expected);
    check_refused("a\nkg\n1\n", "set .skip_rows");
    CHECK(values("a\n\nkg\n1\n", {.skip_rows = 1}) == std::vector{1.0});
}

TEST_CASE("options that cannot be right are refused") {
    check_refused("a\n", ".delimiter must be", {.delimiter = '"'});
    check_refused("a\n", ".decimal must be", {.decimal = ';'});
    check_refused("a\n", "counts from 1", {.header_line = 0});
    check_refused("a\n", "ends above .header_line", {.header_line = 2});
    check_refused("1\n", ".names lacks \"a\"", {.names = {"b"}});
    check_refused("1,2,3\n", "does not have the 2 columns of .names", {.names = {"a", "b"}});
}

TEST_CASE("a row of another width is an error, even if its extra cell is empty") {
    CHECK(outcomes("a,b\n1,234,\n1\n2,y\n") ==
          Texts{R"(line 2, column 3: the row "1,234," has 3 cells in place of 2)",
                R"(line 3, column 2 ("b"): the row "1" has 1 cell in place of 2)", "2|y"});
    CHECK_THAT(outcomes("a,b\n1,x,\n2,y,z\n").at(1), ContainsSubstring("line 3, column 3"));
}

TEST_CASE("a stray quote or an endless line costs only its own row") {
    const Texts rows = outcomes("a,b\n1,\"x\n2,y\n3,\"z\"\n\"4,w\n5,v\n");
    REQUIRE(rows.size() == 5);
    CHECK_THAT(rows[0],
               ContainsSubstring(R"(line 2, column 2 ("b"): text follows the closing quote)"));
    CHECK_THAT(rows[3], ContainsSubstring(R"(line 5, column 1 ("a"): a quote is never closed)"));
    CHECK(Texts{rows[1], rows[2], rows[4]} == Texts{"2|y", "3|z", "5|v"});

    const std::string file = "a,b\n1," + std::string(100'000, 'x') + "\n2\n3,y\n";
    const Texts limited = outcomes(file, {.max_row_bytes = 1000});
    REQUIRE(limited.size() == 3);
    CHECK_THAT(limited[0], ContainsSubstring("longer than .max_row_bytes, 1000"));
    CHECK_THAT(limited[1], ContainsSubstring("line 3,"));
    CHECK(limited[2] == "3|y");
    CHECK(outcomes(file).at(0).size() == 100'002);
}

TEST_CASE("an error gives the cell's own line, and no control characters") {
    check_refused("Title\r\n\r\nb,a\r\n\"x\r\ny\",\x1b[31m\r\n",
                  R"(line 5, column 2 ("a"): "\x1b[31m" is not)");
}

}  // namespace files_test::csv
