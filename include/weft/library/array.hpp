// Arrays whose type is known at run time, so that the code around a model is no template.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/memory.hpp>
#include <weft/core/shape.hpp>

namespace weft::detail::library {

struct ElementType {
    std::string_view name;
    char kind;  ///< As in NumPy, or 'B' for bfloat16.
    Index bytes;
};

/// A type's position here is its number in the C interface.
inline constexpr std::array element_types{
    ElementType{"float", 'f', 4},    ElementType{"double", 'f', 8}, ElementType{"float16", 'f', 2},
    ElementType{"bfloat16", 'B', 2}, ElementType{"int", 'i', 4},    ElementType{"int64", 'i', 8},
    ElementType{"int8", 'i', 1},     ElementType{"uint8", 'u', 1},  ElementType{"bool", 'b', 1}};

template <class T>
inline constexpr auto type_number = static_cast<std::size_t>(
    std::ranges::find(element_types, element_name<T>(), &ElementType::name) -
    element_types.begin());

/// The product of the sizes.
inline Index count_of(std::span<const Index> sizes) noexcept {
    return std::accumulate(sizes.begin(), sizes.end(), Index{1}, std::multiplies<>());
}

/// Someone else's elements, in row-major order.
struct ArrayView {
    std::size_t type = 0;  ///< Among `element_types`.
    std::span<const Index> sizes{};
    const void* data = nullptr;
};

struct Array {
    std::size_t type = 0;
    std::vector<Index> sizes{};
    std::vector<unsigned char> bytes{};

    [[nodiscard]] ArrayView view() const noexcept { return {type, sizes, bytes.data()}; }

    /// Allocates only to grow, and throws if no memory could hold it.
    void reshape(std::size_t new_type, std::span<const Index> new_sizes) {
        type = new_type;
        sizes.assign(new_sizes.begin(), new_sizes.end());
        fit_bytes();
    }

    /// The same, to become like `other` but for one size.
    void reshape(const ArrayView& other, std::size_t axis, Index size) {
        type = other.type;
        sizes.assign(other.sizes.begin(), other.sizes.end());
        sizes[axis] = size;
        fit_bytes();
    }

    void fit_bytes() {
        bytes.resize(static_cast<std::size_t>(std::accumulate(
            sizes.begin(), sizes.end(), element_types[type].bytes, checked_product)));
    }
};

/// Copies `count` positions along an axis, in which alone the two arrays differ. They may share
/// their start, if `to` is the shorter.
inline void copy_along(std::size_t axis, const ArrayView& from, Index from_first, Array& to,
                       Index to_first, Index count) noexcept {
    const Index width = count_of(from.sizes.subspan(axis + 1)) * element_types[from.type].bytes;
    if (count * width == 0) return;
    const auto* const source = static_cast<const unsigned char*>(from.data);
    for (Index block = 0; block < count_of(from.sizes.first(axis)); ++block) {
        std::memmove(to.bytes.data() + (block * to.sizes[axis] + to_first) * width,
                     source + (block * from.sizes[axis] + from_first) * width,
                     static_cast<std::size_t>(count * width));
    }
}

/// Keeps only as many positions along an axis as the `int64_t` scalar `count` says.
inline void cut(Array& array, std::size_t axis, const Array& count) {
    std::int64_t wanted = 0;
    std::memcpy(&wanted, count.bytes.data(), sizeof wanted);
    std::array<Index, max_rank> whole{};
    std::ranges::copy(array.sizes, whole.begin());
    array.sizes[axis] = static_cast<Index>(std::clamp<std::int64_t>(wanted, 0, whole[axis]));
    const ArrayView from{array.type, {whole.data(), array.sizes.size()}, array.bytes.data()};
    copy_along(axis, from, 0, array, 0, array.sizes[axis]);
    array.fit_bytes();
}

}  // namespace weft::detail::library
