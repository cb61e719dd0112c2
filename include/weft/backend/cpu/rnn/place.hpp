#pragma once

#include <weft/backend/cpu/rnn/walk.hpp>
#include <weft/backend/cpu/simd.hpp>
#include <weft/core/compiler.hpp>
#include <weft/core/index.hpp>

namespace weft::detail::inline WEFT_TARGET::kernels::rnn {

/// One register's worth of units, in rows that are made of blocks of `units` elements.
template <class T, AnySize Units, AnySize Count>
struct Place {
    Index unit;
    WEFT_NO_UNIQUE_ADDRESS Units units{};
    WEFT_NO_UNIQUE_ADDRESS Count count{};

    [[gnu::always_inline]] Register<T> load(const T* row, int block = 0) const noexcept {
        return Register<T>::load(row + block * units + unit, count);
    }

    /// Stores to consecutive blocks.
    [[gnu::always_inline]] void store(T* row, auto... values) const noexcept {
        Index block = 0;
        (values.store(row + block++ * units + unit, count), ...);
    }
};

/// Calls `visit(step, place)` for all the units of every step.
template <class T, AnySize Units, class Step, int Slots>
[[gnu::always_inline]] inline void for_each_place(const Group<Step, Slots>& group, Units units,
                                                  const auto& visit) noexcept {
    for (int slot = 0; slot < group.size(); ++slot) {
        const Step step = group.steps[slot];
        for_each_vector<lanes_of<T>>(units, [&](Index unit, auto count) WEFT_INLINE {
            visit(step, Place<T, Units, decltype(count)>{unit, units, count});
        });
    }
}

}  // namespace weft::detail::inline WEFT_TARGET::kernels::rnn
