#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <weft/exec/buffers.hpp>
#include <weft/exec/executor.hpp>
#include <weft/exec/interruption.hpp>
#include <weft/exec/numerics/plan_view.hpp>
#include <weft/flow/slots.hpp>
#include <weft/ops/reshape.hpp>
#include <weft/plan/diagnose.hpp>
#include <weft/plan/pipeline.hpp>

// A loop is one kernel that runs a plan of its own. An op has one result, so the loop's is a block
// of bytes that holds all its values, and that plan's buffers too.

namespace weft::detail {

/// The bytes of `Count` values like `A`, with room to align what follows.
template <class A, Dim Count = 1>
inline constexpr Dim bytes_for =
    Count * A::Shape::dims.element_count() * sizeof(typename A::Element) + alignment;

template <Dim Count = 1, class... A>
constexpr Dim bytes_for_all(List<A...>) noexcept {
    const Dim each[] = {0, bytes_for<A, Count>...};
    Dim total = 0;
    for (const Dim& bytes : each) total = total + bytes;
    return total;
}

/// Divides a loop's block. It starts with the offset of each of the loop's results.
class LoopArena {
public:
    static constexpr Index header_bytes(std::size_t results) noexcept {
        return round_up(static_cast<Index>(results * sizeof(Index)), alignment);
    }

    static const std::uint8_t* result(const std::uint8_t* block, std::size_t index) noexcept {
        return block + reinterpret_cast<const Index*>(block)[index];
    }

    LoopArena(std::uint8_t* block, std::size_t results) noexcept
        : block_(reinterpret_cast<std::byte*>(block)), next_(block_ + header_bytes(results)) {}

    std::byte* take(Index bytes) noexcept {
        return std::exchange(next_, next_ + round_up(bytes, alignment));
    }

    /// Room for `count` values of each size.
    template <std::size_t N>
    std::array<std::byte*, N> take_each(const std::array<Index, N>& bytes,
                                        Index count = 1) noexcept {
        std::array<std::byte*, N> places{};
        for (std::size_t i = 0; i != N; ++i) places[i] = take(count * bytes[i]);
        return places;
    }

    template <std::size_t N>
    std::array<std::byte*, N> take_copies(const void* const* sources,
                                          const std::array<Index, N>& bytes) noexcept {
        const std::array<std::byte*, N> places = take_each(bytes);
        for (std::size_t i = 0; i != N; ++i)
            std::copy_n(static_cast<const std::byte*>(sources[i]), bytes[i], places[i]);
        return places;
    }

    /// Says where the next result is.
    void publish(const std::byte* place) noexcept {
        reinterpret_cast<Index*>(block_)[published_++] = place - block_;
    }

private:
    std::byte* block_;
    std::byte* next_;
    std::size_t published_ = 0;
};

/// The plan that computes `Results` and runs `Effect`, from `Slots` and some working copies.
template <class Results, class Effect, class Slots, class Copies>
class NestedPlan;

template <class... Result, class Effect, class... Slot, class... Copy>
class NestedPlan<List<Result...>, Effect, List<Slot...>, List<Copy...>> {
    /// Through a view, a variable is an operand: its value before this iteration's writes.
    template <class A>
    using Operand = MakeNode<Reshape, typename A::Element, typename A::Shape, A>;

    using Plan = Planned<Ids<Operand<Result>::id..., Effect::id>, Ids<Slot::id..., Iteration::id>>;
    static constexpr const auto& table = Plan::table;

    static constexpr bool any_instruction(bool (*holds)(const Instruction&)) noexcept {
        for (int index = 0; index < table.first_fetch; ++index) {
            if (table.instructions.at[index].is_live && holds(table.instructions.at[index]))
                return true;
        }
        return false;
    }

    template <std::size_t... I>
    static auto size_nodes(std::index_sequence<I...>)
        -> List<decltype(size_node<std::int64_t, *table.sizes.at[I]>())...>;

