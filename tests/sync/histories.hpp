#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <latch>
#include <thread>
#include <vector>

#include <weft/core/draws.hpp>
#include <weft/sync/fifo_queue.hpp>

#include "support/catch.hpp"
#include "support/linearizability.hpp"
#include "support/soak.hpp"
#include "sync/threads.hpp"

namespace sync_test {

enum class Call { enqueue, dequeue, size, close };
enum class Reply { done, would_wait, closed };

struct QueueOperation {
    Call call;
    int value = 0;
    Reply reply = Reply::done;
};

/// What a FIFO queue does for one caller at a time.
struct FifoModel {
    std::size_t capacity;
    Ints elements{};
    bool is_closed = false;

    bool apply(const QueueOperation& op) {
        switch (op.call) {
            case Call::enqueue:
                if (is_closed) return op.reply == Reply::closed;
                if (elements.size() == capacity) return op.reply == Reply::would_wait;
                elements.push_back(op.value);
                return op.reply == Reply::done;
            case Call::dequeue: {
                if (elements.empty()) {
                    return op.reply == (is_closed ? Reply::closed : Reply::would_wait);
                }
                const int front = elements.front();
                elements.erase(elements.begin());
                return op.reply == Reply::done && op.value == front;
            }
            case Call::size:
                return op.value == std::ssize(elements);
            default:
                is_closed = true;
                return true;
        }
    }

    auto operator<=>(const FifoModel&) const = default;
};

TEST_CASE("the checker accepts only what some order of the calls explains") {
    const auto check = [](const History<QueueOperation>& history) {
        return is_linearizable(history, FifoModel{2});
    };
    const QueueOperation put_1{Call::enqueue, 1};
    const QueueOperation put_2{Call::enqueue, 2};
    const QueueOperation got_1{Call::dequeue, 1};
    const QueueOperation got_2{Call::dequeue, 2};
    const QueueOperation got_none{Call::dequeue, 0, Reply::would_wait};

    CHECK(check({}));
    // Calls that overlap may take effect in either order; others may not.
    CHECK(check({{{put_1, 0, 3}}, {{put_2, 1, 2}, {got_2, 4, 5}}}));
    CHECK(check({{{put_1, 0, 3}}, {{put_2, 1, 2}, {got_1, 4, 5}}}));
    CHECK_FALSE(check({{{put_1, 0, 1}}, {{put_2, 2, 3}, {got_2, 4, 5}}}));
    // An element lost, one doubled, and one from the future.
    CHECK_FALSE(check({{{put_1, 0, 1}}, {{got_none, 2, 3}}}));
    CHECK_FALSE(check({{{put_1, 0, 5}}, {{got_1, 1, 6}}, {{got_1, 2, 7}}}));
    CHECK_FALSE(check({{{put_1, 2, 3}}, {{got_1, 0, 1}}}));
}

/// One call chosen by `draws`. A timed call that gives up is a `try_` at that moment.
inline QueueOperation random_call(weft::FifoQueue<int>& queue, weft::detail::Draws& draws,
                                  int fresh) {
    const std::uint64_t choice = draws.below(200);
    const bool waits = draws.below(2) == 0;
    if (choice == 0) {
        queue.close();
        return {Call::close};
    }
    if (choice < 20) return {Call::size, static_cast<int>(queue.size())};
    const Call call = choice < 110 ? Call::enqueue : Call::dequeue;
    try {
        if (call == Call::enqueue) {
            const bool fit = waits ? queue.try_enqueue_for(fresh, 200us) : queue.try_enqueue(fresh);
            return {call, fresh, fit ? Reply::done : Reply::would_wait};
        }
        const auto element = waits ? queue.try_dequeue_for(200us) : queue.try_dequeue();
        return {call, element.value_or(0), element ? Reply::done : Reply::would_wait};
    } catch (const weft::Error&) {
        return {call, 0, Reply::closed};
    }
}

TEST_CASE("concurrent histories of a FIFO queue are linearizable") {
    constexpr int threads = 4;
    constexpr int calls = 40;
    for (int seed = 0; seed < 100 * soak_factor(); ++seed) {
        const int capacity = 1 + seed % 3;
        weft::FifoQueue<int> queue(capacity);
        HistoryRecorder<QueueOperation> recorder(threads);
        std::latch start(threads);
        std::vector<std::jthread> callers(threads);
        for (int next = 0; auto& caller : callers) {
            caller = std::jthread([&, thread = next++] {
                weft::detail::Draws draws(static_cast<std::uint64_t>(seed),
                                          static_cast<std::uint64_t>(thread));
                start.arrive_and_wait();
                for (int i = 0; i < calls; ++i) {
                    recorder.record(thread,
                                    [&] { return random_call(queue, draws, thread * calls + i); });
                }
            });
        }
        callers.clear();
        CAPTURE(seed);
        REQUIRE(is_linearizable(recorder.history(), FifoModel{static_cast<std::size_t>(capacity)}));
    }
}

}  // namespace sync_test
