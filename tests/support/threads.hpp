#pragma once

#include <future>
#include <thread>
#include <utility>

/// Waits for a state. If it never comes, the test program's time limit reports the hang.
void wait_until(const auto& holds) {
    while (!holds()) std::this_thread::yield();
}

/// Runs `call` on another thread. The future brings its result or error to the test's thread.
auto in_background(auto call) { return std::async(std::launch::async, std::move(call)); }
