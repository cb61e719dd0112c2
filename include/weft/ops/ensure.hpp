#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <weft/ops/checks.hpp>
#include <weft/ops/reshape.hpp>

// Checks that a graph asks for, of what is known only at run time.

namespace weft {
namespace detail {

struct PassingCheck : Check {
    static constexpr bool is_linear = true;
    static constexpr BatchRule batch_rule = BatchRule::leading_axes;
    static constexpr unsigned shared_operands = 0b10;

    template <int>
    static constexpr auto gradient(auto dy, auto...) noexcept {
        return dy;
    }
};

template <Name Reason>
struct CheckCondition : PassingCheck {
    static constexpr std::string_view name = "ensure";

    static Status run(auto, auto holds) noexcept {
        if (*holds.data) return {};
        return {.code = Status::Code::refused, .op = name, .reason = Reason.text};
    }
};

/// Compares an axis with operand 1, which it must equal, or else at least reach.
template <int Axis, bool IsExact>
struct CheckSize : PassingCheck {
    static constexpr std::string_view name = IsExact ? "ensure_shape" : "ensure_at_least";
    using Batched = CheckSize<Axis + 1, IsExact>;

    static Status run(auto in, auto wanted) noexcept {
        const Index size = in.template extent<Axis>();
        if (IsExact ? size == *wanted.data : size >= *wanted.data) return {};
        return {IsExact ? Status::Code::sizes_differ : Status::Code::too_short, name, size,
                *wanted.data};
    }
};

template <int Axis, Dim Size, bool IsExact, class A>
constexpr auto checked_size(A a) noexcept {
    if constexpr (A::Shape::dims[Axis] == Size) {
        return a;
    } else {
        return make_node<CheckSize<Axis, IsExact>, typename A::Element, typename A::Shape>(
            a, size_node<std::int64_t, Size>());
    }
}

template <class S, int Axis = 0, class A>
constexpr auto ensured(A a) noexcept;

/// A gradient may be computed without the forward check, so it has a check of its own.
struct CheckedReshape : Reshape {
    template <int, class A>
    static constexpr auto gradient(auto dy, auto, A) noexcept {
        return ensured<typename A::Shape>(dy);
    }
};

template <class S, int Axis, class A>
constexpr auto ensured(A a) noexcept {
    if constexpr (S::dims == A::Shape::dims) {
        return a;
    } else if constexpr (Axis == S::rank) {
        return make_node<CheckedReshape, typename A::Element, S>(a);
    } else {
        return ensured<S, Axis + 1>(checked_size<Axis, S::dims[Axis], true>(a));
    }
}

/// Whether two shapes may be equal in some call.
constexpr bool may_be_equal(const Dims& a, const Dims& b) noexcept {
    for (int axis = 0; axis < a.rank; ++axis) {
        if (const Dim gap = a[axis] - b[axis]; gap.is_static() && gap != 0) return false;
    }
    return a.rank == b.rank;
}

}  // namespace detail

/// `a`, in a call where the scalar `condition` holds. Any other call raises `InvalidArgumentError`,
/// whose message gives the `Reason`.
template <Name Reason, class Condition, class A>
constexpr auto ensure(Condition condition, A a) noexcept {
    using Test = decltype(detail::operand(condition));
    using In = decltype(detail::operand(a));
    constexpr bool valid = std::same_as<typename Test::Element, bool> && Test::rank == 0;
    static_assert(detail::holds<(valid || detail::is_poisoned<Test>)>,
                  "weft: ensure takes one bool, and then a value; reduce with weft::all");
    return detail::make_node<detail::CheckCondition<Reason>, typename In::Element,
                             typename In::Shape, valid>(In{}, Test{});
}

/// `a` with other formulas for its sizes, so that it goes with a node whose sizes are equal only
/// for some feeds. A call in which they differ raises `InvalidArgumentError`.
template <Dim... Sizes, class A>
constexpr auto ensure_shape(A a) noexcept {
    using In = decltype(detail::operand(a));
    using S = detail::ShapeOf<Sizes...>;
    constexpr bool valid = S::dims.is_valid() && detail::may_be_equal(In::Shape::dims, S::dims);
    static_assert(detail::holds<(valid || detail::is_poisoned<In>),
                                detail::shape_text<typename In::Shape>, detail::shape_text<S>>,
                  "weft: ensure_shape was given a shape that its operand can never have");
    if constexpr (valid) {
        return detail::ensured<S>(In{});
    } else {
        return detail::Poison<typename In::Element, S>{};
    }
}

/// `a`, in a call where an axis has `Size` positions or more. Any other call raises
/// `InvalidArgumentError`.
template <int Axis, Dim Size, class A>
constexpr auto ensure_at_least(A a) noexcept {
    using In = decltype(detail::operand(a));
    detail::check_axis<Axis, In>();
    if constexpr (detail::is_axis(Axis, In::rank)) {
        return detail::checked_size<detail::resolve_axis(Axis, In::rank), Size, false>(In{});
    } else {
        return detail::Poison<typename In::Element, typename In::Shape>{};
    }
}

}  // namespace weft
