#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <boost/hana/basic_tuple.hpp>

#include <weft/core/status.hpp>
#include <weft/core/view.hpp>
#include <weft/graph/list.hpp>
#include <weft/graph/object.hpp>

// A step knows only operands, raw scratch memory and a share. This turns them into the typed state
// and scratch that an op asked for, and hides the extra operands from its other members.

namespace weft::detail {

template <class Op>
concept HasState = requires { typename Op::State; };

template <class Op>
concept KnowsOfParts = requires { Op::is_divisible; };

/// Each thread has scratch of a fixed size. Any other is a buffer of the plan.
template <class Scratch>
inline constexpr bool scratch_is_operand = false;
template <class T, class S>
inline constexpr bool scratch_is_operand<View<T, S>> = !is_static_shape<S>;

/// Takes a buffer and leaves it as it is. It has the op's operands, and moves in and out of loops
/// as the op does, so no two nodes share one.
template <class Op, bool CanFail>
struct ScratchOf : OpBase {
    static constexpr std::string_view name = "scratch";
    static constexpr Role role = Role::kernel;
    static constexpr bool can_fail = CanFail;
    static constexpr bool is_differentiable = false;

    static constexpr Index cycles(auto...) noexcept { return 0; }
    static Status run(auto...) noexcept { return {}; }
};

/// `Scratch` is a view or `void`, and `Own` counts the operands that the op knows of.
template <class Op, bool CanFail, class Scratch, class Own>
struct Adapted;

template <class Op, bool CanFail, class Scratch, std::size_t... I>
struct Adapted<Op, CanFail, Scratch, std::index_sequence<I...>> : Op {
    static constexpr bool can_fail = CanFail;
    static constexpr bool is_effect = Op::is_effect || HasState<Op>;
    static constexpr bool is_divisible = [] {
        if constexpr (KnowsOfParts<Op>) return Op::is_divisible && !scratch_is_operand<Scratch>;
        return false;
    }();

    template <class... All>
        requires(sizeof...(All) > 0 && !std::is_void_v<Scratch> && !scratch_is_operand<Scratch>)
    static constexpr Index scratch_bytes(All...) noexcept {
        return Scratch{}.count() * Index{sizeof(typename Scratch::Element)};
    }

    template <class Out, class... All>
        requires requires { Op::cycles(Out{}, TypeAt<I, All...>{}...); }
    static constexpr Index cycles(Out out, All... all) noexcept {
        [[maybe_unused]] const boost::hana::basic_tuple<All...> operands{all...};
        return Op::cycles(out, boost::hana::at_c<I>(operands)...);
    }

    template <int Position, class Dy, class Y, class... All>
        requires requires { Op::template gradient<Position>(Dy{}, Y{}, TypeAt<I, All...>{}...); }
    static constexpr auto gradient(Dy dy, Y y, All...) noexcept {
        return Op::template gradient<Position>(dy, y, TypeAt<I, All...>{}...);
    }

    template <int Position, class Dx, class Y, class... All>
        requires requires { Op::template jvp<Position>(Dx{}, Y{}, TypeAt<I, All...>{}...); }
    static constexpr auto jvp(Dx dx, Y y, All...) noexcept {
        return Op::template jvp<Position>(dx, y, TypeAt<I, All...>{}...);
    }

    template <class... All>
        requires requires { Op::vmap(TypeAt<I, All...>{}...); }
    static constexpr auto vmap(All...) noexcept {
        return Op::vmap(TypeAt<I, All...>{}...);
    }

    /// After the op's own operands come its state, its scratch, and always a share.
    template <class... All>
    static auto run(auto out, All... all) noexcept {
        const boost::hana::basic_tuple<All...> given{all...};
        const auto call = [&](auto... last) {
            if constexpr (HasState<Op>) {
                auto& state = object_at<typename Op::State>(boost::hana::at_c<sizeof...(I)>(given));
                return Op::run(state, out, boost::hana::at_c<I>(given)..., last...);
            } else {
                return Op::run(out, boost::hana::at_c<I>(given)..., last...);
            }
        };
        const auto call_with_share = [&](auto... scratch) {
            if constexpr (KnowsOfParts<Op>) {
                return call(scratch..., boost::hana::at_c<sizeof...(All) - 1>(given));
            } else {
                return call(scratch...);
            }
        };
        const auto call_with_scratch = [&] {
            if constexpr (std::is_void_v<Scratch>) {
                return call_with_share();
            } else {
                return call_with_share(as_scratch(boost::hana::at_c<sizeof...(All) - 2>(given)));
            }
        };
        if constexpr (CanFail) {
            Status status = call_with_scratch();
            if (status.op.empty()) status.op = Op::name;
            return status;
        } else {
            call_with_scratch();
        }
    }

private:
    template <class Memory>
    static Scratch as_scratch(Memory memory) noexcept {
        using T = typename Scratch::Element;
        if constexpr (std::is_pointer_v<Memory>) {
            return {{}, static_cast<T*>(memory)};
        } else {
            return {memory, const_cast<T*>(memory.data)};
        }
    }
};

}  // namespace weft::detail
