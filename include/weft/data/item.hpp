#pragma once

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/index.hpp>
#include <weft/data/component.hpp>

// Between the user's elements and the stages' items, which are always tuples of components.

namespace weft::detail::pipeline {

/// A tuple or a pair is taken apart. Any other value is one component.
template <class Value>
struct Parts {
    using Item = std::tuple<Value>;
};

template <class... Values>
struct Parts<std::tuple<Values...>> {
    using Item = std::tuple<std::remove_cvref_t<Values>...>;
};

template <class First, class Second>
struct Parts<std::pair<First, Second>> : Parts<std::tuple<First, Second>> {};

template <class Value>
using ItemOf = typename Parts<std::remove_cvref_t<Value>>::Item;

template <class Item>
inline constexpr bool is_storable = false;
template <class... Components>
    requires(sizeof...(Components) > 0)
inline constexpr bool is_storable<std::tuple<Components...>> =
    ((std::default_initializable<Components> && std::movable<Components>) && ...);

template <class Item>
inline constexpr bool is_copyable = false;
template <class... Components>
inline constexpr bool is_copyable<std::tuple<Components...>> = (std::copyable<Components> && ...);

/// What can be an element. Stages keep spare items, and swap them to reuse their buffers.
template <class Value>
concept Storable = std::is_object_v<std::remove_cvref_t<Value>> && is_storable<ItemOf<Value>>;

/// The part of `item` to which an element of type `Value` is assigned.
template <class Value>
auto& place_for(ItemOf<Value>& item) noexcept {
    if constexpr (std::same_as<ItemOf<Value>, std::tuple<std::remove_cvref_t<Value>>>) {
        return std::get<0>(item);
    } else {
        return item;
    }
}

/// A `Value` can be an element, and be filled from an `Expression`.
template <class Value, class Expression>
concept StorableFrom = Storable<Value> && requires(ItemOf<Value>& item, Expression&& expression) {
    place_for<Value>(item) = std::forward<Expression>(expression);
};

template <class... Components>
Index bytes_of(const std::tuple<Components...>& item) noexcept {
    return std::apply([](const auto&... parts) { return (bytes_of_component(parts) + ...); }, item);
}

/// Calls `visit` with each position of the tuple `Item`, as a `std::integral_constant`.
template <class Item>
void for_each_position(const auto& visit) {
    [&]<std::size_t... Position>(std::index_sequence<Position...>) {
        (visit(std::integral_constant<std::size_t, Position>{}), ...);
    }(std::make_index_sequence<std::tuple_size_v<Item>>{});
}

/// An item as the user sees it: a value for each component.
template <class Item>
class Delivered;

template <class... Components>
class Delivered<std::tuple<Components...>> {
    using Item = std::tuple<Components...>;

public:
    using Values = std::tuple<typename Delivery<Components>::Value...>;

    void take_from(Item& item) {
        for_each_position<Item>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
            Delivery<std::tuple_element_t<I, Item>>::hand_over(std::get<I>(item),
                                                               std::get<I>(values_));
        });
    }

    /// Undoes `take_from`. A View was only copied from, and so is still there.
    void give_back(Item& item) {
        for_each_position<Item>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
            if constexpr (std::same_as<std::tuple_element_t<I, Item>,
                                       std::tuple_element_t<I, Values>>) {
                std::swap(std::get<I>(item), std::get<I>(values_));
            }
        });
    }

    Values& values() noexcept { return values_; }

    /// The element: the tuple of values, or the only value by itself.
    auto& get() noexcept {
        if constexpr (sizeof...(Components) == 1) {
            return std::get<0>(values_);
        } else {
            return values_;
        }
    }

private:
    Values values_;
};

template <class Item>
using ValuesOf = typename Delivered<Item>::Values;

}  // namespace weft::detail::pipeline
