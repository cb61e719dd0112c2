#pragma once

#include <utility>

#include <weft/flow/scan.hpp>

namespace weft {
namespace detail {

template <class Callable, class First, class... Rest>
constexpr auto build_vmap(List<First, Rest...>) noexcept {
    constexpr bool agree = First::rank > 0 && ((Rest::rank > 0) && ...) &&
                           ((Rest::Shape::dims[0] == First::Shape::dims[0]) && ...);
    static_assert(
        detail::holds<(agree || is_poisoned<First> || (is_poisoned<Rest> || ...)),
                      shape_text<typename First::Shape>, shape_text<typename Rest::Shape>...>,
        "weft: vmap's operands need a first axis of one size; capture what the slices share");
    using Given = std::conditional_t<agree, List<First, Rest...>,
                                     decltype(poison_sequences(List<First, Rest...>{}))>;
    using Count = ShapeOf<decltype(get<0>(Given{}))::Shape::dims[0]>;
    using Items = decltype(parameters_from<OwnerFor<Callable, First, Rest...>, 0>(
        decltype(items_of(Given{})){}));
    using Result = decltype(call_with_list<Callable>(Items{}));
    return shaped_like<Result>(batched<Count>(operands_in(Result{}), Items{}, Given{}));
}

}  // namespace detail

/// Applies `callable` to each slice along the operands' first axis, and stacks what it gives: a
/// node or a list. It builds ops on whole batches, so nothing is computed slice by slice that need
/// not be. What `callable` captures is shared by the slices, and so is each random draw.
///
/// A `gradient` inside gives one for each slice. A `cond` on a slice computes both its branches.
template <class Callable, class First, class... Rest>
constexpr auto vmap(const Callable&, First first, Rest... rest) noexcept {
    return detail::build_vmap<Callable>(detail::operands_in(list(first, rest...)));
}

}  // namespace weft
