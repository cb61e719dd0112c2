#pragma once

#include <cstdint>
#include <numeric>
#include <string_view>

#include <weft/ops/checks.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/reshape.hpp>

namespace weft {
namespace detail {

/// Where each row of the result lies among the old rows, followed by the new ones. Gathering from
/// those gives a replaced row no gradient, even one that a repeated index replaced.
struct ScatterSources : OpBase {
    static constexpr std::string_view name = "scatter_sources";
    static constexpr Role role = Role::kernel;

    static void run(auto out, auto indices) noexcept {
        const Index old_rows = out.count();
        std::iota(out.data, out.data + old_rows, std::int64_t{0});
        for (Index i = 0; i < indices.count(); ++i) out.data[indices.data[i]] = old_rows + i;
    }
};

}  // namespace detail

/// `a` with the positions `indices` of its first axis replaced by `rows`, which has the shape of
/// `gather(a, indices)`. Of repeated indices the last counts. An index outside the axis raises
/// `InvalidArgumentError`.
template <class A, class Indices, class Rows>
constexpr auto scatter(A, Indices indices, Rows) noexcept {
    using T = detail::CommonElement<A, Rows>;
    using Old = detail::AsNode<T, A>;
    using New = detail::AsNode<T, Rows>;
    using At = decltype(detail::index_operand(indices));
    detail::check_operands<T, A, Rows>();
    constexpr bool sound = detail::operands_fit<T, A, Rows> && !detail::is_poisoned<Old> &&
                           !detail::is_poisoned<New> && !detail::is_poisoned<At>;
    constexpr const detail::Dims& dims = Old::Shape::dims;
    constexpr bool aligned = Old::rank > 0 && At::Shape::dims.followed_by(
                                                  dims.between(1, dims.rank)) == New::Shape::dims;
    static_assert(detail::holds<(!sound || aligned), detail::shape_text<typename Old::Shape>,
                                detail::shape_text<typename New::Shape>>,
                  "weft: scatter needs one row of its operand for each index");

    if constexpr (sound && aligned) {
        using Listed = detail::ShapeFrom<dims.with(0, At::Shape::dims.element_count())>;
        constexpr auto sources =
            detail::make_node<detail::ScatterSources, std::int64_t, detail::ShapeOf<dims[0]>>(
                detail::checked_indices<"scatter: index", dims[0]>(At{}));
        return gather(concat<0>(Old{}, detail::reshape_to<Listed>(New{})), sources);
    } else {
        return detail::Poison<T, typename Old::Shape>{};
    }
}

}  // namespace weft
