#pragma once

#include <chrono>
#include <vector>

#include <weft/weft.hpp>

#include "support/catch.hpp"
#include "support/tested.hpp"
#include "support/threads.hpp"

namespace runtime_test {

using namespace std::chrono_literals;
using namespace weft::literals;
using weft::dynamic;
using weft::Tensor;
using Ints = Tensor<int, dynamic>;

// Most tests share one Session type, so that equal calls are compiled once.
constexpr auto q = weft::fifo_queue<"q", 2, int>();
constexpr auto r = weft::fifo_queue<"r", 2, int>();
constexpr auto counter = weft::variable<"counter", int>(0_w);
constexpr auto total = weft::variable<"total", int>(0_w);
constexpr auto outer = weft::critical_section<"outer">();
constexpr auto inner = weft::critical_section<"inner">();
using Session = tested::Session<q, r, counter, total, outer, inner>;

constexpr auto n = weft::placeholder<"n", int>();
constexpr auto head = q.dequeue<"head">();
constexpr auto reply = r.dequeue<"head">();
constexpr auto increment = counter.assign_add(1_w);

/// Ends any wait at once.
constexpr auto no_wait = weft::timeout(0s);

/// Bounds a call that must not wait, so that a hang shows as a failure.
constexpr auto patiently = weft::timeout(60s);

/// Returns once so many callers stand in the queue's lines.
void await_waiters(const auto& queue, int dequeues, int enqueues) {
    wait_until([&] {
        const weft::QueueStatus status = queue.status();
        return status.waiting_dequeues == dequeues && status.waiting_enqueues == enqueues;
    });
}

Ints drained(const auto& queue) { return queue.dequeue_many(queue.size()); }

}  // namespace runtime_test
