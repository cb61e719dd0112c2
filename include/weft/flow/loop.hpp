#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include <weft/exec/interruption.hpp>
#include <weft/flow/closure.hpp>
#include <weft/flow/nested_plan.hpp>
#include <weft/graph/parameter.hpp>

// What `scan` and `while_loop` share. A loop's `Form` has its body, a `run`, nodes like its
// `Results`, and the `arena_bytes` and the `Sizes` that it needs.

namespace weft::detail {

template <class... A>
constexpr auto poison_like(List<A...>) noexcept {
    return List<Poison<typename A::Element, typename A::Shape>...>{};
}

template <class Form>
struct LoopOp : OpBase {
    static constexpr std::string_view name = Form::name;
    static constexpr Role role = Role::kernel;
    static constexpr Control control = Control::loop;
    static constexpr bool can_fail = Form::can_fail;
    static constexpr bool is_effect = Form::has_effects;

    static Status run(const Interruption* interruption, auto block, auto... operands) noexcept {
        const void* const addresses[] = {operands.data...};
        return Form::run(interruption, block.data, addresses);
    }
};

/// A failure if a loop must end, after `done` iterations.
template <class Form>
Status poll_loop(const Interruption* interruption, Index done, bool thorough = false) noexcept {
    Status status = interruption != nullptr ? interruption->poll(thorough) : Status{};
    if (!status.ok()) [[unlikely]] {
        status.op = Form::name;
        status.value = done;
    }
    return status;
}

/// The `gradient`, `jvp` and `batch` of a form's results.
template <class Form>
class LoopRules;

/// Every rule runs the body again.
template <class Form>
constexpr auto check_pure() noexcept {
    static_assert(detail::holds<Form::is_pure>,
                  "weft: a loop whose body writes a variable or has state has no gradient; pass "
                  "what it should compute once, outside, as a further argument");
    return std::bool_constant<Form::is_pure>{};
}

/// Copies one result out of a loop's block. The loop's inputs follow, for gradients to flow to.
template <class Form, std::size_t Which>
struct LoopResultOp : OpBase {
    static constexpr std::string_view name = "loop_result";
    static constexpr Role role = Role::kernel;

    template <class Out>
    static void run(Out out, auto block, auto...) noexcept {
        std::copy_n(
            reinterpret_cast<const typename Out::Element*>(LoopArena::result(block.data, Which)),
            Index{out.count()}, out.data);
    }

    template <int Position, class... Input>
    static constexpr auto gradient(auto dy, auto, auto block, Input...) noexcept {
        constexpr std::size_t input = Position - 1;
        if constexpr (decltype(check_pure<Form>())::value) {
            return LoopRules<Form>::template gradient<Which, input>(dy, block, List<Input...>{});
        } else {
            return get<input>(poison_like(List<Input...>{}));
        }
    }

    template <class OfBlock, class... Dx, class Block, class... Input>
    static constexpr auto joint_jvp(List<OfBlock, Dx...>, List<Block, Input...>) noexcept {
        if constexpr (decltype(check_pure<Form>())::value) {
            return LoopRules<Form>::template jvp<Which>(List<Dx...>{}, List<Input...>{});
        } else {
            return get<Which>(poison_like(typename Form::Results{}));
        }
    }

