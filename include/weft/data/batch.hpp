#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <tuple>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/tensor.hpp>
#include <weft/data/component.hpp>
#include <weft/data/item_pool.hpp>
#include <weft/data/stage.hpp>

namespace weft::detail::pipeline {

struct DropRemainder {};

template <class T, auto... Sizes>
auto stacked(View<const T, Shape<Sizes...>>) -> Tensor<T, dynamic, Dim(Sizes)...>;

template <class... Components>
auto stacked(std::tuple<Components...>) -> std::tuple<decltype(stacked(ViewOf<Components>{}))...>;

/// Copies one component of each of `items`, which are not empty, into the rows of `batch`.
template <std::size_t Position, class Item, class T, Dim... Sizes>
void stack(std::span<const Item> items, Tensor<T, Sizes...>& batch) {
    const auto row_sizes = view_of(std::get<Position>(items.front())).all();
    std::array<Index, sizeof...(Sizes)> sizes{std::ssize(items)};
    std::copy(row_sizes.begin(), row_sizes.end(), sizes.begin() + 1);
    fit(batch, sizes);

    T* next = batch.data();
    for (const Item& item : items) {
        const auto row = view_of(std::get<Position>(item));
        if (row.all() != row_sizes) {
            throw InvalidArgumentError("weft: batch: cannot stack the shapes " +
                                       to_string(row_sizes) + " and " + to_string(row.all()));
        }
        next = std::copy_n(row.data, Index{row.count()}, next);
    }
}

/// Stacks consecutive items along a new first axis.
template <Stage Input>
struct Batch {
    using Item = decltype(stacked(std::declval<typename Input::Item>()));

    Input input;
    Index size;
    Index smallest_size;  ///< A last batch with fewer rows is dropped.

    class Cursor {
    public:
        Cursor(const Batch& stage, const Pass& pass) : stage_(stage), input_(stage.input, pass) {}

        bool next(Item& batch) {
            pending_.fill(input_, stage_.size);
            const auto items = pending_.take_all();
            if (std::ssize(items) < stage_.smallest_size) return false;
            [&]<std::size_t... Position>(std::index_sequence<Position...>) {
                (stack<Position>(items, std::get<Position>(batch)), ...);
            }(std::make_index_sequence<std::tuple_size_v<Item>>{});
            return true;
        }

    private:
        const Batch& stage_;
        typename Input::Cursor input_;
        ItemPool<typename Input::Item> pending_;
    };
};

}  // namespace weft::detail::pipeline

namespace weft::data {

/// Makes `batch` leave out a short last batch.
inline constexpr detail::pipeline::DropRemainder drop_remainder{};

}  // namespace weft::data
