#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

/// Runs `work` in a child process, which fails if that throws, as a REQUIRE does.
class Process {
public:
    explicit Process(const auto& work) : id_(fork()) {
        if (id_ != 0) return;
        try {
            work();
        } catch (...) {
            std::_Exit(1);
        }
        std::_Exit(0);
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() { has_ended(0); }

    [[nodiscard]] bool is_running() { return !has_ended(WNOHANG); }
    [[nodiscard]] bool succeeds() { return has_ended(0) && status_ == 0; }
    [[nodiscard]] bool is_killed() { return has_ended(0) && WTERMSIG(status_) == SIGKILL; }

private:
    bool has_ended(int flags) {
        if (id_ > 0 && waitpid(id_, &status_, flags) != 0) id_ = -1;
        return id_ < 0;
    }

    pid_t id_;
    int status_ = -1;
};
