#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include <weft/flow/scan_rules.hpp>

namespace weft {
namespace detail {

/// Stand-ins with a first axis, after an error.
template <class... A>
constexpr auto poison_sequences(List<A...>) noexcept {
    return List<Poison<typename A::Element,
                       ShapeFrom<Dims{1}.followed_by(A::Shape::dims.between(1, A::rank))>>...>{};
}

/// The sequences with their scanned axis first, or poison values after an error.
template <int Axis, class First, class... Rest>
constexpr auto scanned(List<First, Rest...>) noexcept {
    constexpr bool have_axis = Axis >= 0 && Axis < std::min({First::rank, Rest::rank...});
    [[maybe_unused]] constexpr int axis = have_axis ? Axis : 0;
    constexpr bool agree = ((Rest::Shape::dims[axis] == First::Shape::dims[axis]) && ...);
    static_assert(
        detail::holds<((have_axis && agree) || is_poisoned<First> || (is_poisoned<Rest> || ...))>,
        "weft: a scan's sequences must all have its axis, with one size");
    if constexpr (have_axis && agree) {
        return list(move_axis<Axis, 0>(First{}), move_axis<Axis, 0>(Rest{})...);
    } else {
        return poison_sequences(List<First, Rest...>{});
    }
}

template <class... Sequence>
auto items_of(List<Sequence...>)
    -> List<MakeNode<Constant<0>, typename Sequence::Element,
                     ShapeFrom<Sequence::Shape::dims.between(1, Sequence::rank)>>...>;

/// A step's next carry and its output. A single node is both.
template <class Initial, class Result>
constexpr auto split_step(const Result& result) noexcept {
    if constexpr (!Several<Result>) {
        return list(result, result);
    } else if constexpr (std::tuple_size_v<Result> == 2) {
        return as_list(result);
    } else {
        static_assert(detail::holds<never<Result>>,
                      "weft: a scan's step gives weft::list(carry, output)");
        return list(poison_like(Initial{}), Poison<float, Shape<>>{});
    }
}

template <class Step, class Carry, class Item, class... Shared>
auto call_step(Carry carry, Item item, List<Shared...>)
    -> decltype(std::declval<const Step&>()(carry, item, Shared{}...));

/// The last carries and the stacked outputs, as two lists.
template <class Length, bool Backward, class Initial, class Sequences, class Shared, class Carried,
          class Items, class Further, class Nexts, class Outputs>
constexpr auto close_scan() noexcept {
    using Body = Closure<decltype(ids_of(Join<Nexts, Outputs>{})),
                         decltype(ids_of(Join<Carried, Items, Further>{})), Checks::hoist>;
    constexpr auto all_outputs = stacked<Length>(Outputs{});
    constexpr auto after_error = list(poison_like(Initial{}), poison_like(all_outputs));

    if constexpr (decltype(check_body<Body>())::value) {
        using Slots = ScanSlots<
            Body::slot_count, decltype(Body::closed(Carried{})), decltype(Body::closed(Items{})),
            Join<decltype(Body::closed(Further{})), typename Body::Inside>, typename Body::Copies>;
        using Form = ScanForm<Length, Backward, Slots, decltype(Body::closed(Nexts{})),
                              decltype(Body::closed(Outputs{})), List<>>;
        if constexpr (decltype(Form::Body::check())::value) {
            using Variables = typename Body::Variables;
            constexpr LoopInputs<Form, Body, Initial, Sequences, Shared> inputs;
            constexpr auto block = make_loop<Form>(inputs);
            constexpr auto written =
                loop_results<Form, Form::first_variable>(Variables{}, block, inputs);
            return list(
                with_writes(loop_results<Form, 0>(Initial{}, block, inputs), Variables{}, written),
                with_writes(loop_results<Form, Form::first_output>(all_outputs, block, inputs),
                            Variables{}, written));
        } else {
            return after_error;
        }
    } else {
        return after_error;
    }
}

template <int Axis, bool Backward, class Step, class GivenInitial, class GivenSequences,
          class Shared>
constexpr auto build_scan() noexcept {
    using Initial = decltype(operands_in(GivenInitial{}));
    using Sequences = decltype(scanned<Axis>(operands_in(GivenSequences{})));
    using Length = ShapeOf<decltype(get<0>(Sequences{}))::Shape::dims[0]>;

    using TheOwner = decltype(owner_for<Step>(Join<Initial, Sequences, Shared>{}));
    using Carried = decltype(parameters_from<TheOwner, 0>(Initial{}));
    using Items =
        decltype(parameters_from<TheOwner, Initial::size()>(decltype(items_of(Sequences{})){}));
    using Further =
        decltype(parameters_from<TheOwner, Initial::size() + Sequences::size()>(Shared{}));
    using Result = decltype(split_step<Initial>(call_step<Step>(
        shaped_like<GivenInitial>(Carried{}), shaped_like<GivenSequences>(Items{}), Further{})));
    using Output = decltype(get<1>(Result{}));

    constexpr auto results =
        close_scan<Length, Backward, Initial, Sequences, Shared, Carried, Items, Further,
                   decltype(carried_on(Carried{}, as_list(get<0>(Result{})))),
                   decltype(operands_in(Output{}))>();
    constexpr auto outputs = []<class... A>(List<A...>) {
        return list(move_axis<0, std::clamp(Axis, 0, A::rank - 1)>(A{})...);
    }(get<1>(results));
    return list(shaped_like<GivenInitial>(get<0>(results)), shaped_like<Output>(outputs));
}

}  // namespace detail

/// Carries a value along an axis: `auto [last, outputs] = weft::scan(step, initial, sequence)`.
///
/// `step(carry, item)` gives `weft::list(next_carry, output)`, or one node that is both. The
/// outputs are stacked along `Axis`. The carry, the sequence and the output may each be a list.
/// Further arguments are computed once, and passed on to `step`.
///
/// The step is compiled once, whatever the length. Each iteration sees the writes of the last, and
/// draws afresh. Gradients flow to the initial value, the sequence and whatever the step uses.
template <int Axis = 0, class Step, class Initial, class Sequence, class... Shared>
constexpr auto scan(const Step&, const Initial&, const Sequence&, Shared... shared) noexcept {
    return detail::build_scan<Axis, false, Step, Initial, Sequence,
                              decltype(detail::operands_in(list(shared...)))>();
}

/// The same from the last item to the first. Each output still stands at its item's position.
template <int Axis = 0, class Step, class Initial, class Sequence, class... Shared>
constexpr auto reverse_scan(const Step&, const Initial&, const Sequence&,
                            Shared... shared) noexcept {
    return detail::build_scan<Axis, true, Step, Initial, Sequence,
                              decltype(detail::operands_in(list(shared...)))>();
}

}  // namespace weft
