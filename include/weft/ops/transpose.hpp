#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <weft/backend/cpu/permute.hpp>
#include <weft/graph/operand.hpp>

namespace weft {
namespace detail {

template <std::size_t Rank>
using Permutation = std::array<int, Rank>;

template <auto Order, class A>
constexpr auto permuted(A a) noexcept;

template <std::size_t Rank>
constexpr Permutation<Rank> inverse(const Permutation<Rank>& order) noexcept {
    Permutation<Rank> back{};
    for (std::size_t i = 0; i != Rank; ++i)
        back[static_cast<std::size_t>(order[i])] = static_cast<int>(i);
    return back;
}

template <std::size_t Rank>
constexpr Permutation<Rank> unchanged_order() noexcept {
    Permutation<Rank> order{};
    int next = 0;
    for (int& axis : order) axis = next++;
    return order;
}

template <std::size_t Rank>
constexpr Permutation<Rank> swapped_with_last(int axis) noexcept {
    Permutation<Rank> order = unchanged_order<Rank>();
    if constexpr (Rank >= 2) std::swap(order[static_cast<std::size_t>(axis)], order[Rank - 1]);
    return order;
}

template <std::size_t Rank>
constexpr Permutation<Rank> last_two_swapped() noexcept {
    return swapped_with_last<Rank>(int{Rank} - 2);
}

template <int... Axes>
struct Transpose : OpBase {
    static constexpr Permutation<sizeof...(Axes)> order{Axes...};

    static constexpr std::string_view name = "transpose";
    static constexpr Role role = Role::kernel;
    static constexpr bool only_moves = true;
    static constexpr Shortcut shortcut = order == last_two_swapped<sizeof...(Axes)>()
                                             ? Shortcut::matrix_transpose
                                             : Shortcut::absent;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = Transpose<0, (Axes + 1)...>;

    static void run(auto out, auto in) noexcept {
        kernels::permute<Axes...>(in.data, out.data, in.all());
    }

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return permuted<inverse(order)>(dy);
    }
};

template <auto Order, class A>
constexpr auto permuted(A a) noexcept {
    if constexpr (Order == unchanged_order<Order.size()>()) {
        return typename A::Handle{};
    } else {
        return [a]<std::size_t... I>(std::index_sequence<I...>) {
            using S = ShapeOf<A::Shape::dims[Order[I]]...>;
            return make_node<Transpose<Order[I]...>, typename A::Element, S>(a);
        }(std::make_index_sequence<Order.size()>{});
    }
}

template <int Rank, int... Axes>
constexpr bool is_permutation() noexcept {
    unsigned seen = 0;
    ((seen |= is_axis(Axes, Rank) ? 1U << static_cast<unsigned>(resolve_axis(Axes, Rank)) : 0U),
     ...);
    return sizeof...(Axes) == Rank && seen + 1 == 1U << unsigned{Rank};
}

}  // namespace detail

/// Axis `i` of the result is axis `Axes[i]` of `a`. Without `Axes`, they are reversed.
template <int... Axes, class A>
constexpr auto transpose(A a) noexcept {
    using In = decltype(detail::operand(a));
    using Order = detail::Permutation<In::rank>;
    constexpr bool valid = detail::is_permutation<In::rank, Axes...>();
    static_assert(detail::holds<(sizeof...(Axes) == 0 || valid || detail::is_poisoned<In>),
                                detail::shape_text<typename In::Shape>>,
                  "weft: transpose must list each of the operand's axes once");
    if constexpr (valid) {
        return detail::permuted<Order{detail::resolve_axis(Axes, In::rank)...}>(In{});
    } else if constexpr (sizeof...(Axes) == 0) {
        return []<int... I>(std::integer_sequence<int, I...>) {
            return detail::permuted<Order{(In::rank - 1 - I)...}>(In{});
        }(std::make_integer_sequence<int, In::rank>{});
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

/// Swaps the last two axes. As an operand of `matmul`, it costs no step.
template <class A>
constexpr auto matrix_transpose(A a) noexcept {
    using In = decltype(detail::operand(a));
    static_assert(detail::holds<(In::rank >= 2 || detail::is_poisoned<In>),
                                detail::shape_text<typename In::Shape>>,
                  "weft: matrix_transpose needs two axes");
    return detail::permuted<detail::last_two_swapped<In::rank>()>(In{});
}

}  // namespace weft
