#pragma once

// The weights of an integer product, packed for its microkernel.
//
// Inputs and weights are shifted into the ranges of the instruction's types. With `a - y = a' + s`
// and `b - z = b' - z'`, a sum of `(a - y) * (b - z)` is then that of `a' * b'`, plus `s` times the
// column's sum of `b - z`, minus `z'` times the row's sum of `a'`.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include <weft/backend/cpu/integer/dot.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::integer {

inline constexpr Index panel_width = gemm::panel_width<Word>;

/// What is subtracted from a byte to make it fit a `To`. A wider type has room for any zero point.
template <class To, class Byte>
constexpr int shift_for(Byte zero_point) noexcept {
    if constexpr (sizeof(To) > 1) return zero_point;
    return int{std::numeric_limits<Byte>::min()} - int{std::numeric_limits<To>::min()};
}

/// The bytes of one group's weights. It is enough on every target, since no shape may depend on
/// that.
constexpr Index packed_bytes(Index depth, Index columns) noexcept {
    return (round_up(depth, 4) + 8) * round_up(columns, 64) + 64;
}

template <class B>
constexpr std::int8_t as_signed(B weight) noexcept {
    return static_cast<std::int8_t>(weight - shift_for<std::int8_t>(B{}));
}

template <class B>
[[gnu::noinline]] bool are_small(const B* weights, Index count) noexcept {
    std::uint8_t widest = 0;
    for (Index i = 0; i < count; ++i)
        widest = std::max(widest, static_cast<std::uint8_t>(as_signed(weights[i]) + small_weight));
    return widest <= 2 * small_weight;
}

/// The weights of one group, [depth, columns], in some memory: a header, two corrections for each
/// column, and the panels.
template <class Input>
class PackedWeights {
public:
    /// Only `pack` writes to the memory.
    PackedWeights(const std::uint8_t* memory, Index depth, Index columns) noexcept
        : memory_(reinterpret_cast<Word*>(const_cast<std::uint8_t*>(memory))),
          depth_(depth),
          columns_(columns) {}

    [[nodiscard]] Index words() const noexcept {
        return round_up(depth_, group<Input>) / group<Input>;
    }
    [[nodiscard]] bool were_packed_so() const noexcept { return memory_[2] == sizeof(Input); }
    [[nodiscard]] bool has_zero_points() const noexcept { return memory_[0] != 0; }
    [[nodiscard]] Input input_shift() const noexcept { return static_cast<Input>(memory_[1]); }
    [[nodiscard]] Word* starts() const noexcept { return memory_ + alignment / sizeof(Word); }
    [[nodiscard]] Word* zero_points() const noexcept { return starts() + padded_columns(); }
    [[nodiscard]] WeightGroup<Input>* panels() const noexcept {
        return reinterpret_cast<WeightGroup<Input>*>(zero_points() + padded_columns());
    }

    /// The rows of `weights` are `stride` apart.
    template <class A, class B>
    [[gnu::noinline]] void pack(const B* weights, Index stride, const B* zeros,
                                A input_zero) const noexcept {
        std::memset(memory_, 0, static_cast<std::size_t>(packed_bytes(depth_, columns_)));
        const int excess = shift_for<Input>(input_zero) - input_zero;
        memory_[1] = static_cast<Word>(shift_for<Input>(input_zero));
        memory_[2] = sizeof(Input);
        for (Index first = 0; first < columns_; first += panel_width) {
            const Index width = std::min(panel_width, columns_ - first);
            for (Index k = 0; k < depth_; ++k) {
                const B* const given = weights + k * stride + first;
                WeightGroup<Input>* const row =
                    panels() + first * words() + k / group<Input> * panel_width;
                for (Index j = 0; j < width; ++j)
                    row[j].terms[k % group<Input>] = as_signed(given[j]);
                for (Index j = 0; excess != 0 && j < width; ++j)
                    starts()[first + j] +=
                        static_cast<Word>(excess * (given[j] - zeros[first + j]));
            }
        }
        for (Index j = 0; j < columns_; ++j) {
            zero_points()[j] = static_cast<Word>(int{as_signed(zeros[j])});
            memory_[0] |= zero_points()[j];
        }
    }

private:
    [[nodiscard]] Index padded_columns() const noexcept { return round_up(columns_, panel_width); }

    Word* memory_;
    Index depth_;
    Index columns_;
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::integer
