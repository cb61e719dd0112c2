#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <limits>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <Eigen/Core>

#include <weft/core/errors.hpp>
#include <weft/core/status.hpp>
#include <weft/core/tensor.hpp>
#include <weft/graph/operand.hpp>

// The kinds of value that can be fed, behind one interface:
//   leading_sizes()  the sizes of the first axes, as far as the value knows them;
//   count()          the number of elements;
//   in_place()       the elements, if they already lie in row-major order, or else null;
//   copy_to(out)     for the other case.
// A source whose constructor can throw also has `check(value, node)`, which tells beforehand.

namespace weft::detail {

template <class T, class Value>
struct NumberSource {
    // A wider float is fine, as `rate = 0.01` is, but a fraction is never cut to an integer.
    static constexpr bool type_fits =
        Real<T> ? Number<Value>
                : std::integral<Value> && std::same_as<T, bool> == std::same_as<Value, bool>;
    template <class S>
    static constexpr bool shape_fits = S::rank == 0 || S::dims.static_size() == 1;

    T number;

    NumberSource(Value value, std::string_view node)
        : number(static_cast<T>(static_cast<Computed<T>>(value))) {
        if (!check(value, node).ok()) {
            raise<InvalidArgumentError>("weft: the feed of '" + std::string(node) + "' is " +
                                        std::to_string(static_cast<Computed<Value>>(value)) +
                                        ", which does not fit " + std::string(element_name<T>()));
        }
    }

    static Status check([[maybe_unused]] Value value,
                        [[maybe_unused]] std::string_view node) noexcept {
        if constexpr (!Real<T>) {
            if (mismatch_of_number<T>(value) != Mismatch::fits)
                return {Status::Code::number_does_not_fit, node};
        }
        return {};
    }

    [[nodiscard]] static std::array<Index, 0> leading_sizes() noexcept { return {}; }
    [[nodiscard]] static Index count() noexcept { return 1; }
    [[nodiscard]] const T* in_place() const noexcept { return &number; }
    void copy_to(T* out) const noexcept { *out = number; }
};

template <class T, class Value>
struct LiteralSource : NumberSource<T, T> {
    static constexpr bool type_fits = operands_fit<T, Value>;

    LiteralSource(Value, std::string_view node)
        : NumberSource<T, T>(static_cast<T>(static_cast<Computed<T>>(Value::value)), node) {}
};

template <class T, class Range>
struct RangeSource {
    static constexpr bool type_fits = std::same_as<std::ranges::range_value_t<const Range>, T>;
    template <class S>
    static constexpr bool shape_fits = true;

    const Range& range;

    RangeSource(const Range& value, std::string_view) noexcept : range(value) {}

    [[nodiscard]] static std::array<Index, 0> leading_sizes() noexcept { return {}; }
    [[nodiscard]] Index count() const { return static_cast<Index>(std::ranges::size(range)); }
    [[nodiscard]] const T* in_place() const {
        if constexpr (std::ranges::contiguous_range<const Range>) return std::ranges::data(range);
        return nullptr;
    }
    void copy_to([[maybe_unused]] T* out) const {
        // A contiguous range is not in place only if it is empty.
        if constexpr (!std::ranges::contiguous_range<const Range>) std::ranges::copy(range, out);
    }
};

/// A range with a flat range for each index of the first axis.
template <class T, class Rows>
struct RowsSource {
    static constexpr bool type_fits = RangeOf<std::ranges::range_value_t<const Rows>, T>;
    template <class S>
    static constexpr bool shape_fits = S::rank >= 2;

    const Rows& rows;

    RowsSource(const Rows& value, std::string_view node) : rows(value) {
        if (!check(value, node).ok()) {
            raise<InvalidArgumentError>({"weft: the rows fed to '", node, "' differ in length"});
        }
    }

    static Status check(const Rows& value, std::string_view node) {
        const Index width = width_of(value);
        for (const auto& row : value) {
            if (std::ranges::ssize(row) != width)
                return {Status::Code::wrong_size, node, std::ranges::ssize(row)};
        }
        return {};
    }

    [[nodiscard]] std::array<Index, 1> leading_sizes() const { return {std::ranges::ssize(rows)}; }
    [[nodiscard]] Index count() const { return std::ranges::ssize(rows) * width_of(rows); }
    [[nodiscard]] static const T* in_place() noexcept { return nullptr; }
    void copy_to(T* out) const {
        for (const auto& row : rows) out = std::ranges::copy(row, out).out;
    }

private:
    static Index width_of(const Rows& value) {
        return std::ranges::empty(value) ? 0 : std::ranges::ssize(*std::ranges::begin(value));
    }
};

template <class Value>
concept HasRows =
    std::ranges::sized_range<const Value> && std::ranges::forward_range<const Value> &&
    std::ranges::sized_range<std::ranges::range_reference_t<const Value>>;

template <class T, class U, Dim... Sizes>
struct TensorSource : RangeSource<T, Tensor<U, Sizes...>> {
    template <class S>
    static constexpr bool shape_fits = may_equal(S::dims, ShapeOf<Sizes...>::dims);

