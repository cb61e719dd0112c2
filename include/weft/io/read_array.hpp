#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/core/tensor.hpp>
#include <weft/io/byte_order.hpp>
#include <weft/io/content.hpp>
#include <weft/io/stored_array.hpp>
#include <weft/io/stored_number.hpp>

// From the elements that follow a header to a Tensor: what IDX, .npy and .npz have in common.

namespace weft::detail::files {

/// Converts an array's elements to `T`, in the order of the file. It reads a block at a time, so
/// that the file's own bytes are never all in memory.
template <class T>
class ElementReader {
public:
    static constexpr std::size_t block_size = std::size_t{1} << 14U;

    ElementReader(Content& content, StoredType type, std::size_t total)
        : content_(content), type_(type), total_(total) {}

    [[nodiscard]] std::size_t remaining() const noexcept { return total_ - done_; }

    /// Writes the next `block_size` elements, or the rest, to `elements`.
    std::span<T> read_block(T* elements) {
        const std::span<T> block(elements, std::min(block_size, remaining()));
        bytes_.resize(block.size() * type_.bytes);
        if (const std::size_t length = content_.read(bytes_); length < bytes_.size()) {
            content_.fail<DataLossError>("is truncated: it holds " +
                                         std::to_string(done_ + length / type_.bytes) + " of its " +
                                         std::to_string(total_) + " elements");
        }
        type_.visit([&]<class Stored>(Stored) { this->template convert<Stored>(block); });
        done_ += block.size();
        return block;
    }

private:
    template <class Stored>
    void convert(std::span<T> block) {
        const unsigned char* bytes = bytes_.data();
        const std::endian order = type_.order;
        for (std::size_t i = 0; i < block.size(); ++i) {
            const auto value = number(load_in_order<Stored>(bytes + i * sizeof(Stored), order));
            if (!fits<T>(value)) refuse(value, done_ + i);
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): these bytes are signed numbers.
            block[i] = static_cast<T>(static_cast<Computed<T>>(value));
        }
    }

    template <Number Stored>
    static Computed<Stored> number(Stored value) noexcept {
        return value;
    }
    static int number(Truth value) noexcept { return value.byte != 0 ? 1 : 0; }

    [[noreturn]] void refuse(Number auto value, std::size_t position) {
        std::array<char, 32> digits{};
        char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
        content_.refuse_content("holds " + std::string(digits.data(), end) + " at element " +
                                std::to_string(position) + ", which does not fit " +
                                std::string(element_name<T>()));
    }

    Content& content_;
    StoredType type_;
    std::size_t total_;
    std::size_t done_ = 0;
    Deferred<std::vector<unsigned char>, T> bytes_;
};

/// The row-major offsets of an array's elements, in column-major order.
template <class = OnDemand>
class ColumnMajorWalk {
public:
    explicit ColumnMajorWalk(std::span<const Index> sizes) {
        Index stride = 1;
        for (std::size_t axis = sizes.size(); axis > 0; stride *= sizes[--axis]) {
            if (sizes[axis - 1] > 1) axes_.insert(axes_.begin(), {sizes[axis - 1], stride});
        }
    }

    Index next() noexcept {
        const Index current = offset_;
        for (Axis& axis : axes_) {
            offset_ += axis.stride;
            if (++axis.index < axis.size) break;
            offset_ -= axis.size * axis.stride;
            axis.index = 0;
        }
        return current;
    }

private:
    struct Axis {
        Index size = 0;
        Index stride = 0;
        Index index = 0;
    };

    std::vector<Axis> axes_;
    Index offset_ = 0;
};

template <class T>
void read_elements(Content& content, const StoredArray& array, std::span<T> elements) {
    ElementReader<T> reader(content, array.type, elements.size());
    if (array.column_major) {
        const auto block = std::make_unique<T[]>(reader.block_size);
        for (ColumnMajorWalk<> walk(array.sizes); reader.remaining() > 0;) {
            for (const T value : reader.read_block(block.get()))
                *(elements.begin() + walk.next()) = value;
        }
    } else {
        while (reader.remaining() > 0) reader.read_block(elements.last(reader.remaining()).data());
    }

    // Reading to the very end also verifies the last checksum.
    if (std::array<unsigned char, 1> extra{}; content.read(extra) != 0) {
        content.fail<DataLossError>("has trailing bytes after the elements of its shape " +
                                    array.shape_text());
    }
}

/// Finds the sizes with which `array` is read as the shape `wanted`, or throws.
template <class = OnDemand>
void find_sizes(Content& content, const StoredArray& array, const Dims& wanted,
                std::span<Index> sizes) {
    if (!array.fits_within(content.size_bound())) {
        content.fail<DataLossError>("is truncated: it is too short for its declared shape " +
                                    array.shape_text());
    }
    if (!match_axes(array.sizes, wanted, sizes)) {
        content.refuse_content("has the shape " + array.shape_text() +
                               ", which cannot be read as " + to_string(wanted));
    }
}

template <class Result, class S>
Result allocate_for(const Content& content, const Extents<S>& extents) {
    try {
        return Result(Uninitialized{}, extents);
    } catch (const ResourceExhaustedError&) {
        content.fail<ResourceExhaustedError>(
            str_cat({"does not fit in memory as ", to_string(extents.all())}));
    }
}

/// Reads the rest of `content`, whose header was `array`.
template <class T, Dim... Sizes>
Tensor<T, Sizes...> read_array(Content& content, const StoredArray& array) {
    using Wanted = ShapeOf<Sizes...>;
    std::array<Index, sizeof...(Sizes)> sizes{};
    find_sizes(content, array, Wanted::dims, sizes);
    auto tensor = allocate_for<Tensor<T, Sizes...>>(content, Extents<Wanted>(sizes));
    read_elements(content, array, std::span(tensor.data(), tensor.size()));
    return tensor;
}

}  // namespace weft::detail::files
