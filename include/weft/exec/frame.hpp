#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/core/view.hpp>
#include <weft/plan/sizes.hpp>
#include <weft/plan/table.hpp>

namespace weft::detail {

class Interruption;

/// Where a plan's addresses of one kind start among all of them.
template <std::size_t N>
constexpr int first_address(const Table<N>& table, Place place) noexcept {
    int first = 0;
    if (place > Place::feed) first += table.fed_count;
    if (place > Place::result) first += table.rows.size - table.first_fetch;
    if (place > Place::variable) first += table.variables.size;
    if (place > Place::stream) first += table.streams.size;
    if (place > Place::table) first += table.tables.size;
    if (place > Place::object) first += table.object_count;
    return first;
}

/// Which address holds a row's value.
template <std::size_t N>
constexpr int address_of(const Table<N>& table, int row) noexcept {
    const Row& holder = table.rows.at[table.rows.at[row].holder];
    return first_address(table, holder.place) + holder.slot;
}

/// The position of each run-time axis of a shape among a plan's sizes, and `none` for the others.
template <std::size_t N>
constexpr std::array<int, max_rank> size_positions(const Table<N>& table,
                                                   const Dims& dims) noexcept {
    std::array<int, max_rank> positions{};
    for (int axis = 0; axis < max_rank; ++axis) {
        const bool is_dynamic = axis < dims.rank && !dims[axis].is_static();
        positions[static_cast<std::size_t>(axis)] =
            is_dynamic ? find_size(table, dims[axis]) : none;
    }
    return positions;
}

template <std::size_t N>
constexpr bool runs_a_loop(const Table<N>& table) noexcept {
    for (int step = 0; step < table.steps.size; ++step) {
        if (table.rows.at[table.steps.at[step].row].node->control == Control::loop) return true;
    }
    return false;
}

struct NoLoops {};

/// All that the steps of one call know at run time. They index it with constants and only read
/// it, so any thread may run any step once its needs are met.
template <class Plan>
struct Frame {
    static constexpr int size_count = Plan::table.sizes.size;
    static constexpr int address_count =
        first_address(Plan::table, Place::buffer) + Plan::table.buffers.size;
    static constexpr bool has_loop = runs_a_loop(Plan::table);

    std::array<Index, size_count> sizes{};
    std::array<void*, address_count> addresses{};

    /// While it is null, nothing ends a loop early.
    [[no_unique_address]] std::conditional_t<has_loop, const Interruption*, NoLoops> interruption{};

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
        if constexpr (is_static_shape<S>) {
            return {};
        } else {
            return [this]<std::size_t... Axis>(std::index_sequence<Axis...>) {
                constexpr auto at = size_positions(Plan::table, S::dims);
                return Extents<S>({(at[Axis] == none ? 0 : size(at[Axis]))...});
            }(std::make_index_sequence<S::rank>{});
        }
    }

    [[nodiscard]] void* address(int position) const noexcept {
        return addresses[static_cast<std::size_t>(position)];
    }

    [[nodiscard]] constexpr Index size(int position) const noexcept {
        return sizes[static_cast<std::size_t>(position)];
    }
};

}  // namespace weft::detail
