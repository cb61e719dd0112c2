#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/core/view.hpp>
#include <weft/plan/addresses.hpp>

namespace weft::detail {

class Interruption;

/// All that the steps of one call know at run time. Any thread may run any step once its needs
/// are met.
struct FrameView {
    const Index* sizes = nullptr;
    void* const* addresses = nullptr;
    const Interruption* interruption = nullptr;  ///< If it is null, nothing ends a loop early.
};

/// `positions` has the position among `sizes` of each of the shape's axes.
template <class S>
constexpr Extents<S> extents_at([[maybe_unused]] const Index* sizes,
                                [[maybe_unused]] const int* positions) noexcept {
    if constexpr (is_static_shape<S>) {
        return {};
    } else {
        return [=]<int... Axis>(std::integer_sequence<int, Axis...>) {
            return Extents<S>({(is_static_axis<S, Axis> ? 0 : sizes[positions[Axis]])...});
        }(std::make_integer_sequence<int, S::rank>{});
    }
}

template <std::size_t N>
constexpr bool runs_a_loop(const Table<N>& table) noexcept {
    for (int step = 0; step < table.steps.size; ++step) {
        if (table.instructions.at[table.steps.at[step].instr].node->control == Control::loop)
            return true;
    }
    return false;
}

/// The run-time sizes and the addresses of one call of a plan.
template <class Plan>
struct Frame {
    static constexpr int size_count = Plan::table.sizes.size;
    static constexpr int address_count =
        first_address(Plan::table, Place::buffer) + Plan::table.buffers.size;
    static constexpr bool has_loop = runs_a_loop(Plan::table);

    std::array<Index, size_count> sizes{};
    mutable std::array<void*, address_count> addresses{};  ///< A `ViewStep` sets its own.
    const Interruption* interruption = nullptr;

    [[nodiscard]] FrameView view() const noexcept {
        return {sizes.data(), addresses.data(), interruption};
    }

    template <Place Kind>
    [[nodiscard]] void** addresses_of() noexcept {
        constexpr int first = first_address(Plan::table, Kind);
        return addresses.data() + first;
    }

    /// Steps never write through the address of a feed or a table.
    template <Place Kind>
    void bind(int slot, const void* address) noexcept {
        addresses_of<Kind>()[slot] = const_cast<void*>(address);
    }

    template <class S>
    [[nodiscard]] constexpr Extents<S> extents() const noexcept {
        constexpr auto positions = size_positions(Plan::table, S::dims);
        return extents_at<S>(sizes.data(), positions.data());
    }

    [[nodiscard]] constexpr Index size(int position) const noexcept {
        return sizes[static_cast<std::size_t>(position)];
    }
};

}  // namespace weft::detail
