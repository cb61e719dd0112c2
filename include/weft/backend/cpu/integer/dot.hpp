#pragma once

// What lets the GEMM microkernel multiply bytes. Each lane of its sums takes the dot product of a
// few consecutive terms. No sum saturates. x86's `pmaddubsw` can, so it serves only for weights
// that are too small for that. With others, and no dot product of bytes, both sides widen to 16
// bits.

#include <bit>
#include <cstdint>
#include <type_traits>

#include <weft/backend/cpu/gemm/microkernel.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::integer {

/// A lane: a group of terms, or a sum, which wraps.
using Word = std::uint32_t;

/// A weight within this of zero is small: twice its product with a byte fits 16 bits. Quantizers
/// give such weights when told to reduce their range.
inline constexpr int small_weight = 64;

/// The type in which the instructions take an input, beside any weights and beside small ones. They
/// take a weight as a signed byte.
#if (defined(__AVX512VNNI__) && defined(__AVX512BW__) && defined(__AVX512VL__)) || \
    (defined(__AVXVNNI__) && !defined(__AVX512F__))
using InputForAny = std::uint8_t;
using InputForSmall = std::uint8_t;
#elif defined(__ARM_FEATURE_DOTPROD)
using InputForAny = std::int8_t;
using InputForSmall = std::int8_t;
#elif defined(__AVX2__)
using InputForAny = std::int16_t;
using InputForSmall = std::uint8_t;
#else
using InputForAny = std::int16_t;
using InputForSmall = std::int16_t;
#endif

template <class Input>
inline constexpr Index group = sizeof(Word) / sizeof(Input);

template <class Input>
struct InputGroup {
    Input terms[group<Input>];
};

template <class Input>
struct WeightGroup {
    std::int8_t terms[group<Input>];

    /// For a processor without vectors, whose groups are pairs.
    [[gnu::always_inline]] friend Word operator*(const InputGroup<Input>& a,
                                                 const WeightGroup& b) noexcept {
        return static_cast<Word>(a.terms[0] * b.terms[0] + a.terms[1] * b.terms[1]);
    }
};

/// A group of inputs in each lane.
template <class Input>
struct Inputs {
    Register<Word> groups;
};

/// A register of `Term`s from as many bytes.
template <class Term, class Byte>
[[gnu::always_inline]] inline Register<Term> load_terms(const Byte* source) noexcept {
    return convert<Term>(Lanes<Byte, lanes_of<Term>>::load(source, whole<Term>));
}

template <class Input, class Raw>
[[gnu::always_inline]] inline Raw add_dot_products(Raw sums, Raw inputs, Raw weights) noexcept {
#if defined(__AVX512BW__) && defined(__AVX512VL__)
    const auto a = __m512i(inputs);
    const auto b = __m512i(weights);
#if defined(__AVX512VNNI__)
    return Raw(_mm512_dpbusd_epi32(__m512i(sums), a, b));
#else
    return sums + Raw(sizeof(Input) == 2
                          ? _mm512_madd_epi16(a, b)
                          : _mm512_madd_epi16(_mm512_maddubs_epi16(a, b), _mm512_set1_epi16(1)));
#endif
#elif defined(__AVXVNNI__) && !defined(__AVX512F__)
    return Raw(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
#elif defined(__AVX2__) && !WEFT_EXTENSIONS
    return sums + Raw(sizeof(Input) == 2 ? _mm256_madd_epi16(inputs, weights)
                                         : _mm256_madd_epi16(_mm256_maddubs_epi16(inputs, weights),
                                                             _mm256_set1_epi16(1)));
#elif defined(__AVX2__)
    const auto a = __m256i(inputs);
    const auto b = __m256i(weights);
    // In assembly, since GCC regroups the additions of an unrolled loop and spills the sums, which
    // it also does to keep the ones in a register.
    __m256i products = sizeof(Input) == 2 ? _mm256_madd_epi16(a, b) : _mm256_maddubs_epi16(a, b);
    if constexpr (sizeof(Input) == 1) {
        static constexpr auto ones = Raw{} + 0x0001'0001;
        asm("vpmaddwd {%1, %0, %0|%0, %0, %1}" : "+x"(products) : "m"(ones));
    }
    asm("vpaddd {%1, %0, %0|%0, %0, %1}" : "+x"(sums) : "x"(products));
    return sums;
#elif defined(__SSE2__) && !defined(__AVX__)
    return sums + Raw(_mm_madd_epi16(__m128i(inputs), __m128i(weights)));
#elif defined(__ARM_FEATURE_DOTPROD)
    return Raw(vdotq_s32(int32x4_t(sums), int8x16_t(inputs), int8x16_t(weights)));
#elif defined(__wasm_simd128__)
    using Pairs = native::Vector<short, 8>;
    return sums + Raw(__builtin_wasm_dot_s_i32x4_i16x8(Pairs(inputs), Pairs(weights)));
#else
    using Signed = native::Vector<std::int32_t, lanes_of<Word>>;
    const auto first = [](Raw pair) { return Signed(pair << 16) >> 16; };
    return sums +
           Raw(first(inputs) * first(weights) + (Signed(inputs) >> 16) * (Signed(weights) >> 16));
#endif
}

/// Whether bytes are multiplied in pairs, whose sums are 16 bits wide. Where all of those fit,
/// `add_pair_sums` and one `join_pair_sums` take fewer instructions than `add_dot_products`.
inline constexpr bool has_only_pair_sums = sizeof(InputForSmall) < sizeof(InputForAny);

template <class Raw>
[[gnu::always_inline]] inline Raw add_pair_sums(Raw sums, [[maybe_unused]] Raw inputs,
                                                [[maybe_unused]] Raw weights) noexcept {
#if defined(__AVX512BW__) && defined(__AVX512VL__) && !WEFT_EXTENSIONS
    sums = _mm512_add_epi16(sums, _mm512_maddubs_epi16(inputs, weights));
#elif defined(__AVX2__) && !WEFT_EXTENSIONS
    sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(inputs, weights));
#elif defined(__AVX2__)
    // In one piece, since a compiler would make all the products first, and spill them.
    Raw products;
    asm("vpmaddubsw {%3, %2, %1|%1, %2, %3}\n\tvpaddw {%1, %0, %0|%0, %0, %1}"
        : "+v"(sums), "=&v"(products)
        : "v"(inputs), "v"(weights));
#endif
    return sums;
}

template <class Raw>
[[gnu::always_inline]] inline Raw join_pair_sums(Raw sums) noexcept {
    return add_dot_products<std::int16_t>(Raw{}, sums, Raw{} + 0x0001'0001);
}

// The microkernel finds these three by their arguments.

template <class T, class Input>
[[gnu::always_inline]] inline Inputs<Input> broadcast_as(InputGroup<Input> inputs) noexcept {
    return {Register<Word>(std::bit_cast<Word>(inputs))};
}

template <class T, class Input>
[[gnu::always_inline]] inline Register<Word> load_as(const WeightGroup<Input>* source,
                                                     Fixed<lanes_of<Word>>) noexcept {
    const auto terms =
        load_terms<std::make_signed_t<Input>>(reinterpret_cast<const std::int8_t*>(source));
    return Register<Word>::from_raw(Register<Word>::Raw(terms.raw));
}

template <class Input>
[[gnu::always_inline]] inline Register<Word> multiply_add(Inputs<Input> inputs,
                                                          Register<Word> weights,
                                                          Register<Word> sums) noexcept {
    return Register<Word>::from_raw(
        add_dot_products<Input>(sums.raw, inputs.groups.raw, weights.raw));
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::integer