    static constexpr auto copy_of_variable = [] {
        const Hash ids[] = {Copy::id..., 0};
        std::array<std::size_t, table.variables.size> positions{};
        int variable = 0;
        for (std::size_t& position : positions) {
            while (ids[position] != table.variables.at[variable].node->id) ++position;
            ++variable;
        }
        return positions;
    }();

public:
    /// Operands that give the plan its run-time sizes. The plan around it works them out.
    using Sizes = decltype(size_nodes(std::make_index_sequence<table.sizes.size>{}));

    static constexpr Dim arena_bytes = [] {
        Dim total = Executor<Plan>::scratch_bytes;
        for (int b = 0; b < table.buffers.size; ++b) {
            const ValueInfo& value = *table.buffers.at[b].value;
            total = total + value.dims->element_count() * value.element_bytes + alignment;
        }
        return total;
    }();

    static constexpr bool can_fail =
        any_instruction([](const Instruction& instr) { return instr.node->can_fail; });

    /// Beside its writes.
    static constexpr bool has_effects = any_instruction([](const Instruction& instr) {
        return instr.node->is_effect && !is_write(instr.node->role);
    });

    /// Whether running it a second time could change more than what is printed.
    static constexpr bool has_state = any_instruction([](const Instruction& instr) {
        return instr.node->is_effect && instr.role != Role::inspect && !is_write(instr.node->role);
    });

    static constexpr auto check() noexcept {
        diagnose<Plan::problem.kind, Plan::problem.node, Plan::problem.other>();
        return std::bool_constant<Plan::problem.kind == Problem::Kind::nothing>{};
    }

    /// `sizes` are the addresses of the values of `Sizes`.
    // NOLINTNEXTLINE(bugprone-exception-escape): the buffers lie within a block that exists.
    NestedPlan(const void* const* sizes, LoopArena& memory,
               const Interruption* interruption) noexcept
        : scratch_(memory.take(Executor<Plan>::scratch_bytes)) {
        for (Index& size : frame_.sizes) size = *static_cast<const std::int64_t*>(*sizes++);
        const BufferLayout<Plan> buffers(frame_);
        buffers.bind(frame_, memory.take(buffers.bytes()));
        bind_tables(frame_);
        bind_slot(sizeof...(Slot), &iteration_);
        frame_.interruption = interruption;
    }

    NestedPlan(const NestedPlan&) = delete;
    NestedPlan& operator=(const NestedPlan&) = delete;
    ~NestedPlan() = default;

    template <class... A>
    [[nodiscard]] std::array<Index, sizeof...(A)> bytes_of(List<A...>) const noexcept {
        return {(Index{frame_.template extents<typename A::Shape>().count()} *
                 Index{sizeof(typename A::Element)})...};
    }

    void bind_slot(std::size_t slot, const void* address) noexcept {
        frame_.template bind<Place::feed>(static_cast<int>(slot), address);
    }

    void bind_result(std::size_t result, void* address) noexcept {
        frame_.template bind<Place::result>(static_cast<int>(result), address);
    }

    void bind_copies(std::span<std::byte* const> copies) noexcept {
        int variable = 0;
        for (const std::size_t position : copy_of_variable)
            frame_.template bind<Place::variable>(variable++, copies[position]);
    }

    Status run(Index iteration) noexcept {
        iteration_ = iteration;
        if (const Interruption* call = frame_.interruption; call && call->checks_numerics)
            [[unlikely]] {
            return Executor<Plan>::finish(
                frame_, call->run_checked(numerics::ViewOf<Plan>::value,
                                          Executor<Plan>::serial(frame_, scratch_)));
        }
        return Executor<Plan>::run(frame_, scratch_);
    }

private:
    Frame<Plan> frame_;
    void* scratch_;
    std::int64_t iteration_ = 0;
};

}  // namespace weft::detail
