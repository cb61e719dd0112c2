#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <weft/core/draws.hpp>
#include <weft/core/huge_pages.hpp>
#include <weft/core/memory.hpp>
#include <weft/exec/buffers.hpp>
#include <weft/exec/executor.hpp>
#include <weft/exec/size_solver.hpp>
#include <weft/frozen/limits.hpp>

// A frozen model's memory is laid out while compiling, for the largest call.

namespace weft::detail::frozen {

/// Aligned zeros, which a copy duplicates. Writing them also makes the system map their pages.
class Block {
public:
    explicit Block(Index bytes) : memory_(bytes) {
        ask_for_huge_pages(memory_);
        std::fill_n(data(), bytes, std::byte{0});
    }

    Block(const Block& other) : memory_(other.memory_.capacity()) {
        ask_for_huge_pages(memory_);
        std::copy_n(other.data(), memory_.capacity(), data());
    }
    Block(Block&&) noexcept = default;
    Block& operator=(const Block&) = delete;
    Block& operator=(Block&&) noexcept = default;
    ~Block() = default;

    [[nodiscard]] std::byte* data() const noexcept { return memory_.data(); }

private:
    AlignedBuffer memory_;
};

/// Where each of some values starts, when they lie end to end.
template <std::size_t Count>
struct Offsets {
    std::array<Index, Count> at{};
    Index end = 0;

    template <class TheLimits = NoLimits>
    constexpr void add(int position, const ValueInfo& value) noexcept {
        at[static_cast<std::size_t>(position)] = end;
        end += round_up(value.element_bytes * TheLimits::most_elements(*value.dims), alignment);
    }

    constexpr Index operator[](int position) const noexcept {
        return at[static_cast<std::size_t>(position)];
    }
};

/// Runs a plan on a frame that has all but its tables and its random streams, which make draw
/// `draw`. The rest goes to `Executor::run`.
template <class Plan>
[[gnu::always_inline]] inline Status run_seeded(Frame<Plan>& frame, void* scratch,
                                                std::uint64_t seed, std::uint64_t draw,
                                                auto&... rest) noexcept {
    static constexpr auto stream_names = [] {
        std::array<Hash, Plan::table.streams.size> names{};
        int slot = 0;
        for (Hash& name : names)
            name = hash_of(Plan::table.instructions.at[Plan::table.streams.at[slot++]].node->label);
        return names;
    }();

    bind_tables(frame);
    std::array<StreamPosition, stream_names.size()> positions{};
    for (std::size_t s = 0; s != positions.size(); ++s) {
        // As in a Session, the inputs of one dropout take successive draws of its stream.
        std::uint64_t uses = 0;
        std::uint64_t earlier = 0;
        for (std::size_t other = 0; other != positions.size(); ++other) {
            if (other == s) earlier = uses;
            if (stream_names[other] == stream_names[s]) ++uses;
        }
        positions[s] = stream_position(seed, stream_names[s], draw * uses + earlier);
        frame.template bind<Place::stream>(static_cast<int>(s), positions[s].data());
    }
    return Executor<Plan>::run(frame, scratch, rest...);
}

/// Runs a plan whose named sizes have limits, in memory of a fixed size.
template <class Plan, class TheLimits>
class Arena {
    static constexpr const auto& table = Plan::table;

    static constexpr auto buffers = [] {
        Offsets<table.buffers.size> all{.end = Executor<Plan>::scratch_bytes};
        for (int b = 0; b < table.buffers.size; ++b)
            all.template add<TheLimits>(b, *table.buffers.at[b].value);
        return all;
    }();

public:
    static constexpr Index bytes = buffers.end;

    /// The bound of each of the plan's sizes.
    static constexpr auto most = [] {
        std::array<Index, table.sizes.size> all{};
        int position = 0;
        for (Index& size : all) size = TheLimits::at_most(*table.sizes.at[position++]);
        return all;
    }();

    /// The frame has its sizes, feeds, results and variables. The rest is as for `run_seeded`.
    [[gnu::always_inline]] static Status run(Frame<Plan>& frame, std::byte* memory,
                                             std::uint64_t seed, std::uint64_t draw,
                                             auto&... rest) noexcept {
        int slot = 0;
        for (const Index offset : buffers.at)
            frame.template bind<Place::buffer>(slot++, memory + offset);
        return run_seeded(frame, memory, seed, draw, rest...);
    }
};

/// A plan without feeds that runs once, on variables of its own.
template <class Plan, class TheLimits>
class SingleRun {
    static constexpr int first_variable = first_address(Plan::table, Place::variable);
    static constexpr auto variables = [] {
        constexpr const auto& used = Plan::table.variables;
        Offsets<used.size> all;
        for (int v = 0; v < used.size; ++v) all.template add<TheLimits>(v, *used.at[v].node->value);
        return all;
    }();

public:
    SingleRun() {
        for (int v = 0; v < std::ssize(variables.at); ++v)
            frame_.template bind<Place::variable>(v, variable(v));
    }

    [[nodiscard]] std::byte* variable(int slot) const noexcept {
        return memory_.data() + variables[slot];
    }

    /// Reads a variable where it lies. The plan must not write it.
    void borrow_variable(int slot, const void* address) noexcept {
        frame_.template bind<Place::variable>(slot, address);
    }

    [[nodiscard]] const void* bound_variable(int slot) const noexcept {
        return frame_.view().addresses[first_variable + slot];
    }

    void bind_result(int slot, void* address) noexcept {
        frame_.template bind<Place::result>(slot, address);
    }

    /// The rest is as for `run_seeded`.
    Status run([[maybe_unused]] auto settled, std::uint64_t seed, const auto&... rest) {
        if constexpr (Frame<Plan>::size_count > 0) SizeSolver(frame_, settled).finish();
        const AlignedBuffer workspace(Arena<Plan, TheLimits>::bytes);
        return Arena<Plan, TheLimits>::run(frame_, workspace.data(), seed, initial_draw, rest...);
    }

private:
    AlignedBuffer memory_{variables.end};
    Frame<Plan> frame_;
};

}  // namespace weft::detail::frozen
