#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include <weft/sync/fork.hpp>

namespace weft::detail::mpi {

/// Calls into MPI while the owner computes, and at no other time, when the owner's own code might
/// call it. Most libraries move a message on only within some call.
class ProgressThread {
public:
    /// `poll` says whether anything is still under way.
    explicit ProgressThread(std::function<bool()> poll)
        : poll_(std::move(poll)), thread_([this] { serve(); }) {}

    ProgressThread(const ProgressThread&) = delete;
    ProgressThread& operator=(const ProgressThread&) = delete;

    ~ProgressThread() {
        set(State::ended);
        if (thread_.joinable()) thread_.join();
    }

    void after_fork() noexcept { abandon(mutex_, changed_, thread_); }

    /// `work` must neither throw nor call MPI.
    auto during(const auto& work) noexcept {
        set(State::polling);
        const auto result = work();
        set(State::resting);
        return result;
    }

private:
    enum class State : unsigned char { resting, polling, ended };

    static constexpr std::chrono::microseconds pause{20};

    void set(State state) noexcept {
        {
            const std::lock_guard guard(mutex_);
            state_ = state;
        }
        if (state != State::resting) changed_.notify_one();
    }

    void serve() noexcept {
        std::unique_lock lock(mutex_);
        while (state_ != State::ended) {
            if (state_ == State::polling && poll_()) {
                changed_.wait_for(lock, pause);
            } else {
                changed_.wait(lock);
            }
        }
    }

    std::function<bool()> poll_;
    std::mutex mutex_;
    std::condition_variable changed_;
    State state_ = State::resting;
    std::thread thread_;
    AtFork at_fork_{this};
};

}  // namespace weft::detail::mpi
