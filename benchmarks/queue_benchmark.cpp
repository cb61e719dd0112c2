// Integers through a first-in, first-out queue of 1024, from some producers to as many consumers.
// `weft` is the plain FifoQueue; `weft_handle` and `weft_run` reach a graph's queue through its
// Session. moodycamel's queue is unbounded, and keeps no order between producers.

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>
#include <concurrentqueue/blockingconcurrentqueue.h>
#include <tbb/concurrent_queue.h>

#include <weft/graph/placeholder.hpp>
#include <weft/runtime/session.hpp>
#include <weft/sync/fifo_queue.hpp>

namespace {

constexpr int capacity = 1024;
constexpr int items = 1 << 18;
constexpr int most_pairs = 4;

struct Plain {
    weft::FifoQueue<int> queue{capacity};

    void push(int item) { queue.enqueue(item); }
    int pop() { return queue.dequeue(); }
};

constexpr auto numbers = weft::fifo_queue<"numbers", capacity, int>();
constexpr auto number = weft::placeholder<"number", int>();

struct ThroughHandle {
    weft::Session<numbers> session;

    void push(int item) { session[numbers].enqueue(item); }
    int pop() { return session[numbers].dequeue(); }
};

struct ThroughRun {
    weft::Session<numbers> session;

    void push(int item) { session.run(numbers.enqueue(number), number = item); }
    int pop() { return session.run(numbers.dequeue<"next">()); }
};

/// A ring under one mutex, which notifies after unlocking.
class WithMutex {
public:
    void push(int item) {
        std::unique_lock guard(mutex_);
        has_room_.wait(guard, [this] { return pushed_ - popped_ < ring_.size(); });
        ring_[pushed_++ % ring_.size()] = item;
        guard.unlock();
        has_item_.notify_one();
    }

    int pop() {
        std::unique_lock guard(mutex_);
        has_item_.wait(guard, [this] { return pushed_ != popped_; });
        const int item = ring_[popped_++ % ring_.size()];
        guard.unlock();
        has_room_.notify_one();
        return item;
    }

private:
    std::mutex mutex_;
    std::size_t pushed_ = 0;
    std::size_t popped_ = 0;
    std::condition_variable has_room_;
    std::condition_variable has_item_;
    std::array<int, capacity> ring_{};
};

struct WithTbb {
    tbb::concurrent_bounded_queue<int> queue;

    WithTbb() { queue.set_capacity(capacity); }

    void push(int item) { queue.push(item); }
    int pop() {
        int item = 0;
        queue.pop(item);
        return item;
    }
};

struct WithMoodycamel {
    moodycamel::BlockingConcurrentQueue<int> queue{capacity};

    void push(int item) { queue.enqueue(item); }
    int pop() {
        int item = 0;
        queue.wait_dequeue(item);
        return item;
    }
};

/// Passes the numbers from 1 to `items`, each producer a run of them. Says whether they all came,
/// and each consumer saw each producer's in order.
bool pass_items(auto& queue, int pairs) {
    const int share = items / pairs;
    std::atomic<std::int64_t> total = 0;
    std::atomic<bool> is_ordered = true;
    const auto produce = [&queue, share](int first) {
        for (int item = first; item < first + share; ++item) queue.push(item);
    };
    const auto consume = [&, share] {
        std::array<int, most_pairs> latest{};
        std::int64_t sum = 0;
        for (int taken = 0; taken < share; ++taken) {
            const int item = queue.pop();
            int& before = latest.at(static_cast<std::size_t>((item - 1) / share));
            if (item <= before) is_ordered = false;
            before = item;
            sum += item;
        }
        total += sum;
    };
    {
        std::vector<std::jthread> threads;
        for (int pair = 0; pair < pairs; ++pair) {
            threads.emplace_back(produce, 1 + pair * share);
            threads.emplace_back(consume);
        }
    }
    return is_ordered && total == std::int64_t{items} * (items + 1) / 2;
}

template <class Queue>
void pass(benchmark::State& state) {
    Queue queue;
    for ([[maybe_unused]] auto iteration : state) {
        if (!pass_items(queue, static_cast<int>(state.range(0))))
            return state.SkipWithError("an item was lost, repeated or overtaken");
    }
    state.SetItemsProcessed(state.iterations() * items);
}

void in_pairs(benchmark::internal::Benchmark* row) {
    row->ArgName("pairs")->Arg(1)->Arg(most_pairs)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(pass<Plain>)->Name("queue/weft")->Apply(in_pairs);
BENCHMARK(pass<ThroughHandle>)->Name("queue/weft_handle")->Apply(in_pairs);
BENCHMARK(pass<ThroughRun>)->Name("queue/weft_run")->Apply(in_pairs);
BENCHMARK(pass<WithMutex>)->Name("queue/mutex")->Apply(in_pairs);
BENCHMARK(pass<WithTbb>)->Name("queue/tbb")->Apply(in_pairs);
BENCHMARK(pass<WithMoodycamel>)->Name("queue/moodycamel")->Apply(in_pairs);

}  // namespace
