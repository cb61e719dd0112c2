#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/runtime/layout.hpp>
#include <weft/runtime/lock_holders.hpp>
#include <weft/runtime/op_objects.hpp>
#include <weft/runtime/options.hpp>
#include <weft/runtime/owned_array.hpp>
#include <weft/runtime/queues/session_queue.hpp>
#include <weft/runtime/random_streams.hpp>
#include <weft/runtime/settle.hpp>
#include <weft/runtime/variable_store.hpp>
#include <weft/runtime/workers.hpp>
#include <weft/runtime/workspace_pool.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/section_lock.hpp>

namespace weft::detail {

struct RunnerState {
    std::size_t queue = 0;
    std::atomic<int> threads{0};
};

/// The device of a `gpu::Session`. A variable has a place there and one on the host, and either
/// may be out of date. The caller holds the variable's lock.
class AttachedDevice {
public:
    AttachedDevice() = default;
    AttachedDevice(const AttachedDevice&) = delete;
    AttachedDevice& operator=(const AttachedDevice&) = delete;
    virtual ~AttachedDevice() = default;

    virtual void copy_to_host(std::size_t variable) = 0;
    virtual void discard(std::size_t variable) noexcept = 0;
};

/// Everything that a Session owns. Thread-safe.
class Resources {
public:
    /// `equip` adds the rest.
    [[gnu::cold]] Resources(std::span<const VariableSlot> variables, SettledVariables settled,
                            const SessionOptions& options)
        : settled_(std::move(settled)),
          variables_(settled_.slots.empty() ? variables : settled_.slots),
          streams_(options.seed),
          workers_(options),
          checks_numerics_(detail::checks_numerics(options)) {}

    Resources(const Resources&) = delete;
    Resources& operator=(const Resources&) = delete;
    [[gnu::cold]] ~Resources() = default;

    /// Makes the resources that not every Session has, and compiles only the kinds that it needs.
    template <class TheLayout>
    void equip([[maybe_unused]] std::uint64_t seed) {
        if constexpr (!TheLayout::queues.empty())
            queues_.fill(TheLayout::queues, [=](auto* spec) { return SessionQueue(*spec, seed); });
        if constexpr (!TheLayout::sections.empty())
            sections_.fill(TheLayout::sections,
                           [](auto name) { return SectionLock(std::string(name)); });
        if constexpr (!TheLayout::states.empty())
            states_.fill(TheLayout::states, [](auto& spec) { return OpState(spec); });
        if constexpr (!TheLayout::callables.empty())
            callables_.fill(TheLayout::callables, [](auto name) { return HostSlot(name); });
        if constexpr (!TheLayout::runners.empty()) {
            runners_.fill(TheLayout::runners,
                          [](auto& spec) { return RunnerState{spec.queue, spec.threads}; });
            for (const RunnerSpec& spec : TheLayout::runners)
                queue(spec.queue).awaits_runner = true;
        }
        repair_after_fork(
            [](void* self) noexcept { static_cast<Resources*>(self)->after_fork<TheLayout>(); });
    }

    /// Comes before any other use.
    void attach(std::unique_ptr<AttachedDevice> device) noexcept { device_ = std::move(device); }
    AttachedDevice* device() const noexcept { return device_.get(); }

    /// A locked variable's value. It may wait for a device.
    std::byte* variable_on_host(std::size_t variable) const {
        if (device_) device_->copy_to_host(variable);
        return variables_.address(variable);
    }

    /// The place for a locked variable's whole new value.
    std::byte* variable_to_overwrite(std::size_t variable) const noexcept {
        if (device_) device_->discard(variable);
        return variables_.address(variable);
    }

    template <class TheLayout>
    SettledSizes<typename TheLayout::SizeNames> sizes() const noexcept {
        return {settled_.sizes.data()};
    }

