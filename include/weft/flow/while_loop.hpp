#pragma once

#include <weft/flow/cond.hpp>
#include <weft/flow/while_rules.hpp>

namespace weft {
namespace detail {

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
/// fails if the call times out or is cancelled meanwhile. Its gradient keeps the values of 32
/// iterations, and computes the others again.
template <class Test, class Body, class Initial, class... Shared>
constexpr auto while_loop(const Test&, const Body&, const Initial& initial,
                          Shared... shared) noexcept {
    return detail::shaped_like<Initial>(
        detail::build_while<Test, Body, decltype(detail::operands_in(initial)),
                            decltype(detail::operands_in(list(shared...)))>());
}

}  // namespace weft
