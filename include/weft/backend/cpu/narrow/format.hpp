#pragma once

// How a matrix [depth, columns] is kept in 16, 8 or 4 bits. Files hold these bytes, and every
// target reads them where they lie, so docs/precision.md defines them and `version` names them.

#include <bit>
#include <concepts>
#include <cstdint>

#include <Eigen/Core>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/element.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::narrow {

inline constexpr int version = 1;

inline constexpr Index panel_columns = 16;

/// So many weights of a column share a scale.
inline constexpr Index block_depth = 32;

/// A word has a byte for each of so many consecutive weights of one column.
inline constexpr Index word_terms = 4;

/// A word for each column of a panel.
inline constexpr Index line_bytes = panel_columns * word_terms;

/// A byte of 4-bit weights has one from the first half of its block, and one from the second.
template <class Format>
inline constexpr Index weights_per_byte = std::same_as<Format, int4> ? 2 : 1;

template <class Format>
inline constexpr Index block_lines = block_depth / word_terms / weights_per_byte<Format>;

/// What is added to a 4-bit weight to store it.
inline constexpr int nibble_offset = 8;

template <class Format>
struct Layout {
    Index depth;
    Index columns;

    [[nodiscard]] constexpr Index panels() const noexcept {
        return round_up(columns, panel_columns) / panel_columns;
    }
    [[nodiscard]] constexpr Index blocks() const noexcept {
        return round_up(depth, block_depth) / block_depth;
    }

    /// In a panel of integers, each two blocks follow a line of their `bfloat16` scales. So all is
    /// read in one stream, which the hardware can foresee.
    static constexpr Index start_of(Index block) noexcept {
        return (block / 2 + 1 + block * block_lines<Format>)*line_bytes;
    }
    static constexpr Index scales_of(Index block) noexcept {
        return start_of(block & -2) - line_bytes + (block & 1) * line_bytes / 2;
    }

    [[nodiscard]] constexpr Index panel_bytes() const noexcept {
        if constexpr (Half<Format>) return round_up(depth * panel_columns * 2, line_bytes);
        return start_of(blocks() - 1) + block_lines<Format> * line_bytes;
    }

    /// Where an integer lies within its panel.
    static constexpr Index byte_of(Index k, Index column) noexcept {
        return start_of(k / block_depth) + k / word_terms % block_lines<Format> * line_bytes +
               column % panel_columns * word_terms + k % word_terms;
    }

    /// Writes the weights of one column, `stride` apart.
    void unpack(const std::uint8_t* packed, Index column, float* out, Index stride) const noexcept {
        const std::uint8_t* const panel = packed + column / panel_columns * panel_bytes();
        const auto own = [=](const auto* row) {
            return load_computed<1>(row + column % panel_columns, Fixed<1>{})[0];
        };
        for (Index k = 0; k < depth; ++k) {
            if constexpr (Half<Format>) {
                out[k * stride] = own(reinterpret_cast<const Format*>(panel) + k * panel_columns);
            } else {
                const std::uint8_t byte = panel[byte_of(k, column)];
                const int nibble = k % block_depth < block_depth / 2 ? byte & 0xf : byte >> 4;
                const int steps = std::same_as<Format, int4> ? nibble - nibble_offset
                                                             : std::bit_cast<std::int8_t>(byte);
                out[k * stride] =
                    static_cast<float>(steps) *
                    own(reinterpret_cast<const bfloat16*>(panel + scales_of(k / block_depth)));
            }
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::narrow
