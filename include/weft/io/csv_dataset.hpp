#pragma once

#include <utility>

#include <weft/data/sources/range.hpp>
#include <weft/io/csv.hpp>

namespace weft::data {

/// `io::csv_rows` as a dataset, which reads the file anew in each pass. A bad row's error takes its
/// position, and the pass goes on. Allocates, but opens nothing; thread-safe.
template <class... Components>
[[nodiscard]] auto from_csv(io::CsvFile file, Components... components) {
    return from_range(io::csv_rows(std::move(file), std::move(components)...));
}

}  // namespace weft::data
