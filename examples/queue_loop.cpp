// One call dequeues, adds one and enqueues. The enqueue uses the room that the dequeue leaves, so
// a full queue does not block it.

#include <iostream>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto queue = weft::fifo_queue<"queue", 2, int>();
constexpr auto fill = queue.enqueue_many(weft::constant<int>(0_w, 10_w));
constexpr auto head = queue.dequeue<"head">();
constexpr auto requeue = queue.enqueue(head + 1_w);

int main() {
    weft::Session<queue> session;
    session.run(fill);
    for (int i = 0; i < 5; ++i) {
        const auto [value, _] = session.run(head, requeue);
        std::cout << value << '\n';
    }
}
