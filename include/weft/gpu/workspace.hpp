#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <list>
#include <span>
#include <utility>
#include <vector>

#include <weft/backend/gpu/step_writer.hpp>
#include <weft/gpu/arena_layout.hpp>
#include <weft/gpu/kernel_library.hpp>
#include <weft/gpu/open_device.hpp>
#include <weft/gpu/variables.hpp>

namespace weft::detail::gpu {

/// A plan at some sizes, in one workspace, ready to launch.
struct Executable {
    const Partition* partition;
    std::vector<Index> sizes;
    ArenaLayout layout;
    std::vector<Command> commands{};
    std::vector<std::ptrdiff_t> first_command{};    ///< Of each step, and then their end.
    std::vector<std::function<void()>> launches{};  ///< Of each segment. Empty without commands.

    [[nodiscard]] std::span<const Command> commands_of(StepRange steps) const noexcept {
        return {commands.begin() + first_command[static_cast<std::size_t>(steps.begin)],
                commands.begin() + first_command[static_cast<std::size_t>(steps.end)]};
    }
};

/// The device memory of one call at a time, and what has been prepared for it.
class Workspace {
public:
    explicit Workspace(OpenDevice& device) noexcept : device_(device) {}

    [[nodiscard]] Address arena() const noexcept { return {arena_.memory.get()}; }
    [[nodiscard]] std::byte* staging() const noexcept {
        return static_cast<std::byte*>(staging_.memory.get());
    }

    /// Null if it has not been prepared, or not lately.
    const Executable* find(const Partition& partition, std::span<const Index> sizes) {
        const auto found = std::find_if(ready_.begin(), ready_.end(), [&](const Executable& each) {
            return each.partition == &partition && std::ranges::equal(each.sizes, sizes);
        });
        if (found == ready_.end()) return nullptr;
        ready_.splice(ready_.begin(), ready_, found);
        return &*found;
    }

    /// Allocates and builds all that a call will need, so that neither can fail within its step.
    const Executable& prepare(const Partition& partition, std::span<const Index> sizes,
                              KernelLibrary& kernels, const DeviceVariables& variables) {
        Executable executable{&partition, {sizes.begin(), sizes.end()}, {partition, sizes.data()}};
        const ArenaLayout& layout = executable.layout;
        reserve(staging_, layout.copied_bytes());
        // Only the generators know their scratch, and only the arena its address.
        if (reserve(arena_, layout.bytes() + generate(executable, variables)))
            generate(executable, variables);

        Device& driver = device_.driver();
        kernels.link(driver, executable.commands);
        for (const Segment& segment : partition.segments) {
            const auto commands = executable.commands_of(segment.steps);
            executable.launches.push_back(commands.empty() ? nullptr : driver.capture(commands));
        }
        if (ready_.size() == most_executables) ready_.pop_back();
        return ready_.emplace_front(std::move(executable));
    }

    /// Stands for the last use of the staging memory, or is null.
    Handle event;

private:
    static constexpr std::size_t most_executables = 128;

    struct Block {
        bool is_pinned = false;
        Handle memory{};
        Index bytes = 0;
    };

    /// Returns whether the block has moved. The old one goes first, to make room.
    bool reserve(Block& block, Index bytes) {
        if (bytes <= block.bytes) return false;
        device_.use([&](Device& driver) { driver.finish(Queue::compute, event); });
        if (!block.is_pinned) ready_.clear();
        block = {block.is_pinned};
        block.memory = device_.allocate(
            bytes, block.is_pinned ? "a call's copies" : "a call's buffers", block.is_pinned);
        block.bytes = bytes;
        return true;
    }

    /// Writes the commands, and returns how many bytes of scratch they need.
    Index generate(Executable& executable, const DeviceVariables& variables) const {
        const Partition& partition = *executable.partition;
        const ArenaLayout& layout = executable.layout;
        std::vector<Address> addresses(static_cast<std::size_t>(partition.plan.address_count));
        partition.for_each_device_value([&](const Value& value) {
            const Index offset = layout.offset(value);
            addresses[static_cast<std::size_t>(value.address)] =
                offset == none ? variables.address(partition.variable_of(value)) : arena() + offset;
        });
        const DeviceFrame frame{device_.driver(), executable.sizes.data(), addresses,
                                arena() + layout.bytes(), arena() + layout.failure_offset()};

        executable.commands.clear();
        executable.first_command.assign(1, 0);
        Index scratch_bytes = 0;
        for (const Segment& segment : partition.segments) {
            int position = segment.steps.begin;
            bool may_have_failed = false;
            for (const StepIr& step : partition.steps(segment.steps)) {
                may_have_failed = may_have_failed || step.can_fail();
                StepWriter writer(step, position++, may_have_failed, frame, executable.commands);
                if (segment.site == Site::device)
                    scratch_bytes = std::max(scratch_bytes, writer.write());
                executable.first_command.push_back(std::ssize(executable.commands));
            }
        }
        return scratch_bytes;
    }

    OpenDevice& device_;
    Block arena_;
    Block staging_{.is_pinned = true};
    std::list<Executable> ready_;  ///< The one used last comes first.
};

}  // namespace weft::detail::gpu
