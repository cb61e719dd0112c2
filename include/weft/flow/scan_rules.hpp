#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <weft/flow/batcher.hpp>
#include <weft/flow/loop_rules.hpp>

// A scan's gradient is another scan, the other way round, which computes each iteration again from
// the carries that it started from. Its jvp also carries tangents, and its batched form carries all
// the slices. So each has all three again.

namespace weft::detail {

template <class Length, bool Backward, class Slots, class Nexts, class Outputs, class Sums>
class LoopRules<ScanForm<Length, Backward, Slots, Nexts, Outputs, Sums>> {
    using Form = ScanForm<Length, Backward, Slots, Nexts, Outputs, Sums>;
    using Carries = typename Form::Carries;
    using Sequences = typename Form::Sequences;
    using Constants = typename Form::Constants;
    using RealCarries = Reals<Carries>;
    using Targets = Reals<typename Form::Slots>;

    static constexpr std::size_t first_constant = Carries::size() + Sequences::size();

    /// The parts of a list that has an item for each operand.
    static constexpr auto of_carries(auto all) noexcept { return sublist<0, Carries::size()>(all); }
    static constexpr auto of_sequences(auto all) noexcept {
        return sublist<Carries::size(), Sequences::size()>(all);
    }
    static constexpr auto of_constants(auto all) noexcept {
        return sublist<first_constant, Constants::size()>(all);
    }

    /// The cotangents or tangents of the carries.
    using Carried = SlotsFrom<Form::first_free, RealCarries>;
    static constexpr int first_spare = Form::first_free + int{RealCarries::size()};

    /// The gradient for each target, of one result.
    template <std::size_t Result, class Dy>
    static constexpr auto all_gradients(Dy, auto block, auto inputs) noexcept {
        // What each iteration adds to the result. A last carry's cotangent is carried instead.
        constexpr bool is_last_carry = Result < Form::first_history;
        constexpr bool is_sum = Result >= Form::first_sum;
        using Part = decltype(get<Result>(Join<Carries, Carries, Outputs, Sums>{}));
        using Upstream = Slot<first_spare, Part>;
        constexpr auto if_stacked = [](auto a) {
            return filter<(!is_last_carry && !is_sum)>(list(a));
        };
        constexpr auto if_summed = [](auto a) { return filter<is_sum>(list(a)); };

        constexpr auto grads =
            gradients(weighted(join(Reals<Nexts>{}, filter<!is_last_carry>(List<Part>{})),
                               join(Carried{}, filter<!is_last_carry>(List<Upstream>{}))),
                      Targets{});
        constexpr std::size_t carries = RealCarries::size();
        constexpr std::size_t sequences = Reals<Sequences>::size();
        using Back =
            ScanForm<Length, !Backward,
                     ScanSlots<first_spare + 1, Carried,
                               Join<Carries, Sequences, decltype(if_stacked(Upstream{}))>,
                               Join<Constants, decltype(if_summed(Upstream{}))>, List<>>,
                     decltype(sublist<0, carries>(grads)),
                     decltype(sublist<carries, sequences>(grads)),
                     decltype(sublist<carries + sequences, Reals<Constants>::size()>(grads))>;

        constexpr Join<decltype(seeded<std::conditional_t<is_last_carry, Part, void>, Dy>(
                           RealCarries{})),
                       decltype(loop_results<Form, Form::first_history>(stacked<Length>(Carries{}),
                                                                        block, inputs)),
                       decltype(of_sequences(inputs)), decltype(if_stacked(Dy{})),
                       decltype(of_constants(inputs)), decltype(if_summed(Dy{}))>
            operands;
        constexpr auto back = make_loop<Back>(operands);
        return join(
            loop_results<Back, 0>(RealCarries{}, back, operands),
            loop_results<Back, Back::first_output>(
                join(stacked<Length>(Reals<Sequences>{}), Reals<Constants>{}), back, operands));
    }

