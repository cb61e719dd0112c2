#pragma once

// Reductions over the middle axis of an [outer, length, inner] array.

#include <algorithm>
#include <limits>
#include <type_traits>

#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>
#include <weft/core/misuse.hpp>
#include <weft/core/real.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {

enum class Reduction { sum, product, maximum, minimum };

namespace reduction {

/// A reduction combines a `term` for each element. It may depend on numbers that are `given` for
/// each result.
struct OfElements {
    template <class L>
    [[gnu::always_inline]] static L term(L element) noexcept {
        return element;
    }
};

/// The operation of a reduction over `T`, and its value for no elements. A maximum or minimum
/// passes NaN through; over `bool` they are "any" and "all".
template <Reduction R, class T>
struct Combine : OfElements {
    static_assert(detail::holds<(!std::is_same_v<T, bool> || R != Reduction::sum)>,
                  "weft: bool has no sum");

    using Limits = std::numeric_limits<T>;

    static constexpr AsNumber<T> identity = [] {
        if (R == Reduction::sum) return T(0);
        if (R == Reduction::product) return T(1);
        if constexpr (Limits::has_infinity) {
            return R == Reduction::minimum ? positive_infinity<T>() : -positive_infinity<T>();
        } else {
            return R == Reduction::minimum ? Limits::max() : Limits::lowest();
        }
    }();

    template <class L>
    [[gnu::always_inline]] L operator()(L a, L b) const noexcept {
        if constexpr (R == Reduction::sum) {
            return a + b;
        } else if constexpr (R == Reduction::product) {
            return a * b;
        } else if constexpr (R == Reduction::maximum) {
            return maximum(a, b);
        } else {
            return minimum(a, b);
        }
    }
};

/// No lane takes more values than this one after another. Longer runs are halved, so that the
/// rounding error of a sum grows only with the logarithm of its length.
inline constexpr Index chain_length = 32;

/// The whole blocks in the first half of a run that is longer than one block.
constexpr Index first_half(Index length, Index block) noexcept {
    return round_up(length / 2, block);
}

/// Independent chains along a contiguous run, which hide the latency of the operation.
inline constexpr int chains = 4;

template <class T>
inline constexpr Index block_length = chain_length * chains * lanes_of<T>;

/// Reduces a contiguous run to one register, whose lanes are still to be combined.
template <class Op, class T>
[[gnu::always_inline]] inline Register<T> reduce_lanewise(const T* in, AnySize auto length,
                                                          const auto*... given) noexcept {
    constexpr Index lanes = lanes_of<T>;
    constexpr Op combine;
    const auto rest = tail_of<chains * lanes>(length);
    const T* const end = in + (length - rest);

    Register<T> total(Op::identity);
    if (in != end) {
        Register<T> partial[chains] = {total, total, total, total};
        for (; in != end; in += chains * lanes) {
#pragma GCC unroll 4
            for (int i = 0; i < chains; ++i) {
                const auto elements = Register<T>::load(in + i * lanes, whole<T>);
                partial[i] = combine(partial[i], Op::term(elements, Register<T>(*given)...));
            }
        }
        total = combine(combine(partial[0], partial[1]), combine(partial[2], partial[3]));
    }
    for_each_vector<lanes>(rest, [&](Index offset, auto count) {
        const auto terms = Op::term(Register<T>::load(end + offset, count), Register<T>(*given)...);
        total = combine(total, pad(terms, count, Op::identity));
    });
    return total;
}

template <class Op, class T>
[[gnu::always_inline]] inline T reduce_block(const T* in, AnySize auto length,
                                             const auto*... given) noexcept {
    return fold_lanes(reduce_lanewise<Op>(in, length, given...), Op{});
}

/// Halves return scalars: Clang 19 crashes on recursion that accumulates a vector's minimum.
template <class Op, class T>
T reduce_pairwise(const T* in, Index length, const auto*... given) noexcept {
    if (length <= block_length<T>) return reduce_block<Op>(in, length, given...);
    const Index half = first_half(length, block_length<T>);
    const Single<T> first(reduce_pairwise<Op>(in, half, given...));
    const Single<T> second(reduce_pairwise<Op>(in + half, length - half, given...));
    return Op{}(first, second)[0];
}

/// Reduces a contiguous run to one value.
template <class Op, class T>
T reduce_run(const T* in, AnySize auto length, const auto*... given) noexcept {
    return length <= block_length<T> ? reduce_block<Op>(in, length, given...)
                                     : reduce_pairwise<Op>(in, length, given...);
}

/// Reduces each of `width` columns down `length` rows, in one chain.
template <class Op, class T>
void reduce_columns(const T* in, T* out, AnySize auto length, AnySize auto width,
                    AnySize auto stride, const auto*... given) noexcept {
    for_each_vector<lanes_of<T>>(width, [&](Index column, auto count) {
        Register<T> total(Op::identity);
        for (Index row = 0; row < length; ++row) {
            total = Op{}(total, Op::term(Register<T>::load(in + row * stride + column, count),
                                         Register<T>::load(given + column, count)...));
        }
        total.store(out + column, count);
    });
}

/// The columns reduced together. Each level of halving keeps this many values on the stack.
template <class T>
inline constexpr Index strip_width = 1024 / sizeof(T);

template <class Op, class T>
void reduce_strip_pairwise(const T* in, T* out, Index length, Index width, Index stride,
                           const auto*... given) noexcept {
    if (length <= chain_length) return reduce_columns<Op>(in, out, length, width, stride, given...);
    const Index half = first_half(length, chain_length);
    alignas(alignment) T second[strip_width<T>];
    reduce_strip_pairwise<Op>(in, out, half, width, stride, given...);
    reduce_strip_pairwise<Op>(in + half * stride, second, length - half, width, stride, given...);
    for_each_vector<lanes_of<T>>(width, [&](Index column, auto count) {
        Op{}(Register<T>::load(out + column, count), Register<T>::load(second + column, count))
            .store(out + column, count);
    });
}

/// Reduces a [length, inner] matrix to one row.
template <class Op, class T>
void reduce_matrix(const T* in, T* out, AnySize auto length, AnySize auto inner,
                   const auto*... given) noexcept {
    if (inner == 1) {
        *out = reduce_run<Op>(in, length, given...);
    } else if (length <= chain_length) {
        reduce_columns<Op>(in, out, length, inner, inner, given...);
    } else {
        for (Index column = 0; column < inner; column += strip_width<T>) {
            const Index width = std::min(strip_width<T>, inner - column);
            reduce_strip_pairwise<Op>(in + column, out + column, length, width, inner,
                                      given + column...);
        }
    }
}

/// The position of the best value in each column of a [length, inner] matrix, `N` columns at once.
template <bool Largest, int N, class T, class Out>
void find_best_in_columns(const T* in, Out* out, AnySize auto length, AnySize auto inner) noexcept {
    for_each_vector<N>(inner, [&](Index column, auto count) {
        auto best = Lanes<T, N>::load(in + column, count);
        Lanes<Out, N> position;
        for (Index row = 1; row < length; ++row) {
            const auto value = Lanes<T, N>::load(in + row * inner + column, count);
            const auto better =
                (Largest ? value > best : value < best) | (is_nan(best) & !is_nan(value));
            best = select(better, value, best);
            position = select(better, Lanes<Out, N>(static_cast<Out>(row)), position);
        }
        position.store(out + column, count);
    });
}

/// A maximum or minimum that skips NaN in its second operand.
template <bool Largest, class T>
struct KeepBest : OfElements {
    static constexpr T identity = Combine < Largest ? Reduction::maximum : Reduction::minimum,
                       T > ::identity;

