#pragma once

// The order in which a batch goes through time. A few examples advance together, so that they share
// each load of the weights, and one that ends gives its slot to the next. So no step is spent on
// padding, and the lengths need no sorting.

#include <algorithm>
#include <cstddef>

#include <weft/backend/cpu/part.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// A batch of sequences, each padded at its end. Arrays over it have a row for each position.
struct Sequences {
    Index batch;
    Index time;
    const int* lengths;  ///< Null if there is no padding.
    bool backwards;

    Index length(Index example) const noexcept { return lengths ? lengths[example] : time; }
    Index direction() const noexcept { return backwards ? -1 : 1; }

    /// The row at which an example that is not empty starts.
    Index first_row(Index example) const noexcept {
        return example * time + (backwards ? length(example) - 1 : 0);
    }

    Sequences reversed() const noexcept { return {batch, time, lengths, !backwards}; }

    template <class T>
    void clear_padding(T* rows, Index width, Index example) const noexcept {
        if (!lengths) return;
        std::fill(rows + (example * time + length(example)) * width,
                  rows + (example + 1) * time * width, T{});
    }
};

/// Where an example has got to.
struct Cursor {
    Index example;
    Index row;
    Index steps_left;  ///< This one included.
    bool is_first;
};

/// One step each of some examples.
template <class Step, int Slots>
struct Group {
    Step steps[std::size_t{Slots}];
    int count;

    int size() const noexcept { return Slots == 1 ? 1 : count; }
};

/// Calls `advance(group)` until each of `examples` has ended. `locate(cursor)` describes a step.
template <int Slots>
    requires(Slots > 1)
[[gnu::always_inline]] inline void walk(const Sequences& sequences, Range examples,
                                        const auto& locate, const auto& advance) noexcept {
    Cursor cursors[std::size_t{Slots}];
    Group<decltype(locate(Cursor{})), Slots> group;
    int active = 0;
    for (Index next = examples.first;;) {
        for (; active < Slots && next < examples.end(); ++next) {
            const Index length = sequences.length(next);
            if (length > 0) cursors[active++] = {next, sequences.first_row(next), length, true};
        }
        if (active == 0) return;

        group.count = active;
        active = 0;
        for (int slot = 0; slot < group.size(); ++slot) {
            const Cursor now = cursors[slot];
            group.steps[slot] = locate(now);
            if (now.steps_left == 1) continue;
            cursors[active++] = {now.example, now.row + sequences.direction(), now.steps_left - 1,
                                 false};
        }
        advance(group);
    }
}

/// With one slot there is nothing to arrange, and a single step needs no loop at all.
template <int Slots>
    requires(Slots == 1)
[[gnu::always_inline]] inline void walk(const Sequences& sequences, Range examples,
                                        const auto& locate, const auto& advance) noexcept {
    for (Index example = examples.first; example < examples.end(); ++example) {
        const Index length = sequences.length(example);
        for (Index step = 0; step < length; ++step) {
            const Index row = sequences.first_row(example) + step * sequences.direction();
            advance(Group<decltype(locate(Cursor{})), 1>{
                {locate(Cursor{example, row, length - step, step == 0})}, 1});
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