    using RangeSource<T, Tensor<U, Sizes...>>::RangeSource;

    [[nodiscard]] auto leading_sizes() const noexcept {
        std::array<Index, sizeof...(Sizes)> sizes{};
        std::size_t axis = 0;
        for (Index& size : sizes) size = static_cast<Index>(this->range.extent(axis++));
        return sizes;
    }
};

/// A vector is flat. A matrix has a row for each index of the first axis.
template <class T, int Rank, class Dense>
struct EigenSource {
    static constexpr bool type_fits = std::same_as<typename Dense::Scalar, T>;
    template <class S>
    static constexpr bool shape_fits = true;

    const Dense& dense;

    EigenSource(const Dense& value, std::string_view node) : dense(value) {
        if (!check(value, node).ok()) {
            raise<InvalidArgumentError>(
                "weft: '" + std::string(node) + "' has rank " + std::to_string(Rank) +
                ", but its feed is a matrix of " +
                to_string(std::array<Index, 2>{dense.rows(), dense.cols()}));
        }
    }

    static Status check(const Dense& value, std::string_view node) noexcept {
        if (Rank >= 2 || value.rows() == 1 || value.cols() == 1 || value.size() == 0) return {};
        return {Status::Code::wrong_size, node, value.cols()};
    }

    [[nodiscard]] auto leading_sizes() const noexcept {
        if constexpr (Rank < 2 || Dense::IsVectorAtCompileTime) {
            return std::array<Index, 0>{};
        } else if constexpr (Rank == 2) {
            return std::array<Index, 2>{dense.rows(), dense.cols()};
        } else {
            return std::array<Index, 1>{dense.rows()};
        }
    }

    [[nodiscard]] Index count() const noexcept { return dense.size(); }

    [[nodiscard]] const T* in_place() const noexcept {
        if constexpr ((Dense::Flags & Eigen::DirectAccessBit) != 0) {
            if ((dense.cols() <= 1 || dense.colStride() == 1) &&
                (dense.rows() <= 1 || dense.rowStride() == dense.cols())) {
                return dense.data();
            }
        }
        return nullptr;
    }

    void copy_to(T* out) const {
        using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
        Eigen::Map<RowMajor>(out, dense.rows(), dense.cols()).noalias() = dense.matrix();
    }
};

struct NoSource {};

template <class Value>
concept EigenDense =
    requires(const Value& value) { []<class D>(const Eigen::DenseBase<D>&) {}(value); };

template <class T, class U, Dim... Sizes>
auto tensor_source(const Tensor<U, Sizes...>&) -> TensorSource<T, U, Sizes...>;

/// For a `gpu::Tensor`, which converts to the Tensor that it holds.
template <class T, class Holder>
auto tensor_source(const Holder& holder) -> decltype(tensor_source<T>(holder.host()));

template <class Target, class Value>
constexpr auto choose_source() noexcept {
    using T = typename Target::Element;
    if constexpr (std::is_void_v<T>) {
        return std::type_identity<NoSource>{};
    } else if constexpr (Arithmetic<Value>) {
        return std::type_identity<NumberSource<T, Value>>{};
    } else if constexpr (is_literal<Value>) {
        return std::type_identity<LiteralSource<T, Value>>{};
    } else if constexpr (requires(const Value& value) { tensor_source<T>(value); }) {
        return std::type_identity<decltype(tensor_source<T>(std::declval<const Value&>()))>{};
    } else if constexpr (EigenDense<Value>) {
        return std::type_identity<EigenSource<T, Target::rank, Value>>{};
    } else if constexpr (HasRows<Value>) {
        return std::type_identity<RowsSource<T, Value>>{};
    } else if constexpr (std::ranges::sized_range<const Value>) {
        return std::type_identity<RangeSource<T, Value>>{};
    } else {
        return std::type_identity<NoSource>{};
    }
}

template <class Target, class Value>
using SourceFor = typename decltype(choose_source<Target, std::remove_cvref_t<Value>>())::type;

/// `Node` is the target's name, for the diagnostic.
template <Name Node, class Target, class Value>
constexpr auto check_feed() noexcept {
    using Source = SourceFor<Target, Value>;
    if constexpr (is_poisoned<Target>) {
        return std::false_type{};
    } else if constexpr (std::same_as<Source, NoSource>) {
        static_assert(detail::holds<never<Value>>,
                      "weft: a feed is a number, a Tensor, a range such as std::vector, or an "
                      "Eigen matrix or array; put a pointer and its length in a std::span");
        return std::false_type{};
    } else {
        constexpr bool shape_fits = Source::template shape_fits<typename Target::Shape>;
        static_assert(detail::holds<Source::type_fits, Node>,
                      "weft: a feed's element type differs from its node's");
        static_assert(
            detail::holds<(!Source::type_fits || shape_fits), Node,
                          shape_text<typename Target::Shape>>,
            "weft: a feed's shape differs from its node's; a dataset's elements get their "
            "first axis from .batch(n)");
        return std::bool_constant<Source::type_fits && shape_fits>{};
    }
}

}  // namespace weft::detail
