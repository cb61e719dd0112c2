#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <weft/io/csv/file.hpp>
#include <weft/io/csv/record.hpp>
#include <weft/io/text_file.hpp>

namespace weft::detail::csv {

/// Streams a file's records, other than comments. It holds one record and one block.
class RecordReader {
public:
    /// `width` is the number of cells in a row, if that is known.
    RecordReader(const io::CsvFile& file, char delimiter, std::size_t first_line,
                 std::size_t width = 0)
        : file_(file.path, file.options.encoding),
          delimiter_(delimiter),
          width_(width),
          comment_(file.options.comment),
          max_bytes_(file.options.max_row_bytes) {
        while (line_ < first_line && has_text()) skip_line();
    }

    /// The next record, which is valid until the next call, or null at the end.
    const Record* next_even_if_blank() {
        leave_record();
        while (has_text() && buffer_[start_] == comment_) skip_line();
        if (!has_text()) return nullptr;
        read_record();
        return &record_;
    }

    const Record* next() {
        const Record* record = next_even_if_blank();
        while (record != nullptr && record->is_blank()) record = next_even_if_blank();
        return record;
    }

private:
    void read_record() {
        record_.line = line_;
        while (!split_loaded_lines() && buffer_.size() - start_ <= max_bytes_ && load()) {
        }
        if (delimiter_ == '\t' && record_.flaw != Flaw::too_long && has_stray_quote())
            split<Quotes::within_cells>(first_line(), delimiter_, record_);
        if (record_.text.size() > max_bytes_) record_.flaw = Flaw::too_long;
    }

    [[nodiscard]] std::string_view first_line() const noexcept {
        return std::string_view(buffer_).substr(start_, buffer_.find('\n', start_) + 1 - start_);
    }

    /// Most programs write tab-separated text without quoting it, so a cell may just start with a
    /// quote. That shows in a flaw, in too few cells, or in several lines that are each a whole
    /// row.
    [[nodiscard]] bool has_stray_quote() const noexcept {
        std::string_view text = record_.text;
        if (record_.flaw != Flaw::none) return width_ > 0 || first_line().find('\t') != text.npos;
        if (record_.cells.size() < width_) return true;
        if (text.find('\n') + 1 == text.size()) return false;

        const std::size_t width = width_ > 0 ? width_ : record_.cells.size();
        std::size_t whole_rows = 0;
        while (!text.empty()) {
            const std::string_view line = text.substr(0, text.find('\n') + 1);
            if (static_cast<std::size_t>(std::count(line.begin(), line.end(), '\t')) + 1 >= width)
                ++whole_rows;
            text.remove_prefix(line.size());
        }
        return whole_rows > 1;
    }

    /// False if the record may go on beyond what is loaded.
    bool split_loaded_lines() {
        const std::string_view loaded = std::string_view(buffer_).substr(start_);
        if (start_ < lines_end_) {
            split(loaded.substr(0, lines_end_ - start_), delimiter_, record_);
            if (record_.flaw != Flaw::open_quote) return true;
        } else {
            record_.cells.clear();
            record_.flaw = Flaw::too_long;
        }
        record_.text = loaded;
        return false;
    }

    /// After a flaw, nobody knows where the record ends. Going on at its second line keeps a stray
    /// quote from taking good rows with it.
    void leave_record() {
        if (record_.flaw != Flaw::none) {
            skip_line();
        } else {
            start_ += record_.text.size();
            line_ += count_lines(record_.text);
        }
        record_.flaw = Flaw::none;
        record_.text = {};
    }

    void skip_line() {
        while (start_ >= lines_end_) {
            start_ = buffer_.size();
            if (!load()) return;
        }
        start_ = buffer_.find('\n', start_) + 1;
        ++line_;
    }

    bool has_text() {
        while (start_ == buffer_.size()) {
            if (!load()) return false;
        }
        return true;
    }

    /// False at the end of the file, and then views of the buffer stay valid.
    bool load() {
        if (!file_.append_to(buffer_)) return false;
        buffer_.erase(0, start_);
        start_ = 0;
        const std::size_t last_break = buffer_.rfind('\n');
        lines_end_ = last_break == std::string::npos ? 0 : last_break + 1;
        return true;
    }

    files::TextFile file_;
    char delimiter_;
    std::size_t width_;
    std::optional<char> comment_;
    std::size_t max_bytes_;

    std::string buffer_;
    std::size_t start_ = 0;      ///< Where the current record starts in the buffer.
    std::size_t lines_end_ = 0;  ///< Where the buffer's whole lines end.
    std::size_t line_ = 1;       ///< The line at `start_`.
    Record record_;
};

}  // namespace weft::detail::csv
