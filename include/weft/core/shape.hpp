#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>

#include <weft/core/dim.hpp>
#include <weft/core/formula.hpp>
#include <weft/core/index.hpp>
#include <weft/core/str_cat.hpp>

namespace weft::detail {

inline constexpr int max_rank = 6;

/// The sizes of a value at run time. Those beyond its rank are 0.
using AxisSizes = std::array<Index, max_rank>;

/// A shape as a value, for shape rules to compute with. It has room for more than `max_rank`
/// axes so that a rule can finish and its builder can report the excess.
struct Dims {
    int rank = 0;
    Dim at[2 * max_rank]{};

    constexpr Dims() = default;
    constexpr Dims(std::initializer_list<Dim> sizes) noexcept {
        for (const Dim& size : sizes) push(size);
    }

    constexpr const Dim& operator[](int axis) const noexcept { return at[axis]; }
    constexpr void push(const Dim& size) noexcept { at[rank++] = size; }

    /// The size `offset` axes before the last, or 1 beyond the first: what broadcasting compares.
    [[nodiscard]] constexpr Dim from_back(int offset) const noexcept {
        return offset < rank ? at[rank - 1 - offset] : Dim(1);
    }

    [[nodiscard]] constexpr Dims between(int begin, int end) const noexcept {
        Dims part;
        for (int axis = begin; axis < end; ++axis) part.push(at[axis]);
        return part;
    }

    [[nodiscard]] constexpr Dims followed_by(const Dims& tail) const noexcept {
        Dims joined = *this;
        for (int axis = 0; axis < tail.rank; ++axis) joined.push(tail[axis]);
        return joined;
    }

    [[nodiscard]] constexpr Dims with(int axis, const Dim& size) const noexcept {
        Dims changed = *this;
        changed.at[axis] = size;
        return changed;
    }

    [[nodiscard]] constexpr int dynamic_count() const noexcept {
        int count = 0;
        for (int axis = 0; axis < rank; ++axis) count += at[axis].is_static() ? 0 : 1;
        return count;
    }

    /// The product of the static sizes.
    [[nodiscard]] constexpr Index static_size() const noexcept {
        Index product = 1;
        for (int axis = 0; axis < rank; ++axis) {
            if (at[axis].is_static()) product *= at[axis].size();
        }
        return product;
    }

    [[nodiscard]] constexpr Dim element_count() const noexcept {
        Dim product = 1;
        for (int axis = 0; axis < rank; ++axis) product = product * at[axis];
        return product;
    }

    /// Equal for shapes with equally many elements. That number may be too long to spell out, so
    /// this is its value where each factor is its own hash.
    [[nodiscard]] constexpr Hash count_hash() const noexcept {
        auto product = static_cast<Hash>(static_size());
        for (int axis = 0; axis < rank; ++axis) {
            if (!at[axis].is_static()) product *= value_at_hashes(at[axis]);
        }
        return product;
    }

    [[nodiscard]] constexpr bool is_valid() const noexcept {
        for (int axis = 0; axis < rank; ++axis) {
            if (at[axis].size() < 0) return false;
        }
        return rank <= max_rank;
    }

    friend constexpr bool operator==(const Dims& a, const Dims& b) noexcept {
        for (int axis = 0; axis < a.rank; ++axis) {
            if (a[axis] != b[axis]) return false;
        }
        return a.rank == b.rank;
    }
};

/// Whether NumPy's broadcasting stretches `from` into `to`.
constexpr bool broadcasts_to(const Dims& from, const Dims& to) noexcept {
    for (int back = 0; back < from.rank; ++back) {
        if (from.from_back(back) != 1 && from.from_back(back) != to.from_back(back)) return false;
    }
    return from.rank <= to.rank;
}

/// The shape that all of `shapes` broadcast to, if there is one; `broadcasts_to` tells.
constexpr Dims broadcast(std::initializer_list<Dims> shapes) noexcept {
    int rank = 0;
    for (const Dims& shape : shapes) rank = shape.rank > rank ? shape.rank : rank;
    Dims result;
    for (int back = rank - 1; back >= 0; --back) {
        Dim size = 1;
        for (const Dims& shape : shapes) {
            if (size == 1) size = shape.from_back(back);
        }
        result.push(size);
    }
    return result;
}

/// Bit `i` is set for axis `i`.
using Axes = unsigned;

constexpr Axes axes_between(int begin, int end) noexcept {
    return (1U << static_cast<unsigned>(end)) - (1U << static_cast<unsigned>(begin));
}

/// The axes of `shape` along which an operand that is broadcast to it has elements of its own.
constexpr Axes varying_axes(const Dims& operand, const Dims& shape) noexcept {
    Axes axes = 0;
    for (int axis = 0; axis < shape.rank; ++axis) {
        if (operand.from_back(shape.rank - 1 - axis) != 1) axes |= axes_between(axis, axis + 1);
    }
    return axes;
}

/// A negative axis counts from the end.
constexpr int resolve_axis(int axis, int rank) noexcept { return axis < 0 ? axis + rank : axis; }
constexpr bool is_axis(int axis, int rank) noexcept { return axis >= -rank && axis < rank; }

/// Such as "[batch, 784]".
[[gnu::cold]] inline std::string to_string(const Dims& dims) {
    std::string sizes;
    for (int axis = 0; axis < dims.rank; ++axis) {
        const Dim& size = dims[axis];
        sizes += str_cat(
            {axis > 0 ? ", " : "", size.is_static() ? StrPiece(size.size()) : size.formula()});
    }
    return str_cat({"[", sizes, "]"});
}

}  // namespace weft::detail

namespace weft {

/// A shape as a type. Each size is a number or a `Name`, which every compiler prints legibly.
template <auto... Sizes>
struct Shape {
    static constexpr int rank = sizeof...(Sizes);
    static constexpr detail::Dims dims{Dim(Sizes)...};
};

namespace detail {

template <Dims Value>
struct ShapeBuilder {
    template <std::size_t Axis>
    static constexpr auto size() noexcept {
        if constexpr (Value[Axis].is_static()) {
            return Value[Axis].size();
        } else {
            return name_from<Value[Axis].formula().size()>(Value[Axis].formula());
        }
    }

    template <std::size_t... Axis>
    static auto build(std::index_sequence<Axis...>) -> Shape<size<Axis>()...>;

    using Type = decltype(build(std::make_index_sequence<static_cast<std::size_t>(Value.rank)>{}));
};

template <Dims Value>
using ShapeFrom = typename ShapeBuilder<Value>::Type;

/// A class, since GCC 12 crashes on a pack of `Dim`s that is expanded within an alias.
template <Dim... Sizes>
struct ShapeOfSizes : ShapeBuilder<Dims{Sizes...}> {};

template <Dim... Sizes>
using ShapeOf = typename ShapeOfSizes<Sizes...>::Type;

/// A size as a `Shape` holds it, for a type that error messages show. `Dim(size)` undoes it.
template <Dim Size>
inline constexpr auto legible = ShapeOfSizes<Size>::template size<0>();

template <class S>
inline constexpr bool is_static_shape = S::dims.dynamic_count() == 0;

template <class S, int Axis>
inline constexpr bool is_static_axis = S::dims[Axis].is_static();

}  // namespace detail
}  // namespace weft
