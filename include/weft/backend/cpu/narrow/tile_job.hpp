#pragma once

#include <cstdint>

#include <weft/backend/cpu/narrow/format.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::narrow {

inline constexpr int panel_vectors = panel_columns / lanes_of<float>;

/// The distance between the rows of a job's sums.
inline constexpr Index sums_stride = 256;

/// The work of some rows on some panels.
template <class Format, class Input>
struct TileJob {
    Layout<Format> layout;
    const Input* inputs;
    const std::uint8_t* weights;
    Index panel_stride;
    Index lookahead;  ///< How many bytes ahead the weights are fetched.
    float* sums;

    /// Where the part of a register starts, from the same place in the first panel.
    [[nodiscard, gnu::always_inline]] const std::uint8_t* at(Index offset, Index vector,
                                                             Index vector_bytes) const noexcept {
        return weights + vector / panel_vectors * panel_stride + offset +
               vector % panel_vectors * vector_bytes;
    }

    /// Weights come from memory, whose pages are too short for the hardware to run ahead.
    template <int Panels>
    [[gnu::always_inline]] void prefetch(Index offset) const noexcept {
#pragma GCC unroll 4
        for (Index i = 0; i < Panels; ++i)
            detail::prefetch<2>(weights + i * panel_stride + offset + lookahead);
    }

    [[gnu::always_inline]] void store(Index row, Index vector, Register<float> sum) const noexcept {
        sum.store(sums + row * sums_stride + vector * lanes_of<float>, whole<float>);
    }
};

/// Calls `body(row, vector)`, unrolled.
template <int Rows, int Panels>
[[gnu::always_inline]] inline void for_each_sum(const auto& body) noexcept {
    constexpr Index vectors = Panels * panel_vectors;
#pragma GCC unroll 32
    for (Index n = 0; n < Rows * vectors; ++n) body(n / vectors, n % vectors);
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::narrow
