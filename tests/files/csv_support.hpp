#pragma once

#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/csv.hpp>

#include "files/support.hpp"

namespace files_test::csv {

using namespace weft::io;
using Texts = std::vector<std::string>;

/// For each row of the columns `a` and `b`, "a|b", or its error without the file's name.
inline Texts outcomes(const std::string& bytes, const CsvOptions& options = {},
                      const std::string& a = "a", const std::string& b = "b") {
    const fs::path path = sample(bytes);
    const std::string prefix = "weft: \"" + path.string() + "\" ";
    const auto rows = csv_rows({path, options}, column<std::string>(a).or_default(""),
                               column<std::string>(b).or_default(""));
    Texts all;
    for (auto row = rows.begin(); row != std::default_sentinel; ++row) {
        try {
            all.push_back(std::get<0>(*row) + '|' + std::get<1>(*row));
        } catch (const InvalidArgumentError& error) {
            REQUIRE(std::string_view(error.what()).starts_with(prefix));
            all.emplace_back(error.what() + prefix.size());
        }
    }
    return all;
}

/// The column `a`.
template <class T = double>
std::vector<T> values(const std::string& bytes, const CsvOptions& options = {}) {
    const Tensor<T, dynamic> read = read_csv({sample(bytes), options}, column<T>("a"));
    return std::vector<T>(read.begin(), read.end());
}

template <class T = double>
void check_refused(const std::string& bytes, const std::string& cause,
                   const CsvOptions& options = {}) {
    CAPTURE(bytes);
    check_refusal<InvalidArgumentError>(bytes, cause, [&](const fs::path& path) {
        return read_csv({path, options}, column<T>("a"));
    });
}

inline std::string utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += static_cast<char>(big_endian ? unit / 256 : unit % 256);
        bytes += static_cast<char>(big_endian ? unit % 256 : unit / 256);
    }
    return bytes;
}

}  // namespace files_test::csv
