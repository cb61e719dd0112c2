#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <weft/backend/gpu/step_writer.hpp>
#include <weft/gpu/partition.hpp>

namespace weft::detail::gpu {

/// Where a call's feeds, results and buffers lie in one block of device memory. Those that are
/// copied come first, and have the same offsets in a block of pinned host memory. They are in the
/// order of their copies, so that a step's feeds take one copy, and its results another.
class ArenaLayout {
public:
    ArenaLayout(const Partition& partition, const Index* sizes)
        : offsets_(static_cast<std::size_t>(partition.plan.address_count), none) {
        const std::vector<Index> room = measure(partition, sizes);
        const auto place = [&](std::size_t address) {
            if (offsets_[address] != none || room[address] == none) return;
            offsets_[address] = bytes_;
            bytes_ += round_up(room[address], device_alignment);
        };
        for (const Segment& segment : partition.segments) {
            for (const Value& value : segment.uploads) place(position_of(value));
            if (segment.site == Site::device && failure_ == none) {
                failure_ = bytes_;
                bytes_ += device_alignment;
            }
            for (const Value& value : segment.downloads) place(position_of(value));
        }
        copied_bytes_ = bytes_;
        for (std::size_t address = 0; address < offsets_.size(); ++address) place(address);
    }

    [[nodiscard]] Index offset(const Value& value) const noexcept {
        return offsets_[position_of(value)];
    }
    [[nodiscard]] Index failure_offset() const noexcept { return failure_; }
    [[nodiscard]] Index copied_bytes() const noexcept { return copied_bytes_; }
    [[nodiscard]] Index bytes() const noexcept { return bytes_; }

private:
    static std::size_t position_of(const Value& value) noexcept {
        return static_cast<std::size_t>(value.address);
    }

    /// For each address, its largest occupant on the device, or `none`.
    static std::vector<Index> measure(const Partition& partition, const Index* sizes) {
        std::vector<Index> room(static_cast<std::size_t>(partition.plan.address_count), none);
        partition.for_each_device_value([&](const Value& value) {
            Index& largest = room[position_of(value)];
            if (value.place != Place::variable) largest = std::max(largest, value.bytes(sizes));
        });
        return room;
    }

    std::vector<Index> offsets_;
    Index failure_ = none;
    Index copied_bytes_ = 0;
    Index bytes_ = 0;
};

}  // namespace weft::detail::gpu
