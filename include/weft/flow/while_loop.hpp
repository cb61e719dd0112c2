#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/flow/cond.hpp>
#include <weft/flow/loop.hpp>

namespace weft {
namespace detail {

/// Its operands are the first carries, the constants and the written variables. Its results are the
/// last carries and the variables.
template <class Carries, class Constants, class Copies, class Test, class Nexts>
struct WhileForm {
    using Slots = Join<Carries, Constants>;
    using Tester = NestedPlan<List<Test>, GroupOf<List<>>, Slots, Copies>;
    using Body = NestedPlan<Nexts, GroupOf<List<>>, Slots, Copies>;
    using Sizes = Join<typename Tester::Sizes, typename Body::Sizes>;

    static constexpr std::string_view name = "while_loop";
    static constexpr bool can_fail = Tester::can_fail || Body::can_fail;
    static constexpr bool has_effects = Tester::has_effects || Body::has_effects;

    static constexpr std::size_t result_count = Carries::size() + Copies::size();
    static constexpr Dim arena_bytes = LoopArena::header_bytes(result_count) + Tester::arena_bytes +
                                       Body::arena_bytes + 2 * bytes_for_all(Carries{}) +
                                       bytes_for_all(Copies{});

    /// A shorter loop still runs in a thread that winds up after its coordinator's stop.
    static constexpr Index iterations_between_thorough_polls = 128;

    static Status run(const Interruption* interruption, std::uint8_t* block,
                      const void* const* operands) noexcept {
        const void* const* const sizes = operands + Slots::size() + Copies::size();
        LoopArena memory(block, result_count);
        Tester tester(sizes, memory, interruption);
        Body body(sizes + Tester::Sizes::size(), memory, interruption);
        const auto bind_slot = [&](std::size_t slot, const void* address) {
            tester.bind_slot(slot, address);
            body.bind_slot(slot, address);
        };

        auto now = memory.take_copies(operands, body.bytes_of(Carries{}));
        auto next = memory.take_each(body.bytes_of(Carries{}));
        const auto copies = memory.take_copies(operands + Slots::size(), body.bytes_of(Copies{}));
        for (std::size_t s = Carries::size(); s != Slots::size(); ++s) bind_slot(s, operands[s]);
        tester.bind_copies(copies);
        body.bind_copies(copies);

        bool goes_on = false;
        tester.bind_result(0, &goes_on);
        for (Index iteration = 0;; ++iteration, now.swap(next)) {
            for (std::size_t c = 0; c != now.size(); ++c) {
                bind_slot(c, now[c]);
                body.bind_result(c, next[c]);
            }
            if (const Status status = tester.run(iteration); !status.ok()) return status;
            if (!goes_on) break;
            const bool thorough = (iteration + 1) % iterations_between_thorough_polls == 0;
            if (const Status status = poll_loop<WhileForm>(interruption, iteration, thorough);
                !status.ok())
                return status;
            if (const Status status = body.run(iteration); !status.ok()) return status;
        }
        for (const std::byte* carry : now) memory.publish(carry);
        for (const std::byte* copy : copies) memory.publish(copy);
        return {};
    }

    template <class Form = WhileForm>
    static constexpr auto refuse_gradient() noexcept {
        static_assert(detail::holds<never<Form>>,
                      "weft: a while_loop has no gradient; use weft::scan, or weft::stop_gradient");
    }

    template <std::size_t, std::size_t Input>
    static constexpr auto gradient(auto, auto, auto inputs) noexcept {
        refuse_gradient();
        return get<Input>(poison_like(inputs));
    }
};

template <class Callable, class... Arguments>
auto call_with_list(List<Arguments...>)
    -> decltype(std::declval<const Callable&>()(Arguments{}...));

template <class TestCallable, class BodyCallable, class Initial, class Shared>
constexpr auto build_while() noexcept {
    using TheOwner = decltype(owner_for<BodyCallable>(Join<Initial, Shared>{}));
    using Carried = decltype(parameters_from<TheOwner, 0>(Initial{}));
    using Further = decltype(parameters_from<TheOwner, Initial::size()>(Shared{}));
    using Arguments = Join<Carried, Further>;
    using Test = decltype(as_condition(call_with_list<TestCallable>(Arguments{})));
    using Nexts =
        decltype(carried_on(Carried{}, as_list(call_with_list<BodyCallable>(Arguments{}))));
    using Body = Closure<decltype(ids_of(Join<List<Test>, Nexts>{})), decltype(ids_of(Arguments{})),
                         Checks::keep>;

    if constexpr (decltype(check_body<Body>())::value) {
        using Form = WhileForm<decltype(Body::closed(Carried{})),
                               Join<decltype(Body::closed(Further{})), typename Body::Inside>,
                               typename Body::Copies, decltype(get<0>(Body::closed(List<Test>{}))),
                               decltype(Body::closed(Nexts{}))>;
        if constexpr (!decltype(Form::Tester::check())::value) {
            return poison_like(Initial{});
        } else if constexpr (!decltype(Form::Body::check())::value) {
            return poison_like(Initial{});
        } else {
            constexpr typename Body::Variables variables;
            constexpr LoopInputs<Form, Body, Initial, Shared> inputs;
            constexpr auto block = make_loop<Form>(inputs);
            return with_writes(loop_results<Form, 0>(Initial{}, block, inputs), variables,
                               loop_results<Form, Initial::size()>(variables, block, inputs));
        }
    } else {
        return poison_like(Initial{});
    }
}

}  // namespace detail

/// Replaces some values with `body(values...)` for as long as `test(values...)` holds, and gives
/// the last ones. `initial` is a node or a list, and so is the result. Further arguments are
/// computed once, and passed on to both callables after the values.
///
/// Each iteration sees the writes of the last, and draws afresh. It runs within one step, which
/// fails if the call times out or is cancelled meanwhile. It has no gradient.
template <class Test, class Body, class Initial, class... Shared>
constexpr auto while_loop(const Test&, const Body&, const Initial& initial,
                          Shared... shared) noexcept {
    return detail::shaped_like<Initial>(
        detail::build_while<Test, Body, decltype(detail::operands_in(initial)),
                            decltype(detail::operands_in(list(shared...)))>());
}

}  // namespace weft
