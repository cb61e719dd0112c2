#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/content.hpp>
#include <weft/io/stored_array.hpp>

// An IDX file starts with two zero bytes, a code for the element type, the number of axes, and a
// 32-bit size for each axis. The elements follow in row-major order. All is big-endian.

namespace weft::detail::files {

inline StoredType idx_type(const Content& file, unsigned char code) {
    constexpr std::endian big = std::endian::big;
    if (code == 0x08) return {'u', 1, big};
    if (code == 0x09) return {'i', 1, big};
    if (code == 0x0b) return {'i', 2, big};
    if (code == 0x0c) return {'i', 4, big};
    if (code == 0x0d) return {'f', 4, big};
    if (code == 0x0e) return {'f', 8, big};
    file.fail<DataLossError>("is not an IDX file: no element type has the code " +
                             std::to_string(code));
}

template <class = OnDemand>
StoredArray read_idx_header(Content& file) {
    std::array<unsigned char, 4> word{};
    const std::size_t length = file.read(word);
    if (length == 0) file.fail<DataLossError>("is not an IDX file: it is empty");
    if (word[0] != 0 || word[1] != 0) {
        file.fail<DataLossError>("is not an IDX file: it does not start with two zero bytes");
    }
    if (length < word.size()) file.fail<DataLossError>("is truncated within its header");

    StoredArray array{.type = idx_type(file, word[2])};
    array.sizes.resize(word[3]);
    for (Index& size : array.sizes) {
        if (file.read(word) < word.size()) {
            file.fail<DataLossError>("is truncated within its header");
        }
        size = load_in_order<std::uint32_t>(word.data(), std::endian::big);
    }
    array.header_bytes = word.size() * (1 + array.sizes.size());
    return array;
}

}  // namespace weft::detail::files
