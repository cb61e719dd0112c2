#pragma once

// GEMM: matrix products, whose results go straight to an epilogue. This file picks the method.

#include <algorithm>

#include <weft/backend/cpu/copy.hpp>
#include <weft/backend/cpu/gemm/blocked.hpp>
#include <weft/backend/cpu/gemm/blocking.hpp>
#include <weft/backend/cpu/gemm/direct.hpp>
#include <weft/backend/cpu/gemm/dots.hpp>
#include <weft/backend/cpu/gemm/operands.hpp>
#include <weft/backend/cpu/gemm/pipelined_epilogue.hpp>
#include <weft/backend/cpu/gemm/sinks.hpp>
#include <weft/backend/cpu/gemm/sparse.hpp>
#include <weft/backend/cpu/gemm/sweep.hpp>
#include <weft/backend/cpu/part.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels {
namespace gemm {

/// The most elements that are gathered to make the rows of a dot product contiguous.
template <class T>
inline constexpr Index max_gathered = elements_in<T>(64 * 1024);

/// Whether dot products beat tiles. Bytes are left out: a square of them is far too large to fold.
template <class T>
constexpr bool suits_dots(bool transposed_a, bool transposed_b, Index rows, Index depth) noexcept {
    const bool gathers = transposed_a && rows > 1;
    return sizeof(T) > 1 && transposed_b && rows <= max_dot_rows &&
           (!gathers || rows * depth <= max_gathered<T>);
}

/// Whether a product is quicker transposed, by enough to pay for transposing the result back.
template <class T>
constexpr bool is_narrow(Index columns, Index depth) noexcept {
    return sizeof(T) > 1 && columns <= max_narrow_columns<T> && depth >= 8 * columns;
}

/// An update of short rows that end within a register is slow. So a small product is stored first,
/// and then walked as one long row. A plan does the same where the columns are static.
template <class T>
inline constexpr Index max_ragged = elements_in<T>(64 * 1024);

template <class T>
constexpr bool is_small_and_ragged(Index rows, Index columns, Index depth) noexcept {
    return columns % lanes_of<T> != 0 && columns < 8 * lanes_of<T> &&
           rows * columns <= max_ragged<T> && depth <= 128;
}

/// Dot products or tiles, for one form of product. Whatever its sizes rule out is not compiled.
template <bool TransposeA, bool TransposeB, class T, AnySize M, AnySize N, AnySize K>
struct Method {
    static constexpr bool may_use_dots =
        suits_dots<T>(TransposeA, TransposeB, at_least<M>, at_least<K>);
    static constexpr bool may_use_tiles =
        !suits_dots<T>(TransposeA, TransposeB, at_most<M>, at_most<K>);

    static constexpr ScratchLayout layout =
        may_use_tiles
            ? scratch_layout<T>(TransposeA, TransposeB, at_most<M>, at_most<N>, at_most<K>)
            : ScratchLayout{};
    static constexpr Index gathered = may_use_dots && TransposeA && at_most<M> > 1
                                          ? std::min(max_gathered<T>,
                                                     std::min(at_most<M>, max_dot_rows) *
                                                         at_most<K>)
                                          : 0;
    static constexpr Index scratch_size = std::max(layout.size(), gathered);

    static void run(const Operands<T>& operands, [[maybe_unused]] N columns, T* scratch,
                    Sink<T> sink, const PipelinedEpilogue<T>& pipeline, Part part) noexcept {
        if constexpr (may_use_dots) {
            if (suits_dots<T>(TransposeA, TransposeB, operands.rows, operands.depth)) {
                if constexpr (at_most<K> <= max_fixed_dot_depth) {
                    return multiply_by_dots(operands, K{}, scratch, sink, part);
                } else {
                    return multiply_by_dots(operands, operands.depth, scratch, sink, part);
                }
            }
        }
        if constexpr (may_use_tiles) {
            multiply_blocked<T>(operands, kernels_for<T>(columns), scratch, layout, sink, pipeline,
                                part);
        }
    }
};

/// The choice between a product inlined, without its zeros, as it stands, and transposed.
template <bool TransposeA, bool TransposeB, class T, AnySize M, AnySize N, AnySize K>
struct Choice {
    using Straight = Method<TransposeA, TransposeB, T, M, N, K>;
    using Transposed = Method<!TransposeB, !TransposeA, T, N, M, K>;

    static constexpr bool is_tiny = is_fixed<M> && is_fixed<N> && is_fixed<K> && !TransposeB &&
                                    is_small<T>(at_most<M>, at_most<N>, at_most<K>);
    static constexpr bool shallow = is_fixed<N> && is_fixed<K> && !TransposeA && !TransposeB &&
                                    is_shallow<T>(at_most<N>, at_most<K>);
    static constexpr bool direct = is_tiny || shallow;
    static constexpr bool may_be_tiny = !direct && !is_fixed<M> && is_fixed<N> && is_fixed<K> &&
                                        !TransposeA && !TransposeB &&
                                        is_small<T>(1, at_most<N>, at_most<K>);

    // The form of a gradient of weights is worth code of its own.
    static constexpr bool is_gradient = !direct && TransposeA && !TransposeB;
    static constexpr bool may_be_swept =
        is_gradient && suits_sweep<T>(at_most<M>, at_most<N>, at_least<K>);
    static constexpr bool is_swept =
        may_be_swept && is_fixed<N> && suits_sweep<T>(at_least<M>, at_most<N>, at_most<K>);
    static constexpr bool may_be_pipelined = is_gradient && at_most<N> >= panel_width<T>;

