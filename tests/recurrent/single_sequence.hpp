// A single sequence has a product of its own. A batch's, which Keras vouches for, is its reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <weft/backend/cpu/rnn.hpp>

#include "recurrent/support.hpp"
#include "support/catch.hpp"

namespace recurrent_single_sequence_test {

using weft::detail::Index;
namespace rnn = weft::detail::kernels::rnn;
using rnn::Order;

/// All that a pass of three steps gives, with its tape.
template <class Cell, Index Units, int Slots, Order KernelOrder>
std::vector<float> run() {
    constexpr Index time = 3;
    constexpr Index width = Cell::gates * Units;
    constexpr rnn::Kept kept{true, true};
    const std::vector<float> values = recurrent_support::noise((time + 2) * width);
    std::vector<float> kernel = recurrent_support::noise(Units * width);
    for (float& weight : kernel) weight /= 4;
    if constexpr (KernelOrder != Order::as_given) {
        std::vector<float> packed(Cell::gates * rnn::packed_size<float>(Units));
        rnn::pack_weights<KernelOrder>(kernel.data(), Units, Cell::gates, packed.data());
        kernel = packed;
    }
    constexpr rnn::ForwardLayout<Cell, Index> layout(Units, 1, time, kept);
    std::vector<float> out(layout.end);
    rnn::run_forward<Cell, Slots, KernelOrder, float>(
        weft::detail::Fixed<Units>{}, {1, time, nullptr, false}, kept,
        {values.data() + 2 * width, kernel.data(), values.data() + width, values.data()},
        out.data(), {0, 1});
    return out;
}

template <class Cell, Index Units, Order KernelOrder>
bool agrees_with_a_batch() {
    return std::ranges::equal(run<Cell, Units, 1, KernelOrder>(),
                              run<Cell, Units, rnn::tile_rows, Order::as_given>(),
                              [](float a, float b) { return std::abs(a - b) < 1e-5f; });
}

TEST_CASE("a single sequence gives what it would in a batch, in several blocks and a remainder") {
    CHECK(agrees_with_a_batch<rnn::Lstm, 70, Order::interleaved>());
    CHECK(agrees_with_a_batch<rnn::Gru, 70, Order::interleaved>());
    CHECK(agrees_with_a_batch<rnn::GruResetBefore, 21, Order::interleaved>());
    CHECK(agrees_with_a_batch<rnn::GruResetBefore, 21, Order::as_given>());
}

}  // namespace recurrent_single_sequence_test
