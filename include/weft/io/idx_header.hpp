#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/index.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/stored_number.hpp>

namespace weft::detail::files {

/// An IDX file starts with two zero bytes, a code for the element type, the number of axes, and a
/// 32-bit size for each axis. The elements follow in row-major order. All is big-endian.
struct IdxHeader {
    unsigned char type_code = 0;
    std::vector<Index> sizes{};

    /// Calls `visit` with a value of the elements' type. False if the code stands for none.
    bool with_stored_type(auto visit) const {
        const auto offer = [&](unsigned char code, auto value) {
            if (code == type_code) visit(value);
            return code == type_code;
        };
        return offer(0x08, std::uint8_t{}) || offer(0x09, std::int8_t{}) ||
               offer(0x0b, std::int16_t{}) || offer(0x0c, std::int32_t{}) || offer(0x0d, float{}) ||
               offer(0x0e, double{});
    }

    /// Such as "[60000, 28, 28]".
    [[nodiscard]] std::string shape_text() const {
        std::string text;
        for (const Index size : sizes) text += (text.empty() ? "" : ", ") + std::to_string(size);
        return "[" + text + "]";
    }
};

/// Whether the product of `sizes` is at most `limit`, found without overflow.
inline bool product_within(std::span<const Index> sizes, std::uint64_t limit) noexcept {
    if (std::find(sizes.begin(), sizes.end(), 0) != sizes.end()) return true;
    for (const Index size : sizes) limit /= static_cast<std::uint64_t>(size);
    return limit > 0;
}

/// Reads the header, and makes sure that the file is long enough to hold what it declares.
inline IdxHeader read_idx_header(InputFile& file) {
    std::array<unsigned char, 4> word{};
    const std::size_t length = file.read(word);
    if (length == 0) file.fail<DataLossError>("is not an IDX file: it is empty");
    if (word[0] != 0 || word[1] != 0) {
        file.fail<DataLossError>("is not an IDX file: it does not start with two zero bytes");
    }
    if (length < word.size()) file.fail<DataLossError>("is truncated within its header");

    IdxHeader header{.type_code = word[2]};
    std::size_t element_bytes = 0;
    if (!header.with_stored_type([&](auto stored) { element_bytes = sizeof(stored); })) {
        file.fail<DataLossError>("is not an IDX file: no element type has the code " +
                                 std::to_string(header.type_code));
    }

    header.sizes.resize(word[3]);
    for (Index& size : header.sizes) {
        if (file.read(word) < word.size())
            file.fail<DataLossError>("is truncated within its header");
        size = load_big_endian<std::uint32_t>(word.data());
    }

    const std::uint64_t header_bytes = word.size() * (1 + header.sizes.size());
    const std::uint64_t room = file.size_bound() - std::min(header_bytes, file.size_bound());
    if (!product_within(header.sizes, room / element_bytes)) {
        file.fail<DataLossError>("is truncated: it is too short for its declared shape " +
                                 header.shape_text());
    }
    return header;
}

}  // namespace weft::detail::files
