#pragma once

#include <cstddef>
#include <utility>

#include <weft/flow/scan_rules.hpp>
#include <weft/flow/while_back_form.hpp>

namespace weft::detail {

/// Each slice may need another number of iterations, so each has a loop of its own.
template <class Form>
struct LoopForEachSlice {
    template <bool IsMapped, class A>
    using Item = MakeNode<Constant<0>, typename A::Element,
                          ShapeFrom<A::Shape::dims.between(int{IsMapped}, A::rank)>>;

    template <std::size_t Result, bool... IsMapped, class Y, class... Input>
    static constexpr auto batch(Y, List<Input...> inputs) noexcept {
        using Slots = SlotsFrom<0, List<Item<IsMapped, Input>...>>;
        using Results = decltype(loop_results<Form, 0>(typename Form::Results{},
                                                       make_loop<Form>(Slots{}), Slots{}));
        return get<Result>(
            loop_over_slices<ShapeOf<Y::Shape::dims[0]>, Slots, Results, IsMapped...>(inputs));
    }
};

template <class Carries, class Constants, class Test, class Nexts>
class LoopRules<WhileForm<Carries, Constants, List<>, Test, Nexts>>
    : public LoopForEachSlice<WhileForm<Carries, Constants, List<>, Test, Nexts>> {
    using Form = WhileForm<Carries, Constants, List<>, Test, Nexts>;

public:
    template <std::size_t Result, std::size_t Input, class Dy>
    static constexpr auto gradient(Dy, auto, auto inputs) noexcept {
        using Seeded = decltype(get<Result>(Carries{}));
        const auto count = result_of<Form, Carries::size()>(inputs);
        return result_of<WhileBackForm<Form>, reals_before<Input>(typename Form::Slots{})>(
            join(join(inputs, seeded<Seeded, Dy>(Reals<Carries>{})), list(count)));
    }

    /// The same loop, which also carries the tangents.
    template <std::size_t Result, class Given, class Inputs>
    static constexpr auto jvp(Given, Inputs) noexcept {
        constexpr auto of_carries = [](auto all) { return sublist<0, Carries::size()>(all); };
        constexpr auto of_constants = [](auto all) {
            return sublist<Carries::size(), Constants::size()>(all);
        };
        using OfConstants = decltype(of_constants(Given{}));
        using Fixed = decltype(with_tangents(Constants{}, OfConstants{}));
        constexpr int first_free = Form::Slots::size();
        using Carried = SlotsFrom<first_free, Reals<Carries>>;
        using FixedSlots = SlotsFrom<first_free + int{Carried::size()}, Fixed>;
        using Moved = decltype(tangents_of(Reals<Nexts>{}, Join<Reals<Carries>, Fixed>{},
                                           Join<Carried, FixedSlots>{}));
        using Both = WhileForm<Join<Carries, Carried>, Join<Constants, FixedSlots>, List<>, Test,
                               Join<Nexts, Moved>>;
        return result_of<Both, Carries::size() + reals_before<Result>(Carries{})>(
            Join<decltype(of_carries(Inputs{})),
                 decltype(real_tangents(Carries{}, of_carries(Given{}))),
                 decltype(of_constants(Inputs{})),
                 decltype(with_tangents(OfConstants{}, OfConstants{}))>{});
    }
};

/// The results are the gradient of `c . f(x)`, for a loop `f` and cotangents `c`. Second
/// derivatives are symmetric, so both rules come from the gradient of `c . jvp(f, x, direction)`.
template <class Loop>
class LoopRules<WhileBackForm<Loop>> : public LoopForEachSlice<WhileBackForm<Loop>> {
    static constexpr std::size_t loop_inputs = Loop::Slots::size();
    using RealCarries = Reals<typename Loop::Carries>;

    static constexpr auto last_carries(auto inputs) noexcept {
        const auto own = sublist<0, loop_inputs>(inputs);
        return Reals<decltype(loop_results<Loop, 0>(typename Loop::Carries{}, make_loop<Loop>(own),
                                                    own))>{};
    }

    static constexpr auto cotangents(auto all) noexcept {
        return sublist<loop_inputs, RealCarries::size()>(all);
    }

    template <std::size_t Result>
    static constexpr auto target(auto inputs) noexcept {
        return get<Result>(Reals<decltype(inputs)>{});
    }

    static constexpr auto slope(auto inputs, auto sources, auto directions) noexcept {
        return weighted(tangents_of(last_carries(inputs), sources, directions), cotangents(inputs));
    }

public:
    template <std::size_t Result, std::size_t Input>
    static constexpr auto gradient(auto dy, auto, auto inputs) noexcept {
        const auto arguments = join(inputs, list(dy));
        const auto own = parameters_like(arguments);
        const auto along = slope(own, list(target<Result>(own)), list(get<inputs.size()>(own)));
        return substituted(weft::gradient(along, get<Input>(own)), arguments);
    }

    template <std::size_t Result, class... Dx, class... Input>
    static constexpr auto jvp(List<Dx...> given, List<Input...>) noexcept {
        constexpr List<Input..., TangentOrZeros<Input, Dx>...> arguments;
        constexpr auto own = parameters_like(arguments);
        constexpr auto moves = sublist<sizeof...(Input), sizeof...(Input)>(own);
        const auto moving = [=](auto all) {
            return with_tangents(sublist<0, loop_inputs>(all), sublist<0, loop_inputs>(given));
        };
        const auto total =
            slope(own, moving(own), moving(moves)) + weighted(last_carries(own), cotangents(moves));
        return substituted(weft::gradient(total, target<Result>(own)), arguments);
    }
};

}  // namespace weft::detail
