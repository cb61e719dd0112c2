#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <weft/flow/loop_rules.hpp>
#include <weft/flow/while_form.hpp>

// The way back through a while_loop. No plan knows how many iterations there will be, so it keeps
// the carries of a few, and computes the others again from those: about log2(n / 32) / 2 + 1 times
// each, for n iterations. See Griewank, "Achieving logarithmic growth of temporal and spatial
// complexity in reverse automatic differentiation" (1992).

namespace weft::detail {

/// Its operands are those of the loop, a cotangent for each real last carry, and the number of
/// iterations. Its results are the gradients for the loop's real operands.
template <class Loop>
struct WhileBackForm {
    using Carries = typename Loop::Carries;
    using Results = Reals<typename Loop::Slots>;

private:
    static constexpr std::size_t real_carries = Reals<Carries>::size();
    static constexpr std::size_t first_total = Loop::Slots::size();

    /// The cotangents of the carries, and the sums for the constants.
    using Totals = SlotsFrom<int{first_total}, Results>;

    template <class... Total, class... Gradient, std::size_t... I>
    static constexpr auto next_totals(List<Total...>, List<Gradient...>,
                                      std::index_sequence<I...>) noexcept {
        return List<
            std::conditional_t<(I < real_carries), Gradient, decltype(Total{} + Gradient{})>...>{};
    }

    using NextTotals = decltype(next_totals(
        Totals{},
        gradients(weighted(Reals<typename Loop::Nexts>{}, sublist<0, real_carries>(Totals{})),
                  Results{}),
        std::make_index_sequence<Results::size()>{}));

    using Ahead = typename Loop::Body;
    using Back =
        NestedPlan<NextTotals, GroupOf<List<>>, Join<typename Loop::Slots, Totals>, List<>>;

    static constexpr Index kept_count = 32;

public:
    using Sizes = Join<typename Ahead::Sizes, typename Back::Sizes>;

    static constexpr std::string_view name = "while_loop_gradient";
    static constexpr bool can_fail = Ahead::can_fail || Back::can_fail;
    static constexpr bool has_effects = false;
    static constexpr bool is_pure = true;
    static constexpr Dim arena_bytes =
        LoopArena::header_bytes(Results::size()) + Ahead::arena_bytes + Back::arena_bytes +
        bytes_for_all<kept_count + 1>(Carries{}) + 2 * bytes_for_all(Results{});

    static Status run(const Interruption* interruption, std::uint8_t* block,
                      const void* const* operands) noexcept {
        const void* const* const sizes = operands + first_total + real_carries + 1;
        const Index count = *static_cast<const std::int64_t*>(sizes[-1]);
        LoopArena memory(block, Results::size());
        Ahead ahead(sizes, memory, interruption);
        Back back(sizes + Ahead::Sizes::size(), memory, interruption);
        for (std::size_t s = Carries::size(); s != first_total; ++s) {
            ahead.bind_slot(s, operands[s]);
            back.bind_slot(s, operands[s]);
        }

        const auto total_bytes = back.bytes_of(Results{});
        auto totals = memory.take_each(total_bytes);
        auto next = memory.take_each(total_bytes);
        for (std::size_t i = 0; i != totals.size(); ++i) {
            if (i < real_carries) {
                std::copy_n(static_cast<const std::byte*>(operands[first_total + i]),
                            total_bytes[i], totals[i]);
            } else {
                std::fill_n(totals[i], total_bytes[i], std::byte{0});
            }
        }

        Checkpoints kept(ahead, memory, operands);
        for (Index t = count - 1; t >= 0; --t, totals.swap(next)) {
            if (const Status status = kept.reach(t, interruption); !status.ok()) return status;
            kept.bind_latest(back);
            for (std::size_t i = 0; i != totals.size(); ++i) {
                back.bind_slot(first_total + i, totals[i]);
                back.bind_result(i, next[i]);
            }
            if (const Status status = back.run(t); !status.ok()) return status;
        }
        for (const std::byte* total : totals) memory.publish(total);
        return {};
    }

private:
    /// A stack of the carries that some iterations start from.
    class Checkpoints {
    public:
        Checkpoints(Ahead& body, LoopArena& memory, const void* const* first) noexcept
            : body_(body),
              bytes_(body.bytes_of(Carries{})),
              places_(memory.take_each(bytes_, kept_count + 1)) {
            for (std::size_t c = 0; c != bytes_.size(); ++c)
                std::copy_n(static_cast<const std::byte*>(first[c]), bytes_[c], places_[c]);
        }

        /// Makes those of iteration `wanted` the latest. It falls by one from call to call.
        Status reach(Index wanted, const Interruption* interruption) noexcept {
            if (iteration_[top_] > wanted) --top_;
            Status status = poll_loop<WhileBackForm>(interruption, wanted);
            while (status.ok() && iteration_[top_] < wanted) {
                const Index gap = wanted - iteration_[top_];
                const Index room = kept_count - 1 - top_;
                Index stride = room == 1 ? gap : (gap + 1) / 2;
                if (gap <= room) stride = 1;
                status = push(stride, interruption);
            }
            return status;
        }

        void bind_latest(auto& plan) const noexcept { bind(plan, top_); }

    private:
        void bind(auto& plan, Index place) const noexcept {
            for (std::size_t c = 0; c != bytes_.size(); ++c)
                plan.bind_slot(c, places_[c] + place * bytes_[c]);
        }

        /// The steps take turns between the next place and the spare one, and end in the next.
        Status push(Index stride, const Interruption* interruption) noexcept {
            Index from = top_;
            Index t = iteration_[top_];
            iteration_[++top_] = t + stride;
            Status status;
            for (; status.ok() && stride > 0; --stride, ++t) {
                const Index to = stride % 2 == 1 ? top_ : kept_count;
                bind(body_, std::exchange(from, to));
                for (std::size_t c = 0; c != bytes_.size(); ++c)
                    body_.bind_result(c, places_[c] + to * bytes_[c]);
                status = poll_loop<WhileBackForm>(interruption, t);
                if (status.ok()) status = body_.run(t);
            }
            return status;
        }

        Ahead& body_;
        std::array<Index, Carries::size()> bytes_;
        std::array<std::byte*, Carries::size()> places_;
        Index iteration_[kept_count]{};
        Index top_ = 0;
    };
};

}  // namespace weft::detail
