#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace weft::detail {

/// A readers-writer lock that starves nobody: once a caller sleeps, later ones queue behind it.
/// `std::shared_mutex` promises no such thing, and on glibc a stream of readers shuts a writer
/// out. Without contention, locking and unlocking are one atomic operation each.
class FairLock {
public:
    void lock() { acquire(writer); }
    void unlock() { release(writer); }
    void lock_shared() { acquire(reader); }
    void unlock_shared() { release(reader); }

private:
    using State = std::uint32_t;

    static constexpr State queued = 1;
    static constexpr State writer = 2;
    static constexpr State reader = 4;  ///< The remaining bits count readers.

    /// Most steps end sooner than a sleeping thread could be woken.
    static constexpr int spins = 200;

    /// Lives on the stack of the thread that waits.
    struct Waiter {
        State wants = 0;
        bool granted = false;
        Waiter* next = nullptr;
        std::condition_variable wake;
    };

    static bool admits(State state, State wants) noexcept {
        return wants == writer ? (state & ~queued) == 0 : (state & writer) == 0;
    }

    bool try_acquire(State wants, State barred_by) noexcept {
        State state = state_.load(std::memory_order_relaxed);
        while ((state & barred_by) == 0 && admits(state, wants)) {
            if (state_.compare_exchange_weak(state, state + wants, std::memory_order_acquire,
                                             std::memory_order_relaxed)) {
                return true;
            }
        }
        return false;
    }

    void acquire(State wants) {
        if (!try_acquire(wants, queued)) [[unlikely]] {
            wait_for(wants);
        }
    }

    void release(State held) {
        if (state_.fetch_sub(held, std::memory_order_release) - held == queued) [[unlikely]] {
            const std::lock_guard guard(mutex_);
            admit_waiters();
        }
    }

    [[gnu::noinline]] void wait_for(State wants) {
        for (int spin = 0; spin < spins; ++spin) {
            relax();
            if (try_acquire(wants, queued)) return;
        }
        Waiter self;
        self.wants = wants;
        std::unique_lock guard(mutex_);
        (last_ == nullptr ? first_ : last_->next) = &self;
        last_ = &self;
        state_.fetch_or(queued, std::memory_order_relaxed);
        admit_waiters();  // The holder may have left before it could see the flag.
        self.wake.wait(guard, [&] { return self.granted; });
    }

    /// Hands the lock to the first waiter, and to the readers directly behind a reader.
    void admit_waiters() {
        while (first_ != nullptr && try_acquire(first_->wants, 0)) {
            Waiter& admitted = *first_;
            first_ = admitted.next;
            admitted.granted = true;
            admitted.wake.notify_one();
        }
        if (first_ == nullptr) {
            last_ = nullptr;
            state_.fetch_and(~queued, std::memory_order_relaxed);
        }
    }

    static void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        asm volatile("yield");
#endif
    }

    std::atomic<State> state_{0};
    std::mutex mutex_;
    Waiter* first_ = nullptr;
    Waiter* last_ = nullptr;
};

}  // namespace weft::detail
