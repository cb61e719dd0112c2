#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/csv/errors.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/csv/header.hpp>
#include <weft/io/csv/header_search.hpp>
#include <weft/io/csv/layout.hpp>
#include <weft/io/csv/number.hpp>
#include <weft/io/csv/record_reader.hpp>
#include <weft/io/csv/row_names.hpp>
#include <weft/io/excerpt.hpp>

namespace weft::detail::csv {

template <class Later = OnDemand>
void check_options(const io::CsvFile& file, std::span<const std::string> wanted) {
    const io::CsvOptions& options = file.options;
    const auto require = [&](bool holds, const std::string& rule) {
        if (!holds) refuse(file, "cannot be read: " + rule);
    };
    const char delimiter = options.delimiter.value_or(',');
    require(is_ascii(delimiter) && delimiter != '"' && delimiter != '\n' && delimiter != '\r',
            ".delimiter must be ASCII, and neither a quote nor a line break");
    require(options.decimal.value_or('.') == '.' || options.decimal == ',',
            ".decimal must be '.' or ','");
    require(options.header_line != 0U, ".header_line counts from 1");
    if (options.names.empty()) return;
    const auto lacking = Deferred<Header<>, Later>(options.names).lacking(wanted);
    require(lacking.empty(), ".names lacks " + files::excerpts(lacking));
}

template <class = OnDemand>
std::size_t locate(const io::CsvFile& file, const Header<>& header, const std::string& name) {
    const std::vector<std::size_t> found = header.find(name);
    if (found.size() > 1) {
        refuse(file, "has the name " + files::excerpt(name) + " on columns " +
                         std::to_string(found[0] + 1) + " and " + std::to_string(found[1] + 1) +
                         ": give them others with .header_line and .names");
    }
    return found[0];
}

/// What lies above the header is dropped, so it must not be data, as it is in a file whose lines
/// have been sorted or shuffled.
template <class = OnDemand>
void check_no_data_above(const io::CsvFile& file, const Layout& layout) {
    const auto filled = [](const auto& cells) {
        return std::count_if(cells.begin(), cells.end(), [](const auto& c) { return !c.empty(); });
    };
    RecordReader records(file, layout.delimiter, 1);
    for (const Record* row = records.next(); row && row->line < layout.line; row = records.next()) {
        const auto has_number = [row](std::size_t column) {
            return is_number(row->cells[column].text);
        };
        if (row->cells.size() == layout.names.size() &&
            filled(row->cells) >= filled(layout.names) &&
            std::any_of(layout.columns.begin(), layout.columns.end(), has_number)) {
            refuse(file, line_text(row->line) + " looks like data, but the header is on " +
                             line_text(layout.line) + ": move it up, or set .header_line");
        }
    }
}

/// A row that has one wanted name may well be a title, with the real header below it.
template <class = OnDemand>
void check_not_a_title(const io::CsvFile& file, const Layout& layout, const std::string& name) {
    // By default pandas calls its columns 0, 1 and so on, which data may hold too.
    const bool is_alone =
        std::count(layout.names.begin(), layout.names.end(), "") + 1 == std::ssize(layout.names);
    if (name == "0" || (is_number(name, '.') && !is_alone)) return;

    const std::string delimiters =
        layout.names.size() > 1 ? std::string{layout.delimiter} : possible_delimiters(file.options);
    for (const char delimiter : delimiters) {
        RecordReader below(file, delimiter, layout.line);
        below.next();
        const Record* row = nullptr;
        for (std::size_t count = 0; count < sampled_rows && (row = below.next()); ++count) {
            if (Header<>(*row).find(name).empty()) continue;
            refuse(file, "has " + files::excerpt(name) + " on " + line_text(layout.line) +
                             " and on " + line_text(row->line) + ": set .header_line");
        }
    }
}

/// Some programs end every row of data with a delimiter, or only the header. That is accepted only
/// if no row is as wide as the header: else an empty cell too many means that the others have
/// moved.
template <class = OnDemand>
std::size_t row_width(const io::CsvFile& file, const Layout& layout) {
    std::size_t named = layout.names.size();
    while (layout.names[named - 1].empty()) --named;

    DataRecords records(file, layout);
    std::optional<std::size_t> width;
    const Record* row = nullptr;
    for (std::size_t count = 0; count < sampled_rows && (row = records.next()); ++count) {
        if (row->flaw != Flaw::none) continue;
        const std::size_t cells = row->cells.size();
        if (cells == layout.names.size()) return cells;
        if (!width && row->filled_width() <= named && named <= cells) width = cells;
    }
    return width.value_or(layout.names.size());
}

/// Finds one or more chosen columns, or throws.
template <class Later = OnDemand>
Layout find_layout(const io::CsvFile& file, const Selection& selection) {
    const std::span<const std::string> wanted = selection.names;
    check_options(file, wanted);
    Layout layout = Deferred<HeaderSearch<>, Later>(file, wanted).run();
    const Deferred<Header<>, Later> header(layout.names);
    for (const std::string& name : wanted) layout.columns.push_back(locate(file, header, name));
    for (const std::size_t field : selection.numeric_fields)
        layout.numeric_columns.push_back(layout.columns[field]);

    if (file.options.names.empty() && !file.options.header_line) {
        check_no_data_above(file, layout);
        if (wanted.size() == 1) check_not_a_title(file, layout, wanted[0]);
    }
    if (layout.line > 0 && has_row_names(file, layout)) {
        layout.names.emplace(layout.names.begin());
        for (std::size_t& column : layout.columns) ++column;
        for (std::size_t& column : layout.numeric_columns) ++column;
    }
    layout.width = row_width(file, layout);
    return layout;
}

}  // namespace weft::detail::csv
