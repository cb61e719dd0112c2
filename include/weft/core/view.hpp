#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <utility>

#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/target.hpp>

namespace weft::detail {

/// The run-time sizes of a value of shape `S`. Empty if they are all static.
template <class S>
class Extents {
public:
    static constexpr auto rank = static_cast<std::size_t>(S::rank);
    using Array = std::array<Index, rank>;

    /// Run-time sizes start at zero.
    constexpr Extents() = default;

    /// Static axes ignore their entries in `sizes`.
    constexpr explicit Extents([[maybe_unused]] const Array& sizes) noexcept {
        if constexpr (!is_static_shape<S>) sizes_ = sizes;
    }

    /// A `Fixed` if the axis is static, else an `Index`.
    template <int Axis>
    [[nodiscard]] constexpr auto extent() const noexcept {
        if constexpr (S::dims[Axis].is_static()) {
            return Fixed<S::dims[Axis].size()>{};
        } else {
            return sizes_[Axis];
        }
    }

    /// A negative axis counts from the end.
    [[nodiscard]] constexpr Index extent(int axis) const noexcept {
        return all()[static_cast<std::size_t>(resolve_axis(axis, S::rank))];
    }

    /// The product of the sizes of axes `Begin` up to `End`; a `Fixed` if they are static.
    template <int Begin = 0, int End = S::rank>
    [[nodiscard]] constexpr auto count() const noexcept {
        if constexpr (Begin >= End) {
            return Fixed<1>{};
        } else {
            return extent<Begin>() * count<Begin + 1, End>();
        }
    }

    [[nodiscard]] constexpr Array all() const noexcept {
        return [this]<int... Axis>(std::integer_sequence<int, Axis...>) {
            return Array{Index{this->template extent<Axis>()}...};
        }(std::make_integer_sequence<int, S::rank>{});
    }

private:
    struct None {};
    WEFT_NO_UNIQUE_ADDRESS std::conditional_t<is_static_shape<S>, None, Array> sizes_{};
};

/// Row-major elements that someone else owns, at any alignment.
template <class T, class S>
struct View : Extents<S> {
    using Element = std::remove_const_t<T>;
    using Shape = S;

    T* data = nullptr;

    [[nodiscard]] constexpr T& operator[](Index flat) const noexcept { return data[flat]; }
    [[nodiscard]] constexpr T* begin() const noexcept { return data; }
    [[nodiscard]] constexpr T* end() const noexcept { return data + Index{this->count()}; }
};

/// Such as "[32, 784]".
template <std::size_t Rank>
std::string to_string(const std::array<Index, Rank>& sizes) {
    Dims dims;
    for (const Index size : sizes) dims.push(size);
    return to_string(dims);
}

}  // namespace weft::detail
