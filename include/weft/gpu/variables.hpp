#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <weft/gpu/open_device.hpp>
#include <weft/gpu/partition.hpp>

namespace weft::detail::gpu {

struct HostVariable {
    std::string_view name;
    std::span<std::byte> bytes;
};

/// The variables' places on the device. A variable is copied only when a site needs it and the
/// other has written it. Thread-safe, if the caller holds the locks of the variables that it names.
class DeviceVariables {
public:
    DeviceVariables(OpenDevice& device, std::span<const HostVariable> variables) : device_(device) {
        for (const auto& [name, bytes] : variables) {
            states_.push_back(
                {bytes, device.allocate(std::ssize(bytes), str_cat({"variable '", name, "'"}))});
        }
    }

    [[nodiscard]] Address address(std::size_t variable) const noexcept {
        return {states_[variable].memory.get()};
    }

    /// Comes before some steps run at `site`. One that is to write a variable may yet be skipped,
    /// so it too needs the old value.
    void prepare(const Partition& partition, StepRange steps, Site site) {
        const auto state_of = [&](const Value& value) -> State& {
            return states_[partition.variable_of(value)];
        };
        device_.use([&](Device& driver) {
            const std::lock_guard guard(mutex_);
            for (const StepIr& step : partition.steps(steps)) {
                for (const Value& value : step.reads) {
                    if (value.place == Place::variable) update(driver, state_of(value), site);
                }
                for (const Value& value : step.writes) {
                    if (value.place != Place::variable) continue;
                    update(driver, state_of(value), site);
                    state_of(value).only_at = site;
                }
            }
        });
    }

    void copy_to_host(std::size_t variable) {
        device_.use([&](Device& driver) {
            const std::lock_guard guard(mutex_);
            update(driver, states_[variable], Site::host);
        });
    }

    /// The caller's exclusive lock is enough.
    void discard(std::size_t variable) noexcept { states_[variable].only_at = Site::host; }

private:
    struct State {
        std::span<std::byte> host;
        Handle memory;
        std::optional<Site> only_at = Site::host;  ///< Nothing while the two are equal.
    };

    void update(Device& driver, State& state, Site site) {
        if (state.only_at.value_or(site) == site || state.host.empty()) return;
        if (site == Site::host) {
            driver.download(state.host, {state.memory.get()});
        } else {
            driver.upload(Queue::compute, {state.memory.get()}, state.host);
        }
        driver.finish(Queue::compute, event_);
        state.only_at.reset();
    }

    OpenDevice& device_;
    std::vector<State> states_;
    std::mutex mutex_;
    Handle event_;
};

}  // namespace weft::detail::gpu
