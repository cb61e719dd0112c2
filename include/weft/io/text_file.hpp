#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/text_encoding.hpp>
#include <weft/io/transcoder.hpp>

namespace weft::detail::files {

/// A file's text as UTF-8, in which every line ends with one '\n', the last too. What is ill-formed
/// in the file stays ill-formed, for whoever uses that part of the text to refuse.
class TextFile {
public:
    TextFile(const std::filesystem::path& path, io::TextEncoding encoding)
        : file_(path), encoding_(&encodings[static_cast<int>(encoding)]) {}

    /// Appends the next block's text, which may be none. False at the end, with `text` unchanged.
    bool append_to(std::string& text) {
        const std::size_t kept = block_.size();
        block_.resize(kept + block_bytes);
        const std::size_t count = file_.read(writable_bytes_of(block_).subspan(kept));
        block_.resize(kept + count);
        std::string_view bytes = block_;
        if (!std::exchange(started_, true)) bytes.remove_prefix(choose_encoding(bytes));
        if (count == 0) return finish(text);
        append_lines(text, decoder_ ? decode(bytes) : std::exchange(bytes, {}));
        block_.erase(0, block_.size() - bytes.size());
        return true;
    }

private:
    struct Encoding {
        const char* name;
        std::size_t unit_bytes;
        std::string_view mark;
    };

    /// Those of `io::TextEncoding` come first, in its order. UTF-32's mark starts with UTF-16's.
    static constexpr Encoding encodings[] = {{"UTF-8", 1, ""},
                                             {"UTF-8", 1, "\xef\xbb\xbf"},
                                             {"UTF-16LE", 2, "\xff\xfe"},
                                             {"UTF-16BE", 2, "\xfe\xff"},
                                             {"CP1252", 1, ""},
                                             {"UTF-32LE", 4, {"\xff\xfe\0\0", 4}},
                                             {"UTF-32BE", 4, {"\0\0\xfe\xff", 4}}};

    static constexpr std::size_t block_bytes = std::size_t{1} << 15U;
    static constexpr char ill_formed = '\xff';

    /// Returns the length of the byte-order mark, which overrides the option.
    std::size_t choose_encoding(std::string_view start) {
        if (start.starts_with("PK\3\4") || start.starts_with("\xd0\xcf\x11\xe0"))
            file_.fail<InvalidArgumentError>("is a workbook or an archive: save it as CSV");
        for (const Encoding& each : encodings) {
            if (!each.mark.empty() && start.starts_with(each.mark)) encoding_ = &each;
        }
        if (encoding_->unit_bytes == 1 && start.substr(0, 2).find('\0') != std::string_view::npos) {
            file_.fail<InvalidArgumentError>(
                "has no byte-order mark, but may be UTF-16: save it as UTF-8, or set .encoding");
        }
        if (std::string_view(encoding_->name) != "UTF-8")
            decoder_.emplace(encoding_->name, "UTF-8");
        return start.starts_with(encoding_->mark) ? encoding_->mark.size() : 0;
    }

    /// Leaves in `bytes` the start of a character that the next block completes.
    std::string_view decode(std::string_view& bytes) {
        decoded_.clear();
        while (!decoder_->convert(bytes, decoded_)) {
            decoded_ += ill_formed;
            bytes.remove_prefix(std::min(encoding_->unit_bytes, bytes.size()));
        }
        return decoded_;
    }

    /// Turns CR LF and a single CR into LF, also where a block ends between the two.
    void append_lines(std::string& text, std::string_view rest) {
        while (!rest.empty()) {
            const std::size_t start = last_ == '\r' && rest[0] == '\n' ? 1 : 0;
            const std::size_t cr = rest.find('\r');
            const std::string_view piece =
                rest.substr(0, cr == std::string_view::npos ? cr : cr + 1);
            text += piece.substr(start);
            last_ = piece.back();
            if (last_ == '\r') text.back() = '\n';
            rest.remove_prefix(piece.size());
        }
    }

    bool finish(std::string& text) {
        if (!block_.empty() && decoder_) text += last_ = ill_formed;
        block_.clear();
        if (last_ == '\n' || last_ == '\r') return false;
        text += last_ = '\n';
        return true;
    }

    InputFile file_;
    const Encoding* encoding_;
    std::optional<Transcoder> decoder_;
    std::string block_;
    std::string decoded_;
    bool started_ = false;
    char last_ = '\n';
};

}  // namespace weft::detail::files
