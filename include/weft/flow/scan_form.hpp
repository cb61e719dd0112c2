#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/autodiff/gradient.hpp>
#include <weft/flow/loop.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/reduce.hpp>

// A scan keeps the carries that each iteration started from. Its gradient is another scan, the
// other way round, which computes each iteration again from those. So that has a gradient too.

namespace weft::detail {

/// A scan's body takes these slots. `FirstFree` is the lowest number that is still free.
template <int FirstFree, class TheCarries, class TheSequences, class TheConstants, class TheCopies>
struct ScanSlots {
    static constexpr int first_free = FirstFree;
    using Carries = TheCarries;
    using Sequences = TheSequences;
    using Constants = TheConstants;
    using Copies = TheCopies;
};

/// Zeros that are like `Length` values of each of these, stacked.
template <class Length, class... A>
constexpr auto stacked(List<A...>) noexcept {
    return List<MakeNode<Constant<0>, typename A::Element,
                         ShapeFrom<Length::dims.followed_by(A::Shape::dims)>>...>{};
}

/// Those of `nodes` whose counterparts in the first list are floating-point.
template <class... A>
constexpr auto where_real(List<A...>, auto nodes) noexcept {
    return filter<Real<typename A::Element>...>(nodes);
}

template <std::size_t Begin, std::size_t Count>
constexpr auto sublist([[maybe_unused]] auto nodes) noexcept {
    return [=]<std::size_t... I>(std::index_sequence<I...>) {
        return list(get<Begin + I>(nodes)...);
    }(std::make_index_sequence<Count>{});
}

template <class Form>
struct ScanGradient;

/// Its operands are the first carries, the sequences, the constants and the written variables. Its
/// results are the last carries, their histories, the stacked outputs, the sums and the variables.
template <class TheLength, bool Backward, class TheSlots, class TheNexts, class TheOutputs,
          class TheSums>
struct ScanForm : TheSlots {
    using Length = TheLength;
    using Nexts = TheNexts;
    using Outputs = TheOutputs;
    using Sums = TheSums;
    using typename TheSlots::Carries;
    using typename TheSlots::Constants;
    using typename TheSlots::Copies;
    using typename TheSlots::Sequences;
    using Slots = Join<Carries, Sequences, Constants>;

    static constexpr bool is_backward = Backward;
    static constexpr std::size_t first_history = Carries::size();
    static constexpr std::size_t first_output = 2 * Carries::size();
    static constexpr std::size_t first_sum = first_output + Outputs::size();
    static constexpr std::size_t first_variable = first_sum + Sums::size();

private:
    /// A sum is a write, so that it can be a product's epilogue.
    template <std::size_t I, class Term>
    using Total = WorkingCopy<TheSlots::first_free + int{I}, "", Term>;

    template <class... Term, std::size_t... I>
    static auto summing(List<Term...>, std::index_sequence<I...>)
        -> std::pair<List<Total<I, Term>...>,
                     GroupOf<List<MakeNode<AssignAdd, typename Term::Element, typename Term::Shape,
                                           Total<I, Term>, Term>...>>>;

    using Summing = decltype(summing(Sums{}, std::make_index_sequence<Sums::size()>{}));
    static constexpr std::size_t result_count = first_variable + Copies::size();
    static constexpr Dim length = Length::dims[0];

public:
    using Body = NestedPlan<Join<Nexts, Outputs>, typename Summing::second_type, Slots,
                            Join<typename Summing::first_type, Copies>>;
    using Sizes = Join<List<decltype(size_node<std::int64_t, length>())>, typename Body::Sizes>;

    static constexpr std::string_view name = "scan";
    static constexpr bool can_fail = Body::can_fail;
    static constexpr bool has_effects = Body::has_effects;
    static constexpr bool has_state = Body::has_state;
    static constexpr Dim arena_bytes = LoopArena::header_bytes(result_count) + Body::arena_bytes +
                                       bytes_for_all<length + 1>(Carries{}) +
                                       bytes_for_all<length>(Outputs{}) +
                                       bytes_for_all(Join<Sums, Copies>{});

