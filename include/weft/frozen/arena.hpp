#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <weft/core/draws.hpp>
#include <weft/core/memory.hpp>
#include <weft/exec/buffers.hpp>
#include <weft/exec/executor.hpp>
#include <weft/frozen/bounds.hpp>

// A frozen model's memory is laid out while compiling, for the largest call.

namespace weft::detail::frozen {

/// Aligned zeros, which a copy duplicates. Writing them also makes the system map their pages.
class Block {
public:
    explicit Block(Index bytes) : memory_(bytes) { std::fill_n(data(), bytes, std::byte{0}); }

    Block(const Block& other) : memory_(other.memory_.capacity()) {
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

    constexpr void add(int position, const ValueInfo& value, Index rows = 0) noexcept {
        at[static_cast<std::size_t>(position)] = end;
        end += round_up(value.element_bytes * most_elements(*value.dims, rows), alignment);
    }

    constexpr Index operator[](int position) const noexcept {
        return at[static_cast<std::size_t>(position)];
    }
};

/// Runs a plan whose named sizes are at most `Rows`, in memory of a fixed size.
template <class Plan, Index Rows>
class Arena {
    static constexpr const auto& table = Plan::table;

    static constexpr auto buffers = [] {
        Offsets<table.buffers.size> all{.end = Executor<Plan>::scratch_bytes};
        for (int b = 0; b < table.buffers.size; ++b) all.add(b, *table.buffers.at[b].value, Rows);
        return all;
    }();

    static constexpr auto stream_names = [] {
        std::array<Hash, table.streams.size> names{};
        int slot = 0;
        for (Hash& name : names)
            name = hash_of(table.instructions.at[table.streams.at[slot++]].node->label);
        return names;
    }();

public:
    static constexpr Index bytes = buffers.end;

    /// The bound of each of the plan's sizes.
    static constexpr auto most = [] {
        std::array<Index, table.sizes.size> all{};
        int position = 0;
        for (Index& size : all) size = at_most(*table.sizes.at[position++], Rows);
        return all;
    }();

    /// The frame has its sizes, feeds, results and variables. Random nodes make draw `draw`.
    static Status run(Frame<Plan>& frame, std::byte* memory, std::uint64_t seed,
                      std::uint64_t draw) noexcept {
        int slot = 0;
        for (const Index offset : buffers.at)
            frame.template bind<Place::buffer>(slot++, memory + offset);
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
        return Executor<Plan>::run(frame, memory);
    }
};

/// A plan with static sizes that runs once, on variables of its own.
template <class Plan>
class SingleRun {
    static constexpr auto variables = [] {
        constexpr const auto& used = Plan::table.variables;
        Offsets<used.size> all;
        for (int v = 0; v < used.size; ++v) all.add(v, *used.at[v].node->value);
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

    void bind_result(int slot, void* address) noexcept {
        frame_.template bind<Place::result>(slot, address);
    }

    Status run(std::uint64_t seed) {
        const AlignedBuffer workspace(Arena<Plan, 0>::bytes);
        return Arena<Plan, 0>::run(frame_, workspace.data(), seed, initial_draw);
    }

private:
    Block memory_{variables.end};
    Frame<Plan> frame_;
};

}  // namespace weft::detail::frozen
