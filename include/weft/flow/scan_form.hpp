#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/flow/loop.hpp>

// A scan keeps the carries that each iteration started from, which its gradient needs.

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

/// Keyed on no node, so that a deep model works each case out once.
template <class Count, class T, class S>
struct SlicesOf {
    using Type = MakeNode<Constant<0>, T, ShapeFrom<Count::dims.followed_by(S::dims)>>;
};

template <class Count, class A>
using Slices = typename SlicesOf<Count, typename A::Element, typename A::Shape>::Type;

/// Zeros that are like `Length` values of each of these, stacked.
template <class Length, class... A>
constexpr auto stacked(List<A...>) noexcept {
    return List<Slices<Length, A>...>{};
}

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
    using Results =
        Join<Carries, decltype(stacked<Length>(Join<Carries, Outputs>{})), Sums, Copies>;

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
    static constexpr Dim length = Length::dims[0];

public:
    using Body = NestedPlan<Join<Nexts, Outputs>, typename Summing::second_type, Slots,
                            Join<typename Summing::first_type, Copies>>;
    using Sizes = Join<List<decltype(size_node<std::int64_t, length>())>, typename Body::Sizes>;

    static constexpr std::string_view name = "scan";
    static constexpr bool can_fail = Body::can_fail;
    static constexpr bool has_effects = Body::has_effects;
    static constexpr bool is_pure = Copies::size() == 0 && !Body::has_state;
    static constexpr Dim arena_bytes = LoopArena::header_bytes(Results::size()) +
                                       Body::arena_bytes + bytes_for_all<length + 1>(Carries{}) +
                                       bytes_for_all<length>(Outputs{}) +
                                       bytes_for_all(Join<Sums, Copies>{});

    static Status run(const Interruption* interruption, std::uint8_t* block,
                      const void* const* operands) noexcept {
        const void* const* const sizes = operands + Slots::size() + Copies::size();
        const Index count = *static_cast<const std::int64_t*>(sizes[0]);
        LoopArena memory(block, Results::size());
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

}  // namespace weft::detail
