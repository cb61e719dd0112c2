#pragma once

#include <algorithm>
#include <cassert>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <ostream>
#include <ranges>
#include <string>

#include <Eigen/Core>

#include <weft/core/dim.hpp>
#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/misuse.hpp>
#include <weft/core/print.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/tensor_storage.hpp>
#include <weft/core/view.hpp>

namespace weft {
namespace detail {

/// Asks for a Tensor whose elements the caller is about to overwrite.
struct Uninitialized {};

/// Whether some value has both shapes. In a Tensor, every run-time size stands alone.
constexpr bool may_equal(const Dims& a, const Dims& b) noexcept {
    for (int axis = 0; axis < a.rank; ++axis) {
        if (a[axis].is_static() && b[axis].is_static() && a[axis] != b[axis]) return false;
    }
    return a.rank == b.rank;
}

constexpr int eigen_size(const Dims& axes) noexcept {
    const bool fixed = axes.dynamic_count() == 0 && axes.static_size() <= 1024;
    return fixed ? static_cast<int>(axes.static_size()) : Eigen::Dynamic;
}

template <class Range, class T>
concept RangeOf = std::ranges::sized_range<const Range> &&
                  std::same_as<std::ranges::range_value_t<const Range>, T>;

}  // namespace detail

/// An owning row-major array, aligned to 64 bytes. It allocates unless it is small: 4 KB with
/// static sizes, 256 bytes otherwise. Thread-safe as a standard container is.
template <class T, Dim... Sizes>
class Tensor {
    using Shape = detail::ShapeOf<Sizes...>;
    using Extents = detail::Extents<Shape>;
    using Index = detail::Index;

    static_assert(detail::holds<Element<T>>,
                  "weft: a Tensor holds float, double, float16, bfloat16, int, int64_t, int8_t, "
                  "uint8_t or bool");
    static_assert(detail::holds<Shape::dims.is_valid()>,
                  "weft: a Tensor has at most 6 axes, none negative");

    static constexpr auto dynamic_count = static_cast<std::size_t>(Shape::dims.dynamic_count());

public:
    using value_type = T;
    using iterator = T*;
    using const_iterator = const T*;

    static constexpr std::size_t rank = sizeof...(Sizes);

    /// Zeros. Run-time sizes are 0.
    Tensor() : storage_(Extents{}) { std::fill(begin(), end(), T{}); }

    /// Zeros, given the run-time sizes in order: `Tensor<float, dynamic, 784> batch(32)`.
    template <detail::Integer... Counts>
        requires(sizeof...(Counts) == dynamic_count && dynamic_count > 0)
    explicit Tensor(Counts... counts) : storage_(with_dynamic({static_cast<Index>(counts)...})) {
        std::fill(begin(), end(), T{});
    }

    /// The elements in row-major order. One run-time size follows from their number.
    template <class = void>  // Loses to the nested form where braces could mean either.
        requires(dynamic_count <= 1)
    Tensor(std::initializer_list<T> elements) : storage_(holding(std::ssize(elements))) {
        std::copy(elements.begin(), elements.end(), begin());
    }

    /// The same from a `std::vector`, a `std::span` or any other flat range.
    template <class Range>
        requires(dynamic_count <= 1 && !requires { Range::rank; } && detail::RangeOf<Range, T>)
    explicit Tensor(const Range& elements)
        : storage_(holding(static_cast<Index>(std::ranges::size(elements)))) {
        std::ranges::copy(elements, begin());
    }

    /// A matrix, row by row: `Tensor<int, 2, 2> a{{1, 2}, {3, 4}}`.
    Tensor(std::initializer_list<std::initializer_list<T>> rows)
        requires(rank == 2)
        : storage_(checked({std::ssize(rows), rows.size() == 0 ? 0 : std::ssize(*rows.begin())})) {
        T* next = begin();
        for (const auto& row : rows) {
            if (row.size() != extent(1)) refuse("rows of different lengths");
            next = std::copy(row.begin(), row.end(), next);
        }
    }

    /// Copies a tensor whose sizes are spelled differently. Throws if they do not fit.
    template <Dim... Others>
        requires(detail::may_equal(Shape::dims, detail::ShapeOf<Others...>::dims))
    Tensor(const Tensor<T, Others...>& other) : storage_(checked(other.storage_.extents().all())) {
        std::copy(other.begin(), other.end(), begin());
    }

    Tensor(detail::Uninitialized, const Extents& extents) : storage_(extents) {}

    /// Changes the run-time sizes. It allocates only to grow beyond every earlier size.
    void reuse(detail::Uninitialized, const Extents& extents)
        requires(dynamic_count > 0)
    {
        storage_.resize(extents);
    }

    /// The elements, in row-major order.
    [[nodiscard]] T* data() noexcept { return storage_.data(); }
    [[nodiscard]] const T* data() const noexcept { return storage_.data(); }
    [[nodiscard]] T* begin() noexcept { return data(); }
    [[nodiscard]] const T* begin() const noexcept { return data(); }
    [[nodiscard]] T* end() noexcept { return data() + storage_.size(); }
    [[nodiscard]] const T* end() const noexcept { return data() + storage_.size(); }

