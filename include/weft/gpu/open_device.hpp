#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <weft/backend/gpu/device.hpp>
#include <weft/backend/gpu/shared_library.hpp>

namespace weft::detail::gpu {

/// A Session's device, and whether it still works. Thread-safe.
class OpenDevice {
public:
    OpenDevice(std::string name, std::shared_ptr<Device> driver)
        : name_(std::move(name)), driver_(std::move(driver)) {}

    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] Device& driver() const noexcept { return *driver_; }

    /// Comes before any lock, which a fork may have left held.
    void require_usable() const {
        refuse_if_forked();
        if (is_lost_) raise<DeviceError>(loss_);
    }

    /// Runs `work(driver)`, which enqueues or waits. If that fails, nobody knows how much of a step
    /// was done. So the device is lost, and no value that it held is ever shown.
    void use(const auto& work) {
        require_usable();
        try {
            work(*driver_);
        } catch (const std::exception& error) {
            std::call_once(losing_, [&] {
                loss_ = str_cat({"weft: the device ", name_, " is lost: ", cause_of(error),
                                 "; open a new Session, and restore a checkpoint"});
                is_lost_ = true;
            });
            raise<DeviceError>(loss_);
        }
    }

    /// A failure changes nothing. `purpose` is for its message.
    [[nodiscard]] Handle allocate(Index bytes, std::string_view purpose,
                                  bool is_pinned = false) const {
        try {
            // No driver gives an empty buffer.
            const Index some = std::max(bytes, Index{1});
            return is_pinned ? driver_->allocate_pinned(some) : driver_->allocate(some);
        } catch (const ResourceExhaustedError& error) {
            raise<ResourceExhaustedError>({"weft: the device ", name_, " has no room for ", bytes,
                                           " bytes for ", purpose, ": ", cause_of(error)});
        }
    }

    /// Waits for `event`, or else for the compute queue. It does so even if the device is lost,
    /// since the memory in use is about to go.
    void drain(Handle event = nullptr) const noexcept {
        if (is_forked()) return;
        try {
            if (!event) driver_->record(Queue::compute, event);
            driver_->wait(event);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing runs any more.
        }
    }

    /// An error's message without its "weft: ".
    static std::string_view cause_of(const std::exception& error) noexcept {
        constexpr std::string_view prefix = "weft: ";
        const std::string_view message = error.what();
        return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
    }

private:
    std::string name_;
    std::shared_ptr<Device> driver_;
    std::once_flag losing_;
    std::string loss_;
    std::atomic<bool> is_lost_{false};
};

}  // namespace weft::detail::gpu
