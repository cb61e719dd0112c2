#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/json_string.hpp>
#include <weft/io/safetensors.hpp>

namespace weft::detail::safetensors {

/// A file in pieces, which spares a copy of the elements.
struct Image {
    std::string header{};  ///< With its length before it.
    std::vector<Bytes> data{};

    [[nodiscard]] bool exceeds_limit() const noexcept {
        return header.size() > length_bytes + max_header_bytes;
    }

    template <class Container = std::vector<std::byte>>
    [[nodiscard]] Container joined() const {
        std::size_t size = header.size();
        for (const Bytes piece : data) size += piece.size();
        Container file;
        file.reserve(size);
        const auto append = [&file](Bytes piece) {
            const auto* first =
                reinterpret_cast<const typename Container::value_type*>(piece.data());
            file.insert(file.end(), first, first + piece.size());
        };
        append(bytes_of(header));
        for (const Bytes piece : data) append(piece);
        return file;
    }
};

/// Equal contents give equal bytes. All text must be UTF-8, and no entry be named `metadata_key`.
/// An entry that is a whole number of cache lines can be made to start on one, by `boundary`.
template <class = OnDemand>
Image write(const Contents& contents, std::size_t boundary = 8) {
    using files::json_string;
    std::string json = "{" + json_string(metadata_key) + ":{";
    for (const auto& [key, value] : contents.metadata) {
        if (json.back() != '{') json += ',';
        json += json_string(key) + ':' + json_string(value);
    }
    json += '}';

    // With the widest elements first and the header padded, each entry is aligned in a mapped file.
    Image image;
    std::uint64_t offset = 0;
    for (const std::size_t width : {64U, 8U, 4U, 2U, 1U, 0U}) {
        for (const auto& [name, entry] : contents.entries) {
            const bool fills_lines = boundary == 64 && entry.data.size() % boundary == 0;
            if ((fills_lines ? boundary : element_bytes(entry.dtype)) != width) continue;
            json += ',' + json_string(name) + R"(:{"dtype":)" + json_string(entry.dtype);
            json += R"(,"shape":)" + shape_text(entry.shape);
            json += R"(,"data_offsets":)" + shape_text({offset, offset + entry.data.size()}) + '}';
            offset += entry.data.size();
            image.data.push_back(entry.data);
        }
    }
    json += '}';
    while ((length_bytes + json.size()) % boundary != 0) json += ' ';

    files::append_little_endian<std::uint64_t>(image.header, json.size());
    image.header += json;
    return image;
}

}  // namespace weft::detail::safetensors
