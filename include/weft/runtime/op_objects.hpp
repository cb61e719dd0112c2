#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <weft/core/errors.hpp>
#include <weft/graph/object.hpp>
#include <weft/sync/fork.hpp>
#include <weft/sync/section_lock.hpp>

// What a Session keeps for its stateful ops and its host ops. A step locks callables, then states,
// then variables, each kind in the Session's order.

namespace weft::detail {

struct StateSpec {
    std::string_view name;
    std::shared_ptr<void> (*make)() = nullptr;
};

template <class State>
std::shared_ptr<void> make_state() {
    return std::make_shared<State>();
}

struct OpState {
    explicit OpState(const StateSpec& spec)
        : lock(std::string(spec.name), "the state of op"), value(spec.make()) {}

    SectionLock lock;
    std::shared_ptr<void> value;
    ObjectAddress address = address_of_object(value.get());  ///< The value of the op's leaf.
};

/// The base of a bound callable of any signature.
struct HostCallable {
    bool is_exclusive = true;
};

/// Where a host op's callable is bound. Thread-safe.
class HostSlot {
public:
    explicit HostSlot(std::string_view name) : lock(std::string(name), "host op") {}

    /// Held while an exclusive callable runs.
    SectionLock lock;

    /// Calls that have the old callable keep it.
    void bind(std::shared_ptr<HostCallable> callable) noexcept {
        const std::lock_guard guard(mutex_);
        callable_.swap(callable);
    }

    [[nodiscard]] std::shared_ptr<HostCallable> bound() const {
        const std::lock_guard guard(mutex_);
        if (callable_) return callable_;
        throw FailedPreconditionError("weft: host op '" + lock.name() +
                                      "' has no callable; call session[op].bind(callable)");
    }

    void after_fork() noexcept {
        abandon(mutex_);
        lock.after_fork();
    }

private:
    mutable std::mutex mutex_;
    std::shared_ptr<HostCallable> callable_;
};

}  // namespace weft::detail
