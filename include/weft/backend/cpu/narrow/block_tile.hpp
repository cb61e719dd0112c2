#pragma once

// Floats times a matrix of 8-bit or 4-bit blocks. The floats are first rounded to blocks of bytes
// too, so that each pair of blocks is an exact integer dot product, times two scales. Widening the
// weights instead would take longer than reading them from memory.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <weft/backend/cpu/integer/dot.hpp>
#include <weft/backend/cpu/narrow/format.hpp>
#include <weft/backend/cpu/narrow/tile_job.hpp>
#include <weft/backend/cpu/simd/exponential.hpp>
#include <weft/core/compiler.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::narrow {

template <class Format>
class BlockTile {
    using Word = integer::Word;
    using Words = Register<Word>;

    static constexpr bool is_int4 = std::same_as<Format, int4>;

    /// The type in which the instructions take a weight. An input is its signed form.
    using Term = std::conditional_t<is_int4, integer::InputForSmall, integer::InputForAny>;

    /// As 16-bit terms, a word of bytes becomes two: its even bytes, and its odd ones.
    static constexpr Index halves = sizeof(Term);
    static constexpr Index block_words = block_depth / word_terms;

    /// How much larger each weight is when it is multiplied.
    static constexpr int offset = is_int4 ? nibble_offset : std::is_unsigned_v<Term> ? 128 : 0;

    /// A block's sums of 4-bit weights fit 16 bits.
    static constexpr bool sums_pairs = is_int4 && integer::has_only_pair_sums;

public:
    /// A block of one row.
    struct Input {
        Word terms[std::size_t{block_words * halves}];
        float scale;
        Word start;  ///< What makes up for the offset.
    };

    static constexpr int panels = std::max(2 / panel_vectors, 1);
    static constexpr int rows = (register_count == 32 ? 12 : 8) / (panels * panel_vectors);

    static constexpr Index inputs_per_row(Layout<Format> layout) noexcept {
        return layout.blocks();
    }

    [[gnu::noinline]] static void quantize(const float* row, Index depth, Input* blocks) noexcept {
        for (; depth >= block_depth; depth -= block_depth, row += block_depth)
            quantize_block(row, *blocks++);
        if (depth == 0) return;
        float last[block_depth]{};
        std::copy_n(row, depth, last);
        quantize_block(last, *blocks);
    }

    template <int Rows, int Panels>
    [[gnu::noinline]] static void multiply(const TileJob<Format, Input>& shared) noexcept {
        const TileJob<Format, Input> job = shared;
        constexpr std::size_t vectors = Panels * panel_vectors;
        const Index blocks = job.layout.blocks();
        Register<float> totals[std::size_t{Rows}][vectors];

        for (Index block = 0; block < blocks; ++block) {
            const gemm::StridedRows<const Input> inputs{job.inputs + block, blocks};
            Words sums[std::size_t{Rows}][vectors];
            for_each_sum<Rows, Panels>([&](Index i, Index j) WEFT_INLINE {
                if constexpr (offset != 0 && !sums_pairs) sums[i][j] = Words(inputs[i]->start);
            });
            job.template prefetch<Panels>(job.layout.scales_of(block));
            const Index first = job.layout.start_of(block);
#pragma GCC unroll 8
            for (Index line = 0; line < block_lines<Format>; ++line) {
                job.template prefetch<Panels>(first + line * line_bytes);
                add_line(job, first + line * line_bytes, inputs, line, sums);
            }

            Register<float> scales[vectors];
            for_each_sum<1, Panels>([&](Index, Index j) WEFT_INLINE {
                const std::uint8_t* const at =
                    job.at(job.layout.scales_of(block), j, register_bytes / 2);
                scales[j] =
                    gemm::load_as<float>(reinterpret_cast<const bfloat16*>(at), whole<float>);
            });
            for_each_sum<Rows, Panels>([&](Index i, Index j) WEFT_INLINE {
                Words sum = sums[i][j];
                if constexpr (sums_pairs)
                    sum =
                        Words::from_raw(integer::join_pair_sums(sum.raw)) + Words(inputs[i]->start);
                totals[i][j] =
                    multiply_add(convert<float>(convert<int>(sum)),
                                 scales[j] * Register<float>(inputs[i]->scale), totals[i][j]);
            });
        }
        for_each_sum<Rows, Panels>([&](Index i, Index j)
                                       WEFT_INLINE { job.store(i, j, totals[i][j]); });
    }

private:
    /// The even or the odd bytes of some words, as 16-bit terms.
    template <int N>
    [[gnu::always_inline]] static Lanes<Word, N> half_of(Lanes<Word, N> words,
                                                         Index half) noexcept {
        using Raw = typename Lanes<Word, N>::Raw;
        const auto pairs = native::Vector<std::uint16_t, 2 * N>(words.raw);
        return Lanes<Word, N>::from_raw(
            Raw(native::Vector<std::int16_t, 2 * N>(half == 0 ? pairs << 8 : pairs) >> 8));
    }

