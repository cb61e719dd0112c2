#pragma once

#include <atomic>
#include <functional>
#include <stop_token>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <weft/core/errors.hpp>
#include <weft/core/on_demand.hpp>
#include <weft/data/linked_stop.hpp>
#include <weft/sync/supervision.hpp>
#include <weft/sync/thread_key.hpp>

namespace weft::detail::pipeline {

/// The threads of one cursor. To them, its stop is like a coordinator's: it cancels any weft wait,
/// also one in the user's code. The destructor stops and joins them, so make this the last member.
template <class = OnDemand>
class PassThreads {
public:
    explicit PassThreads(LinkedStop& stop) noexcept : stop_(stop) {}

    PassThreads(const PassThreads&) = delete;
    PassThreads& operator=(const PassThreads&) = delete;

    [[gnu::cold, gnu::noinline]] ~PassThreads() {
        stop_.request();
        for (std::thread& thread : threads_) thread.join();
    }

    [[nodiscard]] bool empty() const noexcept { return threads_.empty(); }

    /// `work` must not throw.
    [[gnu::cold, gnu::noinline]] void start(std::function<void()> work) {
        try {
            threads_.emplace_back(&PassThreads::supervised, this, std::move(work));
        } catch (const std::system_error& error) {
            throw ResourceExhaustedError(std::string("weft: a dataset cannot start a thread: ") +
                                         error.what());
        }
    }

private:
    [[gnu::noinline]] void supervised(const std::function<void()>& work) const noexcept {
        std::atomic<bool> stopped = false;
        const Supervision supervision(ThreadKey::current(), stopped);
        const std::stop_callback on_stop(stop_.token(), [&] {
            stopped = true;
            supervision.enforce();
        });
        work();
    }

    LinkedStop& stop_;
    std::vector<std::thread> threads_;
};

}  // namespace weft::detail::pipeline
