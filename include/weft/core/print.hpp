#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <type_traits>

#include <weft/core/element.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

template <class T>
void print_element(std::ostream& out, T value) {
    if constexpr (std::is_same_v<T, bool>) {
        out << (value ? "true" : "false");
    } else {
        out << +static_cast<Computed<T>>(value);  // A byte is a number here, not a character.
    }
}

template <class T>
void print_axes(std::ostream& out, const T* data, std::span<const Index> sizes, bool abridge) {
    if (sizes.empty()) return print_element(out, *data);
    constexpr Index kept = 3;
    Index stride = 1;
    for (const Index size : sizes.subspan(1)) stride *= size;
    out << '[';
    for (Index i = 0; i < sizes[0]; ++i) {
        if (i > 0) out << ", ";
        if (abridge && i == kept && sizes[0] > 2 * kept) {
            out << "..., ";
            i = sizes[0] - kept;
        }
        print_axes(out, data + i * stride, sizes.subspan(1), abridge);
    }
    out << ']';
}

/// Nested brackets on one line. Beyond 1000 elements, only both ends of each axis.
template <class T>
void print_elements(std::ostream& out, const T* data, std::span<const Index> sizes) {
    Index count = 1;
    for (const Index size : sizes) count *= size;
    print_axes(out, data, sizes, count > 1000);
}

}  // namespace weft::detail