    static Status run(const Interruption* interruption, std::uint8_t* block,
                      const void* const* operands) noexcept {
        const void* const* const sizes = operands + Slots::size() + Copies::size();
        const Index count = *static_cast<const std::int64_t*>(sizes[0]);
        LoopArena memory(block, result_count);
        Body body(sizes + 1, memory, interruption);

        // Iteration `t` lies between states `t` and `t + 1`.
        constexpr Index before = Backward ? 1 : 0;
        const auto carry_bytes = body.bytes_of(Carries{});
        const auto output_bytes = body.bytes_of(Outputs{});
        const auto states = memory.take_each(carry_bytes, count + 1);
        const auto outputs = memory.take_each(output_bytes, count);
        for (std::size_t c = 0; c != states.size(); ++c) {
            std::copy_n(static_cast<const std::byte*>(operands[c]), carry_bytes[c],
                        states[c] + before * count * carry_bytes[c]);
            memory.publish(states[c] + (1 - before) * count * carry_bytes[c]);
        }
        for (std::size_t c = 0; c != states.size(); ++c)
            memory.publish(states[c] + before * carry_bytes[c]);
        for (const std::byte* output : outputs) memory.publish(output);
        start_totals(body, memory, operands + Slots::size());

        const auto item_bytes = body.bytes_of(Sequences{});
        for (std::size_t s = states.size() + item_bytes.size(); s != Slots::size(); ++s)
            body.bind_slot(s, operands[s]);
        for (Index done = 0; done < count; ++done) {
            if (const Status status = poll_loop<ScanForm>(interruption, done); !status.ok())
                return status;
            const Index t = Backward ? count - 1 - done : done;
            for (std::size_t c = 0; c != states.size(); ++c) {
                body.bind_slot(c, states[c] + (t + before) * carry_bytes[c]);
                body.bind_result(c, states[c] + (t + 1 - before) * carry_bytes[c]);
            }
            for (std::size_t s = 0; s != item_bytes.size(); ++s) {
                const auto* items = static_cast<const std::byte*>(operands[states.size() + s]);
                body.bind_slot(states.size() + s, items + t * item_bytes[s]);
            }
            for (std::size_t o = 0; o != outputs.size(); ++o)
                body.bind_result(states.size() + o, outputs[o] + t * output_bytes[o]);
            if (const Status status = body.run(t); !status.ok()) return status;
        }
        return {};
    }

    template <std::size_t Result, std::size_t Input>
    static constexpr auto gradient(auto dy, auto block, auto inputs) noexcept {
        return ScanGradient<ScanForm>::template of<Result, Input>(dy, block, inputs);
    }

private:
    static void start_totals(Body& body, LoopArena& memory, const void* const* variables) noexcept {
        const auto bytes = body.bytes_of(Join<Sums, Copies>{});
        const auto totals = memory.take_each(bytes);
        for (std::size_t i = 0; i != totals.size(); ++i) {
            if (std::cmp_less(i, Sums::size())) {
                std::fill_n(totals[i], bytes[i], std::byte{0});
            } else {
                std::copy_n(static_cast<const std::byte*>(*variables++), bytes[i], totals[i]);
            }
            memory.publish(totals[i]);
        }
        body.bind_copies(totals);
    }
};

template <class Form>
struct ScanGradient {
    using Carries = typename Form::Carries;
    using Sequences = typename Form::Sequences;
    using Constants = typename Form::Constants;
    using RealCarries = decltype(where_real(Carries{}, Carries{}));
    using RealSequences = decltype(where_real(Sequences{}, Sequences{}));
    using RealConstants = decltype(where_real(Constants{}, Constants{}));
    using Targets = Join<RealCarries, RealSequences, RealConstants>;

    static constexpr bool exists = Form::Copies::size() == 0 && !Form::has_state;
    static_assert(exists,
                  "weft: a scan whose body writes a variable or has state has no gradient; pass "
                  "what it should compute once, outside, as a further argument");

