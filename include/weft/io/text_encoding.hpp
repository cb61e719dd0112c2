#pragma once

namespace weft::io {

/// How a text file spells its characters.
enum class TextEncoding {
    detect,  ///< What the byte-order mark says, or else UTF-8.
    utf8,
    utf16_le,
    utf16_be,
    windows_1252,  ///< What Excel's plain "CSV" is in western Europe and the Americas; Latin-1 too.
};

}  // namespace weft::io
