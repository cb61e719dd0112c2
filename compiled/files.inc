// Reading and writing files.

namespace weft::detail::files {

WEFT_EXTERN template std::unique_ptr<Content> open_input(const std::filesystem::path&);
WEFT_EXTERN template StoredArray read_idx_header(Content&);
WEFT_EXTERN template StoredArray read_npy_header(Content&);
WEFT_EXTERN template zip::Entry find_array(RawFile&, std::string_view);
WEFT_EXTERN template void find_sizes(Content&, const StoredArray&, const Dims&, std::span<Index>);
WEFT_EXTERN template void read_elements(Content&, const StoredArray&, std::span<float>);
WEFT_EXTERN template void read_elements(Content&, const StoredArray&, std::span<double>);
WEFT_EXTERN template void read_elements(Content&, const StoredArray&, std::span<int>);
WEFT_EXTERN template void read_elements(Content&, const StoredArray&, std::span<std::int64_t>);
WEFT_EXTERN template void read_elements(Content&, const StoredArray&, std::span<std::uint8_t>);

}  // namespace weft::detail::files

namespace weft::detail::csv {

WEFT_EXTERN template std::unique_ptr<Table> open_table(const io::CsvFile&, const Selection&);

}  // namespace weft::detail::csv

namespace weft::io {

WEFT_EXTERN template std::vector<std::string> csv_classes(const CsvFile&, std::string_view);
WEFT_EXTERN template void write_npz(const std::filesystem::path&, const std::vector<NpzEntry>&);

}  // namespace weft::io