    /// Swaps the axis of time with that of the slices.
    template <bool IsMapped>
    static constexpr auto swapped(auto a) noexcept {
        return move_axis<int{IsMapped}, 0>(a);
    }

public:
    template <std::size_t Result, std::size_t Input>
    static constexpr auto gradient(auto dy, auto block, auto inputs) noexcept {
        return get<reals_before<Input>(typename Form::Slots{})>(
            all_gradients<Result>(dy, block, inputs));
    }

    template <std::size_t Result, class Given, class Inputs>
    static constexpr auto jvp(Given, Inputs) noexcept {
        using OfSequences = decltype(of_sequences(Given{}));
        using OfConstants = decltype(of_constants(Given{}));
        using Items = decltype(with_tangents(Sequences{}, OfSequences{}));
        using Fixed = decltype(with_tangents(Constants{}, OfConstants{}));
        using ItemSlots = SlotsFrom<first_spare, Items>;
        using FixedSlots = SlotsFrom<first_spare + int{Items::size()}, Fixed>;

        constexpr auto moved =
            tangents_of(Reals<Join<Nexts, Outputs, Sums>>{}, Join<RealCarries, Items, Fixed>{},
                        Join<Carried, ItemSlots, FixedSlots>{});
        constexpr std::size_t carries = RealCarries::size();
        constexpr std::size_t outputs = Reals<Outputs>::size();
        using Both = ScanForm<
            Length, Backward,
            ScanSlots<first_spare + int{Items::size() + Fixed::size()}, Join<Carries, Carried>,
                      Join<Sequences, ItemSlots>, Join<Constants, FixedSlots>, List<>>,
            Join<Nexts, decltype(sublist<0, carries>(moved))>,
            decltype(sublist<carries, outputs>(moved)),
            decltype(sublist<carries + outputs, Sums::size()>(moved))>;

        constexpr Join<
            decltype(of_carries(Inputs{})), decltype(real_tangents(Carries{}, of_carries(Given{}))),
            decltype(of_sequences(Inputs{})), decltype(with_tangents(OfSequences{}, OfSequences{})),
            decltype(of_constants(Inputs{})), decltype(with_tangents(OfConstants{}, OfConstants{}))>
            operands;
        // Before the tangents of the last carries, and of their histories, come their values.
        constexpr std::size_t position = reals_before<Result>(typename Form::Results{}) +
                                         Carries::size() * (Result < Form::first_history ? 1 : 2);
        return result_of<Both, position>(operands);
    }

    template <std::size_t Result, bool... IsMapped, class Y, class... Input>
    static constexpr auto batch(Y, List<Input...>) noexcept {
        using Count = ShapeOf<Y::Shape::dims[0]>;
        return []<std::size_t... I, class... Old>(std::index_sequence<I...>, List<Old...>) {
            constexpr bool has_slices[] = {(IsMapped || I < Carries::size())...};
            using New = List<std::conditional_t<
                has_slices[I], Slot<Form::first_free + int{I}, Slices<Count, Old>>, Old>...>;
            constexpr auto body = batched<Count>(Join<Nexts, Outputs, Sums>{},
                                                 filter<has_slices[I]...>(List<Old...>{}),
                                                 filter<has_slices[I]...>(New{}));
            using All = ScanForm<
                Length, Backward,
                ScanSlots<Form::first_free + int{sizeof...(I)}, decltype(of_carries(New{})),
                          decltype(of_sequences(New{})), decltype(of_constants(New{})), List<>>,
                decltype(sublist<0, Nexts::size()>(body)),
                decltype(sublist<Nexts::size(), Outputs::size()>(body)),
                decltype(sublist<Nexts::size() + Outputs::size(), Sums::size()>(body))>;

            const auto operands =
                list(swapped<(IsMapped && I >= Carries::size() && I < first_constant)>(
                    with_slices<(IsMapped || I >= Carries::size()), Y>(Input{}))...);
            return swapped<(Result >= Form::first_history && Result < Form::first_sum)>(
                result_of<All, Result>(operands));
        }(std::index_sequence_for<Input...>{}, typename Form::Slots{});
    }
};

}  // namespace weft::detail
