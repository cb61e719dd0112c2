#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <weft/backend/cpu/ring.hpp>
#include <weft/ops/concat.hpp>
#include <weft/ops/partial_update.hpp>

// The last inputs of a streaming convolution, [batch, time, channels]. A graph keeps them in order.
// A frozen model, whose state nobody else sees, keeps them in a ring buffer.

namespace weft::detail {

/// A history and then a block, for a convolution with that dilation.
template <Index Dilation>
struct WithHistory : Concat<1> {
    static constexpr Shortcut shortcut = Shortcut::history;
    static constexpr Index dilation = Dilation;
};

/// The ring buffer of one example. `clock` counts the rows that have ever been written.
template <class Rows>
auto ring_of(Rows rows, Index example, auto clock) noexcept {
    constexpr const Dims& dims = Rows::Shape::dims;
    return kernels::Ring<std::remove_pointer_t<decltype(rows.data)>, dims[1].size(),
                         dims[2].size()>{rows.data + example * rows.template count<1>(),
                                         *clock.data};
}

/// `WithHistory` for a ring buffer. It fills in only the rows that the convolution reads.
template <Index Dilation>
struct WithRing : OpBase {
    static constexpr std::string_view name = "with_ring";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    template <class Ring, class Block>
    static constexpr kernels::Cycles cycles(auto, Ring ring, auto, Block block) noexcept {
        return kernels::registers_for(block.count(), sizeof(typename Block::Element)) *
               (ring.template extent<1>() / Dilation + 1) * kernels::access_cost;
    }

    static void run(auto out, auto history, auto clock, auto block) noexcept {
        const auto channels = block.template extent<2>();
        const Index time = block.template extent<1>();
        const Index kept = history.template extent<1>();
        for (Index example = 0; example < block.template extent<0>(); ++example) {
            auto* const rows = out.data + example * out.template count<1>();
            kernels::copy_run(block.data + example * time * channels, rows + kept * channels, time,
                              channels);
            const auto ring = ring_of(history, example, clock);
            const Index runs = time >= Dilation ? 1 : kept / Dilation;
            for (Index run = 0; run < runs; ++run) {
                ring.read(run * Dilation, time >= Dilation ? kept : time,
                          rows + run * Dilation * channels);
            }
        }
    }
};

/// Calls `move(ring, first, count, rows)` for the rows of a block that a ring buffer has room for.
void for_latest_rows(auto history, auto clock, auto block, const auto& move) noexcept {
    const Index time = block.template extent<1>();
    const Index count = std::min<Index>(time, history.template extent<1>());
    for (Index example = 0; example < block.template extent<0>(); ++example) {
        move(ring_of(history, example, clock), time - count, count,
             block.data + ((example + 1) * time - count) * block.template extent<2>());
    }
}

/// What `AppendToRing` overwrites, in the places of the rows that do.
struct ReplacedInRing : OpBase {
    static constexpr std::string_view name = "replaced_in_ring";
    static constexpr Role role = Role::kernel;
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto history, auto clock) noexcept {
        for_latest_rows(history, clock, out, [](auto ring, auto... rows) { ring.read(rows...); });
    }
};

struct AppendToRing : PartialUpdate {
    static constexpr std::string_view name = "append_to_ring";
    static constexpr bool is_differentiable = false;

    static void run(auto out, auto history, auto clock, auto block) noexcept {
        keep_the_rest(out, history);
        for_latest_rows(out, clock, block, [](auto ring, auto... rows) { ring.write(rows...); });
    }

    template <class History, class Clock, class Block>
    static constexpr auto part_of(History, Clock, Block) noexcept {
        return MakeNode<ReplacedInRing, typename Block::Element, typename Block::Shape, History,
                        Clock>{};
    }
};

}  // namespace weft::detail
