#pragma once

// The five linear maps of Winograd's F(4, 3). Each acts on a row or a column of registers. See
// Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2016).
//
// The points are 0, ±a, ±b and infinity. With 5/8 and 3/2 the rounding error is half of that with
// the usual 1 and 2, and only the window's coefficients are inexact.

#include <cstddef>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::winograd {

// A window slides over a patch of inputs and gives a tile of outputs. These are their sides.
inline constexpr std::size_t window_side = 3;
inline constexpr std::size_t tile_side = 4;
inline constexpr std::size_t patch_side = tile_side + window_side - 1;

inline constexpr Index taps = window_side * window_side;
inline constexpr Index points = patch_side * patch_side;

inline constexpr double near_point = 0.625;
inline constexpr double far_point = 1.5;

/// `factor * value + rest`.
template <class V>
[[gnu::always_inline]] inline V scale_add(double factor, V value, V rest) noexcept {
    return multiply_add(V(static_cast<typename V::Element>(factor)), value, rest);
}

template <class V>
[[gnu::always_inline]] inline V scale(double factor, V value) noexcept {
    return V(static_cast<typename V::Element>(factor)) * value;
}

template <std::size_t Inputs, std::size_t Outputs>
struct Map {
    static constexpr std::size_t inputs = Inputs;
    static constexpr std::size_t outputs = Outputs;

protected:
    static constexpr double a = near_point;
    static constexpr double b = far_point;
    static constexpr double aa = a * a;
    static constexpr double bb = b * b;

    // The weights of Lagrange's interpolation at 0, at ±a and at ±b.
    static constexpr double at_zero = 1 / (aa * bb);
    static constexpr double at_a = 1 / (2 * aa * (aa - bb));
    static constexpr double at_b = 1 / (2 * bb * (bb - aa));
};

struct FromPatch : Map<patch_side, patch_side> {
    template <class V>
    [[gnu::always_inline]] static void apply(const V (&in)[inputs], V (&out)[outputs]) noexcept {
        const V even_a = scale_add(-bb, in[2], in[4]);
        const V odd_a = scale_add(-bb, in[1], in[3]);
        const V even_b = scale_add(-aa, in[2], in[4]);
        const V odd_b = scale_add(-aa, in[1], in[3]);
        out[0] = scale_add(aa * bb, in[0], scale_add(-aa - bb, in[2], in[4]));
        out[1] = scale_add(a, odd_a, even_a);
        out[2] = scale_add(-a, odd_a, even_a);
        out[3] = scale_add(b, odd_b, even_b);
        out[4] = scale_add(-b, odd_b, even_b);
        out[5] = scale_add(aa * bb, in[1], scale_add(-aa - bb, in[3], in[5]));
    }
};

struct FromWindow : Map<window_side, patch_side> {
    template <class V>
    [[gnu::always_inline]] static void apply(const V (&in)[inputs], V (&out)[outputs]) noexcept {
        const V even_a = scale(at_a, scale_add(aa, in[2], in[0]));
        const V even_b = scale(at_b, scale_add(bb, in[2], in[0]));
        out[0] = scale(at_zero, in[0]);
        out[1] = scale_add(at_a * a, in[1], even_a);
        out[2] = scale_add(-at_a * a, in[1], even_a);
        out[3] = scale_add(at_b * b, in[1], even_b);
        out[4] = scale_add(-at_b * b, in[1], even_b);
        out[5] = in[2];
    }
};

/// The transpose of `FromWindow`.
struct ToWindow : Map<patch_side, window_side> {
    template <class V>
    [[gnu::always_inline]] static void apply(const V (&in)[inputs], V (&out)[outputs]) noexcept {
        const V even_a = in[1] + in[2];
        const V even_b = in[3] + in[4];
        out[0] = scale_add(at_a, even_a, scale_add(at_b, even_b, scale(at_zero, in[0])));
        out[1] = scale_add(at_a * a, in[1] - in[2], scale(at_b * b, in[3] - in[4]));
        out[2] = scale_add(at_a * aa, even_a, scale_add(at_b * bb, even_b, in[5]));
    }
};

struct FromTile : Map<tile_side, patch_side> {
    template <class V>
    [[gnu::always_inline]] static void apply(const V (&in)[inputs], V (&out)[outputs]) noexcept {
        const V even_a = scale_add(aa, in[2], in[0]);
        const V odd_a = scale_add(aa, in[3], in[1]);
        const V even_b = scale_add(bb, in[2], in[0]);
        const V odd_b = scale_add(bb, in[3], in[1]);
        out[0] = in[0];
        out[1] = scale_add(a, odd_a, even_a);
        out[2] = scale_add(-a, odd_a, even_a);
        out[3] = scale_add(b, odd_b, even_b);
        out[4] = scale_add(-b, odd_b, even_b);
        out[5] = in[3];
    }
};

/// The transpose of `FromTile`.
struct ToTile : Map<patch_side, tile_side> {
    template <class V>
    [[gnu::always_inline]] static void apply(const V (&in)[inputs], V (&out)[outputs]) noexcept {
        const V even_a = in[1] + in[2];
        const V odd_a = in[1] - in[2];
        const V even_b = in[3] + in[4];
        const V odd_b = in[3] - in[4];
        out[0] = in[0] + even_a + even_b;
        out[1] = scale_add(a, odd_a, scale(b, odd_b));
        out[2] = scale_add(aa, even_a, scale(bb, even_b));
        out[3] = scale_add(a * aa, odd_a, scale_add(b * bb, odd_b, in[5]));
    }
};

/// Applies a map down the columns and then along the rows of a square of registers. It takes each
/// from `load(row, column)`, and gives the results to `store(row, column, value)` row by row.
template <class TheMap, class T>
[[gnu::always_inline]] inline void map_square(const auto& load, const auto& store) noexcept {
    constexpr std::size_t inputs = TheMap::inputs;
    constexpr std::size_t outputs = TheMap::outputs;
    Register<T> in[inputs];
    Register<T> out[outputs];
    Register<T> halfway[outputs][inputs];
#pragma GCC unroll 6
    for (std::size_t column = 0; column < inputs; ++column) {
#pragma GCC unroll 6
        for (std::size_t row = 0; row < inputs; ++row) in[row] = load(row, column);
        TheMap::apply(in, out);
#pragma GCC unroll 6
        for (std::size_t row = 0; row < outputs; ++row) halfway[row][column] = out[row];
    }
#pragma GCC unroll 6
    for (std::size_t row = 0; row < outputs; ++row) {
        TheMap::apply(halfway[row], out);
#pragma GCC unroll 6
        for (std::size_t column = 0; column < outputs; ++column) store(row, column, out[column]);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::winograd
