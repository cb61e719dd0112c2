#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/element.hpp>
#include <weft/core/errors.hpp>
#include <weft/core/real.hpp>
#include <weft/core/tensor.hpp>
#include <weft/data/component.hpp>
#include <weft/data/item.hpp>
#include <weft/data/padding.hpp>
#include <weft/data/stages/batch.hpp>
#include <weft/data/stages/stacker.hpp>

namespace weft::detail::pipeline {

/// Copies a row-major array into the first corner of one that is at least as large on each axis.
template <class T>
void copy_into_corner(const T* from, std::span<const Index> from_sizes, T* to,
                      std::span<const Index> to_sizes) {
    if (from_sizes.size() == 1) {
        std::copy_n(from, from_sizes[0], to);
        return;
    }
    const auto stride = [](std::span<const Index> sizes) {
        return std::accumulate(sizes.begin() + 1, sizes.end(), Index{1}, std::multiplies{});
    };
    for (Index i = 0; i < from_sizes[0]; ++i) {
        copy_into_corner(from + i * stride(from_sizes), from_sizes.subspan(1),
                         to + i * stride(to_sizes), to_sizes.subspan(1));
    }
}

/// Numbers with an axis whose size is known only at run time.
template <class Component>
concept Ragged = Numeric<Component> && !is_static_shape<typename ViewOf<Component>::Shape>;

/// Makes the column of one component. Only a Ragged one has anything to pad.
template <class Component>
class ColumnPadder {
public:
    explicit ColumnPadder(const data::Padding&) noexcept {}

    void admit(const Component&) const noexcept {}

    template <std::size_t Position>
    void fill(auto rows, auto& column) const {
        fill_column<Position>(rows, column);
    }
};

template <Ragged Component>
class ColumnPadder<Component> {
    using T = typename ViewOf<Component>::Element;
    using Shape = typename ViewOf<Component>::Shape;
    using Sizes = typename Extents<Shape>::Array;

public:
    explicit ColumnPadder(const data::Padding& padding)
        : value_(checked_value(padding.value_)), limits_(checked_limits(padding.sizes_)) {}

    void admit(const Component& component) const {
        const Sizes sizes = view_of(component).all();
        for (std::size_t axis = 0; axis != sizes.size(); ++axis) {
            if (sizes[axis] > limits_[axis]) {
                throw DataLossError("weft: padded_batch: an element of shape " + to_string(sizes) +
                                    " exceeds the size " + std::to_string(limits_[axis]) +
                                    " of axis " + std::to_string(axis));
            }
        }
    }

    template <std::size_t Position>
    void fill(auto rows, auto& column) const {
        Sizes padded{};
        for (const auto& row : rows) {
            const Sizes sizes = view_of(std::get<Position>(row)).all();
            for (std::size_t axis = 0; axis != sizes.size(); ++axis) {
                padded[axis] =
                    limits_[axis] == endless ? std::max(padded[axis], sizes[axis]) : limits_[axis];
            }
        }
        set_sizes(column, with_rows(std::ssize(rows), padded));
        std::fill(column.begin(), column.end(), value_);

        T* next = column.data();
        for (const auto& row : rows) {
            const auto view = view_of(std::get<Position>(row));
            copy_into_corner<T>(view.data, view.all(), next, padded);
            next += column.size() / rows.size();
        }
    }

private:
    static bool can_hold(double value) noexcept {
        if (!is_finite(value)) return Real<T>;
        const bool in_range = value >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
                              value <= static_cast<double>(std::numeric_limits<T>::max());
        if (Real<T>) return in_range;
        // From 2^53 on, a double may not be the integer that was given.
        return in_range && value == std::trunc(value) && std::abs(value) < 0x1p53;
    }

    static T checked_value(double value) {
        if (!can_hold(value)) {
            throw InvalidArgumentError("weft: padded_batch: cannot pad " +
                                       std::string(element_name<T>()) + " with " +
                                       std::to_string(value));
        }
        return static_cast<T>(value);
    }

    static Sizes checked_limits(const std::vector<Index>& given) {
        if (!given.empty() && std::ssize(given) != Shape::dims.dynamic_count()) {
            throw InvalidArgumentError("weft: padded_batch: the shape " + to_string(Shape::dims) +
                                       " needs one size for each run-time axis, not " +
                                       std::to_string(given.size()));
        }
        Sizes limits{};
        auto next = given.begin();
        for (int axis = 0; Index & limit : limits) {
            limit = Shape::dims[axis++].is_static() || given.empty() ? endless : *next++;
        }
        return limits;
    }

    T value_;
    Sizes limits_;  ///< `endless` where the largest in the batch counts.
};

template <class Wanted, class... Options>
inline constexpr std::size_t count_of = (0U + ... + (std::same_as<Options, Wanted> ? 1U : 0U));

template <class Item, class... Options>
inline constexpr bool are_padding_options =
    count_of<data::Padding, Options...> + count_of<DropRemainder, Options...> ==
        sizeof...(Options) &&
    (count_of<data::Padding, Options...> <= 1 ||
     count_of<data::Padding, Options...> == std::tuple_size_v<Item>);

template <class... Options>
std::vector<data::Padding> paddings_among(const Options&... options) {
    std::vector<data::Padding> paddings;
    [[maybe_unused]] const auto add = [&]<class Option>(const Option& option) {
        if constexpr (std::same_as<Option, data::Padding>) paddings.push_back(option);
    };
    (add(options), ...);
    return paddings;
}

/// Stacks rows after padding each component to a common shape.
template <class Item>
class Padder;

template <class... Components>
class Padder<std::tuple<Components...>> {
    using Item = std::tuple<Components...>;

public:
    using Columns = ColumnsOf<Item>;

    /// Takes no padding, one for all the components, or one for each.
    explicit Padder(const std::vector<data::Padding>& paddings)
        : Padder(paddings, std::index_sequence_for<Components...>{}) {}

    /// Throws if `row` is larger than a given size.
    void admit(const Item& row) const {
        for_each_position<Item>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
            std::get<I>(padders_).admit(std::get<I>(row));
        });
    }

    void stack(std::span<Item> rows, Columns& columns) const {
        for_each_position<Item>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
            std::get<I>(padders_).template fill<I>(rows, std::get<I>(columns));
        });
    }

private:
    template <std::size_t... I>
    Padder(const std::vector<data::Padding>& paddings, std::index_sequence<I...>)
        : padders_(ColumnPadder<Components>(paddings.empty() ? data::pad_with(0)
                                                             : paddings[I % paddings.size()])...) {}

    std::tuple<ColumnPadder<Components>...> padders_;
};

}  // namespace weft::detail::pipeline