    template <bool, bool... IsMapped>
    static constexpr auto batch(auto y, auto, auto... inputs) noexcept {
        return LoopRules<Form>::template batch<Which, IsMapped...>(y, list(inputs...));
    }
};

/// The inputs of a loop whose closed body is `Body`, and whose builder was `Given` some lists.
template <class Form, class Body, class... Given>
using LoopInputs =
    Join<Given..., typename Body::Outside,
         typename Body::template Streams<std::tuple<Form, Given..., typename Body::Outside>>,
         typename Body::Variables>;

template <class Form, class... Inputs>
constexpr auto make_loop(List<Inputs...>) noexcept {
    return []<class... Sizes>(List<Sizes...>) {
        return MakeNode<LoopOp<Form>, std::uint8_t, ShapeOf<Form::arena_bytes>, Inputs...,
                        Sizes...>{};
    }(typename Form::Sizes{});
}

/// Result `Which`, a value like `A`.
template <class Form, std::size_t Which, class A, class Block, class... Inputs>
constexpr auto loop_result(Block, List<Inputs...>) noexcept {
    return MakeNode<LoopResultOp<Form, Which>, typename A::Element, typename A::Shape, Block,
                    Inputs...>{};
}

/// The results from `First` on, one like each node of a list.
template <class Form, std::size_t First, class... A>
constexpr auto loop_results(List<A...>, [[maybe_unused]] auto block,
                            [[maybe_unused]] auto inputs) noexcept {
    return [=]<std::size_t... I>(std::index_sequence<I...>) {
        return list(loop_result<Form, First + I, A>(block, inputs)...);
    }(std::index_sequence_for<A...>{});
}

/// Some results, each of which also gives the written variables their last values.
template <class... Result, class... Variable, class... Last>
constexpr auto with_writes(List<Result...> results, List<Variable...>, List<Last...>) noexcept {
    if constexpr (sizeof...(Variable) == 0) {
        return results;
    } else {
        using Writes = GroupOf<List<
            MakeNode<Assign, typename Last::Element, typename Last::Shape, Variable, Last>...>>;
        return List<WithEffects<Result, Writes>...>{};
    }
}

/// A node, a literal, or a list or tuple of them, as a list of nodes.
template <class A>
constexpr auto operands_in(const A& given) noexcept {
    return []<class... Each>(List<Each...>) { return list(operand(Each{})...); }(as_list(given));
}

template <class TheOwner, std::size_t First, class... A>
constexpr auto parameters_from(List<A...>) noexcept {
    return []<std::size_t... I>(std::index_sequence<I...>) {
        return list(parameter_for<TheOwner, First + I>(A{})...);
    }(std::index_sequence_for<A...>{});
}

template <class Callable, class... Arguments>
auto owner_for(List<Arguments...>) -> OwnerFor<Callable, Arguments...>;

template <class Callable, class... Arguments>
auto call_with_list(List<Arguments...>)
    -> decltype(std::declval<const Callable&>()(Arguments{}...));

/// What a body gives for the next iteration, as nodes like the ones that it took.
template <class... Carry, class... Next>
constexpr auto carried_on(List<Carry...>, List<Next...>) noexcept {
    constexpr bool fits = [] {
        if constexpr (sizeof...(Carry) == sizeof...(Next)) {
            return ((operands_fit<typename Carry::Element, Next> &&
                     (Adaptable<Next> || dims_of<Next> == dims_of<Carry>)) &&
                    ...);
        }
        return false;
    }();
    if constexpr (fits) {
        return list(stretch_to<typename Carry::Shape>(AsNode<typename Carry::Element, Next>{})...);
    } else {
        static_assert(detail::holds<(is_poisoned<AsNode<CommonElement<Next>, Next>> || ...)>,
                      "weft: a loop's body must give back as many values as it carries, with the "
                      "same element types and shapes; several initial values go in one weft::list");
        return List<Poison<typename Carry::Element, typename Carry::Shape>...>{};
    }
}

/// The result's type says whether a closed body can run.
template <class TheClosure>
constexpr auto check_body() noexcept {
    static_assert(detail::holds<(!TheClosure::coordinates || TheClosure::is_poisoned)>,
                  "weft: a loop's body cannot use a queue or a critical section; loop around "
                  "session.run, or pass the value in as a further argument");
    if constexpr (TheClosure::straddler != 0 && !TheClosure::coordinates)
        diagnose<Problem::Kind::write_straddles, TheClosure::straddler, 0>();
    return std::bool_constant<(!TheClosure::coordinates && !TheClosure::is_poisoned &&
                               TheClosure::straddler == 0)>{};
}

}  // namespace weft::detail
