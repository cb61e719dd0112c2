#pragma once

#include <initializer_list>
#include <string_view>

#include <weft/backend/cpu/copy.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/ops/slice.hpp>

namespace weft {
namespace detail {

/// The sizes along `axis` of the first `count` shapes, added up.
constexpr Dim total_size(std::initializer_list<Dims> shapes, int axis, std::size_t count) noexcept {
    Dim total = 0;
    for (std::size_t i = 0; i < count; ++i) total = total + shapes.begin()[i][axis];
    return total;
}

template <int Axis>
struct Concat : OpBase {
    static constexpr std::string_view name = "concat";
    static constexpr Role role = Role::kernel;
    static constexpr bool only_moves = true;
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    using Batched = Concat<Axis + 1>;

    static void run(auto out, auto... parts) noexcept {
        if (out.count() == 0) return;
        auto* next = out.data;
        const auto append = [&](auto part) {
            const auto width = part.template count<Axis>();
            kernels::copy_rows(part.data, width, next, out.template count<Axis>(),
                               out.template count<0, Axis>(), width);
            next += Index{width};
        };
        (append(parts), ...);
    }

    template <int I, class... Parts>
    static constexpr auto gradient(auto dy, auto, Parts...) noexcept {
        constexpr Dim offset = total_size({Parts::Shape::dims...}, Axis, I);
        return window<Axis, offset, TypeAt<I, Parts...>::Shape::dims[Axis], false>(dy);
    }
};

}  // namespace detail

/// Joins nodes along an axis. Their other sizes must be equal.
template <int Axis, class... A>
    requires(sizeof...(A) > 0)
constexpr auto concat(A...) noexcept {
    using T = detail::CommonElement<A...>;
    using First = detail::AsNode<T, detail::TypeAt<0, A...>>;
    detail::check_operands<T, A...>();
    constexpr bool fit = detail::operands_fit<T, A...>;
    if constexpr (fit) detail::check_axis<Axis, First>();

    constexpr bool sound = fit && detail::is_axis(Axis, First::rank);
    constexpr int axis = sound ? detail::resolve_axis(Axis, First::rank) : 0;
    constexpr const detail::Dims& dims = First::Shape::dims;
    constexpr bool aligned = ((detail::dims_of<A>.with(axis, dims[axis]) == dims) && ...);
    static_assert(detail::holds<(!sound || aligned),
                                detail::shape_text<typename detail::AsNode<T, A>::Shape>...>,
                  "weft: concat needs equal sizes on every axis but the joined one");

    if constexpr (sound && aligned) {
        constexpr Dim size = detail::total_size({detail::dims_of<A>...}, axis, sizeof...(A));
        return detail::make_node<detail::Concat<axis>, T, detail::ShapeFrom<dims.with(axis, size)>>(
            detail::AsNode<T, A>{}...);
    } else {
        return detail::Poison<T, typename First::Shape>{};
    }
}

/// Joins nodes of one shape along a new axis.
template <int Axis, class... A>
    requires(sizeof...(A) > 0)
constexpr auto stack(A...) noexcept {
    using T = detail::CommonElement<A...>;
    detail::check_operands<T, A...>();
    return concat<Axis>(expand_dims<Axis>(detail::AsNode<T, A>{})...);
}

}  // namespace weft