    /// The number of elements.
    [[nodiscard]] std::size_t size() const noexcept {
        return static_cast<std::size_t>(storage_.size());
    }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }

    /// The size of one axis, which is checked only by `assert`.
    [[nodiscard]] std::size_t extent(std::integral auto axis) const noexcept {
        assert(static_cast<std::size_t>(axis) < rank);
        return static_cast<std::size_t>(storage_.extents().all()[static_cast<std::size_t>(axis)]);
    }

    /// One index per axis. Like the flat `[]`, it is checked only by `assert`.
    template <std::integral... Indices>
        requires(sizeof...(Indices) == rank)
    [[nodiscard]] T& operator()(Indices... indices) noexcept {
        return data()[offset({static_cast<Index>(indices)...})];
    }
    template <std::integral... Indices>
        requires(sizeof...(Indices) == rank)
    [[nodiscard]] const T& operator()(Indices... indices) const noexcept {
        return data()[offset({static_cast<Index>(indices)...})];
    }

    [[nodiscard]] T& operator[](std::integral auto flat) noexcept {
        assert(static_cast<std::size_t>(flat) < size());
        return data()[flat];
    }
    [[nodiscard]] const T& operator[](std::integral auto flat) const noexcept {
        assert(static_cast<std::size_t>(flat) < size());
        return data()[flat];
    }

    /// An Eigen view with a row for each index of the first axis, so a vector is one column.
    [[nodiscard]] auto matrix() noexcept { return as_matrix(data()); }
    [[nodiscard]] auto matrix() const noexcept { return as_matrix(data()); }

    /// An Eigen view of all the elements as one flat array.
    [[nodiscard]] auto array() noexcept { return Eigen::Map<Flat>(data(), storage_.size()); }
    [[nodiscard]] auto array() const noexcept {
        return Eigen::Map<const Flat>(data(), storage_.size());
    }

    /// Equal sizes and equal elements.
    template <Dim... Others>
        requires(sizeof...(Others) == rank)
    [[nodiscard]] bool operator==(const Tensor<T, Others...>& other) const noexcept {
        return storage_.extents().all() == other.storage_.extents().all() &&
               std::equal(begin(), end(), other.begin(), other.end());
    }

    friend std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
        detail::print_elements(out, tensor.data(), tensor.storage_.extents().all());
        return out;
    }

private:
    template <class, Dim...>
    friend class Tensor;

    using Flat = Eigen::Array<T, Eigen::Dynamic, 1>;

    [[noreturn]] static void refuse(const std::string& what) {
        detail::raise<InvalidArgumentError>(
            "weft: a Tensor of shape " + detail::to_string(Shape::dims) + " cannot hold " + what);
    }

    static Extents checked(const typename Extents::Array& sizes) {
        const Extents extents(sizes);
        if (extents.all() != sizes || std::ranges::any_of(sizes, [](Index n) { return n < 0; })) {
            refuse("sizes " + detail::to_string(sizes));
        }
        return extents;
    }

    static Extents with_dynamic(const std::array<Index, dynamic_count>& counts) {
        [[maybe_unused]] std::size_t next = 0;
        return checked({(Sizes.is_static() ? Sizes.size() : counts[next++])...});
    }

    static Extents holding(Index count) {
        constexpr Index unit = Shape::dims.static_size();
        const Index units = unit == 0 ? 0 : count / unit;
        const Extents extents(typename Extents::Array{(Sizes.is_static() ? 0 : units)...});
        if (extents.count() != count) refuse(std::to_string(count) + " elements");
        return extents;
    }

    [[nodiscard]] Index offset(const typename Extents::Array& indices) const noexcept {
        const auto sizes = storage_.extents().all();
        Index flat = 0;
        for (std::size_t axis = 0; axis != rank; ++axis) {
            assert(indices[axis] >= 0 && indices[axis] < sizes[axis]);
            flat = flat * sizes[axis] + indices[axis];
        }
        return flat;
    }

    template <class Pointee>
    [[nodiscard]] auto as_matrix(Pointee* elements) const noexcept {
        constexpr int split = rank == 0 ? 0 : 1;
        constexpr int rows = detail::eigen_size(Shape::dims.between(0, split));
        constexpr int columns = detail::eigen_size(Shape::dims.between(split, Shape::rank));
        constexpr int order = columns == 1 && rows != 1 ? Eigen::ColMajor : Eigen::RowMajor;
        // Eigen refuses large fixed-size types even in a Map.
        constexpr int kept_rows = rows > 1 && rows * columns > 1024 ? Eigen::Dynamic : rows;
        using Matrix = Eigen::Matrix<T, kept_rows, columns, order>;
        using Mapped = std::conditional_t<std::is_const_v<Pointee>, const Matrix, Matrix>;
        return Eigen::Map<Mapped>(elements, Index{storage_.extents().template count<0, split>()},
                                  Index{storage_.extents().template count<split>()});
    }

    detail::TensorStorage<T, Shape> storage_;
};

namespace detail {

template <class T, auto... Sizes>
auto tensor_with(Shape<Sizes...>) -> Tensor<T, Dim(Sizes)...>;

template <class T, class S>
using TensorOf = decltype(tensor_with<T>(S{}));

}  // namespace detail
}  // namespace weft
