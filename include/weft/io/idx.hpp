#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/idx_header.hpp>
#include <weft/io/input_file.hpp>
#include <weft/io/stored_number.hpp>

namespace weft::detail::files {

/// Lays a file's axes over the `wanted` ones, one for one. The last wanted axis that is not a
/// static 1 takes all that remain, unless it is the first: examples are never merged, so images
/// cannot pass for labels. False if the shapes do not fit.
inline bool match_axes(std::span<const Index> stored, const Dims& wanted, std::span<Index> sizes) {
    int last = wanted.rank - 1;
    while (last > 0 && wanted[last] == 1) --last;

    for (int axis = 0; axis < wanted.rank; ++axis) {
        const std::size_t most = axis == last && axis > 0 ? stored.size() : 1;
        const auto merged = stored.first(std::min(most, stored.size()));
        stored = stored.subspan(merged.size());

        Index size = 1;
        for (const Index factor : merged) {
            // An empty file's other axes can be of any size.
            if (factor != 0 && size > std::numeric_limits<Index>::max() / factor) return false;
            size *= factor;
        }
        if (wanted[axis].is_static() && wanted[axis].size() != size) return false;
        sizes[static_cast<std::size_t>(axis)] = size;
    }
    return std::all_of(stored.begin(), stored.end(), [](Index size) { return size == 1; });
}

template <class T, class Stored>
[[noreturn]] void refuse_value(InputFile& file, Stored value, std::size_t position) {
    std::array<char, 32> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    file.refuse_content("holds " + std::string(digits.data(), end) + " at element " +
                        std::to_string(position) + ", which does not fit " +
                        std::string(element_name<T>()));
}

/// Reads and converts a block at a time, so that the file's own bytes are never all in memory.
template <class Stored, class T>
void read_big_endian(InputFile& file, std::span<T> elements) {
    constexpr std::size_t block_size = (std::size_t{1} << 16U) / sizeof(Stored);
    std::vector<unsigned char> block;
    for (std::size_t done = 0; done < elements.size(); done += block_size) {
        const std::size_t count = std::min(block_size, elements.size() - done);
        block.resize(count * sizeof(Stored));
        if (const std::size_t length = file.read(block); length < block.size()) {
            file.fail<DataLossError>("is truncated: it holds " +
                                     std::to_string(done + length / sizeof(Stored)) + " of its " +
                                     std::to_string(elements.size()) + " elements");
        }
        const unsigned char* bytes = block.data();
        for (std::size_t i = 0; i < count; ++i) {
            const auto value = load_big_endian<Stored>(bytes + i * sizeof(Stored));
            if (!fits<T>(value)) refuse_value<T>(file, value, done + i);
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): these bytes are signed numbers.
            elements[done + i] = static_cast<T>(value);
        }
    }
}

template <class Result, class S>
Result allocate_for(const InputFile& file, const Extents<S>& extents) {
    try {
        return Result(Uninitialized{}, extents);
    } catch (const ResourceExhaustedError&) {
        file.fail<ResourceExhaustedError>("does not fit in memory as " + to_string(extents.all()));
    }
}

template <class T, Dim... Sizes>
Tensor<T, Sizes...> read_idx(const std::filesystem::path& path) {
    using Wanted = ShapeOf<Sizes...>;

    InputFile file(path);
    const IdxHeader header = read_idx_header(file);
    std::array<Index, sizeof...(Sizes)> sizes{};
    if (!match_axes(header.sizes, Wanted::dims, sizes)) {
        file.refuse_content("has the shape " + header.shape_text() + ", which cannot be read as " +
                            to_string(Wanted::dims));
    }

    auto tensor = allocate_for<Tensor<T, Sizes...>>(file, Extents<Wanted>(sizes));
    header.with_stored_type([&]<class Stored>(Stored) {
        read_big_endian<Stored>(file, std::span(tensor.data(), tensor.size()));
    });
    // Reading to the very end also verifies gzip's last checksum.
    if (std::array<unsigned char, 1> extra{}; file.read(extra) != 0) {
        file.fail<DataLossError>("has trailing bytes after the elements of its shape " +
                                 header.shape_text());
    }
    return tensor;
}

}  // namespace weft::detail::files

namespace weft::io {

/// Reads an IDX file, the format of MNIST, into a `Tensor<T, Sizes...>`. The file is plain or,
/// with `WEFT_WITH_ZLIB`, gzip; its content tells which. Axes after the first may be flattened, and
/// axes of size 1 added: [60000, 28, 28] reads as `<dynamic, 28, 28>`, `<dynamic, 784>` or
/// `<dynamic, 28, 28, 1>`. Blocks and allocates; thread-safe.
///
/// Throws `NotFoundError` for a missing file, `DataLossError` for one that is damaged or not IDX,
/// and `InvalidArgumentError` for another shape or a value that `T` cannot hold.
template <class T, Dim... Sizes>
[[nodiscard]] auto read_idx(const std::filesystem::path& path) {
    constexpr bool is_element = Element<T>;
    static_assert(is_element,
                  "weft: read_idx converts to float, double, int, int64_t, uint8_t or bool");
    return detail::files::read_idx<std::conditional_t<is_element, T, double>, Sizes...>(path);
}

}  // namespace weft::io
