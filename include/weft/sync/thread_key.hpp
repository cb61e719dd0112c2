#pragma once

#include <cstdint>
#include <thread>

#if defined(__linux__)
#include <pthread.h>
#endif

namespace weft::detail {

/// Tells one thread from all others. A `std::thread::id` alone passes to a new thread the moment
/// its owner is joined, which is before the joiner can strike it from any table.
class ThreadKey {
public:
    /// The key of no thread.
    ThreadKey() = default;

    static ThreadKey current() noexcept {
#if defined(__linux__)
        return {std::this_thread::get_id(), serial_of(pthread_self())};
#else
        return {std::this_thread::get_id(), 0};
#endif
    }

    /// `thread` is a joinable `std::thread` or `std::jthread`.
    template <class Thread>
    static ThreadKey of(Thread& thread) noexcept {
#if defined(__linux__)
        return {thread.get_id(), serial_of(thread.native_handle())};
#else
        return {thread.get_id(), 0};
#endif
    }

    std::thread::id id() const noexcept { return id_; }

    friend bool operator==(const ThreadKey&, const ThreadKey&) = default;

private:
    ThreadKey(std::thread::id id, std::int64_t serial) noexcept : id_(id), serial_(serial) {}

#if defined(__linux__)
    /// A thread's clock is named after its number in the kernel, which hands those out in turn.
    /// Zero for a thread that has ended. Makes no system call.
    static std::int64_t serial_of(pthread_t thread) noexcept {
        clockid_t clock{};
        return pthread_getcpuclockid(thread, &clock) == 0 ? clock : 0;
    }
#endif

    std::thread::id id_;
    std::int64_t serial_ = 0;
};

}  // namespace weft::detail
