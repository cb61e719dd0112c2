#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include <weft/core/timeout.hpp>

#include "support/threads.hpp"

namespace sync_test {

using namespace std::chrono_literals;

using Ints = std::vector<int>;

/// Long enough to really sleep. No test depends on anything happening within it.
inline constexpr weft::Timeout briefly = weft::timeout(1ms);

/// Starts `call`, and returns once it has raised the count that `waiting` reads.
auto blocked(const auto& waiting, auto call) {
    const int before = waiting();
    auto result = in_background(std::move(call));
    wait_until([&] { return waiting() > before; });
    return result;
}

auto blocked_consumer(const auto& queue, auto call) {
    return blocked([&] { return queue.waiting_dequeues(); }, std::move(call));
}

auto blocked_producer(const auto& queue, auto call) {
    return blocked([&] { return queue.waiting_enqueues(); }, std::move(call));
}

/// Closes `queue`, and takes all that it holds.
auto rest_of(auto& queue) {
    queue.close();
    return queue.dequeue_many(queue.size());
}

}  // namespace sync_test
