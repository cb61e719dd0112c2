#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/tensor.hpp>
#include <weft/data/component.hpp>
#include <weft/data/item.hpp>

// How items become the rows of a batch.

namespace weft::detail::pipeline {

/// In place of a batch's static number of rows.
inline constexpr Index any_rows = -1;

template <Index Rows, class T, auto... Sizes>
auto stacked(View<const T, Shape<Sizes...>>)
    -> Tensor<T, Rows == any_rows ? dynamic : Dim(Rows), Dim(Sizes)...>;

/// A batch of one component: a Tensor with one more axis for numbers, else a vector.
template <class Component, Index Rows>
struct Column {
    using Type = std::vector<Component>;
};

template <Numeric Component, Index Rows>
struct Column<Component, Rows> {
    using Type = decltype(stacked<Rows>(ViewOf<Component>{}));
};

template <Index Rows, class... Components>
auto columns_of(const std::tuple<Components...>&)
    -> std::tuple<typename Column<Components, Rows>::Type...>;

template <class Item, Index Rows = any_rows>
using ColumnsOf = decltype(columns_of<Rows>(std::declval<Item>()));

template <std::size_t Rank>
std::array<Index, Rank + 1> with_rows(Index rows, const std::array<Index, Rank>& row_sizes) {
    std::array<Index, Rank + 1> sizes{rows};
    std::copy(row_sizes.begin(), row_sizes.end(), sizes.begin() + 1);
    return sizes;
}

template <std::size_t Rank>
[[noreturn, gnu::cold]] void refuse_shapes(std::array<Index, Rank> first,
                                           std::array<Index, Rank> other) {
    raise<InvalidArgumentError>({"weft: batch: cannot stack the shapes ", to_string(first), " and ",
                                 to_string(other), "; padded_batch can"});
}

/// Copies one component of each of `rows`, which are not empty, into `column`.
template <std::size_t Position, class Row, class T, Dim... Sizes>
void fill_column(std::span<Row> rows, Tensor<T, Sizes...>& column) {
    const auto row_sizes = view_of(std::get<Position>(rows.front())).all();
    set_sizes(column, with_rows(std::ssize(rows), row_sizes));

    T* next = column.data();
    for (const Row& row : rows) {
        const auto view = view_of(std::get<Position>(row));
        if (view.all() != row_sizes) refuse_shapes(row_sizes, view.all());
        next = std::copy_n(view.data, Index{view.count()}, next);
    }
}

/// Moves from `rows`, unless they are const.
template <std::size_t Position, class Row, class Component>
void fill_column(std::span<Row> rows, std::vector<Component>& column) {
    column.clear();
    for (Row& row : rows) column.push_back(std::get<Position>(std::move(row)));
}

/// Stacks rows of equal shapes. `Row` is a const item if the rows will be needed again.
template <class Row, Index Rows = any_rows>
struct Stacker {
    using Columns = ColumnsOf<Row, Rows>;

    /// Throws if `row` can be in no batch.
    void admit(const Row&) const noexcept {}

    void stack(std::span<Row> rows, Columns& columns) const {
        for_each_position<Columns>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
            fill_column<I>(rows, std::get<I>(columns));
        });
    }
};

}  // namespace weft::detail::pipeline
