#pragma once

#include <cstddef>
#include <string>

#include <weft/core/errors.hpp>
#include <weft/io/csv/file.hpp>
#include <weft/io/path_text.hpp>

namespace weft::detail::csv {

/// A message that names the file. `cause` continues the sentence.
inline std::string message_about(const io::CsvFile& file, const std::string& cause) {
    return str_cat({"weft: \"", files::text_of(file.path), "\" ", cause});
}

[[noreturn]] inline void refuse(const io::CsvFile& file, const std::string& cause) {
    throw InvalidArgumentError(message_about(file, cause));
}

inline std::string line_text(std::size_t line) { return "line " + std::to_string(line); }

/// A character as C++ spells it, for advice that can be pasted.
inline std::string literal(char character) {
    return character == '\t' ? "'\\t'" : std::string{'\'', character, '\''};
}

inline constexpr const char* encoding_advice =
    "save the file as UTF-8, or set .encoding, such as to TextEncoding::windows_1252";

}  // namespace weft::detail::csv
