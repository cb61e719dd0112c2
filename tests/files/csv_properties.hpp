#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "files/csv_support.hpp"
#include "support/soak.hpp"

namespace files_test::csv {

/// Text that starts and ends with a letter, in UTF-8 and in UTF-16.
struct RandomText {
    std::string narrow = "x";
    std::u16string wide = u"x";

    explicit RandomText(Dice& dice) {
        using Piece = std::pair<std::string_view, std::u16string_view>;
        for (std::size_t count = dice.below(8); count > 0; --count) {
            const auto [as_utf8, as_utf16] = dice.among<Piece>({{",", u","},
                                                                {";", u";"},
                                                                {"\t", u"\t"},
                                                                {"\"", u"\""},
                                                                {"\n", u"\n"},
                                                                {" ", u" "},
                                                                {"é", u"é"},
                                                                {"\U0001f600", u"\U0001f600"}});
            narrow += as_utf8;
            wide += as_utf16;
        }
        narrow += 'x';
        wide += u'x';
    }
};

/// Spells a table in a random dialect.
class RandomWriter {
public:
    explicit RandomWriter(Dice& dice)
        : dice_(dice),
          delimiter_(dice.among({u',', u';', u'\t', u'|'})),
          line_end_(dice.among<std::u16string_view>({u"\n", u"\r\n", u"\r"})) {}

    /// Among tabs, lines that are each a whole row are never taken for one.
    [[nodiscard]] bool can_write(const std::u16string& a, const std::u16string& b) const {
        const std::u16string cells = a + b;
        return delimiter_ != u'\t' || cells.find(u'\t') == cells.npos ||
               cells.find(u'\n') == cells.npos;
    }

    void add_row(const std::u16string& a, const std::u16string& b) {
        if (dice_.below(10) == 0) text_ += line_end_;
        add_cell(a);
        text_ += delimiter_;
        add_cell(b);
        text_ += line_end_;
    }

    [[nodiscard]] std::string bytes() const {
        if (dice_.coin()) return utf16(u"\ufeff" + text_, dice_.coin());
        std::string narrow;
        for (const char16_t unit : text_) {
            if (unit < 0x80) narrow += static_cast<char>(unit);
            if (unit == u'é') narrow += "é";
            if (unit >= 0xdc00) narrow += "\U0001f600";
        }
        return narrow;
    }

private:
    void add_cell(const std::u16string& cell) {
        if (cell.find_first_of({delimiter_, u'\n'}) == std::u16string::npos && dice_.coin()) {
            text_ += cell;
            return;
        }
        text_ += u'"';
        for (const char16_t unit : cell) {
            text_ += unit == u'\n' ? line_end_ : std::u16string_view(&unit, 1);
            if (unit == u'"') text_ += unit;
        }
        text_ += u'"';
    }

    Dice& dice_;
    char16_t delimiter_;
    std::u16string_view line_end_;
    std::u16string text_;
};

TEST_CASE("a random table reads the same in any dialect") {
    for (int seed = 0; seed < 60 * soak_factor(); ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        RandomWriter writer(dice);
        writer.add_row(u"A", u"B");
        Texts expected;
        for (std::size_t rows = dice.below(seed % 10 == 0 ? 6000 : 10); rows > 0; --rows) {
            const RandomText a(dice);
            const RandomText b(dice);
            if (!writer.can_write(a.wide, b.wide)) continue;
            writer.add_row(a.wide, b.wide);
            expected.push_back(a.narrow + '|' + b.narrow);
        }
        CHECK((outcomes(writer.bytes()) == expected));
    }
}

TEST_CASE("the end of a block may fall anywhere in a row") {
    const std::u16string rows = u"\"\U0001f600\"\"\r\nx\",y\r\nz\r\n";
    for (std::size_t shift = 0; shift <= rows.size(); ++shift) {
        CAPTURE(shift);
        // Blocks are powers of two, no longer than this.
        const std::u16string start =
            u"\ufeffa,b\r\n" + std::u16string(32'768 - 8 - shift, u' ') + u"\r\n";
        CHECK(outcomes(utf16(start + rows, false)) ==
              Texts{"\U0001f600\"\nx|y",
                    R"(line 5, column 2 ("b"): the row "z" has 1 cell in place of 2)"});
    }
}

TEST_CASE("random numbers read the same with either mark and any grouping") {
    for (int seed = 0; seed < 40 * soak_factor(); ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        const char mark = dice.among({'.', ','});
        const auto group = dice.among<std::string>({"", " ", "\u00a0", mark == '.' ? "," : "."});
        std::string file = "a;b\n";
        std::vector<double> expected;
        for (int row = 0; row < 20; ++row) {
            const std::size_t quarters =
                dice.below(dice.among<std::size_t>({40, 40'000, 40'000'000}));
            std::string whole = std::to_string(quarters / 4);
            for (std::size_t end = whole.size(); end > 3; end -= 3) whole.insert(end - 3, group);
            file += whole + mark + std::to_string(quarters % 4 * 25) + ";x\n";
            expected.push_back(static_cast<double>(quarters) / 4);
        }
        CHECK(values(file) == expected);
    }
}

}  // namespace files_test::csv