    static constexpr bool may_be_ragged = is_gradient && !is_fixed<N>;

    static constexpr bool may_be_narrow = !direct && is_narrow<T>(at_least<N>, at_most<K>);
    static constexpr bool may_be_straight = !direct && !is_narrow<T>(at_most<N>, at_least<K>);

    static constexpr bool may_be_sparse =
        !direct && may_skip_zeros<T>(at_most<M>, at_most<N>, at_most<K>);

    static constexpr Index scratch_size =
        (may_be_ragged ? max_ragged<T> : 0) +
        std::max({may_be_straight ? Straight::scratch_size : 0,
                  may_be_narrow ? Transposed::scratch_size : 0,
                  may_be_sparse ? sparse_scratch<T>(TransposeA) : 0});

    static void run(const T* a, const T* b, M m, N n, K k, T* scratch, Sink<T> sink,
                    const PipelinedEpilogue<T>& pipeline, Part part) noexcept {
        if (m == 0 || n == 0) return;
        if (k == 0) return give_zeros(part.of(m), n, sink);
        const Operands<T> operands{view<TransposeA>(a, m, k), view<TransposeB>(b, k, n), m, n, k};
        if constexpr (may_be_sparse) {
            if (may_skip_zeros<T>(m, n, k) && try_multiply_sparse(operands, scratch, sink, part))
                return;
        }
        if constexpr (may_be_narrow) {
            if (is_narrow<T>(n, k)) {
                const TransposeBack<T> back{sink};
                return Transposed::run(operands.transposed(), m, scratch, Sink<T>(&back), {}, part);
            }
        }
        if constexpr (may_be_straight) Straight::run(operands, n, scratch, sink, pipeline, part);
    }
};

}  // namespace gemm

/// The number of `T`s of scratch memory that `multiply` needs; under 1 MB whatever the sizes.
template <bool TransposeA, bool TransposeB, class T, AnySize M, AnySize N, AnySize K>
inline constexpr Index gemm_scratch =
    gemm::Choice<TransposeA, TransposeB, T, M, N, K>::scratch_size;

/// Multiplies row-major A, [m, k], by B, [k, n]. A transposed operand is stored the other way
/// round.
///
/// Each finished sum goes exactly once to `epilogue(row, column, sums, count)`, in a register of
/// `count` consecutive columns; the other lanes mean nothing. The epilogue is copied, and must not
/// write to A or B. `scratch` is aligned to 64 bytes, and holds `gemm_scratch` elements.
///
/// An epilogue that updates large arrays should also have `prefetch(row, column)`. It is called
/// with positions inside the result that will soon be ready, so that their memory arrives
/// meanwhile. Its constant `reads_large_arrays` says whether there are any.
///
/// The order of a sum's terms never depends on its place in the result, nor on the blocking. So a
/// product has the same bits in any number of parts. Parts that run at once need a scratch each.
template <bool TransposeA, bool TransposeB, class T, AnySize M, AnySize N, AnySize K,
          class Epilogue>
void multiply(const T* a, const T* b, M m, N n, K k, [[maybe_unused]] T* scratch,
              const Epilogue& epilogue, Part part = {}) noexcept {
    using Choice = gemm::Choice<TransposeA, TransposeB, T, M, N, K>;
    if constexpr (Choice::direct || Choice::may_be_tiny) {
        const bool is_tiny = Choice::is_tiny || (Choice::may_be_tiny && gemm::is_small<T>(m, n, k));
        if (is_tiny && part.index > 0) return;
        if (is_tiny || Choice::direct) {
            return gemm::multiply_directly<M>(gemm::view<TransposeA>(a, m, k),
                                              gemm::view<false>(b, k, n),
                                              (is_tiny ? Part{} : part).of(m), n, k, epilogue);
        }
    }
    if constexpr (Choice::may_be_ragged &&
                  requires { requires Epilogue::is_flat && Epilogue::reads_large_arrays; }) {
        if (gemm::is_small_and_ragged<T>(m, n, k)) {
            if (part.index > 0) return;
            T* const product = scratch;
            multiply<TransposeA, TransposeB>(a, b, m, n, k, scratch + gemm::max_ragged<T>,
                                             StoreRows<T, N>{product, n});
            const Epilogue own = epilogue;
            return for_each_vector<lanes_of<T>>(m * n, [&](Index at, auto count) WEFT_INLINE {
                own(0, at, Register<T>::load(product + at, count), count);
            });
        }
    }
    if constexpr (Choice::may_be_swept) {
        if (gemm::suits_sweep<T>(m, n, k))
            return gemm::multiply_in_one_sweep(a, b, m, n, k, epilogue, part);
    }
    if constexpr (!Choice::direct && !Choice::is_swept) {
        gemm::PipelinedEpilogue<T> pipeline;
        if constexpr (Choice::may_be_pipelined &&
                      requires { requires Epilogue::reads_large_arrays; })
            pipeline = gemm::PipelinedEpilogue<T>(&epilogue);
        const gemm::ApplyEpilogue<T, N, Epilogue> apply{&epilogue, m};
        Choice::run(a, b, m, n, k, scratch, gemm::Sink<T>(&apply), pipeline, part);
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels
