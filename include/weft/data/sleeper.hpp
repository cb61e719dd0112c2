#pragma once

#include <mutex>
#include <stop_token>
#include <utility>

#include <weft/sync/wait.hpp>

namespace weft::detail::pipeline {

/// A condition variable for one waiting thread, whose wait a stop can cancel. One mutex guards all
/// the calls.
class Sleeper {
public:
    /// Blocks until `ready()`. Raises `CancelledError` on `stop`, or on a coordinator's.
    void wait(std::unique_lock<std::mutex>& lock, const std::stop_token& stop,
              const char* waited_for, const auto& ready) {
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
        if (Waiter* waiter = std::exchange(waiter_, nullptr)) waiter->signal([] {});
    }

private:
    Waiter* waiter_ = nullptr;
};

}  // namespace weft::detail::pipeline
