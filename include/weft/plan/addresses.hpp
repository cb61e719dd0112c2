#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>

#include <weft/plan/sizes.hpp>
#include <weft/plan/table.hpp>

// A call keeps one array of addresses and one of run-time sizes. These give positions in them.

namespace weft::detail {

/// Where a plan's addresses of one kind start among all of them.
template <std::size_t N>
constexpr int first_address(const Table<N>& table, Place place) noexcept {
    int first = 0;
    if (place > Place::feed) first += table.fed_count;
    if (place > Place::result) first += table.instructions.size - table.first_fetch;
    if (place > Place::variable) first += table.variables.size;
    if (place > Place::stream) first += table.streams.size;
    if (place > Place::table) first += table.tables.size;
    if (place > Place::object) first += table.object_count;
    return first;
}

/// Which address holds an instruction's value.
template <std::size_t N>
constexpr int address_of(const Table<N>& table, int instr) noexcept {
    const Instruction& holder = table.instructions.at[table.instructions.at[instr].holder];
    return first_address(table, holder.place) + holder.slot;
}

/// The position of a run-time size among a plan's, and `none` for a static one.
template <std::size_t N>
constexpr int size_position(const Table<N>& table, const Dim& size) noexcept {
    return size.is_static() ? none : find_size(table, size);
}

/// The same for each axis of a shape.
template <std::size_t N>
constexpr std::array<int, max_rank> size_positions(const Table<N>& table,
                                                   const Dims& dims) noexcept {
    std::array<int, max_rank> positions{};
    int axis = 0;
    for (int& position : positions)
        position = axis < dims.rank ? size_position(table, dims[axis++]) : none;
    return positions;
}

/// The size of a value, in terms of a plan's run-time sizes.
class ByteCount {
public:
    constexpr ByteCount() = default;

    template <std::size_t N>
    constexpr ByteCount(const Table<N>& table, const ValueInfo& value) noexcept
        : static_bytes_(value.static_bytes) {
        if (value.scale == 0) return;
        for (const int size : size_positions(table, *value.dims)) {
            if (size != none) sizes_[count_++] = static_cast<std::uint8_t>(size);
        }
    }

    /// `multiply` may check for an overflow.
    template <class Multiply = std::multiplies<>>
    [[nodiscard]] constexpr Index at(const Index* sizes, Multiply multiply = {}) const {
        Index bytes = static_bytes_;
        for (int i = 0; i < count_; ++i) bytes = multiply(bytes, sizes[sizes_[i]]);
        return bytes;
    }

private:
    Index static_bytes_ = 0;
    std::uint8_t sizes_[max_rank]{};
    std::uint8_t count_ = 0;
};

}  // namespace weft::detail
