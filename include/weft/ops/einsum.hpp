#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/ops/gather.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/subscripts.hpp>

// Each pair of operands becomes one `matmul`, between transpositions and reshapes.

namespace weft {
namespace detail {

/// A node with a letter for each axis.
template <Letters Names, class A>
struct Lettered {
    static constexpr Letters letters = Names;
    using Node = A;

    static constexpr Dims sizes(const Letters& some) noexcept {
        Dims dims;
        for (const char letter : some.view()) dims.push(dims_of<A>[Names.find(letter)]);
        return dims;
    }

    /// The node with its axes in that order.
    template <Letters Order>
    static constexpr auto in_order() noexcept {
        return []<int... I>(std::integer_sequence<int, I...>) {
            return permuted<Permutation<sizeof...(I)>{Names.find(Order.at[I])...}>(A{});
        }(std::make_integer_sequence<int, Order.size>{});
    }

    /// Takes the diagonal for each repeated letter, and sums over those that are not `Needed`.
    template <Letters Needed>
    static constexpr auto simplified() noexcept {
        if constexpr (constexpr int twin = Names.first_repeat(); twin != none) {
            constexpr int first = Names.find(Names.at[twin]);
            constexpr Letters others = Names.without_position(twin).without_position(first);
            const auto pairs = []<int... I>(std::integer_sequence<int, I...>) {
                constexpr auto other = [](int i) {
                    return i + (i >= first ? 1 : 0) + (i + 1 >= twin ? 1 : 0);
                };
                return permuted<Permutation<A::rank>{first, twin, other(I)...}>(A{});
            }(std::make_integer_sequence<int, others.size>{});
            constexpr const Dims& dims = decltype(pairs)::Shape::dims;
            const auto diagonal = gather(
                reshape_to<ShapeFrom<dims.between(1, A::rank).with(0, dims[0] * dims[0])>>(pairs),
                iota<dims[0], std::int64_t>() * size_node<std::int64_t, dims[0] + 1>());
            return Lettered<Letters(Names.view().substr(first, 1)) + others,
                            std::remove_const_t<decltype(diagonal)>>::template simplified<Needed>();
        } else {
            constexpr Axes summed = [] {
                Axes axes = 0;
                for (int axis = 0; axis < Names.size; ++axis) {
                    if (Needed.find(Names.at[axis]) == none) axes |= axes_between(axis, axis + 1);
                }
                return axes;
            }();
            return Lettered<Names.among(Needed), decltype(reduce<Reduction::sum, summed>(A{}))>{};
        }
    }
};

/// The product of two operands, summed over the letters that are not `Needed`.
template <Letters Needed, class First, class Second>
constexpr auto contracted(First, Second) noexcept {
    using A = decltype(First::template simplified<Needed + Second::letters>());
    using B = decltype(Second::template simplified<Needed + First::letters>());
    constexpr Letters common = A::letters.among(B::letters);
    constexpr Letters batch = common.among(Needed);
    constexpr Letters depth = common.without(Needed);
    constexpr Letters rows = A::letters.without(common);
    constexpr Letters columns = B::letters.without(common);

    constexpr Dims outer = batch.size == 0 ? Dims{} : Dims{A::sizes(batch).element_count()};
    constexpr Dim inner = A::sizes(depth).element_count();
    const auto a =
        reshape_to<ShapeFrom<outer.followed_by({A::sizes(rows).element_count(), inner})>>(
            A::template in_order<batch + rows + depth>());
    const auto b =
        reshape_to<ShapeFrom<outer.followed_by({inner, B::sizes(columns).element_count()})>>(
            B::template in_order<batch + depth + columns>());
    constexpr Dims result = A::sizes(batch + rows).followed_by(B::sizes(columns));
    static_assert(detail::holds<result.is_valid()>,
                  "weft: on its way, this einsum needs more than 6 axes; reorder its operands");
    if constexpr (inner == 1) {
        return Lettered<batch + rows + columns, decltype(reshape_to<ShapeFrom<result>>(a * b))>{};
    } else {
        return Lettered<batch + rows + columns,
                        decltype(reshape_to<ShapeFrom<result>>(matmul(a, b)))>{};
    }
}

template <Letters Result, class Last>
constexpr auto contract_all(Last) noexcept {
    return decltype(Last::template simplified<Result>())::template in_order<Result>();
}

template <Letters Result, class... Rest>
constexpr auto contract_all(auto first, auto second, Rest... rest) noexcept {
    constexpr Letters needed = [] {
        Letters all = Result;
        ((all = all + Rest::letters.without(all)), ...);
        return all;
    }();
    return contract_all<Result>(contracted<needed>(first, second), rest...);
}

}  // namespace detail

/// A sum of products in Einstein's notation, as in NumPy: `einsum<"bij,bjk->bik">(a, b)`. A letter
/// that repeats in one operand takes a diagonal, and `...` stands for the remaining axes. Axes with
/// one letter have one size. Operands are multiplied from left to right.
template <Name Equation, class... A>
    requires(sizeof...(A) > 0)
constexpr auto einsum(A...) noexcept {
    using T = detail::CommonElement<A...>;
    detail::check_domain<detail::Domain::numbers, A...>();
    constexpr bool sound = detail::fits_domain<detail::Domain::numbers, A...> &&
                           !(detail::is_poisoned<detail::AsNode<T, A>> || ...);
    constexpr detail::Subscripts<sizeof...(A)> parsed(Equation.view(), {detail::dims_of<A>...});
    static_assert(detail::holds<(!sound || parsed.is_well_formed), Equation>,
                  "weft: einsum needs a letter for each axis of each operand, and after -> at most "
                  "6 of those letters, each once");
    static_assert(detail::holds<(!sound || !parsed.is_well_formed || parsed.sizes_agree), Equation,
                                detail::shape_text<typename detail::AsNode<T, A>::Shape>...>,
                  "weft: einsum's axes with one letter must have one size");
    if constexpr (sound && parsed.is_well_formed && parsed.sizes_agree) {
        return [=]<std::size_t... I>(std::index_sequence<I...>) {
            return detail::contract_all<parsed.result>(
                detail::Lettered<parsed.operands[I], detail::AsNode<T, A>>{}...);
        }(std::index_sequence_for<A...>{});
    } else {
        return detail::Poison<T, Shape<>>{};
    }
}

}  // namespace weft