    template <class L>
    [[gnu::always_inline]] L operator()(L best, L value) const noexcept {
        return first_if_beyond<Largest>(value, best);
    }
};

template <bool Largest, class T>
Index find_best_in_run(const T* in, AnySize auto length) noexcept {
    const Single<T> best(reduce_run<KeepBest<Largest, T>>(in, length));
    for (Index i = 0; i < length; ++i) {
        if ((Single<T>(in[i]) == best).raw) return i;
    }
    return 0;
}

}  // namespace reduction

/// Pairwise over fixed blocks. Each of `given` is shaped like `out`. With `length` 0 the result is
/// the operation's identity.
template <class Op, class T>
void reduce(const T* in, T* out, AnySize auto outer, AnySize auto length, AnySize auto inner,
            const auto*... given) noexcept {
    const auto* source = reinterpret_cast<const AsNumber<T>*>(in);
    auto* target = reinterpret_cast<AsNumber<T>*>(out);
    if (length == 0) {
        std::fill_n(target, Index{outer * inner}, Op::identity);
        return;
    }
    for (Index i = 0; i < outer; ++i) {
        reduction::reduce_matrix<Op>(source + i * length * inner, target + i * inner, length, inner,
                                     given + i * inner...);
    }
}

/// The position of the largest or smallest value, for `length >= 1`. The first wins a tie, NaN is
/// skipped, and nothing but NaN gives 0.
template <bool Largest, class T, class Out>
void arg_reduce(const T* in, Out* out, AnySize auto outer, AnySize auto length,
                AnySize auto inner) noexcept {
    constexpr int lanes = std::min(lanes_of<T>, lanes_of<Out>);
    for (Index i = 0; i < outer; ++i) {
        const auto* matrix = reinterpret_cast<const AsNumber<T>*>(in) + i * length * inner;
        if (inner == 1) {
            out[i] = static_cast<Out>(reduction::find_best_in_run<Largest>(matrix, length));
        } else {
            reduction::find_best_in_columns<Largest, lanes>(matrix, out + i * inner, length, inner);
        }
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