    template <std::size_t Result, std::size_t Input>
    static constexpr auto of(auto dy, auto block, auto inputs) noexcept {
        if constexpr (exists) {
            return get<position_of(get<Input>(typename Form::Slots{}), Targets{})>(
                all<Result>(dy, block, inputs));
        } else {
            return get<Input>(poison_like(inputs));
        }
    }

private:
    template <class Wanted, class... A>
    static constexpr std::size_t position_of(Wanted, List<A...>) noexcept {
        return Selection<sizeof...(A)>{std::same_as<Wanted, A>...}.at[0];
    }

    template <class... A, std::size_t... I>
    static auto slots_for(List<A...>, std::index_sequence<I...>)
        -> List<Slot<Form::first_free + int{I}, A>...>;

    /// The cotangents of the carries that an iteration gives.
    using Carried =
        decltype(slots_for(RealCarries{}, std::make_index_sequence<RealCarries::size()>{}));
    static constexpr int upstream_slot = Form::first_free + int{RealCarries::size()};

    /// A scalar whose gradients are those of the values, given their cotangents.
    template <class... Value, class... Cotangent>
    static constexpr auto weighted(List<Value...>, List<Cotangent...>) noexcept {
        return (cast<double>(sum(Value{} * Cotangent{})) + ...);
    }

    /// Zeros for the cotangent of each last carry, but `Dy` for that of `Seeded`.
    template <class Seeded, class Dy, class... C>
    static constexpr auto starting_from(List<C...>) noexcept {
        return List<std::conditional_t<std::same_as<C, Seeded>, Dy, ZerosLike<C>>...>{};
    }

    /// The gradient for each target, of one result.
    template <std::size_t Result, class Dy>
    static constexpr auto all(Dy, auto block, auto inputs) noexcept {
        // What each iteration adds to the result. A last carry's cotangent is carried instead.
        constexpr bool is_last_carry = Result < Form::first_history;
        constexpr bool is_sum = Result >= Form::first_sum;
        using Part = decltype(get<Result>(
            Join<Carries, Carries, typename Form::Outputs, typename Form::Sums>{}));
        using Upstream = Slot<upstream_slot, Part>;
        constexpr auto if_stacked = [](auto a) {
            return filter < !is_last_carry && !is_sum > (list(a));
        };
        constexpr auto if_summed = [](auto a) { return filter<is_sum>(list(a)); };

        constexpr auto grads =
            gradients(weighted(join(where_real(Carries{}, typename Form::Nexts{}),
                                    filter<!is_last_carry>(List<Part>{})),
                               join(Carried{}, filter<!is_last_carry>(List<Upstream>{}))),
                      Targets{});
        constexpr std::size_t carries = RealCarries::size();
        constexpr std::size_t sequences = RealSequences::size();
        using Back = ScanForm<typename Form::Length, !Form::is_backward,
                              ScanSlots<upstream_slot + 1, Carried,
                                        Join<Carries, Sequences, decltype(if_stacked(Upstream{}))>,
                                        Join<Constants, decltype(if_summed(Upstream{}))>, List<>>,
                              decltype(sublist<0, carries>(grads)),
                              decltype(sublist<carries, sequences>(grads)),
                              decltype(sublist<carries + sequences, RealConstants::size()>(grads))>;

        constexpr auto first =
            starting_from<std::conditional_t<is_last_carry, Part, void>, Dy>(RealCarries{});
        constexpr auto histories = loop_results<Form, Form::first_history>(
            stacked<typename Form::Length>(Carries{}), decltype(block){}, decltype(inputs){});
        constexpr Join<
            std::remove_const_t<decltype(first)>, std::remove_const_t<decltype(histories)>,
            decltype(sublist<Carries::size(), Sequences::size()>(inputs)),
            decltype(if_stacked(Dy{})),
            decltype(sublist<Carries::size() + Sequences::size(), Constants::size()>(inputs)),
            decltype(if_summed(Dy{}))>
            operands;
        constexpr auto back = make_loop<Back>(operands);
        return join(loop_results<Back, 0>(RealCarries{}, back, operands),
                    loop_results<Back, Back::first_output>(
                        join(stacked<typename Form::Length>(RealSequences{}), RealConstants{}),
                        back, operands));
    }
};

}  // namespace weft::detail
