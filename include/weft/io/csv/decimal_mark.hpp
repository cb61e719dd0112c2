#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include <weft/core/on_demand.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/number.hpp>

namespace weft::detail::csv {

/// A file's decimal mark, as its chosen numbers show it.
struct DecimalMark {
    char symbol = '.';
    std::size_t line = 0;  ///< Where it was first shown, if anywhere.

    /// Whether it may decide a number such as 1,234. One that shows it may be a typing mistake, as
    /// 12,34 is among thousands, so that takes at least two, and one for every 20 in doubt.
    bool is_settled = false;
};

/// Reads until the mark is settled. That is nearly always in the first rows, and at worst costs a
/// pass.
template <class = OnDemand>
DecimalMark find_decimal_mark(const io::CsvFile& file, const Layout& layout) {
    struct Tally {
        DecimalMark mark;
        std::size_t count = 0;
    };
    Tally leader{{'.'}};
    Tally rival{{','}};
    std::size_t in_doubt = 0;

    const auto settles = [&](std::string_view text, std::size_t line) {
        const std::optional<char> shown = mark_shown_by(text);
        if (!shown) {
            if (has_mark(text) && is_number(text, '.')) ++in_doubt;
            return false;
        }
        Tally& tally = *shown == leader.mark.symbol ? leader : rival;
        if (tally.count++ == 0) tally.mark.line = line;
        if (rival.count > leader.count) std::swap(leader, rival);

        // The usual mark for the delimiter needs less.
        const bool is_usual = layout.delimiter == ','
                                  ? shown == '.'
                                  : layout.delimiter == ';' && text.starts_with("0,");
        const std::size_t lead = leader.count - rival.count;
        return (is_usual && rival.count == 0) || (lead >= 2 && 20 * lead >= in_doubt);
    };

    DataRecords records(file, layout);
    while (const Record* row = records.next()) {
        if (row->flaw != Flaw::none || !layout.fits(*row)) continue;
        for (const std::size_t column : layout.numeric_columns) {
            const Cell& cell = row->cells[column];
            if (!is_missing(cell, file.options) && settles(cell.text, row->line))
                return {leader.mark.symbol, leader.mark.line, true};
        }
    }
    // Where commas separate the cells, 1.234 is not in doubt.
    leader.mark.is_settled = layout.delimiter == ',' && leader.count == 0;
    return leader.mark;
}

}  // namespace weft::detail::csv