    bool checks_numerics() const noexcept { return checks_numerics_; }
    VariableStore& variables() noexcept { return variables_; }
    RandomStreams& streams() noexcept { return streams_; }
    WorkspacePool& workspaces() noexcept { return workspaces_; }
    SessionQueue& queue(std::size_t position) const noexcept { return queues_[position]; }
    std::size_t queue_count() const noexcept { return queues_.size(); }
    SectionLock& section(std::size_t position) const noexcept { return sections_[position]; }
    OpState& state(std::size_t position) const noexcept { return states_[position]; }
    HostSlot& callable(std::size_t position) const noexcept { return callables_[position]; }
    LockHolders& lock_holders() noexcept { return lock_holders_; }
    Workers& workers() noexcept { return workers_; }
    const OwnedArray<RunnerState>& runners() const noexcept { return runners_; }

    /// Held while a call posts requests to several queues.
    std::mutex& posting() noexcept { return posting_; }

    std::atomic<bool> runners_started{false};

    template <class = OnDemand>
    [[gnu::cold, gnu::noinline]] void close() noexcept {
        closing_.request_stop();
    }
    [[nodiscard]] bool is_closed() const noexcept { return closed_.stop_requested(); }

    void require_open() const {
        if (is_closed()) [[unlikely]] {
            refuse("weft: the Session is closed");
        }
    }

    /// Starts a call: throws if it is cancelled already, and lets `close` end its waits and loops.
    void admit(WaitLimits& limits) const {
        require_open();
        lock_holders_.refuse_own();
        if (limits.token != nullptr && limits.token->stop_requested()) [[unlikely]] {
            refuse("weft: the call's stop token is already stopped");
        }
        limits.session_closed = &closed_;
    }

private:
    template <class = OnDemand>
    [[gnu::cold, gnu::noinline]] void repair_after_fork(void (*repair)(void*) noexcept) {
        at_fork_.emplace(this, repair);
    }

    template <class TheLayout>
    [[gnu::cold]] void after_fork() {
        free_common_locks();
        for (std::size_t i = 0; i != TheLayout::sections.size(); ++i) section(i).after_fork();
        for (std::size_t i = 0; i != TheLayout::states.size(); ++i) state(i).lock.after_fork();
        for (std::size_t i = 0; i != TheLayout::callables.size(); ++i) callable(i).after_fork();
        if constexpr (!TheLayout::queues.empty()) {
            for (std::size_t i = 0; i != queue_count(); ++i) queue(i).after_fork();
        }
    }

    template <class = OnDemand>
    [[gnu::cold, gnu::noinline]] void free_common_locks() {
        // A host op that forks within a step still holds that step's variables in the child.
        if (!lock_holders_.after_fork()) variables_.after_fork();
        streams_.after_fork();
        workers_.after_fork();
        abandon(posting_);
        if (is_closed()) return;
        // Calls that were asleep have callbacks on the old source.
        closing_ = new_stop_source();
        closed_ = closing_.get_token();
    }

    [[noreturn, gnu::cold]] static void refuse(const char* why) { throw CancelledError(why); }

    SettledVariables settled_;
    VariableStore variables_;
    std::unique_ptr<AttachedDevice> device_;
    RandomStreams streams_;
    WorkspacePool workspaces_;
    Workers workers_;
    bool checks_numerics_;
    OwnedArray<SessionQueue> queues_;
    OwnedArray<SectionLock> sections_;
    OwnedArray<OpState> states_;
    OwnedArray<HostSlot> callables_;
    LockHolders lock_holders_;
    OwnedArray<RunnerState> runners_;
    std::mutex posting_;
    std::stop_source closing_;
    std::stop_token closed_ = closing_.get_token();
    std::optional<AtFork> at_fork_;
};

template <class Later = OnDemand>
[[gnu::cold]] std::shared_ptr<Resources> open_resources(std::span<const VariableSlot> variables,
                                                        SettledVariables&& settled,
                                                        const SessionOptions& options) {
    return std::make_shared<Deferred<Resources, Later>>(variables, std::move(settled), options);
}

}  // namespace weft::detail
