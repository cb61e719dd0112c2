// A queue takes plain values through `session[queue]`. A variable fetched beside its increment
// shows what the call left.

#include <iostream>

#include <weft/weft.hpp>

using namespace weft::literals;

constexpr auto queue = weft::fifo_queue<"queue", 10, int>();
constexpr auto head = queue.dequeue<"head">();
constexpr auto counter = weft::variable<"counter", int>(0_w);
constexpr auto increment = counter.assign_add(1_w);

int main() {
    weft::Session<queue, counter> session;
    session[queue].enqueue(1);
    std::cout << "size " << session[queue].size() << '\n';
    session[queue].enqueue_many({2, 3, 4, 5});
    std::cout << "size " << session[queue].size() << '\n';

    for (int i = 0; i < 5; ++i) {
        const auto [value, _, count] = session.run(head, increment, counter);
        std::cout << "element " << value << ", count " << count << '\n';
    }
}
