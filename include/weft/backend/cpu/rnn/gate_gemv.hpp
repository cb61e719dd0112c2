#pragma once

// The product within one step of a single sequence.

#include <cstddef>
#include <utility>

#include <weft/backend/cpu/gemm/gemv.hpp>
#include <weft/backend/cpu/rnn/place.hpp>
#include <weft/backend/cpu/rnn/weights.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// The sums of `Width` units, for some gates.
template <class Weights, Index Width, int... Gate>
class GateSums {
    using T = typename Weights::Element;
    static constexpr Index lanes = lanes_of<T>;
    static constexpr Index vectors = gemm::vectors_for<T>(Width);
    static constexpr Index last = gemm::last_lanes<T, Width>.value;
    static constexpr Index gates[] = {Gate...};

    static constexpr Index count = sizeof...(Gate);

    static constexpr Index rank_of(int gate) noexcept { return (int{Gate < gate} + ...); }

    [[gnu::always_inline]] static void visit(const Register<T>* sums, Index first,
                                             const auto& finish) noexcept {
        gemv::unrolled<vectors>([&]<Index V>(Fixed<V>) WEFT_INLINE {
            finish(
                Place<T, typename Weights::Size, Fixed<V + 1 < vectors ? lanes : last>>{first +
                                                                                        V * lanes},
                [sums](int gate) WEFT_INLINE { return sums[V * count + rank_of(gate)]; });
        });
    }

public:
    [[gnu::always_inline]] static void run(const T* row, Weights weights, Index first,
                                           const auto&... finish) noexcept {
        Register<T> sums[std::size_t{vectors * count}];
        gemv::add_terms<Weights::Size::value>(
            sums, gemv::broadcasts_of(row), [&](Index k, Index j) WEFT_INLINE {
                const T* const source = weights.at(k, gates[j % count], first + j / count * lanes);
                if (Weights::order == Order::interleaved || j / count + 1 < vectors)
                    return Register<T>::load(source, whole<T>);
                return Register<T>::load(source, Fixed<last>{});
            });
        (visit(sums, first, finish), ...);
    }
};

/// Multiplies `row` by the matrices of some gates, and calls each `finish(place, sum)` for each
/// register of units.
template <int... Gate, class Weights, class T>
[[gnu::always_inline]] inline void gate_gemv(std::integer_sequence<int, Gate...>, const T* row,
                                             Weights weights, const auto&... finish) noexcept {
    constexpr Index vectors = gemv::even_run(gemm::vectors_for<T>(Weights::Size::value),
                                             gemv::max_sums / Index{sizeof...(Gate)});
    for_each_vector<vectors * lanes_of<T>>(weights.units, [&](Index first, auto width) WEFT_INLINE {
        GateSums<Weights, decltype(width)::value, Gate...>::run(row, weights, first, finish...);
    });
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