    /// Adds the products of one line of each panel.
    template <std::size_t Rows, std::size_t Vectors>
    [[gnu::always_inline]] static void add_line(const TileJob<Format, Input>& job, Index position,
                                                gemm::StridedRows<const Input> inputs, Index line,
                                                Words (&sums)[Rows][Vectors]) noexcept {
        constexpr int tile_panels = Vectors / panel_vectors;
#pragma GCC unroll 4
        for (Index part = 0; part < weights_per_byte<Format> * halves; ++part) {
            const Index nibble = part / halves;
            Words weights[Vectors];
            for_each_sum<1, tile_panels>([&](Index, Index j) WEFT_INLINE {
                Words bytes =
                    Words::load(reinterpret_cast<const Word*>(job.at(position, j, register_bytes)),
                                whole<Word>);
                if constexpr (is_int4)
                    bytes.raw = (nibble == 0 ? bytes.raw : bytes.raw >> 4) & 0x0f0f'0f0f;
                if constexpr (offset == 128) bytes.raw = bytes.raw ^ 0x8080'8080;
                weights[j] = halves == 1 ? bytes : half_of(bytes, part % halves);
            });
            const Index word = (line + nibble * block_lines<Format>)*halves + part % halves;
            for_each_sum<Rows, tile_panels>([&](Index i, Index j) WEFT_INLINE {
                const Words terms(inputs[i]->terms[word]);
                if constexpr (sums_pairs) {
                    sums[i][j].raw =
                        integer::add_pair_sums(sums[i][j].raw, weights[j].raw, terms.raw);
                } else {
                    sums[i][j].raw =
                        integer::add_dot_products<Term>(sums[i][j].raw, weights[j].raw, terms.raw);
                }
            });
        }
    }

    /// The largest magnitude becomes 127. A NaN or an infinity passes into the scale.
    [[gnu::always_inline]] static void quantize_block(const float* values, Input& block) noexcept {
        using Ints = Register<int>;
        const auto larger = [](auto a, auto b) { return maximum(a, b); };
        Ints peaks;
        for (Index k = 0; k < block_depth; k += lanes_of<float>)
            peaks = larger(
                peaks,
                Ints::from_raw(to_bits(abs(Register<float>::load(values + k, whole<float>)))));
        const Single<float> peak(std::bit_cast<float>(fold_lanes(peaks, larger)));
        const Register<float> factor((Single<float>(127) / peak)[0]);
        const Register<float> rounder(exponential::Constants<float>::rounder);

        std::int8_t bytes[block_depth];
        Ints total;
        for (Index k = 0; k < block_depth; k += lanes_of<float>) {
            const auto rounded =
                multiply_add(Register<float>::load(values + k, whole<float>), factor, rounder);
            const Ints steps = Ints::from_raw(to_bits(rounded)) - Ints::from_raw(to_bits(rounder));
            convert<std::int8_t>(steps).store(bytes + k, whole<float>);
            total = total + steps;
        }
        block.scale = (peak / Single<float>(127))[0];
        block.start = static_cast<Word>(-offset) *
                      static_cast<Word>(fold_lanes(total, [](auto a, auto b) { return a + b; }));
        if constexpr (halves == 1) {
            std::memcpy(block.terms, bytes, sizeof bytes);
        } else {
            std::int16_t terms[block_depth];
            for (Index k = 0; k < block_depth; k += word_terms) {
                // NOLINTNEXTLINE(bugprone-signed-char-misuse): they are numbers.
                for (const Index i : {0, 1, 2, 3}) terms[k + i] = bytes[k + i / 2 + i % 2 * 2];
            }
            std::memcpy(block.terms, terms, sizeof terms);
        }
    }
};

}  // namespace weft::detail::inline WEFT_TARGET::kernels::narrow
