#pragma once

// The product within one step of a single sequence. Each step waits for the last one, so the work
// is ordered for the processor to have products at hand while it waits for activations.

#include <cstddef>

#include <weft/backend/cpu/gemm/gemv.hpp>
#include <weft/backend/cpu/rnn/place.hpp>
#include <weft/backend/cpu/rnn/weights.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// Multiplies `row` by `Gates` matrices. For each register of units it calls `finish(place, sum)`,
/// and `complete(place)` once the next register's product is under way.
template <int Gates, class Weights, class T>
[[gnu::always_inline]] inline void gate_gemv(const T* row, Weights weights, const auto& finish,
                                             const auto& complete) noexcept {
    using gemv::add_terms;
    using gemv::Start;
    constexpr Index units = Weights::units;
    constexpr Index lanes = lanes_of<T>;
    constexpr Index block =
        lanes * gemv::even_run(gemm::vectors_for<T>(units), gemv::max_sums / Gates);
    // The step before gives its last register of units late, so those terms are added last.
    constexpr Index early = (units - 1) / lanes * lanes;

    const auto take_block = [&]<Index Width>(Index first,
                                             Fixed<Width>) __attribute__((always_inline)) {
        constexpr Index vectors = gemm::vectors_for<T>(Width);
        constexpr Index last = gemm::last_lanes<T, Width>.value;
        const auto weight = [&](Index k, Index vector, Index gate) __attribute__((always_inline)) {
            const T* const source = weights.at(k, gate, first + vector * lanes);
            if (Weights::order == Order::interleaved || vector + 1 < vectors)
                return Register<T>::load(source, whole<T>);
            return Register<T>::load(source, Fixed<last>{});
        };

        Register<T> sums[std::size_t{vectors * Gates}];
        add_terms<early, Start::afresh>(sums, gemv::broadcasts_of(row),
                                        [&](Index k, Index j) __attribute__((always_inline)) {
                                            return weight(k, j / Gates, j % Gates);
                                        });
        gemv::unrolled<vectors>([&]<Index V>(Fixed<V>) __attribute__((always_inline)) {
            Register<T> own[std::size_t{Gates}];
#pragma GCC unroll 4
            for (Index gate = 0; gate < Gates; ++gate) own[gate] = sums[V * Gates + gate];
            add_terms<units - early, (early > 0 ? Start::resumed : Start::afresh)>(
                own, gemv::broadcasts_of(row + early),
                [&](Index k, Index gate)
                    __attribute__((always_inline)) { return weight(early + k, V, gate); });
            const Index unit = first + V * lanes;
            if (unit > 0) complete(Place<T, units, Fixed<lanes>>{unit - lanes});
            finish(Place<T, units, Fixed<V + 1 < vectors ? lanes : last>>{unit},
                   [&own](int gate) __attribute__((always_inline)) { return own[gate]; });
        });
    };
    for_each_vector<block>(Fixed<units>{}, take_block);
    complete(Place<T, units, Fixed<units - early>>{early});
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
