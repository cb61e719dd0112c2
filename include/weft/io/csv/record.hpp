#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/csv/spelling.hpp>

// The syntax of RFC 4180, with two liberties: spaces may surround a cell, and a quote within an
// unquoted cell, as in 5" disk, is an ordinary character.

namespace weft::detail::csv {

struct Cell {
    std::string_view
        text;  ///< Without quotes and spaces around it. Inner quotes are still doubled.
    bool quoted = false;

    [[nodiscard]] bool empty() const noexcept { return text.empty(); }

    void copy_to(std::string& value) const {
        value.clear();
        for (std::size_t i = 0; i < text.size(); ++i) {
            value += text[i];
            if (quoted && text[i] == '"') ++i;
        }
    }
};

inline std::size_t count_lines(std::string_view text) noexcept {
    return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

enum class Flaw { none, open_quote, text_after_quote, too_long };

/// One row as the file spells it: a line, or several where quotes hold line breaks.
struct Record {
    std::size_t line = 0;
    std::string_view text{};
    std::vector<Cell> cells{};  ///< With a flaw, those before it.
    Flaw flaw = Flaw::none;

    /// A single `""` is not blank: it is how a file of one column spells an empty cell.
    [[nodiscard]] bool is_blank() const noexcept {
        return flaw == Flaw::none && filled_width() == 0 && (cells.size() != 1 || !cells[0].quoted);
    }

    /// The number of cells up to the last that holds something.
    [[nodiscard]] std::size_t filled_width() const noexcept {
        std::size_t width = cells.size();
        while (width > 0 && cells[width - 1].empty()) --width;
        return width;
    }

    [[nodiscard]] std::size_t line_of(const Cell& cell) const noexcept {
        const auto before =
            text.substr(0, static_cast<std::size_t>(cell.text.data() - text.data()));
        return line + count_lines(before);
    }
};

/// The position of the quote that closes a cell whose text starts at `from`, or `npos`.
constexpr std::size_t closing_quote(std::string_view lines, std::size_t from) noexcept {
    std::size_t at = lines.find('"', from);
    while (at != std::string_view::npos && lines[at + 1] == '"') at = lines.find('"', at + 2);
    return at;
}

/// Whether quotes may hold delimiters and line breaks. If not, a quote that is not closed at the
/// end of its cell is an ordinary character.
enum class Quotes { span_cells, within_cells };

/// Whether the quote that `text` starts with is closed at the end of the same cell.
constexpr bool quotes_one_cell(std::string_view text, char delimiter) noexcept {
    const std::size_t end = std::min(text.find('\n'), text.find(delimiter));
    const std::size_t close = closing_quote(text.substr(0, end + 1), 1);
    return close < end && text.find_first_not_of(' ', close + 1) == end;
}

/// Finds the cells of the first record of `lines`, which end with '\n', and its text or its flaw.
template <Quotes Rule = Quotes::span_cells>
void split(std::string_view lines, char delimiter, Record& record) {
    const auto is_padding = [=](char byte) {
        return byte == ' ' || (byte == '\t' && delimiter != '\t');
    };
    const auto ends_cell = [=](char byte) { return byte == delimiter || byte == '\n'; };

    record.cells.clear();
    record.flaw = Flaw::none;
    const char* at = lines.data();
    const auto offset = [&] { return static_cast<std::size_t>(at - lines.data()); };
    do {
        while (is_padding(*at)) ++at;
        const char* start = at;
        if (*at == '"' &&
            (Rule == Quotes::span_cells || quotes_one_cell(lines.substr(offset()), delimiter))) {
            const std::size_t close = closing_quote(lines, offset() + 1);
            if (close == std::string_view::npos) {
                record.flaw = Flaw::open_quote;
                break;
            }
            at = &lines[close + 1];
            while (is_padding(*at) && !ends_cell(*at)) ++at;
            if (!ends_cell(*at)) {
                record.flaw = Flaw::text_after_quote;
                break;
            }
            record.cells.push_back({trimmed({start + 1, &lines[close]}), true});
        } else if (*at != '\n' || delimiter != ' ') {  // Spaces at the end of a line open no cell.
            while (!ends_cell(*at)) ++at;
            record.cells.push_back({trimmed({start, at})});
        }
    } while (*at++ != '\n');
    record.text = lines.substr(0, offset());
}

}  // namespace weft::detail::csv
