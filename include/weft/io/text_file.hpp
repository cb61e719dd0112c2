#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/text_encoding.hpp>
#include <weft/io/utf8.hpp>

namespace weft::detail::files {

/// A file's text as UTF-8, in which every line ends with one '\n', the last too. What is ill-formed
/// in the file stays ill-formed, for whoever uses that part of the text to refuse.
class TextFile {
public:
    TextFile(const std::filesystem::path& path, io::TextEncoding encoding)
        : file_(path), encoding_(encoding) {}

    /// Appends the next block's text, which may be none. False at the end, with `text` unchanged.
    bool append_to(std::string& text) {
        block_.resize(block_bytes);
        block_.resize(file_.read(writable_bytes_of(block_)));
        std::string_view bytes = block_;
        if (!std::exchange(started_, true)) bytes.remove_prefix(recognise(bytes));
        if (block_.empty()) return finish(text);
        append_lines(text, decode(bytes));
        return true;
    }

private:
    using Encoding = io::TextEncoding;

    static constexpr std::size_t block_bytes = std::size_t{1} << 15U;
    static constexpr char ill_formed = '\xff';

    /// Settles the encoding, and returns the length of the byte-order mark.
    std::size_t recognise(std::string_view start) {
        using namespace std::string_view_literals;
        if (start.starts_with("PK\3\4") || start.starts_with("\xd0\xcf\x11\xe0")) {
            file_.fail<InvalidArgumentError>("is a workbook or an archive: save it as CSV");
        }
        if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) {
            file_.fail<InvalidArgumentError>("is UTF-32: save it as UTF-8");
        }
        for (const auto& [mark, encoding] : {std::pair{"\xef\xbb\xbf"sv, Encoding::utf8},
                                             {"\xff\xfe"sv, Encoding::utf16_le},
                                             {"\xfe\xff"sv, Encoding::utf16_be}}) {
            if (!start.starts_with(mark)) continue;
            encoding_ = encoding;
            return mark.size();
        }
        if (encoding_ == Encoding::detect && start.size() >= 2) {
            if (start[0] == '\0') encoding_ = Encoding::utf16_be;
            if (start[1] == '\0') encoding_ = Encoding::utf16_le;
        }
        return 0;
    }

    std::string_view decode(std::string_view bytes) {
        decoded_.clear();
        if (encoding_ == Encoding::windows_1252) {
            decode_windows_1252(bytes);
        } else if (encoding_ == Encoding::utf16_le) {
            decode_utf16(bytes, std::endian::little);
        } else if (encoding_ == Encoding::utf16_be) {
            decode_utf16(bytes, std::endian::big);
        } else {
            return bytes;
        }
        return decoded_;
    }

    void decode_windows_1252(std::string_view bytes) {
        // Every other byte is its own code point.
        constexpr std::u32string_view from_0x80 =
            U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
        for (const unsigned char byte : bytes_of(bytes)) {
            append_utf8(decoded_, byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80U] : byte);
        }
    }

    void decode_utf16(std::string_view bytes, std::endian order) {
        for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
            const char32_t unit = load_in_order<std::uint16_t>(bytes_of(bytes).data(), order);
            const bool is_high = unit >= 0xd800 && unit < 0xdc00;
            const bool is_low = unit >= 0xdc00 && unit < 0xe000;
            const char32_t high = std::exchange(high_surrogate_, is_high ? unit : 0);
            if (is_low != (high != 0)) decoded_ += ill_formed;
            if (is_low && high != 0) {
                append_utf8(decoded_, 0x10000 + ((high - 0xd800) << 10U) + (unit - 0xdc00));
            } else if (!is_low && !is_high) {
                append_utf8(decoded_, unit);
            }
        }
        // Only the last block can be odd.
        if (!bytes.empty()) decoded_ += ill_formed;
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
        if (std::exchange(high_surrogate_, 0) != 0) text += last_ = ill_formed;
        if (last_ == '\n' || last_ == '\r') return false;
        text += last_ = '\n';
        return true;
    }

    InputFile file_;
    Encoding encoding_;
    std::string block_;
    std::string decoded_;
    bool started_ = false;
    char32_t high_surrogate_ = 0;
    char last_ = '\n';
};

}  // namespace weft::detail::files
