#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <weft/core/memory.hpp>
#include <weft/exec/frame.hpp>
#include <weft/graph/definition.hpp>

namespace weft::detail {

/// Lays a plan's buffers end to end, once a call's sizes are known.
template <class Plan>
class BufferLayout {
public:
    /// Throws if no memory could hold the buffers.
    explicit BufferLayout(const Frame<Plan>& frame) {
        for (std::size_t i = 0; i < count; ++i) {
            Index bytes = shapes[i].static_bytes;
            for (const int* size = shapes[i].sizes.data(); *size != none; ++size)
                bytes = checked_product(bytes, frame.size(*size));
            offsets_[i] = bytes_;
            bytes_ = checked_product(bytes_ + ((bytes + step - 1) & -step), 1);
        }
    }

    [[nodiscard]] Index bytes() const noexcept { return bytes_; }

    void bind(Frame<Plan>& frame, std::byte* memory) const noexcept {
        for (std::size_t i = 0; i < count; ++i) {
            frame.template bind<Place::buffer>(static_cast<int>(i), memory + offsets_[i]);
        }
    }

private:
    struct BufferShape {
        Index static_bytes = 0;
        std::array<int, max_rank + 1> sizes{};  ///< The run-time ones, and then `none`.
    };

    static constexpr Index step = alignment;

    static constexpr std::size_t count = Plan::table.buffers.size;
    static constexpr auto shapes = [] {
        std::array<BufferShape, count> all;
        for (std::size_t i = 0; i < count; ++i) {
            const ValueInfo& value = *Plan::table.buffers.at[i].value;
            all[i].static_bytes = value.static_bytes;
            std::size_t next = 0;
            for (const int size : size_positions(Plan::table, *value.dims)) {
                if (size != none) all[i].sizes[next++] = size;
            }
            all[i].sizes[next] = none;
        }
        return all;
    }();

    std::array<Index, count> offsets_;
    Index bytes_ = 0;
};

template <class Plan>
void bind_tables(Frame<Plan>& frame) noexcept {
    [&]<int... I>(std::integer_sequence<int, I...>) {
        const std::array<const void*, sizeof...(I)> tables{
            OpOf<Plan::table.instructions.at[Plan::table.tables.at[I]].node->id>::data()...};
        int slot = 0;
        for (const void* elements : tables) frame.template bind<Place::table>(slot++, elements);
    }(std::make_integer_sequence<int, Plan::table.tables.size>{});
}

}  // namespace weft::detail
