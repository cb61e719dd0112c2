#pragma once

#include <concepts>
#include <functional>
#include <future>
#include <thread>
#include <utility>

/// Waits for a state. If it never comes, the test program's time limit reports the hang.
void wait_until(const auto& holds) {
    while (!holds()) std::this_thread::yield();
}

/// Runs `call` on another thread. The future brings its result or error to the test's thread.
/// Erasing the callable's type compiles `std::async` once for each result, not for each call.
auto in_background(auto call) {
    if constexpr (std::copy_constructible<decltype(call)>) {
        return std::async(std::launch::async, std::function<decltype(call())()>(std::move(call)));
    } else {
        return std::async(std::launch::async, std::move(call));
    }
}
