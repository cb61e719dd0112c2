#include <weft/io/csv.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "support.hpp"

namespace {

using namespace weft::io;

/// The length chooses the options, so that every input is also a plain CSV file.
CsvOptions options_for(std::size_t length) {
    switch (length % 8) {
        case 0:
            return {.decimal = ',', .encoding = TextEncoding::windows_1252, .max_row_bytes = 40};
        case 1:
            return {.delimiter = ' ', .comment = '#', .skip_rows = 1, .missing = {"NA"}};
        case 2:
            return {.names = {"a", "b", "c"}, .totals = CsvTotals::skip};
        case 3:
            return {.header_line = 2};
        default:
            return {};
    }
}

/// Goes on after every bad row. Returns the number of rows, and whether all were good.
std::pair<std::size_t, bool> stream(const std::filesystem::path& path, const auto& rows) {
    std::size_t count = 0;
    bool all_good = true;
    const bool opened = fuzz::accepts(path, [&] {
        for (auto row = rows.begin(); row != rows.end(); ++row, ++count) {
            all_good &= fuzz::accepts(path, [&] { *row; });
        }
    });
    return {count, opened && all_good};
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const CsvFile file(fuzz::file_of({data, size}), options_for(size));
    const auto [count, all_good] =
        stream(file.path, csv_rows(file, column<float>("a"), column<int>("b").or_default(0),
                                   label_column("c", {"x", "é"})));
    stream(file.path, csv_rows(file, column<bool>("a"), column<std::string>("B")));
    fuzz::accepts(file.path, [&] { return csv_classes(file, "c"); });

    if (all_good) {
        const auto [numbers, labels] =
            read_csv(file, columns<double>("a", "b").or_default(0), label_column("c", {"x", "é"}));
        fuzz::require(numbers.extent(0) == count, "a wider type reads the same rows");
    }
    return 0;
}
