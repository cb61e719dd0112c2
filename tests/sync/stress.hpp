#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <stop_token>
#include <thread>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/core/draws.hpp>
#include <weft/sync/coordinator.hpp>
#include <weft/sync/critical_section.hpp>
#include <weft/sync/fifo_queue.hpp>
#include <weft/sync/padding_fifo_queue.hpp>
#include <weft/sync/priority_queue.hpp>
#include <weft/sync/random_shuffle_queue.hpp>

#include "support/catch.hpp"
#include "support/soak.hpp"
#include "sync/threads.hpp"

namespace sync_test {

/// Random calls on one queue from several threads, with timeouts, cancellations, and a close or a
/// stop at the end. Each element is a vector that starts with its number, so a move leaves it
/// empty.
template <class Queue>
class Storm {
public:
    Storm(Queue& queue, std::uint64_t seed) : queue_(queue), seed_(seed) {}

    /// The numbers of the elements that were dequeued, stayed with a producer or were left over.
    Ints run() {
        Draws draws(seed_, 0);
        weft::Coordinator coord;
        for (std::uint64_t stream = 1; stream <= 6; ++stream) {
            coord.spawn([this, stream, &coord] { work(stream, coord); });
        }
        for (int goal = 20; goal <= 200; goal += 20) {
            wait_until([&] { return calls_ >= goal; });
            renew_token();
        }
        const std::uint64_t ending = draws.below(3);
        if (ending == 0) queue_.close();
        if (ending == 1) queue_.close(weft::drain);
        coord.request_stop();
        coord.join();
        account_for(rest_of(queue_));
        std::sort(found_.begin(), found_.end());
        return found_;
    }

    int elements_made() const { return made_; }

private:
    using Draws = weft::detail::Draws;
    using Element = typename Queue::value_type;
    using Batch = std::vector<Element>;

    static constexpr bool has_priority = !std::is_same_v<Element, Ints>;

    void work(std::uint64_t stream, const weft::Coordinator& coord) {
        Draws draws(seed_, stream);
        while (!coord.should_stop()) {
            // Two of the threads, one of each kind, wait without a timeout.
            const auto limit =
                stream <= 2 ? weft::timeout(1h) : weft::timeout(1us * draws.below(200));
            const std::stop_token token = section_.execute([&] { return source_.get_token(); });
            stream % 2 == 0 ? produce(draws, limit, token) : consume(draws, limit, token);
            ++calls_;
        }
    }

    void produce(Draws& draws, weft::Timeout limit, const std::stop_token& token) {
        const std::uint64_t choice = draws.below(4);
        Batch batch(choice < 2 ? 1 : draws.below(8));
        for (Element& element : batch) {
            if constexpr (has_priority) element.priority = static_cast<int>(draws.below(3));
            numbers_of(element).assign(1 + draws.below(3), made_++);
        }
        // NOLINTBEGIN(bugprone-use-after-move): what does not go in stays in the batch.
        tolerate([&] {
            if (choice == 0) queue_.enqueue(std::move(batch[0]), limit, token);
            if (choice == 1) std::ignore = queue_.try_enqueue(std::move(batch[0]));
            if (choice == 2) queue_.enqueue_many(std::move(batch), limit, token);
            if (choice == 3) std::ignore = queue_.try_enqueue_many(std::move(batch));
        });
        // NOLINTEND(bugprone-use-after-move)
        account_for(std::move(batch));
    }

    void consume(Draws& draws, weft::Timeout limit, const std::stop_token& token) {
        const std::uint64_t choice = draws.below(4);
        const auto count = static_cast<std::ptrdiff_t>(draws.below(8));
        Batch batch;
        tolerate([&] {
            if (choice == 0) batch.push_back(queue_.dequeue(limit, token));
            if (choice == 1) batch = queue_.dequeue_many(count, limit, token);
            if (choice == 2) batch = queue_.dequeue_up_to(count, limit, token);
            if (choice == 3) batch = queue_.try_dequeue_many(count).value_or(Batch());
        });
        account_for(std::move(batch));
    }

    static void tolerate(const auto& call) {
        try {
            call();
        } catch (const weft::Error&) {  // NOLINT(bugprone-empty-catch): the accounts are the test.
        }
    }

    static Ints& numbers_of(Element& element) {
        if constexpr (has_priority) {
            return element.value;
        } else {
            return element;
        }
    }

    /// A plain mutex, since a stop must not cancel the bookkeeping.
    void account_for(Batch batch) {
        const std::lock_guard guard(mutex_);
        for (Element& element : batch) {
            if (!numbers_of(element).empty()) found_.push_back(numbers_of(element).front());
        }
    }

    /// Cancels the calls that wait now.
    void renew_token() {
        section_.execute([&] { return std::exchange(source_, {}); }).request_stop();
    }

    Queue& queue_;
    std::uint64_t seed_;
    std::atomic<int> made_{0};
    std::atomic<int> calls_{0};
    weft::CriticalSection section_;
    std::stop_source source_;
    std::mutex mutex_;
    Ints found_;
};

void check_storm(auto&& queue, std::uint64_t seed) {
    Storm storm(queue, seed);
    const Ints found = storm.run();
    Ints made(static_cast<std::size_t>(storm.elements_made()));
    std::iota(made.begin(), made.end(), 0);
    REQUIRE(found == made);
}

TEST_CASE("timeouts, cancellations and closes neither lose nor double an element") {
    for (int round = 0; round < 25 * soak_factor(); ++round) {
        CAPTURE(round);
        const auto seed = static_cast<std::uint64_t>(round);
        const int capacity = 1 + round % 5;
        check_storm(weft::FifoQueue<Ints>(capacity), seed);
        check_storm(weft::RandomShuffleQueue<Ints>(capacity, capacity / 2, seed), seed);
        check_storm(weft::PriorityQueue<Ints>(capacity), seed);
        check_storm(weft::PaddingFifoQueue<Ints>(capacity), seed);
    }
}

TEST_CASE("10,000 start-and-stop cycles never hang") {
    weft::FifoQueue<int> queue(1);
    weft::Coordinator coord;
    for (int cycle = 0; cycle < 10'000 * soak_factor(); ++cycle) {
        // The stop meets the thread before, on its way into or in its sleep.
        const auto consume = [&] { coord.stop_on_exception([&] { queue.dequeue(); }); };
        cycle % 10 == 0 ? coord.adopt(std::thread(consume)) : coord.spawn(consume);
        if (cycle % 3 == 0) wait_until([&] { return queue.waiting_dequeues() == 1; });
        coord.request_stop();
        coord.join();
        coord.clear_stop();
    }
    CHECK(queue.waiting_dequeues() == 0);
}

}  // namespace sync_test
