#pragma once

// How the recurrent kernel lies in memory. Every step reads all of it, so it may first be copied
// into the order in which it is read.

#include <cstdint>

#include <weft/backend/cpu/gemm/blocked.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

enum class Order : std::uint8_t {
    as_given,     ///< [units, gates * units]
    packed,       ///< Gate after gate, each in panels.
    transposed,   ///< The same, with each gate's matrix transposed, for the way back.
    interleaved,  ///< [registers of units, units, gates, lanes], for a single sequence.
};

constexpr Order best_order(bool is_single_sequence) noexcept {
    return is_single_sequence ? Order::interleaved : Order::packed;
}

/// The size of one gate's packed matrix, on any target. `Size` is an `Index` or a `Dim`.
template <class T, class Size>
constexpr Size packed_size(Size units) noexcept {
    constexpr Index line = gemm::elements_in<T>(alignment);
    return units * ((units + (line - 1)) / line * line);
}

/// Walking down the columns of a kernel is quick only while it stays in the first-level cache.
template <class T>
constexpr bool is_worth_packing(Index units, int gates) noexcept {
    return gates * units * units > gemm::elements_in<T>(32 * 1024);
}

template <Order To, class T>
void pack_weights(const T* kernel, Index units, int gates, T* packed) noexcept {
    if constexpr (To == Order::interleaved) {
        constexpr Index lanes = lanes_of<T>;
        for_each_vector<lanes>(units, [&](Index unit, auto count) {
            for (Index line = 0; line < units * gates; ++line) {
                Register<T>::load(kernel + line * units + unit, count)
                    .store(packed + unit * units * gates + line * lanes, whole<T>);
            }
        });
    } else {
        for (int gate = 0; gate < gates; ++gate) {
            const gemm::Matrix<T> matrix{kernel + gate * units, gates * units, 1};
            gemm::pack_panels(To == Order::transposed ? matrix.transposed() : matrix, units, units,
                              packed + gate * packed_size<T>(units));
        }
    }
}

/// Some columns of each gate's matrix.
template <class T>
struct Panel {
    const T* data;
    Index depth;
    Index stride;       ///< Between the rows of a matrix.
    Index gate_stride;  ///< Between the matrices.
    Index row_shift;    ///< Between the parts of a row that the matrices multiply.

    Panel from(int gate, Index column = 0) const noexcept {
        return {data + gate * gate_stride + column, depth, stride, gate_stride, row_shift};
    }
};

/// A square matrix for each gate. They all multiply one row, or if transposed, a part of it each.
template <class T, AnySize Units, int Gates, Order TheOrder>
struct GateWeights {
    using Element = T;
    using Size = Units;
    static constexpr Order order = TheOrder;

    const T* data;
    WEFT_NO_UNIQUE_ADDRESS Units units;

    GateWeights from(int gate) const noexcept { return {data + gate * gate_stride(), units}; }

    /// Where a register of units begins, in an order that has no panels.
    const T* at(Index k, Index gate, Index unit) const noexcept
        requires(TheOrder == Order::as_given || TheOrder == Order::interleaved)
    {
        const Index unit_stride = TheOrder == Order::as_given ? 1 : units * Gates;
        return data + unit * unit_stride + (k * Gates + gate) * gate_stride();
    }

    Panel<T> panel(Index column, [[maybe_unused]] Index width) const noexcept {
        if constexpr (TheOrder == Order::as_given) {
            return {data + column, units, Gates * units, gate_stride(), 0};
        } else {
            return {data + column * units, units, round_up(width, lanes_of<T>), gate_stride(),
                    TheOrder == Order::transposed ? Index{units} : 0};
        }
    }

    constexpr Index gate_stride() const noexcept {
        if (TheOrder == Order::as_given) return units;
        return TheOrder == Order::interleaved ? lanes_of<T> : packed_size<T, Index>(units);
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
