#pragma once

// Rounding a matrix into a narrow format.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include <weft/backend/cpu/narrow/format.hpp>
#include <weft/backend/cpu/simd/clamp.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::narrow {

/// One block of some neighbouring columns, with a column in each lane.
template <class Format>
class BlockPacker {
public:
    using Reals = Register<float>;

    Reals weights[block_depth];

    /// `column` is the first of them, and `top` the block's first row.
    void store(Layout<Format> layout, Index top, Index column, std::uint8_t* panel) const noexcept {
        const Index lane = column % panel_columns;
        if constexpr (Half<Format>) {
            for (Index k = 0; k < std::min(block_depth, layout.depth - top); ++k)
                store_computed(weights[k],
                               reinterpret_cast<Format*>(panel) + (top + k) * panel_columns + lane,
                               whole<float>);
        } else {
            const Reals scale = round_to<bfloat16>(scale_for_peak());
            store_computed(
                scale,
                reinterpret_cast<bfloat16*>(panel + layout.scales_of(top / block_depth)) + lane,
                whole<float>);
            for (Index line = 0; line < block_lines<Format>; ++line) {
                Register<std::uint32_t> word;
                for (Index k = 0; k < word_terms; ++k)
                    word.raw = word.raw | byte_for(line * word_terms + k, scale).raw
                                              << static_cast<unsigned>(8 * k);
                std::uint8_t* const first = panel + layout.byte_of(top + line * word_terms, column);
                word.store(reinterpret_cast<std::uint32_t*>(first), whole<float>);
            }
        }
    }

private:
    static constexpr bool is_int4 = std::same_as<Format, int4>;

    /// The nearest integers that the format has.
    static Reals whole_steps(Reals steps) noexcept {
        const Reals rounder(exponential::Constants<float>::rounder);
        return (is_int4 ? clamped(steps, -8.F, 7.F) : clamped(steps, -127.F, 127.F)) + rounder -
               rounder;
    }

    static Reals ratio(Reals a, Reals b) noexcept { return select(b == Reals{}, b, a / b); }

    [[nodiscard]] Register<std::uint32_t> byte_for(Index k, Reals scale) const noexcept {
        const auto steps = [&](Index row) {
            return convert<int>(whole_steps(ratio(weights[row], scale))).raw;
        };
        if constexpr (is_int4) {
            const auto low = (steps(k) + nibble_offset) & 0xf;
            const auto high = (steps(k + block_depth / 2) + nibble_offset) & 0xf;
            return convert<std::uint32_t>(Register<int>::from_raw(low | high << 4));
        } else {
            return convert<std::uint32_t>(Register<int>::from_raw(steps(k) & 0xff));
        }
    }

    /// The largest weight goes to the end of the range, for 4 bits to its longer end. A scale with
    /// the least squared error would cut that weight off, which costs a language model more.
    [[nodiscard]] Reals scale_for_peak() const noexcept {
        Reals peak;
        for (const Reals weight : weights)
            peak = select((abs(weight) > abs(peak)) | is_nan(weight), weight, peak);
        return is_int4 ? peak / Reals(-nibble_offset) : abs(peak) / Reals(127);
    }
};

/// `source` is [depth, columns], or its transpose.
template <class Format, class T>
[[gnu::noinline]] void pack(Layout<Format> layout, const T* source, bool is_transposed,
                            std::uint8_t* packed) noexcept {
    const Index row_stride = is_transposed ? 1 : layout.columns;
    const Index column_stride = is_transposed ? layout.depth : 1;
    std::fill_n(packed, layout.panels() * layout.panel_bytes(), 0);
    for (Index column = 0; column < layout.columns; column += lanes_of<float>) {
        const Index width = std::min<Index>(lanes_of<float>, layout.columns - column);
        for (Index top = 0; top < layout.depth; top += block_depth) {
            BlockPacker<Format> block;
            for (Index k = 0; k < std::min(block_depth, layout.depth - top); ++k) {
                float row[lanes_of<float>]{};
                for (Index j = 0; j < width; ++j)
                    row[j] = source[(top + k) * row_stride + (column + j) * column_stride];
                block.weights[k] = Register<float>::load(row, whole<float>);
            }
            block.store(layout, top, column,
                        packed + column / panel_columns * layout.panel_bytes());
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::narrow
