#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <weft/ops/checks.hpp>
#include <weft/ops/gather.hpp>
#include <weft/ops/partial_update.hpp>
#include <weft/ops/reshape.hpp>

namespace weft {
namespace detail {

/// Its indices have been checked.
struct Scatter : PartialUpdate {
    static constexpr std::string_view name = "scatter";

    static void run(auto out, auto whole, auto indices, auto rows) noexcept {
        keep_the_rest(out, whole);
        const Index width = out.template count<1>();
        for (Index i = 0; i < indices.count(); ++i)
            std::copy_n(rows.data + i * width, width, out.data + indices.data[i] * width);
    }

    template <class Rows>
    static constexpr auto part_of(auto whole, auto indices, Rows) noexcept {
        return make_node<Gather<0>, typename Rows::Element, typename Rows::Shape>(whole, indices);
    }

    /// A row that a later one replaces gets no gradient.
    template <int I, class Whole, class Indices, class Rows>
    static constexpr auto gradient(auto dy, auto, Whole, Indices indices, Rows rows) noexcept {
        if constexpr (I == 0) {
            return updated<Scatter>(dy, indices, zeros_like(rows));
        } else {
            constexpr const Dims& dims = Indices::Shape::dims;
            const auto own =
                reshape_to<typename Indices::Shape>(iota<dims.element_count(), std::int64_t>());
            const MakeNode<Constant<0>, std::int64_t, ShapeOf<Whole::Shape::dims[0]>> none_yet;
            const auto last = part_of(updated<Scatter>(none_yet, indices, own), indices, own);
            using Column =
                ShapeFrom<dims.followed_by(Dims{1, 1, 1, 1, 1, 1}.between(1, Whole::rank))>;
            return where(reshape_to<Column>(last == own), part_of(dy, indices, rows), 0_w);
        }
    }
};

}  // namespace detail

/// `a` with the positions `indices` of its first axis replaced by `rows`, which has the shape of
/// `gather(a, indices)`. Of repeated indices the last counts. An index outside the axis raises
/// `InvalidArgumentError`. `v.assign(scatter(v, indices, rows))` writes only those rows.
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
        return detail::updated<detail::Scatter>(
            Old{}, detail::checked_indices<"scatter: index", dims[0]>(At{}), New{});
    } else {
        return detail::Poison<T, typename Old::Shape>{};
    }
}

}  // namespace weft
