#pragma once

#include <weft/core/misuse.hpp>

#include <cstddef>
#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft {

/// Several nodes, such as a model's variables or their gradients. Fetching one gives a tuple.
/// It is empty like a node, and unpacks with `weft::get<i>` or a structured binding.
template <class... Nodes>
struct [[nodiscard]] List {
    /// The number of nodes.
    [[nodiscard]] static constexpr std::size_t size() noexcept { return sizeof...(Nodes); }
};

namespace detail {

template <std::size_t I, class T>
struct TypeAtIndex {};

template <class Indices, class... Types>
struct IndexedTypes;
template <std::size_t... I, class... Types>
struct IndexedTypes<std::index_sequence<I...>, Types...> : TypeAtIndex<I, Types>... {};

template <std::size_t I, class T>
std::type_identity<std::remove_cvref_t<T>> type_at(const TypeAtIndex<I, T>*);

/// Every graph uses this, and it is far lighter than an element of any tuple.
template <std::size_t I, class... Types>
using TypeAt = typename decltype(detail::type_at<I>(
    static_cast<IndexedTypes<std::index_sequence_for<Types...>, Types...>*>(nullptr)))::type;

template <class T>
inline constexpr bool is_list = false;
template <class... Nodes>
inline constexpr bool is_list<List<Nodes...>> = true;

/// A list or a tuple.
template <class A>
concept Several = requires { std::tuple_size<A>::value; };

/// A `std::tuple` of nodes serves wherever a list is expected, and so does a single node.
template <class... Nodes>
constexpr auto as_list(List<Nodes...> nodes) noexcept {
    return nodes;
}
template <class... Nodes>
constexpr auto as_list(const std::tuple<Nodes...>&) noexcept {
    return List<std::remove_cvref_t<Nodes>...>{};
}
template <class Single>
constexpr auto as_list(const Single&) noexcept {
    return List<Single>{};
}

// Lists can be hundreds long, and Clang rejects a fold of more than 256 terms, so nothing here
// or in a caller folds over one.

constexpr bool all_of(std::initializer_list<bool> conditions) noexcept {
    bool all = true;
    for (const bool condition : conditions) all = all && condition;
    return all;
}

/// The positions below `Size` at which some condition holds.
template <std::size_t Size>
struct Selection {
    std::size_t at[Size + 1]{};
    std::size_t count = 0;

    constexpr Selection() = default;
    constexpr Selection(std::initializer_list<bool> kept) noexcept {
        std::size_t position = 0;
        for (const bool keep : kept) {
            if (keep) add(position);
            ++position;
        }
    }

    constexpr void add(std::size_t position) noexcept { at[count++] = position; }
};

/// The nodes whose flag is set, in order.
template <bool... Keep, class... Nodes>
constexpr auto filter(List<Nodes...>) noexcept {
    constexpr Selection<sizeof...(Nodes)> kept{Keep...};
    return [=]<std::size_t... I>(std::index_sequence<I...>) {
        return List<TypeAt<kept.at[I], Nodes...>...>{};
    }(std::make_index_sequence<kept.count>{});
}

template <class... Nodes>
constexpr auto reversed(List<Nodes...>) noexcept {
    return []<std::size_t... I>(std::index_sequence<I...>) {
        return List<TypeAt<sizeof...(I) - 1 - I, Nodes...>...>{};
    }(std::index_sequence_for<Nodes...>{});
}

}  // namespace detail

/// Makes a list: `optimizer.minimize(loss, weft::list(w, b))`.
template <class... Nodes>
constexpr List<Nodes...> list(Nodes...) noexcept {
    return {};
}

/// Picks one of several values.
template <std::size_t I, class... Nodes>
constexpr auto get(List<Nodes...>) noexcept {
    static_assert(detail::holds<(I < sizeof...(Nodes))>,
                  "weft: get<i> asks for more values than there are");
    return detail::TypeAt<(I < sizeof...(Nodes) ? I : 0), Nodes...>{};
}

namespace detail {

template <std::size_t Begin, std::size_t Count>
constexpr auto sublist([[maybe_unused]] auto nodes) noexcept {
    return [=]<std::size_t... I>(std::index_sequence<I...>) {
        return list(get<Begin + I>(nodes)...);
    }(std::make_index_sequence<Count>{});
}

template <class Change, std::size_t I, class... Lists>
using ChangedAt = std::invoke_result_t<const Change&, decltype(get<I>(as_list(Lists{})))...>;

/// The way back from `as_list`: a list if `Given` was one.
template <class Given, class Nodes>
constexpr auto shaped_like(Nodes nodes) noexcept {
    if constexpr (Several<Given>) {
        return nodes;
    } else {
        return get<0>(nodes);
    }
}

}  // namespace detail

/// A list of what `change` gives for each node of a list. With several lists of one length, it
/// takes a node of each.
template <class Change, class First, class... Others>
constexpr auto map_each(const Change&, const First& first, const Others&... others) noexcept {
    constexpr std::size_t size = decltype(detail::as_list(first))::size();
    constexpr bool agree = ((decltype(detail::as_list(others))::size() == size) && ...);
    static_assert(agree, "weft: map_each takes lists of one length");
    return []<std::size_t... I>(std::index_sequence<I...>) {
        return List<detail::ChangedAt<Change, I, First, Others...>...>{};
    }(std::make_index_sequence<(agree ? size : 0)>{});
}

/// One list after another.
template <class... Left, class... Right>
constexpr List<Left..., Right...> join(List<Left...>, List<Right...>) noexcept {
    return {};
}

}  // namespace weft

template <class... Nodes>
struct std::tuple_size<weft::List<Nodes...>>
    : std::integral_constant<std::size_t, sizeof...(Nodes)> {};

template <std::size_t I, class... Nodes>
struct std::tuple_element<I, weft::List<Nodes...>> {
    using type = weft::detail::TypeAt<I, Nodes...>;
};
