#pragma once

#include <stop_token>
#include <utility>

#include <weft/sync/wait.hpp>

namespace weft::detail::pipeline {

/// A condition variable for one waiting thread, whose wait a stop can cancel. One lock guards all
/// the calls.
class Sleeper {
public:
    /// Blocks until `ready()`. Raises `CancelledError` on `stop`, or on a coordinator's.
    void wait(auto& lock, const std::stop_token& stop, const char* waited_for, const auto& ready) {
        while (!ready()) {
            Waiter waiter(limits_of(stop));
            waiter_ = &waiter;
            lock.unlock();
            const Wake cause = waiter.sleep();
            lock.lock();
            waiter_ = nullptr;
            if (cause != Wake::signalled) throw_interrupted(cause, waited_for);
        }
    }

    void wake() noexcept {
        Wakeups at_once;
        wake(at_once);
    }

    void wake(Wakeups& wakeups) noexcept {
        if (Waiter* waiter = std::exchange(waiter_, nullptr)) waiter->signal([] {}, wakeups);
    }

private:
    Waiter* waiter_ = nullptr;
};

}  // namespace weft::detail::pipeline
