#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <weft/flow/loop.hpp>

namespace weft::detail {

/// Its operands are the first carries, the constants and the written variables. Its results are the
/// last carries, the variables and the number of iterations.
template <class TheCarries, class Constants, class Copies, class Test, class TheNexts>
struct WhileForm {
    using Carries = TheCarries;
    using Nexts = TheNexts;
    using Results = Join<Carries, Copies, List<Iteration>>;
    using Slots = Join<Carries, Constants>;
    using Tester = NestedPlan<List<Test>, GroupOf<List<>>, Slots, Copies>;
    using Body = NestedPlan<Nexts, GroupOf<List<>>, Slots, Copies>;
    using Sizes = Join<typename Tester::Sizes, typename Body::Sizes>;

    static constexpr std::string_view name = "while_loop";
    static constexpr bool can_fail = Tester::can_fail || Body::can_fail;
    static constexpr bool has_effects = Tester::has_effects || Body::has_effects;
    static constexpr bool is_pure = Copies::size() == 0 && !Tester::has_state && !Body::has_state;

    static constexpr Dim arena_bytes = LoopArena::header_bytes(Results::size()) +
                                       Tester::arena_bytes + Body::arena_bytes +
                                       bytes_for_all(Carries{}) + bytes_for_all(Results{});

    /// A shorter loop still runs in a thread that winds up after its coordinator's stop.
    static constexpr Index iterations_between_thorough_polls = 128;

    static Status run(const Interruption* interruption, std::uint8_t* block,
                      const void* const* operands) noexcept {
        const void* const* const sizes = operands + Slots::size() + Copies::size();
        LoopArena memory(block, Results::size());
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
        Index iteration = 0;
        for (;; ++iteration, now.swap(next)) {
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
        std::byte* const count = memory.take(sizeof(std::int64_t));
        *reinterpret_cast<std::int64_t*>(count) = iteration;
        memory.publish(count);
        return {};
    }
};

}  // namespace weft::detail
