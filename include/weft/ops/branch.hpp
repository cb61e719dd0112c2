#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>

#include <weft/graph/after.hpp>
#include <weft/ops/batching.hpp>
#include <weft/ops/logic.hpp>

// The nodes at which branches meet. The plan skips whatever only an untaken one needs, so these
// must not touch its value. The reverse sweep puts a gate wherever a gradient leaves a branch.

namespace weft::detail {

template <bool Side>
struct Branch : PassesGradient {
    static constexpr std::string_view name = "cond";
    static constexpr Control control = Side ? Control::if_true : Control::if_false;
    static constexpr unsigned facts = upstream_branch;
};

/// Operand 1 if operand 0 is `Side`. Otherwise operand 2, or zeros if there is none.
template <bool Side>
struct Choose : Branch<Side> {
    static constexpr Role role = Role::kernel;
    static constexpr bool only_moves = true;
    static constexpr bool is_linear = true;
    static constexpr unsigned shared_operands = 0b1;

    static void run(auto out, auto condition, auto taken, auto... otherwise) noexcept {
        const Index count = out.count();
        if (*condition.data == Side) {
            std::copy_n(taken.data, count, out.data);
        } else if constexpr (sizeof...(otherwise) == 0) {
            std::fill_n(out.data, count, typename decltype(out)::Element{});
        } else {
            (std::copy_n(otherwise.data, count, out.data), ...);
        }
    }

    /// Where the slices may take different branches, both are computed.
    template <bool IsMapped, bool... Others, class Y>
        requires IsMapped
    static constexpr auto batch(Y, auto condition, auto... values) noexcept {
        const auto sides = list(with_slices<Others, Y>(values)..., Y{});
        return where(Aligned<true, Y, decltype(condition)>{}, get<(Side ? 0 : 1)>(sides),
                     get<(Side ? 1 : 0)>(sides));
    }
};

/// The same for inputs that only have to run.
template <bool Side>
struct ChooseEffect : Branch<Side> {
    static constexpr Role role = Role::join;
};

template <bool Side, class Test, class... Taken>
using RunIf = Defined<Definition<ChooseEffect<Side>, void, Shape<>, List<>,
                                 List<typename Test::Handle, typename Taken::Handle...>>>;

/// `A` if `Test` is `Side`, and otherwise zeros.
template <bool Side, class Test, class A>
using Gate = MakeNode<Choose<Side>, typename A::Element, typename A::Shape, Test, A>;

}  // namespace weft::detail
