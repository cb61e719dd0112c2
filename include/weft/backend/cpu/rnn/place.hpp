#pragma once

#include <weft/backend/cpu/rnn/walk.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// One register's worth of units, in rows that are made of blocks of `Units` elements.
template <class T, Index Units, class Count>
struct Place {
    Index unit;

    [[gnu::always_inline]] Register<T> load(const T* row, int block = 0) const noexcept {
        return Register<T>::load(row + block * Units + unit, Count{});
    }

    /// Stores to consecutive blocks.
    [[gnu::always_inline]] void store(T* row, auto... values) const noexcept {
        Index block = 0;
        (values.store(row + block++ * Units + unit, Count{}), ...);
    }
};

/// Calls `visit(step, place)` for all the units of every step.
template <class T, Index Units, class Step, int Slots>
[[gnu::always_inline]] inline void for_each_place(const Group<Step, Slots>& group,
                                                  const auto& visit) noexcept {
    for (int slot = 0; slot < group.size(); ++slot) {
        const Step step = group.steps[slot];
        for_each_vector<lanes_of<T>>(Fixed<Units>{}, [&](Index unit, auto count) WEFT_INLINE {
            visit(step, Place<T, Units, decltype(count)>{unit});
        });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
