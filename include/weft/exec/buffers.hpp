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
            const Index bytes = shapes[i].at(
                frame.sizes.data(), [](Index a, Index b) { return checked_product(a, b); });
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
    static constexpr Index step = alignment;

    static constexpr std::size_t count = Plan::table.buffers.size;
    static constexpr auto shapes = [] {
        std::array<ByteCount, count> all;
        for (std::size_t i = 0; i < count; ++i)
            all[i] = {Plan::table, *Plan::table.buffers.at[i].value};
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
