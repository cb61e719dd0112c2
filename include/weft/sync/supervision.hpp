#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>

#include <weft/sync/parker.hpp>
#include <weft/sync/process_wide.hpp>
#include <weft/sync/thread_key.hpp>

// How a coordinator's stop reaches a sleeping thread. Supervisors and sleepers meet in a table
// keyed by thread. A `thread_local` would not do: a thread can be adopted while it sleeps.

namespace weft::detail {

inline SupervisionBucket& supervision_bucket(ThreadKey thread) noexcept {
    // Ids tend to be aligned addresses, and some libraries hash them to themselves.
    constexpr std::size_t prime = 8191;
    const std::size_t hash = std::hash<std::thread::id>{}(thread.id());
    return process_wide().supervision[hash % prime % supervision_buckets];
}

/// While it lives, a stop of any of this thread's supervisors posts `event` to `parker`. So does
/// one that came before.
class SupervisedSleep {
public:
    SupervisedSleep(Parker& parker, Parker::Events event) noexcept;
    SupervisedSleep(const SupervisedSleep&) = delete;
    SupervisedSleep& operator=(const SupervisedSleep&) = delete;

    ~SupervisedSleep() {
        const std::lock_guard guard(bucket_.mutex);
        bucket_.sleeps.erase(*this);
    }

    SupervisedSleep* next = nullptr;

private:
    friend class Supervision;

    ThreadKey thread_ = ThreadKey::current();
    SupervisionBucket& bucket_ = supervision_bucket(thread_);
    Parker& parker_;
    Parker::Events event_;
};

/// While it lives, `thread` cannot sleep if `stopped` is set. A thread may have several.
class Supervision {
public:
    Supervision(ThreadKey thread, const std::atomic<bool>& stopped) noexcept
        : thread_(thread), bucket_(supervision_bucket(thread)), stopped_(stopped) {
        {
            const std::lock_guard guard(bucket_.mutex);
            bucket_.supervisions.push_back(*this);
        }
        enforce();
    }

    Supervision(const Supervision&) = delete;
    Supervision& operator=(const Supervision&) = delete;

    ~Supervision() {
        const std::lock_guard guard(bucket_.mutex);
        bucket_.supervisions.erase(*this);
    }

    /// Ends the thread's present sleep if `stopped` is set. Call it after setting that.
    void enforce() const noexcept {
        if (!stopped_.load()) return;
        const std::lock_guard guard(bucket_.mutex);
        for (auto* sleep = bucket_.sleeps.front(); sleep != nullptr; sleep = sleep->next) {
            if (sleep->thread_ == thread_) sleep->parker_.post(sleep->event_);
        }
    }

    /// Whether any of a thread's supervisors has stopped.
    static bool has_stopped(ThreadKey thread) noexcept {
        SupervisionBucket& bucket = supervision_bucket(thread);
        const std::lock_guard guard(bucket.mutex);
        return has_stopped(thread, bucket);
    }

    Supervision* next = nullptr;

private:
    friend class SupervisedSleep;

    static bool has_stopped(ThreadKey thread, const SupervisionBucket& locked) noexcept {
        for (const auto* over = locked.supervisions.front(); over != nullptr; over = over->next) {
            if (over->thread_ == thread && over->stopped_.load()) return true;
        }
        return false;
    }

    ThreadKey thread_;
    SupervisionBucket& bucket_;
    const std::atomic<bool>& stopped_;
};

inline SupervisedSleep::SupervisedSleep(Parker& parker, Parker::Events event) noexcept
    : parker_(parker), event_(event) {
    const std::lock_guard guard(bucket_.mutex);
    bucket_.sleeps.push_back(*this);
    if (Supervision::has_stopped(thread_, bucket_)) parker_.post(event_);
}

}  // namespace weft::detail
