#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include <weft/gpu/open_device.hpp>

namespace weft::detail::gpu {

/// Prefetched batches: arrays of the host that cannot change, and have a copy on the device. A call
/// knows its feeds by their addresses, and so finds them. Thread-safe.
class PrefetchedBatches : public std::enable_shared_from_this<PrefetchedBatches> {
public:
    explicit PrefetchedBatches(std::shared_ptr<OpenDevice> device) : device_(std::move(device)) {}

    /// Blocks for the copy, but not for the steps that are running. The copy is known, and the
    /// array must stay as it is, while the result lives.
    [[nodiscard]] Handle add(std::span<const std::byte> array) {
        device_->require_usable();
        Entries taken = take_spare(array.size());
        if (taken.empty())
            taken.push_back(
                {device_->allocate(std::ssize(array), "a prefetched batch"), array.size()});
        const auto entry = taken.begin();
        device_->use([&](Device& driver) {
            if (!array.empty()) driver.upload(Queue::transfer, {entry->memory.get()}, array);
            driver.finish(Queue::transfer, entry->event);
        });
        entry->array = array;
        {
            const std::lock_guard guard(mutex_);
            used_.splice(used_.end(), taken);
        }
        return own(entry->memory.get(), [self = shared_from_this(), entry](void*) {
            const std::lock_guard guard(self->mutex_);
            self->spare_.splice(self->spare_.end(), self->used_, entry);
        });
    }

    [[nodiscard]] std::optional<Address> find(std::span<const std::byte> array) const {
        const std::lock_guard guard(mutex_);
        for (const Entry& entry : used_) {
            if (entry.array.data() == array.data() && entry.array.size() == array.size())
                return Address{entry.memory.get()};
        }
        return std::nullopt;
    }

private:
    struct Entry {
        Handle memory;
        std::size_t capacity = 0;
        std::span<const std::byte> array{};
        Handle event{};
    };

    using Entries = std::list<Entry>;

    /// Memory is reused, since freeing it stalls a device. One that is too small makes way for the
    /// next, so there are never more than have been in use at once.
    Entries take_spare(std::size_t bytes) {
        Entries taken;
        const std::lock_guard guard(mutex_);
        auto best = spare_.end();
        for (auto at = spare_.begin(); at != spare_.end(); ++at) {
            if (at->capacity >= bytes && (best == spare_.end() || at->capacity < best->capacity))
                best = at;
        }
        if (best != spare_.end()) {
            taken.splice(taken.end(), spare_, best);
        } else if (!spare_.empty()) {
            spare_.pop_front();
        }
        return taken;
    }

    std::shared_ptr<OpenDevice> device_;
    mutable std::mutex mutex_;
    Entries used_;
    Entries spare_;
};

}  // namespace weft::detail::gpu
